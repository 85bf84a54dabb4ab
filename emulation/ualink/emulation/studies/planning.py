"""Every combination of what was asked for, refused before any runs if one cannot."""

from collections.abc import Callable, Sequence
from itertools import product

from ualink.emulation.collectives.running import algorithms_of
from ualink.emulation.security import NO_KEYS
from ualink.emulation.studies.collectives import CollectiveRun, algorithms_for
from ualink.emulation.studies.runs import Scene
from ualink.emulation.studies.workloads import WORKLOADS, Model, WorkloadRun
from ualink.protocol import UsageError

Run = CollectiveRun | WorkloadRun
MAX_RUNS = 2000
_Tell = Callable[[str], None]


def _chosen(
    scene: Scene, collective: str, asked: Sequence[str] | None, gaps: list[str]
) -> list[str]:
    possible = algorithms_for(collective, scene)
    for algorithm in (each for each in dict.fromkeys(asked or ()) if each not in possible):
        if algorithm not in algorithms_of(collective.replace("-", "_")):
            gaps.append(f"{collective} has no algorithm {algorithm}")
        elif scene.security:
            gaps.append(f"{scene.name} is secured, so nothing is in-switch: {NO_KEYS}")
        elif not scene.file.has_engine:
            gaps.append(f"{scene.name} has no in-switch reduction")
        else:
            gaps.append(f"across {scene.name}, only a tiered all-reduce on whole pods is in-switch")
    return [each for each in possible if not asked or each in asked]


def _settled(runs: Sequence[Run], gaps: list[str], tell: _Tell) -> list[Run]:
    if not runs:
        raise UsageError("; ".join(dict.fromkeys(gaps)))
    if len(runs) > MAX_RUNS:
        raise UsageError(f"that makes {len(runs):,} runs, and the most is {MAX_RUNS:,}")
    for run in runs:
        run.check_memory()
    for gap in dict.fromkeys(gaps):
        tell(f"Left out: {gap}.")
    return list(runs)


def plan_collectives(
    scenes: Sequence[Scene],
    collectives: Sequence[str],
    algorithms: Sequence[str] | None,
    sizes: Sequence[int],
    dtype: str,
    timing_only: bool,
    *,
    tell: _Tell,
) -> list[Run]:
    """Without `algorithms`, all that each pod has."""
    gaps: list[str] = []
    runs = [
        CollectiveRun(scene, collective, algorithm, size, dtype, timing_only)
        for collective in dict.fromkeys(collectives)
        for size in (sizes[:1] if collective == "barrier" else dict.fromkeys(sizes))
        for scene in scenes
        for algorithm in _chosen(scene, collective, algorithms, gaps)
    ]
    return _settled(runs, gaps, tell)


def plan_workloads(
    scenes: Sequence[Scene],
    workloads: Sequence[str],
    algorithms: Sequence[str] | None,
    model: Model,
    *,
    tell: _Tell,
) -> list[Run]:
    gaps: list[str] = []
    runs = []
    for workload, scene in product(dict.fromkeys(workloads), scenes):
        if chosen := _chosen(scene, WORKLOADS[workload](1, 1, 1).collective, algorithms, gaps):
            runs.append(WorkloadRun(scene, workload, tuple(chosen), model))
    return _settled(runs, gaps, tell)
