"""Guesses at the inputs that are not UPLI: clocks, resets, and what to tie the rest to."""

import re
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass

from ualink.binding.names import is_active_low, words_of
from ualink.binding.ports import Slice, TopModule

_CLOCK = re.compile(r"[a-z]*cl(oc)?k(in|i)?")
_RESET = re.compile(r"[a-z]*((?<![uibo])rst|reset)(n|b|l|ni|in|i)?")
_LOW_RESET = re.compile(
    r"(rst|reset)_?[nbl]i?(?![a-z])|(?<![a-z])n_?(rst|reset)|_r?[nb]i?$", re.IGNORECASE
)
_ABOUT_ONE = re.compile(
    "req|request|ack|done|en|enable|dis|disable|gate|sel|select|div|ctl|ctrl|override|ovr|bypass"
    "|sleep|run|busy|status|ok|good|lock|locked|vec|mode|stop"
)
"""With such a word, a name is about a clock or a reset, and is not one."""
_READY = re.compile("ready|rdy|(pwr|power|p)?good|ok|locked")
_ENABLE = re.compile("en|enable")
_OF_THE_WHOLE = re.compile(
    "en|enable|i|in|n|clk|clock|bus|core|block|ip|upli|ualink|link|global|control|ctrl|cfg|config"
)
"""An enable with any other word may switch on a test mode, or a fault."""


@dataclass(frozen=True)
class Reset:
    piece: Slice
    active_low: bool
    why: str


def _has(word: re.Pattern[str], piece: Slice) -> bool:
    return any(map(word.fullmatch, words_of(piece.path)))


def _named(kind: re.Pattern[str], inputs: Iterable[Slice]) -> list[Slice]:
    return [
        piece
        for piece in inputs
        if piece.bits == 1 and _has(kind, piece) and not _has(_ABOUT_ONE, piece)
    ]


def find_clocks(inputs: list[Slice]) -> list[Slice]:
    return [piece for piece in _named(_CLOCK, inputs) if not _named(_RESET, [piece])]


def find_resets(inputs: list[Slice], top: TopModule) -> list[Reset]:
    return [_polarity(piece, top) for piece in _named(_RESET, inputs)]


def is_named_as_low(reset: str) -> bool:
    return bool(_LOW_RESET.search(reset)) or is_active_low(reset)


def _polarity(piece: Slice, top: TopModule) -> Reset:
    if is_named_as_low(piece.path):
        return Reset(piece, True, "by its name")
    name = re.escape(piece.path)
    votes: Counter[bool] = Counter()
    for file in top.files:
        text = re.sub(r"//.*", "", file.read_text(encoding="utf-8", errors="replace"))
        for low, edge, test, level in (True, "neg", "[!~]", 0), (False, "pos", "", 1):
            condition = rf"{test}\s*{name}|{name}\s*==\s*(1'b)?{level}"
            votes[low] += len(
                re.findall(rf"{edge}edge\s+{name}\b|if\s*\(\s*({condition})\s*\)", text)
            )
    if votes[True] != votes[False]:
        return Reset(piece, votes[True] > votes[False], "by how the RTL uses it")
    return Reset(piece, False, "CHECK: a guess, since its name has no mark such as _n")


def tie_for(piece: Slice) -> tuple[int, str]:
    """The value that most likely lets the design run, and a remark if that is not plain 0."""
    words = words_of(piece.path)
    is_enable = piece.bits == 1 and _has(_ENABLE, piece)
    wanted = (piece.bits == 1 and _has(_READY, piece)) or (
        is_enable and all(map(_OF_THE_WHOLE.fullmatch, words))
    )
    low = is_active_low(piece.path) and (piece.bits == 1 or "n" in words)
    if wanted:
        return int(not low), "CHECK: asserted, since the design may need it to run"
    if low:
        return -1, "CHECK: all ones, since its name says active low"
    return 0, "CHECK: off, unless the design needs it to run" * (is_enable and "scan" not in words)
