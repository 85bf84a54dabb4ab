"""`ualink conform`"""

import argparse
import json
import signal
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from ualink import rtl_models
from ualink.protocol import UalinkError

if TYPE_CHECKING:
    from ualink.conformance.design import Design
    from ualink.conformance.runner import Options

_EXIT_STATUS = {"pass": 0, "fail": 1, "error": 2}


def _whole_number(least: int, most: int) -> Callable[[str], int]:
    def whole_number(text: str) -> int:
        if not text.isdecimal() or len(text) > 20 or not least <= int(text) <= most:
            raise argparse.ArgumentTypeError(
                f"{text!r} is not a whole number from {least} to {most}"
            )
        return int(text)

    return whole_number


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    references = ", ".join(rtl_models.DESCRIPTIONS)
    add(
        "designs",
        nargs="*",
        metavar="DESIGN",
        help=f"a .toml description, or a reference design: {references}. With none, a quick tour",
    )
    add(
        "-k",
        dest="pattern",
        metavar="PATTERN",
        help="run the case of this name, or those that contain it",
    )
    add(
        "--seed",
        type=_whole_number(0, 2**63),
        default=1,
        metavar="N",
        help="the first seed (default 1)",
    )
    add(
        "--seeds",
        type=_whole_number(1, 10_000),
        default=1,
        metavar="N",
        help="run with N seeds in a row",
    )
    add(
        "-j",
        dest="jobs",
        type=_whole_number(1, 1024),
        metavar="N",
        help="cases at once (default: one a core)",
    )
    add("--define", action="append", default=[], metavar="K=V", help="define a Verilog macro")
    add("--variant", metavar="NAME", help="use a variant from the description")
    add("--bug", metavar="NAME", help="switch on one of the design's planted bugs")
    add("--waves", action="store_true", help="record FST waves of every case, not only of failures")
    add(
        "--out",
        type=Path,
        metavar="DIR",
        help="where results go (default: a new folder in ualink-results)",
    )
    add(
        "--list", action="store_true", help="list cases, variants and planted bugs, and run nothing"
    )
    add("--brief", action="store_true", help="leave out the line for each rule")
    add("--json", action="store_true", help="print the results as JSON")


def run(arguments: argparse.Namespace) -> int:
    from ualink.conformance.reports import records

    # A batch system's SIGTERM must end the simulators and leave a report, as Ctrl-C does.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        return _run(arguments)
    except (UalinkError, OSError) as error:
        if arguments.json:
            print(json.dumps(records.error_record(str(error)), indent=1))
        raise


def _run(arguments: argparse.Namespace) -> int:
    from ualink.cli.progress import TerminalProgress
    from ualink.conformance.design import open_design
    from ualink.conformance.reports import records, text
    from ualink.conformance.runner import Options, run_suite

    if (arguments.bug or arguments.variant) and not arguments.designs:
        raise UalinkError(
            "--bug and --variant need a design, as in: ualink conform completer --list"
        )
    defines = {
        k: v if given else "1" for k, given, v in (d.partition("=") for d in arguments.define)
    }
    names = dict.fromkeys(arguments.designs or rtl_models.TOUR)
    designs = [open_design(name, arguments.variant, defines, arguments.bug) for name in names]
    options = Options(
        pattern=arguments.pattern,
        seeds=range(arguments.seed, arguments.seed + arguments.seeds),
        tour=not arguments.designs,
        waves=arguments.waves,
        out=arguments.out,
    )
    if arguments.list:
        _list(designs, options, arguments.json)
        return 0
    with TerminalProgress() as progress:
        results = run_suite(
            designs, replace(options, jobs=arguments.jobs or options.jobs), progress
        )
    if arguments.json:
        print(json.dumps(records.run_record(results), indent=1))
    else:
        print(text.render(results, every_rule=not arguments.brief))
    return _EXIT_STATUS[results.verdict]


def _list(designs: "list[Design]", options: "Options", as_json: bool) -> None:
    from ualink.conformance.bugs import load_bugs
    from ualink.conformance.runner import cases_for

    listing = {
        design.name: {
            "cases": {case.name: case.summary for case in cases_for(design, options)},
            "variants": {
                name: json.dumps(keys) for name, keys in design.description.variants.items()
            },
            "bugs": {
                bug.name: f"{bug.summary} ({bug.rule})" for bug in load_bugs(design.description)
            },
        }
        for design in designs
    }
    if as_json:
        print(json.dumps(listing, indent=1))
        return
    for design_name, sections in listing.items():
        for section, entries in sections.items():
            if entries:
                width = max(map(len, entries))
                print(f"{design_name}: {len(entries)} {section}")
                print(*(f"  {name:<{width}}  {text}" for name, text in entries.items()), sep="\n")
