"""Legal commands of every shape."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from random import Random

from ualink.protocol.reduction.commands import Command, Kind, op_type_of
from ualink.protocol.reduction.numerics import ElementType, Operation
from ualink.protocol.upli import Payload, Request
from ualink.protocol.upli.encodings import BEAT_BYTES, REGION_BYTES, TAG_BITS
from ualink.protocol.upli.lanes import bits_of
from ualink.protocol.upli.transactions import ANY

_TAG_STEP = 0x4F1
"""Odd, so that no tag repeats early, and large, so that a few commands vary every bit."""


@dataclass
class CommandGenerator:
    """The caller fills in IDs and port."""

    random: Random
    types: Sequence[ElementType]
    max_beats: int = 4
    _made: int = 0

    def load(
        self,
        group: int,
        offset: int = 0,
        size: int = REGION_BYTES,
        element_type: ElementType = ElementType.UINT32,
        operation: Operation = Operation.ADD,
    ) -> Request:
        return self.request(Command(Kind.LOAD_REDUCE, group, offset, size, element_type, operation))

    def store(self, group: int, offset: int = 0, data: bytes = b"") -> Request:
        data = data or self.random.randbytes(self.max_beats * BEAT_BYTES)
        return self.request(Command(Kind.MULTICAST_STORE, group, offset, len(data), data=data))

    def any(self, group: int, region: int, kinds: Sequence[Kind] = tuple(Kind)) -> Request:
        """In the 256 bytes from the offset `region`, with junk in its disabled lanes."""
        random, kind = self.random, self.random.choice(kinds)
        element_type, operation = random.choice(self.operations(kind))
        width = max(element_type.size, 4)
        start = random.randrange(REGION_BYTES) & -random.choice((width, width, 64, 256))
        beats = {Kind.LOAD_REDUCE: 4, Kind.MULTICAST_STORE: self.max_beats}.get(kind, 1)
        room = min(REGION_BYTES - start, beats * BEAT_BYTES - start % BEAT_BYTES)
        size = random.choice((width, random.randint(1, room // width) * width, room, room))
        data = b"" if kind is Kind.LOAD_REDUCE else random.randbytes(size)
        unit = element_type.size if kind is Kind.MULTICAST_REDUCE else 1
        some = sum((1 << unit) - 1 << at for at in range(0, size, unit) if random.getrandbits(1))
        command = Command(kind, group, region + start, size, element_type, operation, data)
        request = self.request(command, random.choice((-1, -1, -1, some, some, 0)))
        request.tag = self._made * _TAG_STEP % (1 << TAG_BITS)
        junk = [random.getrandbits(512) & ~bits_of(beat.enables) for beat in request.data]
        pairs = zip(request.data, junk, strict=True)
        return replace(request, data=[Payload(b.data ^ more, b.enables) for b, more in pairs])

    def operations(self, kind: Kind) -> list[tuple[ElementType, Operation]]:
        if kind is Kind.MULTICAST_STORE:
            return [(ElementType.INT32, Operation.ADD)]
        pairs = [(each, op) for each in self.types for op in Operation if each.allows(op)]
        return [pair for pair in pairs if kind is Kind.LOAD_REDUCE or op_type_of(*pair) is not None]

    def request(self, command: Command, enables: int = -1) -> Request:
        return self.marked(command.request(enables))

    def marked(self, request: Request) -> Request:
        """ReqASI and ReqMetaData count up, so the scoreboard can tell like commands apart."""
        self._made += 1
        request.metadata, request.asi = divmod(self._made % 1024, 4)
        request.tag = ANY  # A copy must not wait for the tag of its original.
        return request
