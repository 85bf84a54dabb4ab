"""The options that pick a part of a capture."""

import argparse
import re
from collections.abc import Callable, Iterable, Mapping
from functools import partial

from ualink.cli.arguments import address_range, whole_number
from ualink.pcap.files.tables import picoseconds
from ualink.pcap.records import WAYS
from ualink.pcap.reports.filters import Filter, Moment
from ualink.protocol import UalinkError
from ualink.protocol.reduction.commands import Kind
from ualink.protocol.upli import Command, Status
from ualink.protocol.upli.encodings import ADDRESS_BITS, ID_BITS, TAG_BITS


def _list_of(read: Callable[[str], Iterable[object]]) -> Callable[[str], list[object]]:
    return lambda text: [value for part in text.split(",") for value in read(part)]


def _numbers(
    bits: int, names: Mapping[str, Iterable[int]] | None = None
) -> Callable[[str], list[object]]:
    def read(text: str) -> Iterable[int]:
        if not names or text.strip()[:1].isdigit():
            return [whole_number(0, (1 << bits) - 1)(text)]
        by_letters = {name.replace("-", ""): values for name, values in names.items()}
        if (letters := re.sub(r"[\s_-]", "", text.lower())) not in by_letters:
            raise argparse.ArgumentTypeError(f"{text!r} is none of {', '.join(names)}")
        return by_letters[letters]

    return _list_of(read)


def _addresses(text: str) -> list[range]:
    if (window := address_range(text))[-1] >> ADDRESS_BITS:
        raise argparse.ArgumentTypeError(f"{text.strip()} does not fit in {ADDRESS_BITS} bits")
    return [window]


def _moment(text: str) -> Moment:
    if found := re.fullmatch(r"#(\d{1,19})|(\d{1,19})\s*cy(?:cles?)?", text.strip().lower()):
        return Moment(int(found[1]), "records") if found[1] else Moment(int(found[2]), "cycles")
    try:
        return Moment(picoseconds(text, "ns"), "ps")
    except ValueError:
        expected = "a time (12.5us), a cycle (300cy) or a record (#12)"
        raise argparse.ArgumentTypeError(f"{text!r} is not {expected}") from None


def _names(members: Iterable[Command | Kind | Status]) -> dict[str, Iterable[int]]:
    return {each.name.lower().replace("_", "-"): [each] for each in members}


def add_filter_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument_group("filters (a list is a,b,c)", "Keep only what is:").add_argument
    many = partial(add, action="extend", default=[])
    commands, statuses = _names([*Command, *Kind]), _names(Status) | {"error": range(1, 16)}
    many("--id", type=_numbers(ID_BITS), metavar="N", help="from or to this accelerator")
    many("--tag", type=_numbers(TAG_BITS), metavar="N", help="with this tag")
    many(
        "--addr",
        "--address",
        type=_list_of(_addresses),
        metavar="A",
        help="touching this address, FIRST-LAST or BASE:SIZE, as in 0x1000:4K",
    )
    for flag, bits, names in ("--command", 6, commands), ("--status", 4, statuses):
        text = f"of this {flag[2:]}: its number, or one of {', '.join(names)}"
        many(flag, type=_numbers(bits, names), metavar="NAME", help=text)
    since = "at or after this time, cycle or record, as in 12.5us, 300cy or '#12'"
    add("--from", dest="since", type=_moment, metavar="WHEN", help=since)
    add("--to", dest="until", type=_moment, metavar="WHEN", help="at or before this one")
    add("--dir", type=str.lower, choices=[*WAYS], help="sent in this direction")
    add("--tap", metavar="NAME", help="seen on this link or interface")


def filter_of(arguments: argparse.Namespace) -> Filter:
    given = arguments
    since, until = given.since, given.until
    if since and until and since.unit == until.unit and since > until:
        raise UalinkError("--from is later than --to.")
    of_transfers = given.id, given.tag, given.addr, given.command, given.status
    return Filter(*of_transfers, since, until, given.dir, given.tap)
