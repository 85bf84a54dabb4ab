"""The options of every command that simulates a design."""

import argparse
from functools import partial
from typing import TYPE_CHECKING, Any

from ualink.cli import common_options as common
from ualink.cli.arguments import settings
from ualink.cli.printing import tell

if TYPE_CHECKING:
    from ualink.conformance.design import Design

DESTINATIONS = "variant", "define", "parameter", "simulator", "cases", "waivers", "scheduler", "out"
"""Of those that mean nothing without a design."""


def add_patterns(parser: argparse.ArgumentParser) -> None:
    text = "run the case of this name, or else all that contain it; * and ? work"
    parser.add_argument(
        "-k", dest="patterns", action="append", default=[], metavar="PATTERN", help=text
    )


def add_arguments(parser: argparse.ArgumentParser) -> None:
    design = parser.add_argument_group("the design")
    many = partial(design.add_argument, action="append", default=[], metavar="FILE")
    common.add_variant(design)
    common.add_macros_and_parameters(design)
    simulators = "verilator, icarus, or another that cocotb can run (default: the description's)"
    design.add_argument("--simulator", metavar="NAME", help=simulators)
    many("--cases", help="add a Python file of your own cases, checks and rules")
    many("--waivers", help="add a file of violations that are not to fail the run")

    running = parser.add_argument_group("running")
    common.add_jobs(running, "simulations")
    cluster = "run them on the workers of this Dask scheduler"
    running.add_argument("--scheduler", metavar="ADDRESS", help=cluster)
    common.add_out(running, "DIR", "where results go (default: a new folder in ualink-results)")
    common.add_json(running)


def opened(name: str, arguments: argparse.Namespace, **more: Any) -> "Design":
    from ualink.conformance.design import Choices, open_design

    choices = Choices(
        arguments.variant,
        settings(arguments.define),
        simulator=arguments.simulator,
        cases=arguments.cases,
        waivers=arguments.waivers,
        parameters=settings(arguments.parameter),
        **more,
    )
    return open_design(name, choices, tell)
