"""`ualink convert`"""

import argparse
import sys
from pathlib import Path

from ualink.cli.arguments import whole_number
from ualink.cli.capture_input import add_input_arguments, records_of
from ualink.pcap.files.outputs import PCAPNG_ENDINGS, replacing
from ualink.pcap.recording import CaptureWriter
from ualink.pcap.wire import LINK_TYPE
from ualink.protocol.wording import counted


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_input_arguments(parser, takes_keys=False)
    add = parser.add_argument
    add("-o", dest="out", required=True, type=Path, metavar="OUT", help="a .pcapng or .pcapng.gz")
    link_type = whole_number(0, 0xFFFF)
    add("--link-type", type=link_type, default=LINK_TYPE, metavar="N", help=f"({LINK_TYPE})")


def run(arguments: argparse.Namespace) -> int:
    with (
        replacing(arguments.out, arguments.file, *PCAPNG_ENDINGS) as draft,
        CaptureWriter(draft, arguments.link_type) as writer,
    ):
        count = writer.write_all(records_of(arguments))
    print(f"Wrote {arguments.out}: {counted(count, 'record')}.", file=sys.stderr)
    return 0
