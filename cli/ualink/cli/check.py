"""`ualink check`"""

import argparse
import json

from ualink.cli.capture_input import add_input_arguments, keys_of, records_of
from ualink.cli.endings import EXIT_STATUS
from ualink.pcap.reports.verdict import Verdict, error_row
from ualink.protocol import UalinkError


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_input_arguments(parser)
    parser.add_argument("--rules", action="store_true", help="print a line for each rule")
    parser.add_argument("--json", action="store_true", help="print the results as JSON")


def run(arguments: argparse.Namespace) -> int:
    try:
        keys = keys_of(arguments)
        found = Verdict(records_of(arguments, keys), keys)
    except UalinkError as error:
        if arguments.json:
            print(json.dumps(error_row(str(error)), indent=1))
        raise
    if arguments.json:
        print(json.dumps(found.row(), indent=1))
    else:
        print(found.text(every_rule=arguments.rules))
    return EXIT_STATUS[found.verdict]
