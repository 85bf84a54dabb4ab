"""A design's DL as one end of a modelled cable. It plays the RS at the design's pins."""

from collections import deque
from collections.abc import Callable

from ualink.conformance.dl.slot import Slot
from ualink.conformance.dl.tampering import (
    GuardsCallbacks,
    Tamper,
    TamperError,
    checked,
    corrupted,
    tampered,
)
from ualink.conformance.dl.wires import LinkWires
from ualink.protocol.dl import Op, WireOrder
from ualink.protocol.dl.flits import FLIT_BYTES, intact
from ualink.protocol.phy import Indication, LaneMode
from ualink.protocol.phy.models import PhyEnd, Signal
from ualink.protocol.station.port import LinkEvent


class DesignPort(GuardsCallbacks):
    """A flit time is `period` cycles of its `slot`. Then the cable steps."""

    _callbacks = "to_design", "from_design"

    def __init__(
        self,
        wires: LinkWires,
        mode: LaneMode,
        order: WireOrder,
        flit_cycles: int,
        publish: Callable[[LinkEvent], None],
        *,
        exact: bool = False,
        on_misuse: Callable[[str], None] = lambda message: None,
    ) -> None:
        self.mode, self.is_exact, self.phy = mode, exact, PhyEnd(mode, exact=exact)
        self._to_design: Tamper | None = None
        self._from_design: Tamper | None = None
        self._just_set: dict[str, Tamper | None] = {}
        self._on_misuse = on_misuse
        self.forces_fault = False
        self._wires, self._order, self._publish = wires, order, publish
        self.slot = Slot(wires, flit_cycles, publish)
        self.period = self.slot.period
        self._arrivals: deque[bytes | Indication] = deque()
        self._had_fault, self._put_in = True, 0
        self._newest = bytes(FLIT_BYTES)
        self._open_slot()

    @property
    def to_design(self) -> Tamper | None:
        return self._to_design

    @to_design.setter
    def to_design(self, tamper: Tamper | None) -> None:
        self._to_design = self._just_set["to_design"] = checked("to_design", tamper)

    @property
    def from_design(self) -> Tamper | None:
        return self._from_design

    @from_design.setter
    def from_design(self, tamper: Tamper | None) -> None:
        self._from_design = self._just_set["from_design"] = checked("from_design", tamper)

    def hand_over(self, successor: "DesignPort") -> None:
        """At a reset. A callback that has had no flit time yet was meant for what follows."""
        for way, tamper in self._just_set.items():
            setattr(successor, way, tamper)

    @property
    def link_up(self) -> bool:
        return self.slot.link_up

    @property
    def backlog(self) -> int:
        """Flits that a tamper has put in, and that are yet to reach the design."""
        return len(self._arrivals)

    def _open_slot(self) -> None:
        phy, present = self.phy, self._wires.rx.optional
        has_fault = (self.forces_fault or phy.fault is not None) and "fault" in present
        if has_fault and not self._had_fault:
            self._publish(LinkEvent("fault"))
        self._had_fault = has_fault
        self.slot.open(
            self._next_arrival(),
            self._newest,
            is_offered=phy.offers_slot or phy.fault is not None,
            starts_group=phy.starts_group,
            has_fault=has_fault,
        )

    def _next_arrival(self) -> bytes | Indication | None:
        arrival = self._arrivals.popleft() if self._arrivals else None
        if arrival is Indication.LOST and "error" not in self._wires.rx.optional:
            return bytes(FLIT_BYTES)
        if arrival is Indication.CONTROL and "control" not in self._wires.rx.optional:
            return None
        return arrival

    def transmit(self) -> Signal:
        self._just_set.clear()
        slot = self.slot
        octets = b"".join(slot.sent) if slot.sent else None
        if not slot.is_offered:
            self._publish(LinkEvent("kept"))
        elif not slot.has_whole_flit:
            self._publish(LinkEvent("sent", octets, slot.starts_group))
            octets = None
        if octets and self.from_design:
            fate = self._tampered("from_design", self.from_design, octets)[0]
            is_lost = fate is Indication.LOST
            octets = fate if isinstance(fate, bytes) else corrupted(octets) if is_lost else None
        return self.phy.transmit(octets if self.phy.offers_slot else None)

    def receive(self, signal: Signal) -> None:
        for arrival in self.phy.receive(signal):
            if isinstance(arrival, bytes):
                self._newest = arrival
            if self.to_design and isinstance(arrival, bytes):
                fates = self._tampered("to_design", self.to_design, arrival)
                self._arrivals += fates
                self._put_in += len(fates) - 1
            elif self._put_in and self._is_spare(arrival):
                self._put_in -= 1
            else:
                self._arrivals.append(arrival)
        self._open_slot()

    def _is_spare(self, arrival: bytes | Indication) -> bool:
        """After flits have been put in, the link catches up by leaving such ones out."""
        flit = intact(self._order, arrival)
        return flit is not None and not flit.header.payload and flit.header.op == Op.ACK

    def _tampered(self, way: str, tamper: Tamper, octets: bytes) -> list[bytes | Indication]:
        try:
            return tampered(way, tamper, octets, self._order)
        except TamperError as error:
            self._on_misuse(str(error))
            raise
