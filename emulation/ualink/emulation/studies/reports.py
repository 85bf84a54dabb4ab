"""The results of some runs, as text and as CSV."""

import csv
from collections import defaultdict
from collections.abc import Callable, Sequence
from typing import Any, TextIO

from ualink.emulation.studies.runs import UALINK
from ualink.protocol.wording import cell_text

Row = dict[str, Any]
_Column = tuple[str, Callable[[Row], str]]
_CHECKS = {True: "correct", False: "WRONG", None: "not checked"}


def size_text(size: float) -> str:
    power = min(max(int(size * 1.0005).bit_length() - 1, 0) // 10, 4)
    return f"{size / 1024**power:.4g} {('B', 'KiB', 'MiB', 'GiB', 'TiB')[power]}"


def time_text(ns: float) -> str:
    scale, unit = (1e6, "ms") if ns >= 1e6 else (1e3, "us") if ns >= 1e3 else (1, "ns")
    return f"{ns / scale:,.2f} {unit}"


def _rate(key: str) -> Callable[[Row], str]:
    return lambda row: f"{row[key]:,.2f}" if row[key] >= 1 else f"{row[key]:.3g}"


_OF_COLLECTIVES: Sequence[_Column] = (
    ("<pod", lambda row: row["pod"]),
    ("<collective", lambda row: row["collective"]),
    ("<algorithm", lambda row: row["algorithm"]),
    (">ranks", lambda row: str(row["ranks"])),
    (">size", lambda row: size_text(row["size_bytes"])),
    (">time", lambda row: time_text(row["time_ns"])),
    (">algbw GB/s", _rate("algbw_gbytes")),
    (">busbw GB/s", _rate("busbw_gbytes")),
    (">sent/rank", lambda row: size_text(row["payload_bytes_sent_per_rank"])),
    (">link use", lambda row: f"{row['link_use_mean']:.0%}"),
    ("<result", lambda row: _CHECKS[row["correct"]]),
    ("<bottleneck", lambda row: row["bottleneck"]),
)
_OF_WORKLOADS: Sequence[_Column] = (
    ("<pod", lambda row: row["pod"]),
    ("<parallelism", lambda row: row["workload"]),
    (">ranks", lambda row: str(row["ranks"])),
    ("<traffic", lambda r: f"{r['algorithm']} {r['collective']}, {size_text(r['size_bytes'])}"),
    (">compute", lambda row: time_text(row["compute_ns"])),
    (">fabric", lambda row: time_text(row["communication_ns"])),
    (">together", lambda row: time_text(row["time_ns"])),
    (">waiting", lambda row: f"{row['waiting_share']:.0%}"),
    ("<limited by", lambda row: row["limited_by"]),
)


def table(rows: Sequence[Row]) -> str:
    """Each run's events follow its line."""
    columns = _OF_WORKLOADS if "workload" in rows[0] else _OF_COLLECTIVES
    cells = [[title[1:] for title, _ in columns], *[[cell(r) for _, cell in columns] for r in rows]]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    forms = [f"{title[0]}{width}" for (title, _), width in zip(columns, widths, strict=True)]
    lines = []
    for line, row in zip(cells, [{"events": []}, *rows], strict=True):
        lines.append("  ".join(map(format, line, forms)).rstrip())
        lines += [f"  at {time_text(e['time_ns'])}: {e['text']}" for e in row["events"]]
    return "\n".join(lines)


def notes(rows: Sequence[Row]) -> list[str]:
    """What is not UALink 1.0."""
    pods = defaultdict(list)
    for model, pod in dict.fromkeys((row["model"], row["pod"]) for row in rows):
        pods[model].append(pod)
    lines = [f"{', '.join(names)}: {model}." for model, names in pods.items() if model != UALINK]
    return ["", *lines] if lines else []


def write_csv(rows: Sequence[Row], file: TextIO) -> None:
    writer = csv.DictWriter(file, list(rows[0]), lineterminator="\n")
    writer.writeheader()
    for row in rows:
        events = "; ".join(f"{each['time_ns']} ns: {each['text']}" for each in row["events"])
        writer.writerow(row | {"pod": cell_text(row["pod"]), "events": events})
