"""Protocol Errors that only a TL can meet, with both sides of UPLI and a link to stall (3.1.2)."""

from itertools import cycle, product

from ualink.binding.description import Role
from ualink.conformance.case import case
from ualink.conformance.tl.bench import TlBench
from ualink.conformance.tl.scenes import LEAST_GRANT, all_released, inbound, outbound
from ualink.conformance.tl.terms import Terms
from ualink.conformance.upli.cases.scenes import MOST_PORTS, expect_detected
from ualink.conformance.upli.drop_mode import ECHOES, warm_up
from ualink.conformance.upli.faults import Rewrite
from ualink.protocol.upli import ORIG_DATA, RD_RSP, REQ, WR_RSP, Transaction
from ualink.protocol.upli.encodings import VIRTUAL_CHANNELS
from ualink.protocol.upli.signals import CHANNELS, AnyChannel

_LONGEST_FLOOD = 300


async def _start(bench: TlBench, error: str) -> None:
    await bench.require(error in bench.design.detects, f"the design does not claim {error}")
    # What shows Drop Mode is a transaction on port 0, which a narrower one might spare.
    is_wide = bench.design.drop_mode_scope == "interface"
    await bench.require(is_wide, "the design declares a narrower scope")
    bench.misbehave()
    bench.excuse(error, *ECHOES)


async def _expect_drop_mode(bench: TlBench, what: str, patience: int) -> None:
    rule = f"RAS.{bench.scoreboard.sender}-protocol-error-as-control"
    await expect_detected(bench, bench.ingress, rule, what, patience)


@case(roles=[Role.TL])
async def responses_for_a_missing_port(bench: TlBench) -> None:
    """A beat of each Response channel names each port that the bifurcation lacks."""
    await _start(bench, "UPLI.port-id-in-range")
    missing = [(n, port) for n in bench.design.port_counts for port in range(n, MOST_PORTS)]
    await bench.require(missing, "the design always has four ports")
    channels: list[AnyChannel] = [RD_RSP, WR_RSP]
    for (ports, port), channel in product(missing, channels):
        await bench.reset(ports=ports)
        patience = await warm_up(bench, bench.egress, write=channel is WR_RSP)
        bench.expect_drop_mode()
        bench.egress.transmitter.tamper = Rewrite(channel, {"port": port})
        await bench.attempt(bench.egress, write=channel is WR_RSP)
        await _expect_drop_mode(bench, f"{channel.name}PortID {port} with {ports} in use", patience)


async def _flood(bench: TlBench, channel: AnyChannel) -> list[Transaction]:
    """With the link starved of credits, send more on this channel than all of its grant."""
    agent = bench.agents_on(channel.sender)[0]
    grants = [agent.checker.credits(channel).granted(0, vc) for vc in range(VIRTUAL_CHANNELS)]
    beats = bench.max_beats if channel is ORIG_DATA else 1
    count = min((grants[0][0] + sum(each for _, each in grants)) // beats + 4, _LONGEST_FLOOD)
    make = bench.read if channel in (REQ, RD_RSP) else bench.write
    requests = [make(beats, vc) for vc, _ in zip(cycle(bench.vcs), range(count))]
    bench.egress.model.paused, before, sent = True, len(bench.arrivals), []
    if agent is bench.egress:
        sent = await bench.send(inbound(bench, requests))
        await bench.until(lambda: len(bench.arrivals) == before + count)
    bench.partner.ends[0].withholds_credits, bench.egress.model.paused = True, False
    bench.expect_drop_mode()
    agent.model.forge_credits(channel, 0, count * beats)
    return sent or await bench.send(outbound(bench, requests))


@case(roles=[Role.TL])
async def upli_credits_overrun(bench: TlBench) -> None:
    """Send past the credits of each channel. The design may serve it all, or else must drop."""
    await _start(bench, "UPLI.credit-not-exceeded")
    bench.excuse("UPLI.credit-all-held-before-request")
    for channel in CHANNELS:
        await bench.reset(terms=Terms(grant=LEAST_GRANT))
        await all_released(bench)
        patience = await warm_up(bench, bench.ingress, write=False)
        sent = await _flood(bench, channel)
        await bench.quiet(patience)
        bench.partner.ends[0].withholds_credits = False
        await bench.quiet(patience)
        if not all(each.response for each in sent):
            await _expect_drop_mode(bench, f"an overrun of {channel.name} credits", patience)
