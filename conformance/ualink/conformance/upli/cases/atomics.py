"""Atomics at a Completer (2.8), as far as the description's table says what they do."""

from collections.abc import Sequence

from ualink.binding.description import Role
from ualink.conformance.case import case
from ualink.conformance.upli.completer_bench import SCRATCH_BYTES, CompleterBench
from ualink.conformance.upli.traffic import (
    corner_value,
    relative_of,
    telling_integers,
    telling_sums,
)
from ualink.protocol.upli import Request
from ualink.protocol.upli.atomics import AtomicTable, supported
from ualink.protocol.upli.encodings import BEAT_BYTES, ELEMENT_BYTES

_COMPLETER = [Role.COMPLETER]
_BLOCKS = SCRATCH_BYTES // BEAT_BYTES
_SIZELESS = ("and", "or", "xor", "swap")
"""Operations that give the same bytes whatever the size of an element."""


async def _table(bench: CompleterBench, operands: int | None = None) -> AtomicTable:
    await bench.require("atomic" in bench.design.commands, "the description allows no Atomics")
    table = bench.design.atomic_table or {}
    await bench.require(table, "the description has no atomic table")
    chosen = {op_type: op for op_type, op in table.items() if operands in (None, op.operands)}
    await bench.require(chosen, f"the atomic table has no operation with {operands} operands")
    await bench.reset()
    return chosen


def _most_telling(table: AtomicTable) -> int:
    """The OpType whose results best show a wrong size or lane."""
    return min(table, key=lambda op: (table[op].name != "add", table[op].name in _SIZELESS))


async def _apply(bench: CompleterBench, atomics: Sequence[Request], span: int = BEAT_BYTES) -> None:
    """Give each Atomic a block of its own with known contents, and read `span` bytes of it back.

    The addresses that the Atomics come with are offsets within a block.
    """
    random = bench.random
    for start in range(0, len(atomics), _BLOCKS):
        batch, contents = atomics[start : start + _BLOCKS], b""
        for number, atomic in enumerate(batch):
            size = atomic.element_bytes
            operands = atomic.data[0].data.to_bytes(BEAT_BYTES, "little")
            for lane in range(0, BEAT_BYTES, size):
                # Often what Op1 of a two-operand Atomic holds, so that a comparison succeeds:
                # also in the other half of the block, which it must leave alone.
                op1 = int.from_bytes(operands[lane % 32 :][:size], "little")
                values = op1, relative_of(random, op1, size), corner_value(random, size)
                contents += random.choices(values, (2, 3, 3))[0].to_bytes(size, "little")
            atomic.addr += bench.scratch + number * BEAT_BYTES
        await bench.fill(bench.scratch, contents)
        await bench.complete(batch)
        await bench.complete(Request.read(atomic.addr & -span, span) for atomic in batch)


async def _apply_to_pairs(
    bench: CompleterBench, op_type: int, size: int, pairs: Sequence[tuple[int, int]]
) -> None:
    """Each pair is an old value and the operand for it. A second operand is random."""
    two = (bench.design.atomic_table or {})[op_type].operands == 2
    in_request, in_batch = (32 if two else BEAT_BYTES) // size, SCRATCH_BYTES // size

    def atomic(index: int, firsts: Sequence[int]) -> Request:
        seconds = [bench.random.getrandbits(8 * size) for _ in firsts] if two else None
        return Request.atomic(op_type, bench.scratch + index * size, size, firsts, seconds)

    for start in range(0, len(pairs), in_batch):
        olds, operands = zip(*pairs[start : start + in_batch], strict=True)
        contents = b"".join(old.to_bytes(size, "little") for old in olds)
        contents += bytes(-len(contents) % BEAT_BYTES)
        await bench.fill(bench.scratch, contents)
        await bench.complete(
            atomic(n, operands[n : n + in_request]) for n in range(0, len(operands), in_request)
        )
        await bench.read_back(bench.scratch, len(contents))


def _atomic(
    bench: CompleterBench,
    op_type: int,
    size: int,
    lane: int,
    enabled: Sequence[bool],
    *,
    returns: bool,
) -> Request:
    values = [[corner_value(bench.random, size) for _ in enabled] for _ in range(2)]
    firsts = [value if on else None for value, on in zip(values[0], enabled, strict=True)]
    two = (bench.design.atomic_table or {})[op_type].operands == 2
    return Request.atomic(op_type, lane, size, firsts, values[1] if two else None, returns=returns)


@case(
    roles=_COMPLETER,
    rules=[
        "UPLI.atomic-returns-old-value",
        "UPLI.atomic-return-one-beat",
        "UPLI.atomic-opsize-decoded",
        "UPLI.atomic-optype-decoded",
    ],
    tour=True,
)
async def every_atomic_at_every_size(bench: CompleterBench) -> None:
    """One operation at one size, then at each size, and then each operation, on edge values."""
    table = await _table(bench)

    def on_32_bytes(op_type: int, size: int, times: int) -> list[Request]:
        whole = [True] * (32 // size)
        return [_atomic(bench, op_type, size, 0, whole, returns=n % 2 == 0) for n in range(times)]

    first = _most_telling(table)
    await _apply(bench, on_32_bytes(first, 4, 4), 32)
    if table[first].name in _SIZELESS:
        bench.not_applicable("no atomic operation depends on OpSize", "UPLI.atomic-opsize-decoded")
    else:
        with bench.probing("UPLI.atomic-opsize-decoded", "the same operation at the other sizes"):
            sizes = table[first].sizes
            await _apply(bench, [a for size in sizes for a in on_32_bytes(first, size, 4)], 32)
    with bench.probing("UPLI.atomic-optype-decoded", "the table's other operations"):
        for op_type, operation in table.items():
            # Wide elements come few to a Request.
            sizes = operation.sizes
            await _apply(bench, [a for n in sizes for a in on_32_bytes(op_type, n, n)], 32)
            pairs = telling_sums if operation.name == "float-add" else telling_integers
            for size in () if operation.name in _SIZELESS else sizes:
                await _apply_to_pairs(bench, op_type, size, pairs(bench.random, size))


@case(
    roles=_COMPLETER,
    rules=[
        "UPLI.atomic-single-operand-lanes",
        "UPLI.atomic-return-lanes",
        "UPLI.atomic-disabled-element-kept",
        "UPLI.atomic-disabled-return-blank",
    ],
)
async def one_operand_atomic_lanes(bench: CompleterBench) -> None:
    """An element of each size in every lane, and then gaps among the elements."""
    table, random = await _table(bench, 1), bench.random
    op_type = _most_telling(table)
    sizes = table[op_type].sizes
    # Whole doublewords, so that nothing in the range is disabled.
    units = [(size, [True] * max(4 // size, 1), max(size, 4)) for size in sizes]
    for returns in (False, True):
        await _apply(
            bench, [_atomic(bench, op_type, n, 0, on, returns=returns) for n, on, _ in units]
        )
    for rule, stress, returns in (
        ("UPLI.atomic-single-operand-lanes", "elements in other lanes", False),
        ("UPLI.atomic-return-lanes", "old values from other lanes", True),
    ):
        places = [(n, lane, on) for n, on, step in units for lane in range(step, 64, step)]
        with bench.probing(rule, stress):
            await _apply(
                bench, [_atomic(bench, op_type, *place, returns=returns) for place in places]
            )
    with bench.probing("UPLI.atomic-disabled-element-kept", "Atomics with some elements disabled"):
        atomics = [
            _atomic(
                bench,
                op_type,
                n,
                0,
                [random.random() < share for _ in range(64 // n)],
                returns=returns,
            )
            for n in sizes
            for share in (0, 0.2, 0.5, 0.8)
            for returns in (False, True)
        ]
        await _apply(bench, [bench.generator().with_junk(atomic) for atomic in atomics])


@case(
    roles=_COMPLETER,
    rules=[
        "UPLI.atomic-double-operand-lanes",
        "UPLI.atomic-double-touches-32-bytes",
        "UPLI.atomic-return-lanes",
        "UPLI.atomic-disabled-element-kept",
    ],
)
async def two_operand_atomic_lanes(bench: CompleterBench) -> None:
    """Two-operand Atomics on either half of a block, up to the very end of a region."""
    table = await _table(bench, 2)
    op_type = min(table)

    def on_half(lane: int, *, returns: bool, share: float = 1) -> list[Request]:
        def enabled(size: int) -> list[bool]:
            return [bench.random.random() < share for _ in range(32 // size)]

        return [
            _atomic(bench, op_type, size, lane, enabled(size), returns=returns)
            for size in table[op_type].sizes
            for _ in range(4)
        ]

    await _apply(bench, on_half(0, returns=False) + on_half(0, returns=True), 32)
    with bench.probing(
        "UPLI.atomic-double-operand-lanes", "two operands for the upper half of a block"
    ):
        await _apply(bench, on_half(32, returns=False), 32)
    with bench.probing("UPLI.atomic-double-touches-32-bytes", "a look at the bytes beside the 32"):
        await _apply(bench, on_half(0, returns=False) + on_half(32, returns=False))
        await bench.read_back(bench.scratch, SCRATCH_BYTES)
    with bench.probing("UPLI.atomic-return-lanes", "old values from the upper half of a block"):
        await _apply(bench, on_half(32, returns=True))
    with bench.probing("UPLI.atomic-disabled-element-kept", "Atomics with some elements disabled"):
        sparse = on_half(0, returns=True, share=0.5) + on_half(32, returns=False, share=0.5)
        await _apply(bench, [bench.generator().with_junk(atomic) for atomic in sparse])


@case(roles=_COMPLETER, rules=["UPLI.atomic-unsupported-error"])
async def unsupported_atomics(bench: CompleterBench) -> None:
    """Each OpType and size that the table lacks."""
    await bench.require("atomic" in bench.design.commands, "the description allows no Atomics")
    table = bench.design.atomic_table
    await bench.require(table is not None, "the description has no atomic table")
    atomics = [
        Request.atomic(op_type, bench.scratch, size, [1], [1], returns=returns)
        for op_type in range(32)
        for size in ELEMENT_BYTES
        for returns in (False, True)
    ]
    atomics = [atomic for atomic in atomics if not supported(table or {}, atomic)]
    await bench.require(atomics, "the atomic table has every OpType at every size")
    await bench.reset()
    await bench.complete(atomics)


@case(roles=_COMPLETER, rules=["UPLI.atomic-indivisible"], tour=True)
async def atomics_compete(bench: CompleterBench) -> None:
    """Sources on every port add to one counter at once. Each must see a different old value."""
    adds = [op_type for op_type, op in (await _table(bench)).items() if op.name == "add"]
    await bench.require(adds, "the atomic table has no add")
    start, count = 0xFFFF_FFE0, 60  # The sum carries through every byte of a doubleword.
    rule, counter = "UPLI.atomic-indivisible", bench.scratch
    preset, read = Request.write(counter, start.to_bytes(8, "little")), Request.read(counter, 8)
    for ports in bench.design.port_counts:
        await bench.reset(ports=ports)
        increments = [
            Request.atomic(adds[0], counter, 8, [1], src=n % ports, port=n % ports)
            for n in range(count)
        ]
        # First with no competition: each port once, and a carry.
        leap = Request.atomic(adds[0], counter, 8, [count])
        for request in (preset, *increments[:ports], leap, read, preset):
            await bench.complete([request])
        with bench.probing(rule, "many open Atomics on one element"):
            transactions = await bench.complete(increments)
            transactions += await bench.complete([read])
        seen = [t.response.bytes_at(counter, 8) for t in transactions if t.response]
        missing = {*range(start, start + count + 1)} - {
            int.from_bytes(old, "little") for old in seen
        }
        bench.expect(
            rule,
            not missing,
            f"each value from {start:#x} to {start + count:#x} seen once, over {count} adds of 1",
            f"{len(missing)} were never seen, the lowest being {min(missing, default=0):#x}",
            transactions[:6],
        )
