"""Links that come up late or come back soon, and bursts that their sender cuts (3.1.3, 3.1.4)."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import cycle

from ualink.binding.description import Role
from ualink.conformance.case import case
from ualink.conformance.tl.bench import OUTBOUND
from ualink.conformance.tl.failures import (
    SETTLING_CYCLES,
    await_drop_mode,
    expect_credits_home,
    forget_what_was_under_way,
    revive,
)
from ualink.conformance.tl.lone_bench import LoneTlBench
from ualink.conformance.tl.scenes import all_released, inbound, outbound
from ualink.conformance.tl.terms import Terms
from ualink.conformance.upli.bench import PLAIN
from ualink.conformance.upli.faults import flip_in_beat
from ualink.protocol.tl.models import Grant
from ualink.protocol.upli import ORIG_DATA
from ualink.protocol.upli.models.completer import response_beats

_RECOVERABLE = "RAS.link-down-recoverable"
_ACCELERATOR_CREDITS = "RAS.link-down-accelerator-credits-kept"
_LONGEST_BACKLOG = 40


@case(roles=[Role.TL], rules=["TL.init-done-sent"])
async def links_come_up_late(bench: LoneTlBench) -> None:
    """After a reset of running links, they rise one by one, and none may carry a flit early."""
    facts, ports = bench.design.tl, range(bench.most_ports)
    await bench.require(facts.waits_for_link and facts.link_up, "tl.waits_for_link is not set")
    await bench.reset(ports=bench.most_ports)
    await bench.exercise(8)
    with bench.probing("TL.init-done-sent", "links that rise long after the reset"):
        await bench.reset(ports=bench.most_ports, connect=False)
        for port in ports:
            bench.link.driver.take_down(port)
        await bench.cycles(SETTLING_CYCLES)
        for port in bench.random.sample(ports, len(ports)):
            early = bench.sent_on_dead_link(port)
            expected = f"no flit before link {port} rises (tl.waits_for_link)"
            bench.expect("TL.init-done-sent", not early, expected, f"{early} words")
            bench.bring_up([port])
            await bench.cycles(16)
        await bench.connect()
        await bench.exercise(16)


async def _fill_the_way_out(bench: LoneTlBench, port: int, lengths: Sequence[int]) -> None:
    """Writes and both kinds of Response enter, until UPLI has no credit for them."""
    count = min(bench.granted(bench.ingress), _LONGEST_BACKLOG)
    sizes = [beats for beats, _ in zip(cycle(lengths), range(count))]
    vcs = [bench.vcs[n % len(bench.vcs)] for n in range(count)]
    asked = [*map(bench.read, sizes, vcs), *[bench.write(vc=vc) for vc in vcs]]
    await bench.send(inbound(bench, asked, port))
    await bench.send(outbound(bench, map(bench.write, sizes, vcs), port))
    await bench.quiet()
    bench.ingress.model.abandon(queued=True)


async def _await_news(bench: LoneTlBench) -> None:
    """Firmware acts as soon as it is told of Drop Mode."""
    for _ in range(SETTLING_CYCLES):
        if {"link_down", "drop_mode"} <= await bench.status(bench.ingress):
            return
        await bench.cycles(1)


@case(roles=[Role.TL], rules=[_RECOVERABLE, "RAS.tl-drop-no-flits-out"])
async def recovery_straight_after_a_failure(bench: LoneTlBench) -> None:
    """A link fails with full queues, and is back with new traffic before they can have drained."""
    await bench.require(bench.can_recover, "it needs tl.link_up and the hook recover")
    await bench.require("switch" in bench.design.tl.device, "the design is only for an Accelerator")
    driver = bench.link.driver
    for lengths, is_stalled in ([4], False), ([1, 2, 3], False), ([4, 1, 3], True), ([2], True):
        grant = Grant.alike(8, 32) if is_stalled else Grant.alike(1, 4)
        await bench.reset(terms=Terms("switch", grant=grant))
        await bench.exercise(4)
        bench.partner.paused = bench.partner.ends[0].withholds_credits = True
        # With the link stalled instead, what waits has been packed, and some of it half sent.
        driver.stalled = -is_stalled
        await _fill_the_way_out(bench, 0, lengths)
        bench.egress.model.abandon()
        bench.expect_drop_mode()
        bench.fail_link(0)
        await bench.cycles(1)
        driver.stalled = 0
        await _await_news(bench)
        bench.scoreboard.has_dropped([0])
        await bench.call_hook("recover")
        await bench.cycles(2)
        bench.egress.model.abandon()
        forget_what_was_under_way(bench)
        bench.partner.paused = False
        with bench.probing(_RECOVERABLE, "a recovery as soon as Drop Mode is reported"):
            bench.bring_up([0])
            await bench.until(lambda: not bench.stream().releasing)
            await bench.send(bench.random_flows(12, directions=[OUTBOUND]))
            await bench.exercise(24)


async def _cut_a_write(bench: LoneTlBench, port: int, beats: int, sent: int) -> None:
    request = bench.write(beats, full=True)
    request.data = request.data[:sent]
    # Our Originator marks the last beat that it has, and a burst that is cut has no such mark.
    fault = flip_in_beat(ORIG_DATA, "last", "parity", skip=sent - 1)
    bench.ingress.transmitter.tamper = fault
    await bench.send(outbound(bench, [request], port))
    await bench.until(lambda: fault.struck)


def _cuts(bench: LoneTlBench) -> list[tuple[int, int]]:
    """A burst's length, and how many beats of it are sent."""
    return [(beats, sent) for beats in range(2, bench.max_beats + 1) for sent in range(1, beats)]


async def _expect_to_carry_on(bench: LoneTlBench, port: int) -> None:
    forget_what_was_under_way(bench)
    bench.partner.abandon()
    bench.answer = bench.device
    flows = outbound(bench, map(bench.write, (2, 1, 4)), port)
    later = await bench.send([*flows, *inbound(bench, map(bench.read, (2, 1, 4)), port)])
    answered = await bench.within(lambda: all(each.response for each in later))
    expected = "later traffic on the link, after a burst that was cut (tl.outlives_cut_bursts)"
    bench.expect("UPLI.stack-tl-packs", answered, expected, "some never left", later)
    await bench.drain()


@case(roles=[Role.TL])
async def bursts_cut_by_their_sender(bench: LoneTlBench) -> None:
    """A neighbour in Drop Mode ends a burst early. The rest may not be made up as good data."""
    await bench.reset()
    await bench.require(bench.max_beats > 1, "the design grants too few credits for a burst")
    bench.misbehave()
    for (beats, sent), ports in zip(_cuts(bench), cycle(bench.design.port_counts)):
        await bench.reset(ports=ports)
        bench.answer = lambda _: None
        port = bench.random.randrange(ports)
        await bench.send(inbound(bench, [bench.read(beats)], port))
        await bench.until(lambda: bench.arrivals)
        bench.expect_drop_mode()
        await _cut_a_write(bench, port, beats, sent)
        bench.egress.model.send(response_beats(bench.device(bench.arrivals[0]))[:sent])
        await bench.quiet(SETTLING_CYCLES // 2)
        if bench.design.tl.outlives_cut_bursts:
            await _expect_to_carry_on(bench, port)


@case(roles=[Role.TL], rules=[_ACCELERATOR_CREDITS, "RAS.isolate-uses-credit", _RECOVERABLE])
async def isolation_cuts_a_burst(bench: LoneTlBench) -> None:
    """ISOLATE has credit on one VC or none, and then ends a write early. All must recover."""
    is_there = "accelerator" in bench.design.tl.device
    await bench.require(is_there, "the design is only for the Switch's end")
    await bench.require(bench.can_recover, "it needs tl.link_up and the hook recover")
    scarce = replace(PLAIN, pool_credits=0, vc_credits=1)
    await bench.reset()
    await bench.require(bench.max_beats > 1, "the design grants too few credits for a burst")
    bench.misbehave()
    vcs_left = cycle([*bench.vcs[::-1], None])
    for cut, count, vc_left in zip(_cuts(bench), cycle(bench.design.port_counts), vcs_left):
        await bench.reset(scarce, ports=count, terms=Terms("accelerator"))
        port, ports = bench.random.randrange(count), range(count)
        await all_released(bench)
        bench.withhold_credits([bench.ingress])
        writes = [bench.write(vc=vc) for vc in bench.vcs if vc != vc_left]
        await bench.send(outbound(bench, writes, port))
        await bench.until(lambda: not bench.ingress.model.unsent and not bench.ingress.model.open)
        bench.expect_drop_mode()
        bench.fail_link(port)
        await await_drop_mode(bench, ports)
        isolated = await bench.within(lambda: bench.ingress.model.isolated, SETTLING_CYCLES)
        expected = "a Write Response with status ISOLATE"
        bench.expect("RAS.link-down-sends-isolate", isolated, expected, "none came")
        await bench.quiet(16)
        bench.ingress.model.isolated = False
        await _cut_a_write(bench, port, *cut)
        for each in ports:
            bench.fail_link(each)
        await expect_credits_home(bench, _ACCELERATOR_CREDITS)
        with bench.probing(_RECOVERABLE, "a recovery after a burst that was cut"):
            await revive(bench, ports)
            await bench.complete(outbound(bench, map(bench.write, (1, 4, 2)), port))
