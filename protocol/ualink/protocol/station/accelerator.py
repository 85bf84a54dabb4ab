"""An Accelerator's station, with the Originator and the Completer above it (3.1.3, 3.1.4.3)."""

from collections import deque

from ualink.protocol.errors import UsageError
from ualink.protocol.security import SecurityBlock
from ualink.protocol.security.block import FREE_TAGS
from ualink.protocol.security.cipher import Same
from ualink.protocol.station.station import Station, StationConfig
from ualink.protocol.tl import Device, ResponsePart
from ualink.protocol.upli import Payload, Request, Response, Status, Transaction
from ualink.protocol.upli.encodings import ID_BITS, IDS, ISOLATE, TAGS
from ualink.protocol.upli.failures import error_response
from ualink.protocol.upli.models import MemoryDevice
from ualink.protocol.upli.models.completer import Device as Answering
from ualink.protocol.wording import check_type, counted

DEFAULT_WATCHDOG_PS = 100_000_000
_BACKLOG = 64
"""What the TL is given ahead. A watchdog starts only then, so a long queue cannot expire it."""


class AcceleratorStation(Station):
    """A transaction's times are in ps. `device` answers the Requests that arrive."""

    def __init__(
        self,
        accelerator_id: int,
        config: StationConfig | None = None,
        device: Answering | None = None,
        watchdog_ps: int = DEFAULT_WATCHDOG_PS,
    ) -> None:
        check_type(accelerator_id, int, "an accelerator ID is an integer")
        if not 0 <= accelerator_id < IDS:
            raise UsageError(
                f"there is no ID {accelerator_id}: {ID_BITS}-bit IDs run from 0 to {IDS - 1}"
            )
        super().__init__(Device.ACCELERATOR, config)
        self.id, self.device, self.watchdog_ps = (
            accelerator_id,
            device or MemoryDevice(),
            watchdog_ps,
        )
        self.isolated = ""
        """Why the Originator is in Isolation Mode, where all that it is given ends with CMPTO."""
        self.completed: deque[Transaction] = deque()
        """For the caller to take."""
        self.strays = 0
        """Responses that found no open Request, as all do in Isolation Mode."""
        self.security_blocks = {
            port: SecurityBlock(
                self.id, own.mode, own.profile, port=port, key_roll_timeout=watchdog_ps
            )
            for port, own in enumerate(self.config.port_security)
            if own
        }
        """By port. They pass nothing until they have keys, as from a `Tenant`."""
        self._tags = FREE_TAGS if self.security_blocks else TAGS
        self._queues: list[deque[Transaction]] = [deque() for _ in self.ports]
        self._open: list[dict[int, Transaction]] = [{} for _ in self.ports]
        """By tag, oldest first."""
        self._beats: dict[Transaction, dict[int, Payload]] = {}
        self._next_tag = 0
        self._waiting_since = [0] * len(self.ports)
        for port in self.ports:
            port.dl.basics.own.device_id, port.dl.basics.own.port_number = self.id, port.number

    def issue(self, request: Request) -> Transaction:
        """A copy gets the source ID and a tag. With no port, it takes port 0."""
        check_type(request, Request, "a station issues a Request, such as Request.read(0, 64)")
        port = max(request.port, 0)
        if port >= len(self.ports):
            raise UsageError(
                f"the station has {counted(len(self.ports), 'port')}, so no port {port}"
            )
        request = request.copy()
        request.src, request.port = self.id, port
        self._queues[port].append(transaction := Transaction(request))
        return transaction

    @property
    def unfinished(self) -> int:
        return sum(map(len, self._queues)) + sum(map(len, self._open))

    def step(self, now_ps: int) -> None:
        tl = self.tl
        for port, open_now in enumerate(self._open):
            if block := self.security_blocks.get(port):
                block.step(now_ps)
            while request := tl.take_request(port):
                if block:
                    request = self._opened(block, request)
                if request and (response := self.device(request)):
                    self._submit(port, response)
            while part := tl.take_response(port):
                if part := self._opened(block, part) if block else part:
                    self._accept(part, now_ps)
            if (
                open_now
                and now_ps - (next(iter(open_now.values())).sent_at or 0) > self.watchdog_ps
            ):
                self.isolated = self.isolated or f"a watchdog expired at {now_ps:,} ps"
        for port in range(len(self.ports)):
            (self._time_out if self.isolated else self._send)(port, now_ps)

    def _opened(self, block: SecurityBlock, sealed: Same) -> Same | None:
        plain = block.receive(sealed)
        self._pass_on(block)  # It may have its own part in a swap to send.
        return plain

    def _submit(self, port: int, plain: Request | Response) -> None:
        if block := self.security_blocks.get(port):
            block.send(plain)
            self._pass_on(block)
        else:
            self.tl.submit(plain)

    def _pass_on(self, block: SecurityBlock) -> None:
        while block.outgoing:
            self.tl.submit(block.outgoing.popleft())

    def _send(self, port: int, now_ps: int) -> None:
        queue, open_now, end = self._queues[port], self._open[port], self.tl.ends[port]
        while queue and len(open_now) < self._tags and end.is_up and end.queued[0] < _BACKLOG:
            while self._next_tag in open_now:
                self._next_tag = (self._next_tag + 1) % self._tags
            transaction = open_now[self._next_tag] = queue.popleft()
            transaction.request.tag, transaction.sent_at = self._next_tag, now_ps
            self._next_tag = (self._next_tag + 1) % self._tags
            self._submit(port, transaction.request)
        if not queue or end.is_up:
            self._waiting_since[port] = now_ps
        elif now_ps - self._waiting_since[port] > self.watchdog_ps:
            self.isolated = f"the link of port {port} did not come up"

    def _accept(self, part: ResponsePart, now_ps: int) -> None:
        if part.status == ISOLATE and not part.data:
            self.isolated = self.isolated or f"the link of port {part.port} went down"
        elif not self.isolated and (transaction := self._open[part.port].get(part.tag)):
            beats = self._beats.setdefault(transaction, {})
            beats |= enumerate(part.data, part.offset)
            if part.last:
                del self._open[part.port][part.tag], self._beats[transaction]
                header = part.status, part.src, part.dst, part.tag, part.vc, part.port
                data = [beats[offset] for offset in sorted(beats)]
                self._finish(transaction, Response(*header, part.auth_tag, data), now_ps)
        else:
            self.strays += part.last

    def _time_out(self, port: int, now_ps: int) -> None:
        for transaction in (*self._open[port].values(), *self._queues[port]):
            self._beats.pop(transaction, None)
            self._finish(transaction, error_response(transaction.request, Status.CMPTO), now_ps)
        self._open[port].clear()
        self._queues[port].clear()
        self._waiting_since[port] = now_ps

    def _finish(self, transaction: Transaction, response: Response, now_ps: int) -> None:
        transaction.response, transaction.answered_at = response, now_ps
        self.completed.append(transaction)
