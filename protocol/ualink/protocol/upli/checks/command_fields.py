"""The fields of a Request that must be as the Originator's device gave them."""

from collections.abc import Collection
from typing import TYPE_CHECKING

from ualink.protocol.upli.encodings import ATOMICS, BEAT_BYTES, MESSAGE, WRITE
from ualink.protocol.upli.transactions import Request

if TYPE_CHECKING:
    from ualink.protocol.upli.checks.command_scoreboard import DeviceCommand


def declared_fields(
    command: "DeviceCommand", request: Request, declared: Collection[str]
) -> list[tuple[str, int, int]]:
    """Each field that the design leaves to its device: as it was given, and as sent."""
    names = {"vc": "ReqVC", "asi": "ReqASI", "metadata": "ReqMetaData"}
    if command.cmd == WRITE:
        names["attr"] = "ReqAttr"
    return [
        (name, getattr(command, key), getattr(request, key))
        for key, name in names.items()
        if key in declared
    ]


def fixed_fields(command: "DeviceCommand", request: Request) -> list[tuple[str, int, int]]:
    """Each field that says what a command of one Request does: as it was given, and as sent."""
    fixed = [("ReqNumBeats", max(len(command.data) // BEAT_BYTES - 1, 0), request.num_beats)]
    if request.cmd not in ATOMICS:
        fixed.append(("ReqMetaData", command.metadata, request.metadata))
    if request.cmd in ATOMICS or request.is_vendor_defined:
        fixed += [("ReqAddr", command.addr, request.addr), ("ReqAttr", command.attr, request.attr)]
        if request.cmd != MESSAGE:
            fixed.append(("ReqLen", command.size // 4 - 1, request.length))
    return fixed
