"""Joins the catalogues, which say what the rules are, with `judges/`, which says who checks."""

import csv
import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from types import MappingProxyType
from typing import NamedTuple

from ualink.protocol.errors import UalinkError, UsageError, nearest

_FOLDER = Path(__file__).parent
_BASIS_BY_CATALOGUE = dict.fromkeys(("upli", "ras", "tl", "dl", "phy", "sec", "switch"), "spec")
_BASIS_BY_CATALOGUE["reduction"] = "extension"

_CHAPTERS = {
    1: "Introduction",
    2: "UPLI",
    3: "RAS",
    4: "Reset and connection",
    5: "Transaction layer",
    6: "Data link",
    7: "Physical layer",
    8: "Manageability",
    9: "Security",
    10: "Switch",
}

_CHAPTER_BY_PREFIX = dict(
    zip(("UPLI", "RAS", "CONN", "TL", "DL", "PHY", "MGMT", "SEC", "SW"), range(2, 11), strict=True)
)

_EXTENSION_CHAPTER = 90, "Reduction (extension)"
_USERS_CHAPTER = 99, "Your rules"
_RESERVED_PREFIXES = (*_CHAPTER_BY_PREFIX, "RED", "UAL")

_WHY_UNCHECKED = {
    "none": "No simulation or capture can show it.",
    "mgmt": "It is seen only through management, and the suite has no check there.",
    "reduction": "The suite has no check for it.",
}


class UnknownRuleError(UalinkError):
    pass


class Rule(NamedTuple):
    id: str
    section: str
    level: str
    """`shall` or `should`."""
    seen_at: str
    text: str
    basis: str
    """`spec`; `extension` for what is ours and never counts in a UALink 1.0 verdict; or `user`."""
    judge: str
    """`checker`, `scoreboard`, `case` or `validator`. Empty if the rule is unchecked."""
    roles: tuple[str, ...]
    """The roles of design on which a live run judges it."""
    alias_of: str
    """The rule that says the same, and under which a violation is reported."""
    note: str
    """Why it is unchecked, or why no live run judges it."""

    @property
    def checked(self) -> bool:
        return bool(self.judge)

    @property
    def sections(self) -> list[str]:
        return [part.strip() for part in self.section.split(",")]

    def cites(self, section: str) -> bool:
        """That section or one within it, typed as in `2.7`, `2.7.` or `§2.7`."""
        return any(f"{each}.".startswith(f"{section.strip('§. ')}.") for each in self.sections)

    @property
    def where_judged(self) -> str:
        """A sentence for whoever has a design on which it is not."""
        on_roles = f"It is judged on a design of role {' or '.join(self.roles)}."
        return on_roles if self.roles else self.note

    @property
    def chapter(self) -> tuple[int, str]:
        """That of its prefix. A UPLI rule may cite the introduction alone."""
        if self.basis == "user":
            return _USERS_CHAPTER
        if self.basis == "extension":
            return _EXTENSION_CHAPTER
        number = _CHAPTER_BY_PREFIX[self.id.split(".")[0]]
        if number == 2 and all(each.startswith("1.") for each in self.sections):
            number = 1
        return number, _CHAPTERS[number]


def _rows(name: str) -> Iterator[dict[str, str]]:
    with (_FOLDER / f"{name}.tsv").open(encoding="utf-8", newline="") as table:
        yield from csv.DictReader(table, delimiter="\t", quoting=csv.QUOTE_NONE, restval="")


@cache
def all_rules() -> Mapping[str, Rule]:
    judges = {row["id"]: row for name in _BASIS_BY_CATALOGUE for row in _rows(f"judges/{name}")}
    rules = {}
    for catalogue, basis in _BASIS_BY_CATALOGUE.items():
        for row in _rows(catalogue):
            own = judges.get(row["id"], {})
            alias_of = own.get("alias_of", "")
            judged = judges[alias_of] if alias_of else own
            judge, note = judged.get("judge", ""), own.get("note", "")
            if not judge and not note:
                place = row["seen_at"].removesuffix("-active")
                in_layer = catalogue in _WHY_UNCHECKED and place != "none"
                note = _WHY_UNCHECKED[catalogue if in_layer else place]
            rules[row["id"]] = Rule(
                row["id"],
                row["section"],
                row["level"],
                row["seen_at"],
                row["rule"],
                basis,
                judge,
                tuple(judged.get("roles", "").split()),
                alias_of,
                note,
            )
    return MappingProxyType(rules)


_users_rules: dict[str, Rule] = {}
_collectors: list[list[Rule]] = []


def define_rule(rule_id: str, text: str, *, level: str = "shall", section: str = "") -> str:
    """Add a rule of your own, for your cases and checks to judge. Returns its id."""
    form = re.fullmatch(r"([A-Za-z]\w*)\.[\w.-]+", rule_id)
    if not form or form[1].upper() in _RESERVED_PREFIXES:
        taken = ", ".join(_RESERVED_PREFIXES)
        raise UsageError(f"{rule_id!r} is not like ACME.my-rule, with a prefix other than {taken}")
    if level not in ("shall", "should"):
        raise UsageError(f'the level of {rule_id} is "shall" or "should", not {level!r}')
    roles = tuple(dict.fromkeys(role for known in all_rules().values() for role in known.roles))
    defined = Rule(rule_id, section or "yours", level, "upli", text, "user", "case", roles, "", "")
    _users_rules[rule_id] = defined
    for collector in _collectors:
        collector.append(defined)
    return rule_id


@contextmanager
def collecting_rules() -> Iterator[list[Rule]]:
    """Gives a list, which gains each rule that is defined meanwhile."""
    _collectors.append([])
    try:
        yield _collectors[-1]
    finally:
        _collectors.pop()


def rule(rule_id: str) -> Rule:
    try:
        return _users_rules.get(rule_id) or all_rules()[rule_id]
    except KeyError:
        near = nearest(rule_id, (*all_rules(), *_users_rules))
        hint = f" Did you mean {near}?" if near else ""
        raise UnknownRuleError(f"There is no rule {rule_id!r}.{hint}") from None
