"""Lab 9's questions and stages. The conformance suite runs the student's cases on our Completer."""

import shutil
from collections.abc import Callable
from functools import cache
from pathlib import Path
from random import Random
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, NamedTuple

from ualink.labs.catalogue import ENTRIES
from ualink.labs.lab import Attempt, Lab, Stage, WrongError, fail
from ualink.labs.pictures.picture import BLUE, GREEN, ORANGE, Picture
from ualink.labs.pictures.strips import Cell, Strip, strips
from ualink.labs.questions import Question
from ualink.protocol.machine import CORES
from ualink.protocol.upli.encodings import TAG_BITS

if TYPE_CHECKING:
    from ualink.conformance.simulation.job import Outcome

_DESIGN, PRACTICE = "completer", "tag_top_bit_dropped"
_MOST_REQUESTS, _FEWEST = 40, 3
_REPORTS = {
    "headers": {
        "read_response_vc_top_bit_dropped": (
            "Reads worked until the driver began to use every virtual channel."
        ),
        "write_response_ids_not_swapped": (
            "Writes pass in loopback, where an accelerator writes to itself. Between two, they "
            "hang."
        ),
    },
    "enables": {
        "write_enables_by_doubleword": (
            "A counter of one byte is updated, and its neighbours change."
        ),
        "middle_beats_ignore_enables": (
            "Short writes with holes in their enables are fine. Long ones damage memory."
        ),
    },
    "addresses": {
        "memory_index_one_bit_short": (
            "Small buffers are fine. One that fills the whole memory reads back wrong in its "
            "first half."
        ),
        "write_beat_number_ored_into_address": (
            "Writes of several beats are fine at the start of a 256-byte region, but not always "
            "elsewhere in it."
        ),
    },
}
_ADVICE = {
    "headers": "Which field does the report speak of? Left alone, it is 0.",
    "enables": "Harm shows only in bytes that you wrote before, with another value, and then read.",
    "addresses": (
        "Write different data to two places that the design may confuse, in turn; then read."
    ),
}


class Given(NamedTuple):
    bugs: dict[str, str]
    """By the case that is to find it."""
    tags: list[int]
    tests: int

    @classmethod
    def of(cls, random: Random) -> "Given":
        top = 1 << TAG_BITS - 1
        tags = random.sample(range(top), 3) + random.sample(
            range(top, 2 * top), random.randint(1, 3)
        )
        bugs = {case: random.choice([*reports]) for case, reports in _REPORTS.items()}
        return cls(bugs, random.sample(tags, len(tags)), 10 * random.randint(2, 20))

    @property
    def reports(self) -> dict[str, str]:
        return {case: _REPORTS[case][bug] for case, bug in self.bugs.items()}


def _prepare(tell: Callable[[str], None]) -> None:
    from ualink.conformance.build import build
    from ualink.conformance.design import Choices, open_design
    from ualink.conformance.simulators.recipe import Order
    from ualink.conformance.toolchain import ensure_toolchain

    toolchain = ensure_toolchain(tell, "verilator")
    for bug in None, PRACTICE:
        design = open_design(_DESIGN, Choices(bug=bug))
        build(Order(design), toolchain, jobs=CORES, tell=tell)


@cache
def _simulated(path: Path, case: str, bug: str | None) -> tuple["Outcome", list[str]]:
    """And its transactions."""
    from ualink.conformance.design import Choices, open_design
    from ualink.conformance.runner import Options, run_suite
    from ualink.conformance.selection import Selection

    with TemporaryDirectory() as folder:
        tally = Path(shutil.copy(Path(__file__).with_name("tally.py"), folder))
        (log := tally.with_suffix(".log")).touch()
        design = open_design(_DESIGN, Choices(bug=bug, cases=[str(path), str(tally)]))
        selection, out = Selection([f"{path.stem}.{case}"], [], [], False), Path(folder, "out")
        options = Options(selection, jobs=1, waves_on_failure=False, shrink=False, out=out)
        if not (cases := run_suite([design], options).cases):
            raise KeyboardInterrupt  # The runner has taken the time limit's for a user's.
        return cases[0].outcome, log.read_text(encoding="utf-8").split("\0")[:-1]


def _catch(attempt: Attempt[Given], case: str) -> list[str]:
    """Returns the transactions that it took."""
    if not callable(attempt[case]):
        raise WrongError(f"`{case}` must stay a case.")
    sound, sent = _simulated(attempt.path, case, None)
    if symptom := sound.symptom:
        steps = ["On the design with no bug:", *sent]
        fail(symptom.rule, symptom.expected, symptom.actual, steps)
    if sound.status != "passed":
        raise WrongError(f"On the design with no bug, `{case}` must pass. {sound.reason}")
    if len(sent) > _MOST_REQUESTS:
        fail("a directed case", f"at most {_MOST_REQUESTS} Requests", len(sent))
    if not _simulated(attempt.path, case, attempt.given.bugs[case])[0].symptom:
        expected = f'a broken rule, for "{attempt.given.reports[case]}"'
        fail("a case that fails on the bug", expected, "it passed", [*sent, _ADVICE[case]])
    return sent


def _finds(case: str) -> Stage[Given]:
    def run(attempt: Attempt[Given]) -> None:
        _catch(attempt, case)

    return Stage(f"{case}: passes without the bug, and fails with it", 20, run)


def _shrunk(attempt: Attempt[Given]) -> None:
    for case in _REPORTS:
        if len(sent := _catch(attempt, case)) > _FEWEST:
            fail(
                "a case that a designer can read",
                f"at most {_FEWEST} Requests in `{case}`",
                len(sent),
                sent,
            )


def _figures(_: Given) -> dict[str, Picture]:
    rows = [
        Strip("provoke", [Cell(2, "your case sends Requests", BLUE)]),
        Strip("design", [Cell(2, "the Completer's RTL, in a simulator", ORANGE)]),
        Strip(
            "notice",
            [
                Cell(1, "checkers watch every beat", GREEN),
                Cell(1, "a scoreboard knows what memory holds", GREEN),
            ],
        ),
    ]
    return {"bench": strips("The test bench", rows)}


LAB = Lab[Given](
    ENTRIES["verification"],
    Given.of,
    [
        Question(
            "revealing_tags",
            6,
            lambda my: frozenset(tag for tag in my.tags if tag >> TAG_BITS - 1),
            "Clearing a bit changes nothing if it was 0. Bits are counted from 0.",
        ),
        Question(
            "miss_percent",
            6,
            lambda my: 100 * (1 - 1 / 64) ** my.tests,
            "Every one of the Requests must miss. Give it in percent.",
            0.03,
        ),
        Question(
            "why_read_back",
            6,
            [
                "A bad write is answered OKAY, so nothing on the wires is wrong until that "
                "memory is read.",
                "The checkers watch only Read Responses.",
                "A Completer may put a write off until that memory is read, so without a Read "
                "the bug never runs.",
                "Reading returns the write's credits.",
            ],
            "What can the bench see of the design's memory?",
        ),
        Question(
            "why_both_runs",
            6,
            [
                "A case that also fails on a sound design says nothing about the bug.",
                "The first run fills the memory for the second.",
                "The two runs are compared cycle by cycle, and any difference between them is "
                "the bug.",
                "The simulator must be warmed up.",
            ],
            "Think of a case that always fails.",
        ),
    ],
    [
        *map(_finds, _REPORTS),
        Stage(f"all three, with at most {_FEWEST} Requests each", 16, _shrunk),
    ],
    _figures,
    seconds=60,
    prepare=_prepare,
)
