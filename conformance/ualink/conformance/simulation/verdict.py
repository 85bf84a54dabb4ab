"""Turns what the judges find during one case into that case's outcome."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager

from cocotb.triggers import Event

from ualink.conformance.simulation.job import CaseStatus, Outcome
from ualink.protocol.findings import Ledger, Violation


class Verdict:
    """A case ends in the cycle of its first failure, since what follows is mostly its echo."""

    def __init__(self) -> None:
        self.of_design = Ledger()
        self.of_stimulus = Ledger()
        self.outcome = Outcome("passed")
        self.reached = Event()
        self.stimulus_is_faulty = False
        """Set by a case that breaks rules on purpose."""
        self._excused: set[str] = set()
        self._probe: tuple[str, str] | None = None

    def excuse(self, rules: Iterable[str]) -> None:
        """For the rest of the case, these are neither broken nor exercised."""
        self._excused.update(rules)

    @contextmanager
    def probing(self, rule: str, stress: str) -> Iterator[None]:
        self.review()
        self._probe = rule, stress
        yield
        self.review()
        self._probe = None
        if not self.reached.is_set():
            self.of_design.exercised.add(rule)

    def review(self) -> None:
        """Look at what has been found since the last review."""
        if not (self.of_design.violations or self.of_stimulus.violations) or self.reached.is_set():
            return
        ours, theirs = self._take(self.of_stimulus), self._take(self.of_design)
        if ours and not self.stimulus_is_faulty:
            self.end(
                "error",
                f"The suite's own stimulus broke {ours[0].rule} at {ours[0].where} (expected "
                f"{ours[0].expected}; actual {ours[0].actual}). This says nothing of the design.",
            )
            return
        failures = [violation for violation in theirs if violation.fails]
        if failures and self._probe:
            theirs = [self._cause(failures[0], *self._probe), *theirs]
        for violation in theirs:
            if all(violation.rule != earlier.rule for earlier in self.outcome.violations):
                self.outcome.violations.append(violation)
        if failures:
            self.end("failed")

    def _take(self, ledger: Ledger) -> list[Violation]:
        found = [v for v in ledger.violations if v.rule not in self._excused]
        ledger.violations.clear()
        return found

    @staticmethod
    def _cause(symptom: Violation, rule: str, stress: str) -> Violation:
        if symptom.rule == rule:
            return symptom
        expected = f"no harm from {stress}; the design had just passed without"
        actual = f"{symptom.rule} broke: {symptom.actual}"
        return Violation(rule, symptom.where, expected, actual, symptom.history)

    def end(self, status: CaseStatus, reason: str = "") -> None:
        if not self.reached.is_set():
            self.outcome.status, self.outcome.reason = status, reason
            self.outcome.exercised = self.of_design.exercised - self._excused
            self.reached.set()
