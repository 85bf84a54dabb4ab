"""A design's DL as one end of a modelled cable. It plays the RS at the design's pins."""

from collections import deque
from collections.abc import Callable
from typing import Literal

from ualink.binding.link_wiring import link_layout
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

_OUT, _IN = link_layout(True, 0), link_layout(False, 0)
_OUT_VALID, _OUT_FIRST, _OUT_LAST, _LINK_UP = map(_OUT.mask, ("valid", "first", "last", "link_up"))
_VALID, _FIRST, _LAST, _ERROR = map(_IN.mask, ("valid", "first", "last", "error"))
_READY, _GROUP, _CONTROL, _FAULT = map(_IN.mask, ("ready", "group_start", "control", "fault"))


class DesignPort(GuardsCallbacks):
    """A flit time is `period` cycles, each with `sample` and `drive`. Then the cable steps."""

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
        self._tx_words, self._rx_words = (
            8 * FLIT_BYTES // f.word_bits for f in (wires.tx, wires.rx)
        )
        self.period = max(flit_cycles, self._tx_words, self._rx_words)
        self._marks = _OUT.mask(*wires.tx.optional & {"first", "last"})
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
        return bool(self._wires.outputs.read() & _LINK_UP)

    @property
    def slot_is_over(self) -> bool:
        return self._phase == self.period

    @property
    def backlog(self) -> int:
        """Flits that a tamper has put in, and that are yet to reach the design."""
        return len(self._arrivals)

    def _open_slot(self) -> None:
        phy, present = self.phy, self._wires.rx.optional
        has_fault = (self.forces_fault or phy.fault is not None) and "fault" in present
        if has_fault and not self._had_fault:
            self._publish(LinkEvent("fault"))
        self._phase, self._had_fault = 0, has_fault
        self._is_offered = phy.offers_slot or phy.fault is not None
        self._starts_group = phy.starts_group
        self._levels = _FAULT * has_fault | _GROUP * self._starts_group
        self._sent: list[bytes] = []
        self._is_collecting = self._is_offered
        self._arrival = self._next_arrival()
        self._rx = deque(self._words_of(self._arrival))

    def _next_arrival(self) -> bytes | Indication | None:
        arrival = self._arrivals.popleft() if self._arrivals else None
        if arrival is Indication.LOST and "error" not in self._wires.rx.optional:
            return bytes(FLIT_BYTES)
        if arrival is Indication.CONTROL and "control" not in self._wires.rx.optional:
            return None
        return arrival

    def _words_of(self, arrival: bytes | Indication | None) -> list[int]:
        if arrival is None or arrival is Indication.CONTROL:
            return [_CONTROL * (arrival is not None)]
        form, size = self._wires.rx, self._wires.rx.word_bits // 8
        # A flit that fails FEC has a good CRC, so that only the error signal tells of it.
        octets = arrival if isinstance(arrival, bytes) else self._newest
        marks = _VALID | _ERROR * (arrival is Indication.LOST)
        order: Literal["big", "little"] = "big" if form.big_endian else "little"
        words = [
            int.from_bytes(octets[at : at + size], order) << _IN.bits | marks
            for at in range(0, FLIT_BYTES, size)
        ]
        words[0] |= _FIRST
        words[-1] |= _LAST
        return words

    def sample(self) -> None:
        """The cycle that has just ended."""
        given = self._wires.inputs.driven
        if given & (_LAST | _CONTROL) and self._phase:
            self._publish(LinkEvent("received", self._arrival))
        if given & _READY and self._phase and (word := self._wires.outputs.read()) & _OUT_VALID:
            self._take(word)

    def _take(self, word: int) -> None:
        sent, form = self._sent, self._wires.tx
        is_last = len(sent) + 1 == self._tx_words
        if (word ^ (_OUT_FIRST * (not sent) | _OUT_LAST * is_last)) & self._marks:
            # The flit is longer or shorter than its marks say.
            sent[:] = sent or [b""]
            self._is_collecting = False
            return
        data = word >> _OUT.bits
        sent.append(data.to_bytes(form.word_bits // 8, "big" if form.big_endian else "little"))
        if is_last:
            self._is_collecting = False
            self._publish(LinkEvent("sent", b"".join(sent), self._starts_group))

    def drive(self) -> None:
        phase, period, taken = self._phase, self.period, len(self._sent)
        given = self._levels
        # A flit may start only while it can still end within its slot.
        is_due = taken or phase <= period - self._tx_words
        if self._is_collecting and is_due and phase >= taken * (period // self._tx_words):
            given |= _READY
        if self._rx and not phase % (period // self._rx_words):
            given |= self._rx.popleft()
        self._wires.inputs.drive(given)
        self._phase += 1

    def transmit(self) -> Signal:
        self._just_set.clear()
        octets = b"".join(self._sent) if self._sent else None
        if not self._is_offered:
            self._publish(LinkEvent("kept"))
        elif len(self._sent) < self._tx_words:
            self._publish(LinkEvent("sent", octets, self._starts_group))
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
