"""Keeps the position of one stream, which is never sent (9.5.8).

An AuthTag has 64 bits, so a position at which it fits is the sender's. If it does not fit the one
that is due, those nearby tell a transaction that is out of order from one that is damaged.
"""

from collections import deque
from collections.abc import Callable, Iterator
from itertools import islice

from ualink.protocol.security.checks.swaps import MOVE_RULES
from ualink.protocol.security.following.known_keys import KnownKeys, PairKeys
from ualink.protocol.security.following.openings import Opening, Remark, RemarkKind
from ualink.protocol.security.keys import Position
from ualink.protocol.security.terms import MAX_COUNT, Key, Mode, Stream
from ualink.protocol.tl.transfers import Transfer
from ualink.protocol.wording import counted

NEARBY = 64
"""Transactions, either way, among which one that is out of order is looked for."""
SEARCHED = 4096
"""Positions that are tried to join a stream."""
_FAILURES_TO_LOSE = 3
_SWAP_OVERRUN = 512
"""Transactions that a master key is taken to serve at most after its threshold."""
_ORDER = "SEC.stream-order"

_Explanation = Callable[[Opening, Position], None]


class Effort:
    """Shared by a tap's streams, so that wrong keys for a thousand peers do not take hours."""

    def __init__(self) -> None:
        self.trials = 8 * SEARCHED


class FollowedStream:
    def __init__(
        self, known: KnownKeys, keys: PairKeys, stream: Stream, effort: Effort, *, from_start: bool
    ) -> None:
        self._known, self.keys, self._stream, self._effort = known, keys, stream, effort
        self.name = f"the {stream.label} from ID {keys.src} to {keys.dst}"
        self._numbers = {master: number for number, master in enumerate(keys.masters, 1)}
        self._uses = known.profile.uses_of_a_key(keys.derived_threshold)
        self._due: Position | None = keys.starts.get(stream, Position(keys.masters[0]))
        """None after a swap to a key that is not known."""
        self._from_start = from_start
        self._passed: deque[Position] = deque(maxlen=NEARBY)
        """The latest that were in order. It is empty while the stream is not in step."""
        self._unmoved: Position | None = None
        """What would be due, had the stream not just moved to a new master key."""
        self._failures = self._count = 0
        self._failed: tuple[Opening, Transfer, Position] | None = None
        self._skipped: dict[Position, tuple[Opening, int]] = {}
        """With the transaction that came in its place, and the count of that."""
        self._early_expiry: int | None = None
        self._has_said_it_is_keyless = False
        self.sees_swaps = False
        """Whether a move to a new master key cannot come unannounced."""
        self.hint: Callable[[Transfer], str] = lambda sealed: ""
        """What else would explain a first transaction that fits nowhere."""

    def fits_next(self, sealed: Transfer) -> bool:
        return bool(self._due and self._opened(sealed, self._due))

    def decrypt(self, sealed: Transfer) -> Opening:
        """With encryption alone, where nothing shows that the position is right."""
        if not (due := self._due):
            return self._keyless()
        self.skip()
        plain = due.cipher(self._known.profile, self._stream).decrypt(sealed)
        return Opening(plain, due, self._numbers[due.master])

    def open(self, sealed: Transfer) -> Opening:
        self._count += 1
        self._effort.trials += 2
        self._settle_skips(self._count - NEARBY)
        for position, explain in self._guesses():
            if plain := self._opened(sealed, position):
                opening = Opening(plain, position, self._numbers[position.master])
                explain(opening, position)
                return opening
        return self._fail(sealed) if self._due else self._keyless()

    def skip(self) -> None:
        """One transaction has passed that cannot be tried."""
        self._due = self._due and self._due.after(1, self._uses)

    def move(self) -> None:
        """To the next master key."""
        if self._due:
            self._unmoved, self._due = self._due, self._start_after(self._due.master)

    def lose(self) -> None:
        """Any number of its transactions may pass unseen here."""
        self.settle()
        self._passed.clear()
        self._skipped.clear()
        self._failures, self._from_start = 0, False

    def settle(self) -> None:
        """With no more to go on."""
        self._settle_skips(self._count)
        self._settle_failure("")

    def _opened(self, sealed: Transfer, position: Position) -> Transfer | None:
        return position.cipher(self._known.profile, self._stream).open(sealed, Mode.INTEGRITY)

    def _start_after(self, master: Key) -> Position | None:
        later = self.keys.masters[self._numbers[master] :]
        return Position(later[0]) if later else None

    def _named(self, position: Position) -> str:
        return f"master key {self._numbers[position.master]}, {position}"

    def _guesses(self) -> Iterator[tuple[Position, _Explanation]]:
        """Each with what it means if it fits."""
        if self._due:
            yield self._due, self._is_due
        if self._passed:
            yield from self._nearby()
        # A stream that fits nowhere is searched ever more rarely.
        if not self._due or self._failures & self._failures + 1:
            return
        # Joining matters more than telling a long loss from damage, so it keeps half the effort.
        most, kept = (SEARCHED // 4, 4 * SEARCHED) if self._passed else (SEARCHED, 0)
        for position in islice(self._anywhere(self._due), most):
            if self._effort.trials <= kept:
                return
            self._effort.trials -= 1
            yield position, self._is_ahead if self._passed else self._is_joined

    def _nearby(self) -> Iterator[tuple[Position, _Explanation]]:
        due, last, uses = self._due, self._passed[-1], self._uses
        if self._failed:
            yield self._failed[2], self._follows_an_intruder
        yield from ((position, self._is_late) for position in [*self._skipped])
        if self._unmoved:
            yield self._unmoved, self._has_not_moved
        following = due and self._start_after(due.master)
        for master in self.keys.masters[self._numbers[due.master] :][:NEARBY] if due else ():
            yield Position(master), self._has_moved
        if due and due.invocation:
            yield Position(due.master, due.epoch + 1), self._has_expired_early
        elif due and due.master == last.master and last.invocation < MAX_COUNT:
            yield last._replace(invocation=last.invocation + 1), self._has_not_expired
        yield from ((position, self._is_repeated) for position in reversed([*self._passed]))
        for start in filter(None, (due, following)):
            yield from ((start.after(ahead, uses), self._is_ahead) for ahead in range(1, NEARBY))

    def _anywhere(self, due: Position) -> Iterator[Position]:
        """Onwards from what is due, and by turns from the start of each master key it may have."""
        if self._passed:
            masters = self.keys.masters[self._numbers[due.master] :]
        else:
            is_at_its_start = due == Position(due.master)
            masters = tuple(m for m in self.keys.masters if m != due.master or not is_at_its_start)
        lifetime = self._uses * (self.keys.master_threshold or SEARCHED) + _SWAP_OVERRUN
        for ahead in range(SEARCHED):
            yield due.after(ahead + 1, self._uses)
            for master in masters if ahead < lifetime else ():
                yield Position(master).after(ahead, self._uses)

    def _remark(self, kind: RemarkKind, actual: str, rule: str | None = None) -> Remark:
        due = self._named(self._due) if self._due else "a new master key"
        return Remark(kind, f"{due} in {self.name}", actual, rule)

    def _if_named(self, rule: str) -> str | None:
        return rule if self._known.names_a_profile else None

    def _accept(self, position: Position) -> None:
        proof = "A later one is authentic, so the key and the count were right. "
        self._settle_failure(proof * (position == self._due))
        self._passed.append(position)
        self._due, self._unmoved, self._failures = position.after(1, self._uses), None, 0

    def _is_due(self, opening: Opening, position: Position) -> None:
        held = [self._if_named("SEC.auth-tag-value"), _ORDER if self._passed else None]
        held.append(MOVE_RULES[self._stream] if self._unmoved and self._passed else None)
        if self._passed and position.epoch > self._passed[-1].epoch:
            held.append(self._if_named("SEC.rekey-tx"))
        opening.held = tuple(filter(None, held))
        self._forget_a_cut_start()
        self._accept(position)

    def _is_joined(self, opening: Opening, position: Position) -> None:
        opening.remark = Remark("joined", "", f"{self.name} is at {self._named(position)}")
        self._forget_a_cut_start()
        self._accept(position)

    def _forget_a_cut_start(self) -> None:
        """A capture may begin within a burst, which then lacks beats that its tag covers."""
        if self._failed and not (self._passed or self._from_start):
            self._failed[0].is_settled, self._failed = True, None

    def _is_ahead(self, opening: Opening, position: Position) -> None:
        assert self._due
        due, uses = self._due, self._uses
        if position.master == due.master:
            count = (position.epoch - due.epoch) * uses + position.invocation - due.invocation
            missing = f"{counted(count, 'transaction')} {'is' if count == 1 else 'are'} missing"
        else:
            due, count = Position(position.master), position.epoch * uses + position.invocation
            missing = "what came between is missing"
        opening.remark = self._remark("out of step", f"{self._named(position)}: {missing}", _ORDER)
        self._await(opening, due, count)
        self._accept(position)

    def _await(self, opening: Opening, first: Position, count: int) -> None:
        """So many transactions, from `first` on, may yet come late."""
        opening.is_settled = not count
        for ahead in range(min(count, NEARBY)):
            self._skipped[first.after(ahead, self._uses)] = opening, self._count

    def _is_late(self, opening: Opening, position: Position) -> None:
        early, _ = self._skipped.pop(position)
        opening.is_in_order = False
        if early.is_settled or not (early.remark and early.position):
            late = f"{self._named(position)}, which comes late"
            opening.remark = self._remark("out of step", late, _ORDER)
        elif all(each is not early for each, _ in self._skipped.values()):
            actual = f"{self._named(early.position)}: reordered, since what was due comes later"
            early.remark, early.is_settled = early.remark._replace(actual=actual, rule=_ORDER), True

    def _settle_skips(self, until: int) -> None:
        for position, (early, count) in [*self._skipped.items()]:
            if count <= until:
                early.is_settled = True
            if count <= until - NEARBY:
                del self._skipped[position]

    def _is_repeated(self, opening: Opening, position: Position) -> None:
        actual = f"{self._named(position)} again: a transaction is repeated"
        opening.remark = self._remark("out of step", actual, _ORDER)
        opening.is_in_order = False

    def _follows_an_intruder(self, opening: Opening, position: Position) -> None:
        self._settle_failure("The next one has its count, so it was never part of the stream. ")
        self._accept(position)

    def _has_moved(self, opening: Opening, position: Position) -> None:
        if self.sees_swaps and self._due and not self._failures:
            causes = "a KeyRollMSG or its answer is missing, or software has loaded new keys"
            opening.remark = self._remark("out of step", f"{self._named(position)}: {causes}")
            self._await(opening, self._due, 1)
        self._accept(position)

    def _has_not_moved(self, opening: Opening, position: Position) -> None:
        actual = f"{self._named(position)}: it has kept the old master key"
        opening.remark = self._remark("out of step", actual, MOVE_RULES[self._stream])
        self._accept(position)

    def _has_expired_early(self, opening: Opening, position: Position) -> None:
        assert self._due
        served, threshold = self._due.invocation, self.keys.derived_threshold
        if self._uses > MAX_COUNT + 1:
            self._uses = served
        elif served != self._early_expiry:
            self._early_expiry = served
            actual = f"{self._named(position)}: "
            actual += f"{self._uses - served:,} missing, or " * bool(threshold)
            actual += f"its key served {served:,}, and derived_threshold should say so"
            rule = self._if_named(_ORDER) if threshold else None
            opening.remark = self._remark("out of step", actual, rule)
            self._await(opening, self._due, self._uses - served if threshold else 0)
        self._accept(position)

    def _has_not_expired(self, opening: Opening, position: Position) -> None:
        actual = f"{self._named(position)}: its key serves more than derived_threshold says"
        opening.remark = self._remark("out of step", actual, self._if_named("SEC.rekey-tx"))
        self._uses = 2 * MAX_COUNT  # Until the next epoch shows how many.
        self._accept(position)

    def _keyless(self) -> Opening:
        if self._has_said_it_is_keyless:
            return Opening()
        self._has_said_it_is_keyless = True
        self.lose()
        text = f"{self.name} has moved to master key {len(self.keys.masters) + 1}, which is unknown"
        return Opening(remark=Remark("no key", "", text))

    def _fail(self, sealed: Transfer) -> Opening:
        """Only the first of a run of failures is remarked on."""
        assert self._due
        opening = Opening(is_settled=bool(self._failures))
        if not self._failures:
            self._failed = opening, sealed, self._due
        self._failures += 1
        self.skip()
        if self._failures == _FAILURES_TO_LOSE:
            self._settle_failure("")
            self._passed.clear()
        return opening

    def _settle_failure(self, proof: str) -> None:
        """`proof` is what the next transaction has shown."""
        if not self._failed:
            return
        (opening, sealed, due), self._failed = self._failed, None
        was_in_step = bool(self._passed) and self._passed[-1].master == due.master
        may_have_moved = not (proof or self.sees_swaps or self._start_after(due.master))
        rule = None
        if sealed.poisoned:
            cause = "It is poisoned, and poison that arises after encryption fails the check"
        elif getattr(sealed, "status", 0):
            cause = "It has an error status, and may come from a Switch, which has no keys"
        elif proof or was_in_step:
            cause = "It was changed on its way, or is not sealed as the profile has it"
            if was_in_step and not may_have_moved:
                rule = self._if_named("SEC.auth-tag-value")
        else:
            cause = self.hint(sealed) or (
                "The likely causes are a wrong master key or threshold, another profile, or a "
                f"start that is further on than a search of {SEARCHED:,} positions reaches"
            )
        if was_in_step and may_have_moved:
            cause += ". Or its stream has moved, unseen, to a master key that is not known"
        expected = f"an AuthTag that fits {self._named(due)} in {self.name}"
        actual = f"{sealed.auth_tag:#018x}, which fits no count nearby. {proof}{cause}"
        opening.remark, opening.is_settled = Remark("tag mismatch", expected, actual, rule), True
