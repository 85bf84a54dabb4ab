"""One port's DL: link states, and the way between TL flits and DL flits (6.7)."""

from collections import Counter, deque
from collections.abc import Callable
from dataclasses import dataclass, field
from enum import StrEnum
from random import Random

from ualink.protocol.dl.config import PortConfig
from ualink.protocol.dl.flits import (
    NO_PAYLOAD,
    NO_SEGMENTS,
    DlFlit,
    encoded,
    intact,
    with_crc_inverted,
)
from ualink.protocol.dl.headers import ALT, after
from ualink.protocol.dl.messages import CHANNELS, TL_CHANNEL, UART_CHANNEL
from ualink.protocol.dl.models.messenger import Messenger
from ualink.protocol.dl.models.packer import Contents, Packer
from ualink.protocol.dl.models.replay import Replay
from ualink.protocol.dl.segments import ALT_SECTOR, Walker
from ualink.protocol.dl.sequencing import Sequencer
from ualink.protocol.dl.states import CONTROL_FLITS_TO_IDLE, FLITS_TO_RECEIVE, NOPS_TO_SEND
from ualink.protocol.errors import UsageError
from ualink.protocol.phy import Indication
from ualink.protocol.tl.flits import Flit
from ualink.protocol.wording import check_type


class LinkState(StrEnum):
    FAULT = "DL Fault"
    IDLE = "DL Idle"
    NOP = "DL NOP"
    UP = "DL Up"


@dataclass(frozen=True)
class Habits:
    """Chances of what is legal and wasteful. By default it packs as tightly as it can."""

    empty_slot: float = 0.0
    """Of passing over a slot, as if the TL flit had come a moment late."""
    nop_flit: float = 0.0
    """Of a NOP flit with work waiting, even in the middle of a TL flit or a message."""
    empty_payload_flit: float = 0.0
    spare_message: float = 0.0
    """Of repeating the UART's credit update in a segment that has no message."""


@dataclass
class Counters:
    crc_errors: int = 0
    """With the flits that FEC lost."""
    zero_fields: int = 0
    replays: int = 0
    replayed_flits: int = 0
    payload_flits: int = 0
    stalls: int = 0
    """Flit times in which no new payload could go, for a replay or a full buffer."""
    link_downs: int = 0
    sent: Counter[int] = field(default_factory=Counter)
    """Flits by their header's op, as are those that came intact."""
    received: Counter[int] = field(default_factory=Counter)


class DataLink:
    """It owns no clock. In each flit time call `transmit`, or `pass_time` if the RS keeps the slot.

    With `auto_start` it enables itself once, and brings both channels online at each DL Up.
    """

    def __init__(
        self,
        config: PortConfig | None = None,
        habits: Habits | None = None,
        *,
        auto_start: bool = True,
        seed: int = 0,
    ) -> None:
        check_type(config, PortConfig | None, 'config is a PortConfig, as in PortConfig("switch")')
        check_type(habits, Habits | None, "habits is a Habits, as in Habits(nop_flit=0.1)")
        self.config, self.habits = config or PortConfig(), habits or Habits()
        self.counters = Counters()
        self.state = LinkState.FAULT
        self.why_down = "it has just been reset"
        self.queue: deque[Flit] = deque()
        self.source: Callable[[], Flit | None] | None = None
        """Asked for a TL flit at each open slot, when `queue` is empty."""
        self.messenger = Messenger(self.config, lambda: not self._packer.carry)
        self.basics, self.channels = self.messenger.basics, self.messenger.channels
        self.uart = self.messenger.uart
        self._auto_start = self._is_enabled = auto_start
        self._random = Random(seed)
        self._has_fault = False
        self._rest = 0
        self._clear()

    def _clear(self) -> None:
        config = self.config
        self.replay: Replay[Contents] = Replay(Sequencer(config.replay_limit), config.replay_flits)
        self._packer, self._walker = Packer(self._next_dword, self._next_tl_flit), Walker()
        self._nops_sent = self._received_in_a_row = self._control_in_a_row = self._waited = 0
        self._last_with_tl_flit = 0
        self._has_heard = self._is_spoilt = self._sends_tl = False

    # Link states.

    @property
    def is_up(self) -> bool:
        return self.state is LinkState.UP

    @property
    def holds_tl_flits(self) -> bool:
        """Whether any is queued, or packed and not yet acknowledged."""
        return bool(self.queue or self._packer.carry or self._last_with_tl_flit)

    def enable(self) -> None:
        """Leave DL Idle when it may. Each time that the link goes down, it needs this again."""
        self._is_enabled = self.state in (LinkState.FAULT, LinkState.IDLE)

    def disable(self) -> None:
        """Go to DL Idle, and stay there."""
        if self.state is not LinkState.FAULT:
            self._go_down(LinkState.IDLE, "management took it down")
        self._is_enabled = False

    def set_fault(self, has_fault: bool) -> None:
        """What the RS reports."""
        self._has_fault = has_fault
        if has_fault:
            self._go_down(LinkState.FAULT, "the RS reported a fault")

    def contain(self, *, outbound: bool) -> None:
        """An error that replay cannot mend (6.7.4.2). Outbound, one last flit has a bad CRC."""
        if outbound:
            self._is_spoilt = self.is_up
        elif self.is_up:
            self._go_down(LinkState.IDLE, "a received TL flit was corrupt")

    def _go_down(self, state: LinkState, why: str) -> None:
        if self.is_up:
            self.counters.link_downs += 1
            self.queue.clear()
            self.messenger.restart()
            # Until the partner has noticed, its flits belong to the old sequence.
            self.why_down, self._rest = why, self.config.replay_limit
        elif self.state is LinkState.NOP:
            self._is_enabled = True
        self.state = state
        self._clear()

    def pass_time(self) -> None:
        if self.is_up:
            self.messenger.pass_time()
            self._waited = self._waited + 1 if self.replay.unacknowledged else 0
            if self._waited > self.config.ack_timeout_flits:
                self._go_down(LinkState.IDLE, "no Ack came in time")
            return
        self._rest = max(self._rest - 1, 0)
        if self.state is LinkState.FAULT and not self._has_fault:
            self.state = LinkState.IDLE
        if self.state is LinkState.IDLE and self._is_enabled and not self._rest:
            self.state, self._is_enabled = LinkState.NOP, False
        if self.state is LinkState.NOP and self._nops_sent >= NOPS_TO_SEND and self._has_heard:
            self.state, self.why_down = LinkState.UP, ""
            for channel in CHANNELS if self._auto_start else ():
                self.channels.ask(channel, online=True)

    # Transmit.

    def transmit(self, starts_group: bool = True) -> bytes | None:
        """None in DL Fault and DL Idle. `starts_group` is of the FEC interleave."""
        flit = self.next_flit(starts_group)
        if flit is None:
            return None
        self.counters.sent[flit.header.op] += 1
        octets = encoded(self.config.order, flit)
        if self._is_spoilt:
            self._go_down(LinkState.IDLE, "a TL flit to be sent was corrupt")
            return with_crc_inverted(octets)
        return octets

    def next_flit(self, starts_group: bool = True) -> DlFlit | None:
        """`transmit`, short of the encoding."""
        self.pass_time()
        replay, counters = self.replay, self.counters
        if self.state is LinkState.NOP:
            self._nops_sent += 1
            return DlFlit(replay.transmit(lambda: None, starts_group)[0])
        if not self.is_up:
            return None
        counters.replays += replay.first_replay
        counters.replayed_flits += bool(replay.pointer)
        counters.stalls += 1
        header, contents = replay.transmit(self._new_contents, starts_group)
        return DlFlit(header, *contents) if contents else DlFlit(header)

    def _new_contents(self) -> Contents | None:
        self.counters.stalls -= 1
        if self._happens(self.habits.nop_flit):
            return None
        self._sends_tl = self.channels.sends(TL_CHANNEL)
        had_carry = self._packer.carry
        contents = self._packer.pack(self._is_dry)
        if contents and (had_carry or any(header & ~ALT for header in contents[0])):
            self._last_with_tl_flit = after(self.replay.last_seq)
        if contents is None and self._happens(self.habits.empty_payload_flit):
            contents = NO_SEGMENTS, NO_PAYLOAD
        self.counters.payload_flits += contents is not None
        return contents

    def _is_dry(self) -> bool:
        habits = self.habits
        return self.messenger.is_idle and not (habits.empty_slot or habits.spare_message)

    def _happens(self, chance: float) -> bool:
        return bool(chance) and self._random.random() < chance

    def _next_dword(self) -> int | None:
        dword = self.messenger.next_dword()
        if dword is not None:
            self._sends_tl = self.channels.sends(TL_CHANNEL)
        elif self._happens(self.habits.spare_message) and self.channels.sends(UART_CHANNEL):
            update = self.uart.credit_update()
            return update.word if update else None
        return dword

    def _next_tl_flit(self) -> Flit | None:
        if not (self._sends_tl and self.basics.admits_tl_flit):
            return None
        if self.habits.empty_slot and self._happens(self.habits.empty_slot):
            return None
        flit = self.queue.popleft() if self.queue else self.source() if self.source else None
        if flit is not None:
            if type(flit) is not Flit:
                check_type(flit, Flit, "a DL sends each TL flit as a Flit, as from Flit.from_bytes")
            self.basics.tl_flit_sent()
        return flit

    # Receive.

    def receive(self, arrival: bytes | Indication) -> list[Flit]:
        """The TL flits that this completes."""
        if not isinstance(arrival, bytes | Indication):
            raise UsageError(f"a DL receives bytes or an Indication, not {arrival!r}")
        if self.state in (LinkState.FAULT, LinkState.IDLE):
            return []
        if arrival is Indication.CONTROL:
            self._control_in_a_row += 1
            self._received_in_a_row = 0
            if self.is_up and self._control_in_a_row >= CONTROL_FLITS_TO_IDLE:
                self._go_down(LinkState.IDLE, "the partner stopped sending")
            return []
        self._control_in_a_row, order, replay = 0, self.config.order, self.replay
        flit = intact(order, arrival)
        if flit is None or not flit.header.is_defined:
            self._received_in_a_row = 0
            self.counters.crc_errors += 1
            replay.damaged()
            return []
        self._received_in_a_row += 1
        self.counters.received[flit.header.op] += 1
        self._has_heard |= self._received_in_a_row >= FLITS_TO_RECEIVE
        self.counters.zero_fields += flit.header.has_zero_field
        last_ack, is_accepted = replay.last_ack, replay.intact(flit.header)
        if replay.last_ack != last_ack:
            self._waited = 0
            self._last_with_tl_flit *= replay.is_outstanding(self._last_with_tl_flit)
        if not is_accepted:
            return []
        self.channels.flit_accepted()
        return self._unpack(flit) if flit.header.payload else []

    def _unpack(self, flit: DlFlit) -> list[Flit]:
        delivered, receives = [], self.channels.receives(TL_CHANNEL)
        for piece in self._walker.pieces(flit):
            if piece.completes is not None:
                if receives:
                    delivered.append(piece.completes)
            elif piece.use is ALT_SECTOR:
                self.messenger.receive(piece.dword)
                receives = self.channels.receives(TL_CHANNEL)
        return delivered
