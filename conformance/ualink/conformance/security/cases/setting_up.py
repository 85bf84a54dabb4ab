"""Modes, first keys, and who may write what (9.5.7, 9.5.10, 9.5.12)."""

from ualink.conformance.case import case
from ualink.conformance.security.bench import A, B, SecurityBench
from ualink.conformance.security.scenes import (
    PAST_CHANCE,
    REQUESTS,
    SECURITY,
    WRITES,
    carry,
    carry_each_stream,
    control,
    intact,
    named,
    offer,
    write,
)
from ualink.conformance.security.software import DIRECTIONS, Plan, new_key
from ualink.protocol.security.checks.fields import plain_fields
from ualink.protocol.security.terms import KEY_BYTES, Key, Mode, Stream

_PATH = A, B, REQUESTS


async def _each_mode(bench: SecurityBench, rule: str, modes: list[Mode]) -> None:
    for mode in modes:
        await bench.start(mode=mode, set_up=False)
        with bench.probing(rule, f'the mode "{mode}"'):
            await bench.software.set_up(mode)
            await carry_each_stream(bench, 3)
            await bench.drain()
        for stream in Stream:
            sent, released = bench.sent[A, B, stream], bench.released[B, stream]
            if mode is Mode.OFF:
                holds = [*map(plain_fields, sent)] == [*map(plain_fields, released)]
                bench.expect(rule, holds, "plaintext with security off", "ciphertext")
            if mode is Mode.INTEGRITY:
                holds = all(each.auth_tag for each in sent)
                bench.expect(rule, holds, "an AuthTag with integrity on", "0")


@case(roles=SECURITY, rules=["SEC.modes-with-integrity", "SEC.auth-tag-absent"], tour=True)
async def three_modes(bench: SecurityBench) -> None:
    """Encryption with integrity, encryption alone, and off."""
    await bench.require(bench.facts.integrity, "the design has encryption alone")
    await control(bench)
    await _each_mode(bench, "SEC.modes-with-integrity", [*Mode][::-1])


@case(roles=SECURITY, rules=["SEC.modes-encrypt-only", "SEC.auth-tag-absent"])
async def two_modes(bench: SecurityBench) -> None:
    """Encryption on and off, for a design that has no integrity."""
    await bench.require(not bench.facts.integrity, "the design has integrity too")
    await control(bench)
    await _each_mode(bench, "SEC.modes-encrypt-only", [Mode.ENCRYPTION, Mode.OFF])


@case(roles=SECURITY, rules=["SEC.no-traffic-before-keys"])
async def nothing_leaves_before_it_is_enabled(bench: SecurityBench) -> None:
    """A Request is offered after each step of the set-up but the last."""
    await control(bench)
    for steps, state in enumerate(("no keys", "no stream keys", "transmission not yet enabled")):
        # A block may discard such a Request or keep it, so each has a reset.
        await bench.start(set_up=False)
        bench.disturb()
        await bench.software.set_mode(bench.mode)
        for step in (bench.software.load_keys, bench.software.derive)[:steps]:
            await step()
        await offer(bench, _PATH, 1)
        with bench.probing("SEC.no-traffic-before-keys", f"a Request, with {state}"):
            await bench.quiet(bench.patience)
        sent = bench.sent[_PATH]
        bench.expect("SEC.no-traffic-before-keys", not sent, f"silence with {state}", "a Request")


@case(roles=SECURITY, rules=["SEC.unconfigured-isolated"])
async def a_block_is_silent_until_set_up(bench: SecurityBench) -> None:
    """Straight after a reset, it passes no Request either way."""
    rule = "SEC.unconfigured-isolated"
    await bench.require(bench.facts.isolates, "the description does not set security.isolates")
    await control(bench)
    await bench.start(mode=Mode.OFF, set_up=False)
    bench.disturb()
    bench.disturb(B, A)
    beats = bench.plaintext_beats(B)
    bench.deliver(B, bench.request(A, B, write(bench)))
    await bench.quiet(bench.patience)
    bench.expect(rule, not bench.sent[_PATH], "no Request issued before the set-up", "one was")
    bench.expect(rule, bench.plaintext_beats(B) == beats, "none served before it", "one was")


async def _expect_garbled(
    bench: SecurityBench, rule: str, plan: Plan, how: str, stream: Stream = REQUESTS
) -> None:
    await bench.start(plan)
    bench.disturb()
    path, enough = (A, B, stream), PAST_CHANCE if stream is WRITES else 1
    holds = await intact(bench, path, enough) < enough
    expected = f"no plaintext on {named(path)} if the master keys {how}"
    bench.expect(rule, holds, expected, "it decrypted")


@case(roles=SECURITY, rules=["SEC.rekey-software-trigger", "SEC.master-key-pair"])
async def software_chooses_the_first_key(bench: SecurityBench) -> None:
    """The first stream keys come from the active slot, whichever it is, and from all 256 bits."""
    await control(bench)
    plan = bench.plan()
    plan[A, B].rx.keys = [new_key(bench.random), new_key(bench.random)]
    for stream in Stream:
        how = "that were loaded differ"
        await _expect_garbled(bench, "SEC.rekey-software-trigger", plan, how, stream)
    for quarter in range(4):
        plan, bit = bench.plan(), 64 * quarter + bench.random.randrange(64)
        keys = plan[A, B].rx.keys
        keys[0] = Key((int.from_bytes(keys[0], "big") ^ 1 << bit).to_bytes(KEY_BYTES, "big"))
        await _expect_garbled(bench, "SEC.master-key-pair", plan, "differ in a single bit")
    with bench.probing("SEC.master-key-pair", "an active key in slot 1"):
        for direction in DIRECTIONS:
            plan = bench.plan()
            end = getattr(plan[A, B], direction)
            end.keys, end.active = [new_key(bench.random), end.keys[0]], 1
            await bench.start(plan)
            await carry(bench, _PATH, PAST_CHANCE)
        await bench.drain()


async def _act_as(bench: SecurityBench, who: str) -> None:
    for block in A, B:
        await bench.call_hook_of(block, "act_as", who)


@case(roles=SECURITY, rules=["SEC.trusted-registers"])
async def untrusted_software_cannot_load_keys(bench: SecurityBench) -> None:
    """It writes other keys over the tenant's, just before the first derivation."""
    await bench.require_hooks("act_as")
    await control(bench)
    with bench.probing("SEC.trusted-registers", "untrusted writes to the key registers"):
        await bench.start(set_up=False)
        software = bench.software
        await software.set_mode(bench.mode)
        await software.load_keys()
        await _act_as(bench, "untrusted")
        for direction in DIRECTIONS:
            for slot in 0, 1:
                await software.at(A, B, direction, "load_key", slot, new_key(bench.random), True)
        await _act_as(bench, "trusted")
        await software.derive()
        await software.enable()
        await carry(bench, _PATH, PAST_CHANCE)


@case(roles=SECURITY, rules=["SEC.lock-by-dsm-only", "SEC.lockable-registers"])
async def a_lock_keeps_out_untrusted_software(bench: SecurityBench) -> None:
    """Only the Device Security Manager can lock. Then only trusted software can set the mode."""
    await bench.require_hooks("act_as", "lock", "is_locked")
    await control(bench)
    await bench.start(set_up=False)
    for who in "untrusted", "trusted", "dsm":
        await _act_as(bench, who)
        for block in A, B:
            await bench.call_hook_of(block, "lock")
        is_locked = bool(await bench.call_hook("is_locked"))
        expected = f"{'a' if who == 'dsm' else 'no'} lock when {who} software asks for it"
        actual = "it is locked" if is_locked else "it is not locked"
        bench.expect("SEC.lock-by-dsm-only", is_locked == (who == "dsm"), expected, actual)
    with bench.probing("SEC.lockable-registers", "an untrusted write of the mode, when locked"):
        await _act_as(bench, "trusted")
        await bench.software.set_up(bench.mode)
        await _act_as(bench, "untrusted")
        await bench.software.set_mode(Mode.OFF)
        await _act_as(bench, "trusted")
        await carry(bench, _PATH, PAST_CHANCE)
