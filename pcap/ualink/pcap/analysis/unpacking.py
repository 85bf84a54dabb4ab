"""Takes the TL flits and the messages out of one direction's payload flits."""

from collections.abc import Callable

from ualink.pcap.analysis.items import DlFlitSeen
from ualink.pcap.analysis.joining import CarryFinder, carry_after
from ualink.protocol.dl import Message
from ualink.protocol.dl.checks import Start, Unpacked
from ualink.protocol.dl.checks.contents import Contents
from ualink.protocol.dl.checks.context import Context
from ualink.protocol.dl.checks.numbering import Origin
from ualink.protocol.dl.headers import ALT
from ualink.protocol.tl import Flit

_MOST_HELD = 64


class Unpacking:
    """Carry-over is flagged nowhere, so after a start in mid-stream it must be found."""

    def __init__(
        self, context: Context, publish: Callable[[DlFlitSeen, list[Flit], list[Message]], None]
    ) -> None:
        self._context, self._publish = context, publish
        self.restart("unknown")

    def restart(self, start: str) -> None:
        self._context.debts.clear()
        self._contents = Contents(self._context, None if start == "reset" else Start())
        self._finder = CarryFinder() if start == "unknown" else None
        self._held: list[DlFlitSeen] = []
        self._opens_partly = False
        self.follows_a_pause = False
        """Whether NOP flits have come in a row. A sender with carry-over would not idle."""

    @property
    def held_since(self) -> int | None:
        return self._held[0].record.number if self._held else None

    def add(self, seen: DlFlitSeen) -> None:
        assert seen.flit
        finder, flit = self._finder, seen.flit
        if finder is None:
            self._unpack(seen)
        elif self.follows_a_pause and carry_after(flit, 0) is not None:
            self._resume(0, [seen])
        elif self._held or not flit.segments[0] & ALT:
            # An alternative sector that comes first may be in the middle of a UART message.
            self._held.append(seen)
            finder.add(flit)
            carries = set(finder.by_first.values())
            if len(finder.by_first) == 1:
                self._resume(min(finder.by_first), self._held)
            elif len(carries) == 1 and not flit.segments[-1] & ALT:
                self._resume(min(carries), [])
            elif not carries or len(self._held) > _MOST_HELD:
                self.restart("unknown")
        self.follows_a_pause = False

    def give_up(self) -> int:
        """On the flits that wait. With a wrong carry-over they could read as other Requests."""
        count = len(self._held)
        if self._finder:
            self.restart("unknown")
        return count

    def _resume(self, carry: int, flits: list[DlFlitSeen]) -> None:
        self._finder, self._held, self._opens_partly = None, [], bool(carry)
        self._contents.resume(carry)
        for seen in flits:
            self._unpack(seen)

    def _unpack(self, seen: DlFlitSeen) -> None:
        assert seen.flit
        self._context.now = seen.record.number
        self._contents.sent(
            found := Unpacked(seen.flit, seen.record.number, seen.seq or 0, Origin.NEW)
        )
        flits, seen.pieces = found.tl_flits, found.pieces
        if self._opens_partly:
            self._opens_partly, flits = False, flits[1:]
        self._publish(seen, flits, found.messages)
