"""One scenario in a legal and a broken form, which differ in one value."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

from support.traces import Trace


@dataclass(frozen=True)
class Example:
    rule: str
    at_fault: object
    scenario: Callable
    """Called with a new trace, and with `legal` or `broken`."""
    legal: object
    broken: object
    start: Callable
    also: tuple[str, ...]
    """Other `shall` rules that the same fault breaks in the same cycle."""
    injected: tuple[str, ...]
    """Rules that the other party breaks in both forms, to provoke a reaction."""

    def trace(self, value):
        trace = self.start()
        self.scenario(trace, value)
        return trace


class Examples(list):
    def __init__(self, start=Trace, **options):
        self._start = partial(start, **options)

    def add(self, rule, at_fault, scenario, legal, broken, *, also=(), injected=(), **options):
        """`options` go to the trace's constructor."""
        start = partial(self._start, **options)
        also, injected = tuple(also), tuple(injected)
        self.append(Example(rule, at_fault, scenario, legal, broken, start, also, injected))
