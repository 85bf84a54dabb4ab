"""The results of a LoadReduce. The scoreboard holds them against the model, and these cases
hold them against numpy too."""

from dataclasses import replace
from itertools import cycle

from ualink.binding import Role
from ualink.conformance.case import case
from ualink.conformance.reduction.bench import ENGINE, ReductionBench
from ualink.conformance.reduction.values import hard_runs
from ualink.conformance.upli.bench import PLAIN
from ualink.protocol.reduction.arrays import reduce_runs
from ualink.protocol.reduction.numerics import ElementType, Operation
from ualink.protocol.upli.encodings import REGION_BYTES
from ualink.protocol.upli.models import MemoryDevice

_ENGINE = [Role.REDUCTION]
_INTEGERS = ["RED.integer-result"]
_FLOATS = ["RED.float-result", "RED.result-nan-canonical"]
_BATCH_REGIONS = 256


async def _reduce(
    bench: ReductionBench, element_type: ElementType, operation: Operation, regions: int
) -> int:
    """Hard values, in group 0. Returns how many results there were."""
    ports, group = bench.groups[0]
    count = regions * REGION_BYTES // element_type.size
    runs = hard_runs(element_type, len(ports), count, bench.random.getrandbits(32))
    devices = {member.id: MemoryDevice() for member in group.members}
    for member, run in zip(group.members, runs, strict=True):
        devices[member.id].memory.write(member.base, run)
    bench.answer = lambda request: devices[request.dst](request)
    offsets = range(0, regions * REGION_BYTES, REGION_BYTES)
    sent = await bench.complete(
        (at, ENGINE, bench.commands.load(0, offset, REGION_BYTES, element_type, operation))
        for offset, at in zip(offsets, cycle(ports))
    )
    results = b"".join(each.response.bytes_at(0, REGION_BYTES) for each in sent if each.response)
    if results != reduce_runs(operation, element_type, runs):
        await bench.give_up(
            f"The results of {operation.name} on {element_type.name} are not numpy's."
        )
    return count


async def _try_type(bench: ReductionBench, element_type: ElementType) -> None:
    """Each operation on fewer members first. Then mostly sums, on the largest group."""
    name = element_type.name.lower()
    await bench.require(element_type in bench.types, f"the engine has no {name}")
    await bench.reset(replace(PLAIN, max_open=bench.facts.quota), engine=True)
    operations = [each for each in Operation if element_type.allows(each)]
    for size in (1, 2, 3):
        await bench.set_group(0, bench.choose_members(size))
        for operation in operations:
            await _reduce(bench, element_type, operation, 4)
    turns = [*operations, *[Operation.ADD] * 4]
    wanted = bench.design.limits.reduction_values
    regions = min(-(-wanted * element_type.size // (REGION_BYTES * len(turns))), _BATCH_REGIONS)
    done = 0
    for operation in cycle(turns):
        await bench.set_group(0, bench.choose_members())
        done += await _reduce(bench, element_type, operation, regions)
        if done >= wanted:
            break
    bench.measure(f"{name} results, equal in the design, the model and numpy", done)


@case(roles=_ENGINE, rules=_FLOATS[:1], tour=True)
async def sums_ignore_the_order_of_arrival(bench: ReductionBench) -> None:
    """Members answer after any delay, beat by beat in any order, and do not name themselves."""
    unruly = replace(PLAIN, response_delay=(0, 30), single_beat_chance=0.5)
    await bench.start(unruly, bench.facts.members)
    for element_type in filter(lambda each: each.is_float, bench.types):
        await _reduce(bench, element_type, Operation.ADD, 24)
    bench.answer = lambda request: replace(bench.device(request), src=0)
    await bench.set_random_groups()
    await bench.complete(bench.random_commands(150))


@case(roles=_ENGINE, rules=_INTEGERS)
async def reduce_int32(bench: ReductionBench) -> None:
    """Every operation on random and corner values of signed 32-bit integers."""
    await _try_type(bench, ElementType.INT32)


@case(roles=_ENGINE, rules=_INTEGERS)
async def reduce_uint32(bench: ReductionBench) -> None:
    """Every operation on random and corner values of unsigned 32-bit integers."""
    await _try_type(bench, ElementType.UINT32)


@case(roles=_ENGINE, rules=_INTEGERS)
async def reduce_int64(bench: ReductionBench) -> None:
    """Every operation on random and corner values of signed 64-bit integers."""
    await _try_type(bench, ElementType.INT64)


@case(roles=_ENGINE, rules=_INTEGERS)
async def reduce_uint64(bench: ReductionBench) -> None:
    """Every operation on random and corner values of unsigned 64-bit integers."""
    await _try_type(bench, ElementType.UINT64)


@case(roles=_ENGINE, rules=_FLOATS)
async def reduce_fp32(bench: ReductionBench) -> None:
    """Every operation on random and corner values of fp32."""
    await _try_type(bench, ElementType.FP32)


@case(roles=_ENGINE, rules=_FLOATS)
async def reduce_fp16(bench: ReductionBench) -> None:
    """Every operation on random and corner values of fp16."""
    await _try_type(bench, ElementType.FP16)


@case(roles=_ENGINE, rules=_FLOATS)
async def reduce_bf16(bench: ReductionBench) -> None:
    """Every operation on random and corner values of bf16."""
    await _try_type(bench, ElementType.BF16)


@case(roles=_ENGINE, rules=_FLOATS)
async def reduce_fp64(bench: ReductionBench) -> None:
    """Every operation on random and corner values of fp64."""
    await _try_type(bench, ElementType.FP64)


@case(roles=_ENGINE, rules=_FLOATS)
async def reduce_e4m3(bench: ReductionBench) -> None:
    """Every operation on random and corner values of fp8 e4m3."""
    await _try_type(bench, ElementType.E4M3)


@case(roles=_ENGINE, rules=_FLOATS)
async def reduce_e5m2(bench: ReductionBench) -> None:
    """Every operation on random and corner values of fp8 e5m2."""
    await _try_type(bench, ElementType.E5M2)
