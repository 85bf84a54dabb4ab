"""The Switch core (10.4 to 10.7): whole Requests and Responses in and out, and no clock."""

from collections import OrderedDict, deque
from collections.abc import Sequence
from dataclasses import fields
from enum import Enum
from functools import cache
from operator import attrgetter
from typing import Any, NamedTuple

from ualink.protocol.errors import UsageError
from ualink.protocol.switch.routing import MAX_ENTRIES, RouteTable, SwitchPort
from ualink.protocol.upli.transactions import Request, Response

_Item = Request | Response


class Traffic(Enum):
    """The three kinds of traffic. None ever waits for another."""

    REQUEST = "Request"
    READ_RESPONSE = "Read Response"
    WRITE_RESPONSE = "Write Response"

    __hash__ = object.__hash__  # Enum's own is Python, and each item looks its queue up.

    @classmethod
    def of(cls, item: Request | Response) -> "Traffic":
        if isinstance(item, Request):
            return cls.REQUEST
        return cls.READ_RESPONSE if item.data else cls.WRITE_RESPONSE


class Denial(NamedTuple):
    """Management's record of something that was dropped."""

    ingress: SwitchPort
    item: Request | Response


class Crossbar:
    """A Switch in strict ordering mode. `ports` gives each station's bifurcation: 1, 2 or 4.

    A path, from one ingress port to one egress port, has a queue of `queue_depth` items for each
    kind of traffic, which exists only while it holds something. So a stalled path holds up no
    other, and a busy one cannot take the room that another needs.
    """

    def __init__(
        self,
        ports: Sequence[int],
        *,
        table_entries: int = MAX_ENTRIES,
        queue_depth: int = 8,
        log_depth: int = 256,
    ) -> None:
        if not ports:
            raise UsageError("a Switch has at least one station")
        least = min(4 * len(ports), MAX_ENTRIES)
        if table_entries < least:
            raise UsageError(
                f"a Switch of {len(ports)} stations needs routing tables of at least {least} "
                f"entries (10.7), not {table_entries}"
            )
        if queue_depth < 1 or log_depth < 1:
            raise UsageError("a queue, and the log of denials, hold at least one item")
        self._ports = [_checked_bifurcation(count) for count in ports]
        self._queue_depth = queue_depth
        self._queues: dict[Traffic, dict[SwitchPort, OrderedDict[SwitchPort, deque[_Item]]]] = {
            kind: {} for kind in Traffic
        }
        """By kind, then egress, then ingress in the order of their turns."""
        self.tables = [RouteTable(table_entries) for _ in ports]
        """By ingress station. An item is routed as it enters, so a change affects later ones."""
        self.denials: deque[Denial] = deque(maxlen=log_depth)
        """The latest, oldest first."""
        self.denied = 0
        """How many items were denied since reset, including those that the log has forgotten."""

    def offer(self, station: int, item: Request | Response) -> bool:
        """Present an item at the station's port that its PortID names.

        False is back-pressure: the item was not taken, so offer it again before any later one of
        its kind. A denied item is taken like any other, since its sender gets no notice.
        """
        ingress = self._checked(SwitchPort(station, item.port))
        egress = self.tables[station].egress(item.dst, item.port)
        if egress is None or not self._exists(egress):
            self.denials.append(Denial(ingress, _copy(item, ingress.port)))
            self.denied += 1
            return True
        queue = self._queue(item, ingress, egress)
        if len(queue) == self._queue_depth:
            return False
        queue.append(_copy(item, egress.port))
        return True

    def _queue(self, item: _Item, ingress: SwitchPort, egress: SwitchPort) -> deque[_Item]:
        by_egress = self._queues[Traffic.of(item)]
        if (turns := by_egress.get(egress)) is None:
            turns = by_egress[egress] = OrderedDict()
        if (queue := turns.get(ingress)) is None:
            queue = turns[ingress] = deque()
        return queue

    def waiting(self, kind: Traffic) -> list[SwitchPort]:
        """The egress ports that have something of this kind to take."""
        return list(self._queues[kind])

    def peek(self, egress: SwitchPort, kind: Traffic) -> Request | Response | None:
        """What `take` will return, whatever is offered meanwhile. It tells the credits needed."""
        if turns := self._queues[kind].get(egress):
            return next(iter(turns.values()))[0]
        self._checked(egress)
        return None

    def take(self, egress: SwitchPort, kind: Traffic) -> Request | Response | None:
        """The next item for a port, with that port's PortID. Ingress ports take turns."""
        by_egress = self._queues[kind]
        if (turns := by_egress.get(egress)) is None:
            self._checked(egress)
            return None
        ingress, queue = turns.popitem(last=False)
        item = queue.popleft()
        if queue:
            turns[ingress] = queue
        elif not turns:
            del by_egress[egress]
        return item

    def bifurcate(self, station: int, ports: int) -> None:
        """Change how many ports one station has. Routes to a port that has gone are denied."""
        self._checked(SwitchPort(station))
        for by_egress in self._queues.values():
            for egress, turns in by_egress.items():
                if any(end.station == station for end in (egress, *turns)):
                    raise UsageError(f"station {station} has traffic queued; take that first")
        self._ports[station] = _checked_bifurcation(ports)

    def reset(self) -> None:
        """Deny every route, and forget what is queued and logged. Bifurcation stays."""
        for table in self.tables:
            table.reset()
        for by_egress in self._queues.values():
            by_egress.clear()
        self.denials.clear()
        self.denied = 0

    def _exists(self, at: SwitchPort) -> bool:
        return 0 <= at.station < len(self._ports) and 0 <= at.port < self._ports[at.station]

    def _checked(self, at: SwitchPort) -> SwitchPort:
        if not self._exists(at):
            raise UsageError(f"the Switch has no station {at.station} port {at.port}")
        return at


def _checked_bifurcation(ports: int) -> int:
    if ports not in (1, 2, 4):
        raise UsageError(f"a station has 1, 2 or 4 ports, not {ports}")
    return ports


@cache
def _fields_of(kind: Any) -> "attrgetter[Any]":
    return attrgetter(*[each.name for each in fields(kind)])


def _copy(item: _Item, port: int) -> _Item:
    kind: Any = type(item)
    copy: _Item = kind(*_fields_of(kind)(item))
    copy.port, copy.data = port, list(item.data)
    return copy
