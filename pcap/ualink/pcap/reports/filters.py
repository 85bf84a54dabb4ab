"""Which items a user wants to see."""

from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from ualink.pcap.analysis.items import CycleSeen, Event, Item, Pair, TlFlitSeen, TransferSeen
from ualink.pcap.ciphertext import HIDDEN_BYTES
from ualink.pcap.records import WAYS, CaptureError, Record, printable
from ualink.protocol.tl import ResponsePart
from ualink.protocol.tl.transfers import Transfer
from ualink.protocol.upli import Request, Side
from ualink.protocol.upli.encodings import MESSAGE
from ualink.protocol.upli.signals import SENT_BY


class Moment(NamedTuple):
    amount: int
    unit: str
    """`ps`, `cycles` or `records`."""

    def until(self, record: Record) -> int:
        clocks = {"ps": record.time_ps, "cycles": record.cycle, "records": record.number}
        if (now := clocks[self.unit]) is None:
            lacking = "times" if self.unit == "ps" else "cycles"
            raise CaptureError(f"the capture has no {lacking}. Give a record's number, as in #12")
        return now - self.amount


class _View(NamedTuple):
    """A transfer, with its Request if that is known."""

    transfer: Transfer
    request: Request | None
    has_address: bool
    is_ciphertext: bool


@dataclass(frozen=True)
class Filter:
    """An item must meet all that is given, and any one value of each."""

    ids: Collection[int] = ()
    tags: Collection[int] = ()
    addresses: Collection[range] = ()
    commands: Collection[int] = ()
    statuses: Collection[int] = ()
    since: Moment | None = None
    until: Moment | None = None
    way: str | None = None
    tap: str | None = None

    @cached_property
    def is_of_transfers(self) -> bool:
        return any((self.ids, self.tags, self.addresses, self.commands, self.statuses))

    def vouched(self, records: Iterable[Record]) -> Iterator[Record]:
        """The same records. At their end, a tap that none has is an error."""
        names: dict[str, None] = {}
        for record in records:
            names[record.tap.name] = None
            yield record
        if self.tap is not None and self.tap.casefold() not in map(str.casefold, names):
            known = ", ".join(printable(name) for name in [*names][:20] if name) or "without names"
            raise CaptureError(f"the capture has no tap {self.tap!r}; its taps are {known}")

    def narrowed(self, cycle: CycleSeen) -> CycleSeen:
        """A cycle of UPLI has the beats of both directions."""
        if self.way is None:
            return cycle
        way = WAYS.index(self.way)
        names = [channel.name for channel in SENT_BY[[*Side][way]]]
        beats = tuple(name for name in cycle.beats if name in names)
        return CycleSeen(cycle.record, way, beats, [t for t in cycle.transfers if t.way == way])

    def passes(self, item: Item) -> bool:
        record = item.record
        return (
            (self.way in (None, WAYS[item.way]) or type(item) is CycleSeen)
            and (self.tap is None or self.tap.casefold() == record.tap.name.casefold())
            and (self.since is None or self.since.until(record) >= 0 or _goes_on(item))
            and (self.until is None or self.until.until(record) <= 0)
            and (not self.is_of_transfers or any(map(self._fits, _views(item))))
        )

    def _fits(self, view: _View) -> bool:
        transfer, request, has_address, is_ciphertext = view
        ids = {transfer.dst, *((request.src, request.dst) if request else ())}
        status = transfer.status if isinstance(transfer, ResponsePart) else None
        return (
            (not self.ids or not ids.isdisjoint(self.ids))
            and (not self.tags or transfer.tag in self.tags)
            and (not self.commands or (request is not None and request.cmd in self.commands))
            and (not self.statuses or status in self.statuses)
            and (not self.addresses or (has_address and self._touches(request, is_ciphertext)))
        )

    def _touches(self, request: Request | None, is_ciphertext: bool) -> bool:
        """An encrypted address may be any that shares its clear bits."""
        if request is None or request.cmd == MESSAGE:
            return False
        start, size = request.addr, request.size
        if is_ciphertext:
            start, size = start - start % HIDDEN_BYTES, HIDDEN_BYTES
        return any(each.start < start + size and start < each.stop for each in self.addresses)


def _goes_on(item: Item) -> bool:
    return isinstance(item, Event) and item.lasts_to_the_end


def _views(item: Item) -> Iterator[_View]:
    if isinstance(item, TransferSeen):
        origin = item.request or item
        request = origin.transfer if isinstance(origin.transfer, Request) else None
        yield _View(item.transfer, request, origin.has_address, origin.is_ciphertext)
    elif isinstance(item, Pair):
        for each in filter(None, [item.request, *item.responses]):
            yield from _views(each)
    elif isinstance(item, TlFlitSeen) and item.found:
        followed = {each.carrier: each for each in item.under_way}
        for carrier in (*item.found.carriers, *[half.carrier for half in item.found.payload]):
            if carrier in followed:
                yield from _views(followed[carrier])
                continue
            request = carrier.transfer if isinstance(carrier.transfer, Request) else None
            yield _View(carrier.transfer, request, carrier.has_address, item.record.tap.encrypted)
    elif isinstance(item, CycleSeen):
        for each in item.transfers:
            yield from _views(each)
