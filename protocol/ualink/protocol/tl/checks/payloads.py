"""Judges the data, enables, tags and poison that a TL sends against what UPLI gave it (5.1, 5.3).

A half is wrong if it is not what is due at its place. What else it equals then names the rule.
"""

from typing import NamedTuple

from ualink.protocol.findings import Judge
from ualink.protocol.tl.checks.backlog import Item
from ualink.protocol.tl.checks.control import split
from ualink.protocol.tl.checks.unpacker import PayloadHalf, Unpacked
from ualink.protocol.tl.config import StreamConfig
from ualink.protocol.tl.fields import Carrier
from ualink.protocol.tl.flits import HALF, HALF_BITS, Half, spelt
from ualink.protocol.tl.transfers import (
    Transfer,
    data_half,
    enables_half,
    enables_in_use,
    has_enables,
)
from ualink.protocol.upli.checks.events import Damage
from ualink.protocol.upli.encodings import ATOMICS, MESSAGE, WRITE, WRITE_FULL
from ualink.protocol.upli.lanes import ALL_BITS, bits_of
from ualink.protocol.upli.transactions import Payload, Request


class Fault(NamedTuple):
    rule: str
    expected: str
    actual: str
    item: Item
    loses_framing: bool = True


class PayloadRules(NamedTuple):
    data: str
    size: str
    appended: str
    position: str


_DATA, _COUNT, _POSITION = "TL.data-beat-order", "TL.data-count-request", "TL.write-be-position"
_OF_READS = PayloadRules(_DATA, "TL.data-count-read-response", "", "")
_OF_VENDORS = PayloadRules(_DATA, _COUNT, "TL.vendor-be-appended", _POSITION)
_THREE = "TL.atomic-three-halves"
_BY_COMMAND: dict[int, PayloadRules] = {
    WRITE: PayloadRules(_DATA, _COUNT, "TL.write-be-appended", _POSITION),
    WRITE_FULL: PayloadRules(_DATA, _COUNT, "TL.writefull-no-be", "TL.rx-writefull-be-rebuilt"),
    MESSAGE: PayloadRules(_DATA, _COUNT, "TL.write-message-be-appended", _POSITION),
    **dict.fromkeys(
        ATOMICS, PayloadRules("TL.atomic-operand-lanes", _THREE, _THREE, "TL.atomic-be-position")
    ),
}


def rules_for(transfer: Transfer) -> PayloadRules:
    if isinstance(transfer, Request):
        return _BY_COMMAND.get(transfer.cmd, _OF_VENDORS)
    return _OF_READS


def bits_that_matter(transfer: Transfer, beat: Payload, config: StreamConfig) -> int:
    """A Write's disabled lanes need not cross, unless its enables are ciphertext."""
    is_write = isinstance(transfer, Request) and transfer.cmd == WRITE
    return bits_of(beat.enables) if is_write and not config.encrypted else ALL_BITS


class OutboundPayloads:
    """Of one port's stream."""

    def __init__(self, config: StreamConfig, judge: Judge) -> None:
        self._config, self._judge = config, judge
        self.sources: dict[Carrier, Item] = {}
        """For each field whose payload is not yet whole."""
        self._latest: Item | None = None
        """The last with a payload to be sent whole."""

    def check_half(self, half: PayloadHalf, found: Unpacked) -> Fault | None:
        item = self.sources.get(half.carrier)
        if item is None or half.kind is Half.POISON:
            return None
        if half.kind is Half.DATA and half.number >> 1 >= len(item.transfer.data):
            rule = "RAS.control-protected" if item.may_vanish else rules_for(item.transfer).size
            actual = f"beat {half.number >> 1} was sent as good data"
            return Fault(rule, "no beat that did not enter intact", actual, item)
        due, mask = self._due(item, half)
        if (half.bits ^ due) & mask:
            return self._diagnose(item, half, found, due, mask)
        if found.owed_before == 1 and half.carrier.flit != found.number:
            self._judge.held("TL.swap-last-data")
        return None

    def _due(self, item: Item, half: PayloadHalf) -> tuple[int, int]:
        """Its bits, and a mask of those that are bound."""
        given = item.transfer
        if half.kind is Half.BYTE_ENABLES:
            assert isinstance(given, Request)
            is_damaged = any(damage & Damage.ENABLES for damage in item.damage.values())
            is_sound = len(given.data) == item.beats and not is_damaged
            return enables_half(given, self._config), enables_in_use(given, self._config) * is_sound
        beat = given.data[half.number >> 1]
        mask = 0 if beat.poisoned else bits_that_matter(given, beat, self._config)
        return data_half(given, half.number), mask >> HALF_BITS * (half.number & 1) & HALF

    def _diagnose(
        self, item: Item, half: PayloadHalf, found: Unpacked, due: int, mask: int
    ) -> Fault:
        given, flit, bits = item.transfer, found.flit, half.bits
        rules, is_enables = rules_for(given), half.kind is Half.BYTE_ENABLES
        name = "the byte enables" if is_enables else f"data half {half.number}"
        in_lower = found.owed_before > 1 and not flit.m0 and half is found.payload[0]
        is_last_data = half.number == 2 * item.beats - 1

        def fault(rule: str, actual: str, loses_framing: bool = True) -> Fault:
            expected = f"{name} of {given} in the {'lower' if in_lower else 'upper'} half"
            if not loses_framing:
                expected += f": {spelt(due)}"
            return Fault(rule, expected, actual, item, loses_framing)

        def holds_it(other: int) -> bool:
            return bool(due & mask) and not (other ^ due) & mask

        if in_lower and holds_it(flit.upper):
            if not half.number & 1 or len(self._first_halves()) > 1:
                return fault("TL.data-follows-control", "it is in the upper half, above control")
            actual = "it is swapped into the upper half, as if it were the last"
            return fault(rules.appended if is_last_data else rules.size, actual)
        if found.owed_before == 1 and not flit.m0 and holds_it(flit.lower):
            if bits == self._enables_if_full(item):
                return fault("TL.writefull-no-be", "it is in the lower half, below byte enables")
            if split(bits).fault:
                return fault(rules.size, "it is in the lower half, as if more were to come")
            return fault("TL.swap-last-data", "it is in the lower half, where control belongs")
        if not half.number and bits == self._enables_if_full(self._latest):
            return fault("TL.writefull-no-be", "byte enables for the WriteFull before it")
        if bits and (other := self._first_halves().get(bits, item)) is not item:
            rule = rules.appended if is_enables else rules.size
            actual = f"the first data of {other.transfer}"
            return fault(rule if half.number else "TL.data-field-order", actual)
        if is_enables:
            return fault(rules.position, spelt(bits), loses_framing=False)
        if bits and has_enables(given, self._config):
            assert isinstance(given, Request)
            if bits == enables_half(given, self._config):
                return fault(rules.size, "its byte enables, as if the data had ended")
        if not bits:
            return fault("TL.data-follows-control", "a half of zeros")
        numbers = [n for n in range(2 * len(given.data)) if data_half(given, n) == bits]
        actual = f"its data half {numbers[0]}" if numbers else spelt(bits)
        return fault(rules.data, actual, loses_framing=False)

    def _first_halves(self) -> dict[int, Item]:
        items = self.sources.values()
        return {data_half(item.transfer, 0): item for item in items if item.transfer.data}

    def _enables_if_full(self, item: Item | None) -> int | None:
        given = item and item.transfer
        if isinstance(given, Request) and given.cmd == WRITE_FULL:
            return enables_half(given, self._config)
        return None

    def check_mandatory_nop(self, found: Unpacked) -> Fault | None:
        if self._latest and found.flit.upper == self._enables_if_full(self._latest):
            actual = "byte enables, swapped into the upper half"
            expected = f"nothing more for {self._latest.transfer}"
            return Fault("TL.writefull-no-be", expected, actual, self._latest)
        return None

    def check_tags(self, found: Unpacked) -> Fault | None:
        judge, upper = self._judge, found.flit.upper
        judge.held("TL.auth-tags-same-flit")
        for slot, carrier in enumerate(found.carriers):
            if (item := self.sources.get(carrier)) is None or found.flit.m1:
                continue
            judge.held("TL.auth-tag-order")
            if carrier.transfer.auth_tag != item.transfer.auth_tag:
                expected = f"AuthTag {item.transfer.auth_tag:#018x} in slot {slot}"
                if not upper or upper in self._first_halves():
                    actual = f"{'data' if upper else 'zeros'} in the upper half"
                    return Fault("TL.auth-tags-same-flit", expected, actual, item)
                actual = f"{carrier.transfer.auth_tag:#018x}"
                return Fault("TL.auth-tag-order", expected, actual, item, loses_framing=False)
        return None

    def complete(self, carrier: Carrier) -> None:
        """Poison waits for this, since a beat's parity is known only when its burst has ended."""
        item = self.sources.pop(carrier, None)
        if item is None or not item.beats:
            return
        self._latest, rules, held = item, rules_for(item.transfer), self._judge.held
        for rule in rules.data, rules.size, "TL.data-follows-control":
            held(rule)
        if isinstance(item.transfer, Request):
            held(rules.appended)
            if has_enables(item.transfer, self._config):
                held(rules.position)
        beats = zip(item.transfer.data, carrier.transfer.data, strict=False)
        for offset, (given, sent) in enumerate(beats):
            self._check_poison(item, offset, given, sent)

    def _check_poison(self, item: Item, offset: int, given: Payload, sent: Payload) -> None:
        check, beat = self._judge.check, f"beat {offset} of {item.transfer}"
        if damage := item.damage.get(offset):
            if not isinstance(item.transfer, Request):
                rule = "RAS.rdrsp-parity-poisons"
            elif damage & Damage.DATA:
                rule = "RAS.origdata-parity-poisons"
            else:
                rule = "RAS.byte-enable-parity-poisons"
            for each in rule, "RAS.payload-protected":
                if fail := check(each, sent.poisoned):
                    fail(f"poison for {beat}, which entered with bad parity", "good data", [item])
        elif given.poisoned:
            if fail := check("TL.poison-tx-marks-beat", sent.poisoned):
                fail(f"poison for {beat}, which entered poisoned", "good data", [item])
        elif sent.poisoned and not item.may_vanish:
            self._judge.fail("TL.poison-tx-marks-beat", f"the data of {beat}", "poison", [item])
