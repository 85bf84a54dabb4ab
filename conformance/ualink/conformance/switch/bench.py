"""The bench for the core of a Switch. The suite plays an Accelerator at every port."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import partial
from random import Random
from typing import Any

from pyuvm import ConfigDB, uvm_component

from ualink.conformance.simulation.job import Job, Step
from ualink.conformance.switch.environment import SwitchEnv
from ualink.conformance.upli.agents import AnyAgent, CompleterAgent, OriginatorAgent
from ualink.conformance.upli.bench import Attempt, Bench
from ualink.conformance.upli.recording import source_of
from ualink.conformance.upli.sequences import RequestSequence
from ualink.conformance.upli.traffic import RequestGenerator
from ualink.protocol.switch import Route, SwitchPort, SwitchScoreboard
from ualink.protocol.upli import DEFAULT_ATOMICS, Request, Response, Side, Transaction
from ualink.protocol.upli.checks import Place
from ualink.protocol.upli.encodings import ADDRESS_BITS, BEAT_BYTES, MEMORY_COMMANDS, REGION_BYTES
from ualink.protocol.upli.models.completer import Device
from ualink.protocol.upli.signals import SENT_BY, VLD

Flow = tuple[SwitchPort, SwitchPort, Request]
"""A Request, with the port where it is to enter and the port whose Accelerator it is for."""

_VALIDS = {side: sum(VLD << channel.lsb for channel in SENT_BY[side]) for side in Side}


def _step(at: SwitchPort, to: SwitchPort, transaction: Transaction) -> Step | None:
    if transaction.sent_at is None:
        return None
    ends = [f"SwitchPort({end.station}, {end.port})" for end in (at, to)]
    request = source_of(transaction.request, "src", "dst", "port")
    return Step("send", f"({', '.join(ends)}, {request})", f"{at} to {to}: {transaction.request}")


class SwitchBench(Bench):
    place = Place.SWITCH

    def __init__(self, dut: Any, job: Job, test: uvm_component) -> None:
        super().__init__(dut, job, test)
        self.answer: Device = self.device
        """Stands in front of `device`, for a case that wants other answers or none."""
        self.routes_after_reset = True
        """Whether a reset is followed by routes from every port to every port."""
        self.ids: dict[SwitchPort, int] = {}
        self.arrivals: list[Request] = []
        """Since the last reset, each Request that has left the Switch whole, in order."""
        for interface in job.design.interfaces:
            config = self._configure_agent(f"env.{interface.name}", interface)
            operands = {op: operation.operands for op, operation in DEFAULT_ATOMICS.items()}
            config.interface = replace(config.interface, atomic_operands=operands)
            config.device = self._answer
        ConfigDB().set(test, "env*", "stations", job.design.stations)
        self._env = SwitchEnv("env", test)
        self.clocking.watchers.append(self._end_cycle)
        self._new_scoreboard()

    def _answer(self, request: Request) -> Response | None:
        self.arrivals.append(request)
        return self.answer(request)

    def _new_scoreboard(self) -> None:
        design = self.design
        self.scoreboard = SwitchScoreboard(self.verdict.of_design, self.ports, design.table_entries)
        self.scoreboard.strict = design.ordering == "strict"

    def _end_cycle(self) -> None:
        self._env.scoreboard.judge = self.scoreboard
        self._env.scoreboard.end_cycle(self.clocking.cycle)

    @property
    def ingress(self) -> Sequence[OriginatorAgent]:
        return self._env.ingress

    @property
    def egress(self) -> Sequence[CompleterAgent]:
        return self._env.egress

    @property
    def agents(self) -> Sequence[AnyAgent]:
        return [*self._env.ingress, *self._env.egress]

    @property
    def switch_ports(self) -> list[SwitchPort]:
        return [SwitchPort(s, port) for s, ports in enumerate(self.ports) for port in range(ports)]

    async def _after_reset(self, random: Random) -> None:
        self._new_scoreboard()
        self.arrivals.clear()
        ports = self.switch_ports
        ids = random.sample(range(self.design.table_entries), len(ports))
        self.ids = dict(zip(ports, ids, strict=True))
        if self.has_hook("set_strict"):
            await self.set_strict(False)
        for station in range(self.design.stations) if self.routes_after_reset else ():
            for port, accelerator_id in self.ids.items():
                await self.set_route(station, accelerator_id, port)

    async def set_route(self, station: int, dst: int, egress: SwitchPort, deny: int = 0) -> None:
        await self.call_hook("set_route", station, dst, *egress, deny)
        self.scoreboard.tables[station][dst] = Route(egress, deny)

    async def set_strict(self, strict: bool) -> None:
        await self.call_hook("set_strict", strict)
        self.scoreboard.strict = strict

    async def send(self, flows: Iterable[Flow]) -> list[Transaction]:
        """Queue Requests from the Accelerator at one port to the Accelerator at another."""
        flows = list(flows)
        sent = await self.send_to_ids(
            (at, replace(each, dst=self.ids[to])) for at, to, each in flows
        )
        for (at, to, _), transaction in zip(flows, sent, strict=True):
            self._record(partial(_step, at, to, transaction))
        return sent

    async def send_to_ids(self, entries: Iterable[tuple[SwitchPort, Request]]) -> list[Transaction]:
        """Queue Requests with the destination IDs that they have."""
        transactions = []
        for at, request in entries:
            beats = len(request.data)
            await self.require(
                beats <= self.max_beats,
                f"the design grants too few OrigData credits for {beats} beats",
            )
            vc = request.vc if request.vc in self.vcs else self.vcs[0]
            sequence = RequestSequence([replace(request, src=self.ids[at], port=at.port, vc=vc)])
            await sequence.start(self.ingress[at.station].sequencer)
            transactions += sequence.transactions
        return transactions

    async def complete(self, flows: Iterable[Flow]) -> list[Transaction]:
        transactions = await self.send(flows)
        await self.drain()
        return transactions

    async def drain_with_losses(self) -> None:
        """As `drain`, where denied routes leave Requests unanswered."""
        await self.until(lambda: not self.is_moving)
        await self.quiet()
        await self.until(lambda: not self.is_moving)
        for agent in self.ingress:
            agent.model.abandon()
            agent.checker.forget_open_requests()
        await self.drain()

    def region(self) -> int:
        return self.random.getrandbits(ADDRESS_BITS) & -REGION_BYTES

    def read(self, beats: int = 1, vc: int = 0) -> Request:
        return Request.read(self.region(), beats * BEAT_BYTES, vc=vc)

    def write(self, beats: int = 1, vc: int = 0) -> Request:
        return Request.write(self.region(), self.random.randbytes(beats * BEAT_BYTES), vc=vc)

    def generator(self, random: Random | None = None, *others: str) -> RequestGenerator:
        commands = "atomic", "nop", "key-roll", *others
        return RequestGenerator(random or self.random, commands, DEFAULT_ATOMICS, self.max_beats)

    async def start_traffic(self, count: int, random: Random, vcs: Sequence[int] = ()) -> None:
        generator, ports = self.generator(random), self.switch_ports
        regions = [random.getrandbits(ADDRESS_BITS) & -REGION_BYTES for _ in range(6)]
        flows = []
        for _ in range(count + count * len(ports) // 8):
            request = generator.request(random.choice(regions))
            request.vc = random.choice(vcs or self.vcs)
            if request.cmd in MEMORY_COMMANDS:
                request.asi, request.metadata = random.getrandbits(2), random.getrandbits(8)
            at, to = random.sample(ports, 2)
            flows.append((at, to, request))
        await self.send(flows)

    async def attempt(self, via: AnyAgent, *, write: bool, beats: int = 1) -> Attempt:
        here, there = SwitchPort(0), SwitchPort(1)
        assert via in (self.ingress[0], self.egress[0])
        at, to = (here, there) if via.side is Side.ORIGINATOR else (there, here)
        request = self.write(beats) if write else self.read(beats)
        (transaction,) = await self.send([(at, to, request)])

        async def took_effect(first_beat: int) -> bool:
            if via.side is Side.COMPLETER:
                return transaction.response is not None
            under_way = [t.request for t in self.egress[to.station].checker.open_transactions]
            left = [seen for seen in (*self.arrivals, *under_way) if seen.addr == request.addr]
            # A Switch that forwards a burst as it comes can only finish it with poison.
            return any(
                not write or any(not beat.poisoned for beat in seen.data[first_beat:])
                for seen in left
            )

        return Attempt(lambda: transaction.response is not None, took_effect)

    def expect_drop_mode(self, agent: AnyAgent) -> None:
        self.scoreboard.enter_drop_mode(self.agents.index(agent) % self.design.stations)
        for each in self.agents:
            each.checker.lapsed = True

    @property
    def is_moving(self) -> bool:
        """Whether any beat has yet to enter the Switch, or to leave it."""
        agents = self.agents
        on_the_pins = any(a.config.bus[a.side].pins & _VALIDS[a.side] for a in agents)
        return on_the_pins or any(a.model.unsent for a in agents) or bool(self.scoreboard.owed)

    def _is_busy(self) -> bool:
        return any(agent.model.open for agent in self._env.ingress) or self.is_moving

    def _time_is_up(self) -> None:
        self.scoreboard.time_is_up()
