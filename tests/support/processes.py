"""The command as a process of its own, and the simulators that it starts."""

import sys
import time
from contextlib import suppress
from pathlib import Path

UALINK = sys.executable, "-m", "ualink.cli"


def wait_for(condition, seconds=300):
    deadline = time.monotonic() + seconds
    while not (found := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.05)
    return found


def lines_in(file):
    return file.read_text("utf-8").count("\n") if file.exists() else 0


def simulators_in(folder):
    """The IDs of those that work somewhere within it."""
    found = []
    for process in Path("/proc").glob("[0-9]*"):
        with suppress(OSError):
            is_ours = (process / "cwd").readlink().is_relative_to(folder)
            found += [process.name] * (is_ours and (process / "exe").readlink().name == "simulator")
    return found
