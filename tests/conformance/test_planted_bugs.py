"""Each planted bug is caught by its case, and first of all under the rule that it breaks.

One that a passive checker finds gets the same rule from its capture.
"""

import pytest

from support.runs import broken, conform, summary
from ualink import rtl_models
from ualink.binding import load_description
from ualink.conformance.bugs import load_bugs
from ualink.conformance.design import open_design
from ualink.conformance.mutation.campaign import Plan, run_campaign
from ualink.conformance.soak import soaked
from ualink.pcap import read_capture
from ualink.pcap.reports.verdict import Verdict
from ualink.protocol.rules import rule

pytestmark = pytest.mark.rtl

# Every run has a third of the layers' bugs with one seed, and the campaign has the rest.
SLOW_TO_BUILD = "station", "switch", "pod"
# On the wire this is legal containment. Only the bench knows that nothing corrupt went in.
ONLY_LIVE = {"replayed_flits_contained"}
BUGS = [
    pytest.param(
        design,
        bug,
        seed,
        id=f"{design}-{bug.name}-{seed}",
        marks=[pytest.mark.campaign] * bool(seed > 1 or number % 3 or design in SLOW_TO_BUILD),
    )
    for design, path in rtl_models.DESCRIPTIONS.items()
    for number, bug in enumerate(load_bugs(load_description(path)))
    for seed in (1, 2, 3)
]


@pytest.mark.parametrize(("design", "bug", "seed"), BUGS)
def test_bug_is_caught_under_its_rule(design, bug, seed, tmp_path):
    is_passive = rule(bug.rule).judge == "checker"
    chosen = {"bug": bug.name, "variant": bug.variant, "pattern": bug.case}
    results = conform(design, tmp_path, seed=seed, captures=is_passive, **chosen)
    assert bug.rule in broken(results), summary(results)
    assert results.rule_results()[bug.rule].state == "failed"
    if rule(bug.rule).level == "shall":
        assert results.verdict == "fail"
    if is_passive:
        captured = Verdict(read_capture(results.cases[0].capture)).first_of_each_rule
        assert (bug.rule in captured) == (bug.name not in ONLY_LIVE)


@pytest.mark.parametrize(
    "design", ["completer", pytest.param("station", marks=pytest.mark.campaign)]
)
def test_a_soak_catches_the_same_with_no_pyuvm_items(design, tmp_path):
    scores = run_campaign(
        soaked(open_design(design), 400), Plan(planted=True, out=tmp_path, jobs=1)
    )
    assert {each.fate.status for each in scores.judged} == {"caught"}
    assert len(scores.judged) == len(load_bugs(load_description(rtl_models.DESCRIPTIONS[design])))
