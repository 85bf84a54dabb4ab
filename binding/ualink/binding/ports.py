"""A module's ports, as the packed signals that can be bound."""

from dataclasses import dataclass, field
from pathlib import Path


@dataclass(frozen=True)
class Terminal:
    """One packed value: a port, a member of an interface, or an element of an unpacked array."""

    path: str
    net: str
    """What it is called in a module that instantiates the design."""
    bits: int
    is_input: bool | None
    """None for a member of an interface that has no modport."""
    ours_to_drive: bool
    """False where an interface may drive the member itself."""


@dataclass(frozen=True)
class Slice:
    """A whole terminal, or a member or an element at any depth within it."""

    path: str
    terminal: Terminal
    lsb: int
    bits: int
    left: int
    right: int
    """Its declared range."""


@dataclass
class Port:
    name: str
    net: str
    bits: int = 0
    dimensions: str = ""
    """Its unpacked ones."""
    interface: str = ""
    pins: dict[str, Terminal] = field(default_factory=dict)
    """The inputs of the interface itself, such as its clock."""
    type_parameters: list[str] = field(default_factory=list)
    """Of the interface."""
    unusable: str = ""
    """Why it is left unconnected."""


@dataclass(frozen=True)
class TopModule:
    name: str
    ports: list[Port]
    slices: dict[str, Slice]
    """By path: every signal that can be bound, and its members and elements at any depth."""
    parameters: dict[str, int]
    files: list[Path]
    """Every file that was read, included ones too."""
    libraries: list[Path]
    """The files that were found in library folders."""
    package_types: list[str]
    """As package::name."""
    syntax_errors: str
    """The simulator may read what slang cannot, so these count only if something else is amiss."""
