"""What the benches of every Switch share: an Accelerator at each port, and routes between them."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence
from dataclasses import replace
from random import Random

from pyuvm import uvm_sequencer

from ualink.conformance.simulation.testbench import Testbench
from ualink.conformance.upli.sequences import RequestSequence
from ualink.conformance.upli.traffic import RequestGenerator
from ualink.protocol.switch import Route, SwitchPort
from ualink.protocol.switch.scoreboard import SwitchScoreboard
from ualink.protocol.upli import DEFAULT_ATOMICS, Request, Response, Transaction
from ualink.protocol.upli.encodings import ADDRESS_BITS, BEAT_BYTES, MEMORY_COMMANDS, REGION_BYTES
from ualink.protocol.upli.models.completer import Device
from ualink.protocol.wording import counted

Flow = tuple[SwitchPort, SwitchPort, Request]
"""A Request, with the port where it is to enter and the port whose Accelerator it is for."""


class Routing(Testbench, ABC):
    ports: list[int]
    vcs: Sequence[int]
    max_beats: int
    scoreboard: SwitchScoreboard
    ids: dict[SwitchPort, int]
    answer: Device
    """Stands in front of `device`, for a case that wants other answers or none."""
    arrivals: list[Request]
    """Since the last reset, each Request that has left the Switch whole, in order."""
    engine_id: int | None = None
    """Of the reduction engine, while a case uses one."""
    routes_after_reset = True
    """Whether a reset is followed by routes from every port to every port."""

    @abstractmethod
    def _sequencer(self, station: int) -> uvm_sequencer: ...

    @abstractmethod
    def respond(self, station: int, response: Response) -> None:
        """One that `answer` has kept back."""

    @property
    def id_count(self) -> int:
        """How many IDs the design can route and carry."""
        return self.design.table_entries

    @property
    def switch_ports(self) -> list[SwitchPort]:
        return [SwitchPort(s, port) for s, ports in enumerate(self.ports) for port in range(ports)]

    def _answer(self, request: Request) -> Response | None:
        self.arrivals.append(request)
        return self.answer(request)

    async def _open_routes(self, random: Random) -> None:
        self._give_ids(random)
        await self._configure_switch()

    def _give_ids(self, random: Random) -> None:
        self.arrivals.clear()
        ports, free = self.switch_ports, [n for n in range(self.id_count) if n != self.engine_id]
        self.ids = dict(zip(ports, random.sample(free, len(ports)), strict=True))
        self.scoreboard.strict = self.design.ordering == "strict"

    async def _configure_switch(self) -> None:
        if self.has_hook("set_strict"):
            await self.set_strict(False)
        for station in range(self.design.stations) if self.routes_after_reset else ():
            for port in self.switch_ports:
                await self.set_route(station, self.ids[port], port)

    async def set_route(self, station: int, dst: int, egress: SwitchPort, deny: int = 0) -> None:
        await self.call_hook("set_route", station, dst, *egress, deny)
        self.scoreboard.tables[station][dst] = Route(egress, deny)

    async def set_strict(self, strict: bool) -> None:
        await self.call_hook("set_strict", strict)
        self.scoreboard.strict = strict

    async def flags(self, station: int) -> set[str]:
        """Those that management sees there. Empty without the hook `status`."""
        return set(await self.call_hook("status", station)) if self.has_hook("status") else set()

    async def stations_with(self, flag: str) -> list[int]:
        return [n for n in range(self.design.stations) if flag in await self.flags(n)]

    async def expect_no_flag(self, rule: str, flag: str) -> None:
        """Only before the flag's first cause in a case, since a log may outlive a reset."""
        if self.has_hook("status"):
            stations = await self.stations_with(flag)
            expected = f"the flag {flag} low until there is cause, so that it can tell of one"
            self.expect(rule, not stations, expected, f"it is set at stations {stations}")

    def ports_of(self, station: int) -> list[SwitchPort]:
        """Station numbers wrap, so that a case can go round them."""
        return [at for at in self.switch_ports if at.station == station % self.design.stations]

    async def send(self, flows: Iterable[Flow]) -> list[Transaction]:
        """Queue Requests from the Accelerator at one port to the Accelerator at another."""
        return await self.send_to_ids((at, replace(r, dst=self.ids[to])) for at, to, r in flows)

    async def send_to_ids(self, entries: Iterable[tuple[SwitchPort, Request]]) -> list[Transaction]:
        """Queue Requests with the destination IDs that they have."""
        transactions = []
        for at, request in entries:
            beats = len(request.data)
            await self.require(
                beats <= self.max_beats,
                f"the design grants too few data credits for {counted(beats, 'beat')}",
            )
            vc = request.vc if request.vc in self.vcs else self.vcs[0]
            sequence = RequestSequence([replace(request, src=self.ids[at], port=at.port, vc=vc)])
            await sequence.start(self._sequencer(at.station))
            transactions += sequence.transactions
        return transactions

    def region(self) -> int:
        return self.random.getrandbits(ADDRESS_BITS) & -REGION_BYTES

    def read(self, beats: int = 1, vc: int = 0) -> Request:
        return Request.read(self.region(), beats * BEAT_BYTES, vc=vc)

    def write(self, beats: int = 1, vc: int = 0) -> Request:
        return Request.write(self.region(), self.random.randbytes(beats * BEAT_BYTES), vc=vc)

    def mixed(self, at: SwitchPort, to: SwitchPort, count: int) -> list[Flow]:
        """Reads and writes in turn, of any length."""
        makers, random = (self.read, self.write), self.random
        return [(at, to, makers[n % 2](random.randint(1, self.max_beats))) for n in range(count)]

    def generator(self, random: Random | None = None, *others: str) -> RequestGenerator:
        commands = "atomic", "nop", "key-roll", *others
        return RequestGenerator(random or self.random, commands, DEFAULT_ATOMICS, self.max_beats)

    def random_flows(
        self, count: int, random: Random, vcs: Sequence[int] = (), among: Sequence[SwitchPort] = ()
    ) -> list[Flow]:
        generator, ports = self.generator(random), among or self.switch_ports
        regions = [random.getrandbits(ADDRESS_BITS) & -REGION_BYTES for _ in range(6)]
        flows = []
        for _ in range(count):
            request = generator.request(random.choice(regions))
            request.vc = random.choice(vcs or self.vcs)
            if request.cmd in MEMORY_COMMANDS:
                request.asi, request.metadata = random.getrandbits(2), random.getrandbits(8)
            at, to = random.sample(ports, 2)
            flows.append((at, to, request))
        return flows
