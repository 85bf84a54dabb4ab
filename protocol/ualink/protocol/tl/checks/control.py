"""Finds the fields of a Control Half-Flit, and judges each one alone (5.1.1, 5.9)."""

from typing import NamedTuple

from ualink.protocol.findings import Judge
from ualink.protocol.tl.fields import RESERVED_COMMAND, Carrier
from ualink.protocol.tl.flits import SECTOR_BITS, SECTORS
from ualink.protocol.tl.layouts import CREQ, CRSP_MULTI, FIELD_SECTORS, LAYOUTS, URSP
from ualink.protocol.tl.transfers import ResponsePart
from ualink.protocol.upli.encodings import (
    ISOLATE,
    LEGAL_COMMANDS,
    MEMORY_COMMANDS,
    REGION_BYTES,
    WRITES,
)
from ualink.protocol.upli.transactions import Request


class Split(NamedTuple):
    fields: list[tuple[int, int, int]]
    """Sector, FTYPE and bits of all but the NOPs, in rising order."""
    fault: tuple[str, str, str] | None = None
    """Rule, expected and actual, if the half cannot be read."""


def split(half: int) -> Split:
    """From the top down, since the lower sectors of a wide field can look like any FTYPE."""
    fields, top = [], SECTORS
    while half:
        ftype = half >> SECTOR_BITS * top - 4
        if ftype >= len(FIELD_SECTORS):
            actual = f"FTYPE {ftype:#x} in sector {top - 1}"
            return Split([], ("TL.ftype-legal", "an FTYPE from 0 to 5", actual))
        size = FIELD_SECTORS[ftype]
        if top % size:
            expected = f"FTYPE {ftype} to start at a sector that is a multiple of {size}"
            return Split([], ("TL.field-alignment", expected, f"it ends in sector {top - 1}"))
        top -= size
        if word := half >> SECTOR_BITS * top:
            fields.append((top, ftype, word))
            half ^= word << SECTOR_BITS * top
    return Split(fields[::-1])


def check_field(carrier: Carrier, judge: Judge, *, encrypted: bool = False) -> bool:
    """Returns whether the size of its payload can be known."""
    transfer = carrier.transfer
    if isinstance(transfer, ResponsePart):
        _check_response(carrier, transfer, judge)
        return True
    if carrier.ftype == CREQ:
        return _check_compressed_request(carrier, transfer, judge)
    if fail := judge.check("TL.ureq-cmd-legal", transfer.cmd in LEGAL_COMMANDS):
        fail("a command of Table 2-6", f"CMD {transfer.cmd:#04x} in sector {carrier.sector}")
        return False
    # An encrypted address does not say how many blocks a write touches.
    if transfer.cmd in MEMORY_COMMANDS and not (encrypted and transfer.cmd in WRITES):
        num_beats = transfer.blocks - 1 if transfer.cmd in WRITES else 0
        if fail := judge.check("TL.ureq-numbeats", transfer.num_beats == num_beats):
            fail(f"NUMBEATS {num_beats} for {transfer}", f"NUMBEATS {transfer.num_beats}")
    return True


def _check_compressed_request(carrier: Carrier, request: Request, judge: Judge) -> bool:
    if fail := judge.check("TL.creq-cmd-legal", request.cmd != RESERVED_COMMAND):
        code = LAYOUTS[CREQ].fields["cmd"].of(carrier.word)
        fail("CMD 0b000, 0b100 or 0b110", f"CMD {code:#05b} in sector {carrier.sector}")
        return False
    start = request.addr % REGION_BYTES
    if fail := judge.check("TL.creq-no-256-crossing", start + request.size <= REGION_BYTES):
        fail("a range within one 256-byte block", f"{request.size} bytes from offset {start}")
    if fail := judge.check("TL.creq-metadata-bit2", request.metadata < 4):
        fail("METADATA below 4, as Table 5-32 has it", f"METADATA {request.metadata}")
    return True


def _check_response(carrier: Carrier, part: ResponsePart, judge: Judge) -> None:
    if carrier.ftype == CRSP_MULTI and not part.data:
        _expect_zero(carrier, judge, "TL.crsp-write-len-zero", "length")
    if carrier.ftype == URSP and len(part.data) != 1:
        _expect_zero(carrier, judge, "TL.ursp-offset-zero", "offset")
    if carrier.ftype == URSP and not part.data:
        _expect_zero(carrier, judge, "TL.ursp-write-len-zero", "length")
        _expect_zero(carrier, judge, "TL.ursp-write-last-zero", "last")
        if fail := judge.check("TL.no-isolate-on-link", part.status != ISOLATE):
            fail("no ISOLATE beyond an Accelerator's own Originator", f"{part}")


def _expect_zero(carrier: Carrier, judge: Judge, rule: str, name: str) -> None:
    field = LAYOUTS[carrier.ftype].fields[name]
    if fail := judge.check(rule, not carrier.word & field.mask):
        expected = f"{field.spec_name} 0 for {carrier.transfer}"
        fail(expected, f"{field.spec_name} {field.of(carrier.word)}")
