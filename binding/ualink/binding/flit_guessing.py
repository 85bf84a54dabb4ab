"""Guesses which of a design's ports carry flits, from their names, widths and directions."""

import re
from collections.abc import Callable, Collection, Sequence

from ualink.binding.names import is_active_low, words_of
from ualink.binding.ports import Slice

_WORDS = {
    "data": "data dat tdata flit payload word",
    "message": "message msg m mbits tuser",
    "valid": "valid vld val tvalid v",
    "ready": "ready rdy tready",
    "port": "port portid pid tid tdest",
    "first": "first sop sof start",
    "last": "last tlast eop eof",
    "error": "error err bad corrupt uncorrectable",
    "group_start": "group codeword",
    "control": "control ctrl ctl",
}
_NAMED = {signal: frozenset(words.split()) for signal, words in _WORDS.items()}
_AGAINST_THE_FLITS = "ready", "group_start"
_DIRECTION_MARKS = frozenset(("i", "o", "in", "out"))
_BITS = {"message": (1, 2), "port": (1, 2)}
FLIT_BITS = 512
LINK_UP = r"(link|dl)_?(up|ok|active)"


class Guesser:
    """`free` has each port and member that UPLI, clock and reset have not taken."""

    def __init__(self, free: Sequence[Slice], most_lanes: int = 4) -> None:
        self._free, self._most_lanes = free, most_lanes
        self.taken: list[Slice] = []
        self.chosen: dict[str, Slice] = {}
        """By signal, in the latest direction."""

    def direction(
        self,
        signals: Sequence[str],
        widths: Collection[int],
        *,
        is_input: bool,
        fits: Callable[[Slice], object] = bool,
    ) -> dict[str, str]:
        """The data, among the ports that fit, and whichever of the signals lie beside it."""
        wide = [piece for piece in self._of(is_input) if piece.bits in widths and fits(piece)]
        named = [piece for piece in wide if _NAMED["data"] & {*words_of(piece.path)}]
        data = min(named or wide, key=_rank_as_data, default=None)
        if data is None:
            self.chosen = {}
            return {}
        self.chosen = {"data": data}
        found = {"data": self._text(data)}
        for signal in signals:
            pool = [*filter(fits, self._of(is_input != (signal in _AGAINST_THE_FLITS)))]
            found[signal] = self._beside(data, signal, pool)
        return {signal: text for signal, text in found.items() if text}

    def named(self, pattern: str, *, is_input: bool, fits: Callable[[Slice], object] = bool) -> str:
        """A bit for each port, whose name need not be like the data's."""
        pool = filter(fits, self._of(is_input))
        found = [p for p in pool if re.search(pattern, p.path, re.IGNORECASE)]
        best = min(found, key=lambda piece: len(words_of(piece.path)), default=None)
        return "~" * is_active_low(best.path) + self._text(best, is_a_bit=True) if best else ""

    def _of(self, is_input: bool) -> list[Slice]:
        pool = [piece for piece in self._free if piece.terminal.is_input in (is_input, None)]
        return [piece for piece in pool if piece not in self.taken]

    def _beside(self, data: Slice, signal: str, pool: Sequence[Slice]) -> str:
        """Among the ports that are named as this signal, the one named most like the data."""
        stem = {*words_of(data.path)} - _NAMED["data"] - _DIRECTION_MARKS
        stem = {word for word in stem if not word.isdigit()} or {"flit"}
        lanes = range(1, self._most_lanes + 1)
        sizes = {bits * count for bits in _BITS.get(signal, (1,)) for count in lanes}

        def rank(piece: Slice) -> tuple[int, int, int]:
            words = words_of(piece.path)
            is_sibling = numbers_in(piece) == numbers_in(data)
            return -len(stem & {*words}), not is_sibling, len(words)

        fitting = [
            piece
            for piece in pool
            if piece.bits in sizes and _NAMED[signal] & {*words_of(piece.path)}
            if stem & {*words_of(piece.path)}
        ]
        best = min(fitting, key=rank, default=None)
        if best is None:
            return ""
        pair = [p for p in fitting if re.search(r"(m|msg)_?[01](?!.*\d)", p.path, re.IGNORECASE)]
        if signal == "message" and len(pair) == 2 and not numbers_in(data):
            self.taken += pair
            return "{{{1.path}, {0.path}}}".format(*sorted(pair, key=lambda piece: piece.path))
        self.chosen[signal] = best
        return "~" * is_active_low(best.path) + self._text(best, is_a_bit=signal not in _BITS)

    def counts(self, piece: Slice) -> list[range]:
        """The values of each number in its name, among the ports that differ only in those."""
        columns = zip(*map(numbers_in, self._siblings(piece)), strict=True)
        return [range(min(column), max(column) + 1) for column in columns]

    def _siblings(self, piece: Slice) -> list[Slice]:
        shape = re.sub(r"\d+", "#", piece.path)
        return [each for each in self._free if re.sub(r"\d+", "#", each.path) == shape]

    def _text(self, piece: Slice, *, is_a_bit: bool = False) -> str:
        """With {port} for the last number that varies, and {station} for the one before."""
        self.taken += self._siblings(piece)
        parts, units = re.split(r"(\d+)", piece.path), ["port", "station"]
        if is_a_bit and piece.bits > 1:
            parts.append(f"[{{{units.pop(0)}}}]")
        for place, values in reversed([*enumerate(self.counts(piece))]):
            if len(values) > 1 and units:
                offset = f"+{values.start}" * bool(values.start)
                parts[2 * place + 1] = f"{{{units.pop(0)}{offset}}}"
        return "".join(parts)


def numbers_in(piece: Slice) -> list[int]:
    return [int(digits) for digits in re.findall(r"\d+", piece.path)]


def _rank_as_data(piece: Slice) -> tuple[bool, bool, int, list[int]]:
    """An element of an array of flits comes before the whole array."""
    is_about_flits = {"flit", "tx", "rx", "dl", "link"} & {*words_of(piece.path)}
    return not is_about_flits, piece.bits > FLIT_BITS, -piece.bits, numbers_in(piece)
