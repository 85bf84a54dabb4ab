"""How a user's file is refused."""

from collections.abc import Iterable
from pathlib import Path

from ualink.protocol import UalinkError
from ualink.protocol.errors import nearest


class DescriptionError(UalinkError):
    """The description, or a file that it names, is wrong or does not fit the RTL."""


def refusal(path: Path, problems: Iterable[str]) -> DescriptionError:
    return DescriptionError("\n".join(f"{path}: {problem}" for problem in problems))


def suggestion(wrong: str, known: Iterable[str]) -> str:
    """The end of a message, or nothing if no known name is near."""
    near = nearest(wrong, known)
    return f"; did you mean {near}?" if near else ""
