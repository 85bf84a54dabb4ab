"""Verilator, with cocotb's main program and only the wrapper's ports open to it."""

import re
import shutil
from pathlib import Path

from cocotb_tools import config as cocotb_config

from ualink.binding import Description
from ualink.conformance.simulation.ports import TOP
from ualink.conformance.simulators.recipe import WAVES_FILE, BuildError, Recipe, Simulator
from ualink.conformance.toolchain import cache_folder
from ualink.conformance.wrapper import control_file, ports_of

_FLAGS = [
    *("--cc", "--exe", "--vpi", "--prefix", "Vtop", "--top-module", TOP, "--relative-includes"),
    *("--timescale", "1ps/1ps", "--no-timing", "--output-split", "0"),
    # VPI would cut a whole DL flit short.
    *("-CFLAGS", "-DVL_VALUE_STRING_MAX_WORDS=256"),
    # Lint is the owner's business, and must not stand between a design and its verdict.
    *("-Wno-fatal", "-Wno-lint", "-Wno-style"),
    *("-Wno-ENUMVALUE", "-Wno-PROCASSWIRE", "-Wno-PKGNODECL"),
]
_WAVE_FLAGS = ["--trace-fst", "--trace-structs", "--trace-max-width", "65536"]


def generated_files(wrapper: str, *, taped: bool) -> dict[str, str]:
    """All are hashed, which is why the flags are among them."""
    theirs = (cocotb_config.share_dir / "lib/verilator/verilator.cpp").read_text("utf-8")
    ports = "".join(f"{direction}({name})\n" for direction, name in ports_of(wrapper))
    program = {"main.cpp": _ours("main.cpp"), "cocotb_main.h": theirs, "ualink_ports.h": ports}
    if taped:
        program["main.cpp"] = "#define UALINK_TAPED\n" + program["main.cpp"]
        program["ualink_tape.h"] = _ours("tape.h")
    return {"wrapper.vlt": control_file(), "flags": " ".join(_FLAGS), **program}


def _ours(name: str) -> str:
    return Path(__file__).with_name(name).read_text("utf-8")


def to_record(tape: Path) -> list[str]:
    return [f"+ualink_record={tape}"]


def to_play(tape: Path, unread: list[str]) -> list[str]:
    return [f"+ualink_play={tape}", *[f"+ualink_unread={port}," for port in unread]]


def played(log: str) -> str:
    """How the outputs differed from a tape's. Empty if they did not."""
    if not (found := re.search(r"ualink_play: (\S+) (\d+)$", log, re.MULTILINE)):
        return "the simulator stopped"
    return "" if found[1] == "same" else f"{found[1]} at cycle {max(int(found[2]) - 1, 0)}"


def compile_design(recipe: Recipe) -> list[Path]:
    """Returns the files that were read."""
    folder, toolchain, design = recipe.folder, recipe.toolchain, recipe.design.description
    objects, environment = folder / "objects", toolchain.environment
    shutil.rmtree(objects, ignore_errors=True)
    if toolchain.which("make") is None:
        raise BuildError("Verilator needs make, and there is none on PATH. See `ualink doctor`.")
    # The library is linked by name and found at run time, so a build outlives its Python.
    (folder / "cocotb").unlink(missing_ok=True)
    (folder / "cocotb").symlink_to(cocotb_config.libs_dir)
    link = "-rdynamic -L../cocotb -Wl,-rpath-link,../cocotb -lcocotbvpi_verilator"
    command = [str(toolchain.program), "-Mdir", str(objects), "-o", "simulator"]
    command += [*_FLAGS, *_WAVE_FLAGS * recipe.order.waves, *_search_flags(recipe, design)]
    command += ["--coverage-line"] * recipe.order.coverage
    # A design's own assertion would end a mutant's run before the suite had judged it.
    command += ["--no-assert"] * recipe.order.taped
    if (toolchain.prefix / "conda-meta").is_dir():
        command += ["-CFLAGS", f"-I{toolchain.prefix}/include"]
        link += f" -L{toolchain.prefix}/lib -Wl,-rpath,{toolchain.prefix}/lib"
    # Control files act only on what is read after them.
    sources = sorted(recipe.sources, key=lambda source: source.suffix != ".vlt")
    files = [folder / "wrapper.vlt", *sources, folder / "main.cpp"]
    recipe.run(
        [*command, "-LDFLAGS", link, *recipe.own_flags, *map(str, files)],
        recipe.design.folder,
        environment,
    )
    if recipe.order.lint_only:
        shutil.rmtree(objects)
        return []

    # A run with waves is one short case, so there the compiler's time is what counts.
    # Mutants run the suite hundreds of times, so there the simulator's is.
    level = 1 if (design.optimise and not recipe.order.waves) or recipe.order.taped else 0
    make = [
        "make",
        "-f",
        "Vtop.mk",
        "VM_PARALLEL_BUILDS=0",
        f"-j{recipe.jobs}",
        f"OPT_FAST=-O{level}",
    ]
    if toolchain.which("ccache"):
        make.append("OBJCACHE=ccache")
        environment |= {"CCACHE_DIR": str(cache_folder() / "ccache"), "CCACHE_MAXSIZE": "1G"}
        environment |= {"CCACHE_BASEDIR": str(folder)}
    # Verilator's list of its inputs is a make rule, which a space in a path would break.
    (objects / "Vtop__ver.d").unlink(missing_ok=True)
    recipe.run(make, objects, environment)
    records = (objects / "Vtop__verFiles.dat").read_text("utf-8", "surrogateescape").splitlines()
    (objects / "simulator").rename(folder / "simulator")
    shutil.rmtree(objects)
    return [recipe.design.folder / line.split('"')[-2] for line in records if line.startswith("S ")]


def _search_flags(recipe: Recipe, design: Description) -> list[str]:
    flags = [f"-D{name}={value}" for name, value in design.defines.items()]
    flags += [f"-I{folder}" for folder in (*recipe.include_dirs, *design.library_dirs)]
    flags += [word for file in design.library_files for word in ("-v", str(file))]
    return flags + [f"+libext+{extension}" for extension in design.library_extensions]


def simulator(recipe: Recipe) -> Simulator:
    # Whatever the design does not reset starts random, as in silicon.
    command = [
        str(recipe.folder / "simulator"),
        "+verilator+rand+reset+2",
        "+verilator+seed+{seed}",
    ]
    command += ["--trace", "--trace-file", WAVES_FILE] * recipe.order.waves
    environment = {"COCOTB_TRUST_INERTIAL_WRITES": "1"}
    environment |= {} if recipe.own_flags else {"UALINK_ONE_THREAD": "1"}
    # cocotb's main program opens a trace before it starts Python.
    return Simulator(recipe.folder, tuple(command), environment, can_fork=not recipe.order.waves)
