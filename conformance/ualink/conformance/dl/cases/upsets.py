"""Bits that flip while a DL holds them, by the hook `flip_stored_bit` (6.7.3, 6.7.4.2).

The design may correct the bit or contain it. The checkers object if it leaves under a good CRC.
"""

from ualink.binding import Role
from ualink.conformance.case import case
from ualink.conformance.dl.bench import DlBench, random_flits
from ualink.conformance.dl.scenes import HeldAcks, asks_for, reset_bare

_TENTHS = 10


async def _upset(bench: DlBench, store: str, tenth: int = 0) -> None:
    dl = bench.dl
    dl.may_contain = dl.checker.liveness.may_stop = True
    has_flipped = await dl.hook("flip_stored_bit", store, tenth)
    await bench.require(has_flipped, f"the hook flip_stored_bit declines {store}")


async def _expect_down_if_contained(bench: DlBench) -> None:
    dl = bench.dl
    if dl.checker.liveness.containments:
        await dl.within(lambda: not dl.is_sending, 4 * dl.latency)
        is_down = await dl.within(lambda: not dl.port.link_up, dl.latency)
        expected = "DL Idle after containment"
        bench.expect("DL.contain-link-down", is_down, expected, "the link stays up")


@case(roles=[Role.DL], rules=["DL.replay-same-content", "DL.contain-link-down"])
async def bit_flips_in_the_replay_buffer(bench: DlBench) -> None:
    """It is at the start, in the middle or at the end of a flit, which is then asked for again."""
    await bench.require_hooks("flip_stored_bit")
    for tenth in 0, bench.random.randrange(1, _TENTHS - 1), _TENTHS - 1:
        dl = await reset_bare(bench)
        await dl.settle()
        held = await HeldAcks.start(dl, 1)
        await _upset(bench, "replay", tenth)
        script = [asks_for(held.nth(1))]
        dl.port.to_design = lambda flit: script.pop()(flit) if script else held.tamper(flit)  # noqa: B023
        await dl.flits(dl.checker.numbering.unacknowledged + 4 * dl.latency)
        await _expect_down_if_contained(bench)


@case(roles=[Role.DL], rules=["DL.contain-link-down"])
async def bit_flips_in_the_carry_over(bench: DlBench) -> None:
    """It is in the part of a TL flit that waits for the next half segment."""
    await bench.require_hooks("flip_stored_bit")
    dl = await reset_bare(bench)
    await dl.settle()
    await _upset(bench, "carry_over")
    bench.send(random_flits(bench.random, 30))
    await dl.within(lambda: not dl.is_sending or dl.tl_flits_sent == 30)
    await _expect_down_if_contained(bench)
