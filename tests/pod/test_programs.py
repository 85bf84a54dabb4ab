import struct
from collections import defaultdict
from dataclasses import replace
from random import Random

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ualink.emulation import Emulation, Pod
from ualink.emulation.untimed import UntimedFabric
from ualink.protocol.findings import Ledger
from ualink.protocol.upli import AtomicOperation, Request, Side
from ualink.protocol.upli.checks import InterfaceChecker, InterfaceConfig, Place
from ualink.protocol.upli.models import Completer, Originator

seeded = settings(derandomize=True, deadline=None, max_examples=60)
shapes = st.builds(
    Pod, st.just(3), stations=st.integers(1, 3), bifurcation=st.sampled_from(["x4", "x2", "x1"])
)


@pytest.fixture
def sent(monkeypatch):
    """Every Request that a Switch takes, with the port that it left its accelerator by."""
    log, to_switch = [], UntimedFabric._to_switch

    def spy(fabric, end, item):
        copy = replace(item)
        taken = to_switch(fabric, end, item)
        if taken and isinstance(item, Request):
            log.append((end, copy))
        return taken

    monkeypatch.setattr(UntimedFabric, "_to_switch", spy)
    return log


@seeded
@given(shapes, st.integers(0, 2), st.integers(0, 600), st.integers(0, 1500))
def test_any_buffer_is_written_and_read_back_and_nothing_around_it(pod, peer, addr, size):
    data, emulation = Random(size).randbytes(size), Emulation(pod)
    emulation.memory(peer).write(0, b"\xee" * 2200)

    async def program(acc):
        acc.write(peer, addr, data)
        return await acc.read(peer, addr, size)

    assert emulation.run({0: program}) == {0: data}
    assert emulation.memory(peer).read(0, 2200) == (b"\xee" * addr + data).ljust(2200, b"\xee")


@seeded
@given(shapes, st.sampled_from([1, 2, 4, 8]), st.integers(0, 300), st.integers(0, 200))
def test_runs_of_elements_are_added_and_swapped(pod, width, index, count):
    random, emulation, addr = Random(count), Emulation(pod), index * width
    before = random.randbytes(4096)
    emulation.memory(1).write(0, before)
    old = np.frombuffer(before, f"<u{width}", count, addr)
    addends = np.frombuffer(random.randbytes(count * width), old.dtype)
    sums, hits = old + addends, np.arange(count) % 3 == 0

    async def program(acc):
        added = acc.fetch_add(1, addr, addends, element_bytes=width)
        expected = np.where(hits, sums, ~sums)
        swapped = acc.atomic("compare-and-swap", 1, addr, expected, ~old, element_bytes=width)
        return await added, await swapped

    assert emulation.run({0: program})[0] == (old.tolist(), sums.tolist())
    after = before[:addr] + np.where(hits, ~old, sums).tobytes() + before[addr + count * width :]
    assert emulation.memory(1).read(0, 4096) == after


@pytest.mark.parametrize(
    ("name", "operands", "after"),
    [
        ("add", [-13], 0xFFFF),
        ("signed-min", [-1], 0xFFFF),
        ("signed-max", [-1], 12),
        ("unsigned-min", [5], 5),
        ("unsigned-max", [-1], 0xFFFF),
        ("and", [10], 8),
        ("or", [10], 14),
        ("xor", [10], 6),
        ("swap", [10], 10),
        ("compare-and-swap", [12, 7], 7),
        ("compare-and-swap", [11, 7], 12),
    ],
)
@pytest.mark.parametrize("fetch", [True, False])
def test_each_integer_atomic(name, operands, after, fetch):
    emulation = Emulation(Pod(2))
    emulation.memory(1).write(0xFE, b"\x0c\x00")
    results = emulation.run(
        {0: lambda acc: acc.atomic(name, 1, 0xFE, *operands, element_bytes=2, fetch=fetch)}
    )
    assert results == {0: 12 if fetch else None}
    assert emulation.memory(1).read(0xFE, 4) == after.to_bytes(4, "little")
    assert emulation.transactions() == {"AtomicR" if fetch else "AtomicNR": 1}


def test_packed_operands_return_packed_values():
    emulation, halves = Emulation(Pod(2)), struct.pack("<2f", 0.5, -2.0)
    results = emulation.run(lambda acc: acc.atomic("float-add", 0, 60, halves, element_bytes=4))
    assert results == {0: bytes(8), 1: halves}
    assert struct.unpack("<2f", emulation.memory(0).read(60, 8)) == (1.0, -4.0)


def test_the_table_of_atomics_can_be_replaced_and_barriers_do_not_need_it():
    async def program(acc):
        await acc.atomic("triple-and-add", 0, 0, 1)
        await acc.barrier()
        return await acc.read(0, 0, 1)

    table = {29: AtomicOperation("triple-and-add", lambda old, op, _, size: 3 * old + op)}
    assert set(Emulation(Pod(3, atomics=table)).run(program).values()) == {bytes([13])}


def test_a_write_is_split_at_256_bytes_and_is_writefull_where_it_can_be(sent):
    emulation = Emulation(Pod(2))
    emulation.run({0: lambda acc: acc.write(1, 250, bytes(6 + 256 + 128))})
    assert [(r.cmd, r.addr, r.size) for _, r in sent] == [
        (0x28, 248, 8),
        (0x29, 256, 256),
        (0x29, 512, 128),
    ]
    assert emulation.transactions(0) == emulation.transactions() == {"Write": 1, "WriteFull": 2}
    assert emulation.transactions(1) == {}


async def a_bit_of_everything(acc):
    for addr in range(0, 2100, 70):
        acc.write(1, addr + 1, bytes(addr % 300))
        acc.read(1, addr + 3, addr % 290)
        acc.fetch_add(1, addr, [1] * 40, element_bytes=2)
        acc.atomic("compare-and-swap", 1, addr + 1, [0] * 9, [1] * 9, element_bytes=1, fetch=False)
    await acc.barrier()


def test_a_region_keeps_to_one_port_and_all_ports_are_used(sent):
    Emulation(Pod(2, stations=2, bifurcation="x1")).run(a_bit_of_everything)
    ports = defaultdict(set)
    for end, request in sent:
        ports[request.src, request.dst, request.addr >> 8].add(end)
    assert {len(ends) for ends in ports.values()} == {1}
    assert len(set().union(*ports.values())) == 2 * 8


def test_the_checker_finds_every_request_legal(sent):
    Emulation(Pod(2, bifurcation="x2")).run(a_bit_of_everything)
    ledger, originator, completer = Ledger(), Originator(2), Completer(2)
    config = InterfaceConfig(Place.SOURCE, 2, accelerator_id=0, atomic_operands={0: 1, 16: 2})
    checker = InterfaceChecker(config, dict.fromkeys(Side, ledger))
    transactions = [originator.submit(request) for end, request in sent if end.accelerator == 0]
    checker.observe(True, orig := 0, comp := 0)
    for _ in range(2000):
        checker.observe(False, orig, comp)
        orig, comp = originator.step(comp), completer.step(orig)
    assert len(originator.finished) == len(transactions) > 120
    assert ledger.violations == []


def test_a_port_uses_each_of_its_2048_tags_and_no_more(sent):
    async def program(acc):
        for peer in acc.peers:
            acc.read(peer, 0, 8 * 256)

    Emulation(Pod(300)).run({0: program})
    tags = [request.tag for _, request in sent]
    assert len(tags) == 2400
    assert sorted(tags[:2048]) == sorted(set(tags)) == list(range(2048))


def test_the_top_of_the_address_space_and_of_the_ids():
    emulation, addr = Emulation(Pod([0, 1023])), (1 << 57) - 300
    emulation.run({0: lambda acc: acc.write(1023, addr, np.arange(150, dtype="<u2"))})
    assert emulation.memory(1023).read(addr + 298, 2) == b"\x95\x00"


def test_data_is_copied_when_the_write_starts():
    async def program(acc):
        buffer = bytearray(b"old")
        acc.write(1, 0, buffer)
        buffer[:] = b"new"

    emulation = Emulation(Pod(2))
    emulation.run({0: program})
    assert emulation.memory(1).read(0, 3) == b"old"


@pytest.mark.parametrize("fenced", [True, False])
def test_a_flag_may_overtake_its_data_unless_there_is_a_fence(fenced):
    async def producer(acc):
        for _ in range(100):
            acc.read(1, 0x200, 4)  # These crowd the data's port, and not the flag's.
        acc.write(1, 0x200, b"data")
        if fenced:
            await acc.fence()
        acc.write(1, 0x100, b"\x07")

    async def consumer(acc):
        assert await acc.wait_until(0x100, bool) == 7
        return acc.read_local(0x200, 4) == b"data"

    assert Emulation(Pod(2, stations=2)).run({0: producer, 1: consumer})[1] is fenced


def test_tickets_are_unique_and_the_same_in_every_emulation():
    async def program(acc):
        return [await ticket for ticket in [acc.fetch_add(2, 8, 1) for _ in range(50)]]

    first, second = (Emulation(Pod(5, bifurcation="x1")).run(program) for _ in range(2))
    assert sorted(ticket for tickets in first.values() for ticket in tickets) == list(range(250))
    assert first == second


def test_a_lock_cures_a_racy_counter():
    async def racy(acc):
        for _ in range(10):
            await acc.write(0, 0, bytes([(await acc.read(0, 0, 1))[0] + 1]))

    async def locked(acc):
        while await acc.atomic("compare-and-swap", 0, 512, 0, 1):
            pass
        await racy(acc)
        await acc.atomic("swap", 0, 512, 0)

    def total(program):
        emulation = Emulation(Pod(4))
        emulation.run(program)
        return emulation.memory(0).read(0, 1)[0]

    assert total(racy) < total(locked) == 40


@pytest.mark.parametrize("size", [1, 2, 3, 8, 13])
def test_nobody_leaves_a_barrier_before_all_writes_have_landed(size):
    async def program(acc):
        for lap in range(1, 5):
            for _ in range(Random(acc.id * lap).randrange(20)):
                await acc.fence()
            for peer in acc.peers:
                acc.write(peer, 64 * lap + acc.rank, bytes([lap]))
            await acc.barrier()
            assert acc.read_local(64 * lap, len(acc.peers)) == bytes([lap]) * len(acc.peers)
        return acc.read_local(0, 64)

    groups = [range(0, 2 * size, 2), range(1, 2 * size, 2)]
    emulation = Emulation(Pod(2 * size, bifurcation="x1", virtual_pods=groups))
    for _ in range(2):
        assert set(emulation.run(program).values()) == {bytes(64)}
        for number in emulation.pod.accelerators:
            emulation.memory(number).write(0, bytes(512))
    assert emulation.transactions(0) == {"Write": 2 * 4 * (size + (size - 1).bit_length())}


@pytest.mark.parametrize("shape", [{}, {"stations": 8, "bifurcation": "x1"}])
def test_a_full_pod_exchanges_with_its_neighbours(shape):
    async def program(acc):
        acc.write(acc.peers[acc.rank - 1], 0x1000, struct.pack("<H", acc.id) * 512)
        await acc.barrier()
        return acc.read_local(0x1000, 1024)

    emulation = Emulation(Pod(1024, **shape))
    expected = {n: struct.pack("<H", (n + 1) % 1024) * 512 for n in range(1024)}
    assert emulation.run(program) == expected
    assert emulation.transactions() == {"WriteFull": 4 * 1024, "Write": 10 * 1024}
