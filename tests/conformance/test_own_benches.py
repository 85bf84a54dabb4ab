"""Agents, monitors and checkers without the suite's runner."""

import subprocess
import sys
from pathlib import Path

import pytest
from cocotb_tools.check_results import get_results
from cocotb_tools.runner import get_runner

from support.examples import EXAMPLES
from support.modules import signals, snake
from ualink.conformance.toolchain import ensure_toolchain

pytestmark = pytest.mark.rtl


@pytest.fixture(autouse=True)
def icarus(monkeypatch):
    monkeypatch.setenv("PATH", ensure_toolchain(print, "icarus").environment["PATH"])


def test_the_example_benches(tmp_path, monkeypatch):
    monkeypatch.delenv("PYTEST_CURRENT_TEST")
    command = [sys.executable, EXAMPLES / "own_bench/run.py"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=False)
    assert (done.returncode, "TESTS=3 PASS=3" in done.stdout) == (0, True), (
        done.stdout + done.stderr
    )


def test_agents_and_callbacks(tmp_path, monkeypatch):
    ports, wires = ["input clk", "input rst_n"], []
    for name, bits, direction in signals():
        if name not in ("ReqAuthTag", "WrRspParity"):
            source, sink = ("near", "far") if direction == "input" else ("far", "near")
            source, sink = f"{source}_{snake(name)}_i", f"{sink}_{snake(name)}_o"
            ports += [f"input [{bits - 1}:0] {source}", f"output [{bits - 1}:0] {sink}"]
            wires.append(f"assign {sink} = {source};")
    (tmp_path / "wires.v").write_text(
        f"module wires({', '.join(ports)}); {' '.join(wires)} endmodule"
    )
    monkeypatch.syspath_prepend(Path(__file__).with_name("benches"))
    runner = get_runner("icarus")
    runner.build(sources=[tmp_path / "wires.v"], hdl_toplevel="wires", build_dir=tmp_path)
    assert get_results(runner.test("looped_back", "wires")) == (10, 0)
