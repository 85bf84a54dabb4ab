"""A conformance case, and the list of the suite's own."""

import importlib
import inspect
import pkgutil
from collections.abc import Awaitable, Callable, Iterable, Mapping
from dataclasses import dataclass
from functools import cache
from typing import Any, TypeVar

from ualink.binding import Role
from ualink.protocol import UsageError
from ualink.protocol.rules import rule

_Body = TypeVar("_Body", bound=Callable[[Any], Awaitable[None]])
_LAYERS = "upli", "tl", "dl", "station", "switch", "pod", "reduction", "security"
_CASE_PACKAGES = [f"ualink.conformance.{layer}.cases" for layer in _LAYERS]


@dataclass(frozen=True)
class Case:
    name: str
    function: str
    module: str
    """The name of one of ours, or the path of a user's file."""
    summary: str
    rules: tuple[str, ...]
    roles: tuple[Role, ...]
    in_tour: bool


def roles_of(roles: Iterable[Role | str]) -> tuple[Role, ...]:
    return tuple(map(Role, [roles] if isinstance(roles, str) else roles))


def case(
    *, roles: Iterable[Role | str] = Role, rules: Iterable[str] = (), tour: bool = False
) -> Callable[[_Body], _Body]:
    """Declare a case, whose one argument is the bench of the design's role.

    `rules` are those that the case exists to exercise. If the case is skipped, they are reported
    as not applicable, for its reason.
    """

    def declare(body: _Body) -> _Body:
        name, is_async = body.__name__, inspect.iscoroutinefunction(body)
        if not is_async:
            raise UsageError(f"the case {name} must be an async function")
        summary = " ".join((inspect.getdoc(body) or "").split("\n\n")[0].split())
        known = tuple(rule(each).id for each in ([rules] if isinstance(rules, str) else rules))
        vars(body)["case"] = Case(
            name, name, body.__module__, summary, known, roles_of(roles), tour
        )
        return body

    return declare


def cases_in(names: Mapping[str, object]) -> list[Case]:
    """Those that a module defines, and not those that it imports."""
    functions = [value for value in names.values() if inspect.isfunction(value)]
    found = [vars(function).get("case") for function in functions]
    return [each for each in dict.fromkeys(found) if each and each.module == names["__name__"]]


@cache
def all_cases() -> list[Case]:
    modules = [
        f"{package}.{module.name}"
        for package in _CASE_PACKAGES
        for module in pkgutil.iter_modules(importlib.import_module(package).__path__)
    ]
    return [
        each for name in sorted(modules) for each in cases_in(vars(importlib.import_module(name)))
    ]
