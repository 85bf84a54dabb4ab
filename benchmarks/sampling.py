"""A profile by samples. Unlike cProfile, it adds nothing to a call."""

import signal
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from types import FrameType

_SECONDS = 0.002


def _owner(frame: FrameType | None) -> str:
    """The standard library, and code made from layouts, count for their callers."""
    while frame:
        name = frame.f_globals.get("__name__") or ""
        if name.startswith("ualink."):
            return f"{name.removeprefix('ualink.')}.{frame.f_code.co_qualname}"
        if (top := name.partition(".")[0]) in ("cocotb", "pyuvm"):
            return top
        frame = frame.f_back
    return "other"


@contextmanager
def sampled() -> Iterator[Counter[str]]:
    """By function. A simulator's own time falls to cocotb, which is the next Python to run."""
    samples: Counter[str] = Counter()
    signal.signal(signal.SIGPROF, lambda _, frame: samples.update([_owner(frame)]))
    signal.setitimer(signal.ITIMER_PROF, _SECONDS, _SECONDS)
    try:
        yield samples
    finally:
        signal.setitimer(signal.ITIMER_PROF, 0)
