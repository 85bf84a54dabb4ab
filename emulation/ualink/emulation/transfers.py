"""One operation of a program, of any size, and the Requests that carry it out."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import NamedTuple

from ualink.emulation.runtime import COUNTER_BYTES, RUNTIME_ASI, Data
from ualink.protocol.reduction.commands import Command, Kind
from ualink.protocol.upli import Request, Response
from ualink.protocol.upli.encodings import (
    ATOMIC_NR,
    ATOMIC_R,
    BEAT_BYTES,
    READ,
    REGION_BYTES,
    WRITE,
)


class Part(NamedTuple):
    """A Request, with no tag or port yet, and the bytes of its transfer that it covers."""

    request: Request
    addr: int
    size: int


class Fault(NamedTuple):
    addr: int
    status: int
    poisoned: bool


class Transfer:
    """A read, unless a subclass says otherwise. The fabric fills in `fetched` and `fault`.

    Millions are made, so what most have in common stays in the class.
    """

    name = "read"
    cmd: int = READ
    """A Write becomes a WriteFull where it can."""
    block = REGION_BYTES
    """One Request covers at most so many aligned bytes."""
    asi = 0
    stream = 0
    """For a piece of an in-switch all-reduce, 1 if it loads and 2 if it stores."""
    fetched: bytearray | Data = b""
    """What it has brought back. A fabric of Requests needs a bytearray of its size."""
    fault: Fault | None = None
    has_ended = False
    on_end: Callable[["Transfer"], None] | None = None

    def __init__(self, src: int, dst: int, addr: int, size: int) -> None:
        self.src, self.dst, self.addr, self.size = src, dst, addr, size

    @property
    def sent(self) -> tuple[Data, ...]:
        """The data or the operands."""
        return ()

    def parts(self) -> Iterator[Part]:
        addr, end = self.addr, self.addr + self.size
        while addr < end:
            size = min(end - addr, self.block - addr % self.block)
            request = self._request(addr, size)
            request.src, request.dst, request.asi = self.src, self.dst, self.asi
            yield Part(request, addr, size)
            addr += size

    def complete(self, part: Part, response: Response) -> None:
        _, addr, size = part
        if response.status or response.poisoned:
            if self.fault is None or addr < self.fault.addr:
                self.fault = Fault(addr, response.status, response.poisoned)
        elif response.data:
            if not isinstance(self.fetched, bytearray):
                self.fetched = bytearray(self.size)
            start = addr - self.addr
            self.fetched[start : start + size] = response.bytes_at(addr, size)

    def _request(self, addr: int, size: int) -> Request:
        return Request.read(addr, size)

    def _piece(self, data: Data, addr: int, size: int) -> bytes:
        return bytes(data[addr - self.addr : addr - self.addr + size])

    def __str__(self) -> str:
        return f"{self.name} of {self.size} B at {self.addr:#x} on accelerator {self.dst}"


class PartsLeft:
    """For a fabric of Requests: tells when the last part of a transfer has been answered."""

    def __init__(self) -> None:
        self._counts: dict[Transfer, int] = {}
        self.finished: list[Transfer] = []

    def split(self, transfer: Transfer) -> list[Part]:
        parts = list(transfer.parts())
        self._counts[transfer] = len(parts)
        return parts

    def complete(self, transfer: Transfer, part: Part, response: Response) -> None:
        transfer.complete(part, response)
        self._counts[transfer] -= 1
        if not self._counts[transfer]:
            del self._counts[transfer]
            self.finished.append(transfer)

    def take_finished(self) -> list[Transfer]:
        finished, self.finished = self.finished, []
        return finished


class WriteTransfer(Transfer):
    name, cmd = "write", WRITE

    def __init__(self, src: int, dst: int, addr: int, data: Data) -> None:
        self.src, self.dst, self.addr, self.size, self.data = src, dst, addr, len(data), data

    @property
    def sent(self) -> tuple[Data, ...]:
        return (self.data,)

    def _request(self, addr: int, size: int) -> Request:
        build = Request.write if addr % BEAT_BYTES or size % BEAT_BYTES else Request.write_full
        return build(addr, self._piece(self.data, addr, size))


class AtomicTransfer(Transfer):
    def __init__(
        self,
        name: str,
        ends: tuple[int, int],
        addr: int,
        op_type: int,
        element_bytes: int,
        operands: tuple[bytes, ...],
        *,
        fetch: bool,
    ) -> None:
        """`operands` is one or two runs of little-endian elements."""
        super().__init__(*ends, addr, len(operands[0]))
        self.name, self.cmd = name, ATOMIC_R if fetch else ATOMIC_NR
        self.op_type, self.element_bytes, self.operands = op_type, element_bytes, operands
        # All operands share one beat, so two of them reach half as much memory (2.8).
        self.block = BEAT_BYTES // len(operands)

    @property
    def sent(self) -> tuple[Data, ...]:
        return self.operands

    def _request(self, addr: int, size: int) -> Request:
        width, returns = self.element_bytes, self.cmd == ATOMIC_R
        first, *second = (unpack(self._piece(run, addr, size), width) for run in self.operands)
        return Request.atomic(self.op_type, addr, width, first, *second, returns=returns)


class CommandTransfer(Transfer):
    """To the reduction engine. Its address is an offset in the group."""

    def __init__(self, src: int, engine_id: int, command: Command, data: Data = b"") -> None:
        """The command may be of any size."""
        super().__init__(src, engine_id, command.offset, command.size)
        self.command, self.data = command, data
        self.name, self.cmd = f"{command.kind} in group {command.group}", command.kind
        self.block = BEAT_BYTES if command.kind is Kind.MULTICAST_REDUCE else REGION_BYTES

    @property
    def sent(self) -> tuple[Data, ...]:
        return (self.data,)

    def _request(self, addr: int, size: int) -> Request:
        data = self._piece(self.data, addr, size)
        return replace(self.command, offset=addr, size=size, data=data).request()

    def __str__(self) -> str:
        command = self.command
        return f"{command.kind} of {self.size} B at {self.addr:#x} of group {command.group}"


class Put(WriteTransfer):
    """Into a buffer of a collective."""

    asi = RUNTIME_ASI


class Signal(Transfer):
    """Adds one to a counter of a collective."""

    name, cmd, block, asi = "signal", ATOMIC_NR, BEAT_BYTES, RUNTIME_ASI
    size = COUNTER_BYTES

    def __init__(self, src: int, dst: int, addr: int) -> None:
        self.src, self.dst, self.addr = src, dst, addr

    def _request(self, addr: int, size: int) -> Request:
        return Request.atomic(0, addr, COUNTER_BYTES, [1], returns=False)


class BarrierSignal(WriteTransfer):
    """Sets a counter of the plain barrier."""

    name, asi = "barrier signal", RUNTIME_ASI


def unpack(data: bytes, element_bytes: int) -> list[int]:
    return [
        int.from_bytes(data[start : start + element_bytes], "little")
        for start in range(0, len(data), element_bytes)
    ]
