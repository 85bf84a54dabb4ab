"""Runs a user's Python files, and gathers their cases, checks and rules."""

import inspect
from collections.abc import Awaitable, Callable, Iterable
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, TypeVar

from ualink.binding import DescriptionError, Role
from ualink.conformance.case import Case, cases_in, roles_of
from ualink.protocol import UsageError
from ualink.protocol.python_files import run_file
from ualink.protocol.rules import Rule
from ualink.protocol.rules.registry import collecting_rules
from ualink.protocol.upli import Transaction

Check = Callable[[Any, Transaction], None]
_Check = TypeVar("_Check", bound=Check)


def check(*, roles: Iterable[Role | str] = Role) -> Callable[[_Check], _Check]:
    """Declare a function that every case calls with its bench, and each transaction as it ends."""

    def declare(body: _Check) -> _Check:
        if inspect.iscoroutinefunction(body):
            raise UsageError(f"the check {body.__name__} takes no time, so it cannot be async")
        try:
            inspect.signature(body).bind(None, None)
        except TypeError:
            raise UsageError(f"the check {body.__name__} must take (bench, transaction)") from None
        vars(body)["checked_roles"] = roles_of(roles)
        return body

    return declare


@dataclass
class Additions:
    """What a design's owner adds to the suite. A case is named after its file, too."""

    cases: list[Case] = field(default_factory=list)
    bodies: dict[str, Callable[[Any], Awaitable[None]]] = field(default_factory=dict)
    checks: list[Check] = field(default_factory=list)
    rules: dict[str, Rule] = field(default_factory=dict)


def load_additions(files: Iterable[Path], role: Role) -> Additions:
    additions = Additions()
    for path in dict.fromkeys(files):
        with collecting_rules() as rules:
            names = run_file(path, DescriptionError)
        cases = cases_in(names)
        checks = [
            each
            for each in names.values()
            if inspect.isfunction(each) and "checked_roles" in vars(each)
        ]
        if not (cases or checks or rules):
            raise DescriptionError(f"{path}: it defines no case, check or rule")
        for each in cases:
            name = f"{path.stem}.{each.function}"
            if name in additions.bodies:
                raise DescriptionError(f"{path}: another file of this name has the case {name}")
            additions.cases.append(replace(each, name=name))
            additions.bodies[name] = names[each.function]
        additions.checks += [each for each in checks if role.is_among(vars(each)["checked_roles"])]
        additions.rules |= {rule.id: rule for rule in rules}
    return additions
