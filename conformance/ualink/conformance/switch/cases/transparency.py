"""A Switch keeps no state, decodes no contents and keeps order (2.7.8, 2.7.9, 10.1, 10.6)."""

from dataclasses import replace
from functools import partial

from ualink.binding import Role
from ualink.conformance.case import case
from ualink.conformance.switch.bench import SwitchBench
from ualink.conformance.upli.bench import LEAST_CREDIT
from ualink.protocol.switch import SwitchPort
from ualink.protocol.upli import Command, Payload, Request, Response
from ualink.protocol.upli.encodings import (
    BEAT_BYTES,
    VENDOR_ATOMICS,
    VENDOR_COMMANDS,
    VENDOR_READS,
    VENDOR_WRITES,
)
from ualink.protocol.upli.models.completer import response_beats

_SWITCH = [Role.SWITCH_CORE]
_A, _B = SwitchPort(0), SwitchPort(1)


@case(
    roles=_SWITCH,
    rules=[
        "SW.contents-opaque",
        "UPLI.msg-beats-independent-of-addr",
        "UPLI.vendor-request-beats-by-numbeats",
        "UPLI.vendor-response-beats-by-numbeats",
        "UPLI.vendor-read-response-channel",
        "UPLI.vendor-write-response-channel",
        "UPLI.vendor-status-not-isolate",
    ],
    tour=True,
)
async def vendor_traffic(bench: SwitchBench) -> None:
    """Vendor commands and messages: first with honest lengths, then with ones that mislead."""
    await bench.reset()
    await bench.exercise(10)
    generator, random = bench.generator(), bench.random

    def honest(cmd: int) -> Request:
        request = generator.vendor(cmd)
        return replace(request, addr=bench.region(), length=16 * max(len(request.data), 1) - 1)

    def answer_with(status: int, request: Request) -> Response:
        return replace(bench.device(request), status=status)

    with bench.probing("SW.contents-opaque", "vendor commands, messages and statuses"):
        for status in range(15):
            bench.answer = partial(answer_with, status)
            cmds = [*sorted(VENDOR_COMMANDS), Command.MESSAGE][status % 3 :: 3]
            await bench.complete((_A, _B, honest(cmd)) for cmd in cmds)
    bench.answer = bench.device
    for rule, what, cmds in (
        ("UPLI.msg-beats-independent-of-addr", "messages", [Command.MESSAGE] * 16),
        (
            "UPLI.vendor-request-beats-by-numbeats",
            "vendor commands",
            [*VENDOR_WRITES, *VENDOR_ATOMICS] * 3,
        ),
    ):
        with bench.probing(rule, f"{what} whose ReqAddr and ReqLen suggest another length"):
            await bench.complete((_A, _B, generator.vendor(cmd)) for cmd in cmds)
    # With no credit to spare, a Switch that expects the wrong length waits too long or too little.
    await bench.reset(replace(LEAST_CREDIT, refund_delay=(3, 3)))
    await bench.complete((_A, _B, bench.read(beats)) for beats in (1, 2, 3, 4, 4))
    with bench.probing(
        "UPLI.vendor-response-beats-by-numbeats", "Responses of any length to vendor Reads"
    ):
        bench.device.vendor_variety = True
        reads = [
            replace(generator.vendor(cmd), num_beats=random.randrange(4))
            for cmd in [*VENDOR_READS] * 6
        ]
        await bench.complete((_A, _B, request) for request in reads)


@case(roles=_SWITCH, rules=["SW.stateless"])
async def strays_and_repeated_tags(bench: SwitchBench) -> None:
    """Responses to Requests that never were, and Requests that reuse an open tag."""
    await bench.reset()
    await bench.exercise(10)
    bench.excuse("UPLI.rdrsp-matches-open-request", "UPLI.wrrsp-matches-open-request")
    bench.excuse("UPLI.rsp-only-once", "UPLI.req-tag-unique")
    with bench.probing("SW.stateless", "Responses and tags that only state could show to be wrong"):
        for beats in (0, 1, 4, 0):
            data = [Payload(bench.random.getrandbits(512)) for _ in range(beats)]
            stray = Response(
                0, bench.ids[_B], bench.ids[_A], 0x700 + beats, bench.vcs[0], data=data
            )
            bench.egress[_B.station].model.respond(stray)
        await bench.drain()
        bench.answer = lambda request: None
        for make in (bench.read, bench.write) * 2:
            await bench.send([(_A, _B, replace(make(), tag=7))])
            await bench.until(lambda: not bench.is_moving)
            await bench.cycles(2)
            bench.ingress[_A.station].model.abandon()
        await bench.until(lambda: not bench.is_moving)
    for agent in bench.agents:
        agent.checker.forget_open_requests()


@case(roles=_SWITCH, rules=["RAS.isolation-only-at-accelerator"])
async def destination_stays_silent(bench: SwitchBench) -> None:
    """Answer only after thousands of cycles. The Switch must not answer in the meantime."""
    await bench.reset()
    await bench.complete([(_A, _B, bench.read()), (_A, _B, bench.write())])
    parked: list[Request] = []
    bench.answer = parked.append
    with bench.probing("RAS.isolation-only-at-accelerator", "a destination that is long silent"):
        await bench.send([(_A, _B, bench.read()), (_A, _B, bench.write())])
        await bench.quiet(2 * bench.design.limits.stall_cycles)
        for request in parked:
            bench.egress[_B.station].model.respond(bench.device(request))
        await bench.drain()


@case(roles=_SWITCH, rules=["UPLI.rdrsp-single-not-gathered"])
async def single_beats_pass_at_once(bench: SwitchBench) -> None:
    """Send each single beat of a Response only when the one before it is through."""
    await bench.reset()
    parked: list[Request] = []
    bench.answer = parked.append
    await bench.send([(_A, _B, bench.read(4))])
    await bench.until(lambda: parked)
    *early, last = response_beats(bench.device(parked[0]), (2, 0, 3, 1))
    completer = bench.egress[_B.station].model
    for beat in early:
        completer.send([beat])
        await bench.until(lambda: not completer.unsent)
        await bench.cycles(2)
        passed = await bench.within(lambda: not bench.scoreboard.owed)
        bench.expect(
            "UPLI.rdrsp-single-not-gathered", passed, "each beat passed on", "it is held back"
        )
    completer.send([last])
    await bench.drain()


async def _crowd_one_path(bench: SwitchBench, *, strict: bool) -> None:
    """Keep queues full on one path each way, so that a Switch that can reorder has the chance."""
    crowded = replace(LEAST_CREDIT, pool_credits=0, vc_credits=1, refund_delay=(0, 12))
    await bench.reset(replace(crowded, single_beat_chance=0.5, response_delay=(0, 6)))
    if strict and bench.has_hook("set_strict"):
        await bench.set_strict(True)
    random, generator = bench.random, bench.generator(None, "vendor")
    regions = [0, bench.region()]
    for held in (bench.egress, bench.ingress):
        bench.withhold_credits(held)
        for _ in range(70):
            request = generator.request(random.choice(regions))
            if request.is_vendor_defined:
                request.addr = random.choice(regions) + random.randrange(0, 256, BEAT_BYTES)
            await bench.send([(_A, _B, replace(request, vc=random.choice(bench.vcs[:2])))])
        await bench.quiet(30)
        bench.withhold_credits(held, 0)
        await bench.drain()


@case(
    roles=_SWITCH,
    rules=[
        "UPLI.order-region-kept",
        "UPLI.order-addressless-by-reqaddr",
        "UPLI.rdrsp-single-order-kept",
    ],
)
async def non_strict_ordering(bench: SwitchBench) -> None:
    """Crowd one path with Requests for few regions and VCs, and with single beats."""
    has_mode = bench.has_hook("set_strict") or bench.design.ordering == "non-strict"
    await bench.require(has_mode, "the design is always strict, and the strict rules cover these")
    await _crowd_one_path(bench, strict=False)


@case(
    roles=_SWITCH,
    rules=[
        "SW.strict-ordering-supported",
        "UPLI.order-strict-requests",
        "UPLI.order-strict-read-responses",
        "UPLI.order-strict-write-responses",
    ],
    tour=True,
)
async def strict_ordering(bench: SwitchBench) -> None:
    """Crowd one path in Strict Ordering Mode, where nothing may overtake its own kind."""
    has_mode = bench.has_hook("set_strict") or bench.design.ordering == "strict"
    await bench.require(has_mode, "the design is non-strict, and its hooks have no set_strict")
    await bench.reset()
    await bench.exercise(10)
    with bench.probing("SW.strict-ordering-supported", "full queues in Strict Ordering Mode"):
        await _crowd_one_path(bench, strict=True)
