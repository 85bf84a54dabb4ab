"""Reads a description and its file lists, and says all that is wrong with it at once."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any

from ualink.binding.description import FORMAT, Description
from ualink.binding.errors import DescriptionError, refusal
from ualink.binding.file_lists import (
    LIST_SUFFIXES,
    FileListReader,
    Sources,
    existing_files,
    expand_variables,
    located,
)
from ualink.binding.problems import contradictions, wants_of_a_run
from ualink.binding.toml_files import read_toml, validated

Tell = Callable[[str], None]


def load_description(
    path: Path | str, variant: str | None = None, *, tell: Tell = lambda text: None
) -> Description:
    """A variant's keys replace or extend the design's. `tell` hears of what is passed over.

    In the result, paths are absolute, and what the file lists name has joined the other keys.
    """
    path = Path(path)
    problems: list[str] = []
    description = with_files_found(_chosen(path, variant), path.parent, problems, tell)
    if not (description.sources or description.library_dirs or problems):
        problems.append("sources: name at least one, here or through file_lists")
    if problems := [*problems, *contradictions(description), *wants_of_a_run(description)]:
        raise refusal(path, problems)
    return description


def load_declarations(path: Path | str, variant: str | None = None) -> Description:
    """For one who only watches the design, and so needs none of the files that it names."""
    description = _chosen(Path(path), variant)
    if problems := [*contradictions(description)]:
        raise refusal(Path(path), problems)
    return description


def _chosen(path: Path, variant: str | None) -> Description:
    table = read_toml(path, FORMAT)
    description = _validated(table, path)
    for name, keys in description.variants.items():
        varied = _validated(_merged(table, keys), path, f"variants.{name}.")
        description = varied if name == variant else description
    if variant is not None and variant not in description.variants:
        known = ", ".join(description.variants) or "none"
        raise DescriptionError(f"{path}: no variant {variant!r}; it has {known}")
    return description


def _validated(table: dict[str, Any], path: Path, within: str = "") -> Description:
    if isinstance(table.get("ties"), dict):
        table = table | {"ties": dict(_undotted(table["ties"]))}
    return validated(Description, table, path, within)


def _undotted(table: dict[str, Any]) -> Iterator[tuple[str, Any]]:
    """TOML reads the bare key `config.enable` as a table within a table."""
    pending = list(table.items())
    for key, value in pending:
        if isinstance(value, dict):
            pending += [(f"{key}.{member}", inner) for member, inner in value.items()]
        else:
            yield key, value


def _merged(table: dict[str, Any], changes: dict[str, Any], depth: int = 3) -> dict[str, Any]:
    merged = table | changes
    for key, value in changes.items():
        if depth and isinstance(value, dict) and isinstance(table.get(key), dict):
            merged[key] = _merged(table[key], value, depth - 1)
    return merged


def with_files_found(
    design: Description, folder: Path, problems: list[str], tell: Tell
) -> Description:
    @contextmanager
    def noting_problems() -> Iterator[None]:
        try:
            yield
        except DescriptionError as error:
            problems.append(str(error))

    def files(key: str, *names: Path | None) -> list[Path]:
        found = []
        for name in filter(None, names):
            with noting_problems():
                found += existing_files(expand_variables(str(name), key), folder, key)
        return found

    def folders(key: str, *names: Path) -> list[Path]:
        found = []
        for name in names:
            with noting_problems():
                found.append(located(expand_variables(str(name), key), folder))
                if not found[-1].is_dir():
                    raise DescriptionError(f"{key}: there is no folder {found[-1]}")
        return found

    listed = Sources(
        include_dirs=folders("include_dirs", *design.include_dirs),
        library_dirs=folders("library_dirs", *design.library_dirs),
        library_files=files("library_files", *design.library_files),
        library_extensions=[*design.library_extensions],
    )
    reader, lists = FileListReader(listed, tell), files("file_lists", *design.file_lists)
    working_dir = next(iter(folders("working_dir", *filter(None, [design.working_dir]))), None)
    for file in [*lists, *files("sources", *design.sources)]:
        with noting_problems():
            if file in lists or file.suffix.lower() in LIST_SUFFIXES:
                reader.read(file, working_dir)
            else:
                listed.files.append(file)
    problems += [
        f"{file}: VHDL cannot be bound" for file in listed.files if file.suffix in (".vhd", ".vhdl")
    ]
    for name in design.data_files:
        if name.is_absolute() or ".." in name.parts or not (folder / name).is_file():
            problems.append(f"data_files: {name} is no file in or below the description's folder")
    profile = design.security.profile
    if profile.lower().endswith(".py"):
        profile = str(next(iter(files("security.profile", Path(profile))), ""))
    return replace(
        design,
        security=replace(design.security, profile=profile),
        file_lists=tuple(lists),
        working_dir=working_dir,
        sources=tuple(dict.fromkeys(listed.files)),
        include_dirs=tuple(dict.fromkeys([*listed.include_dirs, folder.resolve()])),
        library_dirs=tuple(dict.fromkeys(listed.library_dirs)),
        library_files=tuple(dict.fromkeys(listed.library_files)),
        library_extensions=tuple(dict.fromkeys(listed.library_extensions)),
        defines={**listed.defines, **design.defines},
        parameters={**listed.parameters, **design.parameters},
        hooks=next(iter(files("hooks", design.hooks)), design.hooks),
        bugs=next(iter(files("bugs", design.bugs)), None),
        cases=tuple(files("cases", *design.cases)),
        waivers=tuple(files("waivers", *design.waivers)),
        equivalents=tuple(files("equivalents", *design.equivalents)),
    )
