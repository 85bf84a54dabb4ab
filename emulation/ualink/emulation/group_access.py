"""The three commands of the reduction engine, as a program calls them."""

from collections.abc import Awaitable
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike, DTypeLike

from ualink.emulation.arguments import integer, snapshot
from ualink.emulation.elements import arithmetic_for, array_of
from ualink.emulation.issuer import Issuer
from ualink.emulation.transfers import CommandTransfer
from ualink.protocol import UsageError
from ualink.protocol.reduction.arrays import DTYPES, Array
from ualink.protocol.reduction.commands import OFFSET_BITS, Command, Kind, op_type_of

if TYPE_CHECKING:
    from _typeshed import ReadableBuffer


class GroupAccess:
    """Our extension. Each starts when called. Without `group`, it is the whole virtual pod."""

    _issuer: Issuer

    def load_reduce(
        self,
        offset: int,
        count: int,
        dtype: DTypeLike,
        op: str = "add",
        *,
        group: int | None = None,
    ) -> Awaitable[Array]:
        """Read `count` elements from every member, and get their combination."""
        how = element_type, _ = arithmetic_for(dtype, op)
        if (size := integer(count, "count") * element_type.size) < 0:
            raise UsageError(f"count is 0 or more, not {count}")
        transfer = self._command(Kind.LOAD_REDUCE, group, offset, size, *how)
        return self._issuer.start(transfer, partial(_elements, dtype=DTYPES[element_type]))

    def multicast(
        self, offset: int, data: "ReadableBuffer", *, group: int | None = None
    ) -> Awaitable[None]:
        """Write any number of bytes at any offset of every member, itself included."""
        data = snapshot(data)
        transfer = self._command(Kind.MULTICAST_STORE, group, offset, len(data), data=data)
        return self._issuer.start(transfer)

    def multicast_reduce(
        self, offset: int, operands: ArrayLike, op: str = "add", *, group: int | None = None
    ) -> Awaitable[None]:
        """Combine an array into every member's copy, by that member's own atomics."""
        array = array_of(operands)
        how = arithmetic_for(array.dtype, op)
        if op_type_of(*how) is None:
            raise UsageError(
                f"members have no atomic {op} for {array.dtype}; of floats, they add only float16, "
                "float32 and float64"
            )
        kind, data = Kind.MULTICAST_REDUCE, array.tobytes()
        return self._issuer.start(self._command(kind, group, offset, len(data), *how, data=data))

    def _command(
        self, kind: Kind, group: int | None, offset: int, size: int, *how: Any, data: bytes = b""
    ) -> CommandTransfer:
        issuer, offset = self._issuer, integer(offset, "an offset")
        issuer.check_turn()
        table = issuer.require_groups()
        if not table.has_wire_ids:
            raise UsageError("with IDs beyond 1023, only collectives can use the engines")
        if group is None:
            group = table.group_of(issuer.peers)
        elif not 0 <= integer(group, "a group's number") < len(table.settings.groups):
            raise UsageError(f"the pod's Reduction has no group {group}")
        if not 0 <= offset <= (1 << OFFSET_BITS) - size:
            raise UsageError(
                f"{size} bytes at {offset:#x} do not fit offsets of {OFFSET_BITS} bits"
            )
        if how and offset % how[0].size:
            raise UsageError(
                f"offset {offset:#x} is no multiple of an element's {how[0].size} bytes"
            )
        command = Command(kind, int(group), offset, size, *how)
        return CommandTransfer(issuer.id, table.engine_id, command, data)


def _elements(data: bytes, dtype: np.dtype[Any]) -> Array:
    return np.frombuffer(data, dtype).copy()
