"""An IV that is used twice under one key gives the same keystream, whatever the profile."""

from collections import defaultdict
from dataclasses import dataclass
from typing import NamedTuple

from ualink.protocol.security.cipher import FIELD_BITS
from ualink.protocol.security.profile import BLOCK_BITS, Place
from ualink.protocol.security.terms import Stream, stream_of
from ualink.protocol.tl.transfers import Transfer

_SURE = 64
"""The bits of evidence that rule out chance."""
_RUN_BITS = 80
"""More, since each run of headers is held against every run before it."""

Flow = tuple[int, int, Stream]
Keystream = dict[Place, int]


def flow_of(transfer: Transfer) -> Flow:
    return transfer.src, transfer.dst, stream_of(transfer)


class Reuse(NamedTuple):
    rule: str
    actual: str
    history: list[Transfer]


@dataclass
class _Headers:
    """Of one flow. A header shows 11 or 27 bits of keystream, so one repeat may be chance."""

    run: tuple[int, ...] = ()
    """The keystream of the latest few."""
    evidence: int = 0
    """That the count stands still at times."""


class Keystreams:
    """All that have been used, by any sender."""

    def __init__(self) -> None:
        self._headers: dict[Flow, _Headers] = defaultdict(_Headers)
        self._users: dict[int | tuple[int, ...], Transfer] = {}

    def reused(self, transfer: Transfer, keystream: Keystream) -> Reuse | None:
        in_data = self._in_data(transfer, keystream)
        in_header = self._in_header(transfer, keystream)
        return in_data or in_header

    def _in_data(self, transfer: Transfer, keystream: Keystream) -> Reuse | None:
        for bits in [bits for place, bits in keystream.items() if place.field == "data"]:
            for lsb in range(0, FIELD_BITS["data"], BLOCK_BITS):
                if reuse := self._use(bits >> lsb & (1 << BLOCK_BITS) - 1, transfer, "has"):
                    return reuse
        return None

    def _in_header(self, transfer: Transfer, keystream: Keystream) -> Reuse | None:
        places = [place for place in keystream if place.field in ("addr", "tag")]
        if not places:
            return None
        width, flow = sum(FIELD_BITS[place.field] for place in places), flow_of(transfer)
        now, headers = sum(keystream[place] << place.lsb for place in places), self._headers[flow]
        # Zeros are no keystream at all, which is another fault.
        is_repeat = bool(now) and headers.run[-1:] == (now,)
        # Each header costs a bit, so that the repeats of chance never add up.
        headers.evidence = max(headers.evidence + width * is_repeat - 1, 0)
        length = -(-_RUN_BITS // width)
        headers.run = run = (*headers.run, now)[-length:]
        if is_repeat and headers.evidence >= _SURE:
            actual = f"transactions in a row on the {flow[2].label} have the same keystream"
            return Reuse("SEC.iv-increment", actual, [transfer])
        if len(run) < length or not all(run):
            return None
        return self._use(run, transfer, f"ends {length} headers in a row with")

    def _use(self, keystream: int | tuple[int, ...], transfer: Transfer, has: str) -> Reuse | None:
        if (earlier := self._users.get(keystream)) is None:
            self._users[keystream] = transfer
            return None
        if earlier is transfer:
            return Reuse("SEC.cipher", f"{transfer} has a block of keystream twice", [transfer])
        is_same_flow = flow_of(earlier) == flow_of(transfer)
        rule = "SEC.iv-increment" if is_same_flow else "SEC.state-per-peer-stream"
        return Reuse(rule, f"{transfer} {has} keystream that was used before", [earlier, transfer])
