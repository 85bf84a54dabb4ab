"""Decrypts what it can of an encrypted tap, and pairs and judges only that."""

from collections import deque
from collections.abc import Callable
from dataclasses import dataclass, replace

from ualink.pcap.analysis.findings import (
    CIPHERTEXT,
    NO_RESET,
    UNAUTHENTICATED,
    Coverage,
    Findings,
)
from ualink.pcap.analysis.items import Event, Item, Pair, TransferSeen
from ualink.pcap.analysis.pairs import Pairs, describe
from ualink.pcap.records import Flag, Layer, Record, Tap
from ualink.protocol.findings import Judge, Ledger
from ualink.protocol.security.checks.plaintext import PlaintextChecker, reads_ciphertext
from ualink.protocol.security.checks.swaps import SwapChecker
from ualink.protocol.security.following.follower import Follower
from ualink.protocol.security.following.known_keys import KnownKeys
from ualink.protocol.security.following.openings import Opening, Remark
from ualink.protocol.security.profile import OURS
from ualink.protocol.security.terms import Mode, is_isolate, rolled_by
from ualink.protocol.upli import Request, Side
from ualink.protocol.upli.checks import InterfaceConfig, Place

_MOST_HELD = 4096
"""Transfers that wait for an earlier one to be whole, or to be settled by later ones."""
_FIELDS = {"addr": "addr[17:2]", "tag": "tag", "asi": "asi", "data": "data"}
_FIELDS["enables"] = "byte_enables"
_COMPRESSED = (
    "a compressed Response has none, and its receiver needs it to pick the key. "
    "With UALinkSec on, a TL has to send Responses uncompressed"
)
_NO_AUTH_TAGS = "the keys are for integrity, and it has no AuthTags. Check mode, or give --auth"


class Unsealing:
    """The keys, and what has been learnt with them. A tap's streams outlast a gap in it."""

    def __init__(self, keys: KnownKeys | None) -> None:
        self.keys = keys
        self.paused: dict[tuple[str, Layer, int], Follower] = {}


@dataclass(slots=True)
class _Entry:
    seen: TransferSeen
    ended: Record
    is_whole: bool = False
    opening: Opening | None = None
    follows_a_loss: bool = False


class SealedPairs(Pairs):
    """A stream's order is that in which its transfers begin, so they leave here in that order."""

    def __init__(self, tap: Tap, out: list[Item], coverage: Coverage, unsealing: Unsealing) -> None:
        super().__init__(out)
        self._tap, self._unsealing, keys = tap, unsealing, unsealing.keys
        self._findings = findings = Findings(tap, coverage)
        self._profile = keys.profile if keys else OURS
        self._is_authenticated = bool(keys and keys.mode is Mode.INTEGRITY)
        self._lacks_tags = self._is_authenticated and not tap.auth and tap.layer != Layer.UPLI
        self._name = tap.name, tap.layer, tap.port
        self._has_read_all = tap.start == "reset" and self._name not in unsealing.paused
        self._follower = None
        if keys and not self._lacks_tags:
            fresh = Follower(keys, tap.name, from_start=self._has_read_all)
            self._follower = unsealing.paused.pop(self._name, fresh)
        if not self._follower:
            findings.limit(CIPHERTEXT)
        findings.limit(UNAUTHENTICATED, keys and not self._is_authenticated)
        findings.limit(NO_RESET, tap.start != "reset")
        self._scratch = Ledger(), Ledger()
        place = Place[tap.place.upper()] if tap.layer == Layer.UPLI else Place.SWITCH
        facts = InterfaceConfig(
            place, tap.ports, authenticating=True, atomic_operands=tap.atomic_operands
        )
        self._checkers = [
            PlaintextChecker(facts, dict(zip(Side, each, strict=True)))
            for each in (self._scratch, self._scratch[::-1])
        ]
        self._of_swaps = Ledger()
        self._swaps = SwapChecker(Judge(self._of_swaps, str))
        self._arriving: dict[TransferSeen, _Entry] = {}
        self._opened: deque[_Entry] = deque()
        self._has_begun = False
        self._said: set[tuple[str, int]] = set()

    def request(self, seen: TransferSeen) -> None:
        self._arriving[seen] = _Entry(seen, seen.record)

    def request_for(self, seen: TransferSeen) -> None:
        return None

    def response(self, seen: TransferSeen, ended: Record) -> None:
        self._arriving[seen] = _Entry(seen, ended)

    def show(self, seen: TransferSeen) -> None:
        if seen.protection is None:
            self._arriving.setdefault(seen, _Entry(seen, seen.record)).is_whole = True
            self._advance(is_forced=False)

    def show_cut(self, seen: TransferSeen, whole_beats: int | None) -> None:
        seen.whole_beats = whole_beats
        self.show(seen)

    def note_the_oldest(self, end: Record) -> None:
        self._advance(is_forced=True)
        super().note_the_oldest(end)

    def give_up(self, *, at_a_gap: bool = False) -> None:
        self._advance(is_forced=True)
        super().give_up(at_a_gap=at_a_gap)
        for checker in self._checkers:
            checker.forget()
        if self._follower:
            self._follower.lose()
        self._has_read_all &= not (at_a_gap or self._has_begun)

    def finish(self) -> None:
        self._findings.note_exercised()
        if self._follower:
            self._unsealing.paused[self._name] = self._follower

    def _advance(self, *, is_forced: bool) -> None:
        arriving, opened = self._arriving, self._opened
        while arriving:
            entry = next(iter(arriving.values()))
            if not (entry.is_whole or is_forced or len(arriving) > _MOST_HELD):
                break
            del arriving[entry.seen]
            entry.opening = self._open(entry)
            opened.append(entry)
        if self._follower and (is_forced or len(opened) > _MOST_HELD):
            self._follower.settle()
        while opened and (opening := opened[0].opening) and opening.is_settled:
            self._release(opened.popleft(), opening)

    def _open(self, entry: _Entry) -> Opening:
        seen, follower = entry.seen, self._follower
        sealed = seen.sealed = seen.transfer
        seen.protection = "bypassed" if is_isolate(sealed) else "ciphertext"
        self._has_begun = True
        # In Drop Mode or Isolation Mode, transactions are discarded and Responses made up.
        entry.follows_a_loss = is_isolate(sealed) or bool(entry.ended.flags & Flag.LAPSED)
        if not follower:
            return Opening()
        if entry.follows_a_loss:
            follower.lose()
        if is_isolate(sealed):
            return Opening()
        follower.sees_both_ways = self.is_two_way
        lacks_beats = isinstance(sealed, Request) and 0 < len(sealed.data) <= sealed.num_beats
        if seen.whole_beats is not None or lacks_beats or not (entry.is_whole and seen.has_address):
            if seen.src is not None:
                follower.skip(seen.way, sealed)
            return Opening()
        return follower.open(seen.way, sealed, has_source=seen.src is not None)

    def _release(self, entry: _Entry, opening: Opening) -> None:
        seen, sealed = entry.seen, entry.seen.transfer
        is_compressed = seen.src is None
        if opening.plain and opening.position:
            seen.transfer = replace(opening.plain, auth_tag=sealed.auth_tag)
            seen.protection = "authenticated" if self._is_authenticated else "decrypted"
            seen.position = opening.master, opening.position.epoch, opening.position.invocation
        elif seen.protection == "ciphertext":
            fields = {place.field for place in self._profile.places(sealed)}
            seen.ciphertext = tuple(name for field, name in _FIELDS.items() if field in fields)
        is_lost = entry.follows_a_loss or seen.ciphertext or not opening.is_in_order
        if opening.remark and opening.remark.kind == "out of step":
            is_lost = True
        if is_lost and self._follower:
            self._stop_following(seen)
        if seen.ciphertext:
            self._out.append(Pair.alone(seen, entry.ended))
        elif isinstance(seen.transfer, Request):
            super().request(seen)
        else:
            super().response(seen, entry.ended)
        super().show(seen)
        if is_compressed:
            self._say_once(seen, Remark("source ID", "", _COMPRESSED))
        if self._lacks_tags:
            self._say_once(seen, Remark("not decrypted", "", _NO_AUTH_TAGS))
        if opening.remark:
            self._remark(seen, opening.remark)
        if seen.protection == "authenticated":
            self._judge(seen, opening)
        if self._findings.has_any:
            self._out += self._findings.take(seen.record)

    def _stop_following(self, seen: TransferSeen) -> None:
        """What cannot be read, or is missing, may be the Response to any Request that is open."""
        self._has_read_all = False
        part = seen.transfer
        if isinstance(part, Request):
            return
        self._checkers[1 - seen.way].forget()
        for key, pair in [*self.open.items()] if seen.ciphertext else ():
            assert pair.request
            is_to_it = seen.src in (None, 0, pair.request.transfer.dst)
            if key[:3] == (1 - seen.way, part.port, part.dst) and is_to_it:
                pair.meets_a_gap = True
                self._out.append(self.open.pop(key))

    def _say_once(self, seen: TransferSeen, remark: Remark) -> None:
        if (remark.kind, seen.way) not in self._said:
            self._said.add((remark.kind, seen.way))
            self._remark(seen, remark)

    def _remark(self, seen: TransferSeen, remark: Remark) -> None:
        kind, expected, actual, rule = remark
        if rule:
            Judge(self._findings.ledgers[seen.way], str).fail(
                rule, expected, actual, [describe(seen)]
            )
        else:
            text = f"expected {expected}; actual {actual}" if expected else actual
            self._out.append(Event(seen.record, seen.way, kind, text))

    def _judge(self, seen: TransferSeen, opening: Opening) -> None:
        """The rules that read only what is in the clear have been judged on the wire."""
        plain, way, ledgers = seen.transfer, seen.way, self._findings.ledgers
        cycle = seen.record.cycle or seen.record.number
        ledgers[way].exercised.update(opening.held)
        if not opening.is_in_order or self._tap.up_to != Layer.UPLI:
            return
        is_whole = self._has_read_all and self.is_two_way
        if isinstance(plain, Request):
            self._checkers[way].request(plain, cycle, is_paired=self.is_two_way)
        else:
            self._checkers[1 - way].response(plain, cycle, has_every_request=is_whole)
        for scratch, ledger in zip(self._scratch, ledgers, strict=True):
            _move(scratch, ledger, is_wanted=reads_ciphertext)
        # One UPLI interface has only half of a swap.
        if is_whole and self._tap.layer != Layer.UPLI:
            if (rolled := rolled_by(plain)) is not None:
                self._swaps.message(plain.src, plain.dst, rolled)
            elif opening.answers is not None:
                self._swaps.answer(plain.src, plain.dst, opening.answers)
            _move(self._of_swaps, ledgers[way], is_wanted=bool)


def _move(source: Ledger, target: Ledger, *, is_wanted: Callable[[str], bool]) -> None:
    target.exercised.update(filter(is_wanted, source.exercised - target.exercised))
    target.violations += [each for each in source.violations if is_wanted(each.rule)]
    source.exercised.clear()
    source.violations.clear()


def pairs_for(tap: Tap, out: list[Item], coverage: Coverage, unsealing: Unsealing) -> Pairs:
    return SealedPairs(tap, out, coverage, unsealing) if tap.encrypted else Pairs(out)
