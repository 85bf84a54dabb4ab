"""The functional coverage of one direction of a TL's link."""

from ualink.protocol.bins import CREDIT_STATES, Cross, Hits
from ualink.protocol.tl.credits import POOL_AND_VCS, Account, CreditClass
from ualink.protocol.tl.layouts import (
    CRSP_SINGLE,
    FIELD_SECTORS,
    FLOW_CONTROL,
    FieldType,
)

_NAMES = [each.name.lower().replace("_", " ") for each in FieldType]

_POSITIONS = Cross(
    "TL field positions",
    {"field": _NAMES, "sector": range(8)},
    lambda name, sector: not int(sector) % FIELD_SECTORS[_NAMES.index(name)],
)
_PAYLOADS = Cross(
    "TL payloads",
    {"field": _NAMES[FLOW_CONTROL + 1 :], "beats": range(5)},
    lambda name, beats: name != _NAMES[CRSP_SINGLE] or beats == "1",
)
_CREDITS = Cross(
    "TL credits",
    {
        "account": [Account(each, vc) for each in CreditClass for vc in POOL_AND_VCS],
        "state": CREDIT_STATES,
    },
)
CROSSES = [_POSITIONS, _PAYLOADS, _CREDITS]


def count_field(hits: Hits, ftype: int, sector: int) -> None:
    _POSITIONS.hit(hits, _NAMES[ftype], sector)


def count_payload(hits: Hits, ftype: int, beats: int) -> None:
    _PAYLOADS.hit(hits, _NAMES[ftype], beats)


def count_credit(hits: Hits, account: Account, left: int) -> None:
    _CREDITS.hit(hits, account, CREDIT_STATES[bool(left)])
