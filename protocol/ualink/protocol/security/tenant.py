"""The tenant's software, which keys a virtual pod and replaces what expires (9.5.10, 9.5.11)."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from functools import partial
from itertools import product
from random import Random
from typing import NamedTuple

from ualink.protocol.errors import UsageError
from ualink.protocol.security.block import SecurityBlock, SecurityEvent
from ualink.protocol.security.keys import KeyChain
from ualink.protocol.security.profile import OURS, Profile
from ualink.protocol.security.terms import KEY_BYTES, Key, Mode
from ualink.protocol.wording import check_type

_Pair = tuple[int, int]


@dataclass(frozen=True, init=False)
class Security:
    """UALinkSec for a whole virtual pod."""

    mode: Mode
    derived_threshold: int | None
    """The transactions that a stream key serves."""
    master_threshold: int | None
    """The sum of a sender's three epochs at which it swaps its master key."""
    profile: Profile = field(repr=False)

    def __init__(
        self,
        mode: Mode | str = Mode.INTEGRITY,
        *,
        derived_threshold: int | None = None,
        master_threshold: int | None = None,
        profile: Profile = OURS,
    ) -> None:
        if mode not in (Mode.ENCRYPTION, Mode.INTEGRITY):
            raise UsageError(f'the mode of Security is "encryption" or "integrity", not {mode!r}')
        check_type(profile, Profile, "profile is a Profile")
        KeyChain(profile).set_thresholds(derived_threshold, master_threshold)
        thresholds = {"derived_threshold": derived_threshold, "master_threshold": master_threshold}
        vars(self).update(mode=Mode(mode), profile=profile, **thresholds)

    @property
    def has_auth_tags(self) -> bool:
        """Whether its links carry AuthTags half-flits."""
        return self.profile.has_auth_tags(self.mode)


class Alarm(NamedTuple):
    """An event that stopped traffic, with the Accelerator that raised it."""

    accelerator: int
    event: SecurityEvent

    def __str__(self) -> str:
        return f"accelerator {self.accelerator}: {self.event}"


class _Masters(Mapping[_Pair, list[Key]]):
    """It has every pair. Asking for one that has had no traffic keys it."""

    def __init__(self, blocks: Mapping[int, SecurityBlock]) -> None:
        self._blocks = blocks
        self.loaded: dict[_Pair, list[Key]] = {}

    def __getitem__(self, pair: _Pair) -> list[Key]:
        if not {*pair} <= self._blocks.keys():
            raise KeyError(pair)
        self._blocks[pair[0]].keys("tx", pair[1])
        return self.loaded[pair]

    def __iter__(self) -> Iterator[_Pair]:
        return product(self._blocks, self._blocks)

    def __len__(self) -> int:
        return len(self._blocks) ** 2


class Tenant:
    """Of ports that reach each other. Its keys come from a seed, so they protect nothing.

    A full pod has a million pairs, so it keys each when that is first needed.
    """

    def __init__(self, blocks: Iterable[SecurityBlock], security: Security, seed: int = 0) -> None:
        self.blocks = {block.id: block for block in blocks}
        self.security = security
        self.alarms: list[Alarm] = []
        self.swaps = 0
        self._seed, self._masters = seed, _Masters(self.blocks)
        self._keyed: set[_Pair] = set()
        self._expired: list[_Pair] = []
        for number, block in self.blocks.items():
            block.on_new_peer = partial(self._introduce, number)
        self.rekey()

    @property
    def masters(self) -> Mapping[_Pair, list[Key]]:
        """By source and destination, every master key that it has loaded, in order of use."""
        return self._masters

    def rekey(self) -> None:
        """Start every stream with new keys. Nothing may be under way."""
        self._keyed.clear()
        self._expired.clear()
        for block in self.blocks.values():
            for peer in block.peers:
                block.forget(peer)

    def _introduce(self, one: int, other: int) -> None:
        if other not in self.blocks or (one, other) in self._keyed:
            return
        self._keyed |= (pairs := {(one, other), (other, one)})
        for pair in pairs:
            self._load(pair, 0)
            self._load(pair, 1)
            for keys in self._ends(pair):
                keys.set_thresholds(self.security.derived_threshold, self.security.master_threshold)
                keys.derive()

    def step(self) -> None:
        for block in self.blocks.values():
            while block.events:
                if (event := block.events.popleft()).kind == "expired":
                    self._expired.append((block.id, event.peer))
                    self.swaps += 1
                else:
                    self.alarms.append(Alarm(block.id, event))
        for pair in [*self._expired]:
            receiver, sender = self._ends(pair)
            # Until the KeyRollMSG arrives, the receiver is still using that slot.
            if receiver.active == sender.active:
                self._expired.remove(pair)
                self._load(pair, 1 - sender.active)

    def _ends(self, pair: _Pair) -> tuple[KeyChain, KeyChain]:
        src, dst = pair
        return self.blocks[dst].keys("rx", src), self.blocks[src].keys("tx", dst)

    def _load(self, pair: _Pair, slot: int) -> None:
        loaded = self._masters.loaded.setdefault(pair, [])
        key = Key(Random(f"{self._seed} {pair} {len(loaded)}").randbytes(KEY_BYTES))
        loaded.append(key)
        for keys in self._ends(pair):
            keys.load(slot, key)
