"""What a worker does for one mutant: it runs cases until one finds a rule broken.

Most cases never reach a mutant. So each is first played from a tape of its pins, with no Python,
and is really run only if the mutant changes an output.
"""

import shutil
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Literal, NamedTuple

from ualink.conformance.case import Case
from ualink.conformance.jobs import job_for, place_data_files
from ualink.conformance.simulation.job import Job, Outcome
from ualink.conformance.simulators.verilator import played, to_play, to_record
from ualink.conformance.weaving import PLUSARG
from ualink.conformance.workers.workshop import Workshop
from ualink.protocol.wording import counted

_SLOWER = 4
"""A mutant may make a case so many times as long, and some stalls more, before it is given up."""
_MOST_HANGS = 2


class Fate(NamedTuple):
    status: Literal["caught", "survived", "equivalent", "unbuildable"]
    rule: str = ""
    case: str = ""
    detail: str = ""


class _Control(NamedTuple):
    outcome: Outcome
    tape: Path | None
    """None if the design does not repeat itself, so that a tape would prove nothing."""


def _control(workshop: Workshop, job: Job) -> _Control:
    def record() -> _Control:
        folder = workshop.scratch / f"control-{job.case.name}"
        tape = workshop.scratch / f"{job.case.name}.tape"
        outcome = workshop.simulate(job, folder, *to_record(tape))
        control = _Control(outcome, tape)
        repeats = not _difference(workshop, job, control, folder, 0)
        shutil.rmtree(folder)
        return control if repeats else control._replace(tape=None)

    control: _Control = workshop.once(("control", job.case.name), record)
    return control


def _difference(workshop: Workshop, job: Job, control: _Control, folder: Path, number: int) -> str:
    if control.tape is None:
        return "its pins could not be taped"
    place_data_files(workshop.order.design, folder)
    plusargs = *to_play(control.tape, control.outcome.unread), f"+{PLUSARG}={number}"
    seconds = _SLOWER * int(control.outcome.seconds)
    return played(workshop.supervisor.play(workshop.simulator, job, folder, plusargs, seconds))


def unmutated(workshop: Workshop, folder: Path, case: Case, seed: int) -> Outcome:
    return _control(workshop, job_for(workshop.order.design, case, seed)).outcome


def judge(workshop: Workshop, folder: Path, number: int, cases: Sequence[Case], seed: int) -> Fate:
    design = workshop.order.design
    stalls = 20 * design.description.limits.stall_cycles
    changed: list[tuple[Case, str]] = []
    remarks: dict[str, str] = {}
    hangs = 0
    try:
        for case in cases:
            if workshop.supervisor.stopping.is_set() or hangs == _MOST_HANGS:
                break
            job = workshop.once(("job", case.name), partial(job_for, design, case, seed))
            control = _control(workshop, job)
            if not (difference := _difference(workshop, job, control, folder, number)):
                continue
            job = replace(job, max_cycles=_SLOWER * control.outcome.cycles + stalls)
            outcome = workshop.simulate(job, folder, f"+{PLUSARG}={number}")
            known = {violation.rule for violation in control.outcome.violations}
            warnings = (each for each in outcome.violations if each.rule not in known)
            if symptom := outcome.symptom or next(warnings, None):
                return Fate("caught", symptom.rule, case.name, symptom.where)
            changed.append((case, difference))
            hangs += outcome.hung
            if outcome.status != control.outcome.status:
                words = "had no verdict" if outcome.status == "error" else f"was {outcome.status}"
                remark = f"{case.name} {words}: {outcome.reason[:200]}".rstrip(": .")
                remarks.setdefault(outcome.status, remark)
    finally:
        shutil.rmtree(folder, ignore_errors=True)
    if not changed:
        return Fate("survived", detail="it changed no output that any case reads")
    case, difference = changed[0]
    seen = f"it changed outputs in {counted(len(changed), 'case')}, such as {case.name}"
    return Fate("survived", "", case.name, "; ".join([f"{seen}: {difference}", *remarks.values()]))


def judge_planted(
    workshop: Workshop, folder: Path, number: int, case: Case, rule: str, seed: int
) -> Fate:
    """It must break its own rule in its own case, which must hold without it."""
    job = job_for(workshop.order.design, case, seed)

    def broken(chosen: int) -> dict[str, str]:
        outcome = workshop.simulate(job, folder, f"+{PLUSARG}={chosen}")
        shutil.rmtree(folder)
        return {violation.rule: violation.where for violation in outcome.violations}

    if rule in workshop.once(("unplanted", case.name), lambda: broken(0)):
        return Fate("survived", "", case.name, f"{rule} breaks without it too")
    if rule in (found := broken(number)):
        return Fate("caught", rule, case.name, found[rule])
    others = f", though {', '.join(found)} broke" * bool(found)
    return Fate("survived", "", case.name, f"{case.name} did not find {rule} broken{others}")
