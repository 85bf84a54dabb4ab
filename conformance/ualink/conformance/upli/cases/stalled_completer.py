"""A Completer whose Responses cannot leave (2.6)."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from itertools import cycle, product

from ualink.binding.description import Role
from ualink.conformance.case import case
from ualink.conformance.upli.backlog import Backlog, Maker
from ualink.conformance.upli.bench import LEAST_CREDIT
from ualink.conformance.upli.completer_bench import SCRATCH_BYTES, CompleterBench
from ualink.protocol.upli import RD_RSP, WR_RSP, Request
from ualink.protocol.upli.encodings import BEAT_BYTES, REGION_BYTES
from ualink.protocol.upli.signals import AnyChannel

_COMPLETER = [Role.COMPLETER]


def _adds(bench: CompleterBench) -> list[tuple[Maker, AnyChannel]]:
    """Each has a counter of its own, which shows if a stalled one is carried out twice."""
    table = (bench.design.atomic_table or {}) if "atomic" in bench.design.commands else {}
    adds = [op_type for op_type, operation in table.items() if operation.name == "add"]
    counters = cycle(range(bench.scratch, bench.scratch + SCRATCH_BYTES, 8))

    def add(returns: bool, _: int) -> Request:
        addend = bench.random.getrandbits(64)
        return Request.atomic(adds[0], next(counters), 8, [addend], returns=returns)

    return [(partial(add, True), RD_RSP), (partial(add, False), WR_RSP)] if adds else []


def _floods(bench: CompleterBench, backlog: Backlog) -> Iterator[tuple[Maker, AnyChannel]]:
    """Kinds of Request, each with the channel to stall. Racing writes blur memory, so go last."""
    fewest_ports = bench.ports[0] == bench.design.port_counts[0]
    yield backlog.read, RD_RSP
    if fewest_ports:
        yield from _adds(bench)
    yield backlog.write, WR_RSP
    if fewest_ports:
        yield backlog.short_write, WR_RSP
        yield backlog.anything, RD_RSP
        yield backlog.anything, WR_RSP


@case(roles=_COMPLETER, rules=["UPLI.credit-backed-by-buffers"])
async def one_response_channel_stalls(bench: CompleterBench) -> None:
    """Spend every credit on one kind of Request, with the memory known, and look at it after."""
    await bench.reset(replace(LEAST_CREDIT, max_open=2), ports=bench.most_ports)
    await bench.exercise(10)
    regions = range(bench.scratch, bench.scratch + SCRATCH_BYTES, REGION_BYTES)
    with bench.probing("UPLI.credit-backed-by-buffers", "full buffers behind a stalled channel"):
        for ports in dict.fromkeys((bench.design.port_counts[0], bench.most_ports)):
            await bench.reset(LEAST_CREDIT, ports=ports)
            await bench.fill(bench.scratch, bench.random.randbytes(SCRATCH_BYTES))
            backlog = Backlog(bench, range(ports))
            for make, channel in _floods(bench, backlog):
                returner = bench.agent.model.returners[channel]
                returner.withheld = 0b1111
                await backlog.fill(make)
                returner.withheld = 0
                await bench.drain()
                if make != backlog.read:
                    await bench.complete(Request.read(at, REGION_BYTES) for at in regions)


@case(roles=_COMPLETER, rules=["UPLI.credit-no-beat-before-init-done"])
async def reads_wait_for_init_done(bench: CompleterBench) -> None:
    """A Response of each length, on each VC, is first in line while CreditInitDone is low."""
    await bench.reset()
    shapes = list(product(bench.vcs, range(BEAT_BYTES, REGION_BYTES + 1, BEAT_BYTES)))
    ports = bench.most_ports
    for start in range(0, len(shapes), ports):
        await bench.reset(ports=ports, connect=False)
        returner = bench.agent.model.returners[RD_RSP]
        returner.init_done_withheld = 0b1111
        await bench.connect()
        await bench.send(
            Request.read(bench.scratch, size, vc=vc, port=port)
            for port, (vc, size) in enumerate(shapes[start : start + ports])
        )
        await bench.quiet(48)
        returner.init_done_withheld = 0
        await bench.drain()


@case(roles=_COMPLETER, rules=["UPLI.rsp-for-every-request"])
async def short_reads_need_few_credits(bench: CompleterBench) -> None:
    """Grant one, two and three RdRsp credits, and ask for no more beats than that at a time."""
    for beats, pool in product((1, 2, 3), (1, 0)):
        grant = replace(LEAST_CREDIT, pool_credits=pool, vc_credits=1 - pool, longest_burst=beats)
        await bench.reset(replace(grant, refund_delay=(4, 8)))
        await bench.complete(
            Request.read(bench.scratch, n * BEAT_BYTES, vc=vc)
            for vc in bench.vcs
            for n in (beats, 1, beats)
        )
