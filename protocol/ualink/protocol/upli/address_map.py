"""Which addresses a Completer serves, and how it answers the rest."""

from collections.abc import Sequence
from dataclasses import dataclass

from ualink.protocol.upli.encodings import ADDRESS_BITS, Status


@dataclass(frozen=True)
class Window:
    base: int
    size: int
    status: Status = Status.OKAY
    """OKAY for memory. Otherwise the error that every access gets."""


@dataclass(frozen=True)
class AddressMap:
    windows: Sequence[Window] = (Window(0, 1 << ADDRESS_BITS),)
    elsewhere: Status | None = Status.DECODE_ERROR
    """The answer outside every window, or None if it is not known."""

    def status_at(self, addr: int) -> Status | None:
        for window in self.windows:
            if 0 <= addr - window.base < window.size:
                return window.status
        return self.elsewhere
