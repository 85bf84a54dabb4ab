"""Whatever a design does to its simulator costs one case, and is never a pass."""

import json
import subprocess
import time
from xml.etree import ElementTree

import pytest

from support.processes import UALINK, simulators_in, wait_for
from support.runs import conform
from support.unruly import BOTH, BYSTANDER, VICTIM, unruly_design

pytestmark = pytest.mark.rtl


@pytest.mark.parametrize(
    ("misdeed", "reason"),
    [
        ("finish", "ended the simulation early"),
        ("fatal", "the design gives up"),
        ("error", "the design <complains>"),
        ("crash", "crashed: Segmentation fault"),
        ("spin", "hung: no clock edge for 5 s"),
    ],
)
def test_a_misdeed_costs_one_case(misdeed, reason, tmp_path):
    design = unruly_design(tmp_path, misdeed, hang_seconds=5 if misdeed == "spin" else 30)
    results = conform(design, tmp_path / "out", pattern=BOTH)
    victim, bystander = results.cases
    assert (victim.case.name, victim.outcome.status) == (VICTIM, "error")
    assert reason in victim.outcome.reason
    assert victim.log.exists()
    assert (bystander.case.name, bystander.outcome.status) == (BYSTANDER, "passed")
    assert results.verdict == "error"
    journal = (tmp_path / "out/cases.jsonl").read_text().splitlines()
    assert [json.loads(line)["status"] for line in journal] == ["error", "passed"]
    junit = ElementTree.parse(tmp_path / "out/junit.xml").getroot()
    assert (junit.get("tests"), junit.get("errors"), junit.get("failures")) == ("2", "1", "0")
    assert "<complains>" not in (tmp_path / "out/report.html").read_text()


@pytest.mark.parametrize(
    ("hook", "reason"),
    [
        ("1 / 0", "The design's hooks raised ZeroDivisionError at hooks.py, line 4"),
        ("pins['misdeed_i'] = 256", "misdeed_i has 3 bits, too few for 0x100"),
        ("pins['mode'] = 1", "no sideband input 'mode'; there are: misdeed_i"),
        ("import os; os._exit(0)", "exited with status 0 and no verdict"),
    ],
)
def test_a_faulty_hook_is_no_verdict_on_the_design(hook, reason, tmp_path):
    results = conform(unruly_design(tmp_path, hook=hook), tmp_path / "out", pattern=VICTIM)
    assert results.verdict == "error"
    assert reason in results.cases[0].outcome.reason


def test_a_hung_simulator_does_not_outlive_a_killed_run(tmp_path):
    hook = f"open({str(tmp_path / 'started')!r}, 'w')"
    design = unruly_design(tmp_path, "spin", hook=hook, hang_seconds=600)
    with subprocess.Popen([*UALINK, "conform", design, "-k", VICTIM], cwd=tmp_path) as process:
        wait_for((tmp_path / "started").exists)
        time.sleep(1)  # For the design to reach its loop.
        assert simulators_in(tmp_path)
        process.kill()
    wait_for(lambda: not simulators_in(tmp_path), 30)


def test_a_run_in_which_every_case_is_skipped_is_no_pass(tmp_path):
    results = conform(unruly_design(tmp_path), tmp_path / "out", pattern="every_tdm_phase")
    assert (results.cases[0].outcome.status, results.verdict) == ("skipped", "error")
    reason = "The design has one port to a station."
    assert results.rule_results()["UPLI.tdm-any-phase-accepted"] == ("not-applicable", reason)
    assert ElementTree.parse(tmp_path / "out/junit.xml").getroot().get("errors") == "1"
