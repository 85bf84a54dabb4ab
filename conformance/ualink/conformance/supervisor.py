"""Runs each case in a simulator process of its own, and owns its verdict.

So a hang or a crash costs one case, and a case run alone sees exactly what it saw in the suite.
"""

import os
import pickle
import signal
import subprocess
import sys
import threading
import time
from contextlib import suppress
from functools import cache
from pathlib import Path

import find_libpython
from cocotb_tools import config as cocotb_config

from ualink.conformance.build import Simulator
from ualink.conformance.simulation.job import HEARTBEAT_FILE, JOB_FILE, OUTCOME_FILE, Job, Outcome
from ualink.conformance.simulation.ports import TOP
from ualink.conformance.toolchain import ToolchainError

LOG_FILE, WAVES_FILE = "simulator.log", "waves.fst"
MAX_LOG_BYTES = 64 << 20

_START_UP_SECONDS = 20
_POLL_SECONDS = 0.25


@cache
def simulator_environment() -> dict[str, str]:
    libpython = os.environ.get("LIBPYTHON_LOC") or find_libpython.find_libpython()
    if not libpython:
        raise ToolchainError(
            f"cocotb needs a shared libpython, and {sys.executable} has none. Install your "
            "system's libpython package, or set LIBPYTHON_LOC to the library."
        )
    inherited = {k: v for k, v in os.environ.items() if not k.startswith(("COCOTB_", "GPI_"))}
    libraries = [str(cocotb_config.libs_dir), os.environ.get("LD_LIBRARY_PATH", "")]
    return inherited | {
        "GPI_USERS": f"{libpython};{cocotb_config.pygpi_entry_point()}",
        "PYGPI_PYTHON_BIN": sys.executable,
        "PYTHONPATH": os.pathsep.join(str(Path(entry).absolute()) for entry in sys.path),
        "PYTHONHASHSEED": "0",
        "LD_LIBRARY_PATH": os.pathsep.join(filter(None, libraries)),
        "COCOTB_TOPLEVEL": TOP,
        "TOPLEVEL_LANG": "verilog",
        "COCOTB_TEST_MODULES": "ualink.conformance.simulation.entry",
        "COCOTB_TRUST_INERTIAL_WRITES": "1",
        "COCOTB_REWRITE_ASSERTION_FILES": "",
        "COCOTB_ANSI_OUTPUT": "0",
    }


class Supervisor:
    """`run` may be called from many threads."""

    def __init__(self) -> None:
        self.stopping = threading.Event()
        """Set it to end every simulator."""

    def run(self, simulator: Simulator, job: Job, folder: Path, *, waves: bool) -> Outcome:
        folder.mkdir(parents=True, exist_ok=True)
        (folder / JOB_FILE).write_bytes(pickle.dumps(job))
        for leftover in (OUTCOME_FILE, HEARTBEAT_FILE):
            (folder / leftover).unlink(missing_ok=True)
        # Whatever the design does not reset starts random, as in silicon.
        command = [str(simulator.executable), *simulator.plusargs, "+verilator+rand+reset+2"]
        command += [f"+verilator+seed+{job.seed % 0x7FFF_FFFE + 1}"]
        command += ["--trace", "--trace-file", WAVES_FILE] * waves
        with (folder / LOG_FILE).open("wb") as log:
            process = subprocess.Popen(
                command,
                cwd=folder,
                env=simulator_environment() | {"COCOTB_RANDOM_SEED": str(job.seed)},
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                start_new_session=True,
            )
        try:
            killed_because = self._watch(process, folder, job.design.limits.hang_seconds)
        finally:
            with suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)
            process.wait()
        if killed_because:
            outcome = Outcome("error", killed_because, hung=True)
        else:
            outcome = _outcome_of(folder, process.returncode)
        for name in (JOB_FILE, OUTCOME_FILE, HEARTBEAT_FILE, "results.xml"):
            (folder / name).unlink(missing_ok=True)
        return outcome

    def _watch(self, process: subprocess.Popen[bytes], folder: Path, hang_seconds: int) -> str:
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
        return "The run was interrupted."


def _outcome_of(folder: Path, status: int) -> Outcome:
    lines = (folder / LOG_FILE).read_text(encoding="utf-8", errors="replace").splitlines()
    complaint = next((line for line in lines if "%Error" in line or "%Fatal" in line), None)
    finish = next((line for line in lines if "$finish" in line), None)
    if (folder / OUTCOME_FILE).exists():
        outcome: Outcome = pickle.loads((folder / OUTCOME_FILE).read_bytes())
        if outcome.status == "failed" or not (status or complaint):
            return outcome
    if complaint:
        return Outcome("error", f"The design stopped the simulation: {complaint.strip()[:300]}")
    if finish:
        return Outcome("error", f"The design ended the simulation early: {finish.strip()[:300]}")
    if status < 0:
        return Outcome("error", f"The simulator crashed: {signal.strsignal(-status)}.")
    cause = next((line for line in reversed(lines) if "Error" in line), "").strip()[:300]
    return Outcome(
        "error", f"The simulator exited with status {status} and no verdict. {cause}".strip()
    )
