"""The names of fields' values, and the few layouts that only dissectors need as tables.

The Scapy layers read these too, so that both call a thing the same.
"""

import re
from collections.abc import Iterable
from enum import IntEnum

from ualink.pcap.records import WAYS, Kind
from ualink.pcap.wire import CHOICES
from ualink.protocol.dl import Command, Op
from ualink.protocol.dl.messages import CHANNELS, ONLINE, MessageClass, state_name
from ualink.protocol.layout import Layout
from ualink.protocol.tl.fields import COMPRESSED_COMMANDS
from ualink.protocol.tl.flits import AUTH_TAG_BITS, AUTH_TAG_SLOTS, HALF_BITS, MessageType
from ualink.protocol.tl.layouts import CREQ, UREQ, FieldType
from ualink.protocol.upli.encodings import (
    BIFURCATION_BY_PORTS,
    LEGAL_COMMANDS,
    Status,
    command_name,
    status_name,
)

Names = dict[str, dict[int, str]]
"""By field, and then by value."""

TL_MESSAGE = Layout(
    ("type", "Message type", 8),
    ("shared_data", "Shared Data Buffers", 1),
    ("reserved", "Reserved", HALF_BITS - 9),
    source="Table 5-28",
)
AUTH_TAGS = Layout(
    *[(f"auth_tag{slot}", f"AuthTag {slot}", AUTH_TAG_BITS) for slot in range(AUTH_TAG_SLOTS)],
    source="a half-flit of AuthTags",
)
ADDR_LSB: dict[int, int] = {UREQ: 2, CREQ: 6}
"""The bit of ReqAddr at which each form's ADDR begins."""
HEXADECIMAL = frozenset(
    ["magic", "addr", "attr", "metadata", "enables", "data_parity", "auth_tag", *AUTH_TAGS.fields]
)


def part_name(spec_name: str) -> str:
    """Of a part of a UPLI cycle: `rd_rsp_credit` for RdRspCredit."""
    return re.sub("(?<=.)(?=[A-Z])", "_", spec_name).lower()


def _named(members: Iterable[IntEnum]) -> dict[int, str]:
    return {int(member): member.name.lower() for member in members}


_CHANNEL_STATES = {n + up: state_name(n + up) for n in CHANNELS for up in (0, ONLINE)}

HEADER_NAMES: Names = {
    **{
        name: dict(enumerate(map(str, choices)))
        for name, choices in CHOICES.items()
        if isinstance(choices[0], str)
    },
    "ports": {place: BIFURCATION_BY_PORTS[ports] for place, ports in enumerate(CHOICES["ports"])},
    "kind": _named(Kind),
    "dir": dict(enumerate(WAYS)),
}
UPLI_NAMES: Names = {
    "cmd": {int(cmd): command_name(cmd) for cmd in sorted(LEGAL_COMMANDS)},
    "status": {int(status): status_name(status) for status in Status},
}
TL_NAMES: dict[int, Names] = {
    ftype: UPLI_NAMES | {"ftype": _named(FieldType)} for ftype in FieldType
}
TL_NAMES[CREQ]["cmd"] = {code: command_name(cmd) for cmd, code in COMPRESSED_COMMANDS.items()}
TL_MESSAGE_NAMES: Names = {"type": _named(MessageType)}
DL_HEADER_NAMES: Names = {"op": _named(Op)}
DL_MESSAGE_NAMES: Names = {
    "mclass": _named(MessageClass),
    "command": _named(Command),
    "target_state": _CHANNEL_STATES,
    "response": _CHANNEL_STATES,
}
