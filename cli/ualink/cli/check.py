"""`ualink check`"""

import argparse

from ualink.cli import common_options as common
from ualink.cli.capture_input import add_input_arguments, keys_of, records_of
from ualink.cli.endings import EXIT_STATUS
from ualink.cli.printing import errors_as_json, print_json
from ualink.cli.usage import A_RULE_WAS_BROKEN, explain
from ualink.pcap.reports.verdict import Verdict, error_row

_EXAMPLES = "check run.pcapng", "check waves.fst --design mine.toml --json"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_input_arguments(parser)
    parser.add_argument("--every-rule", action="store_true", help="print a line for each rule")
    common.add_json(parser)
    explain(parser, _EXAMPLES, fails=A_RULE_WAS_BROKEN)


def run(arguments: argparse.Namespace) -> int:
    with errors_as_json(arguments.json, error_row):
        keys = keys_of(arguments)
        found = Verdict(records_of(arguments, keys), keys)
    if arguments.json:
        print_json(found.row())
    else:
        print(found.text(every_rule=arguments.every_rule))
    return EXIT_STATUS[found.verdict]
