"""The keys of a pod file. Rates are one way, and a gigabyte is 10**9 bytes."""

from dataclasses import dataclass, field
from typing import Literal

from ualink.binding.toml_files import Table
from ualink.emulation.arguments import ADDRESSES

FORMAT = 1
Kind = Literal["ualink", "switch", "mesh", "host"]
Ids = tuple[int | str, ...]
"""Each is an ID, or a range such as "8-15"."""


@dataclass(frozen=True)
class LinkTable(Table):
    """All the links of an accelerator are alike."""

    lane_gbps: Literal[100, 200] = 200
    """For the kind ualink."""
    gbytes: float | None = None
    """For the other kinds: one link's GB/s, one way."""
    count: int = 1
    """For the kind switch: the links of each accelerator."""
    latency_ns: float = 0
    """Of a link. For the kind ualink, besides that of its FEC and its flits."""
    command_credits: int = 128
    """The Requests, and likewise the Responses, that each end of a link has room for."""
    data_credits: int = 512
    """The 64-byte beats of each."""
    tags: int = 2048
    """The Requests that a port may have open."""
    watchdog_us: float = 100
    """After so long, a Request that was lost ends with CMPTO."""
    recovery_us: float = 250
    """What the pod controller takes to restart links and change routes."""


@dataclass(frozen=True)
class SwitchTable(Table):
    latency_ns: float = 0
    """Through it, besides that of its links."""
    planes: int | None = None
    """The Switches. UALink wants one for each port of an accelerator, which is the default."""
    ports: int | None = None
    """Of a Physical Switch. By default, one for each accelerator. With a multiple, it is split."""
    table_entries: int = 1024
    reduction: bool = False
    """Whether it has an engine. In UALink 1.0 there is none, so this is our extension."""
    quota: int = 256
    """The open commands that each requester may have at each engine."""


@dataclass(frozen=True)
class MeshTable(Table):
    pairs: tuple[tuple[int, int], ...] = ()
    """The accelerators that a link joins. By default, every two."""


@dataclass(frozen=True)
class HostTable(Table):
    memory_gbytes: float = 320
    """Reads and writes together."""
    bridge_gbytes: float | None = None
    """Of a bridge between accelerators 0 and 1, 2 and 3, and so on."""


@dataclass(frozen=True)
class ScaleOutTable(Table):
    """A network that joins pods, and never blocks."""

    gbytes: float
    """Of each network interface."""
    pods: int = 2
    shared_by: int = 1
    """The accelerators that share one interface."""
    latency_ns: float = 2000
    """From one interface to another."""


@dataclass(frozen=True)
class DeviceTable(Table):
    """How one device differs from the rest."""

    bifurcation: str | None = None
    stations: tuple[int, ...] | None = None
    """Their numbers."""


@dataclass(frozen=True)
class SecurityTable(Table):
    """UALinkSec for whole virtual pods. A pod file holds no keys."""

    mode: Literal["encryption", "integrity"]
    """The second is encryption with integrity."""
    accelerators: Ids | None = None
    """Their IDs. By default, all."""
    derived_threshold: int | None = None
    """The transactions that a stream key serves."""
    master_threshold: int | None = None
    """The sum of a sender's three epochs at which it swaps its master key."""


@dataclass(frozen=True)
class PodFile(Table):
    """A fabric for the timed emulator."""

    format: Literal[1]
    accelerators: int
    """In one pod."""
    title: str = ""
    kind: Kind = "ualink"
    """Only ualink is a protocol. The others are topologies with rates."""
    sources: tuple[str, ...] = ()
    """Where its figures come from."""
    ids: Ids = ()
    """By default the pod controller counts from 0."""
    per_node: int = 1
    """The accelerators of each System Node."""
    stations: int = 1
    """Of each accelerator."""
    bifurcation: str = "x4"
    virtual_pods: tuple[Ids, ...] = ()
    security: tuple[SecurityTable, ...] = ()
    memory_bytes: int = ADDRESSES
    what_if: bool = False
    """Allows up to 4,096 accelerators in a pod, which UALink 1.0 has no IDs for."""
    link: LinkTable = field(default_factory=LinkTable)
    switch: SwitchTable = field(default_factory=SwitchTable)
    mesh: MeshTable = field(default_factory=MeshTable)
    host: HostTable = field(default_factory=HostTable)
    scale_out: ScaleOutTable | None = None
    devices: dict[str, DeviceTable] = field(default_factory=dict)
    """By a name such as "accelerator 3" or "switch 0"."""
    cables: dict[str, str] = field(default_factory=dict)
    """Those that differ from the plan, as in "accelerator 3 port 0" = "switch 1 port 3"."""

    @property
    def pods(self) -> int:
        return self.scale_out.pods if self.scale_out else 1

    @property
    def has_engine(self) -> bool:
        """A host's processor is one."""
        return self.switch.reduction or self.kind == "host"
