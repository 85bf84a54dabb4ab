"""Each passive check fires on the fault that its rule names, and on nothing less."""

import pytest

from support.rule_examples import EXAMPLES
from ualink.protocol.rules import all_rules, rule


def _reports(example, outcome):
    """Without the faults that the scenario injects on purpose, which must all be there."""
    injected = [
        report
        for report in outcome.reports
        if report.rule in example.injected and report.party != example.at_fault
    ]
    assert {report.rule for report in injected} == set(example.injected)
    return [report for report in outcome.reports if report not in injected]


@pytest.mark.parametrize("rule_id", EXAMPLES)
def test_fires(rule_id):
    for number, example in enumerate(EXAMPLES[rule_id]):
        reports = _reports(example, example.trace(example.broken).judge())
        first = {
            (report.party, report.rule)
            for report in reports
            if report.cycle == reports[0].cycle
            and (report.rule == rule_id or rule(report.rule).level == "shall")
        }
        expected = {(example.at_fault, broken) for broken in (rule_id, *example.also)}
        assert first == expected, f"example {number}, with {example.broken!r}"


@pytest.mark.parametrize("rule_id", EXAMPLES)
def test_holds(rule_id):
    for number, example in enumerate(EXAMPLES[rule_id]):
        outcome = example.trace(example.legal).judge()
        which = f"example {number}, with {example.legal!r}"
        assert _reports(example, outcome) == [], which
        assert rule_id in outcome.ledgers[example.at_fault].exercised, which


def test_examples_cover_exactly_the_passively_judged_rules():
    assert set(EXAMPLES) == {
        known.id
        for known in all_rules().values()
        if known.judge in ("checker", "scoreboard") and not known.alias_of
    }
