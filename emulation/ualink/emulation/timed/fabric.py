"""The timed fabric. A transfer costs a few events, whatever its size."""

from collections.abc import Mapping
from dataclasses import replace

from ualink.emulation.controller import PodController
from ualink.emulation.fabric import Node, Progress
from ualink.emulation.meetings import Team
from ualink.emulation.runtime import Mailboxes
from ualink.emulation.timed.clock import Clock
from ualink.emulation.timed.commands import LoadReduce, Members, Multicast
from ualink.emulation.timed.effects import carry_out
from ualink.emulation.timed.faults import Faults
from ualink.emulation.timed.jobs import Fetch, Job, Route
from ualink.emulation.timed.medium import Medium, Plan, Planner
from ualink.emulation.timed.pipes import Pipe
from ualink.emulation.timed.senders import Sender
from ualink.emulation.timed.topology import topology_of
from ualink.emulation.timed.trace import Trace
from ualink.emulation.transfers import CommandTransfer, Put, Transfer
from ualink.protocol.reduction.engine import Engine
from ualink.protocol.upli.encodings import CARRIES_DATA

_STREAM = 1 << 16
"""Above every ID."""
_FINEST_GRAIN, _CHUNKS_IN_A_POD = 32, 256


class TimedFabric:
    skips_time = True

    def __init__(self, controller: PodController, nodes: Mapping[int, Node]) -> None:
        self.controller, self.nodes = controller, nodes
        self.topology = topology_of(controller.file, controller.ids, controller.planes)
        self.clock, self.faults, self.has_faults = Clock(), Faults(self), False
        self.trace: Trace | None = None
        self.flying_ps = self.queued_ps = 0.0
        """Summed over a run's transfers: their bare round trips, and the rest of their times."""
        self.idle_ps = 0.0
        """In a run, with no transfer under way."""
        # In a large pod, the errors of coarse chunks cancel out over the many transfers.
        self._grain = max(min(_FINEST_GRAIN, _CHUNKS_IN_A_POD // len(nodes)), 1)
        self.forget_transfers()

    def forget_transfers(self) -> None:
        """Those of a run that has ended. Time, faults and counts stay."""
        self.clock = Clock(self.clock.now)
        for change, time in self.faults.planned.items():
            self.clock.at(time, self.faults.make, change)
        for pipe in self.topology.pipes:
            pipe.use(pipe.planes)
        self.mailboxes = {number: Mailboxes() for number in self.nodes}
        for number, node in self.nodes.items():
            node.runtime = self.mailboxes[number]
        self.senders: dict[tuple[Pipe, int], Sender] = {}
        """By its first link, and 0 unless it is for commands, which have a quota of their own."""
        self.written: list[int] = []
        self._under_way = 0
        self._finished: list[Transfer] = []
        self._finish_now = self._finished.append
        self.is_calm = not (self.controller.log or self.faults.planned)
        """Whether no link has had a fault or will have one."""
        self._routes: dict[int, dict[int, Route]] = {number: {} for number in self.nodes}
        self._planners: dict[tuple[Medium, int, int], Planner] = {}
        self._members: dict[int, Members] = {}
        self._engine: Engine | None = None

    def start_run(self) -> None:
        self.forget_transfers()
        for pipe in self.topology.pipes:
            pipe.clear_counts()
        self.flying_ps = self.queued_ps = self.idle_ps = 0.0
        if self.trace:
            self.trace.restart(self.clock.now)

    def note_span(self, number: int, name: str, start_ps: int) -> None:
        assert self.trace
        self.trace.span(number, name, start_ps, self.clock.now)

    @property
    def now_ps(self) -> int:
        return self.clock.now

    def submit(self, transfer: Transfer) -> None:
        src = transfer.src
        self._under_way += 1
        route = self._routes[src].get(transfer.dst + transfer.stream * _STREAM) or self._new_route(
            transfer
        )
        plan, node = route.planner.plan(transfer), self.nodes[src]
        for cmd, count in plan.requests:
            node.sent[cmd] += count
        if transfer.cmd & CARRIES_DATA:
            node.payload_bytes += plan.payload
        if (
            plan.is_light
            and route.is_plain
            and self.is_calm
            and self._glides(transfer, route, plan)
        ):
            return
        if type(transfer) is CommandTransfer:
            job: Job = (LoadReduce if plan.returns_data else Multicast)(self, transfer, route, plan)
        else:
            job = (Fetch if plan.returns_data else Job)(self, transfer, route, plan)
        route.sender.add(job)

    def _glides(self, transfer: Transfer, route: Route, plan: Plan) -> bool:
        """What finds both links quiet needs no `Job`. Which ports it takes is not kept."""
        clock, sender, (up, down) = self.clock, route.sender, route.out
        now, latency, ps_per_byte = clock.now, up.latency, up.ps_per_byte
        at = now + route.tick
        if up.quiet_at > at or down.quiet_at > at + latency:
            return False
        if sender.ready > now or sender.queue or sender.open_chunks:
            return False
        size, credit = plan.out[0], plan.out[3]
        duration, span = size * ps_per_byte, plan.span * ps_per_byte
        # Transfers that are this far apart cannot run out of credits or tags.
        rest = span if span > (for_credit := credit * up.credit_trip) else for_credit
        if (for_tags := plan.tags * route.round_trip) > rest:
            rest = for_tags
        up.lane.free, down.lane.free = at + duration, at + latency + duration
        up.quiet_at, down.quiet_at = at + rest, at + latency + rest
        up.busy_all += duration
        down.busy_all += duration
        (up, down), answers = route.back, plan.back[0] * ps_per_byte
        up.busy_all += answers
        down.busy_all += answers
        self.flying_ps += route.round_trip
        self.queued_ps += span
        arrival = route.arrival(at + span + route.return_ps)
        if type(transfer) is Put:  # Nobody looks before the signal that follows it.
            self.mailboxes[transfer.dst].buffers[transfer.addr] = transfer.data
        else:
            clock.at(arrival, self._land, (transfer, plan))
        clock.at(arrival + route.return_ps, self._finish_now, transfer)
        if self.trace:
            self.trace.transfer(transfer, now, arrival + route.return_ps)
        return True

    def _land(self, landing: tuple[Transfer, Plan]) -> None:
        carry_out(*landing, self)

    def pause(self, nothing: Transfer, ps: int) -> None:
        self.clock.at(self.clock.now + ps, self._end_pause, nothing)

    def _end_pause(self, nothing: Transfer) -> None:
        self._under_way += 1  # The step will take it for a transfer.
        self._finished.append(nothing)

    def finish(self, job: Job) -> None:
        self._finished.append(job.transfer)
        self.flying_ps += job.route.round_trip
        self.queued_ps += self.clock.now - job.started - job.route.round_trip
        if self.trace:
            self.trace.transfer(job.transfer, job.started, self.clock.now)

    def step(self) -> Progress:
        start, is_idle = self.clock.now, not self._under_way
        while not (self._finished or self.written):
            self.clock.step()
        self.idle_ps += is_idle * (self.clock.now - start)
        self._under_way -= len(self._finished)
        if self.trace:
            self.trace.sample(self.topology.pipes, self.clock.now)
        progress = Progress(self._finished[:], self.written)
        self._finished.clear()
        self.written = []
        return progress

    def _new_route(self, transfer: Transfer) -> Route:
        src, dst, topology = transfer.src, transfer.dst, self.topology
        if is_command := type(transfer) is CommandTransfer:
            out, back, medium = topology.to_engine(src), topology.from_engine(src), topology.medium
        else:
            (out, medium), (back, _) = topology.way(src, dst), topology.way(dst, src)
        if medium.has_flits and (security := self.controller.pod.security.get(src)):
            medium = medium.under(security)
        width, grain, stream = len(out[0].planes), self._grain, transfer.stream
        grain = max(grain, self.faults.grain_for(topology.pipes if is_command else (*out, *back)))
        if stream:  # Loads and stores take turns, piece by piece, so each has half of the quota.
            medium, grain = replace(medium, quota=medium.quota / 2), 1
        if (planner := self._planners.get((medium, width, grain))) is None:
            planner = self._planners[medium, width, grain] = Planner(medium, width, grain)
        if (sender := self.senders.get((out[0], is_command + stream))) is None:
            sender = self.senders[out[0], is_command + stream] = Sender(self.clock)
        route = self._routes[src][dst + stream * _STREAM] = Route(out, back, planner, sender)
        if is_command:
            route.round_trip += route.round_trip - route.tick  # To the members and back, too.
        elif not self.controller.permits(src, dst, out[0].planes[0]):
            route.is_permitted, self.has_faults, self.is_calm = False, True, False
        else:
            route.is_plain = len(out) == 2 and out[0].ps_per_byte == out[1].ps_per_byte
        return route

    def team_of(self, group: int) -> Team:
        assert self.controller.groups
        return self.controller.groups.teams[group]

    def members_of(self, group: int) -> Members:
        if group not in self._members:
            ways = self.topology.from_engine, self.topology.to_engine
            self._members[group] = [(ways[0](n), ways[1](n)) for n in self.team_of(group)]
        return self._members[group]

    def engine(self) -> Engine:
        """For the data of a program's own commands."""
        assert self.controller.groups
        self._engine = self._engine or self.controller.groups.new_engine(timeout=1)
        return self._engine
