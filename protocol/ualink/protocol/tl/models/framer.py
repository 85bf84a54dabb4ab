"""Lays control, tags, payloads and messages out in flits (5.1.1, 5.1.2)."""

from collections import deque
from collections.abc import Iterator, Mapping, Sequence
from random import Random

from ualink.protocol.tl.config import StreamConfig
from ualink.protocol.tl.fields import Carrier, encode
from ualink.protocol.tl.flits import AUTH_TAG_BITS, HALF, HALF_BITS, SECTOR_BITS, Flit, MessageType
from ualink.protocol.tl.layouts import LAYOUTS, UREQ
from ualink.protocol.tl.models.choices import Packing
from ualink.protocol.tl.transfers import (
    Transfer,
    enables_half,
    enables_in_use,
    has_enables,
)
from ualink.protocol.upli.transactions import Request

_Half = tuple[int, bool]
"""Its bits, and whether it is a message."""

_SPARE_BITS = {
    ftype: layout.mask("spare") for ftype, layout in LAYOUTS.items() if "spare" in layout.fields
}


class Framer:
    """Call `payload_flit` while `has_control_slot` is false, and either of the others when true."""

    def __init__(self, config: StreamConfig, packing: Packing, random: Random) -> None:
        self.packing = packing
        self.owed: deque[_Half] = deque()
        self._config, self._random = config, random

    @property
    def has_control_slot(self) -> bool:
        """A last half never goes in a lower half. It is swapped with the next control."""
        return len(self.owed) <= 1

    def payload_flit(self) -> Flit:
        chance = self.packing.messages_in_payloads
        (lower, m0), (upper, m1) = self._next_half(chance), self._next_half(chance)
        return Flit(lower, upper, m0, m1)

    def control_flit(self, carriers: Sequence[Carrier], credits: Mapping[int, int]) -> Flit:
        """The carriers are in rising order. `credits` has flow-control fields by sector."""
        packing, swapping = self.packing, bool(self.owed)
        control = 0
        for sector, word in credits.items():
            control |= word << SECTOR_BITS * sector
        for carrier in carriers:
            control |= self._field(carrier) << SECTOR_BITS * carrier.sector
            if carrier.transfer.data:
                self.owed += self._payload(carrier.transfer)
        if self._config.auth and carriers:
            tags = [each.transfer.auth_tag << AUTH_TAG_BITS * n for n, each in enumerate(carriers)]
            return Flit(control, sum(tags))
        if swapping:
            # A swapped half that was put off would open the next flit, ahead of the new payload.
            chance = packing.messages_in_swaps * (len(self.owed) == 1)
        else:
            chance = (
                packing.messages_in_payloads if self.owed else packing.messages_in_control_slots
            )
        upper, m1 = self._next_half(chance)
        return Flit(control, upper, False, m1)

    def message_flit(self, message: int) -> Flit:
        """The message takes the control slot."""
        upper, m1 = self._next_half(self.message_chance)
        return Flit(message, upper, True, m1)

    @property
    def message_chance(self) -> float:
        """Of a NOP message in the control slot."""
        packing = self.packing
        return packing.messages_in_swaps if self.owed else packing.messages_in_control_slots

    def message(self, message_type: MessageType) -> int:
        packing, is_poison = self.packing, message_type is MessageType.POISONED_DATA
        junk = packing.junk_in_poison if is_poison else packing.junk_in_messages
        return message_type | (self._random.getrandbits(HALF_BITS - 8) << 8 if junk else 0)

    def _next_half(self, message_chance: float) -> _Half:
        if message_chance and self._random.random() < message_chance:
            return self.message(MessageType.NOP), True
        return self.owed.popleft() if self.owed else (0, False)

    def _field(self, carrier: Carrier) -> int:
        word = encode(carrier)
        if self.packing.junk_in_spare_bits:
            spare = _SPARE_BITS.get(carrier.ftype, 0)
            if carrier.ftype == UREQ and not carrier.load and not carrier.way:
                spare = LAYOUTS[UREQ].mask("way")
            word |= self._random.getrandbits(SECTOR_BITS) & spare
        return word

    def _payload(self, transfer: Transfer) -> Iterator[_Half]:
        for data, _, poisoned in transfer.data:
            if poisoned:
                yield from ((self.message(MessageType.POISONED_DATA), True) for _ in range(2))
            else:
                yield data & HALF, False
                yield data >> HALF_BITS, False
        if has_enables(transfer, self._config):
            assert isinstance(transfer, Request)
            half = enables_half(transfer, self._config)
            if self.packing.junk_in_spare_bits:
                unused = ~enables_in_use(transfer, self._config)
                half |= self._random.getrandbits(HALF_BITS) & unused
            yield half, False
