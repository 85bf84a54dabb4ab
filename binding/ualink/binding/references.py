"""What a description may write for a signal: a name, slice, inversion, constant or concatenation.

The text is only ever looked up among the design's ports. None of it reaches generated HDL.
"""

import re
from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, field, replace

from ualink.binding.errors import suggestion
from ualink.binding.literals import sized_number
from ualink.binding.ports import Slice, Terminal, TopModule
from ualink.protocol.upli.spelling import spelling

_STATION = re.compile(r"\{\s*(station|port)\s*(?:\+\s*(\d{1,4})\s*)?\}", re.IGNORECASE)
_SELECT = re.compile(r"(.+)\[(-?\d{1,9})(?:(:|\+:|-:)(-?\d{1,9}))?\]")
NO_SUCH_NAME = " has no port or member "


class BadReferenceError(Exception):
    pass


@dataclass(frozen=True)
class Piece:
    """Some adjacent bits of a terminal, or of a constant if there is no terminal."""

    terminal: Terminal | None
    lsb: int
    bits: int
    inverted: bool = False
    value: int = 0
    name: str = field(default="", compare=False)
    """As the design spells it."""


@dataclass(frozen=True)
class Placement:
    """Which of a Switch's stations, or of a TL's ports, a reference is for."""

    station: int = 0
    stations: int = 1
    strides: Mapping[str, int] | None = None
    unit: str = "station"
    ports: int = 1
    """To a station, for a name that has both {station} and {port}."""


def for_station(text: str, number: int, ports: int = 1) -> str:
    kinds = {kind.lower() for kind, _ in _STATION.findall(text)}
    numbers = dict.fromkeys(kinds, number)
    if len(kinds) > 1:
        numbers["station"], numbers["port"] = divmod(number, ports)
    return _STATION.sub(lambda found: str(numbers[found[1].lower()] + int(found[2] or 0)), text)


class Resolver:
    def __init__(self, top: TopModule, *, suggests: bool = True) -> None:
        self._top, self._suggests = top, suggests
        self._by_spelling: dict[str, list[Slice]] = defaultdict(list)
        for piece in top.slices.values():
            self._by_spelling[spelling(piece.path)].append(piece)

    def resolve(self, text: str, bits: int, placement: Placement) -> list[Piece]:
        """The pieces, least significant first. An unsized constant has `bits` bits."""
        text = "".join(text.split())
        outer = _STATION.sub("0", text)
        joined = outer.startswith("{") and outer.endswith("}")
        parts = text[1:-1].split(",") if joined else [text]
        return [self._piece(part, None if joined else bits, placement) for part in reversed(parts)]

    def _piece(self, text: str, bits: int | None, placement: Placement) -> Piece:
        if text.startswith(("~", "!")):
            piece = self._piece(text.lstrip("~!"), bits, placement)
            inverted = len(text) - len(text.lstrip("~!")) & 1
            value = piece.value ^ (1 << piece.bits) - 1 if inverted else piece.value
            return replace(piece, inverted=bool(inverted), value=value)
        if constant := sized_number(text):
            value, width = constant[0], constant[1] or bits
            if width is None:
                raise BadReferenceError(f"{text} needs a width, as in 2'b00")
            if not -1 <= value < 1 << width:
                raise BadReferenceError(f"{text} does not fit in {width} bits")
            return Piece(None, 0, width, value=value & (1 << width) - 1)
        shared = placement.stations > 1 and not _STATION.search(text)
        whole, selection = self._look_up(for_station(text, placement.station, placement.ports))
        lsb, width = selection or (0, whole.bits)
        if shared:
            stride = self._stride(whole, placement)
            if selection is None and stride:
                lsb, width = (whole.bits + stride if stride < 0 else 0), abs(stride)
            lsb += stride * placement.station
            if not 0 <= lsb <= whole.bits - width:
                raise BadReferenceError(
                    f"with a stride of {stride}, {text} lies outside the {whole.bits} bits of "
                    f"{whole.path} for {placement.unit} {placement.station}"
                )
        name = whole.path + (text[text.rindex("[") :] if selection else "")
        return Piece(whole.terminal, whole.lsb + lsb, width, name=name)

    def _stride(self, bus: Slice, placement: Placement) -> int:
        for name, stride in (placement.strides or {}).items():
            if spelling(name) == spelling(bus.path):
                return stride
        if bus.bits % placement.stations:
            raise BadReferenceError(
                f"{bus.path} has {bus.bits} bits, which {placement.stations} {placement.unit}s "
                f"cannot share equally; put {{{placement.unit}}} in the name, or give the bus a "
                "stride"
            )
        return bus.bits // placement.stations

    def _look_up(self, text: str) -> tuple[Slice, tuple[int, int] | None]:
        """What is named, and the lowest bit and width of any selection within it."""
        select, slices = _SELECT.fullmatch(text), self._top.slices
        if text in slices:
            return slices[text], None
        if not (select and (select[1] in slices or select[3])) and self.is_a_name(text):
            return self.named(text), None
        if not select:
            return self.named(text), None
        whole = self.named(select[1])
        return whole, _selection(whole, int(select[2]), select[3], int(select[4] or 0))

    def is_a_name(self, text: str) -> bool:
        return spelling(text) in self._by_spelling

    def named(self, name: str) -> Slice:
        slices = self._top.slices
        found = [slices[name]] if name in slices else self._by_spelling.get(spelling(name), [])
        if len(found) > 1:
            raise BadReferenceError(f"{name} could be {' or '.join(each.path for each in found)}")
        if found:
            return found[0]
        for port in self._top.ports:
            if port.unusable and spelling(re.split(r"[.\[]", name)[0]) == spelling(port.name):
                raise BadReferenceError(f"{port.name} {port.unusable}")
        near = suggestion(name, slices) if self._suggests and len(slices) < 5000 else ""
        raise BadReferenceError(f"{self._top.name}{NO_SUCH_NAME}{name}{near}")


def _selection(whole: Slice, first: int, operator: str | None, second: int) -> tuple[int, int]:
    last = {None: first, ":": second, "+:": first + second - 1, "-:": first - second + 1}[operator]
    declared = f"{whole.path} is declared [{whole.left}:{whole.right}]"
    low, high = sorted((whole.left, whole.right))
    if not (low <= first <= high and low <= last <= high) or (
        operator in ("+:", "-:") and second < 1
    ):
        raise BadReferenceError(f"{declared}, so it has no [{first}:{last}]")
    if operator == ":" and (first - last) * (whole.left - whole.right) < 0:
        raise BadReferenceError(f"{declared}, so [{first}:{last}] runs the wrong way")
    element = whole.bits // (high - low + 1)
    lowest = min(abs(first - whole.right), abs(last - whole.right))
    return lowest * element, (abs(first - last) + 1) * element
