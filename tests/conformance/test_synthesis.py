"""Yosys, through its slang front end, synthesises each design without a latch."""

import shutil
import subprocess
import sys

import pytest

from ualink import rtl_models
from ualink.binding import load_description

# Yosys takes minutes for each design. In every run, Verilator's lint looks for latches.
pytestmark = [pytest.mark.rtl, pytest.mark.campaign]

SMALL_DL = {"ReplayFlits": 2, "UartDWords": 4}
SMALL_STATION = {"NumPorts": 1, "CacheRows": 4} | SMALL_DL
SMALL = {
    "completer": {"MemBytes": 256, "RspDepth": 2},
    "originator": {"NumTags": 2, "NumCommands": 2, "QueueDepth": 2, "QueueBeats": 4, "Reorder": 1},
    "switch-core": {"NumStations": 2, "NumRoutes": 8, "Reorder": 1, "Latency": 2},
    "tl": {"NumPorts": 1, "CacheRows": 4},
    "dl": SMALL_DL,
    "station": SMALL_STATION,
    "switch": {"NumRoutes": 8} | SMALL_STATION,
    "pod": {"NumStations": 2, "NumRoutes": 8, "CacheRows": 4, "NumTags": 2, "NumCommands": 2},
    "reduction": {"NumStations": 2, "NumRoutes": 8, "NumGroups": 2, "Quota": 1},
}
# These have buffers with no parameter, so their memories are left as memories.
FLOWS = dict.fromkeys(("pod", "reduction"), "synth -noshare -run :fine; techmap; opt_clean")
FLOW = "synth -noshare -noabc"
YOSYS = "import sys, yowasp_yosys; sys.exit(yowasp_yosys.run_yosys(sys.argv[1:]))"


def synthesise(folder, sources, top, parameters, flow=FLOW):
    # This Yosys is WebAssembly: it sees only the current folder, and has one thread.
    files = " ".join(shutil.copy(source, folder).rsplit("/", 1)[1] for source in sources)
    overrides = " ".join(f"-G {name}={value}" for name, value in parameters.items())
    script = (
        f"read_slang -j 1 {files} --top {top} {overrides}; {flow}; check -assert; "
        "select -assert-none t:$_DLATCH* t:$_SR_*; select -assert-min 1 t:$_*DFF*"
    )
    command = [sys.executable, "-c", YOSYS, "-q", "-p", script]
    return subprocess.run(command, cwd=folder, capture_output=True, text=True, check=False)


# The security fixture is for simulation only: Yosys cannot read the calls of its ciphers.
@pytest.mark.parametrize("name", [name for name in rtl_models.DESCRIPTIONS if name != "security"])
def test_design_synthesises_without_a_latch(name, tmp_path):
    design = load_description(path := rtl_models.DESCRIPTIONS[name])
    if "least-credit" in design.variants:
        design = load_description(path, "least-credit")
    parameters = design.parameters | SMALL[name]
    done = synthesise(tmp_path, design.sources, design.top, parameters, FLOWS.get(name, FLOW))
    assert done.returncode == 0, done.stdout + done.stderr


def test_a_latch_would_be_found(tmp_path):
    (tmp_path / "rtl").mkdir()
    source = tmp_path / "rtl/leaky.sv"
    source.write_text(
        "module leaky (input logic clk, en, d, output logic held, q);\n"
        "  always_latch if (en) held = d;\n"
        "  always_ff @(posedge clk) q <= d;\n"
        "endmodule\n"
    )
    done = synthesise(tmp_path, [source], "leaky", {})
    assert done.returncode != 0
    assert "selection is not empty" in done.stdout + done.stderr
