"""Our own mistakes raise. A peer's mistake is a violation, so that a run can go on past it."""

import difflib
from collections.abc import Iterable


class UalinkError(Exception):
    """Something that the user can mend. The message says what and how."""


class UsageError(UalinkError, ValueError):
    """A call asked for something that the protocol cannot express."""


def nearest(wrong: str, known: Iterable[str]) -> str | None:
    """The known name that was most likely meant, in any letter case."""
    by_lower_case = {name.lower(): name for name in known}
    near = difflib.get_close_matches(wrong.lower(), by_lower_case, n=1)
    return by_lower_case[near[0]] if near else None
