"""What has entered a TL on one side and has yet to leave on the other, and in which order."""

from collections import defaultdict, deque
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from itertools import chain

from ualink.protocol.findings import Judge
from ualink.protocol.tl.config import REGION_LSB, Device, StreamConfig
from ualink.protocol.tl.fields import Carrier
from ualink.protocol.tl.transfers import ResponsePart, Transfer
from ualink.protocol.upli.checks.events import Damage
from ualink.protocol.upli.encodings import REGION_BYTES
from ualink.protocol.upli.signals import RdRspBeat, WrRspBeat
from ualink.protocol.upli.transactions import Request

Header = dict[str, int]
"""What must cross unchanged, by the specification's names."""

_REMEMBERED = 1024


def header_of(transfer: Transfer, beats: int) -> Header:
    """`beats` is how many a Response has in all. Some may be yet to come."""
    if isinstance(transfer, Request):
        return {
            "ReqTag": transfer.tag,
            "ReqSrcPhysAccID": transfer.src,
            "ReqDstPhysAccID": transfer.dst,
            "ReqCmd": transfer.cmd,
            "ReqAddr": transfer.addr & ~3,
            "ReqLen": transfer.length,
            "ReqNumBeats": transfer.num_beats,
            "ReqAttr": transfer.attr,
            "ReqMetaData": transfer.metadata,
            "ReqASI": transfer.asi,
            "ReqVC": transfer.vc,
        }
    return {
        "tag": transfer.tag,
        "destination": transfer.dst,
        "status": transfer.status,
        "VC": transfer.vc,
        "beats": beats,
        "offset": transfer.offset,
        "Last": transfer.last,
    }


def part_begun_by(beat: RdRspBeat | WrRspBeat) -> tuple[ResponsePart, int]:
    """Without data, and with the number of its beats."""
    part = ResponsePart(*beat[:7])
    if isinstance(beat, WrRspBeat):
        return part, 0
    if not beat.num_beats:
        part.offset, part.last = beat.offset, bool(beat.last)
    return part, beat.num_beats + 1


def differences(expected: Header, actual: Header) -> list[str]:
    return [name for name, value in expected.items() if actual[name] != value]


def spelt_out(header: Header, names: Iterable[str]) -> str:
    return ", ".join(f"{name} {header[name]:#x}" for name in names)


@dataclass(slots=True, eq=False)
class Item:
    transfer: Transfer
    beats: int
    cycle: int
    header: Header = field(init=False)
    carrier: Carrier | None = None
    """The field that brought it, if it came over the link."""
    damage: dict[int, Damage] = field(default_factory=dict)
    may_vanish: bool = False
    must_not_leave: str = ""
    """The rule that forbids it, if one does."""

    def __post_init__(self) -> None:
        self.header = header_of(self.transfer, self.beats)

    @property
    def queue(self) -> tuple[int, str]:
        if isinstance(self.transfer, Request):
            return self.transfer.port, "request"
        return self.transfer.port, "read" if self.beats else "write"

    def __str__(self) -> str:
        return f"cycle {self.cycle}: {self.carrier or self.transfer}"


class Backlog:
    def __init__(self, judge: Judge, request_order_rule: str) -> None:
        self.strict = True
        self.encrypted = False
        self.gone: deque[Item] = deque(maxlen=_REMEMBERED)
        """Delivered or forbidden: none of these may leave from now on."""
        self._judge, self._request_order_rule = judge, request_order_rule
        self._queues: dict[tuple[int, str], list[Item]] = defaultdict(list)

    def __iter__(self) -> Iterator[Item]:
        return chain.from_iterable(self._queues.values())

    def add(self, item: Item) -> None:
        if item.must_not_leave:
            self._judge.held(item.must_not_leave)
            self.gone.append(item)
        else:
            self._queues[item.queue].append(item)

    def forbid(self, item: Item, rule: str) -> None:
        self._queues[item.queue].remove(item)
        item.must_not_leave = rule
        self.add(item)

    def twin_of(self, seen: Item) -> Item | None:
        """What entered with that very header, on that port."""
        twins = (item for item in self._queues[seen.queue] if item.header == seen.header)
        first = next(twins, None)
        if first and first.may_vanish:
            return next((item for item in twins if not item.may_vanish), first)
        return first

    def nearest_to(self, seen: Item) -> Item | None:
        """What most likely became it: on its port, with the fewest differences."""
        port, kind = seen.queue
        kinds = (kind,) if kind == "request" else ("read", "write")
        candidates = [item for each in kinds for item in self._queues[port, each]]

        def distance(item: Item) -> tuple[int, int]:
            return len(differences(item.header, seen.header)), item.cycle

        return min(candidates, key=distance, default=None)

    def retire(self, item: Item, *, in_order: bool = True) -> None:
        queue = self._queues[item.queue]
        if in_order:
            if self.encrypted:
                self._check_stream_order(item, queue)
            self._check_order(item, queue)
        queue.remove(item)
        self.gone.append(item)

    def _check_stream_order(self, item: Item, queue: list[Item]) -> None:
        """Of UALinkSec, which asks only for the order between one pair of IDs (9.5.8)."""
        ids = item.transfer.src, item.transfer.dst
        owed = (each for each in queue if each is item or not each.may_vanish)
        first, *others = (each for each in owed if (each.transfer.src, each.transfer.dst) == ids)
        if others and (fail := self._judge.check("SEC.stream-order", first is item)):
            fail(f"first {first.transfer}", f"{item.transfer} overtook it", [first, item])

    def _check_order(self, item: Item, queue: list[Item]) -> None:
        rule = self._request_order_rule if item.queue[1] == "request" else "TL.response-order"
        is_ahead = True
        for other in queue:
            if other is item:
                is_ahead = False
                continue
            earlier, later = (other, item) if is_ahead else (item, other)
            if not other.may_vanish and self._are_ordered(earlier, later):
                if fail := self._judge.check(rule, not is_ahead):
                    fail(f"first {other.transfer}", f"{item.transfer} overtook it", [other, item])
                return

    def _are_ordered(self, earlier: Item, later: Item) -> bool:
        one, other = earlier.transfer, later.transfer
        if self.strict:
            return True
        if isinstance(one, Request) and isinstance(other, Request):
            return _stream_of(one) == _stream_of(other)
        assert isinstance(other, ResponsePart)
        return (one.dst, one.tag) == (other.dst, other.tag) and other.last


def _stream_of(request: Request) -> tuple[int, ...]:
    return request.src, request.dst, request.vc, request.addr // REGION_BYTES


class MisindexedCache:
    """What a cache would hold if its rows went by the wrong ID, to recognise that mistake."""

    def __init__(self, config: StreamConfig) -> None:
        self._wrong = config.reverse
        self._regions: dict[tuple[int, int], int] = {}
        self.is_ruled_out = False
        """Set by a sound hit that the wrong row would have missed. Later matches are chance."""
        to_switch = config.sender is Device.ACCELERATOR
        self.rule = f"TL.cache-index-to-{'switch' if to_switch else 'accelerator'}"
        self.expected = f"the cache row that {'DSTACCID' if to_switch else 'SRCACCID'} names"

    def region_for(self, carrier: Carrier) -> int | None:
        """Call it for each Request, in order."""
        request = carrier.transfer
        assert isinstance(request, Request)
        entry = self._wrong.cache_row(request), carrier.way
        if carrier.load:
            self._regions[entry] = request.addr >> REGION_LSB
        return None if self.is_ruled_out else self._regions.get(entry)
