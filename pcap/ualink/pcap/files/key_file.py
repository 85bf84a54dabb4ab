"""The key file of a protected capture.

A key may have been typed in any wrong place, so no message here repeats what the file says.
"""

import json
import os
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from os import PathLike
from pathlib import Path
from typing import Any, Literal

from ualink.binding.errors import DescriptionError, refusal
from ualink.binding.toml_files import MAX_FILE_BYTES, Table, read_toml, validated
from ualink.pcap.records import CaptureError
from ualink.protocol import UsageError
from ualink.protocol.security.following.known_keys import UNIQUE_RULE, KnownKeys, PairKeys
from ualink.protocol.security.keys import Position
from ualink.protocol.security.profile import OURS, Profile
from ualink.protocol.security.tenant import Security
from ualink.protocol.security.terms import KEY_BYTES, MAX_COUNT, Key, Mode, Stream
from ualink.protocol.upli.encodings import ID_BITS

FORMAT = 1
_DIGITS = 2 * KEY_BYTES
_SEPARATORS = re.compile(r"(?<![0-9a-z])0x|[\s:,_-]")
_WORD = re.compile(r"(?=.*[g-wyz])[a-z_ -]{1,24}", re.IGNORECASE)
"""It has a letter that no hex has, and no digit."""
_PLAIN_REASON = re.compile(r"(?<=not valid TOML): (Invalid|Expected|Un)[a-z '=/\]]+(?= \(at )")
"""Those of tomllib's that quote nothing from the file."""
_HIDDEN = "(not shown)"
_MOST_PROBLEMS = 20
_DEEPEST = 5
"""Tables and lists around a value, as around a start's epoch."""


@dataclass(frozen=True)
class Start(Table):
    """Where a stream is at its first transaction in the capture."""

    master_key: int = 1
    """Which of `master_keys`, counted from 1."""
    epoch: int = 0
    count: int = 0


@dataclass(frozen=True)
class Starts(Table):
    """With integrity these may be a little early, or left out. With encryption alone, not."""

    requests: Start | None = None
    read_responses: Start | None = None
    write_responses: Start | None = None


@dataclass(frozen=True)
class Pair(Table):
    """The keys of one source for one destination. The opposite direction has others."""

    source: int
    destination: int
    master_keys: tuple[str, ...] = field(repr=False)
    """In order of use. Each is 64 hex digits, byte 0 first."""
    derived_threshold: int | None = None
    master_threshold: int | None = None
    tap: str | None = field(default=None, repr=False)
    """The name of the only tap that these are for."""
    port: int | None = None
    """The only port that these are for, as the tap numbers it."""
    start: Starts = field(default_factory=Starts)


@dataclass(frozen=True)
class KeyFile(Table):
    """The keys of a capture of UALinkSec."""

    format: Literal[1]
    mode: Literal["integrity", "encryption"]
    """Encryption with integrity, or alone."""
    pair: tuple[Pair, ...]
    profile: Literal["ours"] | None = None
    """With a profile named, an AuthTag that stops fitting is a violation."""
    derived_threshold: int | None = None
    """The transactions that a stream key serves, for pairs that do not say."""
    master_threshold: int | None = None
    """The sum of a sender's epochs at which it swaps, for pairs that do not say."""


def read_keys(path: str | PathLike[str], profile: Profile | None = None) -> KnownKeys:
    """`profile` wins over the file's."""
    path = Path(path)
    try:
        file = validated(KeyFile, _table_in(path), path)
        if problems := [*_problems(file)]:
            raise refusal(path, problems[:_MOST_PROBLEMS])
    except DescriptionError as error:
        message = str(error).replace(f", not {_HIDDEN!r}", "")
        if re.search(r"[0-9a-f]{32}", _digits_of(path.name)):
            message = message.replace(str(path), "--keys names a file, and this looks like a key")
    else:
        pairs = [_pair_keys(pair, file) for pair in file.pair]
        return KnownKeys(Mode(file.mode), pairs, profile or (OURS if file.profile else None))
    # Raised here, it holds no earlier exception, which may hold the file's text.
    raise CaptureError(message)


def _table_in(path: Path) -> dict[str, Any]:
    try:
        table = read_toml(path, newest_format=1 << 8 * MAX_FILE_BYTES)
    except DescriptionError as error:
        if ": not valid TOML" not in (text := str(error)):
            raise
        place = re.search(r" \(at (line \d+, column \d+|end of document)\)$", text)
        reason = _PLAIN_REASON.search(text)
        detail = f"{place[0] if place else ''}{reason[0] if reason else ''}"
        advice = "Each line is name = value, with plain spaces, and a key goes in quotes"
        raise DescriptionError(f"{path}: not valid TOML{detail}. {advice}") from None
    if isinstance(version := table.get("format"), int) and version > FORMAT:
        raise DescriptionError(f"{path}: its format needs a newer ualink; this reads {FORMAT}")
    table = dict(_without_strange_names(table))
    for name in {"format", "mode", "profile"} & table.keys():
        if table[name] not in (FORMAT, str(FORMAT)) and not _is_a_word(table[name]):
            table[name] = _HIDDEN
    if isinstance(table.get("profile"), str) and table["profile"].lower() != "ours":
        advice = 'the only one that a key file can name is "ours". Give another with --profile'
        raise DescriptionError(f"{path}: profile: {advice}")
    return table


def _is_a_word(value: object) -> bool:
    return isinstance(value, str) and bool(_WORD.fullmatch(value))


def _without_strange_names(value: Any, depth: int = 0) -> Any:
    """The message for an unknown name would repeat it."""
    if depth > _DEEPEST:
        return None
    if isinstance(value, list):
        return [_without_strange_names(each, depth + 1) for each in value]
    if not isinstance(value, dict):
        return value
    return {
        name if _is_a_word(name) else _HIDDEN: _without_strange_names(each, depth + 1)
        for name, each in value.items()
    }


def _digits_of(text: str) -> str:
    return _SEPARATORS.sub("", text.lower())


def _problems(file: KeyFile) -> Iterator[str]:
    yield from _outside(file, "", derived_threshold=1, master_threshold=1)
    yield from ["pair: there is none"] * (not file.pair)
    users: dict[str, list[tuple[int, Pair]]] = {}
    entries: dict[tuple[int, int, str | None, int | None], int] = {}
    for number, pair in enumerate(file.pair, 1):
        at = f"pair (entry {number})"
        yield from _problems_of(pair, f"{at}.")
        place = pair.source, pair.destination, pair.tap and pair.tap.casefold(), pair.port
        if (twin := entries.setdefault(place, number)) != number:
            yield f"{at}: entry {twin} has the same source, destination, tap and port"
            continue
        for count, text in enumerate(pair.master_keys, 1):
            earlier = users.setdefault(digits := _digits_of(text), [])
            others = [n for n, other in earlier if not _is_seen_elsewhere(pair, other)]
            if others and len(digits) == _DIGITS:
                yield (
                    f"{at}.master_keys (entry {count}): pair (entry {others[0]}) has this key too. "
                    f"That breaks {UNIQUE_RULE}: IVs repeat under a key that is used twice"
                )
            earlier += [(number, pair)] * (not others)


def _is_seen_elsewhere(pair: Pair, other: Pair) -> bool:
    """Whether the two may be the same streams, at two places in the fabric."""
    has_the_same_ends = (pair.source, pair.destination) == (other.source, other.destination)
    return has_the_same_ends and pair.tap != other.tap


def _outside(table: object, at: str, most: int = MAX_COUNT, **least: int) -> Iterator[str]:
    for name, lowest in least.items():
        if (value := getattr(table, name)) is not None and not lowest <= value <= most:
            yield f"{at}{name}: it is outside {lowest} to {most:,}"


def _problems_of(pair: Pair, at: str) -> Iterator[str]:
    yield from _outside(pair, at, (1 << ID_BITS) - 1, source=0, destination=0)
    yield from _outside(pair, at, derived_threshold=1, master_threshold=1)
    yield from _outside(pair, at, 3, port=0)
    yield from [f"{at}master_keys: there is none"] * (not pair.master_keys)
    for count, digits in enumerate(map(_digits_of, pair.master_keys), 1):
        where = f"{at}master_keys (entry {count}): a key is {_DIGITS} hex digits, byte 0 first"
        if stray := re.search(r"[^0-9a-f]", digits):
            yield f"{where}, and this has something else after {stray.start()} of them"
        elif len(digits) != _DIGITS:
            yield f"{where}, and this has {len(digits):,}"
    for stream, start in _starts_of(pair).items():
        within = f"{at}start.{stream.name.lower()}."
        yield from _outside(start, within, len(pair.master_keys), master_key=1)
        yield from _outside(start, within, count=0)
        yield from _outside(start, within, (1 << 64) - 1, epoch=0)


def _starts_of(pair: Pair) -> dict[Stream, Start]:
    return {each: start for each in Stream if (start := getattr(pair.start, each.name.lower()))}


def _pair_keys(pair: Pair, file: KeyFile) -> PairKeys:
    masters = tuple(Key(bytes.fromhex(_digits_of(text))) for text in pair.master_keys)
    starts = {
        stream: Position(masters[start.master_key - 1], start.epoch, start.count)
        for stream, start in _starts_of(pair).items()
    }
    derived = pair.derived_threshold or file.derived_threshold
    master = pair.master_threshold or file.master_threshold
    ends = pair.source, pair.destination
    return PairKeys(*ends, masters, derived, master, starts, pair.tap, pair.port)


def write_keys(
    path: str | PathLike[str],
    masters: Mapping[tuple[int, int], Sequence[bytes]],
    security: Security | None = None,
) -> None:
    """`masters` is by source and destination, as a `Tenant`'s. Only its owner can read the file."""
    security = security or Security()
    settings: dict[str, object] = {"format": FORMAT, "mode": security.mode.value}
    settings |= {"profile": "ours" if security.profile == OURS else None}
    settings |= {
        name: getattr(security, name) for name in ("derived_threshold", "master_threshold")
    }
    lines = [f"{name} = {json.dumps(value)}" for name, value in settings.items() if value]
    size = sum(len(line) + 1 for line in lines)
    for (src, dst), keys in masters.items():
        if isinstance(keys, bytes | str):
            raise UsageError(f"the master keys from {src} to {dst} are a list, in order of use")
        listed = "".join(f'    "{Key(key).hex()}",\n' for key in keys)
        lines.append(f"\n[[pair]]\nsource = {src}\ndestination = {dst}\nmaster_keys = [\n{listed}]")
        if (size := size + len(lines[-1]) + 1) > MAX_FILE_BYTES:
            raise UsageError("a key file has at most 1 MiB. Give only the pairs that were captured")
    with open(path, "w", encoding="utf-8", newline="\n", opener=_private) as file:
        file.write("\n".join(lines) + "\n")


def _private(path: str, flags: int) -> int:
    return os.open(path, flags, 0o600)
