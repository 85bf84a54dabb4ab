"""Steps that several of the TL's cases share."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import cycle

from ualink.conformance.tl.bench import INBOUND, OUTBOUND, TlBench
from ualink.conformance.tl.terms import Direction, Terms
from ualink.conformance.tl.traffic import Flow
from ualink.protocol.tl import Carrier, Half, ResponsePart
from ualink.protocol.tl.credits import Account, CreditClass
from ualink.protocol.tl.layouts import CREQ, UREQ
from ualink.protocol.tl.models import BackOff, Grant, Packing
from ualink.protocol.upli import Request, Transaction

UNCOMPRESSED = Packing(compress_requests=0, compress_responses=0)
ONE_AT_A_TIME = BackOff(1, 1, 1, 1, 1)
LEAST_GRANT = Grant.alike(1, 4)


def outbound(bench: TlBench, requests: Iterable[Request], port: int = 0) -> list[Flow]:
    return [bench.pod.flow(OUTBOUND, request, port) for request in requests]


def inbound(bench: TlBench, requests: Iterable[Request], port: int = 0) -> list[Flow]:
    return [bench.pod.flow(INBOUND, request, port) for request in requests]


def both_ways(bench: TlBench, requests: Sequence[Request]) -> list[Flow]:
    return [*outbound(bench, requests), *inbound(bench, requests)]


def credits_for(bench: TlBench, credit_class: CreditClass) -> int:
    """How many the design granted on port 0 that the bench's first VC can use."""
    granted = bench.stream().granted
    return granted[Account(credit_class)] + granted[Account(credit_class, bench.vcs[0])]


async def require_caches(bench: TlBench) -> None:
    await bench.require(bench.design.tl.cache_ways, "the design has no address caches")


async def all_released(bench: TlBench) -> None:
    """Our own initial credits may come after the design's, and so could be withheld by mistake."""
    await bench.until(
        lambda: (
            all(end.is_up for end in bench.partner.ends)
            and not any(agent.checker.waits_to_start() for agent in bench.agents)
        )
    )


def request_field(
    bench: TlBench,
    request: Request,
    *,
    sector: int = 0,
    way: int = 0,
    load: bool = False,
    hit: bool = False,
    row: int | None = None,
) -> Carrier:
    """A field for `dictate`, whose Response the partner awaits."""
    _, request = bench.pod.flow(INBOUND, replace(request, vc=bench.vcs[0]), peer=row)
    opened = bench.partner.open(request).request
    return Carrier(CREQ if hit else UREQ, opened, load=load, way=way, sector=sector)


def dictate(bench: TlBench, *carriers: Carrier) -> None:
    """The partner sends just this Control Half-Flit on port 0, with any credits that fit."""
    bench.partner.ends[0].dictate(carriers)


async def answers_kept_back(bench: TlBench, requests: Iterable[Request]) -> list[ResponsePart]:
    """Send Requests out, and return their Responses for the case to send."""
    partner = bench.partner
    partner.paused, before = True, len(partner.arrivals)
    sent = await bench.send(outbound(bench, requests))
    await bench.until(lambda: len(partner.arrivals) == before + len(sent))
    partner.paused = False
    return partner.take_answers()


async def release_a_backlog(bench: TlBench, flows: Sequence[Flow]) -> None:
    """Starve the design of TL credits until its queues are full, and then return them at once."""
    for end in bench.partner.ends:
        end.withholds_credits = True
    await bench.send(flows)
    await bench.quiet(24)
    for end in bench.partner.ends:
        end.withholds_credits = False
    await bench.drain()


async def reset_for_backlogs(bench: TlBench, terms: Terms | None = None) -> None:
    """Enough credits to fill a Control Half-Flit and few enough to run out, on a halting link."""
    grant = Grant.alike(10, 40, 2, 4)
    await bench.reset(terms=replace(terms or Terms(), grant=grant, stall_chance=0.5))
    await bench.until(lambda: bench.partner.ends[0].is_up)


def small_transfers(bench: TlBench, count: int, *, compressible: bool) -> list[Flow]:
    """So many Reads out and writes in, for which the design sends fields without data.

    Now and then a long transfer goes between them, behind which they can gather.
    """
    outward = [bench.read(vc=n % 4) if n % 9 else bench.write(4, full=True) for n in range(count)]
    for request in outward:
        request.metadata = 0 if compressible else 0x80
    inward = [bench.write(vc=n % 4, full=True) if n % 12 else bench.read(4) for n in range(count)]
    return [*outbound(bench, outward), *inbound(bench, inward)]


async def data_share(
    bench: TlBench, pattern: str, open_at_once: int, *, warm_up: int, cycles: int
) -> float:
    """The data flits that the design sends in a cycle, with both ends sending flat out."""
    kinds = {direction: cycle(pattern) for direction in Direction}
    under_way: dict[Direction, list[Transaction]] = {direction: [] for direction in kinds}
    marks: list[tuple[int, int]] = []
    start, seen, data = bench.clocking.cycle + warm_up, 0, 0
    while bench.clocking.cycle < start + cycles:
        for direction, open_now in under_way.items():
            open_now[:] = [each for each in open_now if each.response is None]
            for _ in range(open_at_once - len(open_now)):
                is_read = next(kinds[direction]) == "r"
                request = bench.read(4) if is_read else bench.write(4, full=True)
                open_now += await bench.send([bench.pod.flow(direction, request)])
        await bench.cycles(1)
        for found in bench.transmitted[seen:]:
            if not found.owed_before and bench.clocking.cycle > start:
                marks.append((bench.clocking.cycle, data))
            data += found.halves.count(Half.DATA)
        seen = len(bench.transmitted)
    await bench.drain()
    (began, data_then), (ended, data_now) = marks[0], marks[-1]
    return (data_now - data_then) / max(2 * (ended - began), 1)
