"""A model on a bus, and a checker on a bus. The pyuvm and the plain cocotb agents share them."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Generic, TypeVar

from ualink.conformance.simulation.clocking import Clocking
from ualink.conformance.upli.bus import UpliBus
from ualink.conformance.upli.interception import BeatCallback, Interceptor
from ualink.protocol.findings import Ledger
from ualink.protocol.upli import Side
from ualink.protocol.upli.checks import InterfaceChecker, InterfaceConfig
from ualink.protocol.upli.checks.events import Event
from ualink.protocol.upli.models import Behaviour, Completer, MemoryDevice, Originator
from ualink.protocol.upli.models.completer import Device
from ualink.protocol.upli.models.endpoint import Endpoint

Model = TypeVar("Model", bound=Endpoint)


@dataclass
class AgentConfig:
    """An agent finds this in the ConfigDB as "config". Changes take effect at the next reset."""

    clocking: Clocking
    bus: UpliBus
    interface: InterfaceConfig
    ledgers: Mapping[Side, Ledger] = field(default_factory=lambda: {s: Ledger() for s in Side})
    behaviour: Behaviour = field(default_factory=Behaviour)
    seed: int = 0
    device: Device = field(default_factory=MemoryDevice)
    """What a Completer agent answers with."""
    callbacks: list[BeatCallback] = field(default_factory=list)
    """Each sees every beat that the agent sends. They may be changed at any time."""

    def __post_init__(self) -> None:
        self.bus = self.bus.view()


def new_originator(config: AgentConfig) -> Originator:
    originator = Originator(config.interface.ports, config.behaviour, config.seed)
    originator.follows_tags = not config.interface.encrypted
    return originator


def new_completer(config: AgentConfig) -> Completer:
    return Completer(config.interface.ports, config.behaviour, config.seed, config.device)


class Tap:
    """Checks every cycle. It samples each side but `ours`, whose pins a `Transmitter` knows."""

    def __init__(
        self, config: AgentConfig, ours: Side | None, publish: Callable[[Sequence[Event]], None]
    ) -> None:
        self._config, self._publish = config, publish
        bus = config.bus if ours else config.bus.view()
        self._orig, self._comp = (bus[side] for side in Side)
        self._sampled = [bus[side] for side in Side if side is not ours]
        self._since_reset = 0
        self.checker = InterfaceChecker(config.interface, config.ledgers)
        self.last_active = 0
        """The latest cycle in which anything happened."""
        self.observer: Callable[[bool, tuple[int, int], tuple[int, int]], None] | None = None
        """Is given each cycle's reset, pins and unknowns, before the checker is."""
        config.clocking.monitors.append(self._sample)

    def _sample(self, in_reset: bool) -> None:
        orig, comp = self._orig, self._comp
        self._since_reset = 0 if in_reset else self._since_reset + 1
        if in_reset:
            self.checker.reconfigure(self._config.interface)
        for half in self._sampled:
            half.sample(self._since_reset > 1)
        unknown = orig.unknown, comp.unknown
        if self.observer:
            self.observer(in_reset, (orig.pins, comp.pins), unknown)
        if events := self.checker.observe(in_reset, orig.pins, comp.pins, unknown):
            self.last_active = self._config.clocking.cycle
            self._publish(events)


class Transmitter(Generic[Model]):
    """Drives one side's pins from a model, which every reset replaces."""

    def __init__(self, config: AgentConfig, new_model: Callable[[AgentConfig], Model]) -> None:
        self._config, self._new_model = config, new_model
        self.tamper: Callable[[int], int] | None = None
        """Alters the pins of each cycle on their way out, to inject faults."""
        self.restart()
        self._ours = config.bus[self.model.side]
        self._ours.take_over()
        config.clocking.drivers.append(self._drive)

    def restart(self) -> None:
        self.model = model = self._new_model(self._config)
        self.interceptor = Interceptor(model.side, model.ports, self._config.callbacks)

    def _drive(self, in_reset: bool) -> None:
        ours = self._ours
        if in_reset:
            if self.model.cycle:
                self.restart()
            ours.drive(0)
            return
        pins = self.model.step(ours.peer.pins)
        if self._config.callbacks or self.interceptor.is_holding:
            pins = self.interceptor.pass_on(pins, self.model.cycle)
        ours.drive(self.tamper(pins) if self.tamper else pins)
