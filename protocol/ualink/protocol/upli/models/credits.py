"""The two ends of one channel's credit loop (2.6)."""

from collections import deque
from random import Random

from ualink.protocol.upli.encodings import VIRTUAL_CHANNELS
from ualink.protocol.upli.models.behaviour import Behaviour
from ualink.protocol.upli.signals import (
    CREDIT_FIELDS,
    CREDIT_FIELDS_GROUP,
    CREDIT_VLD,
    CREDIT_VLD_GROUP,
    CREDITS,
    INIT_DONE_LSB,
    POOL,
    PORTS_IN_MASK,
    credit_return,
    returns_in,
    with_credit_parity,
)

_POOL_ACCOUNT = VIRTUAL_CHANNELS
_INIT_DONE_FILTER = 2
_MOST_PER_RETURN = 4
_BATCH_PATIENCE = 8
_PORT_FIELDS = [credit_return(port, 1, 3, 4) & CREDIT_FIELDS for port in range(4)]


class CreditSpender:
    """The sender's balances."""

    def __init__(self, ports: int, behaviour: Behaviour, random: Random) -> None:
        self._random = random
        self._pool_chance = behaviour.pool_chance
        self._threshold = _INIT_DONE_FILTER + behaviour.settle
        self._balances = [[0] * (VIRTUAL_CHANNELS + 1) for _ in range(4)]
        self._high_for = [0] * 4
        self.starting = (1 << ports) - 1
        """A bit for each port whose CreditInitDone has not yet been high for long enough."""

    def receive(self, word: int) -> bool:
        """Take one cycle's credit word. False on a Control Error, which discards it."""
        if valids := word & CREDIT_VLD_GROUP:
            if (valids.bit_count() | (word & CREDIT_FIELDS_GROUP).bit_count()) & 1:
                return False
            for port, pool, vc, count in returns_in(word):
                self._balances[port][_POOL_ACCOUNT if pool else vc] += count
        for port in PORTS_IN_MASK[self.starting]:
            self._high_for[port] = (
                self._high_for[port] + 1 if word >> INIT_DONE_LSB + port & 1 else 0
            )
            if self._high_for[port] == self._threshold:
                self.starting ^= 1 << port
        return True

    def forge(self, port: int, count: int) -> None:
        """Add pool credits that the receiver never gave. Spending them breaks the protocol."""
        self._balances[port][_POOL_ACCOUNT] += count

    def can_pay(self, port: int, vc: int, beats: int) -> bool:
        balances = self._balances[port]
        return balances[vc] + balances[_POOL_ACCOUNT] >= beats and not self.starting >> port & 1

    def pay(self, port: int, vc: int) -> int:
        """Spend one credit. Returns the Pool bit, in its place in the channel's word."""
        balances = self._balances[port]
        if balances[_POOL_ACCOUNT] and (
            not balances[vc] or self._random.random() < self._pool_chance
        ):
            balances[_POOL_ACCOUNT] -= 1
            return POOL
        balances[vc] -= 1
        return 0


class CreditReturner:
    """The receiver's initial grant, CreditInitDone and refunds."""

    def __init__(self, ports: int, least: int, behaviour: Behaviour, random: Random) -> None:
        self._behaviour = behaviour
        self._random = random
        pool, each_vc = behaviour.pool_credits, behaviour.vc_credits
        accounts = [(1, 0, pool), *[(0, vc, each_vc) for vc in range(VIRTUAL_CHANNELS)]]
        batch = min(behaviour.grant_batch, _MOST_PER_RETURN)
        grant = [
            (kind, vc, min(left, batch))
            for kind, vc, credits in accounts
            for left in range(credits and max(credits, least), 0, -batch)
        ]
        self._grants = [deque(grant) for _ in range(ports)]
        self._refunds: list[deque[tuple[int, int, int]]] = [deque() for _ in range(ports)]
        self._starting = (1 << ports) - 1
        self._init_done = 0
        self._owing = 0
        self.withheld = 0
        """Bit p holds back every return for port p, initial or not."""
        self.init_done_withheld = 0

    def refund(self, port: int, pool: int, vc: int, now: int) -> None:
        least, most = self._behaviour.refund_delay
        due = now + (self._random.randint(least, most) if most else 0)
        self._refunds[port].append((due, pool, vc))
        self._owing |= 1 << port

    def word(self, now: int) -> int:
        """This cycle's credit word, once the receiver's direction is connected."""
        if not (self._owing or self._starting or self._behaviour.junk_credit_fields):
            return self._init_done
        word = 0
        for port in PORTS_IN_MASK[self._starting & ~self.withheld]:
            if self._grants[port]:
                word |= credit_return(port, *self._grants[port].popleft())
            elif not self.init_done_withheld >> port & 1:
                self._starting ^= 1 << port
                self._init_done |= 1 << INIT_DONE_LSB + port
        for port in PORTS_IN_MASK[self._owing & ~self.withheld]:
            word |= self._next_refund(port, now)
        if self._behaviour.junk_credit_fields:
            idle_fields = sum(_PORT_FIELDS[port] for port in PORTS_IN_MASK[~word & CREDIT_VLD])
            word |= self._random.getrandbits(CREDITS.bits) & idle_fields
        return (word and with_credit_parity(word)) | self._init_done

    def _next_refund(self, port: int, now: int) -> int:
        queue, batch = self._refunds[port], self._behaviour.refund_batch
        due, pool, vc = queue[0]
        if due > now:
            return 0
        count = 1
        if batch == 1:
            queue.popleft()
        else:
            alike = [refund for refund in queue if refund[0] <= now and refund[1:] == (pool, vc)]
            count = min(len(alike), batch, _MOST_PER_RETURN)
            if count < batch and now < due + _BATCH_PATIENCE:
                return 0
            for refund in alike[:count]:
                queue.remove(refund)
        if not queue:
            self._owing ^= 1 << port
        return credit_return(port, pool, vc, count)
