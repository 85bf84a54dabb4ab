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
        agent = bench.ingress[0] if channel is ORIG_DATA else bench.egress[0]
        if not bench.has(agent, channel.layout.fields[f"{field}_parity"].spec_name):
            continue
        await bench.reset()
        for beat in range(bench.max_beats):
            agent.transmitter.tamper = flip_in_beat(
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
            agent = bench.ingress[0] if channel is REQ else bench.egress[0]
            parity = channel.layout.fields["addr_parity" if name == "addr" else "parity"]
            if not bench.has(agent, parity.spec_name):
                continue
            await bench.reset()
            bit = bench.random.randrange(2 * (name == "addr"), channel.layout.fields[name].bits)
            agent.transmitter.tamper = flip_in_beat(channel, name, bit=bit)
            await bench.attempt(agent, write=channel is WR_RSP)
            await bench.quiet(100)


async def _plain_write(bench: SwitchBench) -> int:
    """A write without a fault. Returns how many quiet cycles mean that a later one is lost."""
    await bench.reset()
    started = bench.clocking.cycle
    await bench.complete([(_A, _B, bench.write())])
    return 200 + 4 * (bench.clocking.cycle - started)


async def _arm_core_fault(bench: SwitchBench, kind: str) -> None:
    await bench.reset()
    bench.scoreboard.fault_in_core = True
    if kind != "data":
        bench.expect_drop_mode(bench.egress[_B.station])
    await bench.call_hook("inject_core_fault", _A.station, kind)


async def _arrivals_of_a_write(bench: SwitchBench, patience: int) -> list[Request]:
    """What arrives of a one-beat write from the first station to the second."""
    already = len(bench.arrivals)
    await bench.send([(_A, _B, bench.write())])
    await bench.quiet(patience)
    return bench.arrivals[already:]


@case(roles=_SWITCH, rules=["RAS.core-data-error-poisons"])
async def data_fault_in_the_core(bench: SwitchBench) -> None:
    """A fault that is surely in a beat's data."""
    rule = "RAS.core-data-error-poisons"
    await bench.require_hooks("inject_core_fault")
    await bench.require(not bench.design.escalates_data_errors, "the design escalates Data Errors")
    patience = await _plain_write(bench)
    with bench.probing(rule, "a data fault in the core"):
        await _arm_core_fault(bench, "data")
        arrived = await _arrivals_of_a_write(bench, patience)
        poisoned = bool(arrived) and arrived[0].data[0].poisoned
        bench.expect(
            rule, poisoned, "the beat, poisoned", "it is not marked" if arrived else "it was lost"
        )
        await bench.drain()
    if bench.has_hook("status"):
        flags = {flag for agent in bench.ingress for flag in await bench.status(agent)}
        expected = "a report of the core's Data Error, at any station"
        bench.expect(
            "RAS.data-error-reported", "data_error" in flags, expected, f"status {sorted(flags)}"
        )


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
    patience = await _plain_write(bench)

    async def expect_no_delivery(rule: str, expected: str) -> None:
        arrived = await _arrivals_of_a_write(bench, patience)
        bench.expect(rule, not arrived, expected, "a Request was delivered", arrived)

    for kind, rule in (
        ("control", "RAS.core-control-error-drop-mode"),
        ("unlocated", "RAS.core-unlocated-error-is-control"),
    ):
        with bench.probing(rule, f"a core fault of kind {kind}"):
            await _arm_core_fault(bench, kind)
            await expect_no_delivery(rule, "the faulty Request suppressed")
            await expect_no_delivery(rule, "the Requests after a faulty one suppressed too")
        if bench.has_hook("recover"):
            await bench.call_hook("recover")
        await expect_no_delivery(
            "RAS.core-control-error-needs-reset", "no traffic after a core fault until a full reset"
        )
    await _plain_write(bench)
