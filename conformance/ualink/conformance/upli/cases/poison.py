"""Corrupt write data at a Completer (2.7.7.1, 3.1.4.1, 5.3)."""

from dataclasses import replace

from ualink.binding.description import Role
from ualink.conformance.case import case
from ualink.conformance.upli.cases.memory import prepare
from ualink.conformance.upli.completer_bench import SCRATCH_BYTES, CompleterBench
from ualink.conformance.upli.faults import flip_in_beat
from ualink.protocol.upli import ORIG_DATA, Request, Transaction
from ualink.protocol.upli.encodings import BEAT_BYTES, REGION_BYTES

_POISON_RULE, _PARITY_RULE = "RAS.poison-reaches-consumer", "RAS.payload-protected"


def _poisoned(request: Request, offset: int = 0) -> Request:
    request.data[offset] = request.data[offset]._replace(poisoned=True)
    return request


def _atomic_on(bench: CompleterBench, block: int) -> Request | None:
    """An AtomicR that the design has, on the first element of a block."""
    if "atomic" in bench.design.commands:
        for op_type, operation in (bench.design.atomic_table or {}).items():
            second = [1] if operation.operands == 2 else None
            return Request.atomic(op_type, block, max(operation.sizes), [1], second)
    return None


async def _look_at(bench: CompleterBench, block: int, write: Transaction, rule: str) -> None:
    """Read a spoilt block: in a burst, after a write elsewhere in it, and with an Atomic."""
    region, port = block & -REGION_BYTES, write.request.port
    kept = bench.design.keeps_poison and write.response and not write.response.status
    steps = [Request.read(region, REGION_BYTES), Request.write(block + 60, bytes(4))]
    steps += [Request.read(block, BEAT_BYTES), *filter(None, [_atomic_on(bench, block)])]
    for request in steps:
        (done,) = await bench.complete([replace(request, port=port)])
        if kept and done.response and done.response.data and not done.response.status:
            beat = done.response.data[(block - request.addr) // BEAT_BYTES]
            expected = f"poison at {block:#x}, which the design claims to keep"
            bench.expect(rule, beat.poisoned, expected, "good data", [write, done])


async def _overwrite(bench: CompleterBench, regions: list[int]) -> None:
    """The scoreboard allows poison wherever there has been any. This design claims to clear it."""
    for region in regions:
        await bench.fill(region, bench.random.randbytes(REGION_BYTES))
    for read in await bench.complete(Request.read(region, REGION_BYTES) for region in regions):
        bench.expect(
            "UPLI.rdrsp-poison-only-for-corruption",
            not (read.response and read.response.poisoned),
            f"no poison for {read.request}, whose region has been overwritten",
            "a poisoned beat",
            [read],
        )


async def _poison_among_clean_traffic(bench: CompleterBench, spoilt: int, clean: int) -> None:
    """Poisoned beats wait in a port's buffers beside other Requests, which must not catch it."""
    generator, requests = bench.generator(), []
    for _ in range(12):
        requests += [_poisoned(generator.write(spoilt)), generator.read(clean)]
        requests += [generator.request(clean)]
    await bench.complete(replace(request, port=0) for request in requests)


@case(roles=[Role.COMPLETER], rules=[_POISON_RULE, _PARITY_RULE], tour=True)
async def corrupt_writes_never_read_as_good(bench: CompleterBench) -> None:
    """Write poisoned beats, and beats with bad parity, on any port, and read the memory back."""
    regions, random = await prepare(bench, SCRATCH_BYTES, bench.most_ports), bench.random
    beats = bench.max_beats
    spoilt: list[int] = []

    def next_region() -> int:
        spoilt.append(regions.pop())
        return spoilt[-1]

    for offset in range(beats):
        request = Request.write(next_region(), random.randbytes(beats * BEAT_BYTES))
        (write,) = await bench.complete([_poisoned(request, offset)])
        await _look_at(bench, request.addr + offset * BEAT_BYTES, write, _POISON_RULE)
    if "atomic" in bench.design.commands:
        await bench.complete([_poisoned(bench.generator().atomic(spoilt[0]))])
    if atomic := _atomic_on(bench, next_region()):
        (write,) = await bench.complete([_poisoned(atomic)])
        await _look_at(bench, atomic.addr, write, _POISON_RULE)
    await _poison_among_clean_traffic(bench, spoilt[0], regions[0])
    bench.misbehave()
    # With every lane enabled, the last two are a mismatch in each sense.
    flips = [("data", 64 * word + 5) for word in range(8)] + [("enables", 9), ("enables_parity", 0)]
    for field, bit in flips:
        parity = "OrigDataParity" if field == "data" else "OrigDataByteEnParity"
        if bench.has(bench.agent, parity) and not bench.design.escalates_data_errors:
            bench.agent.transmitter.tamper = flip_in_beat(ORIG_DATA, field, bit=bit)
            request = Request.write(next_region(), random.randbytes(BEAT_BYTES))
            (write,) = await bench.complete([request])
            await _look_at(bench, request.addr, write, _PARITY_RULE)
    await bench.read_back(bench.scratch, SCRATCH_BYTES)
    if bench.design.keeps_poison:
        await _overwrite(bench, spoilt)
