"""Kinds of argument that several commands take."""

import argparse
from collections.abc import Callable, Iterable


def whole_number(least: int, most: int) -> Callable[[str], int]:
    def whole_number(text: str) -> int:
        if not text.isdecimal() or len(text) > 20 or not least <= int(text) <= most:
            raise argparse.ArgumentTypeError(
                f"{text!r} is not a whole number from {least} to {most}"
            )
        return int(text)

    return whole_number


def settings(words: Iterable[str]) -> dict[str, str]:
    """From K=V, or from K alone, which means 1."""
    return {k: v if given else "1" for k, given, v in (word.partition("=") for word in words)}
