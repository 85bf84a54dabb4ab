"""The bench for a design that is a Completer. The suite plays the fabric in front of it."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import partial
from random import Random
from typing import Any

from pyuvm import ConfigDB, uvm_component

from ualink.conformance.simulation.job import Job, Step
from ualink.conformance.upli.agents import AnyAgent, OriginatorAgent
from ualink.conformance.upli.bench import Attempt, Bench
from ualink.conformance.upli.environments import CompleterEnv
from ualink.conformance.upli.recording import source_of
from ualink.conformance.upli.sequences import RequestSequence
from ualink.conformance.upli.traffic import RequestGenerator
from ualink.protocol.upli import Request, Status, Transaction
from ualink.protocol.upli.checks import MemoryScoreboard, Place
from ualink.protocol.upli.encodings import BEAT_BYTES, ID_BITS, REGION_BYTES

SCRATCH_BYTES = 4096


def _step(transaction: Transaction) -> Step | None:
    request = transaction.request
    return None if transaction.sent_at is None else Step("send", source_of(request), str(request))


class CompleterBench(Bench):
    place = Place.DESTINATION

    def __init__(self, dut: Any, job: Job, test: uvm_component) -> None:
        super().__init__(dut, job, test)
        design = job.design
        self._configure_agent("env.agent", design.interfaces[0])
        judge = MemoryScoreboard(self.verdict.of_design, design.address_map, design.atomic_table)
        ConfigDB().set(test, "env.scoreboard", "judge", judge)
        self._env = CompleterEnv("env", test)
        windows = [w for w in design.address_map.windows if w.status == Status.OKAY]
        self.memory = max(windows, key=lambda window: window.size)
        self.scratch = self.memory.base
        """4,096 bytes of memory start here."""
        self._attempts = 0

    @property
    def agent(self) -> OriginatorAgent:
        return self._env.agent

    @property
    def agents(self) -> Sequence[AnyAgent]:
        return [self._env.agent]

    def generator(self, random: Random | None = None) -> RequestGenerator:
        design = self.design
        return RequestGenerator(
            random or self.random, design.commands, design.atomic_table, self.max_beats
        )

    async def send(self, requests: Iterable[Request]) -> list[Transaction]:
        """Queue Requests. Those on a VC that has no credits move to one that has."""
        requests = list(requests)
        longest = max((len(request.data) for request in requests), default=0)
        await self.require(
            longest <= self.max_beats,
            f"the design grants too few OrigData credits for {longest} beats",
        )
        for request in requests:
            if request.vc not in self.vcs:
                request.vc = self.vcs[0]
            if self.accelerator_id is not None:
                request.dst = self.accelerator_id
        sequence = RequestSequence(requests)
        await sequence.start(self.agent.sequencer)
        self._record(*[partial(_step, transaction) for transaction in sequence.transactions])
        return sequence.transactions

    async def complete(self, requests: Iterable[Request]) -> list[Transaction]:
        """Send Requests, and wait until all is quiet."""
        transactions = await self.send(requests)
        await self.drain()
        return transactions

    async def fill(self, addr: int, data: bytes) -> None:
        """Write whole blocks, one Request each: the plainest write there is."""
        blocks = range(0, len(data), BEAT_BYTES)
        await self.complete(
            Request.write_full(addr + at, data[at : at + BEAT_BYTES]) for at in blocks
        )

    async def read_back(self, addr: int, size: int) -> None:
        """Read whole blocks, one Request each, for the scoreboard to judge."""
        await self.complete(
            Request.read(at, BEAT_BYTES) for at in range(addr, addr + size, BEAT_BYTES)
        )

    async def start_traffic(self, count: int, random: Random, vcs: Sequence[int] = ()) -> None:
        generator, vcs = self.generator(random), vcs or self.vcs
        # Few regions, so that reads meet writes; and first whole writes, so that the data is known.
        regions = [self.scratch + REGION_BYTES * n for n in range(min(4 + count // 20, 16))]
        size = BEAT_BYTES * self.max_beats
        requests = [Request.write_full(region, random.randbytes(size)) for region in regions]
        requests += [generator.request(random.choice(regions)) for _ in range(count)]
        sources = [random.getrandbits(ID_BITS) for _ in range(3)]
        dst = random.getrandbits(ID_BITS)
        await self.send(
            replace(request, src=random.choice(sources), dst=dst, vc=random.choice(vcs))
            for request in requests
        )

    async def attempt(self, via: AnyAgent, *, write: bool, beats: int = 1) -> Attempt:
        self._attempts += 1
        addr = self.scratch + self._attempts * REGION_BYTES % SCRATCH_BYTES
        data = self.random.randbytes(beats * BEAT_BYTES)
        request = (
            Request.write(addr, data, port=0) if write else Request.read(addr, len(data), port=0)
        )
        (transaction,) = await self.send([request])

        async def took_effect(first_beat: int) -> bool:
            # Memory need not survive a reset, but only this write can have put these bytes there.
            if not write:
                return False
            await self.reset()
            # A design that has lost a beat may store the later ones at another write's address.
            regions = range(self.scratch, self.scratch + SCRATCH_BYTES, REGION_BYTES)
            reads = await self.complete(Request.read(at, len(data)) for at in regions)
            stored = {beat.data for read in reads if read.response for beat in read.response.data}
            return any(beat.data in stored for beat in request.data[first_beat:])

        return Attempt(lambda: transaction.response is not None, took_effect)

    def _is_busy(self) -> bool:
        model = self._env.agent.model
        return bool(model.open or model.unsent)
