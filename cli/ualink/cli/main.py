"""Picks the command. Its module is imported only then, so that `--help` is instant."""

import argparse
import gc
import importlib
import io
import os
import sys
from collections.abc import Sequence

from ualink.protocol import UalinkError

_COMMANDS = {
    "conform": "run the conformance suite against RTL",
    "mutate": "measure which random bugs in a design the suite catches",
    "soak": "move much traffic through RTL, or through the Python models, losing flits on purpose",
    "init": "draft a design description from the RTL's own ports",
    "decode": "show what a capture holds, or the link's health",
    "check": "run the rule checkers on a capture",
    "convert": "write a capture as pcapng",
    "view": "write a capture as one offline page",
    "replay": "send a capture's Requests to the model or to a design",
    "wireshark": "install the Wireshark dissector",
    "emulate": "time collectives and workloads on pods, and compare fabrics",
    "lab": "start, check and grade the labs that teach the protocol",
    "rules": "list the rules, or explain one",
    "schema": "print the JSON Schema of descriptions, or of another of our TOML files",
    "doctor": "check the toolchain, and say how to mend it",
}
_EXIT_STATUS = "Exit status: 0 all well, 1 a rule was broken, 2 could not run."
COULD_NOT_RUN = 2
_YOUNG_OBJECTS = 50_000
"""Before the collector looks for cycles. Records and flits make few."""


def main(argv: Sequence[str] | None = None) -> int:
    if isinstance(sys.stdout, io.TextIOWrapper):  # A user's own text must print in any locale.
        sys.stdout.reconfigure(errors="backslashreplace")
    words = list(sys.argv[1:] if argv is None else argv)
    parser = argparse.ArgumentParser(
        prog="ualink",
        description="An open emulator and conformance suite for UALink 1.0.",
        epilog=_EXIT_STATUS,
    )
    parser.add_argument("--version", action="store_true", help="show the version and exit")
    commands = parser.add_subparsers(title="commands", metavar="COMMAND")
    for name, summary in _COMMANDS.items():
        description = f"{summary[0].upper()}{summary[1:]}."
        command = commands.add_parser(
            name, help=summary, description=description, epilog=_EXIT_STATUS
        )
        if words[:1] == [name]:
            module = importlib.import_module(f"ualink.cli.{name}")
            module.add_arguments(command)
            # argparse cannot intermix where there are subcommands.
            parse = command.parse_args if name == "lab" else command.parse_intermixed_args
            gc.set_threshold(_YOUNG_OBJECTS)
            return _run(module, parse(words[1:]))
    if parser.parse_args(words).version:
        from importlib.metadata import version

        print(f"ualink {version('ualink')}")
        return 0
    parser.print_help(sys.stderr)
    return COULD_NOT_RUN


def _run(module: object, arguments: argparse.Namespace) -> int:
    try:
        status: int = module.run(arguments)  # type: ignore[attr-defined]
        sys.stdout.flush()
        return status
    except BrokenPipeError:
        # The reader has gone, as `head` does. Python would complain again on its way out.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    except (UalinkError, OSError) as error:
        print(f"ualink: {error}", file=sys.stderr)
    except KeyboardInterrupt:
        print("ualink: interrupted", file=sys.stderr)
    return COULD_NOT_RUN
