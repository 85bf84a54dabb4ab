"""Flits that break one rule of chapter 5, for a TL that claims to detect it."""

from collections.abc import Iterator, Sequence
from itertools import cycle
from random import Random

from ualink.protocol.tl import Flit
from ualink.protocol.tl.credits import (
    MOST_IN_A_FIELD,
    POOL_AND_VCS,
    Account,
    CreditClass,
    flow_control_word,
)
from ualink.protocol.tl.flits import SECTOR_BITS, SECTORS, MessageType
from ualink.protocol.tl.layouts import CREQ, CRSP_MULTI, FIELD_SECTORS, LAYOUTS, UREQ, URSP
from ualink.protocol.upli import Request
from ualink.protocol.upli.encodings import ISOLATE, READ, WRITE, WRITE_FULL

_Marked = tuple[int, bool]
"""A half, and whether it is a message."""
_ZEROS: _Marked = 0, False
_POISON: _Marked = MessageType.POISONED_DATA, True


def needs_auth(rule: str) -> bool:
    return rule.startswith("TL.auth-")


def _flits(*halves: _Marked) -> list[Flit]:
    """An odd half at the end is swapped."""
    if len(halves) % 2:
        halves = *halves[:-1], _ZEROS, halves[-1]
    pairs = zip(halves[::2], halves[1::2], strict=True)
    return [Flit(lower, upper, m0, m1) for (lower, m0), (upper, m1) in pairs]


class Forger:
    """Each forgery leaves no half owed, so a TL that misses the error can read what follows.

    Its fields have the IDs and the VC of `model`.
    """

    def __init__(self, model: Request, auth: bool, random: Random) -> None:
        self._model, self._auth, self._random = model, auth, random

    def breaches(self, rule: str) -> Iterator[Sequence[Flit | None]]:
        """None stands for a cycle with no flit."""
        yield from self._bad_fields(rule)
        for flits in self._bad_sequences(rule):
            yield flits
            if rule.endswith("-rate-limit"):  # Only a flit restores an allowance.
                yield [each for flit in flits for each in (flit, None, None)]

    def _field(self, ftype: int, **values: int) -> int:
        model, layout = self._model, LAYOUTS[ftype]
        usual = {"ftype": ftype, "src": model.src, "dst": model.dst, "vc": model.vc, "pool": 1}
        usual["tag"] = self._random.getrandbits(layout.fields["tag"].bits)
        return layout.pack(**{k: v for k, v in usual.items() if k in layout.fields} | values)

    def _request(self, cmd: int = READ, **values: int) -> int:
        return self._field(UREQ, cmd=cmd, length=15, attr=0xFF * (cmd == READ), **values)

    def _write_responses(self, count: int, ftype: int = URSP) -> int:
        return sum(self._field(ftype) << LAYOUTS[ftype].bits * at for at in range(count))

    def _with_payload(self, cmd: int, *payload: _Marked) -> list[Flit]:
        return _flits((self._request(cmd), False), *[_ZEROS] * self._auth, *payload)

    def _bad_fields(self, rule: str) -> Iterator[list[Flit]]:
        random, load = self._random, Flit(self._request(load=1))
        match rule:
            case "TL.ftype-legal":
                for ftype in 6, random.randint(7, 15):
                    yield [Flit(ftype << SECTOR_BITS * random.randint(1, SECTORS) - 4)]
            case "TL.field-alignment":
                for ftype, word in (
                    (UREQ, self._request()),
                    (URSP, self._field(URSP)),
                    (CREQ, self._field(CREQ)),
                ):
                    size = FIELD_SECTORS[ftype]
                    yield [load, Flit(word << SECTOR_BITS * random.randrange(1, size))]
                    # With NOPs below its top sector, nothing else in the half is wrong.
                    top = word >> SECTOR_BITS * (size - 1)
                    for place in range(size - 1):
                        sector = place + random.randrange(0, SECTORS, size)
                        yield [load, Flit(top << SECTOR_BITS * sector)]
            case "TL.fc-one-per-account":
                vcs = random.sample(POOL_AND_VCS, len(POOL_AND_VCS))
                for account in map(Account, cycle(CreditClass), vcs):
                    most, half = MOST_IN_A_FIELD[account.credit_class], 0
                    for sector in random.sample(range(SECTORS), 2):
                        count = 1 << random.randrange(most.bit_length())
                        word = flow_control_word([(account, count)], random.randrange(4))
                        half |= word << SECTOR_BITS * sector
                    yield [Flit(half)]
            case "TL.ureq-cmd-legal":
                yield [Flit(self._request(random.choice((0x00, 0x02, 0x04, 0x07, 0x10))))]
            case "TL.creq-cmd-legal":
                # Whether or not a receiver takes it for a write, the zeros can be its data.
                for cmd in 0b001, 0b010, 0b011, 0b101, 0b111:
                    yield [load, Flit(self._field(CREQ, cmd=cmd)), Flit(), Flit()]
            case "TL.creq-no-256-crossing":
                yield [load, Flit(self._field(CREQ, addr=3, length=1))]
            case "TL.creq-cache-hit":
                yield [Flit(self._field(CREQ))]
                yield [load, Flit(self._field(CREQ, way=1))]
            case "TL.crsp-write-len-zero":
                for length in 1, 2:
                    yield [Flit(self._field(CRSP_MULTI, length=length))]
            case "TL.no-isolate-on-link":
                yield [Flit(self._field(URSP, status=ISOLATE))]

    def _bad_sequences(self, rule: str) -> Iterator[list[Flit]]:
        random = self._random
        match rule:
            case "TL.control-in-lower-half":
                yield [Flit(upper=1 << random.randrange(SECTORS * SECTOR_BITS))]
            case "TL.message-type-legal":
                yield _flits((0x02, True), _ZEROS)
                yield _flits(_ZEROS, (random.randint(0x21, 0xFF), True))
            case "TL.poison-only-on-data":
                yield _flits(_POISON, _ZEROS)
                yield _flits(_ZEROS, _POISON)
                yield self._with_payload(WRITE, _ZEROS, _ZEROS, _POISON)
            case "TL.poison-in-pairs":
                yield self._with_payload(WRITE_FULL, _POISON, _ZEROS)
                yield self._with_payload(WRITE_FULL, _ZEROS, _POISON)
            case "TL.request-rate-limit":
                bits = LAYOUTS[UREQ].bits
                yield [Flit(self._request() << bits | self._request()) for _ in range(4)]
            case "TL.response-rate-limit":
                yield [Flit(self._write_responses(count)) for count in (4, 4, 3)]
                yield [Flit(self._write_responses(count, CRSP_MULTI)) for count in (8, 2)]
            case "TL.auth-max-four":
                request = self._request() << LAYOUTS[UREQ].bits
                yield [Flit(request | self._write_responses(4, CRSP_MULTI))]
            case "TL.auth-swap-no-commands":
                *flits, swap = self._with_payload(WRITE, _ZEROS, _ZEROS, _ZEROS)
                yield [*flits, swap._replace(lower=self._request()), Flit()]
            case "TL.auth-no-message-in-tag-slot":
                yield _flits((self._request(), False), (MessageType.NOP, True))
