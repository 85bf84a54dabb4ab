"""Our own capture format: pcapng, with an interface for each tap."""

import json
import struct
from collections.abc import Iterable, Iterator
from dataclasses import asdict, replace
from typing import Any, BinaryIO

from ualink.pcap.files import containers
from ualink.pcap.files.containers import Interface, Packet
from ualink.pcap.files.options import ReadOptions
from ualink.pcap.records import CaptureError, Flag, Kind, Layer, Record, Tap
from ualink.pcap.wire import (
    COUNT,
    LINK_TYPE,
    MAGIC,
    TAP_BITS,
    VERSION,
    header_word,
    next_count,
    packet_of,
    record_of,
    settings_in,
    tap_word,
)
from ualink.protocol import UsageError

MAX_TAPS = 4096
"""In one file. Each costs memory until the file ends."""
_MARK = "ualink"
_PICOSECONDS = b"\x0c"


def _padded(data: bytes) -> bytes:
    return data + bytes(-len(data) % 4)


def _option(code: int, value: bytes) -> bytes:
    return struct.pack("<HH", code, len(value)) + _padded(value)


class PcapngWriter:
    """Scapy's writer drops all below a microsecond, so this is our own."""

    def __init__(self, file: BinaryIO, link_type: int = LINK_TYPE) -> None:
        if not 0 <= link_type <= 0xFFFF:
            raise UsageError(f"a link type is from 0 to 65535, not {link_type}")
        self._file, self._link_type = file, link_type
        self._taps: dict[Tap, tuple[int, int]] = {}
        self._counts: dict[int, int] = {}
        self._block(containers.SECTION, struct.pack("<IHHq", containers.BYTE_ORDER_MAGIC, 1, 0, -1))

    def _block(self, kind: int, body: bytes) -> None:
        length = struct.pack("<I", len(body := _padded(body)) + 12)
        self._file.write(b"".join([struct.pack("<I", kind), length, body, length]))

    def _describe(self, tap: Tap) -> tuple[int, int]:
        number = len(self._taps)
        self._taps[tap] = entry = number, tap_word(tap, number)
        settings = json.dumps({_MARK: VERSION, **asdict(tap)}, separators=(",", ":"))
        name = (tap.name or tap.layer).encode()[:255].decode(errors="ignore")  # No half character.
        options = [
            _option(containers.IF_NAME, name.encode()),
            _option(containers.IF_DESCRIPTION, settings.encode()),
            _option(containers.IF_TSRESOL, _PICOSECONDS),
            _option(containers.END_OF_OPTIONS, b""),
        ]
        head = struct.pack("<HHI", self._link_type, 0, 0)
        self._block(containers.INTERFACE, head + b"".join(options))
        return entry

    def write(self, record: Record) -> None:
        number, word = self._taps.get(record.tap) or self._describe(record.tap)
        self._counts[number] = next_count(count := self._counts.get(number, 0))
        packet = packet_of(record, word | count << COUNT.lsb)
        high, low = divmod(record.time_ps or 0, 1 << 32)
        head = struct.pack("<5I", number, high & 0xFFFF_FFFF, low, len(packet), len(packet))
        self._block(containers.PACKET, head + packet)


def _described(interface: Interface) -> dict[str, Any]:
    """Anyone's text may stand there, and only ours counts."""
    if not interface.description.startswith(f'{{"{_MARK}":'):
        return {}
    try:
        return dict(json.loads(interface.description))
    except (ValueError, RecursionError) as error:
        raise CaptureError(f"the settings of its interface are not JSON: {error}") from None


def _tap_of(interface: Interface, word: int, overrides: dict[str, Any]) -> Tap:
    from pydantic import TypeAdapter, ValidationError

    try:
        tap = TypeAdapter(Tap).validate_python(_described(interface) | settings_in(word))
        tap.port_config(0)
    except ValidationError as error:
        problem = error.errors()[0]
        setting = f"the setting {problem['loc'][0]} of its interface"
        raise CaptureError(f"{setting} is wrong: {problem['msg']}") from None
    except UsageError as error:
        raise CaptureError(f"a setting of its interface is wrong: {error}") from None
    return replace(tap, **overrides)


class _Source:
    """The packets of one tap, of which a tool such as editcap may have left some out."""

    def __init__(self, tap: Tap, options: ReadOptions) -> None:
        self.tap, self._options = tap, options
        self.due = 0
        self._latest: Record | None = None
        self._is_partial = False

    def records(self, packet: bytes, word: int, number: int) -> Iterator[Record]:
        count, latest = COUNT.of(word), self._latest
        # A DL's own numbers show its further gaps.
        if count and count != self.due and not (self._is_partial and self.tap.layer == Layer.DL):
            if latest:
                yield replace(latest, data=b"", flags=Flag.CORRUPT, kind=Kind.END)
            if not self._is_partial:
                self._read_as_partial(number)
        self._latest = record = record_of(packet, word, self.tap)
        record.number, self.due = number, next_count(count)
        yield record

    def _read_as_partial(self, number: int) -> None:
        lost: dict[str, Any] = {"start": "unknown", "at_pins": False, "marks_groups": False}
        self.tap = replace(self.tap, **lost, idles_omitted=True, stall_cycles=0)
        self._is_partial = True
        self._options.tell(
            f"Records have been left out before packet {number}, so it is read as in mid-stream."
        )


def records_in(
    packets: Iterable[Packet], options: ReadOptions, first_number: int = 1
) -> Iterator[Record]:
    """An interface is ours if its first packet has our header, whatever its link type."""
    sources: dict[tuple[Interface, int], _Source] = {}
    by_settings: dict[tuple[str, int], _Source] = {}
    is_ours: dict[Interface, bool] = {}
    for number, packet in enumerate(packets, first_number):
        if not is_ours.setdefault(interface := packet.interface, packet.data.startswith(MAGIC)):
            continue
        try:
            data = packet.whole_data()
            key = interface, (word := header_word(data)) & TAP_BITS
            if key not in sources:
                if len(sources) == MAX_TAPS:
                    raise CaptureError(f"it brings one tap more than the limit of {MAX_TAPS:,}")
                # A link may go on in a later section, as when the pieces of a file are joined.
                source = by_settings.get(settings := (interface.description, key[1]))
                if not source or source.due != COUNT.of(word):
                    source = _Source(_tap_of(interface, word, options.settings), options)
                sources[key] = by_settings[settings] = source
            yield from sources[key].records(data, word, number)
        except CaptureError as error:
            raise CaptureError(f"packet {number}: {error}") from None
