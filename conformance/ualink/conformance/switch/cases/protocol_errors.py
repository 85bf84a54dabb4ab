"""Protocol Errors that take a Switch's Responses, its ports or its buffers to commit (3.1.2)."""

from collections.abc import Callable
from dataclasses import replace

from ualink.binding import Role
from ualink.conformance.case import case
from ualink.conformance.switch.bench import SwitchBench
from ualink.conformance.upli.bench import LEAST_CREDIT
from ualink.conformance.upli.cases.scenes import MOST_PORTS, expect_detected
from ualink.conformance.upli.drop_mode import ECHOES, warm_up
from ualink.conformance.upli.faults import Rewrite
from ualink.protocol.switch import SwitchPort
from ualink.protocol.upli import ORIG_DATA, RD_RSP, REQ, WR_RSP
from ualink.protocol.upli.signals import CHANNELS, VLD, AnyChannel

_RULE = "RAS.switch-protocol-error-as-control"
_A, _B = SwitchPort(0), SwitchPort(1)
_OVERLAP, _OVERRUN = "UPLI.data-no-overlapping-bursts", "UPLI.credit-not-exceeded"
_WRONG_PORT, _ABSENT_PORT = "UPLI.data-with-request", "UPLI.port-id-in-range"
_UNPAID = 12


async def _commit(
    bench: SwitchBench,
    error: str,
    channel: AnyChannel,
    fault: Callable[[int], int],
    *,
    at: SwitchPort = _A,
    beats: int = 1,
) -> None:
    agent, write = bench.sender(channel, at.station), channel is not RD_RSP
    patience = await warm_up(bench, agent, write=write)
    bench.expect_drop_mode(agent)
    agent.transmitter.tamper = fault
    await bench.send([bench.flow_through(channel, at, _B, beats)])
    await expect_detected(bench, agent, _RULE, f"a breach of {error}", patience, write=write)


def _request_again() -> Callable[[int], int]:
    """Repeats a write's Request beside its second beat."""
    mask, seen = REQ.word_mask << REQ.lsb, list[int]()

    def tamper(pins: int) -> int:
        if pins >> ORIG_DATA.lsb & VLD:
            seen.append(pins & mask)
            if len(seen) == 2:
                return pins & ~mask | seen[0]
        return pins

    return tamper


async def _overrun(bench: SwitchBench, channel: AnyChannel) -> None:
    """With the way out stalled, send on past the credits of one channel. No loss may be quiet."""
    await bench.reset(LEAST_CREDIT, only=channel.sender.peer)
    agent, write = bench.sender(channel, _A.station), channel is not RD_RSP
    receiver = bench.receiver(channel, _B.station)
    patience = await warm_up(bench, agent, write=write)
    bench.withhold_credits([receiver])
    bench.expect_drop_mode(agent)
    credits = agent.checker.credits(channel)
    granted = credits.granted(0, 0)[0] + sum(credits.granted(0, vc)[1] for vc in bench.vcs)
    agent.model.forge_credits(channel, 0, 2 * granted + _UNPAID)
    # Reads fill no data buffer, and long bursts few others.
    beats = bench.max_beats if channel.has_data else 1
    count = (granted + _UNPAID) // beats + 1
    if channel is REQ:
        sent = await bench.send((_A, _B, bench.read(vc=bench.vcs[0])) for _ in range(count))
    else:
        sent = await bench.send(bench.flow_through(channel, _A, _B, beats) for _ in range(count))
    await bench.quiet(patience)
    bench.withhold_credits([receiver], 0)
    if not await bench.within(lambda: all(each.response for each in sent), 4 * patience):
        await expect_detected(bench, agent, _RULE, f"a breach of {_OVERRUN}", patience, write=write)


@case(roles=[Role.SWITCH_CORE], rules=[_RULE])
async def misplaced_and_unpaid_beats(bench: SwitchBench) -> None:
    """Beats on the wrong port, in another burst's slot, or with no credit, if it detects those."""
    design, detects = bench.design, bench.design.detects
    errors = {_OVERLAP, _OVERRUN, _WRONG_PORT, _ABSENT_PORT}.intersection(detects)
    await bench.require(errors, "the design claims to detect none of these")
    # What shows Drop Mode is a transaction on port 0, which a narrower one might spare.
    await bench.require(design.drop_mode_scope == "interface", "it declares a narrower scope")
    bench.misbehave()
    bench.excuse(*ECHOES, *errors)
    if _OVERLAP in detects:
        await bench.reset()
        if bench.max_beats > 1:
            await _commit(bench, _OVERLAP, REQ, _request_again(), beats=2)
    for port in range(2) if _WRONG_PORT in detects and bench.most_ports > 1 else ():
        await bench.reset(ports=bench.most_ports)
        fault = Rewrite(ORIG_DATA, {"port": port ^ 1})
        await _commit(bench, _WRONG_PORT, ORIG_DATA, fault, at=SwitchPort(_A.station, port))
    for ports in design.port_counts if _ABSENT_PORT in detects else ():
        for channel in (RD_RSP, WR_RSP) if ports < MOST_PORTS else ():
            await bench.reset(ports=ports)
            await _commit(bench, _ABSENT_PORT, channel, Rewrite(channel, {"port": ports}))
    for channel in CHANNELS if _OVERRUN in detects else ():
        await _overrun(bench, channel)


@case(roles=[Role.SWITCH_CORE])
async def burst_overruns_the_last_buffer(bench: SwitchBench) -> None:
    """Only its first beat has a credit. After recovery, what waited may be lost but not changed."""
    await bench.require(_OVERRUN in bench.design.detects, "the design does not claim to detect it")
    await bench.require_hooks("recover")
    bench.misbehave()
    bench.excuse(*ECHOES, _OVERRUN)
    await bench.reset(LEAST_CREDIT)
    await bench.require(bench.max_beats > 1, "the design grants too few credits for a burst")
    agent = bench.ingress[_A.station]
    patience = await warm_up(bench, agent, write=True)
    for paid in range(1, min(bench.max_beats, 3)):
        await bench.reset(replace(LEAST_CREDIT, pool_chance=0))
        await bench.drain()
        # This write takes the way out's only Req credit. The buffers then fill across their end.
        way_out = bench.egress[_B.station].model.returners[REQ]
        way_out.withheld = 1
        await bench.send([(_A, _B, bench.write(1, bench.vcs[0]))])
        await bench.quiet(patience)
        credits, first = agent.checker.credits(ORIG_DATA), bench.vcs[0]
        shares = [(vc, credits.granted(0, vc)[1]) for vc in bench.vcs]
        shares.append((first, credits.granted(0, first)[0]))
        *shares, (last, rest) = [(vc, count) for vc, count in shares if count]
        for vc, count in (*shares, (last, max(rest - paid, 0))):
            lengths = [2] * (count // 2) + [1] * (count % 2)
            await bench.send((_A, _B, bench.write(beats, vc)) for beats in lengths)
        await bench.quiet(patience)
        if not agent.model.unsent:  # Or the Requests' credits have run out first.
            bench.expect_drop_mode(agent)
            agent.model.forge_credits(ORIG_DATA, 0, 1)
            await bench.send([(_A, _B, bench.write(paid + 1, last))])
            await bench.quiet(patience)
            await bench.call_hook("recover")
            await bench.send([(_A, _B, bench.write(1, first))])
            await bench.quiet(patience)
        way_out.withheld = 0
        await bench.quiet(patience)
