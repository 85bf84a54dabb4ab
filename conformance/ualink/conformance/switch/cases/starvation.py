"""No arbiter of a Switch starves anyone (10.5)."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import chain, pairwise, zip_longest

from ualink.binding import Role
from ualink.conformance.case import case
from ualink.conformance.switch.bench import SwitchBench
from ualink.conformance.switch.routing import Flow
from ualink.conformance.upli.bench import LEAST_CREDIT, PLAIN
from ualink.protocol.switch import SwitchPort
from ualink.protocol.upli import ORIG_DATA, Side, Transaction
from ualink.protocol.wording import counted

_SWITCH = [Role.SWITCH_CORE]
_A, _B = SwitchPort(0), SwitchPort(1)
_ELSEWHERE = "SW.no-starvation-elsewhere"
_MOST_CONTENDERS = 16
_VC_CREDITS = 8
_BACKLOG = 6
_FEW = 4
"""For a contender that may be starved. Its first may go before the others are under way."""


def _expect_turns(bench: SwitchBench, rule: str, what: str, served: Sequence[SwitchPort]) -> None:
    """No port may be passed over too often in a row, up to its last turn."""
    limit = bench.design.limits.passed_over
    for at in sorted(set(served)):
        turns = [turn for turn, port in enumerate(served) if port == at]
        longest = max(later - earlier - 1 for earlier, later in pairwise([-1, *turns]))
        bench.expect(
            rule,
            longest <= limit,
            f"a turn for the {what} from {at} after at most {counted(limit, 'other')} "
            "(limits.passed_over)",
            f"they were passed over {counted(longest, 'time')} in a row",
        )


def _enough(bench: SwitchBench) -> int:
    """So many Requests outlast the limit."""
    return bench.design.limits.passed_over + 20


def _reads(bench: SwitchBench, at: SwitchPort, count: int, vc: int) -> list[Flow]:
    return [(at, _B, bench.read(vc=vc)) for _ in range(count)]


def _in_turn(contenders: Sequence[Sequence[Flow]]) -> list[Flow]:
    return [flow for flow in chain.from_iterable(zip_longest(*contenders)) if flow]


def _sources_of_arrivals(bench: SwitchBench) -> list[SwitchPort]:
    port_of = {accelerator_id: port for port, accelerator_id in bench.ids.items()}
    return [port_of[request.src] for request in bench.arrivals]


def _expect_answers_in_turn(
    bench: SwitchBench, rule: str, what: str, flows: Sequence[Flow], sent: Sequence[Transaction]
) -> None:
    answers = sorted((t.answered_at or 0, to) for t, (_, to, _) in zip(sent, flows, strict=True))
    _expect_turns(bench, rule, what, [at for _, at in answers])


async def _expect_fairness(
    bench: SwitchBench, rule: str, contenders: Sequence[Sequence[Flow]]
) -> None:
    """The Requests of all contenders queue for one port at once."""
    bench.arrivals.clear()
    await bench.complete(_in_turn(contenders))
    _expect_turns(bench, rule, "Requests", _sources_of_arrivals(bench))


async def _expect_each_gets_past(
    bench: SwitchBench, rule: str, busy: tuple[SwitchPort, int], others: Sequence[Flow]
) -> None:
    """One port and VC never stops asking, while the others come one at a time."""
    at, vc = busy
    limit = bench.design.limits.passed_over
    most = limit + 2 * _BACKLOG  # Those that were under way before it do not count.
    bench.arrivals.clear()
    await bench.send(_reads(bench, at, _BACKLOG, vc))
    await bench.until(lambda: bench.arrivals)
    for flow in others:
        await bench.send([flow])
        other, _, request = flow
        served: list[SwitchPort] = []
        while other not in served and len(served) <= most:
            await bench.until(lambda: bench.arrivals)
            served += (latest := _sources_of_arrivals(bench))
            bench.arrivals.clear()
            await bench.send(_reads(bench, at, latest.count(at), vc))
        bench.expect(
            rule,
            other in served,
            f"a turn for the Request from {other} on VC {request.vc} after at most "
            f"{counted(limit, 'other')} (limits.passed_over)",
            f"{len(served)} from {at} on VC {vc} went first",
        )
    await bench.drain()


async def _slow_egress(
    bench: SwitchBench, ports: int | None = None, receiver: Side = Side.COMPLETER
) -> int:
    """Returns how many Requests each contender needs, to outlast the limit."""
    await bench.reset(replace(LEAST_CREDIT, refund_delay=(4, 4)), ports=ports, only=receiver)
    return _enough(bench)


@case(roles=_SWITCH, rules=["SW.no-starvation-among-ports"])
async def ports_of_a_station_contend(bench: SwitchBench) -> None:
    """All the ports of one station keep asking for one slow port."""
    await bench.require(bench.most_ports > 1, "the design has one port to a station")
    count = await _slow_egress(bench, bench.most_ports)
    contenders = [[(at, _B, bench.read()) for _ in range(count)] for at in bench.ports_of(0)]
    await _expect_fairness(bench, "SW.no-starvation-among-ports", contenders)


@case(roles=_SWITCH, rules=["SW.no-starvation-among-stations"])
async def stations_contend(bench: SwitchBench) -> None:
    """The first, second and last stations keep asking for one slow port."""
    count = await _slow_egress(bench)
    sources = {_A, _B, SwitchPort(bench.design.stations - 1)}
    contenders = [[(at, _B, bench.read()) for _ in range(count)] for at in sorted(sources)]
    await _expect_fairness(bench, "SW.no-starvation-among-stations", contenders)


@case(roles=_SWITCH, rules=["SW.no-starvation-among-stations"])
async def responses_contend(bench: SwitchBench) -> None:
    """The first and the last station keep answering one slow port, on each Response channel."""
    count = await _slow_egress(bench, receiver=Side.ORIGINATOR)
    targets = [_A, SwitchPort(bench.design.stations - 1)] * count
    for what, make, beats in (
        ("Read Responses", bench.read, 4),
        ("Write Responses", bench.write, 1),
    ):
        flows = [(_B, to, make(beats)) for to in targets]
        sent = await bench.complete(flows)
        _expect_answers_in_turn(bench, "SW.no-starvation-among-stations", what, flows, sent)


@case(roles=_SWITCH, rules=[_ELSEWHERE])
async def long_writes_contend_with_reads(bench: SwitchBench) -> None:
    """Writes that need four credits at once, on the last VC, against Reads on the first."""
    count = await _slow_egress(bench)
    reads = [(_A, _B, bench.read(vc=bench.vcs[0])) for _ in range(count)]
    writes = [(_B, _B, bench.write(bench.max_beats, bench.vcs[-1])) for _ in range(count)]
    await _expect_fairness(bench, _ELSEWHERE, [reads, writes])


@case(roles=_SWITCH, rules=["SW.no-starvation-among-stations"])
async def every_port_contends(bench: SwitchBench) -> None:
    """Up to 16 ports, of any station, ask for one port: all at once, and then in pairs."""
    rule = "SW.no-starvation-among-stations"
    await bench.reset(ports=bench.most_ports)
    ports = bench.switch_ports
    sources = sorted(bench.random.sample(ports, min(len(ports), _MOST_CONTENDERS)))
    # Half of them outlast the limit, as when a turn skips every other port.
    count = 2 * _enough(bench) // len(sources)
    contenders = [_reads(bench, at, count, bench.vcs[0]) for at in sources]
    await _expect_fairness(bench, rule, contenders)
    await bench.reset(LEAST_CREDIT, ports=bench.most_ports, only=Side.COMPLETER)
    for busy in (sources[0], sources[-1]):
        others = [(at, _B, bench.read(vc=bench.vcs[0])) for at in sources if at != busy]
        await _expect_each_gets_past(bench, rule, (busy, bench.vcs[0]), others)


@case(roles=_SWITCH, rules=[_ELSEWHERE])
async def virtual_channels_contend(bench: SwitchBench) -> None:
    """Each VC keeps asking from a port of its own: all at once, and then in pairs."""
    await bench.reset()
    await bench.require(len(bench.vcs) > 1, "only one VC has credits on every channel")
    sources = list(zip(bench.switch_ports, bench.vcs, strict=False))
    half = _enough(bench) // 2
    await _expect_fairness(bench, _ELSEWHERE, [_reads(bench, at, half, vc) for at, vc in sources])
    await bench.reset(LEAST_CREDIT, only=Side.COMPLETER)
    for busy in bench.vcs:
        others = [(_B, _B, bench.read(vc=vc)) for vc in bench.vcs if vc != busy]
        await _expect_each_gets_past(bench, _ELSEWHERE, (_A, busy), others)


@case(roles=_SWITCH, rules=[_ELSEWHERE])
async def reads_contend_past_a_stalled_write(bench: SwitchBench) -> None:
    """A write lacks data credits. Any Reads on other VCs that pass it must still take turns."""
    await bench.reset(replace(PLAIN, pool_credits=0, vc_credits=_VC_CREDITS), only=Side.COMPLETER)
    sources = list(zip(bench.switch_ports, bench.vcs, strict=False))
    await bench.require(len(sources) > 2, "it takes three stations and three VCs")
    (writer, stalled), *readers = sources
    data_credits = bench.egress[_B.station].model.returners[ORIG_DATA]
    data_credits.withheld = 1
    await bench.send((writer, _B, bench.write(1, stalled)) for _ in range(_VC_CREDITS + 1))
    await bench.quiet()
    bench.arrivals.clear()
    count = _enough(bench) // (len(readers) - 1)
    await bench.send(_in_turn([_reads(bench, at, count, vc) for at, vc in readers]))

    def reads_served() -> list[SwitchPort]:
        return [at for at in _sources_of_arrivals(bench) if at != writer]

    is_owed, total = bench.design.independent_vcs, count * len(readers)
    await bench.within(
        lambda: len(bench.arrivals) >= total and len(reads_served()) == total,
        None if is_owed else 64,
    )
    served = reads_served()
    _expect_turns(bench, _ELSEWHERE, "Reads", served)
    if is_owed:
        waiting = total - len(served)
        expected = f"Reads on other VCs pass a write on VC {stalled}, as independent_vcs claims"
        bench.expect(_ELSEWHERE, not waiting, expected, f"{waiting} still wait")
    data_credits.withheld = 0


@case(roles=_SWITCH, rules=[_ELSEWHERE])
async def long_bursts_contend_with_short_ones(bench: SwitchBench) -> None:
    """Single beats could take each pool credit as it returns, while a burst needs them all."""
    trickle = replace(PLAIN, pool_credits=4, vc_credits=0, refund_delay=(4, 4))
    far, count = SwitchPort(bench.design.stations - 1), _enough(bench)
    await bench.reset(trickle, only=Side.COMPLETER)
    await bench.require(bench.max_beats > 1, "the design grants too few credits for a burst")
    first, last = bench.vcs[0], bench.vcs[-1]
    for vc in sorted({first, last}):
        short = [(_A, _B, bench.write(1, first)) for _ in range(count)]
        long = [(far, _B, bench.write(bench.max_beats, vc)) for _ in range(_FEW)]
        await _expect_fairness(bench, _ELSEWHERE, [short, long])

    await bench.reset(trickle, only=Side.ORIGINATOR)
    short = [(_B, _A, bench.read(1, first)) for _ in range(count)]
    long = [(_B, far, bench.read(4, last)) for _ in range(_FEW)]
    flows = _in_turn([short, long])
    sent = await bench.complete(flows)
    _expect_answers_in_turn(bench, _ELSEWHERE, "Read Responses", flows, sent)


@case(roles=_SWITCH, rules=[_ELSEWHERE])
async def writes_contend_past_a_stalled_write(bench: SwitchBench) -> None:
    """A write lacks data credits. Two VCs that write past it take turns, amid Reads on a third."""
    count = _enough(bench) // 2
    await bench.require(2 * count <= bench.design.largest_grant, "it takes a larger grant")
    await bench.reset(replace(PLAIN, pool_credits=0, vc_credits=2 * count), only=Side.COMPLETER)
    ports, vcs = bench.switch_ports, list(bench.vcs)
    is_enough = min(len(ports), len(vcs)) > 3 and bench.max_beats > 1
    await bench.require(is_enough, "it takes four stations, four VCs and bursts")
    first = bench.random.randrange(len(vcs))
    stalled, reader, busy, rare = zip(ports, vcs[first:] + vcs[:first], strict=False)

    def writes(source: tuple[SwitchPort, int], number: int) -> list[Flow]:
        return [(source[0], _B, bench.write(2, source[1])) for _ in range(number)]

    data_credits = bench.egress[_B.station].model.returners[ORIG_DATA]
    await bench.drain()  # The whole grant must be in before refunds stop.
    data_credits.withheld = 1
    await bench.send(writes(stalled, count + 1))
    await bench.until(lambda: len(bench.arrivals) >= count)
    await bench.quiet(32)
    bench.arrivals.clear()
    reads = _reads(bench, reader[0], count, reader[1])
    await bench.send(_in_turn([writes(busy, count), reads, writes(rare, _FEW)]))
    await bench.within(lambda: len(bench.arrivals) >= 2 * count + _FEW, 64)
    _expect_turns(bench, _ELSEWHERE, "Requests", _sources_of_arrivals(bench))
    data_credits.withheld = 0


@case(roles=_SWITCH, rules=[_ELSEWHERE])
async def read_passes_once_the_pool_is_empty(bench: SwitchBench) -> None:
    """A burst empties the pool. After a rest, its VC must pass another that has no data credit."""
    await bench.require(bench.design.independent_vcs, "it does not claim independent_vcs")
    await bench.reset()
    await bench.require(len(bench.vcs) > 1, "only one VC has credits on every channel")
    await bench.require(bench.max_beats == 4, "the design grants too few credits for a burst")
    for stalled, other in pairwise([*bench.vcs, bench.vcs[0]]):
        await bench.reset(replace(PLAIN, pool_credits=4, vc_credits=4), only=Side.COMPLETER)
        await bench.complete([(_A, _B, bench.write(1, stalled))])
        data_credits = bench.egress[_B.station].model.returners[ORIG_DATA]
        data_credits.withheld = 1
        bench.arrivals.clear()
        await bench.send([(_A, _B, bench.write(4, stalled))])
        await bench.until(lambda: bench.arrivals)
        await bench.send((_A, _B, bench.write(4, other)) for _ in range(2))
        # A design that spends the pool first has left the other VC only its own credits.
        if not await bench.within(lambda: len(bench.arrivals) >= 3, 64):
            data_credits.withheld = 0
            await bench.drain()
            continue
        await bench.quiet(8)
        await bench.send([(_A, _B, bench.write(1, stalled))])
        await bench.quiet(24)
        await bench.send(_reads(bench, _B, 1, other))
        has_passed = await bench.within(lambda: len(bench.arrivals) > 3)
        expected = f"a Read on VC {other} passes a write on VC {stalled}, as independent_vcs claims"
        bench.expect(_ELSEWHERE, has_passed, expected, "it still waits")
        data_credits.withheld = 0
        await bench.drain()
