"""What the cases of several roles share."""

from collections import Counter, deque
from collections.abc import Awaitable, Callable, Iterable
from random import Random

from ualink.conformance.upli.agents import AnyAgent
from ualink.conformance.upli.bench import Bench
from ualink.conformance.upli.drop_mode import expect_reported
from ualink.protocol.upli.encodings import BIFURCATION_BY_PORTS
from ualink.protocol.upli.models import Behaviour
from ualink.protocol.upli.signals import POOL, VC_LSB, VLD, AnyChannel, returned_credits

MOST_PORTS = max(BIFURCATION_BY_PORTS)


async def expect_detected(
    bench: Bench, agent: AnyAgent, rule: str, what: str, patience: int, *, write: bool = False
) -> None:
    """After a Protocol Error, the agent's next transaction is dropped and a flag says why."""
    await bench.quiet(patience)
    follower = await bench.attempt(agent, write=write)
    await bench.quiet(patience)
    expected = f"Drop Mode after {what}, which the design claims to detect"
    bench.expect(rule, not follower.succeeded(), expected, "the next transaction succeeded")
    expect_reported(bench, what, await bench.status(agent))


async def expect_same_after_resets(
    bench: Bench,
    sent_now: Callable[[], list[str]],
    partner: Behaviour,
    *,
    cut_count: int,
    cut_after: Iterable[int],
    count: int,
    cycles: int,
) -> None:
    """Each time that a reset has cut other traffic short, watch one run of `count` transactions."""
    await bench.require(
        bench.design.repeats_after_reset, "the description has no repeats_after_reset"
    )
    ports, seed = bench.most_ports, bench.random.getrandbits(32)
    first: list[str] = []
    for cut in cut_after:
        await bench.reset(ports=ports)
        await bench.start_traffic(cut_count, bench.random)
        await bench.cycles(cut)
        await bench.reset(partner, ports=ports, connect=False, seed=seed)
        await bench.start_traffic(count, Random(seed))
        run = []
        for _ in range(cycles):
            await bench.cycles(1)
            run.append("; ".join(sent_now()) or "nothing")
        first = first or run
        for cycle, (before, now) in enumerate(zip(first, run, strict=True)):
            expected = f"{before} in cycle {cycle} after a reset, as before"
            bench.expect("CONN.reset-forgets-state", now == before, expected, now)


class _RefundAges:
    """Counts, on port 0, the returns that pass over a credit which the design owes an agent."""

    def __init__(self, sender: AnyAgent, channel: AnyChannel) -> None:
        self._bus, self._channel = sender.config.bus, channel
        self._beats = 0
        self.passed_over: Counter[int] = Counter()
        self._owed: dict[tuple[int, int], deque[int]] = {}
        """By Pool and VC: the place of each beat in the order of arrival."""

    def look(self) -> None:
        channel = self._channel
        beat = self._bus[channel.sender].pins >> channel.lsb
        if beat & VLD:
            kind = int(bool(beat & POOL)), beat >> VC_LSB & 3
            self._owed.setdefault(kind, deque()).append(self._beats)
            self._beats += 1
        word = self._bus[channel.sender.peer].pins >> channel.credit_lsb
        if word & 1:
            pool, vc, count = returned_credits(word, 0)
            owed = self._owed.get((pool, vc), deque())
            refunded = [owed.popleft() for _ in range(min(count, len(owed)))]
            oldest = [beats[0] for beats in self._owed.values() if beats]
            self.passed_over.update(n for n in oldest if refunded and n < refunded[-1])


async def expect_timely_refunds(
    bench: Bench, sender: AnyAgent, channel: AnyChannel, traffic: Awaitable[object]
) -> None:
    """While the traffic runs, later returns do not keep passing over a credit of this channel."""
    limit, ages = bench.design.limits.passed_over, _RefundAges(sender, channel)
    bench.clocking.watchers.append(ages.look)
    await traffic
    bench.clocking.watchers.remove(ages.look)
    most = max(ages.passed_over.values(), default=0)
    bench.expect(
        "UPLI.credit-eventually-returned",
        most <= limit,
        f"each {channel.name} credit back ahead of {limit} later returns (limits.passed_over)",
        f"one waited for {most}",
    )
