"""A design as the user named it, checked against its RTL and ready to build."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path

from ualink import rtl_models
from ualink.binding import Description, DescriptionError, load_description
from ualink.binding.elaboration import TopModule, elaborate
from ualink.binding.loading import IDENTIFIER
from ualink.binding.wiring import Wiring, wire
from ualink.conformance.bugs import Bug, load_bugs


@dataclass(frozen=True)
class Design:
    name: str
    arguments: tuple[str, ...]
    """What names this very design on the command line."""
    description: Description
    top: TopModule
    wiring: Wiring
    bug: Bug | None = None


def description_path(name: str) -> Path:
    if name in rtl_models.DESCRIPTIONS:
        return rtl_models.DESCRIPTIONS[name]
    if not name.lower().endswith(".toml"):
        known = ", ".join(rtl_models.DESCRIPTIONS)
        raise DescriptionError(f"{name!r} is neither a .toml description nor one of: {known}")
    return Path(name)


def open_design(
    name: str,
    variant: str | None = None,
    defines: Mapping[str, str] | None = None,
    bug_name: str | None = None,
) -> Design:
    path, defines = description_path(name), defines or {}
    description = load_description(path, variant)
    if wrong := [macro for macro in defines if not IDENTIFIER.fullmatch(macro)]:
        raise DescriptionError(f"--define: {wrong[0]!r} is not a SystemVerilog identifier")
    description = replace(description, defines={**description.defines, **defines})
    arguments = [name, *["--variant", variant] * bool(variant)]
    for macro, value in defines.items():
        arguments += ["--define", f"{macro}={value}"]
    bug = None
    if bug_name is not None:
        bugs = {bug.name: bug for bug in load_bugs(description)}
        if bug_name not in bugs:
            known = ", ".join(bugs) or "none"
            raise DescriptionError(f"{name} has no planted bug {bug_name!r}; it has: {known}")
        bug = bugs[bug_name]
        arguments += ["--bug", bug_name]
    try:
        top = elaborate(description)
        wiring = wire(description, top)
    except DescriptionError as error:
        raise DescriptionError(f"{path}: {error}") from None
    label = name.removesuffix(".toml") + (f":{variant}" if variant else "")
    return Design(label, tuple(map(str, arguments)), description, top, wiring, bug)
