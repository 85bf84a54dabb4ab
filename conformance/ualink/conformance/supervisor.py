"""Runs each case in a simulator process of its own, and owns its verdict.

So a hang or a crash costs one case, and a case run alone sees exactly what it saw in the suite.
"""

import os
import pickle
import re
import signal
import subprocess
import threading
import time
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from ualink.conformance.simulation.forking import Start
from ualink.conformance.simulation.job import HEARTBEAT_FILE, JOB_FILE, OUTCOME_FILE, Job, Outcome
from ualink.conformance.simulators.recipe import LOG_FILE, Simulator
from ualink.conformance.simulators.warm import WarmSimulator
from ualink.conformance.toolchain import simulator_environment

MAX_LOG_BYTES = 64 << 20

_START_UP_SECONDS = 20
_POLL_SECONDS = 0.25
_INTERRUPTED = "The run was interrupted."
# How Verilator, Icarus, Questa, Xcelium and VCS print $error, $fatal and failed assertions.
_COMPLAINT = re.compile(
    r"%(Error|Fatal)|^(ERROR|FATAL): .+:\d+: |^# \*\* (Error|Fatal)|\*[EF],|^(Error|Fatal): \""
)
_WARNING = re.compile(r"%Warning|^(WARNING|ERROR): .+:\d+: ")
# One with no file is cocotb's own.
_FINISH = re.compile(r"^(?!- :0: ).*\$(finish|stop)")
_Process = subprocess.Popen[bytes] | WarmSimulator


class Supervisor:
    """`run` may be called from many threads."""

    def __init__(self) -> None:
        self.stopping = threading.Event()
        """Set it to end every simulator."""
        self._environment = simulator_environment()
        self._running = 0
        self._change = threading.Condition()
        self._idle: list[tuple[Simulator, WarmSimulator]] = []

    def run(
        self, simulator: Simulator, job: Job, folder: Path, plusargs: Sequence[str] = ()
    ) -> Outcome:
        folder.mkdir(parents=True, exist_ok=True)
        (folder / JOB_FILE).write_bytes(pickle.dumps(replace(job, supervisor=os.getpid())))
        for leftover in (OUTCOME_FILE, HEARTBEAT_FILE):
            (folder / leftover).unlink(missing_ok=True)
        seconds, started = job.design.limits.hang_seconds, time.monotonic()
        status, killed_because = self._launch(simulator, job, folder, plusargs, seconds)
        if killed_because:
            outcome = Outcome("error", killed_because, hung=True)
        else:
            outcome = _outcome_of(folder, status)
        outcome.seconds = time.monotonic() - started
        for name in (JOB_FILE, OUTCOME_FILE, HEARTBEAT_FILE, "results.xml"):
            (folder / name).unlink(missing_ok=True)
        return outcome

    def play(
        self, simulator: Simulator, job: Job, folder: Path, plusargs: Sequence[str], seconds: int
    ) -> str:
        """Run a simulator that starts no bench. Returns what it printed."""
        folder.mkdir(parents=True, exist_ok=True)
        self._launch(replace(simulator, can_fork=False), job, folder, plusargs, seconds)
        return (folder / LOG_FILE).read_text("utf-8", "replace")

    def close(self) -> None:
        """End every simulator."""
        self.stopping.set()
        with self._change:
            self._change.wait_for(lambda: not self._running)
            while self._idle:
                self._idle.pop()[1].close()

    def _launch(
        self, simulator: Simulator, job: Job, folder: Path, plusargs: Sequence[str], seconds: int
    ) -> tuple[int, str]:
        """Returns the exit status, and why the simulator was killed, if it was."""
        with self._change:
            if self.stopping.is_set():
                (folder / LOG_FILE).write_bytes(b"")
                return 0, _INTERRUPTED
            process = self._start(simulator, job, folder, plusargs)
            self._running += 1
        try:
            killed_because = self._watch(process, folder, seconds)
        finally:
            with suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)
            status = process.wait()
            with self._change:
                if isinstance(process, WarmSimulator):
                    self._idle.append((simulator, process))
                self._running -= 1
                self._change.notify_all()
        return status, killed_because

    def _start(
        self, simulator: Simulator, job: Job, folder: Path, plusargs: Sequence[str]
    ) -> _Process:
        seed = str(job.seed % 0x7FFF_FFFE + 1)
        words = [word.replace("{seed}", seed) for word in simulator.command]
        command, seeding = [*words, *simulator.plusargs], {"COCOTB_RANDOM_SEED": str(job.seed)}
        environment = {**self._environment, **simulator.environment}
        with (folder / LOG_FILE).open("wb") as log:
            if not simulator.can_fork:
                return subprocess.Popen(
                    [*command, *plusargs],
                    cwd=folder,
                    env=environment | seeding,
                    stdin=subprocess.DEVNULL,
                    stdout=log,
                    stderr=log,
                    start_new_session=True,
                )
            warm = self._take_idle(simulator) or WarmSimulator(simulator, command, environment, log)
        place = folder.absolute()
        start = Start([*command, *plusargs], place, place / LOG_FILE, seeding, job.modules)
        warm.start(start)
        return warm

    def _take_idle(self, simulator: Simulator) -> WarmSimulator | None:
        """If none fits, the one that has waited longest goes, so that no more stay than ran."""
        fitting = [each for each in self._idle if each[0] == simulator]
        if chosen := fitting[-1:] or self._idle[:1]:
            self._idle.remove(chosen[0])
            warm = chosen[0][1]
            if fitting and warm.answers():
                return warm
            warm.close()
        return None

    def _watch(self, process: _Process, folder: Path, hang_seconds: int) -> str:
        """Wait for the simulator to exit, or return why it must be killed."""
        last_beat, deadline = None, time.monotonic() + hang_seconds + _START_UP_SECONDS
        while not self.stopping.is_set():
            with suppress(subprocess.TimeoutExpired):
                process.wait(_POLL_SECONDS)
                return ""
            with suppress(FileNotFoundError):
                if (beat := (folder / HEARTBEAT_FILE).stat().st_mtime_ns) != last_beat:
                    last_beat, deadline = beat, time.monotonic() + hang_seconds
            if time.monotonic() > deadline:
                return (
                    f"The simulator hung: no clock edge for {hang_seconds} s "
                    "(limits.hang_seconds). Look for a zero-delay loop in the design or its hooks."
                )
            if (folder / LOG_FILE).stat().st_size > MAX_LOG_BYTES:
                return f"The simulator printed more than the limit of {MAX_LOG_BYTES >> 20} MiB."
        return _INTERRUPTED


def _outcome_of(folder: Path, status: int) -> Outcome:
    lines = (folder / LOG_FILE).read_text(encoding="utf-8", errors="replace").splitlines()
    complaint = next((line for line in lines if _COMPLAINT.search(line)), None)
    finish = next((line for line in lines if _FINISH.search(line)), None)
    if (folder / OUTCOME_FILE).exists():
        outcome: Outcome = pickle.loads((folder / OUTCOME_FILE).read_bytes())
        outcome.warning = next(filter(_WARNING.search, lines), "").strip()[:300]
        if outcome.status == "failed" or not (status or complaint):
            return outcome
    if complaint:
        return Outcome(
            "error", f"The design stopped the simulation: {complaint.strip()[:300]}", fault="design"
        )
    if finish:
        return Outcome(
            "error",
            f"The design ended the simulation early: {finish.strip()[:300]}",
            fault="design",
        )
    if status < 0:
        return Outcome("error", f"The simulator crashed: {signal.strsignal(-status)}.")
    cause = next((line for line in reversed(lines) if "Error" in line), "").strip()[:300]
    return Outcome(
        "error", f"The simulator exited with status {status} and no verdict. {cause}".strip()
    )
