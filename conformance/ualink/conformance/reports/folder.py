"""The folder that a run writes to."""

import json
import shutil
from collections.abc import Iterable
from itertools import count
from pathlib import Path

from ualink.conformance.coverage import ucis
from ualink.conformance.coverage.lines import lcov
from ualink.conformance.reports import html, junit, records
from ualink.conformance.results import CaseResult, Results
from ualink.protocol import UalinkError

DEFAULT_PARENT = Path("ualink-results")
JOURNAL, JSON_REPORT, JUNIT_REPORT, HTML_REPORT = (
    "cases.jsonl",
    "results.json",
    "junit.xml",
    "report.html",
)
LCOV, UCIS = "coverage.info", "coverage.ucis.xml"


class ResultsFolder:
    """By default a new one for each run. A named one loses its earlier run, and nothing else."""

    def __init__(self, named: Path | None, inputs: Iterable[Path] = ()) -> None:
        self.path = made_folder(named)
        self.cases = self.path / "cases"
        reports = [
            self.path / name for name in (JSON_REPORT, JUNIT_REPORT, HTML_REPORT, LCOV, UCIS)
        ]
        taken = [path.name for path in (*reports, self.cases) if path.exists()]
        if taken and not (self.path / JOURNAL).exists():
            raise UalinkError(
                f"{self.path} holds {', '.join(taken)}, not from a ualink run. Name another --out."
            )
        for file in inputs:
            if file.is_relative_to(self.cases.resolve()):
                raise UalinkError(f"This run would delete {file}. Name another --out.")
        for report in reports:
            report.unlink(missing_ok=True)
        shutil.rmtree(self.cases, ignore_errors=True)
        (self.path / JOURNAL).write_bytes(b"")

    def append(self, result: CaseResult) -> None:
        """Keep a case's result at once, whatever becomes of the run."""
        record = {"format": records.FORMAT, **records.case_record(result)}
        record["violations"] = [
            records.violation_record(result, v) for v in result.outcome.violations
        ]
        with (self.path / JOURNAL).open("a", encoding="utf-8") as journal:
            journal.write(json.dumps(record) + "\n")

    def write_reports(self, results: Results) -> None:
        text = json.dumps(records.run_record(results), indent=1) + "\n"
        (self.path / JSON_REPORT).write_text(text, encoding="utf-8")
        (self.path / JUNIT_REPORT).write_bytes(junit.render(results))
        (self.path / HTML_REPORT).write_text(html.render(results), "utf-8", "backslashreplace")
        if coverage := results.coverage:
            rules, passed = results.times_exercised(), results.verdict == "pass"
            (self.path / UCIS).write_bytes(ucis.render(coverage, rules, passed=passed))
            (self.path / LCOV).write_text(lcov(coverage.files()), "utf-8", "surrogateescape")


def made_folder(named: Path | None) -> Path:
    if named:
        if named.is_file():
            raise UalinkError(f"--out names a folder, and {named} is a file.")
        named.mkdir(parents=True, exist_ok=True)
        return named
    DEFAULT_PARENT.mkdir(exist_ok=True)
    numbers = [path.name.removeprefix("run-") for path in DEFAULT_PARENT.glob("run-*")]
    for number in count(max((int(n) for n in numbers if n.isdecimal()), default=0) + 1):
        try:
            (folder := DEFAULT_PARENT / f"run-{number}").mkdir()
        except FileExistsError:  # Another run took the number meanwhile.
            continue
        break
    return folder
