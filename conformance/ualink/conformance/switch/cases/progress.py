"""Independence, fairness and throughput (10.3 to 10.5, 10.9.3)."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise

from ualink.binding import Role
from ualink.conformance.case import case
from ualink.conformance.switch.bench import Flow, SwitchBench
from ualink.conformance.upli.bench import LEAST_CREDIT, PLAIN
from ualink.protocol.switch import SwitchPort
from ualink.protocol.upli import Side, Transaction

_SWITCH = [Role.SWITCH_CORE]
_A, _B, _C, _D = (SwitchPort(station) for station in range(4))
_LINE_RATE = 0.95


def _mixed(bench: SwitchBench, at: SwitchPort, to: SwitchPort, count: int) -> list[Flow]:
    makers = bench.read, bench.write
    return [(at, to, makers[n % 2](bench.random.randint(1, bench.max_beats))) for n in range(count)]


async def _start_with_little_credit(bench: SwitchBench) -> None:
    await bench.reset(LEAST_CREDIT)
    await bench.exercise(4)


async def _jam(bench: SwitchBench, at: SwitchPort, to: SwitchPort, *, responses: bool) -> None:
    """Fill the way from one port to another, with Requests or with Responses, until it backs up."""
    receiver, sender = (bench.ingress, bench.egress) if responses else (bench.egress, bench.ingress)
    bench.withhold_credits([receiver[to.station]])
    for _ in range(16):
        await bench.send(_mixed(bench, to, at, 40) if responses else _mixed(bench, at, to, 40))
        await bench.quiet(30)
        if sender[at.station].model.unsent:
            break


async def _expect_through(
    bench: SwitchBench, rule: str, flows: list[Flow], despite: str, *, answered: bool
) -> None:
    """The flows' Requests, and with `answered` their Responses too, must cross meanwhile."""
    sent, arrived_before = await bench.send(flows), len(bench.arrivals)

    def stuck() -> list[Transaction]:
        if answered:
            return [transaction for transaction in sent if not transaction.response]
        arrived = {request.addr for request in bench.arrivals[arrived_before:]}
        return [transaction for transaction in sent if transaction.request.addr not in arrived]

    await bench.within(lambda: not stuck())
    (at, to, _), left = flows[0], stuck()
    expected = f"traffic between {at} and {to}, although {despite}"
    bench.expect(rule, not left, expected, f"{len(left)} of {len(sent)} still wait", left[:4])


async def _release(bench: SwitchBench) -> None:
    bench.withhold_credits(bench.agents, 0)
    await bench.drain()


@case(roles=_SWITCH, rules=["SW.no-overflow-drop"], tour=True)
async def all_ports_flood_one(bench: SwitchBench) -> None:
    """Overload one egress port while it is stalled, and while it is slow."""
    await _start_with_little_credit(bench)
    with bench.probing("SW.no-overflow-drop", "an overloaded egress port"):
        await _jam(bench, _A, _B, responses=False)
        for at in bench.switch_ports[1:4]:
            await bench.send(_mixed(bench, at, _B, 40))
        await bench.quiet(30)
        await _release(bench)


@case(roles=_SWITCH, rules=["SW.port-pairs-independent", "RAS.node-error-contained"], tour=True)
async def other_pairs_flow_past_a_stall(bench: SwitchBench) -> None:
    """Two stations stall each other, and then one of them dies. The others must not notice."""
    await bench.require(bench.design.stations >= 4, "it takes four stations")
    for responses in (False, True):
        await _start_with_little_credit(bench)
        await _jam(bench, _A, _B, responses=responses)
        despite = f"{'Responses' if responses else 'Requests'} from {_A} to {_B} are stalled"
        for at, to in ((_C, _D), (_D, _C)):
            await _expect_through(
                bench,
                "SW.port-pairs-independent",
                _mixed(bench, at, to, 12),
                despite,
                answered=True,
            )
        await _release(bench)
    await _jam(bench, _A, _B, responses=False)
    bench.withhold_credits([bench.ingress[_B.station]])
    await bench.send(_mixed(bench, _B, _A, 40))
    await bench.quiet(30)
    despite = f"the node at {_B} has stopped altogether"
    await _expect_through(
        bench, "RAS.node-error-contained", _mixed(bench, _C, _D, 12), despite, answered=True
    )
    await _release(bench)


@case(roles=_SWITCH, rules=["SW.requests-never-block-responses"], tour=True)
async def responses_pass_stalled_requests(bench: SwitchBench) -> None:
    """Requests from one port to another are stuck, and Responses must go the same way."""
    await _start_with_little_credit(bench)
    await _jam(bench, _A, _B, responses=False)
    despite = f"Requests from {_A} to {_B} are stalled"
    await _expect_through(
        bench,
        "SW.requests-never-block-responses",
        _mixed(bench, _B, _A, 24),
        despite,
        answered=True,
    )
    await _release(bench)


@case(roles=_SWITCH, rules=["SW.responses-do-not-block-requests"])
async def requests_pass_stalled_responses(bench: SwitchBench) -> None:
    """Responses from one port to another are stuck, and Requests must go the same way."""
    await _start_with_little_credit(bench)
    await _jam(bench, _A, _B, responses=True)
    despite = f"Responses from {_A} to {_B} are stalled"
    await _expect_through(
        bench,
        "SW.responses-do-not-block-requests",
        _mixed(bench, _A, _B, 24),
        despite,
        answered=False,
    )
    await _release(bench)


@case(roles=_SWITCH, rules=["SW.directions-independent"])
async def each_direction_flows_alone(bench: SwitchBench) -> None:
    """Jam the way from one port to another. Traffic the other way must flow at both."""
    await bench.require(bench.design.stations >= 3, "it takes three stations")
    await _start_with_little_credit(bench)
    await _jam(bench, _A, _B, responses=False)
    for flow, despite in (
        ((_B, _C), f"nothing can leave at {_B}"),
        ((_C, _A), f"what enters at {_A} is backed up"),
    ):
        await _expect_through(
            bench, "SW.directions-independent", _mixed(bench, *flow, 24), despite, answered=False
        )
    await _release(bench)


async def _expect_fairness(
    bench: SwitchBench, rule: str, contenders: Sequence[Sequence[Flow]]
) -> None:
    """All queue for one slow port at once. None may be passed over too often in a row."""
    limit, already = bench.design.limits.passed_over, len(bench.arrivals)
    await bench.complete(flow for flows in zip(*contenders, strict=True) for flow in flows)
    order = [request.src for request in bench.arrivals[already:]]
    for at, to, _ in (flows[0] for flows in contenders):
        turns = [turn for turn, src in enumerate(order) if src == bench.ids[at]]
        longest = max(later - earlier - 1 for earlier, later in pairwise([-1, *turns]))
        bench.expect(
            rule,
            longest <= limit,
            f"a turn for {at} at {to} after at most {limit} of the others (limits.passed_over)",
            f"it was passed over {longest} times in a row",
        )


async def _slow_egress(bench: SwitchBench, ports: int | None = None) -> int:
    """Returns how many Requests each contender needs, to outlast the limit."""
    slow = replace(LEAST_CREDIT, refund_delay=(4, 4))
    await bench.reset(slow, ports=ports, only=Side.COMPLETER)
    return bench.design.limits.passed_over + 20


@case(roles=_SWITCH, rules=["SW.no-starvation-among-ports"])
async def ports_of_a_station_contend(bench: SwitchBench) -> None:
    """The first and the last port of one station keep asking for one slow port."""
    await bench.require(bench.most_ports > 1, "the design has one port to a station")
    count = await _slow_egress(bench, bench.most_ports)
    sources = _A, SwitchPort(0, bench.most_ports - 1)
    contenders = [[(at, _B, bench.read()) for _ in range(count)] for at in sources]
    await _expect_fairness(bench, "SW.no-starvation-among-ports", contenders)


@case(roles=_SWITCH, rules=["SW.no-starvation-among-stations"])
async def stations_contend(bench: SwitchBench) -> None:
    """The first, second and last stations keep asking for one slow port."""
    count = await _slow_egress(bench)
    sources = {_A, _B, SwitchPort(bench.design.stations - 1)}
    contenders = [[(at, _B, bench.read()) for _ in range(count)] for at in sorted(sources)]
    await _expect_fairness(bench, "SW.no-starvation-among-stations", contenders)


@case(roles=_SWITCH, rules=["SW.no-starvation-elsewhere"])
async def long_writes_contend_with_reads(bench: SwitchBench) -> None:
    """Writes that need four credits at once, on the last VC, against Reads on the first."""
    count = await _slow_egress(bench)
    reads = [(_A, _B, bench.read(vc=bench.vcs[0])) for _ in range(count)]
    writes = [(_B, _B, bench.write(bench.max_beats, bench.vcs[-1])) for _ in range(count)]
    await _expect_fairness(bench, "SW.no-starvation-elsewhere", [reads, writes])


async def _expect_line_rate(bench: SwitchBench, rule: str, ports: Sequence[SwitchPort]) -> None:
    """Each of these ports sends to the next, all at once: first writes, and then reads."""
    count, slot = 48 // bench.ports[0], bench.ports[0]
    for name, make in (("write", bench.write), ("read", bench.read)):
        pairs = list(pairwise([*ports, ports[0]]))
        sent = await bench.complete((at, to, make(4)) for _ in range(count) for at, to in pairs)
        # The Responses of a flow end its transfers, so their spacing is the flow's rate.
        ends = [
            sorted(t.answered_at or 0 for t in sent[n :: len(pairs)]) for n in range(len(pairs))
        ]
        rates = [4 * (count - 1) * slot / (times[-1] - times[0]) for times in ends]
        slowest = min(rates)
        bench.measure(f"{name} data beats a slot, slowest of {len(ports)} ports", slowest)
        expected = f"{_LINE_RATE} {name} data beats in each slot of every port, or more"
        bench.expect(
            rule,
            slowest >= _LINE_RATE,
            expected,
            f"{slowest:.2f} from {ports[rates.index(slowest)]}",
        )


@case(roles=_SWITCH, rules=["SW.line-rate-pairs"], tour=True)
async def permutation_at_line_rate(bench: SwitchBench) -> None:
    """256-byte transfers between a pair of ports, and then under a permutation of all."""
    await bench.reset(PLAIN)
    await _expect_line_rate(bench, "SW.line-rate-pairs", [_A, _B])
    await _expect_line_rate(
        bench,
        "SW.line-rate-pairs",
        bench.random.sample(bench.switch_ports, len(bench.switch_ports)),
    )


@case(roles=_SWITCH, rules=["SW.line-rate-groups"])
async def group_at_line_rate(bench: SwitchBench) -> None:
    """A permutation of 8 to 32 ports, in the widest bifurcation that has so many."""
    counts = [count for count in bench.design.port_counts if count * bench.design.stations >= 8]
    await bench.require(counts, "the design has fewer than eight ports")
    await bench.reset(PLAIN, ports=counts[0])
    ports = bench.switch_ports
    await _expect_line_rate(
        bench, "SW.line-rate-groups", bench.random.sample(ports, min(len(ports), 32))
    )
