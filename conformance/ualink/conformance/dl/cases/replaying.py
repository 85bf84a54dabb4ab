"""What a transmitter does with Acks and Replay Requests (6.6.6.3, 6.6.6.5, 6.6.6.8)."""

from dataclasses import replace

from ualink.conformance.case import case
from ualink.conformance.dl.scenes import (
    DL_ROLES,
    Bench,
    HeldAcks,
    acks,
    asks_for,
    payload_flits,
    reset_bare,
    shortened,
    unchanged,
)
from ualink.conformance.dl.tampering import Mishap
from ualink.protocol.dl import DlFlit, Header, Kind, Op
from ualink.protocol.dl.headers import EXPLICIT_PERIOD, IGNORE_WINDOW, MOST_UNACKNOWLEDGED, after
from ualink.protocol.wording import counted


async def _with_two_outstanding(bench: Bench) -> HeldAcks:
    """The design has also shown that it replays them when asked."""
    dl = await reset_bare(bench)
    await dl.converse(3)
    await dl.settle()
    held = await HeldAcks.start(dl, 2)
    is_enough = dl.checker.numbering.unacknowledged >= 2
    await bench.require(is_enough, "the design's replay buffer holds only one flit")
    await held.forge(asks_for(held.nth(1)))
    return held


@case(roles=DL_ROLES, rules=["DL.replay-req-not-ack", "DL.replay-count"], tour=True)
async def request_frees_nothing(bench: Bench) -> None:
    """The second flit is asked for, and then the first."""
    held = await _with_two_outstanding(bench)
    before = await bench.dl.counter("replays")
    with bench.probing("DL.replay-req-not-ack", "a request for a later flit just before"):
        await held.forge(asks_for(held.nth(2)))
        await held.forge(asks_for(held.nth(1)))
    if before is None:
        bench.not_applicable("the hook link_counters gives no replays", "DL.replay-count")
    else:
        now = await bench.dl.counter("replays") or 0
        bench.expect("DL.replay-count", now > before, f"over {before}, after replays", f"{now}")
        await held.forge(acks(held.nth(1)))
        later = await bench.dl.counter("replays")
        bench.expect("DL.replay-count", later == now, f"{now}, with no further replay", f"{later}")


@case(roles=DL_ROLES, rules=["DL.ack-out-of-range-ignored"])
async def acks_out_of_range(bench: Bench) -> None:
    """An Ack is older than the last, or names a flit not yet sent. All must still be there."""
    held = await _with_two_outstanding(bench)
    numbering = bench.dl.checker.numbering
    with bench.probing("DL.ack-out-of-range-ignored", "Acks that are out of range"):
        for ahead in 4, 100:
            await held.forge(lambda flit, n=ahead: acks(after(numbering.last_seq, n))(flit))  # type: ignore[misc]
            await held.forge(asks_for(held.nth(1)))
        for behind in 1, 100:
            await held.forge(acks(held.nth(-behind)), asks_for(held.nth(0)))
            await held.forge(asks_for(held.nth(1)))


@case(roles=DL_ROLES, rules=["DL.replay-req-out-of-range-ignored"])
async def requests_out_of_range(bench: Bench) -> None:
    """One names a flit that is acknowledged, or not yet sent. A sound one follows at once."""
    held = await _with_two_outstanding(bench)
    numbering = bench.dl.checker.numbering
    with bench.probing("DL.replay-req-out-of-range-ignored", "requests that are out of range"):
        await held.forge(lambda flit: asks_for(after(numbering.last_seq))(flit))
        for place in 0, -1, -100:
            await held.forge(asks_for(held.nth(place)))
            await held.forge(asks_for(held.nth(place)), asks_for(held.nth(1)))
        await held.forge(
            lambda flit: asks_for(after(numbering.last_seq, 9))(flit), asks_for(held.nth(1))
        )


@case(roles=DL_ROLES, rules=["DL.replay-ignore-window"])
async def second_request_at_the_window_edge(bench: Bench) -> None:
    """It comes in the 11th flit after the first, and then in the 12th. Bad flits count too."""
    held = await _with_two_outstanding(bench)
    first, second = asks_for(held.nth(1)), asks_for(held.nth(2))
    with bench.probing("DL.replay-ignore-window", "a second request at the edge of the window"):
        for apart in IGNORE_WINDOW - 1, IGNORE_WINDOW:
            await held.forge(first, *[unchanged] * (apart - 1), second)
            bad = [lambda _: Mishap.CORRUPT] * 5
            await held.forge(first, *bad, *[unchanged] * (apart - 6), second)


@case(roles=DL_ROLES, rules=["DL.rx-command-despite-sequence"])
async def request_in_a_flit_out_of_sequence(bench: Bench) -> None:
    """The flit that holds a Replay Request is itself dropped for its number."""
    held = await _with_two_outstanding(bench)

    def misnumbered(flit: DlFlit) -> DlFlit:
        flit = asks_for(held.nth(1))(flit)
        return flit._replace(header=flit.header._replace(seq=flit.header.seq ^ 2))

    with bench.probing("DL.rx-command-despite-sequence", "a request in a flit that is dropped"):
        await held.forge(misnumbered)


@case(roles=DL_ROLES, rules=["DL.rx-command-despite-sequence"])
async def commands_to_a_receiver_out_of_step(bench: Bench) -> None:
    """Requests and Acks come while it is ambiguous or awaits a replay. It asks in mid-replay."""
    held, dl = await _with_two_outstanding(bench), bench.dl

    def gap(flit: DlFlit) -> DlFlit:
        return DlFlit(Header(Op.ORIGINAL, False, after(dl.checker.acks.rx.last_seq_calc, 3)))

    def bad(flit: DlFlit) -> Mishap:
        return Mishap.CORRUPT

    def in_step(flit: DlFlit) -> DlFlit:
        return DlFlit(Header(Op.ORIGINAL, False, dl.checker.acks.rx.last_seq_calc))

    # With enough flits outstanding, a replay lasts through each kind of header.
    for _ in range(2 * EXPLICIT_PERIOD):
        dl.partner.basics.ask(Kind.DEVICE_ID)
        await dl.flits(2)
    await dl.flits(2 * bench.links.transit)
    ambiguous = [bad] * 7
    with bench.probing("DL.rx-command-despite-sequence", "commands in flits that it cannot number"):
        for upset in ambiguous, [gap]:
            request, stay = asks_for(held.nth(1)), [acks(held.seq)] * (dl.latency + 16)
            await held.forge(*upset, request, *stay, in_step)
            await held.forge(*upset, request, *stay[:2], bad, gap, *stay, in_step)
            await held.forge(request, gap, in_step, *upset, *stay, in_step)
            if dl.checker.numbering.unacknowledged > 1:
                # The Ack is sent only this once, so the request shows whether it took effect.
                await held.forge(*upset, acks(held.nth(1)), *stay, request, *stay, in_step)
                held.seq = held.nth(1)


@case(roles=DL_ROLES, rules=["DL.tx-full-sends-nop", "DL.ack-releases", "DL.tx-max-unacked"])
async def replay_buffer_fills(bench: Bench) -> None:
    """With no Acks it must stop, keep all that it sent, and go on when some are acknowledged."""
    held, dl = await _with_two_outstanding(bench), bench.dl
    # The case measures the buffer, so no deadline may rest on what the description says of it.
    claimed = min(dl.checker.config.replay_flits, MOST_UNACKNOWLEDGED)
    dl.checker.config = replace(dl.checker.config, replay_flits=1)
    with bench.probing("DL.tx-full-sends-nop", "a replay buffer that is full"):
        await held.fill_the_buffer()
        await held.forge(asks_for(held.nth(1)))
    kept, since = dl.checker.numbering.unacknowledged, len(dl.sent)
    bench.measure("flits in the replay buffer", kept)
    # A design may keep room for the flits in its pipeline, and may take 1 µs over an answer.
    is_overstated = kept + dl.latency < claimed and not await dl.within(
        lambda: payload_flits(dl, since), dl.checker.config.flits_in(us=1) + dl.latency
    )
    since, held.seq = len(dl.sent), after(dl.checker.numbering.last_seq, -1)
    with bench.probing("DL.ack-releases", "an Ack that frees most of a full replay buffer"):
        dl.partner.basics.ask(Kind.DEVICE_ID)
        resumed = await dl.within(lambda: payload_flits(dl, since))
    expected = f"new payload, after an Ack of {held.seq} freed all flits but one"
    bench.expect("DL.ack-releases", resumed, expected, "only NOP flits")
    if is_overstated:
        reason = (
            f"dl.replay_flits is {bench.design.dl.replay_flits}, but the design stops at "
            f"{counted(kept, 'unacknowledged flit')} until an Ack comes. Set it to {kept} or less."
        )
        bench.verdict.end("error", reason, "binding")


@case(roles=DL_ROLES, rules=["DL.ack-timeout-rearm", "DL.ack-timeout"])
async def acks_come_late_and_then_never(bench: Bench) -> None:
    """Each Ack that frees a flit restarts the timer, and one that is repeated does not."""
    dl = await reset_bare(bench, timers=await shortened(bench, "ack_timeout", 8 * 32))
    timeout = dl.checker.config.ack_timeout_flits
    await dl.converse()
    await dl.settle()
    with bench.probing("DL.ack-timeout-rearm", "a long idle, and Acks that each come just in time"):
        await dl.flits(timeout + 2 * dl.latency)
        held = await HeldAcks.start(dl, 2)
        for _ in range(2):
            await dl.flits(timeout * 9 // 16)
            dl.partner.basics.ask(Kind.DEVICE_ID)
            held.seq = held.nth(1)
    await dl.until(lambda: dl.checker.numbering.unacknowledged, "a payload flit")
    await dl.within(lambda: not dl.is_sending, 2 * timeout)
