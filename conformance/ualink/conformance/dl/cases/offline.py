"""Data that comes for a channel which is offline, or on its way there (6.4.3.2)."""

import itertools

from ualink.binding import Role
from ualink.conformance.case import case
from ualink.conformance.dl.bench import DlBench, random_flits
from ualink.conformance.dl.scenes import (
    HeldAcks,
    asks_to_leave,
    channel_message,
    other_channel,
    reset_bare,
    until_online,
)
from ualink.conformance.dl.tampering import Fate, Mishap, Tamper
from ualink.conformance.dl.workout import work_out
from ualink.protocol.dl import Command, DlFlit, Kind, Message
from ualink.protocol.dl.headers import MOST_UNACKNOWLEDGED
from ualink.protocol.dl.messages import CHANNELS, ONLINE, TL_CHANNEL, UART_CHANNEL
from ualink.protocol.wording import counted


async def _expect_discarded(bench: DlBench, *channels: int) -> None:
    """Data comes for these, unless the design has asked to have them online."""
    dl, rule = bench.dl, "DL.chan-offline-rx-discard"
    is_offline = dl.checker.contents.negotiation.is_surely_offline
    await dl.within(lambda: all(map(is_offline, channels)))
    errors = await dl.counter("errors")
    if TL_CHANNEL in channels and is_offline(TL_CHANNEL):
        dl.partner.channels.online.add(TL_CHANNEL)
        await bench.send_from_partner(random_flits(bench.random, 25))
        await dl.until(lambda: not dl.partner.holds_tl_flits, "Acks")
    if UART_CHANNEL in channels and is_offline(UART_CHANNEL):
        # The data would be answered if it were taken for a message.
        dl.say(Message.transport((1, Message.of(Kind.DEVICE_ID).word, 3)))
        await dl.settle()
        if bench.has_hook("uart_read"):
            kept = await dl.hook("uart_read", 8)
            bench.expect(rule, not kept, "an empty UART", f"{counted(len(kept), 'DWord')} in it")
    await dl.flits(dl.latency)
    now = await dl.counter("errors")
    bench.expect(rule, now == errors, "no error in the log", f"errors = {now}")


@case(roles=[Role.DL], rules=["DL.chan-offline-rx-discard"])
async def data_for_offline_channels(bench: DlBench) -> None:
    """TL flits and UART data come for a channel that never was online, or is so no longer."""
    dl = await reset_bare(bench, connect=False, channels=())
    dl.take_over(Kind.CHANNEL)
    await bench.connect([dl])
    await bench.require(not dl.messages, "the design asks for its channels unprompted")
    await _expect_discarded(bench, *CHANNELS)
    for channel in CHANNELS:
        dl = await reset_bare(bench, channels=(other_channel(channel),))
        dl.take_over(Kind.CHANNEL)
        await _expect_discarded(bench, channel)
    # Each end takes one offline.
    dl, channel = await reset_bare(bench), bench.random.choice(CHANNELS)
    await work_out(bench)
    dl.partner.channels.ask(channel, online=False)
    await until_online(dl, other_channel(channel))
    if bench.has_hook("set_channel"):
        await asks_to_leave(dl, other_channel(channel))
    else:
        dl.partner.channels.ask(other_channel(channel), online=False)
    await until_online(dl)
    dl.take_over(Kind.CHANNEL)
    await _expect_discarded(bench, *CHANNELS)
    # A port goes on receiving for a while after it has left a channel, but not past a reset.
    for channel in CHANNELS if bench.has_hook("set_channel") else ():
        dl = await reset_bare(bench)
        since = len(dl.messages)
        await asks_to_leave(dl, channel)
        await dl.hears(Kind.CHANNEL, since, command=Command.ACK)
        dl = await reset_bare(bench, channels=())
        dl.take_over(Kind.CHANNEL)
        await _expect_discarded(bench, channel)


@case(roles=[Role.DL], rules=["DL.chan-offline-rx-discard"])
async def one_ack_covers_the_way_offline(bench: DlBench) -> None:
    """The confirming Ack fills the replay buffer, or nearly, and one Ack then frees it all."""
    await bench.require_hooks("set_channel")
    for spare, channel in enumerate(bench.random.sample(CHANNELS, len(CHANNELS))):
        dl = await reset_bare(bench)
        await dl.settle()
        numbering, held = dl.checker.numbering, await HeldAcks.start(dl)
        # The request and the confirming Ack take a flit each.
        wanted = min(bench.design.dl.replay_flits, MOST_UNACKNOWLEDGED) - spare - 2
        for _ in range(wanted):
            if (left := wanted - numbering.unacknowledged) > 0:
                bench.send(random_flits(bench.random, 1))
                await dl.flits(1 if left > 8 else 4)
        await dl.flits(dl.latency)
        since, round_trip = len(dl.messages), 2 * (bench.links.transit + dl.latency)
        await dl.hook("set_channel", channel, False)
        await dl.flits(round_trip)
        held.release()
        await dl.obeys(Kind.CHANNEL, since, target_state=channel)
        await until_online(dl, other_channel(channel))
        await dl.flits(round_trip)
        dl.take_over(Kind.CHANNEL)
        await _expect_discarded(bench, channel)


@case(roles=[Role.DL], rules=["DL.chan-offline-rx-discard", "DL.unpack"])
async def channel_opens_amid_tl_flits(bench: DlBench) -> None:
    """They come without a break from the first sector on. It must keep its place among them."""
    dl = await reset_bare(bench, connect=False, channels=())
    dl.take_over(Kind.CHANNEL)
    await bench.connect([dl])
    await bench.require(not dl.messages, "the design asks for its channels unprompted")
    await dl.until(lambda: dl.partner.is_up, "the partner to come up")
    errors = await dl.counter("errors")
    dl.partner.channels.online.add(TL_CHANNEL)
    dl.partner.queue += random_flits(bench.random, 600)
    dl.say(channel_message(Command.REQUEST, TL_CHANNEL | ONLINE))
    answer = await dl.hears(Kind.CHANNEL, 0, response=TL_CHANNEL | ONLINE)
    await bench.require(answer.field("command") == Command.ACK, "the design puts the request off")
    dl.say(channel_message(Command.ACK, TL_CHANNEL | ONLINE))
    await bench.drain()
    now, rule = await dl.counter("errors"), "DL.chan-offline-rx-discard"
    bench.expect(rule, now == errors, "no error in the log", f"errors = {now}")


def _losing(first: int, count: int) -> Tamper:
    places = itertools.count()

    def tamper(flit: DlFlit) -> Fate:
        return Mishap.DROP if first <= next(places) < first + count else flit

    return tamper


async def _leave_under_load(bench: DlBench, unheard: int, lost_at: int | None) -> None:
    """The partner hears nothing for so long after its Ack, and may lose a flit of its own."""
    dl = await reset_bare(bench)
    commands: list[int] = []

    def intercept(message: Message) -> bool:
        if message.kind is Kind.CHANNEL:
            commands.append(message.field("command"))
        return message.kind is Kind.CHANNEL

    dl.partner.messenger.intercept = intercept
    await asks_to_leave(dl, TL_CHANNEL)
    await dl.until(lambda: commands, "the request to cross")
    # Its answers to these lie ahead of the confirming Ack in its replay buffer.
    for _ in range(4):
        dl.partner.basics.ask(Kind.DEVICE_ID)
        await dl.flits(2)
    dl.say(channel_message(Command.ACK, TL_CHANNEL))
    dl.port.from_design = _losing(0, unheard)
    dl.port.to_design = None if lost_at is None else _losing(lost_at, 1)
    flits, end = [], dl.now + dl.checker.context.allowances.patience // 2
    while Command.ACK not in commands and dl.now < end:
        flits += (more := random_flits(bench.random, 3))
        dl.partner.queue += more
        await dl.flits(1)
    await dl.within(lambda: len(bench.delivered) >= len(flits), 16 * bench.links.transit)
    expected = f'the {len(flits)} TL flits sent meanwhile, as dl.promises has "drains"'
    is_whole = bench.delivered == flits
    bench.expect("DL.exactly-once-delivery", is_whole, expected, f"{len(bench.delivered)}")


@case(roles=[Role.DL], rules=["DL.exactly-once-delivery"])
async def partner_sends_until_the_confirming_ack(bench: DlBench) -> None:
    """The design takes channel 0 offline. Its confirming Ack is lost, or the last data is."""
    await bench.require_hooks("set_channel")
    await bench.require(bench.promises("drains"), 'dl.promises lacks "drains"')
    for unheard, lost_at in (0, None), (60, None), (0, 4), (30, 20), (30, 34):
        await _leave_under_load(bench, unheard, lost_at)
