"""One coroutine for a whole clock domain, since waking one for each component is slow."""

from collections.abc import Callable
from typing import Any, Self

from cocotb.handle import LogicObject
from cocotb.triggers import Event, RisingEdge


class Clocking:
    """At each rising edge, calls the monitors, then the drivers, then those who watch the results.

    All of them see the values of the cycle that has just ended. Start `run` once.
    """

    def __init__(self, clock: LogicObject, in_reset: Callable[[], bool]) -> None:
        self._edge = RisingEdge(clock)
        self._reset_is_active = in_reset
        self._waiting: list[tuple[Callable[[], object], Event]] = []
        self.monitors: list[Callable[[bool], None]] = []
        self.drivers: list[Callable[[bool], None]] = []
        self.watchers: list[Callable[[], None]] = []
        self.cycle = -1
        self.in_reset = True
        """In the cycle that has just ended."""

    @classmethod
    def from_reset(cls, clock: LogicObject, reset: Any, active_level: bool = False) -> Self:
        """A reset that is X or Z counts as active."""
        inactive = "0" if active_level else "1"
        return cls(clock, lambda: str(reset.value) != inactive)

    async def run(self) -> None:
        while True:
            await self._edge
            self.cycle += 1
            self.in_reset = in_reset = self._reset_is_active()
            for monitor in self.monitors:
                monitor(in_reset)
            for driver in self.drivers:
                driver(in_reset)
            for watcher in self.watchers:
                watcher()
            waiting, self._waiting = self._waiting, []
            for entry in waiting:
                if entry[0]():
                    entry[1].set()
                else:
                    self._waiting.append(entry)

    async def until(self, condition: Callable[[], object]) -> None:
        """Wait for the first edge, from the next one on, at which the condition holds."""
        event = Event()
        self._waiting.append((condition, event))
        await event.wait()

    async def cycles(self, count: int = 1) -> None:
        end = self.cycle + count
        if count > 0:
            await self.until(lambda: self.cycle >= end)
