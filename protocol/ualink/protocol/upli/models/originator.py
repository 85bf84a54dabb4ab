"""A UPLI Originator, cycle by cycle: tags, bursts, Response assembly and Isolation Mode."""

from collections import deque
from collections.abc import Callable

from ualink.protocol.errors import UsageError
from ualink.protocol.upli.encodings import ISOLATE, TAG_BITS, TAGS, Status
from ualink.protocol.upli.failures import error_response
from ualink.protocol.upli.lanes import ALL_LANES, port_for_region
from ualink.protocol.upli.models.behaviour import Behaviour
from ualink.protocol.upli.models.endpoint import Endpoint
from ualink.protocol.upli.signals import (
    ORIG_DATA,
    RD_RSP,
    REQ,
    AnyChannel,
    DataBeat,
    RdRspBeat,
    Side,
    WrRspBeat,
    assemble,
)
from ualink.protocol.upli.transactions import ANY, Payload, Request, Response, Transaction
from ualink.protocol.wording import counted


class Originator(Endpoint):
    """Sends each port's Requests in the order given, which keeps both ordering modes."""

    side = Side.ORIGINATOR

    def __init__(self, ports: int = 1, behaviour: Behaviour | None = None, seed: int = 0) -> None:
        super().__init__(ports, behaviour, seed)
        self.finished: deque[Transaction] = deque()
        """Transactions that have their Response, for the caller to take."""
        self.watchdog_cycles: int | None = None
        self.isolated = False
        self.follows_tags = True
        """Clear it to send ciphertext, whose tags may repeat, and come back as others."""
        self.on_unpaired: Callable[[RdRspBeat | WrRspBeat], None] | None = None
        """Is given each Response beat that answers no open Request, as none of ciphertext does."""
        self._queues: list[deque[Transaction]] = [deque() for _ in range(ports)]
        self._bursts: list[deque[int]] = [deque() for _ in range(ports)]
        self._open: dict[tuple[int, int, int], tuple[Transaction, dict[int, Payload]]] = {}
        self._open_on = [0] * ports
        self._next_tag = 0

    def submit(self, request: Request) -> Transaction:
        """Queue a copy of the Request. One with a tag of its own waits until that tag is free."""
        request = request.copy()
        if request.port == ANY:
            request.port = port_for_region(request.dst, request.addr, self.ports)
        if not 0 <= request.port < self.ports:
            raise UsageError(
                f"the station has {counted(self.ports, 'port')}, so no port {request.port}"
            )
        if request.vc >> 2 or not ANY <= request.tag < TAGS:
            raise UsageError(f"a VC has 2 bits and a tag {TAG_BITS}, too few for {request}")
        transaction = Transaction(request)
        self._queues[request.port].append(transaction)
        return transaction

    @property
    def unsent(self) -> int:
        """The Requests that are still queued, or in mid-burst."""
        return sum(map(len, self._queues)) + sum(map(bool, self._bursts))

    @property
    def open(self) -> int:
        return len(self._open)

    def abandon(self, *, queued: bool = False) -> None:
        """Stop waiting for the open Requests and free their tags. Optionally drop the queue too."""
        self._open.clear()
        self._open_on = [0] * self.ports
        for queue in self._queues if queued else ():
            queue.clear()

    def _tick(self) -> None:
        if self.watchdog_cycles and self._open:
            oldest = next(iter(self._open.values()))[0]
            self.isolated |= self.cycle - (oldest.sent_at or 0) >= self.watchdog_cycles
        if self.isolated:
            opened = [transaction for transaction, _ in self._open.values()]
            for transaction in [*opened, *[queued for queue in self._queues for queued in queue]]:
                self._finish(transaction, error_response(transaction.request, Status.CMPTO))
            self.abandon(queued=True)

    def _transmit(self) -> int:
        port = (self.cycle + self.behaviour.phases[0]) % self.ports
        queue, burst, pins = self._queues[port], self._bursts[port], 0
        if queue and self._can_start(queue[0].request, bool(burst)):
            pins = self._start(queue.popleft())
        return pins | burst.popleft() << ORIG_DATA.lsb if burst else pins

    def _can_start(self, request: Request, in_burst: bool) -> bool:
        port, vc = request.port, request.vc
        if (opened := self._open_on[port]) >= self.behaviour.max_open or opened >= TAGS:
            return False
        if in_burst and (request.data or not self.behaviour.reads_during_bursts):
            return False
        return (
            self._spenders[REQ].can_pay(port, vc, 1)
            and (not request.data or self._spenders[ORIG_DATA].can_pay(port, vc, len(request.data)))
            and (port, request.src, request.tag) not in self._open
            and not self._lets_slot_pass()
        )

    def _start(self, transaction: Transaction) -> int:
        request = transaction.request
        port, vc = request.port, request.vc
        while request.tag == ANY:
            self._next_tag = (self._next_tag + 1) % TAGS
            if (port, request.src, self._next_tag) not in self._open:
                request.tag = self._next_tag
        if self.follows_tags:
            self._open[port, request.src, request.tag] = transaction, {}
            self._open_on[port] += 1
        transaction.sent_at = self.cycle
        pay, final = self._spenders[ORIG_DATA].pay, len(request.data) - 1
        for offset, payload in enumerate(request.data):
            beat = DataBeat(*payload, offset, offset == final, vc, port)
            self._bursts[port].append(ORIG_DATA.encode(beat) | pay(port, vc))
        return (REQ.encode(request) | self._spenders[REQ].pay(port, vc)) << REQ.lsb

    def _accept(self, channel: AnyChannel, beat: RdRspBeat | WrRspBeat) -> None:
        if channel is not RD_RSP and beat.status == ISOLATE:
            self.isolated = True
            return
        key = beat.port, beat.dst, beat.tag
        if key not in self._open:
            if self.on_unpaired:
                self.on_unpaired(beat)
            return
        transaction, beats = self._open[key]
        if isinstance(beat, RdRspBeat):
            beats[beat.offset] = Payload(beat.data, ALL_LANES, bool(beat.poisoned))
            if not beat.last:
                return
        del self._open[key]
        self._open_on[beat.port] -= 1
        self._finish(transaction, assemble(beat, beats))

    def _finish(self, transaction: Transaction, response: Response) -> None:
        transaction.response, transaction.answered_at = response, self.cycle
        self.finished.append(transaction)
