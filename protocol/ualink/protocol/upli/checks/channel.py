"""What holds for a beat on any channel: connection, parity, port, TDM slot and credit."""

from typing import Generic, TypeVar

from ualink.protocol.upli.checks.bins import count_beat
from ualink.protocol.upli.checks.connection import HandshakeChecker
from ualink.protocol.upli.checks.context import Context
from ualink.protocol.upli.checks.credits import CreditChecker
from ualink.protocol.upli.checks.events import ControlError, Damage
from ualink.protocol.upli.signals import ORIG_DATA, POOL, PORT_LSB, VC_LSB, VLD, VLD_GROUP, Channel

_Beat = TypeVar("_Beat")

_PARITY_RULES = {
    "ReqParity": "UPLI.parity-req-fields",
    "ReqAddrParity": "UPLI.parity-req-addr",
    "OrigDataFieldsParity": "UPLI.parity-origdata-fields",
    "OrigDataByteEnParity": "UPLI.parity-origdata-enables",
    "WrRspParity": "UPLI.parity-wrrsp-fields",
    "RdRspParity": "UPLI.parity-rdrsp-fields",
}
_INTACT = Damage.NONE


class Rotation:
    """Which port owns which cycle. The first beat after reset fixes it (2.5)."""

    def __init__(self) -> None:
        self.offset: int | None = None


class ChannelChecker(Generic[_Beat]):
    def __init__(
        self,
        context: Context,
        channel: Channel[_Beat],
        handshake: HandshakeChecker,
        rotation: Rotation,
    ) -> None:
        self._context = context
        self._channel = channel
        self._handshake = handshake
        self._rotation = rotation
        self._ports = context.config.ports
        self._judge = context.judge(channel.sender, channel)
        name = channel.name.lower()
        self._tdm_rule = f"UPLI.tdm-{name}-phase"
        self._idle_auth_rule = f"UPLI.{name}-authtag-zero-idle"
        self._data_parity_rule = f"UPLI.parity-{name}-data"
        self._parity_bits = [
            (bit.group, _PARITY_RULES[bit.field.spec_name], bit) for bit in channel.parity_bits
        ]
        self._check_idle = self._judge.once(self._check_idle_auth_tag)
        self.credits = CreditChecker(context, channel, handshake)
        self.damage = _INTACT
        """Of the latest beat."""
        self.paid = True
        """Whether the latest beat had a credit."""

    def observe(self, word: int) -> _Beat | None:
        """The cycle's beat, unless there is none that a receiver could use."""
        context, channel, check = self._context, self._channel, self._judge.check
        if not word & VLD_GROUP:
            self._check_idle(word & channel.auth_tag_mask)
            return None
        port = word >> PORT_LSB & 3
        context.port = port if word & VLD else None
        intact = word & VLD_GROUP == VLD_GROUP
        if fail := check("UPLI.parity-valid", intact):
            fail(f"{channel.name}VldParity = {word & VLD}", f"{1 - (word & VLD)}")
        self.damage = _INTACT
        for group, rule, bit in self._parity_bits if word & VLD else ():
            if fail := check(rule, not (word & group).bit_count() & 1):
                value = bit.field.of(word)
                fail(f"{bit.field.spec_name} = {1 - value}", f"{value}")
                if bit.guards_control:
                    intact = False
                else:
                    self.damage = Damage.ENABLES
        if not intact:
            self._control_error(word)
            return None
        if channel.has_data:
            wrong = channel.data_parity_errors(word)
            if fail := check(self._data_parity_rule, not wrong):
                field = channel.layout.fields["data_parity"]
                value = field.of(word)
                fail(f"{field.spec_name} = {value ^ wrong:#010b}", f"{value:#010b}")
                self.damage |= Damage.DATA
        if fail := check("CONN.beats-need-all-four", self._handshake.complete):
            fail("no beat until all four handshake signals are high", "a valid beat")
        if fail := check("UPLI.port-id-in-range", port < self._ports):
            fail(f"a PortID below {self._ports}", f"PortID {port}")
            return None
        if self._ports > 1:
            self._check_slot(port)
        self.paid = self.credits.charge(port, word >> VC_LSB & 3, 1 if word & POOL else 0)
        beat = channel.decode(word)
        if (hits := self._judge.bins) is not None:
            count_beat(hits, channel, self._ports, port, beat)
        return beat

    def _check_idle_auth_tag(self, bits: int) -> None:
        channel = self._channel
        if channel.auth_tag_mask and (fail := self._judge.check(self._idle_auth_rule, not bits)):
            self._context.port = None
            value = channel.layout.fields["auth_tag"].of(bits)
            fail(f"{channel.name}AuthTag 0 while there is no beat", f"{value:#x}")

    def _control_error(self, word: int) -> None:
        channel = self._channel
        self._context.lapsed = True
        self.credits.trusted = False
        beat = channel.decode(word) if word & VLD and channel is not ORIG_DATA else None
        error = ControlError(channel, channel.sender.peer, beat)  # type: ignore[arg-type]
        self._context.events.append(error)

    def _check_slot(self, port: int) -> None:
        cycle, rotation = self._context.cycle, self._rotation
        if rotation.offset is None:
            if self._channel is not ORIG_DATA:
                rotation.offset = (port - cycle) % self._ports
            return
        owner = (cycle + rotation.offset) % self._ports
        if fail := self._judge.check(self._tdm_rule, port == owner):
            fail(f"PortID {owner}, which owns this cycle", f"PortID {port}")
