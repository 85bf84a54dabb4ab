"""Checks on what a user passes in."""

import operator
from collections.abc import Container
from numbers import Real
from typing import Any

import numpy as np

from ualink.protocol import UsageError
from ualink.protocol.upli.encodings import ADDRESS_BITS, ID_BITS, IDS
from ualink.protocol.wording import counted

MOST_TIMED = 4096
"""The accelerators of a what-if, which has no wire format."""
ADDRESSES = 1 << ADDRESS_BITS
WHY_IDS_END = f"UALink 1.0 routes by a {ID_BITS}-bit accelerator ID, so IDs run from 0 to {IDS - 1}"


def integer(value: Any, what: str) -> int:
    try:
        return operator.index(value)
    except TypeError:
        raise UsageError(f"{what} is an integer, not {value!r}") from None


def accelerator_id(value: object) -> int:
    number = integer(value, "an accelerator ID")
    if not 0 <= number < IDS:
        raise UsageError(f"there is no ID {number}: {WHY_IDS_END}")
    return number


def known_id(value: object, ids: Container[int]) -> int:
    if (number := integer(value, "an accelerator ID")) not in ids:
        raise UsageError(f"the pod has no accelerator {accelerator_id(number)}")
    return number


def amount(value: Any, what: str) -> float:
    if isinstance(value, bool) or not isinstance(value, Real) or not 0 <= float(value) < 1e15:
        raise UsageError(f"{what} is a number from 0 to 1e15, not {value!r}")
    return float(value)


def span(addr: object, size: object) -> tuple[int, int]:
    addr, size = integer(addr, "an address"), integer(size, "a size")
    if size < 0:
        raise UsageError(f"a size is 0 or more, not {size}")
    if not 0 <= addr <= ADDRESSES - size:
        raise UsageError(
            f"{counted(size, 'byte')} at {addr:#x} would leave the {ADDRESS_BITS}-bit address space"
        )
    return addr, size


def snapshot(data: Any) -> bytes:
    """The bytes of a buffer as they are now, so that the caller may reuse it at once."""
    if isinstance(data, np.ndarray) and not data.dtype.hasobject:
        return data.tobytes()  # bf16 and fp8 make no buffers.
    try:
        return data if isinstance(data, bytes) else memoryview(data).tobytes()
    except TypeError:
        kind = type(data).__name__
        raise UsageError(f"data is bytes or another buffer, such as an array, not {kind}") from None
