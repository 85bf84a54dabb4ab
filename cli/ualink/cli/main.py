"""Picks the command. Its module is imported only then, so that `--help` is instant."""

import argparse
import gc
import importlib
import io
import os
import sys
from collections.abc import Sequence

from ualink.cli.endings import COULD_NOT_RUN
from ualink.cli.printing import tell
from ualink.cli.usage import A_RULE_WAS_BROKEN, add_command, explain
from ualink.protocol import UalinkError
from ualink.protocol.machine import YOUNG_OBJECTS

COMMANDS = {
    "conform": "run the conformance suite against RTL",
    "mutate": "measure which random bugs in a design the suite catches",
    "soak": "move much traffic through RTL or the Python models, losing flits on purpose",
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
_EXAMPLES = "conform", "decode capture.pcapng --summary", "emulate ualink-8 --size 4M", "lab list"


def _parsers() -> tuple[argparse.ArgumentParser, dict[str, argparse.ArgumentParser]]:
    description = "An open emulator and conformance suite for UALink 1.0."
    parser = argparse.ArgumentParser("ualink", description=description, allow_abbrev=False)
    parser.add_argument("--version", action="store_true", help="show the version and exit")
    note = "`ualink COMMAND --help` explains a command."
    explain(parser, _EXAMPLES, fails=A_RULE_WAS_BROKEN, note=note)
    commands = parser.add_subparsers(title="commands", metavar="COMMAND")
    return parser, {name: add_command(commands, name, text) for name, text in COMMANDS.items()}


def parser_of(command: str) -> argparse.ArgumentParser:
    parser, module = _parsers()[1][command], importlib.import_module(f"ualink.cli.{command}")
    module.add_arguments(parser)
    parser.set_defaults(run=module.run)
    return parser


def parsed(command: str, words: Sequence[str]) -> argparse.Namespace:
    parser = parser_of(command)
    # argparse cannot intermix where there are subcommands.
    return parser.parse_args(words) if command == "lab" else parser.parse_intermixed_args(words)


def main(argv: Sequence[str] | None = None) -> int:
    if isinstance(sys.stdout, io.TextIOWrapper):  # A user's own text must print in any locale.
        sys.stdout.reconfigure(errors="backslashreplace")
    words = list(sys.argv[1:] if argv is None else argv)
    if words and words[0] in COMMANDS:
        gc.set_threshold(YOUNG_OBJECTS)
        return _run(parsed(words[0], words[1:]))
    parser = _parsers()[0]
    if parser.parse_args(words).version:
        from importlib.metadata import version

        print(f"ualink {version('ualink')}")
        return 0
    parser.print_help(sys.stderr)
    return COULD_NOT_RUN


def _run(arguments: argparse.Namespace) -> int:
    try:
        status: int = arguments.run(arguments)
        sys.stdout.flush()
        return status
    except BrokenPipeError:
        # The reader has gone, as `head` does. Python would complain again on its way out.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    except (UalinkError, OSError) as error:
        tell(f"ualink: {error}")
    except KeyboardInterrupt:
        tell("ualink: interrupted")
    return COULD_NOT_RUN
