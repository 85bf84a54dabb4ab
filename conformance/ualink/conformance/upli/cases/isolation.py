"""The watchdog, ISOLATE and Isolation Mode of an Accelerator's Originator (3.1.3, 3.1.4.3)."""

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
    timed_out,
)
from ualink.conformance.upli.originator_bench import OriginatorBench
from ualink.protocol.upli import WR_RSP, Request
from ualink.protocol.upli.checks.command_scoreboard import DeviceCommand
from ualink.protocol.upli.encodings import REGION_BYTES
from ualink.protocol.upli.models import Behaviour
from ualink.protocol.upli.models.completer import response_beats

_ORIGINATOR = [Role.ORIGINATOR]
_WATCHDOG_CYCLES = 300


async def _is_isolated(bench: OriginatorBench) -> bool:
    """By its flag, or because a new command is not simply carried out."""
    if "isolated" in await bench.status(bench.agent):
        return True
    bench.agent.model.device = bench.device
    bench.withhold_credits([bench.agent], 0)
    (probe,) = await bench.issue([bench.transfer(write=False, size=4)])
    await bench.within(lambda: probe.completion)
    return not probe.pieces


async def _show_isolate_works(bench: OriginatorBench, writes: Sequence[bool]) -> None:
    commands, _ = await open_requests(bench, writes=writes)
    await isolate(bench)
    await expect_cmpto(bench, "RAS.isolation-times-out-pending", commands, "for all that was open")


@case(
    roles=_ORIGINATOR,
    rules=[
        "RAS.isolate-enters-isolation",
        "RAS.isolation-times-out-pending",
        "RAS.isolation-times-out-new",
        "RAS.isolation-stops-requests",
    ],
    tour=True,
)
async def isolate_stops_everything(bench: OriginatorBench) -> None:
    """Send ISOLATE to an idle Originator, and to one with Requests open and queued."""
    scarce, fewest = replace(LEAST_CREDIT, pool_credits=3), bench.design.port_counts[0]
    for pairs, ports in ((0, fewest), *[(4 * ports, ports) for ports in bench.design.port_counts]):
        pending, _ = await open_requests(bench, scarce, writes=[False, True] * pairs, ports=ports)
        await isolate(bench)
        await bench.quiet()
        before = bench.agent.checker.open_transactions
        isolated = await _is_isolated(bench)
        bench.expect(
            "RAS.isolate-enters-isolation", isolated, "Isolation Mode", "the design carries on"
        )
        bench.withhold_credits([bench.agent], 0)
        later = await bench.issue(bench.transfer(write=write, size=256) for write in (False, True))
        await bench.within(partial(ended, [*pending, *later]))
        await bench.quiet()
        sent = [t for command in (*pending, *later) for t in command.pieces if t not in before]
        bench.expect(
            "RAS.isolation-stops-requests",
            not sent,
            "no Request in Isolation Mode",
            f"{len(sent)} sent",
            sent[:5],
        )
        if pending:
            await expect_cmpto(
                bench, "RAS.isolation-times-out-pending", pending, "for all that was pending"
            )
        await expect_cmpto(bench, "RAS.isolation-times-out-new", later, "for each new command")


@case(roles=_ORIGINATOR, rules=["UPLI.isolate-fields-ignored"])
async def isolate_with_an_open_tag(bench: OriginatorBench) -> None:
    """ISOLATE bears the tag and IDs of an open Write, which it must not answer."""
    await _show_isolate_works(bench, [True])
    commands, parked = await open_requests(bench, writes=[True])
    with bench.probing("UPLI.isolate-fields-ignored", "an ISOLATE that looks like a Response"):
        await isolate(bench, like=parked[0])
        await expect_cmpto(bench, "UPLI.isolate-fields-ignored", commands, "for the open Write")


@case(
    roles=_ORIGINATOR, rules=["RAS.isolation-discards-responses", "RAS.isolation-returns-credits"]
)
async def responses_after_isolate(bench: OriginatorBench) -> None:
    """Write Responses follow ISOLATE at once, and Read Responses later."""
    rule, mix = "RAS.isolation-discards-responses", [True, True, False] * 6
    await _show_isolate_works(bench, mix)
    commands, parked = await open_requests(bench, writes=mix)
    port = await isolate(bench)
    # One port, one channel: what comes behind ISOLATE there is surely after it.
    writes = [request for request in reversed(parked) if request.data and request.port == port]
    with bench.probing(rule, "Responses that arrive in Isolation Mode"):
        await bench.respond(map(bench.device, writes))
        await expect_cmpto(bench, rule, commands, "whatever arrives after ISOLATE")
        await bench.respond(bench.device(request) for request in parked if request not in writes)
        await bench.quiet()
    await expect_credits_back(bench)


async def _arm_watchdog(
    bench: OriginatorBench, cycles: int, behaviour: Behaviour = PLAIN
) -> list[Request]:
    await bench.require_hooks("set_watchdog")
    await bench.reset(behaviour)
    await bench.call_hook("set_watchdog", cycles)
    bench.scoreboard.may_time_out = True
    bench.expect_drop_mode(bench.agent)
    return bench.park_requests()


async def _expect_watchdog(
    bench: OriginatorBench,
    rule: str,
    command: DeviceCommand,
    when: str,
    limit: int = _WATCHDOG_CYCLES,
) -> None:
    limits = bench.design.limits
    patience = limit + limits.watchdog_slack_cycles + limits.stall_cycles
    await bench.within(lambda: command.completion, patience)
    expected = f"CMPTO from a watchdog of {limit} cycles, {when}"
    bench.expect(rule, timed_out(command), expected, outcome(command), command.pieces)


async def _show_watchdog_works(bench: OriginatorBench) -> None:
    await _arm_watchdog(bench, _WATCHDOG_CYCLES)
    (command,) = await bench.issue([bench.transfer(write=False, size=64)])
    await _expect_watchdog(bench, "RAS.watchdog-enters-isolation", command, "with no Response")


@case(
    roles=_ORIGINATOR,
    rules=["RAS.watchdog-enters-isolation", "RAS.watchdog-programmable"],
    tour=True,
)
async def watchdog_expires(bench: OriginatorBench) -> None:
    """Leave a Request unanswered, under two different limits."""
    rule, slack = "RAS.watchdog-enters-isolation", bench.design.limits.watchdog_slack_cycles
    # Beyond the slack of the shorter one, and beyond ten bits however little slack there is.
    longer = 2 * (_WATCHDOG_CYCLES + max(slack, 256))
    for limit, write in ((_WATCHDOG_CYCLES, False), (longer, True)):
        await _arm_watchdog(bench, limit)
        await bench.cycles(limit // 2)  # Idle time must not count.
        issued_at = bench.clocking.cycle
        (victim,) = await bench.issue([bench.transfer(write=write, size=64)])
        await _expect_watchdog(bench, rule, victim, "with no Response", limit)
        # The count may start when the device asks, or when the Request leaves.
        since_asked = bench.clocking.cycle - issued_at
        sent_at = victim.pieces[0].sent_at if victim.pieces else None
        since_sent = bench.clocking.cycle - (sent_at or issued_at)
        bench.expect(
            "RAS.watchdog-programmable",
            since_asked >= limit and since_sent <= limit + slack,
            f"expiry {limit} to {limit + slack} cycles after the Request",
            f"after {since_sent} cycles",
        )
        await bench.quiet()
        bench.expect(
            rule, await _is_isolated(bench), "Isolation Mode after expiry", "the design carries on"
        )


async def _one_of_many_expires(bench: OriginatorBench, place: float) -> None:
    """Open all the Requests that the design will, and answer all but the one this far along."""
    parked = await _arm_watchdog(bench, _WATCHDOG_CYCLES)
    issued_at = bench.clocking.cycle
    commands = await bench.issue(bench.transfer(write=n % 3 == 0, size=4) for n in range(32))
    await bench.until(lambda: parked)
    await bench.quiet(16)
    request = parked.pop(round(place * (len(parked) - 1)))
    victim = next(c for c in commands if (request.dst, request.addr // REGION_BYTES) in c.regions)
    bench.agent.model.device = bench.device
    await bench.respond(map(bench.device, parked))
    rule = "RAS.watchdog-enters-isolation"
    await _expect_watchdog(bench, rule, victim, "for the one of many that got no Response")
    # No upper bound, since the CMPTO may queue behind those of other commands.
    waited, expected = bench.clocking.cycle - issued_at, f"no expiry for {_WATCHDOG_CYCLES} cycles"
    bench.expect("RAS.watchdog-programmable", waited >= _WATCHDOG_CYCLES, expected, f"{waited}")


@case(roles=_ORIGINATOR, rules=["RAS.watchdog-enters-isolation"])
async def watchdog_expires_amid_traffic(bench: OriginatorBench) -> None:
    """Leave one Request unanswered, while earlier and later ones get their Responses."""
    await _show_watchdog_works(bench)
    parked = await _arm_watchdog(bench, _WATCHDOG_CYCLES)
    (victim,) = await bench.issue([bench.transfer(write=True, size=64)])
    await bench.until(lambda: parked)
    bench.agent.model.device = bench.device
    patience = _WATCHDOG_CYCLES + bench.design.limits.watchdog_slack_cycles
    deadline = bench.clocking.cycle + patience
    while not victim.completion and bench.clocking.cycle <= deadline:
        await bench.issue(bench.transfer(write=write, size=4) for write in (False, True))
        await bench.cycles(20)
    bench.expect(
        "RAS.watchdog-enters-isolation",
        timed_out(victim),
        f"CMPTO within {patience} cycles, however many other Requests are answered",
        outcome(victim),
        victim.pieces,
    )
    for place in (1, bench.random.random()):
        await _one_of_many_expires(bench, place)


@case(roles=_ORIGINATOR, rules=["RAS.originator-tracks-until-last-beat"])
async def response_stops_half_way(bench: OriginatorBench) -> None:
    """Send three single beats of four, and no more."""
    await _show_watchdog_works(bench)
    parked = await _arm_watchdog(bench, _WATCHDOG_CYCLES)
    (command,) = await bench.issue([bench.transfer(write=False, size=256)])
    await bench.until(lambda: parked)
    response = bench.device(parked[0])
    await bench.require(len(response.data) > 1, "the design reads one beat at a time")
    rule = "RAS.originator-tracks-until-last-beat"
    with bench.probing(rule, "a Response that lacks its last beat"):
        for beat in response_beats(response, range(len(response.data)))[:-1]:
            bench.agent.model.send([beat])
        await _expect_watchdog(bench, rule, command, "with the last beat missing")


@case(roles=_ORIGINATOR, rules=["RAS.drop-and-isolation-independent"])
async def watchdog_in_drop_mode(bench: OriginatorBench) -> None:
    """A Control Error puts the Originator in Drop Mode while a Request is open."""
    await _show_watchdog_works(bench)
    parked = await _arm_watchdog(bench, _WATCHDOG_CYCLES)
    (command,) = await bench.issue([bench.transfer(write=True, size=64)])
    await bench.until(lambda: parked)
    bench.misbehave()
    bench.agent.transmitter.tamper = flip_in_beat(WR_RSP, "vld_parity", idle=True)
    await _expect_watchdog(bench, "RAS.drop-and-isolation-independent", command, "in Drop Mode too")
    later = await bench.issue([bench.transfer(write=False, size=4)])
    await expect_cmpto(bench, "RAS.drop-and-isolation-independent", later, "once in both modes")


@case(roles=_ORIGINATOR, rules=["RAS.peers-time-out"])
async def fabric_goes_silent(bench: OriginatorBench) -> None:
    """The far side enters Drop Mode under load, and returns neither Responses nor credits."""
    await _show_watchdog_works(bench)
    await _arm_watchdog(bench, _WATCHDOG_CYCLES, replace(LEAST_CREDIT, pool_credits=2))
    await bench.cycles(16)
    bench.withhold_credits([bench.agent])
    commands = await bench.issue(bench.transfer(write=n % 2 == 1, size=64) for n in range(12))
    await bench.until(lambda: any(command.pieces for command in commands))
    first = next(command for command in commands if command.pieces)
    await _expect_watchdog(bench, "RAS.peers-time-out", first, "with no credit left either")
    await expect_cmpto(
        bench, "RAS.isolation-times-out-pending", commands, "for all that was pending"
    )
