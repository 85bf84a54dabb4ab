"""Taking channels online and offline (6.4.3)."""

from functools import partial
from itertools import product

from ualink.conformance.case import case
from ualink.conformance.dl.bench import DlBench, random_flits
from ualink.conformance.dl.probe import LinkProbe
from ualink.conformance.dl.scenes import (
    DL_ROLES,
    Bench,
    HeldAcks,
    asks_to_leave,
    channel_message,
    other_channel,
    reset_bare,
    shortened,
    until_online,
)
from ualink.conformance.dl.workout import work_out
from ualink.protocol.dl import Command, Kind, Message
from ualink.protocol.dl.messages import CHANNELS, ONLINE, TL_CHANNEL, UART_CHANNEL

REQUEST, ACK, NACK, PENDING = Command
_LONG_TIMER = 2100


async def _work_for_both_channels(bench: Bench) -> None:
    bench.offer_tl_flits()
    if bench.has_hook("uart_write"):
        await bench.dl.hook("uart_write", [1, 2, 3])


@case(roles=DL_ROLES, rules=["DL.chan-offline-after-reset"])
async def channels_start_offline(bench: Bench) -> None:
    """The link is up, the design has work for both channels, and the partner agrees to neither."""
    await reset_bare(bench)
    with bench.probing("DL.chan-offline-after-reset", "a reset, and no negotiation after it"):
        dl = await reset_bare(bench, connect=False, channels=())
        dl.take_over(Kind.CHANNEL)
        await bench.connect([dl])
        await _work_for_both_channels(bench)
        dl.say(Message.of(Kind.UART_CREDIT, data_fc_seq=8))
        await dl.flits(100)


@case(roles=DL_ROLES, rules=["DL.chan-offline-response", "DL.chan-online-response"], tour=True)
async def partner_takes_channels_off_and_on(bench: Bench) -> None:
    """It does so to each alone, and then to both, one exchange directly after the other."""
    dl = await reset_bare(bench)
    for channel in CHANNELS:
        dl.partner.channels.ask(channel, online=False)
        await until_online(dl, other_channel(channel))
        await dl.flits(dl.latency + 2)
        await _work_for_both_channels(bench)
        await dl.flits(dl.latency)
        dl.partner.channels.ask(channel, online=True)
        await until_online(dl, *CHANNELS)
        await work_out(bench)
    for wanted in (), CHANNELS:
        for channel in CHANNELS:
            dl.partner.channels.ask(channel, online=channel in wanted)
        await until_online(dl, *wanted)
    await work_out(bench)


@case(
    roles=DL_ROLES,
    rules=[
        "DL.ctl-confirm-ack",
        "DL.chan-no-redundant-request",
        "DL.ctl-no-request-while-busy",
        "DL.chan-request-fields",
    ],
)
async def design_takes_channels_off_and_on(bench: Bench) -> None:
    """It is told to change each, also while the partner's own exchange is unfinished."""
    await bench.require_hooks("set_channel")
    dl = await reset_bare(bench)
    for channel in CHANNELS:
        since = len(dl.messages)
        await asks_to_leave(dl, channel)
        await until_online(dl, other_channel(channel))
        await dl.flits(dl.latency + 2)
        await _work_for_both_channels(bench)
        await work_out(bench, (other_channel(channel),))
        for _ in range(2):
            await dl.hook("set_channel", channel, True)
            await dl.obeys(Kind.CHANNEL, since, target_state=channel | ONLINE)
            await until_online(dl, *CHANNELS)
            await dl.flits(dl.latency + 2)
        await work_out(bench)
    if isinstance(bench, DlBench):
        await _off_and_straight_on(bench)
    for channel in CHANNELS:
        dl = await reset_bare(bench)
        dl.take_over(Kind.CHANNEL)
        since = len(dl.messages)
        dl.say(channel_message(REQUEST, other_channel(channel)))
        await dl.hears(Kind.CHANNEL, since, command=ACK)
        await dl.hook("set_channel", channel, False)
        await dl.flits(4 * dl.latency)
        dl.say(channel_message(ACK, other_channel(channel)))
        await dl.obeys(Kind.CHANNEL, since)


async def _off_and_straight_on(bench: DlBench) -> None:
    """The partner's TL flits wait, and come the moment that channel 0 is online again."""
    dl, since = bench.dl, len(bench.dl.messages)
    await asks_to_leave(dl, TL_CHANNEL)
    await dl.hears(Kind.CHANNEL, since, command=ACK)
    # Without Acks, it cannot yet know that the partner has gone offline too.
    held = HeldAcks(dl)
    await dl.hook("set_channel", TL_CHANNEL, True)
    await bench.send_from_partner(random_flits(bench.random, 60))
    await dl.flits(4 * bench.links.transit)
    held.release()
    await dl.obeys(Kind.CHANNEL, since, target_state=TL_CHANNEL | ONLINE)
    await until_online(dl, *CHANNELS)
    await bench.drain()


async def _design_asks_for(bench: Bench, channel: int) -> LinkProbe:
    """It has work for that channel. The partner is then the case's to play."""
    await bench.require_hooks("set_channel")
    dl = await reset_bare(bench, connect=False, channels=())
    dl.take_over(Kind.CHANNEL)
    await bench.connect([dl])
    bench.offer_tl_flits()
    await dl.hook("set_channel", channel, True)
    first = await dl.obeys(Kind.CHANNEL, 0)
    # A design that asks for its channels by itself makes no other request until that one ends.
    if first.field("target_state") == other_channel(channel) | ONLINE:
        dl.say(channel_message(ACK, other_channel(channel) | ONLINE))
    await dl.obeys(Kind.CHANNEL, 0, target_state=channel | ONLINE)
    return dl


async def _expect_tl_flits(bench: Bench) -> None:
    """Channel 0 has just been agreed. On channel 4, the checker awaits a credit update."""
    dl = bench.dl
    if isinstance(bench, DlBench):
        await dl.settle()
        expected = "the TL's flits, now that channel 0 is online"
        bench.expect("DL.pack-no-wait", await dl.within(lambda: dl.tl_flits_sent), expected, "none")
    await dl.until(lambda: dl.tl_flits_sent, "TL flits")


@case(roles=DL_ROLES, rules=["DL.ctl-change-only-on-success", "DL.ctl-wait-after-pending"])
async def request_refused_or_put_off(bench: Bench) -> None:
    """The design has work for a channel, and its request gets no answer, a Nack, or is put off."""
    dl = await _design_asks_for(bench, TL_CHANNEL)
    dl.say(channel_message(ACK, ONLINE))
    await _expect_tl_flits(bench)
    for channel in CHANNELS:
        target = channel | ONLINE
        with bench.probing("DL.ctl-change-only-on-success", "a request that has not succeeded"):
            for answer in NACK, PENDING:
                dl = await _design_asks_for(bench, channel)
                await dl.flits(2 * dl.latency)
                dl.say(channel_message(answer, target))
                await dl.flits(4 * dl.latency)
        for each in channel, other_channel(channel):
            await dl.hook("set_channel", each, True)
            await dl.flits(4 * dl.latency)
        since = len(dl.messages)
        dl.say(channel_message(REQUEST, target))
        if (await dl.hears(Kind.CHANNEL, since)).field("command") == ACK:
            await dl.flits(2 * dl.latency)
            dl.say(channel_message(ACK, target))
            await (_expect_tl_flits(bench) if channel == TL_CHANNEL else dl.settle())
            # The partner's request has ended the wait, so the design is free to make its own.
            if not dl.heard(Kind.CHANNEL, since, command=REQUEST):
                await dl.hook("set_channel", channel, False)
                await dl.obeys(Kind.CHANNEL, since)


async def _cross(dl: LinkProbe, target: int) -> None:
    """The design's request for that state is unanswered."""
    since = len(dl.messages)
    dl.say(channel_message(REQUEST, target))
    await dl.hears(Kind.CHANNEL, since)
    dl.say(channel_message(ACK, target), channel_message(ACK, target))
    await dl.settle()


@case(
    roles=DL_ROLES,
    rules=["DL.ctl-identical-both-ack", "DL.ctl-no-pending-when-crossing", "DL.ctl-response-order"],
)
async def identical_requests_cross(bench: Bench) -> None:
    """Both ends ask for a state at once, even with the design told to put such requests off."""
    for channel in CHANNELS:
        dl, other = await _design_asks_for(bench, channel), other_channel(channel)
        is_online = dl.checker.contents.negotiation.is_surely_online
        if bench.has_hook("hold_channel"):
            await dl.hook("hold_channel", channel, True)
        await _cross(dl, channel | ONLINE)
        if channel == TL_CHANNEL:
            await _expect_tl_flits(bench)
        await dl.flits(4 * dl.latency)
        asked = dl.heard(Kind.CHANNEL, command=REQUEST, target_state=other | ONLINE)
        if asked and not is_online(other):
            dl.say(channel_message(ACK, other | ONLINE))
            await dl.settle()
        # Now its request crosses one for the other channel, and both replies are owed at once.
        target = other | ONLINE * (not asked)
        await asks_to_leave(dl, channel)
        since = len(dl.messages)
        dl.say(channel_message(REQUEST, target), channel_message(ACK, channel))
        await dl.settle()
        if dl.heard(Kind.CHANNEL, since, command=ACK, response=target):
            dl.say(channel_message(ACK, target))
            await dl.settle()
        if is_online(other):
            await asks_to_leave(dl, other)
            await _cross(dl, other)
            await dl.flits(dl.latency + 2)
            await _work_for_both_channels(bench)
            await dl.flits(dl.latency)


async def _follow_up_is_put_off(bench: Bench, timers: dict[str, int]) -> None:
    """That one request has paid its debt, and it must now wait for the partner's."""
    dl = await reset_bare(bench, channels=(TL_CHANNEL,), timers=timers)
    since, target = len(dl.messages), UART_CHANNEL | ONLINE
    wait = dl.checker.config.pending_follow_up_flits
    dl.take_over(Kind.CHANNEL)
    await dl.hook("hold_channel", UART_CHANNEL, True)
    dl.say(channel_message(REQUEST, target))
    if (await dl.hears(Kind.CHANNEL, since)).field("command") == PENDING:
        await dl.hook("hold_channel", UART_CHANNEL, False)
        if await dl.within(lambda: dl.heard(Kind.CHANNEL, since, command=REQUEST), 2 * wait):
            dl.say(channel_message(PENDING, target))
            await dl.flits(wait)


@case(roles=DL_ROLES, rules=["DL.chan-pending-followup-10ms", "DL.chan-pending-fields"])
async def design_puts_a_request_off(bench: Bench) -> None:
    """It answers with decision pending, and must then ask in time, whether released or not."""
    await bench.require_hooks("hold_channel")
    timers = await shortened(bench, "pending_follow_up", 200)
    has_put_off = False
    for channel in CHANNELS:
        dl = await reset_bare(bench, channels=(other_channel(channel),), timers=timers)
        model, wait = dl.partner.channels, 2 * dl.checker.config.pending_follow_up_flits
        await dl.hook("hold_channel", channel, True)
        for is_released in False, True:
            since = len(dl.messages)
            model.ask(channel, online=True)
            await dl.within(partial(dl.heard, Kind.CHANNEL, since), 2 * dl.latency)
            if isinstance(bench, DlBench) and bench.promises("prompted-only"):
                answer = await dl.hears(Kind.CHANNEL, since)
                expected = 'decision pending while held, as dl.promises has "prompted-only"'
                is_put_off = answer.field("command") == PENDING
                bench.expect("DL.chan-online-response", is_put_off, expected, f"{answer}")
            await _work_for_both_channels(bench)
            if is_released:
                await dl.hook("hold_channel", channel, False)
            await dl.within(lambda model=model: model.online == {*CHANNELS}, wait)  # type: ignore[misc]
            await until_online(dl, *CHANNELS)
            await work_out(bench, (channel,))
            # A request to go offline is never put off.
            model.ask(channel, online=False)
            await until_online(dl, other_channel(channel))
            await dl.flits(dl.latency + 2)
        has_put_off |= bool(dl.heard(Kind.CHANNEL, command=PENDING))
    await bench.require(has_put_off, "the design put no request off")
    await _follow_up_is_put_off(bench, timers)
    if timers and isinstance(bench, DlBench):
        # A design may take a margin off its timer, for which a short one has no room.
        dl = await reset_bare(bench, channels=(), timers={"pending_follow_up": _LONG_TIMER})
        await dl.hook("hold_channel", TL_CHANNEL, True)
        dl.partner.channels.ask(TL_CHANNEL, online=True)
        await dl.within(lambda: TL_CHANNEL in dl.partner.channels.online, 2 * _LONG_TIMER)


async def _exchange(dl: LinkProbe, target: int) -> None:
    since = len(dl.messages)
    dl.say(channel_message(REQUEST, target))
    await dl.hears(Kind.CHANNEL, since)
    dl.say(channel_message(ACK, target))
    await dl.settle()


@case(roles=DL_ROLES, rules=["DL.chan-redundant-request-acked", "DL.chan-redundant-request-logged"])
async def request_for_the_present_state(bench: Bench) -> None:
    """The partner asks for each channel to be online when it is, and offline when it is."""
    rule = "DL.chan-redundant-request-logged"
    for channel, state in product(CHANNELS, (ONLINE, 0)):
        dl = await reset_bare(bench)
        dl.take_over(Kind.CHANNEL)
        if bench.has_hook("hold_channel"):
            await dl.hook("hold_channel", channel, True)
        start = await dl.counter("redundant_requests")
        if not state:
            await _exchange(dl, channel)
        await dl.flits(dl.latency)
        before = await dl.counter("redundant_requests")
        await _exchange(dl, channel | state)
        if before is None:
            bench.not_applicable("the hook link_counters gives no redundant_requests", rule)
        else:
            now = await dl.counter("redundant_requests") or 0
            actual = f"redundant_requests was {start}, {before} just before, and {now} after"
            bench.expect(rule, start == before < now, "an error in the log for it alone", actual)
        # The channel is as it was.
        if state:
            await work_out(bench, (channel,))
        else:
            await _work_for_both_channels(bench)
            if bench.has_hook("hold_channel"):
                await dl.hook("hold_channel", channel, False)
            await dl.flits(2 * dl.latency)
