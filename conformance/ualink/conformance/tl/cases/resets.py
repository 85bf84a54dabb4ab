"""A reset that finds work in every stage of a TL (4.2)."""

from ualink.binding.description import TL_ROLES
from ualink.conformance.case import case
from ualink.conformance.tl.bench import TlBench
from ualink.conformance.tl.scenes import both_ways
from ualink.conformance.tl.terms import Terms

_IN_A_ROW = 12


async def _stream_for(bench: TlBench, cycles: int, beats: int) -> None:
    """Responses are held back, so that they set off together with the next Requests."""

    async def send(count: int) -> None:
        requests = [make(beats) for _ in range(count) for make in (bench.read, bench.write)]
        await bench.send(both_ways(bench, requests))

    bench.partner.paused = bench.egress.model.paused = True
    await send(_IN_A_ROW // beats)
    await bench.quiet(8)
    bench.partner.paused = bench.egress.model.paused = False
    await send(_IN_A_ROW // 2)
    await bench.cycles(cycles)


@case(roles=TL_ROLES, rules=["CONN.reset-forgets-state"])
async def reset_with_every_stage_busy(bench: TlBench) -> None:
    """Reset while Requests and Responses stream both ways, and then use the same regions again."""
    seed = bench.random.getrandbits(32)
    halting = Terms(auth=max(bench.design.tl.auth), stall_chance=0.5)
    await bench.reset(terms=halting, seed=seed)
    await bench.exercise(10)
    with bench.probing("CONN.reset-forgets-state", "a reset with traffic on every channel"):
        for cycles, beats in (3, 1), (9, 4), (4, 1), (14, 3), (7, 1), (19, 4), (11, 1), (16, 2):
            await _stream_for(bench, cycles, beats)
            await bench.reset(terms=halting if beats > 1 else None, seed=seed)
            await bench.exercise(6)
