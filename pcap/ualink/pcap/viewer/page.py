"""Puts a collection, the scripts and the styles into one file."""

import json
from base64 import b64encode
from hashlib import sha256
from pathlib import Path

from jinja2 import Environment, FileSystemLoader, StrictUndefined

from ualink.pcap.records import Layer, Tap, printable
from ualink.pcap.viewer.collecting import Collection
from ualink.pcap.viewer.packing import deflated
from ualink.pcap.viewer.tables import Mark
from ualink.pcap.viewer.window import Window
from ualink.pcap.viewer.wire_tables import wire_tables
from ualink.protocol.upli import Side

_HERE = Path(__file__).parent
_ENTRY = _HERE / "scripts" / "main.js"


def write_page(collection: Collection, name: str, path: Path, first_filter: str = "") -> None:
    """`name` is the capture's. The page opens with `first_filter` in its filter box."""
    environment = Environment(
        loader=FileSystemLoader(_HERE), autoescape=True, undefined=StrictUndefined
    )
    script = _joined([*sorted({*_HERE.glob("scripts/*.js")} - {_ENTRY}), _ENTRY])
    page = environment.get_template("page.html.jinja").generate(
        name=printable(name),
        first_filter=first_filter,
        script=script,
        script_hash=b64encode(sha256(script.encode()).digest()).decode(),
        style=_joined(sorted(_HERE.glob("styles/*.css"))),
        facts=deflated(json.dumps(_facts(collection)).encode()),
        tables=collection.tables.packed(),
        chunks=collection.tables.octets.packed(),
    )
    with path.open("w", encoding="utf-8", newline="\n") as file:
        file.writelines(page)


def _joined(paths: list[Path]) -> str:
    return "\n".join(path.read_text(encoding="utf-8") for path in paths)


def _facts(collection: Collection) -> dict[str, object]:
    tables = collection.tables
    return {
        "texts": [*tables.texts],
        "unit": tables.unit,
        "isWindow": collection.window != Window(),
        "taps": [_tap(each) for each in tables.taps],
        "accounts": collection.credits.accounts(),
        "health": collection.health.row()["taps"],
        "summary": collection.health.text(),
        "headlines": collection.headlines,
        "rules": collection.notes.rules,
        "marks": {mark.name: mark.value for mark in Mark},
        "wire": wire_tables(),
    }


def _tap(tap: Tap) -> dict[str, object]:
    ends = [side.value for side in Side]
    if tap.layer != Layer.UPLI:
        ends = [tap.device(way).value.title() for way in (0, 1)]
    name = printable(tap.name) or tap.layer.upper()
    return {"name": name, "ends": ends, "headerOrder": tap.header_order, "encrypted": tap.encrypted}
