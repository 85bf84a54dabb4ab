"""Constrained-random Requests, and a Completer Device that answers anything."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import product
from random import Random

from ualink.protocol.upli import DEFAULT_ATOMICS, Command, Message, Payload, Request, Response
from ualink.protocol.upli.atomics import AtomicTable, enabled_lanes
from ualink.protocol.upli.encodings import (
    ADDRESS_BITS,
    BEAT_BYTES,
    ELEMENT_BYTES,
    REGION_BYTES,
    VENDOR_COMMANDS,
    VENDOR_MESSAGES,
    VENDOR_READS,
    VENDOR_WRITES,
)
from ualink.protocol.upli.failures import error_response
from ualink.protocol.upli.lanes import ALL_BITS, bits_of

_VENDOR_COMMANDS = sorted(VENDOR_COMMANDS)
_FLOAT_EXPONENT_BITS = {2: 5, 4: 8, 8: 11}


def corner_value(random: Random, size: int) -> int:
    """An element that is often an edge case, both as an integer and as a float."""
    bits = 8 * size
    sign, fraction = 1 << bits - 1, bits - 1 - _FLOAT_EXPONENT_BITS.get(size, 4)
    infinity, one = sign - (1 << fraction), sign // 2 - (1 << fraction)
    near_one = one + random.getrandbits(fraction + 2)
    edges = 0, 1, sign - 1, infinity, infinity - 1, 1 << fraction, random.getrandbits(fraction)
    magnitude = random.choice([random.choice(edges), near_one, random.getrandbits(bits - 1)])
    return magnitude | sign * random.getrandbits(1)


def relative_of(random: Random, value: int, size: int) -> int:
    """An element one bit from this one, or a float whose sum with it cancels, rounds or ties."""
    bits = 8 * size
    fraction = bits - 1 - _FLOAT_EXPONENT_BITS.get(size, 4)
    if random.random() < 0.4:
        value ^= 1 << random.randrange(bits)
    else:
        exponent = (value >> fraction) + random.randint(-fraction - 3, fraction + 3)
        sparse = random.choice((0, 1 << random.randrange(fraction), (1 << fraction) - 1))
        value = (exponent << fraction | sparse) % (1 << bits)
    return value ^ random.getrandbits(1) << bits - 1


def telling_integers(random: Random, size: int) -> list[tuple[int, int]]:
    """Pairs whose order, or whose equality, each bit decides in turn; and carries of each reach."""
    pairs = []
    for bit in range(8 * size):
        value = random.getrandbits(8 * size)
        pairs += [(value, value ^ 1 << bit), (value | (2 << bit) - 1, 1)]
    return pairs


def telling_sums(random: Random, size: int) -> list[tuple[int, int]]:
    """Pairs of floats for an adder: special values, then each alignment and each cancellation."""
    bits = 8 * size
    sign, fraction = 1 << bits - 1, bits - 1 - _FLOAT_EXPONENT_BITS[size]
    normal = 1 << fraction
    infinity, one = sign - normal, sign // 2 - normal
    specials = 0, 1, normal - 1, normal, one, infinity - 1, infinity, infinity + 1, sign - 1
    signed = [*specials, *[sign | each for each in specials]]
    pairs = list(product(signed, signed))
    magnitudes = [(1 << bit, 0) for bit in range(bits - 1)]
    for distance in range(fraction + 5):
        small = normal * random.randrange(1, infinity // normal - distance)
        large = small + distance * normal
        # Bits of the smaller one that make a tie, and the least that breaks it either way.
        tie = (1 << distance >> 1) % normal
        lows = tie, tie | 1, (tie - 1) % normal, tie | tie >> 1, tie | tie >> 2, tie >> 1 | 1
        for low in lows:
            high = random.choice((0, 1, normal - 1, normal - 2, random.getrandbits(fraction)))
            magnitudes.append((large | high, small | low))
        magnitudes.append((large | normal - 1, small | random.getrandbits(fraction)))
    for bit in range(fraction):
        value = random.choice((random.randrange(infinity), random.randrange(normal * fraction)))
        magnitudes += [(value, value ^ 1 << bit), (value, value)]
    for (a, b), opposite in product(magnitudes, (0, sign)):
        negative = sign * random.getrandbits(1)
        a, b = a | negative, b | negative ^ opposite
        pairs.append(random.choice([(a, b), (b, a)]))
    return pairs


@dataclass
class RequestGenerator:
    """Legal Requests of every shape. The caller fills in IDs, VC and port."""

    random: Random
    commands: Sequence[str] = ()
    """As in a design description: what may be sent besides reads and writes."""
    atomics: AtomicTable | None = None
    max_beats: int = 4

    def request(self, region: int) -> Request:
        """Anything allowed. If it has an address, that is in the 256 bytes from `region`."""
        makers = [self.read] * 5 + [self.write] * 4 + [self.write_full] * 2
        if "atomic" in self.commands:
            makers += [self.atomic] * 2
        if {"nop", "key-roll"} & {*self.commands}:
            makers.append(lambda region: self.message())
        if "vendor" in self.commands:
            makers.append(lambda region: self.vendor())
        return self.random.choice(makers)(region)

    def span(self, region: int, max_beats: int = 4) -> tuple[int, int]:
        random = self.random
        start = random.randrange(REGION_BYTES) & -random.choice((1, 1, 4, 64, 256))
        room = min(REGION_BYTES - start, max_beats * BEAT_BYTES - start % BEAT_BYTES)
        size = random.choice((random.randint(1, min(room, 8)), random.randint(1, room), room))
        return region + start, size

    def read(self, region: int) -> Request:
        request = Request.read(*self.span(region))
        if self.random.random() < 0.2:
            request.attr = self.random.getrandbits(8)
        return request

    def write(self, region: int) -> Request:
        random = self.random
        addr, size = self.span(region, self.max_beats)
        enables = random.choice((-1, -1, -1, random.getrandbits(size), 0))
        request = Request.write(addr, random.randbytes(size), enables)
        return self.with_junk(request)

    def write_full(self, region: int) -> Request:
        first = self.random.randrange(4)
        beats = self.random.randint(1, min(4 - first, self.max_beats))
        data = self.random.randbytes(beats * BEAT_BYTES)
        return Request.write_full(region + first * BEAT_BYTES, data)

    def atomic(self, region: int, op_type: int | None = None) -> Request:
        """With no table, a whole block with mirrored enables, which is legal in either form."""
        random, table = self.random, self.atomics
        if op_type is None:
            op_type = random.choice(list(table)) if table else random.randrange(32)
        operation = table.get(op_type) if table else None
        size = random.choice(operation.sizes if operation else ELEMENT_BYTES)
        two = operation is None or operation.operands == 2
        block = 32 if two else BEAT_BYTES
        first = random.randrange(block // size)
        count = random.randint(1, block // size - first)
        values = [[corner_value(random, size) for _ in range(count)] for _ in range(2)]
        firsts = [value if random.random() < 0.7 else None for value in values[0]]
        addr = region + random.randrange(0, REGION_BYTES, block if operation else BEAT_BYTES)
        request = Request.atomic(
            op_type,
            addr + first * size,
            size,
            firsts,
            values[1] if two else None,
            returns=random.random() < 0.6,
        )
        return self.with_junk(request)

    def message(self) -> Request:
        types = [Message.NOP] * ("nop" in self.commands)
        types += list(Message)[1:] * ("key-roll" in self.commands)
        return Request.message(self.random.choice(types))

    def vendor(self, cmd: int | None = None) -> Request:
        """A vendor command or message, with ReqAddr and ReqLen that say nothing of its size."""
        random = self.random
        cmd = cmd or random.choice([*_VENDOR_COMMANDS, *[Command.MESSAGE] * 4])
        data = random.randbytes(BEAT_BYTES * random.randint(1, self.max_beats))
        if cmd == Command.MESSAGE:
            request = Request.message(random.choice(VENDOR_MESSAGES), data)
        else:
            data = b"" if cmd in VENDOR_READS else data
            request = Request.vendor(cmd, data, metadata=random.getrandbits(8))
        request.addr = random.getrandbits(ADDRESS_BITS) & ~3
        request.length, request.attr = random.getrandbits(6), random.getrandbits(8)
        request.asi = random.getrandbits(2)
        return request

    def with_junk(self, request: Request) -> Request:
        """Fill the disabled lanes at random."""
        request.data = [
            Payload(data ^ self.random.getrandbits(512) & ~bits_of(enables), enables)
            for data, enables, _ in request.data
        ]
        return request


@dataclass
class RandomDevice:
    """Answers every Request legally, with random data. The defaults are the tidiest answers."""

    random: Random
    atomics: AtomicTable = field(default_factory=lambda: DEFAULT_ATOMICS)
    error_chance: float = 0.0
    poison_chance: float = 0.0
    junk_in_unselected_lanes: bool = False
    ones_in_disabled_elements: bool = False
    junk_source_id: bool = False
    vendor_variety: bool = False
    """Vendor commands get any status, and any channel and number of beats that they may have."""
    auth_tags: bool = False

    def __call__(self, request: Request) -> Response:
        random = self.random
        if request.is_vendor_defined and self.vendor_variety:
            response = self._vendor_response(request)
        elif random.random() < self.error_chance:
            addressed = request.cmd != Command.MESSAGE
            response = error_response(request, random.choice((2, 8, 3, 6)[: 2 + 2 * addressed]))
        else:
            response = error_response(request, 0)
            response.data = [self._data(request, offset) for offset in range(len(response.data))]
        if self.junk_source_id:
            response.src = random.choice((0, random.getrandbits(10)))
        if self.auth_tags:
            response.auth_tag = random.getrandbits(64)
        return response

    def _data(self, request: Request, offset: int) -> Payload:
        data = self.random.getrandbits(512)
        if request.cmd == Command.ATOMIC_R:
            operation = self.atomics.get(request.op_type)
            enabled = bits_of(enabled_lanes(request, operation.operands if operation else 1))
            data = data & enabled | (ALL_BITS ^ enabled) * self.ones_in_disabled_elements
        elif request.cmd == Command.READ and not self.junk_in_unselected_lanes:
            data &= bits_of(request.lanes_selected()[offset])
        return Payload(data, poisoned=self.random.random() < self.poison_chance)

    def _vendor_response(self, request: Request) -> Response:
        random, cmd = self.random, request.cmd
        on_rd_rsp = cmd in VENDOR_READS or (cmd not in VENDOR_WRITES and random.random() < 0.5)
        beats = [Payload(random.getrandbits(512)) for _ in range(random.randint(1, 4) * on_rd_rsp)]
        return Response.to(request, random.randrange(16 if on_rd_rsp else 15), beats)
