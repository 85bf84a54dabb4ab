"""Requests and their OrigData (2.7.4, 2.7.7, 2.8). The Originator is at fault in all of them."""

from support.rule_examples.example import Examples
from support.traces import (
    ATOMIC_NR,
    ATOMIC_R,
    BYSTANDER,
    COMPARE_AND_SWAP,
    EVERY_LANE,
    OPERANDS,
    ORIGINATOR,
    READ,
    REQUESTER,
    TARGET,
    VENDOR_ATOMIC,
    VENDOR_READ,
    VENDOR_WRITE,
    WRITE,
    WRITE_FULL,
)
from ualink.protocol.upli.checks import Place

EXAMPLES = Examples(atomic_operands=OPERANDS)


def add(name, scenario, legal, broken, **options):
    EXAMPLES.add("UPLI." + name, ORIGINATOR, scenario, legal, broken, **options)


def _full(t, addr, size, enables=EVERY_LANE, **fields):
    t.write(addr, size, WRITE_FULL, enables=enables, **fields)


def _two_operands(t, addr=32, size=64, enables=0):
    t.atomic(addr, size, op=COMPARE_AND_SWAP, enables=enables)


def _burst(number, name):
    """Three beats, one of which has its own value of a field."""
    return lambda t, x: t.write(0, 192, VC=1, beats={number: {name: x}})


def _cut_short(cmd):
    return lambda t, beats: t.request(cmd, Len=31, NumBeats=1, enables=0, beats=beats)


def _two_ports(t, port):
    t.read(0x100, PortID=1).read(0x200, Tag=2).write(0x1C0, Tag=3, PortID=port)


for _legal, _reserved in (3, 2), (3, 4), (8, 7), (15, 16), (0x28, 0x27), (0x2C, 0x2B), (0x3C, 0x3B):
    add("req-cmd-legal", lambda t, x: t.request(x), _legal, _reserved)
add("req-cmd-legal", lambda t, x: t.request(x), ATOMIC_NR, 0x31)
add(
    "req-src-is-own-id",
    lambda t, x: t.read(Src=x),
    REQUESTER,
    BYSTANDER,
    place=Place.SOURCE,
    accelerator_id=REQUESTER,
)
add("req-dst-is-target-id", lambda t, x: t.read(Dst=x), TARGET, BYSTANDER, accelerator_id=TARGET)
add("req-tag-unique", lambda t, x: t.read().write(Tag=x, VC=1, Dst=BYSTANDER), 0x401, 1)
add("req-tag-unique", lambda t, x: t.read(0, 128).single_beats(1, Last=0).read(Tag=x), 2, 1)
add("req-addr-dword-aligned", lambda t, x: t.read(x, 4), 4, 6)
add("req-addr-dword-aligned", lambda t, x: t.write(x, 4), 4, 5)
add("req-addr-dword-aligned", lambda t, x: t.atomic(x, element=2, enables=0), 4, 6)
add("req-no-256b-crossing", lambda t, x: t.read(x, 8), 248, 252)
add("req-no-256b-crossing", lambda t, x: t.write(x, 128), 128, 132)
add("req-no-256b-crossing", lambda t, x: _full(t, x, 128), 128, 192)
add("req-read-numbeats-zero", lambda t, x: t.read(0, 128, NumBeats=x), 0, 1)
add("req-write-numbeats", lambda t, x: t.write(60, 8, NumBeats=x), 1, 0)
add("req-write-numbeats", lambda t, x: _full(t, 0, 64, NumBeats=x), 0, 1)
add("order-region-one-port", _two_ports, 1, 0, ports=2, place=Place.SOURCE)

add("data-with-request", lambda t, x: t.write(beats={0: {"late": x}}), 0, 1)
add("data-with-request", lambda t, x: t.message(beats={0: x}), {}, None)
for _with_data, _without in (WRITE, READ), (VENDOR_WRITE, VENDOR_READ):
    add(
        "data-not-orphaned",
        lambda t, x: t.beat("Req", Cmd=x).beat("OrigData", t.last),
        _with_data,
        _without,
    )
for _cmd in WRITE, VENDOR_WRITE, VENDOR_ATOMIC:
    add("data-beat-count", _cut_short(_cmd), {}, {0: {"Last": 1}, 1: None})
add("data-burst-contiguous", _burst(2, "late"), 0, 1)
add("data-burst-contiguous", _burst(1, "late"), 0, 4, ports=4)
add("data-offset-ascending", _burst(1, "Offset"), 1, 2)
add("data-offset-ascending", lambda t, x: t.write(64, 64, beats={0: {"Offset": x}}), 0, 1)
add("data-last-on-final", _burst(2, "Last"), 1, 0)
add("data-no-overlapping-bursts", lambda t, x: t.write(0, 128).write(Tag=2, at=t.last + x), 1, 0)
add("data-vc-matches-request", _burst(0, "VC"), 1, 0)
add("data-vc-matches-request", _burst(2, "VC"), 1, 3)

add("write-enables-in-range", lambda t, x: t.write(4, 4, enables=x), 0x90, 0x98)
add("write-enables-in-range", lambda t, x: t.write(60, 8, beats={1: {"ByteEn": x}}), 0x8, 0x10)
add("writefull-aligned", lambda t, x: _full(t, x, 64), 64, 32)
add("writefull-length", lambda t, x: _full(t, 0, x), 128, 124)
add(
    "writefull-all-enables",
    lambda t, x: _full(t, 0, 128, beats={1: {"ByteEn": x}}),
    EVERY_LANE,
    EVERY_LANE >> 1,
)

for _cmd in ATOMIC_R, ATOMIC_NR:
    add("atomic-one-operand-beat", lambda t, x, cmd=_cmd: t.atomic(cmd=cmd, NumBeats=x), 0, 1)
add("atomic-attr-reserved-zero", lambda t, x: t.atomic(Attr=x), 0, 0b10)
add("atomic-single-addr-aligned", lambda t, x: t.atomic(x, 8, element=8, enables=0), 8, 4)
add("atomic-single-whole-elements", lambda t, x: t.atomic(0, x, element=8, enables=0), 16, 12)
add("atomic-single-no-64b-crossing", lambda t, x: t.atomic(x, 8), 56, 60)
add("atomic-single-no-64b-crossing", lambda t, x: t.atomic(x, 64, enables=0), 0, 32)
add("atomic-single-no-64b-crossing", lambda t, x: t.atomic(x, 8), 56, 60, atomic_operands={})
add("atomic-enables-whole-element", lambda t, x: t.atomic(0, 8, 8, enables=x), 0xFF, 0x0F)
add("atomic-enables-whole-element", lambda t, x: t.atomic(0, 8, 4, enables=x), 0xF0, 0xE0)
add("atomic-enables-whole-element", lambda t, x: t.atomic(0, 4, 2, enables=x), 0b1100, 0b0110)
add("atomic-double-len-15", lambda t, x: _two_operands(t, size=x), 64, 32)
add("atomic-double-addr-aligned", lambda t, x: _two_operands(t, addr=x), 32, 16)
for _table in OPERANDS, {}:
    add(
        "atomic-double-enables-mirrored",
        lambda t, x: _two_operands(t, enables=x),
        0xF_0000_000F,
        0xF0_0000_000F,
        atomic_operands=_table,
    )

add("msg-type-legal", lambda t, x: t.message(x), 0x03, 0x04)
add("msg-type-legal", lambda t, x: t.message(x), 0xF0, 0xEF)
add("msg-standard-one-beat", lambda t, x: t.message(1, NumBeats=x), 0, 1)
add("msg-standard-zero-payload", lambda t, x: t.message(3, data=x), 0, 1 << 511)
for _field in "Addr", "ASI", "Attr":
    add("msg-standard-reserved-zero", lambda t, x: t.message(**x), {}, {_field: 1})
