"""Reads one direction of a link, and judges every rule that needs no more than that."""

from collections import Counter, deque
from dataclasses import dataclass, field

from ualink.protocol.errors import UsageError
from ualink.protocol.findings import Judge, Ledger
from ualink.protocol.tl.checks.bins import count_field, count_payload
from ualink.protocol.tl.checks.control import check_field, split
from ualink.protocol.tl.checks.opening import misreading
from ualink.protocol.tl.config import REGION_LSB, StreamConfig, stream_config
from ualink.protocol.tl.credits import REQUEST_DATA, RESPONSE_DATA, Account, credits_in
from ualink.protocol.tl.fields import DECODERS, Carrier
from ualink.protocol.tl.flits import (
    AUTH_TAG,
    AUTH_TAG_BITS,
    AUTH_TAG_SLOTS,
    HALF_BITS,
    REQUEST_ALLOWANCE,
    RESPONSE_ALLOWANCE,
    SHARED_DATA_FLAG,
    Flit,
    Half,
    MessageType,
    spelt,
)
from ualink.protocol.tl.layouts import CREQ, FLOW_CONTROL
from ualink.protocol.tl.transfers import enable_shifts, has_enables
from ualink.protocol.upli.lanes import ALL_LANES
from ualink.protocol.upli.transactions import Payload, Request
from ualink.protocol.wording import counted

_HISTORY = 6
_MESSAGE_TYPES = frozenset(MessageType)
# A member of an enum is slow to look up.
_DATA, _POISON, _CONTROL, _MANDATORY_NOP = Half.DATA, Half.POISON, Half.CONTROL, Half.MANDATORY_NOP


@dataclass(slots=True)
class PayloadHalf:
    carrier: Carrier
    number: int
    """Its place in the payload, from 0."""
    kind: Half
    bits: int


@dataclass(slots=True)
class Unpacked:
    """All that one flit held."""

    number: int
    flit: Flit
    owed_before: int
    """How many payload halves were still to come when it began."""
    halves: tuple[Half, Half] = (Half.CONTROL, Half.MANDATORY_NOP)
    carriers: list[Carrier] = field(default_factory=list)
    """The Requests and Responses that it announces. Their beats are filled in as they come."""
    credits: list[tuple[Account, int]] = field(default_factory=list)
    payload: list[PayloadHalf] = field(default_factory=list)
    completed: list[Carrier] = field(default_factory=list)
    """Those that are now whole, as are all before them."""
    ends_release: bool = False
    """Whether it has the first Initial Credit Release Complete message."""


class Unpacker:
    """It starts on a flit boundary, with nothing owed and an empty cache.

    With `from_reset`, it also judges the initial release of credits.
    """

    def __init__(
        self,
        config: StreamConfig,
        ledger: Ledger | None = None,
        *,
        from_reset: bool = True,
        name: str = "",
    ) -> None:
        self.config = config = stream_config(config)
        self.ledger = ledger or Ledger()
        self.name = name
        self.port = 0
        """Given to each Request and Response. The wire does not carry it."""
        self.cycle: int | None = None
        """For messages, if whoever feeds it has a clock."""
        self.flits = 0
        self.lost = False
        """Set when a fault has left no way to tell control from data. All else is then ignored."""
        self.releasing = from_reset
        self.shared_data = False
        self.granted: Counter[Account] = Counter()
        self.request_allowance, self.response_allowance = REQUEST_ALLOWANCE, RESPONSE_ALLOWANCE
        self._recent: deque[Carrier] = deque(maxlen=_HISTORY)
        self.judge = Judge(self.ledger, self._locate, lambda: self._recent)
        self._awaits_opening = from_reset
        self._cache: dict[tuple[int, int], int] = {}
        self._open: deque[tuple[Carrier, int]] = deque()
        """Each with the size of its payload."""
        self._owed = 0
        self._first_half: tuple[int, bool] = 0, False
        self._strays = 0
        self._knows_cache = True

    def resume(self, owed: int) -> None:
        """In mid-stream, with so many halves to come for a field that it has not seen."""
        self.lost = self.releasing = self._awaits_opening = self._knows_cache = False
        self.request_allowance, self.response_allowance = REQUEST_ALLOWANCE, RESPONSE_ALLOWANCE
        self._owed = self._strays = owed
        self._open.clear()
        self._cache.clear()

    def _locate(self) -> str:
        when = "" if self.cycle is None else f"cycle {self.cycle}"
        return ", ".join(filter(None, [when, self.name, f"flit {max(self.flits - 1, 0)}"]))

    def observe(self, flit: Flit) -> Unpacked:
        if not isinstance(flit, Flit):
            raise UsageError(f"this needs a Flit, as from Flit.from_bytes, and not {flit!r:.40}")
        found = Unpacked(self.flits, flit, self._owed)
        self.flits += 1
        if self._awaits_opening and any(flit):
            self._check_opening(flit)
        if self.lost:
            return found
        lower, upper, m0, m1 = flit
        if self._owed > 1 and not (m0 or m1):
            found.halves = self._read_payload(found, lower), self._read_payload(found, upper)
        elif self._owed or lower or m0 or m1:
            found.halves = self._read_lower(found), self._read_upper(found)
        else:
            self._check_mandatory_nop(found)
        if found.carriers:
            self._check_rates(found.carriers)
        self.request_allowance += self.request_allowance < REQUEST_ALLOWANCE
        self.response_allowance += self.response_allowance < RESPONSE_ALLOWANCE
        return found

    def _lose(self, rule: str, expected: str, actual: str) -> None:
        if not self.lost:
            self.judge.fail(rule, expected, actual)
        self.lost = True

    def _check_opening(self, flit: Flit) -> None:
        self._awaits_opening = False
        self.judge.held("TL.flit-layout")
        if mistake := misreading(flit):
            actual = f"the first flit makes sense only with {mistake}"
            self._lose("TL.flit-layout", "sector 0 and byte 0 least significant", actual)

    def _read_lower(self, found: Unpacked) -> Half:
        flit, has_payload = found.flit, found.owed_before > 1
        if flit.m0:
            return self._read_message(found, flit.lower, has_payload)
        if has_payload:
            return self._read_payload(found, flit.lower)
        if flit.lower:
            self._read_control(found)
        return _CONTROL

    def _read_upper(self, found: Unpacked) -> Half:
        flit = found.flit
        if self.config.auth and found.carriers and not found.owed_before:
            self._read_tags(found)
            return Half.AUTH_TAGS
        if flit.m1:
            return self._read_message(found, flit.upper, self._owed > 0)
        if self._owed:
            return self._read_payload(found, flit.upper)
        self._check_mandatory_nop(found)
        return _MANDATORY_NOP

    def _read_control(self, found: Unpacked) -> None:
        judge = self.judge
        fields, fault = split(found.flit.lower)
        judge.held("TL.ftype-legal")
        judge.held("TL.field-alignment")
        if fault:
            self._lose(*fault[:2], f"{fault[2]} of {spelt(found.flit.lower)}")
        for sector, ftype, word in fields:
            if judge.bins is not None and word:
                count_field(judge.bins, ftype, sector)
            if ftype == FLOW_CONTROL:
                found.credits += credits_in(word)
            elif not self.lost:
                carrier = DECODERS[ftype](word)
                carrier.sector, carrier.flit, carrier.word = sector, found.number, word
                self._announce(found, carrier)
        if found.credits:
            self._note_credits(found.credits)
        if self.config.auth:
            self._check_room_for_tags(found)
        self._pass_on_completed(found)

    def _announce(self, found: Unpacked, carrier: Carrier) -> None:
        transfer = carrier.transfer
        transfer.port = self.port
        if not check_field(carrier, self.judge, encrypted=self.config.encrypted):
            self.lost = True
            return
        if isinstance(transfer, Request):
            self._use_cache(carrier, transfer)
        if (hits := self.judge.bins) is not None:
            count_payload(hits, carrier.ftype, len(transfer.data))
        halves = 2 * len(transfer.data) + has_enables(transfer, self.config)
        self._open.append((carrier, halves))
        self._owed += halves
        self._recent.append(carrier)
        found.carriers.append(carrier)

    def _use_cache(self, carrier: Carrier, request: Request) -> None:
        config, is_compressed = self.config, carrier.ftype == CREQ
        row, way = entry = config.cache_row(request), carrier.way
        if not config.cache_ways:
            uses = is_compressed or carrier.load
            if fail := self.judge.check("TL.cache-absent-uncompressed", not uses):
                actual = "FTYPE 3" if is_compressed else "CLOAD 1"
                fail("FTYPE 1 with CLOAD 0, since the link has no address caches", actual)
        elif is_compressed:
            carrier.has_address = is_hit = entry in self._cache
            if self._knows_cache and (fail := self.judge.check("TL.creq-cache-hit", is_hit)):
                fail("a way that has been loaded", f"way {way} of row {row}, which has not")
            request.addr |= self._cache.get(entry, 0) << REGION_LSB
        elif carrier.load and row < config.cache_rows and way < config.cache_ways:
            self._cache[entry] = request.addr >> REGION_LSB

    def _note_credits(self, credits: list[tuple[Account, int]]) -> None:
        accounts = [account for account, _ in credits]
        if fail := self.judge.check("TL.fc-one-per-account", len({*accounts}) == len(accounts)):
            twice, times = Counter(accounts).most_common(1)[0]
            fail("one count for each account in a half-flit", f"{times} counts for {twice}")
        for account, count in credits if self.releasing else ():
            self.granted[account] += count

    def _check_room_for_tags(self, found: Unpacked) -> None:
        count = len(found.carriers)
        rule = "TL.auth-swap-no-commands" if found.owed_before else "TL.auth-max-four"
        self.judge.held(rule)
        if found.owed_before and count:
            expected = "only FTYPE 0 below a swapped half, which leaves no room for tags"
            self._lose(rule, expected, f"{found.carriers[0].transfer}")
        elif count > AUTH_TAG_SLOTS:
            self._lose(rule, "at most four Requests and Responses", f"{count}")

    def _read_tags(self, found: Unpacked) -> None:
        self.judge.held("TL.auth-no-message-in-tag-slot")
        if found.flit.m1:
            self._lose("TL.auth-no-message-in-tag-slot", "AuthTags in the upper half", "M1 = 1")
        tags = found.flit.upper
        for carrier in found.carriers:
            carrier.transfer.auth_tag = tags & AUTH_TAG
            tags >>= AUTH_TAG_BITS
        spare = not self.lost and len(found.carriers) < AUTH_TAG_SLOTS
        if spare and (fail := self.judge.check("TL.auth-unused-tag-zero", not tags)):
            fail(f"0 from slot {len(found.carriers)} up", spelt(found.flit.upper))

    def _check_mandatory_nop(self, found: Unpacked) -> None:
        flit = found.flit
        rule = "TL.message-in-control-slot" if flit.m0 else "TL.control-in-lower-half"
        self.judge.held(rule)
        if self.config.auth and not flit.m0:
            self.judge.held("TL.auth-no-tags-when-unneeded")
            if flit.upper and split(flit.upper).fault:
                rule = "TL.auth-no-tags-when-unneeded"
        if flit.upper:
            self._lose(rule, "an upper half of zeros, since nothing is owed", spelt(flit.upper))

    def _read_message(self, found: Unpacked, half: int, has_payload: bool) -> Half:
        message_type = half & 0xFF
        self.judge.held("TL.message-type-legal")
        if message_type not in _MESSAGE_TYPES:
            self._lose("TL.message-type-legal", "type 0x00, 0x01 or 0x20", f"{message_type:#04x}")
        elif message_type == MessageType.POISONED_DATA:
            self.judge.held("TL.poison-only-on-data")
            if has_payload and not self._enables_are_due():
                return self._read_payload(found, half, poisoned=True)
            actual = f"poison in place of {'byte enables' if has_payload else 'control or a NOP'}"
            self._lose("TL.poison-only-on-data", "poison only in place of data", actual)
        elif message_type == MessageType.INITIAL_RELEASE_COMPLETE and self.releasing:
            found.ends_release = True
            self._end_release(bool(half & SHARED_DATA_FLAG))
        return Half.MESSAGE

    def _end_release(self, shared_data: bool) -> None:
        self.releasing, self.shared_data = False, shared_data
        classes = {account.credit_class for account in self.granted}
        if fail := self.judge.check("TL.init-done-sent", classes):
            fail("initial credits before the message that ends their release", "none")
        elif not shared_data:
            lacking = [each for each in (REQUEST_DATA, RESPONSE_DATA) if each not in classes]
            if fail := self.judge.check("TL.init-both-data-classes", not lacking):
                actual = f"no {' and no '.join(lacking).replace('_', ' ')} credit"
                fail("credits of both data classes, since the buffers are not shared", actual)

    def _enables_are_due(self) -> bool:
        if self._strays:
            return False
        carrier = self._open[0][0]
        return carrier.halves_in == 2 * len(carrier.transfer.data)

    def _read_payload(self, found: Unpacked, half: int, poisoned: bool = False) -> Half:
        if self._strays:
            self._strays, self._owed = self._strays - 1, self._owed - 1
            return Half.POISON if poisoned else Half.DATA
        carrier, halves = self._open[0]
        transfer, number = carrier.transfer, carrier.halves_in
        beats, kind = transfer.data, _POISON if poisoned else _DATA
        if number == 2 * len(beats):
            assert isinstance(transfer, Request)
            kind = Half.BYTE_ENABLES
            for at, shift in enumerate(enable_shifts(transfer, self.config)):
                beats[at] = Payload(beats[at].data, half >> shift & ALL_LANES, beats[at].poisoned)
        elif not number & 1:
            self._first_half = half, poisoned
        elif poisoned or self._first_half[1]:
            beats[number >> 1] = Payload(0, ALL_LANES, True)
            is_paired = poisoned == self._first_half[1] or self.lost
            if fail := self.judge.check("TL.poison-in-pairs", is_paired):
                actual = f"only lanes {'32-63' if poisoned else '0-31'} are"
                fail(f"both halves of beat {number >> 1} poisoned, for {transfer}", actual)
        else:
            beats[number >> 1] = Payload(self._first_half[0] | half << HALF_BITS)
        found.payload.append(PayloadHalf(carrier, number, kind, half))
        carrier.halves_in += 1
        self._owed -= 1
        if carrier.halves_in == halves:
            self._pass_on_completed(found)
        return kind

    def _pass_on_completed(self, found: Unpacked) -> None:
        while self._open and self._open[0][0].halves_in == self._open[0][1]:
            found.completed.append(self._open.popleft()[0])

    def _check_rates(self, carriers: list[Carrier]) -> None:
        requests = len([each for each in carriers if isinstance(each.transfer, Request)])
        if requests:
            self.request_allowance = self._spend("request", requests, self.request_allowance)
        if responses := len(carriers) - requests:
            self.response_allowance = self._spend("response", responses, self.response_allowance)

    def _spend(self, kind: str, sent: int, allowance: int) -> int:
        if fail := self.judge.check(f"TL.{kind}-rate-limit", sent <= allowance):
            fail(f"at most {allowance}, after what the last flits held", counted(sent, kind))
        return max(allowance - sent, 0)
