"""One transaction under one key and IV: a single AES-256-GCM operation (9.5, 9.5.9.5)."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple, TypeVar

from ualink.protocol.security.primitives import gcm
from ualink.protocol.security.profile import BLOCK_BITS, Place, Profile
from ualink.protocol.security.terms import ADDRESS_BITS, ADDRESS_LSB, ENCRYPTED_ADDRESS, Key, Mode
from ualink.protocol.tl.transfers import ResponsePart, Transfer
from ualink.protocol.upli.encodings import BEAT_BYTES, TAG_BITS
from ualink.protocol.upli.transactions import Request

FIELD_BITS = {"addr": ADDRESS_BITS, "tag": TAG_BITS, "asi": 2, "enables": BEAT_BYTES}
FIELD_BITS["data"] = 8 * BEAT_BYTES

Same = TypeVar("Same", bound=Request | ResponsePart)


def value_at(transfer: Transfer, place: Place) -> int:
    holder = transfer.data[place.beat] if place.field in ("enables", "data") else transfer
    value: int = getattr(holder, place.field)
    return (value & ENCRYPTED_ADDRESS) >> ADDRESS_LSB if place.field == "addr" else value


def _message(transfer: Transfer, places: Sequence[Place]) -> bytes:
    end = max(place.lsb + FIELD_BITS[place.field] for place in places)
    bits = sum(value_at(transfer, place) << place.lsb for place in places)
    return bits.to_bytes((end + -end % BLOCK_BITS) // 8, "little")


def _filled(transfer: Same, places: Sequence[Place], message: bytes, auth_tag: int) -> Same:
    """A beat whose data has no place is poisoned, and becomes zeros."""
    bits, beats = int.from_bytes(message, "little"), [b._replace(data=0) for b in transfer.data]
    result = replace(transfer, auth_tag=auth_tag, data=beats)
    for field, lsb, at in places:
        value = bits >> lsb & (1 << FIELD_BITS[field]) - 1
        if field in ("enables", "data"):
            beats[at] = beats[at]._replace(**{field: value})  # type: ignore[arg-type]
        elif isinstance(result, Request) and field == "addr":
            result.addr = result.addr & ~ENCRYPTED_ADDRESS | value << ADDRESS_LSB
        else:
            setattr(result, field, value)
    return result


class Cipher(NamedTuple):
    profile: Profile
    key: Key
    iv: bytes

    def seal(self, plain: Same, mode: Mode) -> Same:
        places = self.profile.places(plain)
        sealed, tag = gcm(self.key, self.iv, self.profile.aad(plain), _message(plain, places))
        auth_tag = self.profile.auth_tag(tag) if mode is Mode.INTEGRITY else 0
        return _filled(plain, places, sealed, auth_tag)

    def decrypt(self, sealed: Same) -> Same:
        """With no check."""
        places = self.profile.places(sealed)
        plain, _ = gcm(self.key, self.iv, b"", _message(sealed, places))
        return _filled(sealed, places, plain, 0)

    def open(self, sealed: Same, mode: Mode) -> Same | None:
        """None if it fails its check.

        The padding's ciphertext is hashed but never sent, so the tag comes of sealing it again.
        """
        plain = self.decrypt(sealed)
        is_sound = mode is not Mode.INTEGRITY or self.seal(plain, mode).auth_tag == sealed.auth_tag
        return plain if is_sound else None

    def keystream(self, size: int) -> int:
        return int.from_bytes(gcm(self.key, self.iv, b"", bytes(size))[0], "little")

    def tag_without_padding(self, sealed: Transfer) -> int:
        """What a receiver gets that hashes zeros for the padding, and not its ciphertext."""
        plain, _ = gcm(self.key, self.iv, b"", _message(sealed, self.profile.places(sealed)))
        return self.profile.auth_tag(gcm(self.key, self.iv, self.profile.aad(sealed), plain)[1])
