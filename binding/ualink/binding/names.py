"""Which of the specification's signals a name could mean, in any house style.

A name is cut into words, and each word that we know is replaced by its usual form. A signal fits if
the name has all of the signal's words. Of those that fit, the name means those with the most words.
"""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from functools import cache

from ualink.protocol.upli.signals import SIGNALS

_SYNONYMS = {
    "req": "request requests rq",
    "orig": "originator org",
    "comp": "completer cmpl cpl",
    "rd": "read r",
    "wr": "write w",
    "rsp": "resp response responses rs",
    "data": "dat",
    "orig data": "od odata odat",
    "wr rsp": "bresp brsp",
    "credit": "credits crd crds crdt cred cr cdt",
    "vld": "valid val v",
    "parity": "par prty pty",
    "src": "source sid",
    "dst": "dest destination did",
    "port": "pid",
    "cmd": "command opcode op opc",
    "len": "length",
    "num": "number cnt count",
    "num beats": "nb nbeats",
    "attr": "attribute attributes attrs",
    "meta": "md",
    "addr": "address adr",
    "auth": "authentication",
    "offset": "off ofs offs",
    "error": "err poison poisoned psn",
    "byte en": "be ben strb strobe mask",
    "en": "enable enables",
    "status": "sts stat st",
    "fields": "field fld flds ctrl ctl",
    "clk": "clock conn connect hs",
    "ack": "acknowledge",
    "init done": "idone",
    "vc": "vchan",
    **dict.fromkeys(("pool", "beats", "tag", "asi", "last", "byte", "init", "done"), ""),
}
_FILLERS = "phys physical acc accel accelerator id i o in out upli ual ualink irq"
_MEANINGS = {
    **{word: tuple(usual.split()) for usual, words in _SYNONYMS.items() for word in words.split()},
    **{usual: (usual,) for usual in _SYNONYMS if " " not in usual},
    **dict.fromkeys(_FILLERS.split(), ()),
}
_LONGEST_WORD = max(map(len, _MEANINGS))
_WORD = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+|\d+")

_LITERAL = re.compile(
    "|".join(r"[_.\[\]]*".join(signal) for signal in sorted(SIGNALS, key=len, reverse=True)),
    re.IGNORECASE,
)
_NAMES_IN_A_STYLE = 8

_CHANNELS = {
    "Req": ["req"],
    "OrigData": ["orig data", "wr data", "req data", "data"],
    "RdRsp": ["rd rsp", "rd"],
    "WrRsp": ["wr rsp", "wr"],
}
_FIELDS = {
    "NumBeats": ["num beats", "beats", "num"],
    "MetaData": ["meta data", "meta"],
    "AuthTag": ["auth tag", "auth"],
    "DataError": ["data error", "error"],
    "CreditInitDone": ["credit init done", "init done", "credit done", "credit init"],
    "CreditVld": ["credit vld", "credit"],
    "Parity": ["parity", "fields parity"],
}


@dataclass(frozen=True)
class Name:
    words: frozenset[str]
    """Those that we know, in their usual form."""
    others: frozenset[str]
    """The rest, such as a house prefix."""
    numbers: tuple[re.Match[str], ...]
    credit_port: re.Match[str] | None
    """A number that follows the words credit and port."""
    last_in_credit: re.Match[str] | None
    """The last number after the word credit."""
    active_low: bool
    is_literal: bool = False
    """Whether it is the specification's name, in a style that many others share."""


@cache
def _segments(word: str) -> tuple[str, ...] | None:
    """A word that is made of known ones, as reqvld is, cut into as few as can be."""
    if not word or len(word) > 64:
        return None if word else ()
    cuts = [
        (word[:size], *rest)
        for size in range(min(len(word), _LONGEST_WORD), 0, -1)
        if word[:size] in _MEANINGS and (rest := _segments(word[size:])) is not None
    ]
    return min(cuts, key=len, default=None)


def words_of(path: str) -> list[str]:
    return [word.lower() for word in _WORD.findall(path)]


def is_active_low(path: str) -> bool:
    return bool(re.search(r"_(n|b|l|ni|no)(_[io]|_in|_out)?(\[\d+\])*$", path, re.IGNORECASE))


def read_name(path: str) -> Name:
    words: list[str] = []
    others: list[str] = []
    numbers = []
    credit_port = last_in_credit = None
    for match in _WORD.finditer(path):
        if match[0].isdecimal():
            numbers.append(match)
            if "credit" in words:
                last_in_credit = match
                credit_port = credit_port or (match if words[-1] == "port" else None)
        elif (segments := _segments(match[0].lower())) is None:
            others.append(match[0].lower())
        else:
            words += [word for segment in segments for word in _MEANINGS[segment]]
            others += [segment for segment in segments if not _MEANINGS[segment]]
    return Name(
        frozenset(words),
        frozenset(others),
        tuple(numbers),
        credit_port,
        last_in_credit,
        is_active_low(path),
    )


def read_names(paths: Iterable[str]) -> dict[str, Name]:
    """What many names have around the specification's own is house style, whatever it says."""
    found = {path: _LITERAL.search(path) for path in paths}
    styles: dict[tuple[str, str], set[str]] = defaultdict(set)
    for path, literal in found.items():
        if literal:
            styles[_style(path, literal)].add(literal[0])
    names = {}
    for path, literal in found.items():
        names[path] = name = read_name(path)
        if literal and len(styles[style := _style(path, literal)]) >= _NAMES_IN_A_STYLE:
            # Numbers stay, and in their places, since one may be a station's.
            before, after = (
                re.sub(r"\D", "_", part)
                for part in (path[: literal.start()], path[literal.end() :])
            )
            bare = read_name(before + literal[0] + after)
            names[path] = replace(
                bare,
                others=name.others | {*style} - {""},
                active_low=name.active_low,
                is_literal=True,
            )
    return names


def _style(path: str, literal: re.Match[str]) -> tuple[str, str]:
    before, after = (
        re.sub(r"[\W\d_]", "", part) for part in (path[: literal.start()], path[literal.end() :])
    )
    return before, after


def channel_of(signal: str) -> str | None:
    return next((name for name in _CHANNELS if signal.startswith(name)), None)


def _wordings(signal: str) -> Iterator[frozenset[str]]:
    channel = channel_of(signal)
    if channel is None:
        side, _, wire = signal.lower().partition("clk")
        yield from map(frozenset, ([side, "clk", wire], ["clk", wire], [side, wire]))
        return
    field = re.sub(r"Port\d", "", signal.removeprefix(channel))
    spellings = [read_name(field).words]
    if signal != "OrigDataParity":
        spellings += [frozenset(words.split()) for words in _FIELDS.get(field, ())]
    for start in _CHANNELS[channel]:
        yield from (spelt | frozenset(start.split()) for spelt in spellings)


_WORDINGS = [(signal, words) for signal in SIGNALS for words in set(_wordings(signal))]


@cache
def meanings(words: frozenset[str]) -> dict[str, int]:
    """The signals that these words fit best, each with the number of words left unexplained."""
    fitting = [(signal, len(needed)) for signal, needed in _WORDINGS if needed <= words]
    most = max((count for _, count in fitting), default=0)
    return {signal: len(words) - most for signal, count in fitting if count == most}


def names_channel(words: frozenset[str], channel: str) -> bool:
    return any(words.issuperset(start.split()) for start in _CHANNELS[channel])
