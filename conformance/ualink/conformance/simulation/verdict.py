"""Turns what the judges find during one case into that case's outcome."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager

from cocotb.triggers import Event

from ualink.conformance.simulation.job import CaseStatus, Fault, Outcome
from ualink.conformance.waivers import Waiver
from ualink.protocol.findings import Ledger, Violation


class Verdict:
    """A case ends in the cycle of its first failure, since what follows is mostly its echo.

    It goes on past a waived one.
    """

    def __init__(self, waivers: Sequence[Waiver] = (), *, coverage: bool = False) -> None:
        self.outcome = outcome = Outcome("passed")
        self.of_design = Ledger(bins=outcome.bins_of_design if coverage else None)
        self.of_stimulus = Ledger(bins=outcome.bins_of_stimulus if coverage else None)
        self.reached = Event()
        self.stimulus_is_faulty = False
        """Set by a case that breaks rules on purpose."""
        self.times_waived = 0
        self._waivers = waivers
        self._excused: set[str] = set()
        self._reviewed: set[str] = set()
        self._probe: tuple[str, str] | None = None

    def excuse(self, rules: Iterable[str]) -> None:
        """For the rest of the case, these are neither broken nor exercised."""
        self._excused.update(rules)

    @contextmanager
    def probing(self, rule: str, stress: str) -> Iterator[None]:
        self.review()
        self._probe, waived_before = (
            (None if rule in self._excused else (rule, stress)),
            len(self.outcome.waived),
        )
        yield
        self.review()
        self._probe = None
        # What is waived, but first broke under the stress, may be the stress's doing.
        if not self.reached.is_set() and len(self.outcome.waived) == waived_before:
            self.of_design.exercised.add(rule)

    def review(self) -> None:
        """Look at what has been found since the last review."""
        if self.reached.is_set():
            return
        ours, theirs = self.of_stimulus, self.of_design
        broken: frozenset[str] = frozenset()
        if theirs.violations or ours.violations:
            broken = frozenset(violation.rule for violation in theirs.violations)
            self._weigh(self._take(ours), self._take(theirs))
        if len(self._reviewed) != len(theirs.exercised):
            self.outcome.held |= theirs.exercised - self._reviewed - broken
            self._reviewed = set(theirs.exercised)

    def _weigh(self, ours: list[Violation], theirs: list[Violation]) -> None:
        if ours and not self.stimulus_is_faulty:
            reason = (
                f"The suite's own stimulus broke {ours[0].rule} at {ours[0].where} (expected "
                f"{ours[0].expected}; actual {ours[0].actual}). This says nothing of the design."
            )
            self.end("error", reason, "stimulus")
            return
        theirs = [violation for violation in theirs if not self._waive(violation)]
        failures = [violation for violation in theirs if violation.fails]
        if failures and self._probe:
            cause = self._cause(failures[0], *self._probe)
            if self._waive(cause):
                self.end("waived")  # There is no going on with a design that the stress has upset.
                self.outcome.exercised -= {violation.rule for violation in theirs}
                return
            self.outcome.charged, theirs = cause.rule, [cause, *theirs]
        for violation in theirs:
            if all(violation.rule != earlier.rule for earlier in self.outcome.violations):
                self.outcome.violations.append(violation)
        if failures:
            self.end("failed")

    def _take(self, ledger: Ledger) -> list[Violation]:
        found = [v for v in ledger.violations if v.rule not in self._excused]
        ledger.violations.clear()
        return found

    def _waive(self, violation: Violation) -> bool:
        covering = [waiver for waiver in self._waivers if waiver.covers(violation)]
        used = [waiver for waiver, _ in self.outcome.waived]
        self.outcome.waived += [(waiver, violation) for waiver in covering if waiver not in used]
        self.times_waived += bool(covering)
        return bool(covering)

    @staticmethod
    def _cause(symptom: Violation, rule: str, stress: str) -> Violation:
        if symptom.rule == rule:
            return symptom
        expected = f"no harm from {stress}; the design had just passed without"
        actual = f"{symptom.rule} broke (expected {symptom.expected}; actual {symptom.actual})"
        return Violation(rule, symptom.where, expected, actual, symptom.history)

    def end(self, status: CaseStatus, reason: str = "", fault: Fault = "undecided") -> None:
        if not self.reached.is_set():
            outcome = self.outcome
            outcome.status = "waived" if status == "passed" and outcome.waived else status
            outcome.reason, outcome.fault = reason, fault
            outcome.exercised = self.of_design.exercised - self._excused
            self.reached.set()
