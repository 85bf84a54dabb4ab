"""Checks on the arrays, types and operations that a user passes in."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, DTypeLike

from ualink.protocol import UsageError
from ualink.protocol.reduction.arrays import DTYPES, Array
from ualink.protocol.reduction.numerics import ElementType, Operation

_TYPES = {dtype: element_type for element_type, dtype in DTYPES.items()}
_BY_NAME = {element_type.name.lower(): dtype for element_type, dtype in DTYPES.items()}
_OPERATIONS = {"sum": Operation.ADD} | {each.name.lower(): each for each in Operation}


def array_of(given: ArrayLike) -> Array:
    """Little-endian, as the fabric carries it."""
    try:
        array = np.asarray(given)
    except ValueError as error:
        raise UsageError(f"this makes no numpy array: {error}") from None
    if array.dtype.hasobject or not array.dtype.itemsize:
        raise UsageError(f"an array of plain values is needed, not one of type {array.dtype}")
    return array.astype(_little_endian(array.dtype), copy=False)


def _little_endian(dtype: np.dtype[Any]) -> np.dtype[Any]:
    return dtype.newbyteorder("=") if dtype.byteorder == ">" else dtype


def arithmetic_for(dtype: DTypeLike, op: object) -> tuple[ElementType, Operation]:
    """A type is numpy's, or has a name from the manual, such as "bf16"."""
    try:
        if dtype is None:  # numpy would take it for float64.
            raise TypeError
        dtype = np.dtype(_BY_NAME.get(dtype, dtype) if isinstance(dtype, str) else dtype)
        element_type = _TYPES[_little_endian(dtype)]
    except (TypeError, KeyError):
        known = ", ".join(map(str, _TYPES))
        raise UsageError(f"a reduction has no type {dtype}, only {known}") from None
    operation = _OPERATIONS.get(op.lower()) if isinstance(op, str) else None
    if operation is None or not element_type.allows(operation):
        names = ", ".join(each.name.lower() for each in Operation if element_type.allows(each))
        raise UsageError(f"for {dtype}, op is one of {names}, not {op!r}")
    return element_type, operation
