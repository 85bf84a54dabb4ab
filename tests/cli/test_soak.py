"""`ualink soak`, and that its end-to-end check can fail."""

import json
import re
import shlex
import signal
from dataclasses import replace

import pytest

from ualink.cli.main import main
from ualink.emulation.soak import runs, weather
from ualink.protocol.dl import Op
from ualink.protocol.dl.models.replay import Replay
from ualink.protocol.switch import Crossbar
from ualink.protocol.switch.crossbar import Traffic
from ualink.protocol.upli import Status


@pytest.fixture
def soak(capsys, tmp_path, monkeypatch):
    """Gives the exit status and both outputs."""

    def soak(*words):
        status = main(["soak", *map(str, words)])
        out, err = capsys.readouterr()
        return status, json.loads(out) if "--json" in words else out, err

    monkeypatch.chdir(tmp_path)
    handlers = {each: signal.getsignal(each) for each in (signal.SIGINT, signal.SIGTERM)}
    yield soak
    for each, handler in handlers.items():
        signal.signal(each, handler)


@pytest.fixture
def impatient(monkeypatch):
    monkeypatch.setattr("ualink.emulation.soak.run._PATIENCE", 500)


def test_a_seeded_slice_meets_every_stress_and_loses_nothing(soak):
    status, record, progress = soak("--transactions", 6000, "--json")
    assert (status, record["format"], record["verdict"]) == (0, 1, "pass")
    assert record["faults"] == record["violations"] == record["did_not_occur"] == []
    assert progress == "[6,000/6,000] passed  seed 1\n"
    counts = record["measurements"]
    assert counts["transactions"] == 6000
    assert counts["flits lost"] > counts["Acks lost"] > counts["Replay Requests lost"] > 10
    assert min(counts["bursts"], counts["sequence wraps"]) >= 3
    for name in "one flit in ten", "one FEC group in ten":
        spell = record["weather"][name]
        assert spell["lost"] / spell["flits"] == pytest.approx(0.1, abs=0.035)


def test_the_result_depends_on_the_seed_and_not_on_the_jobs(soak, monkeypatch):
    monkeypatch.setattr(runs, "RUN_TRANSACTIONS", 100)
    alone, shared = (soak("--transactions", 350, "-j", jobs, "--json") for jobs in (1, 2))
    assert alone == shared
    assert alone[0] == 0
    assert alone[2].splitlines()[-1] == "[350/350] passed  seed 4"
    other = soak("--transactions", 100, "--seed", 5, "--json")[1]["measurements"]
    assert other != soak("--transactions", 100, "--json")[1]["measurements"]


def test_it_claims_no_stress_that_did_not_occur(soak, monkeypatch):
    monkeypatch.setattr(weather, "SPELLS", [weather.Spell("fair")])
    status, out, _ = soak("--transactions", 100)
    assert status == 0
    assert (
        "Did not occur, and so not tested: flits lost, Acks lost, Replay Requests lost, replays, "
        "replayed flits, bursts, sequence wraps." in out
    )
    assert re.search(r"^replays +0$", out, re.MULTILINE)
    assert out.endswith(
        "PASS: 100 transactions through the models: none lost, doubled, reordered or corrupted\n"
    )


def test_lost_flits_are_counted_by_their_op(soak, monkeypatch):
    monkeypatch.setattr(weather, "SPELLS", [weather.Spell("no Acks", {Op.ACK: 0.05})])
    record = soak("--transactions", 100, "--json")[1]
    counts = record["measurements"]
    assert counts["flits lost"] == counts["Acks lost"] == record["weather"]["no Acks"]["lost"] > 0
    assert "Replay Requests lost" in record["did_not_occur"]


def lose(item, held):
    return []


def double(item, held):
    return [item, item]


def delay(item, held):
    held.append(item)
    return []


def corrupt(item, held):
    if not item.data:
        field = (
            {"addr": item.addr ^ 256} if hasattr(item, "addr") else {"status": Status.DECODE_ERROR}
        )
        return [replace(item, **field)]
    enables = item.data[0].enables
    bit = 1 << 8 * ((enables & -enables).bit_length() - 1)
    return [
        replace(item, data=[item.data[0]._replace(data=item.data[0].data ^ bit), *item.data[1:]])
    ]


@pytest.mark.parametrize("traffic", Traffic, ids=lambda traffic: traffic.value)
@pytest.mark.parametrize(
    ("mishap", "kind"),
    [(lose, "lost"), (double, "doubled"), (delay, "reordered"), (corrupt, "corrupted")],
)
@pytest.mark.usefixtures("impatient")
def test_one_mishap_in_the_switch_is_caught_and_named(soak, monkeypatch, traffic, mishap, kind):
    offer, seen, held = Crossbar.offer, [], []

    def faulty_offer(crossbar, station, item):
        if Traffic.of(item) is not traffic or (item.dst, station) != (1, 0):
            return offer(crossbar, station, item)
        seen.append(item)
        late, held[:] = held[:], []
        items = mishap(item, held) if len(seen) == 2 else [item, *late]
        return all(offer(crossbar, station, each) for each in items)

    monkeypatch.setattr(Crossbar, "offer", faulty_offer)
    status, record, _ = soak("--transactions", 150, "--json")
    assert (status, record["verdict"], record["violations"]) == (1, "fail", [])
    assert record["faults"][0]["kind"] == kind
    # A doubled Request is answered twice, and one of the answers can never be delivered.
    assert len(record["faults"]) == 1 or (mishap, traffic) == (double, Traffic.REQUEST)
    assert record["rerun"] == "ualink soak --seed 1 --transactions 150"


@pytest.mark.usefixtures("impatient")
def test_a_faulty_data_link_is_reported_under_its_rule_and_can_be_rerun(soak, monkeypatch):
    monkeypatch.setattr("ualink.protocol.dl.models.replay.REQUEST_COPIES", 4)
    monkeypatch.setattr(runs, "RUN_TRANSACTIONS", 200)
    status, out, progress = soak("--transactions", 200, "--seed", 4, "-j", 1)
    assert (status, progress) == (1, "[200/200] failed  seed 4\n")
    assert "FAIL DL.replay-req-three-copies  (6.6" in out
    assert soak(*shlex.split(out.splitlines()[-1].removeprefix("Rerun: ualink soak")))[1] == out


@pytest.mark.usefixtures("impatient")
def test_a_data_link_that_never_replays_loses_transactions(soak, monkeypatch):
    obey = Replay._obey
    monkeypatch.setattr(Replay, "_obey", lambda self, h: h.op == Op.ACK and obey(self, h))
    status, record, _ = soak("--transactions", 30_000, "-j", 1, "--json")
    assert status == 1
    assert {fault["kind"] for fault in record["faults"]} == {"lost"}
    assert record["measurements"]["transactions"] < 10_000
    assert record["rerun"] == "ualink soak --seed 1 --transactions 10000"


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM])
def test_an_interrupted_soak_reports_what_it_did_and_does_not_pass(soak, monkeypatch, stop):
    run = runs.run

    def interrupted(seed, size):
        return run(seed, 20) if seed == 1 else signal.raise_signal(stop)

    monkeypatch.setattr(runs, "run", interrupted)
    status, record, _ = soak("-j", 1, "--json")
    assert (status, record["verdict"], record["measurements"]["transactions"]) == (2, "error", 20)
    assert record["errors"] == ["Interrupted, short of 1,000,000 transactions."]
    assert signal.getsignal(stop) is signal.SIG_IGN, "a second one must not break the shutdown"


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["--variant", "quirky"], "need a design"),
        (["--define", "FAST"], "--define need a design"),
        (["nonsense"], "neither a .toml description nor one of"),
        (["missing.toml"], "missing.toml"),
        (["security"], "no soak for a design of role security"),
    ],
)
def test_bad_input_is_named(soak, words, message):
    status, record, err = soak(*words, "--json")
    assert (status, record["verdict"]) == (2, "error")
    assert message in err
    assert message in record["errors"][0]


@pytest.mark.rtl
def test_a_design_gets_as_many_seeds_as_it_takes(soak, monkeypatch):
    monkeypatch.setattr("ualink.conformance.soak.MAX_SOAK_TRANSACTIONS", 300)
    status, record, _ = soak("dl", "--transactions", 500, "--seed", 7, "-j", 1, "--json")
    assert (status, record["verdict"], record["design"]) == (0, "pass", "dl")
    assert [case["rerun"] for case in record["cases"]] == [
        f"ualink soak dl --seed {seed} --transactions 250" for seed in (7, 8)
    ]
    first, second = (case["measurements"] for case in record["cases"])
    assert record["measurements"] == {name: first[name] + second[name] for name in first}
    assert record["measurements"]["transactions"] == 500


@pytest.mark.rtl
@pytest.mark.parametrize("design", ["completer", "originator"])
def test_a_design_with_no_links_gets_random_traffic(soak, design):
    status, record, _ = soak(design, "--transactions", 700, "-j", 1, "--json")
    assert (status, record["measurements"]["transactions"]) == (0, 700)
    assert [case["name"] for case in record["cases"]] == ["traffic_soak"]
    assert record["measurements"]["cycles"] > 700


@pytest.mark.rtl
def test_a_soak_of_a_completer_finds_a_bug(soak):
    words = "completer", "--bug", "tag_top_bit_dropped", "--transactions", 20_000, "-j", 1, "--json"
    status, record, _ = soak(*words)
    assert (status, record["violations"][0]["rule"]) == (1, "UPLI.rdrsp-matches-open-request")
    assert record["rerun"].startswith("ualink soak completer --bug tag_top_bit_dropped --seed 1")
