"""A program that works one of cocotb's runners, so that the supervisor has one process to watch."""

import os
import pickle
import sys
from pathlib import Path

from cocotb_tools.runner import Runner, Verilog, get_runner

ORDER_FILE, _RUNNER_FILE = "order.pickle", "runner.pickle"


def _build(folder: Path) -> None:
    name, settings = pickle.loads((folder / ORDER_FILE).read_bytes())
    runner = get_runner(name)
    runner.build(**settings | {"sources": [Verilog(source) for source in settings["sources"]]})
    # Some runners need to remember the build, but the environment is not for keeping.
    runner.env = {}
    (folder / _RUNNER_FILE).write_bytes(pickle.dumps((name, runner)))


def _test(folder: Path, plusargs: list[str]) -> None:
    runner: Runner
    name, runner = pickle.loads((folder / _RUNNER_FILE).read_bytes())
    # Some simulators look for their library in the folder where they run.
    links = [Path(entry.name) for entry in runner.build_dir.iterdir() if entry.is_dir()]
    for link in links:
        link.symlink_to(runner.build_dir / link)
    runner.test(
        os.environ["COCOTB_TEST_MODULES"],
        os.environ["COCOTB_TOPLEVEL"],
        hdl_toplevel_lang="verilog",
        test_dir=Path.cwd(),
        test_args=["-n"] * (name == "icarus"),  # Or $stop would wait for a keyboard.
        plusargs=plusargs,
        waves=runner.waves,
    )
    for link in links:
        link.unlink()


if __name__ == "__main__":
    action, where, *rest = sys.argv[1:]
    try:
        _build(Path(where)) if action == "build" else _test(Path(where), rest)
    except RuntimeError as error:  # The simulator has said why.
        sys.exit(str(error))
