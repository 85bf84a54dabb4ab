"""Verilator's line coverage: reading it, merging it, and writing it for lcov."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

DATA_FILE = "coverage.dat"


class Point(NamedTuple):
    """A block of statements, or one arm of a branch, in all instances of its module."""

    file: str
    line: int
    column: int
    kind: str
    lines: str
    """Those that it spans, as in 12-14,16."""

    def spanned(self) -> Iterator[int]:
        yield self.line
        for span in filter(None, self.lines.split(",")):
            first, _, last = span.partition("-")
            yield from range(int(first), int(last or first) + 1)


class FileLines(NamedTuple):
    file: Path
    counts: dict[int, int]
    """By line: those of its least-run point. So an `if` is covered once it has gone both ways."""

    @property
    def missed(self) -> list[int]:
        return [line for line, count in self.counts.items() if not count]

    @property
    def hit(self) -> int:
        return len(self.counts) - len(self.missed)


def read_points(file: Path, folder: Path) -> Counter[Point]:
    """Relative paths are from `folder`."""
    points: Counter[Point] = Counter()
    for line in file.read_text("utf-8", "surrogateescape").split("\n"):
        if line.startswith("C '"):
            keys, _, count = line.removeprefix("C '").rpartition("' ")
            of = dict(pair.split("\2", 1) for pair in keys.split("\1")[1:])
            place = str(folder / of["f"]), int(of["l"]), int(of.get("n", 0))
            points[Point(*place, of.get("o", ""), of.get("S", ""))] += int(count)
    return points


def by_file(points: Counter[Point]) -> list[FileLines]:
    files: dict[str, dict[int, int]] = defaultdict(dict)
    for point, count in points.items():
        counts = files[point.file]
        for line in point.spanned():
            counts[line] = min(counts.get(line, count), count)
    return [FileLines(Path(name), dict(sorted(files[name].items()))) for name in sorted(files)]


def lcov(files: list[FileLines]) -> str:
    lines = []
    for each in files:
        lines += [f"SF:{each.file}", *[f"DA:{line},{n}" for line, n in each.counts.items()]]
        lines += [f"LF:{len(each.counts)}", f"LH:{each.hit}", "end_of_record"]
    return "\n".join(["TN:ualink", *lines, ""])
