"""Takes the Requests of a window of a capture, and gives them to the UPLI models."""

import shlex
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from itertools import count

from ualink.pcap.analysis.items import Item, Pair
from ualink.pcap.cycles import UpliCycles
from ualink.pcap.records import WAYS, CaptureError, Flag, Layer, Record, Tap, printable
from ualink.pcap.reports.filters import Filter
from ualink.protocol.security.terms import rolled_by
from ualink.protocol.tl import ResponsePart
from ualink.protocol.upli import Request, Response, Transaction
from ualink.protocol.upli.encodings import (
    ATOMICS,
    BEAT_BYTES,
    CARRIES_DATA,
    READ,
    REGION_BYTES,
    WRITES,
    status_name,
)
from ualink.protocol.upli.lanes import bits_of
from ualink.protocol.upli.models import Completer, MemoryDevice, Originator
from ualink.protocol.upli.transactions import ANY

MAX_REQUESTS = 20_000
_RESET_CYCLES = 2
_PATIENCE = 1000
"""Cycles in which the models answer any Request that they can make sense of."""


@dataclass
class Window:
    pairs: list[Pair] = field(default_factory=list)
    """In the order of their Requests."""
    left_out: Counter[str] = field(default_factory=Counter)

    @property
    def requests(self) -> list[Request]:
        """Whoever sends them chooses the port. AuthTags would fit no other link."""
        return [replace(_request_of(pair), port=ANY, auth_tag=0) for pair in self.pairs]


def _request_of(pair: Pair) -> Request:
    assert pair.request and isinstance(pair.request.transfer, Request)
    return pair.request.transfer


def window_of(items: Iterable[Item], wanted: Filter) -> Window:
    window, sources = Window(), set()
    for item in items:
        if type(item) is Pair and item.request and wanted.passes(item):
            name = printable(item.record.tap.name)
            sources.add(f"--tap {shlex.quote(name)} " * bool(name) + f"--dir {WAYS[item.way]}")
            window.pairs.append(item)
        if len(window.pairs) > MAX_REQUESTS:
            raise CaptureError(
                f"a replay has at most {MAX_REQUESTS:,} Requests. Give --from and --to"
            )
    if len(sources) > 1:
        raise CaptureError(
            f"Requests come from several senders. Pick one: {', or '.join(sorted(sources))}"
        )
    whole = [pair for pair in window.pairs if not _why_not(pair)]
    window.left_out.update(filter(None, map(_why_not, window.pairs)))
    window.pairs = sorted(whole, key=_place_on_the_wire)
    if not whole:
        reasons = [f"; {number} {why}" for why, number in window.left_out.items()]
        raise CaptureError(f"no Request is there to replay{''.join(reasons)}")
    return window


def _why_not(pair: Pair) -> str:
    assert pair.request
    if pair.request.is_ciphertext:
        return "left out, whose address and data are ciphertext that no key of --keys opened"
    if pair.request.protection and rolled_by(pair.request.transfer) is not None:
        return "left out, which a security block sent to swap a key"
    if not pair.request.has_address:
        return "left out, whose address was cached before the capture"
    if pair.request.whole_beats is not None:
        return "left out, whose data is cut off"
    return "left out, which no Completer could answer" * (not _can_be_answered(_request_of(pair)))


def _can_be_answered(request: Request) -> bool:
    """It has all of its beats, and its Response would have no more than four."""
    if request.cmd & CARRIES_DATA:
        return len(request.data) > request.num_beats
    return request.cmd != READ or request.blocks <= REGION_BYTES // BEAT_BYTES


def _place_on_the_wire(pair: Pair) -> tuple[int, ...]:
    assert pair.request
    carrier = pair.request.carrier
    return pair.record.number, *((carrier.flit, carrier.sector) if carrier else ())


class ModelRun:
    """An Originator sends the Requests to a Completer, which has a memory for each ID."""

    def __init__(self, window: Window) -> None:
        self._window, self._originator = window, Originator()
        self._memories: dict[int, MemoryDevice] = defaultdict(MemoryDevice)
        self.transactions: list[Transaction] = [*map(self._originator.submit, window.requests)]

    def records(self) -> Iterator[Record]:
        """Of the interface between them, as it runs."""
        originator = self._originator
        completer = Completer(device=lambda request: self._memories[request.dst](request))
        cycles = UpliCycles(Tap(Layer.UPLI, "model", start="reset"))
        numbers = count(1)
        orig = comp = cycle = last_answer = 0
        while (originator.unsent or originator.open) and cycle - last_answer < _PATIENCE:
            in_reset = cycle < _RESET_CYCLES
            if record := cycles.record(cycle, None, (orig, comp), flags=Flag.IN_RESET * in_reset):
                record.number = next(numbers)
                yield record
            if not in_reset:
                orig, comp = originator.step(comp), completer.step(orig)
            if originator.finished:
                originator.finished.clear()
                last_answer = cycle
            cycle += 1

    @property
    def compared(self) -> int:
        """The Requests that both the model and the capture answer."""
        both = zip(self._window.pairs, self.transactions, strict=True)
        return sum(bool(pair.answered and ours.response) for pair, ours in both)

    def differences(self) -> Iterator[tuple[Pair, str]]:
        """Where the capture's answer is not the model's. Only bytes that the window wrote count."""
        written: dict[tuple[int, int], int] = defaultdict(int)
        for pair, transaction in zip(self._window.pairs, self.transactions, strict=True):
            request, ours = transaction.request, transaction.response
            first = request.addr // BEAT_BYTES
            parts = [each.transfer for each in pair.responses if each.whole_beats is None]
            for part in parts if ours else ():
                assert ours and isinstance(part, ResponsePart)
                known = [written[request.dst, first + at] for at in range(request.blocks)]
                if difference := _difference(request, part, ours, known):
                    yield pair, difference
                    break
            is_done = request.cmd in WRITES and not any(getattr(p, "status", 0) for p in parts)
            for block, beat in enumerate(request.data, first):
                if is_done and not beat.poisoned:
                    written[request.dst, block] |= beat.enables
                elif request.cmd in WRITES | ATOMICS:
                    written[request.dst, block] = 0


def _difference(request: Request, part: ResponsePart, ours: Response, known: list[int]) -> str:
    if part.status != ours.status:
        return f"{status_name(part.status)} in the capture, {status_name(ours.status)} in the model"
    if request.cmd != READ or part.status:
        return ""
    selected = request.lanes_selected()
    for at, beat in enumerate(part.data[: max(len(ours.data) - part.offset, 0)], part.offset):
        wrong = (beat.data ^ ours.data[at].data) & bits_of(known[at] & selected[at])
        if wrong and not beat.poisoned:
            lane = ((wrong & -wrong).bit_length() - 1) // 8
            seen, due = (each.data >> 8 * lane & 0xFF for each in (beat, ours.data[at]))
            addr = (request.addr // BEAT_BYTES + at) * BEAT_BYTES + lane
            return f"the byte at {addr:#x} is {seen:#04x} in the capture, {due:#04x} in the model"
    return ""
