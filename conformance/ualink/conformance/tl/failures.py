"""Steps for the cases in which a TL's link fails."""

from collections.abc import AsyncIterator, Awaitable, Callable, Sequence
from dataclasses import replace
from itertools import cycle
from typing import Literal

from ualink.conformance.tl.bench import INBOUND, TlBench
from ualink.conformance.tl.scenes import inbound, outbound
from ualink.conformance.tl.terms import Terms
from ualink.conformance.upli.bench import PLAIN
from ualink.protocol.tl.models import Grant

SETTLING_CYCLES = 100
"""How long a design may take to enter Drop Mode, and to empty its pipelines."""
_FEW_CREDITS = replace(PLAIN, pool_credits=4, vc_credits=0)

Load = Callable[[TlBench, int], Awaitable[None]]
"""Gives a port the work that the failure of its link will find."""


async def reset_as(bench: TlBench, device: Literal["accelerator", "switch"]) -> None:
    is_there = device in bench.design.tl.device
    await bench.require(
        is_there, f"the design is only for the {bench.design.tl.device[0].title()}'s end"
    )
    await bench.require(not bench.why_links_cannot_fail, bench.why_links_cannot_fail)
    await bench.reset(ports=bench.most_ports, terms=Terms(device))
    await bench.exercise(20)


async def _random_traffic(bench: TlBench, port: int) -> None:
    await bench.send(bench.random_flows(16, ports=[port]))
    await bench.cycles(bench.random.randint(10, 30))


async def _full_queues(bench: TlBench, port: int) -> None:
    """Each kind of transfer waits for credits, on its way to the link and to UPLI."""
    bench.partner.paused = bench.egress.model.paused = True
    bench.partner.ends[port].withholds_credits = True
    bench.withhold_credits([bench.ingress], 1 << port)
    for count in 6, 4:
        requests = [make(1 + n % 2) for n in range(count) for make in (bench.read, bench.write)]
        await bench.send([*outbound(bench, requests, port), *inbound(bench, requests, port)])
        await bench.quiet(16)
        bench.withhold_credits([bench.egress], 1 << port)
    bench.partner.paused = bench.egress.model.paused = False
    await bench.quiet(16)


async def _long_bursts(bench: TlBench, port: int) -> None:
    """The design is giving UPLI write data and Read Responses."""
    before = len(bench.arrivals)
    await bench.send(outbound(bench, [bench.read(4) for _ in range(6)], port))
    await bench.send(inbound(bench, [bench.write(4) for _ in range(6)], port))
    await bench.until(lambda: len(bench.arrivals) > before + 1)
    await bench.cycles(bench.random.randint(1, 4 * bench.most_ports))


async def failures(
    bench: TlBench, device: Literal["accelerator", "switch"]
) -> AsyncIterator[tuple[int, Load]]:
    """Each port and each load. The caller recovers if it can, and the next failure follows that."""
    await reset_as(bench, device)
    ports = bench.random.sample(range(bench.most_ports), bench.most_ports)
    loads = _random_traffic, _full_queues, _long_bursts, _random_traffic
    for turn, (port, load) in enumerate(zip(cycle(ports), loads[: max(len(ports), 3)])):
        if turn == 1 and bench.can_recover:
            # A reset must end a failure as well as a recovery does.
            await fail_a_busy_link(bench, port, ports)
            await bench.quiet(16)
        if turn == 1 or (turn and not bench.can_recover):
            terms = Terms(device, grant=Grant.alike(14, 24))
            await bench.reset(_FEW_CREDITS, ports=bench.most_ports, terms=terms)
        yield port, load


async def fail_a_busy_link(
    bench: TlBench, port: int, dropped: Sequence[int], load: Load = _random_traffic
) -> None:
    await load(bench, port)
    bench.expect_drop_mode(ports=dropped)
    bench.fail_link(port)


async def await_drop_mode(bench: TlBench, ports: Sequence[int]) -> None:
    """Credits that were withheld come only then, when what waited for them must stay behind."""
    await bench.quiet(SETTLING_CYCLES)
    bench.scoreboard.has_dropped(ports)
    bench.withhold_credits(bench.agents, 0)


async def revive(bench: TlBench, ports: Sequence[int]) -> None:
    """Restart these links, and see a write come in over each and be answered."""
    await bench.restart_links(ports)
    writes = await bench.send([bench.pod.flow(INBOUND, bench.write(), port) for port in ports])
    await bench.until(lambda: all(each.response for each in writes))


def forget_what_was_under_way(bench: TlBench) -> None:
    bench.ingress.model.abandon(queued=True)
    bench.ingress.model.isolated = False
    bench.egress.model.abandon()
    for agent in bench.agents:
        agent.checker.forget_open_requests()
        agent.checker.lapsed = False


async def expect_credits_home(bench: TlBench, rule: str) -> None:
    """What was under way on the failed links is forgotten, and then nothing may be owed."""
    await bench.quiet(SETTLING_CYCLES)
    forget_what_was_under_way(bench)
    with bench.probing(rule, "a link that failed"):
        await bench.drain()
