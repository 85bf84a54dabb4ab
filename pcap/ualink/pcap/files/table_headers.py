"""Finds the header of a flit table, and the column that holds the flits."""

import csv
import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from ualink.pcap.records import CaptureError, printable

UNIT = "(ps|ns|us|µs|μs|ms|s)"
TIME_COLUMN = re.compile(rf"time(?:stamp)?(?:[\s_]*[(\[]?{UNIT}[)\]]?)?")
_FLIT_COLUMN = re.compile(r"flit(?:[\s_-]*(?:hex|data))?|hex")
_OTHER_COLUMNS = "time", "cycle", "dir", "port", "m0", "m1", "error"
_WORD = re.compile(r"(?:0x|\d*'h?)?(?:[0-9a-f][\s_:]?){32,}")
_BOTH_WAYS = {"a", "b"}, {"tx", "rx"}
_DELIMITERS = ",;\t|"
_MOST_TITLE_LINES = _ROWS_TRIED = 50
_OUR_LISTING = ["type", "record", "time_ps", "cycle", "tap", "dir"]


class Header(NamedTuple):
    place: int
    delimiter: str
    labels: list[str]
    """As the file has them, in lower case."""
    flit_columns: list[int]

    @property
    def names(self) -> list[str]:
        """Ours, for each column. One that is passed over has none."""
        return [
            "flit" if at in self.flit_columns else _name_of(label)
            for at, label in enumerate(self.labels)
        ]


def _cells(line: str, delimiter: str) -> list[str]:
    if len(line) >= 4096 or "\0" in line:
        return []
    cells = next(csv.reader([line], delimiter=delimiter, skipinitialspace=True), [])
    return [cell.strip().lower() for cell in cells]


def _first_rows(lines: Sequence[str], header_at: int, delimiter: str) -> list[list[str]]:
    return [_cells(row, delimiter) for row in lines[header_at + 1 : header_at + 1 + _ROWS_TRIED]]


def _name_of(label: str) -> str:
    name = "time" if TIME_COLUMN.fullmatch(label) else "dir" if label == "direction" else label
    return name if name in _OTHER_COLUMNS else ""


def _possible_headers(lines: Sequence[str]) -> Iterator[Header]:
    follows_a_word = False
    for place, line in enumerate(lines[:_MOST_TITLE_LINES]):
        for delimiter in _DELIMITERS:
            labels = [cell.lstrip("#").strip() for cell in _cells(line, delimiter)]
            if labels[: len(_OUR_LISTING)] == _OUR_LISTING:
                raise CaptureError(
                    "it is a listing from `ualink decode --csv`, which leaves out some of what a "
                    "capture holds. Give the capture that it was made from"
                )
            named = [at for at, label in enumerate(labels) if _FLIT_COLUMN.fullmatch(label)]
            follows_a_word = follows_a_word or any(map(_WORD.fullmatch, labels))
            # Among the words of a dump, a remark such as "# data" is no header.
            is_labelled = not follows_a_word and ("data" in labels or any(map(_name_of, labels)))
            if not named and not is_labelled:
                continue
            rows = _first_rows(lines, place, delimiter)
            with_words = [
                at
                for at, label in enumerate(labels)
                if not _name_of(label) and any(_WORD.fullmatch(r[at]) for r in rows if at < len(r))
            ]
            if columns := [at for at in named if at in with_words] or with_words or named:
                yield Header(place, delimiter, labels, columns)


def header_of(lines: Sequence[str]) -> Header | None:
    """If these first lines begin a flit table. A title may name a column, but names fewer."""
    if not (header := max(_possible_headers(lines), key=_how_telling, default=None)):
        return None
    header = _with_directions_named(header, lines)
    for name in "flit", *_OTHER_COLUMNS:
        alike = [header.labels[at] for at, each in enumerate(header.names) if each == name]
        if len(alike) > 1:
            columns = printable(" and ".join(alike))
            raise CaptureError(
                f"line {header.place + 1}: the columns {columns} could each be {name}. Keep one"
            )
    return header


def _with_directions_named(header: Header, lines: Sequence[str]) -> Header:
    """Were their column passed over for its name, two sound streams would read as a broken one."""
    rows, labels = _first_rows(lines, header.place, header.delimiter), [*header.labels]
    for at, name in enumerate(header.names) if "dir" not in header.names else ():
        if not name and {row[at] for row in rows if at < len(row)} - {""} in _BOTH_WAYS:
            labels[at] = "dir"
    return header._replace(labels=labels)


def _how_telling(header: Header) -> tuple[bool, int, bool]:
    label = header.labels[header.flit_columns[0]]
    is_named = label == "data" or bool(_FLIT_COLUMN.fullmatch(label))
    return "flit" in header.labels, len({*header.names} - {""}), is_named
