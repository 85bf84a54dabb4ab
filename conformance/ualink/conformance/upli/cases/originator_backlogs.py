"""Commands, completions and refunds that pile up in an Originator. None may be lost or starved."""

from dataclasses import replace

from ualink.binding.description import Role
from ualink.conformance.case import case
from ualink.conformance.upli.bench import LEAST_CREDIT, PLAIN
from ualink.conformance.upli.cases.scenes import expect_timely_refunds
from ualink.conformance.upli.originator_bench import OriginatorBench
from ualink.protocol.upli import RD_RSP, WR_RSP
from ualink.protocol.upli.checks.command_scoreboard import DeviceCommand

_ORIGINATOR = [Role.ORIGINATOR]
_BACKLOG = 80


@case(roles=_ORIGINATOR, rules=["UPLI.credit-either-kind-usable"])
async def commands_pile_up(bench: OriginatorBench) -> None:
    """With no credit, hand over a long command and then all that the design will take."""
    for write in (False, True):
        await bench.reset(LEAST_CREDIT)
        await bench.exercise(4)
        sizes = [min(bench.design.max_transfer_bytes, 4096), *[4] * _BACKLOG]
        with bench.probing("UPLI.credit-either-kind-usable", "commands that wait long for credit"):
            bench.withhold_credits([bench.agent])
            await bench.issue(bench.transfer(write=write, size=size) for size in sizes)
            await bench.quiet(3 * _BACKLOG)
            bench.withhold_credits([bench.agent], 0)
            await bench.drain()


@case(roles=_ORIGINATOR, rules=["UPLI.rsp-any-order-accepted"])
async def completions_pile_up(bench: OriginatorBench) -> None:
    """The device is slower than the Responses. Then it stops, and a reset comes."""
    await bench.require_hooks("hold_completions")
    limit, random = bench.design.limits.passed_over, bench.random
    await bench.reset()
    await bench.call_hook("hold_completions", True)
    count = limit + 2 * _BACKLOG
    waiting = await bench.issue(bench.transfer(write=n % 4 == 0, size=4) for n in range(count))
    await bench.quiet()

    async def be_slow() -> None:
        while bench.scoreboard.open:
            await bench.hooks.hold_completions(False)
            await bench.cycles(1)
            await bench.hooks.hold_completions(True)
            await bench.cycles(random.randint(1, 5))

    def answered_at(command: DeviceCommand) -> int:
        return max((piece.answered_at or 0 for piece in command.pieces), default=0)

    order: list[DeviceCommand] = []

    def all_ended() -> bool:
        if len(waiting) > len(bench.scoreboard.open):
            order.extend(command for command in waiting if command.completion)
            waiting[:] = bench.scoreboard.open
        return not waiting

    bench.spawn(be_slow())
    await bench.until(all_ended)
    times = [*map(answered_at, order)]
    overtaken = [sum(other > time for other in times[:n]) for n, time in enumerate(times)]
    most = max(overtaken)
    bench.expect(
        "UPLI.rsp-any-order-accepted",
        most <= limit,
        f"a command's end after at most {limit} that were answered later (limits.passed_over)",
        f"{order[overtaken.index(most)]} waited for {most}",
    )

    await bench.reset()
    await bench.call_hook("hold_completions", True)
    await bench.issue(bench.transfer(write=n % 2 == 1, size=4) for n in range(8))
    await bench.quiet(32)
    with bench.probing("CONN.reset-abandons-transactions", "a reset while completions wait"):
        await bench.reset()
        await bench.quiet(16)
        await bench.exercise(8)


@case(roles=_ORIGINATOR, rules=["UPLI.credit-eventually-returned"])
async def refunds_amid_a_stream(bench: OriginatorBench) -> None:
    """A few Responses on other VCs come early in a long stream on one."""
    await bench.require(1 in bench.design.port_counts, "the design has no x4 bifurcation")
    limit, eager = bench.design.limits.passed_over, replace(PLAIN, pool_chance=1)
    await bench.reset(replace(eager, single_beat_chance=1))
    await bench.require(len(bench.vcs) > 1, "only one VC has credits on every channel")
    streams = [(RD_RSP, vc) for vc in bench.vcs] + [(WR_RSP, bench.random.choice(bench.vcs))]
    for channel, vc in streams:
        write = channel is WR_RSP
        # Twice the limit in beats, since a return may stand for several.
        size, count = (4, 2 * limit + 40) if write else (256, limit // 2 + 10)
        commands = [replace(bench.transfer(write=write, size=size), vc=vc) for _ in range(count)]
        for n, other in enumerate(each for each in bench.vcs if each != vc):
            commands[2 + 2 * n] = replace(bench.transfer(write=write, size=4), vc=other)
        await expect_timely_refunds(bench, bench.agent, channel, bench.complete(commands))
