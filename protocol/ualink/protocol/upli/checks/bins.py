"""The functional coverage of one UPLI interface."""

from ualink.protocol.bins import CREDIT_STATES, Cross, Hits
from ualink.protocol.upli.encodings import (
    BEAT_BYTES,
    PORTS_BY_BIFURCATION,
    READ,
    REGION_BYTES,
    RESPONSE_STATUSES,
    VENDOR_ATOMICS,
    VENDOR_READS,
    VENDOR_WRITES,
    VIRTUAL_CHANNELS,
    WRITE,
    WRITE_FULL,
    Command,
    command_name,
    status_name,
)
from ualink.protocol.upli.signals import SENT_BY, AnyChannel, RdRspBeat, Side, WrRspBeat
from ualink.protocol.upli.transactions import Request

_VCS = range(VIRTUAL_CHANNELS)
_VENDORS = {
    "vendor read": VENDOR_READS,
    "vendor write": VENDOR_WRITES,
    "vendor atomic": VENDOR_ATOMICS,
}
_SIZES = {
    least if least == most else f"{least} to {most}": range(least, most + 1, 4)
    for least, most in [(4, 4), (8, 60), *[(n, n) for n in range(64, 257, 64)]]
    + [(n + 4, n + 60) for n in range(64, 256, 64)]
}
_SIZE_OF = {size: str(name) for name, sizes in _SIZES.items() for size in sizes}
_ALIGNMENTS = REGION_BYTES, BEAT_BYTES, 4
_PORTS = {
    (ports, port): f"{name} port {port}"
    for name, ports in PORTS_BY_BIFURCATION.items()
    for port in range(ports)
}
_STATUSES = [*map(status_name, sorted(RESPONSE_STATUSES))]


def _can_be(command: str, size: str, alignment: str) -> bool:
    least, start = int(size.split()[0]), int(alignment) % REGION_BYTES
    is_whole = not (least % BEAT_BYTES or start % BEAT_BYTES)
    return start + least <= REGION_BYTES and (is_whole or command != command_name(WRITE_FULL))


_COMMANDS = Cross(
    "UPLI commands", {"command": [*map(command_name, Command), *_VENDORS], "VC": _VCS}
)
_SHAPES = Cross(
    "UPLI Reads and Writes",
    {
        "command": map(command_name, (READ, WRITE, WRITE_FULL)),
        "bytes": dict.fromkeys(_SIZE_OF[size] for size in sorted(_SIZE_OF)),
        "aligned to": _ALIGNMENTS,
    },
    _can_be,
)
_OUTCOMES = Cross("UPLI statuses", {"channel": ("RdRsp", "WrRsp"), "status": _STATUSES, "VC": _VCS})
_READ_BEATS = Cross(
    "UPLI read beats",
    {"mode": ("single", "burst"), "offset": range(4), "data": ("good", "poisoned")},
)
_CREDITS, _LANES = (
    {
        side: Cross(
            f"UPLI {title} of the {side.value}",
            {"channel": [channel.name for channel in SENT_BY[side]], **axes},
        )
        for side in Side
    }
    for title, axes in (
        ("credits", {"credit": ("pool", "VC"), "VC": [*_VCS], "state": CREDIT_STATES}),
        ("ports", {"port": [*_PORTS.values()]}),
    )
)
CROSSES = {
    Side.ORIGINATOR: [_COMMANDS, _SHAPES, _CREDITS[Side.ORIGINATOR], _LANES[Side.ORIGINATOR]],
    Side.COMPLETER: [_OUTCOMES, _READ_BEATS, _CREDITS[Side.COMPLETER], _LANES[Side.COMPLETER]],
}
"""By the side that sends."""


def count_credit(hits: Hits, channel: AnyChannel, pool: int, vc: int, left: int) -> None:
    state = CREDIT_STATES[bool(left)]
    _CREDITS[channel.sender].hit(hits, channel.name, "pool" if pool else "VC", vc, state)


def count_beat(hits: Hits, channel: AnyChannel, ports: int, port: int, beat: object) -> None:
    _LANES[channel.sender].hit(hits, channel.name, _PORTS[ports, port])
    if isinstance(beat, Request):
        vendor = next((name for name, codes in _VENDORS.items() if beat.cmd in codes), None)
        _COMMANDS.hit(hits, command := vendor or command_name(beat.cmd), beat.vc)
        alignment = next((each for each in _ALIGNMENTS if not beat.addr % each), 1)
        _SHAPES.hit(hits, command, _SIZE_OF[beat.size], alignment)
    elif isinstance(beat, RdRspBeat | WrRspBeat):
        _OUTCOMES.hit(hits, channel.name, status_name(beat.status), beat.vc)
    if isinstance(beat, RdRspBeat):
        mode, data = "burst" if beat.num_beats else "single", ("good", "poisoned")[beat.poisoned]
        _READ_BEATS.hit(hits, mode, beat.offset, data)
