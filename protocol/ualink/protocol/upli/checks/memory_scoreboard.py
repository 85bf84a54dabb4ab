"""Judges a Completer's statuses and data against what its memory could hold (2.7.10, 2.8).

The order of execution is the Completer's own affair, so Requests that are open together may take
effect in either order. For each 64-byte block the scoreboard keeps every version that may still be
the latest for some byte, and a read is right if each of its bytes comes from one of them.
"""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field

from ualink.protocol.findings import Judge, Ledger
from ualink.protocol.upli.address_map import AddressMap
from ualink.protocol.upli.atomics import AtomicOperation, AtomicTable, enabled_lanes, supported
from ualink.protocol.upli.checks.events import (
    Answered,
    Damage,
    Event,
    RequestBegan,
    RequestEnded,
    Reset,
    UnknownData,
)
from ualink.protocol.upli.checks.unknowns import UNKNOWN_RULE
from ualink.protocol.upli.encodings import (
    ATOMIC_R,
    ATOMICS,
    BEAT_BYTES,
    MEMORY_COMMANDS,
    READ,
    REGION_BYTES,
    WRITES,
    Status,
    status_name,
)
from ualink.protocol.upli.lanes import (
    ALL_BITS,
    ALL_LANES,
    bits_of,
    lanes_named,
    lowest_lane,
    zero_lanes,
)
from ualink.protocol.upli.transactions import Payload, Request, Response, Transaction

_OPEN = 1 << 62
_OKAY = Status.OKAY


@dataclass(slots=True, eq=False)
class _Version:
    data: int | None
    """None if it is not known."""
    lanes: int
    """Where no later write has surely replaced it."""
    writer: Transaction | None = None
    settled_at: int = _OPEN


_Seen = list[tuple[_Version, int]]
"""The versions that a read may see, each with its lanes as they were when the read could."""


@dataclass(slots=True)
class _Block:
    versions: list[_Version] = field(default_factory=lambda: [_Version(None, ALL_LANES, None, -1)])
    readers: dict[Transaction, _Seen] = field(default_factory=dict)


@dataclass(slots=True)
class _Corruption:
    """A beat that reached the Completer poisoned, or with bad parity."""

    block: int
    beat: Payload
    writer: Transaction


class MemoryScoreboard:
    """Memory starts unknown, and is unknown again after a reset."""

    def __init__(
        self, ledger: Ledger, address_map: AddressMap, atomics: AtomicTable | None
    ) -> None:
        self._address_map = address_map
        self._atomics = atomics
        self._judged: Transaction | None = None
        self._judge = Judge(ledger, self._locate, lambda: [self._judged])
        self._blocks: dict[int, _Block] = defaultdict(_Block)
        self._arriving: set[Transaction] = set()
        """Writes in mid-burst, whose first beats a Completer may already have stored."""
        self._written: dict[Transaction, list[tuple[_Block, _Version]]] = {}
        self._corruptions: dict[int, list[_Corruption]] = {}
        """By 256-byte region, since a design may keep poison more coarsely than by the beat."""
        self._earlier_corruptions: set[int] = set()
        self._unknown: dict[Transaction, dict[int, int]] = {}
        """By offset, the lanes of each open Response that were X or Z."""

    def _locate(self) -> str:
        assert self._judged
        return f"cycle {self._judged.answered_at}, port {self._judged.request.port}"

    def feed(self, events: Iterable[Event]) -> None:
        for event in events:
            if type(event) is RequestBegan:
                request = event.transaction.request
                if request.num_beats and request.cmd in WRITES:
                    self._arriving.add(event.transaction)
            elif type(event) is RequestEnded:
                transaction, damage = event
                self._arriving.discard(transaction)
                self._request(transaction, damage)
                if transaction.response:  # It was answered in mid-burst.
                    self._response(transaction)
            elif type(event) is Answered:
                self._response(event.transaction)
                self._unknown.pop(event.transaction, None)
            elif type(event) is UnknownData:
                self._unknown.setdefault(event.transaction, {})[event.offset] = event.lanes
            elif type(event) is Reset:
                self._earlier_corruptions.update(self._corruptions)
                self._written, self._corruptions = {}, {}
                self._blocks.clear()
                self._arriving.clear()
                self._unknown.clear()

    def _request(self, transaction: Transaction, damage: dict[int, Damage]) -> None:
        request = transaction.request
        if request.cmd not in MEMORY_COMMANDS:
            return
        first = request.addr // BEAT_BYTES
        if request.cmd == READ or request.cmd in ATOMICS:
            for offset in range(request.blocks if request.cmd == READ else 1):
                block = self._blocks[first + offset]
                block.readers[transaction] = [(old, old.lanes) for old in block.versions]
        written = self._written[transaction] = []
        for offset, beat in enumerate(request.data):
            if beat.poisoned or offset in damage:
                corruption = _Corruption(first + offset, beat, transaction)
                self._corruptions.setdefault(request.addr // REGION_BYTES, []).append(corruption)
                continue
            version = _Version(beat.data, beat.enables, transaction)
            if request.cmd in ATOMICS:
                operation = self._operation(request)
                lanes = enabled_lanes(request, operation.operands) if operation else ALL_LANES
                version = _Version(None, lanes, transaction)
            block = self._blocks[first + offset]
            block.versions.append(version)
            for reader, seen in block.readers.items():
                if reader is not transaction:
                    seen.append((version, version.lanes))
            written.append((block, version))

    def _operation(self, request: Request) -> AtomicOperation | None:
        return supported(self._atomics or {}, request)

    def _response(self, transaction: Transaction) -> None:
        request, response = transaction.request, transaction.response
        written = self._written.pop(transaction, None)
        if written is None or response is None:
            return
        self._judged = transaction
        first, region = request.addr // BEAT_BYTES, request.addr // REGION_BYTES
        corrupt = region in self._corruptions or region in self._earlier_corruptions
        if self._arriving and not corrupt:
            # Whether such a write has brought a corrupt beat is not known yet.
            corrupt = any(t.request.addr // REGION_BYTES == region for t in self._arriving)
        if not corrupt:
            self._check_status(request, response)
        elif response.status or response.poisoned:
            for corruption in self._corruptions.get(region, ()):
                self._judge.held(_rule_for(corruption))
        if request.cmd == READ:
            selected = request.lanes_selected()
            whole = not response.status and len(response.data) == len(selected)
            for offset, lanes in enumerate(selected):
                seen = self._seen_by(transaction, first + offset)
                if whole:
                    beat = response.data[offset]
                    self._compare("UPLI.read-returns-latest", first + offset, beat, lanes, seen)
        elif request.cmd in ATOMICS:
            seen = self._seen_by(transaction, first)
            if written and not response.status:
                self._resolve_atomic(request, response, written[0][1], seen)
        assert transaction.sent_at is not None and transaction.answered_at is not None
        for block, version in written:
            version.settled_at = transaction.answered_at
            # After an error the write may have happened or not, so it replaces nothing.
            if not response.status:
                for old in block.versions:
                    if old.settled_at < transaction.sent_at:
                        old.lanes &= ~version.lanes
                block.versions = [old for old in block.versions if old.lanes]

    def _seen_by(self, reader: Transaction, block: int) -> _Seen:
        seen = self._blocks[block].readers.pop(reader)
        for writer in self._arriving:
            offset = block - writer.request.addr // BEAT_BYTES
            beats = writer.request.data
            if 0 <= offset < len(beats) and not (beat := beats[offset]).poisoned:
                seen.append((_Version(beat.data, beat.enables, writer), beat.enables))
        return seen

    def _check_status(self, request: Request, response: Response) -> None:
        check, status = self._judge.check, response.status
        expected = self._address_map.status_at(request.addr)
        if request.cmd in ATOMICS and not self._operation(request):
            if self._atomics is not None and (
                fail := check("UPLI.atomic-unsupported-error", status)
            ):
                fail(f"an error for {request}, which is not in the atomic table", "OKAY")
        elif expected is not None and (
            fail := check("UPLI.rsp-status-reflects-outcome", status == expected)
        ):
            fail(f"{status_name(expected)} for {request}", status_name(status))
        for offset, beat in enumerate(response.data):
            if fail := check("UPLI.rdrsp-poison-only-for-corruption", not beat.poisoned):
                fail(
                    f"no poison for {request}: nothing was corrupted", f"beat {offset} is poisoned"
                )
            if (
                status
                and request.cmd == READ
                and expected not in (None, _OKAY)
                and offset < request.blocks
            ):
                selected = bits_of(request.lanes_selected()[offset])
                if fail := check("UPLI.rdrsp-error-filler-ones", not ~beat.data & selected):
                    fail(f"0xff as the data of a failed {request}", f"{beat.data & ALL_BITS:#x}")

    def _resolve_atomic(
        self, request: Request, response: Response, version: _Version, seen: _Seen
    ) -> None:
        operation = self._operation(request)
        if operation is None or response.poisoned:
            return
        if request.cmd == ATOMIC_R and response.data:
            block = request.addr // BEAT_BYTES
            beat = response.data[0]
            self._compare("UPLI.atomic-returns-old-value", block, beat, version.lanes, seen)
            if not self._unknown_lanes(block) & version.lanes:
                version.data = operation.update(request, beat.data)
        elif (old := _sole_value(seen, version.lanes)) is not None:
            version.data = operation.update(request, old)

    def _unknown_lanes(self, block: int) -> int:
        judged = self._judged
        if judged not in self._unknown:
            return 0
        return self._unknown[judged].get(block - judged.request.addr // BEAT_BYTES, 0)

    def _compare(self, rule: str, block: int, beat: Payload, lanes: int, seen: _Seen) -> None:
        if beat.poisoned:
            return
        for version, visible in seen:
            if version.data is None:
                lanes &= ~visible
        if not lanes:
            return
        if self._unknown and (wrong := lanes & self._unknown_lanes(block)):
            expected = f"the data that was written at {block * BEAT_BYTES + lowest_lane(wrong):#x}"
            self._judge.fail(UNKNOWN_RULE, expected, f"X or Z on RdRspData ({lanes_named(wrong)})")
            return
        self._judge.held(rule)
        for version, visible in seen:
            if version.data is not None and visible & lanes:
                difference = (version.data ^ beat.data) & bits_of(visible & lanes)
                lanes &= ~(visible & zero_lanes(difference) if difference else visible)
        corruptions = self._corruptions.get(block * BEAT_BYTES // REGION_BYTES, ())
        for corruption in corruptions:
            if corruption.block == block:
                self._judge.held(_rule_for(corruption))
        if lanes:
            self._report(rule, block, beat, lanes, seen, corruptions)

    def _report(
        self,
        rule: str,
        block: int,
        beat: Payload,
        wrong: int,
        seen: _Seen,
        corruptions: Iterable[_Corruption],
    ) -> None:
        lane = lowest_lane(wrong)
        sources = [version for version, visible in seen if visible >> lane & 1]
        values = sorted({(version.data or 0) >> 8 * lane & 0xFF for version in sources})
        expected = f"{' or '.join(f'{v:#04x}' for v in values)} at {block * BEAT_BYTES + lane:#x}"
        actual = f"{beat.data >> 8 * lane & 0xFF:#04x} (wrong in {lanes_named(wrong)})"
        history = [version.writer for version in sources[-4:]]
        for corruption in corruptions:
            if corruption.block == block:
                rule = _rule_for(corruption)
                expected = f"poison, an error status, or {expected}"
                actual += ", given as good data after a corrupt write"
                history.append(corruption.writer)
                break
        self._judge.fail(rule, expected, actual, [*history, self._judged])


def _rule_for(corruption: _Corruption) -> str:
    return "RAS.poison-reaches-consumer" if corruption.beat.poisoned else "RAS.payload-protected"


def _sole_value(seen: _Seen, lanes: int) -> int | None:
    """The block's contents in these lanes, if there is only one possibility."""
    value = covered = 0
    for version, visible in seen:
        if visible & lanes:
            if version.data is None or visible & lanes & covered:
                return None
            value |= version.data & bits_of(visible & lanes)
            covered |= visible & lanes
    return value
