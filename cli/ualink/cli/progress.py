"""A run's progress, on standard error: a bar on a terminal, and a line for each case in a log."""

from typing import Self

from rich import progress
from rich.console import Console

from ualink.conformance.results import CaseResult
from ualink.conformance.runner import Progress


class TerminalProgress(Progress):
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
        self._done += 1
        name, outcome = f"{result.design.name} {result.case.name}", result.outcome
        self._bar.update(self._task, completed=self._done, description=name)
        if outcome.status != "passed" or not self._console.is_terminal:
            why = outcome.reason or ", ".join(violation.rule for violation in outcome.violations)
            count = f"[{self._done:>{len(str(self._total))}}/{self._total}]"
            self._console.print(f"{count} {outcome.status:<7} {name}" + f": {why}" * bool(why))
