"""The twenty credit accounts, and the flow-control field that fills them (5.8, 5.9.6)."""

from collections.abc import Iterable
from enum import StrEnum
from functools import lru_cache
from typing import NamedTuple

from ualink.protocol.tl.layouts import FLOW_CONTROL, LAYOUTS
from ualink.protocol.tl.transfers import Transfer
from ualink.protocol.upli.encodings import VIRTUAL_CHANNELS
from ualink.protocol.upli.transactions import Request


class CreditClass(StrEnum):
    REQUEST_CMD = "request_cmd"
    RESPONSE_CMD = "response_cmd"
    REQUEST_DATA = "request_data"
    RESPONSE_DATA = "response_data"


REQUEST_CMD, RESPONSE_CMD, REQUEST_DATA, RESPONSE_DATA = CreditClass


class Account(NamedTuple):
    credit_class: CreditClass
    vc: int | None = None
    """None for the pool."""

    def __str__(self) -> str:
        kind = "pool" if self.vc is None else f"VC {self.vc}"
        return f"{self.credit_class.replace('_cmd', ' command').replace('_', ' ')}, {kind}"


POOL_AND_VCS = (None, *range(VIRTUAL_CHANNELS))
SHARED_POOL, RESPONSE_POOL = Account(REQUEST_DATA), Account(RESPONSE_DATA)
"""With Shared Data Buffers, we count both of these pools in the first."""

_FIELDS = LAYOUTS[FLOW_CONTROL].fields
_GROUPS = {
    each: (_FIELDS[f"{each}_count"], _FIELDS[f"{each}_vc"], _FIELDS[f"{each}_t"])
    for each in CreditClass
}
MOST_IN_A_FIELD = {each: (1 << count.bits) - 1 for each, (count, _, _) in _GROUPS.items()}

_ACCOUNTS = {
    (is_request, vc): (Account(cmd, vc), Account(data, vc))
    for is_request, cmd, data in (
        (True, REQUEST_CMD, REQUEST_DATA),
        (False, RESPONSE_CMD, RESPONSE_DATA),
    )
    for vc in POOL_AND_VCS
}


def accounts_of(transfer: Transfer, pool: bool) -> tuple[Account, Account]:
    """Those that pay for its field and for its beats. The two are always of one kind."""
    return _ACCOUNTS[isinstance(transfer, Request), None if pool else transfer.vc]


def merged(account: Account, shared_data: bool) -> Account:
    return SHARED_POOL if shared_data and account == RESPONSE_POOL else account


@lru_cache(maxsize=4096)
def credits_in(word: int) -> tuple[tuple[Account, int], ...]:
    """The counts of a flow-control field that are not 0."""
    return tuple(
        (Account(credit_class, vc.of(word) if word & is_vc.mask else None), count.of(word))
        for credit_class, (count, vc, is_vc) in _GROUPS.items()
        if word & count.mask
    )


def flow_control_word(credits: Iterable[tuple[Account, int]], ignored_vc: int = 0) -> int:
    """At most one account of each class. A pool's VC bits mean nothing, and get `ignored_vc`."""
    word = 0
    for (credit_class, account_vc), number in credits:
        count, vc, is_vc = _GROUPS[credit_class]
        word |= number << count.lsb
        word |= ignored_vc << vc.lsb if account_vc is None else account_vc << vc.lsb | is_vc.mask
    return word
