"""What a Completer forgets at a recovery or a reset, and what its flags say (3.1.3, 4.1)."""

from dataclasses import replace
from itertools import product

from ualink.binding.description import Role
from ualink.conformance.case import case
from ualink.conformance.upli.backlog import Backlog
from ualink.conformance.upli.bench import LEAST_CREDIT, PLAIN
from ualink.conformance.upli.cases.scenes import MOST_PORTS, expect_same_after_resets
from ualink.conformance.upli.completer_bench import SCRATCH_BYTES, CompleterBench
from ualink.conformance.upli.credit_words import credits_returned_by
from ualink.conformance.upli.drop_mode import expect_flags, warm_up
from ualink.conformance.upli.faults import Rewrite, flip_in_beat
from ualink.protocol.upli import ORIG_DATA, REQ, Request, Side, Transaction
from ualink.protocol.upli.encodings import BEAT_BYTES, REGION_BYTES
from ualink.protocol.upli.signals import SENT_BY, VLD

_COMPLETER = [Role.COMPLETER]
_SCOPE_RULE, _RESET_RULE = "RAS.drop-mode-default-scope", "CONN.reset-forgets-state"
_REPORT_RULE = "RAS.control-error-reported"
_BACKLOG_BYTES = SCRATCH_BYTES // 2
"""What follows a recovery uses the other half, of which no dropped write has made a doubt."""


async def _control_error(bench: CompleterBench) -> None:
    """In an idle cycle, so that it costs no credit."""
    bench.agent.transmitter.tamper = fault = flip_in_beat(REQ, "vld_parity", idle=True)
    await bench.until(lambda: fault.struck)
    await bench.cycles(2)


async def _served(bench: CompleterBench, requests: list[Request]) -> list[Transaction]:
    """Drop Mode may lose credits, so a Request that cannot be paid for is no failure."""
    transactions = await bench.send(requests)
    await bench.within(lambda: all(each.response for each in transactions))
    for each in transactions:
        holds = each.response or each.sent_at is None
        expected = f"a Response to {each.request}, since the hook recover has returned"
        bench.expect("UPLI.rsp-for-every-request", holds, expected, "none", [each])
    return transactions


async def _expect_service(bench: CompleterBench) -> None:
    """A write and a read on each port. The scoreboard sees if left-over data takes their place."""
    size, ports = bench.max_beats * BEAT_BYTES, range(bench.ports[0])
    regions = [bench.scratch + _BACKLOG_BYTES + port * REGION_BYTES for port in ports]
    data = bench.random.randbytes
    await _served(bench, [Request.write(regions[p], data(size), port=p) for p in ports])
    await _served(bench, [Request.read(regions[p], size, port=p) for p in ports])


async def _recover_from_backlog(bench: CompleterBench, *, write: bool, at_once: bool) -> None:
    agent = bench.agent
    await bench.reset(LEAST_CREDIT, ports=bench.most_ports)
    patience = await warm_up(bench, agent, write=write)
    bench.withhold_credits([agent])
    backlog = Backlog(bench, [bench.random.randrange(bench.most_ports)], _BACKLOG_BYTES)
    make = backlog.write if write else backlog.read
    await backlog.fill(make)
    await bench.quiet(patience)
    await _control_error(bench)
    earlier = agent.checker.open_transactions
    # If it refunds what it discards, these keep its buffers full up to the recovery.
    late = await backlog.queue(make, 4)
    await bench.within(lambda: not agent.model.unsent, patience)
    agent.model.abandon(queued=True)
    await bench.until(lambda: not agent.model.unsent)
    await bench.cycles(2 if at_once else patience + 16 * len(earlier))
    # Work from before the error may still be on its way through, unless there was time to drop it.
    dropped = [t for t in agent.checker.open_transactions if not (at_once and t in earlier)]
    await bench.call_hook("recover")
    bench.withhold_credits([agent], 0)
    await _expect_service(bench)
    await bench.quiet(patience)
    for each in dropped:
        expected = f"no Response to {each.request}, which Drop Mode was to drop"
        bench.expect(_SCOPE_RULE, not each.response, expected, "one after the recovery", [each])
    if write:
        reads = await _served(bench, [Request.read(t.request.addr, REGION_BYTES) for t in late])
        stored = {beat.data for read in reads if read.response for beat in read.response.data}
        kept = [t for t in late if any(beat.data in stored for beat in t.request.data)]
        expected = "no effect of a write that came in Drop Mode"
        bench.expect(_SCOPE_RULE, not kept, expected, "its data is in memory", kept)


async def _recover_from_absent_port(bench: CompleterBench, port: int) -> None:
    """No buffer stands behind such a port, so nothing of its write may stay."""
    await bench.reset()
    patience = await warm_up(bench, bench.agent, write=True)
    bench.expect_drop_mode(bench.agent)
    request, data = (Rewrite(channel, {"port": port}) for channel in (REQ, ORIG_DATA))
    bench.agent.transmitter.tamper = lambda pins: data(request(pins))
    await bench.send([Request.write(bench.scratch, bytes(BEAT_BYTES), port=0)])
    await bench.quiet(patience)
    await bench.call_hook("recover")
    await _expect_service(bench)


@case(roles=_COMPLETER, rules=[_SCOPE_RULE])
async def recovery_with_full_buffers(bench: CompleterBench) -> None:
    """Recover straight after a Control Error, and long after. What was dropped must stay so."""
    design = bench.design
    await bench.require_hooks("recover")
    await bench.require(
        design.drop_mode_scope == "interface", "the design declares a narrower scope"
    )
    await bench.require(bench.has(bench.agent, "ReqVldParity"), "the design has no ReqVldParity")
    bench.misbehave()
    for write, at_once in product((False, True), repeat=2):
        await _recover_from_backlog(bench, write=write, at_once=at_once)
    if "UPLI.port-id-in-range" in design.detects and design.port_counts[0] < MOST_PORTS:
        port = bench.random.randrange(design.port_counts[0], MOST_PORTS)
        await _recover_from_absent_port(bench, port)


@case(roles=_COMPLETER, rules=[_REPORT_RULE])
async def flags_follow_their_causes(bench: CompleterBench) -> None:
    """Raise each flag that the design claims to be exact, and clear it in each way."""
    await bench.require(bench.design.exact_flags, "the description has no exact_flags")
    await bench.require_hooks("status")
    agent, stopped = bench.agent, {"control_error", "drop_mode"}
    await bench.reset(replace(PLAIN, idle_chance=0.5, junk_fields=True))
    patience = await warm_up(bench, agent, write=True)
    await bench.exercise(10)
    await expect_flags(bench, set(), "after legal traffic")
    bench.misbehave()
    causes = {"ReqVldParity": "", "OrigDataParity": "data", "OrigDataByteEnParity": "enables"}
    for (signal, field), recovers in product(causes.items(), (False, True)):
        if not bench.has(agent, signal) or (field and bench.design.escalates_data_errors):
            continue
        if field:
            agent.transmitter.tamper = flip_in_beat(ORIG_DATA, field)
            for _ in range(2):
                await bench.attempt(agent, write=True)
        else:
            await _control_error(bench)
        await bench.quiet(patience)
        await expect_flags(bench, {"data_error"} if field else stopped, f"after a wrong {signal}")
        if recovers and bench.has_hook("recover"):
            await bench.call_hook("recover")
            await expect_flags(bench, set(), "after the hook recover")
        await bench.reset()
        await expect_flags(bench, set(), "after a reset", _RESET_RULE)


def _sent_now(bench: CompleterBench) -> list[str]:
    """The design's beats and credits of this cycle, without what depends on its memory."""
    pins, sent = bench.agent.config.bus[Side.COMPLETER].pins, []
    for channel in SENT_BY[Side.COMPLETER]:
        if (word := pins >> channel.lsb) & VLD:
            port, tag = (channel.layout.fields[name].of(word) for name in ("port", "tag"))
            sent.append(f"{channel.name} for tag {tag:#05x} on port {port}")
    return sent + credits_returned_by(Side.COMPLETER, pins)


@case(roles=_COMPLETER, rules=[_RESET_RULE])
async def same_timing_after_every_reset(bench: CompleterBench) -> None:
    """Repeat one run, after other traffic that a reset has cut short at different moments."""
    await expect_same_after_resets(
        bench,
        lambda: _sent_now(bench),
        LEAST_CREDIT,
        cut_count=30,
        cut_after=range(60, 64),
        count=30,
        cycles=120,
    )
