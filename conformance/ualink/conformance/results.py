"""What a run found: case by case, and then rule by rule."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal, NamedTuple

from ualink.binding.wiring import SIGNAL_SET_RULE
from ualink.conformance.case import Case
from ualink.conformance.coverage.merged import Coverage
from ualink.conformance.design import Design
from ualink.conformance.simulation.job import Outcome
from ualink.conformance.waivers import Waiver
from ualink.protocol.findings import Violation
from ualink.protocol.rules import Rule
from ualink.protocol.wording import counted

State = Literal["passed", "failed", "waived", "not-exercised", "not-applicable", "unchecked"]
Verdict = Literal["pass", "fail", "error"]

_PRECEDENCE: tuple[State, ...] = ("failed", "waived", "passed", "not-exercised", "not-applicable")


class RuleResult(NamedTuple):
    state: State
    reason: str = ""


class Shrunk(NamedTuple):
    file: Path
    transactions_before: int
    transactions: list[str]
    replay: str


@dataclass(eq=False)
class CaseResult:
    design: Design
    case: Case
    seed: int
    """The run's seed, from which the case's own is derived."""
    outcome: Outcome
    rerun: str
    log: Path | None = None
    waves: Path | None = None
    capture: Path | None = None
    shrunk: Shrunk | None = None


class WaiverResult(NamedTuple):
    design: Design
    waiver: Waiver
    state: Literal["used", "stale", "untried"]
    detail: str
    uses: list[tuple[CaseResult, Violation]]


@dataclass
class Results:
    designs: Sequence[Design]
    folder: Path
    is_tour: bool = False
    cases: list[CaseResult] = field(default_factory=list)
    errors: list[str] = field(default_factory=list)
    """What kept the run, as opposed to one case, from its end."""
    controls: dict[Design, Outcome] = field(default_factory=dict)
    """For a design with findings, how plain traffic went. It need not be among the cases."""
    coverage: Coverage | None = None

    @property
    def violations(self) -> Iterator[tuple[CaseResult, Violation]]:
        """Those that are not waived."""
        return ((result, v) for result in self.cases for v in result.outcome.violations)

    def count(self, status: str) -> int:
        return sum(result.outcome.status == status for result in self.cases)

    @property
    def verdict(self) -> Verdict:
        if self.count("failed"):
            return "fail"
        ran = self.count("passed") or self.count("waived")
        return "error" if self.errors or self.count("error") or not ran else "pass"

    def _of(self, design: Design) -> list[CaseResult]:
        return [result for result in self.cases if result.design is design]

    def rule_results(self) -> dict[str, RuleResult]:
        """Over several designs, a rule has the most telling of its states."""
        evidence = [_Evidence(design, self._of(design)) for design in self.designs]
        results = {}
        for rule in {id_: rule for d in self.designs for id_, rule in d.rules.items()}.values():
            if rule.checked:
                states = [each.state_of(rule) for each in evidence if rule.id in each.rules]
                results[rule.id] = min(states, key=lambda result: _PRECEDENCE.index(result.state))
            else:
                results[rule.id] = RuleResult("unchecked", rule.note)
        return results

    def times_exercised(self) -> dict[str, int]:
        """For each rule that applies, in how many cases."""
        times = Counter(rule_id for result in self.cases for rule_id in result.outcome.exercised)
        rules = {id_: rule for design in self.designs for id_, rule in design.rules.items()}
        return {
            id_: times[rules[id_].alias_of or id_] or int(result.state != "not-exercised")
            for id_, result in self.rule_results().items()
            if result.state not in ("unchecked", "not-applicable")
        }

    def waiver_results(self) -> list[WaiverResult]:
        return [_fate(d, waiver, self._of(d)) for d in self.designs for waiver in d.waivers]


def _fate(design: Design, waiver: Waiver, results: Sequence[CaseResult]) -> WaiverResult:
    """A waiver is stale only if every case in its scope ran to its end without needing it."""
    uses = [
        (r, violation) for r in results for used, violation in r.outcome.waived if used == waiver
    ]
    if uses:
        first, violation = uses[0]
        share = f"{len(uses)} of {counted(len(results), 'case')}"
        detail = f"in {share}, first {first.case.name}: {violation.actual}"
        return WaiverResult(design, waiver, "used", detail, uses)
    scope = {case.name for case in design.cases if waiver.applies_in(case.name)}
    if not scope:
        return WaiverResult(
            design, waiver, "stale", "its scope names no case or variant of this design", []
        )
    ended = {r.case.name for r in results if r.outcome.status in ("passed", "waived", "skipped")}
    if scope <= ended:
        return WaiverResult(design, waiver, "stale", "nothing in its scope broke the rule", [])
    share = f"{len(scope - ended)} of {counted(len(scope), 'case')}"
    detail = f"{share} in its scope did not run to the end"
    return WaiverResult(design, waiver, "untried", detail, [])


class _Evidence:
    def __init__(self, design: Design, results: Sequence[CaseResult]) -> None:
        self.rules = design.rules
        self._role = design.description.role
        self._broken = {v.rule for result in results for v in result.outcome.violations}
        self._waived = {v.rule: waiver.reason for r in results for waiver, v in r.outcome.waived}
        # The ports were held against the signal tables, but RTL that never ran may have others.
        self._exercised = {
            each for r in results for each in (SIGNAL_SET_RULE, *r.outcome.exercised)
        }
        self._exercised -= set(design.wiring.inapplicable)
        self._reasons: dict[str, str] = {}
        for result in results:
            self._reasons |= result.outcome.inapplicable
            if result.outcome.status == "skipped":
                self._reasons |= dict.fromkeys(result.case.rules, result.outcome.reason)
        self._reasons |= design.wiring.inapplicable

    def state_of(self, rule: Rule) -> RuleResult:
        rule_id = rule.alias_of or rule.id
        if rule_id in self._broken:
            return RuleResult("failed")
        if rule_id in self._waived:
            return RuleResult("waived", self._waived[rule_id])
        if not self._role.is_among(rule.roles):
            return RuleResult("not-applicable", rule.where_judged)
        if rule_id in self._exercised:
            return RuleResult("passed")
        if reason := self._reasons.get(rule_id):
            return RuleResult("not-applicable", f"{reason[0].upper()}{reason[1:]}.")
        return RuleResult("not-exercised")
