"""The sides that run in a simulator."""

import json
import os
import resource
import sys
from collections.abc import Callable
from dataclasses import replace
from functools import cache, partial
from pathlib import Path

from cocotb_tools.runner import Runner, get_runner
from workload import RATES_FILE

from ualink.conformance.case import Case
from ualink.conformance.design import Design, open_design
from ualink.conformance.jobs import job_for
from ualink.conformance.simulation.job import Job, Outcome
from ualink.conformance.simulators.recipe import Order
from ualink.conformance.simulators.verilator import played, to_play, to_record
from ualink.conformance.soak import soak_case, soaked
from ualink.conformance.supervisor import Supervisor
from ualink.conformance.toolchain import ensure_toolchain
from ualink.conformance.workers.workshop import Workshop
from ualink.conformance.wrapper import ports_of, wrapper_source

_STATION_TRANSACTIONS = 2000

Rates = dict[str, float]
tell = partial(print, file=sys.stderr)


def _in_a_workshop(order: Order, work: Callable[[Workshop], Rates]) -> Rates:
    supervisor = Supervisor()
    try:
        return work(Workshop(order, supervisor, 2, tell))
    finally:
        supervisor.close()


def _passed(workshop: Workshop, job: Job, folder: Path, *plusargs: str) -> Outcome:
    outcome = workshop.simulate(job, folder, *plusargs)
    if outcome.status != "passed" or not outcome.exercised:
        raise SystemExit(f"The run was not clean and checked: {outcome}")
    return outcome


def _measurements(design: Design, case: str, folder: Path, *, soaking: bool) -> Rates:
    job = replace(job_for(design, Case(case, case, "cases", "", (), (), False), 1), soaking=soaking)
    return _in_a_workshop(Order(design), lambda shop: _passed(shop, job, folder).measurements)


def completer(folder: Path, *, soaking: bool) -> Rates:
    return _measurements(open_design("completer"), "throughput", folder, soaking=soaking)


def profile(folder: Path, name: str) -> Rates:
    design = soaked(open_design(name), _STATION_TRANSACTIONS)
    return _measurements(design, f"profile_{name}", folder, soaking=True)


def _children_seconds() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def station(folder: Path) -> Rates:
    """Cycles a second of its soak; and of a C++ loop that gives the model the same inputs."""
    design = soaked(open_design("station"), _STATION_TRANSACTIONS)
    job, tape = job_for(design, soak_case(design), 1), folder / "tape"
    ports = ports_of(wrapper_source(design.description, design.top, design.wiring))
    outputs = [name for direction, name in ports if direction == "output"]

    def measure(workshop: Workshop) -> Rates:
        # Cold, so that its time is counted as a child's.
        simulator, supervisor = replace(workshop.simulator, can_fork=False), workshop.supervisor
        if not tape.exists():
            _passed(workshop, job, folder, *to_record(tape))
        started = _children_seconds()
        outcome = supervisor.run(simulator, job, folder)
        between = _children_seconds()
        log = supervisor.play(simulator, job, folder, to_play(tape, outputs), 600)
        if outcome.status != "passed" or played(log):
            raise SystemExit(f"The soak did not repeat itself: {outcome}\n{log}")
        bare = _children_seconds() - between
        return {"soak": outcome.cycles / (between - started), "bare": outcome.cycles / bare}

    return _in_a_workshop(Order(design, taped=True), measure)


@cache
def _peer_runner(folder: Path) -> Runner:
    tell("Building the peers' wires")
    os.environ["PATH"] = ensure_toolchain(tell).environment["PATH"]
    # The runner exports our module path, which would break the toolchain's own Python.
    os.environ["MAKEFLAGS"] = f"PYTHON3={sys.executable}"
    runner, source = get_runner("verilator"), Path(__file__).with_name("axi_wires.sv")
    runner.build(
        sources=[source], hdl_toplevel=source.stem, build_dir=folder, log_file=folder / "log"
    )
    return runner


def peer(folder: Path, module: str) -> Rates:
    log, file = folder / "log", folder / RATES_FILE
    file.unlink(missing_ok=True)
    _peer_runner(folder).test(test_module=module, hdl_toplevel="axi_wires", log_file=log)
    if not file.exists():
        raise SystemExit(f"{module} failed:\n{log.read_text(encoding='utf-8')}")
    rates: Rates = json.loads(file.read_bytes())
    return rates
