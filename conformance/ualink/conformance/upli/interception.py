"""Callbacks that corrupt, delay or drop the beats that an agent sends."""

import inspect
from collections import defaultdict, deque
from collections.abc import Callable, Sequence

from ualink.protocol import UsageError
from ualink.protocol.layout import Field
from ualink.protocol.upli import ORIG_DATA, RD_RSP, REQ, WR_RSP, Side
from ualink.protocol.upli.signals import VLD, AnyChannel
from ualink.protocol.upli.spelling import spelling

# A Request and its data must start together, so they wait together.
_QUEUES: dict[Side, list[tuple[AnyChannel, ...]]] = {
    Side.ORIGINATOR: [(REQ, ORIG_DATA)],
    Side.COMPLETER: [(WR_RSP,), (RD_RSP,)],
}


class OutgoingBeat:
    """A beat on its way to the design. Its signals go by the specification's names."""

    def __init__(self, channel: AnyChannel, word: int) -> None:
        self.channel = channel
        self._word = word
        self._cycles = 0
        self._dropped = False

    def __getitem__(self, signal: str) -> int:
        return self._field(signal).of(self._word)

    def __setitem__(self, signal: str, value: int) -> None:
        """Change a signal, and keep parity good."""
        field = self._field(signal)
        if not 0 <= value < 1 << field.bits:
            raise UsageError(f"{field.spec_name} has {field.bits} bits, too few for {value:#x}")
        if signal.lower().endswith("parity"):
            raise UsageError(f"{field.spec_name} follows from the other signals; flip it instead")
        errors = self._word ^ self.channel.with_parity(self._word)
        changed = self._word & ~field.mask | value << field.lsb
        self._word = self.channel.with_parity(changed) ^ errors

    def flip(self, signal: str, bit: int = 0) -> None:
        """Invert one wire, and leave parity as it was."""
        field = self._field(signal)
        if not 0 <= bit < field.bits:
            raise UsageError(f"{field.spec_name} has no bit {bit}")
        self._word ^= 1 << field.lsb + bit

    def delay(self, cycles: int) -> None:
        """Hold it and the beats behind it, for whole TDM rotations. In mid-burst that is a gap."""
        self._cycles += cycles

    def drop(self) -> None:
        """It is lost on the wire, and so is the credit that paid for it."""
        self._dropped = True

    def _field(self, signal: str) -> Field:
        fields = self.channel.layout.fields.values()
        for field in fields:
            if spelling(field.spec_name) == spelling(signal):
                return field
        known = ", ".join(field.spec_name for field in fields)
        raise UsageError(f"the {self.channel.title} has no {signal}; it has {known}")


BeatCallback = Callable[[OutgoingBeat], None]


class Interceptor:
    """Stands between a model and its pins, from one reset to the next."""

    def __init__(self, side: Side, ports: int, callbacks: Sequence[BeatCallback]) -> None:
        self._queues, self._ports, self._callbacks = _QUEUES[side], ports, callbacks
        self._held: dict[tuple[int, int], deque[tuple[int, int]]] = defaultdict(deque)
        """For each queue and TDM slot: the coming slots' beats, each with a mask of its pins."""

    @property
    def is_holding(self) -> bool:
        return bool(self._held) and any(self._held.values())

    def pass_on(self, pins: int, cycle: int) -> int:
        for number, channels in enumerate(self._queues):
            held = self._held[number, cycle % self._ports]
            busy = [channel for channel in channels if pins >> channel.lsb & VLD]
            words = mask = delay = 0
            for channel in busy:
                beat = OutgoingBeat(channel, pins >> channel.lsb & channel.word_mask)
                for callback in self._callbacks:
                    if inspect.iscoroutinefunction(callback):
                        raise UsageError("a callback takes no time, so it cannot be async")
                    callback(beat)
                words |= 0 if beat._dropped else beat._word << channel.lsb
                mask |= channel.word_mask << channel.lsb
                delay = max(delay, beat._cycles)
            if busy:
                held += [(0, 0)] * -(-delay // self._ports) + [(words, mask)]
            pins &= ~mask
            if held:
                words, mask = held.popleft()
                pins = pins & ~mask | words
        return pins
