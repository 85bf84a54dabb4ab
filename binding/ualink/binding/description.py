"""The keys of a design description. Plain dataclasses, so that a simulator needs no validator."""

from dataclasses import dataclass, field
from enum import StrEnum
from pathlib import Path
from typing import Any, ClassVar, Literal

from ualink.protocol import UalinkError
from ualink.protocol.upli import DEFAULT_ATOMICS, AddressMap, Side, Status, Window
from ualink.protocol.upli.atomics import AtomicTable
from ualink.protocol.upli.encodings import PORTS_BY_BIFURCATION

FORMAT = 1
OPERATIONS = {operation.name: operation for operation in DEFAULT_ATOMICS.values()}

_StatusName = Literal["okay", "target-abort", "decode-error", "protection-violation", "cmpto"]
ProtocolError = Literal[
    "UPLI.req-cmd-legal",
    "UPLI.req-no-256b-crossing",
    "UPLI.data-with-request",
    "UPLI.data-not-orphaned",
]


class DescriptionError(UalinkError):
    """The description is wrong, or does not fit the RTL."""


class Role(StrEnum):
    COMPLETER = "completer"
    ORIGINATOR = "originator"
    SWITCH_CORE = "switch-core"


class _Table:
    __pydantic_config__: ClassVar[Any] = {"extra": "forbid"}


@dataclass(frozen=True)
class InterfaceBinding(_Table):
    """A signal is the port or member named by a prefix and then the specification's name.

    Letter case, underscores, dots and brackets do not count. In a Switch, `{station}` stands for
    the station's number.
    """

    inputs: str = ""
    outputs: str = ""
    signals: dict[str, str] = field(default_factory=dict)
    """The exceptions, from the specification's name to the design's."""


@dataclass(frozen=True)
class MemoryWindow(_Table):
    base: int
    size: int
    status: _StatusName = "okay"


@dataclass(frozen=True)
class Limits(_Table):
    """The specification bounds no wait, so the design's owner does."""

    stall_cycles: int = 2000
    hang_seconds: int = 30
    watchdog_slack_cycles: int = 256
    passed_over: int = 100


@dataclass(frozen=True)
class Interface:
    """One UPLI interface of a design."""

    name: str
    side: Side
    """The side that the design plays."""
    station: int
    binding: InterfaceBinding


@dataclass(frozen=True)
class Description(_Table):
    format: Literal[1]
    role: Role
    top: str
    sources: tuple[Path, ...]
    clock: str
    reset: str
    reset_active: Literal["low", "high"] = "low"
    reset_cycles: int = 16
    include_dirs: tuple[Path, ...] = ()
    defines: dict[str, str | int] = field(default_factory=dict)
    parameters: dict[str, int] = field(default_factory=dict)
    optimise: bool = True
    """False builds faster and simulates slower."""
    hooks: Path | None = None
    bugs: Path | None = None
    limits: Limits = field(default_factory=Limits)

    upli: InterfaceBinding = field(default_factory=InterfaceBinding)
    ingress: InterfaceBinding = field(default_factory=InterfaceBinding)
    egress: InterfaceBinding = field(default_factory=InterfaceBinding)

    bifurcations: tuple[Literal["x4", "x2", "x1"], ...] = ("x4",)
    accelerator_id: int | None = None
    drop_mode_scope: Literal["interface", "narrower"] = "interface"
    escalates_data_errors: bool = False
    detects: tuple[ProtocolError, ...] = ()
    commands: tuple[Literal["atomic", "nop", "key-roll", "vendor"], ...] = ()
    """What may be sent to a Completer, or asked of an Originator, besides reads and writes."""
    atomics: dict[int, str] | None = None

    memory: tuple[MemoryWindow, ...] = ()
    unmapped: _StatusName | None = None
    single_copy_atomic_bytes: int = 0

    max_transfer_bytes: int = 256

    stations: int = 1
    table_entries: int = 1024
    ordering: Literal["strict", "non-strict"] = "strict"

    variants: dict[str, dict[str, Any]] = field(default_factory=dict)

    @property
    def port_counts(self) -> list[int]:
        """Ports per station in each bifurcation that the design has, fewest first."""
        return sorted({PORTS_BY_BIFURCATION[name] for name in self.bifurcations})

    @property
    def address_map(self) -> AddressMap:
        windows = [Window(w.base, w.size, _status(w.status)) for w in self.memory]
        return AddressMap(windows, _status(self.unmapped) if self.unmapped else None)

    @property
    def atomic_table(self) -> AtomicTable | None:
        if self.atomics is None:
            return None
        return {op_type: OPERATIONS[name] for op_type, name in self.atomics.items()}

    @property
    def interfaces(self) -> list[Interface]:
        if self.role is not Role.SWITCH_CORE:
            side = Side.COMPLETER if self.role is Role.COMPLETER else Side.ORIGINATOR
            return [Interface("upli", side, 0, self.upli)]
        halves = ("ingress", Side.COMPLETER, self.ingress), ("egress", Side.ORIGINATOR, self.egress)
        return [
            Interface(f"{name}{station}", side, station, binding)
            for name, side, binding in halves
            for station in range(self.stations)
        ]


def _status(name: str) -> Status:
    return Status[name.upper().replace("-", "_")]
