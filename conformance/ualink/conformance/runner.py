"""Plans a run, builds its designs, and runs its cases in parallel."""

import re
import shutil
import threading
from collections.abc import Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import NamedTuple

from ualink.conformance.case import Case
from ualink.conformance.coverage.merged import Coverage
from ualink.conformance.design import Design
from ualink.conformance.jobs import job_for
from ualink.conformance.reports.folder import ResultsFolder
from ualink.conformance.results import CaseResult, Results
from ualink.conformance.selection import Selection
from ualink.conformance.shrinking import transactions_in
from ualink.conformance.simulation.job import CAPTURE_FILE, Outcome
from ualink.conformance.simulators.recipe import LOG_FILE, WAVES_FILE, BuildError, Order
from ualink.conformance.toolchain import ensure_toolchain
from ualink.conformance.triage import CONTROL_CASES, SHOWN_IN_FULL, findings
from ualink.conformance.trials import Trials, is_worth_shrinking
from ualink.conformance.workers import open_workers
from ualink.conformance.workers.workshop import run_case
from ualink.protocol import UalinkError
from ualink.protocol.wording import counted


@dataclass(frozen=True)
class Options:
    selection: Selection = field(default_factory=Selection)
    seeds: Sequence[int] = (1,)
    jobs: int | None = None
    """By default, as many as there are cores."""
    waves: bool = False
    waves_on_failure: bool = True
    """And a capture."""
    captures: bool = False
    coverage: bool = False
    shrink: bool = True
    out: Path | None = None
    scheduler: str | None = None
    """The address of a Dask scheduler, whose workers are to run the cases."""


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


def run_suite(
    designs: Sequence[Design], options: Options, progress: Progress | None = None
) -> Results:
    cases = options.selection.cases_by_design(designs)
    chosen = [(d, case, seed) for d in designs for seed in options.seeds for case in cases[d]]
    plan = [_Planned(index, *entry) for index, entry in enumerate(chosen)]
    return _Run(designs, options, progress or Progress()).execute(plan)


class _Run:
    def __init__(self, designs: Sequence[Design], options: Options, progress: Progress) -> None:
        self._options, self._progress = options, progress
        self._lock = threading.Lock()
        for design in () if options.scheduler else designs:
            ensure_toolchain(self._note, design.description.simulator)
        # Before the folder, which loses its earlier run only once this one can start.
        self._workers = open_workers(options.scheduler, options.jobs, self._note)
        inputs = [file for design in designs for file in design.description.cases]
        self._folder = ResultsFolder(options.out, inputs)
        is_tour = options.selection.tour and not options.selection.is_narrowed
        self._results = Results(designs, self._folder.path, is_tour)
        self._results.coverage = Coverage() if options.coverage else None
        self._finished: dict[int, CaseResult] = {}
        self._orders: dict[tuple[Design, bool], Order | None] = {}
        self._pool = ThreadPoolExecutor(self._workers.callers)

    def _note(self, text: str) -> None:
        with self._lock:
            self._progress.note(text)

    def execute(self, plan: list[_Planned]) -> Results:
        self._progress.planned(len(plan))
        try:
            self._run_all(plan)
            self._gather()
            self._run_controls()
            if self._options.waves_on_failure and not self._options.waves:
                self._record_waves()
            if self._options.shrink and not self._options.waves:
                for finding in findings(self._results)[:SHOWN_IN_FULL]:
                    if finding.violation.fails and finding.fault != "binding":
                        self._shrink(finding.result)
        except KeyboardInterrupt:
            if len(self._finished) < len(plan):
                self._results.errors.append(
                    f"Interrupted after {len(self._finished)} of {counted(len(plan), 'case')}."
                )
        except UalinkError as error:
            self._results.errors.append(str(error))
        finally:
            self._pool.shutdown(wait=False, cancel_futures=True)
            self._workers.close()
            self._pool.shutdown()
        self._gather()
        self._folder.write_reports(self._results)
        return self._results

    def _gather(self) -> None:
        self._results.cases = [self._finished[index] for index in sorted(self._finished)]

    def _built(self, design: Design, *, waves: bool) -> Order | None:
        if (design, waves) not in self._orders:
            try:
                counts = self._options.coverage and waves == self._options.waves
                self._workers.prepare(order := Order(design, waves, counts))
                self._orders[design, waves] = order
            except BuildError as error:
                self._results.errors.append(str(error))
                self._orders[design, waves] = None
        return self._orders[design, waves]

    def _run_all(self, plan: list[_Planned]) -> None:
        """One design's cases run while the next design builds."""
        futures: list[Future[None]] = []
        for design in self._results.designs:
            own = [planned for planned in plan if planned.design is design]
            if own and (order := self._built(design, waves=self._options.waves)):
                futures += [self._pool.submit(self._run_case, order, each) for each in own]
        for future in futures:
            future.result()

    def _folder_of(self, design: Design, case: Case, seed: int) -> Path:
        number = self._results.designs.index(design) + 1
        label = re.sub(r"[^\w-]+", "-", Path(design.name).name)
        return self._folder.cases / f"{number}-{label}" / f"{case.name}-{seed}"

    def _simulate(
        self,
        order: Order,
        design: Design,
        case: Case,
        seed: int,
        folder: Path,
        *,
        captures: bool = False,
    ) -> Outcome:
        job = job_for(design, case, seed, captures=captures)
        return self._workers.call(order, run_case, folder, job)

    def _run_case(self, order: Order, planned: _Planned) -> None:
        _, design, case, seed = planned
        folder = self._folder_of(design, case, seed)
        captures = self._options.captures or self._options.waves
        outcome = self._simulate(order, design, case, seed, folder, captures=captures)
        if self._workers.stopping.is_set():
            return
        rerun = design.command("-k", case.name, "--seed", str(seed), "--waves")
        result = CaseResult(design, case, seed, outcome, rerun)
        if captures or outcome.status in ("failed", "error"):
            result.log = folder / LOG_FILE
            result.waves = folder / WAVES_FILE if (folder / WAVES_FILE).exists() else None
            result.capture = folder / CAPTURE_FILE if (folder / CAPTURE_FILE).exists() else None
        with self._lock:
            self._finished[planned.position] = result
            if self._results.coverage:
                self._results.coverage.take(design, outcome)
            self._folder.append(result)
            self._progress.finished(result)

    def _run_controls(self) -> None:
        for design in {result.design: None for result, _ in self._results.violations}:
            ran = [
                r
                for r in self._results.cases
                if r.design is design and r.case.name in CONTROL_CASES
            ]
            if ran:
                self._results.controls[design] = ran[0].outcome
            elif not design.is_ours and (order := self._built(design, waves=self._options.waves)):
                (case,) = [case for case in design.cases if case.name in CONTROL_CASES]
                folder = self._folder_of(design, case, seed := self._options.seeds[0])
                self._results.controls[design] = self._simulate(order, design, case, seed, folder)
                shutil.rmtree(folder, ignore_errors=True)

    def _record_waves(self) -> None:
        wanted = [
            r
            for r in self._results.cases
            if r.outcome.status in ("failed", "error") and not r.outcome.hung
        ]
        if wanted:
            self._note(f"Recording waves of the cases that did not pass ({len(wanted)})")
        futures: list[Future[None]] = []
        for design in dict.fromkeys(result.design for result in wanted):
            if order := self._built(design, waves=True) or self._built(design, waves=False):
                futures += [
                    self._pool.submit(self._run_again, order, r)
                    for r in wanted
                    if r.design is design
                ]
        for future in futures:
            future.result()

    def _run_again(self, order: Order, result: CaseResult) -> None:
        folder = self._folder_of(result.design, result.case, result.seed)
        again = self._simulate(
            order, result.design, result.case, result.seed, folder / "rerun", captures=True
        )
        if (folder / "rerun" / WAVES_FILE).exists():
            result.waves = (folder / "rerun" / WAVES_FILE).replace(folder / WAVES_FILE)
        if (folder / "rerun" / CAPTURE_FILE).exists():
            result.capture = (folder / "rerun" / CAPTURE_FILE).replace(folder / CAPTURE_FILE)
        shutil.rmtree(folder / "rerun")
        if again.violations != result.outcome.violations and not self._workers.stopping.is_set():
            self._note(f"{result.case.name} went differently when run again for its waves")

    def _shrink(self, result: CaseResult) -> None:
        design, case = result.design, result.case
        if not is_worth_shrinking(result) or not (order := self._built(design, waves=False)):
            return
        size = counted(transactions_in(result.outcome.steps), "transaction")
        self._note(f"Shrinking {size} of {case.name}")
        folder = self._folder_of(design, case, result.seed)
        trials = Trials(
            result, folder, partial(self._simulate, order), self._pool, self._workers.jobs
        )
        result.shrunk = trials.shrink()
        if result.shrunk is None:
            self._note(f"{case.name} needs more than its transactions to fail, so it is left whole")
