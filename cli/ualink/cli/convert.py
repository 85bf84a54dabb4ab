"""`ualink convert`"""

import argparse

from ualink.cli import common_options as common
from ualink.cli.arguments import whole_number
from ualink.cli.capture_input import add_input_arguments, records_of
from ualink.cli.printing import tell
from ualink.cli.usage import explain
from ualink.pcap.files.outputs import PCAPNG_ENDINGS, replacing
from ualink.pcap.recording import CaptureWriter
from ualink.pcap.wire import LINK_TYPE
from ualink.protocol.wording import counted

_EXAMPLES = (
    "convert flits.csv --layer tl --start reset -o flits.pcapng",
    "convert waves.fst --design mine.toml -o waves.pcapng.gz",
)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_input_arguments(parser, takes_keys=False)
    common.add_out(parser, "OUT", "the .pcapng or .pcapng.gz file to write", required=True)
    parser.add_argument(
        "--link-type",
        type=whole_number(0, 0xFFFF),
        default=LINK_TYPE,
        metavar="N",
        help=f"the link type to write it on (default: {LINK_TYPE})",
    )
    explain(parser, _EXAMPLES)


def run(arguments: argparse.Namespace) -> int:
    with (
        replacing(arguments.out, arguments.file, *PCAPNG_ENDINGS) as draft,
        CaptureWriter(draft, arguments.link_type) as writer,
    ):
        count = writer.write_all(records_of(arguments))
    tell(f"Wrote {arguments.out}: {counted(count, 'record')}.")
    return 0
