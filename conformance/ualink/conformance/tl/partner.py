"""All that lies beyond a design's links: a TL, an Originator and a Completer. It has no clock."""

from collections.abc import Callable
from dataclasses import replace
from heapq import heappop, heappush
from itertools import count
from random import Random

from ualink.protocol import UsageError
from ualink.protocol.tl import ResponsePart
from ualink.protocol.tl.models import LinkEnd
from ualink.protocol.upli import Payload, Request, Response, Transaction
from ualink.protocol.upli.encodings import READ, TAGS
from ualink.protocol.upli.models import Behaviour
from ualink.protocol.upli.models.completer import Device
from ualink.protocol.upli.transactions import ANY
from ualink.protocol.wording import counted


class Partner:
    """Of `behaviour`, it follows the delay and the mode of Responses."""

    def __init__(
        self,
        new_end: Callable[[int], LinkEnd],
        ports: int,
        device: Device,
        behaviour: Behaviour,
        seed: int,
    ) -> None:
        self.ends = [new_end(port) for port in range(ports)]
        self.arrivals: list[Request] = []
        """Each Request that has come over a link, in order."""
        self.paused = False
        """While set, it keeps its Responses back."""
        self.longest_response = 4
        """A longer Read Response goes beat by beat, for a design that grants few credits."""
        self.on_unpaired: Callable[[ResponsePart], None] | None = None
        """Is given each Response that answers no open Request, as none of ciphertext does."""
        self.cycle = 0
        self._new_end, self._device, self._behaviour = new_end, device, behaviour
        self._random = Random(seed)
        self._open: dict[tuple[int, int, int], tuple[Transaction, dict[int, Payload]]] = {}
        self._answers: list[tuple[int, int, ResponsePart]] = []
        self._turns = count()
        self._tags = count(self._random.randrange(TAGS))

    @property
    def is_busy(self) -> bool:
        return bool(self._open or self._answers) or any(end.unsent for end in self.ends)

    def submit(self, request: Request) -> Transaction:
        transaction = self.open(request)
        self.ends[transaction.request.port].submit(transaction.request)
        return transaction

    def open(self, request: Request) -> Transaction:
        """Await the Response to a copy of the Request, which gets a tag. The caller sends it."""
        request = replace(request, port=max(request.port, 0))
        if request.port >= len(self.ends):
            raise UsageError(
                f"the station has {counted(len(self.ends), 'port')}, so no port {request.port}"
            )
        tags = [request.tag] if request.tag != ANY else (next(self._tags) for _ in range(TAGS))
        for tag in tags:
            if (key := (request.port, request.src, tag % TAGS)) not in self._open:
                request.tag = tag % TAGS
                self._open[key] = Transaction(request, self.cycle), {}
                return self._open[key][0]
        raise UsageError(f"no tag is free for {request}")

    def take_answers(self) -> list[ResponsePart]:
        """Those that it has kept back, for the caller to send."""
        return [heappop(self._answers)[2] for _ in range(len(self._answers))]

    def restart(self, port: int) -> None:
        """Its link went down, and all that was under way there is lost."""
        self.ends[port] = self._new_end(port)
        self._open = {key: entry for key, entry in self._open.items() if key[0] != port}
        self._answers = sorted(answer for answer in self._answers if answer[2].port != port)

    def abandon(self) -> None:
        """Await no Response to what it has sent so far."""
        self._open.clear()

    def step(self) -> None:
        self.cycle += 1
        for end in self.ends:
            if not end.has_arrivals:
                continue
            while request := end.take_request():
                self.arrivals.append(request)
                if response := self._device(request):
                    self.respond(response, may_split=request.cmd == READ)
            while part := end.take_response():
                self._accept(part)
        while self._answers and self._answers[0][0] <= self.cycle and not self.paused:
            part = heappop(self._answers)[2]
            self.ends[part.port].submit(part)

    def respond(self, response: Response, *, may_split: bool = True) -> None:
        beats, behaviour, random = len(response.data), self._behaviour, self._random
        parts = [ResponsePart.whole(response)]
        wants_to_split = may_split and random.random() < behaviour.single_beat_chance
        if beats > self.longest_response or (beats > 1 and wants_to_split):
            parts = ResponsePart.single_beats(response, random.sample(range(beats), beats))
        delays = sorted(random.randint(*behaviour.response_delay) for _ in parts)
        for part, delay in zip(parts, delays, strict=True):
            heappush(self._answers, (self.cycle + delay, next(self._turns), part))

    def _accept(self, part: ResponsePart) -> None:
        if (key := (part.port, part.dst, part.tag)) not in self._open:
            if self.on_unpaired:
                self.on_unpaired(part)
            return
        transaction, beats = self._open[key]
        beats |= enumerate(part.data, part.offset)
        if part.last:
            del self._open[key]
            header = part.status, part.src, part.dst, part.tag, part.vc, part.port, part.auth_tag
            transaction.response = Response(*header, [beats[at] for at in sorted(beats)])
            transaction.answered_at = self.cycle
