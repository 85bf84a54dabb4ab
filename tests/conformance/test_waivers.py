import pytest

from support.examples import example, scratchpad
from support.runs import broken, conform, summary
from ualink.binding import DescriptionError
from ualink.conformance.design import Choices, open_design
from ualink.conformance.reports.records import run_record
from ualink.conformance.simulation.verdict import Verdict
from ualink.conformance.waivers import Waiver
from ualink.protocol.findings import Violation

AUTH, CREDIT = "UPLI.wrrsp-authtag-zero-idle", "UPLI.credit-not-exceeded"
JUNK_AUTH_TAG = "= 128'd0;", "= {127'd0, !wr_vld};"


def waivers(folder, *entries):
    text = "".join(f'[[waiver]]\nreason = "Known."\n{entry}\n' for entry in entries)
    (folder / "waivers.toml").write_text(f"format = 1\n{text}")
    return [str(folder / "waivers.toml")]


def loaded(folder, *entries, design="completer", **choices):
    return open_design(str(design), Choices(waivers=waivers(folder, *entries), **choices)).waivers


def test_ids_in_any_case_aliases_and_own_rules(tmp_path):
    entries = (
        'rule = "upli.REQ-tag-unique"',
        'rule = "SW.relaxed-keeps-region-order"',
        'rule = "SP.poison-flagged"',
    )
    found = loaded(tmp_path, *entries, design=example("scratchpad"))
    assert [each.rule for each in found] == [
        "UPLI.req-tag-unique",
        "UPLI.order-region-kept",
        "SP.poison-flagged",
    ]


def test_scope_by_variant(tmp_path):
    entries = f'rule = "{AUTH}"\nvariants = "slow"', f'rule = "{CREDIT}"\nvariants = ["default"]'
    assert [each.rule for each in loaded(tmp_path, *entries)] == [CREDIT]
    assert [each.rule for each in loaded(tmp_path, *entries, variant="slow")] == [AUTH]
    (misspelt,) = loaded(tmp_path, f'rule = "{AUTH}"\nvariants = "slew"')
    assert not misspelt.applies_in("plain_traffic")


@pytest.mark.parametrize(
    ("entry", "message"),
    [
        (
            'rule = "UPLI.credit-exceeded"',
            rf"waiver \(entry 1\): there is no rule .*did you mean {CREDIT}",
        ),
        (f'rule = "{AUTH}"\ncase = "x"', "unknown key; did you mean cases"),
        (
            f'rule = "{AUTH}"\n[[waiver]]\nrule = "{AUTH}"',
            r"\(entry 2\)\.reason: this key is required",
        ),
        (f'rule = "{AUTH}"\n[[waiver]]\nrule = "{AUTH}"\nreason = " "', "give a reason"),
    ],
)
def test_refusals(entry, message, tmp_path):
    with pytest.raises(DescriptionError, match=message):
        loaded(tmp_path, entry)


def test_only_what_a_waiver_covers_is_waived():
    verdict = Verdict([Waiver(CREDIT, "Known.", ("*",), "Port 2", "")])
    verdict.of_design.violations.append(Violation(CREDIT, "cycle 1, port 2", "", ""))
    verdict.review()
    assert not verdict.reached.is_set()
    verdict.of_design.violations.append(Violation(CREDIT, "cycle 2, port 3", "", ""))
    verdict.review()
    assert (verdict.outcome.status, len(verdict.outcome.waived)) == ("failed", 1)


def test_a_stress_under_which_something_waived_first_broke_has_not_passed():
    verdict = Verdict([Waiver(CREDIT, "Known.", ("*",), "", "")])
    with verdict.probing("UPLI.idle-fields-ignored", "junk"):
        verdict.of_design.violations.append(Violation(CREDIT, "", "", ""))
    verdict.end("passed")
    assert (verdict.outcome.status, verdict.outcome.exercised) == ("waived", set())


@pytest.mark.rtl
def test_used_stale_and_untried(tmp_path):
    files = waivers(
        tmp_path,
        f'rule = "{AUTH}"',
        f'rule = "{CREDIT}"\ncases = "plain_*"',
        f'rule = "{CREDIT}"\ncases = "no_such_case"',
        f'rule = "{CREDIT}"',
    )
    design = scratchpad(tmp_path, rtl=[JUNK_AUTH_TAG])
    results = conform(design, tmp_path / "out", pattern="plain_traffic", waivers=files)
    record = run_record(results)
    assert (record["verdict"], record["violations"], record["rules"][AUTH]) == (
        "pass",
        [],
        "waived",
    )
    assert [each["state"] for each in record["waivers"]] == ["used", "stale", "stale", "untried"]
    assert record["waivers"][0]["violations"][0]["actual"] == "0x1"
    assert record["rules"]["UPLI.read-returns-latest"] == "passed"
    assert summary(results).count("STALE WAIVER") == 2
    assert "its scope names no case" in (tmp_path / "out/report.html").read_text()


@pytest.mark.rtl
def test_a_waived_failure_hides_no_other(tmp_path):
    design, files = scratchpad(tmp_path, rtl=[JUNK_AUTH_TAG]), waivers(tmp_path, f'rule = "{AUTH}"')
    results = conform(
        design, tmp_path / "out", pattern="batches", waivers=files, defines={"PLANT_BUG": "1"}
    )
    assert (results.verdict, broken(results)) == ("fail", [CREDIT])


@pytest.mark.rtl
def test_a_waived_stall_ends_its_case(tmp_path):
    design = scratchpad(tmp_path, rtl=[("assign step = live", "assign step = !is_read && live")])
    files = waivers(tmp_path, 'rule = "UPLI.rsp-for-every-request"')
    results = conform(design, tmp_path / "out", pattern="tag_bit", waivers=files)
    assert results.cases[0].outcome.status == "waived"
