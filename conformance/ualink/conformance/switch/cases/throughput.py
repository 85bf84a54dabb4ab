"""Line rate (10.9.3)."""

from collections.abc import Sequence
from itertools import pairwise

from ualink.binding import Role
from ualink.conformance.case import case
from ualink.conformance.switch.bench import SwitchBench
from ualink.protocol.switch import SwitchPort
from ualink.protocol.upli import Transaction

_SWITCH = [Role.SWITCH_CORE]
_LINE_RATE = 0.95
_BEATS = 4
_ROUND_TRIPS = 50
"""A run is this many round trips long, so latency takes at most 2% off the measured rate."""
_SMALLEST_GROUP, _LARGEST_GROUP = 8, 32


def _span(first: Sequence[Transaction], last: Sequence[Transaction]) -> int:
    """The cycles from the earliest Request of `first` to the latest Response of `last`."""
    return max(t.answered_at or 0 for t in last) - min(t.sent_at or 0 for t in first) + 1


async def _expect_line_rate(bench: SwitchBench, rule: str, ports: Sequence[SwitchPort]) -> None:
    """Each of these ports sends to the next, all at once: first writes, and then reads.

    Every flow is timed from the start of the whole run to its own last Response. That is a lower
    bound, which a Switch cannot raise by buffering, or by serving one flow after another.
    """
    pairs, slot, vcs = list(pairwise([*ports, ports[0]])), bench.ports[0], bench.vcs
    for name, make in (("write", bench.write), ("read", bench.read)):
        lone = await bench.complete([(*pairs[0], make(_BEATS))])
        count = _ROUND_TRIPS * _span(lone, lone) // (_BEATS * slot)
        sent = await bench.complete(
            (at, to, make(_BEATS, vcs[n % len(vcs)])) for n in range(count) for at, to in pairs
        )
        spans = {pair: _span(sent, sent[n :: len(pairs)]) for n, pair in enumerate(pairs)}
        (at, to), longest = max(spans.items(), key=lambda entry: entry[1])
        rate = _BEATS * count * slot / longest
        bench.measure(f"{name} data beats a slot, slowest of {len(ports)} ports", rate)
        bench.expect(
            rule,
            rate >= _LINE_RATE,
            f"at least {_LINE_RATE} {name} data beats a slot for each of {len(ports)} ports",
            f"{rate:.3f} for the {name}s from {at} to {to}",
        )


def _group(bench: SwitchBench) -> list[SwitchPort]:
    ports = bench.switch_ports
    return bench.random.sample(ports, min(len(ports), _LARGEST_GROUP))


@case(roles=_SWITCH, rules=["SW.line-rate-pairs"], tour=True)
async def permutation_at_line_rate(bench: SwitchBench) -> None:
    """256-byte transfers between a pair of ports, and then under a permutation of up to 32."""
    await bench.reset()
    await _expect_line_rate(bench, "SW.line-rate-pairs", [SwitchPort(0), SwitchPort(1)])
    ports = _group(bench)
    rule = "SW.line-rate-pairs" if len(ports) < _SMALLEST_GROUP else "SW.line-rate-groups"
    await _expect_line_rate(bench, rule, ports)


@case(roles=_SWITCH, rules=["SW.line-rate-groups"])
async def group_at_line_rate(bench: SwitchBench) -> None:
    """A permutation of 8 to 32 ports, in the widest bifurcation that has so many."""
    design = bench.design
    counts = [count for count in design.port_counts if count * design.stations >= _SMALLEST_GROUP]
    await bench.require(counts, "the design has fewer than eight ports")
    await bench.reset(ports=counts[0])
    await _expect_line_rate(bench, "SW.line-rate-groups", _group(bench))
