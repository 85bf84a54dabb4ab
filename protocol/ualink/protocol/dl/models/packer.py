"""Fills a flit's segments with message DWords and TL flits (6.3.4)."""

from collections.abc import Callable

from ualink.protocol.dl.flits import HALF_SEGMENT, NO_SEGMENTS, SECTOR_BYTES, SEGMENT_SECTORS
from ualink.protocol.dl.headers import ALT, MESSAGE_BITS, SLOTS
from ualink.protocol.tl.flits import Flit

Contents = tuple[bytes, bytes]
"""The segment headers and the payload."""

_HALF_BYTES = SECTOR_BYTES * HALF_SEGMENT
_MESSAGE_LSB = [field.lsb for field in MESSAGE_BITS]


class Packer:
    """It asks for a DWord at the start of each segment, and for a TL flit at each open slot."""

    def __init__(self, dword: Callable[[], int | None], tl_flit: Callable[[], Flit | None]) -> None:
        self._dword, self._tl_flit = dword, tl_flit
        self.carry = b""

    def pack(self, is_dry: Callable[[], bool] = lambda: False) -> Contents | None:
        """None if there was nothing to send. `is_dry` says that asking again is in vain."""
        headers, payload, had_carry = bytearray(), b"", bool(self.carry)
        for sectors in SEGMENT_SECTORS:
            size, header, segment = SECTOR_BYTES * sectors, 0, self.carry
            if (dword := self._dword()) is not None:
                header, segment = ALT, dword.to_bytes(SECTOR_BYTES, "little") + segment
            # After a full first half, even a TL flit that comes a tick late is in slot 0.
            later_slot = int(len(segment) < _HALF_BYTES)
            for slot, fill_to in (0, _HALF_BYTES), (later_slot, size):
                if len(segment) < size and (flit := self._tl_flit()) is not None:
                    header |= SLOTS[slot] | (flit.m1 << 1 | flit.m0) << _MESSAGE_LSB[slot]
                    segment += bytes(flit)
                else:
                    segment = segment.ljust(fill_to, b"\0")
            if not (headers or header or had_carry) and is_dry():
                return None
            headers.append(header)
            payload += segment[:size]
            self.carry = segment[size:]
        return (bytes(headers), payload) if had_carry or headers != NO_SEGMENTS else None
