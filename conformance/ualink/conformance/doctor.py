"""Examines the toolchain, and says how to mend what is missing."""

import os
import platform
import re
import shutil
import subprocess
import sys
from collections.abc import Iterator
from importlib.metadata import version
from pathlib import Path
from typing import NamedTuple

from ualink.conformance import toolchain as tools

_INSTALL_BYTES = 3 << 30


class Finding(NamedTuple):
    subject: str
    ok: bool
    detail: str
    remedy: str = ""


def examine() -> Iterator[Finding]:
    packages = ", ".join(f"{name} {version(name)}" for name in ("ualink", "cocotb", "pyuvm"))
    yield Finding("Python", True, f"{platform.python_version()} with {packages}")
    system = f"{platform.system()} {platform.machine()}"
    yield Finding(
        "system", sys.platform == "linux", system, "Simulation needs Linux, or WSL on Windows."
    )
    try:
        yield Finding("libpython", True, tools.simulator_environment()["GPI_USERS"].split(";")[0])
    except tools.ToolchainError as error:
        yield Finding("libpython", False, "not found", str(error))
    toolchain = tools.installed_toolchain()
    yield _cache(needs_room=toolchain is None)
    yield from _programs(toolchain) if toolchain else [_no_verilator()]
    icarus = tools.installed_toolchain(tools.ICARUS)
    found = icarus and f"{icarus.version} at {icarus.program}"
    yield Finding(
        "Icarus", True, found or "none; the first run with --simulator icarus installs it"
    )


def _cache(needs_room: bool) -> Finding:
    folder = tools.cache_folder()
    existing = next(path for path in (folder, *folder.parents) if path.exists())
    remedy = f"Set {tools.CACHE_VARIABLE} to a folder that you can write to, with 3 GB free."
    if not (existing.is_dir() and os.access(existing, os.W_OK)):
        return Finding("cache", False, f"{folder} cannot be written", remedy)
    free = shutil.disk_usage(existing).free
    enough = free > _INSTALL_BYTES or not needs_room
    return Finding("cache", enough, f"{folder}, {free / 1e9:.0f} GB free", remedy)


def _no_verilator() -> Finding:
    old = tools.on_path(tools.VERILATOR)
    lack = (
        f"{old.version} on PATH is older than {tools.VERILATOR.oldest}" if old else "none on PATH"
    )
    if tools.download_is_forbidden():
        remedy = f"Put Verilator {tools.VERILATOR.oldest} or later on PATH, or unset the variable."
        return Finding(
            "Verilator", False, f"{lack}, and {tools.NO_DOWNLOAD_VARIABLE} is set", remedy
        )
    later = f"the first simulation, or `ualink doctor --install`, installs {tools.VERILATOR.pinned}"
    return Finding("Verilator", True, f"{lack}; {later}")


def _programs(toolchain: tools.Toolchain) -> Iterator[Finding]:
    remedy = f"Mend or remove {toolchain.program}."
    if toolchain.program.is_relative_to(tools.cache_folder()):
        remedy = f"Delete {toolchain.prefix}, and it will be installed afresh."
    try:
        command = [str(toolchain.program), "--getenv", "VERILATOR_ROOT"]
        root = subprocess.check_output(command, env=toolchain.environment, text=True).strip()
        makefile = Path(root, "include/verilated.mk").read_text(encoding="utf-8")
        compiler = re.findall(r"^CXX\s*=\s*(\S+)", makefile, re.MULTILINE)[0]
    except (OSError, subprocess.CalledProcessError, IndexError):
        yield Finding("Verilator", False, f"{toolchain.program} does not work", remedy)
        return
    yield Finding("Verilator", True, f"{toolchain.version} at {toolchain.program}")
    for subject, program in (("compiler", compiler), ("make", "make")):
        found = toolchain.which(program)
        yield Finding(subject, bool(found), found or f"no {program} on PATH", f"Install {program}.")
    ccache = toolchain.which("ccache")
    yield Finding(
        "ccache", True, ccache or "none, so each build compiles Verilator's library again"
    )
