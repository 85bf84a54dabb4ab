"""The Pod Controller (8.3): it checks the wiring, assigns IDs, programs routes, and keeps a log."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from ualink.emulation.arguments import integer
from ualink.emulation.errors import PodError, line_of, pod_error
from ualink.emulation.pod import Pod, WidePod, virtual_pod_of
from ualink.emulation.podfile.cabling import inventory_of
from ualink.emulation.podfile.reading import ids_of, listed, problems
from ualink.emulation.podfile.tables import PodFile
from ualink.emulation.reduction import GroupTable, Reduction
from ualink.emulation.wiring import program_routes
from ualink.protocol import UsageError
from ualink.protocol.findings import Judge, Ledger
from ualink.protocol.pod.inventory import Plane
from ualink.protocol.pod.partitions import check_ids, check_routes, check_virtual_pods
from ualink.protocol.pod.wiring import check_cables, check_devices
from ualink.protocol.security import Security
from ualink.protocol.switch import RouteTable, SwitchPort
from ualink.protocol.upli.encodings import IDS, PORTS_BY_BIFURCATION, REGION_BYTES

_MOST_COMMANDS = 2048
_AS_A_WHAT_IF = "With what_if = true, up to 4,096 can be timed, though they have no wire format."


class Entry(NamedTuple):
    time_ns: float
    text: str


class _Switch(NamedTuple):
    attached: dict[int, SwitchPort]
    tables: list[RouteTable]


class PodController:
    """A broken `shall` raises a PodError. Other kinds of fabric get only IDs and virtual pods."""

    pod: Pod
    groups: GroupTable | None

    def __init__(self, pod_file: PodFile) -> None:
        if found := list(problems(pod_file)):
            raise PodError("\n".join(found))
        self.file = pod_file
        self.log: list[Entry] = []
        """Faults, and what was done about them."""
        self._ledger = Ledger()
        self._judge = Judge(self._ledger, str)
        self._planes: list[Plane] = []
        self._switches: list[_Switch] = []
        count, is_ualink = pod_file.accelerators, pod_file.kind == "ualink"
        self.ids = ids_of(pod_file)
        """In the order of the accelerators' places. Further pods are numbered on."""
        own = self.ids[:count] if pod_file.pods > 1 else self.ids
        self._has_tables = is_ualink and max(own) < IDS
        if pod_file.ids or (is_ualink and not pod_file.what_if):
            check_ids(own, count, self._judge)
            self._review(_AS_A_WHAT_IF * (count > IDS))
        if is_ualink:
            check_devices(inventory := inventory_of(pod_file), self._judge)
            if count > IDS:  # No table has so many entries.
                self._ledger.violations[:] = [
                    each for each in self._ledger.violations if each.rule != "SW.table-size"
                ]
            self._review()
            self._planes = check_cables(inventory, self._judge)
            self._review()
        self._ports = PORTS_BY_BIFURCATION[self.bifurcation]
        self.partition([listed(each) for each in pod_file.virtual_pods] or None)

    @property
    def bifurcation(self) -> str:
        return self.file.bifurcation.strip().lower()

    @property
    def planes(self) -> int:
        return len(self._planes) or self.file.link.count

    @property
    def warnings(self) -> list[str]:
        """The `should` rules that the pod breaks, each once."""
        firsts = {each.rule: each for each in reversed(self._ledger.violations)}
        return [*map(line_of, reversed(firsts.values()))]

    def partition(self, virtual_pods: Iterable[Iterable[int]] | None) -> None:
        """Tear the virtual pods down and set these up. With None, the pod is undivided."""
        file, whole = self.file, virtual_pods is None
        if not whole and file.pods > 1:
            raise UsageError("pods that are joined by scale_out cannot be divided")
        try:
            parts = [[integer(n, "an accelerator ID") for n in each] for each in virtual_pods or ()]
        except TypeError:
            raise UsageError("virtual_pods is a list of lists of IDs") from None
        kept = [each for each in self._ledger.violations if each.rule != "RAS.vpod-whole-nodes"]
        self._ledger.violations[:] = kept
        nodes = [self.ids[n : n + file.per_node] for n in range(0, len(self.ids), file.per_node)]
        check_virtual_pods(parts, nodes if file.kind == "ualink" else [], self._judge)
        self._review()
        self.pod = WidePod(
            self.ids,
            stations=file.stations if file.kind == "ualink" else file.link.count,
            bifurcation=self.bifurcation,
            virtual_pods=None if whole else parts,
            memory_bytes=file.memory_bytes,
            security=self._security(),
        )
        self._homes = virtual_pod_of(self.pod)
        size = file.accelerators
        reach = parts or [[*self.ids[at : at + size]] for at in range(0, len(self.ids), size)]
        quota = file.switch.quota if file.kind == "ualink" else _ample_quota(file)
        self.groups = None
        if file.has_engine:
            reduction, atomics = Reduction(quota=quota), self.pod.atomics
            self.groups = GroupTable(
                reduction, self.ids, reach, atomics, self.planes, self.pod.security
            )
        if self._has_tables:
            self._program(reach[:1] if whole else reach)

    def _security(self) -> dict[int, Security]:
        """It stays with its accelerators, however they are divided."""
        by_id: dict[int, Security] = {}
        for table in self.file.security:
            derived, master = table.derived_threshold, table.master_threshold
            security = Security(table.mode, derived_threshold=derived, master_threshold=master)
            by_id |= dict.fromkeys(listed(table.accelerators or self.ids), security)
        return by_id

    def _program(self, virtual_pods: Sequence[Sequence[int]]) -> None:
        """Switches that are cabled alike share their tables. Further pods are like the first."""
        if (entries := self.file.switch.table_entries) <= (top := max(map(max, virtual_pods))):
            raise PodError(f"switch.table_entries: a table of {entries} cannot route ID {top}")
        homes = {member: tuple(members) for members in virtual_pods for member in members}
        layouts = [tuple(self.ids[place] for place, _ in plane.links) for plane in self._planes]
        by_layout = {}
        for layout in dict.fromkeys(layouts):
            attached = {n: SwitchPort(*divmod(at, self._ports)) for at, n in enumerate(layout)}
            by_layout[layout] = _Switch(attached, program_routes(attached, self._ports, homes))
            check_routes(by_layout[layout].tables, attached, virtual_pods, self._judge)
        self._review()
        self._switches = [by_layout[layout] for layout in layouts]

    def permits(self, src: int, dst: int, plane: int) -> bool:
        """Whether that Switch's table lets a Request through."""
        if not self._has_tables or self.file.pods > 1:
            return src in self._homes and self._homes[src] is self._homes.get(dst)
        attached, tables = self._switches[plane]
        station, port = attached[src]
        return tables[station].egress(dst, port) == attached[dst]

    def plane_of(self, accelerator: int, port: int) -> int:
        """The Switch that a port is cabled to."""
        link = self.ids.index(accelerator) % self.file.accelerators, port
        return next((n for n, plane in enumerate(self._planes) if link in plane.links), port)

    def _review(self, advice: str = "") -> None:
        violations = self._ledger.violations
        if failures := [each for each in violations if each.fails]:
            violations[:] = [each for each in violations if not each.fails]
            raise pod_error(failures, advice)


def _ample_quota(file: PodFile) -> int:
    """Other fabrics have none. This sizes the pieces of an all-reduce, so that links stay full."""
    round_trip_ns = 8 * file.link.latency_ns + 4 * file.switch.latency_ns
    in_flight = (file.link.gbytes or 0) * round_trip_ns / file.accelerators
    return min(int(4 * in_flight / REGION_BYTES) + 1, _MOST_COMMANDS)
