"""Three copies of a security block. Cases know them by number, and the fabric by ID."""

from collections import defaultdict, deque
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from random import Random
from typing import Any

from pyuvm import uvm_component

from ualink.binding.description import CIPHERTEXT_TABLES
from ualink.conformance.security.environment import BlockEnv
from ualink.conformance.security.fabric import Fabric, Path
from ualink.conformance.security.software import Plan, Software, new_plan
from ualink.conformance.simulation.job import Job, Outcome
from ualink.conformance.upli.agents import AnyAgent
from ualink.conformance.upli.bench import PLAIN, Bench
from ualink.conformance.upli.traffic import RequestGenerator
from ualink.protocol.rules import all_rules
from ualink.protocol.security.checks.diagnosis import AAD_RULES
from ualink.protocol.security.checks.exact import PROFILE_RULES
from ualink.protocol.security.checks.scoreboard import SecurityScoreboard
from ualink.protocol.security.profile_files import load_profile
from ualink.protocol.security.terms import Mode, Stream, is_isolate, rolled_by, stream_of
from ualink.protocol.tl.transfers import ResponsePart, Transfer
from ualink.protocol.upli import Request, Response, Transaction
from ualink.protocol.upli.checks import Place
from ualink.protocol.upli.encodings import ADDRESS_BITS, REGION_BYTES
from ualink.protocol.upli.models import Behaviour
from ualink.protocol.upli.models.completer import response_beats
from ualink.protocol.upli.signals import RdRspBeat

A, B, C = range(3)
NAMES = "ABC"
_COMMANDS = "atomic", "nop", "vendor"
_TAG_RULES = "SEC.auth-tag-value", "SEC.aad-orig-data", *AAD_RULES


class SecurityBench(Bench):
    place = Place.SOURCE

    def __init__(self, dut: Any, job: Job, test: uvm_component) -> None:
        super().__init__(dut, job, test)
        self.facts = facts = job.design.security
        self.profile = load_profile(facts.profile) if facts.profile else None
        self.strongest_mode = self.mode = Mode.INTEGRITY if facts.integrity else Mode.ENCRYPTION
        self.ids: Sequence[int] = range(len(NAMES))
        self.patience = job.design.limits.stall_cycles
        """After so many quiet cycles, what has not come is taken never to come."""
        self.holds_responses: set[int] = set()
        """The blocks whose Completers put their Responses in `stock`."""
        self._envs = [BlockEnv(name, test) for name in NAMES]
        self._plan: Plan = {}
        self._start_afresh(Random(0))
        for interface in self._interfaces:
            name, table = NAMES[interface.copy], interface.table
            config = self._configure_agent(f"{name}.{table}", interface)
            place = Place.DESTINATION if table in ("ingress", "completer") else Place.SOURCE
            config.interface = replace(config.interface, name=f"{name} {table}", place=place)
            answer = partial(self._answer, interface.copy)
            config.device = answer if table == "completer" else lambda sealed: None
        self.clocking.watchers.append(self._end_cycle)
        if not self.profile:
            self.not_applicable("the description names no security.profile", *PROFILE_RULES)
        if not facts.integrity:
            self.not_applicable("the design has encryption alone", *_TAG_RULES)

    def _start_afresh(self, random: Random) -> None:
        self.scoreboard = SecurityScoreboard(self.verdict.of_design, self.mode, self.profile)
        self.fabric = Fabric(Random(random.getrandbits(32)))
        self.software = Software(self.call_hook_of, self.ids, self._plan, self.scoreboard)
        self.sent: dict[Path, list[Transfer]] = defaultdict(list)
        """All ciphertext since the reset, KeyRollMSGs included."""
        self.released: dict[tuple[int, Stream], list[Transfer]] = defaultdict(list)
        """All plaintext, by the block that let it out."""
        self.stock: dict[Path, deque[Response]] = defaultdict(deque)
        self._unanswered: dict[int, list[Transaction]] = defaultdict(list)
        self._is_disturbed = False
        self._key_rolls: set[tuple[int, int, int]] = set()
        self.holds_responses.clear()

    @property
    def agents(self) -> Sequence[AnyAgent]:
        return [agent for env in self._envs for agent in env.agents]

    def plan(self, blocks: int = 2) -> Plan:
        """Fresh keys between the first so many, which never expire."""
        return new_plan(self.random, blocks)

    async def start(
        self,
        plan: Plan | None = None,
        *,
        mode: Mode | None = None,
        behaviour: Behaviour = PLAIN,
        ids: Sequence[int] = (),
        set_up: bool = True,
    ) -> None:
        """Reset every block, and have `software` set them up."""
        if self.clocking.cycle > 0:
            await self._wind_down()
        self.mode, self._plan = mode or self.strongest_mode, plan or self.plan()
        self.ids = ids or self.random.sample(range(self.facts.accelerators), len(NAMES))
        await self.reset(behaviour)
        await self.require(self.max_beats == 4, "no VC has credits for four beats of data")
        if set_up:
            await self.software.set_up(self.mode)

    def _configure(self, random: Random) -> None:
        for hooks, own_id in zip(self._all_hooks, self.ids, strict=True):
            hooks.configure(self.ports, own_id)

    def _in_reset_now(self, random: Random) -> None:
        self._start_afresh(random)
        is_on = self.mode is not Mode.OFF
        for agent, interface in zip(self.agents, self._interfaces, strict=True):
            # AuthTags that should not be there are for the scoreboard to name.
            encrypted = is_on and interface.table in CIPHERTEXT_TABLES
            authenticating = encrypted or self.mode is Mode.INTEGRITY
            facts = replace(agent.config.interface, encrypted=encrypted)
            agent.config.interface = replace(facts, authenticating=authenticating)
            agent.transmitter.restart()

    def _add_evidence(self, outcome: Outcome) -> None:
        super()._add_evidence(outcome)
        outcome.steps = []  # A shrunk case would have to spell out its keys.

    # The way of a transfer.

    def _end_cycle(self) -> None:
        envs, scoreboard, cycle = self._envs, self.scoreboard, self.clocking.cycle
        if self.clocking.in_reset or self._in_reset:
            for seen in (seen for env in envs for seen in env.seen.values()):
                seen.clear()
            return
        scoreboard.cycle = cycle
        if cycle == self._last_active():
            for block, env in enumerate(envs):
                self._follow(block, env)
        for block, sealed in self.fabric.arrivals(cycle):
            self.deliver(block, sealed)

    def _follow(self, block: int, env: BlockEnv) -> None:
        scoreboard, own_id = self.scoreboard, self.ids[block]
        for plain in env.take("originator", "completer"):
            key_roll = block, plain.dst, plain.tag
            if isinstance(plain, ResponsePart) and key_roll in self._key_rolls:
                self._key_rolls.remove(key_roll)
            else:
                scoreboard.offered(plain)
        for sealed in env.take("egress", "ingress"):
            scoreboard.sent(own_id, sealed)
            if sealed.dst in self.ids:
                dst = self.ids.index(sealed.dst)
                self.sent[block, dst, stream_of(sealed)].append(sealed)
                self.fabric.carry(block, dst, sealed, self.clocking.cycle)
        for plain in env.take("completer", "originator"):
            if rolled_by(plain) is None:
                self.released[block, stream_of(plain)].append(plain)
            if not is_isolate(plain):
                scoreboard.delivered(own_id, plain)
        env.take("ingress", "egress")

    def deliver(self, block: int, sealed: Transfer) -> None:
        """As its TL would."""
        env = self._envs[block]
        self.scoreboard.arrived(sealed)
        if isinstance(sealed, Request):
            env.ingress.model.submit(sealed)
            return
        beats = response_beats(sealed)
        if len(beats) == 1 and isinstance(beats[0], RdRspBeat):
            beats = [beats[0]._replace(offset=sealed.offset, last=sealed.last)]
        env.egress.model.send(beats)

    def _answer(self, block: int, request: Request) -> Response | None:
        """A block may leave a KeyRollMSG to its Completer."""
        if rolled_by(request) is not None:
            self._key_rolls.add((block, request.src, request.tag))
            return self.device(request)
        if request.src not in self.ids or self.scoreboard.is_disturbed(
            request.src, self.ids[block]
        ):
            return None
        response = self.device(request)
        if block not in self.holds_responses:
            return response
        stream = stream_of(ResponsePart.whole(response))
        self.stock[block, self.ids.index(request.src), stream].append(response)
        return None

    # Stimulus.

    def region(self) -> int:
        return self.random.getrandbits(ADDRESS_BITS) & -REGION_BYTES

    def request(self, src: int, dst: int, request: Request) -> Request:
        """Have one block's Originator send it, with any VC, and a free tag if there is one."""
        self._unanswered[src] = [each for each in self._unanswered[src] if not each.response]
        taken = {each.request.tag for each in self._unanswered[src]}
        tags = range(self.facts.tags)
        tag = self.random.choice([tag for tag in tags if tag not in taken] or tags)
        vc = self.random.choice(self.vcs)
        request = replace(request, src=self.ids[src], dst=self.ids[dst], tag=tag, vc=vc, port=0)
        self._unanswered[src].append(self._envs[src].originator.model.submit(request))
        return self._unanswered[src][-1].request

    def respond(self, path: Path) -> ResponsePart:
        """Have a Completer send the oldest Response in its stock."""
        response = self.stock[path].popleft()
        self._envs[path[0]].completer.model.send(response_beats(response))
        return ResponsePart.whole(response)

    def generator(self, random: Random | None = None) -> RequestGenerator:
        return RequestGenerator(random or self.random, _COMMANDS)

    async def start_traffic(self, count: int, random: Random, vcs: Sequence[int] = ()) -> None:
        generator, pairs = self.generator(random), [*self._plan]
        for number in range(count):
            self.request(*pairs[number % len(pairs)], generator.request(self.region()))

    def disturb(self, src: int = A, dst: int = B) -> None:
        """From here to the next reset, only the case judges what `dst` makes of `src`.

        What a block lets out wrongly would break UPLI's rules too, which would hide the cause. So
        they are excused, for the rest of the case.
        """
        self._is_disturbed = True
        self.scoreboard.disturb(self.ids[src], self.ids[dst])
        self.excuse(*[rule for rule in all_rules() if rule.startswith("UPLI.")])

    def plaintext_beats(self, block: int) -> int:
        return self._envs[block].plaintext_beats

    # Waiting.

    def _is_busy(self) -> bool:
        unsent = any(agent.model.unsent for agent in self.agents)
        return unsent or self.fabric.is_moving or any(self.scoreboard.owed())

    def _alarms(self) -> str:
        return ", ".join(
            f'ID {self.ids[block]} reported "{kind}" for ID {peer}'
            for block, kind, peer in sorted(self.software.events)
            if kind != "expired"
        )

    async def within(self, condition: Callable[[], object], quiet: int | None = None) -> bool:
        holds = await super().within(condition, quiet)
        if not (holds or quiet):
            await self.software.read_events()
        return holds

    async def until(self, condition: Callable[[], object]) -> None:
        """The scoreboard speaks first. To UPLI, whatever a block drops is a missing Response."""
        if not self._in_reset and not await self.within(condition):
            times_waived = self.verdict.times_waived
            self._time_is_up()
            self.verdict.review()
            if self.verdict.times_waived > times_waived:
                self.verdict.end("waived")
        await super().until(condition)

    def _time_is_up(self) -> None:
        alarms = self._alarms()
        self.scoreboard.time_is_up(alarms and f"; {alarms}")

    async def reports(self, block: int, kind: str, peer: int, cycles: int | None = None) -> bool:
        """Whether the block raises this event within so many cycles, or has done so."""
        deadline = self.clocking.cycle + (cycles or self.design.limits.stall_cycles)
        await self.software.read_events()
        while (block, kind, self.ids[peer]) not in self.software.events:
            if self.clocking.cycle > deadline:
                return False
            await self.cycles(16 + (cycles or 0) // 16)
            await self.software.read_events()
        return True

    async def _wind_down(self) -> None:
        self.scoreboard.settle_doubts()
        if self._is_disturbed:
            return
        if not any(self.stock.values()):
            await super()._wind_down()
        await self.software.read_events()
        if alarms := self._alarms():
            self.expect("SEC.round-trip", False, "no alarm, since nothing was wrong", alarms)
