"""Losslessness, independence and fairness (10.3 to 10.5)."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from itertools import pairwise

from ualink.binding import Role
from ualink.conformance.case import case
from ualink.conformance.switch.bench import SwitchBench
from ualink.conformance.switch.routing import Flow
from ualink.conformance.upli.bench import LEAST_CREDIT
from ualink.protocol.switch import SwitchPort
from ualink.protocol.upli import Side, Transaction
from ualink.protocol.wording import counted

_SWITCH = [Role.SWITCH_CORE]
_A, _B, _C, _D = (SwitchPort(station) for station in range(4))


async def _start_with_little_credit(bench: SwitchBench) -> None:
    await bench.reset(LEAST_CREDIT)
    await bench.exercise(4)


async def _jam(bench: SwitchBench, at: SwitchPort, to: SwitchPort, *, responses: bool) -> None:
    """Fill the way from one port to another, with Requests or with Responses, until it backs up."""
    receiver, sender = (bench.ingress, bench.egress) if responses else (bench.egress, bench.ingress)
    bench.withhold_credits([receiver[to.station]])
    for _ in range(16):
        await bench.send(bench.mixed(to, at, 40) if responses else bench.mixed(at, to, 40))
        await bench.quiet(30)
        if sender[at.station].model.unsent:
            break


async def _expect_through(
    bench: SwitchBench,
    rule: str,
    path: tuple[SwitchPort, SwitchPort],
    despite: str,
    *,
    rule_for_responses: str | None = None,
) -> None:
    """Requests must cross meanwhile. So must their Responses, if a rule is given for them."""
    at, to = path
    # More than the initial credits pay for, so that the Switch has to return some as well.
    count = 8 + max(
        bench.granted(bench.ingress[at.station]), bench.granted(bench.egress[to.station])
    )
    already = len(bench.arrivals)
    sent = await bench.send(bench.mixed(at, to, count))

    def undelivered() -> list[Transaction]:
        arrived = {request.addr for request in bench.arrivals[already:]}
        return [transaction for transaction in sent if transaction.request.addr not in arrived]

    def unanswered() -> list[Transaction]:
        return [transaction for transaction in sent if not transaction.response]

    async def expect_none(rule: str, waiting: Callable[[], list[Transaction]], what: str) -> None:
        await bench.within(lambda: not waiting())
        left = waiting()
        actual = f"{len(left)} of {count} still waiting"
        bench.expect(rule, not left, f"{what}, although {despite}", actual, left[:4])

    await expect_none(rule, undelivered, f"Requests from {at} to {to}")
    if rule_for_responses:
        await expect_none(rule_for_responses, unanswered, f"Responses from {to} to {at}")


async def _release(bench: SwitchBench) -> None:
    bench.withhold_credits(bench.agents, 0)
    await bench.drain()


@case(roles=_SWITCH, rules=["SW.no-overflow-drop"], tour=True)
async def all_ports_flood_one(bench: SwitchBench) -> None:
    """Overload one port with Requests and Responses, through a long stall and while it is slow."""
    await _start_with_little_credit(bench)
    with bench.probing("SW.no-overflow-drop", "an overloaded egress port"):
        await _jam(bench, _A, _B, responses=False)
        await _jam(bench, _A, _B, responses=True)
        for at in bench.switch_ports[1:4]:
            await bench.send(bench.mixed(at, _B, 40))
        await bench.quiet(bench.design.limits.stall_cycles)
        await _release(bench)


@case(roles=_SWITCH, rules=["SW.port-pairs-independent", "RAS.node-error-contained"], tour=True)
async def other_pairs_flow_past_a_stall(bench: SwitchBench) -> None:
    """Two stations stall each other, and then one of them dies. The others must not notice."""
    await bench.require(bench.design.stations >= 4, "it takes four stations")
    for responses in (False, True):
        await _start_with_little_credit(bench)
        await _jam(bench, _A, _B, responses=responses)
        despite = f"{'Responses' if responses else 'Requests'} from {_A} to {_B} are stalled"
        rule = "SW.port-pairs-independent"
        for path in ((_C, _D), (_D, _C)):
            await _expect_through(bench, rule, path, despite, rule_for_responses=rule)
        await _release(bench)
    await _jam(bench, _A, _B, responses=False)
    await _jam(bench, _A, _B, responses=True)
    rule, despite = "RAS.node-error-contained", f"the node at {_B} has stopped altogether"
    await _expect_through(bench, rule, (_C, _D), despite, rule_for_responses=rule)
    await _release(bench)


@case(roles=_SWITCH, rules=["SW.requests-never-block-responses"], tour=True)
async def responses_pass_stalled_requests(bench: SwitchBench) -> None:
    """Requests from one port to another are stuck, and Responses must go the same way."""
    await _start_with_little_credit(bench)
    await _jam(bench, _A, _B, responses=False)
    await _expect_through(
        bench,
        "SW.directions-independent",
        (_B, _A),
        f"Requests from {_A} to {_B} are stalled",
        rule_for_responses="SW.requests-never-block-responses",
    )
    await _release(bench)


@case(roles=_SWITCH, rules=["SW.responses-do-not-block-requests"])
async def requests_pass_stalled_responses(bench: SwitchBench) -> None:
    """Responses from one port to another are stuck, and Requests must go the same way."""
    await _start_with_little_credit(bench)
    await _jam(bench, _A, _B, responses=True)
    despite = f"Responses from {_A} to {_B} are stalled"
    await _expect_through(bench, "SW.responses-do-not-block-requests", (_A, _B), despite)
    await _release(bench)


@case(roles=_SWITCH, rules=["SW.directions-independent"])
async def each_direction_flows_alone(bench: SwitchBench) -> None:
    """Jam the way from one port to another. Traffic the other way must flow at both."""
    await bench.require(bench.design.stations >= 3, "it takes three stations")
    await _start_with_little_credit(bench)
    await _jam(bench, _A, _B, responses=False)
    for path, despite in (
        ((_B, _C), f"no Request can leave at {_B}"),
        ((_C, _A), f"the Requests that enter at {_A} are backed up"),
    ):
        await _expect_through(bench, "SW.directions-independent", path, despite)
    await _release(bench)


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


async def _expect_fairness(
    bench: SwitchBench, rule: str, contenders: Sequence[Sequence[Flow]]
) -> None:
    """The Requests of all contenders queue for one slow port at once."""
    await bench.complete(flow for flows in zip(*contenders, strict=True) for flow in flows)
    port_of = {accelerator_id: port for port, accelerator_id in bench.ids.items()}
    _expect_turns(bench, rule, "Requests", [port_of[request.src] for request in bench.arrivals])


async def _slow_egress(
    bench: SwitchBench, ports: int | None = None, receiver: Side = Side.COMPLETER
) -> int:
    """Returns how many Requests each contender needs, to outlast the limit."""
    await bench.reset(replace(LEAST_CREDIT, refund_delay=(4, 4)), ports=ports, only=receiver)
    return bench.design.limits.passed_over + 20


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
        sent = await bench.complete((_B, to, make(beats)) for to in targets)
        answers = sorted(zip((t.answered_at or 0 for t in sent), targets, strict=True))
        _expect_turns(bench, "SW.no-starvation-among-stations", what, [at for _, at in answers])


@case(roles=_SWITCH, rules=["SW.no-starvation-elsewhere"])
async def long_writes_contend_with_reads(bench: SwitchBench) -> None:
    """Writes that need four credits at once, on the last VC, against Reads on the first."""
    count = await _slow_egress(bench)
    reads = [(_A, _B, bench.read(vc=bench.vcs[0])) for _ in range(count)]
    writes = [(_B, _B, bench.write(bench.max_beats, bench.vcs[-1])) for _ in range(count)]
    await _expect_fairness(bench, "SW.no-starvation-elsewhere", [reads, writes])
