"""Waivers: violations that a design's owner knows of, and has a reason to let pass."""

from collections.abc import Iterable
from dataclasses import dataclass
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Literal

from ualink.binding.errors import refusal, suggestion
from ualink.binding.toml_files import Table, read_toml, validated
from ualink.protocol.findings import Violation
from ualink.protocol.rules import Rule

FORMAT = 1


@dataclass(frozen=True)
class WaiverEntry(Table):
    """The check still runs. What it finds within this scope is reported, and fails nothing."""

    rule: str
    """The rule's id."""
    reason: str
    cases: tuple[str, ...] = ("*",)
    """The cases in which it applies. * matches any part of a name."""
    variants: tuple[str, ...] = ("*",)
    """The variants to which it applies. The design without one is "default"."""
    containing: str = ""
    """Text that the violation's place, expected value or actual value must contain."""


@dataclass(frozen=True)
class WaiverFile(Table):
    """Waivers for `ualink conform`."""

    format: Literal[1]
    waiver: tuple[WaiverEntry, ...] = ()


@dataclass(frozen=True)
class Waiver:
    rule: str
    reason: str
    cases: tuple[str, ...]
    containing: str
    place: str

    def applies_in(self, case: str) -> bool:
        return _matches(case, self.cases)

    def covers(self, violation: Violation) -> bool:
        text = f"{violation.where}\n{violation.expected}\n{violation.actual}"
        return violation.rule == self.rule and self.containing.lower() in text.lower()


def _matches(name: str, patterns: Iterable[str]) -> bool:
    return any(fnmatchcase(name.lower(), pattern.strip().lower()) for pattern in patterns)


def load_waivers(
    path: Path, rules: Iterable[Rule], variant: str | None, variants: Iterable[str] = ()
) -> list[Waiver]:
    """Those for this variant, and with an empty scope those for none that the design has."""
    known = {rule.id.lower(): rule for rule in rules}
    waivers, problems = [], []
    for number, entry in enumerate(validated(WaiverFile, read_toml(path, FORMAT), path).waiver, 1):
        key, rule = f"waiver (entry {number})", known.get(entry.rule.strip().lower())
        applies = _matches(variant or "default", entry.variants)
        if rule is None:
            hint = suggestion(entry.rule, [each.id for each in known.values()])
            problems.append(f"{key}: there is no rule {entry.rule!r}{hint}")
        elif not entry.reason.strip():
            problems.append(f"{key}: give a reason for waiving {rule.id}")
        elif applies or not any(
            _matches(other, entry.variants) for other in ("default", *variants)
        ):
            reason, place = " ".join(entry.reason.split()), f"{path.name}, entry {number}"
            waivers.append(
                Waiver(
                    rule.alias_of or rule.id, reason, entry.cases * applies, entry.containing, place
                )
            )
    if problems:
        raise refusal(path, problems)
    return waivers
