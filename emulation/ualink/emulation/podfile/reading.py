"""Reads a pod file or a preset, and refuses values that make no sense."""

import re
from collections.abc import Iterable, Iterator, Mapping
from functools import reduce
from os import PathLike
from pathlib import Path
from typing import Any

from ualink.binding.errors import DescriptionError, refusal, suggestion
from ualink.binding.toml_files import read_toml, validated
from ualink.emulation.arguments import ADDRESSES, MOST_TIMED
from ualink.emulation.podfile.tables import FORMAT, Ids, PodFile
from ualink.emulation.reduction import NO_ID_LEFT
from ualink.protocol.security.terms import MAX_COUNT
from ualink.protocol.upli.encodings import IDS, REGION_BYTES

_FOLDER = Path(__file__).with_name("presets")
PRESETS = {
    name: _FOLDER / f"{name}.toml"
    for name in (
        *("ualink-8", "ualink-72", "ualink-1024", "ualink-72x2", "h100-nvswitch", "nvl72"),
        *("nvl72x2", "nvl576", "dgx2", "p100-mesh", "mi300x-mesh", "helios", "pcie-host"),
        "pcie-host-bridged",
    )
}

_RATE, _TIME = (0.001, 1e6), (0, 1e6)
_RANGES: dict[str, tuple[float, float]] = {
    "accelerators": (1, MOST_TIMED),
    "per_node": (1, MOST_TIMED),
    "stations": (1, 64),
    "memory_bytes": (REGION_BYTES, ADDRESSES),
    "link.gbytes": _RATE,
    "link.count": (1, 256),
    "link.latency_ns": _TIME,
    "link.command_credits": (1, 1 << 20),
    "link.data_credits": (4, 1 << 20),
    "link.tags": (1, 2048),
    "link.watchdog_us": (0.001, 1e7),
    "link.recovery_us": (0, 1e7),
    "switch.latency_ns": _TIME,
    "switch.planes": (1, 256),
    "switch.ports": (1, MOST_TIMED),
    "switch.table_entries": (1, IDS),
    "switch.quota": (1, 2048),
    "host.memory_gbytes": _RATE,
    "host.bridge_gbytes": _RATE,
    "scale_out.gbytes": _RATE,
    "scale_out.pods": (1, MOST_TIMED),
    "scale_out.shared_by": (1, MOST_TIMED),
    "scale_out.latency_ns": _TIME,
}
_KINDS_WITH = {
    **dict.fromkeys(
        (
            *("stations", "bifurcation", "devices", "cables", "what_if", "link.lane_gbps"),
            *("link.command_credits", "link.data_credits", "link.tags", "switch.planes"),
            *("switch.ports", "switch.table_entries", "switch.quota", "security"),
        ),
        ("ualink",),
    ),
    **dict.fromkeys(("ids", "switch.latency_ns", "switch.reduction"), ("ualink", "switch")),
    "link.gbytes": ("switch", "mesh", "host"),
    "link.count": ("switch",),
    "mesh": ("mesh",),
    "host": ("host",),
}
_BLANK = PodFile(1, 1)
_MOST_IN_A_MESH = 256


def path_of(name: str | PathLike[str]) -> Path:
    path = PRESETS.get(name.lower().replace("_", "-")) if isinstance(name, str) else None
    if not (path := path or Path(name)).exists() and path.name == path.stem:
        near = suggestion(str(name), PRESETS) or f". The presets are {', '.join(PRESETS)}"
        raise DescriptionError(f"there is no preset or pod file {str(name)!r}{near}")
    return path


def read_pod(name: str | PathLike[str], changes: Mapping[str, object] | None = None) -> PodFile:
    """A preset, or else a file. `changes` are by keys such as "link.latency_ns"."""
    table, shown = read_toml(path_of(name), FORMAT), Path(name)
    for key, value in (changes or {}).items():
        *outer, last = key.split(".")
        inner = table
        for step in outer:
            if not isinstance(inner := inner.setdefault(step, {}), dict):
                raise refusal(shown, [f"{key}: {step} is no table"])
        inner[last] = value
    lists = table.get("virtual_pods", [[]])
    if not (isinstance(lists, list) and lists and all(isinstance(e, list | str) for e in lists)):
        raise refusal(shown, ["virtual_pods: give one or more lists of IDs, as in [[0, 1], [2]]"])
    if isinstance(table.get("security"), dict):  # For one, [security] does as well as [[security]].
        table["security"] = [table["security"]]
    pod = validated(PodFile, table, shown)
    if found := list(problems(pod)):
        raise refusal(shown, found)
    return pod


def _value(pod: PodFile, key: str) -> Any:
    return reduce(lambda table, name: table and getattr(table, name), key.split("."), pod)


def problems(pod: PodFile) -> Iterator[str]:
    """Short of those that the pod controller finds."""
    out_of_range = [
        f"{key}: {value} is outside {least:,} to {most:,.0f}"
        for key, (least, most) in _RANGES.items()
        if (value := _value(pod, key)) is not None and not least <= value <= most
    ]
    yield from out_of_range
    for key, kinds in _KINDS_WITH.items():
        if pod.kind not in kinds and _value(pod, key) != _value(_BLANK, key):
            yield f"{key}: it is for the kind {' or '.join(kinds)}, and this pod's is {pod.kind}"
    if not out_of_range:
        yield from _contradictions(pod)


def _contradictions(pod: PodFile) -> Iterator[str]:
    count = pod.accelerators
    if pod.kind != "ualink" and pod.link.gbytes is None:
        yield f"link.gbytes: this key is required for the kind {pod.kind}"
    if pod.memory_bytes % REGION_BYTES:
        yield f"memory_bytes: {pod.memory_bytes} is no multiple of {REGION_BYTES}"
    if count * pod.pods > MOST_TIMED:
        yield f"scale_out.pods: that makes {count * pod.pods:,} accelerators, above {MOST_TIMED:,}"
    if pod.switch.reduction and count >= IDS:
        yield f"switch.reduction: {NO_ID_LEFT}"
    for key in ("ids", "virtual_pods") if pod.pods > 1 else ():
        if getattr(pod, key):
            yield f"{key}: not with scale_out, whose accelerators are numbered on from pod to pod"
    if pod.scale_out and count % pod.scale_out.shared_by:
        yield f"scale_out.shared_by: {count} accelerators do not divide so"
    if pod.host.bridge_gbytes and count % 2:
        yield f"host.bridge_gbytes: {count} accelerators do not pair up"
    if pod.kind == "mesh" and count > _MOST_IN_A_MESH:
        yield f"accelerators: a mesh has at most {_MOST_IN_A_MESH}"
    for pair in pod.mesh.pairs:
        if pair[0] == pair[1] or not all(0 <= each < count for each in pair):
            yield f"mesh.pairs: {[*pair]} are not two of the accelerators 0 to {count - 1}"
    if len({frozenset(pair) for pair in pod.mesh.pairs}) < len(pod.mesh.pairs):
        yield "mesh.pairs: a pair is there twice"
    for key, lists in ("ids", [pod.ids]), ("virtual_pods", pod.virtual_pods):
        yield from _unreadable(key, [entry for entries in lists for entry in entries])
    yield from _security_problems(pod)


def _unreadable(key: str, entries: Iterable[int | str]) -> Iterator[str]:
    for entry in entries:
        if not _range_of(entry):
            yield f'{key}: {entry!r} is neither an ID nor a range such as "8-15"'


def _security_problems(pod: PodFile) -> Iterator[str]:
    ids, seen = ids_of(pod), set[int]()
    for place, table in enumerate(pod.security, 1):
        key = f"security (entry {place})"
        for name in "derived_threshold", "master_threshold":
            if (value := getattr(table, name)) is not None and not 1 <= value <= MAX_COUNT:
                yield f"{key}.{name}: {value} is outside 1 to {MAX_COUNT:,}"
        key += ".accelerators"
        yield from _unreadable(key, table.accelerators or ())
        own = set(listed(table.accelerators or ids))
        if table.accelerators == ():
            yield f"{key}: give some IDs, or for all, leave this key out"
        elif strangers := own - set(ids):
            yield f"{key}: the pod has no accelerator {min(strangers)}"
        elif twice := own & seen:
            yield f"{key}: accelerator {min(twice)} is in an earlier [[security]] too"
        seen |= own


def ids_of(pod: PodFile) -> tuple[int, ...]:
    return tuple(listed(pod.ids) or range(pod.accelerators * pod.pods))


def _range_of(entry: int | str) -> range:
    if isinstance(entry, int):
        return range(entry, entry + 1)
    found = re.fullmatch(r"\s*(\d{1,4})\s*(?:(?:-|\u2013|\.\.)\s*(\d{1,4})\s*)?", entry, re.ASCII)
    return range(int(found[1]), int(found[2] or found[1]) + 1) if found else range(0)


def listed(entries: Ids | Iterable[int]) -> list[int]:
    """At most a few more than any pod has, so that a long list is refused at once."""
    numbers = (number for entry in entries for number in _range_of(entry))
    return [number for number, _ in zip(numbers, range(2 * MOST_TIMED), strict=False)]
