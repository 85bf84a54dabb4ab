"""Runs the programs in a fixed order, each until its next await, and steps the fabric between."""

import gc
from collections import defaultdict, deque
from collections.abc import Callable, Coroutine, Generator, Hashable, Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from traceback import walk_tb
from typing import Any

from ualink.emulation.errors import (
    AccessError,
    ProgramError,
    StallError,
    program_error,
    stall_error,
)
from ualink.emulation.fabric import Fabric
from ualink.emulation.meetings import Meetings
from ualink.emulation.spins import SpinWatch
from ualink.emulation.stalls import line_of, report
from ualink.emulation.transfers import Transfer
from ualink.protocol import UsageError
from ualink.protocol.machine import YOUNG_OBJECTS

Running = Coroutine[Any, Any, Any]

_ONLY_OURS = (
    "programs do not run under asyncio or any other event loop, and can await only the operations "
    "of their Accelerator; to overlap operations, start them all and then await each"
)
_IF_IT_ENDS = "If the loop does end, give Emulation.run a higher spin_limit, or None."
_ROUNDS_IN_NO_TIME = 64
"""After so many, a program is taken to be polling, and time goes on."""


@dataclass(slots=True)
class Wait:
    """Looked at again whenever a transfer of its accelerator ends, or its memory is written."""

    over: Callable[[], object]
    reason: Callable[[], str]
    may_spin: bool = True

    def __await__(self) -> Generator["Wait", None, None]:
        # Yield even if it is over, so that any loop with an await in it lets the others run.
        yield self


@dataclass(slots=True, eq=False)
class Task:
    """An accelerator's program, or something that it has started beside itself."""

    number: int
    running: Running
    is_program: bool
    wait: Wait | None = None
    has_ended: bool = False
    result: Any = None
    error: Exception | None = None


class Scheduler:
    def __init__(self, fabric: Fabric, ids: Iterable[int], spin_limit: int | None) -> None:
        self.fabric = fabric
        self._spin_limit = spin_limit
        self._local_reads: SpinWatch | None = None
        self._programs: dict[int, Task] = {}
        self._under_way = self._unfinished = self._idle_rounds = 0
        self.spins = SpinWatch(spin_limit)
        self.current: int | None = None
        self.pending: dict[int, set[Transfer]] = {number: set() for number in ids}
        """What each program has started itself, and a fence waits for."""
        self.tasks: dict[int, list[Task]] = {number: [] for number in self.pending}
        """Those that have not ended."""
        self.unreported: dict[int, dict[Transfer, None]] = defaultdict(dict)
        """The failures that each program has not yet been told of, oldest first."""
        self.barriers = dict.fromkeys(self.pending, 0)
        """How many each accelerator has entered. Only reports look at another's count."""
        self.meetings = Meetings()

    def submit(self, transfer: Transfer) -> None:
        self.pending[transfer.src].add(transfer)
        self.send(transfer, self._note_end)

    def send(self, transfer: Transfer, on_end: Callable[[Transfer], None]) -> None:
        """For a collective, which looks after its own."""
        transfer.on_end = on_end
        self._under_way += 1
        self.fabric.submit(transfer)

    def pause(self, number: int, ps: int) -> Transfer:
        self._under_way += 1
        self.fabric.pause(nothing := Transfer(number, number, 0, 0), ps)
        return nothing

    def _note_end(self, transfer: Transfer) -> None:
        self.pending[transfer.src].remove(transfer)
        self.spins.finished(transfer)
        if transfer.fault:
            self.unreported[transfer.src][transfer] = None

    def start(self, number: int, running: Running) -> Task:
        """It runs at once, up to its first wait. What it raises until then, its caller gets."""
        self.tasks[number].append(task := Task(number, running, is_program=False))
        self._resume(task, is_first=True)
        if task.error:
            raise task.error
        return task

    def note_local_read(self, number: int, addr: int, value: Hashable) -> None:
        """Nothing else runs until the program awaits, so polling without that is for ever."""
        self.spins.note((number, addr), value)
        reads = self._local_reads = self._local_reads or SpinWatch(self._spin_limit)
        reads.note(addr, value)
        reads.tick()
        if reads.verdict():
            reason = f"its own memory at {addr:#x} to change"
            raise stall_error(
                f"spin: accelerator {number} waits for {reason}, but never awaits, so nothing "
                f"else can run; use wait_until. {_IF_IT_ENDS}",
                {number: reason},
            )

    def run(self, programs: Mapping[int, Running]) -> dict[int, Any]:
        # Every rank has a few transfers in flight, which the collector would keep searching.
        thresholds = gc.get_threshold()
        gc.set_threshold(thresholds[0] and max(thresholds[0], 100 * len(programs), YOUNG_OBJECTS))
        try:
            deque(self.rounds(programs), maxlen=0)
        finally:
            gc.set_threshold(*thresholds)
        return self.results

    @property
    def results(self) -> dict[int, Any]:
        return {number: task.result for number, task in self._programs.items() if task.has_ended}

    def rounds(self, programs: Mapping[int, Running]) -> Iterator[None]:
        """Pauses after each step of the fabric."""
        self._programs = {n: Task(n, each, is_program=True) for n, each in programs.items()}
        self._unfinished, ready = len(programs), list(self._programs.values())
        for task in ready:
            self.tasks[task.number].append(task)
        try:
            while self._unfinished:
                ready = self._round(ready)
                yield
        finally:
            self.current = None
            for task in (task for tasks in self.tasks.values() for task in tasks):
                with suppress(Exception):  # Its clean-up must not hide why the run ended.
                    task.running.close()

    def _round(self, ready: list[Task]) -> list[Task]:
        if not ready and not self._under_way:
            raise self._stall("deadlock: nothing is in flight, and no program can go on")
        for task in ready:
            self._resume(task)
        if self._unfinished and (verdict := self.spins.verdict()):
            raise self._stall(f"spin: {verdict}", _IF_IT_ENDS)
        stirred = {task.number for task in ready}
        if self.fabric.skips_time:
            self._idle_rounds += 1
            ready = self._ready(stirred)
            if not self._under_way or (ready and self._idle_rounds < _ROUNDS_IN_NO_TIME):
                return ready
            self._idle_rounds, stirred = 0, {task.number for task in ready}
        finished, written = self.fabric.step()
        self._under_way -= len(finished)
        for transfer in finished:
            transfer.has_ended = True
            stirred.add(transfer.src)
            if on_end := transfer.on_end:
                transfer.on_end = None
                on_end(transfer)
        stirred.update(written)
        return self._ready(stirred)

    def _ready(self, numbers: set[int]) -> list[Task]:
        tasks = self.tasks
        return [t for number in sorted(numbers) for t in tasks[number] if t.wait and t.wait.over()]

    def _resume(self, task: Task, *, is_first: bool = False) -> None:
        number = self.current = task.number
        task.wait = self._local_reads = None
        try:
            wait = task.running.send(None)
            if type(wait) is not Wait:
                error = UsageError(f"it awaited something foreign: {_ONLY_OURS}")
                # Thrown in, it gains a traceback that shows the line. It ends the run regardless.
                with suppress(StopIteration):
                    task.running.throw(error)
                raise error
        except StopIteration as stop:
            task.result = stop.value
            self._end(task)
        except (StallError, ProgramError):
            raise
        except Exception as error:
            if task.is_program or not (is_first or isinstance(error, AccessError)):
                raise _failure_of(number, error) from error
            task.error = error
            self._end(task)
        else:
            task.wait = wait
            if wait.may_spin:
                self.spins.tick()

    def _end(self, task: Task) -> None:
        task.has_ended = True
        self.tasks[task.number].remove(task)
        if task.is_program:
            self._unfinished -= 1
            self.spins.note(task.number, "finished")

    def _stall(self, headline: str, *advice: str) -> StallError:
        waits, texts = {}, {}
        for number, tasks in sorted(self.tasks.items()):
            # A program that awaits its task gives the task's reason, and the better line.
            if waiting := {t.wait.reason(): line_of(t.running) for t in tasks[::-1] if t.wait}:
                waits[number] = ", and ".join(waiting)
                texts[number] = ", and ".join(why + line for why, line in waiting.items())
                if failed := next(iter(self.unreported[number]), None):
                    texts[number] += f"; its {failed} failed, and was never awaited"
        finished = [number for number, task in self._programs.items() if task.has_ended]
        lines = report(texts, finished, self.pending.keys() - self._programs.keys())
        return stall_error("\n".join([headline, *lines, *advice]), waits)


def _failure_of(number: int, error: Exception) -> ProgramError:
    message = f"the program of accelerator {number} raised {type(error).__name__}: {error}"
    modules = (frame.f_globals.get("__name__", "") for frame, _ in walk_tb(error.__traceback__))
    if isinstance(error, RuntimeError) and any(name.startswith("asyncio.") for name in modules):
        message += f" ({_ONLY_OURS})"
    return program_error(message, number)
