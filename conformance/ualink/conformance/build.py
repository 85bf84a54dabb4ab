"""Builds a design's simulator with Verilator, and keeps it under a hash of all that went in."""

import hashlib
import shutil
import subprocess
from collections.abc import Callable
from dataclasses import dataclass
from importlib.metadata import version
from pathlib import Path

from cocotb_tools import config as cocotb_config
from filelock import FileLock

from ualink.conformance import bugs
from ualink.conformance.design import Design
from ualink.conformance.simulation.ports import TOP
from ualink.conformance.toolchain import Toolchain, cache_folder
from ualink.conformance.wrapper import control_file, wrapper_source
from ualink.protocol import UalinkError

_FLAGS = [
    *("--cc", "--exe", "--vpi", "--prefix", "Vtop", "--top-module", TOP),
    *("--timescale", "1ps/1ps", "--no-timing", "--output-split", "0"),
    # Lint is the owner's business, and must not stand between a design and its verdict.
    *("-Wno-fatal", "-Wno-lint", "-Wno-style", "-Wno-ENUMVALUE"),
]
_WAVE_FLAGS = ["--trace-fst", "--trace-structs", "--trace-max-width", "65536"]
_LOG_LINES_SHOWN = 15


class BuildError(UalinkError):
    pass


@dataclass(frozen=True)
class Simulator:
    executable: Path
    plusargs: tuple[str, ...] = ()


def build(
    design: Design, toolchain: Toolchain, *, waves: bool, jobs: int, tell: Callable[[str], None]
) -> Simulator:
    description = design.description
    generated = {
        "wrapper.vlt": control_file(),
        "wrapper.sv": wrapper_source(description, design.top, design.wiring),
        "main.cpp": (cocotb_config.share_dir / "lib/verilator/verilator.cpp").read_text("utf-8"),
    }
    sources, plusargs = [str(source) for source in description.sources], []
    folders = list(description.include_dirs)
    if design.bug:
        planted = bugs.load_bugs(description)
        for file, text in bugs.weave(description, planted).items():
            index = description.sources.index(file)
            sources[index] = f"{index}_{file.name}"
            generated[sources[index]] = text
            folders.append(file.parent)
        generated["bug_pkg.sv"] = bugs.SELECTOR_PACKAGE
        sources.insert(0, "bug_pkg.sv")
        plusargs.append(f"+{bugs.PLUSARG}={planted.index(design.bug) + 1}")
    flags = [*_FLAGS, *_WAVE_FLAGS * waves]
    flags += [f"-D{name}={value}" for name, value in description.defines.items()]
    # A run with waves is one short case, so there the compiler's time is what counts.
    optimisation = "OPT_FAST=-O0" if waves or not description.optimise else "OPT_FAST=-O1"

    digest = hashlib.sha256(
        repr((toolchain, version("cocotb"), flags, optimisation, generated)).encode()
    )
    for fingerprint in (
        *map(_fingerprint, description.sources),
        *sorted(map(_fingerprint, design.top.files)),
    ):
        digest.update(fingerprint)
    folder = cache_folder() / "builds" / digest.hexdigest()[:24]
    simulator = Simulator(folder / "simulator", tuple(plusargs))
    folder.mkdir(parents=True, exist_ok=True)
    with FileLock(folder / "lock"):
        if not simulator.executable.exists():
            tell(f"Building {design.name}{' for waves' * waves} with Verilator {toolchain.version}")
            for name, text in generated.items():
                (folder / name).write_text(text, encoding="utf-8")
            includes = ["--relative-includes", *[f"-I{include}" for include in folders]]
            files = ["wrapper.vlt", *sources, "wrapper.sv", "main.cpp"]
            _compile(
                design, toolchain, folder, [*flags, *includes, *files], [f"-j{jobs}", optimisation]
            )
    return simulator


def _fingerprint(file: Path) -> bytes:
    return file.name.encode() + hashlib.sha256(file.read_bytes()).digest()


def _compile(
    design: Design, toolchain: Toolchain, folder: Path, arguments: list[str], to_make: list[str]
) -> None:
    objects, log = folder / "objects", folder / "build.log"
    shutil.rmtree(objects, ignore_errors=True)
    if toolchain.which("make") is None:
        raise BuildError("Verilator needs make, and there is none on PATH. See `ualink doctor`.")
    # The library is linked by name and found at run time, so a build outlives its Python.
    environment = toolchain.environment
    (folder / "cocotb").unlink(missing_ok=True)
    (folder / "cocotb").symlink_to(cocotb_config.libs_dir)
    link = "-L../cocotb -Wl,-rpath-link,../cocotb -lcocotbvpi_verilator"
    if (toolchain.prefix / "conda-meta").is_dir():
        arguments = [*arguments, "-CFLAGS", f"-I{toolchain.prefix}/include"]
        link += f" -L{toolchain.prefix}/lib -Wl,-rpath,{toolchain.prefix}/lib"
    if toolchain.which("ccache"):
        to_make = [*to_make, "OBJCACHE=ccache"]
        environment |= {"CCACHE_DIR": str(cache_folder() / "ccache"), "CCACHE_MAXSIZE": "1G"}
    steps = [
        [
            str(toolchain.verilator),
            "-Mdir",
            "objects",
            "-o",
            "simulator",
            "-LDFLAGS",
            link,
            *arguments,
        ],
        ["make", "-C", "objects", "-f", "Vtop.mk", "VM_PARALLEL_BUILDS=0", *to_make],
    ]
    with log.open("wb") as output:
        for step in steps:
            done = subprocess.run(
                step, cwd=folder, env=environment, stdout=output, stderr=output, check=False
            )
            if done.returncode:
                raise BuildError(
                    f"{design.name} does not build:\n{_errors_in(log)}\nAll of it: {log}"
                )
    (objects / "simulator").rename(folder / "simulator")
    shutil.rmtree(objects)


def _errors_in(log: Path) -> str:
    lines = log.read_text(encoding="utf-8", errors="replace").splitlines()
    last = max(len(lines) - _LOG_LINES_SHOWN, 0)
    first = next((n for n, line in enumerate(lines) if "%Error" in line or "error:" in line), last)
    return "\n".join(f"  {line[:300]}" for line in lines[first : first + _LOG_LINES_SHOWN])
