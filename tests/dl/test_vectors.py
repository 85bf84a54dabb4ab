"""Every vector of vectors-dl.json, which is model-written from the specification."""

import json
import zlib
from collections import Counter, deque
from pathlib import Path

import pytest

from ualink.protocol.dl import DlFlit, Header, Kind, Message, Op, PortConfig, WireOrder
from ualink.protocol.dl.checks import PortChecker, Start
from ualink.protocol.dl.checks.numbering import Origin
from ualink.protocol.dl.flits import CRC_AT, OFFSETS, PAYLOAD_BYTES, SEGMENT_STARTS
from ualink.protocol.dl.headers import SEGMENT_HEADER, header_of
from ualink.protocol.dl.messages import FULL_RATE, VENDOR_PACKET
from ualink.protocol.dl.models.packer import Packer
from ualink.protocol.dl.models.replay import Replay
from ualink.protocol.dl.segments import Use
from ualink.protocol.dl.sequencing import Fate, Sequencer, number_of
from ualink.protocol.tl import Flit

DOCUMENT = json.loads(Path(__file__).with_name("vectors-dl.json").read_text(encoding="utf-8"))
ORDER = WireOrder()


def of_kind(kind, legal_only=False):
    found = [
        vector
        for vector in DOCUMENT["vectors"]
        if vector["kind"] == kind and not (legal_only and vector["violation"])
    ]
    return pytest.mark.parametrize("vector", found, ids=[vector["id"] for vector in found])


def header_from(fields):
    seq = fields.get("flitSeqNo", fields.get("flitSeqLo"))
    return Header(fields["op"], bool(fields["payload"]), seq, fields.get("ackReqSeq", 0))


def test_no_vector_is_left_out():
    assert Counter(vector["kind"] for vector in DOCUMENT["vectors"]) == {
        "byte_map": 1,
        "flit_header": 8,
        "segment_header": 4,
        "dl_message": 12,
        "crc": 3,
        "seq_calc": 4,
        "ack_window": 2,
        "rate": 3,
        "round_trip": 1,
        "stream": 25,
    }


@of_kind("byte_map")
def test_byte_map(vector):
    places = [*vector["payload"], *vector["segment_headers"], *vector["flit_header"]]
    assert (places, vector["crc"]) == (OFFSETS, [*range(CRC_AT, 640)])
    flat = bytes(at % 251 for at in range(PAYLOAD_BYTES + 5))
    flit = DlFlit(header_of(0x4FFF00), flat[PAYLOAD_BYTES:], flat[:PAYLOAD_BYTES])
    assert bytes(ORDER.encode(flit)[at] for at in places) == flat + b"\0\xff\x4f"


@of_kind("flit_header")
def test_flit_header(vector):
    header = header_from(vector["fields"])
    assert header_of(int(vector["value"], 16)) == header
    assert ORDER.encode(DlFlit(header))[624:627].hex() == vector["hex"]


@of_kind("segment_header")
def test_segment_header(vector):
    assert SEGMENT_HEADER.pack(**vector["fields"]) == int(vector["hex"], 16)


@of_kind("dl_message")
def test_message(vector):
    word, *data = [int(dword, 16) for dword in vector["dwords"]]
    message = Message.of(Kind(vector["name"]), **vector["fields"])
    assert (message.word, Message(word).fields) == (word, vector["fields"])
    dwords = deque([word, *data])
    _, payload = Packer(lambda: dwords.popleft() if dwords else None, lambda: None).pack()
    sectors = [payload[4 * at : 4 * at + 4] for at in SEGMENT_STARTS[: 1 + len(data)]]
    assert b"".join(sectors).hex() == vector["hex"]


@of_kind("crc")
def test_crc(vector):
    covered = bytes.fromhex(vector["hex"])
    assert zlib.crc32(covered + bytes(4)) == int(vector["zlib_crc32"], 16)
    assert ORDER.crc_of(covered).hex() == vector["crc"]


@of_kind("seq_calc")
def test_number_from_three_bits(vector):
    header = Header(Op.ACK, bool(vector["payload"]), vector["flitSeqLo"], 1)
    assert number_of(header, vector["last"]) == vector["seq"]
    assert (Sequencer(50, vector["last"]).intact(header) is Fate.ACCEPTED) == vector["expected"]


@of_kind("ack_window")
def test_window(vector):
    def after_one(op, seq):
        replay = Replay(Sequencer(50), 64, vector["last_seq"], vector["last_ack"])
        replay.intact(Header(op, False, 7, seq))
        return replay

    numbers = range(1, 512)
    assert {n for n in numbers if after_one(Op.ACK, n).last_ack == n} == {*vector["acks"]}
    replays = {n for n in numbers if after_one(Op.REPLAY_REQUEST, n).pointer}
    assert replays == {*vector["replay_requests"]}


@of_kind("rate")
def test_rate(vector):
    assert round(FULL_RATE * vector["mhz"] / 1562.5) == vector["rate"]


@of_kind("round_trip")
def test_round_trip(vector):
    assert PortConfig(gbps=vector["gbps"]).flits_in(us=vector["rtt_ns"] // 1000) == vector["flits"]


def sides_of(vector):
    return [name for name in "ab" if vector[name]]


def start_of(vector, name):
    if vector["start"]["state"] == "DL NOP":
        return None
    own, other = vector[name], vector["b" if name == "a" else "a"] or {"last_seq": 511}
    settings = vector["start"]["channels_online"], vector["start"]["uart_credits"]
    return Start(own["last_seq"], other["last_seq"], own["explicit_count"], *settings)


def arrivals(vector, name, slot):
    """What that side processes just before it transmits in this slot."""
    other = vector["b" if name == "a" else "a"]
    if other and 0 <= slot - vector["latency"] < len(other["flits"]):
        yield other["flits"][slot - vector["latency"]]


def as_received(entry):
    octets = bytes.fromhex(entry["hex"])
    return bytes([octets[0] ^ entry["damaged"]]) + octets[1:]


def checked(vector, name):
    config = PortConfig("accelerator" if name == "a" else "switch")
    checker = PortChecker(config, start=start_of(vector, name), two_way=bool(vector["b"]))
    sent = []
    for slot, entry in enumerate(vector[name]["flits"]):
        for arrival in arrivals(vector, name, slot):
            is_accepted = checker.received(as_received(arrival)) is not None
            assert arrival.get("accepted", is_accepted) == is_accepted
        starts_group = slot % vector["fec_group"] == 0
        sent.append(checker.transmitted(bytes.fromhex(entry["hex"]), starts_group))
    checker.finish()
    return checker.ledger.violations, sent


@of_kind("stream")
def test_stream_breaks_just_its_rule_at_its_flit(vector):
    found = [(name, v.rule, v.where) for name in sides_of(vector) for v in checked(vector, name)[0]]
    wanted = vector["violation"]
    expected = [(wanted["side"], wanted["rule"], f"flit time {wanted['flit']}")] if wanted else []
    assert found[:1] == expected
    assert {each[:2] for each in found} == {each[:2] for each in expected}


def tl_flit(entry):
    return Flit.from_bytes(bytes.fromhex(entry["hex"]), entry["m0"], entry["m1"])


@of_kind("stream", legal_only=True)
def test_stream_unpacks(vector):
    for name in sides_of(vector):
        side, sent = vector[name], checked(vector, name)[1]
        assert [(s.flit.header, s.seq, s.origin is Origin.REPLAYED) for s in sent] == [
            (header_from(entry["header"]), entry["seq"], entry["replayed"])
            for entry in side["flits"]
        ]
        assert [s.flit.segments.hex() for s in sent] == [
            e["segment_headers"] for e in side["flits"]
        ]
        assert [flit for s in sent for flit in s.tl_flits] == [*map(tl_flit, side["tl_flits"])]
        pieces = [(s.time, piece) for s in sent for piece in s.pieces]
        assert [
            (time, p.segment, int(p.use is Use.SLOT1), p.sector)
            for time, p in pieces
            if p.use in (Use.SLOT0, Use.SLOT1)
        ] == [(e["flit"], e["segment"], e["slot"], e["sector"]) for e in side["tl_flits"]]
        assert [(s.time, m.kind, m.fields) for s in sent for m in s.messages] == [
            (entry["flit"], entry["name"], entry["fields"]) for entry in side["messages"]
        ]
        dwords = [int(dword, 16) for entry in side["messages"] for dword in entry["dwords"]]
        assert [piece.dword for _, piece in pieces if piece.use is Use.ALT] == dwords


def packer_for(side, now):
    """It is offered each DWord and TL flit at just the place where the vector has it."""
    segment, dwords = [0, 0], deque()
    flits = {(e["flit"], e["segment"], e["slot"]): tl_flit(e) for e in side["tl_flits"]}
    messages = {(e["flit"], e["segment"]): e["dwords"] for e in side["messages"]}

    def dword():
        segment[:] = (segment[0] + 1) % 5, 0
        dwords.extend(messages.get((now[0], (segment[0] - 1) % 5), ()))
        return int(dwords.popleft(), 16) if dwords else None

    def next_flit():
        segment[1] += 1
        return flits.get((now[0], (segment[0] - 1) % 5, segment[1] - 1))

    return Packer(dword, next_flit)


@of_kind("stream", legal_only=True)
def test_the_model_sends_the_same_bytes(vector):
    for name in sides_of(vector):
        side, start, now = vector[name], start_of(vector, name) or Start(), [0]
        rx, packer = Sequencer(50, start.partner_last_seq), packer_for(side, now)
        replay = Replay(rx, 64, start.last_seq, start.last_seq, explicit_count=start.explicit_count)
        for now[0], entry in enumerate(side["flits"]):
            for arrival in arrivals(vector, name, now[0]):
                if arrival["damaged"]:
                    replay.damaged()
                else:
                    replay.intact(header_from(arrival["header"]))
            source = packer.pack if entry["header"]["payload"] else lambda: None
            header, contents = replay.transmit(source, now[0] % vector["fec_group"] == 0)
            assert ORDER.encode(DlFlit(header, *contents or ())).hex() == entry["hex"], now[0]


def test_the_vendor_packet_of_figure_6_17():
    (vector,) = [each for each in DOCUMENT["vectors"] if each["id"] == "figure-6-17"]
    data = [dword for found in checked(vector, "a")[1] for dword in found.uart_data]
    assert VENDOR_PACKET.unpack(data[2]) == {"vendor": 0x1234, "type": 0xAA, "length": 2}
