"""A pod brought to life: its memories, its counts, and runs of programs on it."""

from collections import Counter
from collections.abc import Collection, Mapping
from os import PathLike
from pathlib import Path
from typing import Any, TypeVar

from ualink.emulation.arguments import integer, known_id
from ualink.emulation.controller import PodController
from ualink.emulation.fabric import Fabric, Node
from ualink.emulation.flits import FlitFabric, Links
from ualink.emulation.issuer import Setting
from ualink.emulation.pod import Pod
from ualink.emulation.podfile.reading import read_pod
from ualink.emulation.podfile.tables import PodFile
from ualink.emulation.programs import Program, launched, programs_by_id
from ualink.emulation.reduction import GroupTable
from ualink.emulation.scheduler import Scheduler
from ualink.emulation.timed.fabric import TimedFabric
from ualink.emulation.timed.faults import TimedLink
from ualink.emulation.timed.trace import Trace
from ualink.emulation.timed.twin import bit_exact_twin
from ualink.emulation.timed.usage import Usage, usage_of
from ualink.emulation.untimed import UntimedFabric
from ualink.emulation.wiring import AcceleratorPort, Wiring
from ualink.protocol import UsageError
from ualink.protocol.reduction.commands import Kind
from ualink.protocol.security import Tenant
from ualink.protocol.upli.encodings import PORTS_BY_BIFURCATION, command_name
from ualink.protocol.upli.models import Memory
from ualink.protocol.wording import check_type

_Result = TypeVar("_Result")
_ENGINE_COMMANDS = {int(kind): str(kind) for kind in Kind}


class Emulation:
    """Deterministic. Memories and counts last from run to run, even a failed one.

    A `Pod` is untimed, or with `links` bit-exact. A preset's name, a pod file's path or a `PodFile`
    is timed. There, with `timing_only`, collectives move no data and return zeros; and with
    `traced`, `write_trace` has something to write.
    """

    def __init__(
        self,
        pod: Pod | PodFile | str | PathLike[str],
        links: Links | None = None,
        *,
        timing_only: bool = False,
        traced: bool = False,
    ) -> None:
        wanted = (
            'an Emulation needs a Pod, such as Pod(accelerators=4), or a name such as "ualink-8"'
        )
        check_type(pod, Pod | PodFile | str | PathLike, wanted)
        check_type(links, Links | None, "links is a Links, such as Links()")
        self._flits: FlitFabric | None = None
        self._timed: TimedFabric | None = None
        self._timing_only, self._running, self._run_ps = timing_only, False, 0
        if isinstance(pod, Pod):
            if timing_only or traced:
                raise UsageError("timing_only and traced are for a preset or a pod file")
            self._pod, self._wiring = pod, Wiring(pod)
            self._nodes = {number: Node(pod) for number in pod.accelerators}
            self._flits = FlitFabric(pod, self._wiring, self._nodes, links) if links else None
            return
        if links:
            raise UsageError("a pod file describes its own links; see Emulation.bit_exact")
        controller = PodController(pod if isinstance(pod, PodFile) else read_pod(pod))
        self._nodes = {number: Node(controller.pod) for number in controller.ids}
        self._timed = TimedFabric(controller, self._nodes)
        self._timed.trace = Trace(controller.ids) if traced else None

    @classmethod
    def bit_exact(cls, pod: PodFile | str | PathLike[str]) -> "Emulation":
        """The UALink pod of a preset or a file, made of stations and flits."""
        return cls(*bit_exact_twin(pod if isinstance(pod, PodFile) else read_pod(pod)))

    @property
    def pod(self) -> Pod:
        return self._timed.controller.pod if self._timed else self._pod

    @property
    def controller(self) -> PodController:
        return self._timed_fabric().controller

    @property
    def _groups(self) -> GroupTable | None:
        return self._timed.controller.groups if self._timed else self._wiring.groups

    @property
    def engine_id(self) -> int | None:
        """Of the reduction engines, if the pod has them: the highest that no accelerator has."""
        return self._groups.engine_id if self._groups and self._groups.has_wire_ids else None

    def run(
        self,
        programs: Program[_Result] | Mapping[int, Program[_Result]],
        *,
        spin_limit: int | None = 100_000,
    ) -> dict[int, _Result]:
        """Run one program on every accelerator, or a mapping of them by ID. Returns results by ID.

        An accelerator with no program still serves its memory. Each program ends with a fence.
        An untimed run starts with an empty fabric, in which no station is isolated.

        A StallError ends the run once the programs have awaited `spin_limit` times between them
        with no new value, or ten times as often with no new address. None is no limit.
        """
        by_id = programs_by_id(programs, self._nodes)
        if spin_limit is not None and integer(spin_limit, "spin_limit") < 1:
            raise UsageError(f"spin_limit is positive or None, not {spin_limit}")
        self._check_idle()
        setting = self._new_setting(spin_limit)
        running, fabric = launched(by_id, self._nodes, setting), setting.scheduler.fabric
        self._running, start = True, fabric.now_ps
        try:
            return setting.scheduler.run(running)
        finally:
            self._running, self._run_ps = False, fabric.now_ps - start

    def _new_setting(self, spin_limit: int | None) -> Setting:
        if not (timed := self._timed):
            for node in self._nodes.values():
                node.clear_runtime()
            if self._flits:
                self._flits.forget_transfers()
            fabric: Fabric = self._flits or UntimedFabric(self._wiring, self._nodes)
            return Setting(self._pod, self._groups, Scheduler(fabric, self._nodes, spin_limit))
        timed.start_run()
        scheduler, tiers = Scheduler(timed, self._nodes, spin_limit), timed.topology.tiers
        note_span = timed.note_span if timed.trace else None
        return Setting(self.pod, self._groups, scheduler, tiers, self._timing_only, note_span)

    def memory(self, accelerator: int) -> Memory:
        """An accelerator's memory, to fill before a run or to inspect after it."""
        return self._nodes[known_id(accelerator, self._nodes)].memory

    def transactions(self, accelerator: int | None = None) -> Counter[str]:
        """The Requests that one accelerator has sent, or all have, by command name."""
        senders = self._nodes if accelerator is None else [known_id(accelerator, self._nodes)]
        sent: Counter[int] = Counter()
        for number in senders:
            sent.update(self._nodes[number].sent)
        return Counter({_ENGINE_COMMANDS.get(c, command_name(c)): sent[c] for c in sorted(sent)})

    def payload_bytes(self, accelerator: int) -> int:
        """The data that it has sent over its links, in writes and in answer to reads."""
        return self._nodes[known_id(accelerator, self._nodes)].payload_bytes

    @property
    def time_ps(self) -> int:
        return (self._timed or self._fabric_of_flits()).now_ps

    def usage(self) -> Usage:
        """Of the links of a timed emulation, in the latest run."""
        return usage_of(self._timed_fabric(), self._run_ps)

    def write_trace(self, path: str | PathLike[str]) -> int:
        """As JSON for Perfetto. Returns how many spans it had no room for."""
        if not (trace := self._timed_fabric().trace):
            raise UsageError("only an Emulation that is made with traced=True has a trace")
        with Path(path).open("w", encoding="utf-8") as file:
            trace.write(file, self.controller.log)
        return trace.left_out

    def link(self, accelerator: int, station: int = 0, port: int = 0) -> Any:
        """To change at any time: a bit-exact `Link`, or a `TimedLink`.

        On a fabric that is not UALink, `station` counts an accelerator's links.
        """
        number, ports = (
            known_id(accelerator, self._nodes),
            PORTS_BY_BIFURCATION[self.pod.bifurcation],
        )
        station, port = integer(station, "a station"), integer(port, "a port")
        if timed := self._timed:
            if 0 <= port < ports and 0 <= station * ports < timed.topology.links_of(number):
                return TimedLink(timed.faults, number, station * ports + port)
        elif link := self._fabric_of_flits().links.get(AcceleratorPort(number, station, port)):
            return link
        raise UsageError(f"an accelerator has no port {port!r} on a station {station!r}")

    def tenant(self, accelerator: int, station: int = 0, port: int = 0) -> Tenant:
        """What keys that port of a bit-exact pod, and the same port of each of its peers."""
        if not self._flits:
            raise UsageError("only a bit-exact Emulation encrypts, and so has keys")
        self.link(accelerator, station, port)  # It refuses a port that the pod lacks.
        return self._flits.tenants.at(accelerator, station, port)

    def recover(self, without: Collection[int] = ()) -> None:
        """Restart the links that have failed, and end Isolation Mode everywhere. Time passes.

        On bit-exact links, traffic then keeps off the Switches in `without`; Switch n serves each
        accelerator's port n. A timed pod's controller finds for itself which links are cut.
        A secured virtual pod that had an alarm or lost a link gets new keys.
        """
        if not self._timed:
            self._fabric_of_flits().recover(without)
        elif without:
            raise UsageError("a timed pod keeps off the links that are cut, and takes no `without`")
        else:
            self._check_idle()
            self._timed.faults.recover()

    def _check_idle(self) -> None:
        if self._running:
            raise UsageError("this Emulation is already running")

    def _fabric_of_flits(self) -> FlitFabric:
        if not self._flits:
            raise UsageError("an untimed Emulation has no links or time; give it Links()")
        return self._flits

    def _timed_fabric(self) -> TimedFabric:
        if not self._timed:
            raise UsageError('this needs a timed Emulation, such as Emulation("ualink-8")')
        return self._timed
