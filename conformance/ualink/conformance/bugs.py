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
from ualink.protocol.rules import rule

PLUSARG = "ualink_bug"
SELECTOR_PACKAGE = f"""package ualink_bug_pkg;
  function automatic int unsigned from_plusarg();
    int unsigned number = 0;
    void'($value$plusargs("{PLUSARG}=%d", number));
    return number;
  endfunction
  int unsigned chosen = from_plusarg();
endpackage
"""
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


_Span = tuple[int, int]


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
    by_file: dict[Path, list[tuple[int, Bug, Edit]]] = defaultdict(list)
    for number, bug in enumerate(bugs, 1):
        for edit in bug.edits:
            files = [source for source in design.sources if source.name == edit.file]
            if len(files) != 1:
                raise _refusal(design, bug, f"{len(files)} sources are named {edit.file}")
            by_file[files[0]].append((number, bug, edit))
    return {file: _weave_file(design, file, edits) for file, edits in by_file.items()}


def _weave_file(design: Description, file: Path, edits: list[tuple[int, Bug, Edit]]) -> str:
    text = file.read_text(encoding="utf-8")
    swaps: dict[_Span, list[tuple[int, str]]] = defaultdict(list)
    for number, bug, edit in edits:
        if not edit.at and edit.add:
            continue
        before, _, rest = edit.at.partition(_OPEN)
        expression, closed, after = rest.partition(_CLOSE)
        if not closed or not edit.to:
            raise _refusal(design, bug, f"an edit needs `to`, and {_OPEN}...{_CLOSE} in `at`")
        original = before + expression + after
        if (count := text.count(original)) != 1:
            raise _refusal(design, bug, f"{file.name} has {original!r} {count} times, not once")
        start = text.index(original) + len(before)
        end = start + len(expression)
        if any(a < start < b < end or start < a < end < b for a, b in swaps):
            raise _refusal(design, bug, f"{expression!r} partly overlaps another bug's expression")
        swaps[start, end].append((number, edit.to))
    woven = _rewrite(text, (0, len(text)), sorted(swaps, key=lambda s: (s[0], -s[1])), swaps)
    head, keyword, tail = woven.rpartition("endmodule")
    additions = "".join(f"{edit.add}\n" for _, _, edit in edits if edit.add)
    return head + additions + keyword + tail


def _rewrite(
    text: str, within: _Span, spans: list[_Span], swaps: dict[_Span, list[tuple[int, str]]]
) -> str:
    """Consumes the spans, outermost first, that lie within one span."""
    pieces, done = [], within[0]
    while spans and spans[0][0] < within[1]:
        span = spans.pop(0)
        choices = "".join(f"ualink_bug_pkg::chosen == {n} ? ({to}) : " for n, to in swaps[span])
        pieces += [text[done : span[0]], f"({choices}({_rewrite(text, span, spans, swaps)}))"]
        done = span[1]
    return "".join([*pieces, text[done : within[1]]])


def _refusal(design: Description, bug: Bug, problem: str) -> DescriptionError:
    return DescriptionError(f"{design.bugs}: bug {bug.name}: {problem}")
