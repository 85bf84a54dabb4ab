"""The bench for a design whose only standard interfaces are links."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import replace
from random import Random
from typing import Any

from pyuvm import uvm_component

from ualink.conformance.dl.links import LinksEnv
from ualink.conformance.dl.probe import LinkProbe
from ualink.conformance.dl.terms import LinkTerms
from ualink.conformance.simulation.job import Job, Outcome
from ualink.conformance.simulation.testbench import Testbench
from ualink.protocol import UsageError


class LinksBench(Testbench, ABC):
    def __init__(self, dut: Any, job: Job, test: uvm_component) -> None:
        super().__init__(dut, job)
        self.ports: list[int] = [job.design.port_counts[0]] * job.design.stations
        """Ports in use, for each station."""
        self.accelerator_id = job.design.accelerator_id or 0
        self.links = LinksEnv(test, self, dut, job)

    def connect_phase(self) -> None:
        pass

    @property
    def dl(self) -> LinkProbe:
        """The first link."""
        return self.links.probes[0]

    @property
    def most_ports(self) -> int:
        return self.design.port_counts[-1]

    # What each role supplies.

    @abstractmethod
    async def start_traffic(self, count: int, random: Random) -> None:
        """Queue about this many random transactions, without waiting for them."""

    @abstractmethod
    def _is_busy(self) -> bool: ...

    @abstractmethod
    def _in_reset_now(self, random: Random) -> None: ...

    async def _after_reset(self, random: Random) -> None:
        pass

    async def _connect_above(self) -> None:
        """The links are up."""

    def _time_is_up(self) -> None:
        """Let the role's scoreboards say what the design still owes."""

    def _last_active(self) -> int:
        return self.links.last_active

    def abandon_traffic(self) -> None:
        """The case ends without waiting for what is under way."""
        self.links.terms = replace(self.links.terms, bare=True)

    def offer_tl_flits(self) -> None:
        """Give the first link's DL something to send. A real TL has its initial credits."""

    # Reset.

    async def reset(
        self,
        *,
        link: LinkTerms | None = None,
        ports: int | Sequence[int] | None = None,
        connect: bool = True,
    ) -> None:
        design, terms, ports = self.design, link or LinkTerms(), ports or self.design.port_counts[0]
        if terms.device and terms.device not in design.devices:
            raise UsageError(f"the design cannot be a {terms.device}")
        self.ports = [ports] * design.stations if isinstance(ports, int) else list(ports)
        random = Random(self.random.getrandbits(32))
        self._enter_reset()
        if self.has_hook("configure"):
            self.hooks.configure(self.ports, self.accelerator_id)
        self.links.restart(terms, self.ports, terms.device or design.devices[0], random)
        self._in_reset_now(random)
        await self._leave_reset()
        await self.links.enable()
        await self._after_reset(random)
        if connect:
            await self.connect()

    async def connect(self, probes: Sequence[LinkProbe] = ()) -> None:
        await self.links.connect(probes)
        if not self.links.terms.bare:
            await self._connect_above()

    # Waiting.

    async def quiet(self, cycles: int = 64) -> None:
        await self.within(lambda: False, cycles + 2 * self.links.transit_cycles)

    async def until(self, condition: Callable[[], object]) -> None:
        """Wait for the condition. If everything stalls first, the case ends with who owes what."""
        if self._in_reset:
            raise UsageError("a case must start with `await bench.reset()`")
        patience = self.design.limits.stall_cycles + self.links.transit_cycles
        if not await self.within(condition, patience):
            self._time_is_up()
            await self.give_up(f"Nothing moved for {patience} cycles.")

    async def drain(self) -> None:
        await self.until(lambda: not self._is_busy())

    async def exercise(self, count: int = 40, seed: int | None = None) -> None:
        """Run random traffic to its end."""
        await self.start_traffic(count, self.random if seed is None else Random(seed))
        await self.drain()

    async def _wind_down(self) -> None:
        await self.links.wind_down()
        if not self.links.terms.bare:
            await self.drain()

    def _add_evidence(self, outcome: Outcome) -> None:
        outcome.binding_doubt = self.links.binding_doubt(outcome)
