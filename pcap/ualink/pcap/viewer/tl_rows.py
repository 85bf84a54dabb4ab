"""Rows for TL flits, with each field and each payload half tied to its transfer."""

from ualink.pcap.analysis.items import TlFlitSeen, TransferSeen
from ualink.pcap.records import Flag, Layer
from ualink.pcap.viewer.flit_rows import FlitRows
from ualink.pcap.viewer.packing import NONE
from ualink.pcap.viewer.tables import Mark, Tables
from ualink.pcap.viewer.transfer_rows import TransferRows
from ualink.protocol.findings import Judge, Ledger, Violation
from ualink.protocol.tl import Carrier, Half
from ualink.protocol.tl.checks import Unpacked
from ualink.protocol.tl.checks.control import check_field, split
from ualink.protocol.tl.flits import SECTORS
from ualink.protocol.tl.layouts import FLOW_CONTROL

_PAYLOAD = Half.DATA, Half.POISON, Half.BYTE_ENABLES


class TlRows(FlitRows):
    def __init__(self, tables: Tables, transfers: TransferRows) -> None:
        super().__init__(tables, Layer.TL)
        self._transfers = transfers
        self._announced: dict[Carrier, int] = {}
        """By the latest flit, with their rows."""
        self._is_encrypted = False

    def add(self, seen: TlFlitSeen) -> int:
        flit, found, record = seen.flit, seen.found, seen.record
        self._announced, self._is_encrypted = {}, record.tap.encrypted
        has_control = found and found.halves[0] is Half.CONTROL
        fields, fault = split(flit.lower if has_control else 0)
        is_corrupt = record.tap.layer == Layer.TL and bool(record.flags & Flag.CORRUPT)
        marks = Mark.M0 * flit.m0 | Mark.M1 * flit.m1 | Mark.DAMAGED * is_corrupt
        if not found or fault:
            label = "its control half cannot be read" if found else "control or data: unknown"
            return self._add_flit(seen, seen.number, marks | Mark.UNREAD, label, bytes(flit))
        # After a field that cannot be read, nothing says how much payload is owed.
        is_lost = sum(ftype != FLOW_CONTROL for _, ftype, _ in fields) > len(found.carriers)
        label = "control | unknown" if is_lost else " | ".join(found.halves).replace("_", " ")
        row = self._add_flit(seen, seen.number, marks, label, bytes(flit))
        self._announced = {carrier: self._owner(seen, carrier) for carrier in found.carriers}
        owners = {carrier.sector: owner for carrier, owner in self._announced.items()}
        for sector, ftype, _ in fields:
            self._add_part("field", sector, ftype, owners.get(sector, NONE))
        if is_lost:
            self._add_part("unknown", SECTORS)
        else:
            self._add_halves(seen, found)
        return row

    def culprit_of(self, violation: Violation) -> int:
        """The transfer of the latest flit whose field, judged alone, has just this fault."""
        for carrier, row in self._announced.items():
            check_field(carrier, Judge(ledger := Ledger(), str), encrypted=self._is_encrypted)
            faults = {(each.rule, each.actual) for each in ledger.violations}
            is_a_miss = violation.rule == "TL.creq-cache-hit" and not carrier.has_address
            if is_a_miss or (violation.rule, violation.actual) in faults:
                return row
        return NONE

    def _add_halves(self, seen: TlFlitSeen, found: Unpacked) -> None:
        # The first payload halves may be those of a field that came before the capture.
        strays = sum(half in _PAYLOAD for half in found.halves) - len(found.payload)
        owned = iter([None] * strays + [*found.payload])
        for sector, half in zip((0, SECTORS), found.halves, strict=True):
            if half in _PAYLOAD and (payload := next(owned)):
                self._add_part(half, sector, payload.number, self._owner(seen, payload.carrier))
            elif half not in (Half.CONTROL, Half.MANDATORY_NOP):
                self._add_part(half, sector)

    def _owner(self, seen: TlFlitSeen, carrier: Carrier) -> int:
        return self._transfers.row_of(
            TransferSeen(seen.record, seen.way, carrier.transfer, carrier)
        )
