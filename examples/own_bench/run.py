"""Runs both benches with cocotb's own runner. SIM names a simulator on PATH: icarus by default."""

import os
from pathlib import Path
from tempfile import TemporaryDirectory

from cocotb_tools.check_results import get_results
from cocotb_tools.runner import get_runner

design = Path(__file__).parent.parent / "scratchpad"
runner = get_runner(os.environ.get("SIM", "icarus"))
with TemporaryDirectory() as folder:
    runner.build(
        sources=sorted(design.glob("rtl/*.v")),
        includes=[design / "include"],
        hdl_toplevel="scratchpad",
        build_dir=folder,
    )
    _, failures = get_results(runner.test(["cocotb_bench", "pyuvm_bench"], "scratchpad"))
raise SystemExit(failures)
