"""Runs a design's mutants, or its planted bugs, through the suite."""

import hashlib
import json
import threading
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TypeVar

from ualink.conformance import bugs
from ualink.conformance.case import Case
from ualink.conformance.design import Design
from ualink.conformance.fingerprint import fingerprint
from ualink.conformance.mutation import judging
from ualink.conformance.mutation.equivalents import load_equivalents
from ualink.conformance.mutation.journal import REPORT, Journal
from ualink.conformance.mutation.judging import Fate
from ualink.conformance.mutation.mutants import Mutant, Population, of_planted, weave
from ualink.conformance.mutation.scores import Judged, Scores
from ualink.conformance.selection import Selection
from ualink.conformance.simulators.recipe import BuildError, Order
from ualink.conformance.triage import CONTROL_CASES
from ualink.conformance.workers import open_workers
from ualink.protocol import UalinkError
from ualink.protocol.wording import counted

_Item = TypeVar("_Item")
_Result = TypeVar("_Result")


@dataclass(frozen=True)
class Plan:
    count: int = 200
    seed: int = 1
    """Of the draw, and of the cases."""
    only: Sequence[str] = ()
    """Source files, with shell wildcards."""
    ids: Sequence[str] = ()
    """These mutants, in place of a draw."""
    planted: bool = False
    selection: Selection = field(default_factory=Selection)
    jobs: int | None = None
    scheduler: str | None = None
    out: Path | None = None


class Listener:
    """Calls may come from any thread, but one at a time."""

    def planned(self, cases: int) -> None:
        pass

    def note(self, text: str) -> None:
        pass

    def judged(self, mutant: Mutant, fate: Fate) -> None:
        pass


def run_campaign(design: Design, plan: Plan, listener: Listener | None = None) -> Scores:
    return _Campaign(design, plan, listener or Listener()).execute()


def chosen_mutants(design: Design, plan: Plan) -> list[Mutant]:
    if plan.planted:
        if not (planted := bugs.load_bugs(design.description)):
            raise UalinkError(f"{design.name} has no planted bugs: its description names none.")
        return [of_planted(design.description, bug) for bug in planted]
    population = Population(design.description)
    named = [population.named(each) for each in dict.fromkeys(map(str.lower, plan.ids))]
    return named or population.draw(plan.count, plan.seed, plan.only)


class _Campaign:
    def __init__(self, design: Design, plan: Plan, listener: Listener) -> None:
        if design.description.simulator != "verilator" and not plan.planted:
            raise UalinkError("Mutants run on Verilator alone. Add --simulator verilator.")
        self._design, self._plan, self._listener = design, plan, listener
        self._lock = threading.Lock()
        self._mutants = chosen_mutants(design, plan)
        self._equivalents = load_equivalents(design.description.equivalents)
        self._cases = plan.selection.cases_by_design([design])[design]
        settings = replace(design.description, equivalents=())
        deciding = fingerprint(design), settings, plan.seed, plan.planted, self._cases
        self._journal = Journal(plan.out, hashlib.sha256(ascii(deciding).encode()).hexdigest())
        self._scores = Scores(design, plan.seed, self._journal.folder)

    def _note(self, text: str) -> None:
        with self._lock:
            self._listener.note(text)

    def execute(self) -> Scores:
        left = [each for each in self._mutants if each.id not in self._journal.fates]
        if done := len(self._mutants) - len(left):
            self._note(f"{counted(done, 'mutant')} judged before, in {self._journal.folder}")
        if left:
            self._judge_all(left)
        self._gather()
        record = json.dumps(self._scores.record(), indent=1) + "\n"
        (self._journal.folder / REPORT).write_text(record, "utf-8")
        return self._scores

    def _judge_all(self, mutants: list[Mutant]) -> None:
        self._listener.planned(len(mutants))
        self._workers = open_workers(self._plan.scheduler, self._plan.jobs, self._note)
        self._pool = ThreadPoolExecutor(self._workers.callers)
        try:
            (self._judge_planted if self._plan.planted else self._judge_mutants)(mutants)
        except KeyboardInterrupt:
            self._scores.errors.append("Interrupted. The same command goes on from here.")
        except UalinkError as error:
            self._scores.errors.append(str(error))
        finally:
            self._pool.shutdown(wait=False, cancel_futures=True)
            self._workers.close()
            self._pool.shutdown()

    def _each(self, job: Callable[[_Item], _Result], items: Iterable[_Item]) -> list[_Result]:
        return [*self._pool.map(job, items)]

    def _judge_mutants(self, mutants: list[Mutant]) -> None:
        order, mutants = self._built(mutants)
        cases = self._quickest_first(order)

        def judge(entry: tuple[int, Mutant]) -> None:
            self._judge(entry[1], order, judging.judge, entry[0], cases)

        self._each(judge, enumerate(mutants, 1))

    def _judge_planted(self, mutants: list[Mutant]) -> None:
        planted = bugs.load_bugs(self._design.description)
        left, woven = {m.id: m for m in mutants}, bugs.weave(self._design.description, planted)
        orders: dict[str | None, Order] = {}
        for variant in dict.fromkeys(bug.variant for bug in planted if bug.name in left):
            design = self._design.as_variant(variant) if variant else self._design
            orders[variant] = Order(design, woven=woven)
            self._workers.prepare(orders[variant])

        def judge(entry: tuple[int, bugs.Bug]) -> None:
            number, bug = entry
            case = next((each for each in self._design.cases if each.name == bug.case), None)
            if case is None:
                raise UalinkError(f"The bug {bug.name} names {bug.case}, which is no case here.")
            task = judging.judge_planted
            self._judge(left[bug.name], orders[bug.variant], task, number, case, bug.rule)

        self._each(judge, [entry for entry in enumerate(planted, 1) if entry[1].name in left])

    def _judge(
        self, mutant: Mutant, order: Order, task: Callable[..., Fate], *more: object
    ) -> None:
        folder = self._journal.folder / f"running-{more[0]}"
        fate = self._workers.call(order, task, folder, *more, self._plan.seed)
        if not self._workers.stopping.is_set():
            self._enter(mutant, fate)

    def _enter(self, mutant: Mutant, fate: Fate) -> None:
        with self._lock:
            self._journal.add(mutant.id, fate)
            self._listener.judged(mutant, fate)

    def _built(self, mutants: list[Mutant]) -> tuple[Order, list[Mutant]]:
        """One build of all that can be built."""
        try:
            self._workers.prepare(order := Order(self._design, woven=weave(mutants), taped=True))
        except BuildError:
            self._workers.prepare(Order(self._design, lint_only=True))
            self._note("Looking for the mutants that do not build")
            if not (refused := self._refused(mutants)):
                raise
            for mutant, why in refused.items():
                self._enter(mutant, Fate("unbuildable", detail=why))
            return self._built([each for each in mutants if each not in refused])
        return order, mutants

    def _refused(self, mutants: list[Mutant]) -> dict[Mutant, str]:
        try:
            self._workers.prepare(Order(self._design, woven=weave(mutants), lint_only=True))
        except BuildError as error:
            if half := len(mutants) // 2:
                return self._refused(mutants[:half]) | self._refused(mutants[half:])
            return dict.fromkeys(mutants, str(error).splitlines()[1].rpartition(": ")[2])
        return {}

    def _quickest_first(self, order: Order) -> list[Case]:
        """Each must pass with no mutant chosen, or its failures would say nothing."""
        self._note(f"Running {counted(len(self._cases), 'case')} with no mutant")
        folder, seed = self._journal.folder, self._plan.seed
        outcomes = self._each(
            lambda case: self._workers.call(order, judging.unmutated, folder, case, seed),
            self._cases,
        )
        for case, outcome in zip(self._cases, outcomes, strict=True):
            if outcome.status in ("failed", "error"):
                self._scores.is_broken = outcome.status == "failed"
                why = f"it breaks {outcome.symptom.rule}" if outcome.symptom else outcome.reason
                command = self._design.command("-k", case.name, "--seed", str(seed))
                raise UalinkError(
                    f"With no mutant, the design does not pass {case.name}: {why.rstrip('.')}. "
                    f"Mend or waive that first: {command}"
                )
        if all(outcome.status == "skipped" for outcome in outcomes):
            raise UalinkError("Every case was skipped.")
        cycles = {case: each.cycles for case, each in zip(self._cases, outcomes, strict=True)}
        return sorted(self._cases, key=lambda case: (case.name not in CONTROL_CASES, cycles[case]))

    def _gather(self) -> None:
        notices = self._scores.notices
        for mutant in self._mutants:
            if (fate := self._journal.fates.get(mutant.id)) is None:
                continue
            reason, entry = "", self._equivalents.get(mutant.id)
            if entry and fate.status == "caught":
                notices.append(f"{mutant.id} is set aside as legal, and yet it broke {fate.rule}.")
            elif entry and not entry.checked_by.strip():
                notices.append(
                    f"{mutant.id} is not set aside until its reason is checked_by someone."
                )
            elif entry and fate.status == "survived":
                fate, reason = fate._replace(status="equivalent"), entry.reason
            words = ["--bug" if self._plan.planted else "--mutant", mutant.id]
            words += ["-k", fate.case, "--waves"] * bool(fate.case)
            rerun = self._design.command(*words, "--seed", str(self._plan.seed))
            self._scores.judged.append(Judged(mutant, fate, rerun, reason))
