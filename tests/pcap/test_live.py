"""Captures of runs on RTL, and replays into RTL."""

import json

import pytest

from support.captures import decoded, sample, ualink
from support.runs import conform
from ualink.pcap import read_capture
from ualink.pcap.reports.verdict import Verdict

pytestmark = pytest.mark.rtl


def test_a_failing_case_leaves_a_capture_with_the_same_violation(tmp_path, capsys):
    options = "--bug", "tag_top_bit_dropped", "-k", "tag_bit", "--no-shrink", "-j", "1", "--json"
    live = json.loads(ualink(capsys, "conform", "completer", *options, "--out", tmp_path)[1])
    status, out, _ = ualink(capsys, "check", live["cases"][0]["capture"], "--json")
    (first, *_), (first_live, *_) = json.loads(out)["violations"], live["violations"]
    assert (status, first["rule"], first["actual"]) == (1, first_live["rule"], first_live["actual"])
    assert first["where"].endswith(first_live["where"])


def test_the_capture_of_a_security_block_raises_no_alarm(tmp_path, capsys):
    (case,) = conform("security", tmp_path, pattern="plain_protected_traffic", captures=True).cases
    status, out, _ = ualink(capsys, "check", case.capture, "--json", "--judge", "both")
    assert (status, json.loads(out)["violations"]) == (0, [])
    rows = decoded(capsys, case.capture, types=["request"])
    assert {(row["tap"].removeprefix("copy1_"), row.get("protection")) for row in rows} == {
        ("originator", None),
        ("egress", "ciphertext"),
        ("ingress", "ciphertext"),
        ("completer", None),
    }


@pytest.mark.parametrize(
    "design",
    [
        *("completer", "originator", "switch-core", "tl"),
        *[pytest.param(name, marks=pytest.mark.campaign) for name in ("station", "switch", "pod")],
    ],
)
def test_a_window_is_replayed_on_a_design(design, tmp_path, capsys):
    window = sample("healthy"), "--from", "310", "--to", "500"
    options = "--save-case", tmp_path / "mine.py", "--out", tmp_path / "out"
    status, out, err = ualink(capsys, "replay", *window, design, *options)
    assert status == 0, out + err

    def requests(*words):
        return {
            (r["addr"], r["beats"][0]["data"]) for r in decoded(capsys, *words, types=["request"])
        }

    (capture,) = tmp_path.glob("out/cases/*/*/capture.pcapng")
    assert requests(capture, "--command", "write,write-full") >= requests(*window)


@pytest.mark.campaign
@pytest.mark.parametrize("design", ["completer", "originator", "switch-core", "tl", "dl", "pod"])
def test_no_capture_of_a_passing_case_raises_an_alarm(design, tmp_path):
    results = conform(design, tmp_path, captures=True)
    passed = [result for result in results.cases if result.outcome.status == "passed"]
    verdicts = {each.case.name: Verdict(read_capture(each.capture)).verdict for each in passed}
    assert verdicts
    # That case only reads registers, so its capture has no flit to judge.
    silent = {"timers_read_back": "error"} if design == "dl" else {}
    assert {name: verdict for name, verdict in verdicts.items() if verdict != "pass"} == silent
