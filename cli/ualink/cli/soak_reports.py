"""A soak's results, as a JSON record and as text."""

import argparse
from collections import Counter
from collections.abc import Iterator, Mapping
from typing import TYPE_CHECKING, Any

from ualink.protocol.findings import violation_row
from ualink.protocol.wording import counted

if TYPE_CHECKING:
    from ualink.emulation.soak.tally import Tally

_FORMAT = 1
_SHOWN = 5

Record = dict[str, Any]


def record_of(
    arguments: argparse.Namespace, verdict: str, measurements: Mapping[str, float], **found: object
) -> Record:
    return {
        "format": _FORMAT,
        "verdict": verdict,
        "design": arguments.design,
        "seed": arguments.seed,
        "measurements": dict(measurements),
        "did_not_occur": [name for name, count in measurements.items() if not count],
        **{"weather": {}, "faults": [], "violations": [], "errors": [], "rerun": None} | found,
    }


def figures(record: Record) -> Iterator[str]:
    counts = record["measurements"]
    width = max(map(len, counts), default=0)
    yield "\n".join(f"{name:<{width}}  {count:>13,}" for name, count in counts.items())
    if record["did_not_occur"] and record["verdict"] == "pass":
        yield f"Did not occur, and so not tested: {', '.join(record['did_not_occur'])}."


def model_text(record: Record) -> list[str]:
    return [_weather(record), *figures(record), *_problems(record), _headline(record)]


def findings(tally: "Tally") -> Record:
    return {
        "weather": {
            name: {"flits": flits, "lost": tally.losses_by_weather[name]}
            for name, flits in sorted(tally.flits_by_weather.items())
        },
        "faults": [fault._asdict() for fault in tally.faults],
        "violations": [violation_row(each) for each in tally.violations],
    }


def _weather(record: Record) -> str:
    rows = [
        f"{each['flits']:>13,}  {each['lost'] / each['flits']:>5.1%}  {name}"
        for name, each in record["weather"].items()
    ]
    return "\n".join([f"{'flits':>13}  {'lost':>5}  weather", *rows]) if rows else ""


def _problems(record: Record) -> Iterator[str]:
    for each in record["violations"][:_SHOWN]:
        rows = ("at", each["where"]), ("expected", each["expected"]), ("actual", each["actual"])
        heading = f"FAIL {each['rule']}  ({each['section']})"
        yield "\n".join([heading, *[f"  {label:<9} {text}" for label, text in rows]])
    yield "\n".join("FAIL {kind}: {where}: {what}".format(**f) for f in record["faults"][:_SHOWN])
    yield from (f"ERROR {error}" for error in record["errors"])


def _headline(record: Record) -> str:
    kinds = Counter(fault["kind"] for fault in record["faults"])
    kinds += Counter({"against a rule": len(record["violations"])})
    found = ", ".join(f"{count:,} {kind}" for kind, count in kinds.items())
    done = counted(record["measurements"].get("transactions", 0), "transaction")
    return (
        f"{record['verdict'].upper()}: {done} through the models: "
        f"{found or 'none lost, doubled, reordered or corrupted'}"
    ) + f"\nRerun: {record['rerun']}" * bool(record["rerun"])
