"""Puts many changes to a design into one build, in which a plusarg chooses one."""

from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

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
_CHOSEN = "ualink_bug_pkg::chosen"


class Swap(NamedTuple):
    """Two of them may share a span or nest, but must not overlap otherwise."""

    start: int
    end: int
    number: int
    """From 1. With 0 chosen, the design is as it was."""
    to: str | None
    """Another expression. With None the span is a statement, which is left out."""


def source_text(file: Path) -> str:
    """With a character for each byte, since that is how a parser counts."""
    return file.read_bytes().decode("ascii", "surrogateescape")


def readable(text: str) -> str:
    """A piece of `source_text`, on one line."""
    return " ".join(text.encode("utf-8", "surrogateescape").decode("utf-8", "replace").split())


def woven(text: str, swaps: Iterable[Swap]) -> str:
    by_span: dict[tuple[int, int], list[Swap]] = defaultdict(list)
    for swap in swaps:
        by_span[swap.start, swap.end].append(swap)
    outermost_last = sorted(by_span, key=lambda span: (-span[0], span[1]))

    def rewritten(done: int, limit: int) -> str:
        pieces = []
        while outermost_last and outermost_last[-1][0] < limit:
            start, end = outermost_last.pop()
            pieces += [text[done:start], _chosen(by_span[start, end], rewritten(start, end))]
            done = end
        return "".join([*pieces, text[done:limit]])

    return rewritten(0, len(text))


def _chosen(swaps: list[Swap], original: str) -> str:
    if swaps[0].to is None:
        spared = " && ".join(f"{_CHOSEN} != {swap.number}" for swap in swaps)
        return f"begin if ({spared}) {original} end"
    choices = "".join(f"{_CHOSEN} == {swap.number} ? ({swap.to}) : " for swap in swaps)
    return f"({choices}({original}))"
