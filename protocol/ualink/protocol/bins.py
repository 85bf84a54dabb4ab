"""Functional coverage. Checkers count what each party sent, where its ledger has `bins`."""

from collections import Counter
from collections.abc import Callable, Iterable, Mapping
from itertools import product

Bin = tuple[str, ...]
Hits = Counter[tuple[str, Bin]]
"""By the name of a cross, and a value on each of its axes."""
CREDIT_STATES = "its last", "more held"
"""Of a sender that has just spent a credit, by whether it has any left."""


class Cross:
    """Its bins are all that the specification allows. What falls outside them is not reported."""

    def __init__(
        self,
        name: str,
        axes: Mapping[str, Iterable[object]],
        is_legal: Callable[..., object] = lambda *_: True,
    ) -> None:
        self.name = name
        self.axes = {axis: [*map(str, values)] for axis, values in axes.items()}
        self.bins: list[Bin] = [each for each in product(*self.axes.values()) if is_legal(*each)]

    def hit(self, hits: Hits, *values: object) -> None:
        hits[self.name, tuple(map(str, values))] += 1
