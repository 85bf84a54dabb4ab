"""The UALink Protocol Level Interface (chapters 2 to 4): its transactions, beats and signals."""

from ualink.protocol.upli.address_map import AddressMap, Window
from ualink.protocol.upli.atomics import DEFAULT_ATOMICS, AtomicOperation
from ualink.protocol.upli.encodings import Command, Message, Status
from ualink.protocol.upli.signals import (
    ORIG_DATA,
    PINS,
    RD_RSP,
    REQ,
    WR_RSP,
    DataBeat,
    RdRspBeat,
    Side,
    WrRspBeat,
)
from ualink.protocol.upli.transactions import Payload, Request, Response, Transaction

__all__ = [
    "DEFAULT_ATOMICS",
    "ORIG_DATA",
    "PINS",
    "RD_RSP",
    "REQ",
    "WR_RSP",
    "AddressMap",
    "AtomicOperation",
    "Command",
    "DataBeat",
    "Message",
    "Payload",
    "RdRspBeat",
    "Request",
    "Response",
    "Side",
    "Status",
    "Transaction",
    "Window",
    "WrRspBeat",
]
