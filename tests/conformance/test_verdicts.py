"""From findings to the outcome of a case, and from outcomes to the state of each rule."""

import pytest

from ualink.conformance.case import all_cases
from ualink.conformance.design import open_design
from ualink.conformance.jobs import case_seed
from ualink.conformance.reports import text
from ualink.conformance.results import CaseResult, Results
from ualink.conformance.simulation.job import Outcome
from ualink.conformance.simulation.verdict import Verdict
from ualink.protocol.findings import Violation

SHALL, SHOULD, PROBED = (
    "UPLI.rdrsp-status-legal",
    "UPLI.rdrsp-src-true-or-zero",
    "UPLI.idle-fields-ignored",
)


def violation(rule):
    return Violation(rule, "cycle 1", "this", "that")


def test_a_fault_of_our_stimulus_is_not_held_against_the_design():
    verdict = Verdict()
    verdict.of_stimulus.violations.append(violation("UPLI.req-cmd-legal"))
    verdict.of_design.violations.append(violation(SHALL))
    verdict.review()
    assert (verdict.outcome.status, verdict.outcome.violations) == ("error", [])


def test_a_probe_takes_the_blame_and_keeps_the_symptom():
    verdict = Verdict()
    with verdict.probing(PROBED, "junk"):
        verdict.of_design.violations.append(violation(SHALL))
    assert verdict.outcome.status == "failed"
    assert [each.rule for each in verdict.outcome.violations] == [PROBED, SHALL]


def test_what_broke_before_a_probe_is_not_charged_to_it():
    verdict = Verdict()
    verdict.of_design.violations.append(violation(SHALL))
    with verdict.probing(PROBED, "junk"):
        pass
    assert [each.rule for each in verdict.outcome.violations] == [SHALL]
    assert PROBED not in verdict.outcome.exercised


def test_a_warning_does_not_end_the_case_and_an_excused_rule_is_not_exercised():
    verdict = Verdict()
    verdict.excuse([SHALL])
    verdict.of_design.exercised |= {SHALL, SHOULD}
    verdict.of_design.violations += [violation(SHALL), violation(SHOULD), violation(SHOULD)]
    verdict.review()
    assert not verdict.reached.is_set()
    verdict.end("passed")
    assert verdict.outcome.exercised == {SHOULD}
    assert [each.rule for each in verdict.outcome.violations] == [SHOULD]


def test_a_case_seed_depends_on_the_run_seed_and_the_name_alone():
    assert case_seed(1, "plain_traffic") == 3678956833
    assert len({case_seed(1, "a"), case_seed(2, "a"), case_seed(1, "b")}) == 3


@pytest.fixture
def results_of(tmp_path):
    design = open_design("completer")

    def results_of(*outcomes):
        cases = [CaseResult(design, all_cases()[0], 1, outcome, "") for outcome in outcomes]
        return Results([design], tmp_path, cases=cases)

    return results_of


def test_only_what_was_exercised_on_the_design_is_passed(results_of):
    states = results_of(Outcome("passed", exercised={SHALL, "UPLI.req-cmd-legal"})).rule_results()
    assert states[SHALL].state == "passed"
    assert states[PROBED].state == "not-exercised"
    assert states["UPLI.req-cmd-legal"].state == "not-applicable"
    assert states["DL.internal-parity"].state == "unchecked"
    assert all(
        each.reason for each in states.values() if each.state in ("not-applicable", "unchecked")
    )


def test_one_breach_outweighs_any_passes_and_errors(results_of):
    outcomes = (
        Outcome("passed", exercised={SHALL}),
        Outcome("failed", violations=[violation(SHALL)]),
    )
    results = results_of(*outcomes, Outcome("error"))
    assert (results.verdict, results.rule_results()[SHALL].state) == ("fail", "failed")


def test_a_brief_report_has_no_table(results_of):
    results = results_of(Outcome("passed", exercised={SHALL}))
    assert "Rules by chapter" in text.render(results, every_rule=True)
    assert text.render(results, every_rule=False).startswith("PASS: 1 case")


def test_a_broken_should_warns(results_of):
    results = results_of(Outcome("passed", violations=[violation(SHOULD)], exercised={SHOULD}))
    assert results.verdict == "pass"
    assert f"WARN {SHOULD}" in text.render(results, every_rule=False)
    assert results.rule_results()[SHOULD].state != "passed"
