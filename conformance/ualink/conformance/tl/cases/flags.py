"""The flags that a TL raises for firmware, if its description calls them exact (3.1.4)."""

from collections.abc import Awaitable, Callable, Iterator
from dataclasses import replace
from functools import partial
from typing import NamedTuple

from ualink.binding.description import Role
from ualink.conformance.case import case
from ualink.conformance.tl.bench import INBOUND, OUTBOUND
from ualink.conformance.tl.failures import SETTLING_CYCLES, expect_credits_home, revive
from ualink.conformance.tl.lone_bench import LoneTlBench
from ualink.conformance.tl.scenes import inbound
from ualink.conformance.tl.terms import Terms
from ualink.conformance.upli.bench import PLAIN
from ualink.conformance.upli.faults import flip_in_beat
from ualink.protocol.upli import ORIG_DATA, RD_RSP, REQ
from ualink.protocol.upli.signals import AnyChannel

_RULES = {
    "control_error": "RAS.control-error-reported",
    "data_error": "RAS.data-error-reported",
    "receive_error": "TL.rx-error-stops-forwarding",
}
_OF_A_DEAD_LINK = "link_down", "drop_mode"


class _Cause(NamedTuple):
    flag: str
    what: str
    strike: Callable[[], Awaitable[None]]
    """Returns as the fault reaches the design."""
    port: int | None = None
    """If it may stop no other port of a Switch."""


async def _control_error(bench: LoneTlBench) -> None:
    fault = bench.ingress.transmitter.tamper = flip_in_beat(REQ, "vld_parity", idle=True)
    await bench.until(lambda: fault.struck)


async def _data_error(bench: LoneTlBench, channel: AnyChannel, field: str) -> None:
    agent, is_write = bench.agents_on(channel.sender)[0], channel is ORIG_DATA
    fault = agent.transmitter.tamper = flip_in_beat(channel, field)
    flow = (OUTBOUND, bench.write()) if is_write else (INBOUND, bench.read())
    await bench.send([bench.pod.flow(*flow)])
    await bench.until(lambda: fault.struck)


async def _receive_error(bench: LoneTlBench, port: int) -> None:
    bench.link.driver.corrupts_next.add(port)
    await bench.send(inbound(bench, [bench.read()], port))
    await bench.until(lambda: not bench.link.driver.corrupts_next)


async def _link_down(bench: LoneTlBench, port: int) -> None:
    bench.fail_link(port)
    await bench.cycles(1)


def _causes(bench: LoneTlBench, ports: list[int]) -> Iterator[_Cause]:
    for channel, field in (ORIG_DATA, "data"), (ORIG_DATA, "enables"), (RD_RSP, "data"):
        parity = channel.layout.fields[f"{field}_parity"].spec_name
        is_checked = bench.has(bench.agents_on(channel.sender)[0], parity)
        if is_checked and not bench.design.escalates_data_errors:
            strike = partial(_data_error, bench, channel, field)
            yield _Cause("data_error", f"a wrong {parity}", strike)
    if bench.has(bench.ingress, "ReqVldParity"):
        yield _Cause("control_error", "a wrong ReqVldParity", partial(_control_error, bench))
    for port in ports:
        if "error" in bench.link.config.bus.rx.form.optional:
            strike = partial(_receive_error, bench, port)
            yield _Cause("receive_error", f"a corrupt flit on port {port}", strike)
        if not bench.why_links_cannot_fail:
            strike = partial(_link_down, bench, port)
            yield _Cause("link_down", f"the failure of link {port}", strike, port)


async def _expect(bench: LoneTlBench, when: str, *raised: str, either: str = "") -> None:
    """These flags, and no other of those that the design calls exact."""
    flags, device = await bench.status(bench.ingress), bench.scoreboard.sender.value
    for flag in bench.design.exact_flags:
        if flag != either:
            rule = _RULES.get(flag, f"RAS.link-down-{device}-reported")
            expected = f"the flag {flag} {'set' if flag in raised else 'clear'} {when}"
            actual = f"the status hook gives {', '.join(sorted(flags)) or 'no flag'}"
            bench.expect(rule, (flag in flags) == (flag in raised), expected, actual)


async def _stop_a_port(bench: LoneTlBench, cause: _Cause) -> list[int]:
    """Returns the ports that may have dropped."""
    is_alone = cause.port is not None and bench.terms.device == "switch"
    ports = [port for port in range(bench.ports[0]) if port == cause.port or not is_alone]
    bench.expect_drop_mode(ports=ports)
    await cause.strike()
    await bench.quiet(SETTLING_CYCLES)
    # 5.3 stops reception, and does not say that this is Drop Mode.
    either = "drop_mode" * (cause.flag == "receive_error")
    await _expect(bench, f"after {cause.what}", cause.flag, "drop_mode", either=either)
    if cause.flag == "control_error" and not bench.why_links_cannot_fail:
        bench.fail_link(bench.random.choice(ports))
        await bench.quiet(SETTLING_CYCLES)
        await _expect(bench, "after a link failed in Drop Mode", cause.flag, *_OF_A_DEAD_LINK)
    if cause.port is not None:
        for flickers in 1 << cause.port, 0:
            bench.link.driver.flickers = flickers
            await bench.cycles(8)
            await _expect(bench, "while a failed link flickers", *_OF_A_DEAD_LINK)
    return ports


@case(roles=[Role.TL], rules=[*_RULES.values()])
async def flags_from_cause_to_recovery(bench: LoneTlBench) -> None:
    """Raise each flag alone, on each port. Recover, and expect no flag and working links."""
    facts, most = bench.design.tl, bench.most_ports
    await bench.require(bench.design.exact_flags, "the description has no exact_flags")
    await bench.require_hooks("status")
    if "data_error" not in bench.design.exact_flags:
        bench.not_applicable("exact_flags has no data_error", _RULES["data_error"])
    bench.misbehave()
    for turn, device in enumerate(sorted(facts.device, reverse=True)):
        ports = bench.design.port_counts[0] if turn else most
        reset = partial(
            bench.reset, replace(PLAIN, junk_fields=True), ports=ports, terms=Terms(device)
        )
        await reset()
        await bench.exercise(8)
        await _expect(bench, "after legal traffic")
        for cause in _causes(bench, bench.random.sample(range(ports), ports)):
            if cause.flag == "data_error":
                await cause.strike()
                await bench.drain()
                await bench.quiet(SETTLING_CYCLES)
                await _expect(bench, f"after {cause.what}", cause.flag)
                await (bench.call_hook("recover") if bench.has_hook("recover") else reset())
                await bench.cycles(8)
            elif (dropped := await _stop_a_port(bench, cause)) and bench.can_recover:
                for port in dropped:
                    bench.fail_link(port)
                await expect_credits_home(bench, "RAS.link-down-recoverable")
                with bench.probing("RAS.link-down-recoverable", f"a recovery from {cause.what}"):
                    await revive(bench, dropped)
                    await bench.exercise(4)
            else:
                await reset()
            await _expect(bench, f"after a recovery from {cause.what}")


@case(roles=[Role.TL], rules=[*_RULES.values()])
async def flags_after_a_reset(bench: LoneTlBench) -> None:
    """Reset while each fault is on its way to its flag, and once it is there."""
    await bench.require(bench.design.exact_flags, "the description has no exact_flags")
    await bench.require_hooks("status")
    bench.misbehave()
    await bench.reset()
    causes = {cause.flag: cause for cause in _causes(bench, [0])}
    for cause in causes.values():
        for delay in 0, 1, 2, 3, 8:
            await bench.until(lambda: bench.partner.ends[0].is_up)
            bench.expect_drop_mode()
            await cause.strike()
            await bench.cycles(delay)
            await bench.reset(connect=False)
            for _ in range(4):
                await _expect(bench, f"after a reset that followed {cause.what}")
            await bench.connect()
    await bench.exercise(4)
