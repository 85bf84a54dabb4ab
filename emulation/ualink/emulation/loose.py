"""A fabric that delivers one thing a step, in any order that UALink allows (2.7.9)."""

from collections import deque
from collections.abc import Hashable, Mapping
from dataclasses import dataclass
from itertools import count
from random import Random
from typing import Literal, NamedTuple

from ualink.emulation.fabric import Node, Progress
from ualink.emulation.pod import Pod, virtual_pod_of
from ualink.emulation.transfers import Part, PartsLeft, Transfer
from ualink.protocol.upli import Request, Response, Status
from ualink.protocol.upli.encodings import REGION_BYTES, TAG_BITS
from ualink.protocol.upli.failures import error_response


class Happening(NamedTuple):
    kind: Literal["sent", "served", "answered", "timed out"]
    request: Request
    response: Response | None
    addr: int
    size: int
    """Of the bytes that the program meant, which ReqAddr and ReqLen round to doublewords."""


@dataclass(eq=False)
class _Flight:
    number: int
    transfer: Transfer
    part: Part
    response: Response | None = None

    def happening(self, kind: Literal["sent", "served", "answered", "timed out"]) -> Happening:
        return Happening(kind, self.part.request, self.response, self.part.addr, self.part.size)


class LooseFabric:
    """With no `seed` it is first in, first out. With one, only each region keeps its order."""

    skips_time, now_ps = False, 0

    def __init__(self, pod: Pod, nodes: Mapping[int, Node], seed: int | None) -> None:
        self.happenings: deque[Happening] = deque()
        """For the caller to take. Until it has, nothing more is delivered."""
        self._nodes, self._reach = nodes, virtual_pod_of(pod)
        self._random = None if seed is None else Random(seed)
        self._lines: dict[Hashable, deque[_Flight]] = {}
        """Each holds what must stay in order."""
        self._left = PartsLeft()
        self._numbers = count()
        self._tags = {number: count() for number in nodes}

    def submit(self, transfer: Transfer) -> None:
        for part in self._left.split(transfer):
            request = part.request
            request.tag = next(self._tags[request.src]) % (1 << TAG_BITS)
            self._nodes[request.src].note_sent(request)
            flight = _Flight(next(self._numbers), transfer, part)
            line = request.src, request.dst, request.addr // REGION_BYTES
            self._lines.setdefault(line, deque()).append(flight)
            self.happenings.append(flight.happening("sent"))

    def pause(self, nothing: Transfer, ps: int) -> None:
        self._left.finished.append(nothing)

    def step(self) -> Progress:
        written = [self._deliver(self._next())] if self._lines and not self.happenings else []
        return Progress(self._left.take_finished(), written)

    def _next(self) -> _Flight:
        lines = self._lines
        if self._random:
            line = self._random.choice([*lines])
        else:
            line = min(lines, key=lambda each: lines[each][0].number)
        flight = lines[line].popleft()
        if not lines[line]:
            del lines[line]
        return flight

    def _deliver(self, flight: _Flight) -> int:
        """Returns where."""
        request, transfer = flight.part.request, flight.transfer
        if flight.response:
            self.happenings.append(flight.happening("answered"))
        elif request.dst in self._reach.get(request.src, ()):
            flight.response = self._nodes[request.dst].serve(request)
            flight.number = next(self._numbers)
            self._lines[flight] = deque([flight])
            self.happenings.append(flight.happening("served"))
            return request.dst
        else:
            flight.response = error_response(request, Status.CMPTO)
            self.happenings.append(flight.happening("timed out"))
        self._left.complete(transfer, flight.part, flight.response)
        return request.src
