"""Turns a link's flits into the events that UPLI would show, so that its scoreboards apply."""

from operator import attrgetter

from ualink.protocol.tl.checks.unpacker import Unpacked
from ualink.protocol.tl.fields import Carrier
from ualink.protocol.tl.transfers import ResponsePart
from ualink.protocol.upli.checks.events import (
    Answered,
    Event,
    RequestBegan,
    RequestEnded,
    ResponseBeat,
)
from ualink.protocol.upli.signals import RdRspBeat, WrRspBeat, assemble
from ualink.protocol.upli.transactions import Payload, Request, Transaction

_HEADER_OF = attrgetter(*WrRspBeat._fields)


class UpliView:
    """Of the Requests that cross a link in one direction, and the Responses that come back."""

    def __init__(self) -> None:
        self._arriving: dict[Carrier, Transaction] = {}
        self._open: dict[tuple[int, int], tuple[Transaction, dict[int, Payload]]] = {}

    def requests(self, found: Unpacked, cycle: int) -> list[Event]:
        events: list[Event] = []
        for carrier in found.carriers:
            if isinstance(request := carrier.transfer, Request):
                transaction = Transaction(request, cycle)
                self._open[request.src, request.tag] = transaction, {}
                events.append(RequestBegan(transaction))
                if request.data:
                    self._arriving[carrier] = transaction
                else:
                    events.append(RequestEnded(transaction, {}))
        ended = (self._arriving.pop(carrier, None) for carrier in found.completed)
        return [*events, *(RequestEnded(transaction, {}) for transaction in ended if transaction)]

    def responses(self, found: Unpacked, cycle: int) -> list[Event]:
        """`found` is of the other direction."""
        events: list[Event] = []
        for beat in response_beats(found):
            events.append(ResponseBeat(beat, False))
            if transaction := self._answered_by(beat):
                transaction.answered_at = cycle
                events.append(Answered(transaction))
        return events

    def _answered_by(self, beat: RdRspBeat | WrRspBeat) -> Transaction | None:
        if (key := (beat.dst, beat.tag)) not in self._open:
            return None
        transaction, data = self._open[key]
        if isinstance(beat, RdRspBeat):
            data[beat.offset] = Payload(beat.data, poisoned=beat.poisoned)
            if not beat.last:
                return None
        del self._open[key]
        transaction.response = assemble(beat, data)
        return transaction


def response_beats(found: Unpacked) -> list[RdRspBeat | WrRspBeat]:
    """Those that are whole with this flit."""
    beats: list[RdRspBeat | WrRspBeat] = []
    for carrier in found.carriers:
        if isinstance(part := carrier.transfer, ResponsePart) and not part.data:
            beats.append(WrRspBeat(*_HEADER_OF(part)))
    for half in found.payload:
        if half.number & 1 and isinstance(part := half.carrier.transfer, ResponsePart):
            at, more = half.number >> 1, len(part.data) - 1
            (data, _, poisoned), is_last = part.data[at], part.last and at == more
            beats.append(
                RdRspBeat._make(
                    (*_HEADER_OF(part), more, part.offset + at, is_last, poisoned, data)
                )
            )
    return beats
