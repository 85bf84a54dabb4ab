"""Results as JSON."""

from typing import Any

from ualink.conformance.results import CaseResult, Results
from ualink.conformance.triage import Finding, findings
from ualink.protocol.findings import Violation, violation_row

FORMAT = 1


def run_record(results: Results) -> dict[str, Any]:
    rules = results.rule_results()
    return {
        **error_record(*results.errors),
        "verdict": results.verdict,
        "violations": [record for finding in findings(results) for record in _group(finding)],
        "waivers": [
            {
                "rule": each.waiver.rule,
                "reason": each.waiver.reason,
                "place": each.waiver.place,
                "design": each.design.name,
                "state": each.state,
                "violations": [violation_record(*use) for use in each.uses],
            }
            for each in results.waiver_results()
        ],
        "rules": {rule_id: result.state for rule_id, result in rules.items()},
        "reasons": {rule_id: result.reason for rule_id, result in rules.items() if result.reason},
        "cases": [case_record(result) for result in results.cases],
        "coverage": results.coverage and results.coverage.record(),
    }


def _group(finding: Finding) -> list[dict[str, Any]]:
    blame = {"fault": finding.fault, "fault_reason": finding.why}
    first = violation_record(finding.result, finding.violation) | blame | {"follows": None}
    follows = blame | {"follows": finding.violation.rule}
    return [first, *[violation_record(*entry) | follows for entry in finding.followers]]


def error_record(*errors: str) -> dict[str, Any]:
    """The record of a run that could not start."""
    empty: dict[str, Any] = {
        "violations": [],
        "waivers": [],
        "rules": {},
        "reasons": {},
        "cases": [],
    }
    return {"format": FORMAT, "verdict": "error", "errors": list(errors), **empty}


def case_record(result: CaseResult) -> dict[str, Any]:
    return {
        "name": result.case.name,
        "design": result.design.name,
        "status": result.outcome.status,
        "seed": result.seed,
        "reason": result.outcome.reason,
        "cycles": result.outcome.cycles,
        "seconds": round(result.outcome.seconds, 2),
        "measurements": result.outcome.measurements,
        "rerun": result.rerun,
        "log": result.log and str(result.log),
        "waves": result.waves and str(result.waves),
        "capture": result.capture and str(result.capture),
        "fault": result.outcome.fault if result.outcome.status == "error" else None,
        "shrunk": result.shrunk and result.shrunk._asdict() | {"file": str(result.shrunk.file)},
    }


def violation_record(result: CaseResult, violation: Violation) -> dict[str, Any]:
    return violation_row(violation) | {
        "design": result.design.name,
        "case": result.case.name,
        "seed": result.seed,
    }
