"""Losslessness and independence (10.3, 10.4)."""

from collections.abc import Callable

from ualink.binding import Role
from ualink.conformance.case import case
from ualink.conformance.switch.bench import SwitchBench
from ualink.conformance.upli.bench import LEAST_CREDIT
from ualink.protocol.switch import SwitchPort
from ualink.protocol.upli import Transaction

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
