"""Flow control (2.6), for a design of any role."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from itertools import cycle, product
from random import Random

from ualink.binding.description import UPLI_ROLES
from ualink.conformance.case import case
from ualink.conformance.upli.agents import AnyAgent
from ualink.conformance.upli.bench import LEAST_CREDIT, PLAIN, Bench
from ualink.protocol.upli import Side
from ualink.protocol.upli.signals import CHANNELS, INIT_DONE_LSB, SENT_BY


def _init_done_pins(agent: AnyAgent) -> int:
    in_use = (1 << agent.model.ports) - 1
    return sum(in_use << INIT_DONE_LSB + channel.credit_lsb for channel in SENT_BY[agent.side.peer])


def _raising(mask: int) -> Callable[[int], int]:
    return lambda pins: pins | mask


def _lowering(mask: int) -> Callable[[int], int]:
    return lambda pins: pins & ~mask


@case(
    roles=UPLI_ROLES,
    rules=["UPLI.credit-either-kind-usable", "UPLI.credit-not-exceeded"],
    tour=True,
)
async def least_credit_of_each_kind(bench: Bench) -> None:
    """Grant the least that lets a burst pass: pool credits alone, VC credits alone, and both."""
    await bench.withstands(
        "UPLI.credit-either-kind-usable",
        "a grant of few credits, or of only one kind",
        LEAST_CREDIT,
        replace(PLAIN, pool_credits=0, vc_credits=1),
        replace(PLAIN, pool_credits=1, vc_credits=1),
    )


@case(roles=UPLI_ROLES, rules=["UPLI.credit-return-counted"])
async def large_grants(bench: Bench) -> None:
    """Grant one more than each power of two, so that a balance that loses its top bit is 1."""
    largest = bench.design.largest_grant
    await bench.require(largest > PLAIN.pool_credits, "the description has no largest_grant")
    sizes = [size for bits in range(3, 11) if (size := 2**bits + 1) <= largest]
    await bench.reset()
    await bench.exercise(8)
    with bench.probing("UPLI.credit-return-counted", "a large grant"):
        for size in sizes:
            for pool, each_vc in ((size, 0), (0, size)):
                await bench.reset(replace(PLAIN, pool_credits=pool, vc_credits=each_vc))
                await bench.cycles(pool // 4 + each_vc)  # Four credits are granted in a cycle.
                # One beat takes the balance to the power of two, and a burst needs more than 1.
                for beats, write in product((1, bench.max_beats), (False, True)):
                    await bench.attempt(bench.agents[0], write=write, beats=beats)
                    await bench.drain()


@case(roles=UPLI_ROLES, rules=["UPLI.credit-pool-serves-any-vc"])
async def pool_credits_on_every_vc(bench: Bench) -> None:
    """Pay with pool credits on each of the four VCs."""
    await bench.reset(replace(PLAIN, pool_chance=1))
    has_pool = any(
        agent.checker.credits(channel).granted(0, 0)[0]
        for agent in bench.agents
        for channel in SENT_BY[agent.side]
    )
    await bench.require(has_pool, "the design grants no pool credits")
    await bench.require(len(bench.vcs) > 1, "only one VC has credits on every channel")
    await bench.start_traffic(20, bench.random, bench.vcs[:1])
    await bench.drain()
    with bench.probing("UPLI.credit-pool-serves-any-vc", "pool credits on the other VCs"):
        for vc in bench.vcs[1:]:
            await bench.start_traffic(20, bench.random, [vc])
            await bench.drain()


@case(roles=UPLI_ROLES, rules=["UPLI.credit-backed-by-buffers"], tour=True)
async def spend_every_credit(bench: Bench) -> None:
    """Stall the design's output, and meanwhile spend all that it granted as fast as TDM allows."""
    await bench.reset(replace(LEAST_CREDIT, max_open=2, idle_chance=0.5))
    await bench.exercise(20)
    fewest, most = bench.design.port_counts[0], bench.most_ports

    def flood(times: int) -> int:
        return min(times * max(map(bench.granted, bench.agents)) + 40, 1000)

    with bench.probing(
        "UPLI.credit-backed-by-buffers", "a partner that spends every credit at once"
    ):
        # Ports may share out one buffer, so the grant must also fit when there are most.
        rounds = [(side, fewest) for side in bench.sides]
        for side, ports in rounds + [(bench.sides[0], most)] * (most > fewest):
            await bench.reset(LEAST_CREDIT, only=side, ports=ports)
            await bench.cycles(16)
            bench.withhold_credits(bench.agents_on(side))
            await bench.start_traffic(flood(max(3, ports + 1)), bench.random)
            await bench.quiet()
            bench.withhold_credits(bench.agents, 0)
            await bench.drain()
        if completers := bench.agents_on(Side.COMPLETER):
            await bench.reset()
            for agent in completers:
                agent.model.paused = True
            await bench.start_traffic(flood(3), bench.random)
            await bench.quiet()
            for agent in completers:
                agent.model.paused = False
            await bench.drain()


@case(roles=UPLI_ROLES, rules=["UPLI.credit-none-at-start"])
async def no_credit_after_reset(bench: Bench) -> None:
    """Grant plenty, reset, and then raise CreditInitDone without granting anything."""
    bench.excuse("UPLI.credit-initial-release")
    nothing, ports = replace(PLAIN, pool_credits=0, vc_credits=0), bench.most_ports
    for side in bench.sides:
        await bench.reset(ports=ports)
        await bench.exercise(10)
        with bench.probing("UPLI.credit-none-at-start", "a reset after which no credit is granted"):
            await bench.reset(nothing, only=side, ports=ports)
            await bench.start_traffic(8 + 2 * ports, bench.random)
            await bench.quiet(200)
    await bench.reset()


def _withhold_init_done(agents: Sequence[AnyAgent], ports: int) -> None:
    for agent in agents:
        for returner in agent.model.returners.values():
            returner.init_done_withheld = ports


async def _start_without_init_done(bench: Bench, agents: Sequence[AnyAgent], ports: int) -> None:
    await bench.reset(ports=ports, connect=False)
    _withhold_init_done(agents, 0b1111)
    await bench.connect()
    await bench.start_traffic(8 + 2 * ports, bench.random)


@case(roles=UPLI_ROLES, rules=["UPLI.credit-init-done-glitch-filtered"])
async def glitch_on_init_done(bench: Bench) -> None:
    """With work waiting, raise CreditInitDone bit by bit. Then pulse it for single cycles."""
    bench.excuse("UPLI.credit-init-done-sticky")
    ports = bench.most_ports
    bits = [(c, port) for c in CHANNELS if c.sender.peer in bench.sides for port in range(ports)]
    for order in (bits, bits[::-1]):
        await _start_without_init_done(bench, bench.agents, ports)
        for channel, port in order:
            await bench.quiet(12)
            for agent in bench.agents_on(channel.sender.peer):
                agent.model.returners[channel].init_done_withheld ^= 1 << port
        await bench.drain()
    with bench.probing(
        "UPLI.credit-init-done-glitch-filtered", "one-cycle pulses on CreditInitDone"
    ):
        for side in bench.sides:
            agents = bench.agents_on(side)
            await _start_without_init_done(bench, agents, ports)
            for _ in range(4):
                await bench.quiet(40)
                for agent in agents:
                    agent.transmitter.tamper = _raising(_init_done_pins(agent))
                await bench.cycles(1)
                for agent in agents:
                    agent.transmitter.tamper = None
            await bench.quiet(40)
            _withhold_init_done(agents, 0)
            await bench.drain()


@case(roles=UPLI_ROLES, rules=["UPLI.credit-init-done-latched"])
async def init_done_falls_later(bench: Bench) -> None:
    """Drop CreditInitDone once the design is under way."""
    bench.excuse("UPLI.credit-init-done-sticky")
    await bench.reset(ports=bench.most_ports)
    await bench.exercise(30)
    await bench.cycles(200)
    with bench.probing(
        "UPLI.credit-init-done-latched", "CreditInitDone falling after initialisation"
    ):
        for agent in bench.agents:
            agent.transmitter.tamper = _lowering(_init_done_pins(agent))
        await bench.cycles(8)
        await bench.exercise(30)


@case(roles=UPLI_ROLES, rules=["UPLI.credit-return-counted", "UPLI.credit-not-exceeded"])
async def refunds_in_batches(bench: Bench) -> None:
    """Return two, three and four credits at a time, with so few that a miscount soon shows."""
    few = replace(LEAST_CREDIT, grant_batch=1, refund_delay=(6, 6))
    seed = bench.random.getrandbits(32)

    async def traffic(batch: int, pool_credits: int) -> None:
        grant = replace(few, pool_credits=pool_credits, vc_credits=4 - pool_credits)
        await bench.reset(replace(grant, refund_batch=batch))
        await bench.start_traffic(30, Random(seed), bench.vcs[-1:])
        await bench.drain()

    await traffic(1, 4)
    await traffic(1, 0)
    with bench.probing("UPLI.credit-return-counted", "several credits in one return"):
        for batch, pool_credits in ((2, 4), (3, 0), (4, 4), (4, 0)):
            await traffic(batch, pool_credits)


@case(roles=UPLI_ROLES, rules=["UPLI.credit-return-any-cycle"])
async def refunds_in_any_cycle(bench: Bench) -> None:
    """Return credits out of slot, and back to back on all ports at once while all is idle."""

    async def return_on_one_port_at_a_time() -> None:
        for port in cycle(range(bench.most_ports)):
            bench.withhold_credits(bench.agents, 0b1111 ^ 1 << port)
            await bench.cycles(4)

    # With plenty of credit and little to send, a design that misses returns still gets by.
    await bench.reset(ports=bench.most_ports, connect=False)
    bench.spawn(return_on_one_port_at_a_time())
    await bench.connect()
    await bench.exercise(8)
    with bench.probing("UPLI.credit-return-any-cycle", "scarce credits that return in any cycle"):
        await bench.reset(replace(LEAST_CREDIT, refund_delay=(0, 7)), ports=bench.most_ports)
        await bench.start_traffic(60, bench.random)
        for _ in range(4):
            await bench.cycles(bench.random.randint(10, 30))
            bench.withhold_credits(bench.agents)
            await bench.quiet(20)
            bench.withhold_credits(bench.agents, 0)
        await bench.drain()


@case(roles=UPLI_ROLES, rules=["UPLI.credit-idle-fields-ignored"])
async def junk_on_idle_credit_fields(bench: Bench) -> None:
    """Pool, VC and Num change at random on every port that returns nothing."""
    scarce = replace(LEAST_CREDIT, refund_delay=(2, 8))
    await bench.withstands(
        "UPLI.credit-idle-fields-ignored",
        "junk on the credit fields of idle ports",
        replace(scarce, junk_credit_fields=True),
        control=scarce,
        ports=bench.most_ports,
        count=30,
    )
