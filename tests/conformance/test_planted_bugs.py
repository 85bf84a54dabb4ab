"""Each planted bug is caught by its case, and first of all under the rule that it breaks."""

import pytest

from support.runs import broken, conform, summary
from ualink import rtl_models
from ualink.binding import load_description
from ualink.conformance.bugs import load_bugs
from ualink.protocol.rules import rule

pytestmark = pytest.mark.rtl

BUGS = [
    pytest.param(design, bug, id=f"{design}-{bug.name}")
    for design, path in rtl_models.DESCRIPTIONS.items()
    for bug in load_bugs(load_description(path))
]


@pytest.mark.parametrize(
    "seed", [1, *[pytest.param(n, marks=pytest.mark.campaign) for n in (2, 3)]]
)
@pytest.mark.parametrize(("design", "bug"), BUGS)
def test_bug_is_caught_under_its_rule(design, bug, seed, tmp_path):
    results = conform(design, tmp_path, bug=bug.name, pattern=bug.case, seed=seed)
    assert bug.rule in broken(results), summary(results)
    assert results.rule_results()[bug.rule].state == "failed"
    if rule(bug.rule).level == "shall":
        assert results.verdict == "fail"
