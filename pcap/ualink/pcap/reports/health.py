"""The summary: counts for each direction of each tap, and the first thing that went wrong."""

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from itertools import accumulate

from ualink.pcap.analysis.items import (
    Broken,
    CreditLevels,
    CycleSeen,
    DlFlitSeen,
    Event,
    Item,
    Pair,
    TlFlitSeen,
    TransferSeen,
)
from ualink.pcap.records import WAYS, Layer, Record, printable, span
from ualink.pcap.reports.lines import text_of
from ualink.pcap.reports.rows import Row, row_of
from ualink.protocol.dl import flits as dl
from ualink.protocol.tl import flits as tl
from ualink.protocol.upli import Request
from ualink.protocol.upli.encodings import BEAT_BYTES

FORMAT = 1
_COUNTS = {
    "dl_flits": "DL flits",
    "damaged_flits": "damaged flits",
    "replay_requests": "Replay Requests",
    "replays": "replays",
    "replayed_flits": "replayed flits",
    "gaps": "gaps in the capture",
    "link_downs": "link downs",
    "tl_flits": "TL flits",
    "unread_flits": "TL flits not understood",
    "requests": "Requests",
    "responses": "Responses",
    "open_tags": "open tags",
    "poisoned": "poisoned",
    "error_statuses": "error statuses",
    "control_errors": "control errors",
    "ciphertext": "left as ciphertext",
    "data_bytes": "data bytes",
    "violations": "violations",
}
_ALWAYS_SHOWN = "requests", "responses", "open_tags", "violations"
_EVENTS = {
    "damaged flit": "damaged_flits",
    "replay request": "replay_requests",
    "replay": "replays",
    "gap": "gaps",
    "link down": "link_downs",
    "poison": "poisoned",
    "error status": "error_statuses",
    "control error": "control_errors",
}
_TAPS_ACROSS = 2


@dataclass
class _Direction:
    counts: Counter[str] = field(default_factory=Counter)
    latencies: Counter[int] = field(default_factory=Counter)
    """To five digits, so that it stays small."""
    latency_unit: str = ""
    highest: dict[str, int] = field(default_factory=dict)
    credit_low: Row | None = None
    cycles: int = 0

    def note_credits(self, item: CreditLevels) -> None:
        for account, level in item.levels.items():
            if level >= self.highest.setdefault(account, 0):
                self.highest[account] = level
                continue
            # Without the initial grant, the deepest fall is all that can be known.
            key, value = (
                ("left", level) if item.is_absolute else ("fall", self.highest[account] - level)
            )
            low = self.credit_low
            if (
                not low
                or key not in low
                or (value < low[key] if item.is_absolute else value > low[key])
            ):
                self.credit_low = {"account": account, key: value, "record": item.record.number}

    @property
    def efficiency(self) -> float | None:
        """The share of the wire, idle time included, that carried data."""
        counts = self.counts
        room = counts["dl_flits"] * dl.FLIT_BYTES or counts["tl_flits"] * tl.FLIT_BYTES
        room = room or self.cycles * BEAT_BYTES
        return round(counts["data_bytes"] / room, 4) if room else None

    @property
    def latency(self) -> Row | None:
        if not (values := sorted(self.latencies)):
            return None
        ranks = [*accumulate(self.latencies[value] for value in values)]
        median = next(v for v, rank in zip(values, ranks, strict=True) if 2 * rank >= ranks[-1])
        return {"least": values[0], "median": median, "most": values[-1], "unit": self.latency_unit}

    def row(self) -> Row:
        counts = {name: self.counts[name] for name in _COUNTS}
        return counts | {
            "efficiency": self.efficiency,
            "latency": self.latency,
            "credit_low": self.credit_low,
        }


class Health:
    """Taps of one name count as one, since each reset begins a new tap."""

    def __init__(self) -> None:
        self._taps: dict[tuple[str, Layer], tuple[_Direction, _Direction]] = {}
        self._last_cycle: dict[tuple[str, Layer], int] = {}
        self._ends: tuple[Record, Record] | None = None
        self.first_anomaly: Event | Broken | None = None
        self.first_violation: Broken | None = None
        self.stall: Event | None = None
        """What holds the link up at its end."""

    def add_all(self, items: Iterable[Item]) -> None:
        for item in items:
            self.add(item)

    def add(self, item: Item) -> None:
        record = item.record
        if (key := (record.tap.name, record.tap.layer)) not in self._taps:
            self._taps[key] = _Direction(), _Direction()
        first, last = self._ends or (record, record)
        if not self._ends or not first.number <= record.number <= last.number:
            self._ends = (record, last) if record.number < first.number else (first, record)
        direction = self._taps[key][item.way]
        counts = direction.counts
        if isinstance(item, TlFlitSeen):
            counts["tl_flits"] += 1
            counts["unread_flits"] += item.found is None
        elif isinstance(item, CreditLevels):
            direction.note_credits(item)
        elif isinstance(item, TransferSeen):
            transfer = item.transfer
            is_request = isinstance(transfer, Request)
            counts["requests" if is_request else "responses"] += getattr(transfer, "last", True)
            counts["ciphertext"] += item.is_ciphertext
            counts["data_bytes"] += BEAT_BYTES * len(transfer.data[: item.whole_beats])
        elif isinstance(item, Pair):
            counts["open_tags"] += item.state == "open"
            if item.latency:
                amount, direction.latency_unit = item.latency
                direction.latencies[int(float(f"{amount:.5g}"))] += 1
        elif isinstance(item, DlFlitSeen):
            counts["dl_flits"] += 1
            counts["replayed_flits"] += item.fate == "replayed"
        elif isinstance(item, CycleSeen):
            self._count_cycles(key, record)
        elif isinstance(item, Event | Broken):
            self._note(item, counts)

    def _count_cycles(self, key: tuple[str, Layer], record: Record) -> None:
        cycle = record.number if record.cycle is None else record.cycle
        for direction in self._taps[key]:
            direction.cycles += max(cycle - self._last_cycle.get(key, cycle - 1), 0)
        self._last_cycle[key] = cycle

    def _note(self, item: Event | Broken, counts: Counter[str]) -> None:
        if isinstance(item, Broken):
            counts["violations"] += 1
            if _is_before(item, self.first_violation):
                self.first_violation = item
        elif item.is_anomaly:
            counts[_EVENTS.get(item.kind, "")] += 1
            if item.lasts_to_the_end and (not self.stall or self.stall.kind != "credit stall"):
                self.stall = item
        else:
            return
        if _is_before(item, self.first_anomaly):
            self.first_anomaly = item

    def row(self) -> Row:
        taps = [
            {"tap": name, "layer": layer}
            | {way: each.row() for way, each in zip(WAYS, ways, strict=True)}
            for (name, layer), ways in self._taps.items()
        ]
        firsts = {
            "first_anomaly": self.first_anomaly,
            "first_violation": self.first_violation,
            "stall": self.stall,
        }
        return {"format": FORMAT, "taps": taps} | {k: v and row_of(v) for k, v in firsts.items()}

    def text(self) -> str:
        if not self._ends:
            return "Nothing is in that part of the capture."
        (first, last), taps = self._ends, [*self._taps.items()]
        parts = [f"Records {first.number:,} to {last.number:,}"]
        if first.when[1] == last.when[1] != "records":
            parts[0] += f", {span(last.when[0] - first.when[0], first.when[1])}"
        for at in range(0, len(taps), _TAPS_ACROSS):
            columns = {
                f"{printable(name) or layer.upper()} {way}": each
                for (name, layer), ways in taps[at : at + _TAPS_ACROSS]
                for way, each in zip(WAYS, ways, strict=True)
                if each.counts or each.highest
            }
            parts += [_table(columns)] * bool(columns)
        return "\n\n".join([*parts, "\n".join(self._findings())])

    def _findings(self) -> Iterator[str]:
        yield _finding("First anomaly", self.first_anomaly) if self.first_anomaly else "No anomaly."
        for label, item in ("First violation", self.first_violation), ("At the end", self.stall):
            if item and item is not self.first_anomaly:
                yield _finding(label, item)


def _is_before(item: Item, other: Item | None) -> bool:
    """Within one record, a violation says more than an event."""
    return other is None or _rank(item) < _rank(other)


def _rank(item: Item) -> tuple[int, bool]:
    return item.record.number, not isinstance(item, Broken)


def _finding(label: str, item: Item) -> str:
    where = [item.record.place, printable(item.record.tap.name), f"direction {WAYS[item.way]}"]
    return f"{label}: {', '.join(filter(None, where))}\n  {text_of(item).removeprefix('* ')}"


def _table(columns: dict[str, _Direction]) -> str:
    directions = columns.values()
    rows = [["", *columns]]
    for name, label in _COUNTS.items():
        has_dl = any(each.counts["dl_flits"] for each in directions)
        is_expected = name in _ALWAYS_SHOWN or (has_dl and name in ("damaged_flits", "replays"))
        if is_expected or any(each.counts[name] for each in directions):
            rows.append([label, *[f"{each.counts[name]:,}" for each in directions]])
    rows.append(
        ["efficiency", *[f"{e.efficiency:.1%}" if e.efficiency else "" for e in directions]]
    )
    for which in "least", "median", "most":
        cells = [span(e.latency[which], e.latency_unit) if e.latency else "" for e in directions]
        rows.append([f"latency, {which}", *cells])
    lows = [each.credit_low or {} for each in directions]
    for key, label in ("left", "fewest credits left"), ("fall", "deepest fall in credits"):
        rows.append(
            [label, *[f"{low[key]} ({low['account']})" if key in low else "" for low in lows]]
        )
    rows = [row for row in rows if any(row[1:])]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return "\n".join(
        "   ".join([row[0].ljust(widths[0]), *map(str.rjust, row[1:], widths[1:])]).rstrip()
        for row in rows
    )
