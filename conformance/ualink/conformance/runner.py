"""Plans a run, builds its designs, and runs its cases in parallel."""

import fnmatch
import hashlib
import os
import re
import shlex
import shutil
import threading
import time
from collections.abc import Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from ualink.conformance.build import BuildError, Simulator, build
from ualink.conformance.case import Case, all_cases
from ualink.conformance.design import Design
from ualink.conformance.reports.folder import ResultsFolder
from ualink.conformance.results import CaseResult, Results
from ualink.conformance.simulation.job import Job
from ualink.conformance.supervisor import LOG_FILE, WAVES_FILE, Supervisor, simulator_environment
from ualink.conformance.toolchain import ensure_toolchain
from ualink.conformance.wrapper import sideband_in_order
from ualink.protocol import UalinkError


@dataclass(frozen=True)
class Options:
    pattern: str | None = None
    seeds: Sequence[int] = (1,)
    jobs: int = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else 1
    tour: bool = False
    waves: bool = False
    waves_on_failure: bool = True
    out: Path | None = None


class Progress:
    """Hears of a run as it goes. Calls may come from any thread, but one at a time."""

    def planned(self, cases: int) -> None:
        pass

    def note(self, text: str) -> None:
        pass

    def finished(self, result: CaseResult) -> None:
        pass


class _Planned(NamedTuple):
    position: int
    design: Design
    case: Case
    seed: int


def cases_for(design: Design, options: Options) -> list[Case]:
    """A pattern is a case's whole name, or else a part of names, with shell wildcards."""
    cases = [case for case in all_cases() if design.description.role in case.roles]
    if options.pattern is None:
        cases = [case for case in cases if case.in_tour or not options.tour]
    elif any(case.name == options.pattern for case in all_cases()):
        cases = [case for case in cases if case.name == options.pattern]
    else:
        cases = [
            case for case in cases if fnmatch.fnmatch(case.name, f"*{options.pattern.lower()}*")
        ]
    return sorted(cases, key=lambda case: design.bug is not None and case.name != design.bug.case)


def case_seed(run_seed: int, name: str) -> int:
    return int.from_bytes(hashlib.sha256(f"{run_seed}:{name}".encode()).digest()[:4], "little")


def job_for(design: Design, module: str, name: str, run_seed: int) -> Job:
    sideband = sideband_in_order(design.wiring)
    return Job(
        module,
        name,
        case_seed(run_seed, name),
        design.description,
        design.top.parameters,
        tuple(port.port for port in sideband if port.is_input),
        tuple(port.port for port in sideband if not port.is_input),
    )


def run_suite(
    designs: Sequence[Design], options: Options, progress: Progress | None = None
) -> Results:
    chosen = [
        (d, c, seed) for d in designs for seed in options.seeds for c in cases_for(d, options)
    ]
    if not chosen:
        raise UalinkError(f"No case matches {options.pattern!r}. --list shows their names.")
    plan = [_Planned(index, *entry) for index, entry in enumerate(chosen)]
    return _Run(designs, options, progress or Progress()).execute(plan)


class _Run:
    def __init__(self, designs: Sequence[Design], options: Options, progress: Progress) -> None:
        self._options, self._progress = options, progress
        self._lock = threading.Lock()
        self._toolchain = ensure_toolchain(self._note)
        simulator_environment()
        self._folder = ResultsFolder(options.out)
        self._results = Results(designs, self._folder.path, options.tour and not options.pattern)
        self._finished: dict[int, tuple[_Planned, CaseResult]] = {}
        self._supervisor = Supervisor()

    def _note(self, text: str) -> None:
        with self._lock:
            self._progress.note(text)

    def execute(self, plan: list[_Planned]) -> Results:
        self._progress.planned(len(plan))
        pool = ThreadPoolExecutor(self._options.jobs)
        try:
            self._run_all(pool, plan, self._options.waves, again=False)
            if self._options.waves_on_failure and not self._options.waves:
                failures = [
                    planned
                    for planned, result in self._finished.values()
                    if result.outcome.status in ("failed", "error") and not result.outcome.hung
                ]
                if failures:
                    self._note(f"Recording waves of the {len(failures)} cases that did not pass")
                self._run_all(pool, failures, waves=True, again=True)
        except KeyboardInterrupt:
            self._results.errors.append(
                f"Interrupted after {len(self._finished)} of {len(plan)} cases."
            )
        finally:
            self._supervisor.stopping.set()
            pool.shutdown(cancel_futures=True)
        self._results.cases = [self._finished[index][1] for index in sorted(self._finished)]
        self._folder.write_reports(self._results)
        return self._results

    def _run_all(
        self, pool: ThreadPoolExecutor, plan: list[_Planned], waves: bool, again: bool
    ) -> None:
        """One design's cases run while the next design builds."""
        futures: list[Future[None]] = []
        for design in self._results.designs:
            if own := [planned for planned in plan if planned.design is design]:
                try:
                    simulator = build(
                        design,
                        self._toolchain,
                        waves=waves,
                        jobs=self._options.jobs,
                        tell=self._note,
                    )
                except BuildError as error:
                    self._results.errors.append(str(error))
                    continue
                task = self._record_waves if again else self._run_case
                futures += [pool.submit(task, simulator, planned) for planned in own]
        for future in futures:
            future.result()

    def _place(self, planned: _Planned) -> tuple[Job, Path]:
        _, design, case, seed = planned
        number = next(n for n, each in enumerate(self._results.designs, 1) if each is design)
        label = re.sub(r"[^\w-]+", "-", Path(design.name).name)
        folder = self._folder.cases / f"{number}-{label}" / f"{case.name}-{seed}"
        return job_for(design, case.module, case.name, seed), folder

    def _run_case(self, simulator: Simulator, planned: _Planned) -> None:
        (job, folder), waves, started = self._place(planned), self._options.waves, time.monotonic()
        outcome = self._supervisor.run(simulator, job, folder, waves=waves)
        if self._supervisor.stopping.is_set():
            return
        _, design, case, seed = planned
        rerun = [
            "ualink",
            "conform",
            *design.arguments,
            "-k",
            case.name,
            "--seed",
            str(seed),
            "--waves",
        ]
        result = CaseResult(
            design, case, seed, outcome, time.monotonic() - started, shlex.join(rerun)
        )
        if waves or outcome.status in ("failed", "error"):
            result.log = folder / LOG_FILE
            result.waves = folder / WAVES_FILE if (folder / WAVES_FILE).exists() else None
        else:
            shutil.rmtree(folder)
        with self._lock:
            self._finished[planned.position] = planned, result
            self._folder.append(result)
            self._progress.finished(result)

    def _record_waves(self, simulator: Simulator, planned: _Planned) -> None:
        job, folder = self._place(planned)
        result = self._finished[planned.position][1]
        again = self._supervisor.run(simulator, job, folder / "rerun", waves=True)
        if (folder / "rerun" / WAVES_FILE).exists():
            result.waves = (folder / "rerun" / WAVES_FILE).replace(folder / WAVES_FILE)
        shutil.rmtree(folder / "rerun")
        if again.violations != result.outcome.violations and not self._supervisor.stopping.is_set():
            self._note(f"{planned.case.name} went differently when run again for its waves")
