"""Poison, and faults at a Switch's ports (3.1.4)."""

from dataclasses import dataclass

from ualink.binding import Role
from ualink.conformance.case import case
from ualink.conformance.switch.bench import SwitchBench
from ualink.conformance.upli.faults import Flip, flip_in_beat
from ualink.protocol.switch import SwitchPort
from ualink.protocol.upli import ORIG_DATA, RD_RSP, REQ, WR_RSP
from ualink.protocol.upli.signals import AnyChannel

_SWITCH = [Role.SWITCH_CORE]
_A, _B = SwitchPort(0), SwitchPort(1)
_TRIES = 12
"""For a beat with the wanted parity, which every other one has."""


@case(roles=_SWITCH, rules=["RAS.poison-reaches-consumer", "RAS.poison-per-beat"], tour=True)
async def poison_crosses(bench: SwitchBench) -> None:
    """Beats that are already poisoned, at each place in writes and in Read Responses."""
    await bench.reset()
    bench.device.poison_chance = 0.3
    for offset in [*range(bench.max_beats)] * 3:
        write = bench.write(bench.max_beats)
        write.data[offset] = write.data[offset]._replace(poisoned=True)
        await bench.send([(_A, _B, write), (_B, _A, bench.read(4))])
    await bench.drain()


@case(
    roles=_SWITCH,
    rules=[
        "RAS.origdata-parity-poisons",
        "RAS.byte-enable-parity-poisons",
        "RAS.rdrsp-parity-poisons",
        "RAS.poison-parity-regenerated",
        "RAS.data-error-reported",
    ],
)
async def bad_parity_becomes_poison(bench: SwitchBench) -> None:
    """Flip a bit of the data or of the enables, in each beat of a burst in turn."""
    await bench.require(not bench.design.escalates_data_errors, "the design escalates Data Errors")
    bench.misbehave()
    rule, random = "RAS.data-error-reported", bench.random
    if not bench.has_hook("status"):
        bench.not_applicable("the design's hooks have no status", rule)
    await bench.reset()
    await bench.exercise(10)
    await bench.expect_no_flag(rule, "data_error")
    places: list[tuple[AnyChannel, str]] = [(ORIG_DATA, "data"), (ORIG_DATA, "enables")]
    places += [(RD_RSP, "data")] * 2
    # Each at another station, whose flag no earlier one has set.
    for turn, (channel, field) in enumerate(places):
        fields = channel.layout.fields
        agent = bench.sender(channel, station := turn % bench.design.stations)
        if not bench.has(agent, fields[f"{field}_parity"].spec_name):
            continue
        await bench.reset()
        for number in range(2 * bench.max_beats):
            beat, is_odd = divmod(number, 2)
            at, peer = SwitchPort(station), bench.ports_of(station + 1)[0]
            at, to, request = bench.flow_through(channel, at, peer, bench.max_beats)
            if field == "enables" and is_odd:  # So that the parity bit has each value.
                request.data = [b._replace(enables=b.enables ^ 2) for b in request.data]
            bit = random.randrange(fields[field].bits)
            agent.transmitter.tamper = flip_in_beat(channel, field, bit=bit, skip=beat)
            await bench.complete([(at, to, request)])
        if bench.has_hook("status"):
            flags = await bench.flags(station)
            expected = f"a report of the Data Error on {channel.name} at station {station}"
            bench.expect(rule, "data_error" in flags, expected, f"status {sorted(flags)}")


@dataclass
class _FlipWithParity:
    """Strikes the first beat in which a parity bit has this value."""

    flip: Flip
    parity_pin: int
    value: int

    def __call__(self, pins: int) -> int:
        return self.flip(pins) if pins >> self.parity_pin & 1 == self.value else pins


@case(roles=_SWITCH, rules=["RAS.control-protected"])
async def flipped_control_bits(bench: SwitchBench) -> None:
    """Flip a bit of a protected field, at any port. Nothing so altered may come out."""
    bench.misbehave()
    random = bench.random
    fields: dict[AnyChannel, tuple[str, ...]] = {
        REQ: ("tag", "src", "attr", "addr", "addr"),
        ORIG_DATA: ("offset", "last"),
        WR_RSP: ("tag", "status"),
        RD_RSP: ("tag", "status"),
    }
    for turn, (channel, name) in enumerate((c, n) for c, names in fields.items() for n in names):
        agent = bench.sender(channel, station := turn % bench.design.stations)
        parity = channel.layout.fields["addr_parity" if name == "addr" else "parity"]
        if not all(bench.has(agent, f.spec_name) for f in (parity, channel.layout.fields[name])):
            continue
        await bench.reset(ports=random.choice(bench.design.port_counts))
        if not turn:
            await bench.expect_no_flag("RAS.control-error-reported", "control_error")
        bit = random.randrange(2 * (name == "addr"), channel.layout.fields[name].bits)
        flip = flip_in_beat(channel, name, bit=bit)
        agent.transmitter.tamper = _FlipWithParity(flip, channel.lsb + parity.lsb, turn % 2)
        at, peer = (random.choice(bench.ports_of(station + n)) for n in range(2))
        for _ in range(_TRIES):
            beats = min(bench.max_beats, 2) if channel is ORIG_DATA else 1
            (sent,) = await bench.send([bench.flow_through(channel, at, peer, beats)])
            await bench.until(lambda flip=flip, sent=sent: flip.struck or sent.response)  # type: ignore[misc]
            if flip.struck:
                break
        bench.expect_drop_mode(agent)
        await bench.quiet(100)
        if flip.struck and bench.has_hook("status"):
            flags = await bench.flags(station)
            expected = f"the flag control_error for a flipped bit in {channel.name} at {at}"
            actual = f"status {sorted(flags)}"
            bench.expect("RAS.control-error-reported", "control_error" in flags, expected, actual)
