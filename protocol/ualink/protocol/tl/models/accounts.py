"""The two ends of the credit loops: what a TL may spend, and what it has to return (5.8)."""

from collections import Counter
from random import Random

from ualink.protocol.tl.credits import (
    MOST_IN_A_FIELD,
    RESPONSE_POOL,
    SHARED_POOL,
    Account,
    CreditClass,
    accounts_of,
    flow_control_word,
    merged,
)
from ualink.protocol.tl.fields import Carrier
from ualink.protocol.tl.models.choices import Packing

_PATIENCE_FLITS = 64
"""How long a few credits may wait for company while the link is busy."""


class Balances:
    """All of a transfer's credits are in hand before its field goes.

    Two ends that stalled in mid-payload could never return a credit to each other.
    """

    def __init__(self) -> None:
        self.held: Counter[Account] = Counter()
        self._shared_data = False

    def add(self, account: Account, count: int) -> None:
        self.held[merged(account, self._shared_data)] += count

    def share_data(self) -> None:
        self._shared_data = True
        self.held[SHARED_POOL] += self.held.pop(RESPONSE_POOL, 0)

    def pay(self, carrier: Carrier, prefers_pool: bool) -> bool:
        """Sets the carrier's POOL bit. False if neither kind of credit suffices."""
        beats = len(carrier.transfer.data)
        for carrier.pool in prefers_pool, not prefers_pool:
            cmd, data = self._accounts(carrier)
            if self.held[cmd] and self.held[data] >= beats:
                self.held[cmd] -= 1
                self.held[data] -= beats
                return True
        return False

    def take_back(self, carrier: Carrier) -> None:
        cmd, data = self._accounts(carrier)
        self.held[cmd] += 1
        self.held[data] += len(carrier.transfer.data)

    def _accounts(self, carrier: Carrier) -> tuple[Account, Account]:
        cmd, data = accounts_of(carrier.transfer, carrier.pool)
        return cmd, merged(data, self._shared_data)


class Returns:
    """On a busy link, credits wait until they fill a field or the partner could run short."""

    def __init__(self, granted: Counter[Account], random: Random) -> None:
        self._granted, self._random = granted, random
        self._since: dict[Account, int] = dict.fromkeys(granted, 0)
        self.pending = granted.copy()
        self.withheld = False

    def add(self, account: Account, count: int, now: int) -> None:
        if count:
            self.pending[account] += count
            self._since.setdefault(account, now)

    def fields_due(self, now: int) -> int:
        if self.withheld or not self.pending:
            return 0
        due = [each.credit_class for each in self.pending if self._is_due(each, now)]
        return max(map(due.count, due)) if due else 0

    def _is_due(self, account: Account, now: int) -> bool:
        count = self.pending[account]
        granted = (
            self._granted[account] or self._granted[SHARED_POOL] + self._granted[RESPONSE_POOL]
        )
        return (
            count >= MOST_IN_A_FIELD[account.credit_class]
            or 3 * count >= granted
            or now - self._since[account] > _PATIENCE_FLITS
        )

    def take_fields(self, room: int, now: int, packing: Packing) -> list[int]:
        """No account is in two of them."""
        if self.withheld or not (self.pending and room):
            return []
        waiting = [*self.pending]
        if len(waiting) > 1:
            waiting.sort(key=lambda account: (not self._is_due(account, now), self._since[account]))
        if packing.lone_credits:
            waiting.sort(key=lambda account: -self.pending[account])
        fields: list[dict[CreditClass, tuple[Account, int]]] = [{} for _ in waiting[:room]]
        for account in waiting:
            for groups in fields:
                if not (groups if packing.lone_credits else account.credit_class in groups):
                    most = 1 if packing.lone_credits else MOST_IN_A_FIELD[account.credit_class]
                    groups[account.credit_class] = account, self._take(account, most, now)
                    break
        return [self._word(groups, packing) for groups in fields if groups]

    def _take(self, account: Account, most: int, now: int) -> int:
        count = min(self.pending[account], most)
        self.pending[account] -= count
        self._since[account] = now
        if not self.pending[account]:
            del self.pending[account], self._since[account]
        return count

    def _word(self, groups: dict[CreditClass, tuple[Account, int]], packing: Packing) -> int:
        if not packing.junk_in_pool_vcs:
            return flow_control_word(groups.values())
        random = self._random
        empty = {each: (Account(each, random.choice((None, 1, 2, 3))), 0) for each in CreditClass}
        return flow_control_word((empty | groups).values(), random.randint(1, 3))
