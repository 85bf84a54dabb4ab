"""Runs the suite for a test."""

from ualink.conformance.design import open_design
from ualink.conformance.reports import text
from ualink.conformance.runner import Options, run_suite


def conform(name, out, *, variant=None, bug=None, defines=None, **options):
    # The tests themselves run in parallel, so each takes one core.
    options = Options(**{"jobs": 1, "waves_on_failure": False, "out": out, **options})
    return run_suite([open_design(str(name), variant, defines, bug)], options)


def broken(results):
    return [violation.rule for _, violation in results.violations]


def summary(results):
    return text.render(results, every_rule=False)
