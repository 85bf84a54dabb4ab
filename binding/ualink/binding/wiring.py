"""Finds each of the specification's signals among the top module's ports."""

import re
from collections import defaultdict
from dataclasses import dataclass

from ualink.binding.description import Description, DescriptionError, Interface
from ualink.binding.elaboration import Slice, TopModule
from ualink.protocol.upli import PINS, Side

SIGNAL_SET_RULE = "UPLI.signal-set"
_MOST_PROBLEMS_SHOWN = 40


@dataclass(frozen=True)
class Wiring:
    clock: Slice
    reset: Slice
    signals: dict[str, dict[str, Slice]]
    """By the interface's name, and then by the specification's name for the signal."""
    sideband: list[Slice]
    """The ports that have no part in any of the above."""


def _spelling(name: str) -> str:
    return re.sub(r"[_.\[\]]", "", name).lower()


class _Binder:
    def __init__(self, top: TopModule) -> None:
        self.problems: list[str] = []
        self._users: dict[str, list[tuple[Slice, str]]] = defaultdict(list)
        self._by_path = {piece.path: piece for piece in top.slices}
        self._by_spelling: dict[str, list[Slice]] = defaultdict(list)
        for piece in top.slices:
            self._by_spelling[_spelling(piece.path)].append(piece)

    def bind(self, signal: str, name: str, bits: int, is_input: bool) -> Slice | None:
        exact = self._by_path.get(name)
        found = [exact] if exact else self._by_spelling[_spelling(name)]
        if len(found) != 1:
            how = f"it could be {' or '.join(p.path for p in found)}" if found else "there is none"
            self.problems.append(f"{signal}: looked for a port or member spelt {name}, and {how}")
            return None
        piece = found[0]
        if piece.bits != bits:
            self.problems.append(f"{signal}: {piece.path} has {piece.bits} bits, not {bits}")
        if piece.is_input != is_input:
            wanted = "an input" if is_input else "an output"
            self.problems.append(f"{signal}: {piece.path} should be {wanted}")
        for other, user in self._users[piece.port] if is_input else ():
            if other.lsb < piece.lsb + piece.bits and piece.lsb < other.lsb + other.bits:
                self.problems.append(f"{signal}: {piece.path} is already driven as {user}")
                break
        self._users[piece.port].append((piece, signal))
        return piece

    def bind_interface(self, interface: Interface) -> dict[str, Slice]:
        binding, bound = interface.binding, {}
        for side in Side:
            is_input = side is not interface.side
            prefix = binding.inputs if is_input else binding.outputs
            for signal, field in PINS[side].fields.items():
                name = binding.signals.get(signal, prefix + signal)
                name = name.replace("{station}", str(interface.station))
                if piece := self.bind(f"{interface.name} {signal}", name, field.bits, is_input):
                    bound[signal] = piece
        for signal in binding.signals:
            if not any(signal in pins.fields for pins in PINS.values()):
                self.problems.append(f"{interface.name}: UPLI has no signal {signal}")
        return bound

    def is_used(self, port: str) -> bool:
        return bool(self._users.get(port))


def wire(design: Description, top: TopModule) -> Wiring:
    binder = _Binder(top)
    clock = binder.bind("clock", design.clock, 1, is_input=True)
    reset = binder.bind("reset", design.reset, 1, is_input=True)
    signals = {interface.name: binder.bind_interface(interface) for interface in design.interfaces}
    if problems := binder.problems:
        lines = problems[:_MOST_PROBLEMS_SHOWN]
        if len(problems) > len(lines):
            lines.append(f"and {len(problems) - len(lines)} more")
        heading = f"The ports of {design.top} do not fit the description ({SIGNAL_SET_RULE}):"
        raise DescriptionError("\n  ".join([heading, *lines]))
    assert clock and reset
    sideband = [piece for name, piece in top.ports.items() if not binder.is_used(name)]
    return Wiring(clock, reset, signals, sideband)
