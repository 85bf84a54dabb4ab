"""What plaintext beside its ciphertext shows under any profile: their XOR is fresh keystream.

A legal design fails one of these by chance about once in 2**40 runs.
"""

from collections import defaultdict
from dataclasses import dataclass

from ualink.protocol.findings import Judge
from ualink.protocol.security.checks.fields import clear_fields, first_difference
from ualink.protocol.security.cipher import FIELD_BITS, value_at
from ualink.protocol.security.profile import BLOCK_BITS, OURS, Place
from ualink.protocol.security.terms import Mode, Stream, stream_of
from ualink.protocol.tl.transfers import Transfer
from ualink.protocol.upli.encodings import BEAT_BYTES, command_name
from ualink.protocol.upli.transactions import Request

SAMPLES = 56
"""After so many of a field, each of its bits has been changed."""
_NO_CHANCE = 64
"""So many bits of keystream do not happen to be zeros, or to repeat."""
_SPELT = {"addr": "ReqAddr[17:2]", "tag": "the tag", "enables": "OrigDataByteEn", "data": "data"}

Flow = tuple[int, int, Stream]


@dataclass
class _Tally:
    samples: int = 0
    changed: int = 0


@dataclass
class _Run:
    """Of transactions in a row whose headers had one keystream."""

    keystream: int = -1
    bits: int = 0


def _rule_for(transfer: Transfer, field: str) -> str:
    if field in ("data", "enables"):
        return "SEC.data-encrypted" if field == "data" else "SEC.byte-enables-encrypted"
    return f"SEC.{'req' if isinstance(transfer, Request) else 'rsp'}-encrypted-fields"


class SecrecyChecker:
    def __init__(self, judge: Judge, mode: Mode) -> None:
        self._judge, self._mode = judge, mode
        self._tallies: dict[tuple[Stream, str], _Tally] = defaultdict(_Tally)
        self._runs: dict[Flow, _Run] = defaultdict(_Run)
        self._blocks: dict[int, tuple[Flow, Transfer]] = {}

    def check(self, plain: Transfer, sealed: Transfer) -> bool:
        """False if it found fault."""
        if wrong := first_difference(clear_fields(plain), clear_fields(sealed)):
            expected = f"{wrong[0]}, which is not encrypted"
            self._judge.fail(_rule_for(plain, "tag"), expected, wrong[1], [plain])
            return False
        keystream = {at: value_at(plain, at) ^ value_at(sealed, at) for at in OURS.places(plain)}
        checks = self._check_protected, self._check_fields, self._check_fresh, self._check_rest
        return all(check(plain, sealed, keystream) for check in checks)

    def _check_protected(
        self, plain: Transfer, sealed: Transfer, keystream: dict[Place, int]
    ) -> bool:
        header = [place for place in keystream if place.field in ("addr", "tag")]
        run = self._runs[plain.src, plain.dst, stream_of(plain)]
        now = sum(keystream[place] << place.lsb for place in header)
        run.bits = run.bits * (now == run.keystream) + sum(FIELD_BITS[p.field] for p in header)
        run.keystream = now
        lacks_tag = self._mode is Mode.INTEGRITY and not sealed.auth_tag
        is_sure = len(keystream) > len(header) or run.bits >= _NO_CHANCE or lacks_tag
        if any(keystream.values()):
            self._judge.held("SEC.all-traffic-protected")
        elif is_sure:
            self._judge.fail("SEC.all-traffic-protected", "ciphertext", f"{plain} in the clear")
            return False
        return True

    def _check_fields(self, plain: Transfer, _: Transfer, keystream: dict[Place, int]) -> bool:
        stream = stream_of(plain)
        what = command_name(plain.cmd) if isinstance(plain, Request) else "Response"
        for (field, _lsb, at), bits in keystream.items():
            rule, width = _rule_for(plain, field), FIELD_BITS[field]
            tally = self._tallies[stream, field]
            tally.samples, tally.changed = tally.samples + 1, tally.changed | bits
            lane = bits.to_bytes(BEAT_BYTES, "little")[: width // 8].find(bytes(_NO_CHANCE // 8))
            if lane >= 0:
                lanes = f"lanes {lane} to {lane + 7} of " * (field == "data")
                actual = f"{lanes}beat {at} of a {what} in the clear"
                self._judge.fail(rule, f"all {_SPELT[field]} encrypted", actual, [plain])
                return False
            unchanged = (1 << width) - 1 ^ tally.changed
            if tally.samples >= SAMPLES and (fail := self._judge.check(rule, not unchanged)):
                bit = (unchanged & -unchanged).bit_length() - 1 + 2 * (field == "addr")
                actual = f"its bit {bit} never changed in {SAMPLES} of the {stream.label}"
                fail(f"all of {_SPELT[field]} encrypted", actual)
                return False
        return True

    def _check_fresh(self, plain: Transfer, _: Transfer, keystream: dict[Place, int]) -> bool:
        flow = plain.src, plain.dst, stream_of(plain)
        expected, run = "no IV used twice under one key", self._runs[flow]
        if run.keystream and run.bits >= _NO_CHANCE + FIELD_BITS["addr"] + FIELD_BITS["tag"]:
            actual = f"transactions in a row on the {flow[2].label} have the same keystream"
            self._judge.fail("SEC.iv-increment", expected, actual, [plain])
            return False
        beats = [bits for place, bits in keystream.items() if place.field == "data"]
        for bits in beats:
            for lsb in range(0, FIELD_BITS["data"], BLOCK_BITS):
                block = bits >> lsb & (1 << BLOCK_BITS) - 1
                if earlier := self._blocks.get(block):
                    rule = "SEC.iv-increment" if earlier[0] == flow else "SEC.state-per-peer-stream"
                    rule = "SEC.cipher" if earlier[1] is plain else rule
                    actual = f"{plain} has keystream that was used before"
                    self._judge.fail(rule, expected, actual, [earlier[1], plain])
                    return False
                self._blocks[block] = flow, plain
        return True

    def _check_rest(self, plain: Transfer, sealed: Transfer, _: dict[Place, int]) -> bool:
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
