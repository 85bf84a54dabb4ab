"""A Switch's credit loops at their edges: start-up, short grants, stalls and streams (2.6)."""

from dataclasses import replace
from itertools import product

from ualink.binding import Role
from ualink.conformance.case import case
from ualink.conformance.switch.bench import SwitchBench
from ualink.conformance.upli.bench import LEAST_CREDIT, PLAIN
from ualink.conformance.upli.cases.scenes import expect_timely_refunds
from ualink.protocol.switch import SwitchPort
from ualink.protocol.upli import ORIG_DATA, RD_RSP, REQ
from ualink.protocol.upli.signals import CHANNELS, INIT_DONE_LSB

_SWITCH = [Role.SWITCH_CORE]
_A, _B = SwitchPort(0), SwitchPort(1)
_MOST_BUFFERS = 64
_GROUP = 4
"""So many beats in a row share a VC, so that each refund suits the write that is next."""


@case(roles=_SWITCH, rules=["UPLI.credit-init-done-glitch-filtered"])
async def init_done_glitch_as_a_switch_leaves_reset(bench: SwitchBench) -> None:
    """Pulse CreditInitDone in the first cycle after a reset. It was high before that reset."""
    ports, rule = bench.most_ports, "UPLI.credit-init-done-glitch-filtered"
    await bench.reset(ports=ports)
    await bench.complete(bench.mixed(_A, _B, 2))
    bench.misbehave()
    paths = list(zip(bench.ports_of(_A.station), bench.ports_of(_B.station), strict=True))
    for channel in CHANNELS:
        with bench.probing(rule, "a pulse on CreditInitDone in the first cycle after a reset"):
            await bench.reset(ports=ports, connect=False)
            agent = bench.receiver(channel, _B.station)
            # After a hook initialise that takes time, that cycle is past.
            if bench.clocking.in_reset:
                pulse = (1 << ports) - 1 << INIT_DONE_LSB + channel.credit_lsb
                agent.config.bus[agent.side].drive(pulse)
            agent.model.returners[channel].init_done_withheld = 0b1111
            await bench.connect()
            await bench.send(bench.flow_through(channel, *path, 1) for path in paths)
            await bench.quiet(48)
            agent.model.returners[channel].init_done_withheld = 0
            await bench.drain()


@case(roles=_SWITCH, rules=["UPLI.credit-either-kind-usable"])
async def short_bursts_need_few_credits(bench: SwitchBench) -> None:
    """Grant one, two and three data credits, and send no burst that is longer."""
    await bench.reset()
    await bench.complete(bench.mixed(_A, _B, 2))
    for beats, pool in product(range(1, min(bench.max_beats, 3) + 1), (1, 0)):
        grant = replace(LEAST_CREDIT, pool_credits=pool, vc_credits=1 - pool, longest_burst=beats)
        with bench.probing("UPLI.credit-either-kind-usable", "a grant that just pays for a burst"):
            await bench.reset(grant)
            await bench.complete(
                (_A, _B, make(beats, vc)) for vc in bench.vcs for make in (bench.write, bench.read)
            )


@case(roles=_SWITCH, rules=["UPLI.credit-backed-by-buffers"])
async def every_data_credit_meets_a_stall(bench: SwitchBench) -> None:
    """From reset, spend each data credit against a way out that is shut, and then very slow."""
    rule = "UPLI.credit-backed-by-buffers"
    slow = replace(LEAST_CREDIT, refund_delay=(14, 14), pool_chance=0)
    await bench.reset()
    await bench.complete(bench.mixed(_A, _B, 2))
    for channel in (ORIG_DATA, RD_RSP):
        with bench.probing(rule, f"every {channel.name} credit spent against a stall"):
            partner = slow if channel is ORIG_DATA else replace(slow, longest_burst=1)
            await bench.reset(partner, connect=False)
            way_out = bench.receiver(channel, _B.station).model.returners[channel]
            way_out.init_done_withheld = 1
            await bench.connect()
            credits = bench.sender(channel, _A.station).checker.credits(channel)
            granted = credits.granted(0, 0)[0] + sum(credits.granted(0, v)[1] for v in bench.vcs)
            lap = -(-min(granted, _MOST_BUFFERS) // _GROUP)
            for group in range(2 * lap + 1):
                vc = bench.vcs[group % len(bench.vcs)]
                if channel is RD_RSP:
                    await bench.send((_B, _A, bench.read(1, vc)) for _ in range(_GROUP))
                else:
                    # Some pairs, or the Requests' credits would run out first.
                    beats = 2 if group % 5 == 3 and bench.max_beats > 1 else 1
                    writes = [bench.write(beats, vc) for _ in range(_GROUP // beats)]
                    await bench.send((_A, _B, write) for write in writes)
            await bench.quiet(2 * lap * _GROUP + 16)
            way_out.init_done_withheld = 0
            await bench.drain()


@case(roles=_SWITCH, rules=["UPLI.credit-eventually-returned"])
async def switch_refunds_amid_a_stream(bench: SwitchBench) -> None:
    """A few Reads on other VCs come early in a long stream on one, with nothing in their way."""
    await bench.require(1 in bench.design.port_counts, "the design has no x4 bifurcation")
    limit = bench.design.limits.passed_over
    await bench.reset(replace(PLAIN, pool_chance=1), ports=1)
    await bench.require(len(bench.vcs) > 1, "only one VC has credits on every channel")
    for vc in bench.vcs:
        # Twice the limit, since a return may stand for several.
        vcs = [vc] * (2 * limit + 40)
        for n, other in enumerate(each for each in bench.vcs if each != vc):
            vcs[4 + 6 * n] = other
        traffic = bench.complete((_A, _B, bench.read(1, each)) for each in vcs)
        await expect_timely_refunds(bench, bench.sender(REQ, _A.station), REQ, traffic)
