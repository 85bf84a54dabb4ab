"""`ualink conform`"""

import argparse
import json
from functools import partial
from typing import TYPE_CHECKING

from ualink import rtl_models
from ualink.cli import common_options as common
from ualink.cli import design_options
from ualink.cli.arguments import MAX_SEEDS, whole_number
from ualink.cli.endings import EXIT_STATUS, interrupt_once
from ualink.cli.printing import errors_as_json, print_json
from ualink.cli.usage import A_RULE_WAS_BROKEN, explain
from ualink.protocol import UalinkError
from ualink.protocol.wording import counted

if TYPE_CHECKING:
    from ualink.conformance.design import Design
    from ualink.conformance.selection import Selection


_EXAMPLES = (
    "conform",
    "conform mine.toml --seeds 10 -o results",
    "conform completer --bug tag_top_bit_dropped -k tag_bit --brief",
)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    many, flag = partial(add, action="append", default=[]), partial(add, action="store_true")
    add(
        "designs",
        nargs="*",
        metavar="DESIGN",
        help=f"{common.DESIGN_HELP}. With none, a quick tour",
    )
    design_options.add_patterns(parser)
    many("--rule", metavar="ID", help="run the cases for this rule, or for all whose ids start so")
    many("--section", metavar="N", help="run the cases for the rules of this section, such as 2.6")
    common.add_seed(parser, "the first seed")
    seeds = "how many seeds in a row (default: 1)"
    add("--seeds", type=whole_number(1, MAX_SEEDS), default=1, metavar="N", help=seeds)
    design_options.add_arguments(parser)
    common.add_bug(parser)
    add("--mutant", metavar="ID", help="switch on a mutant that `ualink mutate` listed")
    flag("--every-variant", help="run each of the description's variants too")
    flag("--coverage", help="report functional and line coverage, merged over the seeds")
    flag("--waves", help="record FST waves of every case, not only of failures")
    flag("--capture", help="write a pcapng capture of every case, not only of failures")
    flag("--no-shrink", help="do not cut failing cases down to their fewest transactions")
    flag("--list", help="list cases, variants and planted bugs, and run nothing")
    flag("--brief", help="leave out the line for each rule, and the table of chapters")
    explain(parser, _EXAMPLES, fails=A_RULE_WAS_BROKEN)


def run(arguments: argparse.Namespace) -> int:
    from ualink.conformance.reports import records

    interrupt_once()
    with errors_as_json(arguments.json, records.error_record):
        return _run(arguments)


def _run(arguments: argparse.Namespace) -> int:
    from ualink.cli.progress import TerminalProgress
    from ualink.conformance.reports import records, text
    from ualink.conformance.runner import Options, run_suite
    from ualink.conformance.selection import Selection

    if (arguments.bug or arguments.variant or arguments.mutant) and not arguments.designs:
        raise UalinkError(
            "--bug, --mutant and --variant need a design, as in: ualink conform completer --list"
        )
    if arguments.bug and arguments.mutant:
        raise UalinkError("Give --bug or --mutant, not both.")
    if arguments.coverage and (arguments.bug or arguments.mutant):
        raise UalinkError("--coverage is of the design as it is, without --bug or --mutant.")
    if arguments.every_variant and arguments.variant:
        raise UalinkError("Give --variant or --every-variant, not both.")
    designs = [
        design_options.opened(name, arguments, bug=arguments.bug, mutant=arguments.mutant)
        for name in dict.fromkeys(arguments.designs or rtl_models.TOUR)
    ]
    if arguments.every_variant:
        designs = [
            each for d in designs for each in (d, *map(d.as_variant, d.description.variants))
        ]
    selection = Selection(
        arguments.patterns, arguments.rule, arguments.section, not arguments.designs
    )
    if arguments.list:
        _list(designs, selection, arguments.json)
        return 0
    options = Options(
        selection,
        seeds=range(arguments.seed, arguments.seed + arguments.seeds),
        waves=arguments.waves,
        captures=arguments.capture,
        coverage=arguments.coverage,
        shrink=not arguments.no_shrink,
        out=arguments.out,
        jobs=arguments.jobs,
        scheduler=arguments.scheduler,
    )
    with TerminalProgress() as progress:
        results = run_suite(designs, options, progress)
    if arguments.json:
        print_json(records.run_record(results))
    else:
        print(text.render(results, every_rule=not arguments.brief))
    return EXIT_STATUS[results.verdict]


def _list(designs: "list[Design]", selection: "Selection", as_json: bool) -> None:
    from ualink.conformance.bugs import load_bugs

    cases = selection.cases_by_design(designs)
    listing = {
        design.name: {
            "cases": {case.name: case.summary for case in cases[design]},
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
        print_json(listing)
        return
    for design_name, sections in listing.items():
        for section, entries in sections.items():
            if entries and (section == "cases" or not selection.is_narrowed):
                width = max(map(len, entries))
                print(f"{design_name}: {counted(len(entries), section.removesuffix('s'))}")
                print(*(f"  {name:<{width}}  {text}" for name, text in entries.items()), sep="\n")
