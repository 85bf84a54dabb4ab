"""Commands that succeed: their Requests, their order, and the group table."""

from dataclasses import replace

from ualink.binding import Role
from ualink.conformance.case import case
from ualink.conformance.reduction.bench import ENGINE, ReductionBench
from ualink.conformance.upli.bench import LEAST_CREDIT, PLAIN
from ualink.protocol.reduction.commands import Kind
from ualink.protocol.upli import Status
from ualink.protocol.upli.encodings import status_name

_ENGINE = [Role.REDUCTION]
_CARRIED_OUT = "RED.member-request", "RED.every-member-once", "RED.response-beats"
_MOST_REQUESTERS = 4


@case(roles=_ENGINE, rules=_CARRIED_OUT, tour=True)
async def commands_of_every_shape(bench: ReductionBench) -> None:
    """Every kind, range, type and VC, on groups of any size and order, in each bifurcation."""
    bench.device.junk_in_unselected_lanes = True
    for ports in bench.design.port_counts:
        await bench.reset(ports=ports, engine=True)
        await bench.set_random_groups()
        for flow in bench.random_commands(12):
            await bench.complete([flow])
        await bench.complete(bench.random_commands(150))


@case(roles=_ENGINE, rules=["RED.response-after-members"])
async def each_member_answers_last(bench: ReductionBench) -> None:
    """One member at a time keeps its Responses back for a while."""
    for member in await bench.start():
        bench.silence([member])
        await bench.send(bench.random_commands(6))
        await bench.cycles(min(bench.facts.timeout_cycles // 2, 100))
        bench.silence([])
        bench.release()
        await bench.drain()


@case(roles=_ENGINE, rules=["RED.region-order"])
async def commands_to_one_region(bench: ReductionBench) -> None:
    """Each member streams commands at one region, while the members are slow to take them."""
    for behaviour in (PLAIN, replace(LEAST_CREDIT, refund_delay=(0, 6), response_delay=(0, 20))):
        members = await bench.start(replace(behaviour, reads_during_bursts=True))
        await bench.complete(
            (at, ENGINE, bench.commands.any(0, 0)) for _ in range(40) for at in members
        )


@case(roles=_ENGINE, rules=["RED.member-request"])
async def groups_are_rewritten(bench: ReductionBench) -> None:
    """One entry gets other members, orders and bases, while another group is at work."""
    await bench.start(replace(PLAIN, response_delay=(0, 10)))
    last = bench.facts.groups - 1
    for size in (4, 1, 3, 2, 4):
        await bench.send(bench.random_commands(20 * bool(last), [0]))
        await bench.set_group(last, bench.choose_members(size))
        await bench.complete(bench.random_commands(20, [last]))


@case(roles=_ENGINE, rules=["RED.groups-empty-after-reset"])
async def reset_forgets_groups_and_commands(bench: ReductionBench) -> None:
    """Reset with commands open. The same Accelerators then try each of the old groups."""
    seed, rule = bench.random.getrandbits(32), "RED.groups-empty-after-reset"
    await bench.reset(replace(PLAIN, response_delay=(0, 30)), engine=True, seed=seed)
    await bench.set_every_group()
    await bench.set_random_groups()
    await bench.set_group(unwritten := bench.facts.groups - 1, [])
    await bench.complete([(bench.switch_ports[0], ENGINE, bench.commands.load(unwritten))])
    await bench.set_group(unwritten, bench.choose_members())
    old = bench.one_command_each([Kind.LOAD_REDUCE])
    await bench.complete(old)
    await bench.send(bench.random_commands(60))
    await bench.cycles(40)
    with bench.probing(rule, "a reset with groups written and commands open"):
        await bench.reset(engine=True, seed=seed)
        # Refusals go all round the engine first, since a command that is carried out may mend
        # what a reset has left behind.
        requesters = bench.switch_ports[:_MOST_REQUESTERS]
        refused = [flow for at in requesters for flow in bench.filling(at, [unwritten])]
        for transaction in await bench.complete([*refused, *old]):
            assert transaction.response
            status = transaction.response.status
            expected = "DECODE ERROR for a group from before the reset"
            bench.expect(rule, status == Status.DECODE_ERROR, expected, status_name(status))
        await bench.set_random_groups()
        await bench.complete(bench.random_commands(40))
