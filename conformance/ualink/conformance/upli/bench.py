"""What a case can do to a design of any role."""

import time
import traceback
from abc import ABC, abstractmethod
from collections.abc import Awaitable, Callable, Coroutine, Iterable, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass, replace
from pathlib import Path
from random import Random
from typing import Any, NoReturn

import cocotb
from cocotb.clock import Clock
from cocotb.task import Task
from cocotb.triggers import Event
from pyuvm import ConfigDB, uvm_component

from ualink.binding.description import Interface
from ualink.conformance.simulation import ports as wrapper
from ualink.conformance.simulation.clocking import Clocking
from ualink.conformance.simulation.hooks import HookError, SidebandPins, load_hooks
from ualink.conformance.simulation.job import HEARTBEAT_FILE, Job, Outcome
from ualink.conformance.simulation.verdict import Verdict
from ualink.conformance.upli.agents import AgentConfig, AnyAgent, UpliBus
from ualink.protocol.findings import Judge
from ualink.protocol.upli import ORIG_DATA, REQ, Side
from ualink.protocol.upli.checks import InterfaceConfig, Place
from ualink.protocol.upli.encodings import ID_BITS, VIRTUAL_CHANNELS
from ualink.protocol.upli.models import Behaviour
from ualink.protocol.upli.signals import SENT_BY

PLAIN = Behaviour(pool_credits=32, vc_credits=8)
"""The easiest partner, against which the harder ones are compared."""
LEAST_CREDIT = replace(PLAIN, pool_credits=1, vc_credits=0)

MAX_CYCLES = 5_000_000
_CLOCK_PERIOD_PS = 1000


@dataclass
class Attempt:
    """One plain transaction, watched from the place where its outcome shows."""

    succeeded: Callable[[], bool]
    took_effect: Callable[[int], Awaitable[bool]]
    """Whether anything from this beat on was executed or passed on. It may reset the design."""


class Bench(ABC):
    place: Place

    def __init__(self, dut: Any, job: Job, test: uvm_component) -> None:
        self.design = job.design
        self.random = Random(job.seed)
        self.verdict = Verdict()
        self.ports: list[int] = [job.design.port_counts[0]] * job.design.stations
        """Ports in use, for each station."""
        self.accelerator_id = job.design.accelerator_id
        self.vcs: Sequence[int] = range(VIRTUAL_CHANNELS)
        """The VCs for which the design grants credits."""
        self.max_beats = 4
        """The longest burst for which it grants enough."""
        self._dut, self._job, self._test = dut, job, test
        self._in_reset = True
        self.clocking = Clocking(dut[wrapper.CLOCK], lambda: self._in_reset)
        self._sideband = SidebandPins(dut, job, self.clocking)
        self._judge = Judge(self.verdict.of_design, lambda: f"cycle {self.clocking.cycle}")
        self._hooks_class: Any = None
        self.hooks: Any = None
        self._tasks: list[Task[None]] = []
        self._last_heartbeat = 0.0
        self._hook_due: tuple[str, int] | None = None

    # What each role supplies.

    @property
    @abstractmethod
    def agents(self) -> Sequence[AnyAgent]: ...

    @abstractmethod
    async def start_traffic(self, count: int, random: Random, vcs: Sequence[int] = ()) -> None:
        """Queue about this many random legal transactions, without waiting for them."""

    @abstractmethod
    async def attempt(self, via: AnyAgent, *, write: bool, beats: int = 1) -> Attempt:
        """Start a read or a write that crosses port 0 of this agent's interface."""

    @abstractmethod
    def _is_busy(self) -> bool:
        """Whether the traffic that was started has yet to finish."""

    def _time_is_up(self) -> None:  # noqa: B027
        """Let the role's scoreboard say what the design still owes."""

    async def _after_reset(self) -> None:  # noqa: B027
        pass

    def _configure_agent(self, path: str, interface: Interface) -> AgentConfig:
        side, dut = interface.side, self._dut
        bus = UpliBus(*(dut[wrapper.pins_port(interface.name, s)] for s in (side.peer, side)))
        operands = {op: entry.operands for op, entry in (self.design.atomic_table or {}).items()}
        name = "" if self.place is not Place.SWITCH else interface.name.rstrip("0123456789")
        name = name and f"station {interface.station} {name}"
        facts = InterfaceConfig(self.place, self.ports[0], name, atomic_operands=operands)
        ledgers = {side: self.verdict.of_design, side.peer: self.verdict.of_stimulus}
        config = AgentConfig(self.clocking, bus, facts, ledgers)
        ConfigDB().set(self._test, path, "config", config)
        return config

    # Running a case.

    async def run(self, body: Callable[[Any], Awaitable[None]]) -> Outcome:
        async def whole_case() -> None:
            self._hooks_class = load_hooks(self._job)
            await body(self)
            self.verdict.review()
            self.verdict.end("passed")

        self._dut[wrapper.RESET].value = 0
        self._sideband.clear()
        self.clocking.watchers += [self.verdict.review, self._show_life]
        Clock(self._dut[wrapper.CLOCK], _CLOCK_PERIOD_PS, "ps", impl="gpi").start(start_high=False)
        tasks = [cocotb.start_soon(self._guarded(c)) for c in (self.clocking.run(), whole_case())]
        await self.verdict.reached.wait()
        for task in (*tasks, *self._tasks):
            task.cancel()
        self.verdict.outcome.cycles = self.clocking.cycle
        return self.verdict.outcome

    async def _guarded(self, coroutine: Coroutine[Any, Any, None]) -> None:
        try:
            await coroutine
        except Exception as error:
            traceback.print_exc()
            frames = traceback.extract_tb(error.__traceback__)
            in_hooks = [frame for frame in frames if frame.filename == str(self.design.hooks)]
            frame = (in_hooks or frames)[-1]
            who = "The design's hooks" if in_hooks or isinstance(error, HookError) else "The suite"
            place = f"{Path(frame.filename).name}, line {frame.lineno}"
            self.verdict.review()
            self.verdict.end("error", f"{who} raised {type(error).__name__} at {place}: {error}")

    def _show_life(self) -> None:
        if (now := time.monotonic()) > self._last_heartbeat + 0.25:
            self._last_heartbeat = now
            Path(HEARTBEAT_FILE).touch()
        if self._hook_due and self.clocking.cycle > self._hook_due[1]:
            self.verdict.end("error", f"The design's hook {self._hook_due[0]} did not return.")
        if self.clocking.cycle > MAX_CYCLES:
            self.verdict.end("error", f"The case was still running after {MAX_CYCLES:,} cycles.")

    def spawn(self, coroutine: Coroutine[Any, Any, None]) -> None:
        """Run something beside the case, until the next reset."""
        self._tasks.append(cocotb.start_soon(self._guarded(coroutine)))

    async def _stop(self) -> NoReturn:
        await Event().wait()
        raise AssertionError("unreachable: the verdict cancels the case")

    # Reset and connection.

    async def reset(
        self,
        behaviour: Behaviour = PLAIN,
        *,
        ports: int | Sequence[int] | None = None,
        only: Side | None = None,
        connect: bool = True,
    ) -> None:
        """Reset the design and meet it afresh. With `only`, agents of the other side are plain."""
        for task in self._tasks:
            task.cancel()
        self._tasks.clear()
        ports = ports or self.design.port_counts[0]
        self.ports = [ports] * self.design.stations if isinstance(ports, int) else list(ports)
        self._dut[wrapper.RESET].value = 0
        self._in_reset = True
        self._sideband.clear()
        self.hooks = self._hooks_class(self._sideband)
        if self.has_hook("configure"):
            if self.design.accelerator_id is None and self.place is Place.SOURCE:
                self.accelerator_id = self.random.getrandbits(ID_BITS)
            self.hooks.configure(self.ports, self.accelerator_id or 0)
        for agent, interface in zip(self.agents, self.design.interfaces, strict=True):
            config = agent.config
            config.behaviour = behaviour if only in (None, agent.side) else PLAIN
            config.seed = self.random.getrandbits(32)
            config.interface = replace(
                config.interface,
                ports=self.ports[interface.station],
                accelerator_id=self.accelerator_id,
            )
            agent.driver.tamper = None
            agent.driver.restart()
        await self.cycles(max(self.design.reset_cycles, 2))
        self._dut[wrapper.RESET].value = 1
        self._in_reset = False
        await self._after_reset()
        if connect:
            await self.connect()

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

    @property
    def most_ports(self) -> int:
        return self.design.port_counts[-1]

    # Waiting.

    async def cycles(self, count: int) -> None:
        await self.clocking.cycles(count)

    async def within(self, condition: Callable[[], object], quiet: int | None = None) -> bool:
        """Wait for the condition, or until no interface has done anything for so many cycles."""
        clocking, monitors = self.clocking, [agent.monitor for agent in self.agents]
        patience = quiet or self.design.limits.stall_cycles
        deadline = clocking.cycle + patience

        def settled() -> bool:
            nonlocal deadline
            if condition():
                return True
            if clocking.cycle >= deadline:
                deadline = max(monitor.last_active for monitor in monitors) + patience
            return clocking.cycle >= deadline

        if not condition():
            await clocking.until(settled)
        return bool(condition())

    async def quiet(self, cycles: int = 64) -> None:
        await self.within(lambda: False, cycles)

    async def until(self, condition: Callable[[], object]) -> None:
        """Wait for the condition. If everything stalls first, the case ends with who owes what."""
        if await self.within(condition):
            return
        owed = [
            (agent, wait)
            for agent in self.agents
            for wait in agent.checker.waits()
            if wait.debtor is not agent.side
        ]
        starting = any(agent.checker.waits_to_start() for agent, _ in owed)
        if not starting and (self.place is Place.SWITCH or not owed):
            self._time_is_up()
            self.verdict.review()
        for agent, wait in owed:
            agent.checker.time_is_up([wait])
        self.verdict.review()
        ours = [wait for agent in self.agents for wait in agent.checker.waits()]
        detail = "".join(f" Expected {wait.expected}; {wait.actual}." for wait in ours[:3])
        stalled = f"Nothing moved for {self.design.limits.stall_cycles} cycles"
        self.verdict.end("error", f"{stalled}, and no rule says that the design must act.{detail}")
        await self._stop()

    async def drain(self) -> None:
        """Wait until no tag is open and every credit is home."""
        agents = self.agents
        await self.until(lambda: not self._is_busy() and not any(a.checker.waits() for a in agents))

    # Stimulus.

    def withhold_credits(self, agents: Iterable[AnyAgent], ports: int = 0b1111) -> None:
        """Return no credits for the ports in this mask, until called again with another."""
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

    def misbehave(self) -> None:
        """From here on the suite breaks rules on purpose."""
        self.verdict.stimulus_is_faulty = True

    def expect_drop_mode(self, agent: AnyAgent) -> None:
        """For a cause of Drop Mode or Isolation Mode that the checkers cannot see."""
        agent.checker.lapsed = True

    # Judging.

    def expect(
        self, rule: str, holds: object, expected: str, actual: str, history: Iterable[object] = ()
    ) -> None:
        """Judge a rule that no checker or scoreboard can."""
        if self.verdict.reached.is_set():
            return
        if fail := self._judge.check(rule, holds):
            fail(expected, actual, history)
        self.verdict.review()

    def probing(self, rule: str, stress: str) -> AbstractContextManager[None]:
        """Charge this rule with whatever breaks inside, where the design meets one new stress.

        The case must first have passed like traffic without the stress.
        """
        return self.verdict.probing(rule, stress)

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

    def excuse(self, *rules: str) -> None:
        self.verdict.excuse(rules)

    def not_applicable(self, reason: str, *rules: str) -> None:
        self.verdict.outcome.inapplicable.update(dict.fromkeys(rules, reason))

    def measure(self, name: str, value: float) -> None:
        self.verdict.outcome.measurements[name] = value

    async def require(self, condition: object, reason: str) -> None:
        """Skip the case, for this reason, unless the condition holds."""
        if not condition:
            self.verdict.end("skipped", reason)
            await self._stop()

    def has_hook(self, name: str) -> bool:
        return hasattr(self._hooks_class, name)

    async def require_hooks(self, *names: str) -> None:
        missing = [name for name in names if not self.has_hook(name)]
        await self.require(not missing, f"the design's hooks have no {' or '.join(missing)}")

    async def call_hook(self, name: str, *arguments: object) -> Any:
        """Await a hook. One that never returns ends the case."""
        if not self.has_hook(name):
            raise HookError(f"a design of role {self.design.role} needs the hook {name}")
        self._hook_due = name, self.clocking.cycle + 16 * self.design.limits.stall_cycles
        result = await getattr(self.hooks, name)(*arguments)
        self._hook_due = None
        return result

    async def status(self, agent: AnyAgent) -> set[str]:
        """The flags that management sees at this agent's station. None without the hook."""
        station = self.design.interfaces[self.agents.index(agent)].station
        return set(await self.call_hook("status", station)) if self.has_hook("status") else set()
