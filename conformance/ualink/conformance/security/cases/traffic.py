"""Legal traffic, which must be hidden on its way and whole when it arrives."""

from dataclasses import replace
from itertools import permutations

from ualink.conformance.case import case
from ualink.conformance.security.bench import A, B, C, SecurityBench
from ualink.conformance.security.scenes import (
    READS,
    REQUESTS,
    SECURITY,
    WRITES,
    carry,
    control,
    long_write,
    offer,
    read,
    write,
)
from ualink.conformance.upli.bench import LEAST_CREDIT, PLAIN
from ualink.protocol.security.checks.exact import PROFILE_RULES
from ualink.protocol.security.checks.secrecy import SAMPLES
from ualink.protocol.security.terms import Stream, is_isolate
from ualink.protocol.tl.transfers import ResponsePart, Transfer
from ualink.protocol.upli import Request
from ualink.protocol.upli.encodings import ATOMIC_R, ISOLATE, REGION_BYTES

_HIDDEN = "SEC.req-encrypted-fields", "SEC.rsp-encrypted-fields", "SEC.data-encrypted"
_OF_A_NEW_KEY = "SEC.iv-zero-on-new-key", "SEC.kdf-context"
_UNTIDY = replace(PLAIN, response_delay=(0, 40), single_beat_chance=0.5, idle_chance=0.2)


@case(
    roles=SECURITY,
    rules=[
        *("SEC.round-trip", "SEC.all-traffic-protected", "SEC.byte-enables-encrypted", *_HIDDEN),
        *[rule for rule in PROFILE_RULES if rule not in _OF_A_NEW_KEY],
    ],
    tour=True,
)
async def plain_protected_traffic(bench: SecurityBench) -> None:
    """Every command, both ways, until each encrypted bit has been seen to change."""
    await bench.start()
    generator = bench.generator()
    returning = replace(generator.atomic(bench.region()), cmd=ATOMIC_R)
    for request in read(bench), write(bench), generator.write_full(bench.region()), returning:
        bench.request(A, B, request)
        await bench.drain()
    bench.device.error_chance, bench.device.vendor_variety = 0.1, True
    for _ in range(SAMPLES):
        bench.request(A, B, generator.write(bench.region()))
        bench.request(B, A, generator.read(bench.region()))
    await bench.exercise(60)


@case(roles=SECURITY, rules=["SEC.round-trip"])
async def protected_traffic_under_pressure(bench: SecurityBench) -> None:
    """Three blocks, with few credits, late refunds and Read Responses in single beats."""
    for behaviour in _UNTIDY, replace(LEAST_CREDIT, refund_delay=(0, 20), junk_fields=True):
        await bench.start(bench.plan(3), behaviour=behaviour)
        await bench.exercise(48)


@case(roles=SECURITY, rules=["SEC.state-per-peer-stream"])
async def streams_and_peers_keep_their_own_counts(bench: SecurityBench) -> None:
    """Streams overtake each other, among peers whose IDs differ in a single bit."""
    await control(bench)
    random, top = bench.random, bench.facts.accelerators.bit_length() - 2
    with bench.probing("SEC.state-per-peer-stream", "other streams and peers in between"):
        for bit in top, random.randrange(top):
            near = random.randrange(1 << top)
            twins = near, near ^ 1 << bit
            other = random.choice([n for n in range(bench.facts.accelerators) if n not in twins])
            plan = bench.plan(3)
            for number, keying in enumerate(plan.values()):
                keying.expire(3 + number)
            await bench.start(plan, ids=[other, *twins])
            bench.fabric.delay = 0, 60
            await carry(bench, (A, C, REQUESTS), 3)
            await bench.exercise(48)


@case(roles=SECURITY, rules=["SEC.unauthenticated-fields"])
async def a_switch_may_change_the_vc(bench: SecurityBench) -> None:
    """Each VC becomes another between the blocks, and either kind of credit pays for it."""
    await control(bench)
    await bench.require(len(bench.vcs) > 1, "the design has credits for only one VC")
    with bench.probing("SEC.unauthenticated-fields", "a change of VC and Pool on the way"):
        await bench.start()
        other = dict(zip(bench.vcs, reversed(bench.vcs), strict=True))

        def moved(sealed: Transfer) -> list[Transfer]:
            return [replace(sealed, vc=other.get(sealed.vc, sealed.vc))]

        paths = [(src, dst, stream) for src, dst in permutations((A, B)) for stream in Stream]
        bench.fabric.meddlers = dict.fromkeys(paths, moved)
        await bench.exercise(30)


def poisoned(request: Request, mask: int) -> Request:
    beats = [beat._replace(poisoned=bool(mask >> at & 1)) for at, beat in enumerate(request.data)]
    return replace(request, data=beats)


@case(roles=SECURITY, rules=["SEC.poison-skipped", "SEC.poison-zero-at-source"])
async def poison_crosses_unencrypted(bench: SecurityBench) -> None:
    """Every pattern of poisoned beats, whose data must leave as zeros and stay so."""
    await control(bench)
    # The scoreboard names a sender's mistakes itself, so only their arrival is a probe.
    bench.fabric.held |= {(A, B, REQUESTS), (A, B, READS)}
    bench.device.poison_chance, masks = 0.4, range(1, 16)
    due = {path: len(bench.sent[path]) + len(masks) for path in bench.fabric.held}
    for mask in masks:
        whole = Request.write_full(bench.region(), bench.random.randbytes(REGION_BYTES))
        bench.request(A, B, poisoned(whole if mask % 2 else long_write(bench), mask))
        bench.request(B, A, read(bench, REGION_BYTES))
    await bench.within(lambda: all(len(bench.sent[path]) >= due[path] for path in due))
    with bench.probing("SEC.poison-skipped", "poisoned beats"):
        bench.fabric.held.clear()
        await bench.drain()
    arrived = [each for stream in (REQUESTS, READS) for each in bench.released[B, stream]]
    garbled = [each for each in arrived if any(b.poisoned and b.data for b in each.data)]
    expected = "zeros in each poisoned beat, since decryption skips it"
    bench.expect("SEC.poison-skipped", not garbled, expected, "other data", garbled[:1])


@case(roles=SECURITY, rules=["SEC.isolate-bypass"])
async def isolate_passes_unchecked(bench: SecurityBench) -> None:
    """An ISOLATE Response overtakes Write Responses, which must still decrypt."""
    await control(bench)
    path, released = (A, B, WRITES), bench.released[B, WRITES]
    with bench.probing("SEC.isolate-bypass", "an ISOLATE Response"):
        bench.fabric.held.add(path)
        await offer(bench, path, 3)
        bench.deliver(B, ResponsePart(ISOLATE, bench.ids[A], bench.ids[B], vc=bench.vcs[0]))
        is_passed_on = await bench.within(lambda: any(map(is_isolate, released)))
        bench.expect("SEC.isolate-bypass", is_passed_on, "ISOLATE passed on", "it did not come")
        bench.fabric.held.clear()
        await bench.until(lambda: not any(bench.scoreboard.owed()))
