"""The trusted software that keys each block through its hooks (9.5.10, 9.5.11)."""

from collections.abc import Awaitable, Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import permutations
from random import Random
from typing import Any, get_args

from ualink.conformance.simulation.hooks import HookError
from ualink.protocol.security.checks.scoreboard import SecurityScoreboard
from ualink.protocol.security.keys import KeyChain
from ualink.protocol.security.terms import KEY_BYTES, Direction, EventKind, Key, Mode, Stream

DIRECTIONS: tuple[Direction, ...] = get_args(Direction)
_EVENT_KINDS = get_args(EventKind)


def new_key(random: Random) -> Key:
    return Key(random.randbytes(KEY_BYTES))


@dataclass
class End:
    """What a sender, or its receiver, is given."""

    keys: list[Key]
    active: int = 0
    derived_threshold: int | None = None
    master_threshold: int | None = None


@dataclass
class Keying:
    """Of one direction between two blocks. A case makes the ends differ to see what each uses."""

    tx: End
    rx: End

    def expire(self, derived: int, master: int | None = None) -> None:
        self.tx.derived_threshold = self.rx.derived_threshold = derived
        self.tx.master_threshold = master


Plan = dict[tuple[int, int], Keying]
"""By the numbers of the sender and the receiver."""


def new_plan(random: Random, blocks: int) -> Plan:
    ends = {p: End([new_key(random), new_key(random)]) for p in permutations(range(blocks), 2)}
    return {pair: Keying(end, replace(end, keys=[*end.keys])) for pair, end in ends.items()}


class Software:
    """From one reset to the next. What it tells a sender, it tells the scoreboard too."""

    def __init__(
        self,
        call_hook: Callable[..., Awaitable[Any]],
        ids: Sequence[int],
        plan: Plan,
        scoreboard: SecurityScoreboard,
    ) -> None:
        self._call, self._ids, self._plan, self._scoreboard = call_hook, ids, plan, scoreboard
        self._blocks = sorted({src for src, _ in plan})
        self._replaced = dict.fromkeys(plan, 0)
        self.events: set[tuple[int, str, int]] = set()
        """All so far: the number of the block that raised it, its kind, and the peer's ID."""

    async def set_up(self, mode: Mode) -> None:
        await self.set_mode(mode)
        if mode is not Mode.OFF:
            await self.load_keys()
            await self.derive()
        await self.enable()

    async def set_mode(self, mode: Mode) -> None:
        for block in self._blocks:
            await self._call(block, "set_mode", mode.value)

    async def load_keys(self) -> None:
        for src, dst, direction, end in self._ends():
            for slot, key in enumerate(end.keys):
                await self.load(src, dst, direction, slot, key, active=slot == end.active)
            thresholds = end.derived_threshold, end.master_threshold
            await self.at(src, dst, direction, "set_thresholds", *thresholds)
            self._expected(src, dst, direction, KeyChain.set_thresholds, *thresholds)

    async def derive(self) -> None:
        for src, dst, direction, _ in self._ends():
            await self.at(src, dst, direction, "derive")
            self._expected(src, dst, direction, KeyChain.derive)

    async def enable(self) -> None:
        for direction in reversed(DIRECTIONS):
            for block in self._blocks:
                await self._call(block, "enable", direction)

    async def load(
        self, src: int, dst: int, direction: Direction, slot: int, key: Key | None, *, active: bool
    ) -> None:
        await self.at(src, dst, direction, "load_key", slot, key, active)
        self._expected(src, dst, direction, KeyChain.load, slot, key, active=active)

    async def set_count(self, src: int, dst: int, stream: Stream, count: int) -> None:
        def preset(keys: KeyChain) -> None:
            keys.positions[stream] = keys.positions[stream]._replace(invocation=count)

        for direction in DIRECTIONS:
            await self.at(src, dst, direction, "set_count", int(stream), count)
            self._expected(src, dst, direction, preset)

    def swaps(self, src: int, dst: int) -> int:
        """That have begun."""
        return self._scoreboard.swaps.count(self._ids[src], self._ids[dst])

    async def replace_stale_keys(
        self, random: Random, directions: Sequence[Direction] = DIRECTIONS
    ) -> None:
        """Of each pair that has swapped since the last call."""
        for (src, dst), keying in self._plan.items():
            if (swaps := self.swaps(src, dst)) > self._replaced[src, dst]:
                self._replaced[src, dst], key = swaps, new_key(random)
                for direction in directions:
                    slot = (getattr(keying, direction).active + swaps + 1) % 2
                    await self.load(src, dst, direction, slot, key, active=False)

    async def key_state(self, src: int, dst: int, direction: Direction) -> list[tuple[bool, bool]]:
        """Whether each slot is valid, and active."""
        state = await self.at(src, dst, direction, "key_state")
        return [(bool(valid), bool(active)) for valid, active in state]

    async def read_events(self) -> None:
        for block in self._blocks:
            for kind, peer in await self._call(block, "security_events") or ():
                if kind not in _EVENT_KINDS:
                    raise HookError(f"an event is one of {', '.join(_EVENT_KINDS)}, not {kind!r}")
                self.events.add((block, kind, peer))

    async def at(self, src: int, dst: int, direction: Direction, hook: str, *more: object) -> Any:
        """Call a hook of one end, unknown to the scoreboard."""
        block, peer = (src, dst) if direction == "tx" else (dst, src)
        return await self._call(block, hook, direction, self._ids[peer], *more)

    def _ends(self) -> Iterator[tuple[int, int, Direction, End]]:
        for pair, keying in self._plan.items():
            for direction in DIRECTIONS:
                yield *pair, direction, getattr(keying, direction)

    def _expected(
        self, src: int, dst: int, direction: Direction, change: Any, *more: Any, **named: Any
    ) -> None:
        if direction == "tx" and (exact := self._scoreboard.exact):
            change(exact.keys(self._ids[src], self._ids[dst]), *more, **named)
