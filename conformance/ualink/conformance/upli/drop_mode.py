"""What the cases share that drive a design into Drop Mode (3.1.3)."""

from ualink.conformance.upli.agents import AnyAgent
from ualink.conformance.upli.bench import Bench
from ualink.conformance.upli.completer_bench import CompleterBench
from ualink.conformance.upli.originator_bench import OriginatorBench
from ualink.protocol.upli.signals import SENT_BY, VLD

_REPORT_RULE = "RAS.control-error-reported"

# What a design breaks by acting on a beat that the checkers have discarded. These cases watch for
# that themselves, to tell a missed error from a missed Drop Mode.
ECHOES = (
    "UPLI.rdrsp-matches-open-request",
    "UPLI.wrrsp-matches-open-request",
    "UPLI.wrrsp-after-all-data",
    "UPLI.rsp-only-once",
    "UPLI.rsp-any-order-accepted",
    "UPLI.read-lane-by-address",
    "CONN.reset-abandons-transactions",
    "RAS.control-protected",
)


async def warm_up(bench: Bench, agent: AnyAgent, *, write: bool) -> int:
    """Show that the transaction works. Returns how long a silence means that it does not."""
    started = bench.clocking.cycle
    await bench.attempt(agent, write=write)
    await bench.drain()
    return 32 + 4 * (bench.clocking.cycle - started)


def expect_reported(bench: Bench, what: str, flags: set[str]) -> None:
    rule = _REPORT_RULE
    if bench.has_hook("status"):
        actual = f"the status hook gives {', '.join(sorted(flags)) or 'no flag'}"
        bench.expect(rule, "control_error" in flags, f"the flag control_error for {what}", actual)
    else:
        bench.not_applicable("the design's hooks have no status", rule)


async def expect_flags(
    bench: CompleterBench | OriginatorBench, due: set[str], when: str, rule: str = ""
) -> None:
    flags = await bench.status(bench.agent)
    for flag in bench.design.exact_flags:
        bench.expect(
            rule or ("RAS.payload-protected" if flag == "data_error" else _REPORT_RULE),
            (flag in flags) == (flag in due),
            f"the flag {flag} {'high' if flag in due else 'low'} {when}, as exact_flags claims",
            f"the status hook gives {', '.join(sorted(flags)) or 'no flag'}",
        )


def gets_a_beat(agent: AnyAgent) -> bool:
    side = agent.side.peer
    return any(agent.config.bus[side].pins >> channel.lsb & VLD for channel in SENT_BY[side])
