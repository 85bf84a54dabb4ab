"""Writes down a case's stimulus as the calls that would repeat it, so that it can be shrunk."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import MISSING, fields
from typing import Any

from ualink.conformance.simulation.clocking import Clocking
from ualink.conformance.simulation.job import Step
from ualink.protocol.upli import Command, Payload
from ualink.protocol.upli.lanes import ALL_LANES

MAX_STEPS = 5000

_COMMANDS = {command.value: f"Command.{command.name}" for command in Command}


class Recorder:
    """Steps are made only when they are asked for, by when a Request has its tag and port."""

    def __init__(self, clocking: Clocking) -> None:
        self._clocking = clocking
        self._entries: list[Callable[[], Step | None]] = []
        self._ended_at = 0
        self._within_a_step = False

    def note(self, step: Callable[[], Step | None]) -> None:
        """A step that takes no time."""
        if self._within_a_step or len(self._entries) > MAX_STEPS:
            return
        if (waited := self._clocking.cycle - self._ended_at) and self._entries:
            self._entries.append(lambda: Step("other", f"await bench.cycles({waited})"))
        self._entries.append(step)
        self._ended_at = self._clocking.cycle

    @contextmanager
    def during(self, step: Step) -> Iterator[None]:
        """A step that takes time, and whose own calls are no steps."""
        self.note(lambda: step)
        outer, self._within_a_step = self._within_a_step, True
        yield
        self._within_a_step, self._ended_at = outer, self._clocking.cycle

    def steps(self) -> list[Step]:
        """None at all for a case that outran the limit."""
        entries = self._entries if len(self._entries) <= MAX_STEPS else []
        return [step for entry in entries if (step := entry())]


def settings_of(record: Any) -> dict[str, Any]:
    """The fields of a dataclass that differ from their defaults."""
    values = {field.name: (getattr(record, field.name), field.default) for field in fields(record)}
    return {
        name: value
        for name, (value, default) in values.items()
        if value != (default if default is not MISSING else [])
    }


def source_of(record: Any, *omitted: str) -> str:
    """Python that makes a Request or a command anew."""
    settings = settings_of(record)
    arguments = [f"{k}={_source(k, v)}" for k, v in settings.items() if k not in omitted]
    return f"{type(record).__name__}({', '.join(arguments)})"


def _source(name: str, value: Any) -> str:
    if isinstance(value, list):
        return f"[{', '.join(_source('', beat) for beat in value)}]"
    if isinstance(value, Payload):
        rest = f", {value.enables:#x}" * (value.enables != ALL_LANES)
        return f"Payload({value.data:#x}{rest}{', poisoned=True' * value.poisoned})"
    if isinstance(value, bytes):
        return f'bytes.fromhex("{value.hex()}")'
    if name == "cmd" and value in _COMMANDS:
        return _COMMANDS[value]
    return f"{value:#x}" if value > 9 and name not in ("src", "dst", "size") else f"{value:d}"
