"""Runs one of a handout's experiments, beside the student's work."""

import shlex
import subprocess
import sys
from contextlib import chdir
from pathlib import Path

from ualink.labs.handouts.rendering import experiments
from ualink.labs.marking.mishaps import described
from ualink.labs.work import Work
from ualink.protocol import UsageError
from ualink.protocol.wording import counted


def run_experiment(work: Work, number: int) -> int:
    """Returns an exit status."""
    found = experiments(work.entry.lab, work.student)
    if number > len(found):
        raise UsageError(f"this lab has {counted(len(found), 'experiment')}")
    language, code = found[number - 1]
    if language == "python":
        try:
            with chdir(work.path.parent):
                exec(code, {"__name__": "__main__"})
        except BrokenPipeError:
            raise
        except Exception as error:  # Experiments run the student's own code.
            raise UsageError(described(error, Path(work.path.name))) from None
        return 0
    status = 0
    for line in code.splitlines():
        print(f"$ {line}", flush=True)
        command = [sys.executable, "-m", "ualink.cli", *shlex.split(line)[1:]]
        status = max(status, subprocess.call(command, cwd=work.path.parent))
    return status
