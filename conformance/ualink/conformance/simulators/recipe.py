"""What is to be compiled, and what comes of it."""

import re
import subprocess
import uuid
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from ualink.conformance.design import Design
from ualink.conformance.toolchain import Toolchain
from ualink.protocol import UalinkError

LOG_FILE, WAVES_FILE = "simulator.log", "waves.fst"

_LOG_LINES_SHOWN = 15


class BuildError(UalinkError):
    pass


@dataclass(frozen=True, eq=False)
class Order:
    """One build of a design."""

    design: Design
    waves: bool = False
    coverage: bool = False
    woven: Mapping[Path, str] = field(default_factory=dict)
    """The text of sources with changes in them, of which each run chooses one."""
    taped: bool = False
    """Whether a run's pins can be recorded and played back."""
    lint_only: bool = False
    """Only to see that it would build."""
    key: str = field(default_factory=lambda: uuid.uuid4().hex)
    """The same for its copies on other machines."""


@dataclass(frozen=True)
class Recipe:
    order: Order
    toolchain: Toolchain
    folder: Path
    """Where the build goes. The generated files are there already."""
    sources: Sequence[Path]
    include_dirs: Sequence[Path]
    jobs: int

    @property
    def design(self) -> Design:
        return self.order.design

    @property
    def own_flags(self) -> tuple[str, ...]:
        description = self.design.description
        return description.flags.get(description.simulator, ())

    def run(self, command: Sequence[str], folder: Path, environment: Mapping[str, str]) -> None:
        log = self.folder / "build.log"
        with log.open("ab") as output:
            done = subprocess.run(
                command,
                cwd=folder,
                env=environment,
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=output,
                check=False,
            )
        if done.returncode:
            raise BuildError(
                f"{self.design.name} does not build:\n{_errors_in(log)}\nAll of it: {log}"
            )


@dataclass(frozen=True)
class Simulator:
    folder: Path
    command: tuple[str, ...]
    """It starts in the case's folder. {seed} stands for a number from 1 to 2^31 - 2."""
    environment: Mapping[str, str]
    plusargs: tuple[str, ...] = ()
    can_fork: bool = False
    """Whether it can be kept warm."""


def _errors_in(log: Path) -> str:
    lines = log.read_text(encoding="utf-8", errors="replace").splitlines()
    last = max(len(lines) - _LOG_LINES_SHOWN, 0)
    is_error = re.compile(r"%Error|\b(error|sorry|ERROR)\b|\*E,|Error[-:]").search
    first = next((n for n, line in enumerate(lines) if is_error(line)), last)
    return "\n".join(f"  {line[:300]}" for line in lines[first : first + _LOG_LINES_SHOWN])
