"""The model's arithmetic, against numpy and against values worked out from the manual page."""

import numpy as np
import pytest

from ualink.conformance.reduction.values import hard_runs
from ualink.protocol import UsageError
from ualink.protocol.reduction.arrays import DTYPES
from ualink.protocol.reduction.arrays import reduce_runs as oracle
from ualink.protocol.reduction.numerics import ElementType, Operation, combine

ADD, MIN, MAX, AND, OR, XOR = Operation
INT32, UINT32, INT64, UINT64, FP32, FP16, BF16, FP64, E4M3, E5M2 = ElementType


@pytest.mark.parametrize("count", [4000, pytest.param(1_000_000, marks=pytest.mark.campaign)])
@pytest.mark.parametrize("element_type", ElementType, ids=lambda each: each.name)
def test_the_model_equals_the_oracle(element_type, count):
    for operation in filter(element_type.allows, Operation):
        for members in (4,) if count > 4000 else (1, 2, 4, 9):
            runs = hard_runs(element_type, members, count, seed=members)
            assert combine(operation, element_type, runs) == oracle(operation, element_type, runs)


@pytest.mark.parametrize("element_type", [E4M3, E5M2])
def test_every_pair_of_fp8_values(element_type):
    runs = [bytes(range(256)) * 256, np.repeat(np.arange(256, dtype=np.uint8), 256).tobytes()]
    for operation in ADD, MIN, MAX:
        assert combine(operation, element_type, runs) == oracle(operation, element_type, runs)


@pytest.mark.parametrize("element_type", [FP32, FP16, BF16, FP64])
def test_the_hard_values_reach_every_class_and_depend_on_order(element_type):
    runs = hard_runs(element_type, 4, 20_000, seed=1)
    total = combine(ADD, element_type, runs)
    with np.errstate(invalid="ignore"):
        values = np.abs(np.frombuffer(total, DTYPES[element_type]).astype(np.float64))
    tiny = 2.0 ** {FP16: -14, FP64: -1022}.get(element_type, -126)
    classes = np.isnan(values), np.isinf(values), values == 0, (values > 0) & (values < tiny)
    assert all(each.any() for each in classes)
    assert total != combine(ADD, element_type, runs[::-1])


@pytest.mark.parametrize("element_type", [INT64, FP32])
def test_every_bit_of_the_hard_values_decides_some_maximum(element_type):
    unsigned = np.dtype(f"<u{element_type.size}")
    runs = [np.frombuffer(run, unsigned) for run in hard_runs(element_type, 4, 4000, seed=1)]
    greatest = np.frombuffer(combine(MAX, element_type, [r.tobytes() for r in runs]), unsigned)
    for bit in range(8 * element_type.size):
        flip = unsigned.type(1 << bit)
        flipped = combine(MAX, element_type, [(run ^ flip).tobytes() for run in runs])
        assert np.count_nonzero(np.frombuffer(flipped, unsigned) ^ flip != greatest) >= 8


@pytest.mark.parametrize(
    ("operation", "element_type", "elements", "result"),
    [
        (ADD, INT32, [0x7FFF_FFFF, 1], 0x8000_0000),
        (MIN, INT64, [2**64 - 1, 1], 2**64 - 1),
        (MIN, UINT64, [2**64 - 1, 1], 1),
        (ADD, FP16, [0x6800, 0x3C00, 0x3C00], 0x6801),  # 2048 + 1 + 1 is rounded once.
        (ADD, FP16, [0x6800, 0x3C00], 0x6800),
        (ADD, FP16, [0x6801, 0x3C00], 0x6802),
        (ADD, FP16, [0x7BFF, 0x7BFF, 0xFBFF], 0x7BFF),  # fp32 has room for the first sum.
        (ADD, FP16, [0x7BFF, 0x4C00], 0x7C00),
        (ADD, BF16, [0x7F7F, 0x7F7F, 0xFF7F], 0x7F80),  # Here it has none.
        (ADD, FP32, [0x4B80_0000, 0x3F80_0000, 0xCB80_0000], 0),
        (ADD, FP32, [0x4B80_0000, 0xCB80_0000, 0x3F80_0000], 0x3F80_0000),
        (ADD, FP32, [0x0080_0000, 0x8000_0001], 0x007F_FFFF),
        (ADD, BF16, [0x8000, 0x8000], 0x8000),
        (ADD, BF16, [0x8000, 0], 0),
        (MIN, FP16, [0, 0x8000], 0x8000),
        (MAX, FP16, [0x8000, 0], 0),
        (MAX, FP32, [0x7F80_0000, 0xFFC1_2345], 0x7FC0_0000),
        (MIN, FP64, [0xFFF0_0000_0000_0001], 0x7FF8_0000_0000_0000),
        (ADD, E5M2, [0x7C, 0xFC], 0x7E),
        (ADD, E4M3, [0x7E, 0x58], 0x7E),  # 448 + 16
        (ADD, E4M3, [0xFE, 0xD9], 0x7F),  # -448 - 18
    ],
)
def test_corners(operation, element_type, elements, result):
    runs = [each.to_bytes(element_type.size, "little") for each in elements]
    expected = result.to_bytes(element_type.size, "little")
    assert combine(operation, element_type, runs) == expected
    assert oracle(operation, element_type, runs) == expected


@pytest.mark.parametrize(
    "arguments", [(XOR, FP32, [bytes(4)]), (ADD, INT64, [bytes(4)]), (ADD, INT32, [])]
)
def test_what_cannot_be_combined_is_refused(arguments):
    with pytest.raises(UsageError):
        combine(*arguments)
