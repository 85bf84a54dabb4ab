"""Groups violations under their first cause, and says whose fault each group is."""

from dataclasses import dataclass, field

from ualink.conformance.results import CaseResult, Results
from ualink.conformance.simulation.job import Fault
from ualink.protocol.findings import Violation
from ualink.protocol.rules import rule

SHOWN_IN_FULL = 3
"""So many findings are shrunk, and printed whole."""

_JUDGED_AGAINST = {
    "UPLI.rsp-status-reflects-outcome": "memory and unmapped",
    "UPLI.req-src-is-own-id": "accelerator_id, or else the hook configure",
    "UPLI.atomic-unsupported-error": "atomics",
    "UPLI.atomic-returns-old-value": "atomics",
    "UPLI.atomic-optype-decoded": "atomics",
    "UPLI.single-copy-not-torn": "single_copy_atomic_bytes",
    "UPLI.port-id-in-range": "bifurcations",
    "UPLI.credit-init-done-raised": "bifurcations and limits.stall_cycles",
    "RAS.accelerator-protocol-error-as-control": "detects",
    "RAS.switch-protocol-error-as-control": "detects",
    "RAS.drop-mode-default-scope": "drop_mode_scope",
    "RAS.data-error-no-drop": "escalates_data_errors",
    "RAS.control-error-reported": "hook status",
    "RAS.data-error-reported": "hook status",
    "RAS.watchdog-programmable": "limits.watchdog_slack_cycles and hook set_watchdog",
    "SW.denied-logged": "hook status",
    "SW.lossless": "table_entries and hook set_route",
    "SW.strict-ordering-supported": "ordering",
}
_TRAFFIC_WORKED = "UPLI.rsp-for-every-request", "UPLI.rsp-any-order-accepted"


@dataclass
class Finding:
    result: CaseResult
    violation: Violation
    fault: Fault
    why: str
    followers: list[tuple[CaseResult, Violation]] = field(default_factory=list)
    """The same violation in other cases, and what else broke wherever it showed."""

    @property
    def blame(self) -> str:
        who = {"design": "the design", "binding": "probably the binding"}
        return f"{who.get(self.fault, 'the design or its binding')}: {self.why}"

    @property
    def knock_ons(self) -> list[str]:
        others = [each.rule for _, each in self.followers if each.rule != self.violation.rule]
        return list(dict.fromkeys(others))

    @property
    def other_cases(self) -> int:
        return len({id(result) for result, _ in self.followers if result is not self.result})


def findings(results: Results) -> list[Finding]:
    """Failures before warnings. Cases go together if the same thing went wrong first in them."""
    groups: dict[tuple[str, str], list[tuple[CaseResult, Violation]]] = {}
    # A stress is a cause only if the symptom never shows without one, so such cases come last.
    for result in sorted(results.cases, key=lambda result: bool(result.outcome.charged)):
        symptom = result.outcome.symptom
        for violation in result.outcome.violations:
            cause = symptom if symptom and violation.fails else violation
            groups.setdefault((result.design.name, cause.rule), []).append((result, violation))
    found = [
        Finding(*first, *_fault(results, *first), followers)
        for first, *followers in groups.values()
    ]
    order = {id(result): place for place, result in enumerate(results.cases)}
    return sorted(found, key=lambda each: (not each.violation.fails, order[id(each.result)]))


def _fault(results: Results, result: CaseResult, violation: Violation) -> tuple[Fault, str]:
    """Our stimulus is never at fault here: it is checked too, and a breach ends the case first."""
    design, outcome = result.design, result.outcome
    if design.is_ours:
        return "design", "the stimulus was legal"
    outcomes = [each.outcome for each in results.cases if each.design is design]
    held = set().union(*(each.held for each in outcomes))
    worked = not held.isdisjoint(_TRAFFIC_WORKED)
    if outcome.binding_doubt and not worked:
        return "binding", outcome.binding_doubt
    key = _JUDGED_AGAINST.get(violation.rule)
    declared = f". It is judged against the description's {key}" if key else ""
    if outcome.charged:
        return "design", f"the stimulus was legal, and all was well without this stress{declared}"
    if violation.rule in held:
        return "design", f"the stimulus was legal, and the rule held at other times{declared}"
    by_hand = dict.fromkeys(
        f"{interface.table}.{name}"
        for interface in design.description.interfaces
        for name in ("signals", "packed", "absent")
        if getattr(interface.binding, name)
    )
    if key or (by_hand and not (worked and rule(violation.rule).judge == "case")):
        suspects = f", so look first at {', '.join(by_hand)}"
        return "undecided", f"the rule never held once{declared or suspects}"
    return "design", "the stimulus was legal, and " + (
        "plain traffic works" if worked else "every signal is bound by the specification's name"
    )
