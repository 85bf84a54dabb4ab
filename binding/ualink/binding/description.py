"""The keys of a design description. Plain dataclasses, so that a simulator needs no validator."""

from collections.abc import Container
from dataclasses import dataclass, field
from enum import StrEnum
from pathlib import Path
from typing import Any, Literal

from ualink.binding.flit_tables import DeviceName, DlFacts, FlitBinding, TlFacts
from ualink.binding.literals import Value
from ualink.binding.reduction_table import ReductionFacts
from ualink.binding.security_table import SecurityFacts
from ualink.binding.toml_files import Table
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
    "UPLI.port-id-in-range",
    "UPLI.credit-not-exceeded",
    "UPLI.data-no-overlapping-bursts",
]


SimulatorName = Literal[
    "verilator", "icarus", "questa", "xcelium", "vcs", "riviera", "activehdl", "dsim"
]


class Role(StrEnum):
    COMPLETER = "completer"
    ORIGINATOR = "originator"
    SWITCH_CORE = "switch-core"
    TL = "tl"
    DL = "dl"
    STATION = "station"
    SWITCH = "switch"
    POD = "pod"
    REDUCTION = "reduction"
    SECURITY = "security"

    @property
    def base(self) -> "Role":
        """What it is in UALink 1.0. Every case, check and rule of that role binds it too."""
        return Role.SWITCH_CORE if self is Role.REDUCTION else self

    def is_among(self, roles: Container[str]) -> bool:
        return self in roles or self.base in roles

    @property
    def relays(self) -> bool:
        """Whether Requests enter at one UPLI interface and leave at another."""
        return self.base in (Role.SWITCH_CORE, Role.TL, Role.STATION)

    @property
    def has_upli(self) -> bool:
        return self.relays or self in (Role.COMPLETER, Role.ORIGINATOR, Role.SECURITY)

    @property
    def copies(self) -> int:
        """Of the design, in one simulation. A security block's peers are others like it."""
        return 3 if self is Role.SECURITY else 1

    @property
    def has_links(self) -> bool:
        """Whether DL flits cross its pins."""
        return self in (Role.DL, Role.STATION, Role.SWITCH, Role.POD)

    @property
    def routes(self) -> bool:
        return self.base in (Role.SWITCH_CORE, Role.SWITCH, Role.POD)


UPLI_ROLES = tuple(role for role in Role if role.has_upli and role is not Role.SECURITY)
"""Those that the cases of UPLI itself are run on."""
SECURITY_SIDES = {
    "originator": Side.COMPLETER,
    "egress": Side.ORIGINATOR,
    "ingress": Side.COMPLETER,
    "completer": Side.ORIGINATOR,
}
"""A security block's interfaces, in the order of a Request's way, and the side that it plays."""
CIPHERTEXT_TABLES = "egress", "ingress"
TL_ROLES = Role.TL, Role.STATION


@dataclass(frozen=True)
class InterfaceBinding(Table):
    """Which of the design's signals is which, on one UPLI interface or on one for each station."""

    inputs: str = ""
    """A prefix of the specification's names, or a pattern in which * stands for the name."""
    outputs: str = ""
    """The same, for the design's outputs."""
    signals: dict[str, str | int] = field(default_factory=dict)
    """The exceptions: a name, slice, ~inversion, {concatenation} or constant for each."""
    packed: dict[str, tuple[str | int, ...]] = field(default_factory=dict)
    """For a vector of several signals, their names from the top down. A number skips bits."""
    absent: tuple[str, ...] = ()
    """Signals that the design does not have. * matches any part of a name."""
    strides: dict[str, int] = field(default_factory=dict)
    """For a bus that all stations share, the bits from one station to the next."""


@dataclass(frozen=True)
class MemoryWindow(Table):
    """Addresses at which a Completer gives one status."""

    base: int
    size: int
    status: _StatusName = "okay"


@dataclass(frozen=True)
class Limits(Table):
    """The specification bounds no wait, so the design's owner does."""

    stall_cycles: int = 2000
    """With no beat on any interface for so long, what the design owes is a violation."""
    hang_seconds: int = 30
    """With no clock edge for so long, the simulator is killed."""
    watchdog_slack_cycles: int = 256
    """How late a watchdog may expire."""
    passed_over: int = 100
    """How often in a row an arbiter may pass over one contender."""
    soak_transactions: int = 400
    """In each run of the case lossy_link_soak."""
    reduction_values: int = 1_000_000
    """The results of each element type that a reduction engine's arithmetic is tried on."""


@dataclass(frozen=True)
class Interface:
    """One UPLI interface of a design."""

    name: str
    side: Side
    """The side that the design plays."""
    station: int
    binding: InterfaceBinding
    copy: int = 0
    """Of the design. Those after the first exist only in a simulation."""

    @property
    def table(self) -> str:
        """Its table in the description."""
        return self.name.rstrip("0123456789")


@dataclass(frozen=True)
class Description(Table):
    """A design for `ualink conform`. Paths are relative to this file."""

    format: Literal[1]
    role: Role
    top: str
    """The top module."""
    clock: tuple[str, ...]
    """The clock input, or several that are to be driven together."""
    reset: tuple[str, ...]
    """The reset input, or several. One that starts with ~ has the other polarity."""
    reset_active: Literal["low", "high"] = "low"
    reset_cycles: int = 16
    """The least that a reset must last."""

    file_lists: tuple[Path, ...] = ()
    """Lists in the .f form. What they name is compiled before `sources`."""
    working_dir: Path | None = None
    """What the paths in those lists are relative to, if not to each list itself."""
    sources: tuple[Path, ...] = ()
    """Verilog, SystemVerilog, .vlt and DPI C files, in order."""
    include_dirs: tuple[Path, ...] = ()
    library_dirs: tuple[Path, ...] = ()
    """Where to look for a module that no source defines, as with -y."""
    library_extensions: tuple[str, ...] = ()
    """Of those files, besides .v and .sv."""
    library_files: tuple[Path, ...] = ()
    """Files whose modules count only if they are used, as with -v."""
    data_files: tuple[Path, ...] = ()
    """Files that the design opens as it runs, under the relative names that it uses."""
    defines: dict[str, str | int] = field(default_factory=dict)
    parameters: dict[str, Value] = field(default_factory=dict)
    """Of the top module."""
    interface_parameters: dict[str, dict[str, Value]] = field(default_factory=dict)
    """For each interface port of the top module, the parameters of its instance."""
    simulator: SimulatorName = "verilator"
    flags: dict[SimulatorName, tuple[str, ...]] = field(default_factory=dict)
    """Each simulator's own compile options, passed on as they are."""
    plusargs: tuple[str, ...] = ()
    optimise: bool = True
    """False builds faster and simulates slower."""

    hooks: Path | None = None
    """A Python file with the class Hooks."""
    cases: tuple[Path, ...] = ()
    """Python files with cases, checks and rules of your own."""
    waivers: tuple[Path, ...] = ()
    """Waiver files."""
    equivalents: tuple[Path, ...] = ()
    """Files of mutants that are set aside as legal."""
    bugs: Path | None = None
    """A file of planted bugs."""
    limits: Limits = field(default_factory=Limits)

    upli: InterfaceBinding = field(default_factory=InterfaceBinding)
    """The interface of a Completer or an Originator."""
    ingress: InterfaceBinding = field(default_factory=InterfaceBinding)
    """Where Requests enter a Switch or a TL, or a security block as ciphertext."""
    egress: InterfaceBinding = field(default_factory=InterfaceBinding)
    """Where Requests leave it."""
    originator: InterfaceBinding = field(default_factory=InterfaceBinding)
    """Where a security block meets its Accelerator's Originator."""
    completer: InterfaceBinding = field(default_factory=InterfaceBinding)
    """Where it meets the Completer."""
    tx: FlitBinding = field(default_factory=FlitBinding)
    """The flits that it sends: a TL's, or else DL flits. Of a pod, its Switch's."""
    rx: FlitBinding = field(default_factory=FlitBinding)
    """The flits that it receives."""
    from_tl: FlitBinding = field(default_factory=FlitBinding)
    """The TL flits that a DL takes."""
    to_tl: FlitBinding = field(default_factory=FlitBinding)
    """Those that it delivers."""
    accelerator_tx: FlitBinding = field(default_factory=FlitBinding)
    """The DL flits that a pod's Accelerators send."""
    accelerator_rx: FlitBinding = field(default_factory=FlitBinding)
    """Those that they receive."""
    tl: TlFacts = field(default_factory=TlFacts)
    dl: DlFacts = field(default_factory=DlFacts)
    reduction: ReductionFacts | None = None
    security: SecurityFacts = field(default_factory=SecurityFacts)
    ties: dict[str, int | str] = field(default_factory=dict)
    """Other inputs, each with its value after a reset (-1 is all ones), or a port to follow."""

    bifurcations: tuple[Literal["x4", "x2", "x1"], ...] = ("x4",)
    """With several, the hook `configure` selects one."""
    accelerator_id: int | None = None
    """The design's ID, if it is fixed."""
    drop_mode_scope: Literal["interface", "narrower"] = "interface"
    escalates_data_errors: bool = False
    """Whether it treats a Data Error as a Control Error."""
    detects: tuple[ProtocolError, ...] = ()
    """The Protocol Errors that it claims to detect."""
    largest_grant: int = 32
    """The most credits that it may be granted for a port's pool, or for one VC."""
    discards_cut_bursts: bool = False
    """Whether a switch core discards a burst that its TL ends early, and carries on."""
    denies_absent_ports: bool = False
    """Whether a switch core denies a route to a port or a station that it does not have."""
    independent_vcs: bool = False
    """Whether, in a switch core, a VC with its own credits passes one that has run out."""
    commands: tuple[Literal["atomic", "nop", "key-roll", "vendor"], ...] = ()
    """What may be sent to a Completer, or asked of an Originator, besides reads and writes."""
    atomics: dict[int, str] | None = None
    """From OpType to the name of an operation."""

    memory: tuple[MemoryWindow, ...] = ()
    """A Completer's address map."""
    unmapped: _StatusName | None = None
    """The status outside every window. Unless it is given, nothing is sent there."""
    single_copy_atomic_bytes: int = 0
    """The size of access that is never torn."""
    keeps_poison: bool = False
    """Whether a corrupt beat that gets OKAY reads as poisoned until it is overwritten."""
    statuses: dict[Literal["nop", "key-roll", "vendor"], _StatusName] = field(default_factory=dict)
    """A Completer's status for each kind of command that no address map decides."""
    true_source_id: bool = False
    """Whether a Completer's Responses always bear the ID that their Request was sent to."""
    exact_flags: tuple[
        Literal["control_error", "data_error", "drop_mode", "link_down", "receive_error"], ...
    ] = ()
    """The flags that are high from their cause to a recovery or a reset, and no more."""
    repeats_after_reset: bool = False
    """Whether its timing depends on nothing from before a reset."""

    max_transfer_bytes: int = 256
    """An Originator's longest command."""
    device_fields: tuple[Literal["vc", "asi", "attr", "metadata", "read-enables"], ...] = ()
    """What an Originator's device chooses for each Request of a command."""
    ignores_stray_responses: bool = False
    """Whether an Originator discards a beat that no open Request is owed, and carries on."""

    stations: int = 1
    """Of a Switch. A pod has an Accelerator on each."""
    table_entries: int = 1024
    """Of each of a Switch's routing tables."""
    ordering: Literal["strict", "non-strict"] = "strict"
    """The mode of a Switch or a TL, if it has no hook `set_strict`."""

    variants: dict[str, dict[str, Any]] = field(default_factory=dict)
    """Keys that replace those above, or extend their tables, under --variant NAME."""

    @property
    def port_counts(self) -> list[int]:
        """Ports per station in each bifurcation that the design has, fewest first."""
        return sorted({PORTS_BY_BIFURCATION[name] for name in self.bifurcations})

    @property
    def devices(self) -> tuple[DeviceName, ...]:
        """What its ports can be part of. Of a pod, this is of the Switch."""
        if self.role.routes:
            return ("switch",)
        return self.dl.device if self.role is Role.DL else self.tl.device

    @property
    def address_map(self) -> AddressMap:
        windows = [Window(w.base, w.size, _status(w.status)) for w in self.memory]
        return AddressMap(windows, _status(self.unmapped) if self.unmapped else None)

    def status_of(self, command: str) -> Status | None:
        """The status that is declared for one of `commands`."""
        return {str(kind): _status(name) for kind, name in self.statuses.items()}.get(command)

    @property
    def atomic_table(self) -> AtomicTable | None:
        if self.atomics is None:
            return None
        return {op_type: OPERATIONS[name.lower()] for op_type, name in self.atomics.items()}

    @property
    def interfaces(self) -> list[Interface]:
        if not self.role.has_upli:
            return []
        if self.role is Role.SECURITY:
            sides = SECURITY_SIDES.items()
            return [Interface(table, side, 0, getattr(self, table)) for table, side in sides]
        if not self.role.relays:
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
