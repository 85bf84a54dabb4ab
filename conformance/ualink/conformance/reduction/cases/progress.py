"""Back-pressure, starvation and the quota."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import partial

from ualink.binding import Role
from ualink.conformance.case import case
from ualink.conformance.reduction.bench import ENGINE, ReductionBench
from ualink.conformance.upli.bench import LEAST_CREDIT, PLAIN
from ualink.protocol.reduction.commands import OFFSET_BITS, Kind
from ualink.protocol.switch import SwitchPort
from ualink.protocol.upli import Request, Side, Transaction
from ualink.protocol.upli.encodings import BEAT_BYTES, REGION_BYTES

_ENGINE = [Role.REDUCTION]
_MOST_OPEN = 32
_WARM_UP_CYCLES = 60


@case(roles=_ENGINE, rules=["RED.command-answered"], tour=True)
async def every_member_requests_at_once(bench: ReductionBench) -> None:
    """Far beyond the quota, with the least credit, and among unicast traffic."""
    slow = replace(LEAST_CREDIT, refund_delay=(0, 4), response_delay=(0, 30), idle_chance=0.1)
    for ports, behaviour in ((None, LEAST_CREDIT), (bench.most_ports, slow)):
        await bench.reset(behaviour, ports=ports, engine=True)
        await bench.set_random_groups()
        count = min(3 * bench.facts.quota + 30, 300) * len(bench.groups[0][0])
        flows = bench.random_commands(count) + bench.random_flows(count // 4, bench.random)
        bench.random.shuffle(flows)
        await bench.complete(flows)


@case(roles=_ENGINE, rules=["RED.command-answered"])
async def a_full_engine_pushes_back(bench: ReductionBench) -> None:
    """Commands pile up while no member answers, and then while no requester takes a Response."""
    members = await bench.start()
    count, wait = min(3 * bench.facts.quota + 40, 400), min(bench.facts.timeout_cycles // 2, 400)
    bench.silence(members)
    await bench.send(bench.random_commands(count * len(members)))
    await bench.cycles(wait)
    bench.silence([])
    bench.release()
    await bench.drain()
    bench.withhold_credits(bench.ingress)
    await bench.send(bench.random_commands(count * len(members)))
    await bench.quiet()
    bench.withhold_credits(bench.agents, 0)


async def _expect_all_served(
    bench: ReductionBench, streams: Mapping[SwitchPort, Callable[[int], Request]]
) -> None:
    """Each requester keeps its quota open, with commands that it makes from an offset."""
    limits, quota = bench.design.limits, min(bench.facts.quota, _MOST_OPEN)
    waiting: dict[SwitchPort, list[Transaction]] = {at: [] for at in streams}
    made = 0

    async def top_up() -> None:
        nonlocal made
        for at, make in streams.items():
            waiting[at] = [each for each in waiting[at] if not each.response]
            while len(waiting[at]) < quota:
                made += 1
                waiting[at] += await bench.send([(at, ENGINE, make(made * REGION_BYTES))])
        await bench.cycles(1)

    for _ in range(_WARM_UP_CYCLES):
        await top_up()
    watched = [each for opened in waiting.values() for each in opened]
    deadline = bench.clocking.cycle + limits.stall_cycles
    made_before = made
    while watched and bench.clocking.cycle < deadline:
        await top_up()
        watched = [each for each in watched if not each.response]
    # A slow engine is not an unfair one.
    others = made - made_before
    is_starved = watched and others > (limits.passed_over + quota) * len(streams)
    expected = f"a Response within {limits.stall_cycles} cycles (limits.stall_cycles)"
    actual = f"none, while {others} other commands were answered"
    bench.expect("RED.command-answered", not is_starved, expected, actual, watched[:4])
    await bench.drain()


@case(roles=_ENGINE, rules=["RED.command-answered"])
async def no_command_starves(bench: ReductionBench) -> None:
    """Loads among endless stores, stores among endless loads, and refusals that queue to leave."""
    await bench.reset(engine=True)
    await bench.set_group(0, members := bench.choose_members(), size := 1 << OFFSET_BITS - 1)
    load = partial(bench.commands.load, 0, size=BEAT_BYTES)
    store = partial(bench.commands.store, 0, data=bench.random.randbytes(BEAT_BYTES))
    for few, many in (load, store), (store, load):
        await _expect_all_served(bench, dict.fromkeys(members, many) | {members[0]: few})
    await _expect_all_served(
        bench, dict.fromkeys(members, lambda offset: bench.commands.load(0, size + offset))
    )


async def _expect_unicast(bench: ReductionBench, ports: int | None, kind: Kind) -> None:
    quota = bench.facts.quota
    await bench.reset(PLAIN, ports=ports, engine=True)
    await bench.set_group(0, members := bench.choose_members())
    groups = dict.fromkeys(members, 0)
    # The other ports of one station have quotas of their own.
    neighbours = [at for at in bench.switch_ports if at[0] == members[0][0] and at not in members]
    for number, at in enumerate(neighbours[: bench.facts.groups - 1], 1):
        await bench.set_group(number, [at, *members[1:]])
        groups[at] = number
    bench.silence(groups)
    make = bench.commands.load if kind is Kind.LOAD_REDUCE else bench.commands.store
    commands = await bench.send(
        (at, ENGINE, make(group, 256 * n)) for n in range(quota) for at, group in groups.items()
    )
    count = 4 + bench.granted(bench.ingress[members[0].station])
    writes = await bench.send(
        (at, members[-1], bench.write()) for _ in range(count) for at in groups
    )

    def held_up() -> list[object]:
        """A command that keeps a credit slows what follows it, if it does not stop it."""
        if stuck := [each for each in writes if not each.response]:
            return [*stuck]
        waits = [wait for agent in bench.ingress for wait in agent.checker.waits()]
        return [w.actual for w in waits if "credit" in w.rule and w.debtor is Side.COMPLETER]

    await bench.within(lambda: not held_up(), bench.facts.timeout_cycles // 4)
    left, has_timed_out = held_up(), any(each.response for each in commands)
    await bench.require(not has_timed_out, "the timeout is too short to show the quota")
    expected = f"writes to flow and credits to return, with {quota} commands open from each port"
    expected += " (reduction.quota)"
    bench.expect("RED.quota", not left, expected, "they are held up", left[:4])
    bench.silence([])
    bench.release()
    await bench.drain()


@case(roles=_ENGINE, rules=["RED.quota"])
async def unicast_flows_within_the_quota(bench: ReductionBench) -> None:
    """Every requester has its whole quota open, and no member answers. Its writes must still go."""
    await _expect_unicast(bench, None, Kind.LOAD_REDUCE)
    await _expect_unicast(bench, bench.most_ports, Kind.MULTICAST_STORE)
