"""The security block of one Accelerator port, between its UPLI devices and its TL (9.5.9).

A sender A swaps its master key for a peer B in three steps, while other traffic flows. Its Requests
move with its own KeyRollMSG. B then asks for each response stream in turn, and that stream moves
with A's answer.
"""

from collections import deque
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import NamedTuple

from ualink.protocol.errors import UsageError
from ualink.protocol.security.cipher import Same
from ualink.protocol.security.keys import KeyChain
from ualink.protocol.security.profile import OURS, Profile
from ualink.protocol.security.terms import (
    KEY_ROLLS,
    Direction,
    EventKind,
    Key,
    Mode,
    Stream,
    answered_on,
    is_isolate,
    rolled_by,
    stream_of,
)
from ualink.protocol.tl.transfers import ResponsePart, Transfer
from ualink.protocol.upli.encodings import TAG_BITS
from ualink.protocol.upli.transactions import Payload, Request, Response

FREE_TAGS = (1 << TAG_BITS) - len(Stream)
"""The Originator's tags are below this. The rest are for the three KeyRollMSGs."""
_RESPONSE_STREAMS = Stream.READ_RESPONSES, Stream.WRITE_RESPONSES
_MEANINGS: dict[EventKind, str] = {
    "integrity": "a transaction from ID {} failed its integrity check",
    "expired": "the master key for ID {} has expired",
    "stale": "a swap with ID {} found the alternate key stale",
    "invalid": "a derivation for ID {} found the active key invalid",
    "timeout": "a KeyRollMSG to ID {} timed out",
}


class SecurityEvent(NamedTuple):
    """For the security processor. All but `expired` stop traffic with the peer, one way."""

    kind: EventKind
    peer: int

    def __str__(self) -> str:
        return _MEANINGS[self.kind].format(self.peer)


@dataclass
class _Peer:
    tx: KeyChain
    rx: KeyChain
    to_move: dict[Stream, Key] = field(default_factory=dict)
    """Our response streams that the peer has yet to ask for, and their new master key."""
    to_ask_for: deque[tuple[Stream, Key]] = field(default_factory=deque)
    """The peer's. Its next swap may arrive before the last answer of this one."""


class SecurityBlock:
    """It has no clock. `key_roll_timeout` is in the unit of the times that `step` is given."""

    def __init__(
        self,
        accelerator_id: int,
        mode: Mode | str = Mode.INTEGRITY,
        profile: Profile = OURS,
        *,
        port: int = 0,
        key_roll_timeout: int | None = None,
    ) -> None:
        if mode not in [*Mode]:
            raise UsageError(f"the mode is one of {', '.join(Mode)}, not {mode!r}")
        self.id, self.mode, self.profile, self.port = accelerator_id, Mode(mode), profile, port
        self.key_roll_timeout = key_roll_timeout
        self.outgoing: deque[Transfer] = deque()
        """For the TL, which must keep each stream in order."""
        self.events: deque[SecurityEvent] = deque()
        self.on_new_peer: Callable[[int], None] = lambda peer: None
        """Is called before a peer's keys are first needed, so that software can load them then."""
        self._peers: dict[int, _Peer] = {}
        self._open: dict[tuple[int, Stream], int] = {}
        """When each unanswered KeyRollMSG was sent, by peer and the stream that it moves."""
        self._now = 0

    def keys(self, direction: Direction, peer: int) -> KeyChain:
        if peer not in self._peers:
            self._peers[peer] = _Peer(KeyChain(self.profile), KeyChain(self.profile))
            self.on_new_peer(peer)
        return self._peers[peer].tx if direction == "tx" else self._peers[peer].rx

    @property
    def peers(self) -> list[int]:
        """Those for which it keeps any state."""
        return [*self._peers]

    def forget(self, peer: int) -> None:
        """Its keys, and any swap that was under way."""
        self._peers.pop(peer, None)
        self._open = {key: sent for key, sent in self._open.items() if key[0] != peer}

    @property
    def is_swapping(self) -> bool:
        return bool(self._open) or any(peer.to_move for peer in self._peers.values())

    def send(self, plain: Request | Response) -> None:
        """What is for a peer that has no keys, or has been stopped, is discarded."""
        transfer = plain if isinstance(plain, Request | ResponsePart) else ResponsePart.whole(plain)
        if self.mode is Mode.OFF:
            self.outgoing.append(transfer)
            return
        if not 0 <= transfer.tag < FREE_TAGS + len(Stream) * isinstance(transfer, ResponsePart):
            raise UsageError(f"{transfer} needs a tag below {FREE_TAGS:#x}")
        if rolled_by(transfer) is not None:
            raise UsageError("only the security block itself sends a KeyRollMSG")
        if self._seal(transfer):
            self._swap_if_due(transfer.dst)

    def receive(self, sealed: Same) -> Same | None:
        """The plaintext, unless it is refused or is part of a swap."""
        if self.mode is Mode.OFF or is_isolate(sealed):
            return sealed
        source, stream = sealed.src, stream_of(sealed)
        keys = self.keys("rx", source)
        if keys.is_stopped:
            return None
        plain = keys.cipher(stream).open(sealed, self.mode) if keys.positions else None
        if plain is None:
            self._stop(keys, "integrity", source)
            return None
        if not keys.advance(stream):
            self._stop(keys, "invalid", source)
        if isinstance(plain, Request) and (rolled := rolled_by(plain)) is not None:
            self._on_key_roll(plain, rolled)
        elif not self._is_answer(plain, stream):
            return plain
        self._swap_if_due(source)
        return None

    def step(self, now: int) -> None:
        self._now = now
        for (peer, rolled), sent_at in [*self._open.items()] if self.key_roll_timeout else ():
            if now - sent_at > (self.key_roll_timeout or 0):
                del self._open[peer, rolled]
                direction: Direction = "tx" if rolled is Stream.REQUESTS else "rx"
                self._stop(self.keys(direction, peer), "timeout", peer)

    def _stop(self, keys: KeyChain, why: EventKind, peer: int) -> None:
        if not keys.is_stopped:
            keys.is_stopped = True
            self.events.append(SecurityEvent(why, peer))

    def _seal(self, plain: Transfer) -> bool:
        keys, stream = self.keys("tx", plain.dst), stream_of(plain)
        if not keys.is_running:
            return False
        self.outgoing.append(keys.cipher(stream).seal(plain, self.mode))
        if not keys.advance(stream):
            self._stop(keys, "invalid", plain.dst)
        return True

    def _ask(self, peer: int, rolled: Stream) -> None:
        header = {"src": self.id, "dst": peer, "tag": FREE_TAGS + rolled, "port": self.port}
        self._open[peer, rolled] = self._now
        self._seal(Request.message(KEY_ROLLS[rolled], **header))  # type: ignore[arg-type]

    def _swap_if_due(self, number: int) -> None:
        peer = self._peers[number]
        is_busy = peer.to_move or (number, Stream.REQUESTS) in self._open
        if is_busy or not (peer.tx.is_running and peer.tx.has_expired):
            return
        if (master := peer.tx.swap()) is None:
            self._stop(peer.tx, "stale", number)
            return
        self.events.append(SecurityEvent("expired", number))
        self._ask(number, Stream.REQUESTS)
        peer.tx.move(Stream.REQUESTS, master)
        peer.to_move = dict.fromkeys(_RESPONSE_STREAMS, master)

    def _on_key_roll(self, message: Request, rolled: Stream) -> None:
        peer = self._peers[message.src]
        beats = [Payload(0)] * (rolled is Stream.READ_RESPONSES)
        answer = ResponsePart.whole(Response.to(message, data=beats))
        if rolled is not Stream.REQUESTS:
            self._seal(answer)
            if master := peer.to_move.pop(rolled, None):
                peer.tx.move(rolled, master)
        elif master := peer.rx.swap():
            peer.rx.move(rolled, master)
            self._seal(answer)
            peer.to_ask_for += [(stream, master) for stream in _RESPONSE_STREAMS]
            if len(peer.to_ask_for) == len(_RESPONSE_STREAMS):
                self._ask(message.src, Stream.READ_RESPONSES)
        else:
            self._stop(peer.rx, "stale", message.src)

    def _is_answer(self, plain: Transfer, stream: Stream) -> bool:
        """To one of our KeyRollMSGs. If so, the swap goes on."""
        if stream is Stream.REQUESTS or plain.tag < FREE_TAGS:
            return False
        rolled, peer = Stream(plain.tag - FREE_TAGS), self._peers[plain.src]
        is_awaited = answered_on(rolled) is stream and (plain.src, rolled) in self._open
        if is_awaited:
            del self._open[plain.src, rolled]
        if is_awaited and rolled is not Stream.REQUESTS:
            peer.rx.move(*peer.to_ask_for.popleft())
            if peer.to_ask_for:
                self._ask(plain.src, peer.to_ask_for[0][0])
        return True
