"""What a whole process costs."""

import os
import subprocess
import sys
from pathlib import Path
from typing import NamedTuple

UALINK = str(Path(sys.executable).with_name("ualink"))


class Cost(NamedTuple):
    seconds: float
    """Of CPU, with that of the children that it waited for."""
    megabytes: float
    """The peak of the largest among them."""


def cost_of(*command: str | Path, output: Path = Path(os.devnull)) -> Cost:
    with output.open("wb") as stdout:
        process = subprocess.Popen(command, stdout=stdout, stderr=subprocess.PIPE)
    with process:
        assert process.stderr
        complaints = process.stderr.read().decode()
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise SystemExit(f"{' '.join(map(str, command))} failed:\n{complaints}")
    return Cost(usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024)
