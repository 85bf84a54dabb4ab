"""Numbers, sizes and settings, which every command reads in the same way."""

import argparse
import re
from collections.abc import Callable, Iterable
from fractions import Fraction

MAX_SEED, MAX_SEEDS = 2**63, 10_000
_WHOLE = re.compile(r"(\d{1,20})|(?:0x|\d{0,3}'h)([0-9a-f]{1,16})", re.ASCII)
_SCALED = re.compile(r"(\d{1,20}(?:\.\d{1,9})?)\s*(?:([kmgt])i?)?b?", re.ASCII)


def _tidied(text: str) -> str:
    return text.strip().lower().replace("_", "")


def _whole(text: str) -> int | None:
    found = _WHOLE.fullmatch(_tidied(text))
    return None if not found else int(found[1]) if found[1] else int(found[2], 16)


def whole_number(least: int, most: int) -> Callable[[str], int]:
    """As in 31, 0x1f, 5'h1f or 20_000."""

    def whole_number(text: str) -> int:
        if (value := _whole(text)) is None or not least <= value <= most:
            raise argparse.ArgumentTypeError(
                f"{text!r} is not a whole number from {least} to {most}"
            )
        return value

    return whole_number


def byte_count(text: str) -> int:
    """A size or an address: a whole number, or one such as 64K or 1.5MiB, in powers of two."""
    if (value := _whole(text)) is not None:
        return value
    if not (found := _SCALED.fullmatch(_tidied(text))):
        raise argparse.ArgumentTypeError(f"{text!r} is not a number such as 4096, 0x1000 or 4K")
    return int(Fraction(found[1]) * (1 << 10 * " kmgt".index(found[2] or " ")))


def address_range(text: str) -> range:
    """One address, FIRST-LAST or BASE:SIZE."""
    first, mark, rest = re.split(r"([-:]|$)", text, maxsplit=1)
    start = byte_count(first)
    other = byte_count(rest) if mark else start
    if not (window := range(start, start + other if mark == ":" else other + 1)):
        raise argparse.ArgumentTypeError(f"{text!r} holds no address")
    return window


def size(least: int) -> Callable[[str], int]:
    def size(text: str) -> int:
        if not least <= (value := byte_count(text)) <= 1 << 40:
            raise argparse.ArgumentTypeError(f"{text!r} is not a size from {least} to 1T")
        return value

    return size


def settings(words: Iterable[str]) -> dict[str, str]:
    """From K=V, or from K alone, which means 1."""
    return {k: v if given else "1" for k, given, v in (word.partition("=") for word in words)}
