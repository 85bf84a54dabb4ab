"""Rows for Requests and Responses, and for the transactions that they make up."""

from dataclasses import dataclass

from ualink.pcap.analysis.items import Pair, TransferSeen
from ualink.pcap.analysis.pairs import ciphertext_in
from ualink.pcap.viewer.packing import NONE
from ualink.pcap.viewer.tables import Mark, Tables
from ualink.protocol.tl import Carrier, ResponsePart
from ualink.protocol.tl.config import REGION_LSB
from ualink.protocol.upli import Request
from ualink.protocol.upli.encodings import BEAT_BYTES, ISOLATE, MESSAGE, command_name


@dataclass(slots=True)
class _Unsettled:
    row: int
    is_shown: bool = False
    is_paired: bool = False


class TransferRows:
    """A transfer gets its row with its first flit, and what goes in the row comes later."""

    def __init__(self, tables: Tables) -> None:
        self._tables = tables
        self._unsettled: dict[Carrier | TransferSeen, _Unsettled] = {}
        self.latest = NONE
        """The row of the transfer that was shown last."""

    @property
    def are_settled(self) -> bool:
        return not self._unsettled

    def row_of(self, seen: TransferSeen) -> int:
        """Of one that has a flit in the window."""
        return self._entry(seen).row

    def _entry(self, seen: TransferSeen, marks: int = 0) -> _Unsettled:
        if (key := seen.carrier or seen) not in self._unsettled:
            transfer = seen.transfer
            marks |= Mark.CIPHERTEXT * seen.is_ciphertext
            routing = transfer.tag, transfer.src, transfer.dst, transfer.vc, transfer.port
            row = self._tables.transfers.add(
                *self._tables.place_of(seen), *self._kind_of(seen), 0, *routing, marks, NONE, NONE
            )
            self._unsettled[key] = _Unsettled(row)
        return self._unsettled[key]

    def _kind_of(self, seen: TransferSeen) -> tuple[int, ...]:
        transfer, texts = seen.transfer, self._tables.texts
        if isinstance(transfer, ResponsePart):
            name = "Read Response" if transfer.data else "Write Response"
            return texts[name], NONE, transfer.status, NONE, NONE, NONE
        name, (region, offset) = command_name(transfer.cmd), divmod(transfer.addr, 1 << REGION_LSB)
        if command := seen.command:
            name = f"{command.title} (extension)"
        if transfer.cmd == MESSAGE:
            return texts[name], transfer.cmd, NONE, NONE, NONE, NONE
        region = region if seen.has_address else NONE
        return texts[name], transfer.cmd, NONE, region, offset, transfer.size

    def show(self, seen: TransferSeen, *, is_inside: bool) -> None:
        self.latest = NONE
        if not is_inside and (seen.carrier or seen) not in self._unsettled:
            return
        entry, transfer = self._entry(seen), seen.transfer
        self.latest, entry.is_shown = entry.row, True
        # No Pair will come for this Response.
        entry.is_paired |= _status_of(seen) == ISOLATE and not transfer.data
        *place, _ = self._tables.place_of(seen)
        self._tables.transfers.set(
            entry.row,
            when=place[0],
            record=place[1],
            data_bytes=BEAT_BYTES * len(transfer.data[: seen.whole_beats]),
            marks=_marks_of(seen) | (0 if is_inside else Mark.OUTSIDE),
        )
        if seen.protection:
            self._show_protection(entry.row, seen)
        self._forget_if_settled(seen)

    def _show_protection(self, row: int, seen: TransferSeen) -> None:
        """Its row was begun with what was on the wire."""
        name, _, _, region, offset, _ = self._kind_of(seen)
        fields = self._tables.texts[ciphertext_in(seen)] if seen.ciphertext else NONE
        self._tables.transfers.set(
            row, name=name, region=region, offset=offset, tag=seen.transfer.tag, ciphertext=fields
        )

    def pair(self, pair: Pair, *, is_inside: bool) -> None:
        members = [*filter(None, [pair.request, *pair.responses])]
        if not is_inside and not any((each.carrier or each) in self._unsettled for each in members):
            return
        tables, rows, marks = self._tables, [], Mark.MEETS_A_GAP * pair.meets_a_gap
        for each in members:
            is_outside = (each.carrier or each) not in self._unsettled
            entry = self._entry(each, Mark.OUTSIDE | _marks_of(each) if is_outside else 0)
            entry.is_paired, entry.is_shown = True, entry.is_shown or is_outside
            tables.transfers.set(entry.row, transaction=tables.transactions.count)
            rows.append(entry.row)
            marks |= _marks_of(each)
            self._forget_if_settled(each)
        end = (tables.when(pair.answered), pair.answered.number) if pair.answered else (NONE, NONE)
        if pair.state == "not paired":  # Nothing says that it is open.
            end = tables.when(pair.record), pair.record.number
        status = max(map(_status_of, members))
        tables.transactions.add(rows[0], rows[0] if pair.request else NONE, status, marks, *end)

    def _forget_if_settled(self, seen: TransferSeen) -> None:
        entry = self._unsettled[key := seen.carrier or seen]
        if entry.is_shown and entry.is_paired:
            del self._unsettled[key]


def _status_of(seen: TransferSeen) -> int:
    return NONE if isinstance(seen.transfer, Request) else seen.transfer.status


def _marks_of(seen: TransferSeen) -> int:
    is_poisoned = seen.transfer.poisoned
    marks = Mark.POISONED * is_poisoned | Mark.CUT_OFF * (seen.whole_beats is not None)
    is_unproven = seen.protection == "decrypted"
    return marks | Mark.CIPHERTEXT * seen.is_ciphertext | Mark.UNAUTHENTICATED * is_unproven
