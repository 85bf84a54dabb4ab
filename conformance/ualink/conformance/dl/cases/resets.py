"""A reset that finds the DL in the middle of its work. Nothing of that work may outlast it."""

from ualink.binding import Role
from ualink.conformance.case import case
from ualink.conformance.dl.bench import DlBench, random_flits
from ualink.conformance.dl.scenes import (
    DL_ROLES,
    Bench,
    HeldAcks,
    asks_for,
    channel_message,
    requests_for,
    reset_bare,
)
from ualink.conformance.dl.tampering import Mishap, Tamper
from ualink.conformance.dl.workout import work_out
from ualink.protocol.dl import Command, DlFlit, Header, Kind, Message, Op
from ualink.protocol.dl.headers import after
from ualink.protocol.dl.messages import (
    CHANNELS,
    LONGEST_TRANSPORT,
    REFERENCE_RATE,
    RESET_NO_OPS,
    TL_CHANNEL,
    UART_CHANNEL,
)


async def _tell(bench: Bench, hook: str, *arguments: object) -> None:
    if bench.has_hook(hook):
        await bench.dl.hook(hook, *arguments)


async def _load_both_ends(bench: Bench) -> None:
    await _tell(bench, "uart_write", [1] * 4 * LONGEST_TRANSPORT)
    bench.dl.partner.uart.write([1] * 4 * LONGEST_TRANSPORT)
    if isinstance(bench, DlBench):
        bench.send(random_flits(bench.random, 400))
        bench.dl.partner.queue += random_flits(bench.random, 400)


async def _awaiting_answers(bench: Bench) -> None:
    """Each exchange that the design can begin is open, and so is one of the partner's."""
    dl = bench.dl
    dl.take_over(*Kind)
    await _tell(bench, "uart_reset")
    await dl.flits(RESET_NO_OPS)
    await _tell(bench, "ask_partner", Kind.DEVICE_ID.value)
    if dl.checker.config.device == "accelerator":
        await _tell(bench, "change_rate", 2 * REFERENCE_RATE)
    await _tell(bench, "set_channel", TL_CHANNEL, False)
    await dl.flits(dl.latency)
    dl.say(channel_message(Command.REQUEST, UART_CHANNEL))
    await dl.flits(2 * dl.latency)


async def _owing_answers(bench: Bench) -> None:
    """Its replay buffer is full, and a message of each kind waits."""
    dl = bench.dl
    dl.take_over(*Kind)
    await _tell(bench, "set_channel", TL_CHANNEL, False)
    held = await HeldAcks.start(dl)
    await held.fill_the_buffer()
    await _tell(bench, "ask_partner", Kind.PORT_NUMBER.value)
    if dl.heard(Kind.CHANNEL, command=Command.REQUEST, target_state=TL_CHANNEL):
        dl.say(channel_message(Command.ACK, TL_CHANNEL))
    dl.say(Message.of(Kind.RATE, rate=REFERENCE_RATE), Message.of(Kind.DEVICE_ID))
    dl.say(*[Message.of(Kind.NO_OP)] * RESET_NO_OPS, Message.of(Kind.UART_RESET_REQUEST))
    await dl.flits(RESET_NO_OPS // 4 + bench.links.transit)


async def _in_mid_message(bench: Bench) -> None:
    """TL flits and transport messages are partly sent, and partly received."""
    await _load_both_ends(bench)
    await bench.dl.flits(bench.links.transit)


async def _among_no_ops(bench: Bench) -> None:
    await _tell(bench, "uart_reset")
    await bench.dl.within(lambda: bench.dl.heard(Kind.NO_OP), bench.dl.latency)


async def _in_replays(bench: Bench) -> None:
    """It has begun one, and many bad flits have left its receiver ambiguous."""
    dl = bench.dl
    held = await HeldAcks.start(dl, 1)
    await _load_both_ends(bench)
    await dl.flits(bench.links.transit)
    script: list[Tamper] = [*[lambda _: Mishap.CORRUPT] * 7, asks_for(held.nth(1))]
    dl.port.to_design = lambda flit: script.pop(0)(flit) if script else held.tamper(flit)
    await dl.within(lambda: dl.checker.numbering.is_replaying, 8 + dl.latency)


async def _asking_for_a_replay(bench: Bench) -> None:
    """It has sent the first of three requests."""
    dl, since = bench.dl, len(bench.dl.sent)
    ahead = after(dl.checker.acks.rx.last_seq_calc, 9)
    dl.port.to_design = lambda flit: DlFlit(Header(Op.ORIGINAL, False, ahead))
    await dl.within(lambda: requests_for(dl, since))


async def _about_to_contain(bench: Bench) -> None:
    """Faults are injected, and no TL flit has met them."""
    if isinstance(bench, DlBench):
        for direction in "ingress", "egress":
            await _tell(bench, "inject_link_fault", direction)


async def _kept_waiting(bench: Bench) -> None:
    """Its own request has been answered with decision pending."""
    dl = bench.dl
    dl.partner.channels.held.add(UART_CHANNEL)
    dl.partner.channels.ask(UART_CHANNEL, online=False)
    await dl.flits(3 * bench.links.transit)
    await _tell(bench, "set_channel", UART_CHANNEL, True)
    await dl.flits(3 * bench.links.transit)


async def _put_off(bench: Bench) -> None:
    """It has answered a request with decision pending."""
    dl = bench.dl
    await _tell(bench, "hold_channel", UART_CHANNEL, True)
    for online in False, True:
        dl.partner.channels.ask(UART_CHANNEL, online=online)
        await dl.flits(2 * bench.links.transit)


@case(roles=DL_ROLES, rules=["DL.seq-starts-at-one"])
async def reset_in_the_middle_of_work(bench: Bench) -> None:
    """It comes with answers awaited or owed, and in mid-message, mid-negotiation and mid-replay."""
    dl = await reset_bare(bench, partner_changes_rate=True)
    scenes = _awaiting_answers, _owing_answers, _in_mid_message, _among_no_ops, _in_replays
    for scene in *scenes, _asking_for_a_replay, _put_off, _kept_waiting, _about_to_contain:
        await scene(bench)
        await reset_bare(bench, channels=(), partner_changes_rate=True)
        # With nothing agreed yet, whatever is left over shows as a message that nobody asked for.
        await dl.flits(dl.latency)
        if scene is _kept_waiting and bench.has_hook("set_channel"):
            await dl.hook("set_channel", UART_CHANNEL, True)
            await dl.obeys(Kind.CHANNEL, 0)
        for channel in CHANNELS:
            dl.partner.channels.ask(channel, online=True)
        await dl.until(lambda: len(dl.partner.channels.online) == len(CHANNELS), "both channels")
        await dl.settle()
        await work_out(bench)


async def _asked_for_a_replay(bench: DlBench) -> None:
    """Under load each way, the last word of a request has just come."""
    dl = bench.dl
    held = await HeldAcks.start(dl, 1)
    await _load_both_ends(bench)
    await dl.flits(bench.links.transit)
    script = [asks_for(held.nth(1))]
    dl.port.to_design = lambda flit: script.pop()(flit) if script else held.tamper(flit)
    debts = dl.checker.context.debts
    await dl.within(lambda: any(debt.rule == "DL.replay-on-request" for debt in debts), 8)


@case(roles=[Role.DL], rules=["DL.seq-starts-at-one"])
async def reset_at_each_word_of_a_flit(bench: DlBench) -> None:
    """Flits are partly packed, sent, received and unpacked, and a replay is about to begin."""
    dl = await reset_bare(bench)
    for cycles in range(1, dl.port.period + 1, -(-dl.port.period // 10)):
        await _asked_for_a_replay(bench)
        await bench.cycles(cycles)
        await reset_bare(bench)
        await work_out(bench)
