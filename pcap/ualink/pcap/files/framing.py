"""Makes flits of words. For DL flits, their CRCs show the order and the offset."""

from collections import defaultdict, deque
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from itertools import chain, product
from typing import NamedTuple, get_args

from ualink.pcap.files.options import ReadOptions
from ualink.pcap.records import CaptureError, Flag, Layer, Record, Tap, span
from ualink.pcap.wire import BLOCK_BYTES
from ualink.protocol.dl import WireOrder
from ualink.protocol.dl import flits as dl
from ualink.protocol.tl import flits as tl
from ualink.protocol.wording import counted

_SAMPLE_FLITS = 24
_SAMPLE_BYTES = _SAMPLE_FLITS * dl.FLIT_BYTES
_MOST_WORDS_AHEAD, _MOST_BYTES_AHEAD = 200_000, 1 << 24
_RAW_WORD_BYTES = dl.FLIT_BYTES, 64, 32, 16, 8, 4
_FLITS_PROBED = 4


class Word(NamedTuple):
    data: bytes
    """In the order of the file."""
    way: int = 0
    flags: int = 0
    time_ps: int | None = None
    cycle: int | None = None
    port: int = 0


@dataclass(frozen=True)
class Framing:
    word_bytes: int
    is_reversed: bool
    """Whether byte 0 of a word comes last."""
    high_first: bool = False

    def flit(self, raw: bytes) -> bytes:
        if self.is_reversed == self.high_first:
            return raw[::-1] if self.is_reversed else raw
        size = self.word_bytes
        words = [raw[at : at + size] for at in range(len(raw) - size, -1, -size)]
        return b"".join(words)[:: -1 if self.is_reversed else 1]


class _Found(NamedTuple):
    hits: int
    framing: Framing
    offset: int
    order: WireOrder


def records_of(
    words: Iterable[Word], options: ReadOptions, *, is_reversed: bool, is_raw: bool = False
) -> Iterator[Record]:
    """`is_reversed` is usual for the kind of file. A raw file's words may be cut anywhere."""
    words = iter(words)
    if not (sample := _until_busy(words)):
        return iter(())
    size, layer = len(sample[0].data), options.layer
    if layer is Layer.UPLI:
        raise CaptureError("UPLI has no flits, so it is read from a waveform or a pcapng file")
    if layer is Layer.PHY or (size == BLOCK_BYTES and not is_raw):
        return _blocks(chain(sample, words), options, is_raw)
    if options.byte_zero:
        is_reversed = options.byte_zero == "last"
    size = options.word_bits // 8 if options.word_bits else 0 if is_raw else size
    found = None if layer is Layer.TL else _search(sample, size, is_reversed, options)
    if found:
        return _dl_flits(chain(sample, words), found, options)
    if layer is None and size not in (tl.FLIT_BYTES, dl.FLIT_BYTES):
        raise CaptureError(
            "no DL flit with a good CRC is at its start, in any order, so it may be no capture. "
            "If it has TL flits, give --layer tl"
        )
    is_dl = layer is Layer.DL or (layer is None and size == dl.FLIT_BYTES)
    flit_bytes = dl.FLIT_BYTES if is_dl else tl.FLIT_BYTES
    if size and flit_bytes % size:
        raise CaptureError(f"words of {8 * size} bits make no flit of {flit_bytes} bytes")
    framing = Framing(size or flit_bytes, is_reversed, options.word_order == "high-first")
    if is_dl:
        unconfirmed = _Found(0, framing, options.offset or 0, options.tap(Layer.DL).order)
        return _dl_flits(chain(sample, words), unconfirmed, options)
    return _tl_flits(chain(sample, words), framing, options)


def _until_busy(words: Iterator[Word]) -> list[Word]:
    """NOP flits are nearly all zeros, so they fit several orders."""
    sample, size, set_bytes = [], 0, 0
    for word in words:
        sample.append(word)
        size += len(word.data)
        set_bytes += len(word.data) - word.data.count(0)
        is_busy = size > 2 * _SAMPLE_BYTES and set_bytes > _SAMPLE_BYTES // 4 + size // 50
        if is_busy or len(sample) == _MOST_WORDS_AHEAD or size >= _MOST_BYTES_AHEAD:
            break
    return sample


def _busiest_part(sample: list[Word]) -> bytes:
    """Of one direction, and a whole number of flits from its start."""
    streams: dict[tuple[int, int], bytearray] = defaultdict(bytearray)
    for word in sample:
        streams[word.port, word.way] += word.data
    parts = (
        stream[at : at + _SAMPLE_BYTES]
        for stream in streams.values()
        for at in range(0, max(len(stream) - _SAMPLE_BYTES // 2, 1), _SAMPLE_BYTES // 2)
    )
    return bytes(max(parts, key=lambda part: len(part) - part.count(0)))


def _search(
    sample: list[Word], size: int, is_reversed: bool, options: ReadOptions
) -> _Found | None:
    raw, settings = _busiest_part(sample), options.settings
    crcs = [settings["crc_order"]] if "crc_order" in settings else get_args(dl.CrcOrder)
    reversals = [is_reversed] if options.byte_zero else [is_reversed, not is_reversed]
    orders = [options.word_order == "high-first"] if options.word_order else [False, True]
    best = None
    sizes = [size] if size else _RAW_WORD_BYTES
    for word_bytes, reverses, high_first in product(sizes, reversals, orders):
        is_plain = reverses == high_first
        if dl.FLIT_BYTES % word_bytes or (word_bytes != sizes[0] and is_plain):
            continue
        framing = Framing(word_bytes, reverses, high_first)
        step = 1 if is_plain and not size else word_bytes
        offsets = range(0, dl.FLIT_BYTES, step) if options.offset is None else [options.offset]
        for offset in offsets:
            starts = range(offset, len(raw) - dl.FLIT_BYTES + 1, dl.FLIT_BYTES)
            flits = [framing.flit(raw[at : at + dl.FLIT_BYTES]) for at in starts]
            for order in map(WireOrder, crcs):
                if (hits := [*filter(order.is_intact, flits)]) and len(hits) > (
                    best.hits if best else 0
                ):
                    best = _Found(len(hits), framing, offset, _with_header_order(order, hits))
            if best and best.hits == len(flits):
                return best
    return best


def _with_header_order(order: WireOrder, flits: list[bytes]) -> WireOrder:
    def sound_headers(each: WireOrder) -> int:
        headers = [each.decode(flit).header for flit in flits]
        return sum(h.is_defined and not (h.reserved or h.has_zero_field) for h in headers)

    return max((replace(order, header=way) for way in get_args(dl.ByteOrder)), key=sound_headers)


def _as_flags(found: _Found, tap: Tap) -> str:
    framing = found.framing
    flags = [
        f"--layer dl --word-bits {8 * framing.word_bytes}",
        f"--byte-zero {'last' if framing.is_reversed else 'first'}",
        *["--word-order high-first"] * framing.high_first,
        f"--offset {found.offset} --crc-order {tap.crc_order} --header-order {tap.header_order}",
    ]
    return " ".join(flags)


class _Stream:
    """The bytes of one direction that are not yet a flit."""

    def __init__(self, skip: int) -> None:
        self.raw, self.skip, self.flits = bytearray(), skip, 0
        self.words: list[Word] = []

    def add(self, word: Word) -> None:
        self.raw += word.data[self.skip :]
        self.skip = max(self.skip - len(word.data), 0)
        if self.raw:
            self.words.append(word)

    def take(self, count: int) -> tuple[bytes, list[Word]]:
        """With the words that end within them."""
        raw = bytes(self.raw[:count])
        del self.raw[:count]
        left, kept = len(self.raw), len(self.words)
        while left > 0:
            kept -= 1
            left -= len(self.words[kept].data)
        taken, self.words = self.words[:kept] or self.words[:1], self.words[kept:]
        return raw, taken


class _DamagedRun:
    """Tells noise from a wrong framing: no good flits hide within what a link has damaged."""

    def __init__(self, framing: Framing, order: WireOrder) -> None:
        self._framing, self._order, self._length = framing, order, 0
        self._latest: deque[bytes] = deque(maxlen=_FLITS_PROBED)

    def hides_flits_with(self, damaged: bytes) -> bool:
        self._latest.append(damaged)
        self._length += 1
        # Trying every byte is slow, so a long run is tried ever more seldom.
        if self._length < _FLITS_PROBED or self._length.bit_count() > 1:
            return False
        raw, size = b"".join(self._latest), dl.FLIT_BYTES
        flits = (self._framing.flit(raw[at : at + size]) for at in range(len(raw) - size + 1))
        return sum(map(self._order.is_intact, flits)) > 1


def _warn_of_leftovers(streams: Iterable[_Stream], options: ReadOptions) -> None:
    if left := sum(len(stream.raw) for stream in streams):
        options.tell(f"Warning: it ends within a flit, which is left out: {counted(left, 'byte')}.")


def _dl_flits(words: Iterable[Word], found: _Found, options: ReadOptions) -> Iterator[Record]:
    first = options.tap(Layer.DL, crc_order=found.order.crc, header_order=found.order.header)
    taps, framing, order = {0: first}, found.framing, first.order
    if found.hits:
        options.tell(f"Found DL flits by their CRCs. To pin this: {_as_flags(found, first)}")
    streams: dict[tuple[int, int], _Stream] = {}
    flit_time, size = first.port_config(0).flit_time_ps, dl.FLIT_BYTES
    slips = range(framing.word_bytes, size, framing.word_bytes) if found.hits else ()

    runs: dict[_Stream, _DamagedRun] = defaultdict(lambda: _DamagedRun(framing, order))
    has_made_up_a_time = False

    def flits_of(stream: _Stream, *, is_last: bool) -> Iterator[Record]:
        nonlocal has_made_up_a_time
        while len(stream.raw) >= size:
            length = size
            is_intact = order.is_intact(framing.flit(bytes(stream.raw[:size])))
            if slips and not is_intact:
                # Words may be missing, as between the windows of a logic analyser.
                if len(stream.raw) < 2 * size and not is_last:
                    return
                starts = (at for at in slips if at + size <= len(stream.raw))
                raw = bytes(stream.raw[: 2 * size])
                length = next(
                    (at for at in starts if order.is_intact(framing.flit(raw[at : at + size]))),
                    size,
                )
            raw, taken = stream.take(length)
            if is_intact:
                runs.pop(stream, None)
            elif runs[stream].hides_flits_with(raw):
                raise CaptureError(
                    f"its flits are not end to end: near flit {stream.flits:,}, some with good "
                    "CRCs are out of step with the rest. Bytes are missing, others lie between "
                    "the flits, or --offset is wrong"
                )
            if length < size and not stream.flits:
                continue
            word, flags = taken[-1], 0
            for each in taken:
                flags |= each.flags & Flag.CORRUPT
            if word.port not in taps:
                taps[word.port] = replace(first, port=word.port, name=f"port {word.port}")
            time = word.time_ps
            if time is None and word.cycle is None and not first.idles_omitted:
                time = stream.flits * flit_time
                if not has_made_up_a_time:
                    has_made_up_a_time = True
                    options.tell(
                        "Warning: times and latencies are made up. Flits for which no time was "
                        f"found are taken to be back to back, {span(flit_time, 'ps')} apart."
                    )
            stream.flits += 1
            data = framing.flit(raw) if length == size else raw
            yield Record(taps[word.port], data, word.way, flags, time, word.cycle)

    for word in words:
        if (key := (word.port, word.way)) not in streams:
            streams[key] = _Stream(found.offset)
        streams[key].add(word)
        yield from flits_of(streams[key], is_last=False)
    for stream in streams.values():
        yield from flits_of(stream, is_last=True)
    _warn_of_leftovers(streams.values(), options)


def _tl_flits(words: Iterable[Word], framing: Framing, options: ReadOptions) -> Iterator[Record]:
    taps = {0: options.tap(Layer.TL)}
    streams: dict[tuple[int, int], _Stream] = {}
    for word in words:
        if (key := (word.port, word.way)) not in streams:
            streams[key] = _Stream(options.offset or 0)
            taps.setdefault(word.port, replace(taps[0], port=word.port, name=f"port {word.port}"))
        (stream := streams[key]).add(word)
        while len(stream.raw) >= tl.FLIT_BYTES:
            (raw, taken), flags = stream.take(tl.FLIT_BYTES), 0
            for each in taken:
                flags |= each.flags
            yield Record(taps[word.port], framing.flit(raw), word.way, flags, *word[3:5])
    _warn_of_leftovers(streams.values(), options)


def _blocks(words: Iterable[Word], options: ReadOptions, is_raw: bool) -> Iterator[Record]:
    tap = options.tap(Layer.PHY)
    for word in words:
        if is_raw or len(word.data) != BLOCK_BYTES or word.data[0] > 3:
            raise CaptureError("64B/66B blocks are read as hex numbers of 66 bits, in 17 digits")
        yield Record(tap, word.data[::-1], word.way, 0, word.time_ps, word.cycle)
