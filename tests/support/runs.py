"""Runs the suite for a test."""

from ualink.conformance.design import Choices, open_design
from ualink.conformance.reports import text
from ualink.conformance.runner import Options, run_suite
from ualink.conformance.selection import Selection

SPEED_GOALS = {"SW.line-rate-pairs", "SW.line-rate-groups", "RED.line-rate"}
"""A slow variant is legal, and is warned of these."""


def conform(
    name,
    out,
    *,
    pattern=None,
    tour=False,
    seed=1,
    shrink=False,
    waves=False,
    captures=False,
    **choices,
):
    # The tests themselves run in parallel, so each takes one core.
    selection = Selection([pattern] if isinstance(pattern, str) else pattern or [], tour=tour)
    options = Options(
        selection,
        [seed],
        jobs=1,
        waves=waves,
        waves_on_failure=False,
        captures=captures,
        shrink=shrink,
        out=out,
    )
    return run_suite([open_design(str(name), Choices(**choices))], options)


def broken(results):
    return [violation.rule for _, violation in results.violations]


def summary(results):
    return text.render(results, every_rule=False)
