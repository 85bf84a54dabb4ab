"""What every bench does, whatever the layer: run one case, work reset and hooks, and judge."""

import time
import traceback
from collections.abc import Awaitable, Callable, Coroutine, Iterable
from contextlib import AbstractContextManager
from pathlib import Path
from random import Random
from typing import Any, NoReturn

import cocotb
from cocotb.clock import Clock
from cocotb.task import Task
from cocotb.triggers import Event

from ualink.conformance.simulation import ports as wrapper
from ualink.conformance.simulation.clocking import Clocking
from ualink.conformance.simulation.hooks import HookError, SidebandPins, load_hooks
from ualink.conformance.simulation.job import HEARTBEAT_FILE, Job, Outcome
from ualink.conformance.simulation.verdict import Verdict
from ualink.protocol.findings import Judge

MAX_CYCLES = 5_000_000
_CLOCK_PERIOD_PS = 1000


class Testbench:
    def __init__(self, dut: Any, job: Job) -> None:
        self.design = job.design
        self.random = Random(job.seed)
        self.verdict = Verdict()
        self._dut, self._job = dut, job
        self._in_reset = True
        self.clocking = Clocking(dut[wrapper.CLOCK], lambda: self._in_reset)
        self._sideband = SidebandPins(dut, job, self.clocking)
        self._judge = Judge(self.verdict.of_design, lambda: f"cycle {self.clocking.cycle}")
        self._hooks_class: Any = None
        self.hooks: Any = None
        self._tasks: list[Task[None]] = []
        self._last_heartbeat = 0.0
        self._hook_due: tuple[str, int] | None = None

    async def run(self, body: Callable[[Any], Awaitable[None]]) -> Outcome:
        async def whole_case() -> None:
            self._hooks_class = load_hooks(self._job)
            await body(self)
            await self._wind_down()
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

    async def _wind_down(self) -> None:
        """What must hold at the end of every case."""

    def _enter_reset(self) -> None:
        for task in self._tasks:
            task.cancel()
        self._tasks.clear()
        self._dut[wrapper.RESET].value = 0
        self._in_reset = True
        self._sideband.clear()
        self.hooks = self._hooks_class(self._sideband)

    async def _leave_reset(self) -> None:
        # Our own agents take a cycle to fall silent.
        await self.cycles(max(self.design.reset_cycles, 2))
        self._dut[wrapper.RESET].value = 1
        self._in_reset = False

    async def cycles(self, count: int) -> None:
        await self.clocking.cycles(count)

    def misbehave(self) -> None:
        """From here on the suite breaks rules on purpose."""
        self.verdict.stimulus_is_faulty = True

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
