"""`ualink mutate`"""

import argparse
import json
from functools import partial

from ualink.cli import common_options as common
from ualink.cli import design_options
from ualink.cli.arguments import whole_number
from ualink.cli.endings import EXIT_STATUS, interrupt_once
from ualink.cli.printing import errors_as_json
from ualink.cli.usage import explain
from ualink.protocol import UalinkError

_MAX_MUTANTS = 2000
_EXAMPLES = "mutate mine.toml --count 50", "mutate completer --planted"
_FAILS = "the design itself broke a rule, a planted bug survived, or the score is below --at-least"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    many, flag = partial(add, action="append", default=[]), partial(add, action="store_true")
    add("design", metavar="DESIGN", help=common.DESIGN_HELP)
    count = "how many mutants to draw (default: 200)"
    add("--count", type=whole_number(1, _MAX_MUTANTS), metavar="N", help=count)
    common.add_seed(parser, "the seed of the draw and of the cases")
    many("--only", metavar="FILE", help="mutate only this source; * works")
    many("--mutant", metavar="ID", help="run this mutant, in place of random ones")
    flag("--planted", help="run the design's planted bugs, in place of random mutants")
    many("--equivalents", metavar="FILE", help="add a file of mutants that are set aside as legal")
    least = "exit with 1 if the adjusted score is lower"
    add("--at-least", type=whole_number(0, 100), metavar="PERCENT", help=least)
    flag("--list", help="list the mutants, and run nothing")
    design_options.add_patterns(parser)
    design_options.add_arguments(parser)
    explain(parser, _EXAMPLES, fails=_FAILS)


def run(arguments: argparse.Namespace) -> int:
    from ualink.conformance.mutation.journal import FORMAT

    interrupt_once()
    with errors_as_json(arguments.json, lambda error: {"format": FORMAT, "errors": [error]}):
        return _run(arguments)


def _run(arguments: argparse.Namespace) -> int:
    from ualink.cli.progress import TerminalProgress
    from ualink.conformance.mutation.campaign import Plan, chosen_mutants, run_campaign
    from ualink.conformance.selection import Selection

    is_drawn = bool(arguments.count or arguments.only)
    if is_drawn + bool(arguments.mutant) + arguments.planted > 1:
        raise UalinkError("Choose the mutants by --count and --only, by --mutant, or by --planted.")
    if arguments.planted and arguments.patterns:
        raise UalinkError("-k does not go with --planted, since each bug names its own case.")
    design = design_options.opened(arguments.design, arguments, equivalents=arguments.equivalents)
    plan = Plan(
        arguments.count or Plan.count,
        arguments.seed,
        arguments.only,
        arguments.mutant,
        arguments.planted,
        Selection(arguments.patterns),
        arguments.jobs,
        arguments.scheduler,
        arguments.out,
    )
    if arguments.list:
        plan.selection.cases_by_design([design])  # For its refusal of a mistyped -k.
        mutants = chosen_mutants(design, plan)
        records = json.dumps([each.record() for each in mutants], indent=1)
        print(records if arguments.json else "\n".join(map(str, mutants)))
        return 0
    with TerminalProgress() as progress:
        scores = run_campaign(design, plan, progress)
    print(json.dumps(scores.record(), indent=1) if arguments.json else scores.text())
    least = 100 * arguments.planted if arguments.at_least is None else arguments.at_least
    if scores.errors or scores.raw is None:
        return EXIT_STATUS["fail" if scores.is_broken else "error"]
    caught = scores.count("caught")
    return EXIT_STATUS[
        "fail" if 100 * caught < least * (caught + scores.count("survived")) else "pass"
    ]
