"""Makes a case of the Requests from a capture, which any design with UPLI traffic can take."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from ualink.binding import Role
from ualink.protocol.switch import SwitchPort
from ualink.protocol.upli import Request
from ualink.protocol.upli.checks.command_scoreboard import DeviceCommand
from ualink.protocol.upli.encodings import BEAT_BYTES, READ, WRITE, WRITES

CASE_NAME = "window"
_ROLES = [role.value for role in Role if role not in (Role.DL, Role.SECURITY)]


async def replay(bench: Any, requests: Sequence[Request]) -> None:
    """Reset, send these in order, and wait for the answers. IDs become those of the bench."""
    from ualink.conformance.tl.terms import Direction

    await bench.reset()
    role, requests = bench.design.role, [replace(each) for each in requests]
    if role is Role.COMPLETER:
        await bench.send(requests)
    elif role in (Role.TL, Role.STATION):
        for direction in Direction:
            await bench.complete(bench.pod.flow(direction, each) for each in requests)
    elif role is Role.ORIGINATOR:
        await bench.issue(map(_command_for, requests))
    elif role is Role.POD:
        await bench.issue(0, [_command_for(replace(each, dst=bench.id_of(1))) for each in requests])
    else:
        await bench.send((SwitchPort(0), SwitchPort(1), each) for each in requests)
    await bench.drain()


def _command_for(request: Request) -> DeviceCommand:
    """An Originator builds reads and writes for itself, so it is told their range and data."""
    from ualink.conformance.upli.originator_bench import command_for

    command, skip = command_for(request), request.addr % BEAT_BYTES
    if request.cmd != READ and request.cmd not in WRITES:
        return command
    cmd, data = (READ, b"") if request.cmd == READ else (WRITE, command.data[skip:][: request.size])
    return DeviceCommand(cmd, request.dst, request.addr, request.size, data, vc=request.vc)


def case_source(requests: Sequence[Request], remarks: Sequence[str]) -> str:
    from ualink.conformance.upli.recording import source_of

    sources = [source_of(request) for request in requests]
    names = [name for name in ("Command", "Payload") if any(name in each for each in sources)]
    lines = [
        "from ualink.conformance.extend import case, replay",
        f"from ualink.protocol.upli import {', '.join([*names, 'Request'])}",
        "",
        "REQUESTS = [",
        *[
            f"    # {remark}\n    {source},"
            for remark, source in zip(remarks, sources, strict=True)
        ],
        "]",
        "",
        "",
        f"@case(roles={_ROLES})",
        f"async def {CASE_NAME}(bench):",
        '    """Requests from a capture."""',
        "    await replay(bench, REQUESTS)\n",
    ]
    return "\n".join(lines)
