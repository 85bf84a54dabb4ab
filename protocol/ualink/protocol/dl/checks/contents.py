"""Unpacks the payload flits of both directions, and hands each message to its judge."""

from dataclasses import dataclass, field
from functools import partial

from ualink.protocol.dl.checks.basics import DEADLINE_RULES, Basics
from ualink.protocol.dl.checks.context import Context, Start, Topic
from ualink.protocol.dl.checks.forms import check_filler, check_message, check_segment_headers
from ualink.protocol.dl.checks.negotiation import Negotiation
from ualink.protocol.dl.checks.numbering import Origin
from ualink.protocol.dl.checks.uart import Uart
from ualink.protocol.dl.flits import HALF_SEGMENT, SECTOR_BYTES, SEGMENT_STARTS, DlFlit
from ualink.protocol.dl.headers import ALT
from ualink.protocol.dl.messages import (
    TL_CHANNEL,
    UART_CHANNEL,
    Kind,
    Message,
    MessageClass,
    MessageReader,
)
from ualink.protocol.dl.segments import ALT_SECTOR, CARRY, FILLER, SLOT0, SLOT1, Piece, Walker
from ualink.protocol.tl.flits import Flit


@dataclass(slots=True)
class Unpacked:
    """One DL flit. What it holds is given only the first time that it counts."""

    flit: DlFlit
    time: int
    seq: int
    origin: Origin
    pieces: list[Piece] = field(default_factory=list)
    messages: list[Message] = field(default_factory=list)
    """Those that begin in it. A transport message's data is in `uart_data`."""
    uart_data: list[int] = field(default_factory=list)

    @property
    def tl_flits(self) -> list[Flit]:
        """Those that end in it."""
        return [piece.completes for piece in self.pieces if piece.completes is not None]

    @property
    def carry_over(self) -> int:
        """The sectors of a TL flit that it leaves to the next payload flit."""
        last = self.pieces[-1] if self.pieces else None
        if last and last.use in (SLOT0, SLOT1):
            return HALF_SEGMENT - len(last.octets) // SECTOR_BYTES
        return 0

    def __str__(self) -> str:
        segments = self.flit.segments.hex(" ")
        return f"flit {self.seq}, segment headers {segments}, leaving carry-over {self.carry_over}"


class _Stream:
    def __init__(self) -> None:
        self.walker, self.reader = Walker(), MessageReader()

    def message_in(self, piece: Piece, found: Unpacked) -> Message | None:
        """Of an alternative sector. Without one, it holds UART data."""
        if message := self.reader.read(piece.dword):
            found.messages.append(message)
        else:
            found.uart_data.append(piece.dword)
        return message


class Contents:
    def __init__(self, context: Context, start: Start | None) -> None:
        self._context = context
        self.negotiation = Negotiation(context, start)
        self._basics, self._uart = Basics(context), Uart(context, start)
        self._sent, self._received = _Stream(), _Stream()
        self._check_segment_headers = context.once(partial(check_segment_headers, context))

    def resume(self, carry: int) -> None:
        self._sent.walker.resume(carry)

    def accepted(self, found: Unpacked) -> None:
        self._context.note("accepted", found, [Topic.UNPACKING])
        found.pieces = self._received.walker.pieces(found.flit)
        for piece in found.pieces:
            if not (
                piece.use is ALT_SECTOR and (message := self._received.message_in(piece, found))
            ):
                continue
            self._context.note("received", message, [Topic.OTHER])
            if message.kind in DEADLINE_RULES:
                self._basics.received(message.kind, message)
            elif message.kind is Kind.CHANNEL:
                self.negotiation.received(message)
                self._note_uart_channel()
            elif message.mclass == MessageClass.UART and message.kind:
                is_online = self.negotiation.is_surely_online(UART_CHANNEL)
                self._uart.received(message, must_act=is_online)

    def _note_uart_channel(self) -> None:
        self._uart.channel_is(online=self.negotiation.is_surely_online(UART_CHANNEL))

    def sent(self, found: Unpacked) -> None:
        context, stream, started, is_online = self._context, self._sent, 0, False
        carry, fillers = stream.walker.carry, []
        context.note("sent", found, [Topic.PACKING])
        found.pieces = stream.walker.pieces(found.flit)
        for piece in found.pieces:
            if stream.reader.data_due and piece.sector in SEGMENT_STARTS:
                has_alt = found.flit.segments[piece.segment] & ALT
                if fail := context.check("DL.uart-contiguous", has_alt):
                    fail(f"UART data in segment {piece.segment}", "no alternative sector")
            if (use := piece.use) is ALT_SECTOR:
                if message := stream.message_in(piece, found):
                    self._message_sent(message)
                    is_online = False  # Only a message can close the channel in mid-flit.
                self._uart.dword_sent(piece.dword, message)
            elif use is FILLER:
                fillers.append(piece)
            elif use is not CARRY:
                started += 1
                is_online = is_online or self._check_tl_channel(piece)
        self._basics.tl_flits_sent(started)
        self._check_segment_headers((carry, found.flit.segments))
        for piece in fillers:
            check_filler(context, piece)

    def _check_tl_channel(self, piece: Piece) -> bool:
        is_online = self.negotiation.may_send(TL_CHANNEL)
        if fail := self._context.check("DL.chan0-offline-no-tl", is_online):
            fail("no TL flit, with channel 0 offline", f"one in segment {piece.segment}")
        return is_online

    def _message_sent(self, message: Message) -> None:
        context = self._context
        context.note("sent", message, [Topic.OTHER])
        check_message(context, message)
        if message.kind in DEADLINE_RULES:
            self._basics.sent(message.kind, message)
        elif message.kind is Kind.CHANNEL:
            self.negotiation.sent(message)
            self._note_uart_channel()
        elif message.mclass == MessageClass.UART:
            is_online = self.negotiation.may_send(UART_CHANNEL)
            if fail := context.check("DL.chan4-offline-no-uart", is_online):
                fail("no UART message, with channel 4 offline", f"{message}")
