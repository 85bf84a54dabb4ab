"""What a port keeps for one peer in one direction (9.5.9.1)."""

from functools import lru_cache
from typing import NamedTuple

from ualink.protocol.errors import UsageError
from ualink.protocol.security.cipher import Cipher
from ualink.protocol.security.profile import Profile
from ualink.protocol.security.terms import MAX_COUNT, Key, Stream


@lru_cache(maxsize=4096)
def _stream_key(profile: Profile, master: Key, epoch: int, stream: Stream) -> Key:
    return profile.stream_key(master, epoch, stream)


class Position(NamedTuple):
    """Of one transaction in its stream. It fixes the key and the IV, and is never sent."""

    master: Key
    epoch: int = 0
    invocation: int = 0

    def cipher(self, profile: Profile, stream: Stream) -> Cipher:
        key = _stream_key(profile, self.master, self.epoch, stream)
        return Cipher(profile, key, profile.iv(self.invocation))

    def after(self, transactions: int, uses: int) -> "Position":
        """`uses` is how many one key serves."""
        epochs, invocation = divmod(self.invocation + transactions, uses)
        return Position(self.master, self.epoch + epochs, invocation)

    def __str__(self) -> str:
        return f"epoch {self.epoch:,}, count {self.invocation:,}"


class KeyChain:
    """Software loads both slots, sets the thresholds and calls `derive` (9.5.10)."""

    def __init__(self, profile: Profile) -> None:
        self._profile = profile
        self.slots: list[Key | None] = [None, None]
        """The master keys. None is not valid."""
        self.active = 0
        self.derived_threshold: int | None = None
        self.master_threshold: int | None = None
        self.positions: list[Position] = []
        """Of each stream's next transaction. Empty until `derive`."""
        self.is_stopped = False

    def load(self, slot: int, key: bytes | None, *, active: bool = False) -> None:
        if slot not in (0, 1):
            raise UsageError(f"the slots are 0 and 1, so there is no slot {slot}")
        self.slots[slot] = None if key is None else Key(key)
        self.active = slot if active else self.active

    def set_thresholds(self, derived: int | None, master: int | None) -> None:
        """The transactions that a stream key serves, and the sum of epochs that starts a swap."""
        for value in derived, master:
            if value is not None and not (isinstance(value, int) and 0 < value <= MAX_COUNT):
                raise UsageError(f"a threshold is None, or from 1 to {MAX_COUNT:,}, not {value!r}")
        self.derived_threshold, self.master_threshold = derived, master

    def derive(self) -> None:
        """Start every stream afresh. Under a master key that has been used, IVs would repeat."""
        if (master := self.slots[self.active]) is None:
            raise UsageError(f"slot {self.active} is active, and holds no key")
        self.positions, self.is_stopped = [Position(master)] * len(Stream), False

    @property
    def uses(self) -> int:
        return self._profile.uses_of_a_key(self.derived_threshold)

    @property
    def is_running(self) -> bool:
        return bool(self.positions) and not self.is_stopped

    def cipher(self, stream: Stream) -> Cipher:
        return self.positions[stream].cipher(self._profile, stream)

    def advance(self, stream: Stream) -> bool:
        """False if that calls for a derivation, and the active key is not valid."""
        self.positions[stream] = position = self.positions[stream].after(1, self.uses)
        return bool(position.invocation or self.slots[self.active])

    @property
    def has_expired(self) -> bool:
        epochs = [position.epoch for position in self.positions]
        is_full = max(epochs) >= (1 << self._profile.epoch_bits) - 1
        return is_full or sum(epochs) >= (self.master_threshold or float("inf"))

    def swap(self) -> Key | None:
        """Make the alternate key active, and the old one stale. None if the alternate is stale."""
        if (alternate := self.slots[1 - self.active]) is not None:
            self.slots[self.active], self.active = None, 1 - self.active
        return alternate

    def move(self, stream: Stream, master: Key) -> None:
        self.positions[stream] = Position(master)
