"""What a campaign found, as text and as JSON."""

from collections import Counter
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

from ualink.conformance.design import Design
from ualink.conformance.mutation.journal import FORMAT
from ualink.conformance.mutation.judging import Fate
from ualink.conformance.mutation.mutants import Mutant
from ualink.protocol.rules import rule
from ualink.protocol.wording import counted

_STATUSES = "caught", "survived", "equivalent", "unbuildable"


class Judged(NamedTuple):
    mutant: Mutant
    fate: Fate
    rerun: str
    reason: str = ""
    """Why it is set aside."""


@dataclass
class Scores:
    design: Design
    seed: int
    folder: Path
    judged: list[Judged] = field(default_factory=list)
    notices: list[str] = field(default_factory=list)
    errors: list[str] = field(default_factory=list)
    is_broken: bool = False
    """Whether the design fails a case with no mutant in it."""

    def count(self, status: str) -> int:
        return sum(each.fate.status == status for each in self.judged)

    @property
    def only_warned(self) -> int:
        """Of those that were caught, how many first broke a `should`, which fails no run."""
        caught = [each.fate.rule for each in self.judged if each.fate.status == "caught"]
        return sum(rule(each).level == "should" for each in caught)

    @property
    def raw(self) -> float | None:
        return _share(self.count("caught"), self.count("survived") + self.count("equivalent"))

    @property
    def adjusted(self) -> float | None:
        return _share(self.count("caught"), self.count("survived"))

    def record(self) -> dict[str, Any]:
        return {
            "format": FORMAT,
            "design": self.design.name,
            "seed": self.seed,
            **{status: self.count(status) for status in _STATUSES},
            "caught_by_warning": self.only_warned,
            "raw_score": self.raw,
            "adjusted_score": self.adjusted,
            "errors": self.errors,
            "notices": self.notices,
            "mutants": [
                mutant.record() | fate._asdict() | {"reason": reason, "rerun": rerun}
                for mutant, fate, rerun, reason in self.judged
            ],
        }

    def text(self) -> str:
        sections = [self._listed("survived", "Survived"), self._listed("unbuildable", "Not built")]
        sections += [self._by_kind(), self.notices, [f"ERROR {each}" for each in self.errors]]
        sections.append(self._headline())
        return "\n\n".join("\n".join(lines) for lines in sections if lines)

    def _listed(self, status: str, title: str) -> list[str]:
        chosen = [each for each in self.judged if each.fate.status == status]
        lines = [f"{title}:"] * bool(chosen)
        for mutant, fate, *_ in sorted(chosen, key=lambda e: (e.mutant.file, e.mutant.line)):
            lines += [str(mutant), f"    {fate.detail}"]
        if chosen and status == "survived":
            lines.append(f"To see one: {chosen[0].rerun}")
            lines.append("To set a legal one aside, give its id and a reason with --equivalents.")
        return lines

    def _by_kind(self) -> list[str]:
        counts = Counter[tuple[str, str]](
            (each.mutant.kind, each.fate.status) for each in self.judged
        )
        rows = [
            f"{kind:<12}" + "".join(f"{counts[kind, status] or '.':>13}" for status in _STATUSES)
            for kind in sorted({kind for kind, _ in counts})
        ]
        return rows and [" " * 12 + "".join(f"{status:>13}" for status in _STATUSES), *rows]

    def _headline(self) -> list[str]:
        if self.raw is None:
            return []
        caught, aside = self.count("caught"), self.count("equivalent")
        built = counted(caught + aside + self.count("survived"), "mutant")
        line = f"{self.design.name}, seed {self.seed}: {caught} of {built} caught, {self.raw:.1%}"
        if aside and self.adjusted is not None:
            line += f"; {self.adjusted:.1%} with {aside} set aside"
        warned = [f"A warning, and no failure, caught {self.only_warned}."] * bool(self.only_warned)
        return [line + " (unfinished)" * bool(self.errors), *warned, f"Results: {self.folder}"]


def _share(caught: int, missed: int) -> float | None:
    return caught / (caught + missed) if caught + missed else None
