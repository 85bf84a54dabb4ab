"""Captures and commands that could leave a false impression."""

import json
from dataclasses import replace
from random import Random

import pytest

from support.captures import as_seen_on_the_wire, decoded, dl_flits, items_of, sample, ualink
from ualink.pcap import TLRequest, rdpcap, read_capture, wrpcap
from ualink.pcap.analysis.items import Broken, Event, Pair, TlFlitSeen
from ualink.protocol import UsageError


def healthy():
    return as_seen_on_the_wire([*read_capture(sample("healthy"))])


def without(records, first, count):
    kept = records[:first] + records[first + count :]
    return [replace(record, number=number) for number, record in enumerate(kept, 1)]


@pytest.mark.parametrize("count", [1, 2, 6, 17])
def test_a_hole_in_the_times_is_no_fault_of_the_link(count):
    for first in range(30, 200, 7):
        assert not items_of(without(healthy(), first, count), Broken), first


def test_a_gap_is_dated_where_it_begins_and_leaves_no_request_open():
    items = items_of(without(healthy(), 66, 6), Event, Pair)
    assert [i.record.number for i in items if getattr(i, "kind", "") == "gap"] == [67, 68]
    states = {item.state for item in items if isinstance(item, Pair)}
    assert "not followed" in states
    assert "open" not in states


def test_without_times_check_warns_that_a_gap_misleads(tmp_path, capsys):
    rows = [f"{'ab'[each.way]},{each.data.hex()}" for each in without(healthy(), 58, 1)]
    (table := tmp_path / "table.csv").write_text("\n".join(["dir,flit", *rows]))
    status, out, _ = ualink(capsys, "check", table)
    assert (status, "can pass for faults of numbering" in out) == (1, True)


def test_a_packet_that_a_tool_left_out_is_the_first_anomaly(tmp_path, capsys):
    packets = [*rdpcap(str(sample("healthy")))]
    wrpcap(str(path := tmp_path / "less.pcap"), packets[:97] + packets[98:])
    summary = json.loads(ualink(capsys, "decode", path, "--summary", "--json")[1])
    assert (summary["first_anomaly"]["kind"], summary["first_anomaly"]["record"]) == ("gap", 97)
    assert summary["taps"][0]["a"]["open_tags"] == 0


def test_a_missing_word_is_not_put_down_to_the_fec(tmp_path, capsys):
    raw = b"".join(dl_flits(healthy()))
    words = [raw[at : at + 64][::-1].hex() for at in range(0, len(raw), 64)]
    (dump := tmp_path / "dump.hex").write_text("\n".join(words[:333] + words[334:]))
    damage, gap, *_ = decoded(capsys, dump, types=["event"])
    assert (damage["text"], damage["record"]) == ("it has 576 of its 640 bytes", gap["record"])


@pytest.mark.parametrize("words", [["decode"], ["decode", "--summary"], ["view", "-o", "p.html"]])
def test_flits_of_which_none_is_understood_are_an_error(words, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    flits = [bytes(each.flit) for each in items_of(healthy(), TlFlitSeen) if not each.way]
    noise = [Random(seed).randbytes(64) for seed in range(50)]
    for lines in flits, noise:
        (tmp_path / "dump.hex").write_text("\n".join(line.hex() for line in lines))
        status, out, err = ualink(capsys, *words, "dump.hex")
        assert (status, out, "--byte-zero" in err) == (2, "", True)
    assert not (tmp_path / "p.html").exists()


@pytest.mark.parametrize(("cycles", "status"), [(1000, 1), (3000, 0)])
def test_stall_cycles_are_tl_flit_times_where_there_is_no_clock(cycles, status, capsys):
    ending, out, _ = ualink(capsys, "check", sample("credit-stall"), "--stall-cycles", cycles)
    assert (ending, "FAIL TL.credit-return-complete" in out) == (status, bool(status))
    assert ualink(capsys, "check", sample("healthy"), "--stall-cycles", 1)[0] == 0


def test_a_compressed_response_has_no_source(capsys):
    request, response = decoded(capsys, sample("healthy"), "--tag", 5)
    assert (request["src"], response["ftype"], response["src"]) == (0, 5, None)


def test_replay_agrees_only_with_answers_that_exist(capsys):
    assert "the capture's: 0 answers" in ualink(capsys, "replay", sample("credit-stall"))[1]


@pytest.mark.parametrize("words", [["view", "-o"], ["convert", "-o"], ["replay", "--save-capture"]])
def test_a_file_of_another_kind_is_neither_replaced_nor_made(words, tmp_path, capsys):
    (other := tmp_path / "other.csv").write_text("a day's work")
    status, _, err = ualink(capsys, words[0], sample("healthy"), words[1], other)
    assert (status, "must end in" in err, other.read_text()) == (2, True, "a day's work")
    assert ualink(capsys, words[0], sample("healthy"), words[1], tmp_path / "new.csv")[0] == 2
    assert [*tmp_path.iterdir()] == [other]


@pytest.mark.parametrize(
    ("words", "status", "remark"),
    [
        (["replay", "dl"], 2, "dl is a dl"),
        (["replay", "security"], 2, "security is a security block"),
        (["replay", "-o", "case.py"], 2, "--out needs a design"),
        (["replay", "completer", "--variant", "nonesuch", "--dir", "a"], 2, "nonesuch"),
        (["check", "--variant", "narrow"], 2, "--variant needs a design"),
        (["decode", "--from", "2us", "--to", "1us"], 2, "--from is later than --to"),
        (["decode", "--layer", "tl"], 0, "--layer and --design have no effect"),
    ],
)
def test_what_can_have_no_effect_is_said(words, status, remark, capsys, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    ending, _, err = ualink(capsys, words[0], sample("healthy"), *words[1:])
    assert (ending, remark in err) == (status, True)


def test_a_layer_refuses_what_it_would_ignore():
    assert TLRequest(cmd="writefull").cmd == TLRequest(cmd="WriteFull").cmd == 0x29
    with pytest.raises(UsageError, match="one of Read"):
        TLRequest(cmd="fetch")
    with pytest.raises(UsageError, match="address is worked out"):
        TLRequest(address=0x1000)
