"""What an Originator's flags say, and what a reset leaves of its state (3.1.4, 4.1)."""

from dataclasses import replace
from itertools import product

from ualink.binding.description import Role
from ualink.conformance.case import case
from ualink.conformance.upli.bench import PLAIN
from ualink.conformance.upli.faults import flip_in_beat
from ualink.conformance.upli.originator_bench import OriginatorBench
from ualink.protocol.upli import RD_RSP, Side
from ualink.protocol.upli.signals import INIT_DONE_LSB

_ORIGINATOR = [Role.ORIGINATOR]
_REPORT_RULE = "RAS.control-error-reported"


async def _expect_flags(bench: OriginatorBench, due: set[str], when: str, rule: str = "") -> None:
    flags = await bench.status(bench.agent)
    for flag in bench.design.exact_flags:
        bench.expect(
            rule or ("RAS.payload-protected" if flag == "data_error" else _REPORT_RULE),
            (flag in flags) == (flag in due),
            f"the flag {flag} {'high' if flag in due else 'low'} {when}, as exact_flags claims",
            f"the status hook gives {', '.join(sorted(flags)) or 'no flag'}",
        )


@case(roles=_ORIGINATOR, rules=[_REPORT_RULE])
async def originator_flags_follow_their_causes(bench: OriginatorBench) -> None:
    """Raise each flag that the design claims to be exact, and clear it in each way."""
    await bench.require(bench.design.exact_flags, "the description has no exact_flags")
    await bench.require_hooks("status")
    await bench.reset(replace(PLAIN, idle_chance=0.5, junk_fields=True))
    await bench.exercise(10)
    await _expect_flags(bench, set(), "after legal traffic")
    bench.misbehave()
    for in_data, recovers in product((False, True), repeat=2):
        signal = "RdRspDataParity" if in_data else "RdRspVldParity"
        if not bench.has(bench.agent, signal) or (in_data and bench.design.escalates_data_errors):
            continue
        fault = flip_in_beat(RD_RSP, "data" if in_data else "vld_parity", idle=not in_data)
        bench.agent.transmitter.tamper = fault
        if in_data:
            await bench.complete(bench.transfer(write=False, size=64) for _ in range(2))
        await bench.cycles(64)
        due = {"data_error"} if in_data else {"control_error", "drop_mode"}
        await _expect_flags(bench, due, f"after a wrong {signal}")
        if recovers and bench.has_hook("recover"):
            await bench.call_hook("recover")
            await _expect_flags(bench, set(), "after the hook recover")
        await bench.reset()
        await _expect_flags(bench, set(), "after a reset", "CONN.reset-forgets-state")


@case(roles=_ORIGINATOR, rules=["UPLI.credit-init-done-glitch-filtered"])
async def init_done_glitch_as_reset_ends(bench: OriginatorBench) -> None:
    """Pulse CreditInitDone in the first cycle after a reset. It was high before that reset."""
    ports, rule = bench.most_ports, "UPLI.credit-init-done-glitch-filtered"
    await bench.reset(ports=ports)
    await bench.exercise(8)
    bench.misbehave()
    with bench.probing(rule, "a pulse on CreditInitDone in the first cycle after a reset"):
        await bench.reset(ports=ports, connect=False)
        returners = bench.agent.model.returners
        # After a hook initialise that takes time, that cycle is past.
        if bench.clocking.in_reset:
            pulse = sum((1 << ports) - 1 << INIT_DONE_LSB + each.credit_lsb for each in returners)
            bench.agent.config.bus[Side.COMPLETER].drive(pulse)
        for returner in returners.values():
            returner.init_done_withheld = 0b1111
        await bench.connect()
        await bench.issue(bench.transfer(write=n >= 4 * ports, size=4) for n in range(8 * ports))
        await bench.quiet(40)
        for returner in returners.values():
            returner.init_done_withheld = 0
        await bench.drain()
