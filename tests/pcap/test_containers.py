"""pcap and pcapng: ours, those that other tools write, and broken ones."""

import gzip
import io
import json
import runpy
import struct
from dataclasses import asdict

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


def section(order, link_types, packets):
    """`packets` are each an interface and its bytes."""
    parts = [block(order, 0x0A0D0D0A, struct.pack(f"{order}IHHq", 0x1A2B3C4D, 1, 0, -1))]
    parts += [block(order, 1, struct.pack(f"{order}HHI", each, 0, 0)) for each in link_types]
    parts.append(block(order, 0xBAD, b"a custom block"))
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
    assert f"The {len(found)} records before that are whole" in err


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
    ],
    ids=range(10),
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
