"""A design's mutants: their ids, and a seeded draw of them."""

import hashlib
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from fnmatch import fnmatch
from pathlib import Path
from random import Random
from textwrap import shorten
from typing import Any, Literal

from ualink.binding import Description
from ualink.conformance.bugs import Bug, marked
from ualink.conformance.mutation.changes import Kind, Site
from ualink.conformance.mutation.sites import find_sites
from ualink.conformance.weaving import Swap, readable, source_text, woven
from ualink.protocol import UalinkError


@dataclass(frozen=True)
class Mutant:
    id: str
    """It lasts while the file's name and the text of the mutant's own lines do."""
    file: Path
    line: int
    kind: Kind | Literal["planted"]
    original: str
    change: str
    span: tuple[int, int] = 0, 0
    to: str | None = None

    def __str__(self) -> str:
        original = shorten(self.original, 90, placeholder=" ...")
        return f"{self.file.name}:{self.line}  {self.id}  `{original}`: {self.change}"

    def record(self) -> dict[str, Any]:
        told = {name: getattr(self, name) for name in ("line", "kind", "original", "change")}
        return {"id": self.id, "file": str(self.file), **told}


def of_planted(design: Description, bug: Bug) -> Mutant:
    """As its first edit shows it."""
    edit = next((each for each in bug.edits if each.at), bug.edits[0])
    file, text, start, end = marked(design, bug, edit)
    line, original = text.count("\n", 0, start) + 1, readable(text[start:end])
    return Mutant(bug.name, file, line, "planted", original, bug.summary)


class Population:
    """All the mutants that can be made of one design."""

    def __init__(self, design: Description) -> None:
        self._top = design.top
        self._texts: dict[Path, str] = {}
        self._sites: dict[str, Site] = {}
        twins: Counter[str] = Counter()
        for site in find_sites(design):
            text = self._texts[site.file] = self._texts.get(site.file) or source_text(site.file)
            before = text[text.rfind("\n", 0, site.start) + 1 : site.start]
            words = "".join(before.split()), "".join(text[site.start : site.end].split())
            twins[name := ascii((site.file.name, site.kind, *words))] += 1
            self._sites[hashlib.sha256(f"{name}{twins[name]}".encode()).hexdigest()[:8]] = site

    def __len__(self) -> int:
        """The places, each counted once for each kind of change."""
        return len(self._sites)

    def __contains__(self, mutant_id: str) -> bool:
        key, _, way = mutant_id.lower().partition("-")
        site = self._sites.get(key)
        return bool(site and way.isdecimal() and len(way) < 9 and int(way) < site.change.ways)

    def named(self, mutant_id: str) -> Mutant:
        if mutant_id not in self:
            raise UalinkError(
                f"{self._top} has no mutant {mutant_id!r}. An id is like 3fa91c07-2, and changes "
                "with its line of RTL."
            )
        key, _, way = mutant_id.lower().partition("-")
        return self._mutant(key, int(way))

    def draw(self, count: int, seed: int, only: Sequence[str] = ()) -> list[Mutant]:
        """Each place is as likely as another. A longer draw begins with the shorter one."""
        for pattern in only:
            if not any(_fits(file, pattern) for file in self._texts):
                names = ", ".join(file.name for file in self._texts)
                raise UalinkError(f"--only: {pattern!r} is none of {names}")
        files = {f for f in self._texts if not only or any(_fits(f, each) for each in only)}
        keys = [key for key, site in self._sites.items() if site.file in files]
        if not keys:
            raise UalinkError(f"The sources of {self._top} have nothing to mutate.")
        # Each place has its own lot, so an edit elsewhere does not change the draw.
        lots = {key: Random(f"{seed} {self._top} {key}") for key in keys}
        keys.sort(key=lambda key: lots[key].random())
        ways = {key: lots[key].randrange(self._sites[key].change.ways) for key in keys[:count]}
        return [self._mutant(key, way) for key, way in ways.items()]

    def _mutant(self, key: str, way: int) -> Mutant:
        file, start, end, kind, change = self._sites[key]
        text = self._texts[file]
        to, words = change.make(way, text[start:end])
        line, original = text.count("\n", 0, start) + 1, readable(text[start:end])
        return Mutant(f"{key}-{way}", file, line, kind, original, words, (start, end), to)


def _fits(file: Path, pattern: str) -> bool:
    return fnmatch(file.as_posix().lower(), f"*/{pattern.lower().removeprefix('./').lstrip('/')}")


def weave(mutants: Iterable[Mutant]) -> dict[Path, str]:
    """The text of each changed source. A mutant's number is its place among them, from 1."""
    swaps: dict[Path, list[Swap]] = defaultdict(list)
    for number, mutant in enumerate(mutants, 1):
        swaps[mutant.file].append(Swap(*mutant.span, number, mutant.to))
    return {file: woven(source_text(file), each) for file, each in swaps.items()}
