"""The order of the messages in a master key swap (Figures 9-9, 9-11 and 9-12)."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from ualink.protocol.findings import Judge
from ualink.protocol.security.terms import Stream

REQUESTS, READS, WRITES = Stream
NAMES = {
    REQUESTS: "KeyRollMSG.ReqChannel",
    READS: "KeyRollMSG.RdRspChannel",
    WRITES: "KeyRollMSG.WrRspChannel",
}
MOVE_RULES = {
    REQUESTS: "SEC.swap-request-stream",
    READS: "SEC.swap-read-stream",
    WRITES: "SEC.swap-write-stream",
}


class Owed(NamedTuple):
    rule: str
    expected: str


def owed_answer(asked: int, rolled: Stream) -> Owed:
    if rolled is REQUESTS:
        expected = f"a Write Response from ID {asked} to its {NAMES[REQUESTS]}"
        return Owed("SEC.swap-request-answered", expected)
    return Owed(MOVE_RULES[rolled], f"an answer from ID {asked} to {NAMES[rolled]}")


@dataclass
class _Swaps:
    """Of one sender's key for one receiver: how many of each message, and of their answers."""

    asked: list[int] = field(default_factory=lambda: [0] * len(Stream))
    answered: list[int] = field(default_factory=lambda: [0] * len(Stream))


class SwapChecker:
    """It must see both directions, from the start."""

    def __init__(self, judge: Judge) -> None:
        self._judge = judge
        self._swaps: dict[tuple[int, int], _Swaps] = defaultdict(_Swaps)

    def _of(self, asker: int, asked: int, rolled: Stream) -> _Swaps:
        return self._swaps[(asker, asked) if rolled is REQUESTS else (asked, asker)]

    def count(self, sender: int, receiver: int) -> int:
        """The swaps that have begun."""
        return self._swaps[sender, receiver].asked[REQUESTS]

    def message(self, src: int, dst: int, rolled: Stream) -> None:
        swaps, check = self._of(src, dst, rolled), self._judge.check
        asked, answered = swaps.asked, swaps.answered
        actual = f"{NAMES[rolled]} from ID {src} to {dst}"
        if rolled is REQUESTS:
            # The last answer is on another channel, where it may wait for credit and be overtaken.
            reached = *answered[:WRITES], asked[WRITES]
            unfinished = [NAMES[each] for each in Stream if reached[each] < asked[REQUESTS]]
            if asked[REQUESTS] and (fail := check("SEC.swap-one-at-a-time", not unfinished)):
                fail(f"first the answer to {unfinished[0]} of the last swap", f"another {actual}")
        elif rolled is READS:
            if fail := check("SEC.swap-followups", asked[READS] < asked[REQUESTS]):
                fail(f"first a {NAMES[REQUESTS]} from ID {dst}", actual)
        elif fail := check("SEC.swap-followups", asked[WRITES] < answered[READS]):
            fail(f"first a {NAMES[READS]}, and its answer", actual)
        asked[rolled] += 1

    def answer(self, src: int, dst: int, rolled: Stream) -> None:
        """`src` has answered that message of `dst`."""
        swaps = self._of(dst, src, rolled)
        swaps.answered[rolled] = swaps.asked[rolled]
        if rolled is REQUESTS:
            self._judge.held("SEC.swap-request-answered")

    def owed(self) -> Iterator[Owed]:
        """The specification sets no time limit on any of it."""
        for (sender, receiver), swaps in self._swaps.items():
            asked, answered = swaps.asked, swaps.answered
            if answered[REQUESTS] < asked[REQUESTS]:
                yield owed_answer(receiver, REQUESTS)
            for rolled, due in (READS, asked[REQUESTS]), (WRITES, answered[READS]):
                if asked[rolled] < due:
                    yield Owed("SEC.swap-followups", f"{NAMES[rolled]} from ID {receiver}")
                elif answered[rolled] < asked[rolled]:
                    yield owed_answer(sender, rolled)
