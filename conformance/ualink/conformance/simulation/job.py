"""What passes between the supervisor and a simulator, as files in the case's folder."""

from dataclasses import dataclass, field
from typing import Literal

from ualink.binding import Description
from ualink.protocol.findings import Violation

JOB_FILE, OUTCOME_FILE, HEARTBEAT_FILE = "job.pickle", "outcome.pickle", "heartbeat"

CaseStatus = Literal["passed", "failed", "skipped", "error"]


@dataclass(frozen=True)
class Job:
    module: str
    case: str
    seed: int
    design: Description
    parameters: dict[str, int]
    sideband_inputs: tuple[str, ...]
    sideband_outputs: tuple[str, ...]


@dataclass
class Outcome:
    status: CaseStatus
    reason: str = ""
    """Why the case was skipped, or could not give a verdict."""
    violations: list[Violation] = field(default_factory=list)
    exercised: set[str] = field(default_factory=set)
    inapplicable: dict[str, str] = field(default_factory=dict)
    """Rules that this design gives no occasion for, each with the reason."""
    measurements: dict[str, float] = field(default_factory=dict)
    cycles: int = 0
    hung: bool = False
