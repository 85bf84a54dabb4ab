"""Collectives give what numpy gives, by every algorithm, and send what theory says."""

import runpy
from pathlib import Path

import ml_dtypes
import numpy as np
import pytest

from ualink.conformance.reduction.values import hard_runs
from ualink.emulation import Emulation, Links, Pod, ProgramError, Reduction, StallError
from ualink.protocol import UsageError
from ualink.protocol.reduction.arrays import DTYPES, reduce_arrays
from ualink.protocol.reduction.numerics import Operation

ALGORITHMS = "ring", "direct", "in-switch"


def pod_of(ranks, **options):
    return Pod(ranks, reduction=Reduction(), **options)


def arrays_for(ranks, shape, dtype=np.int32):
    return np.random.default_rng(ranks).integers(-99, 99, (ranks, *shape)).astype(dtype)


def results_of(pod, call, links=None):
    return list(Emulation(pod, links).run(call).values())


def assert_same(actual, expected):
    assert (actual.dtype, actual.shape) == (expected.dtype, expected.shape)
    assert actual.tobytes() == expected.tobytes()


async def one_of_each(acc, arrays, algorithm):
    own, ranks = arrays[acc.rank], len(acc.peers)
    total = arrays.sum(axis=0, dtype=own.dtype)
    assert_same(await acc.all_reduce(own, algorithm=algorithm), total)
    assert_same(await acc.all_reduce(own, "max", algorithm=algorithm), arrays.max(axis=0))
    await acc.barrier(algorithm=algorithm)
    assert_same(
        await acc.reduce_scatter(own, algorithm=algorithm), np.split(total, ranks)[acc.rank]
    )
    assert_same(await acc.all_gather(own, algorithm=algorithm), np.concatenate(arrays))
    assert_same(await acc.broadcast(own, ranks // 2, algorithm=algorithm), arrays[ranks // 2])
    if algorithm != "in-switch":
        parts = [np.split(each, ranks)[acc.rank] for each in arrays]
        assert_same(await acc.all_to_all(own, algorithm=algorithm), np.concatenate(parts))
    return "done"


@pytest.mark.parametrize("algorithm", ALGORITHMS)
@pytest.mark.parametrize(
    ("ranks", "shape", "dtype"),
    [
        (1, (5,), np.float32),
        (2, (2, 4500), np.int32),
        (3, (3,), np.float16),
        (4, (0, 3), np.int64),
        (5, (15, 37), np.float16),
        (7, (7, 3, 11), np.float64),
    ],
)
def test_every_collective_equals_numpy(algorithm, ranks, shape, dtype):
    arrays, pod = arrays_for(ranks, shape, dtype), pod_of(ranks, stations=2, bifurcation="x2")
    assert results_of(pod, lambda acc: one_of_each(acc, arrays, algorithm)) == ["done"] * ranks


@pytest.mark.parametrize("algorithm", ALGORITHMS)
def test_over_bit_exact_links(algorithm):
    arrays, pod = arrays_for(3, (3, 150)), Pod(3, bifurcation="x2", reduction=Reduction(quota=2))
    assert results_of(pod, lambda acc: one_of_each(acc, arrays, algorithm), Links()) == ["done"] * 3


@pytest.mark.parametrize("algorithm", ALGORITHMS)
def test_each_virtual_pod_has_its_own(algorithm):
    async def program(acc):
        for _ in range(len(acc.peers)):
            total = await acc.all_reduce([acc.id], algorithm=algorithm)
        return total.item(), (await acc.all_gather(acc.id, algorithm=algorithm)).tolist()

    pod = pod_of([9, 4, 1023, 7, 2], bifurcation="x1", virtual_pods=[[7, 9], [2, 1023, 4]])
    small, large = (16, [7, 9]), (1029, [2, 1023, 4])
    assert Emulation(pod).run(program) == {2: large, 4: large, 7: small, 9: small, 1023: large}


@pytest.mark.parametrize("element_type", DTYPES, ids=lambda each: each.name)
def test_direct_and_in_switch_sums_have_the_oracles_bits(element_type):
    arrays = [np.frombuffer(r, DTYPES[element_type]) for r in hard_runs(element_type, 4, 301, 1)]

    async def program(acc):
        for operation in filter(element_type.allows, Operation):
            for algorithm in ("direct", "in-switch"):
                total = await acc.all_reduce(arrays[acc.rank], operation.name, algorithm=algorithm)
                assert_same(total, reduce_arrays(operation, element_type, arrays))
        return True

    assert all(results_of(pod_of(4), program))


def test_a_ring_rounds_at_every_hop():
    async def program(acc):
        own = np.array([256 if acc.rank == 0 else 1], ml_dtypes.bfloat16)
        return [float((await acc.all_reduce(own, algorithm=each))[0]) for each in ALGORITHMS]

    assert results_of(pod_of(5), program) == [[256, 260, 260]] * 5


@pytest.mark.parametrize("algorithm", ALGORITHMS)
def test_collectives_start_when_called_and_may_be_awaited_in_any_order(algorithm):
    async def program(acc):
        array = np.ones(200, np.int32)
        first = acc.all_reduce(array, algorithm=algorithm)
        array *= 10
        second = acc.all_reduce(array, algorithm=algorithm)
        if acc.rank:
            await second
        return (await first)[-1], (await second)[-1]

    assert results_of(pod_of(3), program) == [(3, 30)] * 3


@pytest.mark.parametrize("algorithm", ALGORITHMS)
def test_rows_and_columns_work_at_once(algorithm):
    async def program(acc):
        row, column = [acc.id & 2, acc.id | 1], [acc.id | 2, acc.id & 1]
        along = acc.all_reduce([acc.id], algorithm=algorithm, among=row)
        down = acc.all_gather([acc.id], algorithm=algorithm, among=column)
        return (await along).item(), (await down).tolist(), (await acc.send_receive(acc.id)).item()

    expected = [(1, [2, 0], 3), (1, [3, 1], 0), (5, [2, 0], 1), (5, [3, 1], 2)]
    assert results_of(pod_of(4), program) == expected


def test_arrays_as_users_have_them():
    async def program(acc):
        big_endian = await acc.all_reduce(np.arange(3, dtype=">i4"), "sum", algorithm="in-switch")
        strided = await acc.all_reduce(np.arange(6.0).reshape(2, 3).T[::-1])
        strided += 1  # Results can be written to.
        text = await acc.all_gather(np.array([f"rank {acc.rank}"]))
        return big_endian.tolist(), strided.tolist(), float(await acc.all_reduce(1.5)), [*text]

    expected = [0, 2, 4], [[5, 11], [3, 9], [1, 7]], 3.0, ["rank 0", "rank 1"]
    assert results_of(pod_of(2), program) == [expected] * 2


@pytest.mark.parametrize("algorithm", ALGORITHMS)
def test_nobody_leaves_a_barrier_before_all_have_come(algorithm):
    come = []

    async def program(acc):
        for late in acc.peers:
            for _ in range(20 * (acc.id == late)):
                await acc.read(0, 0, 4)
            come.append(late)
            await acc.barrier(algorithm=algorithm)
            assert come.count(late) == 4
        return True

    assert all(results_of(pod_of(4), program))


@pytest.mark.parametrize("algorithm", ALGORITHMS)
def test_buffers_are_given_back_and_programs_keep_their_memory(algorithm):
    arrays, emulation = arrays_for(3, (3, 2000)), Emulation(pod_of(3, memory_bytes=256))
    emulation.run(lambda acc: one_of_each(acc, arrays, algorithm))
    nodes = emulation._nodes.values()
    assert [(node.runtime._pages, node.memory._pages) for node in nodes] == [({}, {})] * 3


def share_sent(ranks, size, algorithm):
    """Each member's payload, over the array's size."""
    emulation, own = Emulation(pod_of(ranks)), np.ones(size // 4, np.float32)
    totals = emulation.run(lambda acc: acc.all_reduce(own, algorithm=algorithm))
    assert all((total == ranks).all() for total in totals.values())
    return [emulation.payload_bytes(number) / size for number in range(ranks)]


def theory(algorithm, ranks):
    return 1 + 1 / ranks if algorithm == "in-switch" else 2 * (ranks - 1) / ranks


@pytest.mark.parametrize("algorithm", ALGORITHMS)
@pytest.mark.parametrize(("ranks", "size"), [(8, 64 * 1024), (72, 36 * 1024)])
def test_payload_of_an_all_reduce(algorithm, ranks, size):
    expected = [theory(algorithm, ranks)] * ranks
    assert share_sent(ranks, size, algorithm) == pytest.approx(expected, rel=0.02)


@pytest.mark.parametrize(
    ("algorithm", "ranks", "kib"),
    [
        ("in-switch", 8, 32),
        ("ring", 8, 32),
        pytest.param("in-switch", 72, 288, marks=pytest.mark.campaign),
        pytest.param("ring", 72, 288, marks=pytest.mark.campaign),
    ],
)
def test_payload_counted_in_the_flits_of_a_link(algorithm, ranks, kib):
    measure = runpy.run_path(Path(__file__).parents[2] / "examples/all_reduce_traffic.py")[
        "measure"
    ]
    share, _ = measure(ranks, 1024 * kib, algorithm)
    assert share == pytest.approx(theory(algorithm, ranks), rel=0.02)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda acc: acc.all_reduce(np.zeros(2, np.int8)), "no type int8, only int32"),
        (lambda acc: acc.all_reduce([1.0], "xor"), "op is one of add, min, max, not 'xor'"),
        (lambda acc: acc.all_reduce([None]), "array of plain values"),
        (lambda acc: acc.all_reduce([[1], [1, 2]]), "makes no numpy array"),
        (lambda acc: acc.all_reduce([1], algorithm="tree"), "'in-switch', not 'tree'"),
        (lambda acc: acc.all_reduce([1], algorithm="in-switch"), r"reduction=Reduction\(\)"),
        (lambda acc: acc.all_to_all([1, 2], algorithm="in-switch"), "'ring' or 'direct', not"),
        (lambda acc: acc.reduce_scatter([1, 2, 3]), r"int64\[3\] is no multiple of 2 ranks"),
        (lambda acc: acc.all_gather([1], among=[1]), "and accelerator 0 itself"),
        (lambda acc: acc.broadcast([1], 2), "from 0 to 1, not 2"),
        (
            lambda acc: acc.all_reduce([1] * (acc.rank + 1)),
            r"is all_reduce\(add on int64\[1\], ring\) on accelerator 0, but .*int64\[2\]",
        ),
    ],
)
def test_a_bad_call_is_explained(call, message):
    with pytest.raises(ProgramError, match=message) as caught:
        Emulation(Pod(2)).run(call)
    assert isinstance(caught.value.__cause__, UsageError)


def test_a_rank_that_stays_away_is_named():
    async def program(acc):
        if acc.rank != 2:
            await acc.all_gather([1])

    waits = r"accelerator 2 to enter collective 1, all_gather.*\(test_collectives.py, line"
    with pytest.raises(StallError, match=waits):
        Emulation(Pod(3)).run(program)
