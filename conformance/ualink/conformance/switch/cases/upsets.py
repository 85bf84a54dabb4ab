"""Bits that flip while a beat waits in a Switch's core, by the hook `upset_core` (3.1.1, 3.1.4)."""

from collections.abc import AsyncIterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import product

from ualink.binding import Role
from ualink.conformance.case import case
from ualink.conformance.switch.bench import SwitchBench
from ualink.conformance.switch.cases.core_faults import expect_flagged
from ualink.conformance.switch.routing import Flow
from ualink.protocol.switch import SwitchPort
from ualink.protocol.upli import ORIG_DATA, RD_RSP, REQ, WR_RSP, Request, Response, Side
from ualink.protocol.upli.encodings import BEAT_BYTES, REGION_BYTES
from ualink.protocol.upli.signals import VLD, AnyChannel

_SWITCH = [Role.SWITCH_CORE]
_Signals = Mapping[AnyChannel, Sequence[str]]
_CONTROL: _Signals = {
    REQ: ("ReqTag", "ReqAddr", "ReqAuthTag", "ReqRoute"),
    ORIG_DATA: ("OrigDataOffset",),
    RD_RSP: ("RdRspTag", "RdRspAuthTag", "RdRspRoute"),
    WR_RSP: ("WrRspTag", "WrRspAuthTag", "WrRspRoute"),
}
_DATA: _Signals = {ORIG_DATA: ("OrigData", "OrigDataByteEn"), RD_RSP: ("RdRspData",)}
_VALID: _Signals = {each: (f"{each.name}Vld", f"{each.name}VldParity") for each in _CONTROL}


@dataclass
class Victim:
    """A lone beat from one station to the next. An `odd` one has each of its parities inverted."""

    bench: SwitchBench
    channel: AnyChannel
    odd: int = 0
    station: int = 0
    signal: str = ""
    patience: int = 0
    """So many quiet cycles mean that it will not leave."""

    @property
    def _ends(self) -> tuple[SwitchPort, SwitchPort]:
        return SwitchPort(self.station), self.bench.ports_of(self.station + 1)[0]

    @property
    def _data(self) -> bytes:
        return self.odd.to_bytes(8, "little") * (BEAT_BYTES // 8)

    def flow(self) -> Flow:
        addr, vcs = self.odd * REGION_BYTES, self.bench.vcs
        request = Request.write(addr, self._data[: -1 - self.odd])
        if self.channel is RD_RSP:
            request = Request.read(addr, BEAT_BYTES)
        request.vc, request.auth_tag = vcs[self.odd % len(vcs)], 2 + self.odd
        at, to = self._ends
        return (at, to, request) if self.channel.sender is Side.ORIGINATOR else (to, at, request)

    def _answer(self, request: Request) -> Response:
        response, data = self.bench.device(request), int.from_bytes(self._data, "little")
        beats = [beat._replace(data=data) for beat in response.data]
        return replace(response, auth_tag=2 + self.odd, data=beats)

    async def strand(self, seed: int) -> None:
        """From reset until the beat waits in the core, for its receiver's CreditInitDone."""
        bench, (at, to) = self.bench, self._ends
        for agent in bench.agents:
            agent.config.interface = replace(agent.config.interface, authenticating=True)
        bench.answer, bench.routes_after_reset = self._answer, False
        await bench.reset(connect=False, seed=seed)
        self.receiver = bench.receiver(self.channel, to.station)
        self.receiver.model.returners[self.channel].init_done_withheld = 1
        for here, there in ((at, to), (to, at)):
            await bench.set_route(here.station, bench.ids[there], there)
        await bench.connect()
        await bench.send([self.flow()])
        sender = bench.sender(self.channel, at.station)
        await bench.until(
            lambda: (sender.side is Side.ORIGINATOR or bench.arrivals) and not sender.model.unsent
        )
        await bench.quiet(self.patience // 4)

    async def leaves(self) -> int | None:
        """Open the way. Returns the word of the first beat to leave on the channel, if one does."""
        channel = self.channel
        self.receiver.model.returners[channel].init_done_withheld = 0
        half = self.receiver.config.bus[channel.sender]
        has_left = await self.bench.within(lambda: half.pins >> channel.lsb & VLD, self.patience)
        return half.pins >> channel.lsb & channel.word_mask if has_left else None

    def expect_drop_mode(self) -> None:
        self.bench.expect_drop_mode(self.receiver)


async def _upsets(bench: SwitchBench, signals: _Signals) -> AsyncIterator[Victim]:
    """Each victim, just after the upset. A check may miss an error for one value of its parity."""
    await bench.require_hooks("upset_core")
    seed, control = bench.random.getrandbits(32), Victim(bench, RD_RSP, patience=64)
    started = bench.clocking.cycle
    await control.strand(seed)
    await control.leaves()
    await bench.drain()
    patience, any_upset = 32 + bench.clocking.cycle - started, False
    places = [(channel, signal) for channel, names in signals.items() for signal in names]
    for (turn, (channel, signal)), odd in product(enumerate(places), range(2)):
        victim = Victim(bench, channel, odd, turn % bench.design.stations, signal, patience)
        if bench.has(bench.sender(channel, victim.station), signal):
            await victim.strand(seed)
            if await bench.call_hook("upset_core", victim.station, signal):
                any_upset = True
                yield victim
            else:
                await victim.leaves()
    await bench.require(any_upset, "the hook upset_core declines these signals")


@case(roles=_SWITCH, rules=["RAS.core-control-error-drop-mode"])
async def control_bits_flip_in_the_core(bench: SwitchBench) -> None:
    """On each channel, a stored control bit flips. Neither its beat nor the next may leave."""
    rule = "RAS.core-control-error-drop-mode"
    async for victim in _upsets(bench, _CONTROL):
        what = f"a flipped bit of {victim.signal} in the core"
        victim.expect_drop_mode()
        with bench.probing(rule, what):
            has_left = await victim.leaves() is not None
            bench.expect(rule, not has_left, f"no beat with {what}", "it left")
            # With its route in doubt, nothing says at which station Drop Mode must begin.
            if victim.odd and not victim.signal.endswith("Route"):
                await bench.send([victim.flow()])
                has_left = await victim.leaves() is not None
                bench.expect(rule, not has_left, f"no beat after one with {what}", "one left")
        await expect_flagged(bench, "RAS.control-error-reported", "control_error", what)


@case(roles=_SWITCH, rules=["RAS.core-data-error-poisons"])
async def data_bits_flip_in_the_core(bench: SwitchBench) -> None:
    """A stored bit of write data, of byte enables or of read data flips. Its beat is poisoned."""
    rule = "RAS.core-data-error-poisons"
    await bench.require(not bench.design.escalates_data_errors, "the design escalates Data Errors")
    async for victim in _upsets(bench, _DATA):
        what = f"a flipped bit of {victim.signal} in the core"
        bench.scoreboard.fault_in_core = True
        with bench.probing(rule, what):
            word = await victim.leaves()
            poisoned = word is not None and victim.channel.layout.fields["poisoned"].of(word)
            actual = "it was lost" if word is None else "it is not marked"
            bench.expect(rule, poisoned, f"the beat with {what}, poisoned", actual)
            await bench.drain()
            bench.scoreboard.fault_in_core = False
            await bench.complete([victim.flow()])
        await expect_flagged(bench, "RAS.data-error-reported", "data_error", what)


@case(roles=_SWITCH, rules=["RAS.core-control-error-drop-mode"])
async def valid_bits_flip_in_the_core(bench: SwitchBench) -> None:
    """A stored Vld or its parity flips. The core makes both afresh, or reports a Control Error."""
    rule = "RAS.core-control-error-drop-mode"
    await bench.require_hooks("status")
    async for victim in _upsets(bench, _VALID):
        what = f"a flipped bit of {victim.signal} in the core"
        victim.expect_drop_mode()
        with bench.probing(rule, what):
            word = await victim.leaves()
            if word is None:
                is_reported = await bench.stations_with("control_error")
                expected = f"the beat with {what}, or a Control Error"
                bench.expect(rule, is_reported, expected, "it was lost, and no flag says so")
            elif bench.has(victim.receiver, f"{victim.channel.name}VldParity"):
                is_sound = victim.channel.layout.fields["vld_parity"].of(word)
                bench.expect(rule, is_sound, f"no beat with {what}", "it left with bad parity")
