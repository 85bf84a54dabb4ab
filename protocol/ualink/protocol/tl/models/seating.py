"""Finds sectors for fields: aligned to their size, and each queue's in rising order (5.1.1)."""

from collections.abc import Iterable, Sequence
from functools import cache
from random import Random

from ualink.protocol.tl.fields import Carrier
from ualink.protocol.tl.flits import SECTORS
from ualink.protocol.tl.layouts import FIELD_SECTORS

_SCATTER_TRIES = 8
_FREE = [[at for at in range(SECTORS) if not taken >> at & 1] for taken in range(1 << SECTORS)]


def footprint(carrier: Carrier) -> int:
    return (1 << FIELD_SECTORS[carrier.ftype]) - 1 << carrier.sector


def free_sectors(carriers: Iterable[Carrier]) -> list[int]:
    return [*_FREE[sum(map(footprint, carriers))]]


def seat(queues: Sequence[Sequence[Carrier]], random: Random | None = None) -> bool:
    """Sets each carrier's sector, to the lowest or to any. False if they do not all fit."""
    taken = 0
    for queue in queues:
        above = 0
        for carrier in queue:
            size = FIELD_SECTORS[carrier.ftype]
            if not (free := _starts(size, above, taken)):
                return False
            carrier.sector = sector = random.choice(free) if random else free[0]
            taken |= (1 << size) - 1 << sector
            above = sector + size
    return True


@cache
def _starts(size: int, above: int, taken: int) -> tuple[int, ...]:
    aligned = range(-(-above // size) * size, SECTORS, size)
    return tuple(start for start in aligned if not taken >> start & (1 << size) - 1)


def scatter(queues: Sequence[Sequence[Carrier]], random: Random) -> None:
    """For queues that `seat` has found room for."""
    if not any(seat(random.sample(queues, len(queues)), random) for _ in range(_SCATTER_TRIES)):
        seat(queues)
