"""Reads both directions of a link of DL flits."""

from collections.abc import Callable
from functools import partial
from heapq import heappop, heappush
from itertools import count

from ualink.pcap.analysis.dl_checks import AtPins, OnTheWire
from ualink.pcap.analysis.findings import (
    NO_GROUPS,
    NO_IDLES,
    NO_RESET,
    NOT_AT_PINS,
    Coverage,
    Findings,
)
from ualink.pcap.analysis.following import Follower
from ualink.pcap.analysis.items import DlFlitSeen, DlMessageSeen, Event, EventKind, Item
from ualink.pcap.analysis.pace import Pace
from ualink.pcap.analysis.sealed import Unsealing
from ualink.pcap.analysis.tl import TlLink
from ualink.pcap.analysis.unpacking import Unpacking
from ualink.pcap.records import Flag, Kind, Layer, Record, Tap
from ualink.protocol.dl import DlFlit, Message, Op
from ualink.protocol.dl.checks.context import Context
from ualink.protocol.dl.flits import CRC_AT, FLIT_BYTES, crc_that_fits, intact
from ualink.protocol.dl.headers import LAST_SEQ
from ualink.protocol.dl.states import CONTROL_FLITS_TO_IDLE
from ualink.protocol.findings import Ledger
from ualink.protocol.tl import Flit
from ualink.protocol.wording import counted

_MOST_WAITING = 1 << 13
"""Items that wait for a replay, so that both directions stay in order of time."""
_A_PAUSE = 8
_A_SET_OF_REQUESTS = 16
"""In flits."""


class DlLink:
    def __init__(self, tap: Tap, out: list[Item], coverage: Coverage, unsealing: Unsealing) -> None:
        self.tap, self._out = tap, out
        self.findings = findings = Findings(tap, coverage)
        is_at_pins = tap.at_pins and tap.start == "reset" and not tap.idles_omitted
        self._at_pins = AtPins(tap, findings.ledgers[0]) if is_at_pins else None
        findings.limit(NO_RESET, tap.start != "reset")
        findings.limit(NO_GROUPS, not tap.marks_groups)
        findings.limit(NO_IDLES, tap.idles_omitted)
        findings.limit(NOT_AT_PINS, not is_at_pins)
        has_tl = tap.up_to in (Layer.TL, Layer.UPLI)
        self.tl = TlLink(tap, out, coverage, unsealing) if has_tl else None
        self._waiting: list[tuple[int, int, Item | Callable[[], None]]] = []
        self._turns = count()
        self._ways = [_Direction(self, way, is_at_pins=is_at_pins) for way in (0, 1)]

    def post(self, record: int, what: Item | Callable[[], None]) -> None:
        heappush(self._waiting, (record, next(self._turns), what))

    def post_findings(self, record: Record) -> None:
        for broken in self.findings.take(record) if self.findings.has_any else ():
            self.post(record.number, broken)

    def observe(self, record: Record) -> None:
        if self._at_pins:
            self._at_pins.observe(record)
        flit = self._ways[record.way].observe(record)
        if flit and flit.header.op == Op.ACK:
            self._ways[1 - record.way].acknowledged(record, flit.header.ack_req)
        self.post_findings(record)
        if len(self._waiting) > _MOST_WAITING:
            for direction in self._ways:
                direction.give_up()
        self._release(min(direction.held_since or record.number + 1 for direction in self._ways))

    def _release(self, before: float) -> None:
        waiting = self._waiting
        while waiting and waiting[0][0] < before:
            what = heappop(waiting)[2]
            if isinstance(what, Item):
                self._out.append(what)
            else:
                what()

    def finish(self, end: Record) -> None:
        for direction in self._ways:
            direction.finish()
        self._release(float("inf"))
        self.findings.note_exercised()
        if self.tl:
            self.tl.finish(end)


class _Direction:
    def __init__(self, link: DlLink, way: int, *, is_at_pins: bool) -> None:
        self._link, self._way, tap = link, way, link.tap
        self._order, is_judged = tap.order, bool(way) or not is_at_pins
        self._pace = None if is_at_pins else Pace()
        ledger = link.findings.ledgers[way] if is_judged else Ledger()
        self._unjudged = [] if is_judged else ledger.violations
        self._context = Context(tap.port_config(way), tap.allowances, ledger, str, two_way=False)
        self._checks = (
            OnTheWire(tap, way, self._context, ledger) if is_judged and tap.judges(way) else None
        )
        self._follower = Follower(self._deliver, self._lose)
        self._unpacking = Unpacking(self._context, self._publish)
        self._latest = self._first_damaged = self._first_held = None
        self._flits = self._intact = self._nops = self._controls = self._last_posted = 0
        self._request, self._request_at = 0, -_A_SET_OF_REQUESTS
        self._is_down = self._is_replaying = False
        self._begin(tap.start)

    _latest: Record | None
    _first_damaged: Record | None
    _first_held: Record | None
    """Where the numbers last came into doubt."""

    def _begin(self, start: str) -> None:
        self._follower.restart(from_reset=start == "reset")
        self._unpacking.restart(start)
        if self._checks:
            self._checks.restart(from_reset=start == "reset")

    @property
    def held_since(self) -> int | None:
        return self._unpacking.held_since or self._follower.held_since

    def _event(self, kind: EventKind, text: str, record: Record | None = None) -> None:
        record = record or self._latest
        assert record
        self._link.post(record.number, Event(record, self._way, kind, text))

    def observe(self, record: Record) -> DlFlit | None:
        self._latest, kind = record, record.kind
        self._unjudged.clear()
        if self._pace and self._pace.misses_a_beat(record) and self._checks:
            self._checks.restart(from_reset=False)
        if kind == Kind.DATA:
            self._controls, flit = 0, self._flit(record)
            if self._follower.held_since == record.number:
                self._first_held = record
            return flit
        self._controls += kind == Kind.CONTROL_FLIT
        if kind == Kind.FAULT:
            self._go_down("the RS reported a fault")
        elif kind == Kind.EMPTY_SLOT or self._controls == CONTROL_FLITS_TO_IDLE:
            self._go_down("its sender has stopped")
        return None

    def _go_down(self, why: str) -> None:
        if self._intact and not self._is_down:
            self.give_up()
            self._event("link down", why)
            self._begin("unknown")
            self._is_down = True

    def _flit(self, record: Record) -> DlFlit | None:
        flit = None if record.flags & Flag.CORRUPT else intact(self._order, record.data)
        self._flits += 1
        self._link.post(record.number, seen := DlFlitSeen(record, self._way, flit, "unnumbered"))
        if flit is None:
            seen.fate = "damaged"
            self._damaged(record)
            return None
        self._intact += 1
        header = flit.header
        is_usable = header.is_defined and not header.has_zero_field
        if is_usable and not (header.is_command and self._is_down):
            self._notice_a_restart(flit)
        if self._checks:
            self._checks.intact(record, flit)
        if not is_usable:
            self._follower.damaged(record.number)
            return None
        self._nops = 0 if header.payload else self._nops + 1
        self._unpacking.follows_a_pause |= self._nops >= _A_PAUSE
        self._follower.intact(seen)
        self._notice_replays(seen, flit)
        return flit

    def _damaged(self, record: Record) -> None:
        self._first_damaged = self._first_damaged or record
        why = "FEC lost it" if record.flags & Flag.CORRUPT else "its CRC is wrong"
        if record.data and len(record.data) != FLIT_BYTES:
            why = f"it has {len(record.data)} of its {FLIT_BYTES} bytes"
        self._event("damaged flit", why)
        self._follower.damaged(record.number)
        if self._checks:
            self._checks.restart(from_reset=False)

    def _notice_a_restart(self, flit: DlFlit) -> None:
        header, was_down, self._is_down = flit.header, self._is_down, False
        is_fresh = not header.payload and header.seq == LAST_SEQ
        if not (is_fresh and was_down) and not self._follower.is_a_restart(header):
            if was_down:
                self._tell_tl(lambda tl: tl.gap(self._way))
            return
        self.give_up()
        self._begin("reset")
        if self._checks:
            self._checks.restart(from_reset=False)
        self._event("link restart", "its numbers begin afresh")
        self._tell_tl(TlLink.restart)

    def _notice_replays(self, seen: DlFlitSeen, flit: DlFlit) -> None:
        header = flit.header
        if header.op == Op.REPLAY_REQUEST:
            if (
                header.ack_req != self._request
                or self._flits - self._request_at > _A_SET_OF_REQUESTS
            ):
                self._event("replay request", f"for flit {header.ack_req}")
                self._request, self._request_at = header.ack_req, self._flits
        elif header.op == Op.REPLAY and not self._is_replaying:
            self._event("replay", f"from flit {header.seq}")
            self._is_replaying = True
        if seen.fate in ("new", "nop") or seen.seq == self._follower.newest:
            self._is_replaying = False

    def acknowledged(self, record: Record, seq: int) -> None:
        self._follower.acknowledged(seq)

    def give_up(self) -> None:
        self._follower.give_up()
        self._leave_unread()

    def _leave_unread(self) -> None:
        if count := self._unpacking.give_up():
            why = "whose carry-over cannot be told. --start running says that there is none"
            self._event("unread", f"{counted(count, 'payload flit')}, {why}")

    def _tell_tl(self, action: Callable[[TlLink], None], record: int = 0) -> None:
        assert self._latest
        self._last_posted = max(self._last_posted, record or self._latest.number)
        if self._link.tl:
            self._link.post(self._last_posted, partial(action, self._link.tl))

    def _lose(self, first: int, last: int) -> None:
        which = f"flit {first} is" if first == last else f"flits {first} to {last} are"
        held, self._first_held = self._first_held, None
        since = held if held and held.number == self._follower.held_since else None
        self._event("gap", f"{which} not in the capture intact", since)
        self._leave_unread()
        self._unpacking.restart("unknown")
        self._tell_tl(lambda tl: tl.gap(self._way), self._follower.held_since or 0)

    def _deliver(self, seen: DlFlitSeen) -> None:
        self._unpacking.add(seen)

    def _publish(self, seen: DlFlitSeen, flits: list[Flit], messages: list[Message]) -> None:
        record, way = seen.record, self._way
        self._link.post_findings(record)
        for message in messages:
            self._link.post(record.number, DlMessageSeen(record, way, message))
        if flits:
            self._tell_tl(lambda tl: tl.flits(record, way, flits), record.number)

    def finish(self) -> None:
        self.give_up()
        first, context = self._first_damaged, self._context
        if first and not self._intact and len(first.data) == FLIT_BYTES:
            variant = crc_that_fits(first.data)
            actual = first.data[CRC_AT:].hex(" ") + f", which would fit {variant}" * bool(variant)
            expected = (
                f"the CRC {self._order.crc_of(first.data).hex(' ')}, or any flit with a good one"
            )
            context.fail("DL.crc-valid", expected, actual)
            self._link.post_findings(first)
