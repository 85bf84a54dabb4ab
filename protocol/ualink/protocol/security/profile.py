"""Every choice of bits that chapter 9 leaves open. Two ends interoperate only if theirs agree."""

from dataclasses import dataclass
from typing import Literal, NamedTuple, get_args, get_type_hints

from ualink.protocol.errors import UsageError
from ualink.protocol.security import layouts
from ualink.protocol.security.primitives import TAG_BYTES, kmac256
from ualink.protocol.security.terms import (
    ADDRESS_BITS,
    KEY_BYTES,
    MAX_COUNT,
    Key,
    Mode,
    encrypts_enables,
)
from ualink.protocol.tl.transfers import Transfer
from ualink.protocol.upli.encodings import BEAT_BYTES, TAG_BITS
from ualink.protocol.upli.transactions import Request

BLOCK_BITS = 128
_IV_BYTES, _ENABLES_LSB = 12, 32
_KDF_COUNTER = (1).to_bytes(4, "big")
_REQUEST = {name: (lsb, each.packer()) for name, (lsb, each) in layouts.REQUEST_AAD.items()}
_ORIG_DATA = layouts.ORIG_DATA_AAD.packer()
_READ_RESPONSE = layouts.READ_RESPONSE_AAD.packer()
_WRITE_RESPONSE = layouts.WRITE_RESPONSE_AAD.packer()


class Place(NamedTuple):
    """Where one encrypted field lies in the message, which is one little-endian integer."""

    field: Literal["addr", "tag", "asi", "enables", "data"]
    lsb: int
    beat: int = 0


@dataclass(frozen=True)
class Profile:
    """The defaults are ours. For a choice that no field expresses, override a method."""

    kdf_salt: bytes = bytes(132)
    """KMAC's key. This is the default of SP 800-56C."""
    kdf_label: bytes = b""
    """What FixedInfo has before the context."""
    context_bytes: int = 9
    """Of the integer `epoch << 2 | stream`."""
    context_order: Literal["big", "little"] = "big"
    iv_order: Literal["big", "little"] = "big"
    tag_bytes: Literal["first", "last"] = "first"
    """Which 8 of GCM's 16."""
    tag_order: Literal["big", "little"] = "little"
    """Little has the first of them in AuthTag[7:0]."""
    request_aad: Literal["whole", "as-drawn"] = "whole"
    """Table 9-13 has no room for ReqAddr[19:18]. As drawn, they are not authenticated."""
    poison_bits: tuple[int, int] = (3, 29)
    """Where its poison flag lies in the AAD word of an OrigData beat, and of a RdRsp beat."""
    encrypts_asi: bool = False
    """9.5.2 says so, and Table 9-4 does not. If so, it follows the tag in the first block."""
    key_expires: Literal["at-threshold", "past-threshold"] = "at-threshold"
    """Whether a stream key serves `threshold` transactions, or one more."""
    tags_without_integrity: bool = False
    """Whether links carry AuthTags half-flits, all zeros, with encryption alone."""
    epoch_bits: int = 64

    def __post_init__(self) -> None:
        for name, kind in get_type_hints(Profile).items():
            if isinstance(next(iter(choices := get_args(kind)), None), str) and (
                getattr(self, name) not in choices
            ):
                raise UsageError(f"a profile's {name} is {' or '.join(map(repr, choices))}")
            if kind in (bytes, int, bool) and not isinstance(getattr(self, name), kind):
                raise UsageError(f"a profile's {name} is of the type {kind.__name__}")
        if len(self.kdf_salt) < KEY_BYTES:
            raise UsageError(f"a profile's kdf_salt has at least {KEY_BYTES} bytes")
        if not 32 <= self.epoch_bits <= 64 or 8 * self.context_bytes < 34:
            raise UsageError("a profile's epoch has 32 to 64 bits, and its context 5 bytes or more")

    def stream_key(self, master: bytes, epoch: int, stream: int) -> Key:
        """The one-step KDF of SP 800-56C, 4.1, with KMAC256 (9.5.15)."""
        context = (epoch << 2 | stream).to_bytes(self.context_bytes, self.context_order)
        data = _KDF_COUNTER + master + self.kdf_label + context
        return Key(kmac256(self.kdf_salt, data, KEY_BYTES, b"KDF"))

    def iv(self, count: int) -> bytes:
        return count.to_bytes(_IV_BYTES, self.iv_order)

    def auth_tag(self, gcm_tag: bytes) -> int:
        kept = gcm_tag[:TAG_BYTES] if self.tag_bytes == "first" else gcm_tag[TAG_BYTES:]
        return int.from_bytes(kept, self.tag_order)

    def uses_of_a_key(self, threshold: int | None) -> int:
        return (threshold or MAX_COUNT) + (self.key_expires == "past-threshold")

    def has_auth_tags(self, mode: Mode) -> bool:
        """On a link."""
        return mode is Mode.INTEGRITY or (mode is Mode.ENCRYPTION and self.tags_without_integrity)

    def aad(self, transfer: Transfer) -> bytes:
        """All of a transaction's, since GCM takes it before any ciphertext."""
        ids, final = {"dst": transfer.dst, "src": transfer.src}, len(transfer.data) - 1
        flags = [int(beat.poisoned) for beat in transfer.data]
        if isinstance(transfer, Request):
            head = self._request_word(transfer).to_bytes(layouts.REQUEST_AAD_BYTES, "little")
            words = [
                _ORIG_DATA(last=at == final, offset=at) | flag << self.poison_bits[0]
                for at, flag in enumerate(flags)
            ]
        else:
            head, ids["status"] = b"", transfer.status
            words = [
                _READ_RESPONSE(
                    last=transfer.last and at == final,
                    offset=transfer.offset + at,
                    num_beats=final,
                    **ids,
                )
                | flag << self.poison_bits[1]
                for at, flag in enumerate(flags)
            ] or [_WRITE_RESPONSE(**ids)]
        return head + b"".join([each.to_bytes(layouts.WORD_AAD_BYTES, "little") for each in words])

    def _request_word(self, request: Request) -> int:
        lsb, pack = _REQUEST[self.request_aad]
        names = "metadata", "attr", "length", "cmd", "num_beats", "dst", "src"
        fields = {name: getattr(request, name) for name in names}
        return pack(addr=request.addr >> lsb, asi=0 if self.encrypts_asi else request.asi, **fields)

    def places(self, transfer: Transfer) -> list[Place]:
        """All else in the message is padding. A poisoned beat's data takes no room (9.5.5)."""
        places, end = [Place("tag", 0)], BLOCK_BITS
        if isinstance(transfer, Request):
            places = [Place("addr", 0), Place("tag", ADDRESS_BITS)]
            places += [Place("asi", ADDRESS_BITS + TAG_BITS)] * self.encrypts_asi
        has_enables = encrypts_enables(transfer)
        for at, beat in enumerate(transfer.data):
            if has_enables:
                end += BLOCK_BITS * bool(at)
                places.append(Place("enables", end - BLOCK_BITS + _ENABLES_LSB, at))
            if not beat.poisoned:
                places.append(Place("data", end, at))
                end += 8 * BEAT_BYTES
        return places


OURS = Profile()
