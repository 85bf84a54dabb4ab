"""`ualink schema`"""

import argparse
import json


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "kind",
        nargs="?",
        default="description",
        choices=["description", "waivers", "pod", "keys", "equivalents"],
    )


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
    print(json.dumps(json_schema(kinds[arguments.kind]), indent=1))
    return 0
