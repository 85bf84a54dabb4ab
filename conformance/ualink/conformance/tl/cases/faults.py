"""Receive errors, Control Errors, failed links and TL Drop Mode (3.1.3, 3.1.4, 5.3, 5.5)."""

from collections.abc import Sequence
from itertools import cycle

from ualink.binding.description import TL_ROLES, Role
from ualink.conformance.case import case
from ualink.conformance.tl.bench import INBOUND, OUTBOUND, TlBench
from ualink.conformance.tl.failures import (
    SETTLING_CYCLES,
    await_drop_mode,
    expect_credits_home,
    fail_a_busy_link,
    failures,
    reset_as,
    revive,
)
from ualink.conformance.tl.lone_bench import LoneTlBench
from ualink.conformance.tl.scenes import (
    UNCOMPRESSED,
    both_ways,
    dictate,
    inbound,
    outbound,
    request_field,
    require_caches,
)
from ualink.conformance.tl.terms import Terms
from ualink.conformance.upli.bench import LEAST_CREDIT
from ualink.conformance.upli.faults import flip_in_beat
from ualink.protocol.upli import RD_RSP, REQ, Transaction
from ualink.protocol.upli.signals import CHANNELS


@case(roles=[Role.TL], rules=["TL.rx-error-stops-forwarding"])
async def corrupt_flit(bench: LoneTlBench) -> None:
    """On each port, mark one flit as corrupt, and send good ones after it."""
    has_input = "error" in bench.link.config.bus.rx.form.optional
    await bench.require(has_input, "the description has no rx.error")
    ports = bench.random.sample(range(bench.most_ports), bench.most_ports)
    for port, in_payload in zip(cycle(ports), [False, True] * max(len(ports) // 2, 1)):
        await bench.reset(ports=bench.most_ports)
        await bench.exercise(6)
        await bench.quiet(16)
        bench.expect_drop_mode()
        since = len(bench.received)
        await bench.send(inbound(bench, [bench.write(4), bench.write(4), bench.read()], port))
        if in_payload:
            await bench.until(lambda since=since: len(bench.received) > since)  # type: ignore[misc]
        bench.link.driver.corrupts_next.add(port)
        await bench.quiet(SETTLING_CYCLES)
        await bench.send(inbound(bench, [bench.read(), bench.write()], port))
        await bench.quiet(SETTLING_CYCLES)


@case(roles=TL_ROLES, rules=["TL.cache-error-stops-link"])
async def fault_in_the_receive_cache(bench: TlBench) -> None:
    """Spoil an entry as it is loaded, and then use it."""
    await bench.require_hooks("inject_cache_fault")
    await require_caches(bench)
    await bench.reset(terms=Terms(packing=UNCOMPRESSED))
    await bench.exercise(4)
    await bench.call_hook("inject_cache_fault")
    bench.expect_drop_mode()
    bench.excuse("TL.creq-rx-address")
    for load in (True, False):
        dictate(bench, request_field(bench, bench.read(), load=load, hit=not load))
        await bench.quiet(SETTLING_CYCLES)
    (follower,) = await bench.send(inbound(bench, [bench.read()]))
    await bench.quiet(SETTLING_CYCLES)
    delivered = any(each.addr == follower.request.addr for each in bench.arrivals)
    expected = "no more traffic after a bad entry was used"
    bench.expect("TL.cache-error-stops-link", not delivered, expected, "a later Read reached UPLI")


@case(
    roles=TL_ROLES,
    rules=[
        "RAS.control-error-tl-drop-mode",
        "RAS.tl-drop-upli-in-discarded",
        "RAS.tl-drop-flits-in-discarded",
        "RAS.tl-drop-no-flits-out",
        "RAS.tl-drop-no-delivery-after-error",
        "RAS.control-protected",
    ],
    tour=True,
)
async def control_error_drops_the_station(bench: TlBench) -> None:
    """Corrupt one beat of each channel, each on another port. Then try every port, both ways."""
    senders = {channel: bench.agents_on(channel.sender)[0] for channel in CHANNELS}
    channels = [c for c in CHANNELS if bench.has(senders[c], c.layout.fields["parity"].spec_name)]
    await bench.require(channels, "the design has no parity over its fields")
    bench.misbehave()
    for channel, faulty in zip(channels, cycle(range(bench.most_ports))):
        await bench.reset(ports=bench.most_ports)
        await bench.exercise(8)
        is_ingress = senders[channel] is bench.ingress
        senders[channel].transmitter.tamper = fault = flip_in_beat(channel, "parity")
        requests = [bench.read() if channel is RD_RSP else bench.write() for _ in range(4)]
        await bench.send((outbound if is_ingress else inbound)(bench, requests, faulty))
        await bench.until(lambda fault=fault: fault.struck)  # type: ignore[misc]
        await bench.quiet(SETTLING_CYCLES)
        is_narrow = bench.design.drop_mode_scope == "narrower"
        ports = [faulty] if is_narrow else range(bench.most_ports)
        bench.scoreboard.has_dropped(ports)
        with bench.probing("RAS.control-error-tl-drop-mode", "traffic after a Control Error"):
            for port in ports:
                for direction in (OUTBOUND, INBOUND):
                    await bench.send(bench.random_flows(3, directions=[direction], ports=[port]))
            await bench.quiet(SETTLING_CYCLES)
        if bench.can_recover:
            bench.ingress.model.abandon(queued=True)
            bench.egress.model.abandon()
            await bench.restart_links(range(bench.most_ports))
            await bench.quiet(SETTLING_CYCLES)


@case(roles=TL_ROLES, rules=["RAS.tl-drop-no-upli-out"])
async def drop_mode_with_full_queues(bench: TlBench) -> None:
    """A Control Error comes while traffic waits for UPLI credits, and the credits come later."""
    await bench.require(bench.has(bench.ingress, "ReqVldParity"), "the design has no ReqVldParity")
    bench.misbehave()
    await bench.reset(LEAST_CREDIT)
    await bench.exercise(6)
    bench.withhold_credits(bench.agents)
    await bench.send(both_ways(bench, [make() for make in (bench.read, bench.write) * 6]))
    await bench.quiet(32)
    bench.ingress.transmitter.tamper = flip_in_beat(REQ, "vld_parity", idle=True)
    await bench.cycles(SETTLING_CYCLES)
    bench.scoreboard.has_dropped([0])
    bench.withhold_credits(bench.agents, 0)
    await bench.quiet(SETTLING_CYCLES)


class _Reports:
    """What firmware is told of one link failure after another."""

    def __init__(self, bench: TlBench, rule: str) -> None:
        self._bench, self._rule = bench, rule
        self._was_ever_clear = False

    async def before_failure(self) -> None:
        self._was_ever_clear |= "link_down" not in await self._bench.status(self._bench.ingress)

    async def after_failure(self) -> None:
        bench = self._bench
        if bench.has_hook("status"):
            flags = await bench.status(bench.ingress)
            actual = f"the status hook gives {', '.join(sorted(flags)) or 'no flag'}"
            bench.expect(self._rule, "link_down" in flags, "the flag link_down", actual)
        else:
            bench.not_applicable("the design's hooks have no status", self._rule)

    def conclude(self) -> None:
        """A flag may date from before the link first rose, until a recovery clears it."""
        if self._bench.has_hook("status") and self._bench.can_recover:
            expected = "the flag link_down clear after a reset or a recovery, to tell of a failure"
            self._bench.expect(self._rule, self._was_ever_clear, expected, "it is always set")


async def _expect_recovery(bench: TlBench, ports: Sequence[int]) -> None:
    rule = "RAS.link-down-recoverable"
    if not bench.can_recover:
        bench.not_applicable("the design's hooks have no recover", rule)
        return
    with bench.probing(rule, "a link that has come up again"):
        await revive(bench, ports)
        await bench.complete(bench.random_flows(20, ports=ports))


def _are_answered(transactions: Sequence[Transaction]) -> bool:
    return all(each.response for each in transactions)


@case(
    roles=TL_ROLES,
    rules=[
        "RAS.link-down-switch-port-drops",
        "RAS.link-down-switch-reported",
        "RAS.link-down-switch-credits-kept",
        "RAS.link-down-recoverable",
    ],
)
async def link_fails_at_a_switch(bench: TlBench) -> None:
    """Each port in turn discards all that it is given, keeps its UPLI credits, and recovers."""
    reports = _Reports(bench, "RAS.link-down-switch-reported")
    async for port, load in failures(bench, "switch"):
        await reports.before_failure()
        await fail_a_busy_link(bench, port, [port], load)
        await await_drop_mode(bench, [port])
        lost, flood = bench.sent_on_dead_link(port), min(bench.granted(bench.ingress) + 8, 300)
        await bench.send(bench.random_flows(flood, directions=[OUTBOUND], ports=[port]))
        await bench.quiet(SETTLING_CYCLES)
        rule, expected = "RAS.link-down-switch-port-drops", f"port {port} to discard all traffic"
        sent = bench.sent_on_dead_link(port) - lost
        bench.expect(rule, not sent, expected, f"it sent {sent} more words on the dead link")
        await reports.after_failure()
        await expect_credits_home(bench, "RAS.link-down-switch-credits-kept")
        await _expect_recovery(bench, [port])
    reports.conclude()


@case(
    roles=TL_ROLES,
    rules=["RAS.link-down-switch-siblings-run", "RAS.link-up-siblings-undisturbed"],
)
async def siblings_of_a_failed_link(bench: TlBench) -> None:
    """In a Switch, the station's other ports are busy while one link fails and comes back."""
    await bench.require(bench.most_ports > 1, "the design has one port to a station")
    await reset_as(bench, "switch")
    port = bench.random.randrange(bench.most_ports)
    siblings = [each for each in range(bench.most_ports) if each != port]
    with bench.probing("RAS.link-down-switch-siblings-run", "the failure of another port's link"):
        others = await bench.send(bench.random_flows(40, ports=siblings))
        await fail_a_busy_link(bench, port, [port])
        others += await bench.send(bench.random_flows(20, ports=siblings))
        await bench.until(lambda: _are_answered(others))
    await expect_credits_home(bench, "RAS.link-down-switch-credits-kept")
    rule = "RAS.link-up-siblings-undisturbed"
    if not bench.can_recover:
        bench.not_applicable("the design's hooks have no recover", rule)
        return
    with bench.probing(rule, "the recovery of another port's link"):
        await bench.send(bench.random_flows(90, ports=siblings))
        await revive(bench, [port])
        await bench.exercise(20)


@case(
    roles=TL_ROLES,
    rules=[
        "RAS.link-down-accelerator-station-drops",
        "RAS.link-down-sends-isolate",
        "RAS.link-down-accelerator-reported",
        "RAS.link-down-accelerator-credits-kept",
        "RAS.isolate-uses-credit",
    ],
)
async def link_fails_at_an_accelerator(bench: TlBench) -> None:
    """Whichever link fails, every port drops, the Originator isolates, and UPLI's credits last."""
    reports, ports = _Reports(bench, "RAS.link-down-accelerator-reported"), range(bench.most_ports)
    async for port, load in failures(bench, "accelerator"):
        await reports.before_failure()
        await fail_a_busy_link(bench, port, ports, load)
        await await_drop_mode(bench, ports)
        isolated = await bench.within(lambda: bench.ingress.model.isolated, SETTLING_CYCLES)
        expected = "a Write Response with status ISOLATE"
        bench.expect("RAS.link-down-sends-isolate", isolated, expected, "none came")
        await bench.cycles(1)  # The Originator gives up its Requests.
        rule = "RAS.link-down-accelerator-station-drops"
        with bench.probing(rule, "traffic after a link failed"):
            bench.ingress.model.isolated = False
            for each in ports:
                directions = [OUTBOUND, *[INBOUND] * (each != port)]
                for direction in directions:
                    await bench.send(bench.random_flows(3, directions=[direction], ports=[each]))
            await bench.quiet(SETTLING_CYCLES)
        await reports.after_failure()
        for each in ports:
            bench.fail_link(each)
        await expect_credits_home(bench, "RAS.link-down-accelerator-credits-kept")
        await _expect_recovery(bench, ports)
    reports.conclude()
