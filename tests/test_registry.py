"""The registry claims no more than the tests show."""

import re
from collections import Counter
from pathlib import Path

import pytest

from support.pod_faults import IN_FILES, IN_TABLES
from support.rule_examples import EXAMPLES
from ualink import rtl_models
from ualink.binding import Role, load_description
from ualink.binding.wiring import SIGNAL_SET_RULE
from ualink.conformance.bugs import load_bugs
from ualink.conformance.case import all_cases
from ualink.protocol.rules import UnknownRuleError, all_rules, rule

ROOT = Path(__file__).parent.parent
RULES = all_rules().values()
BUGS = {name: load_bugs(load_description(path)) for name, path in rtl_models.DESCRIPTIONS.items()}


def test_every_rule_of_the_catalogues_is_there():
    assert Counter(entry.id.split(".")[0] for entry in RULES) == {
        "UPLI": 204,
        "CONN": 22,
        "RAS": 70,
        "TL": 129,
        "DL": 164,
        "PHY": 59,
        "SEC": 84,
        "SW": 52,
        "MGMT": 20,
        "RED": 24,
    }
    assert {entry.level for entry in RULES} == {"shall", "should"}
    assert {(entry.id.startswith("RED."), entry.basis) for entry in RULES} == {
        (False, "spec"),
        (True, "extension"),
    }


def test_checked_means_that_a_test_makes_it_fire():
    # test_wiring.py, test_stations.py and test_key_files.py fire these validators.
    validated = SIGNAL_SET_RULE, "PHY.ports-same-width", "PHY.bifurcation-one"
    validated += ("SEC.master-keys-unique",)
    fired = {
        *validated,
        *IN_FILES,
        *IN_TABLES,
        *EXAMPLES,
        *(bug.rule for bugs in BUGS.values() for bug in bugs),
    }
    assert {entry.alias_of or entry.id for entry in RULES if entry.checked} == fired


def test_unchecked_rules_and_those_off_live_rtl_say_why():
    assert [entry.id for entry in RULES if not entry.roles and not entry.note] == []
    assert [entry.id for entry in RULES if entry.roles and not entry.checked] == []
    assert {role for entry in RULES for role in entry.roles} == set(Role)


def test_share_of_observable_upli_connection_and_switch_rules():
    observable = [
        entry
        for entry in RULES
        if entry.id.startswith(("UPLI.", "CONN.", "SW."))
        and entry.level == "shall"
        and entry.seen_at in ("upli", "upli-active", "end-to-end")
    ]
    assert len(observable) == 202
    assert sum(entry.checked for entry in observable) >= 0.95 * 202


def observable(*prefixes):
    shall = [entry for entry in RULES if entry.id.startswith(prefixes) and entry.level == "shall"]
    return [entry for entry in shall if entry.seen_at != "none"]


@pytest.mark.parametrize(
    ("prefix", "count"), [("TL.", 114), ("DL.", 157), ("PHY.", 54), ("RAS.", 62)]
)
def test_share_of_a_layers_observable_rules(prefix, count):
    assert len(observable(prefix)) == count
    assert sum(entry.checked for entry in observable(prefix)) >= 0.95 * count


def test_share_of_observable_security_rules():
    assert len(observable("SEC.")) == 75
    assert sum(entry.checked for entry in observable("SEC.")) >= 0.9 * 75


def test_every_upli_and_switch_rule_that_a_link_shows_is_checked():
    on_a_link = [e for e in observable("UPLI.", "SW.") if e.seen_at.startswith(("tl", "dl"))]
    assert len(on_a_link) == 11
    assert [entry.id for entry in on_a_link if not entry.checked] == []


def test_each_rule_that_a_case_judges_is_named_by_a_case_of_each_role():
    for entry in RULES:
        for role in entry.roles if entry.judge == "case" else ():
            assert any(
                (entry.alias_of or entry.id) in c.rules and role in c.roles for c in all_cases()
            ), (
                entry.id,
                role,
            )


def test_cases_have_distinct_names_and_a_summary():
    assert max(Counter(case.name for case in all_cases()).values()) == 1
    assert all(case.summary.endswith(".") for case in all_cases())


def test_every_design_has_planted_bugs_that_name_its_cases():
    assert sum(map(len, BUGS.values())) >= 30
    for design, bugs in BUGS.items():
        assert bugs
        assert {bug.case for bug in bugs} <= {c.name for c in all_cases() if design in c.roles}


def test_source_and_docs_name_only_rules_that_exist():
    files = [*ROOT.glob("*/ualink/**/*.py"), *ROOT.glob("docs/*.md"), ROOT / "README.md"]
    pattern = re.compile(
        r"\b(?:UPLI|CONN|RAS|TL|DL|PHY|SEC|SW|RED)\.[a-z0-9]+(?:-[a-z0-9]+)*(?![-{\w])"
    )
    named = {found for file in files for found in pattern.findall(file.read_text("utf-8"))}
    assert len(named) > 200
    assert named - set(all_rules()) == set()


def test_an_unknown_id_gets_a_suggestion():
    with pytest.raises(UnknownRuleError, match=r"Did you mean UPLI\.req-tag-unique\?"):
        rule("upli.req_tag_unique")
