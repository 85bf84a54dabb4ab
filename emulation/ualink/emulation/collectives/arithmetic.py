"""What ranks do with their own data."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from ualink.emulation.runtime import Data
from ualink.protocol.reduction.arrays import DTYPES, Array, reduce_runs
from ualink.protocol.reduction.numerics import ElementType, Operation
from ualink.protocol.upli.encodings import REGION_BYTES


class Arithmetic:
    def __init__(self, element_type: ElementType, operation: Operation) -> None:
        self.element_type, self.operation = element_type, operation
        self._dtype = DTYPES[element_type]

    def __call__(self, runs: Sequence[Data]) -> Data:
        """As the engine does it."""
        if type(runs[0]) is range or not runs[0]:
            return runs[0]
        return reduce_runs(self.operation, self.element_type, map(bytes, runs))

    def pair(self, partial: Data, own: Data) -> Data:
        """One hop of a ring. A sum is numpy's own, so a NaN may be any."""
        if self.operation or type(own) is not bytes or type(partial) is not bytes:
            return self((own, partial))
        total: Array = _add(np.frombuffer(partial, self._dtype), np.frombuffer(own, self._dtype))
        return total.tobytes()


_add = np.errstate(all="ignore")(np.add)


def shares_of(data: Data, ranks: int) -> list[Data]:
    """As even as whole regions allow."""
    regions = -(-len(data) // REGION_BYTES)
    edges = [regions * rank // ranks * REGION_BYTES for rank in range(ranks + 1)]
    return [data[start:end] for start, end in pairwise(edges)]


def joined(runs: Sequence[Data]) -> Data:
    if any(type(run) is range for run in runs):
        return range(sum(map(len, runs)))
    return b"".join(runs)  # type: ignore[arg-type]
