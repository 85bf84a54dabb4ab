"""The wires of one UPLI interface in a simulator, seen as each side's pins."""

from collections.abc import Mapping
from copy import copy
from typing import Any, Self

from ualink.conformance.simulation.vectors import TextVector, Vector
from ualink.protocol import UsageError
from ualink.protocol.upli import PINS, Side
from ualink.protocol.upli.absence import Absence, dispensable_signals, missing_pins
from ualink.protocol.upli.checks.unknowns import without_unknowns
from ualink.protocol.upli.signals import SIGNALS
from ualink.protocol.upli.spelling import spelling, styled

_DIRECTION_MARKS = ("{}", "{}_i", "{}_o", "i_{}", "o_{}", "{}_in", "{}_out")


class Half:
    """What one side drives."""

    peer: "Half"

    def __init__(self, side: Side, vector: Vector, absence: Absence | None) -> None:
        self._side, self._vector, self._absence = side, vector, absence
        self.pins = 0
        """As last sampled or driven."""
        self.unknown = 0
        """Which of them were X or Z. They read as 0."""

    def sample(self, connecting: bool) -> None:
        """`connecting` is whether a side could have begun its handshake by now."""
        self.pins, self.unknown = self._vector.read(), self._vector.unknown
        if self.unknown:
            self.pins = without_unknowns(self._side, self.pins, self.unknown)
        if self._absence:
            self.pins = self._absence.completed(self._side, self.pins, self.peer.pins, connecting)

    def take_over(self) -> None:
        self.pins = 0
        self._vector.write(0)

    def drive(self, pins: int) -> None:
        if self._absence:
            pins = self._absence.narrowed(self._side, pins)
        if pins != self.pins:
            self._vector.write(pins)
            self.pins = pins


class UpliBus:
    """Make one with `from_prefix` or `from_vectors`."""

    def __init__(self, orig: Half, comp: Half, absent: frozenset[str] = frozenset()) -> None:
        orig.peer, comp.peer = comp, orig
        self._halves = {Side.ORIGINATOR: orig, Side.COMPLETER: comp}
        self.absent = absent
        """The signals that `from_prefix` did not find."""

    def __getitem__(self, side: Side) -> Half:
        return self._halves[side]

    def view(self) -> Self:
        """The same wires, for another agent: each keeps its own note of their values."""
        return type(self)(copy(self[Side.ORIGINATOR]), copy(self[Side.COMPLETER]), self.absent)

    @classmethod
    def from_vectors(cls, orig: Any, comp: Any, missing: Mapping[Side, int] | None = None) -> Self:
        """Two vectors laid out as in `PINS`. This is several times faster than a signal each."""
        absence = Absence(missing) if missing and any(missing.values()) else None
        vectors = [
            each if isinstance(each, Vector) else TextVector.of(each) for each in (orig, comp)
        ]
        orig, comp = (Half(*each, absence) for each in zip(Side, vectors, strict=True))
        return cls(orig, comp)

    @classmethod
    def from_prefix(
        cls, entity: Any, prefix: str = "", completer_prefix: str | None = None, **exceptions: Any
    ) -> Self:
        """A signal each, named by the prefix and then the specification's name in any house style.

        `completer_prefix` is for what the Completer drives, if that differs. An exception, such as
        `ReqTag=dut.id`, gives a signal's handle outright.
        """
        by_spelling = {spelling(name): handle for name, handle in entity._items()}
        problems = [f"UPLI has no signal {name}" for name in exceptions if name not in SIGNALS]
        prefixes = {
            Side.ORIGINATOR: prefix,
            Side.COMPLETER: prefix if completer_prefix is None else completer_prefix,
        }
        handles = {}
        for signal, side in SIGNALS.items():
            wanted = styled(prefixes[side], signal)
            plain, *marked = (
                by_spelling.get(spelling(mark.format(wanted))) for mark in _DIRECTION_MARKS
            )
            # A module often has an inner signal with the plain name beside the port.
            found = [handle for handle in marked if handle is not None] or [plain]
            handle = exceptions.get(signal, found[0])
            if len(found) > 1 and signal not in exceptions:
                problems.append(
                    f"{signal}: it could be {' or '.join(each._name for each in found)}"
                )
            bits = PINS[side].fields[signal].bits
            if handle is None:
                if signal not in dispensable_signals(ports=1):
                    problems.append(f"{signal}: nothing is spelt like {wanted}")
            elif len(handle) != bits:
                problems.append(f"{signal}: {handle._name} has {len(handle)} bits, not {bits}")
            else:
                handles[signal] = handle
        if problems:
            raise UsageError("\n  ".join([f"The signals of {entity._name} do not fit:", *problems]))
        absent = frozenset(SIGNALS) - set(handles)
        absence = Absence({side: missing_pins(side, absent) for side in Side}) if absent else None
        orig, comp = (_of_signals(side, handles, absence) for side in Side)
        return cls(orig, comp, absent)


def _of_signals(side: Side, handles: Mapping[str, Any], absence: Absence | None) -> Half:
    top_down = [(field, handles.get(name)) for name, field in reversed(PINS[side].fields.items())]
    present = [(field.mask, field, handle) for field, handle in top_down if handle is not None]

    def read() -> str:
        return "".join(
            ["0" * f.bits if handle is None else str(handle.value) for f, handle in top_down]
        )

    written: int | None = None

    def write(pins: int) -> None:
        nonlocal written
        changed, written = -1 if written is None else pins ^ written, pins
        for mask, field, handle in present:
            if changed & mask:
                handle.value = field.of(pins)

    return Half(side, TextVector(read, write), absence)
