"""What plaintext beside its ciphertext shows under any profile: their XOR is fresh keystream.

A legal design fails one of these by chance about once in 2**40 runs.
"""

from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass

from ualink.protocol.findings import Judge
from ualink.protocol.security.checks.fields import (
    SPELT,
    clear_fields,
    encryption_rule,
    first_difference,
)
from ualink.protocol.security.checks.freshness import Flow, Keystream, Keystreams, Reuse, flow_of
from ualink.protocol.security.cipher import FIELD_BITS, value_at
from ualink.protocol.security.profile import OURS, Place
from ualink.protocol.security.terms import Mode, Stream, stream_of
from ualink.protocol.tl.transfers import Transfer
from ualink.protocol.upli.encodings import command_name
from ualink.protocol.upli.transactions import Request

SAMPLES = 56
"""After so many of a field, each of its bits has been changed."""
_NO_CHANCE = 64
"""So many bits of keystream, or of ciphertext, do not happen to be zeros."""

Blame = Callable[[Transfer, Transfer], str | None]
"""The rule behind a plaintext's ciphertext, where a profile can tell."""


@dataclass
class _Tally:
    samples: int = 0
    changed: int = 0


def _places(transfer: Transfer) -> list[Place]:
    """9.5.5 skips a poisoned beat, and does not say whether its byte enables go with it."""
    return [
        place
        for place in OURS.places(transfer)
        if not (place.field == "enables" and transfer.data[place.beat].poisoned)
    ]


def _first_zeros(bits: int, width: int) -> int:
    """The first byte of more zeros than chance gives, or -1."""
    return bits.to_bytes(-(-width // 8), "little").find(bytes(_NO_CHANCE // 8))


class SecrecyChecker:
    def __init__(self, judge: Judge, mode: Mode, blame: Blame | None = None) -> None:
        self._judge, self._mode, self._blame = judge, mode, blame
        self._tallies: dict[tuple[Stream, str], _Tally] = defaultdict(_Tally)
        self._clear_bits: dict[Flow, int] = defaultdict(int)
        """Of the latest headers in a row that were not changed."""
        self._keystreams = Keystreams()

    def check(self, plain: Transfer, sealed: Transfer) -> bool:
        """False if it found fault."""
        for at, (before, after) in enumerate(zip(plain.data, sealed.data, strict=False)):
            if before.poisoned and not after.poisoned:
                expected = f"beat {at} still poisoned"
                self._judge.fail("SEC.poison-zero-at-source", expected, "it is not", [plain])
                return False
        if wrong := first_difference(clear_fields(plain), clear_fields(sealed)):
            expected = f"{wrong[0]}, which is not encrypted"
            self._judge.fail(encryption_rule(plain, "tag"), expected, wrong[1], [plain])
            return False
        keystream = {at: value_at(plain, at) ^ value_at(sealed, at) for at in _places(plain)}
        checks = self._check_protected, self._check_fields, self._check_fresh, self._check_rest
        return all(check(plain, sealed, keystream) for check in checks)

    def check_key_roll(self, sealed: Transfer) -> bool:
        """Its tag is unknown, but its data is zeros, so that its ciphertext is keystream."""
        keystream = {at: value_at(sealed, at) for at in _places(sealed) if at.field == "data"}
        if not all(keystream.values()):
            self._judge.fail("SEC.all-traffic-protected", "ciphertext", f"{sealed} in the clear")
            return False
        if reuse := self._keystreams.reused(sealed, keystream):
            self._fail_reuse(reuse)
            return False
        return self._check_rest(sealed, sealed, keystream)

    def _check_protected(self, plain: Transfer, sealed: Transfer, keystream: Keystream) -> bool:
        flow = flow_of(plain)
        if any(keystream.values()):
            self._clear_bits[flow] = 0
            self._judge.held("SEC.all-traffic-protected")
            return True
        self._clear_bits[flow] += sum(FIELD_BITS[place.field] for place in keystream)
        lacks_tag = self._mode is Mode.INTEGRITY and not sealed.auth_tag
        if self._clear_bits[flow] < _NO_CHANCE and not lacks_tag:
            return True
        # What has been given an AuthTag did not bypass the block.
        is_tagged = not plain.data and sealed.auth_tag not in (0, plain.auth_tag)
        rule = encryption_rule(plain, "tag") if is_tagged else "SEC.all-traffic-protected"
        self._judge.fail(rule, "ciphertext", f"{plain} in the clear")
        return False

    def _check_fields(self, plain: Transfer, sealed: Transfer, keystream: Keystream) -> bool:
        stream = stream_of(plain)
        what = command_name(plain.cmd) if isinstance(plain, Request) else "Response"
        for place, bits in keystream.items():
            field = place.field
            rule, width = encryption_rule(plain, field), FIELD_BITS[field]
            tally = self._tallies[stream, field]
            tally.samples, tally.changed = tally.samples + 1, tally.changed | bits
            for value, state in (bits, "in the clear"), (value_at(sealed, place), "set to zero"):
                if (lane := _first_zeros(value, width)) >= 0:
                    lanes = f"lanes {lane} to {lane + 7} of " * (field == "data")
                    actual = f"{lanes}beat {place.beat} of a {what} {state}"
                    self._judge.fail(rule, f"all {SPELT[field]} encrypted", actual, [plain])
                    return False
            unchanged = (1 << width) - 1 ^ tally.changed
            if tally.samples >= SAMPLES and (fail := self._judge.check(rule, not unchanged)):
                bit = (unchanged & -unchanged).bit_length() - 1 + 2 * (field == "addr")
                actual = f"its bit {bit} never changed in {SAMPLES} of the {stream.label}"
                fail(f"all of {SPELT[field]} encrypted", actual)
                return False
        return True

    def _check_fresh(self, plain: Transfer, sealed: Transfer, keystream: Keystream) -> bool:
        if reuse := self._keystreams.reused(plain, keystream):
            self._fail_reuse(reuse, self._blame(plain, sealed) if self._blame else None)
        return not reuse

    def _fail_reuse(self, reuse: Reuse, cause: str | None = None) -> None:
        expected = "no IV used twice under one key"
        self._judge.fail(cause or reuse.rule, expected, reuse.actual, reuse.history)

    def _check_rest(self, plain: Transfer, sealed: Transfer, _: Keystream) -> bool:
        for at, beat in enumerate(sealed.data):
            rule = "SEC.poison-zero-at-source"
            if beat.poisoned and (fail := self._judge.check(rule, not beat.data)):
                fail(f"64 zero bytes in poisoned beat {at}", "they are not", [plain])
                return False
        if self._mode is Mode.ENCRYPTION and (
            fail := self._judge.check("SEC.auth-tag-absent", not sealed.auth_tag)
        ):
            fail("AuthTag 0 with integrity off", f"{sealed.auth_tag:#x}", [plain])
            return False
        return True
