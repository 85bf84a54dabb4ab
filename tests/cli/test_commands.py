"""The command line, as a user types it."""

import json
import os
import re
import shlex
import signal
import subprocess
import sys
from pathlib import Path
from xml.etree import ElementTree

import pytest

from support.processes import UALINK, lines_in, wait_for
from support.unruly import BOTH, unruly_design

TAG_CASE = "response_echoes_every_tag_bit"


@pytest.fixture
def ualink(tmp_path):
    def ualink(*words, **environment):
        return subprocess.run(
            [*UALINK, *words],
            cwd=tmp_path,
            env=os.environ | environment,
            capture_output=True,
            text=True,
            check=False,
        )

    return ualink


def test_the_installed_script_is_the_same_command(ualink):
    script = Path(sys.executable).with_name("ualink")
    assert subprocess.check_output([script, "--help"], text=True) == ualink("--help").stdout


def test_rules_as_json(ualink):
    rules = json.loads(ualink("rules", "--json").stdout)
    assert len(rules) == 828
    assert all({"id", "section", "level", "basis", "checked"} <= set(entry) for entry in rules)
    assert {entry["checked"] for entry in rules} == {True, False}


def test_one_rule_is_explained_in_any_letter_case(ualink):
    lines = ualink("rules", "sec.SINGLE-tenant").stdout.splitlines()
    assert lines[0] == "SEC.single-tenant"
    assert "  checked   no" in lines
    assert "binds the host's hypervisor" in lines[-1]


@pytest.mark.parametrize(
    ("text", "found", "not_found"),
    [
        ("2.7.8", "UPLI.data-with-request", "DL.crc-valid"),
        ("§6", "DL.crc-valid", "UPLI.credit-not-exceeded"),
        ("Credit", "TL.credit-return-complete", "DL.crc-valid"),
        ("reqtag unique", "UPLI.req-tag-unique", "SEC.master-keys-unique"),
    ],
)
def test_rules_are_found_by_section_or_by_words(ualink, text, found, not_found):
    ids = [entry["id"] for entry in json.loads(ualink("rules", text, "--json").stdout)]
    assert (found in ids, not_found in ids) == (True, False)


def test_a_list_of_one_is_in_the_singular(ualink):
    listing = ualink("conform", "completer", "--list", "-k", TAG_CASE).stdout
    assert listing.startswith("completer: 1 case\n")


def test_list_names_cases_variants_and_bugs(ualink):
    listing = json.loads(ualink("conform", "completer", "--list", "--json").stdout)["completer"]
    assert TAG_CASE in listing["cases"]
    assert "single-beat" in listing["variants"]
    assert "tag_top_bit_dropped" in listing["bugs"]


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ([], "usage: ualink"),
        (["rules", "UPLI.req-tag-uniq-ue"], "Did you mean UPLI.req-tag-unique?"),
        (["conform", "complete"], "nor one of: completer, originator, switch-core"),
        (["conform", "absent.toml"], "absent.toml: No such file"),
        (["conform", "completer", "-k", "nothing_like_it"], "no case matches 'nothing_like_it'"),
        (["conform", "completer", "-k", "plain", "-k", "batchs"], "did you mean batches?"),
        (["conform", "completer", "-k", "plain", "-k", "batchs", "--list"], "'batchs'"),
        (["mutate", "completer", "-k", "plain", "-k", "batchs", "--list"], "'batchs'"),
        (["rules", "2.77"], "No rule has '2.77'"),
        (["conform", "completer", "--bug", "nope"], "no planted bug 'nope'; it has: tag_top_bit"),
        (["conform", "--bug", "tag_top_bit_dropped"], "need a design"),
        (["conform", "completer", "--define", "a b=1"], "not a SystemVerilog identifier"),
        (["conform", "--seeds", "0"], "not a whole number from 1 to 10000"),
    ],
)
def test_bad_input_is_exit_2_with_no_traceback_and_no_files(ualink, words, message, tmp_path):
    done = ualink(*words)
    assert (done.returncode, done.stdout) == (2, "")
    assert message in done.stderr
    assert "Traceback" not in done.stderr
    assert not list(tmp_path.iterdir())


def test_json_is_still_json_when_nothing_can_run(ualink, tmp_path):
    bare = {"PATH": "", "UALINK_CACHE": str(tmp_path), "UALINK_NO_DOWNLOAD": "1"}
    done = ualink("conform", "completer", "--json", **bare)
    record = json.loads(done.stdout)
    assert (done.returncode, record["verdict"], record["cases"]) == (2, "error", [])
    assert "UALINK_NO_DOWNLOAD" in record["errors"][0]
    assert ualink("doctor", **bare).returncode == 2


def test_own_text_prints_in_an_ascii_locale(ualink, tmp_path):
    text = 'from ualink.conformance.extend import case\n@case()\nasync def a(bench): "Zoë\'s."'
    (tmp_path / "mine.py").write_text(text, "utf-8")
    done = ualink("conform", "completer", "--cases", "mine.py", "--list", PYTHONIOENCODING="ascii")
    assert (done.returncode, "Zo\\xeb's." in done.stdout) == (0, True)


@pytest.mark.rtl
def test_doctor_is_content(ualink):
    done = ualink("doctor", "--install")
    assert (done.returncode, "PROBLEM" in done.stdout) == (0, False)


@pytest.mark.rtl
def test_a_pass_rule_by_rule(ualink, tmp_path):
    for run in ("run-1", "run-2"):
        done = ualink("conform", "completer", "-k", BOTH, "--seed", "7", "--seeds", "2")
        assert done.returncode == 0
        assert "[4/4] passed" in done.stderr
        assert re.search(r"^passed +UPLI\.rdrsp-matches-open-request$", done.stdout, re.MULTILINE)
        assert re.search(r"^not-exercised +UPLI\.atomic-indivisible$", done.stdout, re.MULTILINE)
        assert "Rules by chapter" in done.stdout
        assert "PASS: 4 cases on completer: 4 passed" in done.stdout
        record = json.loads((tmp_path / "ualink-results" / run / "results.json").read_text())
        assert [case["seed"] for case in record["cases"]] == [7, 7, 8, 8]
        assert (record["format"], len(record["rules"])) == (1, 828)


@pytest.mark.rtl
def test_a_failure_with_its_history_waves_reports_and_rerun(ualink, tmp_path):
    done = ualink(
        "conform",
        "completer",
        "--bug",
        "tag_top_bit_dropped",
        "-k",
        TAG_CASE,
        "--out",
        "out",
        "--no-shrink",
    )
    assert done.returncode == 1
    block = done.stdout[done.stdout.index("FAIL UPLI.rdrsp-matches-open-request") :].split("\n\n")[
        0
    ]
    rows = dict(re.findall(r"^  (\w+) +(.*)$", block, re.MULTILINE))
    assert re.fullmatch(r"cycle \d+, port 0, read response channel", rows["at"])
    assert rows["expected"].startswith("tag 0x400, the only open one: Read 0x0")
    assert rows["actual"] == "tag 0x000"
    assert re.match(r"cycle \d+: (Read|Write) 0x0", rows["history"])
    assert (tmp_path / rows["waves"]).stat().st_size > 1000
    assert "went differently" not in done.stderr

    failure = ElementTree.parse(tmp_path / "out/junit.xml").find(".//failure")
    assert failure.get("message") == "UPLI.rdrsp-matches-open-request"
    page = (tmp_path / "out/report.html").read_text()
    assert rows["expected"] in page
    assert not re.search(r"https?://|\bsrc=", page)

    again = ualink(*shlex.split(rows["rerun"])[1:], "--json", "--no-shrink")
    first = json.loads((tmp_path / "out/results.json").read_text())
    assert again.returncode == 1
    assert json.loads(again.stdout)["violations"] == first["violations"]
    assert {"rule", "level", "section", "where", "expected", "actual"} <= set(
        first["violations"][0]
    )


@pytest.mark.rtl
def test_files_that_are_not_ours_are_not_overwritten(ualink, tmp_path):
    (tmp_path / "cases").mkdir()
    (tmp_path / "cases/mine.txt").write_text("precious")
    done = ualink("conform", "completer", "-k", TAG_CASE, "--out", ".")
    assert (done.returncode, "not from a ualink run" in done.stderr) == (2, True)
    assert (tmp_path / "cases/mine.txt").read_text() == "precious"


@pytest.mark.rtl
def test_an_interrupt_ends_the_simulators_and_reports_what_finished(tmp_path):
    hook = f"import os; open({str(tmp_path)!r} + '/pid', 'a').write(f'{{os.getpid()}} ')"
    design = unruly_design(tmp_path, "spin", hook=hook, hang_seconds=600)
    command = [*UALINK, "conform", design, "-k", BOTH, "-j", "2", "--out", "out"]
    with subprocess.Popen(command, cwd=tmp_path, stdout=subprocess.DEVNULL) as process:
        journal = tmp_path / "out/cases.jsonl"
        wait_for(lambda: process.poll() is not None or lines_in(journal))
        process.send_signal(signal.SIGTERM)
        assert process.wait() == 2
    record = json.loads((tmp_path / "out/results.json").read_text())
    assert record["errors"] == ["Interrupted after 1 of 2 cases."]
    assert not [
        pid for pid in (tmp_path / "pid").read_text().split() if Path("/proc", pid).exists()
    ]
