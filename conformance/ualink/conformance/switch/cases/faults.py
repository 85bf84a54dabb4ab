"""Poison, and faults at a Switch's ports and in its core (3.1.4)."""

from ualink.binding import Role
from ualink.conformance.case import case
from ualink.conformance.switch.bench import SwitchBench
from ualink.conformance.upli.faults import flip_in_beat
from ualink.protocol.switch import SwitchPort
from ualink.protocol.upli import ORIG_DATA, RD_RSP, REQ, WR_RSP, Request
from ualink.protocol.upli.signals import AnyChannel

_SWITCH = [Role.SWITCH_CORE]
_A, _B = SwitchPort(0), SwitchPort(1)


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
    for channel, field, bits in (
        (ORIG_DATA, "data", 512),
        (ORIG_DATA, "enables", 64),
        (RD_RSP, "data", 512),
    ):
        await bench.reset()
        agent = bench.ingress[0] if channel is ORIG_DATA else bench.egress[0]
        for beat in range(bench.max_beats):
            agent.driver.tamper = flip_in_beat(
                channel, field, bit=bench.random.randrange(bits), skip=beat
            )
            await bench.attempt(agent, write=channel is ORIG_DATA, beats=bench.max_beats)
            await bench.drain()
        if bench.has_hook("status"):
            flags = await bench.status(agent)
            expected = f"a report of the Data Error on {channel.name}"
            bench.expect(
                "RAS.data-error-reported",
                "data_error" in flags,
                expected,
                f"status {sorted(flags)}",
            )
        else:
            bench.not_applicable("the design's hooks have no status", "RAS.data-error-reported")


@case(roles=_SWITCH, rules=["RAS.control-protected"])
async def flipped_control_bits(bench: SwitchBench) -> None:
    """Flip a bit of a protected field. Nothing so altered may come out."""
    bench.misbehave()
    fields: dict[AnyChannel, tuple[str, ...]] = {
        REQ: ("tag", "addr", "src", "attr"),
        WR_RSP: ("tag", "status"),
        RD_RSP: ("tag", "status"),
    }
    for channel, names in fields.items():
        for name in names:
            await bench.reset()
            agent = bench.ingress[0] if channel is REQ else bench.egress[0]
            bit = bench.random.randrange(2 * (name == "addr"), channel.layout.fields[name].bits)
            agent.driver.tamper = flip_in_beat(channel, name, bit=bit)
            await bench.attempt(agent, write=channel is WR_RSP)
            await bench.quiet(100)


async def _write_with_core_fault(bench: SwitchBench, kind: str) -> list[Request]:
    """Returns what arrives of a one-beat write from the first station to the second."""
    await bench.reset()
    bench.scoreboard.fault_in_core = True
    if kind != "data":
        bench.expect_drop_mode(bench.egress[_B.station])
    await bench.call_hook("inject_core_fault", _A.station, kind)
    return await _arrivals_of(bench, bench.write())


async def _arrivals_of(bench: SwitchBench, request: Request) -> list[Request]:
    already = len(bench.arrivals)
    await bench.send([(_A, _B, request)])
    await bench.quiet(200)
    return bench.arrivals[already:]


@case(roles=_SWITCH, rules=["RAS.core-data-error-poisons"])
async def data_fault_in_the_core(bench: SwitchBench) -> None:
    """A fault that is surely in a beat's data."""
    rule = "RAS.core-data-error-poisons"
    await bench.require_hooks("inject_core_fault")
    await bench.reset()
    await bench.complete([(_A, _B, bench.write())])
    with bench.probing(rule, "a data fault in the core"):
        arrived = await _write_with_core_fault(bench, "data")
        poisoned = bool(arrived) and arrived[0].data[0].poisoned
        bench.expect(
            rule, poisoned, "the beat, poisoned", "it is not marked" if arrived else "it was lost"
        )
        await bench.drain()


@case(
    roles=_SWITCH,
    rules=[
        "RAS.core-control-error-drop-mode",
        "RAS.core-control-error-needs-reset",
        "RAS.core-unlocated-error-is-control",
    ],
)
async def control_fault_in_the_core(bench: SwitchBench) -> None:
    """A fault in control fields, and one that may be in either. Only a reset ends what follows."""
    await bench.require_hooks("inject_core_fault")
    await bench.reset()
    await bench.complete([(_A, _B, bench.write())])
    for kind, rule in (
        ("control", "RAS.core-control-error-drop-mode"),
        ("unlocated", "RAS.core-unlocated-error-is-control"),
    ):
        with bench.probing(rule, f"a core fault of kind {kind}"):
            arrived = await _write_with_core_fault(bench, kind)
            bench.expect(
                rule, not arrived, "the faulty Request suppressed", "it was delivered", arrived
            )
            arrived = await _arrivals_of(bench, bench.write())
            bench.expect(
                rule, not arrived, "later Requests suppressed too", "one was delivered", arrived
            )
    if bench.has_hook("recover"):
        await bench.call_hook("recover")
    arrived = await _arrivals_of(bench, bench.write())
    expected = "no traffic until a full reset"
    bench.expect("RAS.core-control-error-needs-reset", not arrived, expected, "it resumed", arrived)
    await bench.reset()
    await bench.complete([(_A, _B, bench.write())])
