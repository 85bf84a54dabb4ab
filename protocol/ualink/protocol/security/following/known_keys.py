"""The keys that an observer has been given."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field

from ualink.protocol.security.keys import Position
from ualink.protocol.security.profile import OURS, Profile
from ualink.protocol.security.terms import Key, Mode, Stream

UNIQUE_RULE = "SEC.master-keys-unique"


@dataclass(frozen=True, eq=False)
class PairKeys:
    """Of one source for one destination."""

    src: int
    dst: int
    masters: tuple[Key, ...]
    """In order of use."""
    derived_threshold: int | None = None
    master_threshold: int | None = None
    starts: Mapping[Stream, Position] = field(default_factory=dict)
    """Of a stream's first transaction in the capture, unless that is its first of all."""
    tap: str | None = None
    port: int | None = None
    """With `tap`, where they apply. None is everywhere."""


class KnownKeys:
    def __init__(self, mode: Mode, pairs: Iterable[PairKeys], profile: Profile | None) -> None:
        self.mode, self.profile = mode, profile or OURS
        self.names_a_profile = profile is not None
        """If not, ours is only a guess, and another ciphertext is nobody's fault."""
        self._by_dst: dict[int, dict[int, list[PairKeys]]] = defaultdict(dict)
        for pair in sorted(pairs, key=lambda each: (each.tap is None, each.port is None)):
            self._by_dst[pair.dst].setdefault(pair.src, []).append(pair)

    def of(self, src: int, dst: int, tap: str, port: int) -> PairKeys | None:
        """Keys that name the tap or the port win over those that do not."""
        for pair in self._by_dst[dst].get(src, ()):
            is_on_tap = pair.tap is None or pair.tap.casefold() == tap.casefold()
            if is_on_tap and pair.port in (None, port):
                return pair
        return None

    def sources_for(self, dst: int) -> list[int]:
        return [*self._by_dst[dst]]
