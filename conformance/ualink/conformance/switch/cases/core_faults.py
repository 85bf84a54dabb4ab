"""Faults inside a Switch's core, which the hook `inject_core_fault` provokes (3.1.4)."""

from dataclasses import replace

from ualink.binding import Role
from ualink.conformance.case import case
from ualink.conformance.switch.bench import SwitchBench
from ualink.protocol.switch import SwitchPort
from ualink.protocol.upli import ORIG_DATA, Request, Side
from ualink.protocol.upli.encodings import BEAT_BYTES, REGION_BYTES
from ualink.protocol.upli.signals import VLD

_SWITCH = [Role.SWITCH_CORE]
_A, _B = SwitchPort(0), SwitchPort(1)
_WORDS = 0, 1, (1 << 64) - 1, (1 << 64) - 2
"""Whichever bit a fault flips, it and its parity bit have each value in one of these."""


async def _plain_write(bench: SwitchBench) -> int:
    """A write without a fault. Returns how many quiet cycles mean that a later one is lost."""
    await bench.reset()
    started = bench.clocking.cycle
    await bench.complete([(_A, _B, bench.write())])
    return 200 + 4 * (bench.clocking.cycle - started)


async def _arm(bench: SwitchBench, kind: str) -> None:
    bench.scoreboard.fault_in_core = True
    if kind != "data":
        bench.expect_drop_mode(bench.egress[_B.station])
    await bench.call_hook("inject_core_fault", _A.station, kind)


async def _arrivals_of(bench: SwitchBench, write: Request, patience: int) -> list[Request]:
    """What arrives of a write from the first station to the second."""
    already = len(bench.arrivals)
    await bench.send([(_A, _B, write)])
    await bench.within(lambda: bench.arrivals[already:], patience)
    return bench.arrivals[already:]


async def expect_flagged(
    bench: SwitchBench, rule: str, flag: str, cause: str = "a fault in the core"
) -> None:
    if bench.has_hook("status"):
        expected = f"the flag {flag} for {cause}, at any station"
        bench.expect(rule, await bench.stations_with(flag), expected, "none has it")


@case(roles=_SWITCH, rules=["RAS.core-data-error-poisons"])
async def data_fault_in_the_core(bench: SwitchBench) -> None:
    """A fault that is surely in a beat's data. It costs that beat alone."""
    rule = "RAS.core-data-error-poisons"
    await bench.require_hooks("inject_core_fault")
    await bench.require(not bench.design.escalates_data_errors, "the design escalates Data Errors")
    patience = await _plain_write(bench)
    with bench.probing(rule, "a data fault in the core"):
        for word in _WORDS:
            await _arm(bench, "data")
            await bench.complete([(_A, _B, bench.read())])  # The fault is to wait for a write.
            write = Request.write(bench.region(), word.to_bytes(8, "little") * (BEAT_BYTES // 8))
            arrived = await _arrivals_of(bench, write, patience)
            poisoned = bool(arrived) and arrived[0].data[0].poisoned
            actual = "it is not marked" if arrived else "it was lost"
            bench.expect(rule, poisoned, "the beat, poisoned", actual)
            await bench.drain()
            bench.scoreboard.fault_in_core = False
            await bench.complete(bench.mixed(_A, _B, 2))
    await expect_flagged(bench, "RAS.data-error-reported", "data_error")


async def _expect_no_tail(bench: SwitchBench, patience: int) -> None:
    """A burst that has begun to leave may finish, but one whose first beat was dropped may not."""
    half, offset = bench.egress[_B.station].config.bus[Side.ORIGINATOR], None

    def has_left() -> bool:
        nonlocal offset
        if offset is None and (word := half.pins >> ORIG_DATA.lsb) & VLD:
            offset = ORIG_DATA.decode(word).offset
        return offset is not None

    await bench.send([(_A, _B, bench.write(bench.max_beats))])
    await bench.within(has_left, patience)
    expected = "no OrigData beat after one that was suppressed"
    bench.expect("RAS.core-control-error-drop-mode", not offset, expected, f"beat {offset} left")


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

    async def expect_no_delivery(rule: str, expected: str, write: Request) -> None:
        arrived = await _arrivals_of(bench, write, patience)
        bench.expect(rule, not arrived, expected, "a Request was delivered", arrived)

    # With the same IDs, the two faulty Requests differ in both of their parity bits.
    seed, write = bench.random.getrandbits(32), bench.write()
    for kind, rule, victim in (
        ("control", "RAS.core-control-error-drop-mode", replace(write, tag=0x100)),
        (
            "unlocated",
            "RAS.core-unlocated-error-is-control",
            replace(write, tag=0x101, addr=write.addr ^ REGION_BYTES),
        ),
    ):
        with bench.probing(rule, f"a core fault of kind {kind}"):
            await bench.reset(seed=seed)
            await _arm(bench, kind)
            await expect_no_delivery(rule, "the faulty Request suppressed", victim)
            later = "the Requests after a faulty one suppressed too"
            await expect_no_delivery(rule, later, bench.write())
        await expect_flagged(bench, "RAS.control-error-reported", "control_error")
        await expect_flagged(bench, "SW.config-drop-mode-visible", "drop_mode")
        if bench.has_hook("recover"):
            await bench.call_hook("recover")
        expected = "no traffic after a core fault until a full reset"
        await expect_no_delivery("RAS.core-control-error-needs-reset", expected, bench.write())
    await bench.reset()
    await _arm(bench, "control")
    await _expect_no_tail(bench, patience)
    await _plain_write(bench)
