"""Planted bugs: small edits kept outside the RTL, all woven into one build.

An edit swaps one expression for another while its bug is the one chosen at run time.
"""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from ualink.binding import Description, DescriptionError
from ualink.binding.toml_files import Table, read_toml, validated
from ualink.conformance.weaving import Swap, woven
from ualink.protocol.rules import rule

_OPEN, _CLOSE = "<|", "|>"


@dataclass(frozen=True)
class Edit(Table):
    file: str
    at: str = ""
    """Text that occurs once in the file, with the expression to swap between <| and |>."""
    to: str = ""
    add: str = ""
    """Module items that `to` needs. They go before `endmodule`, and must be harmless alone."""


@dataclass(frozen=True)
class Bug(Table):
    name: str
    summary: str
    rule: str
    """The rule that it breaks."""
    case: str
    """A case that catches it."""
    edits: tuple[Edit, ...]
    variant: str | None = None
    """Of the design, if the rule binds only that."""


@dataclass(frozen=True)
class _BugFile(Table):
    format: Literal[1]
    bug: tuple[Bug, ...]


def load_bugs(design: Description) -> list[Bug]:
    if design.bugs is None:
        return []
    bugs = validated(_BugFile, read_toml(design.bugs, newest_format=1), design.bugs).bug
    names = [bug.name for bug in bugs]
    for bug in bugs:
        rule(bug.rule)
        if names.count(bug.name) > 1:
            raise DescriptionError(f"{design.bugs}: two bugs are named {bug.name}")
    return list(bugs)


def weave(design: Description, bugs: Sequence[Bug]) -> dict[Path, str]:
    """The text of each edited source. A bug's number is its place in the list, from 1."""
    swaps: dict[Path, list[Swap]] = defaultdict(list)
    additions: dict[Path, str] = defaultdict(str)
    for number, bug in enumerate(bugs, 1):
        for edit in bug.edits:
            file, text, start, end = marked(design, bug, edit)
            if any(a < start < b < end or start < a < end < b for a, b, *_ in swaps[file]):
                problem = f"{text[start:end]!r} partly overlaps another bug's expression"
                raise _refusal(design, bug, problem)
            swaps[file] += [Swap(start, end, number, edit.to)] * bool(edit.at)
            additions[file] += f"{edit.add}\n" * bool(edit.add)
    texts = {file: woven(file.read_text("utf-8"), each) for file, each in swaps.items()}
    parts = {file: text.rpartition("endmodule") for file, text in texts.items()}
    return {file: head + additions[file] + end + tail for file, (head, end, tail) in parts.items()}


def marked(design: Description, bug: Bug, edit: Edit) -> tuple[Path, str, int, int]:
    """The edit's file, its text, and the start and end of what is swapped."""
    files = [source for source in design.sources if source.name == edit.file]
    if len(files) != 1:
        raise _refusal(design, bug, f"{len(files)} sources are named {edit.file}")
    text = files[0].read_text(encoding="utf-8")
    if not edit.at and edit.add:
        return files[0], text, 0, 0
    before, _, rest = edit.at.partition(_OPEN)
    expression, closed, after = rest.partition(_CLOSE)
    if not closed or not edit.to:
        raise _refusal(design, bug, f"an edit needs `to`, and {_OPEN}...{_CLOSE} in `at`")
    original = before + expression + after
    if (count := text.count(original)) != 1:
        raise _refusal(design, bug, f"{edit.file} has {original!r} {count} times, not once")
    start = text.index(original) + len(before)
    return files[0], text, start, start + len(expression)


def _refusal(design: Description, bug: Bug, problem: str) -> DescriptionError:
    return DescriptionError(f"{design.bugs}: bug {bug.name}: {problem}")
