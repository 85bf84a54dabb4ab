"""A UPLI Completer, cycle by cycle: burst assembly, and Responses in either mode."""

from collections import deque
from collections.abc import Callable, Sequence
from heapq import heappop, heappush
from itertools import count

from ualink.protocol.errors import UsageError
from ualink.protocol.upli.encodings import CARRIES_DATA, READ
from ualink.protocol.upli.models.behaviour import Behaviour
from ualink.protocol.upli.models.endpoint import Endpoint
from ualink.protocol.upli.models.memory import MemoryDevice
from ualink.protocol.upli.signals import (
    RD_RSP,
    WR_RSP,
    AnyChannel,
    DataBeat,
    RdRspBeat,
    Side,
    WrRspBeat,
)
from ualink.protocol.upli.transactions import Payload, Request, Response
from ualink.protocol.wording import counted

Device = Callable[[Request], Response | None]
"""Carries out a whole Request. If it returns None, it may call `Completer.respond` later."""

_Ready = tuple[int, int, int, list[int]]
"""When it is due, its turn among equals, its VC, and the words of its successive slots."""


def response_beats(
    response: Response, single_beat_order: Sequence[int] | None = None
) -> list[RdRspBeat | WrRspBeat]:
    """A Response's beats in order of time: multi-beat, or single beats with these offsets."""
    head = WrRspBeat(
        response.status,
        response.src,
        response.dst,
        response.tag,
        response.vc,
        response.port,
        response.auth_tag,
    )
    if not response.data:
        return [head]
    order = range(len(response.data)) if single_beat_order is None else single_beat_order
    num_beats = len(response.data) - 1 if single_beat_order is None else 0
    return [
        RdRspBeat(*head, num_beats, at, at == order[-1], beat.poisoned, beat.data)
        for at in order
        for beat in [response.data[at]]
    ]


class Completer(Endpoint):
    """Hands each port's Requests to its device in order of arrival."""

    side = Side.COMPLETER

    def __init__(
        self,
        ports: int = 1,
        behaviour: Behaviour | None = None,
        seed: int = 0,
        device: Device | None = None,
    ) -> None:
        super().__init__(ports, behaviour, seed)
        self.device: Device = device or MemoryDevice()
        self._arrived: list[deque[Request]] = [deque() for _ in range(ports)]
        self._filling: list[Request | None] = [None] * ports
        self._ready: dict[AnyChannel, list[list[_Ready]]] = {
            channel: [[] for _ in range(ports)] for channel in self._spenders
        }
        self._bursts: list[deque[int]] = [deque() for _ in range(ports)]
        self._turns = count()
        self.paused = False
        """While set, no Response starts."""
        self.unsent = 0
        """The Response beats that wait for their time, their slot or a credit."""

    def respond(self, response: Response, *, may_split: bool = True) -> None:
        """Queue a Response, in the mode and with the delay that the behaviour picks."""
        beats, behaviour, random = len(response.data), self.behaviour, self._random
        if may_split and beats > 1 and random.random() < behaviour.single_beat_chance:
            delays = sorted(random.randint(*behaviour.response_delay) for _ in range(beats))
            shuffled = response_beats(response, random.sample(range(beats), beats))
            for beat, delay in zip(shuffled, delays, strict=True):
                self.send([beat], delay)
        else:
            self.send(response_beats(response), random.randint(*behaviour.response_delay))

    def send(self, beats: Sequence[RdRspBeat | WrRspBeat], delay: int = 0) -> None:
        """Queue beats for successive slots of their port, whether or not they answer anything."""
        first = beats[0]
        if not 0 <= first.port < self.ports:
            raise UsageError(
                f"the station has {counted(self.ports, 'port')}, so no port {first.port}"
            )
        channel: AnyChannel = RD_RSP if isinstance(first, RdRspBeat) else WR_RSP
        words = [channel.encode(beat) for beat in beats]
        ready = self.cycle + delay, next(self._turns), first.vc, words
        heappush(self._ready[channel][first.port], ready)
        self.unsent += len(words)

    def abandon(self) -> None:
        """Drop the Responses that have not begun, and the Requests that still wait for data.

        Drop Mode may have cut a burst short (3.1.3), and all behind it would wait for ever.
        """
        self._filling = [None] * self.ports
        for arrived in self._arrived:
            arrived.clear()
        for ports in self._ready.values():
            for waiting in ports:
                waiting.clear()
        self.unsent = sum(map(len, self._bursts))

    def _accept(self, channel: AnyChannel, beat: Request | DataBeat) -> None:
        port, arrived = beat.port, self._arrived[beat.port]
        filling = self._filling[port]
        if isinstance(beat, Request):
            arrived.append(beat)
            if beat.cmd & CARRIES_DATA:
                self._filling[port] = beat
        elif filling is not None:
            filling.data.append(Payload(beat.data, beat.enables, bool(beat.poisoned)))
            if len(filling.data) > filling.num_beats:
                self._filling[port] = None
        while arrived and arrived[0] is not self._filling[port]:
            request = arrived.popleft()
            if response := self.device(request):
                self.respond(response, may_split=request.cmd == READ)

    def _transmit(self) -> int:
        if not self.unsent:
            return 0
        pins, (write_phase, read_phase) = 0, self.behaviour.phases
        if words := self._start(WR_RSP, (self.cycle + write_phase) % self.ports):
            pins = words[0] << WR_RSP.lsb
            self.unsent -= 1
        port = (self.cycle + read_phase) % self.ports
        burst = self._bursts[port]
        if not burst:
            burst.extend(self._start(RD_RSP, port))
        if burst:
            pins |= burst.popleft() << RD_RSP.lsb
            self.unsent -= 1
        return pins

    def _start(self, channel: AnyChannel, port: int) -> list[int]:
        waiting, spender = self._ready[channel][port], self._spenders[channel]
        if not waiting or self.paused:
            return []
        due, _, vc, words = waiting[0]
        if due > self.cycle or not spender.can_pay(port, vc, len(words)) or self._lets_slot_pass():
            return []
        heappop(waiting)
        return [word | spender.pay(port, vc) for word in words]
