"""Parity errors and Drop Mode (3.1), for a design of any role."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from itertools import cycle

from ualink.binding.description import TL_ROLES, UPLI_ROLES, Role
from ualink.conformance.case import case
from ualink.conformance.upli.agents import AnyAgent
from ualink.conformance.upli.bench import LEAST_CREDIT, Attempt, Bench
from ualink.conformance.upli.completer_bench import SCRATCH_BYTES, CompleterBench
from ualink.conformance.upli.drop_mode import ECHOES, expect_reported, gets_a_beat, warm_up
from ualink.conformance.upli.faults import Flip, flip_in_beat, flip_in_credits
from ualink.protocol.upli import ORIG_DATA, REQ, WR_RSP, Side
from ualink.protocol.upli.signals import (
    CREDIT_PARITY,
    CREDIT_VLD,
    CREDIT_VLD_PARITY,
    CREDITS,
    SENT_BY,
    AnyChannel,
    credit_return,
    with_credit_parity,
)

_TL_DROP_MODE_RULE = "RAS.control-error-tl-drop-mode"
_DROP_MODE_RULE = {
    Side.COMPLETER: "RAS.control-error-completer-drop-mode",
    Side.ORIGINATOR: "RAS.control-error-originator-drop-mode",
}


def _targets(bench: Bench, field: str) -> Iterator[tuple[AnyAgent, AnyChannel]]:
    """One agent of each side, with each channel on which the design takes this parity from it."""
    credits = field.startswith("Credit")
    for side in bench.sides:
        agent = bench.agents_on(side)[0]
        for channel in SENT_BY[side.peer if credits else side]:
            parity = channel.layout.fields.get(field)
            signal = channel.name + field if credits else parity and parity.spec_name
            if signal and bench.has(agent, signal):
                yield agent, channel


def _is_for_writes(channel: AnyChannel) -> bool:
    return channel in (ORIG_DATA, WR_RSP)


def _senses(bench: Bench, fault: Flip, covered: Flip) -> list[Flip]:
    """A comparison may miss one sense of a mismatch. Designs that relay are slow to reset."""
    return [fault] if bench.design.role.relays else fault.in_both_senses(covered)


async def _control_error(
    bench: Bench, agent: AnyAgent, channel: AnyChannel, fault: Flip, rule: str, what: str
) -> None:
    """Inject one Control Error, and judge all that must follow from it."""
    bench.misbehave()
    bench.excuse(*ECHOES)
    # A Request can be either, and only a write leaves a trace in a Completer that keeps silent.
    both = channel is REQ and agent.side is Side.ORIGINATOR
    for write in (True, False) if both else (_is_for_writes(channel),):
        during = f"{what} during a {'write' if write else 'read'}" if not fault.idle else what
        await _inject(bench, agent, channel, replace(fault), rule, during, write=write)


async def _inject(
    bench: Bench,
    agent: AnyAgent,
    channel: AnyChannel,
    fault: Flip,
    rule: str,
    what: str,
    *,
    write: bool,
) -> None:
    inbound = channel.sender is agent.side
    await bench.reset()
    patience = await warm_up(bench, agent, write=write)
    agent.transmitter.tamper = fault
    cause = None if fault.idle else await bench.attempt(agent, write=write)
    victim = cause if inbound else None
    # One follower on the heels of a corrupt beat, and one when the design has come to rest.
    followers = [await bench.attempt(agent, write=write)] if victim else []
    await bench.until(lambda: fault.struck)
    await bench.quiet(patience)
    followers.append(await bench.attempt(agent, write=write))
    await bench.quiet(patience)

    flags = await bench.status(agent)
    _expect_noticed(bench, rule, what, flags, [victim, *followers] if victim else followers)
    expect_reported(bench, what, flags)
    bystander = None
    if bench.design.drop_mode_scope == "interface":
        before = agent.checker.open_transactions
        bystander = await bench.attempt(agent, write=not write)
        await bench.quiet(patience)
        started = agent.side is Side.COMPLETER and agent.checker.open_transactions != before
    else:
        bench.not_applicable("the design declares a narrower scope", "RAS.drop-mode-default-scope")

    # Last, since a look at what took effect may reset the design.
    for follower in followers:
        # With only a Response channel dropped, a Request may still be executed.
        passed = follower.succeeded() or (inbound and await follower.took_effect(0))
        expected = f"nothing more through the {channel.title} after {what}"
        actual = "a later transaction on it was acted on"
        is_tl = bench.design.role in TL_ROLES
        drop_mode_rule = _TL_DROP_MODE_RULE if is_tl else _DROP_MODE_RULE[agent.side.peer]
        bench.expect(drop_mode_rule, not passed, expected, actual)
    if bystander:
        bench.expect(
            "RAS.drop-mode-default-scope",
            not (started or await _acted_on(bystander)),
            f"nothing new on any channel after {what}",
            f"a later {'read' if write else 'write'} got through",
        )
    if victim:
        expected, executed = f"no effect of the beat with {what}", await _acted_on(victim)
        bench.expect("RAS.control-error-beat-dropped", not executed, expected, "it was acted on")


async def _acted_on(attempt: Attempt, first_beat: int = 0) -> bool:
    return attempt.succeeded() or await attempt.took_effect(first_beat)


def _expect_noticed(
    bench: Bench, rule: str, what: str, flags: set[str], attempts: list[Attempt]
) -> None:
    """Any sign will do. Whether the design then did the right thing is for other rules."""
    noticed = flags & {"control_error", "drop_mode"} or not all(a.succeeded() for a in attempts)
    bench.expect(rule, noticed, f"a Control Error for {what}", "the design carried on")


async def _expect_nothing_reported_yet(bench: Bench) -> None:
    """Only before a case's first fault, since a log of errors may outlive a reset."""
    if bench.has_hook("status"):
        await bench.reset()
        await bench.exercise(4)
        for side in bench.sides:
            flags = await bench.status(bench.agents_on(side)[0])
            bench.expect(
                "RAS.control-error-reported",
                "control_error" not in flags,
                "the flag control_error low until the first error, so that it can tell of one",
                "it is set after legal traffic",
            )


@case(roles=UPLI_ROLES, rules=["RAS.valid-parity-error-detected"])
async def bad_valid_parity(bench: Bench) -> None:
    """Invert VldParity on each channel, in a busy cycle and in an idle one."""
    for agent, channel in _targets(bench, "vld_parity"):
        for idle in (False, True):
            what = f"a wrong {channel.name}VldParity in {'an idle' if idle else 'a busy'} cycle"
            fault = flip_in_beat(channel, "vld_parity", idle=idle)
            await _control_error(
                bench, agent, channel, fault, "RAS.valid-parity-error-detected", what
            )


@case(
    roles=UPLI_ROLES,
    rules=[
        "RAS.field-parity-error-detected",
        "RAS.control-error-beat-dropped",
        "RAS.control-error-reported",
        "RAS.drop-mode-default-scope",
        *_DROP_MODE_RULE.values(),
        _TL_DROP_MODE_RULE,
    ],
    tour=True,
)
async def bad_field_parity(bench: Bench) -> None:
    """Invert the parity of each channel's control fields."""
    await bench.require(any(_targets(bench, "parity")), "the design has no parity over its fields")
    await _expect_nothing_reported_yet(bench)
    rule = "RAS.field-parity-error-detected"
    for agent, channel in _targets(bench, "parity"):
        what = f"a wrong {channel.layout.fields['parity'].spec_name}"
        covered = flip_in_beat(channel, "offset" if channel is ORIG_DATA else "tag")
        for fault in _senses(bench, flip_in_beat(channel, "parity"), covered):
            await _control_error(bench, agent, channel, fault, rule, what)


@case(roles=[Role.COMPLETER, Role.SWITCH_CORE, *TL_ROLES], rules=["RAS.addr-parity-error-detected"])
async def bad_address_parity(bench: Bench) -> None:
    """Invert ReqAddrParity."""
    rule, what = "RAS.addr-parity-error-detected", "a wrong ReqAddrParity"
    for fault in _senses(bench, flip_in_beat(REQ, "addr_parity"), flip_in_beat(REQ, "addr", bit=8)):
        await _control_error(bench, bench.agents[0], REQ, fault, rule, what)


@case(
    roles=UPLI_ROLES,
    rules=["RAS.credit-valid-parity-error-detected", "RAS.credit-field-parity-error-detected"],
)
async def bad_credit_parity(bench: Bench) -> None:
    """Invert CreditVldParity with and without a return, and CreditParity with one on each port."""
    for rule, name, bit, idle in (
        ("RAS.credit-valid-parity-error-detected", "CreditVldParity", CREDIT_VLD_PARITY, True),
        ("RAS.credit-valid-parity-error-detected", "CreditVldParity", CREDIT_VLD_PARITY, False),
        ("RAS.credit-field-parity-error-detected", "CreditParity", CREDIT_PARITY, False),
    ):
        for agent, channel in _targets(bench, name):
            faults = [flip_in_credits(channel, bit, idle=idle)]
            if bit == CREDIT_PARITY:
                covered = flip_in_credits(channel, 1 << CREDITS.fields["port0_num"].lsb)
                faults = _senses(bench, faults[0], covered)
            what = f"a wrong {channel.name}{name}" + " with no credit return" * idle
            for fault in faults:
                await _control_error(bench, agent, channel, fault, rule, what)
    # What shows Drop Mode is a transaction on port 0, which a narrower one would spare.
    targets, ports = list(_targets(bench, "CreditParity")), range(1, bench.most_ports)
    if targets and ports and bench.design.drop_mode_scope == "interface":
        # Each channel and each port, but not each pair: a station's links take long to come up.
        bench.random.shuffle(targets)
        for n in range(max(len(targets), len(ports))):
            await _corrupt_return_on(bench, *targets[n % len(targets)], ports[n % len(ports)])


async def _corrupt_return_on(bench: Bench, agent: AnyAgent, channel: AnyChannel, port: int) -> None:
    write, what = _is_for_writes(channel), f"a wrong {channel.name}CreditParity for port {port}"
    await bench.reset(ports=bench.most_ports)
    patience = await warm_up(bench, agent, write=write)
    word = credit_return(port, pool=0, vc=0, count=1)
    fault = flip_in_credits(channel, with_credit_parity(word) ^ CREDIT_PARITY, idle=True)
    agent.transmitter.tamper = fault
    await bench.until(lambda: fault.struck)
    await bench.quiet(patience)
    follower = await bench.attempt(agent, write=write)
    await bench.quiet(patience)
    flags = await bench.status(agent)
    # The follower alone, since the flags may have outlived the reset.
    _expect_noticed(bench, "RAS.credit-field-parity-error-detected", what, set(), [follower])
    expect_reported(bench, what, flags)


def _spoil_idle_credit_parity(agent: AnyAgent) -> Callable[[int], int]:
    places = [channel.credit_lsb for channel in SENT_BY[agent.side.peer]]
    return lambda pins: (
        pins ^ sum(CREDIT_PARITY << at for at in places if not pins >> at & CREDIT_VLD)
    )


@case(roles=UPLI_ROLES, rules=["RAS.credit-parity-idle-unchecked"])
async def wrong_credit_parity_while_idle(bench: Bench) -> None:
    """CreditParity means nothing while no credit is returned."""
    rule, stress = "RAS.credit-parity-idle-unchecked", "a wrong CreditParity while CreditVld is 0"
    await bench.reset()
    await bench.exercise(10)
    before = await bench.status(bench.agents[0])
    with bench.probing(rule, stress):
        for agent in bench.agents:
            agent.transmitter.tamper = _spoil_idle_credit_parity(agent)
        await bench.exercise(20)
    raised = (await bench.status(bench.agents[0]) - before) & {"control_error", "drop_mode"}
    bench.expect(rule, not raised, f"no error for {stress}", f"the flags {sorted(raised)}")


@case(roles=UPLI_ROLES, rules=["RAS.control-error-credit-dropped"])
async def corrupt_credit_buys_nothing(bench: Bench) -> None:
    """Corrupt the refund of the design's only credit while a beat waits for it, and recover."""
    bench.misbehave()
    for agent, channel in _targets(bench, "CreditParity"):
        if channel.has_data:
            continue
        write = _is_for_writes(channel)
        await bench.reset(LEAST_CREDIT)
        await bench.attempt(agent, write=write)  # So that the warm-up has to wait for a refund.
        patience = await warm_up(bench, agent, write=write)
        with bench.probing("RAS.control-error-credit-dropped", "a credit return with bad parity"):
            agent.transmitter.tamper = fault = flip_in_credits(channel, CREDIT_PARITY)
            for _ in range(2):
                await bench.attempt(agent, write=write)
            await bench.until(lambda fault=fault: fault.struck)  # type: ignore[misc]
            await bench.quiet(patience)
            bench.expect_drop_mode(agent)
            if bench.has_hook("recover"):
                await bench.call_hook("recover")
            await bench.attempt(agent, write=write)
            await bench.quiet(patience)


@case(roles=[Role.COMPLETER, Role.ORIGINATOR], rules=["RAS.drop-mode-default-scope"])
async def drop_mode_with_work_waiting(bench: Bench) -> None:
    """A Control Error comes while work waits for credits, and they come later."""
    await bench.require(
        bench.design.drop_mode_scope == "interface", "the design declares a narrower scope"
    )
    targets = list(_targets(bench, "vld_parity"))
    await bench.require(targets, "the design has no VldParity")
    bench.misbehave()
    for agent, channel in targets:
        await bench.reset(LEAST_CREDIT)
        patience = await warm_up(bench, agent, write=_is_for_writes(channel))
        bench.withhold_credits([agent])
        # One beat each, so that no Response is half sent, which the design might finish.
        for write in (False, True) * 7:
            await bench.attempt(agent, write=write)
        await bench.quiet(patience)
        agent.transmitter.tamper = fault = flip_in_beat(channel, "vld_parity", idle=True)
        await bench.until(lambda fault=fault: fault.struck)  # type: ignore[misc]
        await bench.quiet(patience)
        bench.withhold_credits([agent], 0)
        sent = await bench.within(partial(gets_a_beat, agent), patience)
        expected = f"no beat after a wrong {channel.name}VldParity, not even of work that waited"
        bench.expect("RAS.drop-mode-default-scope", not sent, expected, "one, once it had a credit")


@case(roles=UPLI_ROLES, rules=["RAS.drop-mode-cuts-faulty-burst"])
async def control_error_in_mid_burst(bench: Bench) -> None:
    """Corrupt the control fields of the second beat of four."""
    bench.misbehave()
    bench.excuse(*ECHOES)
    for agent, channel in _targets(bench, "parity"):
        if channel.has_data:
            write = _is_for_writes(channel)
            await bench.reset()
            patience = await warm_up(bench, agent, write=write)
            agent.transmitter.tamper = fault = flip_in_beat(channel, "parity", skip=1)
            victim = await bench.attempt(agent, write=write, beats=4)
            await bench.until(lambda fault=fault: fault.struck)  # type: ignore[misc]
            await bench.quiet(patience)
            follower = await bench.attempt(agent, write=write)
            await bench.quiet(patience)
            what = f"a wrong {channel.layout.fields['parity'].spec_name} on a burst's second beat"
            flags = await bench.status(agent)
            rule = "RAS.field-parity-error-detected"
            _expect_noticed(bench, rule, what, flags, [victim, follower])
            for rule, first_beat, beats in (
                ("RAS.drop-mode-cuts-faulty-burst", 2, "the beats after"),
                ("RAS.control-error-beat-dropped", 1, "the beat with"),
            ):
                acted = await _acted_on(victim, first_beat)
                bench.expect(rule, not acted, f"no effect of {beats} {what}", "that data was used")


@case(
    roles=UPLI_ROLES,
    rules=[
        "RAS.data-error-no-drop",
        "RAS.payload-protected",
        *[f"RAS.{what}-parity-poisons" for what in ("origdata", "byte-enable", "rdrsp")],
    ],
    tour=True,
)
async def bad_data_parity(bench: Bench) -> None:
    """Flip a bit in each word, and a byte enable, in any beat. Traffic must carry on."""
    await bench.require(not bench.design.escalates_data_errors, "the design escalates Data Errors")
    bench.misbehave()
    await bench.reset()
    most = bench.max_beats
    bursts = [(1, 0), *[(most, skip) for skip in range(most)]]
    for agent, channel in _targets(bench, "data_parity"):
        write = _is_for_writes(channel)
        await warm_up(bench, agent, write=write)
        places = [("data", 64 * word + bench.random.randrange(64)) for word in range(8)]
        places += [("enables", bench.random.randrange(64))] * (
            write and bench.has(agent, "OrigDataByteEnParity")
        )
        with bench.probing("RAS.data-error-no-drop", "a parity error in data or byte enables"):
            for (field, bit), (beats, skip) in zip(places, cycle(bursts)):
                agent.transmitter.tamper = flip_in_beat(channel, field, bit=bit, skip=skip)
                await bench.attempt(agent, write=write, beats=beats)
                await bench.drain()
            await warm_up(bench, agent, write=write)
    if isinstance(bench, CompleterBench):
        await bench.read_back(bench.scratch, SCRATCH_BYTES)
