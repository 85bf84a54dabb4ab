"""How an operation, a program or a whole run fails."""

from collections.abc import Sequence

from ualink.protocol import UalinkError
from ualink.protocol.findings import Violation
from ualink.protocol.security.tenant import Alarm
from ualink.protocol.upli import Status

_MOST_SHOWN = 8


class AccessError(UalinkError):
    """An access met an error status or poisoned data. Its other parts may have taken effect."""

    status: Status
    """OKAY if the fault is poison alone."""
    poisoned: bool
    peer: int
    addr: int
    """Where the lowest part that failed begins."""


class ProgramError(UalinkError):
    """A program raised an exception, which is this one's `__cause__`."""

    accelerator: int


class PodError(UalinkError):
    """The pod controller refuses a pod, or cannot recover it."""

    rules: tuple[str, ...] = ()
    """Those of the specification that it breaks."""


class SecurityError(UalinkError):
    """A port has stopped its traffic with a peer, and told its security processor."""

    alarms: tuple[Alarm, ...]


class StallError(UalinkError):
    """The programs are in a deadlock, or in a spin that shows no sign of ending."""

    waits: dict[int, str]
    """What each stalled accelerator waits for, in words, by ID."""


def access_error(message: str, status: int, poisoned: bool, peer: int, addr: int) -> AccessError:
    error = AccessError(message)
    error.status, error.poisoned, error.peer, error.addr = Status(status), poisoned, peer, addr
    return error


def line_of(violation: Violation) -> str:
    return f"{violation.rule}: expected {violation.expected}; but {violation.actual}"


def pod_error(failures: Sequence[Violation], advice: str = "") -> PodError:
    lines, more = [*map(line_of, failures[:_MOST_SHOWN])], len(failures) - _MOST_SHOWN
    lines += [f"and {more:,} more"] * (more > 0) + [advice] * bool(advice)
    error = PodError("\n".join(lines))
    error.rules = tuple(dict.fromkeys(each.rule for each in failures))
    return error


def program_error(message: str, accelerator: int) -> ProgramError:
    error = ProgramError(message)
    error.accelerator = accelerator
    return error


def stall_error(message: str, waits: dict[int, str]) -> StallError:
    error = StallError(message)
    error.waits = waits
    return error
