"""Fills a Completer's buffers to the last credit, while a case stalls its Responses."""

from collections.abc import Callable, Iterable
from dataclasses import replace
from itertools import cycle

from ualink.conformance.upli.completer_bench import SCRATCH_BYTES, CompleterBench
from ualink.protocol.upli import ORIG_DATA, REQ, Request, Transaction
from ualink.protocol.upli.encodings import BEAT_BYTES, REGION_BYTES

Maker = Callable[[int], Request]
"""Makes a Request that has at most so many data beats."""

_MOST_ON_A_PORT = 256
_REFUND_PATIENCE = 24


class Backlog:
    def __init__(
        self, bench: CompleterBench, ports: Iterable[int], size: int = SCRATCH_BYTES
    ) -> None:
        """Its Requests go round the first `size` bytes of the bench's scratch memory."""
        self._bench, self._ports = bench, list(ports)
        self._regions = cycle(range(bench.scratch, bench.scratch + size, REGION_BYTES))
        self.sent: list[Transaction] = []

    def read(self, _: int) -> Request:
        first = self._bench.random.randrange(REGION_BYTES // BEAT_BYTES) * BEAT_BYTES
        return Request.read(next(self._regions) + first, REGION_BYTES - first)

    def write(self, beats: int) -> Request:
        return Request.write(next(self._regions), self._bench.random.randbytes(beats * BEAT_BYTES))

    def short_write(self, _: int) -> Request:
        return self.write(1)

    def anything(self, beats: int) -> Request:
        return replace(self._bench.generator(), max_beats=beats).request(next(self._regions))

    async def fill(self, make: Maker) -> None:
        """Send on whichever VC can pay, until none can. A fixed order would stop at the first."""
        bench, brings_data = self._bench, bool(make(1).data)

        def offers() -> list[tuple[int, int, int]]:
            return [offer for port in self._ports if (offer := self._offer(port, brings_data))]

        for _ in range(_MOST_ON_A_PORT):
            if not await bench.within(offers, _REFUND_PATIENCE):
                return
            requests = [replace(make(beats), port=port, vc=vc) for port, vc, beats in offers()]
            self.sent += await bench.send(requests)
            if not await bench.within(lambda: not bench.agent.model.unsent, _REFUND_PATIENCE):
                return
            await bench.cycles(2)  # The checker charges a beat after the model has sent it.

    def _offer(self, port: int, brings_data: bool) -> tuple[int, int, int] | None:
        """The port, a VC that can pay for a Request, and the beats that this may have."""
        credits = self._bench.agent.checker.credits
        vcs = [vc for vc in self._bench.vcs if credits(REQ).held(port, vc) > 0]
        held, vc = max(((credits(ORIG_DATA).held(port, vc), vc) for vc in vcs), default=(0, 0))
        if not vcs or (brings_data and held <= 0):
            return None
        return port, vc, max(min(held, self._bench.max_beats), 1)

    async def queue(self, make: Maker, count: int) -> list[Transaction]:
        """So many more on each port, which go when there are credits."""
        bench, vcs = self._bench, self._bench.vcs
        return await bench.send(
            replace(make(bench.max_beats), port=port, vc=vcs[n % len(vcs)])
            for n in range(count)
            for port in self._ports
        )
