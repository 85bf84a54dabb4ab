"""The options that every command on a design has."""

import argparse
import sys
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ualink import rtl_models
from ualink.cli.arguments import settings, whole_number

if TYPE_CHECKING:
    from ualink.conformance.design import Design

DESIGN_HELP = f"a .toml description, or one of: {', '.join(rtl_models.DESCRIPTIONS)}"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    many = partial(add, action="append", default=[])
    named = "the case of this name, or all that contain it"
    many("-k", dest="patterns", metavar="PATTERN", help=named)
    add("-j", dest="jobs", type=whole_number(1, 1024), metavar="N", help="simulations at once")
    add("--scheduler", metavar="ADDRESS", help="run them on the workers of this Dask scheduler")
    many("--define", metavar="K=V", help="define a Verilog macro")
    many("--parameter", metavar="K=V", help="set a parameter of the top module")
    add("--variant", metavar="NAME", help="use a variant from the description")
    add("--simulator", metavar="NAME", help="verilator, icarus, or another that cocotb can run")
    many("--cases", metavar="FILE", help="a Python file of your own cases, checks and rules")
    many("--waivers", metavar="FILE", help="a waiver file")
    add("--out", type=Path, metavar="DIR", help="where results go (a folder in ualink-results)")
    add("--json", action="store_true", help="print the results as JSON")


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
    return open_design(name, choices, partial(print, file=sys.stderr))
