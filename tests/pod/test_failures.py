import asyncio
from itertools import product

import pytest

from ualink.emulation import AccessError, Emulation, Pod, ProgramError, StallError
from ualink.protocol import UsageError
from ualink.protocol.upli import Payload, Status


def failure(program, emulation=None, kind=AccessError):
    """What the program raises on accelerator 1."""
    with pytest.raises(ProgramError, match="program of accelerator 1 raised") as caught:
        (emulation or Emulation(Pod(2, memory_bytes=1024))).run({1: program})
    assert caught.value.accelerator == 1
    assert type(caught.value.__cause__) is kind
    return caught.value.__cause__


def stall(programs, size=2, **settings):
    with pytest.raises(StallError) as caught:
        Emulation(Pod(size, memory_bytes=1 << 20)).run(programs, **settings)
    return caught.value


async def status_of(operation):
    try:
        await operation
    except AccessError as error:
        return error.status
    return Status.OKAY


@pytest.mark.parametrize(
    "access",
    [
        lambda acc: acc.read(0, 1000, 600),
        lambda acc: acc.write(0, 1000, bytes(600)),
        lambda acc: acc.fetch_add(0, 1000, [1] * 75),
    ],
)
def test_an_error_status_names_the_first_part_that_failed(access):
    error = failure(access)
    assert (error.status, error.poisoned, error.peer, error.addr) == (3, False, 0, 1024)
    assert "600 B at 0x3e8 on accelerator 0 ended with DECODE ERROR at 0x400" in str(error)


@pytest.mark.parametrize(
    "access",
    [
        lambda acc: acc.read(1, 0, 512),
        lambda acc: acc.fetch_add(1, 256, 1),
        lambda acc: acc.wait_until(256, bool),
        lambda acc: acc.read_local(200, 57),
    ],
)
def test_poison_is_never_returned_as_data(access):
    emulation = Emulation(Pod(2))
    emulation.memory(1).store(4, Payload(0, poisoned=True))
    error = failure(access, emulation)
    assert (error.status, error.poisoned, error.addr) == (Status.OKAY, True, 256)
    assert "poisoned data" in str(error)


def test_a_failure_that_nobody_awaits_is_raised_by_a_fence_or_at_the_end():
    async def careless(acc):
        acc.write(0, 2048, b"x")

    async def fenced(acc):
        await careless(acc)
        return await status_of(acc.fence()), await status_of(acc.fence())

    assert failure(careless).addr == 2048
    assert Emulation(Pod(2, memory_bytes=256)).run({1: fenced}) == {1: (3, 0)}


@pytest.mark.parametrize("bifurcation", ["x4", "x2", "x1"])
def test_only_members_of_one_virtual_pod_reach_each_other(bifurcation):
    groups = [[0, 2, 5], [1, 4]]
    emulation = Emulation(Pod(6, bifurcation=bifurcation, virtual_pods=groups))
    for src, dst in product(range(6), repeat=2):
        allowed = any({src, dst} <= set(group) for group in groups)
        results = emulation.run({src: lambda acc, dst=dst: status_of(acc.write(dst, acc.id, b"x"))})
        assert results == {src: Status.OKAY if allowed else Status.CMPTO}
        assert emulation.memory(dst).read(src, 1) == (b"x" if allowed else b"\0")


def test_a_timeout_isolates_one_station_until_the_run_ends():
    async def probe(acc):
        return [await status_of(acc.read(0, addr, 4)) for addr in range(0, 1024, 256)]

    async def trespass(acc):
        with pytest.raises(AccessError, match=r"CMPTO.*1 and 4 share no virtual pod"):
            await acc.read(4, 0, 4)
        with pytest.raises(AccessError, match=r"barrier signal.*Isolation Mode"):
            await acc.barrier()
        await acc.write(0, 512, b"\x01")
        return await probe(acc)

    async def bystander(acc):
        while not any(await acc.read(0, 512, 1)):
            pass
        return await status_of(acc.read(1, 0, 1024))

    pod = Pod([0, 1, 4], stations=2, bifurcation="x2", virtual_pods=[[0, 1], [4]])
    emulation = Emulation(pod)
    assert emulation.run({0: bystander, 1: trespass}) == {0: 0, 1: [8, 8, 0, 0]}
    assert emulation.run({1: probe}) == {1: [0, 0, 0, 0]}


def test_denied_requests_hold_their_tags_until_the_watchdog():
    emulation = Emulation(Pod(2, virtual_pods=[[0], [1]]))
    assert failure(lambda acc: acc.read(0, 0, 3000 * 256), emulation).status is Status.CMPTO
    assert emulation.transactions() == {"Read": 2048}


def test_a_deadlock_says_who_waits_for_what():
    async def waiter(acc):
        acc.write(0, 1 << 20, b"\x01")
        await acc.wait_until(0x40, bool)

    programs = dict.fromkeys((0, 1, 2, 6), lambda acc: acc.barrier())
    error = stall({**programs, 3: waiter, 4: lambda acc: acc.fence()}, size=7)
    line = waiter.__code__.co_firstlineno + 2
    assert str(error).splitlines() == [
        "deadlock: nothing is in flight, and no program can go on",
        "  accelerators 0-2, 6: waiting for accelerators 3-5 to enter barrier 1",
        "  accelerator 3: waiting for a write to 0x40 of its own memory, which holds 0 "
        f"(test_failures.py, line {line}); its write of 1 B at 0x100000 on accelerator 0 failed, "
        "and was never awaited",
        "  accelerator 4: finished",
        "  accelerator 5: no program",
    ]
    assert list(error.waits) == [0, 1, 2, 3, 6]


def test_a_long_report_is_cut_short():
    error = stall(lambda acc: acc.wait_until(8 * acc.id, bool), size=100)
    assert len(error.waits) == 100
    assert "and 88 more" in str(error).splitlines()[13]


async def polls_a_peer(acc):
    while not any(await acc.read(1, 0x80, 4)):
        pass


async def polls_with_a_fence(acc):
    while not any(acc.read_local(0x80, 4)):
        await acc.fence()


async def polls_without_awaiting(acc):
    while not any(acc.read_local(0x80, 4)):
        pass


async def counts_without_awaiting(acc):
    while not any(acc.read_local(0x80, 4)):
        acc.write_local(0, (int.from_bytes(acc.read_local(0, 8)) + 1).to_bytes(8))


async def retries_and_changes_memory(acc):
    while await acc.fetch_add(1, 0x80, 2) != 1:
        pass


@pytest.mark.parametrize(
    ("program", "reason"),
    [
        (polls_a_peer, "its read of 4 B at 0x80 on accelerator 1"),
        (polls_with_a_fence, "a fence"),
        (polls_without_awaiting, "its own memory at 0x80 to change"),
        (counts_without_awaiting, "its own memory at"),
        (retries_and_changes_memory, "its add of 8 B at 0x80 on accelerator 1"),
    ],
)
def test_a_spin_is_reported(program, reason):
    error = stall({0: program}, spin_limit=100)
    assert str(error).startswith("spin: ")
    assert reason in str(error)
    assert reason in error.waits[0]


def test_spins_are_reported_by_default():
    assert "100,000 times" in str(stall(polls_with_a_fence))


@pytest.mark.parametrize("poller", [polls_a_peer, polls_with_a_fence])
def test_polling_is_no_spin_while_another_program_works(poller):
    async def worker(acc):
        await acc.read(0, 0, 1 << 18)
        for started in [acc.read(0, addr, 1) for addr in range(300)]:
            await started
        for _ in range(40):
            await acc.fetch_add(0, 0, 1)
        for peer in acc.peers:
            await acc.write(peer, 0x80, b"\x01")
        return "done"

    assert Emulation(Pod(2)).run({0: poller, 1: worker}, spin_limit=20) == {0: None, 1: "done"}


def test_the_spin_limit_can_be_lifted():
    async def program(acc):
        return sum(acc.read_local(0, 1) == b"\0" for _ in range(100_002))

    assert Emulation(Pod(1)).run(program, spin_limit=None) == {0: 100_002}


@pytest.mark.parametrize("seconds", [0, 1])
def test_awaiting_asyncio_is_explained(seconds):
    async def program(acc):
        await asyncio.sleep(seconds)

    with pytest.raises(ProgramError, match=r"accelerator 0.*do not run under asyncio"):
        Emulation(Pod(2)).run(program)


def test_a_run_works_inside_an_event_loop_as_in_a_notebook():
    async def cell():
        emulation = Emulation(Pod(2))
        error = failure(lambda acc: asyncio.Future(), emulation, UsageError)
        return str(error), emulation.run(lambda acc: acc.fetch_add(0, 0, 5))

    message, results = asyncio.run(cell())
    assert "something foreign" in message
    assert results == {0: 0, 1: 5}


def test_an_exception_ends_the_others_and_leaves_memory_to_inspect():
    cleaned_up, emulation = [], Emulation(Pod(3))

    async def program(acc):
        try:
            await acc.write(0, acc.id, b"x")
            assert acc.id != 2, "oops"
            await acc.barrier()
        finally:
            cleaned_up.append(acc.id)

    with pytest.raises(ProgramError, match="accelerator 2 raised AssertionError: oops"):
        emulation.run(program)
    assert cleaned_up == [2, 0, 1]
    assert emulation.memory(0).read(0, 3) == b"xxx"


@pytest.mark.parametrize(
    ("program", "message"),
    [
        (lambda acc: acc.read(1024, 0, 4), "10-bit"),
        (lambda acc: acc.read(2, 0, 4), "no accelerator 2"),
        (lambda acc: acc.read(0, -1, 4), "57-bit"),
        (lambda acc: acc.read(0, (1 << 57) - 3, 4), "57-bit"),
        (lambda acc: acc.read(0, 0, -4), "0 or more"),
        (lambda acc: acc.read(0, 1.0, 4), "an address is an integer"),
        (lambda acc: acc.write(0, 0, 5), "not int"),
        (lambda acc: acc.write(0, 0, "text"), "not str"),
        (lambda acc: acc.fetch_add(0, 4, 1), "0x4 is no multiple of element_bytes = 8"),
        (lambda acc: acc.fetch_add(0, 0, 256, element_bytes=1), "does not fit"),
        (lambda acc: acc.fetch_add(0, 0, -129, element_bytes=1), "does not fit"),
        (lambda acc: acc.fetch_add(0, 0, 1, element_bytes=3), "not 3"),
        (lambda acc: acc.fetch_add(0, 0, bytes(9)), "no whole number"),
        (lambda acc: acc.atomic("float-add", 0, 0, 1.5), "packed as bytes"),
        (lambda acc: acc.atomic("nand", 0, 0, 1), "no atomic operation 'nand'; it has add, "),
        (lambda acc: acc.atomic("compare-and-swap", 0, 0, 1), "takes 2"),
        (lambda acc: acc.atomic("compare-and-swap", 0, 0, [1], [1, 2]), "same number"),
        (lambda acc: acc.read_local(1020, 8), "ends at 0x400"),
        (lambda acc: acc.write_local(1024, b"x"), "ends at 0x400"),
        (lambda acc: acc.wait_until(0, 1), "a function"),
        (lambda acc: None, "async def"),
    ],
)
def test_a_bad_call_is_refused(program, message):
    assert message in str(failure(program, kind=UsageError))


def test_an_accelerator_serves_only_its_own_running_program():
    kept, emulation = [], Emulation(Pod(2))

    async def program(acc):
        kept.append(acc)
        await kept[0].read(0, 0, 4)

    with pytest.raises(ProgramError, match=r"accelerator 1 raised.*only the running program"):
        emulation.run(program)
    with pytest.raises(UsageError, match="only the running program"):
        kept[1].write(0, 0, b"x")
    assert "already running" in str(failure(lambda _: emulation.run({}), emulation, UsageError))


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda emulation: Emulation(4), "needs a Pod"),
        (lambda emulation: emulation.run([polls_a_peer]), "async def"),
        (lambda emulation: emulation.run({2: polls_a_peer}), "no accelerator 2"),
        (lambda emulation: emulation.run(polls_a_peer, spin_limit=0), "positive or None"),
        (lambda emulation: emulation.memory(2), "no accelerator 2"),
        (lambda emulation: emulation.transactions(1024), "10-bit"),
    ],
)
def test_a_bad_use_of_an_emulation_is_refused(call, message):
    with pytest.raises(UsageError, match=message):
        call(Emulation(Pod(2)))
