"""What an Originator's flags say, and what a reset leaves of its state (3.1.4, 4.1)."""

from dataclasses import replace
from itertools import product

from ualink.binding.description import Role
from ualink.conformance.case import case
from ualink.conformance.upli.bench import PLAIN
from ualink.conformance.upli.cases.scenes import expect_same_after_resets
from ualink.conformance.upli.credit_words import credits_returned_by
from ualink.conformance.upli.drop_mode import expect_flags
from ualink.conformance.upli.faults import flip_in_beat
from ualink.conformance.upli.originator_bench import OriginatorBench
from ualink.protocol.upli import ORIG_DATA, RD_RSP, REQ, Side
from ualink.protocol.upli.encodings import BEAT_BYTES
from ualink.protocol.upli.signals import INIT_DONE_LSB, VLD

_ORIGINATOR = [Role.ORIGINATOR]
_REPORT_RULE, _RESET_RULE = "RAS.control-error-reported", "CONN.reset-forgets-state"


@case(roles=_ORIGINATOR, rules=[_REPORT_RULE])
async def originator_flags_follow_their_causes(bench: OriginatorBench) -> None:
    """Raise each flag that the design claims to be exact, and clear it in each way."""
    await bench.require(bench.design.exact_flags, "the description has no exact_flags")
    await bench.require_hooks("status")
    await bench.reset(replace(PLAIN, idle_chance=0.5, junk_fields=True))
    await bench.exercise(10)
    await expect_flags(bench, set(), "after legal traffic")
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
        await expect_flags(bench, due, f"after a wrong {signal}")
        if recovers and bench.has_hook("recover"):
            await bench.call_hook("recover")
            await expect_flags(bench, set(), "after the hook recover")
        await bench.reset()
        await expect_flags(bench, set(), "after a reset", _RESET_RULE)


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


@case(roles=_ORIGINATOR, rules=["UPLI.credit-no-beat-before-init-done"])
async def bursts_wait_for_init_done(bench: OriginatorBench) -> None:
    """A write of each length has all that it needs but OrigDataCreditInitDone."""
    for beats in range(1, 5):
        await bench.reset(connect=False)
        returner = bench.agent.model.returners[ORIG_DATA]
        returner.init_done_withheld = 0b1111
        await bench.connect()
        await bench.issue([bench.transfer(write=True, size=beats * BEAT_BYTES)])
        await bench.quiet(48)
        returner.init_done_withheld = 0
        await bench.drain()


def _sent_now(bench: OriginatorBench) -> list[str]:
    pins, sent = bench.agent.config.bus[Side.ORIGINATOR].pins, []
    if (word := pins >> REQ.lsb) & VLD:
        sent.append(str(REQ.decode(word & REQ.word_mask)))
    return sent + credits_returned_by(Side.ORIGINATOR, pins)


@case(roles=_ORIGINATOR, rules=[_RESET_RULE])
async def same_requests_after_every_reset(bench: OriginatorBench) -> None:
    """Repeat one run, after other traffic that a reset has cut short at different moments."""
    await expect_same_after_resets(
        bench,
        lambda: _sent_now(bench),
        PLAIN,
        cut_count=20,
        cut_after=range(40, 44),
        count=12,
        cycles=64,
    )
