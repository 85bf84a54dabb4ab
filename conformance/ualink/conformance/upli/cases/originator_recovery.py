"""An Originator's way back from Isolation Mode and Drop Mode (3.1.3)."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

from ualink.binding.description import Role
from ualink.conformance.case import case
from ualink.conformance.upli.bench import LEAST_CREDIT, PLAIN
from ualink.conformance.upli.faults import flip_in_beat
from ualink.conformance.upli.isolating import (
    ended,
    expect_cmpto,
    expect_credits_back,
    isolate,
    open_requests,
    outcome,
)
from ualink.conformance.upli.originator_bench import OriginatorBench
from ualink.protocol.upli import WR_RSP
from ualink.protocol.upli.checks.command_scoreboard import DeviceCommand

_ORIGINATOR = [Role.ORIGINATOR]
_PENDING_RULE = "RAS.isolation-times-out-pending"
_REUSABLE_RULE = "RAS.isolation-leaves-device-reusable"


@case(
    roles=_ORIGINATOR,
    rules=["RAS.isolation-leaves-device-reusable", "RAS.isolation-accepts-credits"],
)
async def recovery_from_isolation(bench: OriginatorBench) -> None:
    """End Isolation Mode: with credit to spare, and then with all of it returned meanwhile."""
    await bench.require_hooks("recover")
    for rule, stress, behaviour in (
        ("RAS.isolation-leaves-device-reusable", "isolation and recovery", PLAIN),
        ("RAS.isolation-accepts-credits", "credits that came back in Isolation Mode", LEAST_CREDIT),
    ):
        commands, parked = await open_requests(bench, behaviour, writes=[True, False], size=256)
        await isolate(bench)
        await expect_cmpto(
            bench, "RAS.isolation-times-out-pending", commands, "for all that was pending"
        )
        # The data of a Write that never left must not stay behind either.
        later = await bench.issue(bench.transfer(write=write, size=256) for write in (True, False))
        await expect_cmpto(bench, "RAS.isolation-times-out-new", later, "for each new command")
        bench.withhold_credits([bench.agent], 0)
        await bench.respond(map(bench.device, parked))
        await expect_credits_back(bench)
        await bench.quiet()
        with bench.probing(rule, stress):
            await bench.call_hook("recover")
            bench.agent.model.device = bench.device
            bench.agent.checker.lapsed = bench.scoreboard.may_time_out = False
            await bench.exercise(12)


def _any_ended(commands: Sequence[DeviceCommand]) -> bool:
    return any(command.completion for command in commands)


async def _carry_on(bench: OriginatorBench) -> None:
    """After a recovery, with nothing more to come for the Requests that it ended."""
    bench.withhold_credits([bench.agent], 0)
    await bench.until(lambda: not bench.scoreboard.open)
    bench.agent.checker.lapsed = bench.scoreboard.may_time_out = False
    await bench.exercise(12)


@case(roles=_ORIGINATOR, rules=[_PENDING_RULE, _REUSABLE_RULE])
async def recovery_straight_after_isolate(bench: OriginatorBench) -> None:
    """Recover at the first sign of Isolation Mode, with long commands partly sent."""
    await bench.require_hooks("recover")
    size = min(bench.design.max_transfer_bytes, 4096)
    for credits, writes, ports in (
        (8, [False, False], bench.design.port_counts[0]),
        (32, [True, False, False], bench.most_ports),
    ):
        grant = replace(LEAST_CREDIT, pool_credits=credits)
        commands, _ = await open_requests(bench, grant, writes=writes, size=size, ports=ports)
        commands += await bench.issue(bench.transfer(write=n > 7, size=256) for n in range(12))
        await bench.quiet()
        pending = [command for command in commands if command.taken or command.pieces]
        await isolate(bench)
        # Nothing says how soon the mode begins, and a recovery before that would end nothing.
        if "isolated" not in await bench.status(bench.agent):
            await bench.within(partial(_any_ended, pending))
        # What the design has yet to take may be sent afterwards, and must then be answered.
        bench.agent.checker.forget_open_requests()
        bench.agent.model.device = bench.device
        await bench.call_hook("recover")
        await expect_cmpto(bench, _PENDING_RULE, pending, "however soon management recovers")
        with bench.probing(_REUSABLE_RULE, "a recovery straight after ISOLATE"):
            await _carry_on(bench)


@case(roles=_ORIGINATOR, rules=[_REUSABLE_RULE])
async def isolate_amid_bursts(bench: OriginatorBench) -> None:
    """ISOLATE cuts into running traffic, in each bifurcation. Then management recovers."""
    await bench.require_hooks("recover")
    for ports in bench.design.port_counts:
        await bench.reset(replace(PLAIN, response_delay=(0, 10)), ports=ports)
        await bench.exercise(4)
        bench.scoreboard.may_time_out = True
        await bench.start_traffic(24, bench.random)
        commands = [*bench.scoreboard.open]
        await bench.cycles(bench.random.randint(8, 24))
        await isolate(bench)
        await bench.within(lambda: not bench.scoreboard.open)
        left = [command for command in commands if not command.completion]
        actual = outcome(left[0]) if left else ""
        bench.expect(_PENDING_RULE, not left, "an end to every command after ISOLATE", actual)
        await bench.quiet(16)
        await expect_credits_back(bench)
        # A burst that the design has cut short, as it may, leaves the Completer unfit to go on.
        if not bench.agent.checker.open_transactions:
            with bench.probing(_REUSABLE_RULE, "isolation amid traffic, and recovery"):
                await bench.call_hook("recover")
                await _carry_on(bench)


@case(roles=_ORIGINATOR, rules=[_REUSABLE_RULE])
async def responses_that_outlive_isolation(bench: OriginatorBench) -> None:
    """Responses to what timed out come after the recovery, while new commands wait for credit."""
    await bench.require(bench.design.ignores_stray_responses, "ignores_stray_responses is not set")
    await bench.require_hooks("recover")
    grant = replace(LEAST_CREDIT, pool_credits=4)
    commands, parked = await open_requests(bench, grant, writes=[False, True] * 2)
    await isolate(bench)
    await expect_cmpto(bench, _PENDING_RULE, commands, "for all that was pending")
    await bench.call_hook("recover")
    stale, bench.scoreboard.may_time_out = len(parked), False
    with bench.probing(_REUSABLE_RULE, "Responses to Requests that have timed out"):
        # So many that whatever stood for the old commands now stands for new ones.
        await bench.issue(bench.transfer(write=False, size=4) for _ in range(80))
        await bench.quiet(100)
        reused = {(request.port, request.tag) for request in parked[stale:]}
        await bench.respond(
            bench.device(r) for r in parked[:stale] if (r.port, r.tag) not in reused
        )
        await expect_credits_back(bench)
        await bench.quiet(16)
        bench.agent.model.device = bench.device
        await bench.respond(map(bench.device, parked[stale:]))
        bench.withhold_credits([bench.agent], 0)
        bench.agent.checker.lapsed = False
        await bench.drain()


@case(roles=_ORIGINATOR, rules=["RAS.drop-and-isolation-independent"])
async def originator_leaves_drop_mode(bench: OriginatorBench) -> None:
    """Recover from Drop Mode alone, with Requests open, and then from both modes at once."""
    await bench.require_hooks("recover")
    # Other designs may need a reset to leave Drop Mode (3.1.4).
    await bench.require("drop_mode" in bench.design.exact_flags, "exact_flags has no drop_mode")
    await bench.require(bench.has(bench.agent, "WrRspVldParity"), "the design has no VldParity")
    rule = "RAS.drop-and-isolation-independent"
    bench.misbehave()
    for isolated in (False, True):
        commands, parked = await open_requests(bench, writes=[True, False, True])
        if isolated:
            await isolate(bench)
            await expect_cmpto(bench, _PENDING_RULE, commands, "for all that was pending")
            await expect_credits_back(bench)
        # No credit is on its way, so Drop Mode can lose none.
        bench.agent.transmitter.tamper = flip_in_beat(WR_RSP, "vld_parity", idle=True)
        await bench.quiet()
        await bench.call_hook("recover")
        await bench.quiet()
        # The design may end the open Requests itself, or still await their Responses.
        awaited = [piece.request for c in commands if not c.completion for piece in c.pieces]
        sent = {(request.port, request.tag) for request in awaited}
        bench.agent.model.device = bench.device
        await bench.respond(bench.device(r) for r in parked if (r.port, r.tag) in sent)
        bench.withhold_credits([bench.agent], 0)
        later = await bench.issue(bench.transfer(write=n % 2 == 1, size=256) for n in range(6))
        await bench.within(partial(ended, later))
        wrong = [c for c in later if not c.completion or c.completion.status]
        expected = "new commands carried out, once the hook recover has ended Drop Mode"
        bench.expect(rule, not wrong, expected, outcome((wrong or later)[0]))
