"""What checkers and scoreboards find: which rules were exercised, and which were broken."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from functools import partial
from typing import Any, Protocol, TypeVar

from ualink.protocol.bins import Hits
from ualink.protocol.rules import rule

__all__ = ["Ledger", "Violation"]

_MOST_REMEMBERED = 4096
_Key = TypeVar("_Key")
_Reading = TypeVar("_Reading")


@dataclass(frozen=True)
class Violation:
    rule: str
    where: str
    expected: str
    actual: str
    history: tuple[str, ...] = ()
    """The transactions that led to it, oldest first."""

    @property
    def fails(self) -> bool:
        """A broken `shall` fails. A broken `should` only warns."""
        return rule(self.rule).level == "shall"


def violation_row(violation: Violation) -> dict[str, Any]:
    """As the JSON of every command has it."""
    broken = rule(violation.rule)
    return {
        "rule": broken.id,
        "level": broken.level,
        "section": broken.section,
        "where": violation.where,
        "expected": violation.expected,
        "actual": violation.actual,
        "history": list(violation.history),
    }


@dataclass
class Ledger:
    """The record of one party, such as the design under test."""

    exercised: set[str] = field(default_factory=set)
    violations: list[Violation] = field(default_factory=list)
    bins: Hits | None = None
    """Set it before any checker is made, to have its traffic counted."""


class Fail(Protocol):
    def __call__(self, expected: str, actual: str, history: Iterable[object] = ()) -> None: ...


class _SoundReadings(dict[_Key, _Reading]):
    def __init__(self, ledger: Ledger, read: Callable[[_Key], _Reading]) -> None:
        self._ledger, self._read = ledger, read

    def __missing__(self, key: _Key) -> _Reading:
        before = len(self._ledger.violations)
        reading = self._read(key)
        if len(self._ledger.violations) == before and len(self) < _MOST_REMEMBERED:
            self[key] = reading
        return reading


class Judge:
    """Enters verdicts in a ledger, for one place. A check reads:

        if fail := judge.check("UPLI.writefull-aligned", addr % 64 == 0):
            fail("a multiple of 64", f"ReqAddr {addr:#x}")

    so that a rule which holds costs no message.
    """

    def __init__(
        self,
        ledger: Ledger,
        locate: Callable[[], str],
        recent: Callable[[], Iterable[object]] = tuple,
    ) -> None:
        self._ledger = ledger
        self._locate = locate
        self._recent = recent
        self.bins = ledger.bins
        self.held: Callable[[str], None] = ledger.exercised.add
        """Note that a rule was put to the test."""

    def check(self, rule_id: str, holds: object) -> Fail | None:
        self.held(rule_id)
        return None if holds else partial(self.fail, rule_id)

    def once(self, read: Callable[[_Key], _Reading]) -> Callable[[_Key], _Reading]:
        """For checks of their argument alone, which is not judged again if it broke no rule."""
        return _SoundReadings(self._ledger, read).__getitem__

    def fail(
        self, rule_id: str, expected: str, actual: str, history: Iterable[object] = ()
    ) -> None:
        self.held(rule(rule_id).id)
        lines = tuple(map(str, history)) or tuple(map(str, self._recent()))
        self._ledger.violations.append(Violation(rule_id, self._locate(), expected, actual, lines))
