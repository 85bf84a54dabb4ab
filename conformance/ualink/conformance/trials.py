"""Runs the shrinker's candidates on a simulator, each as the very file that would be saved."""

import shutil
import time
from collections.abc import Callable, Sequence
from concurrent.futures import Executor
from dataclasses import dataclass, replace
from pathlib import Path

from ualink.conformance.case import Case
from ualink.conformance.design import Design
from ualink.conformance.results import CaseResult, Shrunk
from ualink.conformance.shrinking import Script, Shrinker, case_source, transactions_in
from ualink.conformance.simulation.job import Outcome

MAX_SECONDS = 120

_STEM = "shrunk"


def is_worth_shrinking(result: CaseResult) -> bool:
    is_shrunk = result.case.name.startswith(f"{_STEM}.")
    return transactions_in(result.outcome.steps) > 2 and not is_shrunk


@dataclass
class Trials:
    result: CaseResult
    folder: Path
    simulate: Callable[[Design, Case, int, Path], Outcome]
    pool: Executor
    jobs: int

    def __post_init__(self) -> None:
        symptom = self.result.outcome.symptom
        assert symptom
        self._rule, self._name = symptom.rule, f"{_STEM}.{self.result.case.function}"
        self._deadline = time.monotonic() + MAX_SECONDS

    def shrink(self) -> Shrunk | None:
        result, steps = self.result, self.result.outcome.steps
        if (script := Shrinker(self._first_failing).shrink(steps)) is None:
            return None
        file = self._saved(script, self.folder)
        replay = result.design.command(
            "--cases", str(file), "-k", self._name, "--seed", str(result.seed)
        )
        return Shrunk(file, transactions_in(steps), [s.remark for s in script if s.remark], replay)

    def _saved(self, script: Script, folder: Path) -> Path:
        role, file = self.result.design.description.role, folder / f"{_STEM}.py"
        folder.mkdir(exist_ok=True)
        file.write_text(case_source(script, self.result.case.function, role, self._rule), "utf-8")
        return file

    def _first_failing(self, scripts: Sequence[Script]) -> int | None:
        for start in range(0, len(scripts), self.jobs):
            if time.monotonic() > self._deadline:
                break
            batch = scripts[start : start + self.jobs]
            verdicts = list(self.pool.map(self._still_fails, range(len(batch)), batch))
            if True in verdicts:
                return start + verdicts.index(True)
        return None

    def _still_fails(self, number: int, script: Script) -> bool:
        design = self.result.design
        file = self._saved(script, self.folder / f"trial-{number}").absolute()
        description = replace(design.description, cases=(*design.description.cases, file))
        case = replace(self.result.case, name=self._name, module=str(file), rules=())
        outcome = self.simulate(
            replace(design, description=description), case, self.result.seed, file.parent
        )
        shutil.rmtree(file.parent, ignore_errors=True)
        return outcome.symptom is not None and outcome.symptom.rule == self._rule
