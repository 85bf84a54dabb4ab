"""Atomic operations. UALink 1.0 fixes their lanes (2.8) and leaves their meaning to the design."""

import math
import struct
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from types import MappingProxyType

from ualink.protocol.upli.encodings import BEAT_BYTES
from ualink.protocol.upli.transactions import Request


@dataclass(frozen=True)
class AtomicOperation:
    name: str
    apply: Callable[[int, int, int, int], int]
    """(old value, Op1, Op2, element bytes) to new value. All are unsigned; the result is cut."""
    operands: int = 1
    sizes: tuple[int, ...] = (1, 2, 4, 8)

    def update(self, request: Request, block: int) -> int:
        """The 64-byte block of memory after the Request has acted on it."""
        size, operands = request.element_bytes, request.data[0].data
        ones = (1 << 8 * size) - 1
        first_lane = request.addr & 32 if self.operands == 2 else 0
        for lane in element_lanes(enabled_lanes(request, self.operands), size):
            old = block >> 8 * lane & ones
            op1 = operands >> 8 * (lane - first_lane) & ones
            op2 = operands >> 8 * (lane - first_lane + 32) & ones if self.operands == 2 else 0
            block ^= (old ^ self.apply(old, op1, op2, size) & ones) << 8 * lane
        return block


AtomicTable = Mapping[int, AtomicOperation]
"""What each OpType does in one design."""


def enabled_lanes(request: Request, operands: int) -> int:
    """The lanes of memory that an Atomic updates, which are also those of the data returned."""
    enables = request.data[0].enables
    if operands == 2:
        return (enables & 0xFFFF_FFFF) << (request.addr & 32)
    return enables & request.lanes_in_range()[0]


def element_lanes(lanes: int, size: int) -> Iterator[int]:
    """The first lane of each element in a mask."""
    return (lane for lane in range(0, BEAT_BYTES, size) if lanes >> lane & 1)


def supported(table: AtomicTable, request: Request) -> AtomicOperation | None:
    operation = table.get(request.op_type)
    return operation if operation and request.element_bytes in operation.sizes else None


def _signed(value: int, size: int) -> int:
    return value - (value >> 8 * size - 1 << 8 * size)


_FLOAT_FORMATS = {2: "<e", 4: "<f", 8: "<d"}
_QUIET_NAN = {2: 0x7E00, 4: 0x7FC0_0000, 8: 0x7FF8_0000_0000_0000}


def _float_add(old: int, addend: int, _: int, size: int) -> int:
    # A double has over twice the precision of the narrower types, so rounding twice is harmless.
    form = _FLOAT_FORMATS[size]
    left, right = (struct.unpack(form, x.to_bytes(size, "little"))[0] for x in (old, addend))
    total = left + right
    if math.isnan(total):
        return _QUIET_NAN[size]
    try:
        packed = struct.pack(form, total)
    except OverflowError:
        packed = struct.pack(form, math.copysign(math.inf, total))
    return int.from_bytes(packed, "little")


DEFAULT_ATOMICS: AtomicTable = MappingProxyType(
    {
        0: AtomicOperation("add", lambda old, op, _, size: old + op),
        1: AtomicOperation(
            "signed-min", lambda old, op, _, size: min(_signed(old, size), _signed(op, size))
        ),
        2: AtomicOperation(
            "signed-max", lambda old, op, _, size: max(_signed(old, size), _signed(op, size))
        ),
        3: AtomicOperation("unsigned-min", lambda old, op, _, size: min(old, op)),
        4: AtomicOperation("unsigned-max", lambda old, op, _, size: max(old, op)),
        5: AtomicOperation("and", lambda old, op, _, size: old & op),
        6: AtomicOperation("or", lambda old, op, _, size: old | op),
        7: AtomicOperation("xor", lambda old, op, _, size: old ^ op),
        8: AtomicOperation("swap", lambda old, op, _, size: op),
        16: AtomicOperation(
            "compare-and-swap",
            lambda old, expected, new, size: new if old == expected else old,
            operands=2,
        ),
        17: AtomicOperation("float-add", _float_add, sizes=(2, 4, 8)),
    }
)
"""Our table, which is an extension: no other design is assumed to share it."""
