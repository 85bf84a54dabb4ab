"""A vector that holds several signals, described by their order alone."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace

from ualink.binding.errors import suggestion
from ualink.binding.names import channel_of, names_channel, read_name
from ualink.binding.references import BadReferenceError, Piece, Placement, Resolver
from ualink.protocol.upli import PINS
from ualink.protocol.upli.signals import SIGNALS
from ualink.protocol.upli.spelling import spelling

UNSETTLED = "?"
"""What a draft has where its owner must fill in."""

_BY_SPELLING = {spelling(signal): signal for signal in SIGNALS}
_PART = re.compile(r"\s*(~?)\s*(.*?)\s*(?::\s*(\d{1,4})\s*)?", re.DOTALL)


def signal_named(name: str) -> str | None:
    return _BY_SPELLING.get(spelling(name))


def part_of(part: str | int) -> str | None:
    """The signal that an entry of a packed vector names."""
    return signal_named(re.sub(r"[~\s]|:.*", "", str(part)))


def unpack(
    bus: str, parts: Sequence[str | int], resolver: Resolver, placement: Placement
) -> list[tuple[str, Piece]]:
    """A part is a signal, with ~ before it or :bits after it if need be, or a number of bits."""
    if UNSETTLED in parts:
        raise BadReferenceError(f'still "{UNSETTLED}"; list its signals from the top bit down')
    whole, *others = resolver.resolve(bus, 1, placement)
    if others or not whole.terminal:
        raise BadReferenceError("name one vector, or a slice of one")
    pieces, top = [], whole.lsb + whole.bits
    for part in parts:
        if isinstance(part, int):
            top -= abs(part)
            continue
        inverted, signal, bits = _read(part)
        top -= bits
        pieces.append(
            (
                signal,
                replace(
                    whole,
                    name=f"{part} in {whole.name}",
                    lsb=top,
                    bits=bits,
                    inverted=inverted != whole.inverted,
                ),
            )
        )
    if top != whole.lsb:
        each = " for each station" * (placement.stations > 1)
        listed = whole.lsb + whole.bits - top
        raise BadReferenceError(
            f"{bus} has {whole.bits} bits{each}, and what is listed has {listed}"
        )
    return pieces


def _read(part: str) -> tuple[bool, str, int]:
    found = _PART.fullmatch(part)
    assert found
    if (signal := signal_named(found[2])) is None:
        raise BadReferenceError(f"UPLI has no signal {found[2]}{suggestion(found[2], SIGNALS)}")
    return bool(found[1]), signal, int(found[3] or PINS[SIGNALS[signal]].fields[signal].bits)


def may_hold(bus: str, signal: str) -> bool:
    """By its name: a channel's beat, or its credit return."""
    words, channel = read_name(bus).words, channel_of(signal)
    is_credit = "Credit" in signal
    return bool(channel and names_channel(words, channel)) and ("credit" in words) == is_credit


def signals_meant_for(bus: str, parts: Sequence[str | int]) -> Iterator[str]:
    """Those that would only echo a problem with this vector."""
    listed = {part_of(part) for part in parts}
    for signal in SIGNALS:
        if signal in listed or (may_hold(bus, signal) and not signal.endswith("Vld")):
            yield signal
