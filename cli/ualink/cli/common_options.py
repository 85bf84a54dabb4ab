"""The options that several commands have. Each is spelled, and read, in this one place."""

from argparse import _ActionsContainer as Container
from pathlib import Path

from ualink import rtl_models
from ualink.cli.arguments import MAX_SEED, whole_number

DESIGN_HELP = f"a .toml description, or one of: {', '.join(rtl_models.DESCRIPTIONS)}"


def add_out(to: Container, metavar: str, text: str, *, required: bool = False) -> None:
    to.add_argument("-o", "--out", type=Path, required=required, metavar=metavar, help=text)


def add_json(to: Container, what: str = "the results") -> None:
    to.add_argument("--json", action="store_true", help=f"print {what} as JSON, and nothing else")


def add_csv(to: Container, what: str) -> None:
    to.add_argument("--csv", action="store_true", help=f"print {what} as CSV, and nothing else")


def add_jobs(to: Container, what: str, default: str = "one for each core") -> None:
    text = f"how many {what} at once (default: {default})"
    to.add_argument("-j", "--jobs", type=whole_number(1, 1024), metavar="N", help=text)


def add_seed(to: Container, text: str) -> None:
    kind = whole_number(0, MAX_SEED)
    to.add_argument("--seed", type=kind, default=1, metavar="N", help=f"{text} (default: 1)")


def add_variant(to: Container) -> None:
    to.add_argument("--variant", metavar="NAME", help="use a variant from the design's description")


def add_bug(to: Container) -> None:
    to.add_argument("--bug", metavar="NAME", help="switch on one of the design's planted bugs")


def add_macros_and_parameters(to: Container) -> None:
    for flag, text in (
        ("--define", "define a Verilog macro; K alone means K=1"),
        ("--parameter", "set a parameter of the top module"),
    ):
        to.add_argument(flag, action="append", default=[], metavar="K=V", help=text)
