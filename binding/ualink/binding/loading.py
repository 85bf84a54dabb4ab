"""Reads a description from TOML, and says all that is wrong with it at once."""

import re
import tomllib
from collections.abc import Iterator
from dataclasses import replace
from itertools import pairwise
from pathlib import Path
from typing import Any, TypeVar

from ualink.binding.description import FORMAT, OPERATIONS, Description, DescriptionError, Role
from ualink.protocol.upli.encodings import ADDRESS_BITS, ID_BITS, REGION_BYTES

_Table = TypeVar("_Table")

MAX_FILE_BYTES = 1 << 20
MAX_STATIONS = 256
IDENTIFIER = re.compile(r"[A-Za-z_][A-Za-z0-9_]*")


def read_toml(path: Path) -> dict[str, Any]:
    try:
        if path.stat().st_size > MAX_FILE_BYTES:
            raise DescriptionError(f"{path}: larger than the limit of 1 MiB")
        return tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except OSError as error:
        raise DescriptionError(f"{path}: {error.strerror}") from None
    except UnicodeDecodeError:
        raise DescriptionError(f"{path}: not UTF-8, which TOML must be; save it so") from None
    except RecursionError:
        raise DescriptionError(f"{path}: arrays or tables are nested too deeply") from None
    except ValueError as error:
        raise DescriptionError(f"{path}: not valid TOML: {error}") from None


def validated(kind: type[_Table], table: dict[str, Any], path: Path) -> _Table:
    from pydantic import TypeAdapter, ValidationError

    try:
        return TypeAdapter(kind).validate_python(table)
    except ValidationError as error:
        plain = {"unexpected_keyword_argument": "unknown key", "missing": "this key is required"}
        problems = [
            f"{'.'.join(map(str, problem['loc']))}: {plain.get(problem['type'], problem['msg'])}"
            for problem in error.errors()
        ]
        raise _refusal(path, problems) from None


def load_description(path: Path | str, variant: str | None = None) -> Description:
    """Paths in the file are relative to it. A variant's keys replace or extend the design's."""
    path = Path(path)
    table = read_toml(path)
    version = table.get("format")
    if isinstance(version, int) and version > FORMAT:
        raise DescriptionError(
            f"{path}: format {version} needs a newer ualink; this reads {FORMAT}"
        )
    description = validated(Description, table, path)
    if variant is not None:
        if variant not in description.variants:
            known = ", ".join(description.variants) or "none"
            raise DescriptionError(f"{path}: no variant {variant!r}; it has {known}")
        for key, value in description.variants[variant].items():
            both_tables = isinstance(value, dict) and isinstance(table.get(key), dict)
            table[key] = {**table[key], **value} if both_tables else value
        description = validated(Description, table, path)
    folder = path.parent
    description = replace(
        description,
        sources=tuple((folder / source).resolve() for source in description.sources),
        include_dirs=tuple((folder / include).resolve() for include in description.include_dirs),
        hooks=description.hooks and (folder / description.hooks).resolve(),
        bugs=description.bugs and (folder / description.bugs).resolve(),
    )
    if problems := [*_missing_files(description), *_contradictions(description)]:
        raise _refusal(path, problems)
    return description


def _refusal(path: Path, problems: list[str]) -> DescriptionError:
    return DescriptionError("\n".join(f"{path}: {problem}" for problem in problems))


def _missing_files(design: Description) -> Iterator[str]:
    named = [*[("sources", file) for file in design.sources], ("hooks", design.hooks)]
    for key, file in [*named, ("bugs", design.bugs)]:
        if file and not file.is_file():
            yield f"{key}: there is no file {file}"
    for folder in design.include_dirs:
        if not folder.is_dir():
            yield f"include_dirs: there is no folder {folder}"


def _contradictions(design: Description) -> Iterator[str]:
    for name in (design.top, *design.parameters, *design.defines):
        if not IDENTIFIER.fullmatch(name):
            yield f"{name!r} is not a SystemVerilog identifier"
    for key in ("sources", "bifurcations"):
        if not getattr(design, key):
            yield f"{key}: name at least one"
    is_switch = design.role is Role.SWITCH_CORE
    ranges = {
        "reset_cycles": (design.reset_cycles, 1, 100_000),
        "accelerator_id": (design.accelerator_id or 0, 0, (1 << ID_BITS) - 1),
        "single_copy_atomic_bytes": (design.single_copy_atomic_bytes, 0, REGION_BYTES),
        "max_transfer_bytes": (design.max_transfer_bytes, REGION_BYTES, 1 << 16),
        "stations": (design.stations, *((2, MAX_STATIONS) if is_switch else (1, 1))),
        "table_entries": (design.table_entries, min(4 * design.stations, 1024), 1 << ID_BITS),
        "limits.stall_cycles": (design.limits.stall_cycles, 500, 1_000_000),
        "limits.hang_seconds": (design.limits.hang_seconds, 1, 86_400),
        "limits.watchdog_slack_cycles": (design.limits.watchdog_slack_cycles, 0, 100_000),
        "limits.passed_over": (design.limits.passed_over, 16, 1000),
    }
    for key, (value, least, most) in ranges.items():
        if not least <= value <= most:
            yield f"{key}: {value} is outside {least} to {most}"
    for op_type, name in (design.atomics or {}).items():
        if op_type not in range(32):
            yield f"atomics: OpType {op_type} is outside 0 to 31"
        if name not in OPERATIONS:
            yield f"atomics.{op_type}: {name!r} is none of {', '.join(OPERATIONS)}"
    yield from _memory_problems(design)
    if design.role is not Role.COMPLETER and design.hooks is None:
        job = "program routes" if is_switch else "start traffic"
        yield f"hooks: a design of role {design.role} needs a hooks file, to {job}"


def _memory_problems(design: Description) -> Iterator[str]:
    for window in design.memory:
        if window.base % REGION_BYTES or window.size % REGION_BYTES or window.size <= 0:
            yield f"memory: the window at {window.base:#x} must start and end on multiples of 256"
        if not 0 <= window.base <= (1 << ADDRESS_BITS) - window.size:
            yield f"memory: the window at {window.base:#x} leaves the 57-bit address space"
    for low, high in pairwise(sorted(design.memory, key=lambda window: window.base)):
        if low.base + low.size > high.base:
            yield f"memory: the windows at {low.base:#x} and {high.base:#x} overlap"
    usable = any(window.status == "okay" and window.size >= 4096 for window in design.memory)
    if design.role is Role.COMPLETER and not usable:
        yield "memory: a completer needs a [[memory]] window of 4096 bytes or more to test in"
