"""`ualink soak`"""

import argparse
import json
import os
import sys
from collections import Counter
from collections.abc import Iterator, Mapping
from contextlib import closing
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ualink.cli.arguments import whole_number
from ualink.cli.endings import EXIT_STATUS, interrupt_once
from ualink.protocol import UalinkError
from ualink.protocol.wording import counted

if TYPE_CHECKING:
    from ualink.emulation.soak import Tally

_FORMAT = 1
_MODEL_TRANSACTIONS, _RTL_TRANSACTIONS = 1_000_000, 100_000
_SHOWN = 5

_Record = dict[str, Any]


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add(
        "design",
        nargs="?",
        metavar="DESIGN",
        help="a .toml description or a reference design. With none, the Python models",
    )
    add(
        "--transactions",
        type=whole_number(1, 10**9),
        metavar="N",
        help=f"how many ({_MODEL_TRANSACTIONS}, or through RTL {_RTL_TRANSACTIONS})",
    )
    add("--seed", type=whole_number(0, 2**63), default=1, metavar="N", help="the first seed (1)")
    add("-j", dest="jobs", type=whole_number(1, 1024), metavar="N", help="runs at once")
    add("--variant", metavar="NAME", help="use a variant from the description")
    add("--bug", metavar="NAME", help="switch on one of the design's planted bugs")
    add("--out", type=Path, metavar="DIR", help="where a design's results go")
    add("--json", action="store_true", help="print the results as JSON")


def run(arguments: argparse.Namespace) -> int:
    interrupt_once()
    try:
        record, text = (_soak_models if arguments.design is None else _soak_design)(arguments)
    except (UalinkError, OSError) as error:
        if arguments.json:
            print(json.dumps(_record(arguments, "error", {}, errors=[str(error)]), indent=1))
        raise
    print(json.dumps(record, indent=1) if arguments.json else "\n\n".join(filter(None, text)))
    return EXIT_STATUS[record["verdict"]]


def _tell(text: str) -> None:
    print(text, file=sys.stderr)


def _record(
    arguments: argparse.Namespace, verdict: str, measurements: Mapping[str, float], **found: object
) -> _Record:
    return {
        "format": _FORMAT,
        "verdict": verdict,
        "design": arguments.design,
        "seed": arguments.seed,
        "measurements": dict(measurements),
        "did_not_occur": [name for name, count in measurements.items() if not count],
        **{"weather": {}, "faults": [], "violations": [], "errors": [], "rerun": None} | found,
    }


def _figures(record: _Record) -> Iterator[str]:
    yield "\n".join(f"{count:>13,}  {name}" for name, count in record["measurements"].items())
    if record["did_not_occur"] and record["verdict"] == "pass":
        yield f"Did not occur, and so not tested: {', '.join(record['did_not_occur'])}."


def _soak_design(arguments: argparse.Namespace) -> tuple[_Record, list[str]]:
    from ualink.cli.progress import TerminalProgress
    from ualink.conformance.design import Choices, open_design
    from ualink.conformance.reports import records, text
    from ualink.conformance.runner import Options
    from ualink.conformance.soak import measurements, soak

    design = open_design(arguments.design, Choices(arguments.variant, bug=arguments.bug), _tell)
    options = Options(seeds=[arguments.seed], jobs=arguments.jobs, out=arguments.out)
    with TerminalProgress() as progress:
        results = soak(design, arguments.transactions or _RTL_TRANSACTIONS, options, progress)
    usual = records.run_record(results)
    found = {key: usual[key] for key in ("violations", "errors", "cases")}
    reruns = (each.rerun for each in results.cases if each.outcome.status in ("failed", "error"))
    found["rerun"] = next(reruns, None)
    record = _record(arguments, results.verdict, measurements(results), **found)
    if results.verdict == "pass" and not usual["violations"] and not results.count("waived"):
        return record, [*_figures(record), text.headline(results)]
    return record, [*_figures(record), text.render(results, every_rule=False)]


def _cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else 1


def _soak_models(arguments: argparse.Namespace) -> tuple[_Record, list[str]]:
    from ualink.emulation.soak import RUN_TRANSACTIONS, Tally, soak

    if any(given is not None for given in (arguments.variant, arguments.bug, arguments.out)):
        raise UalinkError("--variant, --bug and --out need a design, as in: ualink soak dl")
    wanted, total, errors, rerun = arguments.transactions or _MODEL_TRANSACTIONS, Tally(), [], None
    try:
        with closing(soak(wanted, arguments.seed, arguments.jobs or _cores())) as runs:
            for seed, tally in runs:
                size = min(wanted - total.measurements["transactions"], RUN_TRANSACTIONS)
                total.add(tally)
                done = f"{total.measurements['transactions']:>{len(f'{wanted:,}')},}/{wanted:,}"
                _tell(f"[{done}] {'failed' if tally.failed else 'passed'}  seed {seed}")
                if tally.failed:
                    rerun = f"ualink soak --seed {seed} --transactions {size}"
                    break
    except KeyboardInterrupt:
        errors.append(f"Interrupted, short of {counted(wanted, 'transaction')}.")
    verdict = "fail" if total.failed else "error" if errors else "pass"
    found = _findings(total) | {"errors": errors, "rerun": rerun}
    record = _record(arguments, verdict, total.measurements, **found)
    return record, [_weather(record), *_figures(record), *_problems(record), _headline(record)]


def _findings(tally: "Tally") -> _Record:
    from dataclasses import asdict

    from ualink.protocol.rules import rule

    return {
        "weather": {
            name: {"flits": flits, "lost": tally.losses_by_weather[name]}
            for name, flits in sorted(tally.flits_by_weather.items())
        },
        "faults": [fault._asdict() for fault in tally.faults],
        "violations": [
            asdict(each) | {"level": rule(each.rule).level, "section": rule(each.rule).section}
            for each in tally.violations
        ],
    }


def _weather(record: _Record) -> str:
    rows = [
        f"{each['flits']:>13,}  {each['lost'] / each['flits']:>5.1%}  {name}"
        for name, each in record["weather"].items()
    ]
    return "\n".join([f"{'flits':>13}  {'lost':>5}  weather", *rows]) if rows else ""


def _problems(record: _Record) -> Iterator[str]:
    for each in record["violations"][:_SHOWN]:
        rows = ("at", each["where"]), ("expected", each["expected"]), ("actual", each["actual"])
        heading = f"FAIL {each['rule']}  ({each['section']})"
        yield "\n".join([heading, *[f"  {label:<9} {text}" for label, text in rows]])
    yield "\n".join("FAIL {kind}: {where}: {what}".format(**f) for f in record["faults"][:_SHOWN])
    yield from (f"ERROR {error}" for error in record["errors"])


def _headline(record: _Record) -> str:
    kinds = Counter(fault["kind"] for fault in record["faults"])
    kinds += Counter({"against a rule": len(record["violations"])})
    found = ", ".join(f"{count:,} {kind}" for kind, count in kinds.items())
    done = counted(record["measurements"].get("transactions", 0), "transaction")
    return (
        f"{record['verdict'].upper()}: {done} through the models: "
        f"{found or 'none lost, doubled, reordered or corrupted'}"
    ) + f"\nRerun: {record['rerun']}" * bool(record["rerun"])
