"""A design as the user named it, checked against its RTL and ready to build."""

import shlex
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, ClassVar, get_args

from ualink import rtl_models
from ualink.binding import Description, DescriptionError, load_description
from ualink.binding.description import SimulatorName
from ualink.binding.elaboration import elaborate
from ualink.binding.errors import suggestion
from ualink.binding.file_lists import existing_files
from ualink.binding.literals import IDENTIFIER, parameter_value
from ualink.binding.loading import Tell
from ualink.binding.ports import TopModule
from ualink.binding.suspects import Suspect, suspects
from ualink.binding.wiring import Wiring, wire
from ualink.conformance.bugs import Bug, load_bugs
from ualink.conformance.case import Case, all_cases
from ualink.conformance.mutation.mutants import Mutant, Population
from ualink.conformance.simulation.hooks import check_hooks
from ualink.conformance.user_files import load_additions
from ualink.conformance.waivers import Waiver, load_waivers
from ualink.protocol.rules import Rule, all_rules

_NOTICES_SHOWN = 8


@dataclass(frozen=True)
class Choices:
    """What the command line adds to a description."""

    variant: str | None = None
    defines: Mapping[str, str] = field(default_factory=dict)
    bug: str | None = None
    simulator: str | None = None
    cases: Sequence[str] = ()
    waivers: Sequence[str] = ()
    parameters: Mapping[str, str] = field(default_factory=dict)
    mutant: str | None = None
    equivalents: Sequence[str] = ()
    """They change no run of a case, so they are not among the `words`."""

    @property
    def words(self) -> list[str]:
        options = [
            ("--variant", self.variant),
            ("--bug", self.bug),
            ("--mutant", self.mutant),
            ("--simulator", self.simulator),
        ]
        options += [("--define", f"{macro}={value}") for macro, value in self.defines.items()]
        options += [("--parameter", f"{name}={value}") for name, value in self.parameters.items()]
        options += [("--cases", file) for file in self.cases]
        options += [("--waivers", file) for file in self.waivers]
        return [word for option, value in options if value is not None for word in (option, value)]


@dataclass(frozen=True, eq=False)
class Design:
    name: str
    given: str
    """Its name or path, as on the command line."""
    choices: Choices
    folder: Path
    """Of its description."""
    description: Description
    top: TopModule
    wiring: Wiring
    suspects: list[Suspect]
    cases: list[Case]
    """All for its role, with its owner's."""
    rules: Mapping[str, Rule]
    """The registry's, with its owner's."""
    waivers: list[Waiver]
    bug: Bug | None
    mutant: Mutant | None
    is_soaked: ClassVar[bool] = False

    @property
    def arguments(self) -> tuple[str, ...]:
        """What names this very design on the command line."""
        return self.given, *self.choices.words

    def as_variant(self, variant: str) -> "Design":
        return open_design(self.given, replace(self.choices, variant=variant))

    def command(self, *words: str) -> str:
        return shlex.join(["ualink", "conform", *self.arguments, *words])

    @property
    def is_ours(self) -> bool:
        return self.given in rtl_models.DESCRIPTIONS


def description_path(name: str) -> Path:
    if name in rtl_models.DESCRIPTIONS:
        return rtl_models.DESCRIPTIONS[name]
    if not name.lower().endswith(".toml"):
        known = ", ".join(rtl_models.DESCRIPTIONS)
        raise DescriptionError(f"{name!r} is neither a .toml description nor one of: {known}")
    return Path(name)


def open_design(
    name: str, choices: Choices | None = None, tell: Tell = lambda text: None
) -> Design:
    path, choices = description_path(name), choices or Choices()
    description = _with_choices(load_description(path, choices.variant, tell=tell), choices)
    try:
        top = elaborate(description)
        wiring = wire(description, top)
    except DescriptionError as error:
        raise DescriptionError(f"{path}: {error}") from None
    if description.simulator == "icarus" and any(port.interface for port in top.ports):
        raise DescriptionError(
            f"{path}: Icarus has no interface ports; use Verilator for {top.name}"
        )
    doubted = suspects(description, top, wiring)
    contrary = [str(each) for each in doubted if each.against]
    for notice in [*contrary[:_NOTICES_SHOWN], *_unused_macros(choices.defines, top)]:
        tell(f"{path}: {notice}")
    check_hooks(description, tell)
    additions = load_additions(description.cases, description.role)
    rules = {**all_rules(), **additions.rules}
    return Design(
        name.removesuffix(".toml")
        + (f":{choices.variant}" if choices.variant else "")
        + (f" with mutant {choices.mutant}" if choices.mutant else ""),
        name,
        choices,
        path.parent.resolve(),
        description,
        top,
        wiring,
        doubted,
        [
            case
            for case in (*all_cases(), *additions.cases)
            if description.role.is_among(case.roles)
        ],
        rules,
        [
            w
            for file in description.waivers
            for w in load_waivers(file, rules.values(), choices.variant, description.variants)
        ],
        None if choices.bug is None else _bug(name, description, choices.bug),
        None if choices.mutant is None else Population(description).named(choices.mutant),
    )


def _unused_macros(macros: Iterable[str], top: TopModule) -> list[str]:
    unused = set(macros)
    for file in top.files if unused else ():
        unused -= set(IDENTIFIER.findall(file.read_text("utf-8", "replace")))
    return [f"no source mentions the macro {macro}" for macro in sorted(unused)]


def _with_choices(description: Description, choices: Choices) -> Description:
    if wrong := [n for n in (*choices.defines, *choices.parameters) if not IDENTIFIER.fullmatch(n)]:
        raise DescriptionError(f"{wrong[0]!r} is not a SystemVerilog identifier")
    simulator: Any = (choices.simulator or description.simulator).lower()
    if simulator not in (known := get_args(SimulatorName)):
        raise DescriptionError(f"--simulator: {simulator!r} is none of {', '.join(known)}")

    def files(key: str) -> tuple[Path, ...]:
        added = [
            f for name in getattr(choices, key) for f in existing_files(name, Path(), f"--{key}")
        ]
        return tuple(dict.fromkeys([*getattr(description, key), *added]))

    return replace(
        description,
        defines={**description.defines, **choices.defines},
        parameters=description.parameters
        | {k: parameter_value(v) for k, v in choices.parameters.items()},
        simulator=simulator,
        cases=files("cases"),
        waivers=files("waivers"),
        equivalents=files("equivalents"),
    )


def _bug(name: str, description: Description, wanted: str) -> Bug:
    bugs = {bug.name: bug for bug in load_bugs(description)}
    if wanted not in bugs:
        hint = suggestion(wanted, bugs) or f"; it has: {', '.join(bugs) or 'none'}"
        raise DescriptionError(f"{name} has no planted bug {wanted!r}{hint}")
    return bugs[wanted]
