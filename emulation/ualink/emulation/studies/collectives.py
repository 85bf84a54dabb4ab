"""One collective on one pod, measured as nccl-tests does and checked against numpy."""

import os
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from ualink.emulation.accelerator import Accelerator
from ualink.emulation.collectives.running import algorithms_of
from ualink.emulation.elements import arithmetic_for
from ualink.emulation.studies.runs import Bench, Scene
from ualink.protocol import UsageError
from ualink.protocol.reduction.arrays import DTYPES, Array
from ualink.protocol.reduction.numerics import ElementType

FORMAT = 1
BUS_FACTORS: dict[str, Callable[[int], float]] = {
    "all-reduce": lambda ranks: 2 * (ranks - 1) / ranks,
    "reduce-scatter": lambda ranks: (ranks - 1) / ranks,
    "all-gather": lambda ranks: (ranks - 1) / ranks,
    "all-to-all": lambda ranks: (ranks - 1) / ranks,
    "broadcast": lambda ranks: 1,
    "send-receive": lambda ranks: 1,
    "barrier": lambda ranks: 0,
}
_IN_PARTS = "reduce-scatter", "all-gather", "all-to-all"
_BYTES_FOR_A_PAIR = {"ring": 200, "direct": 1500, "in-switch": 600}
"""Of bookkeeping, for each pair of ranks."""
_SHARE_OF_MEMORY = 0.75


def algorithms_for(collective: str, scene: Scene) -> list[str]:
    """Only an all-reduce can use engines in several pods."""
    spans_pods = len(scene.ranks) > scene.file.accelerators
    is_tiered = scene.is_hierarchical and not len(scene.ranks) % scene.file.accelerators
    has_engine = scene.file.has_engine and (
        not spans_pods or (collective == "all-reduce" and is_tiered)
    )
    known = algorithms_of(collective.replace("-", "_"))
    return [name for name in known if name != "in-switch" or (has_engine and not scene.security)]


def call(
    acc: Accelerator, scene: Scene, collective: str, algorithm: str, array: Array
) -> Awaitable[Any]:
    options: dict[str, Any] = {"algorithm": algorithm, "among": scene.among}
    if collective == "all-reduce":
        options["hierarchical"] = scene.is_hierarchical
    operands = [] if collective == "barrier" else [array]
    started: Awaitable[Any] = getattr(acc, collective.replace("-", "_"))(*operands, **options)
    return started


@dataclass(frozen=True)
class CollectiveRun:
    scene: Scene
    collective: str
    algorithm: str
    asked_bytes: int
    dtype: str = "fp32"
    timing_only: bool = False

    @property
    def _element_type(self) -> ElementType:
        return arithmetic_for(self.dtype, "add")[0]

    @property
    def size(self) -> int:
        """Of the whole array, cut down to whole elements, and if need be to equal parts."""
        unit = self._element_type.size * (
            len(self.scene.ranks) if self.collective in _IN_PARTS else 1
        )
        return max(self.asked_bytes // unit, 1) * unit * (self.collective != "barrier")

    @property
    def expected_payload(self) -> float:
        """Of all ranks, roughly."""
        ranks, is_ring = len(self.scene.ranks), self.algorithm == "ring"
        factor = BUS_FACTORS[self.collective](ranks)
        if self.algorithm == "in-switch":
            factor = 1 if "reduce" in self.collective else 1 / ranks
        return (
            ranks
            * self.size
            * factor
            * (ranks / 2 if is_ring and self.collective == "all-to-all" else 1)
        )

    def check_memory(self) -> None:
        ranks, has = len(self.scene.ranks), os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES")
        copies = 3 if self.algorithm == "in-switch" or self.collective == "all-to-all" else 2
        of_data = (copies * ranks + 4) * self.size * (not self.timing_only)
        own = _BYTES_FOR_A_PAIR[self.algorithm] * ranks**2 * (self.collective != "send-receive")
        if of_data + own > _SHARE_OF_MEMORY * has:
            advice = "Use fewer ranks, or a ring"
            if own <= _SHARE_OF_MEMORY * has:
                advice = "Give --timing-only, which moves no data"
            raise UsageError(
                f"{self.collective} of {self.size:,} bytes on {ranks:,} ranks would take about "
                f"{(of_data + own) / 1e9:,.0f} GB of memory, and this machine has {has / 1e9:.0f}. "
                f"{advice}."
            )

    def measure(self, bench: Bench) -> dict[str, Any]:
        ranks, size = len(self.scene.ranks), self.size
        count = size // self._element_type.size // (ranks if self.collective == "all-gather" else 1)
        inputs = _inputs(self._element_type, ranks, count, is_blank=self.timing_only)
        expected = None if self.timing_only else _expectation(self.collective, inputs)
        places = {number: rank for rank, number in enumerate(self.scene.ranks)}

        async def program(acc: Accelerator) -> bool:
            rank = places[acc.id]
            result = await call(acc, self.scene, self.collective, self.algorithm, inputs[rank])
            return expected is None or np.array_equal(result, expected(rank))

        time_ns, verdicts = bench.run(program)
        algbw = size / time_ns if time_ns else 0
        return {
            "format": FORMAT,
            "pod": self.scene.name,
            "collective": self.collective,
            "algorithm": self.algorithm,
            "ranks": ranks,
            "size_bytes": size,
            "dtype": self._element_type.name.lower(),
            "correct": None if expected is None else all(verdicts),
            "time_ns": time_ns,
            "algbw_gbytes": algbw,
            "busbw_gbytes": algbw * BUS_FACTORS[self.collective](ranks),
        } | bench.findings(self.algorithm)


def _inputs(element_type: ElementType, ranks: int, count: int, *, is_blank: bool) -> list[Array]:
    """Each is the one before it, moved along by one. Sums of them are exact in any order."""
    dtype = DTYPES[element_type]
    if is_blank:
        return [np.broadcast_to(np.zeros((), dtype), count)] * ranks
    exact = 2 << element_type.fraction_bits if element_type.is_float else 1 << 30
    top = max(min(exact // ranks, 100), 1)
    values = np.random.default_rng(0).integers(0, top + 1, count + ranks, np.uint8)
    if exact < ranks:
        values[np.arange(len(values)) % -(-ranks // exact) != 0] = 0
    source = values.astype(dtype)
    return [source[rank : rank + count] for rank in range(ranks)]


def _expectation(collective: str, inputs: list[Array]) -> Callable[[int], Any] | None:
    """Gives each rank's result. A barrier has none."""
    ranks, part = len(inputs), len(inputs[0]) // len(inputs)
    if "reduce" in collective:
        total = np.zeros(len(inputs[0]), np.float64)
        for each in inputs:
            total += each.astype(np.float64)
        total = total.astype(inputs[0].dtype)
        return (lambda _: total) if "all" in collective else np.split(total, ranks).__getitem__
    if collective == "all-gather":
        whole = np.concatenate(inputs)
        return lambda _: whole
    return {
        "all-to-all": lambda r: np.concatenate(
            [each[r * part : (r + 1) * part] for each in inputs]
        ),
        "broadcast": lambda _: inputs[0],
        "send-receive": lambda rank: inputs[rank - 1],
    }.get(collective)
