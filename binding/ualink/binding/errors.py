"""How a user's file is refused."""

import difflib
from collections.abc import Iterable
from pathlib import Path

from ualink.protocol import UalinkError


class DescriptionError(UalinkError):
    """The description, or a file that it names, is wrong or does not fit the RTL."""


def refusal(path: Path, problems: Iterable[str]) -> DescriptionError:
    return DescriptionError("\n".join(f"{path}: {problem}" for problem in problems))


def suggestion(wrong: str, known: Iterable[str]) -> str:
    """The end of a message, or nothing if no known name is near."""
    by_lower_case = {name.lower(): name for name in known}
    near = difflib.get_close_matches(wrong.lower(), by_lower_case, n=1)
    return f"; did you mean {by_lower_case[near[0]]}?" if near else ""
