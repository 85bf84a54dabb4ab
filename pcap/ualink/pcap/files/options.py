"""What a user can say of a capture that does not describe itself."""

from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal

from ualink.pcap.records import Layer, Tap

PICOSECONDS = {"ps": 1, "ns": 10**3, "us": 10**6, "ms": 10**9, "s": 10**12}


def _ignore(text: str) -> None:
    pass


@dataclass(frozen=True)
class ReadOptions:
    """None is to be found from the file."""

    layer: Layer | None = None
    settings: dict[str, Any] = field(default_factory=dict)
    """Fields of `Tap`. They win over what the file says."""
    presumed: dict[str, Any] = field(default_factory=dict)
    """Fields of `Tap`, for a capture that says nothing of them."""

    word_bits: int | None = None
    byte_zero: Literal["first", "last"] | None = None
    """Where a word's lowest-numbered byte is, as the file has it."""
    word_order: Literal["low-first", "high-first"] | None = None
    offset: int | None = None
    """The bytes before the first whole flit, in each direction."""
    time_unit: str = "ns"
    """Of times that have none."""

    design: Path | None = None
    """For a waveform: a design description, which says which signal is which."""
    variant: str | None = None
    scope: str | None = None
    """Where in the waveform the design is."""
    clock: str | None = None
    """With ~ before it, its falling edge is the active one."""
    reset: str | None = None
    """With ~ before it, or a name such as rst_n, it is active low. It may be "none"."""
    signals: dict[str, str] = field(default_factory=dict)
    """Bindings by hand, as a description writes them, for keys such as ReqTag or tx.valid."""
    radix: str | None = None
    """Of an ILA export that has no radix row."""

    tell: Callable[[str], None] = _ignore
    """Hears of what was found, and of warnings."""

    def tap(self, layer: Layer, **found: Any) -> Tap:
        return Tap(layer, **self.presumed | found | self.settings)
