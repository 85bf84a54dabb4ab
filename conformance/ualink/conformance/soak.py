"""A long soak of RTL: one case under as many seeds as it takes."""

import shlex
from collections import Counter
from dataclasses import replace

from ualink.binding.problems import MAX_SOAK_TRANSACTIONS
from ualink.conformance.case import Case
from ualink.conformance.design import Design
from ualink.conformance.dl.cases.traffic import lossy_link_soak
from ualink.conformance.results import Results
from ualink.conformance.runner import Options, Progress, run_suite
from ualink.conformance.selection import Selection
from ualink.conformance.upli.soaking import traffic_soak
from ualink.protocol import UalinkError

_SOAKS: list[Case] = [vars(body)["case"] for body in (lossy_link_soak, traffic_soak)]
"""A design gets the first that is for its role."""


class _Soaked(Design):
    is_soaked = True

    def command(self, *words: str) -> str:
        """`ualink conform` would run the case at the description's size, and miss the failure."""
        seed, size = words[words.index("--seed") + 1], self.description.limits.soak_transactions
        options = "--seed", seed, "--transactions", str(size)
        return shlex.join(["ualink", "soak", *self.arguments, *options])


def soak_case(design: Design) -> Case:
    for each in _SOAKS:
        if design.description.role in each.roles:
            return each
    raise UalinkError(f"There is no soak for a design of role {design.description.role}.")


def soaked(design: Design, transactions: int) -> Design:
    """For one run of so many."""
    limits = replace(design.description.limits, soak_transactions=transactions)
    description = replace(design.description, limits=limits)
    cases = [*dict.fromkeys([*design.cases, soak_case(design)])]
    return _Soaked(**vars(replace(design, description=description, cases=cases)))


def soak(
    design: Design, transactions: int, options: Options, progress: Progress | None = None
) -> Results:
    """The runs are of one size, rounded up. Their seeds count up from the first of `options`."""
    runs, first = -(-transactions // MAX_SOAK_TRANSACTIONS), options.seeds[0]
    selection, seeds = Selection([soak_case(design).name]), range(first, first + runs)
    options = replace(options, selection=selection, seeds=seeds, shrink=False)
    return run_suite([soaked(design, -(-transactions // runs))], options, progress)


def measurements(results: Results) -> dict[str, float]:
    total: Counter[str] = Counter()
    for result in results.cases:
        total.update(result.outcome.measurements)
    return dict(total)
