"""The builders of legal Requests (2.7.4, 2.8)."""

import pytest

from ualink.protocol.errors import UsageError
from ualink.protocol.upli import Payload, Request, Response
from ualink.protocol.upli.lanes import split_into_regions

RANGES = [
    (0x700 + start, size)
    for start in (0, 1, 3, 4, 54, 62, 63, 64, 130, 255)
    for size in (1, 2, 3, 4, 5, 63, 64, 65, 126, 253, 256)
    if start + size <= 256
]


def addresses(request, masks):
    base = request.addr // 64 * 64
    return [base + 64 * n + i for n, mask in enumerate(masks) for i in range(64) if mask >> i & 1]


def test_reads_and_writes_name_exactly_their_bytes():
    for addr, size in RANGES:
        data, wanted = bytes(range(size)), list(range(addr, addr + size))
        read, write = Request.read(addr, size), Request.write(addr, data)
        for request in read, write:
            assert request.addr == addr // 4 * 4
            assert request.length + 1 == len({byte // 4 for byte in wanted})
        assert (read.cmd, read.num_beats, read.data) == (0x03, 0, [])
        assert addresses(read, read.lanes_selected()) == wanted
        assert (write.cmd, write.num_beats + 1) == (0x28, len({byte // 64 for byte in wanted}))
        assert addresses(write, [beat.enables for beat in write.data]) == wanted
        assert Response(data=write.data).bytes_at(addr, size) == data


def test_read_enables_sit_in_req_attr():
    assert Request.read(54, 1).attr & 0xF == 0b0100
    assert Request.read(61, 4).attr == 0b0001_1110


def test_a_sparse_write():
    write = Request.write(62, b"\x01\x02\x03\x04", 0b1001)
    assert write.data == [Payload(0x0201 << 496, 1 << 62), Payload(0x0403, 0b10)]


def test_write_full():
    full = Request.write_full(64, bytes(192), dst=7, vc=2)
    assert (full.cmd, full.length, full.num_beats, full.dst, full.vc) == (0x29, 47, 2, 7, 2)
    assert full.data == [Payload(0, 2**64 - 1)] * 3


@pytest.mark.parametrize(("element", "op_size"), [(4, 0), (8, 1), (2, 2), (1, 3)])
def test_an_atomic_encodes_its_type_and_size(element, op_size):
    atomic = Request.atomic(0b10110, 0, element, [1])
    assert atomic.attr == 0b0110_0001 | op_size << 2
    assert (atomic.cmd, atomic.op_type, atomic.element_bytes) == (0x30, 0b10110, element)


def test_one_operand_lies_in_the_lanes_of_its_address():
    atomic = Request.atomic(0, 0x47, 1, [-1, None, 2], returns=False)
    assert (atomic.cmd, atomic.addr, atomic.length) == (0x32, 0x44, 1)
    assert atomic.data == [Payload(0x0200FF << 56, 0b101 << 7)]


def test_two_operands_lie_in_the_two_halves_whatever_the_address():
    atomic = Request.atomic(16, 232, 8, [1], [2])
    assert (atomic.addr, atomic.length, atomic.num_beats) == (224, 15, 0)
    assert atomic.data == [Payload(1 << 64 | 2 << 320, 0xFF00_0000_FF00)]


def test_messages_and_vendor_commands():
    nop, long = Request.message(0), Request.message(0xF3, bytes(65))
    assert (nop.cmd, nop.metadata, nop.data, nop.is_vendor_defined) == (42, 0, [Payload(0)], False)
    assert (long.metadata, long.num_beats, long.is_vendor_defined) == (0xF3, 1, True)
    assert Request.vendor(0x08, addr=3).data == []
    assert Request.vendor(0x3F, bytes(256)).num_beats == 3


def test_a_transfer_splits_at_multiples_of_256():
    assert list(split_into_regions(250, 300)) == [(250, 6), (256, 256), (512, 38)]


@pytest.mark.parametrize(
    ("build", "arguments", "message"),
    [
        (Request.read, (0, 0), "1 to 256 bytes"),
        (Request.read, (255, 2), "256-byte region"),
        (Request.read, (1 << 57, 4), "57 bits"),
        (Request.read, (-4, 4), "57 bits"),
        (Request.write, (0, bytes(257)), "1 to 256 bytes"),
        (Request.write_full, (32, bytes(64)), "whole 64-byte blocks"),
        (Request.write_full, (0, bytes(60)), "whole 64-byte blocks"),
        (Request.write_full, (192, bytes(128)), "256-byte region"),
        (Request.atomic, (32, 0, 4, [1]), "OpType of 0-31"),
        (Request.atomic, (0, 0, 3, [1]), "1, 2, 4 or 8"),
        (Request.atomic, (0, 4, 8, [1]), "misaligned"),
        (Request.atomic, (0, 60, 4, [1, 2]), "64-byte block"),
        (Request.atomic, (16, 28, 4, [1, 2], [1, 2]), "32-byte block"),
        (Request.atomic, (16, 0, 4, [1, 2], [1]), "second operand for each"),
        (Request.atomic, (0, 0, 1, [256]), "does not fit"),
        (Request.atomic, (0, 0, 1, [-129]), "does not fit"),
        (Request.message, (4,), "reserved"),
        (Request.message, (0, b"\x01" * 64), "zeros"),
        (Request.message, (0xF0, bytes(257)), "1 to 256 bytes"),
        (Request.vendor, (0x28, b"x"), "no vendor command"),
        (Request.vendor, (0x08, b"x"), "carries no data"),
        (Request.vendor, (0x2C,), "1 to 256 bytes"),
    ],
)
def test_an_illegal_request_is_refused(build, arguments, message):
    with pytest.raises(UsageError, match=message):
        build(*arguments)


def test_a_read_shows_its_attr_only_if_that_leaves_bytes_out():
    assert str(Request.read(0x70, 12)).startswith("Read 0x70, 12 B, VC")
    assert str(Request.read(0x71, 8)).startswith("Read 0x70, 12 B, ReqAttr 0x1e, VC")
