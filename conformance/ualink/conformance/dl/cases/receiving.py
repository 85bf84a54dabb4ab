"""Which flits a receiver accepts (6.6.4, 6.6.6.2, 6.6.6.4). Its Acks show what it did."""

from collections.abc import Callable
from functools import partial

from ualink.binding import Role
from ualink.conformance.case import case
from ualink.conformance.dl.probe import LinkProbe
from ualink.conformance.dl.scenes import (
    DL_ROLES,
    Bench,
    HeldAcks,
    Scene,
    acks,
    asks_for,
    commanding,
    reset_bare,
    staged,
)
from ualink.conformance.dl.tampering import Fate, Mishap
from ualink.protocol.dl import DlFlit, Header, Kind, Op
from ualink.protocol.dl.flits import PAYLOAD_BYTES
from ualink.protocol.dl.headers import LAST_SEQ
from ualink.protocol.dl.models import Habits
from ualink.protocol.dl.sequencing import number_of

_LONG_ENOUGH = 8 * LAST_SEQ
"""In flit times, to wait for the numbers of a design that answers slowly to wrap."""


def _bad(count: int) -> list[Fate]:
    return [Mishap.CORRUPT] * count


def _resent(scene: Scene) -> list[Fate]:
    return [*scene.pause(-1), scene.payload(explicit=True)]


def _without_requests(flit: DlFlit) -> Fate:
    return Mishap.CORRUPT if flit.header.op == Op.REPLAY_REQUEST else flit


async def _after_a_control(bench: Bench) -> LinkProbe:
    dl = await reset_bare(bench)
    await staged(dl, lambda scene: [scene.nop(-1), scene.payload(), *scene.pause(0)])
    return dl


async def _expect_counted(
    bench: Bench, rule: str, counter: str, before: int | None, more: int
) -> None:
    if before is None:
        bench.not_applicable(f"the hook link_counters gives no {counter}", rule)
        return
    now = await bench.dl.counter(counter)
    bench.expect(rule, now == before + more, f"{counter} = {before + more}", f"{now}")


@case(roles=DL_ROLES, rules=["DL.rx-bad-crc-discard", "DL.rx-crc-error-count"], tour=True)
async def flits_with_a_bad_crc(bench: Bench) -> None:
    """A bit flips in each part of a payload flit, in a run of flits, and in Acks and requests."""
    dl = await _after_a_control(bench)
    order, before, spoilt = dl.checker.config.order, await dl.counter("crc_errors"), 0

    def flipped(flit: DlFlit, at: int) -> bytes:
        nonlocal spoilt
        octets, spoilt = bytearray(order.encode(flit)), spoilt + 1
        octets[at] ^= 1 << bench.random.randrange(8)
        return bytes(octets)

    with bench.probing("DL.rx-bad-crc-discard", "flits with a bad CRC"):
        for at in 40, 100, 600, 624, 635, 636, 639:
            await staged(dl, lambda s, at=at: [flipped(s.payload(), at), *s.pause(-1), s.payload()])  # type: ignore[misc]
        await staged(dl, lambda s: [*[flipped(s.nop(-1), 0) for _ in range(3)], s.payload()])
        held = await HeldAcks.start(dl, 2)
        await held.forge(lambda flit: flipped(asks_for(held.nth(1))(flit), 639))
        await held.forge(lambda flit: flipped(acks(held.nth(2))(flit), 639))
        await held.forge(asks_for(held.nth(1)))
    await _expect_counted(bench, "DL.rx-crc-error-count", "crc_errors", before, spoilt)
    bench.dl.port.to_design = None
    # Longer runs take the counter through its low bits.
    for count in (1, 2, 4, 8, 16, 32) if before is not None else ():
        await staged(dl, lambda s, n=count: [*_bad(n), s.payload(explicit=True)])  # type: ignore[misc]
        await _expect_counted(
            bench, "DL.rx-crc-error-count", "crc_errors", before, spoilt := spoilt + count
        )
    with bench.probing("DL.rx-bad-crc-discard", "a flit that fails FEC"):
        await staged(dl, lambda s: [Mishap.DROP, *s.pause(-1), s.payload()])


@case(roles=DL_ROLES, rules=["DL.replay-req-only-on-gap"])
async def damage_that_loses_nothing(bench: Bench) -> None:
    """Bad flits come between two that are in sequence, so no replay is called for."""
    dl = await _after_a_control(bench)
    for mishap in Mishap.CORRUPT, Mishap.DROP:
        await staged(dl, lambda s, mishap=mishap: [mishap, s.payload(), mishap, *s.pause(0)])  # type: ignore[misc]


@case(roles=DL_ROLES, rules=["DL.rx-seq-from-low-bits", "DL.seq-increment"])
async def numbers_wrap_in_command_headers(bench: Bench) -> None:
    """Both ends pass from 511 to 1, and then the partner does so on three bits alone."""
    dl = await reset_bare(bench, connect=False)
    counters, number = dl.partner.counters, LAST_SEQ

    async def ask_until(is_done: Callable[[], bool]) -> None:
        while not is_done():
            dl.partner.basics.ask(Kind.PORT_NUMBER)
            await dl.flits(1)
        await dl.settle()

    def with_explicit_wrap(flit: DlFlit) -> DlFlit:
        nonlocal number
        number = number_of(flit.header, number)
        is_at_wrap = flit.header.is_command and flit.header.payload and number == 1
        return flit._replace(header=Header(Op.ORIGINAL, True, 1)) if is_at_wrap else flit

    def without_explicit_wrap(flit: DlFlit) -> DlFlit:
        is_at_wrap = not flit.header.is_command and flit.header.seq in (LAST_SEQ, 1)
        return commanding(flit, Op.ACK, dl.checker.numbering.last_ack) if is_at_wrap else flit

    # The first payload flit is a wrap too, and a fault in the design's own must not be taken for
    # one of its receiver.
    dl.port.to_design = with_explicit_wrap
    await bench.connect()
    await ask_until(lambda: dl.checker.numbering.last_seq > LAST_SEQ // 2 or dl.now > _LONG_ENOUGH)
    await ask_until(lambda: dl.checker.numbering.last_seq < LAST_SEQ // 2 or dl.now > _LONG_ENOUGH)
    end = counters.payload_flits + LAST_SEQ + 60
    with bench.probing("DL.rx-seq-from-low-bits", "the step from 511 to 1 in command headers"):
        dl.port.to_design = without_explicit_wrap
        await ask_until(lambda: counters.payload_flits >= end)


@case(roles=DL_ROLES, rules=["DL.rx-out-of-sequence-drop"])
async def payload_out_of_sequence(bench: Bench) -> None:
    """A payload flit comes with the last number again, or with one that is ahead."""
    dl = await _after_a_control(bench)
    # A replay from the partner would itself bring a flit twice.
    dl.port.from_design = _without_requests
    await staged(dl, lambda s: [s.nop(0), *s.pause(-1), s.payload(explicit=True)])
    dl.port.from_design = None
    with bench.probing("DL.rx-out-of-sequence-drop", "payload flits that are out of sequence"):
        for offset, explicit in (
            (-1, True),
            (-1, False),
            (1, True),
            (1, False),
            (8, True),
            (256, True),
        ):

            def script(s: Scene, offset: int = offset, explicit: bool = explicit) -> list[Fate]:
                return [
                    s.payload(offset, explicit=explicit),
                    *s.pause(-1),
                    s.payload(explicit=True),
                ]

            await staged(dl, script)


@case(roles=[Role.DL], rules=["DL.exactly-once-delivery"])
async def replay_of_flits_already_received(bench: Bench) -> None:
    """Under load, flits that the design has accepted come again, as after a needless request."""
    left = 4

    def twice(flit: DlFlit) -> Fate | list[Fate]:
        nonlocal left
        if flit.header.is_command or not flit.header.payload or not left:
            return flit
        left -= 1
        return [flit, flit._replace(header=flit.header._replace(op=Op.REPLAY))]

    await bench.reset()
    await bench.exercise(20)
    with bench.probing("DL.exactly-once-delivery", "a replay of flits that it has accepted"):
        bench.dl.port.to_design = twice
        while left:
            await bench.exercise(40)


@case(roles=DL_ROLES, rules=["DL.rx-nop-not-delivered"])
async def nop_flits_amid_payload(bench: Bench) -> None:
    """NOP flits, with junk for a body, come in the middle of TL flits."""

    def with_junk(flit: DlFlit) -> DlFlit:
        junk = bench.random.randbytes(PAYLOAD_BYTES)
        return flit if flit.header.payload else DlFlit(flit.header, b"\x90" * 5, junk)

    await bench.reset()
    await bench.exercise(20)
    with bench.probing("DL.rx-nop-not-delivered", "NOP flits between the parts of a TL flit"):
        bench.dl.partner.habits, bench.dl.port.to_design = Habits(nop_flit=0.4), with_junk
        await bench.exercise(40)


@case(roles=DL_ROLES, rules=["DL.rx-ambiguous-after-seven"])
async def six_and_seven_bad_flits(bench: Bench) -> None:
    """After six, a command header is still trusted. After seven or more it is not."""
    dl = await _after_a_control(bench)
    await staged(dl, lambda s: [*_bad(1), s.payload(), *s.pause(0)])
    with bench.probing("DL.rx-ambiguous-after-seven", "six to nine bad flits in a row"):
        await staged(dl, lambda s: [*_bad(6), s.payload(), *s.pause(0)])
        for count in 7, 8, 9:
            await staged(
                dl,
                lambda s, n=count: [*_bad(n), s.payload(), *s.pause(-1), s.payload(explicit=True)],  # type: ignore[misc]
            )
        # An explicit header still shows a gap, and a command header does not end the ambiguity.
        await staged(dl, lambda s: [*_bad(7), s.nop(0, explicit=True), *s.pause(0), *_resent(s)])
        await staged(dl, lambda s: [*_bad(7), s.nop(-1), *_bad(1), s.payload(), *_resent(s)])


@case(roles=DL_ROLES, rules=["DL.rx-replay-needs-explicit"])
async def command_header_while_awaiting_a_replay(bench: Bench) -> None:
    """The flit that is wanted comes, but with only three bits of its number."""
    dl = await _after_a_control(bench)
    await staged(dl, lambda s: [s.nop(0), *s.pause(0), s.payload(explicit=True)])
    with bench.probing("DL.rx-replay-needs-explicit", "a fitting command header in that wait"):
        await staged(dl, lambda s: [s.nop(0), s.payload(), *s.pause(0), s.payload(explicit=True)])


@case(roles=DL_ROLES, rules=["DL.rx-resync"])
async def explicit_nop_restores_trust(bench: Bench) -> None:
    """It ends the wait for a replay, or the ambiguity, and restarts the count of bad flits."""
    dl = await _after_a_control(bench)
    await staged(dl, lambda s: [s.nop(0), s.payload(explicit=True)])
    with bench.probing("DL.rx-resync", "command headers after an explicit NOP flit"):
        await staged(dl, lambda s: [s.nop(0), s.nop(-1, explicit=True), s.payload(), *s.pause(0)])
        await staged(
            dl, lambda s: [*_bad(7), s.nop(-1, explicit=True), *_bad(6), s.payload(), *s.pause(0)]
        )


@case(roles=DL_ROLES, rules=["DL.replay-req-retry"])
async def replay_that_does_not_come(bench: Bench) -> None:
    """It must ask again after Rx_replay_limit unusable flits, good or bad, and not before."""
    limits = (90, 165, 255) if bench.has_hook("set_timers") else ()
    for timers in {}, *({"replay_limit": limit} for limit in limits):
        dl = await reset_bare(bench, timers=timers)
        limit, slack = dl.checker.config.replay_limit, dl.latency + 20
        dl.port.from_design = _without_requests
        # Bad flits and good ones in that wait. Rx_unexpected_count must not roll over at 256.
        runs = [(0, 2 * (limit + slack))] * (limit < 128)
        for bad, good in runs if timers else [*runs, (260, slack)]:

            def script(s: Scene, bad: int = bad, good: int = good) -> list[Fate]:
                return [s.nop(0), *_bad(bad), *[s.nop(0)] * good, s.payload(explicit=True)]

            await staged(dl, script)
        for bad in (limit - 2,) if timers else (0, limit - 2):
            await staged(dl, partial(_at_the_limit, bad, limit - 1 - bad, 0))
            await staged(dl, partial(_at_the_limit, bad, limit - bad, slack))


def _at_the_limit(bad: int, good: int, wait: int, s: Scene) -> list[Fate]:
    """Explicit flits need not be counted, so these give a request time without calling for one."""
    unusable = [*_bad(bad), *[s.nop(0)] * good, *[s.nop(0, explicit=True)] * wait]
    return [s.nop(0), *unusable, s.payload(explicit=True), *s.pause(0)]


@case(
    roles=DL_ROLES,
    rules=["DL.rx-zero-seq-drop", "DL.rx-zero-ackreq-drop", "DL.rx-zero-field-logged"],
)
async def zero_as_a_number(bench: Bench) -> None:
    """A payload flit has flitSeqNo 0 or ackReqSeq 0. It is dropped, and asks for nothing."""
    dl = await _after_a_control(bench)
    before = await dl.counter("zero_fields")

    def zeroed(flit: DlFlit, field: str) -> DlFlit:
        return flit._replace(header=flit.header._replace(**{field: 0}))  # type: ignore[arg-type]

    with bench.probing("DL.rx-zero-seq-drop", "an explicit header with flitSeqNo 0"):
        await staged(
            dl, lambda s: [zeroed(s.payload(explicit=True), "seq"), *s.pause(-1), s.payload()]
        )
    with bench.probing("DL.rx-zero-ackreq-drop", "a command header with ackReqSeq 0"):
        await staged(dl, lambda s: [zeroed(s.payload(), "ack_req"), *s.pause(-1), s.payload()])
    await _expect_counted(bench, "DL.rx-zero-field-logged", "zero_fields", before, 2)
