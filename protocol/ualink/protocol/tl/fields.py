"""Between Requests and Responses and the control fields that carry them (5.9)."""

import inspect
from collections.abc import Callable
from dataclasses import dataclass

from ualink.protocol.tl.config import REGION_LSB
from ualink.protocol.tl.layouts import (
    CREQ,
    CRSP_MULTI,
    CRSP_SINGLE,
    LAYOUTS,
    UREQ,
    URSP,
    FieldType,
)
from ualink.protocol.tl.transfers import ResponsePart, Transfer
from ualink.protocol.upli.encodings import BEAT_BYTES, CARRIES_DATA, READ, WRITE, WRITE_FULL
from ualink.protocol.upli.transactions import ANY, Payload, Request

COMPRESSED_COMMANDS: dict[int, int] = {READ: 0b000, WRITE: 0b100, WRITE_FULL: 0b110}
_EXPANDED_COMMANDS = {code: cmd for cmd, code in COMPRESSED_COMMANDS.items()}
RESERVED_COMMAND = 0
"""What a reserved compressed command expands to."""

_PACK = {ftype: layout.packer() for ftype, layout in LAYOUTS.items()}
_AWAITED = Payload(0)


@dataclass(slots=True, eq=False)
class Carrier:
    """A Request or a Response in one of the forms that may carry it."""

    ftype: FieldType
    transfer: Transfer
    pool: bool = True
    load: bool = False
    way: int = 0
    sector: int = 0
    """The lowest of its field."""
    flit: int = 0
    """Counted from the start of the stream."""
    word: int = 0
    """The field as it was received."""
    halves_in: int = 0
    """How much of its payload has been received."""
    has_address: bool = True
    """False for a compressed Request whose cache entry its reader has not seen loaded."""

    def __str__(self) -> str:
        return f"flit {self.flit}, sector {self.sector}: FTYPE {self.ftype}, {self.transfer}"


def why_not_compressible(request: Request) -> tuple[str, str] | None:
    """The rule of Table 5-32 that a compressed form would break, and what breaks it."""
    if request.cmd not in COMPRESSED_COMMANDS:
        return "TL.creq-only-read-write", f"ReqCmd {request.cmd:#04x}"
    if request.attr != _implied_attr(request.cmd):
        rule = "TL.creq-read-attr" if request.cmd == READ else "TL.creq-write-attr"
        return rule, f"ReqAttr {request.attr:#04x}"
    if request.addr % BEAT_BYTES:
        return "TL.creq-aligned", f"ReqAddr {request.addr:#x}"
    if request.size % BEAT_BYTES:
        return "TL.creq-length", f"ReqLen {request.length}"
    if request.cmd != READ and request.num_beats != request.length >> 4:
        # Only an encrypted address can look aligned while its data is not.
        return "TL.creq-aligned", f"ReqNumBeats {request.num_beats} for ReqLen {request.length}"
    if request.metadata >> 3:
        return "TL.creq-metadata-fits", f"ReqMetaData {request.metadata:#04x}"
    return None


def _implied_attr(cmd: int) -> int:
    return 0xFF if cmd == READ else 0x00


def response_forms(part: ResponsePart) -> list[FieldType]:
    """All that can carry it, the uncompressed one last."""
    if part.status:
        return [URSP]
    is_whole = part.last and not part.offset
    return [*[CRSP_MULTI] * is_whole, *[CRSP_SINGLE] * (len(part.data) == 1), URSP]


def encode(carrier: Carrier) -> int:
    transfer, pack = carrier.transfer, _PACK[carrier.ftype]
    if isinstance(transfer, ResponsePart):
        return _encode_response(carrier, transfer, pack)
    if carrier.ftype == CREQ:
        return pack(
            ftype=CREQ, vc=transfer.vc, tag=transfer.tag, pool=carrier.pool, way=carrier.way,
            src=transfer.src, dst=transfer.dst, asi=transfer.asi, metadata=transfer.metadata,
            cmd=COMPRESSED_COMMANDS[transfer.cmd], length=transfer.length >> 4,
            addr=transfer.addr % (1 << REGION_LSB) >> 6,
        )  # fmt: skip
    return pack(
        ftype=UREQ, vc=transfer.vc, tag=transfer.tag, pool=carrier.pool, way=carrier.way,
        src=transfer.src, dst=transfer.dst, asi=transfer.asi, metadata=transfer.metadata,
        cmd=transfer.cmd, length=transfer.length, addr=transfer.addr >> 2, attr=transfer.attr,
        load=carrier.load, num_beats=transfer.num_beats,
    )  # fmt: skip


def _encode_response(carrier: Carrier, part: ResponsePart, pack: Callable[..., int]) -> int:
    ftype, is_read = carrier.ftype, bool(part.data)
    word = pack(ftype=ftype, vc=part.vc, tag=part.tag, pool=carrier.pool, dst=part.dst)
    if ftype != CRSP_SINGLE and is_read:
        word |= pack(length=len(part.data) - 1, is_read=True)
    if ftype != CRSP_MULTI:
        word |= pack(offset=part.offset, last=part.last and is_read)
    return word | pack(src=part.src, status=part.status) if ftype == URSP else word


def _uncompressed_request(
    cmd: int,
    addr: int,
    length: int,
    num_beats: int,
    attr: int,
    metadata: int,
    asi: int,
    src: int,
    dst: int,
    tag: int,
    vc: int,
    pool: int,
    load: int,
    way: int,
) -> Carrier:
    request = Request(cmd, addr << 2, length, num_beats, attr, metadata, asi, src, dst, tag, vc, 0)
    request.data = [_AWAITED] * (num_beats + 1 if cmd & CARRIES_DATA else 0)
    return Carrier(UREQ, request, bool(pool), bool(load), way)


def _compressed_request(
    cmd: int,
    addr: int,
    length: int,
    metadata: int,
    asi: int,
    src: int,
    dst: int,
    tag: int,
    vc: int,
    pool: int,
    way: int,
) -> Carrier:
    cmd = _EXPANDED_COMMANDS.get(cmd, RESERVED_COMMAND)
    beats = length + 1 if cmd & CARRIES_DATA else 0
    sizes = 16 * length + 15, max(beats - 1, 0)
    header = _implied_attr(cmd), metadata, asi, src, dst, tag, vc, ANY, 0
    request = Request(cmd, addr << 6, *sizes, *header, [_AWAITED] * beats)
    return Carrier(CREQ, request, bool(pool), False, way)


def _uncompressed_response(
    status: int,
    src: int,
    dst: int,
    tag: int,
    vc: int,
    pool: int,
    is_read: int,
    length: int,
    offset: int,
    last: int,
) -> Carrier:
    part = ResponsePart(status, src, dst, tag, vc, data=[_AWAITED] * (length + 1) * is_read)
    if is_read and not length:
        part.offset, part.last = offset, bool(last)
    return Carrier(URSP, part, bool(pool))


def _single_beat_response(
    dst: int, tag: int, vc: int, pool: int, offset: int, last: int
) -> Carrier:
    part = ResponsePart(0, 0, dst, tag, vc, data=[_AWAITED], offset=offset, last=bool(last))
    return Carrier(CRSP_SINGLE, part, bool(pool))


def _write_or_multi_beat_response(
    dst: int, tag: int, vc: int, pool: int, is_read: int, length: int
) -> Carrier:
    part = ResponsePart(0, 0, dst, tag, vc, 0, 0, [_AWAITED] * (length + 1) if is_read else [])
    return Carrier(CRSP_MULTI, part, bool(pool))


_BUILDERS: dict[int, Callable[..., Carrier]] = {
    UREQ: _uncompressed_request,
    URSP: _uncompressed_response,
    CREQ: _compressed_request,
    CRSP_SINGLE: _single_beat_response,
    CRSP_MULTI: _write_or_multi_beat_response,
}
DECODERS = {
    ftype: LAYOUTS[ftype].reader(build, list(inspect.signature(build).parameters))
    for ftype, build in _BUILDERS.items()
}
"""The transfer has room for its beats. A compressed Request still lacks its cached address bits."""
