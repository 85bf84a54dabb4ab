"""Checked transactions a CPU-second on `completer`, beside cocotbext-axi in the same run."""

import argparse
import json
import os
import sys
from collections.abc import Callable
from functools import partial
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

from cocotb_tools.runner import get_runner
from workload import SIZES

from ualink.conformance.build import Order, build
from ualink.conformance.case import Case
from ualink.conformance.design import open_design
from ualink.conformance.jobs import job_for
from ualink.conformance.supervisor import Supervisor
from ualink.conformance.toolchain import Toolchain, ensure_toolchain

TARGET = 1.0
REPEATS = 5

Measure = Callable[[], dict[str, float]]
tell = partial(print, file=sys.stderr)


def ours(toolchain: Toolchain, folder: Path) -> Measure:
    design = open_design("completer")
    simulator = build(Order(design), toolchain, jobs=2, tell=tell)
    job = job_for(
        design, Case("throughput", "throughput", "ualink_completer", "", (), (), False), 1
    )

    def measure() -> dict[str, float]:
        outcome = Supervisor().run(simulator, job, folder)
        if outcome.status != "passed" or "UPLI.read-returns-latest" not in outcome.exercised:
            raise SystemExit(f"The run was not clean and checked: {outcome}")
        return outcome.measurements

    return measure


def peer(toolchain: Toolchain, folder: Path) -> Measure:
    tell("Building the peer")
    os.environ["PATH"] = toolchain.environment["PATH"]
    # The runner exports our module path, which would break the toolchain's own Python.
    os.environ["MAKEFLAGS"] = f"PYTHON3={sys.executable}"
    runner, top, log = get_runner("verilator"), "axi_wires", folder / "log"
    folder.mkdir()
    source = Path(__file__).with_name("axi_wires.sv")
    runner.build(sources=[source], hdl_toplevel=top, build_dir=folder, log_file=log)

    def measure() -> dict[str, float]:
        (folder / "rates.json").unlink(missing_ok=True)
        runner.test(test_module="axi_peer", hdl_toplevel=top, log_file=log)
        if not (folder / "rates.json").exists():
            raise SystemExit(f"The peer failed:\n{log.read_text(encoding='utf-8')}")
        rates: dict[str, float] = json.loads((folder / "rates.json").read_bytes())
        return rates

    return measure


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--json", action="store_true", help="print a JSON list")
    as_json = parser.parse_args().json
    toolchain = ensure_toolchain(tell)
    with TemporaryDirectory() as scratch:
        sides = ours(toolchain, Path(scratch, "ours")), peer(toolchain, Path(scratch, "peer"))
        tell(f"Measuring each {REPEATS} times, in turn")
        runs = [[measure() for measure in sides] for _ in range(REPEATS)]
    rows = []
    for size in SIZES:
        our_rate, peer_rate = (median(run[side][str(size)] for run in runs) for side in (0, 1))
        name, ratio = f"completer, {size} B, checked transactions a second", our_rate / peer_rate
        row = {"ours": round(our_rate), "peer": round(peer_rate), "ratio": round(ratio, 2)}
        rows.append({"name": name, **row, "target": TARGET})
    line = "{name}: ours {ours}, cocotbext-axi {peer}, ratio {ratio} (target {target})"
    print(json.dumps(rows, indent=1) if as_json else "\n".join(line.format(**row) for row in rows))
    return 0


if __name__ == "__main__":
    sys.exit(main())
