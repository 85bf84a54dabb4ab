"""A conformance case, and the list of them all."""

import importlib
import inspect
import pkgutil
from collections.abc import Awaitable, Callable, Iterable
from dataclasses import dataclass
from functools import cache
from typing import Any, TypeVar

from ualink.binding import Role
from ualink.protocol.rules import rule

_Body = TypeVar("_Body", bound=Callable[[Any], Awaitable[None]])
_CASE_PACKAGES = ("ualink.conformance.upli.cases", "ualink.conformance.switch.cases")


@dataclass(frozen=True)
class Case:
    name: str
    module: str
    summary: str
    rules: tuple[str, ...]
    roles: tuple[Role, ...]
    in_tour: bool


_defined: list[Case] = []


def case(
    *, roles: Iterable[Role], rules: Iterable[str] = (), tour: bool = False
) -> Callable[[_Body], _Body]:
    """Declare a case, whose one argument is the bench of the design's role.

    `rules` are those that the case exists to exercise. If the case is skipped, they are reported
    as not applicable, for its reason.
    """

    def declare(body: _Body) -> _Body:
        summary = " ".join((inspect.getdoc(body) or "").split("\n\n")[0].split())
        known = tuple(rule(rule_id).id for rule_id in rules)
        _defined.append(Case(body.__name__, body.__module__, summary, known, tuple(roles), tour))
        return body

    return declare


@cache
def all_cases() -> list[Case]:
    for package in _CASE_PACKAGES:
        for module in pkgutil.iter_modules(importlib.import_module(package).__path__):
            importlib.import_module(f"{package}.{module.name}")
    ours = [defined for defined in _defined if defined.module.startswith(_CASE_PACKAGES)]
    return sorted(ours, key=lambda defined: defined.module)
