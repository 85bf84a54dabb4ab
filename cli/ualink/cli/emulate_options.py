"""The arguments of `ualink emulate`."""

import argparse
import re
import tomllib
from collections.abc import Callable, Iterable
from pathlib import Path

from ualink.cli import common_options as common
from ualink.cli.arguments import size, whole_number
from ualink.emulation.collectives.running import ALGORITHMS
from ualink.emulation.studies.collectives import BUS_FACTORS
from ualink.emulation.studies.runs import Mishap
from ualink.emulation.studies.workloads import WORKLOADS, Model
from ualink.protocol.reduction.arrays import DTYPES
from ualink.protocol.reduction.numerics import ElementType

_NUMBER = r"\d{1,13}(?:\.\d{1,9})?"
_NANOSECONDS = {"ns": 1, "us": 1e3, "µs": 1e3, "μs": 1e3, "ms": 1e6, "s": 1e9}
_OTHER_NAMES = {"sendrecv": "sendreceive", "switch": "inswitch"}


def _names(known: Iterable[str]) -> Callable[[str], list[str]]:
    by_letters = {name.replace("-", ""): [name] for name in known}
    by_letters["all"] = list(known)

    def names(text: str) -> list[str]:
        found = []
        for word in text.split(","):
            letters = re.sub(r"[\s_-]", "", word.lower())
            if (letters := _OTHER_NAMES.get(letters, letters)) not in by_letters:
                raise argparse.ArgumentTypeError(f"{word!r} is none of {', '.join(known)}")
            found += by_letters[letters]
        return found

    return names


def _sizes(text: str) -> list[int]:
    if re.fullmatch(r"\d{1,3}(,\d{3})+", text.strip()):
        raise argparse.ArgumentTypeError(
            f"{text!r} may be one size or a list; leave the commas out"
        )
    sizes = []
    for part in text.split(","):
        first, *rest = part.split(":")
        each, last = map(size(1), (first, rest[0] if rest else first))
        factor = whole_number(2, 1024)(":".join(rest[1:]).strip()) if rest[1:] else 4
        if last < each:
            raise argparse.ArgumentTypeError(f"{part!r} ends below its start")
        while each <= last:
            sizes.append(each)
            each *= factor
    return sizes


def _mishap(*, is_cut: bool) -> Callable[[str], Mishap]:
    def mishap(text: str) -> Mishap:
        share = "()()" if is_cut else r"=(\d{0,3}\.?\d{1,6})(%?)"
        when = rf"(?:@({_NUMBER})({'|'.join(_NANOSECONDS)})?)?"
        found = re.fullmatch(
            rf"(\d{{1,4}})(?::(\d{{1,3}}))?{share}{when}", text.lower().replace(" ", "")
        )
        left = float(found[3] or 0) / (100 if found[4] else 1) if found else 0
        if not found or not (is_cut or 1e-6 <= left <= 1):
            example = "3:0@20us" if is_cut else "3:0=0.25@20us, with a share from 0.000001 to 1"
            raise argparse.ArgumentTypeError(f"{text!r} is not like {example}")
        at_ns = float(found[5] or 0) * _NANOSECONDS[found[6] or "ns"]
        return Mishap(int(found[1]), int(found[2] or 0), left, at_ns)

    return mishap


def _change(text: str) -> tuple[str, object]:
    key, equals, value = text.partition("=")
    if not equals:
        raise argparse.ArgumentTypeError(f"{text!r} is not like link.latency_ns=50")
    try:
        return key.strip(), tomllib.loads(f"value = {value}")["value"]
    except (ValueError, RecursionError):
        return key.strip(), value.strip()


def _dtype(text: str) -> str:
    names = {str(dtype): each.name.lower() for each, dtype in DTYPES.items()}
    return names.get(text.lower(), text.lower())


def _rate(text: str) -> float:
    if not re.fullmatch(_NUMBER, text) or not 0.001 <= float(text) <= 1e6:
        raise argparse.ArgumentTypeError(f"{text!r} is not a number from 0.001 to 1000000")
    return float(text)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("pods", nargs="*", metavar="POD", help="a preset or a pod file; several are compared")
    add("--list", action="store_true", help="list the presets, or show a POD's file and sources")
    add("--ranks", type=whole_number(1, 4096), metavar="N", help="use the first N accelerators")
    add(
        "--set",
        type=_change,
        action="append",
        default=[],
        metavar="KEY=VALUE",
        help="change a key of each pod, as in link.latency_ns=50",
    )

    def names(flag: str, known: Iterable[str], what: str, default: str) -> None:
        listed = f"{what}: {', '.join(known)}, or all (default: {default})"
        add(flag, type=_names(known), action="extend", metavar="NAME", help=listed)

    add = parser.add_argument_group("collectives (a list is a,b,c)").add_argument
    names("--collective", BUS_FACTORS, "what to run", "all-reduce")
    names(
        "--algorithm", ALGORITHMS, "how to run it, where in-switch is our extension", "all it has"
    )
    add(
        "--size",
        type=_sizes,
        action="extend",
        metavar="BYTES",
        help="the size of the whole array, as in 64M, where M is 2**20. FIRST:LAST[:FACTOR] "
        "sweeps, by fours unless FACTOR says (default: 1M)",
    )
    types = [each.name.lower() for each in ElementType]
    listed = f"the type of its elements: {', '.join(types)} (default: fp32)"
    add("--dtype", type=_dtype, choices=types, metavar="TYPE", help=listed)
    add("--timing-only", action="store_true", help="move and check no data, so that any size fits")
    add("--flat", action="store_true", help="all-reduce over all ranks at once, not tier by tier")

    add, model = parser.add_argument_group("workloads, which move no data").add_argument, Model()
    names("--workload", WORKLOADS, "train a model with this kind of parallelism", "none")
    for name, most, what in (
        ("hidden", 1 << 17, "the model's width"),
        ("tokens", 1 << 20, "the tokens of a micro-batch"),
        ("layers", 1024, "how many layers to run"),
    ):
        text = f"{what} (default: {getattr(model, name)})"
        add(f"--{name}", type=whole_number(1, most), metavar="N", help=text)
    rate = f"the TFLOP/s that an accelerator sustains (default: {model.tflops})"
    add("--tflops", type=_rate, metavar="N", help=rate)
    add("--no-overlap", action="store_true", help="make arithmetic wait for each collective")

    add = parser.add_argument_group("faults (ID[:LINK] is a link of an accelerator)").add_argument
    for flag, form, text in (
        (
            "--slow",
            "ID[:LINK]=SHARE[@TIME]",
            "leave it this share of its rate, as in 3:0=0.25@20us",
        ),
        (
            "--cut",
            "ID[:LINK][@TIME]",
            "cut it, as in 3:0@20us. The pod recovers, and the run starts again",
        ),
    ):
        kind = _mishap(is_cut=flag == "--cut")
        add(flag, type=kind, action="append", dest="mishaps", default=[], metavar=form, help=text)

    output = parser.add_argument_group("output")
    add, forms = output.add_argument, output.add_mutually_exclusive_group()
    common.add_json(forms, "the run, or a list of several,")
    common.add_csv(forms, "a row for each run")
    add("--plot", type=Path, metavar="FILE", help="draw the runs, as .png, .svg or .pdf")
    add("--trace", type=Path, metavar="FILE", help="write one run as .json for Perfetto")
