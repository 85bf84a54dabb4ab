"""Mutants that are set aside, each with the reason why its behaviour is still legal."""

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from ualink.binding import DescriptionError
from ualink.binding.toml_files import Table, read_toml, validated


@dataclass(frozen=True)
class Equivalent(Table):
    id: str
    reason: str
    checked_by: str = ""
    """The second reader, who held the reason against the specification. It needs one to count."""
    what: str = ""
    """The mutant in words, for whoever reads the file."""


@dataclass(frozen=True)
class EquivalentsFile(Table):
    format: Literal[1]
    mutant: tuple[Equivalent, ...] = ()


def load_equivalents(files: Iterable[Path]) -> dict[str, Equivalent]:
    found: dict[str, Equivalent] = {}
    for file in files:
        for each in validated(EquivalentsFile, read_toml(file, newest_format=1), file).mutant:
            if (key := each.id.strip().lower()) in found:
                raise DescriptionError(f"{file}: the mutant {each.id} is set aside twice")
            if not each.reason.strip():
                raise DescriptionError(f"{file}: the mutant {each.id} has no reason")
            found[key] = each
    return found
