"""Writes a first description for some RTL, and a hooks file if its role needs one."""

import os
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from ualink.binding.description import Description, MemoryWindow
from ualink.binding.draft import Draft
from ualink.binding.drafting import draft_description
from ualink.binding.elaboration import elaborate
from ualink.binding.errors import DescriptionError
from ualink.binding.hook_templates import TEMPLATES
from ualink.binding.literals import IDENTIFIER
from ualink.binding.loading import Tell, with_files_found
from ualink.binding.matching import guess_interface_types
from ualink.binding.problems import memory_problems


def write_draft(
    given: Description, memory: Sequence[tuple[int, int]], out: Path, *, force: bool, tell: Tell
) -> Draft:
    """Paths in `given` are relative to the current folder. A hooks file is never replaced."""
    if out.suffix.lower() != ".toml":
        raise DescriptionError(f"{out}: a description's name ends in .toml")
    if os.path.lexists(out) and not force:
        raise DescriptionError(f"{out} exists. Name another file, or replace it with --force.")
    names = (given.top, *given.defines, *given.parameters)
    problems = [
        f"{n!r} is not a SystemVerilog identifier" for n in names if not IDENTIFIER.fullmatch(n)
    ]
    windows = tuple(MemoryWindow(*window) for window in memory)
    problems += memory_problems(replace(given, memory=windows)) if memory else ()
    found = with_files_found(given, Path(), problems, tell)
    if problems:
        raise DescriptionError("\n".join(problems))
    top = elaborate(found)
    if types := guess_interface_types(top):
        given = replace(given, interface_parameters=types)
        top = elaborate(replace(found, interface_parameters=types))
    if top.syntax_errors:
        tell(f"{top.syntax_errors}\nThe draft is of the ports as far as they could be read.")
    for port in top.ports:
        if port.unusable:
            tell(f"The port {port.name} {port.unusable}, so it is left open.")
    folder = out.parent.resolve()

    def from_folder(paths: Sequence[Path]) -> tuple[Path, ...]:
        return tuple(Path(os.path.relpath(path.resolve(), folder)) for path in paths)

    hooks = out.with_name(f"{out.stem}_hooks.py") if given.role in TEMPLATES else None
    written = replace(
        given,
        file_lists=from_folder(given.file_lists),
        sources=from_folder(given.sources),
        include_dirs=from_folder(given.include_dirs),
        working_dir=given.working_dir and from_folder([given.working_dir])[0],
        hooks=hooks and Path(hooks.name),
    )
    draft = draft_description(written, top, memory)
    if draft.better_role:
        tell(f"The directions of its ports suggest --role {draft.better_role}.")
    folder.mkdir(parents=True, exist_ok=True)
    out.write_text(draft.text, encoding="utf-8")
    if hooks and not os.path.lexists(hooks):
        hooks.write_text(TEMPLATES[given.role], encoding="utf-8")
        tell(f"Wrote {hooks}. Its methods are yours to fill in.")
    return draft
