"""pcap and pcapng: ours, those that other tools write, and broken ones."""

import gzip
import io
import json
import runpy
import struct
from dataclasses import asdict
from itertools import zip_longest

import pytest

from support.captures import SAMPLES, decoded, dl_flits, items_of, sample, traffic, ualink
from ualink.pcap import CaptureError, CaptureWriter, read_capture
from ualink.pcap.analysis.items import TlFlitSeen
from ualink.pcap.files.containers import packets
from ualink.pcap.records import Kind, Layer, Record, Tap
from ualink.pcap.wire import packet_of, tap_word

RECORDS = list(read_capture(sample("replay")))
PLAIN = gzip.decompress(sample("replay").read_bytes())
PACKETS = [packet.data for packet in packets(io.BytesIO(PLAIN))]


def gist(records):
    return [(r.data, r.way, r.flags, r.time_ps, r.cycle, r.kind) for r in records]


def block(order, kind, body):
    body += bytes(-len(body) % 4)
    length = struct.pack(f"{order}I", len(body) + 12)
    return struct.pack(f"{order}I", kind) + length + body + length


def option(order, code, value):
    return struct.pack(f"{order}HH", code, len(value)) + value + bytes(-len(value) % 4)


def section(order, link_types, packets, options=()):
    """`packets` are each an interface and its bytes. `options` are those of each interface."""
    parts = [block(order, 0x0A0D0D0A, struct.pack(f"{order}IHHq", 0x1A2B3C4D, 1, 0, -1))]
    for link_type, own in zip_longest(link_types, options, fillvalue=b""):
        parts.append(block(order, 1, struct.pack(f"{order}HHI", link_type, 0, 0) + own))
    parts.append(block(order, 4, bytes(4)))  # Of name resolution.
    for at, (interface, data) in enumerate(packets):
        head = struct.pack(f"{order}5I", interface, 0, at, len(data), len(data))
        parts.append(block(order, 6, head + data))
    return b"".join(parts)


def pcap(order, packets, link_type=147):
    head = struct.pack(f"{order}IHHIIII", 0xA1B23C4D, 2, 4, 0, 0, 65535, link_type)
    return head + b"".join(
        struct.pack(f"{order}4I", 0, at, len(data), len(data)) + data
        for at, data in enumerate(packets)
    )


def read(folder, content):
    (path := folder / "capture").write_bytes(content)
    return list(read_capture(path))


def test_the_header_is_as_documented():
    tap = Tap(Layer.TL, port=2, auth=True, sender="switch", start="reset", ports=4)
    packet = packet_of(Record(tap, b"flit", 1, 2, 0x1234, 7), tap_word(tap, 0x105))
    expected = "55414c4b 01 01 c2 05 2b00 0501 3412000000000000 0700000000000000"
    assert packet == bytes.fromhex(expected) + b"flit"


def test_every_setting_and_picosecond_survives(tmp_path):
    taps = [
        Tap(Layer.DL, "é =1", 3, "running", "switch", True, 4, "ethernet", "big", 200, "a"),
        Tap(Layer.UPLI, atomic_operands={3: 2}, accelerator_id=1023, place="source"),
    ]
    records = [
        Record(taps[0], b"abc", 1, 0x3F, 2**63 + 1),
        Record(taps[1], cycle=2**40, kind=Kind.END),
    ]
    with CaptureWriter(path := tmp_path / "x.pcapng", link_type=150) as writer:
        writer.write_all(records)
    again = list(read_capture(path))
    assert gist(again) == gist(records)
    assert [asdict(record.tap) for record in again] == [asdict(tap) for tap in taps]


@pytest.mark.parametrize("order", "<>")
def test_pcap_in_either_byte_order(order, tmp_path):
    assert gist(read(tmp_path, pcap(order, PACKETS))) == gist(RECORDS)


def test_sections_have_their_own_order_and_interfaces(tmp_path):
    first = [(0, b"an Ethernet frame"), *[(1, each) for each in PACKETS[:100]]]
    second = [*[(0, each) for each in PACKETS[100:]], (1, b"another")]
    found = read(tmp_path, section("<", [1, 147], first) + section(">", [150, 1], second))
    assert gist(found) == gist(RECORDS)
    assert found[0].number == 2


def test_a_custom_block_is_counted_as_wireshark_counts_it(tmp_path):
    content = section("<", [], []) + block("<", 0xBAD, b"a custom block") + PLAIN
    assert read(tmp_path, content)[0].number == 2


def test_a_link_goes_on_across_sections(tmp_path, capsys):
    halves = [
        section("<", [147], [(0, p) for p in part]) for part in (PACKETS[:200], PACKETS[200:])
    ]
    (path := tmp_path / "joined").write_bytes(b"".join(halves))
    assert decoded(capsys, path) == [row | {"tap": ""} for row in decoded(capsys, sample("replay"))]


@pytest.mark.parametrize("layer", [Layer.DL, Layer.TL])
@pytest.mark.parametrize(
    "is_kept",
    [lambda n: n > 200, lambda n: not 150 < n < 200, lambda n: n % 2],
    ids=["the end", "a hole", "every other"],
)
def test_packets_that_a_tool_has_left_out_raise_no_alarm(layer, is_kept, tmp_path, capsys):
    records, tap = traffic(), Tap(Layer.TL, start="reset")
    if layer is Layer.TL:
        flits = [(seen.way, seen.flit) for seen in items_of(records, TlFlitSeen)]
        records = [Record(tap, bytes(flit), way, flit.m0 + 2 * flit.m1) for way, flit in flits]
    with CaptureWriter(path := tmp_path / "whole") as writer:
        writer.write_all(records)
    whole = [packet.data for packet in packets(io.BytesIO(path.read_bytes()))]
    path.write_bytes(pcap("<", [each for n, each in enumerate(whole) if is_kept(n)]))
    _, out, err = ualink(capsys, "check", path, "--json")
    assert json.loads(out)["violations"] == []
    assert err.count("read as in mid-stream") == 1


def test_bare_flits_on_a_private_link_type(tmp_path):
    flits = dl_flits(RECORDS)
    assert [record.data for record in read(tmp_path, pcap("<", flits, 149))] == flits


def test_bare_flits_keep_their_direction_across_sections(tmp_path):
    sent = [(at % 2, flit) for at, flit in enumerate(dl_flits(RECORDS))]
    content = section("<", [149, 149], sent[:51]) + section(">", [149, 149], sent[51:])
    assert [(record.way, record.data) for record in read(tmp_path, content)] == sent


@pytest.mark.parametrize("order", "<>")
def test_each_interface_has_its_own_unit_and_offset_of_time(order):
    late = option(order, 9, b"\x81") + option(order, 14, struct.pack(f"{order}q", 10))
    early = option(order, 14, struct.pack(f"{order}q", -1))
    past_the_end = option(order, 0, b"") + late
    sent = [(2, b"x"), (0, b"x"), (1, b"x")]
    content = section(order, [149] * 3, sent, [late, early, past_the_end])
    times = [packet.time_ps for packet in packets(io.BytesIO(content))]
    assert times == [0, 10_500_000_000_000, -999_998_000_000]


def test_a_description_may_end_with_a_zero(tmp_path):
    described = option("<", 3, b'{"ualink":1,"name":"mine"}\0')
    assert read(tmp_path, section("<", [147], [(0, PACKETS[0])], [described]))[0].tap.name == "mine"


def test_a_long_name_is_cut_between_characters(tmp_path):
    with CaptureWriter(path := tmp_path / "x.pcapng") as writer:
        writer.write_all([Record(Tap(Layer.TL, "é" * 200), bytes(64))])
    assert next(packets(io.BytesIO(path.read_bytes()))).interface.name == "é" * 127


@pytest.mark.parametrize(
    "content",
    [PLAIN[:-300], PLAIN[:-2], gzip.compress(PLAIN)[:-400], pcap("<", PACKETS)[:-9]],
    ids=["pcapng", "its last word", "gzip", "pcap"],
)
def test_a_file_that_is_cut_off_gives_its_whole_records(content, tmp_path, capsys):
    found = read(tmp_path, content)
    assert len(RECORDS) / 2 < len(found) < len(RECORDS)
    assert gist(found) == gist(RECORDS[: len(found)])
    status, _, err = ualink(capsys, "check", tmp_path / "capture")
    assert (status, err.count("\n")) == (0, 1)
    assert f"before that is whole: {len(found)} records" in err


def with_word(content, at, value):
    return content[:at] + struct.pack("<I", value) + content[at + 4 :]


LAST = len(PLAIN) - struct.unpack("<I", PLAIN[-4:])[0]
HEADER = PLAIN.index(b"UALK")


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (with_word(PLAIN, 4, 0xFFFFFFF0), "claims 4,294,967,280 bytes, which cannot be"),
        (with_word(PLAIN, 4, 0), "claims 0 bytes"),
        (with_word(PLAIN, HEADER - 24, 4096), "claims 4,096 bytes, and does not end there"),
        (with_word(PLAIN, LAST + 4, 1 << 20), "and ends after"),
        (with_word(PLAIN, HEADER - 8, 9999), "claims 9,999 bytes, and its block has room"),
        (with_word(PLAIN, HEADER - 20, 5), "is of interface 5, of 1"),
        (with_word(pcap("<", PACKETS), 32, 1 << 30), "which cannot be"),
        (PLAIN.replace(b"UALK\x01", b"UALK\x09"), "version 9, and this ualink reads 1"),
        (PLAIN.replace(b'"gbps":800', b'"gbps":801'), "the setting gbps"),
        (pcap("<", [b"a frame"] * 3, link_type=1), "3 packets, and none is UALink's"),
        (with_word(PLAIN, HEADER - 4, 9999), "of a packet's 9,999 bytes were captured"),
        (with_word(pcap("<", [bytes(200)], 149), 36, 640), "only 200 of a packet's 640 bytes"),
    ],
    ids=range(12),
)
def test_a_lie_gets_one_message(content, message, tmp_path, capsys):
    with pytest.raises(CaptureError, match=message):
        read(tmp_path, content)
    status, out, err = ualink(capsys, "check", tmp_path / "capture", "--json")
    assert (status, json.loads(out)["verdict"], err.count("\n")) == (2, "error", 1)


def test_the_samples_are_what_their_script_makes(tmp_path):
    record = runpy.run_path(str(SAMPLES / "make.py"))["record"]
    for path in sorted(SAMPLES.glob("*.gz")):
        record(path.name.partition(".")[0], made := tmp_path / path.name)
        assert gist(read_capture(made)) == gist(read_capture(path)), path
    assert len(list(tmp_path.iterdir())) == 6
    keys = "protected.keys.toml"
    assert (tmp_path / keys).read_text() == (SAMPLES / keys).read_text()
