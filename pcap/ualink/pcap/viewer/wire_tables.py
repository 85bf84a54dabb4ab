"""The protocol's layout tables and names, as the page's scripts read them."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from enum import IntEnum

from ualink.pcap.ciphertext import HIDDEN_BYTES, IN_CHANNELS, IN_TL_FIELDS, SealedBits
from ualink.pcap.wire import UPLI_BYTES, UPLI_PARTS
from ualink.protocol import dl, tl
from ualink.protocol.dl import flits as dl_flits
from ualink.protocol.dl import headers
from ualink.protocol.layout import Layout
from ualink.protocol.tl import flits as tl_flits
from ualink.protocol.tl.config import REGION_LSB
from ualink.protocol.tl.fields import COMPRESSED_COMMANDS
from ualink.protocol.upli.encodings import ISOLATE, command_name, status_name
from ualink.protocol.upli.signals import REQ, WR_RSP

_Names = Mapping[int, str]


def _names(members: Iterable[IntEnum]) -> _Names:
    return {each.value: each.name.lower().replace("_", " ") for each in members}


def _all_names(name_of: Callable[[int], str], bits: int) -> _Names:
    return {value: name_of(value) for value in range(1 << bits)}


_COMMANDS = _all_names(command_name, REQ.layout.fields["cmd"].bits)
_STATUSES = _all_names(status_name, WR_RSP.layout.fields["status"].bits)


def _layout(layout: Layout, **meanings: _Names) -> dict[str, object]:
    fields = [
        {"key": f.name, "name": f.spec_name, "lsb": f.lsb, "bits": f.bits}
        | {"meanings": meanings.get(f.name)}
        for f in layout.fields.values()
    ]
    return {"source": layout.source, "bits": layout.bits, "fields": fields}


def _sealed(fields: Iterable[SealedBits]) -> dict[str, str]:
    return {each.key: f"{each.bits} ciphertext".strip() for each in fields}


def _dl() -> dict[str, object]:
    ops, commands = _names(dl.Op), _names(dl.Command)
    return {
        "flitBytes": dl_flits.FLIT_BYTES,
        "sectorBytes": dl_flits.SECTOR_BYTES,
        "payloadBytes": dl_flits.PAYLOAD_BYTES,
        "crcAt": dl_flits.CRC_AT,
        "offsets": dl_flits.OFFSETS,
        "segments": [*zip(dl_flits.SEGMENT_STARTS, dl_flits.SEGMENT_SECTORS, strict=True)],
        "commandOps": [op for op in dl.Op if dl.Header(op, False, 0).is_command],
        "explicitHeader": _layout(headers.EXPLICIT_HEADER, op=ops),
        "commandHeader": _layout(headers.COMMAND_HEADER, op=ops),
        "segmentHeader": _layout(headers.SEGMENT_HEADER),
        "messages": {kind: _layout(each, command=commands) for kind, each in dl.LAYOUTS.items()},
    }


def _tl() -> dict[str, object]:
    ftypes = _names(tl.FieldType)
    compressed = {code: command_name(cmd) for cmd, code in COMPRESSED_COMMANDS.items()}
    fields = [
        _layout(
            tl.LAYOUTS[ftype],
            ftype=ftypes,
            cmd=compressed if ftype is tl.FieldType.COMPRESSED_REQUEST else _COMMANDS,
            status=_STATUSES,
        )
        | {"name": ftypes[ftype], "ciphertext": _sealed(IN_TL_FIELDS[ftype])}
        for ftype in tl.FieldType
    ]
    return {
        "fields": fields,
        "flowControl": tl.FieldType.FLOW_CONTROL,
        "sectors": tl_flits.SECTORS,
        "sectorBits": tl_flits.SECTOR_BITS,
        "authTagBits": tl_flits.AUTH_TAG_BITS,
        "messageTypes": _names(tl_flits.MessageType),
        "regionLsb": REGION_LSB,
    }


def _upli_parts() -> Iterator[dict[str, object]]:
    at = 0
    for name, layout in UPLI_PARTS:
        size = -(-layout.bits // 8)
        described = _layout(layout, cmd=_COMMANDS, status=_STATUSES)
        described["ciphertext"] = _sealed(IN_CHANNELS.get(name, ()))
        yield described | {"name": name, "at": at, "size": size}
        at += size


def wire_tables() -> dict[str, object]:
    return {
        "dl": _dl(),
        "tl": _tl(),
        "upli": {"cycleBytes": UPLI_BYTES, "parts": [*_upli_parts()]},
        "commands": _COMMANDS,
        "statuses": _STATUSES,
        "isolate": ISOLATE,
        "hiddenBytes": HIDDEN_BYTES,
    }
