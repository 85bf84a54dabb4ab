"""The Protocol Errors that a design claims to detect (3.1.2)."""

from collections.abc import Awaitable, Callable, Iterator
from functools import partial

from ualink.binding.description import TL_ROLES, Role
from ualink.conformance.case import case
from ualink.conformance.tl.bench import TlBench
from ualink.conformance.tl.terms import Terms
from ualink.conformance.upli.backlog import Backlog
from ualink.conformance.upli.bench import LEAST_CREDIT, Bench
from ualink.conformance.upli.cases.scenes import MOST_PORTS, expect_detected
from ualink.conformance.upli.completer_bench import CompleterBench
from ualink.conformance.upli.drop_mode import ECHOES, expect_reported, warm_up
from ualink.conformance.upli.faults import Rewrite, flip_in_beat
from ualink.protocol.upli import ORIG_DATA, REQ, Request
from ualink.protocol.upli.encodings import BEAT_BYTES, CARRIES_DATA, WRITES

_PROTOCOL_ERROR_RULE = {
    device: f"RAS.{device}-protocol-error-as-control" for device in ("accelerator", "switch")
}
_RESERVED_NEXT_TO_LEGAL = 0x00, 0x02, 0x04, 0x07, 0x10, 0x27, 0x2B, 0x31, 0x33, 0x3B


def _to_port(port: int) -> Callable[[int], int]:
    """Moves the next Request, with its first beat."""
    request, data = (Rewrite(channel, {"port": port}) for channel in (REQ, ORIG_DATA))
    return lambda pins: pins if request.struck else data(request(pins))


def _breaches(bench: Bench, error: str) -> Iterator[tuple[Callable[[int], int], int]]:
    """Each way to break this rule alone: the fault, and the beats of the write to spoil, or 0."""
    if error == "UPLI.req-cmd-legal":
        for cmd in _RESERVED_NEXT_TO_LEGAL:
            yield Rewrite(REQ, {"cmd": cmd}), 1 if cmd & CARRIES_DATA else 0
    elif error == "UPLI.req-no-256b-crossing":
        for addr, length in ((0xFC, 1), (0x04, 63), (0xFC, 63)):
            yield Rewrite(REQ, {"addr": addr, "length": length}), 0
        for cmd in sorted(WRITES) if bench.max_beats > 1 else ():
            yield Rewrite(REQ, {"cmd": cmd, "addr": 0xC0}), 2
    elif error == "UPLI.port-id-in-range":
        for n, port in enumerate(range(bench.ports[0], MOST_PORTS)):
            yield _to_port(port), n % 2
    elif error in ("UPLI.data-with-request", "UPLI.data-not-orphaned"):
        lost = ORIG_DATA if error == "UPLI.data-with-request" else REQ
        yield flip_in_beat(lost, "vld", "vld_parity"), 1


async def _protocol_errors(
    bench: Bench, rule: str, reset: Callable[[], Awaitable[None]], share: slice = slice(None)
) -> None:
    await bench.require(bench.design.detects, "the design claims to detect no Protocol Error")
    bench.misbehave()
    bench.excuse(*ECHOES)
    agent = bench.agents[0]
    await reset()
    for error in bench.design.detects:
        # Whatever a Switch passes on of this is illegal at its egress too.
        bench.excuse(error)
        breaches = list(_breaches(bench, error))
        for fault, beats in breaches[share] or breaches:
            write = beats > 0
            patience = await warm_up(bench, agent, write=write)
            bench.expect_drop_mode(agent)
            agent.transmitter.tamper = fault
            await bench.attempt(agent, write=write, beats=beats or 1)
            await bench.quiet(patience)
            follower = await bench.attempt(agent, write=write)
            await bench.quiet(patience)
            expected = f"Drop Mode after a breach of {error}, which the design claims to detect"
            bench.expect(rule, not follower.succeeded(), expected, "the next transaction succeeded")
            if not follower.succeeded():
                expect_reported(bench, f"a breach of {error}", await bench.status(agent))
            await reset()


async def _expect_drop_mode(bench: CompleterBench, error: str, patience: int) -> None:
    rule = _PROTOCOL_ERROR_RULE["accelerator"]
    await expect_detected(bench, bench.agent, rule, f"a breach of {error}", patience)


async def _data_on_another_port(bench: CompleterBench) -> None:
    """A write's only beat names a port above its Request's, and then one below."""
    for port, other in ((0, 1), (1, 0)):
        await bench.reset(ports=bench.most_ports)
        patience = await warm_up(bench, bench.agent, write=True)
        bench.expect_drop_mode(bench.agent)
        bench.agent.transmitter.tamper = Rewrite(ORIG_DATA, {"port": other})
        await bench.send([Request.write(bench.scratch, bytes(BEAT_BYTES), port=port)])
        await _expect_drop_mode(bench, "UPLI.data-with-request", patience)


async def _overrun(bench: CompleterBench) -> None:
    """With its Responses stalled, send on past the credits of one channel. No loss may be quiet."""
    agent = bench.agent
    for channel in (REQ, ORIG_DATA):
        await bench.reset(LEAST_CREDIT)
        patience = await warm_up(bench, agent, write=channel is ORIG_DATA)
        bench.withhold_credits([agent])
        backlog = Backlog(bench, [0])
        make = backlog.read if channel is REQ else backlog.write
        await backlog.fill(make)
        bench.expect_drop_mode(agent)
        unpaid = len(backlog.sent) + 8
        agent.model.forge_credits(channel, 0, unpaid * bench.max_beats)
        agent.checker.credits(channel).trusted = False  # Such a beat may get any refund, or none.
        await backlog.queue(make, unpaid)
        await bench.within(lambda: not agent.model.unsent, patience)
        agent.model.abandon(queued=True)
        await bench.quiet(patience)
        bench.withhold_credits([agent], 0)
        if not await bench.within(lambda: not agent.checker.open_transactions):
            await _expect_drop_mode(bench, "UPLI.credit-not-exceeded", patience)


@case(roles=[Role.COMPLETER], rules=["RAS.accelerator-protocol-error-as-control"])
async def protocol_errors_at_accelerator(bench: CompleterBench) -> None:
    """Commit each Protocol Error that the design claims to detect."""
    await _protocol_errors(bench, "RAS.accelerator-protocol-error-as-control", bench.reset)
    detects = bench.design.detects
    # What shows Drop Mode is a read on port 0, which a narrower one might spare.
    if bench.design.drop_mode_scope == "interface":
        if "UPLI.data-with-request" in detects and bench.most_ports > 1:
            await _data_on_another_port(bench)
        if "UPLI.credit-not-exceeded" in detects:
            await _overrun(bench)


@case(roles=[Role.SWITCH_CORE], rules=["RAS.switch-protocol-error-as-control"])
async def protocol_errors_at_switch(bench: Bench) -> None:
    """Commit each Protocol Error that the design claims to detect."""
    await _protocol_errors(bench, "RAS.switch-protocol-error-as-control", bench.reset)


@case(roles=TL_ROLES, rules=list(_PROTOCOL_ERROR_RULE.values()))
async def protocol_errors_at_tl(bench: TlBench) -> None:
    """Commit each Protocol Error that the design claims to detect, in each device it can be in."""
    devices = bench.design.tl.device
    others = [rule for device, rule in _PROTOCOL_ERROR_RULE.items() if device not in devices]
    bench.not_applicable("the description's tl.device is the other one", *others)
    for n, device in enumerate(devices):
        reset = partial(bench.reset, terms=Terms(device=device))
        await _protocol_errors(
            bench, _PROTOCOL_ERROR_RULE[device], reset, slice(n, None, len(devices))
        )
