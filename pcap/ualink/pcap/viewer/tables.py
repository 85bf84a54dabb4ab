"""What a page holds. A cell is a number, the number of a text, or a row of another table."""

from enum import IntFlag

from ualink.pcap.analysis.items import Item
from ualink.pcap.records import Layer, Record, Tap
from ualink.pcap.viewer.packing import Octets, Table, Texts

LATEST = (1 << 63) - 1
"""A file's clocks are unsigned, and a table's cells are not."""
_PLACE = "when record tap way"


class Mark(IntFlag):
    IDLE = 1
    DAMAGED = 2
    REPLAYED = 4
    UNREAD = 8
    """What the flit holds cannot be told."""
    M0 = 16
    M1 = 32
    POISONED = 64
    CUT_OFF = 128
    OUTSIDE = 256
    """A transfer that is not in the window, of a transaction that is."""
    MEETS_A_GAP = 512
    CIPHERTEXT = 1024
    UNAUTHENTICATED = 2048
    """Decrypted, with no AuthTag to prove it."""


class Tables:
    def __init__(self) -> None:
        self.flits = Table(f"{_PLACE} layer number marks label chunk at size first_part original")
        """DL flits, TL flits and UPLI cycles. A DL flit may share the parts of an `original`."""
        self.parts = Table("flit kind sector detail owner")
        """The `owner` is a TL flit in a DL flit, and else a transfer."""
        self.transfers = Table(
            f"{_PLACE} name cmd status region offset size data_bytes tag src dst vc port marks "
            "transaction ciphertext"
        )
        """`ciphertext` is a text that names the fields which are."""
        self.transactions = Table("head request status marks ended ended_record")
        self.notes = Table(f"{_PLACE} kind title text flit transfer")
        """Messages, events and violations."""
        self.credits = Table("when record account level")
        self.texts, self.octets = Texts(), Octets()
        self.taps: list[Tap] = []
        self.unit = ""
        """Of every `when`. If it is `records`, the page reads the records' numbers instead."""
        self._tap_numbers: dict[tuple[str, Layer], int] = {}

    def tap_number(self, tap: Tap) -> int:
        """Taps of one name count as one, as in the health summary."""
        if (key := (tap.name, tap.layer)) not in self._tap_numbers:
            self._tap_numbers[key] = len(self.taps)
            self.taps.append(tap)
        return self._tap_numbers[key]

    def when(self, record: Record) -> int:
        amount, unit = record.when
        if unit != self.unit:
            self.unit = "records" if self.unit else unit
        return min(amount, LATEST)

    def place_of(self, item: Item) -> tuple[int, int, int, int]:
        record = item.record
        return self.when(record), record.number, self.tap_number(record.tap), item.way

    def packed(self) -> dict[str, object]:
        return {name: each.packed() for name, each in vars(self).items() if isinstance(each, Table)}
