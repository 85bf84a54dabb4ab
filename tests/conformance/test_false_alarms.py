"""Seeds 1,001 to 1,200, each the full suite on a reference design or a legal variant.

Every one of those gets a seed. The rest go round the layers that are quick to simulate.
"""

from itertools import chain, cycle

import pytest

from support.runs import SPEED_GOALS, broken, conform, summary
from ualink import rtl_models
from ualink.binding import load_description

pytestmark = [pytest.mark.rtl, pytest.mark.campaign, pytest.mark.seeds]

DESIGNS = [
    (design, variant)
    for design, path in rtl_models.DESCRIPTIONS.items()
    for variant in (None, *load_description(path).variants)
]
QUICKEST = [each for each in DESIGNS if each[0] in ("completer", "originator")]
QUICK = [each for each in DESIGNS if each[0] in ("tl", "dl")]
TURNS = chain(DESIGNS, cycle(3 * QUICKEST + QUICK))
RUNS = [(seed, *each) for seed, each in zip(range(1001, 1201), TURNS, strict=False)]


@pytest.mark.parametrize(("seed", "design", "variant"), RUNS)
def test_the_full_suite_passes_and_a_case_repeats_itself(seed, design, variant, tmp_path):
    results = conform(design, tmp_path, variant=variant, seed=seed)
    assert results.verdict == "pass", summary(results)
    assert set(broken(results)) <= SPEED_GOALS
    first = results.cases[seed % len(results.cases)]
    (again,) = conform(design, tmp_path, variant=variant, seed=seed, pattern=first.case.name).cases
    assert vars(again.outcome) | {"seconds": 0} == vars(first.outcome) | {"seconds": 0}
