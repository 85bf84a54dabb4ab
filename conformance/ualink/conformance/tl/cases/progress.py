"""No stream blocks or starves another (2.7.8), which 10.4 and 10.5 spell out for a Switch."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from itertools import permutations

from ualink.binding.description import TL_ROLES, Role
from ualink.conformance.case import case
from ualink.conformance.tl.bench import TlBench
from ualink.conformance.tl.scenes import all_released, inbound, outbound
from ualink.conformance.tl.terms import Terms
from ualink.conformance.tl.traffic import Flow
from ualink.conformance.upli.bench import LEAST_CREDIT
from ualink.protocol.tl import Carrier
from ualink.protocol.tl.credits import REQUEST_CMD, Account
from ualink.protocol.tl.models import Grant
from ualink.protocol.upli import Request

_NEVER_BLOCKED = "UPLI.rsp-never-blocked"
_BETWEEN_CLASSES = "SW.no-starvation-requests-vs-responses"
_ELSEWHERE = "SW.no-starvation-elsewhere"
_REQUESTS, _READS, _WRITES = "Requests", "Read Responses", "Write Responses"
_NOTHING = 0, 0, 0, 0, 0


async def _reset_as_a_switch(bench: TlBench, terms: Terms) -> None:
    await bench.require("switch" in bench.design.tl.device, "the design is only for an Accelerator")
    await bench.reset(terms=replace(terms, device="switch"))
    await all_released(bench)


async def _expect_answered(bench: TlBench, rule: str, flows: Sequence[Flow], when: str) -> None:
    sent = await bench.send(flows)
    answered = await bench.within(lambda: all(each.response for each in sent))
    bench.expect(rule, answered, f"a Response to each Request, {when}", "one never arrived", sent)


@case(roles=TL_ROLES, rules=[_NEVER_BLOCKED])
async def responses_cross_a_tl_past_requests(bench: TlBench) -> None:
    """Requests wait for credits on their way to the link, and then on their way to UPLI."""

    def few() -> list[Request]:
        return [make(1 + n) for n in range(2) for make in (bench.read, bench.write)]

    await bench.reset(terms=Terms(grant=Grant(request_cmd=_NOTHING)))
    await bench.send(outbound(bench, few()))
    await bench.quiet(16)
    await _expect_answered(bench, _NEVER_BLOCKED, inbound(bench, few()), "with no Request credit")
    await bench.reset(LEAST_CREDIT)
    await all_released(bench)
    bench.withhold_credits([bench.egress])
    # With Shared Data Buffers, it is for the sender to leave room for Responses.
    stalled = [each for each in few() if not (each.data and bench.stream().shared_data)]
    await bench.send(inbound(bench, stalled))
    await bench.quiet(16)
    await _expect_answered(bench, _NEVER_BLOCKED, outbound(bench, few()), "with no Req credit")
    bench.withhold_credits([bench.egress], 0)


@case(
    roles=[Role.TL],
    rules=["SW.requests-never-block-responses", "SW.responses-do-not-block-requests"],
)
async def one_class_floods_a_shared_pool(bench: TlBench) -> None:
    """A partner with Shared Data Buffers keeps all of one class. A beat of the other must pass."""
    for pools in (16, 0), (0, 12), (10, 10):
        requests, responses = ((count, 0, 0, 0, 0) for count in pools)
        grant = Grant(request_data=requests, response_data=responses, shared_data=True)
        await _reset_as_a_switch(bench, Terms(grant=grant))
        end, count = bench.partner.ends[0], sum(pools) + 2
        await bench.exercise(16)
        for of_requests in True, False, True:
            end.withholds_credits = True
            writes = outbound(bench, [bench.write() for _ in range(count if of_requests else 1)])
            reads = inbound(bench, [bench.read() for _ in range(1 if of_requests else count)])
            await bench.send(writes if of_requests else reads)
            await bench.quiet(24)
            if of_requests:
                rule, flows, kept = "SW.requests-never-block-responses", reads, _REQUESTS
            else:
                rule, flows, kept = "SW.responses-do-not-block-requests", writes, _READS
            # A design that grants few credits could not be sent the last Request.
            if not end.unsent:
                await _expect_answered(bench, rule, flows, f"while the partner keeps {kept}")
            end.withholds_credits = False
            await bench.drain()


async def _await_arrivals(bench: TlBench, count: int) -> None:
    await bench.until(lambda: len(bench.arrivals) == count)


def _stream_of(carrier: Carrier) -> str:
    if isinstance(carrier.transfer, Request):
        return _REQUESTS
    return _READS if carrier.transfer.data else _WRITES


def _expect_turns(bench: TlBench, streams: Sequence[str]) -> None:
    """Each stream waits from the start until its last field has gone."""
    limit = bench.design.limits.passed_over
    for waiting, served in permutations(Counter(streams), 2):
        turns = "".join("|."[each == served] for each in streams if each in (waiting, served))
        longest = max(map(len, turns.split("|")[:-1]))
        rule = _BETWEEN_CLASSES if _REQUESTS in (waiting, served) else _ELSEWHERE
        expected = f"a turn for {waiting} after at most {limit} {served} (limits.passed_over)"
        bench.expect(rule, longest <= limit, expected, f"{longest} went in a row")


@case(roles=[Role.TL], rules=[_BETWEEN_CLASSES, _ELSEWHERE])
async def streams_contend_for_a_slow_link(bench: TlBench) -> None:
    """Writes, Read Responses and Write Responses all wait, with credits to spare, in each form."""
    count = bench.design.limits.passed_over + 24
    # A Write Response can open a way for the others, so the last round has none.
    both = bench.read, bench.write
    for is_short, makers in (True, both), (False, both), (False, both[:1]):
        await _reset_as_a_switch(bench, Terms(grant=Grant.alike(64, 128), stall_chance=0.3))
        bench.device.error_chance = not is_short
        bench.egress.model.paused = True
        asked = [make() for _ in range(count) for make in makers]
        await bench.send(inbound(bench, asked))
        await _await_arrivals(bench, len(asked))
        bench.egress.model.paused, since = False, len(bench.transmitted)
        writes = [replace(bench.write(), metadata=0x80 * (not is_short)) for _ in range(count)]
        # With no credits to return meanwhile, the design leaves no gap for a short field.
        bench.partner.paused = True
        await bench.send(outbound(bench, writes))
        await bench.until(lambda: len(bench.partner.arrivals) == count)
        bench.partner.paused = False
        await bench.drain()
        carriers = [carrier for found in bench.transmitted[since:] for carrier in found.carriers]
        _expect_turns(bench, [*map(_stream_of, carriers)])


@case(roles=[Role.TL], rules=["SW.directions-independent"])
async def credits_return_on_a_full_link(bench: TlBench) -> None:
    """Uncompressed Writes could fill every sector, while the partner needs its credits back."""
    limit = bench.design.limits.passed_over
    await _reset_as_a_switch(bench, Terms(grant=Grant.alike(64, 128)))
    end, granted = bench.partner.ends[0], bench.stream().granted
    bench.partner.paused = bench.egress.model.paused = True
    writes = [replace(bench.write(), metadata=0x80) for _ in range(2 * limit + 120)]
    await bench.send(outbound(bench, writes))
    await bench.until(lambda: len(bench.partner.arrivals) > 16)
    count = granted[Account(REQUEST_CMD)] + granted[Account(REQUEST_CMD, bench.vcs[0])] + 1
    await bench.send(inbound(bench, [bench.read(vc=bench.vcs[0]) for _ in range(min(count, 300))]))
    await bench.until(lambda: end.queued[0] <= 1)
    since = len(bench.transmitted)
    await bench.until(lambda: not end.unsent)
    halves = sum(bool(found.carriers) for found in bench.transmitted[since:])
    expected = f"a Request credit back within {limit} Control Half-Flits (limits.passed_over)"
    bench.expect("SW.directions-independent", halves <= limit, expected, f"it took {halves}")
    bench.partner.paused = bench.egress.model.paused = False
