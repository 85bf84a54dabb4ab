"""`ualink decode`"""

import argparse
import json
import sys
from collections.abc import Iterable, Iterator
from typing import Literal, get_args

from ualink.cli import common_options as common
from ualink.cli.capture_filter import add_filter_arguments, filter_of
from ualink.cli.capture_input import add_input_arguments, keys_of, records_of
from ualink.cli.printing import tell
from ualink.cli.usage import A_RULE_WAS_BROKEN, explain
from ualink.pcap.analysis.decoder import Decoder
from ualink.pcap.analysis.items import Broken, Item
from ualink.pcap.reports import listing
from ualink.pcap.reports.health import Health
from ualink.protocol import UalinkError

_EXAMPLES = (
    "decode run.pcapng --summary",
    "decode run.pcapng --show pairs --addr 0x1000:4K --from 12us",
    "decode flits.csv --layer tl --start running --json",
)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_input_arguments(parser)
    add = parser.add_argument
    add(
        "--show",
        type=str.lower,
        choices=get_args(listing.View),
        default="transfers",
        help="list Requests, Responses and messages (the default); each Request with its Response; "
        "TL fields or UPLI beats; the flits of the lowest layer; or only events and violations",
    )
    add("--idles", action="store_true", help="show idle flits and NOP messages too")
    add("--summary", action="store_true", help="show the link's health, on one screen")
    form = parser.add_mutually_exclusive_group()
    common.add_json(form, "each line, or the summary,")
    common.add_csv(form, "each line")
    add_filter_arguments(parser)
    explain(parser, _EXAMPLES, fails=A_RULE_WAS_BROKEN)


def _form(arguments: argparse.Namespace) -> Literal["text", "json", "csv"]:
    return "json" if arguments.json else "csv" if arguments.csv else "text"


def run(arguments: argparse.Namespace) -> int:
    wanted, keys = filter_of(arguments), keys_of(arguments)
    decoder, is_broken = Decoder(keys), False

    def watched(items: Iterable[Item]) -> Iterator[Item]:
        nonlocal is_broken
        for item in items:
            is_broken = is_broken or (type(item) is Broken and item.violation.fails)
            yield item
        decoder.refuse_if_nothing_was_read()

    if arguments.summary and arguments.csv:
        raise UalinkError("A summary is text, or JSON with --json.")
    if wanted.is_of_transfers and arguments.show in ("flits", "events"):
        raise UalinkError(
            f"--show {arguments.show} is filtered only by --from, --to, --dir and --tap."
        )
    items = watched(decoder.decode(wanted.vouched(records_of(arguments, keys))))
    if arguments.summary:
        (health := Health()).add_all(filter(wanted.passes, items))
        print(json.dumps(health.row(), indent=1) if arguments.json else health.text())
    else:
        shown = listing.chosen(items, arguments.show, wanted, idles=arguments.idles)
        if not listing.write(shown, arguments.show, _form(arguments), sys.stdout):
            tell("There is nothing to show. --summary says what the capture holds.")
    return int(is_broken)
