"""`ualink emulate`"""

import csv
import json

import pytest

from support.captures import ualink
from ualink.cli.main import main
from ualink.emulation.collectives import arithmetic
from ualink.emulation.podfile.reading import PRESETS


def emulate(capsys, *words):
    status, out, err = ualink(capsys, "emulate", *words, "--json")
    assert status == 0, err
    return json.loads(out)


def test_one_run_is_one_object_with_the_figures_of_nccl_tests(capsys):
    row = emulate(
        capsys, "ualink-8", "--collective", "AllReduce", "--algorithm", "ring", "--size", "1M"
    )
    assert (row["correct"], row["size_bytes"], row["ranks"]) == (True, 1 << 20, 8)
    assert row["algbw_gbytes"] == (1 << 20) / row["time_ns"]
    assert row["busbw_gbytes"] == pytest.approx(1.75 * row["algbw_gbytes"])
    assert row["payload_bytes_sent_per_rank"] == 1.75 * (1 << 20) + 14 * 8


@pytest.mark.parametrize("dtype", ["float32", "e5m2", "int64"])
def test_everything_is_correct_and_takes_as_long_without_data(dtype, capsys):
    pods = "ualink-8", "p100-mesh", "pcie-host-bridged"
    words = *pods, "--collective", "all", "--size", "1,20001", "--dtype", dtype
    real, blank = emulate(capsys, *words), emulate(capsys, *words, "--timing-only")
    assert all(row["correct"] for row in real if row["collective"] != "barrier")
    assert [row | {"correct": None} for row in real] == blank


def test_a_run_that_moves_no_data_claims_no_check(capsys):
    out = ualink(capsys, "emulate", "ualink-8", "--size", "4K", "--timing-only")[1]
    assert (out.count("not checked"), out.count("correct")) == (3, 0)


def test_a_wrong_result_is_reported(capsys, monkeypatch):
    monkeypatch.setattr(arithmetic, "_add", lambda partial, own: own + own)
    status, out, _ = ualink(capsys, "emulate", "ualink-8", "--size", "4K")
    assert (status, out.count("WRONG"), out.count("correct")) == (1, 1, 2)


def test_a_comparison_is_written_and_drawn(tmp_path, capsys, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "=$\\x$.toml").write_text(PRESETS["dgx2"].read_text())
    words = (
        "=$\\x$.toml",
        "ualink-8",
        "--ranks",
        "4",
        "--algorithm",
        "ring,in-switch",
        "--size",
        "1K:1M:32",
    )
    status, out, err = ualink(capsys, "emulate", *words, "--plot", "a.svg")
    assert (status, err) == (0, "Left out: =$\\x$.toml has no in-switch reduction.\n")
    assert "not its vendor's protocol" in out
    assert "in-switch reduction is our extension" in out
    rows = [*csv.DictReader(ualink(capsys, "emulate", *words, "--csv")[1].splitlines())]
    assert [row["pod"] for row in rows] == ["'=$\\x$.toml", "ualink-8", "ualink-8"] * 3
    assert [int(row["size_bytes"]) for row in rows[::3]] == [1 << 10, 1 << 15, 1 << 20]
    assert "ualink-8 (4), in-switch" in (tmp_path / "a.svg").read_text()


def test_workloads_show_what_the_fabric_limits(tmp_path, capsys):
    words = "ualink-8", "pcie-host", "--workload", "all", "--layers", "2"
    rows = emulate(capsys, *words, "--plot", tmp_path / "a.png")
    limited = [(row["pod"], row["workload"]) for row in rows if row["limited_by"] == "fabric"]
    assert limited == [("pcie-host", each) for each in ("tensor", "expert", "data")]
    assert (tmp_path / "a.png").read_bytes().startswith(b"\x89PNG")
    for row, in_turn in zip(rows, emulate(capsys, *words, "--no-overlap"), strict=True):
        parts = row["compute_ns"], row["communication_ns"]
        assert 0.99 * max(parts) <= row["time_ns"] < in_turn["time_ns"]
        assert in_turn["time_ns"] == pytest.approx(parts[0] + in_turn["communication_ns"], rel=0.02)


@pytest.mark.parametrize("algorithm", ["ring", "direct", "in-switch"])
def test_a_run_outlasts_a_cut(algorithm, capsys):
    words = "ualink-8", "--algorithm", algorithm, "--size", "2M"
    row = emulate(capsys, *words, "--cut", "3:1@4us", "--slow", "2=50%")
    assert (row["correct"], row["time_ns"] > 250_000) == (True, True)
    assert [event["time_ns"] for event in row["events"][:2]] == [0, 4000]
    assert row["limit"] == "recovery"
    assert (
        row["payload_bytes_sent_per_rank"] == emulate(capsys, *words)["payload_bytes_sent_per_rank"]
    )


def test_a_slow_link_counts_against_the_fabric_and_a_late_fault_is_noted(capsys):
    row = emulate(capsys, "ualink-8", "--workload", "tensor", "--slow", "3=0.01", "--cut", "1@9s")
    assert (row["limited_by"], row["events"][-1]["text"][:8]) == ("fabric", "too late")


def test_a_pod_that_cannot_recover_costs_only_its_own_rows(capsys):
    words = "dgx2", "pcie-host", "--ranks", "12", "--size", "64K", "--cut", "3", "--json"
    status, out, err = ualink(capsys, "emulate", *words)
    assert (status, [row["pod"] for row in json.loads(out)]) == (2, ["dgx2"] * 2)
    assert err.count("pcie-host: no way is left") == 2


def test_a_what_if_says_so(capsys):
    changes = "--set", "accelerators=2048", "--set", "what_if=true", "--set", "stations=1"
    row = emulate(capsys, "ualink-1024", *changes, "--collective", "send-receive", "--size", "4K")
    assert (row["correct"], row["ranks"], "no wire format" in row["model"]) == (True, 2048, True)


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("ualink-1024 --algorithm ring --size 64G", "Give --timing-only"),
        ("ualink-1024 --algorithm in-switch", "ualink-1024 has no in-switch reduction"),
        ("ualink-1024 --set accelerators=1025", "ualink-1024: UPLI.pod-max-1024"),
        ("nvl72x2 --collective broadcast --algorithm in-switch", "only a tiered all-reduce"),
        ("ualink8", "did you mean ualink-8"),
        ("", "name a pod file"),
        ("ualink-8 --ranks 9", "has 8 accelerators, too few for 9"),
        ("ualink-8 --cut 9", "has no accelerator 9"),
        ("ualink-8 --slow 1:4=0.5", "has no link 4"),
        ("ualink-8 --set link.tags.x=1 --set link.tags=0", "link.tags"),
        ("ualink-8 --trace a.json", "--trace is for one run, not 3"),
        ("ualink-8 --plot a.txt", "must end in .png"),
        ("ualink-8 --algorithm ring --trace notes.txt", "its name must end in .json"),
        ("ualink-8 --layers 2", "--layers is for a --workload"),
        ("ualink-8 --workload data --size 1M", "has its own collective"),
    ],
)
def test_what_cannot_run_is_refused_with_the_reason(words, message, capsys, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "notes.txt").write_text("mine")
    status, out, err = ualink(capsys, "emulate", *words.split())
    assert (status, out, message in err) == (2, "", True), err
    assert [(each.name, each.read_text()) for each in tmp_path.iterdir()] == [("notes.txt", "mine")]


@pytest.mark.parametrize(
    "words", ["--size 1,024", "--size 2M:1M", "--size 0", "--slow 1=2", "--cut x"]
)
def test_a_bad_argument_is_refused(words, capsys):
    with pytest.raises(SystemExit, match="2"):
        main(["emulate", "ualink-8", *words.split()])
    assert words.split()[1] in capsys.readouterr().err


@pytest.mark.campaign
def test_a_full_pod_sums_real_data(capsys):
    assert emulate(capsys, "ualink-1024", "--algorithm", "ring", "--size", "1M")["correct"]
