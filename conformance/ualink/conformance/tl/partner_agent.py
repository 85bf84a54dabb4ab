"""What a TL's link partner is in pyuvm, whether its flits cross pins or ride in DL flits."""

from dataclasses import KW_ONLY, dataclass, field
from random import Random
from typing import NamedTuple

from pyuvm import ConfigDB, uvm_agent, uvm_analysis_port, uvm_driver, uvm_sequencer

from ualink.conformance.simulation.clocking import Clocking
from ualink.conformance.tl.partner import Partner
from ualink.protocol.tl import Flit, StreamConfig
from ualink.protocol.tl.models import BackOff, Grant, LinkEnd, Packing
from ualink.protocol.upli.models import Behaviour, MemoryDevice
from ualink.protocol.upli.models.completer import Device


@dataclass
class PartnerConfig:
    clocking: Clocking
    _: KW_ONLY
    sent: StreamConfig = field(default_factory=StreamConfig)
    """Of the streams that the design sends."""
    received: StreamConfig | None = None
    """Of those that it receives, if they differ in more than their sender."""
    ports: int = 1
    grant: Grant = field(default_factory=Grant)
    packing: Packing = field(default_factory=Packing)
    back_off: BackOff = field(default_factory=BackOff)
    device: Device = field(default_factory=MemoryDevice)
    """What answers the design's Requests."""
    behaviour: Behaviour = field(default_factory=Behaviour)
    flit_interval: int = 1
    """The least cycles from one flit to the next, in x4."""
    gap_chance: float = 0.0
    """Of a cycle in which it sends no word though it could."""
    stall_chance: float = 0.0
    """Of a cycle in which it is not ready."""
    seed: int = 0


class FlitEvent(NamedTuple):
    port: int
    flit: Flit
    from_design: bool
    corrupt: bool = False


class PartnerDriver(uvm_driver):
    """A sequence's `RequestItem`s go over the link. `partner` answers the design's Requests."""

    config: PartnerConfig

    async def run_phase(self) -> None:
        while True:
            item = await self.seq_item_port.get_next_item()
            item.transaction = self.partner.submit(item.request)
            self.seq_item_port.item_done()

    def restart(self) -> None:
        config = self.config
        self._random = random = Random(config.seed)

        def new_end(port: int) -> LinkEnd:
            stream = config.received or config.sent.reverse
            settings = config.grant, config.packing, config.back_off
            end = LinkEnd(
                stream, *settings, incoming=config.sent, port=port, seed=random.getrandbits(32)
            )
            end.forgiving = True
            return end

        self.partner = Partner(new_end, config.ports, config.device, config.behaviour, config.seed)


class PartnerAgent(uvm_agent):
    """`flits` publishes a `FlitEvent` for each TL flit that crosses a running link."""

    driver: PartnerDriver

    def build_phase(self) -> None:
        super().build_phase()
        self.config: PartnerConfig = ConfigDB().get(self, "", "config")
        self.sequencer = uvm_sequencer("sequencer", self)
        self.flits = uvm_analysis_port("flits", self)

    def connect_phase(self) -> None:
        self.driver.seq_item_port.connect(self.sequencer.seq_item_export)

    @property
    def partner(self) -> Partner:
        return self.driver.partner
