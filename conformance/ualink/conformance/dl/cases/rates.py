"""Pacing, and an Accelerator's change of clock (6.5)."""

from itertools import pairwise

from ualink.binding import Role
from ualink.conformance.case import case
from ualink.conformance.dl.bench import DlBench, random_flits
from ualink.conformance.dl.probe import LinkProbe
from ualink.conformance.dl.scenes import DL_ROLES, Bench, reset_bare
from ualink.conformance.dl.terms import LinkTerms
from ualink.protocol.dl import Kind, Message
from ualink.protocol.dl.messages import FULL_RATE, REFERENCE_RATE

_NEW_RATE = 12_345
_OTHER_RATE = _NEW_RATE ^ 0x7FFF
"""Between them, the two have each bit of a Rate both ways."""
_OWN_CLOCK = Role.DL, Role.STATION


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


async def _watch_a_change(bench: Bench, old: int, new: int) -> None:
    dl = bench.dl
    since, rule = len(dl.messages), "DL.rate-change-via-refclk"

    def notified() -> list[Message]:
        return dl.heard(Kind.RATE, since, ack=0)

    await dl.hook("change_rate", new)
    if not await dl.within(notified):
        clock = await dl.hook("clock_rate")
        bench.expect(rule, clock == old, "the old clock, until it has notified", f"Rate {clock}")
    first = await dl.hears(Kind.RATE, since, ack=0)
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
    for old, new in pairwise((FULL_RATE, _NEW_RATE, _OTHER_RATE)):
        await _watch_a_change(bench, old, new)


@case(roles=[Role.DL], rules=["DL.rate-change-own-pacing"])
async def own_flits_slow_first(bench: DlBench) -> None:
    """Its TL sends flat out while the first notification waits for an Ack."""
    dl = await _reset_as_accelerator(bench, bare=True)
    dl.take_over(Kind.RATE)
    bench.send(random_flits(bench.random, 2000))
    since = len(dl.messages)
    await dl.hook("change_rate", _NEW_RATE)
    await dl.hears(Kind.RATE, since)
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
