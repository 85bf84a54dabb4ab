"""What a follower makes of one transaction."""

from dataclasses import dataclass
from typing import Literal, NamedTuple

from ualink.protocol.security.keys import Position
from ualink.protocol.security.terms import Stream
from ualink.protocol.tl.transfers import Transfer

RemarkKind = Literal[
    "joined", "no key", "tag mismatch", "not decrypted", "out of step", "source ID"
]  # fmt: skip


class Remark(NamedTuple):
    kind: RemarkKind
    expected: str
    actual: str
    rule: str | None = None
    """The one that is broken, if the fault cannot lie with the keys that were given."""


@dataclass(eq=False)
class Opening:
    plain: Transfer | None = None
    position: Position | None = None
    master: int = 0
    """Which of its pair's master keys the position has, from 1."""
    remark: Remark | None = None
    held: tuple[str, ...] = ()
    """The rules that it put to the test, and kept."""
    answers: Stream | None = None
    """If it answers a KeyRollMSG, the stream which that moves."""
    is_in_order: bool = True
    """False if it is late or repeated, so that its stream has gone on without it."""
    is_settled: bool = True
    """Until then, the transactions that follow it may change `plain` and `remark`."""
