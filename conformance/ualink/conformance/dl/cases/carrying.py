"""Replays and stalls in the middle of a TL flit, at every carry-over (6.3.4, 6.6.6.5).

A DL flit has 157 sectors and a TL flit 16, so at full load each carry-over comes once in 16 flits.
"""

from ualink.binding import Role
from ualink.conformance.case import case
from ualink.conformance.dl.bench import DlBench, random_flits
from ualink.conformance.dl.probe import LinkProbe
from ualink.conformance.dl.scenes import HeldAcks, replays_from, requests_for
from ualink.conformance.dl.tampering import Fate, Mishap
from ualink.protocol.dl import DlFlit, Kind
from ualink.protocol.dl.checks.numbering import Origin
from ualink.protocol.dl.flits import HALF_SEGMENT
from ualink.protocol.dl.headers import after
from ualink.protocol.dl.models import Habits
from ualink.protocol.dl.segments import Walker
from ualink.protocol.dl.sequencing import number_of

_CARRY_OVERS = frozenset(range(HALF_SEGMENT))
_MOST_ROUNDS = 20 * HALF_SEGMENT
_STALL = 8
"""In flit times."""
_BACKLOG = 40
"""In TL flits."""


class _Load:
    """Keeps one end from running out of TL flits."""

    def __init__(self, bench: DlBench, *, on_design: bool) -> None:
        self._bench, self._is_on = bench, True
        bench.spawn(self._top_up(on_design))

    async def _top_up(self, on_design: bool) -> None:
        bench, queue = self._bench, self._bench.dl.partner.queue
        while self._is_on:
            if on_design:
                bench.send(random_flits(bench.random, _BACKLOG - bench.backlog))
            else:
                queue += random_flits(bench.random, _BACKLOG - len(queue))
            await bench.dl.flits(1)

    async def drain(self) -> None:
        self._is_on = False
        await self._bench.drain()


class _Reader:
    """Follows one direction from an idle link on, and may lose a flit at each carry-over."""

    def __init__(self, newest: int, *, loses: bool) -> None:
        self.lost: dict[int, int] = {}
        """The numbers of those flits, by the carry-over that each began with."""
        self.stalled_at: set[int] = set()
        self.to_lose = set(_CARRY_OVERS if loses else ())
        self._walker = Walker()
        self._number = self._newest = newest
        self._missing = self._nops = 0

    def __call__(self, flit: DlFlit) -> Fate:
        self._number = number = number_of(flit.header, self._number)
        carry = self._walker.carry
        self._nops = 0 if flit.header.payload else self._nops + 1
        if self._nops == _STALL:
            self.stalled_at.add(carry)
        if flit.header.payload and number == self._missing:
            self._missing = 0
        if not flit.header.payload or number != after(self._newest):
            return flit
        self._newest = number
        self._walker.pieces(flit)  # Only the walker's carry is wanted.
        if self._missing or carry not in self.to_lose:
            return flit
        self.to_lose.remove(carry)
        self._missing = self.lost[carry] = number
        return Mishap.DROP


async def _idle_link(bench: DlBench) -> None:
    await bench.reset()
    await bench.exercise(20)
    await bench.dl.settle()


async def _require_all(bench: DlBench, reached: set[int], what: str) -> None:
    """A design that cannot fill its flits need never leave some carry-overs."""
    missed = ", ".join(map(str, sorted(_CARRY_OVERS - reached)))
    await bench.require(not missed, f"the design's packing gave no {what} at carry-over {missed}")


async def _insist_on_all(bench: DlBench, reached: set[int], what: str) -> None:
    if missed := sorted(_CARRY_OVERS - reached):
        await bench.give_up(f"The case failed to bring about {what} at carry-over {missed[0]}.")


def _waiting_in_replays(dl: LinkProbe) -> set[int]:
    """The carry-overs that the design has had to keep while it replayed."""
    carry, kept = 0, set()
    for found in dl.sent:
        if found.origin is Origin.NEW:
            carry = found.carry_over
        elif found.origin is Origin.REPLAYED:
            kept.add(carry)
    return kept


@case(roles=[Role.DL], rules=["DL.pack-carry-over", "DL.replay-same-content"])
async def it_replays_at_every_carry_over(bench: DlBench) -> None:
    """Under load, a replay begins with each carry-over, and cuts in while each is waiting."""
    await _idle_link(bench)
    dl, load = bench.dl, _Load(bench, on_design=True)
    dl.port.from_design = reader = _Reader(dl.checker.numbering.last_seq, loses=True)
    begun_with: set[int] = set()
    for _ in range(_MOST_ROUNDS):
        since = len(dl.sent)
        await dl.flits(HALF_SEGMENT)
        begun = replays_from(dl, since)
        begun_with |= {carry for carry, seq in reader.lost.items() if seq in begun}
        if begun_with == _waiting_in_replays(dl) == _CARRY_OVERS:
            break
        if not reader.to_lose:
            # A message shifts the packing, so that the same losses meet other carry-overs.
            reader.to_lose |= _CARRY_OVERS
            dl.partner.basics.ask(Kind.DEVICE_ID)
    dl.port.from_design = None
    await load.drain()
    await _require_all(bench, begun_with & _waiting_in_replays(dl), "replay")


@case(roles=[Role.DL], rules=["DL.pack-carry-over", "DL.tx-backpressure-lossless"])
async def it_stalls_at_every_carry_over(bench: DlBench) -> None:
    """Its replay buffer is full, and each Ack makes room for one flit only."""
    await _idle_link(bench)
    dl, numbering = bench.dl, bench.dl.checker.numbering
    dl.port.from_design = reader = _Reader(numbering.last_seq, loses=False)
    held = await HeldAcks.start(dl)
    with bench.probing("DL.tx-backpressure-lossless", "a stall at each carry-over"):
        load = _Load(bench, on_design=True)
        for _ in range(_MOST_ROUNDS):
            await dl.flits(dl.latency)
            await dl.until(
                lambda: all(found.origin is Origin.NOP for found in dl.sent[-_STALL - 1 :]),
                "the replay buffer to fill",
            )
            if reader.stalled_at == _CARRY_OVERS:
                break
            if numbering.last_seq != held.seq:
                held.seq = held.nth(1)
        held.release()
        await load.drain()
    await _require_all(bench, reader.stalled_at, "stall")


@case(roles=[Role.DL], rules=["DL.exactly-once-delivery"])
async def we_replay_at_every_carry_over(bench: DlBench) -> None:
    """The design holds each part of a TL flit in turn, while the flit with the rest is lost."""
    await _idle_link(bench)
    dl, load = bench.dl, _Load(bench, on_design=False)
    dl.port.to_design = reader = _Reader(dl.partner.replay.last_seq, loses=True)
    with bench.probing("DL.exactly-once-delivery", "a lost flit at each carry-over"):
        for _ in range(_MOST_ROUNDS):
            await dl.flits(HALF_SEGMENT)
            if not reader.to_lose:
                break
        await load.drain()
    asked_for = requests_for(dl)
    reached = {carry for carry, seq in reader.lost.items() if seq in asked_for}
    await _insist_on_all(bench, reached, "a replay")


@case(roles=[Role.DL], rules=["DL.rx-nop-not-delivered"])
async def we_stall_at_every_carry_over(bench: DlBench) -> None:
    """The design holds each part of a TL flit in turn, while a run of NOP flits comes."""
    await _idle_link(bench)
    dl, load = bench.dl, _Load(bench, on_design=False)
    dl.port.to_design = reader = _Reader(dl.partner.replay.last_seq, loses=False)
    with bench.probing("DL.rx-nop-not-delivered", "a run of NOP flits at each carry-over"):
        for _ in range(_MOST_ROUNDS):
            dl.partner.habits = Habits(nop_flit=1)
            await dl.flits(2 * _STALL)
            dl.partner.habits = Habits()
            await dl.flits(1)
            if reader.stalled_at == _CARRY_OVERS:
                break
        await load.drain()
    await _insist_on_all(bench, reader.stalled_at, "a stall")
