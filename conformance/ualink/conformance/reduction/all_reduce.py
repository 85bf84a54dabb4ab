"""An all-reduce of fp32 in the memories of group 0's members, by two algorithms."""

from collections import deque
from dataclasses import replace

import numpy as np

from ualink.conformance.reduction.bench import ENGINE, ReductionBench
from ualink.protocol.reduction.arrays import reduce_runs
from ualink.protocol.reduction.numerics import ElementType, Operation
from ualink.protocol.upli import Request, Response, Transaction
from ualink.protocol.upli.encodings import REGION_BYTES
from ualink.protocol.upli.models import MemoryDevice

_SUM = Operation.ADD, ElementType.FP32


class AllReduce:
    """Each method returns the cycles until every member holds the whole sum.

    Both work 256 bytes at a time. Members add in no time and need no flags, to the ring's gain.
    """

    def __init__(self, bench: ReductionBench, size: int) -> None:
        self._bench, self._size = bench, size
        self._ports, group = bench.groups[0]
        self._members = group.members
        self._devices = {member.id: MemoryDevice() for member in group.members}
        # Small whole numbers add up alike in any order.
        random = np.random.default_rng(bench.random.getrandbits(32))
        self._runs = [
            random.integers(-999, 999, size // 4).astype("<f4").tobytes() for _ in self._ports
        ]
        for member, run in zip(group.members, self._runs, strict=True):
            self._devices[member.id].memory.write(member.base, run)
        self._offsets = range(0, size, REGION_BYTES)
        self._missing = len(self._offsets) * len(self._ports)

    def _owner(self, offset: int) -> int:
        return offset // REGION_BYTES % len(self._ports)

    def _submit(self, rank: int, dst: int, request: Request) -> Transaction:
        at, bench = self._ports[rank], self._bench
        request = replace(request, src=bench.ids[at], dst=dst, port=at.port, vc=bench.vcs[0])
        return bench.ingress[at.station].model.submit(request)

    async def through_engine(self) -> int:
        """Each member loads its share of the sum, and stores it to all."""
        bench, commands, engine = self._bench, self._bench.commands, self._bench.ids[ENGINE]
        waiting = [deque(self._offsets[n :: len(self._ports)]) for n in range(len(self._ports))]
        loading: dict[Transaction, int] = {}

        def load_next(rank: int) -> None:
            if waiting[rank]:
                offset = waiting[rank].popleft()
                request = commands.load(0, offset, REGION_BYTES, ElementType.FP32)
                loading[self._submit(rank, engine, request)] = offset

        def answer(request: Request) -> Response:
            self._missing -= bool(request.data)
            return self._devices[request.dst](request)

        def store_results() -> None:
            for load in [each for each in loading if each.response]:
                assert load.response
                offset, data = loading.pop(load), load.response.bytes_at(0, REGION_BYTES)
                self._submit(self._owner(offset), engine, commands.store(0, offset, data))
                load_next(self._owner(offset))

        for rank in [*range(len(self._ports))] * max(bench.facts.quota // 2, 1):
            load_next(rank)
        bench.answer = answer
        bench.clocking.watchers.append(store_results)
        cycles = await self._finish()
        bench.clocking.watchers.remove(store_results)
        return cycles

    async def by_ring(self) -> int:
        """A piece goes once round the ring to be summed, and once more to be shared."""
        count, members = len(self._ports), self._members
        ranks = {member.id: rank for rank, member in enumerate(members)}

        def pass_on(rank: int, offset: int, data: bytes, hop: int) -> None:
            following = members[(rank + 1) % count]
            write = replace(Request.write_full(following.base + offset, data), metadata=hop)
            self._submit(rank, following.id, write)

        def answer(request: Request) -> Response:
            rank, hop, memory = (
                ranks[request.dst],
                request.metadata,
                self._devices[request.dst].memory,
            )
            own = memory.read(request.addr, REGION_BYTES)
            response = self._devices[request.dst](request)
            data = memory.read(request.addr, REGION_BYTES)
            if hop < count:
                memory.write(request.addr, data := reduce_runs(*_SUM, [data, own]))
            self._missing -= hop >= count - 1
            if hop < 2 * (count - 1):
                pass_on(rank, request.addr - members[rank].base, data, hop + 1)
            return response

        for offset in self._offsets:
            rank = self._owner(offset)
            pass_on(rank, offset, self._runs[rank][offset : offset + REGION_BYTES], 1)
        self._bench.answer = answer
        return await self._finish()

    async def _finish(self) -> int:
        bench, start = self._bench, self._bench.clocking.cycle
        await bench.until(lambda: not self._missing)
        cycles = bench.clocking.cycle - start
        await bench.drain()
        total = reduce_runs(*_SUM, self._runs)
        for member in self._members:
            if self._devices[member.id].memory.read(member.base, self._size) != total:
                await bench.give_up(f"Member {member.id} does not hold the sum, as numpy has it.")
        return cycles
