"""One flit time at a design's pins: the words that go in, and those that come out."""

from collections import deque
from collections.abc import Callable
from typing import Literal

from ualink.binding.link_wiring import link_layout
from ualink.conformance.dl.wires import LinkWires
from ualink.protocol.dl.flits import FLIT_BYTES
from ualink.protocol.phy import Indication
from ualink.protocol.station.port import LinkEvent

_OUT, _IN = link_layout(True, 0), link_layout(False, 0)
_OUT_VALID, _OUT_FIRST, _OUT_LAST, _LINK_UP = map(_OUT.mask, ("valid", "first", "last", "link_up"))
_VALID, _FIRST, _LAST, _ERROR = map(_IN.mask, ("valid", "first", "last", "error"))
_READY, _GROUP, _CONTROL, _FAULT = map(_IN.mask, ("ready", "group_start", "control", "fault"))


class Slot:
    """After each `open` it lasts for `period` cycles, each with `sample` and `drive`."""

    def __init__(
        self, wires: LinkWires, flit_cycles: int, publish: Callable[[LinkEvent], None]
    ) -> None:
        self._wires, self._publish = wires, publish
        self._tx_words, rx_words = (8 * FLIT_BYTES // f.word_bits for f in (wires.tx, wires.rx))
        self.period = period = max(flit_cycles, self._tx_words, rx_words)
        self._tx_spacing, self._rx_spacing = period // self._tx_words, period // rx_words
        self._marks = _OUT.mask(*wires.tx.optional & {"first", "last"})
        self._tx_bytes = wires.tx.word_bits // 8
        self._tx_order = _byte_order(wires.tx.big_endian)

    @property
    def link_up(self) -> bool:
        return bool(self._wires.outputs.read() & _LINK_UP)

    @property
    def has_whole_flit(self) -> bool:
        return len(self.sent) == self._tx_words

    def open(
        self,
        arrival: bytes | Indication | None,
        newest: bytes,
        *,
        is_offered: bool,
        starts_group: bool,
        has_fault: bool,
    ) -> None:
        """A flit that fails FEC has the bytes of the `newest`, so that only `error` tells of it."""
        self.phase = 0
        self.sent: list[bytes] = []
        self.is_offered = self._is_collecting = is_offered
        self.starts_group, self._arrival = starts_group, arrival
        self._levels = _FAULT * has_fault | _GROUP * starts_group
        self._rx = deque(self._words_of(arrival, newest))

    def _words_of(self, arrival: bytes | Indication | None, newest: bytes) -> list[int]:
        if arrival is None or arrival is Indication.CONTROL:
            return [_CONTROL * (arrival is not None)]
        size, order = self._wires.rx.word_bits // 8, _byte_order(self._wires.rx.big_endian)
        octets = arrival if isinstance(arrival, bytes) else newest
        marks = _VALID | _ERROR * (arrival is Indication.LOST)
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
        if given & (_LAST | _CONTROL) and self.phase:
            self._publish(LinkEvent("received", self._arrival))
        if given & _READY and self.phase and (word := self._wires.outputs.read()) & _OUT_VALID:
            self._take(word)

    def _take(self, word: int) -> None:
        sent = self.sent
        is_last = len(sent) + 1 == self._tx_words
        if word & self._marks != (_OUT_FIRST * (not sent) | _OUT_LAST * is_last) & self._marks:
            # The flit is longer or shorter than its marks say.
            sent[:] = sent or [b""]
            self._is_collecting = False
            return
        sent.append((word >> _OUT.bits).to_bytes(self._tx_bytes, self._tx_order))
        if is_last:
            self._is_collecting = False
            self._publish(LinkEvent("sent", b"".join(sent), self.starts_group))

    def drive(self) -> None:
        phase, given = self.phase, self._levels
        if self._is_collecting and phase >= len(self.sent) * self._tx_spacing:
            # A flit may start only while it can still end within its slot.
            given |= _READY if self.sent or phase <= self.period - self._tx_words else 0
        if self._rx and not phase % self._rx_spacing:
            given |= self._rx.popleft()
        self._wires.inputs.drive(given)
        self.phase = phase + 1


def _byte_order(big_endian: bool) -> Literal["big", "little"]:
    return "big" if big_endian else "little"
