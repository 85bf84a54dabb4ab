"""`decode`: the items of one view, as text, JSON Lines or CSV."""

import csv
import json
from collections.abc import Callable, Iterable, Iterator
from typing import Literal, TextIO

from ualink.pcap.analysis.items import (
    Broken,
    CycleSeen,
    DlFlitSeen,
    DlMessageSeen,
    Event,
    Item,
    Pair,
    TlFlitSeen,
    TlMessageSeen,
    TransferSeen,
)
from ualink.pcap.records import Layer
from ualink.pcap.reports.filters import Filter
from ualink.pcap.reports.lines import line_of, text_of
from ualink.pcap.reports.rows import Row, row_of
from ualink.protocol.dl import Kind, Op
from ualink.protocol.tl.flits import MessageType
from ualink.protocol.wording import cell_text

View = Literal["transfers", "pairs", "fields", "flits", "events"]
Form = Literal["text", "json", "csv"]

_TYPES: dict[View, tuple[type[Item], ...]] = {
    "transfers": (TransferSeen, TlMessageSeen, DlMessageSeen),
    "pairs": (Pair,),
    "fields": (TlFlitSeen, CycleSeen),
    "flits": (DlFlitSeen, DlMessageSeen, TlFlitSeen, CycleSeen),
    "events": (),
}
_SAID_BY_A_TRANSFER = "poison", "error status"
_PLACE = "type", "record", "time_ps", "cycle", "tap", "dir"
_OF_REQUESTS = "port", "command", "addr", "len", "tag", "vc", "src", "dst", "status_name"
_COLUMNS: dict[View, tuple[str, ...]] = {
    "transfers": (*_OF_REQUESTS, "data"),
    "pairs": (*_OF_REQUESTS, "state", "latency", "latency_unit"),
    "fields": ("flit", "m0", "m1", "hex"),
    "flits": ("flit", "seq", "fate", "op", "ack_req", "hex"),
    "events": ("kind", "rule"),
}


def is_idle(item: Item) -> bool:
    if isinstance(item, DlFlitSeen):
        return item.fate == "nop" and item.flit is not None and item.flit.header.op in _CALM_OPS
    if isinstance(item, TlFlitSeen):
        return not any(item.flit)
    if isinstance(item, DlMessageSeen):
        return item.message.kind is Kind.NO_OP
    if isinstance(item, TlMessageSeen):
        return item.message_type == MessageType.NOP
    return isinstance(item, CycleSeen) and not item.beats


_CALM_OPS = Op.ORIGINAL, Op.ACK


def chosen(items: Iterable[Item], view: View, wanted: Filter, *, idles: bool) -> Iterator[Item]:
    """Events and violations belong to every view."""
    types = *_TYPES[view], Event, Broken
    for item in items:
        if not isinstance(item, types):
            continue
        if type(item) is TransferSeen:
            if wanted.passes(item):
                yield item
            continue
        if type(item) is CycleSeen:
            item = wanted.narrowed(item)
        if is_idle(item) and not idles:
            continue
        is_above_the_flits = isinstance(item, TlFlitSeen) and item.record.tap.layer != Layer.TL
        is_repeated = isinstance(item, Event) and item.kind in _SAID_BY_A_TRANSFER
        if (view == "flits" and is_above_the_flits) or (
            view in ("transfers", "pairs") and is_repeated
        ):
            continue
        if wanted.passes(item):
            yield item


def write(items: Iterable[Item], view: View, form: Form, out: TextIO) -> int:
    """Returns how many there were."""
    count = 0
    write_one: Callable[[Item], object] | None = None
    for item in items:
        write_one = write_one or _writer(view, form, out)
        write_one(item)
        count += 1
    if not count:
        _writer(view, form, out)
    return count


def _writer(view: View, form: Form, out: TextIO) -> Callable[[Item], object]:
    if form == "text":
        return lambda item: out.write(line_of(item) + "\n")
    if form == "json":
        return lambda item: out.write(json.dumps(row_of(item)) + "\n")
    columns = *_PLACE, *_COLUMNS[view], *["ciphertext"] * (view != "events"), "text"
    table = csv.DictWriter(out, columns, extrasaction="ignore", lineterminator="\n")
    table.writeheader()
    return lambda item: table.writerow(_flat(item))


def _flat(item: Item) -> Row:
    row = row_of(item)
    if isinstance(item, Pair):
        last_response = row["responses"][-1] if row["responses"] else {}
        row = last_response | (row["request"] or {}) | row
    if beats := row.get("beats"):
        row["data"] = "0x" + "".join(beat["data"] or "??" * 64 for beat in beats)
    elif isinstance(item, DlMessageSeen):
        row["data"] = " ".join(row["data"])
    row["ciphertext"] = "; ".join(row.get("ciphertext", ()))
    if row.get("hex"):
        row["hex"] = "0x" + row["hex"]
    row["text"] = " ".join(text_of(item).removeprefix("* ").split())
    row["tap"] = cell_text(row["tap"])
    return row
