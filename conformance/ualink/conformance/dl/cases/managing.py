"""What management reads back from a DL, and orders that come when it is busy."""

from typing import Any

from ualink.binding import Role
from ualink.conformance.case import case
from ualink.conformance.dl.bench import DlBench
from ualink.conformance.dl.probe import LinkProbe
from ualink.conformance.dl.scenes import (
    DL_ROLES,
    Bench,
    HeldAcks,
    asks_for,
    reset_bare,
    until_online,
)
from ualink.conformance.dl.workout import work_out
from ualink.protocol.dl import Kind, Message
from ualink.protocol.dl.messages import CHANNELS, FULL_RATE, ONLINE, REFERENCE_RATE

_TIMER_RULES = {
    "ack_timeout": "DL.ack-timeout",
    "replay_limit": "DL.replay-req-retry",
    "reset_retry": "DL.uart-reset-retry-10ms",
    "pending_follow_up": "DL.chan-pending-followup-10ms",
}
_COUNTER_RULES = {
    "crc_errors": "DL.rx-crc-error-count",
    "replays": "DL.replay-count",
    "zero_fields": "DL.rx-zero-field-logged",
    "redundant_requests": "DL.chan-redundant-request-logged",
}
_QUESTIONS = Kind.DEVICE_ID, Kind.PORT_NUMBER


async def _read_back(dl: LinkProbe) -> dict[str, Any]:
    return dict(await dl.hook("read_back"))


async def _expect_shown(bench: Bench, rule: str, key: str, wanted: object) -> None:
    """If the hook gives that key at all. It may be as late as firmware."""
    dl = bench.dl
    end = dl.now + dl.checker.context.allowances.patience
    while key in (shown := await _read_back(dl)):
        found = {*shown[key]} if isinstance(wanted, set) else shown[key]
        if found == wanted or dl.now > end:
            bench.expect(rule, found == wanted, f"{key} = {wanted!r}, read back", f"{found!r}")
            return
        await dl.flits(dl.latency)


@case(roles=DL_ROLES, rules=_TIMER_RULES.values())
async def timers_read_back(bench: Bench) -> None:
    """Those that are too long to wait for have their defaults, and each bit of them can be set."""
    await bench.require_hooks("read_back")
    dl = await reset_bare(bench, connect=False)
    config, shown = dl.checker.config, await _read_back(dl)
    ack, retry = config.ack_timeout_flits, config.reset_retry_flits
    # 6.6.5.8 rounds a flit time of 25.6 ns down to 25, and a design may do so for 10 ms too.
    ranges = {
        "ack_timeout": (config.ack_timeout or config.flits_in(us=1000) - 1, ack),
        "replay_limit": (config.replay_limit, config.replay_limit),
        "reset_retry": (retry - 1, config.reset_retry or 10 * 200 * config.gbps),
        "pending_follow_up": (1, config.pending_follow_up or 10 * 200 * config.gbps),
    }
    for key in sorted(ranges.keys() & shown.keys()):
        (least, most), found = ranges[key], shown[key]
        expected = f"{key} from {least} to {most} after reset"
        bench.expect(_TIMER_RULES[key], least <= found <= most, expected, f"{found}")
    # The specification gives the widths of the first two. The others must reach their defaults.
    bits = {"ack_timeout": 24, "replay_limit": 8}
    bits |= {key: ranges[key][1].bit_length() - 1 for key in ranges.keys() - bits.keys()}
    for pattern in (0xAAAAAA, 0x555555) if bench.has_hook("set_timers") else ():
        timers = {key: pattern % (1 << bits[key]) for key in _TIMER_RULES if key in shown}
        await reset_bare(bench, connect=False, timers=timers)
        for key, value in timers.items():
            await _expect_shown(bench, _TIMER_RULES[key], key, value)


@case(roles=DL_ROLES, rules=["DL.state-link-up-indication"])
async def state_read_back(bench: Bench) -> None:
    """Management sees each link state in turn, and which channels are online."""
    await bench.require_hooks("read_back", "enable_link")
    dl = await reset_bare(bench, connect=False, enabled=False, partner_starts=False, faulty=True)
    rule = "DL.chan-offline-after-reset"
    await _expect_shown(bench, rule, "online", set())
    if dl.has("rx", "fault"):
        await _expect_shown(bench, "DL.state-reset-fault", "state", "fault")
    dl.port.forces_fault = False
    await dl.flits(2 * bench.links.transit)
    await _expect_shown(bench, "DL.state-fault-to-idle", "state", "idle")
    await dl.hook("enable_link")
    await dl.within(lambda: dl.is_sending)
    await _expect_shown(bench, "DL.state-idle-until-enabled", "state", "nop")
    bench.links.start_partner(dl)
    await bench.connect([dl])
    await _expect_shown(bench, "DL.state-link-up-indication", "state", "up")
    rule = "DL.ctl-change-only-on-success"
    for wanted in CHANNELS, CHANNELS[:1], CHANNELS[1:]:
        for channel in CHANNELS:
            dl.partner.channels.ask(channel, online=channel in wanted)
        await until_online(dl, *wanted)
        await _expect_shown(bench, rule, "online", {*wanted})
    if dl.has("rx", "control"):
        dl.agent.partner.take_down()
        await dl.within(lambda: not dl.is_sending)
        await _expect_shown(bench, "DL.state-four-control-flits", "state", "idle")
    if dl.has("rx", "fault"):
        dl.fail()
        await _expect_shown(bench, "DL.state-fault-from-any", "state", "fault")


@case(roles=DL_ROLES, rules=["DL.devid-own-id", "DL.portnum-own-number", "DL.pace-to-partner-rate"])
async def partner_read_back(bench: Bench) -> None:
    """Management learns the partner's ID and port number by asking, and its Rate is registered."""
    await bench.require_hooks("read_back")
    dl = await reset_bare(bench, partner_changes_rate=True)
    await _expect_shown(bench, "DL.pace-default-full", "partner_rate", FULL_RATE)
    for rate in 0x2AAA, 0x5555:
        dl.say(Message.of(Kind.RATE, rate=rate))
        await dl.converse()
        await dl.settle()
        await _expect_shown(bench, "DL.pace-to-partner-rate", "partner_rate", rate)
    if not bench.has_hook("ask_partner"):
        return
    own = dl.partner.basics.own
    for own.device_id, own.port_number in (0x2AA, 0x155), (None, None), (0x155, 0x2AA):
        for kind in _QUESTIONS:
            since = len(dl.messages)
            await dl.hook("ask_partner", kind.value)
            await dl.obeys(kind, since)
        await dl.flits(2 * bench.links.transit)
        await _expect_shown(bench, "DL.devid-own-id", "partner_device_id", own.device_id)
        await _expect_shown(bench, "DL.portnum-own-number", "partner_port_number", own.port_number)
    # The next partner has neither.
    await reset_bare(bench)
    await _expect_shown(bench, "DL.devid-own-id", "partner_device_id", None)
    await _expect_shown(bench, "DL.portnum-own-number", "partner_port_number", None)


@case(roles=[Role.DL, Role.STATION], rules=["DL.devid-own-id", "DL.portnum-own-number"])
async def orders_and_requests_pile_up(bench: Bench) -> None:
    """While it can send nothing, the partner asks each question, and so does its management."""
    await bench.require_hooks("ask_partner")
    dl = await reset_bare(bench, partner_changes_rate=True)
    changes_rate = bench.has_hook("change_rate") and dl.checker.config.device == "accelerator"
    channels = CHANNELS if bench.has_hook("set_channel") else ()
    held = await HeldAcks.start(dl)
    await held.fill_the_buffer()
    since = len(dl.messages)

    async def give_orders() -> None:
        for kind in _QUESTIONS:
            await dl.hook("ask_partner", kind.value)
        if changes_rate:
            await dl.hook("change_rate", FULL_RATE // 2)
        for channel in channels:
            await dl.hook("set_channel", channel, False)

    # Beside the case, since a hook may wait for the order before it to be carried out.
    bench.spawn(give_orders())
    dl.partner.basics.change_rate(FULL_RATE // 3)
    for kind in _QUESTIONS:
        dl.partner.basics.ask(kind)
    await dl.flits(2 * bench.links.transit)
    held.release()
    for kind in *_QUESTIONS, *[Kind.RATE] * changes_rate:
        await dl.obeys(kind, since)
    for channel in channels:
        await dl.obeys(Kind.CHANNEL, since, target_state=channel)
    await until_online(dl, *() if channels else CHANNELS)
    since = len(dl.messages)
    for channel in reversed(channels):
        await dl.hook("set_channel", channel, True)
    for channel in channels:
        await dl.obeys(Kind.CHANNEL, since, target_state=channel | ONLINE)
    await until_online(dl, *CHANNELS)
    await work_out(bench)


@case(roles=[Role.DL], rules=["DL.replay-count"])
async def counters_start_at_zero(bench: DlBench) -> None:
    """A reset clears them, and neither a link that comes up nor clean traffic moves them."""
    await bench.require_hooks("link_counters")
    promise = "counts-from-reset"
    await bench.require(bench.promises(promise), f'dl.promises lacks "{promise}"')
    dl = await reset_bare(bench)
    held = await HeldAcks.start(dl, 1)
    await held.forge(asks_for(held.nth(1)))
    await reset_bare(bench)
    await work_out(bench)
    for online in False, True:
        dl.partner.channels.ask(CHANNELS[0], online=online)
        await until_online(dl, *CHANNELS[not online :])
    await _expect_no_counts(bench)
    # Nor does a flit that the reset cuts short.
    for cycles in range(1, dl.port.period + 1, -(-dl.port.period // 4)):
        await dl.within(lambda: False, 1)
        await bench.cycles(cycles)
        await reset_bare(bench)
        await _expect_no_counts(bench)


async def _expect_no_counts(bench: DlBench) -> None:
    counts = dict(await bench.dl.hook("link_counters"))
    for name in sorted(counts.keys() & _COUNTER_RULES.keys()):
        expected = f'{name} = 0, as dl.promises has "counts-from-reset"'
        bench.expect(_COUNTER_RULES[name], not counts[name], expected, f"{counts[name]}")


@case(roles=[Role.DL], rules=["DL.rate-change-via-refclk"])
async def two_changes_of_clock_are_ordered(bench: DlBench) -> None:
    """The second order comes before the first notification can go. Each is carried out."""
    await bench.require("accelerator" in bench.design.devices, "a Switch never changes its clock")
    await bench.require_hooks("change_rate")
    dl = await reset_bare(bench, device="accelerator")
    held = await HeldAcks.start(dl)
    await held.fill_the_buffer()
    since, rates = len(dl.messages), (FULL_RATE // 2, FULL_RATE // 3)

    async def give_orders() -> None:
        for rate in rates:
            await dl.hook("change_rate", rate)

    # Beside the case, since the hook may wait for the first change to end.
    bench.spawn(give_orders())
    await dl.flits(dl.latency)
    held.release()
    for rate in rates:
        for notified in REFERENCE_RATE, rate:
            message = await dl.obeys(Kind.RATE, since, rate=notified)
            since = dl.messages.index(message, since) + 1


@case(roles=[Role.DL], rules=["DL.chan-request-fields", "DL.chan-no-redundant-request"])
async def link_starts_by_itself(bench: DlBench) -> None:
    """It asks for its channels, of a partner that asks for none, one or both."""
    await bench.require_hooks("start_link")
    for channels in (), CHANNELS[:1], CHANNELS[1:], CHANNELS:
        dl = await reset_bare(bench, connect=False, enabled=False, channels=channels)
        await dl.hook("start_link")
        await bench.connect([dl])
        for channel in sorted({*CHANNELS} - {*channels}):
            await dl.obeys(Kind.CHANNEL, 0, target_state=channel | ONLINE)
        await until_online(dl, *CHANNELS)
        await work_out(bench)
