"""Shows a scope of a trace as a module's ports, so that `ualink.binding` can work on it."""

import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace

from ualink.binding.ports import Slice, Terminal, TopModule
from ualink.pcap.waves.traces import Part, Scope, Signal, joined
from ualink.protocol.upli.spelling import spelling

_MOST_DEPTH = 8
_ELEMENT = re.compile(r"\[(\d{1,9})\]")
_NAME = re.compile(r"(?<![\w'])[A-Za-z_$][\w$.\[\]]*")


class View:
    def __init__(self, scope: Scope, signals: dict[str, Signal]) -> None:
        self.scope, self.signals = scope, signals
        self.parts = {path: signal.parts for path, signal in signals.items()}
        """By the path of a terminal."""
        self.slices = {path: _slice(path, signal) for path, signal in signals.items()}

    @property
    def top(self) -> TopModule:
        return TopModule(self.scope.title, [], self.slices, {}, [], [], [], "")

    def only(self, keeps: Callable[[str], object]) -> "View":
        return View(self.scope, {path: each for path, each in self.signals.items() if keeps(path)})

    def reaching(self, references: Iterable[str]) -> "View":
        """With what these name in other scopes: from this one down, or from one above it."""
        signals = dict(self.signals)
        for name in [name for text in references for name in _NAME.findall(text)]:
            for path in name, re.sub(r"\[\d*\]?$", "", name):
                scope: Scope | None = self.scope
                while scope and path not in signals:
                    if isinstance(found := scope.at(path), Signal):
                        signals[path] = found
                    scope = scope.parent
        return View(self.scope, signals)

    def typed_by(self, rtl: TopModule) -> "View":
        """With the members, elements and ranges of the RTL's ports, which a file may not give."""
        view = View(self.scope, self.signals)
        spelt = {spelling(path): signal for path, signal in self.signals.items()}
        parts: dict[str, list[Part]] = {}
        covered: dict[str, int] = {}
        for piece in rtl.slices.values():
            path, mask = piece.terminal.path, (1 << piece.bits) - 1 << piece.lsb
            signal = self.signals.get(piece.path) or spelt.get(spelling(piece.path))
            if signal and signal.bits == piece.bits and not covered.get(path, 0) & mask:
                covered[path] = covered.get(path, 0) | mask
                moved = [part._replace(lsb=part.lsb + piece.lsb) for part in signal.parts]
                parts.setdefault(path, []).extend(moved)
        typed = {
            path: piece
            for path, piece in rtl.slices.items()
            if not ~covered.get(piece.terminal.path, 0) >> piece.lsb & (1 << piece.bits) - 1
        }
        spellings = {*map(spelling, typed), *map(spelling, parts)}
        others = {p: each for p, each in view.slices.items() if spelling(p) not in spellings}
        view.slices, view.parts = others | typed, view.parts | parts
        return view


def _slice(path: str, signal: Signal) -> Slice:
    terminal = Terminal(path, "", signal.bits, signal.is_input, ours_to_drive=False)
    return Slice(path, terminal, 0, signal.bits, *(signal.declared or (signal.bits - 1, 0)))


def view_of(scope: Scope, enters: Callable[[str, Scope], object]) -> View:
    """`enters` says if an inner module is part of it, as some tools write a struct like one."""
    signals = dict(_signals(scope, "", enters, _MOST_DEPTH))
    ports = {spelling(path) for path, signal in signals.items() if signal.is_input is not None}
    for path in [path for path, signal in signals.items() if signal.is_input is None]:
        if spelling(path) in ports:
            del signals[path]
    return View(scope, signals)


def view_of_all(root: Scope) -> View:
    """Every signal whose name is its own, as a logic analyser's probes come from anywhere."""
    found: dict[str, list[Signal]] = {}
    for scope in root.instances():
        for name, item in scope.items.items():
            if isinstance(item, Signal):
                found.setdefault(name, []).append(item)
    return View(root, {name: each[0] for name, each in found.items() if len(each) == 1})


def _signals(
    scope: Scope, within: str, enters: Callable[[str, Scope], object], depth: int
) -> Iterator[tuple[str, Signal]]:
    for name, item in scope.items.items():
        path = joined(within, name)
        if isinstance(item, Signal):
            yield path, item
        elif depth and (item.kind != "module" or enters(path, item)):
            if whole := _as_one(item, depth):
                yield path, whole
            yield from _signals(item, path, enters, depth - 1)


def _as_one(item: Scope | Signal, depth: int) -> Signal | None:
    """A struct or an array as the vector that its members make."""
    if isinstance(item, Signal):
        return item
    if item.kind not in ("struct", "array") or not depth:
        return None
    names, declared = [*reversed(item.items)], None
    if item.kind == "array":
        numbers = sorted(int(found[1]) for found in map(_ELEMENT.fullmatch, names) if found)
        if not numbers or not len(names) == len(numbers) == numbers[-1] - numbers[0] + 1:
            return None
        by_number = {int(name[1:-1]): name for name in names}
        names, declared = [by_number[number] for number in numbers], (numbers[-1], numbers[0])
    whole = Signal(0, [], declared=declared)
    for name in names:
        if (member := _as_one(item.items[name], depth - 1)) is None:
            return None
        whole.parts += [part._replace(lsb=part.lsb + whole.bits) for part in member.parts]
        whole.bits, whole.is_input = whole.bits + member.bits, member.is_input
    return whole if whole.bits else None


def with_direction(piece: Slice, is_input: bool | None) -> Slice:
    return replace(piece, terminal=replace(piece.terminal, is_input=is_input))
