"""Basic messages, and the arbitration among all messages (6.4.1, 6.4.2)."""

from collections.abc import Callable, Sequence

from ualink.conformance.case import case
from ualink.conformance.dl.probe import LinkProbe
from ualink.conformance.dl.scenes import DL_ROLES, Bench, HeldAcks, channel_message, reset_bare
from ualink.protocol.dl import Command, Kind, Message
from ualink.protocol.dl.messages import FULL_RATE, ONLINE, RESERVED, MessageClass

_REQUESTS = {
    Kind.RATE: Message.of(Kind.RATE, rate=FULL_RATE),
    Kind.DEVICE_ID: Message.of(Kind.DEVICE_ID, id=0x2A5, valid=1),
    Kind.PORT_NUMBER: Message.of(Kind.PORT_NUMBER, number=0x15A, valid=1),
}


async def _answer_to(dl: LinkProbe, request: Message) -> Message:
    assert request.kind
    since = len(dl.messages)
    dl.say(request)
    return await dl.hears(request.kind, since, ack=1)


@case(
    roles=DL_ROLES,
    rules=[
        "DL.rate-ack-1us",
        "DL.devid-ack-1us",
        "DL.portnum-ack-1us",
        "DL.devid-type",
        "DL.basic-ack-solicited",
        "DL.rate-ack-field-zero",
    ],
    tour=True,
)
async def each_basic_request(bench: Bench) -> None:
    """Each type is asked, alone and all at once, of each device that the design can be."""
    for device in bench.design.devices:
        dl = await reset_bare(bench, device=device)
        for request in _REQUESTS.values():
            await _answer_to(dl, request)
        dl.say(*_REQUESTS.values())
        await dl.settle()


@case(
    roles=DL_ROLES,
    rules=[
        "DL.devid-own-id",
        "DL.portnum-own-number",
        "DL.devid-invalid-zero",
        "DL.portnum-invalid-zero",
    ],
)
async def identity_in_requests_and_answers(bench: Bench) -> None:
    """The design is given an ID and a port number, then others, and then none."""
    await bench.require_hooks("set_identity")
    dl = await reset_bare(bench)
    rules = {Kind.DEVICE_ID: "DL.devid-own-id", Kind.PORT_NUMBER: "DL.portnum-own-number"}
    for identity in (0x2AA, 0x155), (0x155, 0x2AA), (0, 0), (None, None):
        await dl.hook("set_identity", *identity)
        for (kind, rule), value, name in zip(
            rules.items(), identity, ("id", "number"), strict=True
        ):
            found = [await _answer_to(dl, _REQUESTS[kind])]
            if bench.has_hook("ask_partner"):
                since = len(dl.messages)
                await dl.hook("ask_partner", kind.value)
                found.append(await dl.obeys(kind, since))
            wanted = {"valid": int(value is not None), name: value or 0}
            for message in found:
                bench.expect(
                    rule, wanted.items() <= message.fields.items(), f"{wanted}", f"{message}"
                )
            await dl.settle()


@case(roles=DL_ROLES, rules=["DL.basic-crossing-requests"])
async def basic_requests_cross(bench: Bench) -> None:
    """The partner asks the same question before it answers the design's."""
    await bench.require_hooks("ask_partner")
    dl = await reset_bare(bench)
    await dl.converse(kinds=(Kind.DEVICE_ID, Kind.PORT_NUMBER))
    dl.take_over(Kind.DEVICE_ID, Kind.PORT_NUMBER)
    with bench.probing("DL.basic-crossing-requests", "a request while its own is unanswered"):
        for kind in Kind.DEVICE_ID, Kind.PORT_NUMBER:
            since = len(dl.messages)
            await dl.hook("ask_partner", kind.value)
            await dl.obeys(kind, since)
            await _answer_to(dl, _REQUESTS[kind])
            dl.say(Message.of(kind, ack=1))


@case(roles=DL_ROLES, rules=["DL.rx-ignores-reserved"])
async def reserved_bits_in_messages(bench: Bench) -> None:
    """Requests of every kind come with all their reserved bits set."""
    dl = await reset_bare(bench)
    dl.take_over(Kind.CHANNEL, Kind.UART_RESET_RESPONSE)

    async def each_request(dressed: Callable[[Message], Message]) -> None:
        for request in _REQUESTS.values():
            await _answer_to(dl, dressed(request))
        for target in 4, 4 | ONLINE:
            since = len(dl.messages)
            dl.say(dressed(channel_message(Command.REQUEST, target)))
            await dl.hears(Kind.CHANNEL, since)
            dl.say(dressed(channel_message(Command.ACK, target)))
            await dl.settle()
        dl.say(dressed(Message.of(Kind.UART_RESET_REQUEST)))
        await dl.settle()

    await each_request(lambda message: message)
    with bench.probing("DL.rx-ignores-reserved", "reserved bits that are set"):
        await each_request(
            lambda message: Message(message.word | RESERVED[message.kind or Kind.NO_OP])
        )


@case(roles=DL_ROLES, rules=["DL.noop-unanswered"])
async def no_ops_draw_no_reply(bench: Bench) -> None:
    """Forty No-Op messages come to an idle port."""
    dl = await reset_bare(bench)
    await dl.flits(4 * dl.latency)
    since = len(dl.messages)
    with bench.probing("DL.noop-unanswered", "No-Op messages"):
        dl.say(*[Message.of(Kind.NO_OP)] * 40)
        await dl.settle()
        await dl.flits(dl.latency)
    replies = [m for m in dl.messages[since:] if m.kind is Kind.NO_OP or m.fields.get("ack")]
    bench.expect("DL.noop-unanswered", not replies, "no reply", f"{replies and replies[0]}")


async def _order_of_service(
    dl: LinkProbe, waiting: Sequence[Message], flood: Message
) -> list[Message]:
    """These gather while the design can send nothing, and more of one come as it resumes."""
    await dl.settle()
    held = await HeldAcks.start(dl)
    await held.fill_the_buffer()
    dl.say(flood, *waiting)
    await dl.flits(dl.checker.config.flits_in(us=1) + 2 * dl.latency)
    since = len(dl.messages)
    dl.say(*[flood] * 5 * (dl.latency + 40))
    await dl.flits(20)
    held.release()
    await dl.settle()
    return dl.messages[since:]


def _expect_turns(bench: Bench, rule: str, served: Sequence[object], rivals: set[object]) -> None:
    """None has a second turn before each has had one."""
    first_round = [each for each in served if each in rivals][: len(rivals)]
    names = [", ".join(sorted(map(str, each))) for each in (rivals, first_round)]
    bench.expect(rule, {*first_round} == rivals, f"one each of {names[0]} first", names[1])


@case(roles=DL_ROLES, rules=["DL.msg-arb-within-class"])
async def basic_types_take_turns(bench: Bench) -> None:
    """An answer of each type waits, and one type is then asked for without pause."""
    dl = await reset_bare(bench)
    for flood in _REQUESTS.values():
        others = [request for request in _REQUESTS.values() if request != flood]
        served = [message.kind for message in await _order_of_service(dl, others, flood)]
        _expect_turns(bench, "DL.msg-arb-within-class", served, {*_REQUESTS})


def _class_of(message: Message) -> str:
    return MessageClass(message.mclass).name.lower()


@case(roles=DL_ROLES, rules=["DL.msg-arb-between-classes"])
async def classes_take_turns(bench: Bench) -> None:
    """Messages of all three classes wait, or of two, and basic requests then come without pause."""
    dl, flood = await reset_bare(bench), _REQUESTS[Kind.DEVICE_ID]
    dl.take_over(Kind.CHANNEL, Kind.UART_RESET_RESPONSE)
    control, uart = channel_message(Command.REQUEST, ONLINE), Message.of(Kind.UART_RESET_REQUEST)
    for waiting in [control, uart], [control]:
        served = [*map(_class_of, await _order_of_service(dl, waiting, flood))]
        rivals: set[object] = {*map(_class_of, [flood, *waiting])}
        _expect_turns(bench, "DL.msg-arb-between-classes", served, rivals)
        if control in waiting:
            dl.say(channel_message(Command.ACK, ONLINE))
