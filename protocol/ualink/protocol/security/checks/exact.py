"""Holds every ciphertext against a profile. It is only for a design that names one."""

from collections import defaultdict
from typing import NamedTuple

from ualink.protocol.findings import Judge
from ualink.protocol.security.checks.diagnosis import (
    AAD_RULES,
    Diagnosis,
    message_rule,
    tag_mistake,
)
from ualink.protocol.security.checks.fields import plain_fields
from ualink.protocol.security.keys import KeyChain, Position
from ualink.protocol.security.profile import Profile
from ualink.protocol.security.terms import Key, Mode, Stream, answered_on, rolled_by, stream_of
from ualink.protocol.tl.transfers import Transfer
from ualink.protocol.upli.encodings import ATOMIC_R
from ualink.protocol.upli.transactions import Request

PROFILE_RULES = (
    *("SEC.cipher", "SEC.kdf", "SEC.kdf-context", "SEC.stream-assignment", "SEC.iv-format"),
    *("SEC.iv-increment", "SEC.iv-zero-on-new-key", "SEC.auth-tag-value", "SEC.aad-orig-data"),
    *("SEC.msg-request", "SEC.msg-write-with-enables", "SEC.msg-write-full"),
    *("SEC.msg-read-response", "SEC.msg-write-response", *AAD_RULES),
)
"""Those that cannot pass without one."""

_Pair = tuple[int, int]


class _Doubt(NamedTuple):
    """An AuthTag that is wrong, and the rule to blame if those of other streams are right."""

    stream: Stream
    rule: str
    expected: str
    actual: str


class ProfileChecker:
    """Whoever programs a sender's keys does the same to `keys`."""

    def __init__(self, judge: Judge, mode: Mode, profile: Profile) -> None:
        self._judge, self._mode, self._profile = judge, mode, profile
        self._keys: dict[_Pair, KeyChain] = defaultdict(lambda: KeyChain(profile))
        self._masters: dict[_Pair, dict[Key, None]] = defaultdict(dict)
        self._previous: dict[tuple[int, int, Stream], Position] = {}
        self._asked: dict[tuple[int, int, Stream], int] = {}
        """Each KeyRollMSG's tag, by who is to answer, to whom, and the stream that it moves."""
        self._sound_tags: set[str] = set()
        self._doubt: _Doubt | None = None

    def keys(self, src: int, dst: int) -> KeyChain:
        return self._keys[src, dst]

    def answers(self, sealed: Transfer, rolled: Stream) -> bool:
        """Whether this Response is the answer to that KeyRollMSG."""
        keys = self._keys[sealed.src, sealed.dst]
        tag = keys.cipher(stream_of(sealed)).decrypt(sealed).tag if keys.positions else None
        return tag == self._asked.get((sealed.src, sealed.dst, rolled), -1)

    def check(self, plain: Transfer | None, sealed: Transfer, answered: Stream | None) -> None:
        """A KeyRollMSG and its answer have no known plaintext."""
        pair, stream = (sealed.src, sealed.dst), stream_of(sealed)
        keys = self._keys[pair]
        if not keys.positions:
            return
        opened = keys.cipher(stream).decrypt(sealed)
        if plain is None:
            plain = keys.cipher(stream).decrypt(sealed)
            if answered is not None:
                plain.tag = self._asked.get((*pair, answered), plain.tag)
            else:
                plain.data = [beat._replace(data=0) for beat in plain.data]
        if plain_fields(opened) == plain_fields(plain):
            self._note_held(plain, keys.positions[stream])
            self._check_tag(opened, sealed, keys)
        else:
            rule, actual = self._diagnosis(plain, sealed).mistake()
            expected = f"{plain} under the key of the {stream.label}, {keys.positions[stream]}"
            self._judge.fail(rule, expected, actual)

    def blame(self, plain: Transfer, sealed: Transfer) -> str | None:
        """The rule that it breaks, if it has the key and IV of some other transaction."""
        if not self._keys[sealed.src, sealed.dst].positions:
            return None
        mistake = self._diagnosis(plain, sealed).wrong_position()
        return mistake.rule if mistake else None

    def advance(self, sealed: Transfer, answered: Stream | None) -> None:
        """Past each transaction, right or wrong, so that one fault does not fail all the rest."""
        pair, stream = (sealed.src, sealed.dst), stream_of(sealed)
        keys, rolled = self._keys[pair], rolled_by(sealed)
        if not keys.positions:
            return
        self._masters[pair] |= dict.fromkeys(filter(None, keys.slots))
        if rolled is not None:
            self._asked[sealed.dst, sealed.src, rolled] = keys.cipher(stream).decrypt(sealed).tag
        self._previous[*pair, stream] = keys.positions[stream]
        keys.advance(stream)
        if rolled is Stream.REQUESTS:
            keys.swap()
        is_move = rolled is Stream.REQUESTS or (answered and answered_on(answered) is answered)
        if is_move and (master := keys.slots[keys.active]):
            keys.move(stream, master)

    def _diagnosis(self, plain: Transfer, sealed: Transfer) -> Diagnosis:
        pair = sealed.src, sealed.dst
        keys, previous = self._keys[pair], self._previous.get((*pair, stream_of(sealed)))
        masters = [*self._masters[pair] | dict.fromkeys(filter(None, keys.slots))]
        return Diagnosis(self._profile, self._mode, keys, previous, masters, plain, sealed)

    def _note_held(self, plain: Transfer, position: Position) -> None:
        held = self._judge.held
        for rule in "SEC.cipher", "SEC.kdf", message_rule(plain):
            held(rule)
        if position.invocation:
            held("SEC.iv-format")
            held("SEC.iv-increment")
        elif position.epoch:
            held("SEC.iv-zero-on-new-key")
            held("SEC.kdf-context")
        if isinstance(plain, Request) and plain.cmd == ATOMIC_R:
            held("SEC.stream-assignment")

    def _check_tag(self, opened: Transfer, sealed: Transfer, keys: KeyChain) -> None:
        """One kind's AAD is blamed only once the tag of another kind has been right."""
        if self._mode is not Mode.INTEGRITY:
            return
        stream = stream_of(sealed)
        kinds = [AAD_RULES[stream]]
        kinds += ["SEC.aad-orig-data"] * (stream is Stream.REQUESTS and bool(sealed.data))
        due = keys.cipher(stream).seal(opened, self._mode).auth_tag
        if sealed.auth_tag == due:
            self._sound_tags.update(kinds)
            for rule in "SEC.auth-tag-value", *kinds:
                self._judge.held(rule)
            self.settle_doubt()
            return
        expected = f"AuthTag {due:#018x} for {opened}"
        unproven = [kind for kind in kinds if kind not in self._sound_tags]
        is_poisoned = sealed.poisoned
        suspect = "SEC.poison-authenticated" if is_poisoned else (unproven or kinds[::-1])[0]
        mistake = tag_mistake(keys.cipher(stream), opened, sealed)
        rule, why = mistake or (suspect, "although its ciphertext is right")
        actual = f"{sealed.auth_tag:#018x}, {why}"
        # A fault in every tag waits even if explained, so that a case sees the receiver's part.
        if mistake and rule in AAD_RULES:
            self._judge.fail(rule, expected, actual)
            return
        self._doubt = self._doubt or _Doubt(stream, rule, expected, actual)
        if self._sound_tags or self._doubt.stream is not stream:
            self.settle_doubt()

    def settle_doubt(self) -> bool:
        """A first tag that is wrong waits for another stream's, to tell its AAD from all tags."""
        doubt, self._doubt = self._doubt, None
        if doubt:
            rule = doubt.rule if self._sound_tags else "SEC.auth-tag-value"
            self._judge.fail(rule, doubt.expected, doubt.actual)
        return doubt is not None
