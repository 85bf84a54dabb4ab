"""The traffic of four kinds of parallelism in training a transformer, beside its arithmetic."""

from collections import deque
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np

from ualink.emulation.accelerator import Accelerator
from ualink.emulation.studies.collectives import FORMAT, CollectiveRun, call
from ualink.emulation.studies.runs import Bench, Scene
from ualink.protocol.reduction.arrays import DTYPES
from ualink.protocol.reduction.numerics import ElementType

_ELEMENT_BYTES = 2
_EXPERTS_FOR_A_TOKEN = 8


@dataclass(frozen=True)
class Model:
    hidden: int = 8192
    tokens: int = 8192
    """Of a micro-batch."""
    layers: int = 4
    tflops: float = 500
    """What an accelerator sustains."""
    overlap: bool = True


class Round(NamedTuple):
    """Arithmetic, and then a collective on its result."""

    flops: float
    collective: str
    elements: int
    in_a_layer: int = 1
    is_needed_soon: bool = True
    """Two micro-batches take turns, so the round after next needs it. Else only the end does."""


# A layer has 12 hidden² weights, and its forward pass takes two operations on each for a token.
WORKLOADS: dict[str, Callable[[int, int, int], Round]] = {
    "tensor": lambda h, tokens, ranks: Round(
        12 * tokens * h * h / ranks, "all-reduce", tokens * h, 2
    ),
    "expert": lambda h, tokens, _: Round(
        6 * tokens * h * h, "all-to-all", _EXPERTS_FOR_A_TOKEN * tokens * h, 2
    ),
    "data": lambda h, tokens, _: Round(72 * tokens * h * h, "all-reduce", 12 * h * h, 1, False),
    "pipeline": lambda h, tokens, _: Round(24 * tokens * h * h, "send-receive", tokens * h),
}


@dataclass(frozen=True)
class WorkloadRun:
    scene: Scene
    workload: str
    algorithms: tuple[str, ...]
    """The one that is quickest on sound links is used."""
    model: Model
    timing_only = True

    @property
    def round(self) -> Round:
        return WORKLOADS[self.workload](self.model.hidden, self.model.tokens, len(self.scene.ranks))

    def _alone(self, algorithm: str) -> CollectiveRun:
        scene, size = replace(self.scene, mishaps=()), self.round.elements * _ELEMENT_BYTES
        return CollectiveRun(
            scene, self.round.collective, algorithm, size, "bf16", timing_only=True
        )

    @property
    def expected_payload(self) -> float:
        rounds = self.model.layers * self.round.in_a_layer
        return rounds * self._alone(self.algorithms[-1]).expected_payload

    def check_memory(self) -> None:
        for algorithm in self.algorithms:
            self._alone(algorithm).check_memory()

    def measure(self, bench: Bench) -> dict[str, Any]:
        runs = map(self._alone, self.algorithms)
        trials = [run.measure(Bench(run.scene, timing_only=True)) for run in runs]
        alone, model, each = min(trials, key=lambda trial: trial["time_ns"]), self.model, self.round
        rounds, compute_ns = model.layers * each.in_a_layer, each.flops / model.tflops / 1000
        zero = np.zeros((), DTYPES[ElementType.BF16])
        array = np.broadcast_to(zero, alone["size_bytes"] // _ELEMENT_BYTES)

        async def after(earlier: Awaitable[Any] | None, acc: Accelerator) -> None:
            """Collectives go one at a time, as on one stream."""
            if earlier:
                await earlier
            start = acc.time_ns
            await call(acc, self.scene, each.collective, alone["algorithm"], array)
            spent[acc.id] += acc.time_ns - start

        async def program(acc: Accelerator) -> None:
            under_way: deque[Awaitable[None]] = deque()
            spent[acc.id] = 0
            allowed = (1 if each.is_needed_soon else rounds) * model.overlap
            for _ in range(rounds):
                await acc.compute(compute_ns)
                under_way.append(acc.start(after(under_way[-1] if under_way else None, acc)))
                if len(under_way) > allowed:
                    await under_way.popleft()

        spent: dict[int, float] = {}
        time_ns, _ = bench.run(program)
        fabric_ns = max(spent.values())
        return {
            "format": FORMAT,
            "pod": self.scene.name,
            "workload": self.workload,
            **{key: alone[key] for key in ("collective", "algorithm", "ranks", "size_bytes")},
            "time_ns": time_ns,
            "compute_ns": rounds * compute_ns,
            "communication_ns": fabric_ns,
            "waiting_share": max(1 - rounds * compute_ns / time_ns, 0) if time_ns else 0,
            "limited_by": "fabric" if fabric_ns > rounds * compute_ns else "compute",
        } | bench.findings(alone["algorithm"])
