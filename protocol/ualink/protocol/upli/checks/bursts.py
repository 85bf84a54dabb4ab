"""Joins OrigData beats to their Requests (2.7.8). A burst fills successive slots of its port."""

from dataclasses import dataclass, field

from ualink.protocol.upli.checks.context import Context
from ualink.protocol.upli.checks.events import Damage, RequestEnded
from ualink.protocol.upli.checks.requests import check_data_beat
from ualink.protocol.upli.signals import ORIG_DATA, DataBeat, Side
from ualink.protocol.upli.transactions import Payload, Transaction


@dataclass(slots=True)
class _Burst:
    transaction: Transaction
    due: int
    damage: dict[int, Damage] = field(default_factory=dict)


class BurstChecker:
    def __init__(self, context: Context, cut_by_reset: bool) -> None:
        self._context = context
        self._judge = context.judge(Side.ORIGINATOR, ORIG_DATA)
        self._cut_by_reset = cut_by_reset
        self.under_way: dict[int, _Burst] = {}
        """By port."""

    def begin(self, transaction: Transaction, beat: DataBeat | None, damage: Damage) -> None:
        """Take a Request with ReqCmd[5] = 1, and its port's data beat of the same cycle."""
        context, check, port = self._context, self._judge.check, transaction.request.port
        context.port = port
        earlier = self.under_way.get(port)
        if fail := check("UPLI.data-no-overlapping-bursts", earlier is None or context.lapsed):
            assert earlier
            fail(f"first the rest of the data of {earlier.transaction.request}", "a new burst")
        if earlier:
            self._end(earlier)
        self._cut_by_reset = False
        burst = self.under_way[port] = _Burst(transaction, context.cycle)
        if beat is not None:
            self._judge.held("UPLI.data-with-request")
            self.carry_on(beat, damage)
            return
        if not context.lapsed:
            expected = f"the first data beat in the cycle of {transaction.request}"
            self._judge.fail("UPLI.data-with-request", expected, "no beat for this port")
        self._end(burst)

    def carry_on(self, beat: DataBeat, damage: Damage) -> None:
        context, judge = self._context, self._judge
        context.port = beat.port
        burst = self.under_way.get(beat.port)
        if burst is None:
            if self._cut_by_reset:
                expected, rule = "nothing from before the reset", "CONN.reset-abandons-transactions"
            else:
                expected, rule = "data only for a Request that owes it", "UPLI.data-not-orphaned"
            if not context.lapsed:
                judge.fail(rule, expected, f"a data beat with offset {beat.offset}")
            return
        request = burst.transaction.request
        offset, final = len(request.data), len(request.data) == request.num_beats
        judge.held("UPLI.data-not-orphaned")
        if offset:
            judge.held("UPLI.data-burst-contiguous")
        if fail := judge.check("UPLI.data-offset-ascending", beat.offset == offset):
            fail(f"OrigDataOffset {offset}", f"{beat.offset}")
        if fail := judge.check("UPLI.data-vc-matches-request", beat.vc == request.vc):
            fail(f"OrigDataVC {request.vc}, as in {request}", f"{beat.vc}")
        if fail := judge.check("UPLI.data-beat-count", final or not beat.last or context.lapsed):
            fail(f"{request.num_beats + 1} beats for {request}", f"OrigDataLast after {offset + 1}")
        if final and (fail := judge.check("UPLI.data-last-on-final", beat.last)):
            fail(f"OrigDataLast on beat {offset}, the last of {request}", "OrigDataLast 0")
        request.data.append(Payload(beat.data, beat.enables, bool(beat.poisoned)))
        if damage:
            burst.damage[offset] = damage
        elif not beat.poisoned:
            check_data_beat(request, context.config, judge)
        burst.due = context.cycle + context.config.ports
        if final or beat.last:
            self._end(burst)

    def check_for_gaps(self) -> None:
        context = self._context
        for burst in [burst for burst in self.under_way.values() if burst.due <= context.cycle]:
            request = burst.transaction.request
            context.port = request.port
            if not context.lapsed:
                expected = f"beat {len(request.data)} of {request} in this slot"
                self._judge.fail("UPLI.data-burst-contiguous", expected, "no beat")
            self._end(burst)

    def _end(self, burst: _Burst) -> None:
        del self.under_way[burst.transaction.request.port]
        self._context.events.append(RequestEnded(burst.transaction, burst.damage))
