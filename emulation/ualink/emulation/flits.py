"""The bit-exact fabric: every Request crosses two links as TL flits inside DL flits."""

from collections import Counter, defaultdict, deque
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, field, replace

from ualink.emulation.fabric import Node, Progress
from ualink.emulation.pod import Pod
from ualink.emulation.tenants import Tenants
from ualink.emulation.transfers import CommandTransfer, Part, PartsLeft, Transfer
from ualink.emulation.wiring import AcceleratorPort, Wiring
from ualink.protocol import UsageError
from ualink.protocol.phy import LaneMode
from ualink.protocol.phy.models import Impairments
from ualink.protocol.phy.models.impairments import check_impairments
from ualink.protocol.reduction.crossbar import ReducingCrossbar
from ualink.protocol.station import AcceleratorStation, Link, StationConfig, Switch, Timeline
from ualink.protocol.station.accelerator import DEFAULT_WATCHDOG_PS
from ualink.protocol.station.switch import QUEUE_DEPTH
from ualink.protocol.upli import Request, Response, Transaction
from ualink.protocol.upli.encodings import CARRIES_DATA, PORTS_BY_BIFURCATION
from ualink.protocol.wording import check_type

MAX_LINKS = 256
_QUIET_FLITS = 200
"""Longer than a replay can keep a link silent."""
_FASTEST_MODES = {"x4": "800G-R4", "x2": "400G-R2", "x1": "200G-R1"}


@dataclass(frozen=True)
class Links:
    """What all the links of a bit-exact pod are like."""

    mode: LaneMode | str | None = None
    """By default, the fastest that fits the pod's bifurcation."""
    impairments: Impairments = field(default_factory=Impairments)
    station: StationConfig = field(default_factory=StationConfig)
    """For all but its `modes`."""
    watchdog_ps: int = DEFAULT_WATCHDOG_PS
    seed: int = 0
    """Of the noise, and of a secured virtual pod's keys."""

    def __post_init__(self) -> None:
        wanted = 'mode, the first argument of Links, is a lane mode such as "800G-R4"'
        check_type(self.mode, LaneMode | str | None, wanted)
        check_impairments(self.impairments)
        check_type(self.station, StationConfig, "station is a StationConfig")
        if self.station.security:
            raise UsageError("security is of virtual pods, as in Pod(4, security=Security())")
        check_type(self.watchdog_ps, int | float, "watchdog_ps is a number of picoseconds")
        check_type(self.seed, int, "seed is an integer")


class FlitFabric:
    skips_time = False

    def __init__(self, pod: Pod, wiring: Wiring, nodes: Mapping[int, Node], links: Links) -> None:
        config = replace(links.station, modes=links.mode or _FASTEST_MODES[pod.bifurcation])
        ports = PORTS_BY_BIFURCATION[pod.bifurcation]
        if len(config.port_modes) != ports:
            raise UsageError(f"the ports of {config.port_modes[0].name} are not {pod.bifurcation}")
        if (count := len(nodes) * wiring.switches) > MAX_LINKS:
            raise UsageError(f"a bit-exact pod has at most {MAX_LINKS} links, not {count}")
        self._wiring, self._nodes = wiring, nodes
        self.stations = {
            (number, station): AcceleratorStation(
                number,
                replace(config, security=pod.security.get(number)),
                self._serve,
                links.watchdog_ps,
            )
            for number in nodes
            for station in range(pod.stations)
        }
        self.tenants = Tenants(pod, self.stations, links.seed)
        facing = [*map(pod.security.get, pod.accelerators)] + [None] * (-len(nodes) % ports)
        configs = [
            replace(config, security=facing[at : at + ports]) for at in range(0, len(facing), ports)
        ]
        self.switches = [Switch(configs) for _ in range(wiring.switches)]
        for switch in self.switches:
            # An engine must give up on a member before the requester gives up on the engine.
            timeout = max(int(links.watchdog_ps) // 2, 1)
            switch.crossbar = wiring.new_switch(timeout, queue_depth=QUEUE_DEPTH)
        crossbars = [switch.crossbar for switch in self.switches]
        self._reducing = [each for each in crossbars if isinstance(each, ReducingCrossbar)]
        self._open_commands: Counter[AcceleratorPort] = Counter()
        self.links: dict[AcceleratorPort, Link] = {}
        for (number, station), near in self.stations.items():
            for port in near.ports:
                end = AcceleratorPort(number, station, port.number)
                switch_number, at = wiring.switch_end(end)
                far = self.switches[switch_number].stations[at.station].ports[at.port]
                seed = links.seed * MAX_LINKS + len(self.links)
                self.links[end] = Link(port, far, links.impairments, seed)
        devices: list[Callable[[int], None]] = [each.step for each in self._reducing]
        devices += [switch.step for switch in self.switches]
        devices += [station.step for station in self.stations.values()]
        self.timeline = Timeline(self.links.values(), [*devices, self.tenants.step])
        self._written: set[int] = set()
        self.forget_transfers()

    def forget_transfers(self) -> None:
        """Of a run that has ended. Their Requests run their course."""
        self._parts: dict[Transaction, tuple[Transfer, Part]] = {}
        self._left = PartsLeft()
        self._pauses: dict[Transfer, int] = {}
        self._held: dict[AcceleratorPort, deque[tuple[Transfer, Part]]] = defaultdict(deque)
        """Commands beyond the quota, which would hold up the port's other traffic."""

    def _serve(self, request: Request) -> Response:
        if request.cmd & CARRIES_DATA:
            self._written.add(request.dst)
        return self._nodes[request.dst].serve(request)

    def submit(self, transfer: Transfer) -> None:
        for part in self._left.split(transfer):
            end = self._wiring.source_port(transfer.src, transfer.dst, part.addr)
            part.request.port = end.port
            if isinstance(transfer, CommandTransfer):
                self._held[end].append((transfer, part))
                self._issue_commands(end)
            else:
                self._parts[self.stations[end[:2]].issue(part.request)] = transfer, part

    @property
    def now_ps(self) -> int:
        return self.timeline.now_ps

    def pause(self, nothing: Transfer, ps: int) -> None:
        self._pauses[nothing] = self.now_ps + ps

    def _issue_commands(self, end: AcceleratorPort) -> None:
        assert self._wiring.groups
        held, quota = self._held[end], self._wiring.groups.settings.quota
        while held and self._open_commands[end] < quota:
            self._open_commands[end] += 1
            entry = held.popleft()
            self._parts[self.stations[end[:2]].issue(entry[1].request)] = entry

    def step(self) -> Progress:
        self.timeline.step()
        self.tenants.raise_alarms()
        finished = [nothing for nothing, end in self._pauses.items() if end <= self.now_ps]
        for nothing in finished:
            del self._pauses[nothing]
        groups = self._wiring.groups
        for place, station in self.stations.items():
            while station.completed:
                transaction = station.completed.popleft()
                request = transaction.request
                if transaction.sent_at:
                    self._nodes[station.id].note_sent(request)
                if groups and request.dst == groups.engine_id:
                    self._open_commands[end := AcceleratorPort(*place, request.port)] -= 1
                    self._issue_commands(end)
                if (entry := self._parts.pop(transaction, None)) and transaction.response:
                    self._left.complete(*entry, transaction.response)
        written, self._written = self._written, set()
        return Progress(finished + self._left.take_finished(), written)

    def recover(self, without: Collection[int]) -> None:
        """What the Pod Controller does after links have failed (3.1.4.3), and the tenants too."""
        wiring = self._wiring
        if not set(without) < set(switches := range(wiring.switches)):
            raise UsageError(f"without names some of the Switches 0 to {switches[-1]}, and not all")
        kept = {e: k for e, k in self.links.items() if wiring.switch_end(e)[0] not in without}
        if cut := [end for end, link in kept.items() if any(c.down for c in link.channels)]:
            raise UsageError(f"mend the link of accelerator {cut[0].accelerator} first")
        # An Accelerator's whole station drops, so all of its links start afresh.
        failed = {end[:2] for end, link in kept.items() if any(p.is_dropping for p in link.ports)}
        silent = {end[:2] for end, link in self.links.items() if not link.is_up}
        failed |= self.tenants.out_of_step(failed | silent)
        links = [link for end, link in kept.items() if end[:2] in failed]
        for port in (port for link in links for port in link.ports):
            port.take_down()
            port.drop()  # If it never came up, it may hold what the old keys sealed.
        self._let_traffic_end()
        self._mend_groups([end for end in kept if end[:2] in failed])
        self.tenants.rekey(failed)
        for port in (port for link in links for port in link.ports):
            port.recover()
        self.timeline.restart(links)
        wiring.in_use = [switch for switch in switches if switch not in without]
        for station in self.stations.values():
            station.isolated = ""

    def _mend_groups(self, restarted: Collection[AcceleratorPort]) -> None:
        if not self._reducing:
            return
        for end in restarted:
            self._reducing[self._wiring.switch_end(end)[0]].engine.give_up_on(end.accelerator)
        self._let_traffic_end()
        for crossbar in self._reducing:
            crossbar.engine.failed.clear()

    def _let_traffic_end(self) -> None:
        """A late Response must not meet a new Request with its tag."""
        timeline, ports = self.timeline, [p for link in self.links.values() for p in link.ports]
        longest = max(c.impairments.delay_ps for k in self.links.values() for c in k.channels)
        quiet_ps = 2 * longest + _QUIET_FLITS * timeline.step_ps
        deadline = timeline.now_ps + max(each.watchdog_ps for each in self.stations.values())
        sent = None
        # A virtual pod that is still at work may keep the links busy for ever.
        while sent != (sent := [port.dl.counters.payload_flits for port in ports]):
            if timeline.now_ps < deadline:
                timeline.run_for(quiet_ps)
