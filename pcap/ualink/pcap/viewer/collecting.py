"""Decodes a capture, and puts what lies in the window into a page's tables."""

from collections import Counter
from collections.abc import Iterable, Iterator

from ualink.pcap.analysis.decoder import Decoder
from ualink.pcap.analysis.items import (
    Broken,
    CreditLevels,
    CycleSeen,
    DlFlitSeen,
    DlMessageSeen,
    Event,
    Item,
    Pair,
    TlFlitSeen,
    TlMessageSeen,
    TransferSeen,
)
from ualink.pcap.records import CaptureError, Record, Tap
from ualink.pcap.reports.health import Health
from ualink.pcap.reports.listing import is_idle
from ualink.pcap.viewer.credit_rows import CreditRows
from ualink.pcap.viewer.dl_rows import DlRows
from ualink.pcap.viewer.limits import refuse_excess
from ualink.pcap.viewer.note_rows import NoteRows
from ualink.pcap.viewer.packing import NONE
from ualink.pcap.viewer.tables import Tables
from ualink.pcap.viewer.tl_rows import TlRows
from ualink.pcap.viewer.transfer_rows import TransferRows
from ualink.pcap.viewer.upli_rows import UpliRows
from ualink.pcap.viewer.window import Window
from ualink.protocol.security.following.known_keys import KnownKeys
from ualink.protocol.upli import Request

_SETTLING_RECORDS = 1 << 15
"""Of one tap after the window. The decoder holds nothing back for so long."""
_OF_A_TRANSFER = (
    "poison",
    "error status",
    "tag mismatch",
    "not decrypted",
    "out of step",
    "source ID",
)


class Collection:
    """Decoding begins at the start of the file, so that a window knows its caches and credits."""

    def __init__(
        self, records: Iterable[Record], window: Window, keys: KnownKeys | None = None
    ) -> None:
        self.tables = tables = Tables()
        self.health, self.window = Health(), window
        self.credits, self.notes = CreditRows(tables), NoteRows(tables)
        self.headlines: dict[str, int] = {}
        """The notes that the health summary names."""
        self._transfers = transfers = TransferRows(tables)
        self._dl, self._tl = DlRows(tables), TlRows(tables, transfers)
        self._upli = UpliRows(tables, transfers)
        self._latest_tl: tuple[Record | None, int] = None, NONE
        self._early_requests: set[TransferSeen | None] = set()
        """From before the window, and not answered yet."""
        self._is_open = False
        for item in self._decode(records, Decoder(keys)):
            self._add(item)
        if not self._is_open:
            raise CaptureError(
                "nothing is in that part of the capture. "
                "`ualink decode --summary` gives its length and its taps"
            )

    def _decode(self, records: Iterable[Record], decoder: Decoder) -> Iterator[Item]:
        tables, window = self.tables, self.window
        late: Counter[Tap] = Counter()
        finished: set[Tap] = set()
        for record in records:
            if (tap := record.tap) in finished or not window.has_tap(record):
                continue
            yield from decoder.feed(record)
            refuse_excess(tables.transactions.count, tables.flits.count, record)
            if window.is_over_by(record):
                late[tap] += 1
                is_settled = self._transfers.are_settled and not self._early_requests
                if late[tap] > _SETTLING_RECORDS and is_settled:
                    finished.add(tap)
        # What the decoder says of a tap's end would be untrue where it has not seen the end.
        yield from (item for item in decoder.finish() if item.record.tap not in finished)
        decoder.refuse_if_nothing_was_read()

    def _add(self, item: Item) -> None:
        window, record = self.window, item.record
        has_way = window.has_way(item.way) or type(item) is CycleSeen
        is_inside = has_way and window.has_moment(record)
        began_early = has_way and not is_inside and not window.is_over_by(record)
        if began_early and self._is_open and _lasts_into(item, window):
            is_inside = True
        if is_inside:
            self.health.add(item)
            self.tables.tap_number(record.tap)
            if not self._is_open:
                self._is_open = True
                self.credits.open_window(record)
        if isinstance(item, TransferSeen):
            self._transfers.show(item, is_inside=is_inside)
            if began_early and isinstance(item.transfer, Request) and not item.is_ciphertext:
                self._early_requests.add(item)
        elif isinstance(item, Pair):
            self._transfers.pair(item, is_inside=is_inside)
            self._early_requests.discard(item.request)
        elif isinstance(item, CreditLevels):
            if has_way and not window.is_over_by(record):
                self.credits.add(item, is_inside=is_inside)
        elif is_inside:
            self._add_inside(item)
        elif isinstance(item, CycleSeen):
            self._upli.follow(item)

    def _add_inside(self, item: Item) -> None:
        if isinstance(item, TlFlitSeen):
            self._latest_tl = item.record, (row := self._tl.add(item))
            self._dl.carried(item, row)
        elif isinstance(item, DlFlitSeen):
            self._dl.add(item)
        elif isinstance(item, CycleSeen):
            self._upli.add(item)
        elif isinstance(item, DlMessageSeen):
            row = self._dl.name_message(item)
            if not is_idle(item):
                self.notes.message(item, row)
        elif isinstance(item, TlMessageSeen) and not is_idle(item):
            self.notes.message(item, self._tl_flit_of(item))
        elif isinstance(item, Event):
            transfer = self._transfers.latest if item.kind in _OF_A_TRANSFER else NONE
            self._note_headline(item, self.notes.event(item, transfer))
        elif isinstance(item, Broken):
            is_below = item.violation.rule.startswith(("DL.", "PHY."))
            flit = NONE if is_below else self._tl_flit_of(item)
            transfer = NONE if flit == NONE else self._tl.culprit_of(item.violation)
            if item.violation.rule.startswith("SEC."):
                flit, transfer = NONE, self._transfers.latest
            self._note_headline(item, self.notes.violation(item, flit, transfer))

    def _tl_flit_of(self, item: Item) -> int:
        """One record may hold ten, and what is found in each comes straight after it."""
        record, row = self._latest_tl
        return row if record is item.record else NONE

    def _note_headline(self, item: Item, row: int) -> None:
        health = self.health
        labels = {
            "First anomaly": health.first_anomaly,
            "First violation": health.first_violation,
            "At the end": health.stall,
        }
        self.headlines |= {label: row for label, each in labels.items() if each is item}


def _lasts_into(item: Item, window: Window) -> bool:
    """A window in the middle of a stall must not look healthy."""
    if isinstance(item, Pair) and item.state != "not paired":
        return not (item.answered and window.is_ahead_of(item.answered))
    return isinstance(item, Event) and item.lasts_to_the_end
