"""What an Originator and a Completer share: handshake, credits, parity and Drop Mode."""

from abc import ABC, abstractmethod
from random import Random
from typing import Any

from ualink.protocol.errors import UsageError
from ualink.protocol.upli.models.behaviour import Behaviour
from ualink.protocol.upli.models.credits import CreditReturner, CreditSpender
from ualink.protocol.upli.signals import (
    CLK_ACK,
    CLK_REQ,
    CREDIT_WORD,
    HANDSHAKE,
    POOL,
    PORT_LSB,
    SENT_BY,
    VALIDS,
    VC_LSB,
    VLD,
    VLD_GROUP,
    AnyChannel,
    Side,
)


class Endpoint(ABC):
    """One side of an interface, from the end of one reset to the next. It owns no clock.

    Call `step` at each rising edge with the pins that the peer drove in the cycle just ended, and
    drive what it returns in the next. To reset an endpoint, drive 0 and make a new one.
    """

    side: Side

    def __init__(self, ports: int = 1, behaviour: Behaviour | None = None, seed: int = 0) -> None:
        if ports not in (1, 2, 4):
            raise UsageError(f"a station has 1, 2 or 4 ports, not {ports}")
        self.ports = ports
        self.behaviour = behaviour = behaviour or Behaviour()
        self.cycle = 0
        self.dropping = False
        """Drop Mode, entered on a Control Error: no beat is started or accepted (3.1.3)."""
        self._random = random = Random(seed)
        self._spenders = {
            channel: CreditSpender(ports, behaviour, random) for channel in SENT_BY[self.side]
        }
        self.returners = {
            channel: CreditReturner(
                ports, behaviour.longest_burst * channel.has_data, behaviour, random
            )
            for channel in SENT_BY[self.side.peer]
        }
        self._wires = 0
        self._requested_at: int | None = None
        self._credits_from: int | None = None
        self._connected = False
        self._is_starting = True
        self._valids = VALIDS[self.side.peer]

    def step(self, peer: int) -> int:
        self.cycle = now = self.cycle + 1
        if not self._connected:
            self._connect(peer)
        if peer & self._valids or self._is_starting:
            self._listen(peer)
        pins = self._wires
        self._tick()
        if self._connected and not self.dropping:
            pins |= self._transmit()
        if self._credits_from is not None and now >= self._credits_from:
            for channel, returner in self.returners.items():
                pins |= returner.word(now) << channel.credit_lsb
        return pins | self._junk(pins) if self.behaviour.junk_fields else pins

    def forge_credits(self, channel: AnyChannel, port: int, count: int) -> None:
        """A fault: the next beats on this channel go whether or not they can be paid for."""
        self._spenders[channel].forge(port, count)

    def _connect(self, peer: int) -> None:
        behaviour, now = self.behaviour, self.cycle
        self._connected = self._wires & peer & HANDSHAKE == HANDSHAKE
        if self._wires & CLK_REQ and peer & CLK_ACK and self._credits_from is None:
            self._credits_from = now + behaviour.settle
        waits = behaviour.waits_for_originator and self.side is Side.COMPLETER
        if now > behaviour.request_delay and (self._wires & CLK_ACK or not waits):
            self._wires |= CLK_REQ
        if peer & CLK_REQ:
            self._requested_at = self._requested_at or now
            if now >= self._requested_at + behaviour.ack_delay:
                self._wires |= CLK_ACK

    def _listen(self, peer: int) -> None:
        for channel, spender in self._spenders.items():
            if not spender.receive(peer >> channel.credit_lsb & CREDIT_WORD):
                self.dropping = True
        if self._is_starting:
            self._is_starting = any(spender.starting for spender in self._spenders.values())
        for channel in self.returners:
            word = peer >> channel.lsb
            if word & VLD_GROUP:
                self._receive(channel, word & channel.word_mask)

    def _receive(self, channel: AnyChannel, word: int) -> None:
        control_error, data_error = channel.parity_errors(word)
        port = word >> PORT_LSB & 3
        if control_error or not word & VLD or port >= self.ports:
            self.dropping = True
            return
        self.returners[channel].refund(
            port, 1 if word & POOL else 0, word >> VC_LSB & 3, self.cycle
        )
        if not self.dropping:
            beat = channel.decode(word)
            self._accept(channel, beat._replace(poisoned=True) if data_error else beat)

    def _junk(self, pins: int) -> int:
        junk = 0
        for channel in self._spenders:
            if not pins >> channel.lsb & VLD:
                free = ~(VLD_GROUP | channel.auth_tag_mask)
                junk |= (self._random.getrandbits(channel.layout.bits) & free) << channel.lsb
        return junk

    def _lets_slot_pass(self) -> bool:
        chance = self.behaviour.idle_chance
        return chance > 0 and self._random.random() < chance

    def _tick(self) -> None:  # noqa: B027
        """Whatever must happen in every cycle, even in Drop Mode."""

    @abstractmethod
    def _accept(self, channel: AnyChannel, beat: Any) -> None: ...

    @abstractmethod
    def _transmit(self) -> int:
        """The beats of the next cycle, in their places among the pins."""
