"""What lies between security blocks. It keeps each stream in order, unless a case meddles."""

from collections import defaultdict, deque
from collections.abc import Callable, Iterator, Sequence
from random import Random

from ualink.protocol.security.terms import Stream, stream_of
from ualink.protocol.tl.transfers import Transfer

Path = tuple[int, int, Stream]
"""The numbers of two blocks, and a stream from the first to the second."""
Meddler = Callable[[Transfer], Sequence[Transfer]]


class Fabric:
    def __init__(self, random: Random) -> None:
        self.meddlers: dict[Path, Meddler] = {}
        """Each says what is to arrive in place of a transfer."""
        self.held: set[Path] = set()
        """Nothing arrives by these, until they are taken out."""
        self.delay = 0, 0
        """A random range of cycles, by which streams overtake each other."""
        self._random = random
        self._under_way: dict[Path, deque[tuple[int, Transfer]]] = defaultdict(deque)

    def carry(self, src: int, dst: int, sealed: Transfer, cycle: int) -> None:
        path = src, dst, stream_of(sealed)
        arriving = self.meddlers[path](sealed) if path in self.meddlers else [sealed]
        self._under_way[path] += [(cycle + self._random.randint(*self.delay), e) for e in arriving]

    def arrivals(self, cycle: int) -> Iterator[tuple[int, Transfer]]:
        """Each with the number of the block that it reaches."""
        for path, queue in self._under_way.items():
            while queue and queue[0][0] <= cycle and path not in self.held:
                yield path[1], queue.popleft()[1]

    @property
    def is_moving(self) -> bool:
        return any(queue and path not in self.held for path, queue in self._under_way.items())
