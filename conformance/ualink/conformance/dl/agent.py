"""The pyuvm agent on one link of DL flits. It plays the RS, the cable and the far port."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field

from pyuvm import (
    ConfigDB,
    uvm_agent,
    uvm_analysis_port,
    uvm_driver,
    uvm_sequence,
    uvm_sequence_item,
    uvm_sequencer,
)

from ualink.conformance.dl.design_port import DesignPort
from ualink.conformance.dl.tampering import GuardsCallbacks
from ualink.conformance.dl.wires import LinkWires
from ualink.conformance.simulation.clocking import Clocking
from ualink.protocol.dl import Message, PortConfig
from ualink.protocol.dl.models import DataLink, Habits
from ualink.protocol.phy import LaneMode, lane_mode
from ualink.protocol.phy.models import Impairments
from ualink.protocol.station.link import Cable, End
from ualink.protocol.station.port import BarePort
from ualink.protocol.tl import Device, Flit


@dataclass
class DlAgentConfig:
    """The agent finds this in the ConfigDB as "config". Changes take effect at the next reset."""

    clocking: Clocking
    wires: LinkWires
    mode: LaneMode = field(default_factory=lambda: lane_mode("800G-R4"))
    flit_cycles: int = 10
    partner: PortConfig = field(default_factory=lambda: PortConfig(Device.SWITCH))
    """Its `order` must be the design's."""
    habits: Habits = field(default_factory=Habits)
    auto_start: bool = True
    """Whether the partner enables itself, and asks for both channels."""
    impairments: Impairments = field(default_factory=Impairments)
    exact: bool = False
    """Whether the FEC really runs."""
    seed: int = 0
    on_misuse: Callable[[str], None] = lambda message: None
    """Is told what a callback did wrong, just before that is raised."""


class DlItem(uvm_sequence_item):
    def __init__(self, content: Flit | Message, name: str = "item") -> None:
        super().__init__(name)
        self.content = content


class DlSequence(uvm_sequence):
    """TL flits and DL messages for the partner to send. It ends when all are queued."""

    def __init__(self, contents: Iterable[Flit | Message], name: str = "contents") -> None:
        super().__init__(name)
        self._contents = contents

    async def body(self) -> None:
        for content in self._contents:
            await self.start_item(item := DlItem(content))
            await self.finish_item(item)


class DlDriver(uvm_driver):
    agent: "DlAgent"

    async def run_phase(self) -> None:
        while True:
            content, link = (
                (await self.seq_item_port.get_next_item()).content,
                self.agent.partner.dl,
            )
            if isinstance(content, Message):
                link.messenger.dictated.append(content)
            else:
                link.queue.append(content)
            self.seq_item_port.item_done()


class DlAgent(GuardsCallbacks, uvm_agent):
    """`events` publishes a `LinkEvent` for all that crosses the design's pins.

    Each reset makes a new `port`, whose `to_design` and `from_design` may tamper with flits, a new
    `partner`, and a new `cable` between the two. A callback set just before the reset is kept.
    """

    def build_phase(self) -> None:
        super().build_phase()
        self.config: DlAgentConfig = ConfigDB().get(self, "", "config")
        self.sequencer = uvm_sequencer("sequencer", self)
        self.driver: DlDriver = DlDriver.create("driver", self)
        self.driver.agent = self
        self.events = uvm_analysis_port("events", self)
        self.in_use = True
        self._has_run = False
        self._renew()
        self.config.wires.inputs.drive(0)
        self.config.clocking.monitors.append(self._sample)
        self.config.clocking.drivers.append(self._drive)

    def connect_phase(self) -> None:
        self.driver.seq_item_port.connect(self.sequencer.seq_item_export)

    def restart(self) -> None:
        old_port = self.port
        self._renew()
        old_port.hand_over(self.port)

    def _renew(self) -> None:
        config, self._has_run = self.config, False
        pins = config.wires, config.mode, config.partner.order, config.flit_cycles
        self.port: DesignPort = DesignPort(
            *pins, self.events.write, exact=config.exact, on_misuse=config.on_misuse
        )
        link = DataLink(
            config.partner, config.habits, auto_start=config.auto_start, seed=config.seed
        )
        self.partner = BarePort(link, config.mode, exact=config.exact)
        self.connect_to(self.partner)

    def connect_to(self, far: "End | DlAgent") -> None:
        """In place of `partner`: a Python station's port, or another agent's design."""
        end = far.port if isinstance(far, DlAgent) else far
        self.cable: Cable[End] = Cable(self.port, end, self.config.impairments, self.config.seed)
        if isinstance(far, DlAgent):
            far.cable = self.cable

    def _sample(self, in_reset: bool) -> None:
        if self.in_use and not in_reset:
            self.port.slot.sample()

    def _drive(self, in_reset: bool) -> None:
        if in_reset or not self.in_use:
            if self._has_run:
                self.restart()
            self.config.wires.inputs.drive(0)
            return
        if not self._has_run:  # Setting an attribute here is guarded, and so is slow.
            self._has_run = True
        slot = self.port.slot
        if slot.phase == slot.period:
            self.cable.step()
        slot.drive()
