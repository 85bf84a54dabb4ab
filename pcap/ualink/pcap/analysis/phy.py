"""Reads the 64B/66B blocks between an RS and a PCS, and passes their DL flits up."""

from dataclasses import replace

from ualink.pcap.analysis.dl import DlLink
from ualink.pcap.analysis.findings import Coverage, Findings
from ualink.pcap.analysis.items import Item
from ualink.pcap.analysis.sealed import Unsealing
from ualink.pcap.records import CaptureError, Flag, Kind, Record, Tap
from ualink.pcap.wire import BLOCK_BYTES
from ualink.protocol.phy import LANE_MODES, Indication
from ualink.protocol.phy.checks import SequenceChecker
from ualink.protocol.phy.models.reconciliation import RsReceiver


class PhyLink:
    def __init__(self, tap: Tap, out: list[Item], coverage: Coverage, unsealing: Unsealing) -> None:
        self._out, self._findings = out, Findings(tap, coverage)
        mode = next(each for each in LANE_MODES if each.gbps == tap.gbps)
        self._checkers = [SequenceChecker(mode, ledger) for ledger in self._findings.ledgers]
        self._receivers = RsReceiver(), RsReceiver()
        self._dl = DlLink(tap, out, coverage, unsealing)

    def observe(self, record: Record) -> None:
        data, receiver = record.data, self._receivers[record.way]
        if record.kind != Kind.DATA:
            return
        starts = range(0, len(data), BLOCK_BYTES)
        blocks = [int.from_bytes(data[at : at + BLOCK_BYTES], "little") for at in starts]
        if len(data) % BLOCK_BYTES or any(block >> 66 for block in blocks):
            raise CaptureError(f"record {record.number} is not made of 66-bit blocks")
        self._checkers[record.way].observe(blocks)
        self._out += self._findings.take(record)
        had_fault = receiver.fault
        for arrival in receiver.receive(blocks):
            if isinstance(arrival, bytes):
                self._dl.observe(replace(record, data=arrival))
            elif arrival is Indication.LOST:
                self._dl.observe(replace(record, data=b"", flags=Flag.CORRUPT))
            else:
                self._dl.observe(replace(record, data=b"", kind=Kind.CONTROL_FLIT))
        if receiver.fault and not had_fault:
            self._dl.observe(replace(record, data=b"", kind=Kind.FAULT))

    def finish(self, end: Record) -> None:
        self._findings.note_exercised()
        self._dl.finish(end)
