"""Flit tables: CSV with a column `flit`, and any of `time`, `cycle`, `dir`, `port`, `m0`, `m1`."""

import csv
import re
from collections.abc import Callable, Iterable, Iterator
from decimal import Decimal
from itertools import islice
from typing import Any

from ualink.pcap.files.framing import Word
from ualink.pcap.files.options import PICOSECONDS, ReadOptions
from ualink.pcap.files.table_headers import TIME_COLUMN, UNIT, Header
from ualink.pcap.records import CaptureError, Flag, printable

_TIME = re.compile(rf"(\d{{1,20}}(?:[.,]\d{{0,15}})?(?:e[+-]?\d{{1,2}})?)\s*{UNIT}?", re.IGNORECASE)
_GROUPED = re.compile(
    r"\d{1,3}(?:(?:[\s'_]\d{3})+|(?:,\d{3}){2,}|(?:\.\d{3}){2,}|,\d{3}(?=\.)|\.\d{3}(?=,))(?!\d)"
)
"""Thousands, where their mark cannot be the decimal one."""
_UNITS_ROW = re.compile(rf"-|[(\[]?{UNIT}[)\]]?")
_LEAST_DIGITS = 8
_FLAGS = {"m0": Flag.M0, "m1": Flag.M1, "error": Flag.CORRUPT}
_BITS = {**dict.fromkeys(("", "0", "0.0", "false"), 0), **dict.fromkeys(("1", "1.0", "true"), 1)}
_WAYS = {"": 0, "a": 0, "tx": 0, "b": 1, "rx": 1}


def picoseconds(text: str, unit: str) -> int:
    if grouped := _GROUPED.match(text := text.strip()):
        text = re.sub(r"\D", "", grouped[0]) + text[grouped.end() :]
    if not (found := _TIME.fullmatch(text)):
        raise ValueError("a time such as 12.5 or 12.5 ns")
    if re.fullmatch(r"[1-9]\d{0,2},\d{3}", found[1]):
        raise ValueError("a time with a decimal point, since this comma may group thousands")
    unit = re.sub("[µμ]", "u", (found[2] or unit).lower())
    return round(Decimal(found[1].replace(",", ".")) * PICOSECONDS[unit])


def _octets(text: str) -> bytes:
    try:
        return bytes.fromhex(re.sub(r"^(0x|\d*'h?)|[\s_:]", "", text))
    except ValueError:
        raise ValueError("an even number of hex digits") from None


def _choice(choices: dict[str, int], expected: str) -> Callable[[str], int]:
    def choose(text: str) -> int:
        if text not in choices:
            raise ValueError(expected)
        return choices[text]

    return choose


def _count(text: str) -> int:
    if not re.fullmatch(r"\d{1,19}(\.0+)?", text):
        raise ValueError("a whole number")
    return int(text.partition(".")[0])


def words_in(lines: Iterable[str], header: Header, options: ReadOptions) -> Iterator[Word]:
    (place, delimiter, labels, _), names = header, header.names
    lines, flit_label = islice(lines, place + 1, None), labels[names.index("flit")]
    unit = next(
        (found[1] for found in map(TIME_COLUMN.fullmatch, labels) if found and found[1]),
        options.time_unit,
    )
    readers: dict[str, Callable[[str], object]] = {
        "flit": _octets,
        "dir": _choice(_WAYS, "a or b"),
        "time": lambda text: picoseconds(text, unit) if text else None,
        "cycle": lambda text: _count(text) if text else None,
        "port": _choice({"": 0} | {str(port): port for port in range(4)}, "0 to 3"),
        **dict.fromkeys(_FLAGS, _choice(_BITS, "0 or 1")),
    }
    if flit_label != "flit":
        options.tell(f"Its flits are read from the column {flit_label!r}.")
    if unknown := [label for label, name in zip(labels, names, strict=True) if label and not name]:
        options.tell(f"These columns are passed over: {printable(', '.join(unknown))}.")
    rows, size = csv.reader(lines, delimiter=delimiter, skipinitialspace=True), 0
    try:
        for row in rows:
            cells = [cell.strip().lower() for cell in row]
            given = dict(zip(names, cells, strict=False))
            # A spreadsheet's errors begin like comments.
            is_remark = len(given.get("flit", "")) < _LEAST_DIGITS or not any(cells[1:])
            if not any(cells) or (is_remark and cells[0].startswith("#")):
                continue
            if not size and (units := _UNITS_ROW.fullmatch(given.get("time", ""))) and is_remark:
                unit = units[1] or unit
                continue
            if flit_label and given.get("flit") == flit_label:  # The header, again.
                continue
            line = place + 1 + rows.line_num
            if any(cells[len(names) :]):
                raise CaptureError(f"line {line}: it has more cells than the header has names")
            is_cut = len(cells) < len(names) or len(given["flit"]) < 2 * size
            if is_cut and size and next(lines, None) is None:
                options.tell(f"Warning: it ends within line {line}, which is left out.")
                return
            word = _word(given, readers, line)
            if len(word.data) != (size := size or len(word.data)) or not size:
                found_size = f"{len(word.data)} bytes" + f", where the first has {size}" * bool(
                    size
                )
                raise CaptureError(f"line {line}: its flit has {found_size}")
            yield word
    except csv.Error as error:
        raise CaptureError(f"line {place + 1 + rows.line_num}: {error}") from None


def _word(given: dict[str, str], readers: dict[str, Callable[[str], Any]], line: int) -> Word:
    values = {}
    for name, read in readers.items():
        try:
            values[name] = read(text := given.get(name, ""))
        except ValueError as error:
            shown = text[:32] + "..." * (len(text) > 32)
            raise CaptureError(f"line {line}: {name} is {shown!r}, and must be {error}") from None
    flags = sum(flag * values[name] for name, flag in _FLAGS.items())
    return Word(
        values["flit"], values["dir"], flags, values["time"], values["cycle"], values["port"]
    )
