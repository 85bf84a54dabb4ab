"""One rank's part in one collective: its buffers and counters, and the transfers between them."""

from collections.abc import Awaitable, Callable

from ualink.emulation.collectives.arithmetic import Arithmetic
from ualink.emulation.issuer import Issuer
from ualink.emulation.meetings import Team
from ualink.emulation.runtime import COUNTER_BYTES, RUNTIME_ASI, Data
from ualink.emulation.scheduler import Wait
from ualink.emulation.transfers import CommandTransfer, Put, Signal, Transfer
from ualink.protocol.reduction.commands import Command, Kind
from ualink.protocol.reduction.numerics import ElementType, Operation
from ualink.protocol.upli.encodings import REGION_BYTES

_ONE = (1).to_bytes(COUNTER_BYTES, "little")
_COUNTING = Arithmetic(ElementType.UINT64, Operation.ADD)
_UNTYPED = Arithmetic(ElementType.INT32, Operation.ADD)


class Exchange:
    """All ranks allocate alike, so a buffer has the same address in each.

    No address is used twice, and new memory is zero, so a rank may write to one that is not yet
    in the collective. Transfers start when called.
    """

    def __init__(self, issuer: Issuer, team: Team, call: str, *, uses_engine: bool) -> None:
        issuer.check_turn()
        self._issuer, self._id, self._team = issuer, issuer.id, team
        self._runtime, self._send = issuer.node.runtime, issuer.scheduler.send
        self.rank, self.ranks = team.index(issuer.id), len(team)
        self.next = (self.rank + 1) % self.ranks
        if uses_engine:
            table = issuer.require_groups()
            self._engine_id, self._group = table.engine_id, table.group_of(team)
            self.quota_bytes = table.quota_bytes
        self.is_coarse = issuer.scheduler.fabric.skips_time
        """Whether one large piece may stand for many."""
        self._meeting = issuer.scheduler.meetings.enter(issuer.id, team, call)
        self._areas: list[tuple[int, int]] = []
        self.puts_ahead = 0
        """How many may be open when it goes on. Their signals queue behind what it sends next."""
        self._open = self._unsignalled = self._awaited = self._count = 0
        self._failed: Transfer | None = None
        self._counting = Wait(self._has_counted, self._meeting.reason, may_spin=False)

    @property
    def others(self) -> list[int]:
        """From the next rank on, so that all do not turn to the same one at once."""
        return [*range(self.rank + 1, self.ranks), *range(self.rank)]

    def buffers(self, count: int, size: int) -> range:
        """Their addresses. Each starts a region, and the region before it has its counter."""
        stride = (-(-size // REGION_BYTES) + 1) * REGION_BYTES
        first = self._issuer.scheduler.meetings.area(
            self._meeting, len(self._areas), count * stride
        )
        self._areas.append((first, count * stride))
        return range(first + REGION_BYTES, first + REGION_BYTES + count * stride, stride)

    def counter(self) -> int:
        return self.buffers(1, 0)[0] - REGION_BYTES

    def read(self, addr: int, size: int) -> Data:
        return self._runtime.read(addr, size)

    def write(self, addr: int, data: Data) -> None:
        self._runtime.put(addr, data)

    def put(self, rank: int, addr: int, data: Data) -> None:
        """Write to a rank's buffer. Regions are unordered, so count only after the Responses."""
        if data:
            self._open += 1
            self._unsignalled += 1
            self._send(Put(self._id, self._team[rank], addr, data), self._signal_after)
        else:
            self.signal(rank, addr - REGION_BYTES)

    async def take(self, addr: int, size: int) -> Data:
        """What another rank has put."""
        self._awaited, self._count = addr - REGION_BYTES, 1
        await self._counting
        if self._failed:
            raise self._issuer.error_of(self._failed, self._meeting.call)
        return self._runtime.take(addr, size, self._awaited)

    def signal(self, rank: int, counter: int) -> None:
        self._open += 1
        self._send(Signal(self._id, self._team[rank], counter), self._note_end)

    async def until(self, counter: int, count: int) -> None:
        self._awaited, self._count = counter, count
        await self._until(self._has_counted)

    def load_reduce(
        self, addr: int, size: int, how: Arithmetic, *, is_piece: bool = False
    ) -> Callable[[], Awaitable[Data]]:
        """Returns what waits for the result."""
        load = self._command(Kind.LOAD_REDUCE, addr, size, b"", how, stream=is_piece)

        async def result() -> Data:
            await self._until(lambda: load.has_ended or not size)
            return bytes(load.fetched) if isinstance(load.fetched, bytearray) else load.fetched

        return result

    def multicast(self, addr: int, data: Data, *, is_piece: bool = False) -> None:
        self._command(Kind.MULTICAST_STORE, addr, len(data), data, _UNTYPED, stream=2 * is_piece)

    def signal_all(self, counter: int) -> None:
        """Through the engine, so itself too."""
        self._command(Kind.MULTICAST_REDUCE, counter, COUNTER_BYTES, _ONE, _COUNTING)

    async def until_put(self) -> None:
        await self._until(lambda: self._unsignalled <= self.puts_ahead)

    async def fence(self) -> None:
        await self._until(lambda: not self._open)

    async def finish(self) -> None:
        """No other rank may still need this one's buffers."""
        await self.fence()
        for area in self._areas:
            self._runtime.discard(*area)

    def _command(
        self, kind: Kind, addr: int, size: int, data: Data, how: Arithmetic, stream: int = 0
    ) -> Transfer:
        command = Command(kind, self._group, addr, size, how.element_type, how.operation)
        transfer = CommandTransfer(self._id, self._engine_id, command, data)
        transfer.asi, transfer.stream = RUNTIME_ASI, stream
        if size:
            self._open += 1
            self._send(transfer, self._note_end)
        return transfer

    def _signal_after(self, put: Transfer) -> None:
        self._unsignalled -= 1
        if put.fault:
            self._note_end(put)
        else:
            self._send(Signal(self._id, put.dst, put.addr - REGION_BYTES), self._note_end)

    def _note_end(self, transfer: Transfer) -> None:
        self._open -= 1
        if transfer.fault and not self._failed:
            self._failed = transfer

    def _has_counted(self) -> object:
        if self._unsignalled > self.puts_ahead:
            return self._failed
        return self._runtime.count(self._awaited) >= self._count or self._failed

    async def _until(self, condition: Callable[[], object]) -> None:
        if not condition():
            await Wait(lambda: condition() or self._failed, self._meeting.reason, may_spin=False)
        if self._failed:
            raise self._issuer.error_of(self._failed, self._meeting.call)
