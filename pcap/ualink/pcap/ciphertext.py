"""Which bits of each wire structure are ciphertext under UALinkSec (Tables 9-4 to 9-7)."""

from collections.abc import Mapping
from typing import NamedTuple

from ualink.protocol.layout import Layout
from ualink.protocol.security.terms import ADDRESS_BITS, ADDRESS_LSB
from ualink.protocol.tl import LAYOUTS, FieldType
from ualink.protocol.upli.encodings import ISOLATE
from ualink.protocol.upli.lanes import ALL_LANES
from ualink.protocol.upli.signals import CHANNELS, WR_RSP

_CLEAR_LSB = ADDRESS_LSB + ADDRESS_BITS
HIDDEN_BYTES = 1 << _CLEAR_LSB
"""An encrypted address tells only which aligned block of this size it is in."""
_LSB_IN_TL = {FieldType.UNCOMPRESSED_REQUEST: 2, FieldType.COMPRESSED_REQUEST: 6}
"""The bit of ReqAddr that ADDR begins with."""


class SealedBits(NamedTuple):
    key: str
    """Of a field in its layout."""
    spec_name: str
    bits: str = ""
    """Which of them, unless it is all."""

    def __str__(self) -> str:
        return self.spec_name + self.bits


def _sealed_in(layout: Layout, address_lsb: int) -> tuple[SealedBits, ...]:
    part = f"[{_CLEAR_LSB - 1 - address_lsb}:{max(ADDRESS_LSB - address_lsb, 0)}]"
    return tuple(
        SealedBits(key, layout.fields[key].spec_name, part * (key == "addr"))
        for key in ("addr", "tag", "data", "enables")
        if key in layout.fields
    )


IN_TL_FIELDS = {each: _sealed_in(LAYOUTS[each], _LSB_IN_TL.get(each, 0)) for each in FieldType}
IN_CHANNELS = {channel.name: _sealed_in(channel.layout, 0) for channel in CHANNELS}
_LAYOUTS = {channel.name: channel.layout for channel in CHANNELS}


def in_beat(channel: str, signals: Mapping[str, int]) -> list[SealedBits]:
    """ISOLATE is not encrypted, nor is poisoned data, nor a WriteFull's enables, which are ones."""
    values = {key: signals[each.spec_name] for key, each in _LAYOUTS[channel].fields.items()}
    if channel == WR_RSP.name and values["status"] == ISOLATE:
        return []
    is_clear = {"data": values.get("poisoned"), "enables": values.get("enables") == ALL_LANES}
    return [bits for bits in IN_CHANNELS[channel] if not is_clear.get(bits.key)]
