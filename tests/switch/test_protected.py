"""Protected traffic crosses the reference designs, and one that cannot carry it says why."""

import pytest

from support.descriptions import edited
from support.runs import broken, conform, summary
from ualink.pcap import read_capture
from ualink.pcap.reports.verdict import Verdict

pytestmark = pytest.mark.rtl

AUTH = "auth = [false, true]"
DEVICES = 'device = ["accelerator", "switch"]'


@pytest.mark.parametrize(
    "design", ["tl", "switch-core", "station", pytest.param("switch", marks=pytest.mark.campaign)]
)
def test_keys_roll_across_the_design_and_its_capture_is_as_clean(design, tmp_path):
    results = conform(design, tmp_path, pattern="protected_with_integrity", captures=True)
    assert (results.verdict, broken(results)) == ("pass", []), summary(results)
    (result,) = results.cases
    assert result.outcome.measurements["master key swaps"] >= 4
    assert results.rule_results()["SEC.stream-order"].state == "passed"
    assert not Verdict(read_capture(result.capture)).first_of_each_rule


@pytest.mark.parametrize(
    ("before", "after", "reasons"),
    [
        (AUTH, "auth = false", {"no AuthTags", "lost its source ID"}),
        (f"{DEVICES}\n{AUTH}", 'device = "accelerator"', {"may have no security"}),
        (AUTH, f"{AUTH}\nmessage_enables = false", {"drop a message's byte enables"}),
        ("reset_cycles = 2", 'reset_cycles = 2\nordering = "non-strict"', {"is non-strict"}),
    ],
    ids=["compresses Responses", "no security", "messages without enables", "non-strict"],
)
def test_a_tl_that_cannot_carry_it_skips_with_the_reason(before, after, reasons, tmp_path):
    design = edited(tmp_path, (before, after), design="tl")
    results = conform(design, tmp_path / "out", pattern="protected_")
    outcomes = [result.outcome for result in results.cases]
    assert [each.status for each in outcomes] == ["skipped"] * 3, summary(results)
    assert {text for text in reasons for each in outcomes if text in each.reason} == reasons
    assert results.rule_results()["SEC.stream-order"].state == "not-applicable"
