"""Captures of UALinkSec, with and without their keys."""

import csv
import io
import json
from dataclasses import replace

import pytest

from support.captures import SAMPLES, as_seen_on_the_wire, decoded, sample, ualink
from support.protected_captures import IDS, conversation, on_a_link, on_upli, talk
from support.viewer_captures import write_capture
from ualink.pcap import read_capture, read_keys, write_keys
from ualink.pcap.analysis.decoder import Decoder
from ualink.pcap.analysis.items import Broken, Event, Pair, TransferSeen
from ualink.pcap.records import Flag, Kind
from ualink.protocol.security import Profile, Security
from ualink.protocol.security.checks.fields import plain_fields
from ualink.protocol.security.following import streams
from ualink.protocol.security.terms import Stream, rolled_by, stream_of
from ualink.protocol.tl import ResponsePart
from ualink.protocol.upli import Payload, Request, Response
from ualink.protocol.upli.encodings import ISOLATE

CAPTURE, KEYS = sample("protected"), SAMPLES / "protected.keys.toml"
BASE = 0x4000_0000
READS = [Request.read(BASE + 256 * n, 256) for n in range(12)]


@pytest.fixture(autouse=True)
def shorter_searches(monkeypatch):
    monkeypatch.setattr(streams, "SEARCHED", 64)


class Reading:
    def __init__(self, records, keys):
        numbered = [replace(each, number=n) for n, each in enumerate(records, 1)]
        items = [*Decoder(keys).decode(numbered)]
        self.transfers = [each for each in items if isinstance(each, TransferSeen)]
        self.sealed = [each for each in self.transfers if each.ciphertext]
        self.states = {each.state for each in items if isinstance(each, Pair)}
        self.troubles = [
            (each.violation.rule, each.violation.actual)
            if isinstance(each, Broken)
            else (each.kind, each.text)
            for each in items
            if isinstance(each, Broken)
            or (isinstance(each, Event) and each.kind not in ("poison", "error status", "joined"))
        ]
        self.kinds = [kind for kind, _ in self.troubles]

    @property
    def plaintext(self):
        opened = (each.transfer for each in self.transfers if each.position)
        return gist(each for each in opened if each.tag < 2045)

    def says(self, kind, words):
        assert self.kinds == [kind], self.troubles
        assert words in self.troubles[0][1]


def gist(transfers):
    return {tuple(plain_fields(each).items()) for each in transfers}


@pytest.fixture
def read(tmp_path):
    def reading(talked, records=None, edit=lambda text: text, **changes):
        talked = talked._replace(**changes)
        write_keys(path := tmp_path / "keys.toml", talked.masters, talked.security)
        path.write_text(edit(path.read_text()))
        auth = talked.security.has_auth_tags
        return Reading(records or on_a_link(talked.wire, auth=auth), read_keys(path))

    return reading


def unnamed(text):
    return text.replace('profile = "ours"', "")


def reads(mode="integrity", **thresholds):
    return talk(Security(mode, **thresholds), [READS, []])


def places_of(wire, stream, way=0):
    return [at for at, each in enumerate(wire) if (each[0], stream_of(each[1])) == (way, stream)]


@pytest.mark.parametrize("mode", ["integrity", "encryption"])
def test_keys_give_back_all_that_was_sent_through_epochs_and_swaps(mode, read):
    talked = conversation(mode)
    found = read(talked)
    assert (found.troubles, found.sealed, found.states) == ([], [], {"answered"})
    assert found.plaintext == gist(talked.sent)
    assert max(each.position[0] for each in found.transfers) >= 2


def test_upli_is_followed_in_the_order_in_which_requests_begin(read):
    talked = conversation()
    found = read(talked, on_upli(talked.wire))
    assert (found.troubles, found.sealed, found.states) == ([], [], {"answered"})
    own = (each for each in talked.sent if (each.src == IDS[0]) == isinstance(each, Request))
    assert found.plaintext == gist(own)


@pytest.mark.parametrize("capture", [on_a_link, on_upli])
def test_without_keys_nothing_is_paired_and_no_alarm_is_false(capture):
    records = [*capture(conversation().wire)]
    found = Reading(records, None)
    assert (found.troubles, found.states) == ([], {"not paired"})
    assert found.sealed == found.transfers
    in_the_clear = replace(records[0].tap, encrypted=False)
    assert Reading([replace(each, tap=in_the_clear) for each in records], None).troubles


def test_without_keys_every_form_names_the_fields_that_are_ciphertext(capsys):
    rows = decoded(capsys, CAPTURE)
    assert {(row.get("command", row["type"]), *row["ciphertext"]) for row in rows} == {
        ("WriteFull", "addr[17:2]", "tag", "data"),
        ("Read", "addr[17:2]", "tag"),
        ("Message", "addr[17:2]", "tag", "data", "byte_enables"),
        ("read_response", "tag", "data"),
        ("write_response", "tag"),
    }
    text = ualink(capsys, "decode", CAPTURE, "--command", "read")[1]
    assert text.count("ID 0 to 1 [ciphertext: ReqAddr[17:2], tag]\n") == 12
    table = csv.DictReader(io.StringIO(ualink(capsys, "decode", CAPTURE, "--csv")[1]))
    assert {row["ciphertext"] for row in table if row["type"] == "write_response"} == {"tag"}
    fields = ualink(capsys, "decode", CAPTURE, "--show", "fields", "--keys", KEYS)[1]
    assert "[ciphertext: ADDR[15:0], TAG]" in fields
    assert len(decoded(capsys, CAPTURE, "--addr", BASE + 0x3FFFF)) == 24
    assert not decoded(capsys, CAPTURE, "--addr", BASE + 0x40000)


def test_the_sample_shows_its_plaintext_and_puts_more_rules_to_the_test(capsys):
    *_, last = decoded(capsys, CAPTURE, "--keys", KEYS, "--addr", BASE + 0xB00)
    assert bytes.fromhex(last["beats"][0]["data"]) == b"block 11" * 8
    assert (last["protection"], last["ciphertext"]) == ("authenticated", [])
    for words, state in ((), "not-applicable"), (("--keys", KEYS), "passed"):
        status, out, _ = ualink(capsys, "check", CAPTURE, "--json", *words)
        rules = json.loads(out)["rules"]
        hidden = "UPLI.writefull-aligned", "SEC.stream-order", "SEC.rekey-tx"
        hidden += ("SEC.master-keys-unique",)
        assert (status, {rules[each] for each in hidden}) == (0, {state})


def test_check_says_when_the_keys_are_for_other_accelerators(tmp_path, capsys):
    keys = (SAMPLES / "protected.keys.toml").read_text("utf-8")
    (tmp_path / "keys.toml").write_text(keys.replace("source = 0", "source = 4"), "utf-8")
    printed = ualink(capsys, "check", sample("protected"), "--keys", tmp_path / "keys.toml")[1]
    assert "for want of a key: none is known from ID 0 to 1" in printed


def test_keys_imply_that_a_flit_table_is_encrypted_and_has_auth_tags(tmp_path, capsys):
    talked = reads()
    rows = [
        f"{each.data.hex()},{'ab'[each.way]},{each.flags & Flag.M0},{each.flags >> 1 & 1}\n"
        for each in on_a_link(talked.wire)
    ]
    (table := tmp_path / "flits.csv").write_text("".join(["flit,dir,m0,m1\n", *rows]))
    write_keys(keys := tmp_path / "keys.toml", talked.masters)
    requests = decoded(capsys, table, "--start", "reset", "--keys", keys, types=["request"])
    assert [int(row["addr"], 16) for row in requests] == [each.addr for each in READS]


def test_keys_leave_a_tap_in_the_clear_alone_if_the_capture_marks_the_others(tmp_path, capsys):
    talked = reads()
    plain = [(int(not isinstance(each, Request)), each) for each in talked.sent]
    write_keys(keys := tmp_path / "keys.toml", talked.masters)
    taps = *on_upli(plain, "inner", encrypted=False), *on_upli(talked.wire, "outer")
    rows = decoded(capsys, write_capture(tmp_path / "both.pcapng", taps), "--keys", keys)
    assert {(row["tap"], row.get("protection")) for row in rows} == {
        ("inner", None),
        ("outer", "authenticated"),
    }
    unmarked = write_capture(tmp_path / "old.pcapng", on_upli(talked.wire, encrypted=False))
    assert all(row["protection"] for row in decoded(capsys, unmarked, "--keys", keys))


@pytest.mark.parametrize(
    ("order", "words"),
    [
        ([0, 2, 3], "count 2: 1 transaction is missing"),
        ([0, 1, 1, 2, 3], "count 1 again: a transaction is repeated"),
        ([0, 2, 1, 3], "count 2: reordered"),
    ],
)
def test_a_stream_out_of_order_is_told_from_damage_and_needs_no_profile(order, words, read):
    talked = reads()
    found = read(talked, edit=unnamed, wire=[talked.wire[at] for at in order] + talked.wire[4:])
    found.says("SEC.stream-order", words)
    assert not found.sealed


def damaged(wire, at, **changes):
    way, transfer = wire[at]
    changes = changes or {"tag": transfer.tag ^ 1}
    return [*wire[:at], (way, replace(transfer, **changes)), *wire[at + 1 :]]


def test_damage_is_a_violation_only_under_a_named_profile_in_a_stream_that_was_in_step(read):
    talked = reads()
    found = read(talked, wire=damaged(talked.wire, 2))
    found.says("SEC.auth-tag-value", "A later one is authentic")
    assert len(found.sealed) == 1
    assert found.plaintext < gist(talked.sent)
    read(talked, edit=unnamed, wire=damaged(talked.wire, 2)).says("tag mismatch", "was changed")
    read(talked, wire=damaged(talked.wire, 0)).says("tag mismatch", "was changed")


def test_a_long_loss_is_not_taken_for_damage(read, monkeypatch):
    monkeypatch.setattr(streams, "NEARBY", 2)
    talked = reads()
    requests = [each for each in talked.wire if not each[0]]
    read(talked, wire=requests[:2] + requests[9:]).says("SEC.stream-order", "7 transactions are")


def test_keys_that_software_loads_afresh_break_no_rule(read):
    talked, other = reads(), talk(Security(), [READS[:4], []], seed=1)
    masters = {pair: keys + other.masters[pair] for pair, keys in talked.masters.items()}
    found = read(talked, wire=talked.wire + other.wire, masters=masters)
    assert (found.kinds, found.sealed) == (["out of step"] * 2, [])


def test_a_swap_whose_messages_come_out_of_turn_is_caught(read):
    talked = reads(derived_threshold=2, master_threshold=2)
    wire = [*talked.wire]
    asked = next(at for at, (_, each) in enumerate(wire) if rolled_by(each) is Stream.REQUESTS)
    early = next(at for at, (way, each) in enumerate(wire) if way and rolled_by(each))
    wire.insert(asked, wire.pop(early))
    assert read(talked, wire=wire).kinds[0] == "SEC.swap-followups"


def test_a_forged_transaction_uses_no_count(read):
    talked = reads()
    found = read(talked, wire=damaged(talked.wire, 1)[:2] + talked.wire[1:])
    found.says("SEC.auth-tag-value", "never part of the stream")


def test_what_the_fabric_may_do_to_a_response_is_no_violation(read):
    talked = reads()
    at = places_of(talked.wire, Stream.READ_RESPONSES, 1)[2]
    poisoned = [Payload(0, poisoned=True)] * 4
    for changes, words in ({"data": poisoned}, "poison that arises"), ({"status": 3}, "a Switch"):
        found = read(talked, wire=damaged(talked.wire, at, **changes))
        found.says("tag mismatch", words)
        assert "open" not in found.states


def test_poison_from_the_source_is_authentic_and_isolate_uses_no_count(read):
    write = Request.write_full(BASE, bytes(range(192)))
    write.data[1] = Payload(0, poisoned=True)
    talked = talk(Security(), [[write, write], []])
    wire = [*talked.wire]
    wire.insert(3, (1, ResponsePart(ISOLATE, 0, IDS[0], 0, 0, 0)))
    found = read(talked, on_upli(wire))
    assert [each.protection for each in found.transfers[2:]] == [
        "authenticated",
        "bypassed",
        "authenticated",
    ]
    assert found.plaintext == gist(talked.sent)


@pytest.mark.parametrize(
    ("slip", "words"),
    [
        (lambda ours, theirs: bytes(32), "a wrong master key"),
        (lambda ours, theirs: ours[::-1], "bytes in reverse order"),
    ],
)
def test_a_wrong_key_is_one_event_and_shows_no_plaintext(slip, words, read):
    talked = reads()
    ours, theirs = (talked.masters[pair][0] for pair in (IDS, IDS[::-1]))
    found = read(talked, masters={IDS: [slip(ours, theirs)], IDS[::-1]: [theirs]})
    found.says("tag mismatch", words)
    assert len(found.sealed) == len(READS)


def test_keys_of_the_opposite_directions_are_recognised(read):
    talked = reads()
    found = read(talked, masters={pair[::-1]: keys for pair, keys in talked.masters.items()})
    assert [text.endswith("opposite direction") for _, text in found.troubles] == [True, True]


def test_keys_that_run_out_or_are_absent_leave_ciphertext_and_break_no_rule(read):
    talked = conversation()
    for masters in {IDS: talked.masters[IDS]}, {p: keys[:1] for p, keys in talked.masters.items()}:
        found = read(talked, masters=masters)
        # A response stream's move cannot be seen once the Requests that ask for it are unread.
        unseen = "tag mismatch", "a master key that is not known"
        assert "no key" in found.kinds
        assert all(k == "no key" or (k == unseen[0] and unseen[1] in t) for k, t in found.troubles)
        assert found.sealed
        assert set() < found.plaintext < gist(talked.sent)


@pytest.mark.parametrize(
    ("said", "kind", "words"),
    [(None, "out of step", "served 5"), (4, "SEC.rekey-tx", "serves more than")],
)
def test_a_wrong_threshold_is_named_once_and_then_learnt(said, kind, words, read):
    talked = reads(derived_threshold=5)
    requests = [each for each in talked.wire if not each[0]]
    found = read(talked, wire=requests, security=Security(derived_threshold=said))
    found.says(kind, words)
    assert not found.sealed


def test_a_sender_that_keeps_its_old_master_key_is_caught(read):
    talked = reads(derived_threshold=2, master_threshold=2)
    at = next(at for at, (_, each) in enumerate(talked.wire) if rolled_by(each) is not None)
    unswapped = [each for each in reads(derived_threshold=2).wire if not each[0]]
    count = len(places_of(talked.wire[: at + 1], Stream.REQUESTS))
    found = read(talked, wire=[*talked.wire[: at + 1], unswapped[count]])
    found.says("SEC.swap-request-stream", "kept the old master key")


def test_another_profile_is_no_fault_until_it_is_named(tmp_path, capsys):
    talked = talk(Security(profile=Profile(iv_order="little", context_bytes=5)), [READS, []])
    capture = write_capture(tmp_path / "link.pcapng", on_a_link(talked.wire))
    write_keys(keys := tmp_path / "keys.toml", talked.masters, talked.security)
    status, out, _ = ualink(capsys, "check", capture, "--keys", keys)
    assert (status, "another profile" in out) == (0, True)
    (profile := tmp_path / "theirs.py").write_text(
        "from ualink.protocol.security import Profile\n"
        "PROFILE = Profile(iv_order='little', context_bytes=5)\n"
    )
    rows = decoded(capsys, capture, "--keys", keys, "--profile", profile)
    assert {row["protection"] for row in rows} == {"authenticated"}


def test_plaintext_is_held_to_the_rules_that_ciphertext_hides(read):
    talked = talk(Security(), [[replace(READS[0], length=16, addr=BASE + 192)], []], two_beats)
    read(talked).says("UPLI.req-no-256b-crossing", "68 bytes at 0x400000c0")
    talked = talk(Security(), [READS[:1], []], lambda r: replace(two_beats(r), tag=7))
    read(talked).says("UPLI.rdrsp-matches-open-request", "tag 0x007")


def two_beats(request):
    return Response.to(request, data=[Payload(0)] * 2)


def test_a_response_that_loses_its_source_has_its_own_diagnosis(read):
    talked = reads()
    records = [*on_a_link(talked.wire, compress=True)]
    for found in read(talked, records), Reading(records, None):
        found.says("source ID", "a compressed Response has none")
    assert read(talked, records).plaintext == gist(talked.sent)
    at = places_of(talked.wire, Stream.READ_RESPONSES, 1)[2]
    read(talked, wire=damaged(talked.wire, at, src=0)).says("source ID", "source ID 0")


@pytest.mark.parametrize("ways", [(0, 1), (0,), (1,)])
def test_a_dl_is_joined_in_mid_stream_and_with_one_direction(ways):
    records = [each for each in read_capture(CAPTURE) if each.number > 150]
    found = Reading(as_seen_on_the_wire(records, ways, start="running"), read_keys(KEYS))
    assert (found.troubles, found.sealed) == ([], [])
    assert {each.position[0] for each in found.transfers} == {1, 2}


def test_a_gap_in_the_capture_is_no_missing_transaction(tmp_path):
    talked = conversation()
    write_keys(keys := tmp_path / "keys.toml", talked.masters, talked.security)
    records = [*on_a_link(talked.wire)]
    gap = replace(records[100], data=b"", kind=Kind.END, flags=Flag.CORRUPT)
    later = replace(gap.tap, start="unknown")
    rest = [replace(each, tap=later) for each in records[160:]]
    found = Reading([*records[:100], gap, *rest], read_keys(keys))
    assert found.kinds == ["gap"]
    assert all(each.position for each in found.transfers[-20:])


def test_a_start_beyond_the_search_takes_a_hint(read, monkeypatch):
    monkeypatch.setattr(streams, "SEARCHED", 2)
    talked = reads(derived_threshold=3)
    late = [each for each in talked.wire if not each[0]][8:]
    assert len(read(talked, wire=late).sealed) == 4
    hint = "destination = 9\nstart.requests = { epoch = 2, count = 2 }"
    found = read(talked, wire=late, edit=lambda text: text.replace("destination = 9", hint))
    assert (found.troubles, found.sealed) == ([], [])


def test_with_encryption_alone_noise_is_never_shown_as_plaintext(read):
    talked = conversation("encryption")
    wrong = read(talked, masters={pair: [bytes([pair[0]]) * 32] for pair in talked.masters})
    assert wrong.sealed == wrong.transfers
    lost = places_of(talked.wire, Stream.REQUESTS)[9]
    found = read(talked, wire=talked.wire[:lost] + talked.wire[lost + 1 :])
    assert set() < found.plaintext < gist(talked.sent)
    assert {*wrong.kinds, *found.kinds} - {"no key"} == {"not decrypted"}


def test_replay_takes_only_plaintext(capsys):
    status, _, err = ualink(capsys, "replay", CAPTURE, "--dir", "a")
    assert (status, "27 left out, whose address and data are ciphertext" in err) == (2, True)
    status, out, err = ualink(capsys, "replay", CAPTURE, "--dir", "a", "--keys", KEYS)
    assert (status, "3 Requests left out, which a security block sent" in err) == (0, True)
    assert "answered 24 of 24 Requests. Compared with the capture's: 24 answers, 0 different" in out


def test_replay_leaves_out_a_read_of_five_beats(tmp_path, capsys):
    sound = replace(READS[0], tag=0, port=0)
    wire = [(0, replace(sound, addr=BASE + 4, tag=1)), (0, sound)]
    capture = write_capture(tmp_path / "five.pcapng", on_upli(wire, encrypted=False))
    status, out, err = ualink(capsys, "replay", capture)
    assert (status, err) == (0, "1 Request left out, which no Completer could answer.\n")
    assert "answered 1 of 1 Request" in out
