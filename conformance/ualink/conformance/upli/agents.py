"""The agents of one UPLI interface: thin pyuvm shells around the protocol's models and checker."""

from collections.abc import Sequence
from typing import Any, Generic

from pyuvm import (
    ConfigDB,
    uvm_agent,
    uvm_analysis_port,
    uvm_driver,
    uvm_monitor,
)

from ualink.conformance.upli.sequences import Sequencer
from ualink.conformance.upli.wire_ends import (
    AgentConfig,
    Model,
    Tap,
    Transmitter,
    new_completer,
    new_originator,
)
from ualink.protocol.upli import Request, Side, Transaction
from ualink.protocol.upli.checks import InterfaceChecker
from ualink.protocol.upli.checks.events import Answered, Event
from ualink.protocol.upli.models import Completer, Originator


class UpliMonitor(uvm_monitor):
    """Checks every cycle. Publishes each cycle's events, and each transaction as it ends.

    Outside an agent it watches both sides, and takes its own "config" from the ConfigDB.
    """

    config: AgentConfig | None = None
    side: Side | None = None

    def build_phase(self) -> None:
        self.events = uvm_analysis_port("events", self)
        self.transactions = uvm_analysis_port("transactions", self)
        self.tap = Tap(self.config or ConfigDB().get(self, "", "config"), self.side, self._publish)
        self.checker = self.tap.checker

    def _publish(self, events: Sequence[Event]) -> None:
        self.events.write(events)
        for event in events if self.transactions.subscribers else ():
            if type(event) is Answered:
                self.transactions.write(event.transaction)


class _UpliDriver(uvm_driver, Generic[Model]):
    config: AgentConfig
    transmitter: Transmitter[Model]


class OriginatorDriver(_UpliDriver[Originator]):
    def build_phase(self) -> None:
        self.transmitter = Transmitter(self.config, new_originator)

    def submit(self, request: Request) -> Transaction:
        model = self.transmitter.model
        model.finished.clear()
        return model.submit(request)

    async def run_phase(self) -> None:
        while True:
            item = await self.seq_item_port.get_next_item()
            item.transaction = self.submit(item.request)
            self.seq_item_port.item_done()


class CompleterDriver(_UpliDriver[Completer]):
    """Answers through the configured device. A sequence supplies what the device leaves open."""

    def build_phase(self) -> None:
        self.transmitter = Transmitter(self.config, new_completer)

    async def run_phase(self) -> None:
        while True:
            item = await self.seq_item_port.get_next_item()
            self.transmitter.model.respond(item.response)
            self.seq_item_port.item_done()


class UpliAgent(uvm_agent, Generic[Model]):
    side: Side
    """The side that the agent plays."""
    driver: _UpliDriver[Model]
    _driver_class: type[_UpliDriver[Model]]

    def build_phase(self) -> None:
        super().build_phase()
        self.config: AgentConfig = ConfigDB().get(self, "", "config")
        self.sequencer = Sequencer("sequencer", self)
        self.driver = self._driver_class.create("driver", self)
        self.monitor: UpliMonitor = UpliMonitor.create("monitor", self)
        self.driver.config = self.monitor.config = self.config
        self.monitor.side = self.side

    def connect_phase(self) -> None:
        self.driver.seq_item_port.connect(self.sequencer.seq_item_export)

    @property
    def transmitter(self) -> Transmitter[Model]:
        return self.driver.transmitter

    @property
    def model(self) -> Model:
        return self.driver.transmitter.model

    @property
    def checker(self) -> InterfaceChecker:
        return self.monitor.checker


class OriginatorAgent(UpliAgent[Originator]):
    side = Side.ORIGINATOR
    driver: OriginatorDriver
    _driver_class = OriginatorDriver

    def connect_phase(self) -> None:
        super().connect_phase()
        if ConfigDB().get(self, "", "soaking", False):
            self.sequencer.bypass = self.driver.submit


class CompleterAgent(UpliAgent[Completer]):
    side = Side.COMPLETER
    _driver_class = CompleterDriver


AnyAgent = UpliAgent[Any]
