"""Faults for a driver's `tamper`, which alter its pins on their way to the design."""

from dataclasses import dataclass, replace

from ualink.protocol.upli.signals import CREDIT_VLD, VLD, AnyChannel


@dataclass
class Flip:
    """Inverts some pins once: in the first cycle that suits, after `skip` such cycles."""

    bits: int
    watched: int
    """The cycle suits if one of these pins is high, or with `idle`, if none is."""
    idle: bool = False
    skip: int = 0
    struck: bool = False
    level: int | None = None
    """If `bits` are at this level already, `instead` are inverted in their place."""
    instead: int = 0

    def __call__(self, pins: int) -> int:
        if self.struck or bool(pins & self.watched) == self.idle:
            return pins
        self.skip -= 1
        self.struck = self.skip < 0
        if not self.struck:
            return pins
        return pins ^ (self.instead if bool(pins & self.bits) == self.level else self.bits)

    def in_both_senses(self, covered: "Flip") -> list["Flip"]:
        """Of a parity bit: 0 where 1 is due, and 1 where 0 is. `covered` flips what it covers."""
        return [replace(self, level=level, instead=covered.bits) for level in (0, 1)]


def flip_in_beat(
    channel: AnyChannel, *fields: str, bit: int = 0, skip: int = 0, idle: bool = False
) -> Flip:
    """Invert one bit of each of these fields, on a channel that the agent sends."""
    bits = sum(1 << channel.layout.fields[name].lsb + bit for name in fields)
    return Flip(bits << channel.lsb, VLD << channel.lsb, idle, skip)


def flip_in_credits(channel: AnyChannel, bits: int, *, idle: bool = False) -> Flip:
    """Invert bits of the credit word, on a channel that the agent receives."""
    return Flip(bits << channel.credit_lsb, CREDIT_VLD << channel.credit_lsb, idle)


@dataclass
class Rewrite:
    """Overwrites fields of the next beat on a channel, and mends its parity."""

    channel: AnyChannel
    fields: dict[str, int]
    struck: bool = False

    def __call__(self, pins: int) -> int:
        channel = self.channel
        old = new = pins >> channel.lsb & channel.word_mask
        if self.struck or not old & VLD:
            return pins
        self.struck = True
        for name, value in self.fields.items():
            field = channel.layout.fields[name]
            new = new & ~field.mask | value << field.lsb
        return pins ^ (old ^ channel.with_parity(new)) << channel.lsb
