"""What traffic a design's initial TL credits can pay for."""

from collections.abc import Sequence
from typing import NamedTuple

from ualink.protocol.tl.checks import Unpacker
from ualink.protocol.tl.credits import RESPONSE_POOL, SHARED_POOL, Account, CreditClass

NOTHING_PAYABLE = "no VC has TL credits of every class on every port"


class Payable(NamedTuple):
    vcs: list[int]
    request_beats: int
    """0 if no VC can be used."""
    response_beats: int


def payable(streams: Sequence[Unpacker], vcs: Sequence[int], max_beats: int = 4) -> Payable:
    """On all of these streams of the design's, and on those VCs that allow the longest Request."""

    def longest(vc: int, kind: str) -> int:
        return min(_longest(stream, vc, kind) for stream in streams)

    beats = {vc: min(max_beats, longest(vc, "request")) for vc in vcs if longest(vc, "response")}
    most = max(beats.values(), default=0)
    best = [vc for vc, count in beats.items() if count == most]
    return Payable(best, most, min((longest(vc, "response") for vc in best), default=0))


def _longest(stream: Unpacker, vc: int, kind: str) -> int:
    granted = stream.granted.copy()
    if stream.shared_data:
        both = granted[SHARED_POOL] + granted[RESPONSE_POOL]
        granted[SHARED_POOL] = granted[RESPONSE_POOL] = both
    cmd, data = CreditClass(f"{kind}_cmd"), CreditClass(f"{kind}_data")
    usable = [granted[Account(data, at)] for at in (None, vc) if granted[Account(cmd, at)]]
    return max(usable, default=0)
