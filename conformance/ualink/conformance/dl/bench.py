"""The bench for a lone DL. The suite plays its TL, and all that lies beyond its link."""

from collections import deque
from collections.abc import Iterable
from random import Random
from typing import Any

from pyuvm import uvm_component

from ualink.binding.flit_words import VALID, Assembler, words_of
from ualink.conformance.dl.agent import DlSequence
from ualink.conformance.dl.base import LinksBench
from ualink.conformance.dl.prompts import Prompts
from ualink.conformance.simulation.job import Job
from ualink.conformance.tl.bus import FlitLanes
from ualink.protocol.tl import Flit
from ualink.protocol.tl.flits import FLIT_BYTES

_FLITS_A_TRANSACTION = 3


def random_flits(random: Random, count: int) -> list[Flit]:
    """Now and then one is all zeros, which only the segment headers tell from filler."""

    def random_flit() -> Flit:
        lower, upper = random.getrandbits(256), random.getrandbits(256)
        return Flit(lower, upper, random.random() < 0.3, random.random() < 0.3)

    return [random_flit() if random.random() < 0.95 else Flit() for _ in range(count)]


class DlBench(LinksBench):
    def __init__(self, dut: Any, job: Job, test: uvm_component) -> None:
        super().__init__(dut, job, test)
        design, forms = job.design, job.word_formats
        self._from_tl = FlitLanes._from_wrapper(dut, "from_tl", forms["from_tl"], 1, ready=True)
        self._to_tl = FlitLanes._from_wrapper(
            dut, "to_tl", forms["to_tl"], 1, ready=bool(design.to_tl.ready)
        )
        self._in_reset_now(Random(), has_links=False)

    def connect_phase(self) -> None:
        # After the links' own, so that a flit has arrived before what it holds is delivered.
        self.clocking.monitors += [self._sample_delivery]
        self.clocking.monitors.insert(0, self._sample_intake)
        self.clocking.drivers.append(self._drive)

    def _in_reset_now(self, random: Random, has_links: bool = True) -> None:
        self.gap_chance = 0.0
        """Of a cycle in which the TL offers nothing though it could."""
        self.delivered: list[Flit] = []
        self.marked_bad = 0
        """How many TL flits the design has delivered with its error signal."""
        self._gaps = random
        self._words: deque[int] = deque()
        self._intake, self._delivery = Assembler(self._from_tl.form), Assembler(self._to_tl.form)
        self._under_way = 0
        self._progress_at = self.clocking.cycle
        if has_links:
            self.dl.agent.partner.sink = self._reached_partner
            self.dl.prompts = Prompts(self.dl.checker) if self.promises("prompted-only") else None

    def promises(self, what: str) -> bool:
        return what in self.design.dl.promises

    def _reached_partner(self, flit: Flit) -> None:
        self._under_way -= 1
        self._progress_at = self.clocking.cycle

    def _sample_intake(self, in_reset: bool) -> None:
        wires, ready = self._from_tl.lanes[0], self._from_tl.ready
        self._is_held = not in_reset and wires.driven & VALID and ready and not ready.read()
        if in_reset or not wires.driven & VALID or self._is_held:
            return
        if ended := self._intake.add(wires.driven):
            self._under_way += 1
            self.dl.board.taken(ended[0])

    def _sample_delivery(self, in_reset: bool) -> None:
        if in_reset or not (word := self._to_tl.lanes[0].read()) & VALID:
            return
        if ended := self._delivery.add(word):
            self._progress_at = self.dl.checker.cycle = self.clocking.cycle
            if ended[1]:
                self.marked_bad += 1
            else:
                self.delivered.append(ended[0])
                self.dl.board.delivered(ended[0])

    def _drive(self, in_reset: bool) -> None:
        if self._to_tl.ready:
            self._to_tl.ready.drive(1)
        if not self._is_held:
            has_gap = self.gap_chance and self._gaps.random() < self.gap_chance
            is_idle = in_reset or has_gap or not self._words
            self._from_tl.lanes[0].drive(0 if is_idle else self._words.popleft())

    def send(self, flits: Iterable[Flit], *, corrupt: bool = False) -> None:
        """From the design's TL."""
        self.dl.may_contain |= corrupt
        for flit in flits:
            self._words += words_of(flit, 0, self._from_tl.form, corrupt)

    async def call_hook(self, name: str, *arguments: object, **named: object) -> Any:
        if name == "inject_link_fault":
            self.dl.may_contain = True
        if self.dl.prompts:
            self.dl.prompts.hook_called(name, *arguments[1:], *named.values())
        return await super().call_hook(name, *arguments, **named)

    def forget_lost_flits(self) -> None:
        """The link has gone down for containment, with whatever it held."""
        self._under_way, self.dl.may_contain = 0, False

    async def send_from_partner(self, flits: Iterable[Flit]) -> None:
        await DlSequence(flits).start(self.dl.agent.sequencer)

    @property
    def is_offering(self) -> bool:
        """Whether the design has yet to take some of what `send` was given."""
        return bool(self._words or self._from_tl.lanes[0].driven & VALID)

    @property
    def backlog(self) -> int:
        """The TL flits that wait behind the one on offer."""
        return len(self._words) * self._from_tl.form.word_bits // (8 * FLIT_BYTES)

    def offer_tl_flits(self) -> None:
        self.send(random_flits(self.random, 4))

    async def start_traffic(self, count: int, random: Random) -> None:
        self.send(random_flits(random, _FLITS_A_TRANSACTION * count))
        await self.send_from_partner(random_flits(random, _FLITS_A_TRANSACTION * count))

    def _is_busy(self) -> bool:
        is_busy = self.is_offering or self._under_way or self.dl.partner.holds_tl_flits
        return bool(is_busy) or not self.dl.board.is_settled

    def _last_active(self) -> int:
        return max(super()._last_active(), self._progress_at)

    def _time_is_up(self) -> None:
        if self._from_tl.lanes[0].driven & VALID and self.dl.is_sending:
            expected = "the TL's flit to be taken, with channel 0 online and nothing in its way"
            self.expect("DL.pack-no-wait", False, expected, "from_tl ready stays low")
