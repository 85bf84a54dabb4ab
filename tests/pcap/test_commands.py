"""decode, check, convert and replay, on the sample captures."""

import csv
import io
import json
import subprocess
import sys
from dataclasses import replace

import pytest

from support.captures import decoded, items_of, sample, traffic, ualink
from support.viewer_captures import upli_traffic
from ualink.pcap import CaptureWriter, read_capture
from ualink.pcap.analysis.items import Pair, TlFlitSeen
from ualink.pcap.records import Kind, Layer, Record, Tap

BASE = 0x4000_0000


def saved(folder, records):
    with CaptureWriter(path := folder / "saved.pcapng") as writer:
        writer.write_all(records)
    return path


def summary(capsys, *words):
    return json.loads(ualink(capsys, "decode", *words, "--summary", "--json")[1])


def test_replayed_data_is_counted_once_and_the_damage_is_an_event(capsys):
    def gist(name):
        return [
            (row["type"], row["tag"], row.get("beats")) for row in decoded(capsys, sample(name))
        ]

    assert gist("replay") == gist("healthy")
    assert bytes.fromhex(gist("replay")[-1][2][0]["data"]) == b"block 11" * 8
    events = decoded(capsys, sample("replay"), types=["event"])
    assert [event["kind"] for event in events] == ["damaged flit", "replay request", "replay"]
    status, out, _ = ualink(capsys, "check", sample("replay"), "--json")
    assert (status, json.loads(out)["events"]["damaged flit"]) == (0, 1)


@pytest.mark.parametrize(
    ("name", "kind"),
    [
        ("healthy", None),
        ("replay", "damaged flit"),
        ("credit-stall", "credit stall"),
        ("poison", "poison"),
    ],
)
def test_the_summary_names_the_first_anomaly_on_one_screen(name, kind, capsys):
    first = summary(capsys, sample(name))["first_anomaly"]
    assert (first and first["kind"]) == kind
    lines = ualink(capsys, "decode", sample(name), "--summary")[1].splitlines()
    assert len(lines) <= 24
    assert (f"  {kind}: " if kind else "No anomaly") in lines[-1]


def test_the_summary_counts(capsys):
    (link,) = summary(capsys, sample("credit-stall"))["taps"]
    assert (link["a"]["requests"], link["a"]["open_tags"], link["b"]["responses"]) == (8, 8, 0)
    assert link["a"]["credit_low"].items() >= {"account": "request data, pool", "left": 0}.items()
    (link,) = summary(capsys, sample("replay"))["taps"]
    assert (link["b"]["damaged_flits"], link["b"]["replays"], link["b"]["data_bytes"]) == (
        1,
        1,
        3072,
    )
    assert link["b"]["efficiency"] == pytest.approx(3072 / 640 / link["b"]["dl_flits"], abs=1e-4)
    pairs = decoded(capsys, sample("replay"), "--show", "pairs", types=["pair"])
    assert link["a"]["latency"]["most"] == max(pair["latency"] for pair in pairs)


def test_a_window_within_a_stall_shows_the_stall(capsys):
    assert summary(capsys, sample("credit-stall"), "--from", "1us")["stall"]["record"] == 96


def test_a_response_that_is_cut_off_belongs_to_its_open_request(tmp_path, capsys):
    path = saved(tmp_path, [*read_capture(sample("healthy"))][:243])
    pairs = decoded(capsys, path, "--show", "pairs", "--command", "read", types=["pair"])
    cut = [(p["state"], r["tag"]) for p in pairs for r in p["responses"] if r.get("cut_off")]
    assert cut == [("open", 18)]


def test_a_pair_has_the_time_from_its_request_to_its_response(capsys):
    (pair,) = decoded(capsys, sample("healthy"), "--show", "pairs", "--tag", "3", types=["pair"])
    assert pair["request"]["addr"] == hex(BASE + 0x300)
    assert pair["latency"] == pair["responses"][0]["time_ps"] - pair["time_ps"] > 0


@pytest.mark.parametrize(
    ("flags", "tags"),
    [
        ("--tag 0x3,4 --tag 13", [3, 4, 13]),
        (f"--addr {BASE + 0x2FF:#x}", [2, 14]),
        (f"--address {BASE:#x}:0x101", [0, 1, 12, 13]),
        (f"--addr {BASE:#x}:0.5K", [0, 1, 12, 13]),
        (f"--addr {BASE + 0xA00:#x}-{BASE + 0xB00:#x} --command READ", [22, 23]),
        ("--command write-full --id 1", [*range(12)]),
        ("--command WriteFull --id 2", []),
        ("--status error", []),
        ("--status okay --to 0.5us", [*range(6)]),
        ("--from 580 --dir a", [*range(12, 24)]),
        ("--from #96 --to #96 --tap LINK0", [0, 1, 2]),
    ],
)
def test_filters(flags, tags, capsys):
    assert (
        sorted({row["tag"] for row in decoded(capsys, sample("healthy"), *flags.split())}) == tags
    )


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("--tag 2048", "is not a whole number from 0 to 2047"),
        ("--command fetch", "is none of read, write"),
        ("--addr 9-3", "holds no address"),
        ("--from noon", "is not a time"),
        ("--from 3cy", "the capture has no cycles"),
        ("--show flits --tag 1", "is filtered only by"),
        ("--tap link9", "its taps are link0"),
    ],
)
def test_a_bad_filter_is_refused(flags, message, capsys):
    status, out, err = ualink(capsys, "decode", sample("healthy"), *flags.split())
    assert (status, out) == (2, "")
    assert message in err


def test_the_flits_of_a_response_have_the_address_of_its_request(capsys):
    flits = sample("healthy"), "--show", "fields", "--dir", "b"
    by_address = decoded(
        capsys, *flits, "--addr", "0x40000100", "--command", "read", types=["tl_flit"]
    )
    assert len(by_address) >= 4
    assert by_address == decoded(capsys, *flits, "--tag", "0xd", types=["tl_flit"])


def test_idles_are_hidden_unless_asked_for(capsys):
    flits = sample("healthy"), "--show", "flits"
    assert {row["fate"] for row in decoded(capsys, *flits, types=["dl_flit"])} == {"new"}
    assert len(decoded(capsys, *flits, "--idles", types=["dl_flit"])) == 132 + 126


@pytest.mark.parametrize("view", ["transfers", "pairs", "fields", "flits", "events"])
def test_every_form_has_the_same_rows(view, tmp_path, capsys):
    words = "decode", saved(tmp_path, traffic(seed=2, loss=0.05)[:300]), "--show", view
    rows = decoded(capsys, *words[1:], types=None)
    table = list(csv.DictReader(io.StringIO(ualink(capsys, *words, "--csv")[1])))
    lines = [line for line in ualink(capsys, *words)[1].splitlines() if line[:7].strip()]
    numbers = [row["record"] for row in rows]
    assert [int(row["record"]) for row in table] == [int(line[:7]) for line in lines] == numbers
    assert len(rows) > 10


def test_a_taps_name_stays_text(tmp_path, capsys):
    records = list(read_capture(sample("healthy")))
    tap = replace(records[0].tap, name="=1+1\x1b[2J")
    path = saved(tmp_path, [replace(record, tap=tap) for record in records])
    assert ",'=1+1" in ualink(capsys, "decode", path, "--csv")[1]
    for words in ("decode", path), ("decode", path, "--summary"), ("check", path):
        assert "\x1b" not in ualink(capsys, *words)[1]


def test_convert_keeps_the_flags(tmp_path, capsys):
    flits = [seen.flit for seen in items_of(traffic(auth=True), TlFlitSeen) if seen.way]
    rows = [f"{bytes(flit).hex()},{flit.m0:d},{flit.m1:d}" for flit in flits]
    (table := tmp_path / "flits.csv").write_text("\n".join(["flit,m0,m1", *rows]))
    flags = "--auth", "--sender", "switch", "--start", "reset"
    assert ualink(capsys, "convert", table, *flags, "-o", out := tmp_path / "out.pcapng.gz")[0] == 0
    assert decoded(capsys, out) == decoded(capsys, table, *flags)
    assert len(decoded(capsys, out)) == 300


def test_convert_loses_nothing(tmp_path, capsys):
    (bad := tmp_path / "bad.csv").write_text("flit\n" + "00" * 64 + "\n" + "zz" * 64)
    (out := tmp_path / "out.pcapng").write_text("precious")
    assert ualink(capsys, "convert", bad, "-o", out)[0] == 2
    assert "is the capture itself" in ualink(capsys, "convert", out, "-o", out)[2]
    assert out.read_text() == "precious"
    assert sorted(tmp_path.iterdir()) == [bad, out]


def test_flits_that_make_no_sense_are_no_pass(tmp_path, capsys):
    tap = Tap(Layer.TL)
    status, out, _ = ualink(capsys, "check", saved(tmp_path, [Record(tap, b"\xff" * 64)] * 9))
    assert (status, "nothing could be judged" in out) == (2, True)


def test_a_link_that_never_sent_is_no_pass_and_no_flag_is_blamed(tmp_path, capsys):
    silence = [Record(Tap(Layer.DL), kind=Kind.EMPTY_SLOT)] * 9
    status, out, _ = ualink(capsys, "check", saved(tmp_path, silence))
    assert (status, "holds no traffic" in out, "--auth" in out) == (2, True, False)


def test_the_command_line_needs_neither_scapy_nor_a_simulator():
    script = (
        "import sys; from ualink.cli.main import main\n"
        f"main(['check', {str(sample('healthy'))!r}])\n"
        "sys.exit(bool({'scapy', 'cocotb', 'pyslang'} & set(sys.modules)))"
    )
    assert subprocess.run([sys.executable, "-c", script], capture_output=True).returncode == 0


def test_a_window_is_replayed_on_the_model(tmp_path, capsys):
    window = sample("healthy"), "--from", "310", "--to", "500"
    status, out, _ = ualink(
        capsys, "replay", *window, "--save-capture", again := tmp_path / "m.pcapng"
    )
    assert (status, out) == (
        0,
        "The model answered 9 of 9 Requests. "
        "Compared with the capture's: 9 answers, 0 different.\n",
    )

    def requests(*words):
        return [
            (r["tag"], r["addr"], r["beats"]) for r in decoded(capsys, *words, types=["request"])
        ]

    assert requests(again) == requests(*window)


def test_replay_finds_a_read_that_returns_what_was_not_written(tmp_path, capsys):
    tap, records = Tap(Layer.TL, start="reset"), []
    for seen in items_of(read_capture(sample("healthy")), TlFlitSeen):
        data = bytes(seen.flit).replace(b"block  7", b"block  8" if seen.way else b"block  7")
        records.append(Record(tap, data, seen.way, seen.flit.m0 + 2 * seen.flit.m1))
    out = ualink(capsys, "replay", saved(tmp_path, records))[1]
    assert "the byte at 0x40000707 is 0x38 in the capture, 0x37 in the model" in out
    assert "24 answers, 1 different" in out


def test_replay_invents_no_address_and_mixes_no_senders(tmp_path, capsys):
    assert (
        "Pick one: --tap link --dir a, or"
        in ualink(capsys, "replay", saved(tmp_path, traffic()))[2]
    )
    records = [*read_capture(sample("healthy"))][170:]
    path = saved(tmp_path, records)
    assert {
        pair.request.has_address for pair in items_of(read_capture(path), Pair) if pair.request
    } == {False}
    status, _, err = ualink(capsys, "replay", path)
    assert (status, "12 left out, whose address" in err) == (2, True)


@pytest.mark.parametrize("view", ["fields", "flits"])
def test_each_direction_of_upli_has_its_own_beats(view, tmp_path, capsys):
    path = saved(tmp_path, upli_traffic())
    for way, channels in ("a", {"Req", "OrigData"}), ("b", {"RdRsp", "WrRsp"}):
        rows = decoded(capsys, path, "--show", view, "--dir", way, types=["upli_cycle"])
        assert {(row["dir"], name) for row in rows for name in row["channels"]} == {
            (way, name) for name in channels
        }
    whole, half = (summary(capsys, path, *words)["taps"][0]["b"] for words in ([], ["--dir", "b"]))
    assert half["efficiency"] == whole["efficiency"] > 0


def test_a_dl_message_without_data_has_an_empty_cell(capsys):
    rows = csv.DictReader(io.StringIO(ualink(capsys, "decode", sample("healthy"), "--csv")[1]))
    assert {row["data"] for row in rows if row["type"] == "dl_message"} == {""}
