"""The signals whose binding nothing but their owner's word vouches for."""

from collections.abc import Iterator
from typing import NamedTuple

from ualink.binding.description import Description, Interface
from ualink.binding.elaboration import TopModule
from ualink.binding.names import meanings, read_name
from ualink.binding.packing import part_of
from ualink.binding.references import Piece, Resolver, for_station
from ualink.binding.wiring import Wiring
from ualink.protocol.upli.signals import SIGNALS
from ualink.protocol.upli.spelling import spelling, styled


class Suspect(NamedTuple):
    table: str
    signal: str
    against: str = ""
    """What in the design's own names speaks against the binding, if anything does."""
    is_absent: bool = False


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
        usual = for_station(
            styled(binding.outputs if side is interface.side else binding.inputs, signal), 0
        )
        pieces = bound.get(signal, [])
        if not pieces:
            exists = resolver.is_a_name(usual)
            yield Suspect(
                table, signal, f"it is listed as absent, but there is a {usual}" * exists, True
            )
        elif len(pieces) > 1 or not pieces[0].terminal or signal in packed:
            yield Suspect(table, signal)
        elif spelling(pieces[0].name) != spelling(usual) or pieces[0].inverted:
            name = read_name(pieces[0].name)
            meant = meanings(name.words)
            if signal not in meant:
                # A vector named like a channel's data may hold that channel's whole beat.
                exact = [
                    other
                    for other, spare in meant.items()
                    if not spare and ":" not in pieces[0].name
                ]
                against = (
                    f"it is bound to {pieces[0].name}, which is named like {exact[0]}"
                    if exact
                    else ""
                )
                yield Suspect(table, signal, against)
            elif pieces[0].inverted != name.active_low or ":" in pieces[0].name:
                yield Suspect(table, signal)
