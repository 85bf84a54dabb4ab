"""Signs on the pins that a design is not bound rightly, as opposed to being wrong."""

from collections.abc import Sequence

from ualink.binding import Description
from ualink.binding.description import Interface
from ualink.conformance.simulation.clocking import Clocking
from ualink.conformance.upli.bus import Half
from ualink.protocol.upli import PINS, Side

_CONTROLS = {
    side: {
        name: field
        for name, field in PINS[side].fields.items()
        if name.endswith(("Vld", "ClkReq", "ClkAck", "InitDone"))
    }
    for side in Side
}


class BindingDoubts:
    """Watches the design's valids and handshake from the start until they show a sign of life."""

    def __init__(self, design: Description, interfaces: Sequence[Interface]) -> None:
        self._design, self._interfaces = design, interfaces
        self._high_in_reset: list[str] = []
        self._first_reset_is_over = self._is_alive = False
        self._silent_cycles = 0

    def watch(self, clocking: Clocking, halves: Sequence[Half]) -> None:
        self._halves = list(zip(self._interfaces, halves, strict=True))
        clocking.monitors.append(self._sample)

    def _high(self) -> list[str]:
        return [
            name
            for interface, half in self._halves
            for name, field in _CONTROLS[interface.side].items()
            if field.of(half.pins | half.unknown) & 1
        ]

    def _sample(self, in_reset: bool) -> None:
        if in_reset and not self._first_reset_is_over:
            self._high_in_reset = list(dict.fromkeys(self._high()))
        elif not (in_reset or self._is_alive):
            self._first_reset_is_over, self._is_alive = True, bool(self._high())
            self._silent_cycles += 1

    def doubt(self) -> str:
        design = self._design
        reset = f'reset_active = "{design.reset_active}" for {", ".join(design.reset)}'
        if self._high_in_reset:
            return (
                f"the first reset did not clear {', '.join(self._high_in_reset[:4])}. Check "
                f"{reset}, reset_cycles, the clock, and whether a signal is active low (~name)"
            )
        if not self._is_alive and self._silent_cycles >= design.limits.stall_cycles:
            return (
                f"no valid or handshake output ever rose. Check {reset}, the clock "
                f"{', '.join(design.clock)}, [ties], data_files, and whether the design needs the "
                "hook initialise"
            )
        return ""
