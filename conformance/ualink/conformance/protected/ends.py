"""The Accelerators at the ends of protected traffic. They have no clock, and know of no pins."""

from collections import Counter, defaultdict, deque
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, fields, replace
from heapq import heappop, heappush
from itertools import count
from random import Random
from typing import NamedTuple

from ualink.conformance.upli.traffic import RandomDevice
from ualink.protocol.security import Security, SecurityBlock, Tenant
from ualink.protocol.security.block import FREE_TAGS
from ualink.protocol.security.terms import Stream, rolled_by, stream_of
from ualink.protocol.tl.transfers import ResponsePart, Transfer
from ualink.protocol.upli import Request
from ualink.protocol.upli.encodings import READ
from ualink.protocol.upli.transactions import ANY


@dataclass(frozen=True)
class Seat:
    """One Accelerator's port. Those of one plane reach each other, and share a tenant."""

    plane: int
    id: int
    port: int
    send: Callable[[Transfer], object] = field(compare=False)
    """Into the design. It keeps each stream in order."""


class Path(NamedTuple):
    """Of Requests. Their Responses come back along it."""

    src: Seat
    dst: Seat


class Limits(NamedTuple):
    """What the design's credits and signals allow."""

    vcs: Sequence[int]
    request_beats: int
    response_beats: int
    poison: bool


class Arrival(NamedTuple):
    sent: Transfer
    """The ciphertext, as it entered the design."""
    port: int
    """Its PortID on leaving."""
    epoch: int
    has_new_master: bool


class ProtectedEnds:
    """A security block, an Originator and a Completer at each end of some paths.

    They stop at the first transaction that does not arrive as it was sent.
    """

    def __init__(
        self, paths: Sequence[Path], limits: Limits, security: Security, random: Random
    ) -> None:
        self.paths, self.limits = paths, limits
        self.device = RandomDevice(random)
        self.single_beat_chance = 0.0
        self.longest_delay = 0
        """Of a Response, in steps. With none, Responses leave in the order of their Requests."""
        self.paused = False
        """While set, Responses are kept back, other than those to KeyRollMSGs."""
        self.arrivals: list[Arrival] = []
        self.completed: Counter[Path] = Counter()
        self.open: dict[Path, set[int]] = {path: set() for path in paths}
        """The plaintext tags that await their Responses."""
        self.obstacle = ""
        """What the design did that protected traffic cannot survive, whatever the rules say."""
        self.own_fault = ""
        """What went wrong although the ciphertext arrived intact."""
        self._random = random
        self._seats = {(seat.plane, seat.id): seat for path in paths for seat in path}
        self._blocks = {s: SecurityBlock(s.id, security.mode) for s in self._seats.values()}
        self._tenants = {
            plane: Tenant(
                [block for seat, block in self._blocks.items() if seat.plane == plane],
                security,
                random.getrandbits(32),
            )
            for plane in sorted({seat.plane for seat in self._blocks})
        }
        self._sealed: dict[tuple[Path, Stream], deque[Transfer]] = defaultdict(deque)
        self._plain: dict[tuple[Path, Stream], deque[Transfer]] = defaultdict(deque)
        self._inbox: deque[tuple[int, Transfer]] = deque()
        self._answers: list[tuple[int, int, Path, ResponsePart]] = []
        self._turns, self._now = count(), 0

    @property
    def swaps(self) -> int:
        return sum(tenant.swaps for tenant in self._tenants.values())

    @property
    def has_stopped(self) -> bool:
        return bool(self.obstacle or self.own_fault)

    @property
    def is_busy(self) -> bool:
        is_owed = any(self.open.values()) or any(self._sealed.values())
        return is_owed and not self.has_stopped

    @property
    def awaits_requests(self) -> bool:
        """Whether any but a KeyRollMSG has yet to arrive."""
        is_owed = any(self._plain[path, Stream.REQUESTS] for path in self.paths)
        return is_owed and not self.has_stopped

    def keystream(self, path: Path, stream: Stream, ahead: int = 0) -> Request:
        """Its `addr` and `tag` are what the cipher will XOR into those of a coming transaction.

        A swap of the master key in between would prove it wrong.
        """
        keys = self._blocks[path.src].keys("tx", path.dst.id)
        position = keys.positions[stream].after(ahead, keys.uses)
        block = self._blocks[path.src]
        cipher = position.cipher(block.profile, stream)
        if stream is Stream.REQUESTS:
            return cipher.seal(Request(READ, tag=0), block.mode)
        return Request(READ, tag=cipher.seal(ResponsePart(), block.mode).tag)

    def is_free(self, path: Path, tag: int) -> bool:
        in_use = (tags for other, tags in self.open.items() if other.src == path.src)
        return 0 <= tag < FREE_TAGS and not any(tag in tags for tags in in_use)

    def issue(self, path: Path, request: Request) -> None:
        """It keeps its tag only if that is free."""
        tag = request.tag
        while tag == ANY or not self.is_free(path, tag):
            tag = self._random.randrange(FREE_TAGS)
        self.open[path].add(tag)
        self._send(path, replace(request, src=path.src.id, dst=path.dst.id, tag=tag))

    def arrive(self, plane: int, sealed: Transfer) -> None:
        """It has left the design whole. Scoreboards get to judge it before the next `step`."""
        self._inbox.append((plane, sealed))

    def step(self) -> None:
        self._now += 1
        while self._inbox and not self.has_stopped:
            self._receive(*self._inbox.popleft())
        if self.paused or self.has_stopped:
            return
        while self._answers and self._answers[0][0] <= self._now:
            self._send(*heappop(self._answers)[2:])

    def _send(self, path: Path, plain: Transfer) -> None:
        self._plain[path, stream_of(plain)].append(plain)
        self._blocks[path.src].send(plain)
        self._flush(path.src)

    def _flush(self, seat: Seat) -> None:
        outgoing, tenant = self._blocks[seat].outgoing, self._tenants[seat.plane]
        while outgoing:
            sealed = replace(outgoing.popleft(), port=seat.port)
            if rolled_by(sealed) is not None:
                sealed.vc = self._random.choice(self.limits.vcs)  # The tag does not cover it.
            path = Path(seat, self._seats[seat.plane, sealed.dst])
            self._sealed[path, stream_of(sealed)].append(sealed)
            seat.send(sealed)
        tenant.step()
        if tenant.alarms:
            self.own_fault = f"An alarm was raised at {tenant.alarms[0]}"

    def _receive(self, plane: int, sealed: Transfer) -> None:
        stream = stream_of(sealed)
        src, dst = (self._seats.get((plane, each)) for each in (sealed.src, sealed.dst))
        due = src and dst and self._sealed[Path(src, dst), stream]
        if not (src and dst and due and _bare(due[0]) == _bare(sealed)):
            self.obstacle = self._diagnose(plane, sealed, due[0] if due else None)
            return
        path, block = Path(src, dst), self._blocks[dst]
        master, epoch, _ = block.keys("rx", src.id).positions[stream]
        is_new = master != self._tenants[plane].masters[src.id, dst.id][0]
        self.arrivals.append(Arrival(due.popleft(), sealed.port, epoch, is_new))
        plain = block.receive(sealed)
        self._flush(dst)
        if plain is None:
            return
        if _bare(plain) != _bare(given := self._plain[path, stream].popleft()):
            self.own_fault = f"{given} was decrypted as {plain}"
        elif isinstance(plain, Request):
            self._answer(Path(dst, src), plain)
        elif plain.last:
            self.open[Path(dst, src)].remove(plain.tag)
            self.completed[Path(dst, src)] += 1

    def _diagnose(self, plane: int, sealed: Transfer, due: Transfer | None) -> str:
        firsts = [
            queue[0]
            for (path, _), queue in self._sealed.items()
            if queue and path.src.plane == plane
        ]
        if any(_bare(first) == replace(_bare(sealed), src=first.src) for first in firsts):
            return (
                "a Response lost its source ID, as a compressed one does. That is legal, "
                "but UALinkSec needs the ID to pick the key (9.5.3)"
            )
        if due is None:
            return f"{sealed} arrived, which its stream did not await"
        before, after = _bare(due), _bare(sealed)
        changed = [f.name for f in fields(due) if getattr(before, f.name) != getattr(after, f.name)]
        return f"{due} arrived with other {' and '.join(changed)}, which UALinkSec protects (9.5.3)"

    def _answer(self, path: Path, request: Request) -> None:
        random, response = self._random, self.device(request)
        beats, parts = len(response.data), [ResponsePart.whole(response)]
        wants_to_split = request.cmd == READ and random.random() < self.single_beat_chance
        if beats > self.limits.response_beats or (beats > 1 and wants_to_split):
            parts = ResponsePart.single_beats(response, random.sample(range(beats), beats))
        delays = sorted(random.randint(0, self.longest_delay) for _ in parts)
        for part, delay in zip(parts, delays, strict=True):
            heappush(self._answers, (self._now + delay, next(self._turns), path, part))


def _bare(transfer: Transfer) -> Transfer:
    """Without what may change on the way: PortID, and the data of a poisoned beat."""
    beats = [beat._replace(data=0) if beat.poisoned else beat for beat in transfer.data]
    return replace(transfer, port=0, data=beats)
