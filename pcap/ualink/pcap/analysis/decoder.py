"""Gives each tap's records to the reader of its layer."""

from collections.abc import Iterable, Iterator

from ualink.pcap.analysis.dl import DlLink
from ualink.pcap.analysis.findings import Coverage
from ualink.pcap.analysis.items import Event, Item
from ualink.pcap.analysis.phy import PhyLink
from ualink.pcap.analysis.sealed import Unsealing
from ualink.pcap.analysis.tl import TlLink
from ualink.pcap.analysis.upli import UpliInterface
from ualink.pcap.records import CaptureError, Kind, Layer, Record, Tap
from ualink.protocol.security.following.known_keys import KnownKeys

_Reader = UpliInterface | TlLink | DlLink | PhyLink
_READERS: dict[Layer, type[_Reader]] = {
    Layer.UPLI: UpliInterface,
    Layer.TL: TlLink,
    Layer.DL: DlLink,
    Layer.PHY: PhyLink,
}
NOTHING_READ = (
    "control could not be told from data anywhere in it. "
    "Check --auth, --byte-zero and the message bits"
)


class Decoder:
    """Items come nearly in order of time. One waits until a replay or the framing settles it."""

    def __init__(self, keys: KnownKeys | None = None) -> None:
        self._unsealing = Unsealing(keys)
        self.coverage = Coverage()
        self.layers: set[Layer] = set()
        self._out: list[Item] = []
        self._readers: dict[Tap, _Reader] = {}
        self._latest: dict[Tap, Record] = {}

    def decode(self, records: Iterable[Record]) -> Iterator[Item]:
        for record in records:
            yield from self.feed(record)
        yield from self.finish()

    def feed(self, record: Record) -> list[Item]:
        tap = record.tap
        if record.kind == Kind.EXCUSE:
            self.coverage.excused.update(record.data.decode(errors="replace").split())
        elif record.kind == Kind.END:
            if self._latest.pop(tap, None):
                self._readers.pop(tap).finish(record)
            if record.precedes_a_gap:
                self._out.append(Event(record, record.way, "gap", "records are left out after it"))
        else:
            if tap not in self._readers:
                self.layers.add(layer := Layer(tap.layer))
                self._readers[tap] = _READERS[layer](tap, self._out, self.coverage, self._unsealing)
            self._latest[tap] = record
            self._readers[tap].observe(record)
        return self._take()

    def finish(self) -> list[Item]:
        for tap, reader in self._readers.items():
            reader.finish(self._latest[tap])
        self._readers, self._latest = {}, {}
        return self._take()

    def refuse_if_nothing_was_read(self) -> None:
        """At the end. Otherwise noise would pass for a link with no anomaly."""
        if self.layers == {Layer.TL} and not self.coverage.has_read_a_tl_flit:
            raise CaptureError(NOTHING_READ)

    def _take(self) -> list[Item]:
        items = self._out.copy()
        self._out.clear()
        return items
