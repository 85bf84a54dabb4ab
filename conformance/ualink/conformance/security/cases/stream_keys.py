"""Stream keys expire with no message. Where the ends are set to disagree, that shows when."""

from ualink.conformance.case import case
from ualink.conformance.security.bench import A, B, SecurityBench
from ualink.conformance.security.scenes import (
    PAST_CHANCE,
    READS,
    REQUESTS,
    SECURITY,
    carry,
    carry_each_stream,
    control,
    expect_report,
    expect_stop,
    intact,
    named,
    offer,
    stock_up_all,
)
from ualink.conformance.security.software import DIRECTIONS
from ualink.protocol.security.terms import MAX_COUNT, Direction, Stream


async def _served(bench: SecurityBench, stream: Stream, only: Direction, threshold: int) -> int:
    """How many one key serves at that end. The other keeps its first key."""
    plan = bench.plan()
    getattr(plan[A, B], only).derived_threshold = threshold
    await bench.start(plan)
    bench.disturb()
    return await intact(bench, (A, B, stream), threshold + 1 + PAST_CHANCE)


@case(
    roles=SECURITY,
    rules=["SEC.rekey-tx", "SEC.rekey-rx", "SEC.iv-zero-on-new-key", "SEC.kdf-context"],
    tour=True,
)
async def stream_keys_expire(bench: SecurityBench) -> None:
    """Each end changes key at its threshold, which may or may not count the last transaction."""
    await control(bench)
    threshold = bench.random.randint(4, 7)
    slack = 1 + (not bench.facts.integrity)
    for stream in Stream:
        for direction in DIRECTIONS:
            served = await _served(bench, stream, direction, threshold)
            expected = f"a new key at the {direction.upper()} end after {threshold} transactions"
            actual = f"{served} used the first key, on {named((A, B, stream))}"
            holds = threshold <= served <= threshold + slack
            bench.expect(f"SEC.rekey-{direction}", holds, expected, actual)
    plan = bench.plan()
    plan[A, B].expire(threshold)
    with bench.probing("SEC.rekey-rx", "keys that expire at both ends"):
        await bench.start(plan)
        await carry_each_stream(bench, 3 * threshold + 4)
        await bench.drain()


@case(roles=SECURITY, rules=["SEC.rekey-hardware-limit"])
async def the_count_never_wraps(bench: SecurityBench) -> None:
    """With no threshold, the count is preset near its end. No keystream may come round again."""
    await bench.require_hooks("set_count")
    await control(bench)
    with bench.probing("SEC.rekey-hardware-limit", "a count that reaches 2^32 - 1"):
        for stream in Stream:
            await bench.drain()
            await bench.software.set_count(A, B, stream, MAX_COUNT - 3)
            await carry(bench, (A, B, stream), 8)
        await bench.drain()


@case(roles=SECURITY, rules=["SEC.rekey-invalid-master-stops"])
async def an_invalid_master_key_stops_traffic(bench: SecurityBench) -> None:
    """The active key is withdrawn at one end. A key that was derived ahead may still be used."""
    rule, threshold = "SEC.rekey-invalid-master-stops", 4
    await control(bench)
    for direction, stream in zip(
        DIRECTIONS, bench.random.sample((REQUESTS, READS), 2), strict=True
    ):
        plan = bench.plan()
        plan[A, B].expire(threshold)
        await bench.start(plan)
        await stock_up_all(bench, 1)
        bench.disturb()
        await bench.software.load(A, B, direction, 0, None, active=False)
        await offer(bench, (A, B, stream), 2 * (threshold + 1) + 1)
        await bench.quiet(bench.patience)
        await expect_report(bench, rule, "invalid", direction)
        await expect_stop(bench, rule, direction, "a derivation from an invalid key")
