"""A master key expires, and three KeyRollMSGs move its streams to the alternate."""

from dataclasses import replace

from ualink.conformance.case import case
from ualink.conformance.security.bench import A, B, SecurityBench
from ualink.conformance.security.scenes import (
    PAST_CHANCE,
    READS,
    REQUESTS,
    SECURITY,
    WRITES,
    carry,
    carry_each_stream,
    control,
    expect_report,
    expect_stop,
    intact,
    named,
    offer,
    read,
    stock_up,
    stock_up_all,
)
from ualink.conformance.security.software import DIRECTIONS, Plan, new_key
from ualink.conformance.upli.bench import PLAIN
from ualink.protocol.security.checks.swaps import MOVE_RULES
from ualink.protocol.security.terms import Mode, rolled_by
from ualink.protocol.tl.transfers import Transfer

_DERIVED = 8
"""A key serves more than a case sends on a stream that is not meant to expire."""
_BEFORE, _AFTER = [(True, True), (True, False)], [(False, False), (True, True)]
_MESSAGES = "SEC.swap-request-answered", "SEC.swap-followups"


def _expiring(bench: SecurityBench) -> Plan:
    """A's master key for B lasts for one stream key."""
    plan = bench.plan()
    plan[A, B].expire(_DERIVED, 1)
    return plan


async def _wear_out(bench: SecurityBench, used: int = 0) -> bool:
    """Send Reads from A until it begins a swap, or should have. Returns whether it did."""
    swaps = bench.software.swaps(A, B)

    def has_begun() -> bool:
        return bench.software.swaps(A, B) > swaps

    for count in _DERIVED - used, 1, 1:
        await offer(bench, (A, B, REQUESTS), count, read)
        if await bench.within(has_begun, bench.patience):
            return True
    return False


async def _begin_swap(bench: SecurityBench, used: int = 0) -> None:
    expected = "KeyRollMSG.ReqChannel once the epochs add up to the threshold"
    bench.expect("SEC.swap-trigger", await _wear_out(bench, used), expected, "it did not come")


async def _end_swap(bench: SecurityBench) -> None:
    await bench.until(lambda: not any(bench.scoreboard.swaps.owed()))
    await bench.quiet(bench.patience)


async def _swap(bench: SecurityBench, plan: Plan) -> None:
    await bench.start(plan)
    await _begin_swap(bench)
    await _end_swap(bench)


def _slots(state: list[tuple[bool, bool]]) -> str:
    return "; ".join(
        f"slot {slot} {'in' * (not valid)}valid and {'in' * (not active)}active"
        for slot, (valid, active) in enumerate(state)
    )


@case(roles=SECURITY, rules=["SEC.swap-trigger", "SEC.swap-event", *_MESSAGES], tour=True)
async def three_epochs_add_up_to_a_swap(bench: SecurityBench) -> None:
    """Each stream uses up one key. The swap comes with the third, and not before."""
    await control(bench)
    plan = bench.plan()
    plan[A, B].expire(_DERIVED, 3)
    await bench.start(plan)
    for stream in READS, WRITES:
        await carry(bench, (A, B, stream), _DERIVED + 2)
    await carry(bench, (A, B, REQUESTS), _DERIVED - 1, read)
    await bench.quiet(bench.patience)
    expected, is_early = "a swap when the epochs add up to 3", bench.software.swaps(A, B)
    bench.expect("SEC.swap-trigger", not is_early, expected, "one before that")
    bench.expect("SEC.swap-trigger", await _wear_out(bench, _DERIVED - 1), expected, "none")
    await _end_swap(bench)
    await expect_report(bench, "SEC.swap-event", "expired", "tx")


@case(roles=SECURITY, rules=MOVE_RULES.values())
async def each_stream_moves_to_the_new_key(bench: SecurityBench) -> None:
    """Its very next transaction decrypts if the alternate keys agree, and only then."""

    def only_key_rolls(sealed: Transfer) -> list[Transfer]:
        return [sealed] * (not bench.software.swaps(A, B) or rolled_by(sealed) is not None)

    await control(bench)
    for stream, rule in MOVE_RULES.items():
        path = A, B, stream
        await _swap(bench, _expiring(bench))
        with bench.probing(rule, f"the move of {named(path)}"):
            await carry(bench, path, PAST_CHANCE)
        plan = _expiring(bench)
        plan[A, B].rx.keys[1] = new_key(bench.random)
        await bench.start(plan)
        # A Request under the new key would stop the swap before this stream has moved.
        bench.fabric.meddlers[A, B, REQUESTS] = only_key_rolls
        with bench.probing(rule, "alternate keys that differ, which no KeyRollMSG is to use"):
            await _begin_swap(bench)
            await _end_swap(bench)
        bench.fabric.meddlers.clear()
        bench.disturb()
        count = await intact(bench, path, PAST_CHANCE)
        expected = f"{named(path)} under the new key, which B was not given"
        holds = count < (1 if bench.mode is Mode.INTEGRITY else PAST_CHANCE)
        bench.expect(rule, holds, expected, f"B could still decrypt {count}")


@case(roles=SECURITY, rules=["SEC.swap-one-direction"])
async def a_swap_leaves_the_other_direction(bench: SecurityBench) -> None:
    """B's alternate key for A is one that A lacks, so B must go on without it."""

    async def use_up_keys() -> None:
        """Two, since one may have been derived ahead. A's Responses would wear out its own."""
        await stock_up(bench, (A, B, WRITES), 2 * (_DERIVED + 1) + 1)

    await control(bench)
    await _swap(bench, _expiring(bench))
    plan = _expiring(bench)
    plan[B, A].expire(_DERIVED)
    plan[B, A].tx.keys[1] = new_key(bench.random)
    await bench.start(plan)
    await use_up_keys()
    await bench.start(plan)
    await carry_each_stream(bench, 2, B, A)
    await bench.drain()
    with bench.probing("SEC.swap-one-direction", "a swap of the opposite direction"):
        await _begin_swap(bench, len(bench.sent[A, B, REQUESTS]))
        await _end_swap(bench)
        await carry_each_stream(bench, 2, B, A)
        await use_up_keys()


@case(roles=SECURITY, rules=["SEC.swap-marks-stale", "SEC.master-key-pair"])
async def a_swap_marks_the_old_key_stale(bench: SecurityBench) -> None:
    """The valid and active bits of both slots, at both ends, before and after."""

    async def expect(rule: str, due: list[tuple[bool, bool]], when: str) -> None:
        for direction in DIRECTIONS:
            state = await bench.software.key_state(A, B, direction)
            expected = f"at the {direction.upper()} end {when}, {_slots(due)}"
            bench.expect(rule, state == due, expected, _slots(state))

    await bench.require_hooks("key_state")
    await control(bench)
    await bench.start(_expiring(bench))
    await expect("SEC.master-key-pair", _BEFORE, "once both keys are loaded")
    await _begin_swap(bench)
    await _end_swap(bench)
    await expect("SEC.swap-marks-stale", _AFTER, "after a swap")


@case(roles=SECURITY, rules=["SEC.stale-key-replaceable"])
async def a_stale_key_is_replaced(bench: SecurityBench) -> None:
    """Two more swaps, one into each slot."""
    await control(bench)
    await _swap(bench, _expiring(bench))
    with bench.probing("SEC.stale-key-replaceable", "a swap to a key that replaced a stale one"):
        for _ in range(2):
            await bench.software.replace_stale_keys(bench.random)
            await _begin_swap(bench)
            await _end_swap(bench)
        await carry_each_stream(bench, 2)


@case(roles=SECURITY, rules=["SEC.swap-stale-stops"])
async def a_stale_alternate_stops_traffic(bench: SecurityBench) -> None:
    """After a swap, only one end is given a fresh key for the next."""
    await control(bench)
    for direction, other in DIRECTIONS, DIRECTIONS[::-1]:
        await _swap(bench, _expiring(bench))
        await bench.software.replace_stale_keys(bench.random, [other])
        await stock_up_all(bench, 1)
        bench.disturb()
        with bench.probing("SEC.swap-stale-stops", "a stale alternate key"):
            await _wear_out(bench)
            await expect_report(bench, "SEC.swap-stale-stops", "stale", direction)
            await expect_stop(bench, "SEC.swap-stale-stops", direction, "finding a stale key")


@case(roles=SECURITY, rules=["SEC.swap-one-at-a-time"])
async def a_second_swap_waits_for_the_first(bench: SecurityBench) -> None:
    """The new key expires while one or another step of the first swap is held up."""
    await control(bench)
    for held in (B, A, WRITES), (B, A, REQUESTS):
        await bench.start(_expiring(bench))
        bench.fabric.held.add(held)
        await _begin_swap(bench)
        await bench.quiet(bench.patience)
        if bench.has_hook("key_state"):
            states = [await bench.software.key_state(A, B, each) for each in DIRECTIONS]
            await bench.require(states == [_AFTER] * 2, "no key can be replaced in mid-swap")
        await bench.software.replace_stale_keys(bench.random)
        await offer(bench, (A, B, REQUESTS), _DERIVED + 2, read)
        await bench.quiet(bench.patience)
        bench.fabric.held.clear()
        await bench.drain()
        if bench.software.swaps(A, B) < 2:
            await carry(bench, (A, B, REQUESTS), 1, read)


@case(roles=SECURITY, rules=["SEC.swap-timeout-stops"])
async def an_unanswered_key_roll_stops_traffic(bench: SecurityBench) -> None:
    """The answer is lost, first to the sender's KeyRollMSG and then to the receiver's."""
    rule, timeout = "SEC.swap-timeout-stops", bench.facts.key_roll_timeout or 0
    await bench.require(timeout, "the description has no security.key_roll_timeout")
    await control(bench)
    for direction, lost in zip(DIRECTIONS, [(B, A, WRITES), (A, B, READS)], strict=True):
        await bench.start(_expiring(bench))
        await stock_up_all(bench, 1)
        bench.fabric.held.add(lost)
        await _begin_swap(bench)
        bench.disturb()
        bench.disturb(B, A)
        slack = bench.design.limits.watchdog_slack_cycles + bench.patience
        await expect_report(bench, rule, "timeout", direction, timeout + slack)
        await expect_stop(bench, rule, direction, "a KeyRollMSG timed out")


@case(roles=SECURITY, rules=["SEC.round-trip", "SEC.swap-one-at-a-time", *_MESSAGES])
async def keys_roll_under_load(bench: SecurityBench) -> None:
    """Both directions swap again and again amid traffic, with nothing lost and no IV used twice."""
    derived, master, swaps = 4, 12, 2
    untidy = replace(PLAIN, response_delay=(0, 30), single_beat_chance=0.3)
    # Software replaces stale keys between bursts, so none may use up two master keys.
    for mode, behaviour, burst in (bench.strongest_mode, PLAIN, 40), (Mode.ENCRYPTION, untidy, 16):
        plan = bench.plan()
        for keying in plan.values():
            keying.expire(derived, master)
        await bench.start(plan, mode=mode, behaviour=behaviour)
        bench.fabric.delay, bench.device.poison_chance = (0, 20), 0.05
        for _ in range(40):
            await bench.exercise(burst)
            await bench.quiet(32)
            await bench.drain()
            await bench.software.replace_stale_keys(bench.random)
            if (fewest := min(bench.software.swaps(*pair) for pair in plan)) >= swaps:
                break
        bench.expect("SEC.swap-trigger", fewest >= swaps, f"{swaps} swaps each way", f"{fewest}")
