"""Traffic through a TL, which the checkers and the scoreboard judge."""

from dataclasses import replace
from itertools import cycle, product
from typing import Any

from ualink.binding.description import TL_ROLES
from ualink.conformance.case import case
from ualink.conformance.tl.bench import INBOUND, OUTBOUND, TlBench
from ualink.conformance.tl.scenes import (
    LEAST_GRANT,
    both_ways,
    release_a_backlog,
    reset_for_backlogs,
    small_transfers,
)
from ualink.conformance.tl.terms import Terms
from ualink.conformance.upli.bench import PLAIN
from ualink.protocol.tl.models import Grant, Packing
from ualink.protocol.upli import Request
from ualink.protocol.upli.encodings import VENDOR_READS

EVERY_COMMAND = ("atomic", "nop", "key-roll", "vendor")

_NEED_CACHES = (
    *("TL.creq-cache-hit", "TL.creq-cmd-legal", "TL.creq-no-256-crossing", "TL.creq-layout"),
    *("TL.creq-metadata-bit2", "TL.creq-rx-address", "TL.creq-rx-implied-signals"),
    *("TL.cache-lockstep", "TL.cache-index-to-switch", "TL.cache-index-to-accelerator"),
)
_NEED_AUTH = (
    *("TL.auth-tags-same-flit", "TL.auth-no-tags-when-unneeded", "TL.auth-max-four"),
    *("TL.auth-swap-no-commands", "TL.auth-tag-order", "TL.auth-unused-tag-zero"),
    *("TL.auth-no-message-in-tag-slot", "TL.poison-rx-zero-data"),
)


def _note_what_cannot_apply(bench: TlBench) -> None:
    facts = bench.design.tl
    if facts.cache_ways:
        bench.not_applicable("the design has address caches", "TL.cache-absent-uncompressed")
    else:
        bench.not_applicable("the design has no address caches", *_NEED_CACHES)
    if True not in facts.auth:
        bench.not_applicable("the design has no authentication", *_NEED_AUTH)


def _vary_the_answers(bench: TlBench) -> None:
    bench.device.error_chance = bench.device.poison_chance = 0.1
    bench.device.vendor_variety = bench.max_beats == 4


async def _varied_traffic(bench: TlBench, count: int) -> None:
    flows = bench.random_flows(count, commands=EVERY_COMMAND)
    for _, request in flows:
        request.data = [b._replace(poisoned=bench.random.random() < 0.07) for b in request.data]
    await bench.complete(flows)


@case(roles=TL_ROLES, tour=True)
async def every_command_both_ways(bench: TlBench) -> None:
    """Messages, vendor commands, errors, poison and single beats, in each of the design's modes."""
    _note_what_cannot_apply(bench)
    facts = bench.design.tl
    for device, auth in product(facts.device, facts.auth):
        await bench.reset(replace(PLAIN, single_beat_chance=0.4), terms=Terms(device, auth))
        _vary_the_answers(bench)
        await _varied_traffic(bench, 120)


def _awkward_terms(bench: TlBench) -> dict[str, Any]:
    random = bench.random
    packing = Packing(
        compress_requests=0.8,
        compress_responses=0.6,
        whimsical_cache=True,
        pool_chance=random.random(),
        scatter=True,
        lone_credits=random.random() < 0.3,
        messages_in_payloads=0.1,
        messages_in_control_slots=0.1,
        messages_in_swaps=0.1,
        junk_in_pool_vcs=True,
        junk_in_messages=True,
        junk_in_poison=True,
    )
    grants = [LEAST_GRANT, Grant.alike(0, 0, 1, 4), Grant.alike(3, 6, 2, 5), Grant()]
    grants.append(Grant(response_data=(0,) * 5, shared_data=True))
    return {
        "grant": random.choice(grants),
        "packing": packing,
        "gap_chance": random.choice((0, 0.3)),
        "stall_chance": random.choice((0, 0.3, 0.6)),
        "strict": random.random() < 0.5,
    }


@case(roles=TL_ROLES, tour=True)
async def awkward_link_partner(bench: TlBench) -> None:
    """Random traffic with a partner that packs, paces and grants as oddly as the rules allow."""
    facts, random = bench.design.tl, bench.random
    modes = [*product(facts.device, facts.auth, facts.shared_data or [None])]
    random.shuffle(modes)
    behaviour = replace(PLAIN, single_beat_chance=0.4, response_delay=(0, 20))
    for _, mode, ports in zip(range(8), cycle(modes), cycle(bench.design.port_counts)):
        await bench.reset(behaviour, ports=ports, terms=Terms(*mode, **_awkward_terms(bench)))
        _vary_the_answers(bench)
        await _varied_traffic(bench, 50)


@case(roles=TL_ROLES, rules=["UPLI.stack-link-symmetric"])
async def requests_from_either_end(bench: TlBench) -> None:
    """Requests start at the design's end of the link, and then at the partner's."""
    await bench.reset()
    await bench.complete(bench.random_flows(10, directions=[OUTBOUND]))
    with bench.probing("UPLI.stack-link-symmetric", "Requests from the other end of the link"):
        await bench.complete(bench.random_flows(10, directions=[INBOUND]))


@case(roles=TL_ROLES, rules=["TL.rsp-src-accurate-or-zero"])
async def responses_keep_their_source(bench: TlBench) -> None:
    """With AuthTags on, no Response loses the ID by which its receiver picks a key (9.5)."""
    facts = bench.design.tl
    await bench.require(
        facts.keeps_source_id and True in facts.auth, "tl.keeps_source_id is not set"
    )
    await bench.reset(replace(PLAIN, single_beat_chance=0.4), terms=Terms(auth=True))
    for done in await bench.complete(bench.random_flows(24)):
        assert done.response
        due, found = done.request.dst, done.response.src
        expected = f"source ID {due} (tl.keeps_source_id)"
        bench.expect("TL.rsp-src-accurate-or-zero", found == due, expected, f"{found}", [done])


@case(roles=TL_ROLES, rules=["TL.no-data-without-payload"])
async def lengths_without_payload(bench: TlBench) -> None:
    """Long Reads, and vendor reads with a NUMBEATS, each just ahead of a write."""

    def before_writes(requests: list[Request]) -> list[Request]:
        return [each for request in requests for each in (request, bench.write())]

    def vendor_read(num_beats: int) -> Request:
        return replace(Request.vendor(bench.random.choice(VENDOR_READS)), num_beats=num_beats)

    await bench.reset()
    await bench.complete(both_ways(bench, before_writes([bench.read(), vendor_read(0)] * 2)))
    with bench.probing("TL.no-data-without-payload", "reads whose LEN or NUMBEATS is not 0"):
        reads = [*map(bench.read, (2, 3, 4)), *map(vendor_read, (1, 2, 3))]
        await bench.complete(both_ways(bench, before_writes(reads)))


@case(
    roles=TL_ROLES,
    rules=["TL.request-rate-limit", "TL.response-rate-limit", "TL.fc-one-per-account"],
    tour=True,
)
async def backlog_released_at_once(bench: TlBench) -> None:
    """Let short fields pile up in the design, and then give it the credits for them all."""
    for auth in bench.design.tl.auth:
        await reset_for_backlogs(bench, Terms(auth=auth, compress_with_auth=True))
        for compressible in (True, False):
            bench.device.error_chance = 0 if compressible else 0.5
            await release_a_backlog(bench, small_transfers(bench, 48, compressible=compressible))
