"""Faults for a driver's `tamper`, which alter its pins on their way to the design."""

from dataclasses import dataclass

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

    def __call__(self, pins: int) -> int:
        if self.struck or bool(pins & self.watched) == self.idle:
            return pins
        self.skip -= 1
        self.struck = self.skip < 0
        return pins ^ self.bits if self.struck else pins


def flip_in_beat(
    channel: AnyChannel, *fields: str, bit: int = 0, skip: int = 0, idle: bool = False
) -> Flip:
    """Invert one bit of each of these fields, on a channel that the agent sends."""
    bits = sum(1 << channel.layout.fields[name].lsb + bit for name in fields)
    return Flip(bits << channel.lsb, VLD << channel.lsb, idle, skip)


def flip_in_credits(channel: AnyChannel, bits: int, *, idle: bool = False) -> Flip:
    """Invert bits of the credit word, on a channel that the agent receives."""
    return Flip(bits << channel.credit_lsb, CREDIT_VLD << channel.credit_lsb, idle)
