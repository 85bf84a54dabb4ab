"""`ualink schema`"""

import argparse

from ualink.cli.printing import print_json
from ualink.cli.usage import explain


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "kind",
        nargs="?",
        type=str.lower,
        default="description",
        choices=["description", "waivers", "pod", "keys", "equivalents"],
        help="the kind of file (default: description)",
    )
    explain(parser, ["schema", "schema waivers"])


def run(arguments: argparse.Namespace) -> int:
    from ualink.binding import Description
    from ualink.binding.toml_files import json_schema
    from ualink.conformance.mutation.equivalents import EquivalentsFile
    from ualink.conformance.waivers import WaiverFile
    from ualink.emulation.podfile.tables import PodFile
    from ualink.pcap.files.key_file import KeyFile

    kinds = {
        "description": Description,
        "waivers": WaiverFile,
        "pod": PodFile,
        "keys": KeyFile,
        "equivalents": EquivalentsFile,
    }
    print_json(json_schema(kinds[arguments.kind]))
    return 0
