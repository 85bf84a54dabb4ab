"""Tells plaintext from noise where there is encryption alone, and so no AuthTag to do it.

Under a wrong key or count, a transaction decrypts to random bits. So it is held until its stream
has made more sense than chance would: in addresses and enables that fit, and in tags that pair.
"""

from collections import defaultdict
from dataclasses import dataclass, field
from math import log2

from ualink.protocol.findings import Judge, Ledger
from ualink.protocol.security.checks.plaintext import check_request, reads_ciphertext
from ualink.protocol.security.following.openings import Opening, Remark
from ualink.protocol.security.terms import Stream, rolled_by, stream_of
from ualink.protocol.tl.transfers import ResponsePart
from ualink.protocol.upli.checks.config import InterfaceConfig, Place
from ualink.protocol.upli.encodings import BEAT_BYTES, READ, TAG_BITS, WRITE, WRITE_FULL
from ualink.protocol.upli.transactions import Request

_ENOUGH, _ENOUGH_AFTER_NOISE = 10, 32
"""Bits of evidence. Noise has n of them once in 2**n times."""
_DWORDS_IN_A_REGION = 64
_CONFIG = InterfaceConfig(Place.SWITCH, authenticating=True)


@dataclass
class _Case:
    """For one stream."""

    held: list[Opening] = field(default_factory=list)
    bits: float = 0
    is_proven: bool = False
    has_had_noise: bool = False

    def add(self, bits: float) -> None:
        self.bits += bits
        is_doubted = self.has_had_noise and not self.is_proven
        if self.bits >= (_ENOUGH_AFTER_NOISE if is_doubted else _ENOUGH):
            self.is_proven = True
            self.release()

    def release(self) -> None:
        for opening in self.held:
            opening.is_settled = True
            if not self.is_proven:
                opening.plain = opening.position = None
        self.held, self.bits = [], 0


class Vouching:
    def __init__(self) -> None:
        self._cases: dict[tuple[int, int, int, int, Stream], _Case] = defaultdict(_Case)
        self._open: dict[tuple[int, int, int, int], set[int]] = defaultdict(set)
        """The tags of Requests, by direction, port, source and destination."""

    def weigh(self, way: int, opening: Opening, name: str) -> None:
        """`name` is its stream's."""
        plain = opening.plain
        assert plain
        case = self._cases[way, plain.port, plain.src, plain.dst, stream_of(plain)]
        case.held.append(opening)
        opening.is_settled = False
        if isinstance(plain, Request):
            self._open[way, plain.port, plain.src, plain.dst].add(plain.tag)
            nonsense, bits = _fault_of(plain), _bits_in(plain)
        else:
            nonsense, bits = self._pair(way, plain)
        if not nonsense:
            case.add(bits)
            return
        if case.is_proven or not case.has_had_noise:
            actual = (
                f"{nonsense}. With no AuthTag to tell, the likely causes are a wrong master key, "
                "threshold, start or profile, a lost transaction, or the sender's own mistake"
            )
            opening.remark = Remark("not decrypted", f"plaintext in {name}", actual)
        case.is_proven, case.has_had_noise = False, True
        case.release()

    def _pair(self, way: int, part: ResponsePart) -> tuple[str, float]:
        tags = self._open[key := (1 - way, part.port, part.dst, part.src)]
        if part.tag not in tags:
            return "a tag that no Request in the capture has open", 0
        bits = TAG_BITS - log2(len(tags))
        if part.last:
            tags.remove(part.tag)
        self._cases[*key, Stream.REQUESTS].add(bits)
        return "", bits

    def settle(self) -> None:
        """With no more to go on, a stream that has made sense so far is believed."""
        for case in self._cases.values():
            if case.held and not (case.is_proven or case.has_had_noise):
                text = "too little of its stream is here to tell plaintext from noise"
                case.held[0].remark = Remark("not decrypted", "", text)
            case.release()

    def lose(self) -> None:
        self.settle()
        for case in self._cases.values():
            case.is_proven = False


def _fault_of(request: Request) -> str:
    check_request(request, _CONFIG, Judge(ledger := Ledger(), str))
    rules = [each.rule for each in ledger.violations if reads_ciphertext(each.rule)]
    return f"bits that would break {rules[0]}" if rules else ""


def _bits_in(request: Request) -> float:
    """How unlikely it is that noise would have broken no rule."""
    if rolled_by(request) is not None:
        return 8 * BEAT_BYTES
    if request.cmd not in (READ, WRITE, WRITE_FULL):
        return 0
    places = _DWORDS_IN_A_REGION - request.length
    if request.cmd == WRITE_FULL:
        places = -(-places // (BEAT_BYTES // 4))
    disabled = BEAT_BYTES * len(request.data) - request.size if request.cmd == WRITE else 0
    return log2(_DWORDS_IN_A_REGION / places) + max(disabled, 0)
