"""All that programs ask of a fabric, and all that a fabric asks of the accelerators."""

from collections import Counter
from collections.abc import Collection, Sequence
from typing import NamedTuple, Protocol

from ualink.emulation.pod import Pod
from ualink.emulation.transfers import Transfer
from ualink.protocol.upli import AddressMap, Request, Response, Window
from ualink.protocol.upli.encodings import BEAT_BYTES
from ualink.protocol.upli.models import Memory, MemoryDevice

RUNTIME_ASI = 1
"""The ReqASI of the address space where barriers meet, so that programs have all of their own."""


class Progress(NamedTuple):
    finished: Sequence[Transfer]
    written: Collection[int]
    """The accelerators whose memory may have changed."""


class Fabric(Protocol):
    """Moves whole transfers, so that a timed fabric need not spend an event on each Request."""

    def submit(self, transfer: Transfer) -> None:
        """Start a transfer of at least one byte. Some later step finishes it, well or badly."""

    def step(self) -> Progress:
        """Move on by one event, however the fabric measures that."""


class _NodeMemory(Memory):
    def first_poisoned(self, addr: int, size: int) -> int | None:
        blocks = range(addr // BEAT_BYTES, -(-(addr + size) // BEAT_BYTES) if size else 0)
        found = [block for block in self._poisoned if block in blocks]
        return max(addr, min(found) * BEAT_BYTES) if found else None


class Node:
    """The state of one accelerator, which outlasts a run and its fabric."""

    def __init__(self, pod: Pod) -> None:
        self.memory = _NodeMemory()
        self.runtime = MemoryDevice()
        self.sent: Counter[int] = Counter()
        """The Requests that left this accelerator, by ReqCmd."""
        self._device = MemoryDevice(
            self.memory, AddressMap((Window(0, pod.memory_bytes),)), pod.atomics
        )

    def serve(self, request: Request) -> Response:
        return self.runtime(request) if request.asi == RUNTIME_ASI else self._device(request)
