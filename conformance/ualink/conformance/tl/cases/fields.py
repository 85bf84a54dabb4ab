"""Every legal way to fill a Control Half-Flit (5.1.1, 5.7)."""

from dataclasses import replace

from ualink.binding.description import TL_ROLES
from ualink.conformance.case import case
from ualink.conformance.tl.bench import TlBench
from ualink.conformance.tl.scenes import (
    ONE_AT_A_TIME,
    answers_kept_back,
    credits_for,
    dictate,
    inbound,
    outbound,
    request_field,
)
from ualink.conformance.tl.terms import Terms
from ualink.protocol.tl import Carrier, FieldType
from ualink.protocol.tl.checks.control import split
from ualink.protocol.tl.credits import CreditClass
from ualink.protocol.tl.flits import REQUEST_ALLOWANCE, RESPONSE_ALLOWANCE, SECTORS
from ualink.protocol.tl.layouts import (
    CREQ,
    CRSP_MULTI,
    CRSP_SINGLE,
    FIELD_SECTORS,
    FLOW_CONTROL,
    UREQ,
    URSP,
)
from ualink.protocol.tl.models import Packing
from ualink.protocol.upli import Request

_SCATTERED = Packing(0.8, 0.7, pool_chance=0.5, scatter=True)
_MOST_ROUNDS = 20


def _sectors(ftype: FieldType) -> range:
    return range(0, SECTORS, FIELD_SECTORS[ftype])


def _places_used(bench: TlBench) -> set[tuple[int, int]]:
    controls = [f.flit.lower for f in bench.received if f.carriers or f.credits]
    return {(ftype, sector) for half in controls for sector, ftype, _ in split(half).fields}


async def _each_field_alone(bench: TlBench) -> None:
    has_cache = bench.design.tl.cache_ways > 0
    for sector in _sectors(UREQ):
        dictate(bench, request_field(bench, bench.write(), sector=sector, load=has_cache))
    for sector in _sectors(CREQ) if has_cache else ():
        for request in bench.read(2), bench.write():
            dictate(bench, request_field(bench, request, sector=sector, hit=True))
    await bench.drain()
    longest = min(bench.partner.longest_response, 3)
    for ftype, requests in (
        (URSP, [bench.write(), bench.read(), bench.read(longest)]),
        (CRSP_SINGLE, [bench.read()]),
        (CRSP_MULTI, [bench.write(), bench.read(), bench.read(longest)]),
    ):
        sectors = [sector for sector in _sectors(ftype) for _ in requests]
        answers = await answers_kept_back(bench, requests * len(_sectors(ftype)))
        for sector, part in zip(sectors, answers, strict=True):
            dictate(bench, Carrier(ftype, part, sector=sector))
        await bench.drain()


@case(roles=TL_ROLES, rules=["TL.rx-any-field-mix"], tour=True)
async def every_field_in_every_sector(bench: TlBench) -> None:
    """Each type of field alone in each of its sectors, and then crowds of them in any order."""
    await bench.reset(terms=Terms(caps=ONE_AT_A_TIME))
    await bench.exercise(20)
    with bench.probing("TL.rx-any-field-mix", "fields in other sectors and in other company"):
        await bench.reset(terms=Terms(packing=_SCATTERED))
        await _each_field_alone(bench)
        wanted = {(FLOW_CONTROL, sector) for sector in range(SECTORS)}
        for round_number in range(_MOST_ROUNDS):
            if round_number > 1 and wanted <= _places_used(bench):
                break
            flows = bench.random_flows(30)
            await _answers_in_a_crowd(bench)
            await bench.complete(flows)
        assert wanted <= _places_used(bench), "credits never came in every sector"


async def _answers_in_a_crowd(bench: TlBench) -> None:
    """The partner queues Responses of both kinds at once, so they meet the next Requests."""
    makers = bench.read, bench.write, bench.write
    requests = [bench.random.choice(makers)() for _ in range(16)]
    for part in await answers_kept_back(bench, requests):
        bench.partner.ends[0].submit(part)


async def _leave_a_gap(bench: TlBench) -> None:
    await bench.cycles(REQUEST_ALLOWANCE * bench.design.tl.flit_interval)


def _met_the_limit(bench: TlBench, since: int, limit: int, *, of_requests: bool) -> bool:
    """Whether the allowance was used up, and then one more came in each of four flits."""
    allowance, run = limit, 0
    for found in bench.received[since:]:
        sent = sum(isinstance(c.transfer, Request) == of_requests for c in found.carriers)
        run = run + 1 if sent == allowance else 0
        allowance = min(limit, allowance - sent + 1)
        if run > 4:
            return True
    return False


@case(roles=TL_ROLES, rules=["TL.rx-absorbs-request-rate"])
async def requests_at_the_rate_limit(bench: TlBench) -> None:
    """Four Requests in one flit, and then one in every flit, short or long."""

    def reads() -> list[Request]:
        long_ones = [replace(bench.read(), metadata=0x80 * (n % 4 < 3)) for n in range(16)]
        return [*[bench.read() for _ in range(REQUEST_ALLOWANCE)], *long_ones]

    await bench.reset()
    for flow in inbound(bench, reads()):
        await bench.send([flow])
        await _leave_a_gap(bench)
    await bench.drain()
    with bench.probing("TL.rx-absorbs-request-rate", "Requests at exactly the rate limit"):
        await bench.reset()
        await bench.complete(inbound(bench, [bench.read()]))
        since = len(bench.received)
        for _ in range(3):
            await bench.complete(inbound(bench, reads()))
            await _leave_a_gap(bench)
        met = _met_the_limit(bench, since, REQUEST_ALLOWANCE, of_requests=True)
        await bench.require(met, "the design grants too few credits for the rate limit to bind")


@case(roles=TL_ROLES, rules=["TL.rx-absorbs-response-rate"])
async def responses_at_the_rate_limit(bench: TlBench) -> None:
    """Eight Responses in one flit, and then one in every flit, short or long."""

    async def burst(*, gaps: bool = False) -> None:
        count = min(RESPONSE_ALLOWANCE + 16, credits_for(bench, CreditClass.RESPONSE_CMD))
        answers = await answers_kept_back(bench, [bench.write(full=True) for _ in range(count)])
        await bench.quiet(16)
        for number, part in enumerate(answers):
            is_long = number >= RESPONSE_ALLOWANCE and number % 4 < 3
            bench.partner.ends[0].submit(replace(part, status=2 * is_long))
            if gaps:
                await _leave_a_gap(bench)
        await bench.drain()

    await bench.reset()
    await burst(gaps=True)
    with bench.probing("TL.rx-absorbs-response-rate", "Responses at exactly the rate limit"):
        await bench.reset()
        for _ in range(3):
            await burst()
        met = _met_the_limit(bench, 0, RESPONSE_ALLOWANCE, of_requests=False)
        await bench.require(met, "the design grants too few credits for the rate limit to bind")


@case(roles=TL_ROLES, rules=["TL.first-half-is-control"])
async def reset_in_mid_payload(bench: TlBench) -> None:
    """Reset while the partner still owes data. Its next flit is control."""

    def owes_data() -> bool:
        return any(not f.completed and f.payload for f in bench.received[-1:])

    for _ in range(2):
        await bench.reset()
        await bench.exercise(8)
    with bench.probing("TL.first-half-is-control", "a reset in the middle of a payload"):
        interrupted = False
        for wait in range(4):
            await bench.send(inbound(bench, [bench.write(4) for _ in range(8)]))
            await bench.send(outbound(bench, [bench.write(4) for _ in range(8)]))
            await bench.cycles(3 * wait)
            # With credit for one Write at a time, a DL flit may bring each payload whole.
            if await bench.within(owes_data):
                interrupted = True
            else:
                await bench.drain()
            await bench.reset()
            await bench.exercise(8)
        await bench.require(interrupted, "every payload was sent whole, within one cycle")
