"""Parity errors, Protocol Errors and Drop Mode (3.1), for a design of any role."""

from collections.abc import Callable, Iterator
from dataclasses import replace

from ualink.binding import Role
from ualink.conformance.case import case
from ualink.conformance.upli.agents import AnyAgent
from ualink.conformance.upli.bench import LEAST_CREDIT, Bench
from ualink.conformance.upli.faults import Flip, flip_in_beat, flip_in_credits
from ualink.protocol.upli import ORIG_DATA, REQ, WR_RSP, Side
from ualink.protocol.upli.signals import (
    CREDIT_PARITY,
    CREDIT_VLD,
    CREDIT_VLD_PARITY,
    SENT_BY,
    VLD,
    AnyChannel,
)

_DROP_MODE_RULE = {
    Side.COMPLETER: "RAS.control-error-completer-drop-mode",
    Side.ORIGINATOR: "RAS.control-error-originator-drop-mode",
}
# What a design breaks by acting on a beat that the checkers have discarded. These cases watch for
# that themselves, to tell a missed error from a missed Drop Mode.
_ECHOES = (
    "UPLI.rdrsp-matches-open-request",
    "UPLI.wrrsp-matches-open-request",
    "UPLI.wrrsp-after-all-data",
    "UPLI.rsp-only-once",
    "UPLI.rsp-any-order-accepted",
    "UPLI.read-lane-by-address",
    "CONN.reset-abandons-transactions",
    "RAS.control-protected",
)


def _targets(bench: Bench, *, credits: bool = False) -> Iterator[tuple[AnyAgent, AnyChannel]]:
    """One agent of each side, with each channel on which it sends beats, or credits."""
    for side in bench.sides:
        for channel in SENT_BY[side.peer if credits else side]:
            yield bench.agents_on(side)[0], channel


def _is_for_writes(channel: AnyChannel) -> bool:
    return channel in (ORIG_DATA, WR_RSP)


async def _warm_up(bench: Bench, agent: AnyAgent, *, write: bool) -> int:
    """Show that the transaction works. Returns how long a silence means that it does not."""
    started = bench.clocking.cycle
    await bench.attempt(agent, write=write)
    await bench.drain()
    return 32 + 4 * (bench.clocking.cycle - started)


async def _control_error(
    bench: Bench, agent: AnyAgent, channel: AnyChannel, fault: Flip, rule: str, what: str
) -> None:
    """Inject one Control Error, and judge all that must follow from it."""
    write, in_a_beat = _is_for_writes(channel), channel.sender is agent.side and not fault.idle
    bench.misbehave()
    bench.excuse(*_ECHOES)
    await bench.reset()
    patience = await _warm_up(bench, agent, write=write)
    agent.driver.tamper = fault
    victim = None if fault.idle else await bench.attempt(agent, write=write)
    if not in_a_beat:
        await bench.until(lambda: fault.struck)
        await bench.quiet(patience)
    follower = await bench.attempt(agent, write=write)
    await bench.until(lambda: fault.struck)
    await bench.quiet(patience)

    flags = await bench.status(agent)
    noticed = flags & {"control_error", "drop_mode"} or not follower.succeeded()
    if victim and in_a_beat:
        noticed = noticed or not victim.succeeded()
    bench.expect(rule, noticed, f"a Control Error for {what}", "the design carried on")
    bench.expect(
        _DROP_MODE_RULE[agent.side.peer],
        not follower.succeeded(),
        f"nothing more through the {channel.title} after {what}",
        "the next transaction on it succeeded",
    )
    if bench.has_hook("status"):
        reported = "control_error" in flags
        bench.expect(
            "RAS.control-error-reported", reported, f"a report of {what}", f"status {sorted(flags)}"
        )
    if bench.design.drop_mode_scope == "interface":
        await _expect_whole_interface_dropped(bench, agent, not write, patience, what)
    else:
        bench.not_applicable("the design declares a narrower scope", "RAS.drop-mode-default-scope")
    if victim and in_a_beat:
        executed = victim.succeeded() or await victim.took_effect(0)
        expected = f"no effect of the beat with {what}"
        bench.expect("RAS.control-error-beat-dropped", not executed, expected, "it was acted on")


async def _expect_whole_interface_dropped(
    bench: Bench, agent: AnyAgent, write: bool, patience: int, what: str
) -> None:
    before = agent.checker.open_transactions
    bystander = await bench.attempt(agent, write=write)
    await bench.quiet(patience)
    started = agent.side is Side.COMPLETER and agent.checker.open_transactions != before
    bench.expect(
        "RAS.drop-mode-default-scope",
        not (started or bystander.succeeded()),
        f"nothing new on any channel after {what}",
        f"a later {'write' if write else 'read'} got through",
    )


@case(roles=Role, rules=["RAS.valid-parity-error-detected"])
async def bad_valid_parity(bench: Bench) -> None:
    """Invert VldParity on each channel, in a busy cycle and in an idle one."""
    for agent, channel in _targets(bench):
        for idle in (False, True):
            what = f"a wrong {channel.name}VldParity in {'an idle' if idle else 'a busy'} cycle"
            fault = flip_in_beat(channel, "vld_parity", idle=idle)
            await _control_error(
                bench, agent, channel, fault, "RAS.valid-parity-error-detected", what
            )


@case(
    roles=Role,
    rules=[
        "RAS.field-parity-error-detected",
        "RAS.control-error-beat-dropped",
        "RAS.control-error-reported",
        "RAS.drop-mode-default-scope",
        *_DROP_MODE_RULE.values(),
    ],
    tour=True,
)
async def bad_field_parity(bench: Bench) -> None:
    """Invert the parity of each channel's control fields."""
    if not bench.has_hook("status"):
        bench.not_applicable("the design's hooks have no status", "RAS.control-error-reported")
    for agent, channel in _targets(bench):
        what = f"a wrong {channel.layout.fields['parity'].spec_name}"
        fault = flip_in_beat(channel, "parity")
        await _control_error(bench, agent, channel, fault, "RAS.field-parity-error-detected", what)


@case(roles=[Role.COMPLETER, Role.SWITCH_CORE], rules=["RAS.addr-parity-error-detected"])
async def bad_address_parity(bench: Bench) -> None:
    """Invert ReqAddrParity."""
    fault, what = flip_in_beat(REQ, "addr_parity"), "a wrong ReqAddrParity"
    await _control_error(bench, bench.agents[0], REQ, fault, "RAS.addr-parity-error-detected", what)


@case(
    roles=Role,
    rules=["RAS.credit-valid-parity-error-detected", "RAS.credit-field-parity-error-detected"],
)
async def bad_credit_parity(bench: Bench) -> None:
    """Invert CreditVldParity with and without a return, and CreditParity with one."""
    for agent, channel in _targets(bench, credits=True):
        for rule, name, bit, idle in (
            ("RAS.credit-valid-parity-error-detected", "CreditVldParity", CREDIT_VLD_PARITY, True),
            ("RAS.credit-valid-parity-error-detected", "CreditVldParity", CREDIT_VLD_PARITY, False),
            ("RAS.credit-field-parity-error-detected", "CreditParity", CREDIT_PARITY, False),
        ):
            fault = flip_in_credits(channel, bit, idle=idle)
            await _control_error(
                bench, agent, channel, fault, rule, f"a wrong {channel.name}{name}"
            )


def _spoil_idle_credit_parity(agent: AnyAgent) -> Callable[[int], int]:
    places = [channel.credit_lsb for channel in SENT_BY[agent.side.peer]]
    return lambda pins: (
        pins ^ sum(CREDIT_PARITY << at for at in places if not pins >> at & CREDIT_VLD)
    )


@case(roles=Role, rules=["RAS.credit-parity-idle-unchecked"])
async def wrong_credit_parity_while_idle(bench: Bench) -> None:
    """CreditParity means nothing while no credit is returned."""
    await bench.reset()
    await bench.exercise(10)
    with bench.probing(
        "RAS.credit-parity-idle-unchecked", "a wrong CreditParity while CreditVld is 0"
    ):
        for agent in bench.agents:
            agent.driver.tamper = _spoil_idle_credit_parity(agent)
        await bench.exercise(20)


@case(roles=Role, rules=["RAS.control-error-credit-dropped"])
async def corrupt_credit_buys_nothing(bench: Bench) -> None:
    """Corrupt the refund of the design's only credit, and then give it something to send."""
    bench.misbehave()
    for agent, channel in _targets(bench, credits=True):
        if channel.has_data:
            continue
        write = _is_for_writes(channel)
        await bench.reset(LEAST_CREDIT)
        patience = await _warm_up(bench, agent, write=write)
        agent.driver.tamper = fault = flip_in_credits(channel, CREDIT_PARITY)
        await bench.attempt(agent, write=write)
        await bench.until(lambda fault=fault: fault.struck)  # type: ignore[misc]
        await bench.quiet(patience)
        bench.expect_drop_mode(agent)
        with bench.probing("RAS.control-error-credit-dropped", "a credit return with bad parity"):
            if bench.has_hook("recover"):
                await bench.call_hook("recover")
            await bench.attempt(agent, write=write)
            await bench.quiet(patience)


@case(roles=Role, rules=["RAS.drop-mode-cuts-faulty-burst"])
async def control_error_in_mid_burst(bench: Bench) -> None:
    """Corrupt the control fields of the second beat of four."""
    bench.misbehave()
    bench.excuse(*_ECHOES)
    for agent, channel in _targets(bench):
        if channel.has_data:
            write = _is_for_writes(channel)
            await bench.reset()
            patience = await _warm_up(bench, agent, write=write)
            agent.driver.tamper = fault = flip_in_beat(channel, "parity", skip=1)
            victim = await bench.attempt(agent, write=write, beats=4)
            await bench.until(lambda fault=fault: fault.struck)  # type: ignore[misc]
            await bench.quiet(patience)
            bench.expect(
                "RAS.drop-mode-cuts-faulty-burst",
                not (victim.succeeded() or await victim.took_effect(2)),
                f"no effect of the {channel.name} beats after a Control Error in their burst",
                "they were acted on",
            )


@case(roles=Role, rules=["RAS.data-error-no-drop", "RAS.payload-protected"], tour=True)
async def bad_data_parity(bench: Bench) -> None:
    """Flip a bit in each word of the data, and a byte enable. Traffic must carry on."""
    await bench.require(not bench.design.escalates_data_errors, "the design escalates Data Errors")
    bench.misbehave()
    await bench.reset()
    for agent, channel in _targets(bench):
        if not channel.has_data:
            continue
        write = _is_for_writes(channel)
        await _warm_up(bench, agent, write=write)
        places = [("data", 64 * word + bench.random.randrange(64)) for word in range(8)]
        places += [("enables", bench.random.randrange(64))] * write
        with bench.probing("RAS.data-error-no-drop", "a parity error in data or byte enables"):
            for field, bit in places:
                agent.driver.tamper = flip_in_beat(channel, field, bit=bit)
                await bench.attempt(agent, write=write)
                await bench.drain()
            await _warm_up(bench, agent, write=write)


def _illegal_request(**fields: int) -> Callable[[int], int]:
    """Overwrites fields of the next Request, and mends its parity."""
    pending = [fields]

    def tamper(pins: int) -> int:
        word = pins >> REQ.lsb & REQ.word_mask
        if not (word & VLD and pending):
            return pins
        request = replace(REQ.decode(word), **pending.pop())  # type: ignore[arg-type]
        return pins ^ (word ^ (REQ.encode(request) | word & REQ.layout.mask("pool"))) << REQ.lsb

    return tamper


async def _protocol_errors(bench: Bench, rule: str) -> None:
    await bench.require(bench.design.detects, "the design claims to detect no Protocol Error")
    bench.misbehave()
    bench.excuse(*_ECHOES)
    agent = bench.agents[0]
    for error in bench.design.detects:
        write = error.startswith("UPLI.data-")
        await bench.reset()
        patience = await _warm_up(bench, agent, write=write)
        bench.expect_drop_mode(agent)
        # Whatever a Switch passes on of this is illegal at its egress too.
        bench.excuse(error)
        faults: dict[str, Callable[[int], int]] = {
            "UPLI.req-cmd-legal": _illegal_request(cmd=0x01),
            "UPLI.req-no-256b-crossing": _illegal_request(addr=0xFC, length=1),
            "UPLI.data-with-request": flip_in_beat(ORIG_DATA, "vld", "vld_parity"),
            "UPLI.data-not-orphaned": flip_in_beat(REQ, "vld", "vld_parity"),
        }
        agent.driver.tamper = faults[error]
        await bench.attempt(agent, write=write)
        await bench.quiet(patience)
        follower = await bench.attempt(agent, write=write)
        await bench.quiet(patience)
        expected = f"Drop Mode after a breach of {error}, which the design claims to detect"
        bench.expect(rule, not follower.succeeded(), expected, "the next transaction succeeded")


@case(roles=[Role.COMPLETER], rules=["RAS.accelerator-protocol-error-as-control"])
async def protocol_errors_at_accelerator(bench: Bench) -> None:
    """Commit each Protocol Error that the design claims to detect."""
    await _protocol_errors(bench, "RAS.accelerator-protocol-error-as-control")


@case(roles=[Role.SWITCH_CORE], rules=["RAS.switch-protocol-error-as-control"])
async def protocol_errors_at_switch(bench: Bench) -> None:
    """Commit each Protocol Error that the design claims to detect."""
    await _protocol_errors(bench, "RAS.switch-protocol-error-as-control")
