"""Commands, completions and refunds that pile up in an Originator. None may be lost or starved."""

from collections import Counter, deque
from dataclasses import replace

from ualink.binding.description import Role
from ualink.conformance.case import case
from ualink.conformance.upli.bench import LEAST_CREDIT, PLAIN
from ualink.conformance.upli.originator_bench import OriginatorBench
from ualink.protocol.upli import RD_RSP, WR_RSP, Side
from ualink.protocol.upli.checks.command_scoreboard import DeviceCommand
from ualink.protocol.upli.signals import POOL, VC_LSB, VLD, AnyChannel, returned_credits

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


class _RefundAges:
    """Counts, on port 0, the returns that pass over a credit which the design owes."""

    def __init__(self, bench: OriginatorBench, channel: AnyChannel) -> None:
        self._bus, self._channel = bench.agent.config.bus, channel
        self._beats = 0
        self._passed_over: Counter[int] = Counter()
        self._owed: dict[tuple[int, int], deque[int]] = {}
        """By Pool and VC: the place of each beat in the order of arrival."""

    def look(self) -> None:
        beat = self._bus[Side.COMPLETER].pins >> self._channel.lsb
        if beat & VLD:
            kind = int(bool(beat & POOL)), beat >> VC_LSB & 3
            self._owed.setdefault(kind, deque()).append(self._beats)
            self._beats += 1
        word = self._bus[Side.ORIGINATOR].pins >> self._channel.credit_lsb
        if word & 1:
            pool, vc, count = returned_credits(word, 0)
            owed = self._owed.get((pool, vc), deque())
            refunded = [owed.popleft() for _ in range(min(count, len(owed)))]
            oldest = [beats[0] for beats in self._owed.values() if beats]
            self._passed_over.update(n for n in oldest if refunded and n < refunded[-1])

    @property
    def most(self) -> int:
        return max(self._passed_over.values(), default=0)


@case(roles=_ORIGINATOR, rules=["UPLI.credit-eventually-returned"])
async def refunds_amid_a_stream(bench: OriginatorBench) -> None:
    """A few Responses on other VCs come early in a long stream on one."""
    await bench.require(1 in bench.design.port_counts, "the design has no x4 bifurcation")
    limit, eager = bench.design.limits.passed_over, replace(PLAIN, pool_chance=1)
    await bench.reset(replace(eager, single_beat_chance=1))
    await bench.require(len(bench.vcs) > 1, "only one VC has credits on every channel")
    streams = [(RD_RSP, vc) for vc in bench.vcs] + [(WR_RSP, bench.random.choice(bench.vcs))]
    for channel, vc in streams:
        write, ages = channel is WR_RSP, _RefundAges(bench, channel)
        # Twice the limit in beats, since a return may stand for several.
        size, count = (4, 2 * limit + 40) if write else (256, limit // 2 + 10)
        commands = [replace(bench.transfer(write=write, size=size), vc=vc) for _ in range(count)]
        for n, other in enumerate(each for each in bench.vcs if each != vc):
            commands[2 + 2 * n] = replace(bench.transfer(write=write, size=4), vc=other)
        bench.clocking.watchers.append(ages.look)
        await bench.complete(commands)
        bench.clocking.watchers.remove(ages.look)
        bench.expect(
            "UPLI.credit-eventually-returned",
            ages.most <= limit,
            f"each {channel.name} credit back ahead of {limit} later returns (limits.passed_over)",
            f"one waited for {ages.most}",
        )
