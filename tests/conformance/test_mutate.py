"""A mutant is caught only by a broken rule, and a campaign survives an interruption."""

import json
import shlex
import signal
import subprocess

import pytest

from support.descriptions import edited
from support.probed import CASES, chosen, probed_design
from support.processes import UALINK, lines_in, simulators_in, wait_for
from ualink.cli.main import main
from ualink.conformance.mutation import campaign, judging
from ualink.conformance.mutation.mutants import Mutant

pytestmark = pytest.mark.rtl

FATES = "breaks a rule", "stalls", "is legal", "is unread", "is fatal"
SLICE = "completer", "--count", "10", "--seed", "5", "-k", "plain_traffic", "-k", "bad_data_parity"


@pytest.fixture
def mutate(capsys, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def run(*words, status=0):
        capsys.readouterr()
        assert main(["mutate", *map(str, words), "-j", "1", "--json"]) == status
        printed = capsys.readouterr()
        return json.loads(printed.out) | {"said": printed.err}

    return run


def test_each_kind_of_fate_and_setting_one_aside(mutate, tmp_path, capsys):
    design, ids = probed_design(tmp_path)
    words = design, *CASES, *chosen(ids, *FATES)
    record = mutate(*words)
    broken, stalled, legal, unread, fatal = record["mutants"]
    assert (broken["status"], broken["case"]) == ("caught", "response_echoes_every_tag_bit")
    assert (stalled["status"], stalled["rule"][:5]) == ("caught", "CONN.")
    assert "it changed outputs in 2 cases" in legal["detail"]
    assert unread["detail"] == "it changed no output that any case reads"
    assert "had no verdict: The design stopped the simulation" in fatal["detail"]
    assert (record["caught"], record["survived"], record["equivalent"]) == (2, 3, 0)

    entry = '[[mutant]]\nid = "{}"\nreason = "Idle fields are free."\nchecked_by = "{}"\n'
    entries = [(legal, "Ada"), (unread, ""), (broken, "Ada")]
    text = "".join(entry.format(mutant["id"], reader) for mutant, reader in entries)
    (tmp_path / "legal.toml").write_text(f"format = 1\n{text}")
    record = mutate(*words, "--equivalents", "legal.toml", "--at-least", "51", status=1)
    assert "5 mutants judged before" in record["said"]
    assert (record["equivalent"], record["raw_score"], record["adjusted_score"]) == (1, 0.4, 0.5)
    assert ["and yet it broke" in each for each in record["notices"]] == [True, False]

    assert main(["mutate", *words]) == 0
    assert f"probed.sv:12  {legal['id']}  `11'h0`: bit 0 flipped" in capsys.readouterr().out
    rerun = [word for word in shlex.split(broken["rerun"])[1:] if word != "--waves"]
    assert main([*rerun, "--no-shrink", "--json"]) == 1
    assert json.loads(capsys.readouterr().out)["violations"][0]["rule"] == broken["rule"]


def test_tapes_change_no_fate_in_a_seeded_slice(mutate, monkeypatch):
    def fates(out):
        mutants = mutate(*SLICE, "--out", out)["mutants"]
        return [(each["status"], each["rule"], each["rule"] and each["case"]) for each in mutants]

    taped = fates("taped")
    assert {status for status, *_ in taped} == {"caught", "survived"}
    monkeypatch.setattr(judging, "_difference", lambda *_: "not looked at")
    assert fates("untaped") == taped


def test_a_mutant_that_does_not_build_counts_for_nothing(mutate, tmp_path, monkeypatch):
    design, ids = probed_design(tmp_path)
    drawn = campaign.chosen_mutants

    def with_a_bad_one(*arguments):
        *mutants, last = drawn(*arguments)
        return [*mutants, last, Mutant(**vars(mutants[0]) | {"id": "bad", "to": "no_such_net"})]

    monkeypatch.setattr(campaign, "chosen_mutants", with_a_bad_one)
    record = mutate(design, "-k", "every_tag_bit", *chosen(ids, *FATES))
    assert (record["caught"], record["unbuildable"], record["raw_score"]) == (2, 1, 0.4)
    assert "no_such_net" in record["mutants"][-1]["detail"]


def test_an_interrupt_leaves_a_report_and_the_same_command_goes_on(mutate, tmp_path):
    design, ids = probed_design(tmp_path, hang_seconds=600)
    out = tmp_path / "ualink-results/run-1"
    command = [*UALINK, "mutate", design, *CASES, *chosen(ids, "breaks a rule", "spins"), "-j", "1"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        wait_for(lambda: lines_in(out / "mutants.jsonl") == 2 and simulators_in(tmp_path))
        process.send_signal(signal.SIGINT)
        assert "1 of 1 mutant caught, 100.0% (unfinished)" in process.communicate()[0]
    assert (process.returncode, simulators_in(tmp_path)) == (2, [])
    assert "Interrupted" in json.loads((out / "mutants.json").read_bytes())["errors"][0]
    with (out / "mutants.jsonl").open("a") as journal:
        journal.write('{"id": "cut sho')
    record = mutate(design, *CASES, *chosen(ids, *FATES[:2]))
    assert "1 mutant judged before" in record["said"]
    assert record["caught"] == 2
    record = mutate(design, *CASES, "--seed", "2", "--out", out, status=2)
    assert "holds another campaign" in record["errors"][0]


def test_a_design_that_fails_by_itself_gets_no_score(mutate, tmp_path):
    design = edited(tmp_path, ('unmapped = "decode-error"', 'unmapped = "cmpto"'))
    record = mutate(design, *SLICE[1:5], "-k", "error_statuses", status=1)
    assert "With no mutant, the design does not pass error_statuses" in record["errors"][0]
    assert (record["mutants"], record["raw_score"]) == ([], None)


def test_planted_bugs_must_break_their_own_rules(mutate, tmp_path):
    bug = (
        '[[bug]]\nname = "{}"\nsummary = "."\nrule = "{}"\ncase = "response_echoes_every_tag_bit"\n'
    )
    edit = "edits = [{ file = 'probed.sv', at = 'tag = <|inner.rd_rsp.tag|>', to = '0' }]\n"
    bugs = ("right", "UPLI.parity-rdrsp-fields"), ("wrong", "UPLI.credit-not-exceeded")
    text = "".join(bug.format(*each) + edit for each in bugs)
    (tmp_path / "mine.toml").write_text(f"format = 1\n{text}")
    design = tmp_path / probed_design(tmp_path)[0]
    design.write_text(design.read_text().replace('\nbugs = "', '\nbugs = "mine.toml"\n# '))
    right, wrong = mutate(design, "--planted", status=1)["mutants"]
    assert (right["status"], right["line"], wrong["status"]) == ("caught", 11, "survived")
    assert "though UPLI.parity-rdrsp-fields broke" in wrong["detail"]
