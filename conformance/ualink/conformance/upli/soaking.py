"""The soak of a design that has no links. It is no case of the suite."""

from itertools import cycle

from ualink.binding.description import UPLI_ROLES
from ualink.conformance.case import case
from ualink.conformance.upli.bench import PLAIN, Bench
from ualink.conformance.upli.cases.traffic import awkward

_BATCH = 2500
"""Between resets: enough to go through every tag."""


@case(roles=UPLI_ROLES)
async def traffic_soak(bench: Bench) -> None:
    """Random traffic in each bifurcation, with easy and awkward partners in turn."""
    total = left = bench.design.limits.soak_transactions
    counts = bench.design.port_counts
    meetings = cycle([(ports, is_easy) for is_easy in (True, False) for ports in counts])
    while left > 0:
        ports, is_easy = next(meetings)
        await bench.reset(PLAIN if is_easy else awkward(bench), ports=ports)
        await bench.exercise(batch := min(left, _BATCH, -(-total // (2 * len(counts)))))
        left -= batch
    bench.measure("transactions", total)
    bench.measure("cycles", bench.clocking.cycle)
