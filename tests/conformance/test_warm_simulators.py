"""A case that is forked from a warm simulator goes exactly as it would in a cold one."""

import os
import signal
from dataclasses import replace

import pytest

from support.processes import simulators_in
from ualink.conformance.design import open_design
from ualink.conformance.jobs import job_for
from ualink.conformance.simulators.recipe import Order
from ualink.conformance.simulators.verilator import to_record
from ualink.conformance.workers.local import LocalWorkers

pytestmark = pytest.mark.rtl


@pytest.fixture
def workers():
    workers = LocalWorkers(1, lambda text: None)
    yield workers
    workers.close()


def job(design, name, seed):
    return job_for(design, next(case for case in design.cases if case.name == name), seed)


def servers(workers):
    return [warm._server.pid for _, warm in workers._supervisor._idle]


def test_every_pin_is_as_in_a_cold_one_whatever_ran_before(workers, tmp_path):
    design = open_design("completer")
    warm = workers.workshop(Order(design, taped=True)).simulator
    runs = [(warm, 1), (warm, 2), (warm, 1), (replace(warm, can_fork=False), 1)]
    tapes = []
    for simulator, seed in runs:
        traffic, tape = job(design, "awkward_traffic", seed), tmp_path / "tape"
        outcome = workers._supervisor.run(simulator, traffic, tmp_path, to_record(tape))
        assert outcome.status == "passed"
        tapes.append(tape.read_bytes())
    assert tapes[0] == tapes[2] == tapes[3] != tapes[1]
    assert len(servers(workers)) == 1


@pytest.mark.parametrize("blow", [signal.SIGKILL, signal.SIGSTOP])
def test_one_that_is_dying_or_stuck_is_replaced_and_none_outlives_the_run(blow, workers, tmp_path):
    workshop = workers.workshop(Order(design := open_design("completer")))
    traffic = job(design, "plain_traffic", 1)
    workshop.simulate(traffic, tmp_path)
    (first,) = servers(workers)
    os.kill(first, blow)
    assert workshop.simulate(traffic, tmp_path).status == "passed"
    (second,) = servers(workers)
    assert {str(first), str(second)} & {*simulators_in(workshop.simulator.folder)} == {str(second)}
    workers.close()
    assert str(second) not in simulators_in(workshop.simulator.folder)


@pytest.mark.parametrize("earlier_cases", [0, 1])
def test_one_that_cannot_start_says_why(earlier_cases, workers, tmp_path):
    workshop = workers.workshop(Order(design := open_design("completer")))
    traffic = job(design, "plain_traffic", 1)
    for _ in range(earlier_cases):
        workshop.simulate(traffic, tmp_path / "earlier")
    traffic = replace(traffic, case=replace(traffic.case, module="ualink.conformance.absent"))
    outcome = workshop.simulate(traffic, tmp_path)
    assert outcome.status == "error"
    assert "No module named 'ualink.conformance.absent'" in outcome.reason
