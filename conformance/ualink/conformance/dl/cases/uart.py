"""The UART: its data, its credits, and the reset of its stream (6.4.4)."""

from functools import partial
from itertools import product
from typing import Any

from ualink.conformance.case import case
from ualink.conformance.dl.probe import LinkProbe
from ualink.conformance.dl.scenes import (
    DL_ROLES,
    Bench,
    HeldAcks,
    channel_message,
    reset_bare,
    shortened,
)
from ualink.conformance.dl.workout import work_out
from ualink.protocol.dl import Command, Kind, Message
from ualink.protocol.dl.messages import (
    CREDIT_MODULUS,
    LONGEST_TRANSPORT,
    RESERVED,
    RESET_NO_OPS,
    TL_CHANNEL,
    UART_CHANNEL,
)
from ualink.protocol.wording import counted

_RECOMMENDED = 128
_UART = Kind.UART_TRANSPORT, Kind.UART_CREDIT, Kind.UART_RESET_REQUEST, Kind.UART_RESET_RESPONSE
_NO_OPS = [Message.of(Kind.NO_OP)] * RESET_NO_OPS


def _dwords(bench: Bench, count: int) -> list[int]:
    return [bench.random.getrandbits(32) | 1 for _ in range(count)]


def _credit(limit: int) -> Message:
    return Message.of(Kind.UART_CREDIT, data_fc_seq=limit % CREDIT_MODULUS)


def _advertised(dl: LinkProbe) -> int:
    updates = (each for each in reversed(dl.messages) if each.kind is Kind.UART_CREDIT)
    return next(updates).field("data_fc_seq")


async def _with_a_silent_partner(bench: Bench, *hooks: str, **terms: Any) -> LinkProbe:
    """Its UART is the case's to play, and has granted nothing."""
    await bench.require_hooks(*hooks)
    dl = await reset_bare(bench, connect=False, **terms)
    dl.take_over(*_UART)
    dl.partner.uart.is_mute = True
    await bench.connect([dl])
    await dl.hears(Kind.UART_CREDIT, 0)
    return dl


async def _free_flits(dl: LinkProbe, count: int) -> None:
    """Wait so many flit times. Those in which a full replay buffer may stall it do not count."""
    context = dl.checker.context
    end = context.running + count
    await dl.until(lambda: context.running >= end, "room in the replay buffer")


def _patience(dl: LinkProbe) -> int:
    return dl.checker.context.allowances.patience + 2 * dl.latency


async def _lengths_sent(dl: LinkProbe, *messages: Message) -> list[int]:
    """Of the transport messages that follow these."""
    since = len(dl.messages)
    dl.say(*messages)
    await dl.settle()
    await _free_flits(dl, 2 * dl.latency + 16)
    return [message.field("length") + 1 for message in dl.heard(Kind.UART_TRANSPORT, since)]


def _expect_intact(bench: Bench, wanted: list[int], found: list[int], where: str) -> None:
    pairs = enumerate(zip(wanted, found, strict=False))
    at = next((at for at, pair in pairs if len({*pair}) > 1), None)
    actual = f"{len(found)}" if at is None else f"{found[at]:#x} for {wanted[at]:#x} at {at}"
    expected = f"{counted(len(wanted), 'DWord')} {where}"
    bench.expect("DL.uart-data-intact", wanted == found, expected, actual)


@case(
    roles=DL_ROLES,
    rules=["DL.uart-data-intact", "DL.uart-credit-respected", "DL.uart-contiguous"],
    tour=True,
)
async def uart_data_both_ways(bench: Bench) -> None:
    """Several buffers' worth goes each way among other messages, and is read fitfully."""
    await bench.require_hooks("uart_write", "uart_read")
    dl, random = await reset_bare(bench), bench.random
    # Some look like messages, and some like No-Ops.
    special = [Message.of(kind).word for kind in Kind]
    special += channel_message(Command.REQUEST, TL_CHANNEL).word, _credit(2000).word
    ours, theirs = (
        [random.choice((dword, random.choice(special))) for dword in _dwords(bench, 400)]
        for _ in range(2)
    )
    written = sent = idle = 0
    read: list[int] = []
    while min(len(read), len(dl.uart_data)) < len(ours) and idle < 16 * dl.latency:
        before = len(read) + len(dl.uart_data)
        written += await dl.hook("uart_write", theirs[written:][: random.randrange(50)])
        sent += dl.partner.uart.write(ours[sent:][: random.randrange(50)])
        read += await dl.hook("uart_read", random.choice((0, 0, 3, 40)))
        dl.partner.uart.read(random.choice((0, 0, 3, 40)))
        if random.random() < 0.3:
            dl.partner.basics.ask(random.choice((Kind.DEVICE_ID, Kind.PORT_NUMBER)))
        await dl.flits(2)
        idle = idle + 1 if len(read) + len(dl.uart_data) == before else 0
    _expect_intact(bench, ours, read, "read from it")
    _expect_intact(bench, theirs, dl.uart_data, "sent by it")


@case(roles=DL_ROLES, rules=["DL.uart-initial-empty", "DL.uart-buffer-128"])
async def uart_buffers_after_reset(bench: Bench) -> None:
    """Both buffers are filled, and the design is reset."""
    dl = await _with_a_silent_partner(bench, "uart_write", "uart_read")
    sizes = _advertised(dl), await dl.hook("uart_write", _dwords(bench, _RECOMMENDED))
    actual = "{} to receive and {} to transmit".format(*sizes)
    bench.expect("DL.uart-buffer-128", min(sizes) >= _RECOMMENDED, "128 DWords each", actual)
    dl.say(Message.transport((7,)))
    await dl.settle()
    dl = await _with_a_silent_partner(bench)
    left = sum(await _lengths_sent(dl, _credit(8))) + len(await dl.hook("uart_read", 8))
    bench.expect(
        "DL.uart-initial-empty", not left, "two empty buffers", f"{counted(left, 'DWord')} in them"
    )


async def _send_past_the_wrap(bench: Bench) -> None:
    """Its transmit buffer is kept full until the count wraps. Then it gets thousands of credits."""
    dl, limit = await _with_a_silent_partner(bench, "uart_write"), 0
    written: list[int] = []

    async def write(count: int) -> None:
        fresh, sent = _dwords(bench, count), len(dl.uart_data)
        for _ in range(_patience(dl)):
            written.extend(fresh[: await dl.hook("uart_write", fresh)])
            if len(written) > sent:
                return
            await dl.flits(1)
        await bench.give_up("The case waited in vain for room in the UART's transmit buffer.")

    async def expect_sent() -> None:
        due, end = min(limit, len(written)), dl.checker.context.running + _patience(dl)
        await dl.until(
            lambda: len(dl.uart_data) >= due or dl.checker.context.running > end, "UART data"
        )
        expected, sent = f"{counted(due, 'DWord')} in all, as it has credit", len(dl.uart_data)
        bench.expect("DL.uart-send-when-able", sent >= due, expected, f"{sent}")

    end = CREDIT_MODULUS * (bench.design.role == "dl") + _RECOMMENDED
    while len(dl.uart_data) < end:
        await write(2 * _RECOMMENDED - len(written) + len(dl.uart_data))
        dl.say(_credit(limit := max(limit, len(dl.uart_data) + bench.random.randint(96, 127))))
        await expect_sent()
    for credits in 128, 256, 512, 1024, 2048:
        dl.say(_credit(limit := len(dl.uart_data) + credits))
        await dl.settle()
        await write(3)
        await expect_sent()
    _expect_intact(bench, written[: len(dl.uart_data)], dl.uart_data, "sent by it")


@case(roles=DL_ROLES, rules=["DL.uart-send-when-able", "DL.uart-length-maximal"])
async def uart_lengths_follow_credit(bench: Bench) -> None:
    """Data waits, and credit comes: one DWord's, a few, more than a message holds, thousands."""
    dl = await _with_a_silent_partner(bench, "uart_write")
    left, limit = await dl.hook("uart_write", _dwords(bench, 128)), 0
    for more in 1, 5, 31, 33, 100:
        limit, count = limit + more, min(more, left)
        left, lengths = left - count, await _lengths_sent(dl, _credit(limit))
        expected = f"{counted(count, 'DWord')}, for which it has credit"
        bench.expect("DL.uart-send-when-able", sum(lengths) == count, expected, f"{sum(lengths)}")
        longest = [min(LONGEST_TRANSPORT, count - at) for at in range(0, count, LONGEST_TRANSPORT)]
        if sum(lengths) == count:
            bench.expect("DL.uart-length-maximal", lengths == longest, f"{longest}", f"{lengths}")
    await _send_past_the_wrap(bench)


@case(roles=DL_ROLES, rules=["DL.msg-arb-within-class"])
async def uart_types_take_turns(bench: Bench) -> None:
    """A credit update and several transport messages gather while the design can send nothing."""
    dl = await _with_a_silent_partner(bench, "uart_write", "uart_read")
    taken = await dl.hook("uart_write", _dwords(bench, _RECOMMENDED))
    await bench.require(taken > 3 * LONGEST_TRANSPORT, "the UART's transmit buffer is too small")
    await _lengths_sent(dl, Message.transport((1,)))
    held = await HeldAcks.start(dl)
    await held.fill_the_buffer()
    since = len(dl.messages)
    dl.say(_credit(taken))
    await dl.hook("uart_read", 1)
    await dl.flits(dl.checker.config.flits_in(us=1) + 2 * dl.latency)
    held.release()
    await dl.within(lambda: dl.heard(Kind.UART_CREDIT, since))
    kinds = [each.kind for each in dl.messages[since:] if each.kind in _UART]
    # One transport message may have been chosen before the update fell due, and one in its turn.
    expected, actual = "a credit update among the first three", ", ".join(map(str, kinds))
    bench.expect("DL.msg-arb-within-class", Kind.UART_CREDIT in kinds[:3], expected, actual)


@case(roles=DL_ROLES, rules=["DL.uart-credit-return", "DL.uart-credit-value"])
async def uart_credit_follows_reads(bench: Bench) -> None:
    """The receive buffer is filled, and read a DWord or many at a time, until the count wraps."""
    dl = await _with_a_silent_partner(bench, "uart_read")
    size, total, held = _advertised(dl), 0, 0
    given: list[int] = []
    for count in 1, 2, *[size] * (CREDIT_MODULUS // size * (bench.design.role == "dl")):
        # More comes than is read, or credit for arrivals would look like credit for reads.
        count = min(count, size)
        data = _dwords(bench, min(count + 2, size) - held)
        held += len(data) - count
        given += data
        for at in range(0, len(data), LONGEST_TRANSPORT):
            dl.say(Message.transport(tuple(data[at : at + LONGEST_TRANSPORT])))
        await dl.settle()
        await dl.flits(2)
        since, rule = len(dl.messages), "DL.uart-credit-value"
        unread = f"DataFCSeq {(size + total) % CREDIT_MODULUS}, until more is read"
        is_steady = _advertised(dl) == (size + total) % CREDIT_MODULUS
        bench.expect(rule, is_steady, unread, f"{_advertised(dl)}")
        read = await dl.hook("uart_read", count)
        bench.expect(
            rule,
            len(read) == count,
            f"room for the {counted(count, 'DWord')} granted",
            f"{len(read)}",
        )
        _expect_intact(bench, given[total : total + count], read, "read from it")
        total += count
        due = (size + total) % CREDIT_MODULUS
        await dl.within(lambda due=due: _advertised(dl) == due)  # type: ignore[misc]
        has_updated = dl.heard(Kind.UART_CREDIT, since)
        bench.expect("DL.uart-credit-return", has_updated, "a credit update after a read", "none")
        bench.expect(rule, _advertised(dl) == due, f"DataFCSeq {due}", f"{_advertised(dl)}")


async def _in_use(bench: Bench, *hooks: str, **terms: Any) -> tuple[LinkProbe, int]:
    """The counters have moved, and both buffers hold data. Gives the receive buffer's size too."""
    dl = await _with_a_silent_partner(bench, "uart_write", "uart_read", *hooks, **terms)
    size = _advertised(dl)
    await dl.hook("uart_write", _dwords(bench, 2))
    await _lengths_sent(dl, _credit(2), Message.transport((1,)))
    await dl.hook("uart_read", 1)
    await dl.hook("uart_write", _dwords(bench, 3))
    await _lengths_sent(dl, Message.transport((3,)))
    return dl, size


async def _start_a_reset(bench: Bench) -> None:
    """Questions come meanwhile, whose answers must stay out of the run of No-Ops."""
    dl, since = bench.dl, len(bench.dl.messages)
    # On a slow link, the run could rightly outlast the 1 µs that an answer may take.
    has_time = dl.checker.config.flits_in(us=1) > 2 * RESET_NO_OPS + dl.latency
    for _ in range(bench.links.transit // 2 * has_time):
        dl.partner.basics.ask(Kind.DEVICE_ID)
        await dl.flits(1)
    await dl.hook("uart_reset")
    await dl.obeys(Kind.UART_RESET_REQUEST, since)


async def _expect_a_fresh_stream(bench: Bench, size: int, since: int, stale_rule: str) -> None:
    dl, rule = bench.dl, "DL.uart-reset-credits"
    await dl.within(lambda: dl.heard(Kind.UART_CREDIT, since))
    updates = [each.field("data_fc_seq") for each in dl.heard(Kind.UART_CREDIT, since)]
    bench.expect(rule, updates[-1:] == [size], f"a fresh credit update of {size}", f"{updates}")
    sent, fresh = len(dl.uart_data), _dwords(bench, 1)
    with bench.probing(rule, "a write after a stream reset, with no fresh credit"):
        await dl.hook("uart_write", fresh)
        early = await _lengths_sent(dl)
    bench.expect(
        rule, not early, "no data before a fresh credit update", counted(sum(early), "DWord")
    )
    await _lengths_sent(dl, _credit(1))
    bench.expect(rule, dl.uart_data[sent:], "data, once it has one credit", "none")
    expected = "only what was written after the reset"
    bench.expect(stale_rule, dl.uart_data[sent:] in ([], fresh), expected, "older data")


@case(
    roles=DL_ROLES, rules=["DL.uart-reset-flush", "DL.uart-reset-credits", "DL.uart-reset-response"]
)
async def partner_resets_the_uart(bench: Bench) -> None:
    """Its No-Ops also cut a transport message short."""
    dl, size = await _in_use(bench)
    since = len(dl.messages)
    cut_short = Message.of(Kind.UART_TRANSPORT, length=min(size - 1, 8) - 1)
    dl.say(cut_short, *_NO_OPS, Message.of(Kind.UART_RESET_REQUEST, all_streams=1))
    await dl.hears(Kind.UART_RESET_RESPONSE, since)
    since = dl.messages.index(dl.heard(Kind.UART_RESET_RESPONSE, since)[0], since)
    kept = await dl.hook("uart_read", 8)
    bench.expect(
        "DL.uart-reset-flush", not kept, "an empty receive buffer", counted(len(kept), "DWord")
    )
    await _expect_a_fresh_stream(bench, size, since, "DL.uart-reset-flush")


@case(
    roles=DL_ROLES,
    rules=[
        "DL.uart-reset-40-noops",
        "DL.noop-only-in-reset",
        "DL.uart-reset-unblocks",
        "DL.uart-reset-drops-rx",
        "DL.uart-reset-drops-writes",
    ],
)
async def design_resets_the_uart(bench: Bench) -> None:
    """Before the response comes, the design is asked a question, sent data, and given data."""
    dl, size = await _in_use(bench, "uart_reset")
    errors = await dl.counter("errors")
    await _start_a_reset(bench)
    kept = await dl.hook("uart_read", 8)
    bench.expect(
        "DL.uart-reset-flush", not kept, "an empty receive buffer", counted(len(kept), "DWord")
    )
    with bench.probing("DL.uart-reset-unblocks", "a reset that awaits its response"):
        await dl.converse()
    await dl.hook("uart_write", _dwords(bench, 2))
    await _lengths_sent(dl, Message.transport((5,)))
    since = len(dl.messages)
    await _lengths_sent(dl, Message.of(Kind.UART_RESET_RESPONSE))
    kept, now = await dl.hook("uart_read", 8), await dl.counter("errors")
    expected, actual = (
        "the data dropped with no error",
        f"{counted(len(kept), 'DWord')}, and errors = {now}",
    )
    bench.expect("DL.uart-reset-drops-rx", not kept and now == errors, expected, actual)
    await _expect_a_fresh_stream(bench, size, since, "DL.uart-reset-drops-writes")


@case(roles=DL_ROLES, rules=["DL.uart-reset-flush", "DL.uart-reset-response"])
async def uart_resets_under_load(bench: Bench) -> None:
    """Either end resets the stream, or both do, while transport messages go each way."""
    await bench.require_hooks("uart_write", "uart_read")
    dl = await reset_bare(bench)
    uart, ends = dl.partner.uart, [(True, False)]
    ends += [(False, True), (True, True)] if bench.has_hook("uart_reset") else []
    for incoming, (by_partner, by_design) in product((0, _RECOMMENDED), ends):
        since = len(dl.messages)
        uart.write(_dwords(bench, incoming))
        await dl.hook("uart_write", stale := _dwords(bench, 2 * LONGEST_TRANSPORT))
        if by_partner:
            uart.reset()
        await dl.hook("uart_write", more := _dwords(bench, 2 * LONGEST_TRANSPORT))
        # Unless the partner's request has already left, these too were written before the reset.
        if not by_partner or uart.wants_reset or dl.partner.messenger.is_in_mid_message:
            stale += more
        if by_design:
            await _start_a_reset(bench)
        if by_partner:
            await dl.hears(Kind.UART_RESET_RESPONSE, since)
        sent = len(dl.uart_data)
        await dl.flits(2 * bench.links.transit)
        await dl.settle()
        await dl.flits(dl.latency)
        kept = await dl.hook("uart_read", 8)
        expected = "an empty receive buffer"
        bench.expect("DL.uart-reset-flush", not kept, expected, counted(len(kept), "DWord"))
        await work_out(bench, (UART_CHANNEL,))
        late = {*stale} & {*dl.uart_data[sent:]}
        expected = "only what was written after the reset"
        bench.expect("DL.uart-reset-flush", not late, expected, counted(len(late), "older DWord"))


@case(roles=DL_ROLES, rules=["DL.rx-ignores-reserved"])
async def reserved_bits_in_uart_messages(bench: Bench) -> None:
    """Data, a credit update and a Reset Response come with all their reserved bits set."""
    dl, size = await _in_use(bench)
    rule = "DL.rx-ignores-reserved"

    def dressed(message: Message) -> Message:
        return message._replace(word=message.word | RESERVED[message.kind or Kind.NO_OP])

    await dl.hook("uart_read", 8)
    with bench.probing(rule, "reserved bits that are set"):
        sent = sum(await _lengths_sent(dl, dressed(_credit(3)), dressed(Message.transport((9,)))))
        read = await dl.hook("uart_read", 8)
        actual = f"{counted(sent, 'DWord')} sent, and {read} read"
        bench.expect(rule, (sent, read) == (1, [9]), "1 DWord sent, and [9] read", actual)
    if bench.has_hook("uart_reset"):
        await _start_a_reset(bench)
        await dl.flits(dl.latency)
        since = len(dl.messages)
        with bench.probing(rule, "reserved bits that are set in a Reset Response"):
            await _lengths_sent(dl, dressed(Message.of(Kind.UART_RESET_RESPONSE)))
            await _expect_a_fresh_stream(bench, size, since, "DL.uart-reset-flush")


@case(roles=DL_ROLES, rules=["DL.uart-reset-retry-10ms"])
async def uart_reset_goes_unanswered(bench: Bench) -> None:
    """The first request gets no response, and the next get only what is not a success."""
    timers = await shortened(bench, "reset_retry", 200)
    dl = await _with_a_silent_partner(bench, "uart_reset", timers=timers)
    timeout, rule = dl.checker.config.reset_retry_flits, "DL.uart-reset-retry-10ms"
    slack = 2 * dl.latency + RESET_NO_OPS
    await _start_a_reset(bench)
    failures = [Message.of(Kind.UART_RESET_RESPONSE, status=status) for status in (1, 2, 4)]
    for response in [], [*failures, _credit(0)]:
        since, start = len(dl.messages), dl.now
        dl.say(*response)
        has_asked = partial(dl.heard, Kind.UART_RESET_REQUEST, since)
        await dl.within(has_asked, timeout)
        for _ in range(slack):
            if not has_asked():
                await _free_flits(dl, 1)
        again, waited = has_asked(), dl.now - start
        expected = f"another request after {timeout} flit times"
        actual = f"one after {waited}" if again else "none"
        bench.expect(rule, again and waited >= timeout - slack, expected, actual)
    dl.say(Message.of(Kind.UART_RESET_RESPONSE))
