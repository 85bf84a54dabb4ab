"""The bench for the core of a Switch. The suite plays an Accelerator at every port."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import partial
from random import Random
from typing import Any

from pyuvm import ConfigDB, uvm_component, uvm_sequencer

from ualink.conformance.simulation.job import Job, Step
from ualink.conformance.switch.environment import SwitchEnv
from ualink.conformance.switch.routing import Flow, Routing
from ualink.conformance.upli.agents import AnyAgent, CompleterAgent, OriginatorAgent
from ualink.conformance.upli.bench import Attempt, Bench
from ualink.conformance.upli.recording import source_of
from ualink.protocol.reduction.commands import command_of
from ualink.protocol.switch import SwitchPort
from ualink.protocol.switch.routing import ENGINE_PORT
from ualink.protocol.switch.scoreboard import SwitchScoreboard
from ualink.protocol.upli import DEFAULT_ATOMICS, RD_RSP, Request, Response, Side, Transaction
from ualink.protocol.upli.checks import Place
from ualink.protocol.upli.signals import SENT_BY, VLD, AnyChannel

_VALIDS = {side: sum(VLD << channel.lsb for channel in SENT_BY[side]) for side in Side}


def _step(at: SwitchPort, to: SwitchPort, transaction: Transaction) -> Step | None:
    if transaction.sent_at is None:
        return None
    ends = [f"SwitchPort({end.station}, {end.port})" for end in (at, to)]
    request = source_of(transaction.request, "src", "dst", "port")
    what = (to == ENGINE_PORT and command_of(transaction.request)) or transaction.request
    return Step("send", f"({', '.join(ends)}, {request})", f"{at} to {to}: {what}")


class SwitchBench(Routing, Bench):
    place = Place.SWITCH

    def __init__(self, dut: Any, job: Job, test: uvm_component) -> None:
        super().__init__(dut, job, test)
        self.answer, self.ids, self.arrivals = self.device, {}, []
        self._is_configured = True
        for interface in job.design.interfaces:
            config = self._configure_agent(f"env.{interface.name}", interface)
            operands = {op: operation.operands for op, operation in DEFAULT_ATOMICS.items()}
            config.interface = replace(config.interface, atomic_operands=operands)
            config.device = self._answer
        ConfigDB().set(test, "env*", "stations", job.design.stations)
        self._env = SwitchEnv("env", test)
        self.clocking.watchers.append(self._end_cycle)
        self._new_scoreboard()

    def _new_scoreboard(self) -> None:
        design = self.design
        self.scoreboard = SwitchScoreboard(self.verdict.of_design, self.ports, design.table_entries)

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

    def _sequencer(self, station: int) -> uvm_sequencer:
        return self.ingress[station].sequencer

    async def _after_reset(self, random: Random) -> None:
        self._new_scoreboard()
        self.scoreboard.encrypted = self.ingress[0].config.interface.encrypted
        self._give_ids(random)
        self._is_configured = False

    async def _configure_once(self) -> None:
        """Routes take longer than the handshake, in which a case may have a part to play first."""
        if not (self._is_configured or self._in_reset):
            self._is_configured = True
            await self._configure_switch()

    async def connect(self) -> None:
        await self._configure_once()
        await super().connect()

    async def call_hook(self, name: str, *arguments: object, **named: object) -> Any:
        await self._configure_once()
        return await super().call_hook(name, *arguments, **named)

    async def send_to_ids(self, entries: Iterable[tuple[SwitchPort, Request]]) -> list[Transaction]:
        await self._configure_once()
        return await super().send_to_ids(entries)

    def respond(self, station: int, response: Response) -> None:
        self.egress[station].model.respond(response)

    async def send(self, flows: Iterable[Flow]) -> list[Transaction]:
        flows = list(flows)
        sent = await super().send(flows)
        for (at, to, _), transaction in zip(flows, sent, strict=True):
            self._record(partial(_step, at, to, transaction))
        return sent

    async def complete(self, flows: Iterable[Flow]) -> list[Transaction]:
        transactions = await self.send(flows)
        await self.drain()
        return transactions

    def sender(self, channel: AnyChannel, station: int) -> AnyAgent:
        """The agent that drives this channel into the station."""
        return self.agents_on(channel.sender)[station]

    def receiver(self, channel: AnyChannel, station: int) -> AnyAgent:
        """The agent that takes this channel from the station."""
        return self.agents_on(channel.sender.peer)[station]

    def flow_through(
        self, channel: AnyChannel, at: SwitchPort, peer: SwitchPort, beats: int
    ) -> Flow:
        """One with a beat that enters at `at` on this channel."""
        request = (self.read if channel is RD_RSP else self.write)(beats)
        request.vc = self.random.choice(self.vcs)
        return (at, peer, request) if channel.sender is Side.ORIGINATOR else (peer, at, request)

    async def drain_with_losses(self) -> None:
        """As `drain`, where denied routes leave Requests unanswered."""
        await self.until(lambda: not self.is_moving)
        await self.quiet()
        await self.until(lambda: not self.is_moving)
        for agent in self.ingress:
            agent.model.abandon()
            agent.checker.forget_open_requests()
        await self.drain()

    async def start_traffic(self, count: int, random: Random, vcs: Sequence[int] = ()) -> None:
        await self.send(self.random_flows(count + count * len(self.switch_ports) // 8, random, vcs))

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
