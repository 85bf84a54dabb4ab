"""Reads the cycles of a UPLI interface."""

from ualink.pcap.analysis.credits import Credits
from ualink.pcap.analysis.findings import NO_ENGINE, NO_RESET, Coverage, Findings
from ualink.pcap.analysis.items import CycleSeen, Event, Item, TransferSeen
from ualink.pcap.analysis.sealed import Unsealing, pairs_for
from ualink.pcap.records import CaptureError, Flag, Kind, Record, Tap
from ualink.pcap.wire import UPLI_BYTES, Pins, upli_pins
from ualink.protocol.tl.checks.backlog import part_begun_by
from ualink.protocol.upli import Payload, Side, Transaction
from ualink.protocol.upli.checks import InterfaceChecker, InterfaceConfig, Place
from ualink.protocol.upli.checks import events as upli
from ualink.protocol.upli.signals import (
    CHANNELS,
    CREDIT_WORD,
    POOL,
    PORT_LSB,
    RD_RSP,
    VC_LSB,
    VLD,
    WR_RSP,
    RdRspBeat,
    WrRspBeat,
    returns_in,
)

_SIDES = {side: way for way, side in enumerate(Side)}
_LONGEST_BURST = 4
_SETTLING_CYCLES = 4
"""A cycle with no valid is repeated so often. After that the checker has nothing left to see."""


class UpliInterface:
    def __init__(self, tap: Tap, out: list[Item], coverage: Coverage, unsealing: Unsealing) -> None:
        self._tap, self._out = tap, out
        self._findings = findings = Findings(tap, coverage)
        facts = InterfaceConfig(
            Place[tap.place.upper()],
            tap.ports,
            accelerator_id=tap.accelerator_id,
            authenticating=tap.auth,
            atomic_operands=tap.atomic_operands,
            four_state=tap.four_state,
            engine_id=tap.engine_id,
            encrypted=tap.encrypted,
        )
        findings.limit(NO_ENGINE, tap.engine_id is None)
        self._checker = InterfaceChecker(facts, dict(zip(Side, findings.ledgers, strict=True)))
        self._pairs = pairs_for(tap, out, coverage, unsealing)
        self._previous: tuple[bool, Pins, Pins] | None = None
        self._cycle = self._first_cycle = self._last_busy = 0
        self._was_lapsed = False
        self._begun: list[TransferSeen] = []
        self._begin(from_reset=tap.start == "reset")

    def _begin(self, *, from_reset: bool) -> None:
        self._is_from_reset = from_reset
        self._credits = [Credits(way, is_absolute=from_reset) for way in (0, 1)]
        self._tags_seen: dict[tuple[int, int], int] = {}
        self._arriving: dict[Transaction, TransferSeen] = {}
        self._reading: dict[int, TransferSeen] = {}

    def observe(self, record: Record) -> None:
        if record.kind != Kind.DATA:
            return
        data, in_reset = record.data, bool(record.flags & Flag.IN_RESET)
        if len(data) not in (UPLI_BYTES, 2 * UPLI_BYTES):
            raise CaptureError(
                f"record {record.number} has {len(data)} bytes, and is no UPLI cycle"
            )
        self._catch_up(record)
        if in_reset and not (self._previous and self._previous[0]):
            self._show_cut([*self._arriving.values(), *self._reading.values()])
            if self._previous:
                self._out.append(Event(record, 0, "reset", "all that was open is abandoned"))
            self._pairs.give_up()
            self._begin(from_reset=True)
        self._findings.limit(NO_RESET, not self._is_from_reset)
        if (is_lapsed := bool(record.flags & Flag.LAPSED)) != self._was_lapsed:
            self._checker.lapsed = self._was_lapsed = is_lapsed
            if not is_lapsed:
                self._checker.forget_open_requests()
        pins = upli_pins(data[:UPLI_BYTES])
        self._previous = in_reset, pins, upli_pins(data[UPLI_BYTES:])
        if not in_reset:
            self._count(record, pins)
        if not (self._is_from_reset or self._tap.encrypted):
            self._previous = in_reset, self._without_strays(record, pins), self._previous[2]
        self._step(record)

    def _catch_up(self, record: Record) -> None:
        """The cycles that were left out are like the one before them."""
        cycle = self._cycle + 1 if record.cycle is None else record.cycle
        if self._previous is None:
            self._first_cycle = cycle
        for _ in range(min(cycle - self._cycle - 1, _SETTLING_CYCLES) if self._previous else 0):
            self._step(record)
        self._checker.skip_to(cycle)
        self._cycle = cycle

    def _step(self, record: Record) -> None:
        assert self._previous
        in_reset, pins, unknown = self._previous
        for event in self._checker.observe(in_reset, *pins, unknown):
            self._last_busy = self._cycle
            self._follow(record, event)
        if self._findings.has_any:
            found = [*self._findings.take(record)]
            is_cut = self._cycle - self._first_cycle < _LONGEST_BURST * self._tap.ports
            self._out += [] if is_cut and not self._is_from_reset else found

    def _without_strays(self, record: Record, pins: Pins) -> Pins:
        """The checker is not to see a Response whose Request may have come before the capture."""
        comp = pins[1]
        for channel in WR_RSP, RD_RSP:
            if (word := comp >> channel.lsb & channel.word_mask) & VLD:
                beat = channel.decode(word)
                if not self._tags_seen.get((beat.port, beat.dst), 0) >> beat.tag & 1:
                    self._response(record, beat)
                    comp &= ~(channel.word_mask << channel.lsb)
        return pins[0], comp

    def _count(self, record: Record, pins: Pins) -> None:
        beats, self._begun = [], []
        changes: tuple[list[tuple[str, int]], ...] = [], []
        for channel in CHANNELS:
            way = _SIDES[channel.sender]
            returns, word = (
                pins[1 - way] >> channel.credit_lsb & CREDIT_WORD,
                pins[way] >> channel.lsb,
            )
            moves = [*returns_in(returns)]
            if word & VLD:
                beats.append(channel.name)
                moves.append((word >> PORT_LSB & 3, word & POOL, word >> VC_LSB & 3, -1))
            for port, pool, vc, count in moves:
                where = f"port {port} " * (self._tap.ports > 1)
                changes[way].append(
                    (f"{where}{channel.name}, {'pool' if pool else f'VC {vc}'}", count)
                )
        self._out.append(CycleSeen(record, 0, tuple(beats), self._begun))
        self._out += [
            self._credits[way].change(record, each) for way, each in enumerate(changes) if each
        ]

    def _follow(self, record: Record, event: upli.Event) -> None:
        if type(event) is upli.RequestBegan:
            request = event.transaction.request
            key = request.port, request.src
            self._tags_seen[key] = self._tags_seen.get(key, 0) | 1 << request.tag
            self._arriving[event.transaction] = seen = TransferSeen(record, 0, request)
            self._pairs.request(seen)
            self._begun.append(seen)
        elif type(event) is upli.RequestEnded and event.transaction in self._arriving:
            self._pairs.show(self._arriving.pop(event.transaction))
        elif type(event) is upli.ResponseBeat:
            self._response(record, event.beat)
        elif type(event) is upli.ControlError:
            way = 1 - _SIDES[event.receiver]
            self._out.append(
                Event(record, way, "control error", f"bad parity for {event.channel.name}")
            )

    def _response(self, record: Record, beat: RdRspBeat | WrRspBeat) -> None:
        seen = TransferSeen(record, 1, part_begun_by(beat)[0])
        if isinstance(beat, RdRspBeat):
            earlier = self._reading.pop(beat.port, None)
            if earlier and (earlier.transfer.dst, earlier.transfer.tag) == (beat.dst, beat.tag):
                seen = earlier
            else:
                self._show_cut([earlier] if earlier else [])
                seen.transfer.offset = beat.offset  # type: ignore[union-attr]
            seen.transfer.data.append(Payload(beat.data, poisoned=bool(beat.poisoned)))
            if beat.num_beats and not beat.last and len(seen.transfer.data) < _LONGEST_BURST:
                self._reading[beat.port] = seen
                self._begun.append(seen)
                return
        self._begun.append(seen)
        self._pairs.response(seen, record)
        self._pairs.show(seen)

    def _show_cut(self, transfers: list[TransferSeen]) -> None:
        for seen in transfers:
            self._pairs.show_cut(seen, len(seen.transfer.data))

    def finish(self, end: Record) -> None:
        if end.kind == Kind.END and self._previous:
            self._catch_up(end)
        self._show_cut([*self._arriving.values(), *self._reading.values()])
        if not self._checker.lapsed:
            self._out += filter(None, (credits.stall(end) for credits in self._credits))
            self._pairs.note_the_oldest(end)
        self._pairs.give_up(at_a_gap=end.precedes_a_gap)
        self._pairs.finish()
        is_running = self._previous and not self._previous[0]
        if is_running and 0 < self._tap.stall_cycles <= self._cycle - self._last_busy:
            self._checker.time_is_up()
            self._out += self._findings.take(end)
        self._findings.note_exercised()
