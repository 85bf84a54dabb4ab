"""What a case can do to a design with UPLI interfaces, whatever its role."""

from abc import ABC, abstractmethod
from collections.abc import Awaitable, Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from random import Random
from typing import Any

from pyuvm import ConfigDB, uvm_component

from ualink.binding.description import TL_ROLES, Interface, Role
from ualink.conformance.simulation import ports as wrapper
from ualink.conformance.simulation.job import Job, Outcome, Step
from ualink.conformance.simulation.testbench import Testbench
from ualink.conformance.simulation.vectors import wrapper_port
from ualink.conformance.upli.agents import AnyAgent
from ualink.conformance.upli.bus import UpliBus
from ualink.conformance.upli.capturing import UpliCapturer
from ualink.conformance.upli.doubts import BindingDoubts
from ualink.conformance.upli.environments import subscriber
from ualink.conformance.upli.recording import Recorder, settings_of
from ualink.conformance.upli.traffic import RandomDevice
from ualink.conformance.upli.wire_ends import AgentConfig
from ualink.pcap.records import Layer
from ualink.protocol import UsageError
from ualink.protocol.upli import ORIG_DATA, REQ, Side
from ualink.protocol.upli.checks import InterfaceConfig, Place
from ualink.protocol.upli.checks.events import Answered, Event
from ualink.protocol.upli.checks.unknowns import UNKNOWN_RULE
from ualink.protocol.upli.encodings import ID_BITS, VIRTUAL_CHANNELS
from ualink.protocol.upli.models import Behaviour
from ualink.protocol.upli.signals import SENT_BY

PLAIN = Behaviour(pool_credits=32, vc_credits=8)
"""The easiest partner, against which the harder ones are compared."""
LEAST_CREDIT = replace(PLAIN, pool_credits=1, vc_credits=0)


@dataclass
class Attempt:
    """One plain transaction, watched from the place where its outcome shows."""

    succeeded: Callable[[], bool]
    took_effect: Callable[[int], Awaitable[bool]]
    """Whether anything from this beat on was executed or passed on. It may reset the design."""


def _device_settings(device: RandomDevice) -> dict[str, object]:
    return {name: value for name, value in vars(device).items() if isinstance(value, int | float)}


class Bench(Testbench, ABC):
    place: Place

    def __init__(self, dut: Any, job: Job, test: uvm_component) -> None:
        super().__init__(dut, job)
        self.ports: list[int] = [job.design.port_counts[0]] * job.design.stations
        """Ports in use, for each station."""
        self.accelerator_id = job.design.accelerator_id
        self.vcs: Sequence[int] = range(VIRTUAL_CHANNELS)
        """The VCs for which the design grants credits."""
        self.max_beats = 4
        """The longest burst for which it grants enough."""
        self.device = RandomDevice(Random())
        """How the Completers that the suite plays answer. A case may change its settings."""
        self._test = test
        copies = range(job.design.role.copies)
        self._interfaces = [replace(i, copy=n) for n in copies for i in job.design.interfaces]
        self._recorder = Recorder(self.clocking)
        self._recorded_device = _device_settings(self.device)
        self._doubts = BindingDoubts(job.design, self._interfaces)
        self._subscriber = subscriber("checks", test, self._apply_checks)
        if not job.four_state:
            self.not_applicable("Verilator has no X or Z; Icarus does", UNKNOWN_RULE)

    def connect_phase(self) -> None:
        for agent in self.agents if self.design.cases else ():
            agent.monitor.events.connect(self._subscriber)
        for agent, interface in zip(self.agents, self._interfaces, strict=True):
            if self.capture:
                name = wrapper.of_copy(interface.name, interface.copy)
                UpliCapturer(self.capture, agent, self.tap(Layer.UPLI, name))
        self._doubts.watch(self.clocking, [a.config.bus[a.side.peer] for a in self.agents])

    def _apply_checks(self, events: Sequence[Event]) -> None:
        for event in events:
            if type(event) is Answered:
                for check in self._checks:
                    check(self, event.transaction)

    def _add_evidence(self, outcome: Outcome) -> None:
        outcome.steps = self._recorder.steps()
        outcome.binding_doubt = self._doubts.doubt()

    def _record(self, *steps: Callable[[], Step | None]) -> None:
        """Transactions, after any change that the case has made to how they will be answered."""
        settings = _device_settings(self.device)
        for name, value in sorted(settings.items() - self._recorded_device.items()):
            change = Step("other", f"bench.device.{name} = {value!r}")
            self._recorder.note(lambda change=change: change)  # type: ignore[misc]
        self._recorded_device = settings
        for step in steps:
            self._recorder.note(step)

    # What each role supplies.

    @property
    @abstractmethod
    def agents(self) -> Sequence[AnyAgent]: ...

    @abstractmethod
    async def start_traffic(self, count: int, random: Random, vcs: Sequence[int] = ()) -> None:
        """Queue about this many random legal transactions, without waiting for them."""

    async def attempt(self, via: AnyAgent, *, write: bool, beats: int = 1) -> Attempt:
        """Start a read or a write that crosses port 0 of this agent's interface."""
        raise UsageError(f"the cases of UPLI's faults are not for the role {self.design.role}")

    @abstractmethod
    def _is_busy(self) -> bool:
        """Whether the traffic that was started has yet to finish."""

    def _time_is_up(self) -> None:
        """Let the role's scoreboard say what the design still owes."""

    def _in_reset_now(self, random: Random) -> None:
        """The agents have their new settings, and the hook configure has been called."""

    async def _after_reset(self, random: Random) -> None:
        pass

    def _more_reset_arguments(self) -> list[str]:
        """What a shrunk case must pass to `reset` besides."""
        return []

    def _last_active(self) -> int:
        return max(agent.monitor.tap.last_active for agent in self.agents)

    def _configure_agent(self, path: str, interface: Interface) -> AgentConfig:
        side, dut = interface.side, self._dut
        own = wrapper.of_copy(interface.name, interface.copy)
        orig, comp = (wrapper_port(dut, wrapper.pins_port(own, each)) for each in Side)
        bus = UpliBus.from_vectors(orig, comp, self._job.missing[interface.name])
        bus.absent = self._job.absent[interface.name]
        operands = {op: entry.operands for op, entry in (self.design.atomic_table or {}).items()}
        station = f"station {interface.station} " * (self.design.stations > 1)
        name = f"{station}{interface.table}" * self.design.role.relays
        facts = InterfaceConfig(
            self.place,
            self.ports[0],
            name,
            atomic_operands=operands,
            four_state=self._job.four_state,
        )
        ledgers = {side: self.verdict.of_design, side.peer: self.verdict.of_stimulus}
        config = AgentConfig(self.clocking, bus, facts, ledgers)
        ConfigDB().set(self._test, path, "config", config)
        return config

    # Reset and connection.

    async def reset(
        self,
        behaviour: Behaviour = PLAIN,
        *,
        ports: int | Sequence[int] | None = None,
        only: Side | None = None,
        connect: bool = True,
        seed: int | None = None,
    ) -> None:
        """Reset the design and meet it afresh. With `only`, agents of the other side are plain."""
        ports = ports or self.design.port_counts[0]
        self.ports = [ports] * self.design.stations if isinstance(ports, int) else list(ports)
        seed = self.random.getrandbits(32) if seed is None else seed
        arguments = [f"ports={ports}", *[f"only=Side.{only and only.name}"] * bool(only)]
        arguments += [*["connect=False"] * (not connect), f"seed={seed}"]
        arguments += self._more_reset_arguments()
        step = Step("reset", ", ".join(arguments), behaviour=settings_of(behaviour))
        with self._recorder.during(step):
            await self._reset(behaviour, only, Random(seed))
            if connect:
                await self.connect()
        self._recorded_device = _device_settings(RandomDevice(self.random))

    async def _reset(self, behaviour: Behaviour, only: Side | None, random: Random) -> None:
        self._enter_reset()
        self.device.random.seed(random.getrandbits(32))
        if self.has_hook("configure"):
            self._configure(random)
        for agent, interface in zip(self.agents, self._interfaces, strict=True):
            config = agent.config
            config.behaviour = behaviour if only in (None, agent.side) else PLAIN
            config.seed = random.getrandbits(32)
            config.interface = replace(
                config.interface,
                ports=self.ports[interface.station],
                accelerator_id=self.accelerator_id,
            )
            agent.transmitter.tamper = None
            agent.transmitter.restart()
        self._in_reset_now(random)
        await self._leave_reset()
        await self._after_reset(random)

    def _configure(self, random: Random) -> None:
        sends_as_itself = self.design.role in (Role.ORIGINATOR, *TL_ROLES)
        if self.design.accelerator_id is None and sends_as_itself:
            self.accelerator_id = random.getrandbits(ID_BITS) % self.design.tl.accelerators
        self.hooks.configure(self.ports, self.accelerator_id or 0)

    async def connect(self) -> None:
        """Wait for the handshake and the design's initial credits, and see what they allow."""

        def connected(agent: AnyAgent) -> bool:
            ours = agent.side, "UPLI.credit-init-done-raised"
            return all(wait[:2] == ours for wait in agent.checker.waits_to_start())

        await self.cycles(1)
        await self.until(lambda: all(map(connected, self.agents)))
        longest = [self._longest_burst(vc) for vc in range(VIRTUAL_CHANNELS)]
        self.max_beats = max(longest)
        self.vcs = [vc for vc, beats in enumerate(longest) if beats == self.max_beats]
        await self.require(self.max_beats, "no VC has credits on every channel and port")

    def _longest_burst(self, vc: int) -> int:
        longest = 4
        for agent in self.agents:
            for channel in SENT_BY[agent.side]:
                for port in range(agent.model.ports):
                    credits = sum(agent.checker.credits(channel).granted(port, vc))
                    if channel is ORIG_DATA or not credits:
                        longest = min(longest, credits)
        return longest

    @property
    def sides(self) -> list[Side]:
        """The sides that the suite plays."""
        return list(dict.fromkeys(agent.side for agent in self.agents))

    def agents_on(self, side: Side) -> list[AnyAgent]:
        return [agent for agent in self.agents if agent.side is side]

    def has(self, agent: AnyAgent, signal: str) -> bool:
        """Whether the design has this signal, on the interface of this agent."""
        return signal not in agent.config.bus.absent

    @property
    def most_ports(self) -> int:
        return self.design.port_counts[-1]

    # Waiting.

    async def quiet(self, cycles: int = 64) -> None:
        await self.within(lambda: False, cycles)

    async def until(self, condition: Callable[[], object]) -> None:
        """Wait for the condition. If everything stalls first, the case ends with who owes what."""
        if self._in_reset:
            raise UsageError("a case must start with `await bench.reset()`")
        if await self.within(condition):
            return
        times_waived = self.verdict.times_waived
        owed = [
            (agent, wait)
            for agent in self.agents
            for wait in agent.checker.waits()
            if wait.debtor is not agent.side
        ]
        starting = any(agent.checker.waits_to_start() for agent, _ in owed)
        if not starting and (self.design.role.relays or not owed):
            self._time_is_up()
            self.verdict.review()
        for agent, wait in owed:
            agent.checker.time_is_up([wait])
        self.verdict.review()
        if self.verdict.times_waived > times_waived:
            self.verdict.end("waived")
        ours = [wait for agent in self.agents for wait in agent.checker.waits()]
        detail = "".join(f" Expected {wait.expected}; {wait.actual}." for wait in ours[:3])
        stalled = f"Nothing moved for {self.design.limits.stall_cycles} cycles"
        self.verdict.end("error", f"{stalled}, and no rule says that the design must act.{detail}")
        await self._stop()

    async def drain(self) -> None:
        """Wait until no tag is open and every credit is home."""
        agents = self.agents

        def is_busy(agent: AnyAgent) -> bool:
            return bool(agent.checker.waits()) or agent.transmitter.interceptor.is_holding

        with self._recorder.during(Step("drain")):
            await self.until(lambda: not self._is_busy() and not any(map(is_busy, agents)))

    async def _wind_down(self) -> None:
        if not any(agent.checker.lapsed for agent in self.agents):
            await self.drain()

    # Stimulus.

    def withhold_credits(self, agents: Iterable[AnyAgent], ports: int = 0b1111) -> None:
        """Return no credits for the ports in this mask, until called again with another."""
        agents = list(agents)
        listed = ", ".join(f"bench.agents[{self.agents.index(agent)}]" for agent in agents)
        self._recorder.note(
            lambda: Step("withhold", f"bench.withhold_credits([{listed}], {ports})")
        )
        for agent in agents:
            for returner in agent.model.returners.values():
                returner.withheld = ports

    def granted(self, agent: AnyAgent) -> int:
        """The most transactions that this agent can start on port 0 without a refund."""
        channels = [REQ] if agent.side is Side.ORIGINATOR else SENT_BY[agent.side]
        grants = [
            [agent.checker.credits(channel).granted(0, vc) for vc in range(VIRTUAL_CHANNELS)]
            for channel in channels
        ]
        return sum(grant[0][0] + sum(each for _, each in grant) for grant in grants)

    async def exercise(self, count: int = 40, seed: int | None = None) -> None:
        """Run random traffic to its end."""
        await self.start_traffic(count, self.random if seed is None else Random(seed))
        await self.drain()

    def expect_drop_mode(self, agent: AnyAgent) -> None:
        """For a cause of Drop Mode or Isolation Mode that the checkers cannot see."""
        agent.checker.lapsed = True

    # Judging.

    async def withstands(
        self,
        rule: str,
        stress: str,
        *behaviours: Behaviour,
        control: Behaviour = PLAIN,
        ports: int | None = None,
        count: int = 40,
    ) -> None:
        """Run the same traffic against the control partner, and then against each harder one."""
        seed = self.random.getrandbits(32)
        await self.reset(control, ports=ports)
        await self.exercise(count, seed)
        with self.probing(rule, stress):
            for behaviour in behaviours:
                await self.reset(behaviour, ports=ports)
                await self.exercise(count, seed)

    async def status(self, agent: AnyAgent) -> set[str]:
        """The flags that management sees at this agent's station. Empty without the hook."""
        station = self._interfaces[self.agents.index(agent)].station
        return set(await self.call_hook("status", station)) if self.has_hook("status") else set()
