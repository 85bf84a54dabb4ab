"""The input options that every command on a capture shares."""

import argparse
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import get_args

from ualink import rtl_models
from ualink.cli import common_options as common
from ualink.cli.arguments import size, whole_number
from ualink.cli.printing import tell
from ualink.pcap.files.opening import read_capture
from ualink.pcap.files.options import PICOSECONDS, ReadOptions
from ualink.pcap.records import Layer, Record, Start
from ualink.protocol import UalinkError
from ualink.protocol.dl.flits import FLIT_BYTES, ByteOrder, CrcOrder
from ualink.protocol.security.following.known_keys import KnownKeys
from ualink.protocol.security.profile_files import load_profile
from ualink.protocol.tl import Device

_SETTINGS = (
    *("auth", "caches", "sender", "start", "ports", "gbps", "crc_order", "header_order"),
    *("idles_omitted", "stall_cycles", "up_to", "judged", "engine_id", "encrypted"),
)
_KINDS: dict[str, type] = {"sender": Device, "up_to": Layer}
_OPTIONS = (
    "word_bits",
    "byte_zero",
    "word_order",
    "offset",
    "time_unit",
    "design",
    "variant",
    "scope",
    "clock",
    "reset",
    "radix",
)


def _description(name: str) -> Path:
    return rtl_models.DESCRIPTIONS.get(name, Path(name))


def add_input_arguments(parser: argparse.ArgumentParser, *, takes_keys: bool = True) -> None:
    kinds = "pcapng, pcap, VCD, FST, a flit table, an ILA export, a hex dump or raw flits"
    parser.add_argument("file", type=Path, metavar="FILE", help=f"{kinds}; any may be gzipped")

    add = parser.add_argument_group("the link (our own captures say all this)").add_argument
    choice, layers = partial(add, type=str.lower), [layer.value for layer in Layer]
    choice("--layer", choices=layers, help="which layer the file holds, or which to read")
    add("--auth", action="store_true", default=None, help="AuthTags are on")
    add("--no-auth", dest="auth", action="store_false", default=None, help="AuthTags are off")
    senders = [device.value for device in Device]
    choice("--sender", choices=senders, help="who transmits direction a (default: accelerator)")
    choice(
        "--start",
        choices=get_args(Start),
        help="where it begins: anywhere; on a flit boundary, with nothing owed and empty caches; "
        "or at a reset (default: unknown)",
    )
    add(
        "--no-caches",
        dest="caches",
        action="store_false",
        default=None,
        help="it has no address caches",
    )
    add("--ports", type=int, choices=(1, 2, 4), help="how many ports the station has (default: 1)")
    add("--gbps", type=int, choices=(100, 200, 400, 800), help="the port's rate (default: 800)")
    choice("--crc-order", choices=get_args(CrcOrder), help="the DL's CRC bit order")
    choice("--header-order", choices=get_args(ByteOrder), help="the DL's header byte order")
    add("--idles-omitted", action="store_true", default=None, help="idle flits were not stored")
    add(
        "--stall-cycles",
        type=whole_number(0, 2**63),
        metavar="N",
        help="after so long a silence at the end, what is still owed is a violation",
    )
    choice("--up-to", choices=layers, help="the highest layer that is really there (default: upli)")
    choice("--judge", dest="judged", choices=("a", "b", "both"), help="which direction is judged")
    add(
        "--engine",
        dest="engine_id",
        type=whole_number(0, 1023),
        metavar="ID",
        help="read Requests to this ID as commands of our reduction extension",
    )

    add = parser.add_argument_group("UALinkSec").add_argument
    add("--encrypted", action=argparse.BooleanOptionalAction, help="whether it is protected")
    if takes_keys:
        add("--keys", type=Path, metavar="FILE", help="a key file, with which to show plaintext")
        add(
            "--profile",
            metavar="FILE.py",
            help="how the keys are used: a file that sets PROFILE, or ours",
        )

    add = parser.add_argument_group("words (for DL flits, found by their CRCs)").add_argument
    choice, widths = partial(add, type=str.lower), (32, 64, 128, 256, 512, 8 * FLIT_BYTES)
    add(
        "--word-bits",
        type=int,
        choices=widths,
        metavar="N",
        help="the width of a word: 32 to 512, or 5120",
    )
    choice("--byte-zero", choices=("first", "last"), help="where a word's byte 0 is written")
    choice("--word-order", choices=("low-first", "high-first"), help="the order of a flit's words")
    add("--offset", type=size(0), metavar="BYTES", help="how much comes before the first flit")
    choice(
        "--time-unit",
        choices=PICOSECONDS,
        default="ns",
        help="the unit of times that have none (default: ns)",
    )

    waveforms = parser.add_argument_group("waveforms and ILA exports")
    add = waveforms.add_argument
    add("--design", type=_description, help=f"bind the signals by {common.DESIGN_HELP}")
    common.add_variant(waveforms)
    add("--scope", metavar="PATH", help="where the design is, as in tb.dut")
    add("--clock", metavar="NAME", help="the clock; ~NAME samples at its falling edge")
    add("--reset", metavar="NAME", help="the reset; ~NAME if it is active low; or none")
    add(
        "--signal",
        type=_binding,
        action="append",
        metavar="KEY=NAME",
        help="bind one signal by hand, as in ReqTag=id or tx.valid=tx_vld",
    )
    radixes = "hex", "binary", "octal", "unsigned", "signed"
    add(
        "--radix",
        type=str.lower,
        choices=radixes,
        help="the radix of an ILA export with no row of them",
    )


def _binding(text: str) -> tuple[str, str]:
    key, equals, name = text.partition("=")
    if not equals:
        raise argparse.ArgumentTypeError(f"{text!r} is not of the form KEY=NAME, as in ReqTag=id")
    return key.strip(), name


def keys_of(arguments: argparse.Namespace) -> KnownKeys | None:
    if not arguments.keys:
        if arguments.profile:
            raise UalinkError("--profile says how keys are used, so it needs --keys.")
        return None
    from ualink.pcap.files.key_file import read_keys

    return read_keys(arguments.keys, load_profile(arguments.profile) if arguments.profile else None)


def records_of(arguments: argparse.Namespace, keys: KnownKeys | None = None) -> Iterator[Record]:
    if arguments.variant and not arguments.design:
        raise UalinkError("--variant needs a design, as in: --design completer")
    given = {name: value for name, value in vars(arguments).items() if value is not None}
    settings = {name: given[name] for name in _SETTINGS if name in given}
    settings |= {name: kind(given[name]) for name, kind in _KINDS.items() if name in given}
    options = ReadOptions(
        presumed={"encrypted": True, "auth": keys.profile.has_auth_tags(keys.mode)} if keys else {},
        layer=arguments.layer and Layer(arguments.layer),
        settings=settings,
        signals=dict(given.get("signal", ())),
        tell=tell,
        **{name: given[name] for name in _OPTIONS if name in given},
    )
    return read_capture(arguments.file, options)
