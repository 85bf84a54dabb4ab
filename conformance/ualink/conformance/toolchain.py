"""Finds a simulator that cocotb can use, and installs Verilator or Icarus on first need."""

import os
import re
import shutil
import subprocess
import sys
from collections.abc import Callable, Coroutine
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import find_libpython
import platformdirs
from cocotb_tools import config as cocotb_config
from filelock import FileLock

from ualink.conformance.simulation.ports import TOP
from ualink.protocol import UalinkError

NO_DOWNLOAD_VARIABLE, CACHE_VARIABLE = "UALINK_NO_DOWNLOAD", "UALINK_CACHE"

_COMPLETE = "ualink-installed"
_STRAYS = ("MAKEFLAGS", "MFLAGS")
# Set for a user's own bench, or for something else altogether, these would steer cocotb in ours.
_COCOTB_PREFIXES = ("COCOTB_", "GPI_", "PYGPI_")
_COCOTB_NAMES = ("COVERAGE", "GUI", "PYTEST_CURRENT_TEST", "WAVES")


class ToolchainError(UalinkError):
    pass


@dataclass(frozen=True)
class Installable:
    title: str
    program: str
    version_flag: str
    oldest: str
    pinned: str
    companions: tuple[str, ...]
    size: str

    @property
    def own_prefix(self) -> Path:
        return cache_folder() / f"{self.program}-{self.pinned}"


# .ci/lowest tests the oldest of each. Before 5.044, Verilator refuses our security block.
VERILATOR = Installable(
    "Verilator", "verilator", "--version", "5.044", "5.052", ("ccache", "lz4-c", "zlib"), "1.3 GB"
)
ICARUS = Installable("Icarus Verilog", "iverilog", "-V", "12.0", "13.0", (), "50 MB")

_INSTALLABLE = {"verilator": VERILATOR, "icarus": ICARUS}
_PROGRAMS = {"xcelium": "xrun", "vcs": "vcs", "dsim": "dsim", "activehdl": "vsimsa"}


@dataclass(frozen=True)
class Toolchain:
    title: str
    program: Path
    version: str = ""
    is_ours: bool = False

    def __str__(self) -> str:
        return f"{self.title} {self.version}".rstrip()

    @property
    def identity(self) -> tuple[str, str]:
        return str(self.program.resolve()), self.version

    @property
    def prefix(self) -> Path:
        return self.program.parent.parent

    @property
    def folders(self) -> list[Path]:
        """Where its own programs and headers are."""
        return [self.prefix / name for name in ("bin", "share", "include", "lib")]

    @property
    def environment(self) -> dict[str, str]:
        """A conda Verilator names its own compiler, which lies beside it."""
        # Ours has its own Verilator and its own Python, which these would lead astray.
        strays = (*_STRAYS, *("VERILATOR_ROOT", "PYTHONPATH", "PYTHONHOME") * self.is_ours)
        inherited = {k: v for k, v in os.environ.items() if k not in strays}
        return inherited | {
            "PATH": f"{self.program.parent}{os.pathsep}{os.environ.get('PATH', '')}"
        }

    def which(self, program: str) -> str | None:
        return shutil.which(program, path=self.environment["PATH"])


def cache_folder() -> Path:
    return Path(os.environ.get(CACHE_VARIABLE) or platformdirs.user_cache_dir("ualink")).absolute()


def download_is_forbidden() -> bool:
    return os.environ.get(NO_DOWNLOAD_VARIABLE, "") not in ("", "0")


def on_path(tool: Installable) -> Toolchain | None:
    """Whatever its version."""
    found = shutil.which(tool.program)
    if found is None:
        return None
    try:
        done = subprocess.run([found, tool.version_flag], capture_output=True, check=False)
    except OSError:  # Such as a script whose interpreter is gone.
        return None
    said = done.stdout.decode(errors="replace")
    version = re.search(rf"{tool.title} (?:version )?(\d+\.\d+)", said)
    return Toolchain(tool.title, Path(found), version[1]) if version else None


def installed_toolchain(tool: Installable = VERILATOR) -> Toolchain | None:
    theirs = on_path(tool)
    if theirs and float(theirs.version) >= float(tool.oldest):
        return theirs
    if (tool.own_prefix / _COMPLETE).exists():
        return Toolchain(tool.title, tool.own_prefix / "bin" / tool.program, tool.pinned, True)
    return None


def ensure_toolchain(tell: Callable[[str], None], simulator: str = "verilator") -> Toolchain:
    if simulator not in _INSTALLABLE:
        program = _PROGRAMS.get(simulator, "vsim")
        if not (found := shutil.which(program)):
            raise ToolchainError(f"The simulator {simulator} needs {program} on PATH.")
        tell(f"The suite is untested on {simulator}.")
        return Toolchain(simulator, Path(found))
    tool = _INSTALLABLE[simulator]
    while (toolchain := installed_toolchain(tool)) is None:
        lack = f"There is no {tool.title} {tool.oldest} or later on PATH"
        if download_is_forbidden():
            raise ToolchainError(
                f"{lack}, and {NO_DOWNLOAD_VARIABLE} forbids installing one. "
                "Put one on PATH, or unset the variable."
            )
        prefix = tool.own_prefix
        tell(
            f"{lack}. Installing {tool.pinned} from conda-forge into {prefix} ({tool.size}, once)."
        )
        install_once(tool)
    return toolchain


def install_once(tool: Installable) -> None:
    prefix = tool.own_prefix
    prefix.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(prefix.parent / "install.lock"):
        if not (prefix / _COMPLETE).exists():
            shutil.rmtree(prefix, ignore_errors=True)
            _install(tool)
            (prefix / _COMPLETE).touch()


def _install(tool: Installable) -> None:
    import rattler

    async def solve_and_install() -> None:
        records = await rattler.solve(
            ["conda-forge"],
            [f"{tool.program} {tool.pinned}.*", *tool.companions],
            gateway=rattler.Gateway(cache_dir=cache_folder() / "repodata"),
            virtual_packages=rattler.VirtualPackage.detect(),
        )
        packages = cache_folder() / "packages"
        await rattler.install(records, tool.own_prefix, packages, show_progress=False)

    try:
        _run_to_its_end(solve_and_install())
    except Exception as error:  # rattler's errors share no base class.
        raise ToolchainError(
            f"Could not install {tool.title} from conda-forge: {error}\n"
            f"Check the network, or put {tool.title} {tool.oldest} or later on PATH."
        ) from None


def _run_to_its_end(work: Coroutine[None, None, None]) -> None:
    import asyncio

    try:
        asyncio.get_running_loop()
    except RuntimeError:
        asyncio.run(work)
    else:  # As in a notebook. A thread can run only one loop.
        with ThreadPoolExecutor(1) as pool:
            pool.submit(asyncio.run, work).result()


@cache
def _libpython() -> str:
    if found := os.environ.get("LIBPYTHON_LOC") or find_libpython.find_libpython():
        return str(found)
    raise ToolchainError(
        f"cocotb needs a shared libpython, and {sys.executable} has none. Install your "
        "system's libpython package, or set LIBPYTHON_LOC to the library."
    )


def simulator_environment() -> dict[str, str]:
    """What cocotb needs in order to start the suite within any simulator."""
    inherited = {
        name: value
        for name, value in os.environ.items()
        if not (name.startswith(_COCOTB_PREFIXES) or name in _COCOTB_NAMES)
    }
    libraries = [str(cocotb_config.libs_dir), os.environ.get("LD_LIBRARY_PATH", "")]
    return inherited | {
        "GPI_USERS": f"{_libpython()};{cocotb_config.pygpi_entry_point()}",
        "PYGPI_PYTHON_BIN": sys.executable,
        "PYTHONPATH": os.pathsep.join(str(Path(entry).absolute()) for entry in sys.path),
        "PYTHONHASHSEED": "0",
        "LD_LIBRARY_PATH": os.pathsep.join(filter(None, libraries)),
        "COCOTB_TOPLEVEL": TOP,
        "TOPLEVEL_LANG": "verilog",
        "COCOTB_TEST_MODULES": "ualink.conformance.simulation.entry",
        "COCOTB_REWRITE_ASSERTION_FILES": "",
        "COCOTB_ANSI_OUTPUT": "0",
    }
