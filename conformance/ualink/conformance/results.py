"""What a run found: case by case, and then rule by rule."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal, NamedTuple

from ualink.binding.wiring import SIGNAL_SET_RULE
from ualink.conformance.case import Case
from ualink.conformance.design import Design
from ualink.conformance.simulation.job import Outcome
from ualink.protocol.findings import Violation
from ualink.protocol.rules import Rule, all_rules

State = Literal["passed", "failed", "waived", "not-exercised", "not-applicable", "unchecked"]
Verdict = Literal["pass", "fail", "error"]

_PRECEDENCE: tuple[State, ...] = ("failed", "passed", "not-exercised", "not-applicable")


class RuleResult(NamedTuple):
    state: State
    reason: str = ""


@dataclass
class CaseResult:
    design: Design
    case: Case
    seed: int
    """The run's seed, from which the case's own is derived."""
    outcome: Outcome
    seconds: float
    rerun: str
    log: Path | None = None
    waves: Path | None = None


@dataclass
class Results:
    designs: Sequence[Design]
    folder: Path
    is_tour: bool = False
    cases: list[CaseResult] = field(default_factory=list)
    errors: list[str] = field(default_factory=list)
    """What kept the run, as opposed to one case, from its end."""

    @property
    def violations(self) -> Iterator[tuple[CaseResult, Violation]]:
        return ((result, v) for result in self.cases for v in result.outcome.violations)

    def count(self, status: str) -> int:
        return sum(result.outcome.status == status for result in self.cases)

    @property
    def verdict(self) -> Verdict:
        if self.count("failed"):
            return "fail"
        return "error" if self.errors or self.count("error") or not self.count("passed") else "pass"

    def rule_results(self) -> dict[str, RuleResult]:
        """Over several designs, a rule has the most telling of its states."""
        evidence = [_Evidence(d, [r for r in self.cases if r.design is d]) for d in self.designs]
        results = {}
        for rule in all_rules().values():
            if rule.checked:
                states = [each.state_of(rule) for each in evidence]
                results[rule.id] = min(states, key=lambda result: _PRECEDENCE.index(result.state))
            else:
                results[rule.id] = RuleResult("unchecked", rule.note)
        return results


class _Evidence:
    def __init__(self, design: Design, results: Sequence[CaseResult]) -> None:
        self._role = design.description.role
        self._broken = {v.rule for result in results for v in result.outcome.violations}
        # The ports were held against the signal tables before anything was built.
        self._exercised = {SIGNAL_SET_RULE}.union(*(r.outcome.exercised for r in results))
        self._reasons: dict[str, str] = {}
        for result in results:
            self._reasons |= result.outcome.inapplicable
            if result.outcome.status == "skipped":
                self._reasons |= dict.fromkeys(result.case.rules, result.outcome.reason)

    def state_of(self, rule: Rule) -> RuleResult:
        rule_id = rule.alias_of or rule.id
        if rule_id in self._broken:
            return RuleResult("failed")
        if self._role not in rule.roles:
            binds = f"It is judged on a design of role {' or '.join(rule.roles)}."
            return RuleResult("not-applicable", binds if rule.roles else rule.note)
        if rule_id in self._exercised:
            return RuleResult("passed")
        if reason := self._reasons.get(rule_id):
            return RuleResult("not-applicable", f"{reason[0].upper()}{reason[1:]}.")
        return RuleResult("not-exercised")
