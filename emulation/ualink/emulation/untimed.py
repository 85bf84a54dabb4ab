"""The untimed fabric: whole Requests and Responses through crossbars, one round trip a step."""

from collections import defaultdict, deque
from collections.abc import Iterator, Mapping
from random import Random
from typing import cast

from ualink.emulation.fabric import Node, Progress
from ualink.emulation.transfers import Part, PartsLeft, Transfer
from ualink.emulation.wiring import AcceleratorPort, Wiring
from ualink.protocol.switch import Crossbar
from ualink.protocol.switch.crossbar import Traffic
from ualink.protocol.upli import Request, Response, Status
from ualink.protocol.upli.encodings import CARRIES_DATA, TAGS
from ualink.protocol.upli.failures import error_response

_WATCHDOG_STEPS = 64
"""A Response comes in the step of its Request or never, so congestion cannot use these up."""

_Item = Request | Response


class _Source:
    """What an Originator keeps for one port, while that has work."""

    def __init__(self) -> None:
        self.queue: deque[tuple[Transfer, Part]] = deque()
        self.open: dict[int, tuple[Transfer, Part, int]] = {}
        """By tag, oldest first, each with the step in which it was sent."""
        self.next_tag = 0


class UntimedFabric:
    skips_time, now_ps = False, 0

    def __init__(self, wiring: Wiring, nodes: Mapping[int, Node]) -> None:
        self._wiring = wiring
        self._nodes = nodes
        self._switches: dict[int, Crossbar] = defaultdict(wiring.new_switch)
        self._sources: dict[AcceleratorPort, _Source] = defaultdict(_Source)
        self._left = PartsLeft()
        self._isolated: set[tuple[int, int]] = set()
        """The accelerator and station of each Originator in Isolation Mode (3.1.3)."""
        self._steps = 0
        seed = wiring.groups.settings.seed if wiring.groups else None
        self._shuffler = None if seed is None else Random(seed)

    def submit(self, transfer: Transfer) -> None:
        for part in self._left.split(transfer):
            end = self._wiring.source_port(transfer.src, transfer.dst, part.addr)
            self._sources[end].queue.append((transfer, part))

    def pause(self, nothing: Transfer, ps: int) -> None:
        self._left.finished.append(nothing)

    def step(self) -> Progress:
        self._steps += 1
        for end, source in self._sources.items():
            if end[:2] in self._isolated:
                self._time_out(source)
            else:
                self._issue(end, source)
        switches = sorted({self._wiring.switch_end(end)[0] for end in self._sources})
        written = set()
        for switch in switches:
            for end, item in self._from_switch(switch, Traffic.REQUEST):
                request = cast("Request", item)
                taken = self._to_switch(end, self._nodes[end.accelerator].serve(request))
                assert taken, "a path's empty queue holds the Responses to one queue of Requests"
                if request.cmd & CARRIES_DATA:
                    written.add(end.accelerator)
            for kind in (Traffic.READ_RESPONSE, Traffic.WRITE_RESPONSE):
                for end, item in self._from_switch(switch, kind):
                    transfer, part, _ = self._sources[end].open.pop(item.tag)
                    self._left.complete(transfer, part, cast("Response", item))
        self._run_watchdogs()
        return Progress(self._left.take_finished(), written)

    def _issue(self, end: AcceleratorPort, source: _Source) -> None:
        while source.queue and len(source.open) < TAGS:
            while source.next_tag in source.open:
                source.next_tag = (source.next_tag + 1) % TAGS
            request = source.queue[0][1].request
            request.tag, request.port = source.next_tag, end.port
            if not self._to_switch(end, request):
                return
            source.open[request.tag] = *source.queue.popleft(), self._steps
            self._nodes[end.accelerator].note_sent(request)

    def _to_switch(self, end: AcceleratorPort, item: _Item) -> bool:
        """PortID does not cross a link: each receiver makes its own (2.4)."""
        switch, ingress = self._wiring.switch_end(end)
        item.port = ingress.port
        return self._switches[switch].offer(ingress.station, item)

    def _from_switch(self, switch: int, kind: Traffic) -> Iterator[tuple[AcceleratorPort, _Item]]:
        crossbar = self._switches[switch]
        waiting = crossbar.waiting(kind)
        if self._shuffler:
            self._shuffler.shuffle(waiting)
        for egress in waiting:
            end = self._wiring.accelerator_end(switch, egress)
            while item := crossbar.take(egress, kind):
                item.port = end.port
                yield end, item

    def _run_watchdogs(self) -> None:
        for end, source in list(self._sources.items()):
            if source.open:
                *_, sent_at = next(iter(source.open.values()))
                if self._steps - sent_at >= _WATCHDOG_STEPS:
                    self._isolated.add(end[:2])
            elif not source.queue:
                del self._sources[end]

    def _time_out(self, source: _Source) -> None:
        for transfer, part in [*[entry[:2] for entry in source.open.values()], *source.queue]:
            self._left.complete(transfer, part, error_response(part.request, Status.CMPTO))
        source.open.clear()
        source.queue.clear()
