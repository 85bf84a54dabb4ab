"""The reference designs and their legal variants pass, and exercise all that they should."""

import pytest

from support.descriptions import edited
from support.runs import SPEED_GOALS, broken, conform, summary
from ualink import rtl_models
from ualink.binding import Role, load_description
from ualink.binding.description import UPLI_ROLES
from ualink.binding.wiring import SIGNAL_SET_RULE
from ualink.conformance.case import all_cases
from ualink.conformance.design import open_design
from ualink.conformance.selection import Selection
from ualink.conformance.triage import CONTROL_CASES
from ualink.protocol.rules import all_rules
from ualink.protocol.upli.checks.unknowns import UNKNOWN_RULE

pytestmark = pytest.mark.rtl

VARIANTS = [
    (design, variant)
    for design, path in rtl_models.DESCRIPTIONS.items()
    for variant in load_description(path).variants
]
LEFT_TO_A_VARIANT = {
    "switch-core": ["SW.dst-beyond-table-denied"],
    "reduction": ["SW.dst-beyond-table-denied"],
    "tl": ["TL.cache-absent-uncompressed"],
    "station": ["TL.cache-absent-uncompressed"],
    "security": ["SEC.modes-encrypt-only"],
}
SLOW_SUITES = "station", "switch", "pod", "reduction"
LINE_RATE_SHARE = 20 / 21 * 628 / 640 * 1023 / 1024


@pytest.mark.parametrize(
    "design",
    [
        pytest.param(name, marks=[pytest.mark.campaign] * (name in SLOW_SUITES))
        for name in rtl_models.DESCRIPTIONS
    ],
)
def test_full_suite_passes_and_every_rule_of_the_role_holds(design, tmp_path):
    results = conform(design, tmp_path)
    assert (results.verdict, broken(results)) == ("pass", []), summary(results)
    states, unreached, role = results.rule_results(), [], Role(design)
    not_passed = [
        r.id
        for r in all_rules().values()
        if role.is_among(r.roles) and states[r.id].state != "passed"
    ]
    has_upli = role in UPLI_ROLES
    assert not_passed == [*[UNKNOWN_RULE] * has_upli, *LEFT_TO_A_VARIANT.get(design, [])]
    for rule_id in (
        r.id for r in all_rules().values() if role.is_among(r.roles) and r.id not in not_passed
    ):
        chosen = Selection(rules=[rule_id]).cases_for(results.designs[0])
        exercised = set().union(*(r.outcome.exercised for r in results.cases if r.case in chosen))
        unreached += [rule_id] * ((all_rules()[rule_id].alias_of or rule_id) not in exercised)
    assert unreached == [SIGNAL_SET_RULE] * has_upli, (
        "--rule must choose cases that exercise the rule"
    )
    for result in results.cases:
        named = {rule for rule in result.case.rules if role.is_among(all_rules()[rule].roles)}
        assert result.outcome.status == "skipped" or named <= result.outcome.exercised, result.case
        if result.case.module.endswith((".dl.cases.carrying", ".dl.cases.wrapping")):
            assert result.outcome.status == "passed", result.outcome.reason
        if result.case.name.startswith("reduce_") and result.outcome.status == "passed":
            assert min(result.outcome.measurements.values()) >= 1_000_000
        if result.case.name == "saturated_link":
            shares = result.outcome.measurements
            goals = {name: 8 / 9 if "tags" in name else 20 / 21 for name in shares}
            assert len(shares) == 6
            assert shares == pytest.approx(goals, abs=0.005)


@pytest.mark.parametrize("design", ["station", pytest.param("switch", marks=pytest.mark.campaign)])
def test_the_cases_of_a_stack_of_layers_pass(design, tmp_path):
    """Its own, and plain and lossy traffic. Those that it shares wait for the campaign."""
    cases = [c.name for c in all_cases() if c.module.endswith(f"{design}.cases.links")]
    (plain,) = [c.name for c in open_design(design).cases if c.name in CONTROL_CASES]
    results = conform(design, tmp_path, pattern=[*cases, plain, "lossy_link_soak"])
    assert (results.verdict, broken(results)) == ("pass", []), summary(results)
    assert results.count("passed") == len(cases) + 2
    measured = {
        name: value for r in results.cases for name, value in r.outcome.measurements.items()
    }
    if design == "station":
        assert measured["share of line rate"] == pytest.approx(LINE_RATE_SHARE, abs=0.005)


def test_the_cases_of_the_reduction_engine_pass(tmp_path):
    """On few values. The million, and the Switch's own cases, wait for the campaign."""
    fewer = "[ingress]", "[limits]\nreduction_values = 2000\n[ingress]"
    cases = [c.name for c in all_cases() if ".reduction.cases." in c.module]
    results = conform(edited(tmp_path, fewer, design="reduction"), tmp_path / "out", pattern=cases)
    assert (results.verdict, broken(results)) == ("pass", []), summary(results)
    states = results.rule_results()
    assert {states[r.id].state for r in all_rules().values() if "reduction" in r.roles} == {
        "passed"
    }
    (cycles,) = (r.outcome.measurements for r in results.cases if "ring" in r.case.name.split("_"))
    through_engine, by_ring = cycles.values()
    assert 1024 < through_engine < 1100 < 1536 < by_ring < 1560


@pytest.mark.campaign
def test_a_short_table_exercises_the_remaining_rule(tmp_path):
    results = conform("switch-core", tmp_path, variant="vc-credits", pattern="ids_past_the_table")
    assert results.rule_results()["SW.dst-beyond-table-denied"].state == "passed"


@pytest.mark.campaign
def test_a_tl_without_caches_exercises_the_remaining_rule(tmp_path):
    results = conform("tl", tmp_path, variant="no-cache-valid-only", pattern="every_command_both")
    assert results.verdict == "pass", summary(results)
    assert results.rule_results()["TL.cache-absent-uncompressed"].state == "passed"


@pytest.mark.campaign
def test_a_security_block_without_integrity_exercises_the_remaining_rule(tmp_path):
    results = conform("security", tmp_path, variant="no-integrity", pattern="two_modes")
    assert results.verdict == "pass", summary(results)
    assert results.rule_results()["SEC.modes-encrypt-only"].state == "passed"


@pytest.mark.parametrize(
    ("variant", "ports"),
    [(None, 4), pytest.param("sixteen-stations", 16, marks=pytest.mark.campaign)],
)
def test_every_x4_port_keeps_line_rate_under_a_permutation(variant, ports, tmp_path):
    results = conform("switch-core", tmp_path, variant=variant, pattern="permutation_at_line_rate")
    rates = [
        rate for name, rate in results.cases[0].outcome.measurements.items() if f" {ports} " in name
    ]
    assert len(rates) >= 2
    assert min(rates) >= 0.95


def test_a_variant_passes_the_tour(tmp_path):
    """Each variant costs a build, so the others wait for the campaign."""
    results = conform("originator", tmp_path, variant="reordering", tour=True)
    assert results.verdict == "pass", summary(results)
    assert set(broken(results)) <= SPEED_GOALS


@pytest.mark.campaign
@pytest.mark.parametrize(("design", "variant"), VARIANTS)
def test_variant_passes_the_full_suite(design, variant, tmp_path):
    results = conform(design, tmp_path, variant=variant)
    assert results.verdict == "pass", summary(results)
    assert set(broken(results)) <= SPEED_GOALS


@pytest.mark.campaign
def test_a_buffer_of_two_flits_meets_every_shape_of_segment(tmp_path):
    results = conform("dl", tmp_path, variant="least-buffer", pattern="every_shape_of_segment")
    assert results.rule_results()["DL.pack-full-half-slot0"].state == "passed"


def test_replay_requests_that_are_lost_for_long_are_no_stall(tmp_path):
    (tmp_path / "mine.py").write_text(
        "from ualink.conformance.dl import Mishap\n"
        "from ualink.conformance.extend import case\n"
        "@case(roles='dl')\n"
        "async def deaf(bench):\n"
        "    await bench.reset()\n"
        "    dl, end = bench.dl, bench.dl.now + 600\n"
        "    def lose(flit):\n"
        "        is_lost = dl.now < end and (flit.header.op == 3 or flit.header.payload)\n"
        "        return Mishap.DROP if is_lost else flit\n"
        "    dl.port.to_design = dl.port.from_design = lose\n"
        "    bench.offer_tl_flits()\n"
    )
    results = conform("dl", tmp_path / "out", pattern="mine.deaf", cases=[f"{tmp_path}/mine.py"])
    assert results.verdict == "pass", summary(results)
