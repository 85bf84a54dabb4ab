"""Members that fail or return poison."""

from dataclasses import replace

from ualink.binding import Role
from ualink.conformance.case import case
from ualink.conformance.reduction.bench import ReductionBench
from ualink.conformance.upli.bench import PLAIN
from ualink.protocol.reduction.commands import Kind

_ENGINE = [Role.REDUCTION]
_UNRULY = replace(PLAIN, response_delay=(0, 20), single_beat_chance=0.3)


@case(roles=_ENGINE, rules=["RED.member-status"], tour=True)
async def members_answer_with_errors(bench: ReductionBench) -> None:
    """One member or several, with different statuses, in any order of arrival."""
    await bench.reset(_UNRULY, engine=True)
    await bench.set_random_groups()
    for bench.device.error_chance in (0.1, 0.6, 0.0):
        await bench.complete(bench.random_commands(70))
    await bench.set_every_group()  # So that each member has each place in the order.
    bench.device.error_chance = 0.25
    await bench.complete(bench.random_commands(120))


@case(roles=_ENGINE, rules=["RED.poison"])
async def poison_keeps_to_its_beat(bench: ReductionBench) -> None:
    """Poisoned beats from members, and then in commands."""
    await bench.reset(_UNRULY, engine=True)
    await bench.set_random_groups()
    for bench.device.poison_chance in (0.08, 0.0):
        await bench.complete(bench.random_commands(120, kinds=[Kind.LOAD_REDUCE]))
    flows = bench.random_commands(120)
    for *_, request in flows:
        request.data = [b._replace(poisoned=bench.random.random() < 0.3) for b in request.data]
    await bench.complete(flows)
