"""Reads both directions of a link of TL flits."""

from collections import deque
from collections.abc import Sequence
from typing import Literal

from ualink.pcap.analysis.credits import Credits
from ualink.pcap.analysis.findings import (
    ENCRYPTED,
    NO_CACHES,
    NO_ENGINE,
    NO_IDLES,
    NO_RESET,
    ONE_WAY,
    Coverage,
    Findings,
)
from ualink.pcap.analysis.items import Event, Item, TlFlitSeen, TlMessageSeen, TransferSeen
from ualink.pcap.analysis.joining import TL_WINDOW, tl_start
from ualink.pcap.analysis.sealed import Unsealing, pairs_for
from ualink.pcap.records import CaptureError, Flag, Kind, Layer, Record, Tap
from ualink.protocol.findings import Ledger
from ualink.protocol.tl import Flit, Half
from ualink.protocol.tl.checks import LinkChecker, Unpacked
from ualink.protocol.tl.checks.transactions import TransactionChecker
from ualink.protocol.tl.credits import RESPONSE_POOL, SHARED_POOL, Account, accounts_of, merged
from ualink.protocol.tl.flits import FLIT_BYTES
from ualink.protocol.upli import Request, Side
from ualink.protocol.upli.checks import InterfaceConfig, Place

_HALVES: tuple[Literal["lower", "upper"], ...] = "lower", "upper"
_MOST_HELD = 4096
"""Flits that wait until the framing of each direction is found, or the second direction shows."""


class TlLink:
    def __init__(self, tap: Tap, out: list[Item], coverage: Coverage, unsealing: Unsealing) -> None:
        self._tap, self._out, self._coverage = tap, out, coverage
        self._findings = Findings(tap, coverage)
        self._findings.limit(NO_IDLES, tap.idles_omitted and tap.layer == Layer.TL)
        self._findings.limit(NO_ENGINE, tap.engine_id is None)
        self._findings.limit(ENCRYPTED, tap.encrypted)
        self._pairs = pairs_for(tap, out, coverage, unsealing)
        self._counts, self._is_two_way = [0, 0], False
        self._last_busy: Record | None = None
        self._unfinished: tuple[deque[TransferSeen], ...] = deque(), deque()
        self._begin(tap.start)

    def _begin(self, start: str) -> None:
        tap, ledgers = self._tap, self._findings.ledgers
        by_device = {tap.device(way): ledgers[way] for way in (0, 1)}
        self._checker = LinkChecker(tap.stream(0), by_device, from_reset=start == "reset")
        self._streams = [self._checker.streams[tap.device(way)] for way in (0, 1)]
        for way, stream in enumerate(self._streams):
            stream.port, stream.name, stream.flits = tap.port, "", self._counts[way]
            stream.lost = start == "unknown"
        facts = InterfaceConfig(
            Place.SWITCH,
            authenticating=tap.auth,
            atomic_operands=tap.atomic_operands,
            engine_id=tap.engine_id,
            encrypted=tap.encrypted,
        )
        has_upli = tap.up_to == Layer.UPLI
        self._upli = (
            [
                TransactionChecker(
                    facts, dict(zip(Side, each if has_upli else (Ledger(), Ledger()), strict=True))
                )
                for each in (ledgers, ledgers[::-1])
            ]
            if has_upli
            else []
        )
        self._credits = [Credits(way, is_absolute=start == "reset") for way in (0, 1)]
        self._findings.limit(NO_RESET, start != "reset")
        self._findings.limit(NO_CACHES, start == "unknown")
        self._held: list[tuple[Record, int, Flit]] | None = []
        self._held_by_way = [0, 0]

    def observe(self, record: Record) -> None:
        if record.kind != Kind.DATA:
            return
        if len(record.data) != FLIT_BYTES:
            raise CaptureError(
                f"record {record.number} has {len(record.data)} bytes, and is no TL flit"
            )
        flags = record.flags
        if flags & Flag.CORRUPT:
            self._out.append(Event(record, record.way, "damaged flit", "it is marked as corrupt"))
        flit = Flit.from_bytes(record.data, bool(flags & Flag.M0), bool(flags & Flag.M1))
        self.flits(record, record.way, [flit])

    def flits(self, record: Record, way: int, flits: Sequence[Flit]) -> None:
        for flit in flits:
            if self._held is None and not self._streams[way].lost:
                self._read(record, way, flit)
            else:
                self._hold(record, way, flit)

    def _hold(self, record: Record, way: int, flit: Flit) -> None:
        held = self._held = self._held or []
        held.append((record, way, flit))
        counts = self._held_by_way
        counts[way] += 1
        is_ready = all(
            (count or self._is_two_way) and (count >= TL_WINDOW or not stream.lost or not count)
            for count, stream in zip(counts, self._streams, strict=True)
        )
        if is_ready or len(held) >= _MOST_HELD:
            self._release()

    def _release(self) -> None:
        held, counts = self._held or [], self._held_by_way
        self._held, self._held_by_way = None, [0, 0]
        self._is_two_way |= all(counts)
        self._pairs.is_two_way = self._is_two_way
        if held:
            self._checker.is_whole &= self._is_two_way
            self._findings.limit(ONE_WAY, not self._is_two_way)
        starts: dict[int, tuple[int, int]] = {}
        for way, stream in enumerate(self._streams):
            if stream.lost and counts[way]:
                own = [flit for _, of, flit in held if of == way]
                starts[way] = tl_start(own, stream.config) or (len(own), 0)
        self._pair_if_whole()
        for record, way, flit in held:
            skip, owed = starts.get(way, (-1, 0))
            if skip > 0:
                starts[way] = skip - 1, owed
                self._out.append(TlFlitSeen(record, way, flit, self._counts[way], None))
                self._counts[way] += 1
                continue
            if not skip:
                del starts[way]
                self._join(record, way, owed)
            if starts and self._held is not None:
                self._read(record, way, flit)
            else:
                self.flits(record, way, [flit])

    def _join(self, record: Record, way: int, owed: int) -> None:
        self._streams[way].resume(owed)
        self._streams[way].flits = self._counts[way]
        if first := self._counts[way]:
            self._out.append(
                Event(record, way, "joined", f"TL flits are read from flit {first} on")
            )
        self._pair_if_whole()

    def _pair_if_whole(self) -> None:
        for checker in self._upli:
            checker.is_paired = self._is_two_way and not any(each.lost for each in self._streams)

    def _read(self, record: Record, way: int, flit: Flit) -> None:
        stream, out = self._streams[way], self._out
        stream.cycle, was_lost = record.cycle, stream.lost
        found = self._checker.observe(stream.config.sender, flit)
        seen = TlFlitSeen(record, way, flit, self._counts[way], None if was_lost else found)
        out.append(seen)
        self._coverage.has_read_a_tl_flit |= not was_lost
        if (flit.m0 or flit.m1) and not was_lost:
            for kind, half, bits in zip(found.halves, _HALVES, flit, strict=False):
                if kind is Half.MESSAGE:
                    out.append(TlMessageSeen(record, way, self._counts[way], half, bits))
        self._counts[way] += 1
        if found.carriers or found.payload or found.credits or found.ends_release:
            self._last_busy = record
            if not stream.lost:
                seen.under_way = self._follow_transfers(record, way, found)
            if self._is_two_way and (found.carriers or found.credits or found.ends_release):
                self._follow_credits(record, way, found)
        if self._findings.has_any:
            out += self._findings.take(record)
        if stream.lost and not was_lost:
            self._lose_place(way)

    def _cycle_of(self, record: Record) -> int:
        """Without a clock, a cycle is a TL flit's time at the port's rate."""
        if record.cycle is None and record.time_ps is not None:
            return record.time_ps * self._tap.gbps // (8000 * FLIT_BYTES)
        return record.number if record.cycle is None else record.cycle

    def _follow_transfers(
        self, record: Record, way: int, found: Unpacked
    ) -> tuple[TransferSeen, ...]:
        """Returns those that were under way in this flit."""
        pairs, unfinished = self._pairs, self._unfinished[way]
        if self._upli and (found.carriers or found.completed):
            self._upli[way].requests(found, record.cycle or record.number)
        if self._upli and self._is_two_way:
            self._upli[1 - way].responses(found, record.cycle or record.number)
        for carrier in found.carriers:
            unfinished.append(seen := TransferSeen(record, way, carrier.transfer, carrier))
            if isinstance(carrier.transfer, Request):
                pairs.request(seen)
            elif not carrier.transfer.data:
                pairs.response(seen, record)
            else:
                seen.request = pairs.request_for(seen)
        under_way = tuple(unfinished)
        for _ in found.completed:
            seen = unfinished.popleft()
            if seen.transfer.data and not isinstance(seen.transfer, Request):
                pairs.response(seen, record)
            pairs.show(seen)
        return under_way

    def _follow_credits(self, record: Record, way: int, found: Unpacked) -> None:
        own, peer = self._streams[way], self._streams[1 - way]
        if found.credits:
            is_shared = own.shared_data and not found.ends_release
            returned = [(merged(account, is_shared), count) for account, count in found.credits]
            self._out.append(self._credits[1 - way].change(record, returned))
        if found.ends_release and own.shared_data:
            self._credits[1 - way].merge(RESPONSE_POOL, SHARED_POOL)
        spent: list[tuple[Account, int]] = []
        for carrier in found.carriers:
            cmd, data = accounts_of(carrier.transfer, carrier.pool)
            spent.append((cmd, -1))
            if beats := len(carrier.transfer.data):
                spent.append((merged(data, peer.shared_data), -beats))
        if spent:
            self._out.append(self._credits[way].change(record, spent))

    def _show_unfinished(self, way: int) -> None:
        while self._unfinished[way]:
            seen = self._unfinished[way].popleft()
            assert seen.carrier
            self._pairs.show_cut(seen, seen.carrier.halves_in // 2 if seen.transfer.data else None)

    def _lose_place(self, way: int) -> None:
        self._show_unfinished(way)
        self._streams[way].lost, self._checker.is_whole = True, False
        self._credits = [Credits(each, is_absolute=False) for each in (0, 1)]
        self._pairs.give_up(at_a_gap=True)
        for checker in self._upli:
            checker.forget()
        self._pair_if_whole()
        for limit in NO_RESET, NO_CACHES:
            self._findings.limit(limit)

    def _flush(self) -> None:
        while self._held:
            self._release()

    def gap(self, way: int) -> None:
        """Some of its flits are missing here."""
        self._flush()
        self._lose_place(way)

    def restart(self) -> None:
        """The link has come up afresh."""
        self._flush()
        for way in 0, 1:
            self._show_unfinished(way)
        self._pairs.give_up()
        self._begin("reset")

    def finish(self, end: Record) -> None:
        self._flush()
        for way in 0, 1:
            self._show_unfinished(way)
        if self._is_two_way:
            self._out += filter(None, (credits.stall(end) for credits in self._credits))
            self._pairs.note_the_oldest(end)
        self._pairs.give_up(at_a_gap=end.precedes_a_gap)
        self._pairs.finish()
        last_busy = self._cycle_of(self._last_busy) if self._last_busy else 0
        if 0 < self._tap.stall_cycles <= self._cycle_of(end) - last_busy:
            self._checker.time_is_up()
            self._out += self._findings.take(end)
        self._findings.note_exercised()
