"""What passes between the supervisor and a simulator, as files in the case's folder."""

from collections import Counter
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple

from ualink.binding import Description, Role
from ualink.binding.flit_wiring import WordFormat
from ualink.conformance.case import Case
from ualink.conformance.coverage.lines import Point
from ualink.conformance.waivers import Waiver
from ualink.protocol.bins import Hits
from ualink.protocol.findings import Violation
from ualink.protocol.upli import Side

JOB_FILE, OUTCOME_FILE, HEARTBEAT_FILE = "job.pickle", "outcome.pickle", "heartbeat"
CAPTURE_FILE = "capture.pcapng"

CaseStatus = Literal["passed", "failed", "waived", "skipped", "error"]
Fault = Literal["design", "binding", "stimulus", "undecided"]

_PACKAGE = "ualink.conformance."
# Only the one that is needed is imported, since imports are most of a short case's time.
_BENCHES = {
    Role.COMPLETER: "upli.completer_bench:CompleterBench",
    Role.ORIGINATOR: "upli.originator_bench:OriginatorBench",
    Role.SWITCH_CORE: "switch.bench:SwitchBench",
    Role.TL: "tl.lone_bench:LoneTlBench",
    Role.DL: "dl.bench:DlBench",
    Role.STATION: "station.bench:StationBench",
    Role.SWITCH: "switch.linked_bench:LinkedSwitchBench",
    Role.POD: "pod.bench:PodBench",
    Role.REDUCTION: "reduction.bench:ReductionBench",
    Role.SECURITY: "security.bench:SecurityBench",
}


class SidebandBits(NamedTuple):
    """A port, or a member of one, within one of the wrapper's sideband vectors."""

    vector: int
    lsb: int
    bits: int
    is_input: bool


@dataclass(frozen=True)
class Job:
    case: Case
    seed: int
    design: Description
    parameters: dict[str, int]
    sideband: dict[str, SidebandBits]
    ties: dict[int, int]
    """The value of each sideband input vector after a reset."""
    missing: dict[str, dict[Side, int]]
    absent: dict[str, frozenset[str]]
    """By interface, as `missing` is."""
    word_formats: dict[str, WordFormat]
    inapplicable: dict[str, str]
    waivers: tuple[Waiver, ...]
    captures: bool = False
    coverage: bool = False
    soaking: bool = False
    """Whether Requests go straight to their driver, with no pyuvm item each."""
    max_cycles: int = 5_000_000
    supervisor: int = 0
    """Its process ID."""

    @property
    def four_state(self) -> bool:
        return self.design.simulator != "verilator"

    @property
    def bench(self) -> str:
        return _PACKAGE + _BENCHES[self.design.role]

    @property
    def modules(self) -> list[str]:
        """Those of ours that it will import. A user's files are always read afresh."""
        needed = f"{_PACKAGE}simulation.entry", self.bench.partition(":")[0], self.case.module
        return ["cocotb.regression", *[name for name in needed if name.startswith(_PACKAGE)]]


@dataclass(frozen=True)
class Step:
    """One call on a bench, as Python source."""

    kind: Literal["reset", "send", "issue", "drain", "withhold", "other"]
    text: str = ""
    """A statement; or what is sent or issued; or a reset's arguments, but for its behaviour."""
    remark: str = ""
    behaviour: dict[str, Any] = field(default_factory=dict)


@dataclass
class Outcome:
    status: CaseStatus
    reason: str = ""
    """Why the case was skipped, or could not give a verdict."""
    violations: list[Violation] = field(default_factory=list)
    exercised: set[str] = field(default_factory=set)
    inapplicable: dict[str, str] = field(default_factory=dict)
    """Rules that this design gives no occasion for, each with the reason."""
    waived: list[tuple[Waiver, Violation]] = field(default_factory=list)
    charged: str = ""
    """The rule about a stress that was blamed for what broke under it."""
    held: set[str] = field(default_factory=set)
    """The rules that held in the cycle where they were first put to the test."""
    fault: Fault = "undecided"
    """Of an error."""
    binding_doubt: str = ""
    """What on the pins suggests that the design is not bound rightly."""
    warning: str = ""
    """The simulator's first, such as that it could not open a file."""
    steps: list[Step] = field(default_factory=list)
    measurements: dict[str, float] = field(default_factory=dict)
    cycles: int = 0
    seconds: float = 0
    hung: bool = False
    unread: list[str] = field(default_factory=list)
    """The wrapper's sideband ports that had no bearing on the case."""
    bins_of_design: Hits = field(default_factory=Counter)
    bins_of_stimulus: Hits = field(default_factory=Counter)
    points: Counter[Point] = field(default_factory=Counter)
    """Of line coverage."""

    @property
    def symptom(self) -> Violation | None:
        """The first thing that was seen to go wrong."""
        failures = [violation for violation in self.violations if violation.fails]
        return next((each for each in failures if each.rule != self.charged), None) or next(
            iter(failures), None
        )
