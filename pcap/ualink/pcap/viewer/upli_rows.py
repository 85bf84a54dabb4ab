"""Rows for UPLI cycles, with each beat tied to its transfer."""

from collections.abc import Iterator

from ualink.pcap.analysis.items import CycleSeen, TransferSeen
from ualink.pcap.records import Flag, Layer, Tap
from ualink.pcap.viewer.flit_rows import FlitRows
from ualink.pcap.viewer.packing import NONE
from ualink.pcap.viewer.tables import Tables
from ualink.pcap.viewer.transfer_rows import TransferRows
from ualink.pcap.wire import UPLI_BYTES, upli_pins
from ualink.protocol.upli import Request, Side
from ualink.protocol.upli.encodings import CARRIES_DATA
from ualink.protocol.upli.signals import (
    CHANNELS,
    CREDIT_VLD,
    ORIG_DATA,
    RD_RSP,
    REQ,
    WR_RSP,
    AnyChannel,
)

_WAYS = {side: way for way, side in enumerate(Side)}


class UpliRows(FlitRows):
    def __init__(self, tables: Tables, transfers: TransferRows) -> None:
        super().__init__(tables, Layer.UPLI)
        self._transfers = transfers
        self._bursts: dict[tuple[Tap, AnyChannel, int], TransferSeen] = {}
        """For each port, the transfer whose data is on its way."""

    def add(self, seen: CycleSeen) -> int:
        row = self._add_flit(seen, seen.record.cycle, 0, _label_of(seen), seen.record.data)
        for channel, owner in self.follow(seen):
            self._add_part(channel.name, 0, NONE, self._transfers.row_of(owner) if owner else NONE)
        return row

    def follow(self, seen: CycleSeen) -> list[tuple[AnyChannel, TransferSeen | None]]:
        """Each beat's channel and transfer. It must see the cycles before the window too."""
        return [*self._owners(seen)]

    def _owners(self, seen: CycleSeen) -> Iterator[tuple[AnyChannel, TransferSeen | None]]:
        pins, tap = upli_pins(seen.record.data[:UPLI_BYTES]), seen.record.tap
        for channel in (each for each in CHANNELS if each.name in seen.beats):
            beat = channel.decode(pins[_WAYS[channel.sender]] >> channel.lsb & channel.word_mask)
            owner = next((each for each in seen.transfers if _is_on(channel, each, beat)), None)
            if channel is REQ and owner and beat.cmd & CARRIES_DATA:
                self._bursts[tap, ORIG_DATA, beat.port] = owner
            elif channel.has_data:
                earlier = self._bursts.pop((tap, channel, beat.port), None)
                if earlier and not owner and (channel is ORIG_DATA or _echoes(earlier, beat)):
                    owner = earlier
                if owner and not beat.last and (channel is ORIG_DATA or beat.num_beats):
                    self._bursts[tap, channel, beat.port] = owner
            yield channel, owner


def _is_on(channel: AnyChannel, seen: TransferSeen, beat: object) -> bool:
    if isinstance(seen.transfer, Request):
        return channel is REQ
    return channel is (RD_RSP if seen.transfer.data else WR_RSP) and _echoes(seen, beat)


def _echoes(seen: TransferSeen, beat: object) -> bool:
    names = "port", "dst", "tag"
    on_the_wire = seen.sealed or seen.transfer
    return all(getattr(on_the_wire, name) == getattr(beat, name) for name in names)


def _label_of(seen: CycleSeen) -> str:
    if seen.record.flags & Flag.IN_RESET:
        return "in reset"
    pins = upli_pins(seen.record.data[:UPLI_BYTES])
    has_credits = any(pins[_WAYS[c.sender.peer]] >> c.credit_lsb & CREDIT_VLD for c in CHANNELS)
    return ", ".join([*seen.beats, *["credits"] * has_credits]) or "no beat"
