"""The signals whose binding nothing but their owner's word vouches for."""

from collections.abc import Iterator
from typing import NamedTuple

from ualink.binding.description import Description, Interface
from ualink.binding.names import meanings, read_name
from ualink.binding.packing import part_of
from ualink.binding.ports import TopModule
from ualink.binding.references import Piece, Resolver, for_station
from ualink.binding.wiring import Wiring
from ualink.protocol.upli import PINS
from ualink.protocol.upli.signals import SIGNALS
from ualink.protocol.upli.spelling import spelling, styled


class Suspect(NamedTuple):
    table: str
    signal: str
    against: str = ""
    """What in the design's own names speaks against the binding, if anything does."""
    is_absent: bool = False

    def __str__(self) -> str:
        return f"{self.table} {self.signal}: {self.against}"


def suspects(design: Description, top: TopModule, wiring: Wiring) -> list[Suspect]:
    """A port that is named like its signal vouches for itself. A slice or an absence does not."""
    resolver = Resolver(top)
    return [
        suspect
        for interface in design.interfaces
        if interface.station == 0
        for suspect in _of(interface, wiring.signals[interface.name], resolver)
    ]


def _of(
    interface: Interface, bound: dict[str, list[Piece]], resolver: Resolver
) -> Iterator[Suspect]:
    binding, table = interface.binding, interface.table
    packed = {part_of(part) for parts in binding.packed.values() for part in parts}
    for signal, side in SIGNALS.items():
        pattern = binding.outputs if side is interface.side else binding.inputs
        usual, pieces = for_station(styled(pattern, signal), 0), bound.get(signal, [])
        if not pieces:
            against = f"it is listed as absent, but there is a {usual}"
            yield Suspect(table, signal, against * resolver.is_a_name(usual), is_absent=True)
        elif len(pieces) > 1 or not pieces[0].terminal or signal in packed or ":" in pieces[0].name:
            yield Suspect(table, signal)
        elif spelling(pieces[0].name) != spelling(usual) or pieces[0].inverted:
            yield from _by_name(table, signal, pieces[0])


def _by_name(table: str, signal: str, piece: Piece) -> Iterator[Suspect]:
    name = read_name(piece.name)
    meant = meanings(name.words)
    if signal in meant:
        yield from [Suspect(table, signal)] * (piece.inverted != name.active_low)
        return
    # Only a signal of the same width could have been mistaken for it.
    others = [
        other
        for other, spare_words in meant.items()
        if not spare_words
        and PINS[SIGNALS[other]].fields[other].bits == piece.bits
        and not name.numbers
    ]
    against = f"it is bound to {piece.name}, which is named like {others[0]}" if others else ""
    yield Suspect(table, signal, against)
