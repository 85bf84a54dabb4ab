"""The agents of one UPLI interface: thin pyuvm shells around the protocol's models and checker."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any, Generic, TypeVar

from pyuvm import (
    ConfigDB,
    uvm_agent,
    uvm_analysis_port,
    uvm_driver,
    uvm_monitor,
    uvm_sequencer,
)

from ualink.conformance.simulation.clocking import Clocking
from ualink.protocol.upli import Side
from ualink.protocol.upli.checks import InterfaceChecker, InterfaceConfig, Ledger
from ualink.protocol.upli.checks.events import Answered
from ualink.protocol.upli.models import Behaviour, Completer, MemoryDevice, Originator
from ualink.protocol.upli.models.completer import Device
from ualink.protocol.upli.models.endpoint import Endpoint

_Model = TypeVar("_Model", bound=Endpoint)


class UpliBus:
    """Two vectors laid out as in `PINS`: the one that we drive, and the design's."""

    def __init__(self, ours: Any, theirs: Any) -> None:
        self._ours, self._theirs = ours, theirs
        self._text = ""
        self.driven = self.sampled = ours.value = 0

    def sample(self) -> int:
        text = str(self._theirs.value)
        if text != self._text:
            self._text, self.sampled = text, int(text, 2)
        return self.sampled

    def drive(self, pins: int) -> None:
        if pins != self.driven:
            self._ours.value = self.driven = pins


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


class UpliMonitor(uvm_monitor):
    """Checks every cycle. Publishes each cycle's events, and each transaction as it ends."""

    config: AgentConfig
    side: Side

    def build_phase(self) -> None:
        self.events = uvm_analysis_port("events", self)
        self.transactions = uvm_analysis_port("transactions", self)
        self.checker = InterfaceChecker(self.config.interface, self.config.ledgers)
        self.last_active = 0
        """The latest cycle in which anything happened."""
        self.config.clocking.monitors.append(self._sample)

    def _sample(self, in_reset: bool) -> None:
        config, bus = self.config, self.config.bus
        if in_reset:
            self.checker.reconfigure(config.interface)
        if self.side is Side.ORIGINATOR:
            events = self.checker.observe(in_reset, bus.driven, bus.sample())
        else:
            events = self.checker.observe(in_reset, bus.sample(), bus.driven)
        if events:
            self.last_active = config.clocking.cycle
            self.events.write(events)
            for event in events if self.transactions.subscribers else ():
                if type(event) is Answered:
                    self.transactions.write(event.transaction)


class _UpliDriver(uvm_driver, Generic[_Model]):
    config: AgentConfig
    model: _Model

    def build_phase(self) -> None:
        self.tamper: Callable[[int], int] | None = None
        """Alters the pins of each cycle on their way out, to inject faults."""
        self.restart()
        self.config.clocking.drivers.append(self._drive)

    def restart(self) -> None:
        raise NotImplementedError

    def _drive(self, in_reset: bool) -> None:
        bus = self.config.bus
        if in_reset:
            if self.model.cycle:
                self.restart()
            bus.drive(0)
        else:
            pins = self.model.step(bus.sampled)
            bus.drive(self.tamper(pins) if self.tamper else pins)


class OriginatorDriver(_UpliDriver[Originator]):
    def restart(self) -> None:
        self.model = Originator(
            self.config.interface.ports, self.config.behaviour, self.config.seed
        )

    async def run_phase(self) -> None:
        while True:
            item = await self.seq_item_port.get_next_item()
            self.model.finished.clear()
            item.transaction = self.model.submit(item.request)
            self.seq_item_port.item_done()


class CompleterDriver(_UpliDriver[Completer]):
    """Answers through the configured device. A sequence supplies what the device leaves open."""

    def restart(self) -> None:
        config = self.config
        self.model = Completer(config.interface.ports, config.behaviour, config.seed, config.device)

    async def run_phase(self) -> None:
        while True:
            item = await self.seq_item_port.get_next_item()
            self.model.respond(item.response)
            self.seq_item_port.item_done()


class UpliAgent(uvm_agent, Generic[_Model]):
    side: Side
    """The side that the agent plays."""
    driver: _UpliDriver[_Model]
    _driver_class: type[_UpliDriver[_Model]]

    def build_phase(self) -> None:
        self.config: AgentConfig = ConfigDB().get(self, "", "config")
        self.sequencer = uvm_sequencer("sequencer", self)
        self.driver = self._driver_class.create("driver", self)
        self.monitor: UpliMonitor = UpliMonitor.create("monitor", self)
        self.driver.config = self.monitor.config = self.config
        self.monitor.side = self.side

    def connect_phase(self) -> None:
        self.driver.seq_item_port.connect(self.sequencer.seq_item_export)

    @property
    def model(self) -> _Model:
        return self.driver.model

    @property
    def checker(self) -> InterfaceChecker:
        return self.monitor.checker


class OriginatorAgent(UpliAgent[Originator]):
    side = Side.ORIGINATOR
    _driver_class = OriginatorDriver


class CompleterAgent(UpliAgent[Completer]):
    side = Side.COMPLETER
    _driver_class = CompleterDriver


AnyAgent = UpliAgent[Any]
