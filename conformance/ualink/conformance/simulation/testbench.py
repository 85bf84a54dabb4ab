"""What every bench does, whatever the layer: run one case, work reset and hooks, and judge."""

import importlib
import os
import time
import traceback
import warnings
from collections.abc import Callable, Coroutine, Iterable
from contextlib import AbstractContextManager
from pathlib import Path
from random import Random
from typing import Any, NoReturn

import cocotb
from cocotb.clock import Clock
from cocotb.task import Task
from cocotb.triggers import Event

from ualink.conformance.simulation import ports as wrapper
from ualink.conformance.simulation.capture import CaseCapture
from ualink.conformance.simulation.clocking import Clocking
from ualink.conformance.simulation.hooks import HookError, SidebandPins, load_hooks
from ualink.conformance.simulation.job import CAPTURE_FILE, HEARTBEAT_FILE, Fault, Job, Outcome
from ualink.conformance.simulation.vectors import wrapper_port
from ualink.conformance.simulation.verdict import Verdict
from ualink.conformance.user_files import Check, load_additions
from ualink.pcap.records import Layer, Tap
from ualink.protocol.findings import Judge
from ualink.protocol.rules import rule as known_rule

_CLOCK_PERIOD_PS = 10_000  # Long enough for the #1 of older RTL, where delays count.


class Testbench:
    def __init__(self, dut: Any, job: Job) -> None:
        self.design = job.design
        self.random = Random(job.seed)
        self.verdict = Verdict(job.waivers, coverage=job.coverage)
        self._dut, self._job = dut, job
        self._reset_n, self._in_reset = wrapper_port(dut, wrapper.RESET), True
        self.clocking = Clocking(dut[wrapper.CLOCK], lambda: self._in_reset)
        copies = range(job.design.role.copies)
        self._all_pins = [SidebandPins(dut, job, self.clocking, copy) for copy in copies]
        self.pins = self._all_pins[0]
        """The ports that are not UPLI, clock or reset."""
        self.capture: CaseCapture | None = None
        if job.captures:
            self.capture = CaseCapture(Path(CAPTURE_FILE), self.clocking, _CLOCK_PERIOD_PS)
        self._checks: list[Check] = []
        self._judge = Judge(self.verdict.of_design, lambda: f"cycle {self.clocking.cycle}")
        self._hooks_class: Any = None
        self._all_hooks: list[Any] = [None]
        self._tasks: list[Task[None]] = []
        self._last_heartbeat = 0.0
        self._hook_due: tuple[str, int] | None = None

    @property
    def hooks(self) -> Any:
        return self._all_hooks[0]

    def _clear_pins(self) -> None:
        for pins in self._all_pins:
            pins.clear()

    async def run(self) -> Outcome:
        async def whole_case() -> None:
            case, inapplicable = self._job.case, self._job.inapplicable
            self._hooks_class = load_hooks(self.design)
            additions = load_additions(self.design.cases, self.design.role)
            self._checks = additions.checks
            self.excuse(*inapplicable)
            if case.rules:
                applies = any(rule not in inapplicable for rule in case.rules)
                await self.require(applies, inapplicable.get(case.rules[0], ""))
            body = additions.bodies.get(case.name)
            await (body or getattr(importlib.import_module(case.module), case.function))(self)
            await self._wind_down()
            self.verdict.review()
            self.verdict.end("passed")

        self._show_warning, warnings.showwarning = warnings.showwarning, self._catch_lost_awaits
        self._reset_n.write(0)
        self._clear_pins()
        self.clocking.watchers += [self.verdict.review, self._show_life]
        Clock(self._dut[wrapper.CLOCK], _CLOCK_PERIOD_PS, "ps", impl="gpi").start(start_high=False)
        tasks = [cocotb.start_soon(self._guarded(c)) for c in (self.clocking.run(), whole_case())]
        await self.verdict.reached.wait()
        for task in (*tasks, *self._tasks):
            task.cancel()
        if self.capture:
            self.capture.close()
        self.verdict.outcome.cycles = self.clocking.cycle
        self.verdict.outcome.unread = [port for pins in self._all_pins for port in pins.unread()]
        if self.verdict.outcome.status in ("failed", "error"):
            self._add_evidence(self.verdict.outcome)
        return self.verdict.outcome

    async def _guarded(self, coroutine: Coroutine[Any, Any, None]) -> None:
        try:
            await coroutine
        except Exception as error:
            traceback.print_exc()
            frames = traceback.extract_tb(error.__traceback__)
            frame = ([each for each in frames if self._fault_in(each.filename)] or frames)[-1]
            fault = "binding" if isinstance(error, HookError) else self._fault_in(frame.filename)
            who = {"binding": "The design's hooks", "stimulus": "Your case or check"}.get(
                fault or "", "The suite"
            )
            place = f"{Path(frame.filename).name}, line {frame.lineno}"
            self.verdict.review()
            self.verdict.end(
                "error",
                f"{who} raised {type(error).__name__} at {place}: {error}",
                fault or "stimulus",
            )

    def _fault_in(self, filename: str) -> Fault | None:
        """Of a mistake in one of the user's own files."""
        if Path(filename) == self.design.hooks:
            return "binding"
        return "stimulus" if Path(filename) in self.design.cases else None

    def _catch_lost_awaits(
        self, message: Any, category: Any, filename: str, lineno: int, *rest: Any, **named: Any
    ) -> None:
        """A call that is never awaited does nothing, and its case would pass for that."""
        if "never awaited" in str(message) and (fault := self._fault_in(filename)):
            self.verdict.end("error", f"{Path(filename).name}, line {lineno}: {message}.", fault)
        self._show_warning(message, category, filename, lineno, *rest, **named)

    def _show_life(self) -> None:
        if (now := time.monotonic()) > self._last_heartbeat + 0.25:
            self._last_heartbeat = now
            Path(HEARTBEAT_FILE).touch()
            try:
                os.kill(self._job.supervisor, 0)
            except ProcessLookupError:
                self.verdict.end("error", "The run was killed.")
        if self._hook_due and self.clocking.cycle > self._hook_due[1]:
            self.verdict.end(
                "error", f"The design's hook {self._hook_due[0]} did not return.", "binding"
            )
        if self.clocking.cycle > (most := self._job.max_cycles):
            self.verdict.end("error", f"The case was still running after {most:,} cycles.")

    def spawn(self, coroutine: Coroutine[Any, Any, None]) -> None:
        """Run something beside the case, until the next reset."""
        self._tasks.append(cocotb.start_soon(self._guarded(coroutine)))

    async def _stop(self) -> NoReturn:
        await Event().wait()
        raise AssertionError("unreachable: the verdict cancels the case")

    async def _wind_down(self) -> None:
        """What must hold at the end of every case."""

    def _add_evidence(self, outcome: Outcome) -> None:
        """What helps to explain a case that did not pass."""

    def _enter_reset(self) -> None:
        for task in self._tasks:
            task.cancel()
        self._tasks.clear()
        self._reset_n.write(0)
        self._in_reset = True
        self._clear_pins()
        self._all_hooks = [self._hooks_class(pins) for pins in self._all_pins]

    async def _leave_reset(self) -> None:
        # Our own agents take a cycle to fall silent.
        await self.clocking.cycles(max(self.design.reset_cycles, 2))
        self._reset_n.write(1)
        self._in_reset = False
        for name in filter(self.has_hook, ("initialise", "initialize")):
            for copy in range(len(self._all_hooks)):
                await self.call_hook_of(copy, name)

    async def cycles(self, count: int) -> None:
        await self.clocking.cycles(count)

    def _last_active(self) -> int:
        """The latest cycle in which anything moved."""
        raise NotImplementedError

    async def within(self, condition: Callable[[], object], quiet: int | None = None) -> bool:
        """Wait for the condition, or until no interface has done anything for so many cycles."""
        clocking = self.clocking
        patience = quiet or self.design.limits.stall_cycles
        deadline = clocking.cycle + patience

        def settled() -> bool:
            nonlocal deadline
            if condition():
                return True
            if clocking.cycle >= deadline:
                deadline = self._last_active() + patience
            return clocking.cycle >= deadline

        if not condition():
            await clocking.until(settled)
        return bool(condition())

    async def give_up(self, reason: str) -> NoReturn:
        """End the case with no verdict, unless a rule has just been broken."""
        times_waived = self.verdict.times_waived
        self.verdict.review()
        self.verdict.end("waived" if self.verdict.times_waived > times_waived else "error", reason)
        await self._stop()

    def misbehave(self) -> None:
        """From here on the suite breaks rules on purpose."""
        self.verdict.stimulus_is_faulty = True

    def expect(
        self, rule: str, holds: object, expected: str, actual: str, history: Iterable[object] = ()
    ) -> None:
        """Judge a rule that no checker or scoreboard can."""
        if self.verdict.reached.is_set():
            return
        if fail := self._judge.check(known_rule(rule).id, holds):
            fail(expected, actual, history)
        self.verdict.review()

    def probing(self, rule: str, stress: str) -> AbstractContextManager[None]:
        """Charge this rule with whatever breaks inside, where the design meets one new stress.

        The case must first have passed like traffic without the stress.
        """
        return self.verdict.probing(known_rule(rule).id, stress)

    def excuse(self, *rules: str) -> None:
        self.verdict.excuse(rules)
        if self.capture:
            self.capture.excuse(rules)

    def tap(self, layer: Layer, name: str) -> Tap:
        """For the capture: one of the design's interfaces, on which it sends direction a."""
        facts, table = self.design.tl, self.design.atomic_table or {}
        return Tap(
            layer,
            name,
            start="reset",
            judged="a",
            stall_cycles=self.design.limits.stall_cycles,
            caches=bool(facts.cache_ways),
            message_enables=facts.message_enables,
            enables_by_address=facts.enables_by_address,
            atomic_operands={op_type: each.operands for op_type, each in table.items()},
        )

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

    async def call_hook(self, name: str, *arguments: object, **named: object) -> Any:
        """Await a hook. One that never returns ends the case."""
        return await self.call_hook_of(0, name, *arguments, **named)

    async def call_hook_of(
        self, copy: int, name: str, /, *arguments: object, **named: object
    ) -> Any:
        if not self.has_hook(name):
            raise HookError(f"a design of role {self.design.role} needs the hook {name}")
        self._hook_due = name, self.clocking.cycle + 16 * self.design.limits.stall_cycles
        result = await getattr(self._all_hooks[copy], name)(*arguments, **named)
        self._hook_due = None
        return result
