"""Pacing, and an Accelerator's change of clock (6.5)."""

from itertools import groupby, pairwise

from ualink.binding import Role
from ualink.conformance.case import case
from ualink.conformance.dl.bench import DlBench, random_flits
from ualink.conformance.dl.probe import LinkProbe
from ualink.conformance.dl.scenes import DL_ROLES, Bench, reset_bare
from ualink.conformance.dl.terms import LinkTerms
from ualink.protocol.dl import Kind, Message
from ualink.protocol.dl.flits import HALF_SEGMENT, SEGMENT_SECTORS
from ualink.protocol.dl.messages import FULL_RATE, REFERENCE_RATE, TL_FLITS_AT_FULL_RATE

_NEW_RATE = 12_345
_OTHER_RATE = _NEW_RATE ^ 0x7FFF
"""Between them, the two have each bit of a Rate both ways."""
_OWN_CLOCK = Role.DL, Role.STATION
_WINDOW = 80
"""In flits, over which a pace is measured."""


async def _partner_runs_at(dl: LinkProbe, rate: int) -> None:
    dl.partner.basics.change_rate(rate)
    await dl.until(lambda: not dl.partner.basics.is_changing_rate, "both notifications' Acks")


@case(roles=DL_ROLES, rules=["DL.pace-to-partner-rate", "DL.rate-min-supported"], tour=True)
async def partner_slows_its_clock(bench: Bench) -> None:
    """Under load, the partner goes to a quarter of the rate, and then to the reference clock."""
    await bench.reset(link=LinkTerms(partner_changes_rate=True))
    await _partner_runs_at(bench.dl, FULL_RATE // 4)
    await bench.exercise(120)
    with bench.probing("DL.rate-min-supported", "a partner on the reference clock"):
        await _partner_runs_at(bench.dl, REFERENCE_RATE)
        await bench.exercise(80)


@case(roles=[Role.DL, Role.SWITCH], rules=["DL.switch-fixed-rate"])
async def switch_keeps_its_clock(bench: Bench) -> None:
    """The partner changes its clock twice. A Switch only paces itself, and does not follow."""
    await bench.require("switch" in bench.design.devices, "the design cannot be a Switch")
    dl = await reset_bare(bench, device="switch", partner_changes_rate=True)
    for rate in _NEW_RATE, FULL_RATE:
        await _partner_runs_at(dl, rate)
        await dl.flits(4 * dl.latency)
    others = [each for each in dl.heard(Kind.RATE, ack=0) if each.field("rate") != FULL_RATE]
    expected = f"no notification but of Rate {FULL_RATE}"
    bench.expect("DL.switch-fixed-rate", not others, expected, f"{others and others[0]}")


async def _reset_as_accelerator(bench: Bench, *, bare: bool) -> LinkProbe:
    await bench.require("accelerator" in bench.design.devices, "a Switch never changes its clock")
    await bench.require_hooks("change_rate")
    await bench.reset(link=LinkTerms("accelerator", bare=bare, partner_changes_rate=True))
    return bench.dl


async def _watch_the_clock(bench: Bench, old: int, new: int, since: int) -> None:
    """From the first Ack to the second notification. It must pass by the reference clock."""
    dl, rates, longest = bench.dl, [old], 0
    end = dl.now + dl.checker.context.allowances.patience + 2 * dl.latency
    while rates[-1] != new and dl.now < end and not dl.heard(Kind.RATE, since, ack=0):
        start = bench.clocking.cycle
        await bench.cycles(1)
        rates.append(await dl.hook("clock_rate"))
        longest = max(longest, bench.clocking.cycle - start)
    seen = [rate for rate, _ in groupby(rates)]
    ways = [[old, REFERENCE_RATE], [old, REFERENCE_RATE, new], [old]]
    # The reference clock's period is the shortest flit time, and a slow hook may miss so little.
    if longest * 800 > dl.port.period * dl.checker.config.gbps:
        ways.append([old, new])
    expected = f"the clock at {old}, {REFERENCE_RATE} and {new} in turn"
    bench.expect("DL.rate-change-via-refclk", seen in ways, expected, ", ".join(map(str, seen)))


async def _watch_a_change(bench: Bench, old: int, new: int) -> None:
    dl = bench.dl
    since, rule = len(dl.messages), "DL.rate-change-via-refclk"

    def notified() -> list[Message]:
        return dl.heard(Kind.RATE, since, ack=0)

    await dl.hook("change_rate", new)
    if not await dl.within(notified):
        clock = await dl.hook("clock_rate")
        bench.expect(rule, clock == old, "the old clock, until it has notified", f"Rate {clock}")
    first = await dl.obeys(Kind.RATE, since)
    bench.expect(rule, first.field("rate") == REFERENCE_RATE, "a notification of 3125", f"{first}")
    # Neither the partner's own notification nor an Ack of another type is the Ack that it awaits.
    dl.say(Message.of(Kind.RATE, rate=FULL_RATE))
    if bench.has_hook("ask_partner"):
        await dl.hook("ask_partner", Kind.DEVICE_ID.value)
    await dl.flits(100)
    clock = await dl.hook("clock_rate")
    expected = "the old clock and no new notification, until the Ack"
    bench.expect(rule, (clock, len(notified())) == (old, 1), expected, f"Rate {clock}")
    since, rule = len(dl.messages), "DL.rate-change-announce"
    dl.say(Message.of(Kind.RATE, ack=1))
    await _watch_the_clock(bench, old, new, since)
    bench.expect(rule, await dl.within(notified), "a notification of the new Rate", "none")
    clock, second = await dl.hook("clock_rate"), await dl.hears(Kind.RATE, since, ack=0)
    bench.expect(rule, clock == new, f"the clock at {new} by then", f"it is at {clock}")
    bench.expect("DL.rate-encoding", second.field("rate") == clock, f"Rate {clock}", f"{second}")
    dl.say(Message.of(Kind.RATE, ack=1))
    await dl.settle()
    await dl.flits(2 * dl.latency)
    clock = await dl.hook("clock_rate")
    bench.expect(rule, clock == new, f"the clock to stay at {new}", f"it is at {clock}")


@case(
    roles=_OWN_CLOCK,
    rules=["DL.rate-change-via-refclk", "DL.rate-change-announce", "DL.rate-encoding"],
)
async def change_of_clock_step_by_step(bench: Bench) -> None:
    """The partner is slow to acknowledge each notification, and the design's clock is watched."""
    await bench.require_hooks("clock_rate")
    dl = await _reset_as_accelerator(bench, bare=True)
    dl.take_over(Kind.RATE)
    for old, new in pairwise((FULL_RATE, _NEW_RATE, _OTHER_RATE, REFERENCE_RATE + 1, FULL_RATE)):
        await _watch_a_change(bench, old, new)
    await _order_before_the_last_ack(bench)


async def _order_before_the_last_ack(bench: Bench) -> None:
    """A change ends only with its second Ack, so the next may not begin sooner."""
    dl, since = bench.dl, len(bench.dl.messages)
    await dl.hook("change_rate", _NEW_RATE)
    await dl.obeys(Kind.RATE, since)
    dl.say(Message.of(Kind.RATE, ack=1))
    await dl.obeys(Kind.RATE, since, rate=_NEW_RATE)
    since = len(dl.messages)
    # Beside the case, since the hook may wait for that Ack.
    bench.spawn(dl.hook("change_rate", _OTHER_RATE))
    await dl.flits(4 * dl.latency)
    early, expected = (
        dl.heard(Kind.RATE, since, ack=0),
        "no notification until the last has its Ack",
    )
    bench.expect("DL.rate-change-announce", not early, expected, f"{early and early[0]}")
    dl.say(Message.of(Kind.RATE, ack=1))


@case(roles=[Role.DL], rules=["DL.rate-change-own-pacing"])
async def own_flits_slow_first(bench: DlBench) -> None:
    """Its TL sends flat out while the first notification waits for an Ack."""
    dl = await _reset_as_accelerator(bench, bare=True)
    dl.take_over(Kind.RATE)
    bench.send(random_flits(bench.random, 2000))
    since = len(dl.messages)
    await dl.hook("change_rate", _NEW_RATE)
    await dl.obeys(Kind.RATE, since)
    start, before = dl.now, dl.tl_flits_sent
    await dl.flits(60)
    most = dl.now - start + bench.design.dl.pacing_burst
    sent, expected = (
        dl.tl_flits_sent - before,
        f"at most {most} TL flits in {dl.now - start} flit times",
    )
    bench.expect("DL.rate-change-own-pacing", sent <= most, expected, f"{sent}")
    bench.abandon_traffic()


@case(roles=_OWN_CLOCK, rules=["DL.pace-rx-no-overflow", "DL.rate-change-concurrent"])
async def both_ends_change_clock(bench: Bench) -> None:
    """The design slows its clock and gets all that the new rate allows. Then both ends change."""
    dl = await _reset_as_accelerator(bench, bare=False)
    basics = dl.partner.basics
    await bench.exercise(20)
    with bench.probing("DL.pace-rx-no-overflow", "TL flits at just the notified rate"):
        await dl.hook("change_rate", _NEW_RATE)
        await dl.obeys(Kind.RATE, 0, rate=_NEW_RATE)
        await dl.until(lambda: basics.partner_rate == _NEW_RATE, "the new Rate")
        await bench.exercise(150)
    await _partner_runs_at(dl, 20_000)
    with bench.probing("DL.rate-change-concurrent", "a change of clock at both ends at once"):
        basics.change_rate(7000)
        await dl.hook("change_rate", 9000)
        is_done = await dl.within(
            lambda: basics.partner_rate == 9000 and not basics.is_changing_rate
        )
        actual = f"it last notified {basics.partner_rate}"
        bench.expect("DL.rate-change-concurrent", is_done, "both changes to end", actual)
        await bench.exercise(60)


async def _expect_pace(bench: DlBench, rule: str, rate: int) -> None:
    """The checker bounds it from above."""
    dl = bench.dl
    each = min(TL_FLITS_AT_FULL_RATE * rate / FULL_RATE, sum(SEGMENT_SECTORS) / HALF_SEGMENT)
    await dl.settle()
    await dl.flits(dl.latency)
    bench.send(random_flits(bench.random, int(each * (_WINDOW + dl.latency))))
    before = dl.tl_flits_sent
    await dl.within(lambda: dl.tl_flits_sent > before)
    since = len(dl.sent)
    await dl.within(lambda: len(dl.sent) >= since + _WINDOW, 2 * _WINDOW)
    count = sum(len(found.tl_flits) for found in dl.sent[since : since + _WINDOW])
    least = int(each * _WINDOW) - bench.design.dl.pacing_burst
    expected = f'{least} TL flits in {_WINDOW} flits at Rate {rate}, as dl.promises has "full-rate"'
    bench.expect(rule, count >= least, expected, f"{count}")
    await bench.drain()


@case(roles=[Role.DL], rules=["DL.pace-default-full", "DL.pack-no-wait"])
async def it_keeps_pace(bench: DlBench) -> None:
    """Its TL never pauses, and it sends as fast as the slower of the two clocks allows."""
    await bench.require(bench.promises("full-rate"), 'dl.promises lacks "full-rate"')
    await bench.reset(link=LinkTerms(partner_changes_rate=True))
    dl = bench.dl
    has_room = dl.checker.config.replay_flits >= 2 * (bench.links.transit + dl.latency)
    await bench.require(has_room, "dl.replay_flits may not cover the round trip")
    await _expect_pace(bench, "DL.pace-default-full", FULL_RATE)
    for rate in _NEW_RATE, _OTHER_RATE, REFERENCE_RATE, FULL_RATE:
        await _partner_runs_at(dl, rate)
        await _expect_pace(bench, "DL.pack-no-wait", rate)
    if bench.has_hook("change_rate") and dl.checker.config.device == "accelerator":
        for rate in _NEW_RATE, _OTHER_RATE:
            since = len(dl.messages)
            await dl.hook("change_rate", rate)
            await dl.obeys(Kind.RATE, since, rate=rate)
            await dl.flits(2 * bench.links.transit)
            await _expect_pace(bench, "DL.pack-no-wait", rate)
