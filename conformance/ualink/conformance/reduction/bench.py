"""The bench for a Switch with an engine. The suite's Accelerators are requesters and members."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from random import Random
from typing import Any

from pyuvm import uvm_component

from ualink.conformance.reduction.commands import CommandGenerator
from ualink.conformance.simulation.job import Job, Step
from ualink.conformance.switch.bench import SwitchBench
from ualink.conformance.switch.routing import Flow
from ualink.conformance.upli.bench import PLAIN
from ualink.protocol.reduction.commands import OFFSET_BITS, Kind
from ualink.protocol.reduction.groups import Group, Member
from ualink.protocol.reduction.numerics import ElementType
from ualink.protocol.reduction.scoreboard import EngineScoreboard
from ualink.protocol.reduction.switch_scoreboard import ReducingSwitchScoreboard
from ualink.protocol.switch import SwitchPort
from ualink.protocol.switch.routing import ENGINE_PORT
from ualink.protocol.upli import Request, Response, Transaction
from ualink.protocol.upli.encodings import ADDRESS_BITS, REGION_BYTES
from ualink.protocol.upli.models import Behaviour

ENGINE = ENGINE_PORT
"""As the end of a flow."""
_TIMEOUT_CHECK_CYCLES = 64
_MOST_GROUPS = 32
_MOST_AT_ONCE = 256


class ReductionBench(SwitchBench):
    def __init__(self, dut: Any, job: Job, test: uvm_component) -> None:
        assert job.design.reduction
        self.facts = job.design.reduction
        self.types = [ElementType[name.upper()] for name in self.facts.types]
        self.groups: dict[int, tuple[Sequence[SwitchPort], Group]] = {}
        """Those written since the last reset, each with the ports of its members."""
        self.kept_back: list[tuple[int, Response]] = []
        """By `silence`, each with its station."""
        self._has_engine = False
        super().__init__(dut, job, test)
        self.commands = CommandGenerator(self.random, self.types)

    async def reset(
        self, behaviour: Behaviour = PLAIN, *, engine: bool = False, **options: Any
    ) -> None:
        """With `engine`, management then gives it an ID, and every station a route to it."""
        self._has_engine = engine
        self.groups.clear()
        await super().reset(behaviour, **options)
        self.commands.max_beats = self.max_beats

    def _more_reset_arguments(self) -> list[str]:
        return ["engine=True"] * self._has_engine

    def _in_reset_now(self, random: Random) -> None:
        self.engine_id = random.randrange(self.id_count) if self._has_engine else None
        for agent in self.agents:
            agent.config.interface = replace(agent.config.interface, engine_id=self.engine_id)

    def _new_scoreboard(self) -> None:
        if self.engine_id is None:
            super()._new_scoreboard()
            return
        design, ledger = self.design, self.verdict.of_design
        slack = design.limits.watchdog_slack_cycles
        self._engine = EngineScoreboard(ledger, self.facts.timeout_cycles, slack, self.types)
        self.scoreboard = ReducingSwitchScoreboard(
            ledger, self.ports, design.table_entries, self.engine_id, self._engine
        )

    async def _after_reset(self, random: Random) -> None:
        await super()._after_reset(random)
        if isinstance(self.scoreboard, ReducingSwitchScoreboard):
            self.ids[ENGINE] = self.scoreboard.engine_id
            await self.call_hook("set_engine_id", self.engine_id)
            for station in range(self.design.stations):
                await self.route_to_engine(station)

    def _end_cycle(self) -> None:
        super()._end_cycle()
        cycle, is_running = self.clocking.cycle, not self.clocking.in_reset
        if self.groups and is_running and not cycle % _TIMEOUT_CHECK_CYCLES:
            self._engine.cycle = cycle
            self._engine.check_timeouts()

    # Management.

    async def route_to_engine(self, station: int, deny: int = 0) -> None:
        assert isinstance(self.scoreboard, ReducingSwitchScoreboard)
        with self._recorder.during(Step("other", f"await bench.route_to_engine{station, deny}")):
            await self.call_hook("route_to_engine", station, self.engine_id, deny)
        self.scoreboard.engine_deny[station] = deny

    async def set_group(
        self,
        number: int,
        members: Sequence[SwitchPort],
        size: int = 1 << OFFSET_BITS,
        atomics: bool = True,
        bases: Sequence[int] = (),
    ) -> None:
        """Bases are random unless given. With no members, the group is removed."""
        regions = ((1 << ADDRESS_BITS) - size) // REGION_BYTES
        bases = bases or [self.random.randint(0, regions) * REGION_BYTES for _ in members]
        entries = [(self.ids[at], at.station, b) for at, b in zip(members, bases, strict=True)]
        ports = ", ".join(f"SwitchPort{tuple(at)}" for at in members)
        call = f"await bench.set_group({number}, [{ports}], {size:#x}, {atomics}, {[*bases]})"
        with self._recorder.during(Step("other", call)):
            await self.call_hook("set_group", number, entries, size, atomics)
        self.groups.pop(number, None)
        if members:
            listed = [Member(member, base) for member, _, base in entries]
            self.groups[number] = members, Group(listed, size, atomics)
        self._engine.set_group(number, self.groups[number][1] if members else None)

    def choose_members(self, most: int = 4) -> list[SwitchPort]:
        """As many as a group can have, up to `most`, in a random order."""
        ports, random = self.switch_ports, self.random
        if not self.facts.members_share_stations:
            ports = [SwitchPort(s, random.randrange(count)) for s, count in enumerate(self.ports)]
        return random.sample(ports, min(most, self.facts.members, len(ports)))

    async def start(self, behaviour: Behaviour = PLAIN, most: int = 4) -> list[SwitchPort]:
        """Reset, and write group 0. Returns its members."""
        await self.reset(behaviour, engine=True)
        await self.set_group(0, members := self.choose_members(most))
        return members

    async def set_random_groups(self) -> None:
        """The first, the last and a few more, of any size and order. The first is the largest."""
        random, count = self.random, self.facts.groups
        numbers = dict.fromkeys([0, count - 1, *random.sample(range(count), min(count, 4))])
        for number in numbers:
            largest = self.choose_members(self.facts.members)
            members = largest[: random.randint(1, len(largest))] if number else largest
            size = REGION_BYTES * random.choice((1, random.randint(1, 1 << 40), 1 << 40))
            await self.set_group(number, members, size)

    async def set_every_group(self) -> None:
        """Or a sample of a large table. All have the same members, each in an order of its own."""
        count, members = self.facts.groups, self.choose_members()
        for number in self.random.sample(range(count), min(count, _MOST_GROUPS)):
            await self.set_group(number, self.random.sample(members, len(members)))

    # Commands.

    def one_command_each(self, kinds: Sequence[Kind] = tuple(Kind)) -> list[Flow]:
        """For every group that is written."""
        return [flow for number in self.groups for flow in self.random_commands(1, [number], kinds)]

    def random_commands(
        self, count: int, groups: Sequence[int] = (), kinds: Sequence[Kind] = tuple(Kind)
    ) -> list[Flow]:
        """From any member, in the first, the last or any region."""
        random, flows = self.random, []
        for _ in range(count):
            members, group = self.groups[number := random.choice(groups or [*self.groups])]
            last = group.size // REGION_BYTES - 1
            region = REGION_BYTES * random.choice((0, last, random.randint(0, last)))
            request = self.commands.any(number, region, kinds)
            request.vc = random.choice(self.vcs)
            flows.append((random.choice(members), ENGINE, request))
        return flows

    def filling(
        self,
        at: SwitchPort,
        groups: Sequence[int],
        turn: int = 0,
        kinds: Sequence[Kind] = tuple(Kind),
    ) -> list[Flow]:
        """The quotas of a station's four ports, all from one. No two turns share an offset."""
        count = min(4 * self.facts.quota, _MOST_AT_ONCE)
        offsets = [REGION_BYTES * (turn * count + n) for n in range(count)]
        commands = [self.commands.any(self.random.choice(groups), n, kinds) for n in offsets]
        return [(at, ENGINE, command) for command in commands]

    async def until_answered(self, transactions: Iterable[Transaction]) -> None:
        """Unlike `drain`, it waits for no member."""
        waiting = list(transactions)

        def are_answered() -> bool:
            while waiting and waiting[-1].response:
                waiting.pop()
            return not waiting

        await self.until(are_answered)
        await self.cycles(1)  # An agent's model hears of a Response before the scoreboard does.

    def silence(self, members: Iterable[SwitchPort]) -> None:
        """These answer unicast traffic alone, and keep their other Responses in `kept_back`."""
        silent = {self.ids[at]: at.station for at in members}

        def answer(request: Request) -> Response | None:
            response = self.device(request)
            if request.src != self.engine_id or request.dst not in silent:
                return response
            self.kept_back.append((silent[request.dst], response))
            return None

        self.answer = answer

    @contextmanager
    def using_up_tags(self, member: SwitchPort) -> Iterator[None]:
        """Meanwhile a command may find no tag left for this member. No engine states its number."""
        self._engine.short_of_tags.add(self.ids[member])
        yield
        self._engine.short_of_tags.clear()

    def release(self, count: int | None = None) -> None:
        """Send so many of the Responses that were kept back, or all."""
        for station, response in self.kept_back[:count]:
            self.respond(station, response)
        del self.kept_back[:count]
