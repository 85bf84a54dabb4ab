"""Icarus and every other simulator, through cocotb's runners."""

import pickle
import sys
from pathlib import Path

from ualink.binding.elaboration import NOT_HDL_SUFFIXES
from ualink.conformance.simulation.ports import TOP
from ualink.conformance.simulators.recipe import WAVES_FILE, Recipe, Simulator
from ualink.conformance.simulators.through_runner import ORDER_FILE
from ualink.conformance.toolchain import simulator_environment

_PROGRAM = (sys.executable, "-m", "ualink.conformance.simulators.through_runner")


def generated_files(wrapper: str, *, taped: bool) -> dict[str, str]:
    return {}


def compile_design(recipe: Recipe) -> list[Path]:
    """Returns the files that were read, as far as the simulator tells."""
    design, read = recipe.design.description, recipe.folder / "read.txt"
    # Each simulator spells -y and -v its own way, so it is given the files that slang found there.
    *sources, wrapper = [file for file in recipe.sources if file.suffix not in NOT_HDL_SUFFIXES]
    flags = list(recipe.own_flags)
    settings = {
        "sources": [*sources, *recipe.design.top.libraries, *design.library_files, wrapper],
        "includes": [*recipe.include_dirs, *design.library_dirs],
        "defines": design.defines,
        "hdl_toplevel": TOP,
        "build_dir": recipe.folder / "built",
        "timescale": ("1ps", "1ps"),
        "waves": recipe.order.waves,
        "clean": True,
    }
    if design.simulator == "icarus":
        flags = ["-grelative-include", f"-Mall={read}", *flags]
        settings["cwd"] = recipe.design.folder
    order = design.simulator, settings | {"build_args": flags}
    (recipe.folder / ORDER_FILE).write_bytes(pickle.dumps(order))
    environment = simulator_environment() | {"PATH": recipe.toolchain.environment["PATH"]}
    recipe.run([*_PROGRAM, "build", str(recipe.folder)], recipe.folder, environment)
    names = read.read_text("utf-8", "surrogateescape").splitlines() if read.exists() else []
    return [recipe.design.folder / name for name in names]


def simulator(recipe: Recipe) -> Simulator:
    command = (
        *_PROGRAM,
        "test",
        str(recipe.folder),
        *[f"+dumpfile_path={WAVES_FILE}"] * recipe.order.waves,
    )
    return Simulator(recipe.folder, command, {"PATH": recipe.toolchain.environment["PATH"]})
