"""Our own mistakes raise. A peer's mistake is a violation, so that a run can go on past it."""


class UalinkError(Exception):
    """Something that the user can mend. The message says what and how."""


class UsageError(UalinkError, ValueError):
    """A call asked for something that the protocol cannot express."""
