"""The coverage of a whole run, over all its seeds."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from typing import Any, NamedTuple

from ualink.binding import Role
from ualink.conformance.coverage.lines import FileLines, Point, by_file
from ualink.conformance.design import Design
from ualink.conformance.simulation.job import Outcome
from ualink.protocol.bins import Bin, Cross, Hits
from ualink.protocol.dl.checks import bins as dl
from ualink.protocol.tl.checks import bins as tl
from ualink.protocol.upli import Side
from ualink.protocol.upli.checks import bins as upli

_FROM, _TO = "from the design", "to the design"


class Group(NamedTuple):
    design: str
    cross: Cross
    way: str
    counts: dict[Bin, int]

    @property
    def title(self) -> str:
        return f"{self.cross.name}, {self.way}" if self.way else self.cross.name

    @property
    def hit(self) -> int:
        return sum(map(bool, self.counts.values()))

    @property
    def holes(self) -> list[str]:
        """If no bin with some value was hit, that is one hole."""
        missed, holes = [each for each, count in self.counts.items() if not count], []
        for at, (axis, values) in enumerate(self.cross.axes.items()):
            for value in values:
                if any(each[at] == value for each in missed) and not self.total(at, value):
                    holes.append(f"{axis} {value}: any")
                    missed = [each for each in missed if each[at] != value]
        return holes + [self.named(each) for each in missed]

    def total(self, axis: int, value: str) -> int:
        return sum(count for each, count in self.counts.items() if each[axis] == value)

    def named(self, values: Bin) -> str:
        return "; ".join(map(" ".join, zip(self.cross.axes, values, strict=True)))


def _goals(role: Role) -> Iterator[tuple[Cross, str]]:
    """A pod's links have the design at both ends."""
    only = {Role.COMPLETER: Side.COMPLETER, Role.ORIGINATOR: Side.ORIGINATOR}.get(role)
    ways = [_FROM] if role is Role.POD else [_TO, _FROM]
    for side in Side if role.has_upli else ():
        own = [_FROM if side is only else _TO] if only else ways
        yield from ((cross, way) for cross in upli.CROSSES[side] for way in own)
    if role is Role.TL or (role.has_links and role is not Role.DL):
        yield from ((cross, way) for cross in tl.CROSSES for way in ways)
    yield from ((cross, "") for cross in dl.CROSSES if role.has_links)


class Coverage:
    """Bins are kept for each design with its variants, and lines for each file."""

    def __init__(self) -> None:
        self._points: Counter[Point] = Counter()
        self._roles: dict[str, Role] = {}
        self._hits: dict[tuple[str, str], Hits] = defaultdict(Counter)

    def take(self, design: Design, outcome: Outcome) -> None:
        """It empties the outcome, so that many seeds take no more memory than one.

        A case that did not pass proves nothing, so it adds only the lines that there are.
        """
        name, counts = design.given.removesuffix(".toml"), outcome.status in ("passed", "waived")
        self._roles[name] = design.description.role
        self._points.update(outcome.points if counts else dict.fromkeys(outcome.points, 0))
        if counts:
            self._hits[name, _FROM].update(outcome.bins_of_design)
            self._hits[name, _TO].update(outcome.bins_of_stimulus)
        for taken in outcome.points, outcome.bins_of_design, outcome.bins_of_stimulus:
            taken.clear()

    def groups(self) -> list[Group]:
        return [
            Group(name, cross, way, {each: hits[cross.name, each] for each in cross.bins})
            for name, role in sorted(self._roles.items())
            for cross, way in _goals(role)
            for hits in [self._hits[name, way or _FROM]]
        ]

    def files(self) -> list[FileLines]:
        return by_file(self._points)

    def record(self) -> dict[str, Any]:
        files = [
            {"file": str(f.file), "lines": len(f.counts), "hit": f.hit, "missed": f.missed}
            for f in self.files()
        ]
        groups = [
            {"design": g.design, "name": g.title, "bins": len(g.counts), "hit": g.hit}
            | {"holes": g.holes}
            for g in self.groups()
        ]
        return {"files": files, "groups": groups}

    def summary(self) -> str:
        groups, files = self.groups(), self.files()
        bins = _share(sum(g.hit for g in groups), sum(len(g.counts) for g in groups), "bins")
        lines = _share(sum(f.hit for f in files), sum(len(f.counts) for f in files), "lines")
        return f"{bins}, and {lines if files else 'no lines, which only Verilator counts'}"


def _share(hit: int, of: int, what: str) -> str:
    return f"{hit:,} of {of:,} {what} ({1000 * hit // max(of, 1) / 10}%)"
