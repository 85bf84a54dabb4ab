"""The bench for a design with a TL. The suite plays both UPLI neighbours, and each link partner."""

import itertools
from abc import abstractmethod
from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import partial
from random import Random
from typing import Any

from pyuvm import ConfigDB, uvm_component

from ualink.conformance.simulation.job import Job, Step
from ualink.conformance.tl.environment import TlEnv
from ualink.conformance.tl.grants import NOTHING_PAYABLE, payable
from ualink.conformance.tl.partner import Partner
from ualink.conformance.tl.partner_agent import PartnerAgent, PartnerConfig
from ualink.conformance.tl.terms import Direction, Terms, literal
from ualink.conformance.tl.traffic import Flow, Pod
from ualink.conformance.upli.agents import AnyAgent, CompleterAgent, OriginatorAgent
from ualink.conformance.upli.bench import PLAIN, Attempt, Bench
from ualink.conformance.upli.recording import source_of
from ualink.conformance.upli.sequences import RequestSequence
from ualink.conformance.upli.traffic import RequestGenerator
from ualink.pcap.records import Layer, Tap
from ualink.protocol import UsageError
from ualink.protocol.tl import Device
from ualink.protocol.tl.checks import TlScoreboard, Unpacked, Unpacker
from ualink.protocol.upli import DEFAULT_ATOMICS, Request, Response, Side, Transaction
from ualink.protocol.upli.checks import Place
from ualink.protocol.upli.encodings import BEAT_BYTES, MEMORY_COMMANDS, TAG_BITS
from ualink.protocol.upli.models import Behaviour
from ualink.protocol.upli.models.completer import Device as Answering
from ualink.protocol.upli.transactions import ANY

OUTBOUND, INBOUND = Direction

_PLACES = {
    Device.ACCELERATOR: (Place.SOURCE, Place.DESTINATION),
    Device.SWITCH: (Place.SWITCH, Place.SWITCH),
}


def _step(direction: Direction, transaction: Transaction) -> Step | None:
    if transaction.sent_at is None:
        return None
    flow = f"(Direction.{direction.name}, {source_of(transaction.request)})"
    return Step("send", flow, f"{direction.value}: {transaction.request}")


class TlBench(Bench):
    place = Place.SWITCH
    link_agent: type[PartnerAgent]

    def __init__(self, dut: Any, job: Job, test: uvm_component) -> None:
        super().__init__(dut, job, test)
        self.answer: Answering = self.device
        """Stands in front of `device` at both ends, for a case that wants other answers or none."""
        self.arrivals: list[Request] = []
        """Since the last reset, each Request that the design has delivered to UPLI whole."""
        self.terms = Terms()
        operands = {op: operation.operands for op, operation in DEFAULT_ATOMICS.items()}
        for interface in job.design.interfaces:
            config = self._configure_agent(f"env.{interface.name}", interface)
            config.interface = replace(config.interface, atomic_operands=operands)
            config.device = self._answer_on_upli
        self._link_settings = link = self._link_config(dut, job)
        link.device = lambda request: self.answer(request)
        ConfigDB().set(test, "env.link", "config", link)
        self._env = TlEnv("env", test, self.link_agent)
        self._behaviour = PLAIN
        self._first_tag = self.random.getrandbits(TAG_BITS)

    def tap(self, layer: Layer, name: str) -> Tap:
        sent, operands = self._link_settings.sent, self.ingress.config.interface.atomic_operands
        tap = super().tap(layer, name)
        tap = replace(tap, sender=sent.sender, auth=sent.auth, encrypted=sent.encrypted)
        return replace(tap, atomic_operands=dict(operands))

    def _link_config(self, dut: Any, job: Job) -> PartnerConfig:
        return PartnerConfig(self.clocking)

    def connect_phase(self) -> None:
        super().connect_phase()
        self._in_reset_now(Random(0), calls_hooks=False)
        self.clocking.watchers.insert(0, self._end_cycle)

    def _answer_on_upli(self, request: Request) -> Response | None:
        self.arrivals.append(request)
        return self.answer(request)

    def _end_cycle(self) -> None:
        env = self._env
        env.scoreboard.end_cycle(self.clocking.cycle, self.clocking.in_reset)
        # TL Drop Mode takes both interfaces.
        ingress, egress = env.ingress.monitor.checker, env.egress.monitor.checker
        if ingress.lapsed != egress.lapsed:
            ingress.lapsed = egress.lapsed = True

    @property
    def ingress(self) -> OriginatorAgent:
        return self._env.ingress

    @property
    def egress(self) -> CompleterAgent:
        return self._env.egress

    @property
    def agents(self) -> Sequence[AnyAgent]:
        return self._env.ingress, self._env.egress

    @property
    def link(self) -> PartnerAgent:
        return self._env.link

    @property
    def partner(self) -> Partner:
        return self._env.link.partner

    @property
    def scoreboard(self) -> TlScoreboard:
        return self._env.scoreboard.judge

    @property
    def transmitted(self) -> list[Unpacked]:
        """Each flit that the design has sent since the last reset."""
        return self._env.scoreboard.transmitted

    @property
    def received(self) -> list[Unpacked]:
        return self._env.scoreboard.received

    def stream(self, port: int = 0) -> Unpacker:
        """What is known of the flits that the design sends there, such as what it granted."""
        return self.scoreboard.link(port).streams[self.link.config.sent.sender]

    # Reset.

    async def reset(
        self, behaviour: Behaviour = PLAIN, *, terms: Terms | None = None, **options: Any
    ) -> None:
        facts, terms = self.design.tl, terms or Terms()
        for key in ("device", "auth", "shared_data"):
            if (wanted := getattr(terms, key)) is not None and wanted not in getattr(facts, key):
                raise UsageError(f"the description's tl.{key} does not include {wanted!r}")
        self.terms, self._behaviour = terms, behaviour
        await super().reset(behaviour, **options)

    def _more_reset_arguments(self) -> list[str]:
        return [f"terms={literal(self.terms)}"] * (self.terms != Terms())

    def _in_reset_now(self, random: Random, calls_hooks: bool = True) -> None:
        design, terms, config, ports = self.design, self.terms, self.link.config, self.ports[0]
        device = Device(terms.device or design.tl.device[0])
        auth = design.tl.auth[0] if terms.auth is None else terms.auth
        config.sent, config.received = (
            replace(each, encrypted=terms.encrypted) for each in design.tl.streams(device, auth)
        )
        config.ports, config.seed, config.behaviour = ports, random.getrandbits(32), self._behaviour
        config.grant, config.packing, config.back_off = terms.grant, terms.packing, terms.caps
        config.gap_chance, config.stall_chance = terms.gap_chance, terms.stall_chance
        self.link.driver.restart()
        for agent, place in zip(self.agents, _PLACES[device], strict=True):
            facts = replace(agent.config.interface, accelerator_id=None, encrypted=terms.encrypted)
            agent.config.interface = replace(facts, place=place, authenticating=auth)
            agent.transmitter.restart()
        self.device.auth_tags = auth
        self.arrivals.clear()
        self._tags = itertools.count(self._first_tag)
        seeded = Random(random.getrandbits(32))
        self.pod = Pod(seeded, device, auth, ports, design.tl.accelerators, self.accelerator_id)
        strict = terms.strict if self.has_hook("set_strict") else design.ordering == "strict"
        ledgers = self.verdict.of_design, self.verdict.of_stimulus
        self._env.scoreboard.start(
            TlScoreboard(config.sent, *ledgers, ports, incoming=config.received, strict=strict)
        )
        if calls_hooks:
            self._strap(device, auth)

    def _strap(self, device: Device, auth: bool) -> None:
        terms = self.terms
        if self.has_hook("configure_tl"):
            self.hooks.configure_tl(
                device=device.value,
                auth=auth,
                shared_data=bool(self.offers_shared_data),
                compress_with_auth=terms.compress_with_auth,
            )
        self.modes_lacking = [
            mode for mode, cap in terms.back_off.items() if self.hooks.back_off(mode, cap) is False
        ]

    @property
    def offers_shared_data(self) -> bool | None:
        """As the description and the terms have it. None if they do not say."""
        wanted = self.terms.shared_data
        return next(iter(self.design.tl.shared_data), None) if wanted is None else wanted

    async def _after_reset(self, random: Random) -> None:
        if self.has_hook("set_strict"):
            await self.call_hook("set_strict", self.terms.strict)

    async def connect(self) -> None:
        """Wait for the design's initial credits on the links too."""
        await super().connect()
        ports = range(self.ports[0])
        await self.until(lambda: not any(self.stream(port).releasing for port in ports))
        limits = payable([*map(self.stream, ports)], self.vcs, self.max_beats)
        await self.require(limits.request_beats, NOTHING_PAYABLE)
        self.vcs, self.max_beats, self.partner.longest_response = limits

    # Stimulus.

    async def send(self, flows: Iterable[Flow]) -> list[Transaction]:
        """Queue Requests with the IDs and ports that they have. `pod.flow` fills those in."""
        transactions = []
        for direction, request in flows:
            beats = len(request.data)
            await self.require(
                beats <= self.max_beats, f"the design grants too few data credits for {beats} beats"
            )
            vc = request.vc if request.vc in self.vcs else self.vcs[0]
            sequence = RequestSequence([replace(request, vc=vc, tag=self._tag(direction, request))])
            await sequence.start((self.ingress if direction is OUTBOUND else self.link).sequencer)
            transactions += sequence.transactions
            self._record(partial(_step, direction, transactions[-1]))
        return transactions

    def _tag(self, direction: Direction, request: Request) -> int:
        """Left to itself, our Originator counts up from 0 and seldom reaches the top bits."""
        if direction is INBOUND or request.tag != ANY:
            return request.tag
        return next(self._tags) % (1 << TAG_BITS)

    async def complete(self, flows: Iterable[Flow]) -> list[Transaction]:
        transactions = await self.send(flows)
        await self.drain()
        return transactions

    def read(self, beats: int = 1, vc: int = 0, region: int | None = None) -> Request:
        """One that may be compressed. It is in the first of the pod's regions, unless told."""
        addr = self.pod.block_in(self.pod.regions[0] if region is None else region)
        return Request.read(addr, beats * BEAT_BYTES, vc=vc)

    def write(
        self, beats: int = 1, vc: int = 0, region: int | None = None, *, full: bool = False
    ) -> Request:
        addr, size = self.read(region=region).addr, min(beats, self.max_beats) * BEAT_BYTES
        data = self.random.randbytes(size)
        if full:
            return Request.write_full(addr, data, vc=vc)
        return Request.write(addr, data, self.random.getrandbits(size), vc=vc)

    def random_flows(
        self,
        count: int,
        random: Random | None = None,
        *,
        vcs: Sequence[int] = (),
        directions: Sequence[Direction] = (OUTBOUND, INBOUND),
        commands: Sequence[str] = ("atomic",),
        ports: Sequence[int] = (),
    ) -> list[Flow]:
        """About half of them may be compressed."""
        random, pod, flows = random or self.random, self.pod, []
        generator = RequestGenerator(random, commands, DEFAULT_ATOMICS, self.max_beats)
        for _ in range(count):
            block = pod.block_in(random.choice(pod.regions[: random.choice((2, 2, None))]))
            request = generator.request(block)
            if random.random() < 0.3:
                request = self._compressible(generator, block)
            elif request.cmd in MEMORY_COMMANDS:
                request.metadata = random.getrandbits(random.choice((0, 2, 3, 8)))
            if request.cmd in MEMORY_COMMANDS:
                request.asi = random.getrandbits(2)
            else:
                # With no standard address, nothing says where in their half the enables would lie.
                request.addr &= ~0xC0
            request.vc, port = (
                random.choice(vcs or self.vcs),
                random.choice(ports or range(self.ports[0])),
            )
            peer = random.choice(pod.peers[port])
            flows.append(pod.flow(random.choice(directions), request, port, peer))
        return flows

    def _compressible(self, generator: RequestGenerator, block: int) -> Request:
        full, random = generator.write_full(block), generator.random
        request = random.choice([Request.read(full.addr, full.size)] * 2 + [full, None])
        request = request or Request.write(
            full.addr, random.randbytes(full.size), random.getrandbits(full.size)
        )
        request.metadata = random.getrandbits(2)
        return request

    async def start_traffic(self, count: int, random: Random, vcs: Sequence[int] = ()) -> None:
        await self.send(self.random_flows(count, random, vcs=vcs))

    async def attempt(self, via: AnyAgent, *, write: bool, beats: int = 1) -> Attempt:
        direction = OUTBOUND if via.side is Side.ORIGINATOR else INBOUND
        await self.require(beats <= self.max_beats, f"too few data credits for {beats} beats")
        request = self.write(beats) if write else self.read(beats)
        (transaction,) = await self.send([self.pod.flow(direction, request)])

        async def took_effect(first_beat: int) -> bool:
            if direction is INBOUND:
                return transaction.response is not None
            # A TL that packs a burst as it comes can only finish it with poison.
            return any(
                not write or any(not beat.poisoned for beat in seen.data[first_beat:])
                for seen in self.partner.arrivals
                if seen.addr == request.addr
            )

        return Attempt(lambda: transaction.response is not None, took_effect)

    # Links that fail.

    @property
    @abstractmethod
    def why_links_cannot_fail(self) -> str: ...

    @abstractmethod
    def fail_link(self, port: int) -> None: ...

    @abstractmethod
    def sent_on_dead_link(self, port: int) -> int: ...

    @abstractmethod
    async def _links_are_down(self, ports: Sequence[int]) -> None: ...

    @abstractmethod
    async def _bring_up(self, ports: Sequence[int]) -> None: ...

    @property
    def can_recover(self) -> bool:
        return not self.why_links_cannot_fail and self.has_hook("recover")

    async def restart_links(self, ports: Sequence[int]) -> None:
        """Management's recovery: both ends start their streams afresh."""
        for port in ports:
            self.fail_link(port)
        await self._links_are_down(ports)
        await self.call_hook("recover")
        await self.cycles(8)
        for port in ports:
            self.scoreboard.restart(port)
        await self._bring_up(ports)
        await self.until(lambda: not any(self.stream(port).releasing for port in ports))

    # Judging.

    def expect_drop_mode(self, agent: AnyAgent | None = None, ports: Sequence[int] = ()) -> None:
        self.scoreboard.may_drop(ports or range(self.ports[0]))
        for each in self.agents:
            each.checker.lapsed = True

    async def copes_with(
        self, rule: str, stress: str, *terms: Terms, control: Terms | None = None, count: int = 60
    ) -> None:
        """Run random traffic against the control partner, and then against each harder one."""
        await self.reset(terms=control)
        await self.exercise(count // 2)
        with self.probing(rule, stress):
            for each in terms:
                await self.reset(terms=each)
                await self.exercise(count)

    def _last_active(self) -> int:
        return max(super()._last_active(), self._env.scoreboard.last_active)

    def _is_busy(self) -> bool:
        if self.partner.is_busy or (originator := self.ingress.model).open or originator.unsent:
            return True
        return bool(self.egress.model.unsent) or not self.scoreboard.is_settled

    def _time_is_up(self) -> None:
        self.scoreboard.cycle = self.clocking.cycle
        self.scoreboard.time_is_up()
