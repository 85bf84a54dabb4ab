"""Runs protected traffic across a design, and says whether that showed what it was to show."""

from collections import Counter
from collections.abc import Awaitable, Callable, Iterable, Sequence

from ualink.conformance.protected.ends import ProtectedEnds
from ualink.conformance.protected.fabrics import AnyBench, Fabric, fabrics_of
from ualink.protocol.security import Security
from ualink.protocol.tl import Half

Scene = Callable[[Fabric[AnyBench], ProtectedEnds], Awaitable[Iterable[str]]]
"""Sends traffic, and returns what it was to bring about and did not."""

_RULES = "SEC.stream-order", "SEC.switch-forwards-tags"


async def cross(
    bench: AnyBench,
    security: Security,
    scene: Scene,
    auth_modes: Sequence[bool],
    *,
    thorough: bool = False,
) -> None:
    """Play the scene in the first of these modes that can carry it. With none, skip the case.

    If `thorough`, stations are bifurcated, and a TL serves each kind of device that it can.
    """
    fabrics, totals = fabrics_of(bench, bifurcated=thorough), Counter[str]()
    fit = [fabric for fabric in fabrics if not fabric.why_unfit]
    await bench.require(fit, fabrics[0].why_unfit)
    for fabric in fit if thorough else fit[:1]:
        obstacle = "the design has no AuthTags"
        for auth in (each for each in auth_modes if each in fabric.auth_modes):
            if not (obstacle := await _play(fabric, auth, security, scene, totals)):
                break
        if obstacle:
            await _skip(bench, obstacle)
    for name, total in totals.items():
        bench.measure(name, total)


async def _skip(bench: AnyBench, reason: str) -> None:
    """What little has crossed by now is no ground to pass these rules."""
    bench.excuse(*_RULES)
    await bench.require(False, reason)


async def _play(
    fabric: Fabric[AnyBench], auth: bool, security: Security, scene: Scene, totals: Counter[str]
) -> str:
    """Returns why the design cannot carry it so, if it cannot."""
    bench = fabric.bench
    ends = ProtectedEnds(*await fabric.open(auth), security, bench.random)
    fabric.deliver = ends.arrive
    bench.clocking.watchers.append(ends.step)
    missed = [*await scene(fabric, ends)]
    # If a rule explains why the ends have stopped, this gives its judge the time to say so.
    await bench.until(lambda: not ends.is_busy)
    await bench.drain()
    bench.clocking.watchers.remove(ends.step)
    if ends.own_fault:
        await bench.give_up(f"{ends.own_fault}, though the ciphertext crossed the design intact.")
    if ends.obstacle:
        return f"the design cannot carry protected traffic: {ends.obstacle}"
    if auth and fabric.flits is not None:
        halves = sum(Half.AUTH_TAGS in found.halves for found in fabric.flits)
        totals["AuthTags half-flits"] += halves
        missed += ["an AuthTags half-flit"] * (not halves)
    if missed:
        await _skip(bench, f"the traffic never had {', nor '.join(missed)}")
    totals.update({"protected transactions": len(ends.arrivals), "master key swaps": ends.swaps})
    return ""
