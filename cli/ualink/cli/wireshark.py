"""`ualink wireshark`"""

import argparse
import shlex

from ualink.cli import common_options as common
from ualink.cli.arguments import whole_number
from ualink.cli.usage import explain
from ualink.pcap.wire import LINK_TYPE
from ualink.pcap.wireshark.generator import USER_LINK_TYPES
from ualink.pcap.wireshark.installing import install


def add_arguments(parser: argparse.ArgumentParser) -> None:
    common.add_out(parser, "FILE", "write it here, and not into your personal Lua plug-in folder")
    parser.add_argument(
        "--link-type",
        type=whole_number(USER_LINK_TYPES[0], USER_LINK_TYPES[-1]),
        default=LINK_TYPE,
        metavar="N",
        help="the private link type of your captures (default: %(default)s)",
    )
    explain(parser, ["wireshark", "wireshark -o ualink.lua --link-type 150"])


def run(arguments: argparse.Namespace) -> int:
    path = install(arguments.out, arguments.link_type)
    print(f"Wrote {path}, for link type {arguments.link_type}.")
    if arguments.out:
        print(f"To use it, run: wireshark -X {shlex.quote(f'lua_script:{path}')} CAPTURE")
    else:
        print("Restart Wireshark, or choose Analyze > Reload Lua Plugins.")
    return 0
