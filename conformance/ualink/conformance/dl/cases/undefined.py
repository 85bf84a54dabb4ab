"""Codes that UALink 1.0 reserves. Only a design that promises to ignore them is given any."""

from ualink.binding import Role
from ualink.conformance.case import case
from ualink.conformance.dl.bench import DlBench
from ualink.conformance.dl.probe import LinkProbe
from ualink.conformance.dl.scenes import channel_message, reset_bare, staged
from ualink.conformance.dl.workout import work_out
from ualink.protocol.dl import Command, DlFlit, Header, Kind, Message, Op
from ualink.protocol.dl.headers import EXPLICIT_HEADER
from ualink.protocol.dl.messages import CHANNELS, LAYOUTS

_RULE = "DL.rx-ignores-reserved"
_PROMISE = "ignores-undefined"
_STRESS = f'reserved codes, for which dl.promises has "{_PROMISE}"'
_STREAMS = 1, 2, 4


async def _after_a_control(bench: DlBench) -> LinkProbe:
    await bench.require(bench.promises(_PROMISE), f'dl.promises lacks "{_PROMISE}"')
    dl = await reset_bare(bench)
    await work_out(bench)
    return dl


async def _expect_no_reply(bench: DlBench, *messages: Message) -> None:
    dl, context = bench.dl, bench.dl.checker.context
    await dl.flits(2 * dl.latency)
    since = len(dl.messages)
    dl.say(*messages)
    await dl.flits(len(messages) + bench.links.transit + 2 * dl.latency)
    # The checker takes a Reset Request of any stream for one that must be answered.
    for debt in [debt for debt in context.debts if debt.rule == "DL.uart-reset-response"]:
        context.forgive(debt)
    replies = [each for each in dl.messages[since:] if each.kind is not Kind.UART_CREDIT]
    bench.expect(_RULE, not replies, f"no reply to {_STRESS}", f"{replies and replies[0]}")


@case(roles=[Role.DL], rules=[_RULE])
async def undefined_messages_and_ops(bench: DlBench) -> None:
    """Every other class and type comes, requests for the other channels, and every other op."""
    dl, fields = await _after_a_control(bench), LAYOUTS[Kind.NO_OP].fields
    unknown = [Message(code << fields["mclass"].lsb) for code in range(1 << 7)]
    unknown = [each for each in unknown if each.kind is None]
    # With the fields of a channel request, and so with Ack clear and Stream ID 0.
    request = channel_message(Command.REQUEST, CHANNELS[0]).word ^ Message.of(Kind.CHANNEL).word
    with bench.probing(_RULE, _STRESS):
        await _expect_no_reply(bench, *[Message(each.word | request) for each in unknown])
        others = [each for each in range(8) if each not in CHANNELS]
        await _expect_no_reply(bench, *[channel_message(Command.REQUEST, each) for each in others])
        await work_out(bench)

        def with_op(flit: DlFlit, op: int) -> DlFlit:
            # Taken for either kind of header, its number fits and no field is 0.
            header = flit.header._replace(op=op, reserved=EXPLICIT_HEADER.mask("reserved_high"))
            return flit._replace(header=header)

        for op in range(max(Op) + 1, 8):
            await staged(
                dl,
                lambda s, op=op: [with_op(s.payload(explicit=True), op), *s.pause(-1), s.payload()],  # type: ignore[misc]
            )
        # On a NOP flit, op 1 is reserved too, so this one shows no gap.
        await staged(
            dl, lambda s: [DlFlit(Header(Op.REPLAY, False, s.seq)), *s.pause(-1), s.payload()]
        )


@case(roles=[Role.DL], rules=[_RULE])
async def messages_of_other_streams(bench: DlBench) -> None:
    """Their data, credits and resets are not those of stream 0."""
    await bench.require_hooks("uart_write", "uart_read")
    dl = await _after_a_control(bench)
    dl.partner.uart.is_mute = True
    dl.say(Message.of(Kind.UART_CREDIT, data_fc_seq=len(dl.uart_data)))
    await dl.settle()
    await dl.flits(dl.latency)
    await dl.hook("uart_write", [1])
    with bench.probing(_RULE, _STRESS):
        for stream in _STREAMS:
            data = Message(Message.of(Kind.UART_TRANSPORT, stream=stream).word, (1,))
            credit = Message.of(Kind.UART_CREDIT, stream=stream, data_fc_seq=64)
            await _expect_no_reply(bench, data, credit)
            kept = await dl.hook("uart_read", 8)
            bench.expect(_RULE, not kept, f"an empty UART after {_STRESS}", f"{kept}")
        resets = [Message.of(Kind.UART_RESET_REQUEST, stream=stream) for stream in _STREAMS]
        await _expect_no_reply(bench, *resets)
