"""The wires of a TL's flit interface in a simulator."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Self

from ualink.binding import Description
from ualink.binding.flit_wiring import (
    LINK_UP_VECTOR,
    WORD,
    WORD_WIDTHS,
    WordFormat,
    lane_vector,
    ready_vector,
)
from ualink.conformance.simulation.vectors import TextVector, Vector, wrapper_port
from ualink.protocol import UsageError
from ualink.protocol.layout import Layout


class Wires:
    """Some signals as one number. X and Z read as 0."""

    def __init__(self, read: Callable[[], int], write: Callable[[int], None]) -> None:
        self.read, self._write = read, write
        self.driven = -1

    def drive(self, value: int) -> None:
        if value != self.driven:
            self.driven = value
            self._write(value)

    @classmethod
    def of_vector(cls, vector: Vector) -> Self:
        return cls(vector.read, vector.write)

    @classmethod
    def of_port(cls, dut: Any, name: str) -> Self:
        return cls.of_vector(wrapper_port(dut, name))

    @classmethod
    def of_word(cls, handles: Mapping[str, Any], layout: Layout = WORD) -> Self:
        fields = [
            (layout.fields[name], (1 << len(handle)) - 1, TextVector.of(handle))
            for name, handle in handles.items()
        ]

        def write(word: int) -> None:
            for field, mask, vector in fields:
                vector.write(field.of(word) & mask)

        return cls(lambda: sum(vector.read() << field.lsb for field, _, vector in fields), write)


@dataclass
class FlitLanes:
    """One direction: a lane for each port, or one that they share."""

    form: WordFormat
    lanes: Sequence[Wires]
    ready: Wires | None = None
    """A bit for each lane."""

    @classmethod
    def from_signals(
        cls,
        *,
        data: Any,
        message: Any,
        valid: Any,
        ready: Any = None,
        port: Any = None,
        first: Any = None,
        last: Any = None,
        error: Any = None,
        high_first: bool = False,
        big_endian: bool = False,
    ) -> Self:
        """One lane, from the simulator's handles. They mean what a description's keys do."""
        if len(data) not in WORD_WIDTHS or len(message) not in (1 + (len(data) == 512), 2):
            raise UsageError(
                f"a word has 32, 64, 128, 256 or 512 bits, and a flit two message bits; "
                f"{data._name} has {len(data)} and {message._name} has {len(message)}"
            )
        marks = {"first": first, "last": last, "error": error}
        given = {"data": data, "message": message, "valid": valid, "port": port, **marks}
        handles = {name: handle for name, handle in given.items() if handle is not None}
        optional = frozenset(marks) & frozenset(handles)
        form = WordFormat(
            len(data), len(message), high_first, big_endian, port is not None, optional
        )
        return cls(
            form,
            [Wires.of_word(handles)],
            None if ready is None else Wires.of_vector(TextVector.of(ready)),
        )

    @classmethod
    def _from_wrapper(cls, dut: Any, table: str, form: WordFormat, ports: int, ready: bool) -> Self:
        lanes = range(1 if form.is_shared else ports)
        wires = [Wires.of_port(dut, lane_vector(table, lane)) for lane in lanes]
        return cls(form, wires, Wires.of_port(dut, ready_vector(table)) if ready else None)


@dataclass
class FlitBus:
    """`tx` is what the design sends, and `rx` what it receives."""

    tx: FlitLanes
    rx: FlitLanes
    link_up: Wires | None = None
    """A bit for each port."""


def wrapper_bus(dut: Any, design: Description, formats: Mapping[str, WordFormat]) -> FlitBus:
    tx, rx = (
        FlitLanes._from_wrapper(
            dut, table, formats[table], design.port_counts[-1], bool(getattr(design, table).ready)
        )
        for table in ("tx", "rx")
    )
    return FlitBus(tx, rx, Wires.of_port(dut, LINK_UP_VECTOR) if design.tl.link_up else None)
