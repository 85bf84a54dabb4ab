"""Why a ciphertext is not the profile's. It tries the usual mistakes until one explains it."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from itertools import product
from typing import Any, NamedTuple

from ualink.protocol.security.checks.fields import SPELT, encryption_rule, plain_fields
from ualink.protocol.security.checks.swaps import MOVE_RULES
from ualink.protocol.security.cipher import FIELD_BITS, Cipher, value_at
from ualink.protocol.security.keys import KeyChain, Position
from ualink.protocol.security.profile import BLOCK_BITS, Place, Profile
from ualink.protocol.security.terms import (
    ENCRYPTED_ADDRESS,
    MAX_COUNT,
    Key,
    Mode,
    Stream,
    encrypts_enables,
    stream_of,
)
from ualink.protocol.tl.transfers import Transfer
from ualink.protocol.upli.transactions import Request

AAD_RULES = "SEC.aad-request", "SEC.aad-read-response", "SEC.aad-write-response"
"""By stream."""
_REQUEST_AAD = {
    "metadata": "ReqMetaData",
    "attr": "ReqAttr",
    "length": "ReqLen",
    "cmd": "ReqCmd",
    "addr": "ReqAddr[56:18]",
    "num_beats": "ReqNumBeats",
    "asi": "ReqASI",
}
_IDS = {"dst": "the destination ID", "src": "the source ID"}
_MOST_COUNTS = 300
_NEAR_COUNTS = 4
_SEARCHED_BYTES = 512


class Mistake(NamedTuple):
    rule: str
    actual: str


def message_rule(transfer: Transfer) -> str:
    if not isinstance(transfer, Request):
        return "SEC.msg-read-response" if transfer.data else "SEC.msg-write-response"
    if not transfer.data:
        return "SEC.msg-request"
    return "SEC.msg-write-with-enables" if encrypts_enables(transfer) else "SEC.msg-write-full"


def tag_mistake(cipher: Cipher, plain: Transfer, sealed: Transfer) -> Mistake | None:
    """Why an AuthTag is wrong although its ciphertext is right."""
    if sealed.auth_tag == cipher.tag_without_padding(sealed):
        return Mistake("SEC.auth-tag-value", "with zeros hashed for the padding's ciphertext")
    for mistake, profile, hashed in _other_tags(cipher.profile, plain):
        if (
            cipher._replace(profile=profile).seal(hashed, Mode.INTEGRITY).auth_tag
            == sealed.auth_tag
        ):
            return mistake
    return None


def _other_tags(profile: Profile, plain: Transfer) -> Iterator[tuple[Mistake, Profile, Transfer]]:
    rule, is_request = AAD_RULES[stream_of(plain)], isinstance(plain, Request)
    for field, name in ((_REQUEST_AAD if is_request else {"status": "the status"}) | _IDS).items():
        rest: dict[str, Any] = {
            field: getattr(plain, field) & ENCRYPTED_ADDRESS * (field == "addr")
        }
        yield Mistake(rule, f"with {name} left out of the AAD"), profile, replace(plain, **rest)
    choice: dict[str, Any]
    for reading in ("whole", "as-drawn") * is_request:
        choice = {"request_aad": reading}
        yield Mistake(rule, f'with request_aad "{reading}"'), replace(profile, **choice), plain
    for half, order in product(("first", "last"), ("big", "little")):
        choice = {"tag_bytes": half, "tag_order": order}
        actual = f"the {half} 8 bytes of GCM's tag, {order}-endian"
        yield Mistake("SEC.auth-tag-value", actual), replace(profile, **choice), plain


@dataclass
class Diagnosis:
    profile: Profile
    mode: Mode
    keys: KeyChain
    """As it should be for this transaction."""
    previous: Position | None
    """Of the stream's transaction before it."""
    masters: list[Key]
    """All that were loaded for this peer."""
    plain: Transfer
    sealed: Transfer

    @property
    def _stream(self) -> Stream:
        return stream_of(self.plain)

    @property
    def _due(self) -> Position:
        return self.keys.positions[self._stream]

    def mistake(self) -> Mistake:
        """A tag of 11 bits fits many guesses by chance, so first they must fit the AuthTag too."""
        guesses = [*self._other_positions(), *self._other_choices()]
        return (
            self._in_the_clear()
            or self._fitting(guesses, self.mode)
            or self._misplaced()
            or self._fitting(guesses, Mode.ENCRYPTION)
            or Mistake(
                "SEC.cipher", "other ciphertext: its cipher, key or IV is none that we tried"
            )
        )

    def wrong_position(self) -> Mistake | None:
        return self._fitting(self._other_positions(), self.mode)

    def _fitting(self, guesses: Iterable[tuple[Mistake, Cipher]], mode: Mode) -> Mistake | None:
        wanted = plain_fields(self.plain)
        for mistake, cipher in guesses:
            if (opened := cipher.open(self.sealed, mode)) and plain_fields(opened) == wanted:
                return mistake
        return None

    def _used(self, place: Place) -> int:
        """The keystream that it was given."""
        return value_at(self.plain, place) ^ value_at(self.sealed, place)

    def _in_the_clear(self) -> Mistake | None:
        """Whether all that is wrong with it is fields that were left as they were."""
        due = self._due.cipher(self.profile, self._stream).seal(self.plain, self.mode)
        places = self.profile.places(self.plain)
        wrong = [at for at in places if value_at(due, at) != value_at(self.sealed, at)]
        if not wrong or any(map(self._used, wrong)):
            return None
        if wrong == places and self.sealed.auth_tag in (0, self.plain.auth_tag):
            return Mistake("SEC.all-traffic-protected", "it is in the clear")
        field = wrong[0].field
        return Mistake(encryption_rule(self.plain, field), f"{SPELT[field]} in the clear")

    def _other_positions(self) -> Iterator[tuple[Mistake, Cipher]]:
        profile, stream, due = self.profile, self._stream, self._due

        def at(rule: str, position: Position, of: Stream = stream) -> tuple[Mistake, Cipher]:
            master = "" if position.master == due.master else "another master key, "
            other = f"the key of the {of.label}, " * (of is not stream)
            return Mistake(rule, f"{master}{other}{position}"), position.cipher(profile, of)

        if self.previous and not due.invocation:
            is_swap = self.previous.master != due.master
            rule = MOVE_RULES[stream] if is_swap else "SEC.rekey-tx"
            invocation = (self.previous.invocation + 1) % (MAX_COUNT + 1)
            yield at(rule, self.previous._replace(invocation=invocation))
            yield at(rule, self.previous.after(1, self.keys.uses))
            yield at("SEC.kdf-context", due._replace(epoch=self.previous.epoch))
            yield at("SEC.iv-zero-on-new-key", due._replace(invocation=invocation))
        yield at("SEC.rekey-tx", Position(due.master, due.epoch + 1))
        for master in self.masters:
            if master != due.master:
                yield at(MOVE_RULES[stream], Position(master))
        for other in sorted(set(Stream) - {stream}):
            yield at("SEC.stream-assignment", self.keys.positions[other], other)
            yield at("SEC.kdf-context", due, other)
        rule = "SEC.iv-increment" if due.invocation else "SEC.iv-zero-on-new-key"
        near = range(due.invocation - _NEAR_COUNTS, due.invocation + _NEAR_COUNTS + 1)
        for invocation in dict.fromkeys(
            [*near, *range(min(4 * due.invocation + 32, _MOST_COUNTS))]
        ):
            if 0 <= invocation <= MAX_COUNT and invocation != due.invocation:
                yield at(rule, due._replace(invocation=invocation))

    def _other_choices(self) -> Iterator[tuple[Mistake, Cipher]]:
        profile, stream, due = self.profile, self._stream, self._due
        proper = due.cipher(profile, stream)
        if not profile.encrypts_asi:
            mistake = Mistake("SEC.req-encrypted-fields", "ReqASI encrypted")
            yield mistake, proper._replace(profile=replace(profile, encrypts_asi=True))
        for order in "big", "little":
            word = due.invocation.to_bytes(4, order)
            for at in 0, 4, 8:
                actual = f"the count {order}-endian in bytes {at} to {at + 3} of the IV"
                iv = bytes(at) + word + bytes(8 - at)
                yield Mistake("SEC.iv-format", actual), proper._replace(iv=iv)
        yield Mistake("SEC.kdf", "the master key, underived"), proper._replace(key=due.master)
        for salt in bytes(32), bytes(136), bytes(164):
            other = replace(profile, kdf_salt=salt)
            yield Mistake("SEC.kdf", f"a salt of {len(salt)} zeros"), due.cipher(other, stream)
        for size in range(5, 17):
            for order in "big", "little":
                other = replace(profile, context_bytes=size, context_order=order)  # type: ignore[arg-type]
                actual = f"a context of {size} bytes, {order}-endian"
                yield Mistake("SEC.kdf-context", actual), due.cipher(other, stream)

    def _misplaced(self) -> Mistake | None:
        """Whether it has the right keystream, but not where the profile has each field."""
        keystream = self._due.cipher(self.profile, self._stream).keystream(_SEARCHED_BYTES)
        places = self.profile.places(self.plain)
        found = {place: self._offset_of(place, keystream) for place in places}
        shifts = {None if lsb is None else lsb - place.lsb for place, lsb in found.items()}
        if shifts <= {None} or shifts == {0}:
            return None
        if len(shifts) == 1 and (shift := shifts.pop()) and not shift % BLOCK_BITS:
            return Mistake("SEC.cipher", f"a block counter that is off by {shift // BLOCK_BITS}")
        place, lsb = next((place, lsb) for place, lsb in found.items() if lsb != place.lsb)
        missed = self._used(place) ^ keystream >> place.lsb & (1 << FIELD_BITS[place.field]) - 1
        if lsb is None and not missed & self._used(place):
            actual = f"part of {SPELT[place.field]} in the clear"
            return Mistake(encryption_rule(self.plain, place.field), actual)
        where = "not in the keystream" if lsb is None else f"at bit {lsb} of the message"
        of = f" of beat {place.beat}" * (place.field in ("data", "enables"))
        is_poisoned = any(beat.poisoned for beat in self.plain.data[: place.beat])
        rule = "SEC.poison-skipped" if is_poisoned else message_rule(self.plain)
        rule = "SEC.msg-request" if isinstance(self.plain, Request) and not of else rule
        return Mistake(rule, f"{place.field}{of} {where}, and not at bit {place.lsb}")

    def _offset_of(self, place: Place, keystream: int) -> int | None:
        """A short field is looked for only at the starts of bytes near its own place."""
        width, used = FIELD_BITS[place.field], self._used(place)
        near = [*range(0, BLOCK_BITS, 8), place.lsb + BLOCK_BITS, FIELD_BITS["tag"]]
        offsets = near if width < 64 else range(0, 8 * _SEARCHED_BYTES - width, 8)
        return next(
            (lsb for lsb in (place.lsb, *offsets) if keystream >> lsb & (1 << width) - 1 == used),
            None,
        )
