"""The buffers behind a Switch's credits, and the balances of those that it is given (2.6, 10.3)."""

from dataclasses import replace

from ualink.binding import Role
from ualink.conformance.case import case
from ualink.conformance.switch.bench import SwitchBench
from ualink.conformance.upli.bench import LEAST_CREDIT, PLAIN
from ualink.conformance.upli.faults import Rewrite
from ualink.protocol.switch import SwitchPort
from ualink.protocol.upli import ORIG_DATA

_SWITCH = [Role.SWITCH_CORE]
_A, _B = SwitchPort(0), SwitchPort(1)
_MOST_BUFFERS = 64
_GROUP = 4
"""So many beats in a row share a VC, so that each refund suits the write that is next."""


async def _cut_a_write(bench: SwitchBench, vc: int) -> None:
    """Only the first of its two beats comes, as the link fails."""
    ingress = bench.ingress[_A.station]
    await bench.until(lambda: not ingress.model.unsent)
    await bench.cycles(2)
    await bench.until(lambda: ingress.checker.credits(ORIG_DATA).held(_A.port, vc) >= 2)
    bench.misbehave()
    bench.scoreboard.link_fails(_A)
    ingress.transmitter.tamper = Rewrite(ORIG_DATA, {"last": 0})
    write = bench.write(2, vc)
    del write.data[1:]
    await bench.send([(_A, _B, write)])
    await bench.until(lambda: not ingress.model.unsent)
    await bench.cycles(2 + 2 * bench.ports[_A.station])
    bench.scoreboard.leave_drop_mode()


@case(roles=_SWITCH, rules=["UPLI.credit-backed-by-buffers"])
async def buffers_stay_full(bench: SwitchBench) -> None:
    """Spend each data credit as it returns, while writes trickle out. None may return too soon."""
    await bench.reset(replace(LEAST_CREDIT, refund_delay=(8, 8), pool_chance=0))
    await bench.exercise(4)
    lap = -(-min(bench.granted(bench.ingress[_A.station]), _MOST_BUFFERS) // _GROUP)
    can_cut = bench.design.discards_cut_bursts and bench.max_beats > 1
    cuts = (2 * lap, 2 * lap + lap // 2) if can_cut else ()
    with bench.probing("UPLI.credit-backed-by-buffers", "buffers that are never less than full"):
        for group in range(4 * lap):
            vc, beats = bench.vcs[group % len(bench.vcs)], [1] * _GROUP
            if group in cuts:
                await _cut_a_write(bench, vc)
                beats.pop()
            elif group % 5 == 0 and bench.max_beats > 1:
                beats = [2] * (_GROUP // 2)  # Or the Requests' credits would run out first.
            await bench.send((_A, _B, bench.write(count, vc)) for count in beats)
        await (bench.drain_with_losses() if cuts else bench.drain())


@case(roles=_SWITCH, rules=["CONN.reset-abandons-transactions"])
async def buffers_are_empty_after_reset(bench: SwitchBench) -> None:
    """Use every buffer of a station and reset. Then come to rest before each buffer in turn."""
    await bench.reset(ports=bench.most_ports)
    paths = list(zip(bench.ports_of(_A.station), bench.ports_of(_B.station), strict=True))
    lap = min(bench.granted(bench.ingress[_A.station]), _MOST_BUFFERS)
    await bench.complete((*path, bench.read()) for path in paths * lap)
    with bench.probing("CONN.reset-abandons-transactions", "buffers that were used before a reset"):
        await bench.reset(ports=bench.most_ports)
        for _ in range(lap):
            await bench.complete((*path, bench.read()) for path in paths)


@case(roles=_SWITCH, rules=["UPLI.credit-return-counted"])
async def grants_of_a_power_of_two(bench: SwitchBench) -> None:
    """A balance that loses its only set bit never lets a beat go."""
    await bench.reset()
    await bench.complete(bench.mixed(_A, _B, 2))
    with bench.probing("UPLI.credit-return-counted", "a grant of 8, 16 or 32 of one kind"):
        for size in (size for size in (8, 16, 32) if size <= bench.design.largest_grant):
            for pool, each_vc in ((size, 0), (0, size)):
                await bench.reset(replace(PLAIN, pool_credits=pool, vc_credits=each_vc))
                await bench.cycles(size)
                makers = bench.read, bench.write
                await bench.complete(
                    (_A, _B, make(bench.max_beats, vc)) for vc in bench.vcs for make in makers
                )
