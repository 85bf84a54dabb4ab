"""Makes each conformance case a pytest item.

Every pytest run in the environment loads this, so it imports the suite only when it meets a design.
"""

import re
import shutil
import warnings
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pytest

from ualink.cli.arguments import MAX_SEED, MAX_SEEDS, whole_number
from ualink.protocol import UalinkError

if TYPE_CHECKING:
    from ualink.conformance.case import Case
    from ualink.conformance.design import Design


class ConformanceWarning(UserWarning):
    """A broken `should`, or something in a description that was passed over."""


def pytest_addoption(parser: pytest.Parser) -> None:
    add = parser.getgroup("ualink").addoption
    seed, seeds = whole_number(0, MAX_SEED), whole_number(1, MAX_SEEDS)
    add("--ualink-seed", type=seed, default=1, metavar="N", help="the first seed")
    add("--ualink-seeds", type=seeds, default=1, metavar="N", help="how many seeds in a row")
    add("--ualink-variant", metavar="NAME", help="a variant from the description")
    add("--ualink-simulator", metavar="NAME", help="another simulator than the description's")
    parser.addini("ualink_designs", "patterns of design descriptions", "args", ["*.ualink.toml"])


def pytest_configure(config: pytest.Config) -> None:
    config.addinivalue_line("markers", "ualink: a UALink conformance case")


def pytest_collect_file(file_path: Path, parent: pytest.Collector) -> pytest.File | None:
    if file_path.suffix != ".toml" or file_path.name == "pyproject.toml":
        return None
    patterns = parent.config.getini("ualink_designs")
    if any(map(file_path.match, patterns)) or (
        parent.session.isinitpath(file_path)
        and re.search(rb"(?m)^\s*role\s*=", file_path.read_bytes())
    ):
        return DesignFile.from_parent(parent, path=file_path)
    return None


class DesignFile(pytest.File):
    def collect(self) -> Iterator[pytest.Item]:
        from ualink.conformance.design import Choices, open_design

        option = self.config.getoption
        choices = Choices(variant=option("ualink_variant"), simulator=option("ualink_simulator"))
        try:
            design = open_design(
                str(self.path), choices, lambda text: self.warn(ConformanceWarning(text))
            )
        except UalinkError as error:
            raise self.CollectError(str(error)) from None
        seeds = range(option("ualink_seed"), option("ualink_seed") + option("ualink_seeds"))
        for case in design.cases:
            for seed in seeds:
                name = case.name + f"[seed{seed}]" * (len(seeds) > 1)
                yield CaseItem.from_parent(self, name=name, design=design, case=case, seed=seed)


class CaseItem(pytest.Item):
    def __init__(self, *, design: "Design", case: "Case", seed: int, **node: Any) -> None:
        super().__init__(**node)
        self._design, self._case, self._seed = design, case, seed
        self.add_marker("ualink")
        self.extra_keyword_matches.update(case.rules)

    def runtest(self) -> None:
        from ualink.conformance.reports import text
        from ualink.conformance.reports.folder import DEFAULT_PARENT
        from ualink.conformance.runner import Options, run_suite
        from ualink.conformance.selection import Selection

        out = (
            self.config.rootpath
            / DEFAULT_PARENT
            / "pytest"
            / re.sub(r"[^\w.-]+", "-", self.nodeid).lstrip(".")
        )
        options = Options(Selection([self._case.name]), [self._seed], jobs=1, shrink=False, out=out)
        try:
            results = run_suite([self._design], options)
        except UalinkError as error:
            pytest.fail(str(error), pytrace=False)
        if not results.cases and results.errors[0].startswith("Interrupted"):
            raise KeyboardInterrupt
        if results.errors or results.count("failed") or results.count("error"):
            pytest.fail("\n\n".join(text.problems(results)), pytrace=False)
        for block in text.problems(results):
            warnings.warn(ConformanceWarning(block), stacklevel=1)
        shutil.rmtree(out)
        outcome = results.cases[0].outcome
        if outcome.status == "skipped":
            pytest.skip(outcome.reason)
        if outcome.status == "waived":
            pytest.xfail("; ".join(f"{w.rule} is waived: {w.reason}" for w, _ in outcome.waived))

    def reportinfo(self) -> tuple[Path, int, str]:
        return self.path, 0, self.name
