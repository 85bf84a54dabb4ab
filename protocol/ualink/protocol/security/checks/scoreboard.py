"""Judges security blocks by the plaintext that goes in and out, and the ciphertext between them."""

from collections import defaultdict, deque
from collections.abc import Iterator

from ualink.protocol.findings import Judge, Ledger
from ualink.protocol.security.checks.exact import ProfileChecker
from ualink.protocol.security.checks.fields import clear_fields, first_difference, plain_fields
from ualink.protocol.security.checks.freshness import Flow, flow_of
from ualink.protocol.security.checks.secrecy import SecrecyChecker
from ualink.protocol.security.checks.swaps import Owed, SwapChecker, owed_answer
from ualink.protocol.security.profile import Profile
from ualink.protocol.security.terms import Mode, Stream, answered_on, rolled_by, stream_of
from ualink.protocol.tl.transfers import Transfer


class SecurityScoreboard:
    """A transaction is `offered` to one block and `sent`; it `arrived`, and is `delivered`.

    Each stream keeps its order all the way, so the nth of one is the nth of the next.
    """

    def __init__(self, ledger: Ledger, mode: Mode, profile: Profile | None = None) -> None:
        self.cycle = 0
        self._place = ""
        self._mode = mode
        self._judge = judge = Judge(ledger, lambda: f"cycle {self.cycle}{self._place}")
        self.swaps = SwapChecker(judge)
        self.exact = ProfileChecker(judge, mode, profile) if profile else None
        self._secrecy = SecrecyChecker(judge, mode, self.exact.blame if self.exact else None)
        self._unsent: dict[Flow, deque[Transfer]] = defaultdict(deque)
        self._undelivered: dict[Flow, deque[Transfer]] = defaultdict(deque)
        self._to_answer: dict[Flow, list[Stream]] = defaultdict(list)
        self._answers_under_way: list[Transfer] = []
        self._disturbed: set[tuple[int, int]] = set()

    def disturb(self, src: int, dst: int) -> None:
        """From here on, what `dst` makes of traffic from `src` is for a case to judge."""
        self._disturbed.add((src, dst))

    def is_disturbed(self, src: int, dst: int) -> bool:
        return (src, dst) in self._disturbed

    def offered(self, plain: Transfer) -> None:
        if rolled_by(plain) is None:
            self._unsent[flow_of(plain)].append(plain)
            self._undelivered[flow_of(plain)].append(plain)

    def sent(self, block: int, sealed: Transfer) -> None:
        self._place = f", leaving ID {block}"
        flow = block, sealed.dst, stream_of(sealed)
        unsent, plain = self._unsent[flow], None
        answered = self._answered_by(flow, sealed)
        if (rolled := rolled_by(sealed)) is not None:
            self.swaps.message(block, sealed.dst, rolled)
        elif answered is None and not unsent:
            rule = f"SEC.{'req' if flow[2] is Stream.REQUESTS else 'rsp'}-encrypted-fields"
            expected = f"only what it was given for the {flow[2].label} to ID {sealed.dst}"
            self._judge.fail(rule, expected, f"ciphertext like {sealed}")
            return
        elif answered is None:
            plain = unsent.popleft()
        if self._mode is Mode.OFF:
            return
        if plain is not None:
            is_secret = self._secrecy.check(plain, sealed)
        else:
            is_secret = rolled is None or self._secrecy.check_key_roll(sealed)
        if self.exact:
            if is_secret:
                self.exact.check(plain, sealed, answered)
            self.exact.advance(sealed, answered)

    def _answered_by(self, flow: Flow, sealed: Transfer) -> Stream | None:
        """The KeyRollMSG that it surely answers. Without a profile its tag cannot be read.

        So any Response counts as an answer for the order of a swap, which errs towards a pass.
        """
        waiting, unsent = self._to_answer[flow], self._unsent[flow]
        is_extra = not unsent or clear_fields(unsent[0]) != clear_fields(sealed)
        known = [each for each in waiting if self.exact and self.exact.answers(sealed, each)]
        sure = next(iter(known or waiting[:is_extra]), None)
        for rolled in waiting if not self.exact else [sure] * (sure is not None):
            if rolled is Stream.REQUESTS:
                self._answers_under_way.append(sealed)
            elif rolled is not None:
                self.swaps.answer(*flow[:2], rolled)
        if sure is not None:
            waiting.remove(sure)
        return sure

    def arrived(self, sealed: Transfer) -> None:
        """The very object that was sent."""
        if (rolled := rolled_by(sealed)) is not None:
            self._to_answer[sealed.dst, sealed.src, answered_on(rolled)].append(rolled)
        if any(each is sealed for each in self._answers_under_way):
            self._answers_under_way = [e for e in self._answers_under_way if e is not sealed]
            self.swaps.answer(sealed.src, sealed.dst, Stream.REQUESTS)

    def delivered(self, block: int, plain: Transfer) -> None:
        self._place = f", out of ID {block} in the clear"
        if rolled_by(plain) is not None or (plain.src, block) in self._disturbed:
            return
        due = self._undelivered[plain.src, block, stream_of(plain)]
        if not due:
            if not any(dst == block for _, dst in self._disturbed):
                self._judge.fail("SEC.round-trip", "only what a peer has sent", f"{plain}")
            return
        original = due.popleft()
        wrong = first_difference(plain_fields(original), plain_fields(plain))
        if (fail := self._judge.check("SEC.round-trip", not wrong)) and wrong:
            fail(*wrong, [original])

    def owed(self) -> Iterator[Owed]:
        if not self._disturbed:
            yield from self.swaps.owed()
        for flow, due in self._undelivered.items():
            if due and flow[:2] not in self._disturbed:
                is_unsent = len(due) <= len(self._unsent[flow])
                who = f"sent by ID {flow[0]}" if is_unsent else f"delivered by ID {flow[1]}"
                yield Owed("SEC.round-trip", f"{due[0]} {who}")
        # Any Response may have passed for an answer, but then their number is short.
        for (src, _, _), waiting in self._to_answer.items() if not self._disturbed else ():
            yield from (owed_answer(src, rolled) for rolled in waiting)

    def settle_doubts(self) -> bool:
        """Enter what was waiting for a better diagnosis. Returns whether there was any."""
        return bool(self.exact and self.exact.settle_doubt())

    def time_is_up(self, remark: str = "") -> None:
        """Enter the first thing that is still owed as a violation."""
        self._place = ""
        if self.settle_doubts():
            return
        if owed := next(self.owed(), None):
            self._judge.fail(*owed, f"it did not come{remark}")
