"""Sparse memory, poison, and the device that carries out Requests and Atomics."""

from itertools import product
from random import Random

import numpy as np
import pytest

from support.traces import ADDRESS_MAP, PROTECTED, UNMAPPED, filled
from ualink.protocol.errors import UsageError
from ualink.protocol.upli import DEFAULT_ATOMICS, Payload, Request, Status
from ualink.protocol.upli.models import Memory, MemoryDevice

OP_TYPES = {operation.name: op_type for op_type, operation in DEFAULT_ATOMICS.items()}
POISON = Payload(1, poisoned=True)


def test_memory_is_sparse_and_zero_until_written():
    memory, data = Memory(), Random(1).randbytes(10_000)
    for addr in 4090, 2**57 - len(data) - 1:
        memory.write(addr, data)
        assert memory.read(addr - 1, len(data) + 2) == b"\0" + data + b"\0"
    assert memory.read(2**56, 3) == bytes(3)


@pytest.mark.parametrize(("addr", "size"), [(-1, 1), (0, -1), (2**57 - 1, 2)])
def test_memory_refuses_what_leaves_the_address_space(addr, size):
    with pytest.raises(UsageError, match="57-bit"):
        Memory().read(addr, size)


def test_a_store_changes_only_its_enabled_lanes():
    memory = Memory()
    memory.store(1, Payload(filled(1)))
    memory.store(1, Payload(filled(2), 0b101))
    assert memory.read(63, 5) == bytes([0, 2, 1, 2, 1])


def test_poison_marks_one_block_until_all_of_it_is_written():
    memory = Memory()
    memory.store(1, POISON)
    assert [memory.load(block).poisoned for block in range(3)] == [False, True, False]
    memory.store(1, Payload(0, 2**63 - 1))
    memory.write(65, bytes(100))
    assert memory.load(1).poisoned
    memory.store(1, Payload(7))
    assert memory.load(1) == Payload(7)
    memory.store(1, POISON)
    memory.write(63, bytes(65))
    assert memory.load(1) == Payload(0)


@pytest.mark.parametrize("in_operand", [False, True])
def test_poison_passes_through_an_atomic(in_operand):
    device, atomic = MemoryDevice(), Request.atomic(0, 0, 4, [1])
    if in_operand:
        atomic.data[0] = atomic.data[0]._replace(poisoned=True)
    else:
        device.memory.store(0, POISON)
    assert device(atomic).poisoned
    assert device(Request.read(0, 4)).poisoned


@pytest.mark.parametrize(
    ("request_", "status", "beats"),
    [
        (Request.read(UNMAPPED + 60, 70), Status.DECODE_ERROR, 3),
        (Request.write(PROTECTED, b"x"), Status.PROTECTION_VIOLATION, 0),
        (Request.atomic(31, 0, 4, [1]), Status.TARGET_ABORT, 1),
        (Request.atomic(OP_TYPES["float-add"], 0, 1, [1], returns=False), Status.TARGET_ABORT, 0),
        (Request.vendor(0x08), Status.TARGET_ABORT, 1),
        (Request.vendor(0x2C, b"x"), Status.TARGET_ABORT, 0),
    ],
    ids=str,
)
def test_a_failure_has_all_its_beats_filled_with_ones_and_changes_nothing(request_, status, beats):
    device = MemoryDevice(address_map=ADDRESS_MAP)
    response = device(request_)
    assert (response.status, response.data) == (status, [Payload(filled(0xFF))] * beats)
    assert device.memory.read(request_.addr, 4) == bytes(4)


def carried_out(name, olds, *operands):
    """The elements after the Atomic, which must return the old ones and touch no others."""
    size, results = olds.itemsize, b""
    per_request = 24 // size
    for start in range(0, len(olds), per_request):
        old, *ops = (
            array[start : start + per_request].view(f"<u{size}") for array in (olds, *operands)
        )
        device, addr = MemoryDevice(), (0x1E8, 0x100)[start // per_request % 2]
        device.memory.write(addr - 64, b"\xa5" * 64 + old.tobytes() + b"\xa5" * 64)
        response = device(Request.atomic(OP_TYPES[name], addr, size, *[op.tolist() for op in ops]))
        assert response.data == [Payload(int.from_bytes(old.tobytes(), "little") << addr % 64 * 8)]
        after = device.memory.read(addr - 64, old.nbytes + 128)
        assert after[:64] == after[-64:] == b"\xa5" * 64
        results += after[64:-64]
    return np.frombuffer(results, olds.dtype)


INTEGER_ORACLES = {
    "add": ("u", np.add),
    "signed-min": ("i", np.minimum),
    "signed-max": ("i", np.maximum),
    "unsigned-min": ("u", np.minimum),
    "unsigned-max": ("u", np.maximum),
    "and": ("u", np.bitwise_and),
    "or": ("u", np.bitwise_or),
    "xor": ("u", np.bitwise_xor),
    "swap": ("u", lambda old, op: op),
}


def pairs(values, size):
    return (np.array(side, f"<u{size}") for side in zip(*product(values, repeat=2), strict=True))


def integer_pairs(size):
    top = 1 << 8 * size - 1
    return pairs([0, 1, top - 1, top, top + 1, 2 * top - 1, 2 * top // 3], size)


def test_every_operation_has_an_oracle():
    assert set(OP_TYPES) == {*INTEGER_ORACLES, "compare-and-swap", "float-add"}


@pytest.mark.parametrize("size", [1, 2, 4, 8])
@pytest.mark.parametrize("name", INTEGER_ORACLES)
def test_integer_atomics(name, size):
    kind, oracle = INTEGER_ORACLES[name]
    old, op = (array.view(f"<{kind}{size}") for array in integer_pairs(size))
    assert carried_out(name, old, op).tolist() == oracle(old, op).tolist()


@pytest.mark.parametrize("size", [1, 2, 4, 8])
def test_compare_and_swap(size):
    old, comparand = integer_pairs(size)
    new = np.arange(2, len(old) + 2, dtype=old.dtype)
    expected = np.where(old == comparand, new, old)
    assert carried_out("compare-and-swap", old, comparand, new).tolist() == expected.tolist()


@pytest.mark.parametrize("size", [2, 4, 8])
def test_float_add(size):
    real, bits = np.dtype(f"<f{size}"), np.dtype(f"<u{size}")
    limits = np.finfo(real)
    last_place = limits.max - np.nextafter(limits.max, real.type(0))
    ties = [1, 1 + limits.eps, limits.eps / 2, last_place / 2, last_place / 4]
    edges = [0, limits.smallest_subnormal, limits.smallest_normal, limits.max, np.inf, np.nan]
    special = np.array(ties + edges, real)
    signalling_nan = int(np.array(np.inf, real).view(bits)) + 1
    values = [*np.concatenate([special, -special]).view(bits).tolist(), signalling_nan]
    noise = np.frombuffer(Random(size).randbytes(1000 * size), bits)
    nearby = noise ^ np.roll(noise, 1) >> 7
    old, op = (
        np.concatenate(arrays).view(real)
        for arrays in zip(pairs(values, size), (noise, nearby), strict=True)
    )
    with np.errstate(all="ignore"):
        expected = old + op
    expected[np.isnan(expected)] = np.nan
    assert carried_out("float-add", old, op).view(bits).tolist() == expected.view(bits).tolist()


def test_an_atomic_skips_disabled_elements_and_returns_them_blank():
    device = MemoryDevice()
    device(Request.write(0, bytes([1, 2, 3, 4])))
    assert device(Request.atomic(0, 0, 1, [1, None, 1])).bytes_at(0, 4) == bytes([1, 0, 3, 0])
    assert device(Request.atomic(0, 3, 1, [1], returns=False)).data == []
    assert device.memory.read(0, 4) == bytes([2, 2, 4, 5])
