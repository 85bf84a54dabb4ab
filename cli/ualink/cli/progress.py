"""A run's progress, on standard error: a bar on a terminal, and a line for each case in a log."""

from typing import Self

from rich import progress
from rich.console import Console

from ualink.conformance.mutation.campaign import Listener
from ualink.conformance.mutation.judging import Fate
from ualink.conformance.mutation.mutants import Mutant
from ualink.conformance.results import CaseResult
from ualink.conformance.runner import Progress


class TerminalProgress(Progress, Listener):
    def __init__(self) -> None:
        self._console = Console(
            stderr=True, markup=False, emoji=False, highlight=False, soft_wrap=True
        )
        self._bar = progress.Progress(
            progress.SpinnerColumn(),
            progress.MofNCompleteColumn(),
            progress.BarColumn(),
            progress.TimeElapsedColumn(),
            progress.TextColumn("{task.description}", markup=False),
            console=self._console,
            transient=True,
            redirect_stdout=False,
            disable=not self._console.is_terminal,
        )
        self._task = self._bar.add_task("", total=None)
        self._done = self._total = 0

    def __enter__(self) -> Self:
        self._bar.start()
        return self

    def __exit__(self, *_: object) -> None:
        if self._console.is_terminal:
            self._bar.stop()

    def planned(self, cases: int) -> None:
        self._total = cases
        self._bar.update(self._task, total=cases)

    def note(self, text: str) -> None:
        self._console.print(text)

    def finished(self, result: CaseResult) -> None:
        name, outcome = f"{result.design.name} {result.case.name}", result.outcome
        why = outcome.reason or ", ".join(violation.rule for violation in outcome.violations)
        self._advance(f"{outcome.status:<7}", name, why, is_usual=outcome.status == "passed")

    def judged(self, mutant: Mutant, fate: Fate) -> None:
        name = f"{mutant.file.name}:{mutant.line} {mutant.id}"
        self._advance(f"{fate.status:<8}", name, fate.rule, is_usual=fate.status == "caught")

    def _advance(self, status: str, name: str, why: str, *, is_usual: bool) -> None:
        self._done += 1
        self._bar.update(self._task, completed=self._done, description=name)
        if not (is_usual and self._console.is_terminal):
            count = f"[{self._done:>{len(str(self._total))}}/{self._total}]"
            self._console.print(f"{count} {status} {name}" + f": {why}" * bool(why))
