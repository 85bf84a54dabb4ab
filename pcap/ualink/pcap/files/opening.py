"""Tells what kind of capture a file is, by its contents, and reads it as records."""

import gzip
import io
import zlib
from codecs import BOM_UTF16_BE, BOM_UTF16_LE
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from functools import partial
from itertools import chain
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, BinaryIO, cast

from ualink.pcap.files import containers, dumps, framing, other_kinds, ours, table_headers, tables
from ualink.pcap.files.containers import CutOffError, Packet
from ualink.pcap.files.framing import Word
from ualink.pcap.files.options import ReadOptions
from ualink.pcap.records import CaptureError, Record
from ualink.pcap.waves import kinds
from ualink.pcap.wire import MAGIC
from ualink.protocol import UalinkError
from ualink.protocol.dl.flits import FLIT_BYTES
from ualink.protocol.wording import counted

if TYPE_CHECKING:
    from _typeshed import WriteableBuffer

MAX_LINE_CHARACTERS = 1 << 20
_HEAD_BYTES = 1 << 20
_GZIP = b"\x1f\x8b"
_PRIVATE_LINK_TYPES = range(147, 163)
_KINDS = "pcapng, pcap, VCD, FST, a flit table, an ILA export, a hex dump or raw flits"


def read_capture(path: str | PathLike[str], options: ReadOptions | None = None) -> Iterator[Record]:
    """Its records, as the file is read. One that is cut off gives all that are whole."""
    path, options, count = Path(path), options or ReadOptions(), 0
    tell = options.tell
    options = replace(options, tell=lambda text: tell(f"{path}: {text}"))
    try:
        with path.open("rb") as file:
            for count, record in enumerate(_records(path, file, options), 1):
                record.number = record.number or count
                yield record
    except (CutOffError, EOFError) as error:
        why = str(error) if isinstance(error, CutOffError) else "its gzip data ends too soon"
        if not count:
            raise CaptureError(f"{path}: {why}, before any record") from None
        options.tell(
            f"Warning: {why}. What comes before that is whole: {counted(count, 'record')}."
        )
    except (gzip.BadGzipFile, zlib.error) as error:
        raise CaptureError(f"{path}: its gzip data is damaged: {error}") from None
    except OSError as error:
        raise CaptureError(f"{path}: {error.strerror}") from None
    except UalinkError as error:
        raise CaptureError(f"{path}: {error}") from None
    if not count:
        raise CaptureError(f"{path}: it holds no UALink traffic")


def _marks_its_encrypted_taps(path: Path) -> bool:
    """If it says so of some tap, its others are in the clear. A pipe cannot be read twice."""
    with suppress(CaptureError):
        return path.is_file() and any(record.tap.encrypted for record in read_capture(path))
    return False


def _records(path: Path, file: BinaryIO, options: ReadOptions) -> Iterator[Record]:
    if cast("io.BufferedReader", file).peek(2).startswith(_GZIP):
        file = cast("BinaryIO", gzip.GzipFile(fileobj=file))
    head = _head_of(file)
    file = io.BufferedReader(_Rewound(head, file), 1 << 16)
    if not head:
        raise CaptureError("it is empty")
    if containers.is_container(head):
        if options.presumed.get("encrypted") and not _marks_its_encrypted_taps(path):
            options = replace(options, settings={"encrypted": True} | options.settings)
        return _from_packets(containers.packets(file), options)
    if kinds.is_waveform(head):
        from ualink.pcap.waves.reading import waveform_records

        return waveform_records(path, file, head, options)
    other_kinds.refuse_by_signature(head)
    encoding = "utf-16" if head.startswith((BOM_UTF16_LE, BOM_UTF16_BE)) else "utf-8-sig"
    first_lines = head.decode(encoding, "replace").splitlines()
    if any("master_keys" in line for line in first_lines):
        # Its keys would pass for the words of a dump, and be printed.
        raise CaptureError("it is a key file, and no capture. Give it with --keys")
    lines = _lines(file, encoding)
    if header := kinds.ila_header(first_lines):
        from ualink.pcap.waves.reading import ila_records

        return ila_records(lines, header, options)
    if table := table_headers.header_of(first_lines):
        words = tables.words_in(lines, table, options)
        return framing.records_of(words, options, is_reversed=False)
    if any("\0" in line for line in first_lines):
        chunks = iter(partial(file.read, FLIT_BYTES), b"")
        return framing.records_of(map(Word, chunks), options, is_reversed=False, is_raw=True)
    other_kinds.refuse_a_dump_of_bytes(first_lines)
    if digits := dumps.digits_of(first_lines):
        return framing.records_of(dumps.words_in(lines, digits, options), options, is_reversed=True)
    raise CaptureError(f"it is no capture. It would be {_KINDS}; a table needs a column named flit")


def _head_of(file: BinaryIO) -> bytes:
    """As much as there is of it, even if compressed data is cut off there."""
    head = b""
    try:
        while len(head) < _HEAD_BYTES and (more := cast("io.BufferedReader", file).read1(1 << 16)):
            head += more
    except EOFError:
        if not head:
            raise
    return head


class _Rewound(io.RawIOBase):
    """A file from its start again. It may be a pipe."""

    def __init__(self, head: bytes, rest: BinaryIO) -> None:
        self._head, self._rest = io.BytesIO(head), cast("io.BufferedReader", rest)

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: "WriteableBuffer") -> int:
        return self._head.readinto(buffer) or self._rest.readinto1(buffer)


def _lines(file: BinaryIO, encoding: str) -> Iterator[str]:
    text = io.TextIOWrapper(file, encoding, "replace")
    for number, line in enumerate(iter(partial(text.readline, MAX_LINE_CHARACTERS), ""), 1):
        if len(line) == MAX_LINE_CHARACTERS:
            raise CaptureError(f"line {number}: it is longer than the limit of 1 MiB")
        yield line


def _from_packets(packets: Iterable[Packet], options: ReadOptions) -> Iterator[Record]:
    """Packets without our header are bare flits, if their link type is a private one."""
    packets, passed_over = iter(packets), 0
    for packet in packets:
        if packet.data.startswith(MAGIC):
            rest = chain([packet], packets)
            if options.layer or options.design:
                options.tell("It describes itself, so --layer and --design have no effect.")
            return ours.records_in(rest, options, first_number=passed_over + 1)
        if packet.interface.link_type in _PRIVATE_LINK_TYPES:
            link_type = packet.interface.link_type
            own = (
                each for each in chain([packet], packets) if each.interface.link_type == link_type
            )
            return framing.records_of(_bare_words(own), options, is_reversed=False)
        passed_over += 1
    raise CaptureError(f"it has {counted(passed_over, 'packet')}, and none is UALink's")


def _bare_words(packets: Iterable[Packet]) -> Iterator[Word]:
    """The first two interfaces are the two directions. Each section declares them again."""
    ways: dict[int, int] = {}
    start = None
    for packet in packets:
        time_ps, data = packet.time_ps, packet.whole_data()
        if (way := ways.setdefault(packet.interface.number, len(ways))) > 1:
            raise CaptureError("its bare flits are on more than the two interfaces of one link")
        start = time_ps if start is None else start
        yield Word(data, way, 0, None if time_ps is None else max(time_ps - (start or 0), 0))
