"""The wires of one link in a simulator: all that the design drives, and all that it is given."""

from dataclasses import dataclass
from typing import Any, Self

from ualink.binding.flit_wiring import WordFormat
from ualink.binding.link_wiring import WORD_WIDTHS, link_layout, link_vector
from ualink.conformance.tl.bus import Wires
from ualink.protocol import UsageError


@dataclass
class LinkWires:
    tx: WordFormat
    rx: WordFormat
    outputs: Wires
    inputs: Wires

    @classmethod
    def from_signals(
        cls, *, tx: dict[str, Any], rx: dict[str, Any], big_endian: bool = False
    ) -> Self:
        """From the simulator's handles, under the keys that [tx] and [rx] have in a description."""
        forms = []
        for way, handles, needed in ("tx", tx, {"ready"}), ("rx", rx, set()):
            if lacking := {"data", "valid", *needed} - handles.keys():
                raise UsageError(f"{way} needs {' and '.join(sorted(lacking))}")
            if (bits := len(handles["data"])) not in WORD_WIDTHS:
                raise UsageError(f"a word has 128, 256, 512 or 5120 bits, and {way} has {bits}")
            forms.append(WordFormat(bits, 0, big_endian=big_endian, optional=frozenset(handles)))
        pace = {name: tx[name] for name in ("ready", "group_start") if name in tx}
        sent = {name: handle for name, handle in tx.items() if name not in pace}
        outputs = Wires.of_word(sent, link_layout(True, forms[0].word_bits))
        inputs = Wires.of_word(rx | pace, link_layout(False, forms[1].word_bits))
        return cls(forms[0], forms[1], outputs, inputs)

    @classmethod
    def _from_wrapper(cls, dut: Any, link: int, tx: WordFormat, rx: WordFormat) -> Self:
        outputs, inputs = (Wires.of_port(dut, link_vector(link, way)) for way in (True, False))
        return cls(tx, rx, outputs, inputs)
