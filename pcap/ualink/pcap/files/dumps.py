"""Hex dumps, as `$writememh` writes them, or as `$display` leaves them in a log."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator

from ualink.pcap.files.framing import Word
from ualink.pcap.files.options import ReadOptions
from ualink.pcap.files.tables import picoseconds
from ualink.pcap.records import CaptureError, Flag

_BLOCK_DIGITS, _MARKED_DIGITS = 17, 129
"""A 66-bit block, and {M1, M0, flit}."""
_DIGITS = (_BLOCK_DIGITS, 32, 64, 128, _MARKED_DIGITS, 1280)
_NUMBER = re.compile(r"(?<![\w@])(?:0x|h)?([0-9a-fxz][0-9a-fxz_]{16,})(?!\w)")
_WAY = re.compile(r"(?<![a-z0-9])(?:(tx|rx)(?![a-z])|dir\s*[=:]\s*([ab])\b)")
_BIT = re.compile(r"\bm([01])\s*[=:]\s*([01])\b")
_BITS = re.compile(r"\b(?:m|msg|message)\s*[=:]\s*(?:2'b)?([01][01]|[0-3])\b")
_DECIMAL = r"\d{1,20}(?:\.\d{1,15})?"
_TIME = re.compile(
    rf"(?<![\w.])({_DECIMAL}\s*[pnum]s)\b"
    rf"|(?:\b(?:t|time)\s*[=:]|^[#\s]*\[)\s*({_DECIMAL})(?![\w.]|\s*[fpnum]s\b)"
    rf"|@\s*({_DECIMAL})\s*:"  # UVM's. An address in a memory file has no colon.
)


def _numbers(line: str) -> list[str]:
    return [found.replace("_", "") for found in _NUMBER.findall(line.partition("//")[0])]


def digits_of(lines: Iterable[str]) -> int:
    """How long the words in these first lines are. 0 if they have none."""
    lengths = Counter(len(each) for line in lines for each in _numbers(line.lower()))
    return max(
        (digits for digits in _DIGITS if lengths[digits]), key=lambda n: n * lengths[n], default=0
    )


def words_in(lines: Iterable[str], digits: int, options: ReadOptions) -> Iterator[Word]:
    short_line = 0
    for number, line in enumerate(lines, 1):
        found = _numbers(line := line.lower())
        words = [each for each in found if len(each) == digits]
        if short_line and words:
            raise CaptureError(
                f"line {short_line}: its word lacks the {digits} digits of the others"
            )
        if len(words) < len(found) and not words:
            short_line = short_line or number
        about = _NUMBER.sub(" ", line.partition("//")[0])
        way, flags, time = _remarks(about, options) if about.strip() else (0, 0, None)
        for word in words:
            if not word.strip("xz"):
                continue  # Memory that was never written.
            if "x" in word or "z" in word:
                raise CaptureError(f"line {number}: its word has X or Z in it")
            if digits == _MARKED_DIGITS:
                yield Word(bytes.fromhex(word[1:]), way, int(word[0], 16) & 3, time)
            else:
                yield Word(bytes.fromhex(word.zfill(digits + digits % 2)), way, flags, time)
    if short_line:
        options.tell(f"Warning: it ends within line {short_line}, which is left out.")


def _remarks(text: str, options: ReadOptions) -> tuple[int, int, int | None]:
    way, bits, time = _WAY.search(text), _BITS.search(text), _TIME.search(text)
    flags = int(bits[1], 2 if len(bits[1]) == 2 else 10) if bits else 0
    flags |= sum({Flag.M0 << int(which) for which, value in _BIT.findall(text) if value == "1"})
    when = picoseconds(time[1] or time[2] or time[3], options.time_unit) if time else None
    return int(way is not None and (way[1] or way[2]) in ("rx", "b")), flags, when
