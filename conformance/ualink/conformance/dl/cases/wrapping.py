"""Losses, replays and Acks where the sequence numbers pass from 511 to 1 (6.6.6.1)."""

from ualink.conformance.case import case
from ualink.conformance.dl.bench import DlBench, random_flits
from ualink.conformance.dl.scenes import (
    DL_ROLES,
    Bench,
    HeldAcks,
    asks_for,
    commanding,
    replays_from,
    requests_for,
)
from ualink.conformance.dl.tampering import Fate, Mishap
from ualink.protocol.dl import DlFlit, Kind, Op
from ualink.protocol.dl.headers import LAST_SEQ, after, distance
from ualink.protocol.dl.sequencing import number_of

_AT_THE_WRAP = LAST_SEQ - 1, LAST_SEQ, 1
_MIDWAY = LAST_SEQ // 2
_APPROACH = 10
"""In flits, on each side of the wrap."""
_MOST_OPEN_QUESTIONS = 24
"""Enough for a payload flit in each flit time of a round trip."""


class _Sender:
    """Moves the numbers of one end on: by TL flits at a lone DL, and elsewhere by questions."""

    def __init__(self, bench: Bench, *, is_design: bool) -> None:
        self._bench, self._dl, self._is_design = bench, bench.dl, is_design
        self._messages_due = 0

    @property
    def newest(self) -> int:
        dl = self._dl
        return dl.checker.numbering.last_seq if self._is_design else dl.partner.replay.last_seq

    def _press(self, flits_left: int) -> None:
        bench, dl = self._bench, self._dl
        if not isinstance(bench, DlBench):
            open_questions = max(self._messages_due - len(dl.messages), 0)
            if open_questions < min(flits_left, _MOST_OPEN_QUESTIONS):
                self._messages_due = len(dl.messages) + open_questions + 1
                dl.partner.basics.ask(Kind.PORT_NUMBER)
        elif self._is_design and not bench.is_offering:
            bench.send(random_flits(bench.random, 1))
        elif not self._is_design and not dl.partner.queue:
            dl.partner.queue += random_flits(bench.random, 1)

    async def run_to(self, seq: int) -> None:
        """It may overshoot by a few."""
        dl, left, moved_at = self._dl, distance(seq, self.newest), self._dl.now
        while left > 0:
            before = self.newest
            self._press(left)
            await dl.flits(1)
            if self.newest != before:
                left, moved_at = left - distance(self.newest, before), dl.now
            elif dl.now - moved_at > 4 * dl.checker.context.allowances.patience:
                await self._bench.drain()
                await self._bench.give_up(f"The case waited in vain for flit {after(before)}.")

    async def rest(self) -> bool:
        """Whether the link falls idle. A design may send empty payload flits for ever."""
        dl, numbering = self._dl, self._dl.checker.numbering
        await self._bench.drain()
        await dl.settle()
        round_trip = 2 * (self._bench.links.transit + dl.latency)
        if await dl.within(lambda: not numbering.unacknowledged, round_trip):
            return True
        last = numbering.last_seq
        await dl.until(
            lambda: distance(numbering.last_seq, last) >= numbering.unacknowledged,
            f"an Ack of flit {last}",
        )
        return not numbering.unacknowledged


class _Marksman:
    """Loses the flits with the `doomed` numbers, each only when the one before is made good."""

    def __init__(self) -> None:
        self.doomed: list[int] = []
        self._number, self._missing = LAST_SEQ, 0

    def __call__(self, flit: DlFlit) -> Fate:
        self._number = number_of(flit.header, self._number)
        if flit.header.payload and self._number == self._missing:
            self._missing = 0
        elif flit.header.payload and not self._missing and [self._number] == self.doomed[:1]:
            self._missing = self.doomed.pop(0)
            return Mishap.DROP
        return flit


async def _lose_flits_at_the_wrap(bench: Bench, *, of_design: bool) -> None:
    await bench.reset()
    dl, sender, marksman = bench.dl, _Sender(bench, is_design=of_design), _Marksman()
    setattr(dl.port, "from_design" if of_design else "to_design", marksman)

    async def confirm(lost: tuple[int, ...], since: int) -> None:
        await sender.rest()
        seen = (replays_from if of_design else requests_for)(dl, since)
        if missed := [seq for seq in lost if seq not in seen]:
            await bench.give_up(f"The case failed to bring about a replay from flit {missed[0]}.")

    for seq in _AT_THE_WRAP:
        await sender.run_to(_MIDWAY)
        marksman.doomed, since = [seq], len(dl.sent)
        await sender.run_to(LAST_SEQ - _APPROACH)
        await bench.start_traffic(50, bench.random)
        await sender.run_to(_APPROACH)
        await confirm((seq,), since)
    marksman.doomed, since = [*_AT_THE_WRAP], len(dl.sent)
    await sender.run_to(LAST_SEQ - _APPROACH)
    await sender.rest()
    while not 1 < sender.newest < _MIDWAY:
        await dl.converse()
        await sender.rest()
    await confirm(_AT_THE_WRAP, since)


@case(
    roles=DL_ROLES,
    rules=["DL.replay-on-request", "DL.replay-complete-in-order", "DL.replay-same-content"],
)
async def its_flits_are_lost_at_the_wrap(bench: Bench) -> None:
    """The design's flits 510, 511 and 1: under load, and then each as the last before a pause."""
    await _lose_flits_at_the_wrap(bench, of_design=True)


@case(roles=DL_ROLES, rules=["DL.replay-req-on-gap", "DL.replay-req-value", "DL.ack-not-ahead"])
async def our_flits_are_lost_at_the_wrap(bench: Bench) -> None:
    """The partner's flits 510, 511 and 1: under load, and then each as the last before a pause."""
    await _lose_flits_at_the_wrap(bench, of_design=False)


async def _hold_acks_near_the_wrap(bench: Bench, sender: _Sender) -> HeldAcks:
    dl, last = bench.dl, LAST_SEQ - 3
    await sender.run_to(_MIDWAY + 4 * _APPROACH)
    if await sender.rest():
        await sender.run_to(LAST_SEQ - _APPROACH)
        await sender.rest()
        return await HeldAcks.start(dl)

    # The numbers run on by themselves, so the Acks are stopped as they pass.
    def stop_short(flit: DlFlit) -> Fate:
        is_beyond = flit.header.is_command and flit.header.ack_req not in range(_MIDWAY, last)
        return commanding(flit, Op.ACK, last) if is_beyond else flit

    dl.port.to_design = stop_short
    await sender.run_to(last)
    await dl.until(lambda: dl.checker.numbering.last_ack == last, f"an Ack of flit {last}")
    return HeldAcks(dl)


async def _straddle_the_wrap(bench: Bench) -> HeldAcks:
    """Leave the design with flits 509 to 3 unacknowledged, or as many as it has room for."""
    dl, sender = bench.dl, _Sender(bench, is_design=True)
    numbering = dl.checker.numbering
    held = await _hold_acks_near_the_wrap(bench, sender)

    async def has_sent_another() -> bool:
        before, wait = numbering.last_seq, dl.checker.config.flits_in(us=1) + 2 * dl.latency
        dl.partner.basics.ask(Kind.DEVICE_ID)
        bench.offer_tl_flits()
        return await dl.within(lambda: numbering.last_seq != before, wait)

    while not 3 <= numbering.last_seq < _MIDWAY:
        if numbering.last_seq > _MIDWAY:
            held.seq = max(held.seq, min(numbering.last_seq, LAST_SEQ - 3))
        if not await has_sent_another():
            if numbering.last_seq < _MIDWAY:
                break
            has_room = held.seq < LAST_SEQ - 1
            await bench.require(has_room, "the design's replay buffer holds only one flit")
            held.seq += 1
    if not numbering.last_seq < _MIDWAY < numbering.last_ack < LAST_SEQ:
        await bench.give_up("The case failed to leave flits unacknowledged on both sides of 511.")
    return held


@case(roles=DL_ROLES, rules=["DL.replay-on-request", "DL.replay-only-on-request"])
async def acks_cross_the_wrap(bench: Bench) -> None:
    """The replay buffer holds flits from both sides. Acks pass over in steps, and then in a leap.

    After each, the last flit that it freed must be gone, and the first that it left must be there.
    """
    await bench.reset()
    dl, numbering = bench.dl, bench.dl.checker.numbering

    async def acknowledge(held: HeldAcks, seq: int) -> None:
        held.seq = seq
        await dl.until(lambda: numbering.last_ack == seq, "the partner's Ack to arrive")
        await dl.until(lambda: numbering.unacknowledged, f"flit {after(seq)}")
        await held.forge(asks_for(seq))
        since = len(dl.sent)
        await held.forge(asks_for(after(seq)))
        if after(seq) not in replays_from(dl, since):
            await bench.give_up(f"The case failed to bring about a replay from flit {after(seq)}.")

    for acks in _AT_THE_WRAP, (1,):
        held = await _straddle_the_wrap(bench)
        for seq in dict.fromkeys((held.seq, *acks)):
            await acknowledge(held, seq)
        held.release()
