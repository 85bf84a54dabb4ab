"""The pyuvm agent on a TL's flit interface. It plays the link partner with the Python model."""

from collections import deque
from dataclasses import dataclass

from pyuvm import uvm_analysis_port, uvm_monitor

from ualink.binding.flit_words import VALID, Assembler, port_of, words_of
from ualink.conformance.tl.bus import FlitBus
from ualink.conformance.tl.partner_agent import (
    FlitEvent,
    PartnerAgent,
    PartnerConfig,
    PartnerDriver,
)
from ualink.conformance.upli.environments import subscriber
from ualink.protocol import UsageError
from ualink.protocol.tl import Flit

_START_CYCLES = 64
"""Until it has seen a flit, the partner gives a design so long to get ready for its own."""


@dataclass
class TlAgentConfig(PartnerConfig):
    """The agent finds this in the ConfigDB as "config". Changes take effect at the next reset."""

    bus: FlitBus


class FlitMonitor(uvm_monitor):
    """Publishes each flit that crosses a running link, the partner's of a cycle first."""

    config: TlAgentConfig
    flits: uvm_analysis_port

    def build_phase(self) -> None:
        self.down: set[int] = set()
        """The ports whose link is down."""
        self.lost = [0] * 4
        """For each port, how many flits the design sent while its link was down."""
        self.taken = 0
        """A bit for each rx lane whose word moved in the cycle just ended."""
        self._assemblers: list[list[Assembler]] = []
        self.config.clocking.monitors.append(self._sample)

    def restart(self, port: int) -> None:
        bus = self.config.bus
        self._assemblers[port] = [Assembler(bus.rx.form), Assembler(bus.tx.form)]

    def _sample(self, in_reset: bool) -> None:
        rx, tx, ports = self.config.bus.rx, self.config.bus.tx, self.config.ports
        if in_reset or len(self._assemblers) != ports:
            self._assemblers = [[Assembler(rx.form), Assembler(tx.form)] for _ in range(ports)]
            self.down, self.lost, self.taken = set(), [0] * 4, 0
            return
        self.taken = rx.ready.read() if rx.ready else -1
        for lane, wires in enumerate(rx.lanes[:ports]):
            if self.taken >> lane & wires.driven & VALID:
                self._word_moved(port_of(wires.driven), wires.driven, from_design=False)
        ready = tx.ready.driven if tx.ready else -1
        for lane, wires in enumerate(tx.lanes[:ports]):
            if ready >> lane & 1 and (word := wires.read()) & VALID:
                port = port_of(word) % ports if tx.form.is_shared else lane
                self._word_moved(port, word, from_design=True)

    def _word_moved(self, port: int, word: int, from_design: bool) -> None:
        if port in self.down:
            self.lost[port] += from_design
        elif ended := self._assemblers[port][from_design].add(word):
            self.flits.write(FlitEvent(port, ended[0], from_design, ended[1]))


class FlitDriver(PartnerDriver):
    config: TlAgentConfig
    monitor: FlitMonitor

    def build_phase(self) -> None:
        self.restart()
        self._drive(in_reset=True)
        self.config.clocking.drivers.append(self._drive)

    def restart(self) -> None:
        config = self.config
        if config.ports > len(config.bus.rx.lanes) and not config.bus.rx.form.is_shared:
            raise UsageError(f"{config.ports} ports need a lane each, or a signal for the port")
        super().restart()
        self.corrupts_next: set[int] = set()
        """The ports whose next flit with anything in it is to be marked as corrupt."""
        self.forged: deque[Flit | None] = deque()
        """These go next on port 0, and the partner's model knows nothing of them. None is a gap."""
        self.stalled = 0
        """A bit for each lane on which it is not ready."""
        self.flickers = 0
        """A bit for each port whose link is down, and is shown to the design as up."""
        self.starts_at = _START_CYCLES
        self._words: list[deque[int]] = [deque() for _ in config.bus.rx.lanes]
        self._due = [0] * config.ports
        self._turn = 0
        self._falling: set[int] = set()

    def on_flit(self, event: FlitEvent) -> None:
        if event.from_design:
            self.starts_at = 0
            self.partner.ends[event.port].receive(event.flit)

    def take_down(self, port: int) -> None:
        """The word that is on the wires still crosses."""
        self._falling.add(port)

    def bring_up(self, port: int) -> None:
        self._falling.discard(port)
        self.monitor.down.discard(port)
        self.monitor.restart(port)
        self.partner.restart(port)
        self._due[port] = self.partner.cycle + _START_CYCLES

    def _drive(self, in_reset: bool) -> None:
        config, bus = self.config, self.config.bus
        if in_reset:
            if self.partner.cycle:
                self.restart()
            for wires in filter(None, (*bus.rx.lanes, bus.tx.ready, bus.link_up)):
                wires.drive(0)
            return
        while self._falling:
            self.monitor.down.add(port := self._falling.pop())
            self.partner.restart(port)
        self.partner.step()
        for lane, wires in enumerate(bus.rx.lanes[: config.ports]):
            is_held = wires.driven & VALID and not self.monitor.taken >> lane & 1
            if not is_held or port_of(wires.driven) in self.monitor.down:
                wires.drive(self._next_word(lane))
        if bus.tx.ready:
            lanes = range(min(len(bus.tx.lanes), config.ports))
            ready = sum(1 << lane for lane in lanes if not self._happens(config.stall_chance))
            bus.tx.ready.drive(ready & ~self.stalled)
        if bus.link_up:
            running = {*range(config.ports)} - self.monitor.down
            bus.link_up.drive(sum(1 << port for port in running) | self.flickers)

    def _happens(self, chance: float) -> bool:
        return chance > 0 and self._random.random() < chance

    def _next_word(self, lane: int) -> int:
        words, ports = self._words[lane], self.config.ports
        if words and port_of(words[0]) in self.monitor.down:
            words.clear()
        if self.partner.cycle < self.starts_at or self._happens(self.config.gap_chance):
            return 0
        if not words and self.config.bus.rx.form.is_shared:
            for _ in range(ports):
                self._turn = (self._turn + 1) % ports
                if self._fetch(self._turn, words):
                    break
        elif not words:
            self._fetch(lane, words)
        return words.popleft() if words else 0

    def _fetch(self, port: int, words: deque[int]) -> bool:
        config, now = self.config, self.partner.cycle
        if port in self.monitor.down or now < self._due[port]:
            return False
        is_forged = self.forged and not port
        flit = self.forged.popleft() if is_forged else self.partner.ends[port].transmit()
        if flit is None:
            return False
        if corrupt := port in self.corrupts_next and any(flit):
            self.corrupts_next.remove(port)
        self._due[port] = now + config.flit_interval * config.ports
        words += words_of(flit, port, config.bus.rx.form, corrupt)
        return True


class TlAgent(PartnerAgent):
    config: TlAgentConfig

    def build_phase(self) -> None:
        super().build_phase()
        self.monitor: FlitMonitor = FlitMonitor.create("monitor", self)
        self.driver: FlitDriver = FlitDriver.create("driver", self)
        self.driver.config = self.monitor.config = self.config
        self.driver.monitor, self.monitor.flits = self.monitor, self.flits
        self._into_model = subscriber("into_model", self, self.driver.on_flit)

    def connect_phase(self) -> None:
        super().connect_phase()
        self.flits.connect(self._into_model)
