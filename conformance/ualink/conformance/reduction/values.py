"""Elements that are hard to combine."""

import numpy as np

from ualink.protocol.reduction.arrays import DTYPES, Array
from ualink.protocol.reduction.numerics import ElementType


def hard_runs(element_type: ElementType, members: int, count: int, seed: int) -> list[bytes]:
    """`count` elements for each member: random bits, corners, and near relations of each other."""
    random, dtype = np.random.default_rng(seed), DTYPES[element_type]
    bits, unsigned = 8 * dtype.itemsize, np.dtype(f"<u{dtype.itemsize}")
    sign, fraction = 1 << bits - 1, element_type.fraction_bits or 8
    landmarks = 0, 1 << fraction, sign // 2 - (1 << fraction), sign - (1 << fraction), sign - 1
    near = [(mark + step) % sign for mark in landmarks for step in (-2, -1, 0, 0, 1, 2)]
    corners = np.array([*near, *[each + sign for each in near]], unsigned)

    def any_bits(width: int = bits) -> Array:
        values: Array = random.integers(0, (1 << width) - 1, count, unsigned, endpoint=True)
        return values

    def low_bits() -> Array:
        """A mask of any width below the sign."""
        mask: Array = unsigned.type(sign - 1) >> random.integers(0, bits - 1, count, unsigned)
        return mask

    first, runs = any_bits(), []
    first = np.where(random.random(count) < 0.2, first >> bits - fraction - 2, first)
    # Corners meet each other too seldom by chance: all zeros, say, or infinities of both signs.
    corner, all_corners = random.choice(corners, count), random.random(count) < 0.05
    # Where all agree down to one bit, that bit decides which is the least and which the greatest.
    free, all_alike = low_bits(), random.random(count) < 0.25
    for _ in range(members):
        # The type's own precision decides the last rounding, and that of the sum each step's.
        depth = np.where(random.random(count) < 0.7, fraction + 4, max(fraction + 4, 28))
        # These cancel, or lie so far below that they are halfway or only just count.
        below = random.integers(0, depth, count).astype(unsigned) << fraction
        sparse = any_bits(fraction) & any_bits(fraction) & any_bits(fraction)
        smaller = (first >> fraction << fraction) - below | sparse * (random.random(count) < 0.5)
        lone = (first >> fraction << fraction) - below | (low_bits() >> bits - fraction) + 1
        close = first ^ any_bits(2), first ^ any_bits() & low_bits()
        choices = [any_bits(), random.choice(corners, count), *close, smaller, lone]
        run = np.choose(random.choice(6, count, p=[0.1, 0.15, 0.2, 0.15, 0.3, 0.1]), choices)
        run = np.where(all_corners, corner, run.astype(unsigned)) ^ any_bits(1) << bits - 1
        run = np.where(all_alike & ~all_corners, first ^ any_bits() & free, run)
        runs.append(run.astype(unsigned).tobytes())
    return runs
