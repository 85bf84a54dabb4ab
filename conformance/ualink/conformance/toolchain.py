"""Finds a Verilator that cocotb can use, and installs one on first need."""

import os
import re
import shutil
import subprocess
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import platformdirs
from filelock import FileLock

from ualink.protocol import UalinkError

NO_DOWNLOAD_VARIABLE, CACHE_VARIABLE = "UALINK_NO_DOWNLOAD", "UALINK_CACHE"
OLDEST_VERILATOR = "5.036"
"""What cocotb 2.1 needs."""
PINNED_VERILATOR = "5.052"

_PACKAGES = [f"verilator {PINNED_VERILATOR}.*", "ccache", "lz4-c", "zlib"]
_COMPLETE = "ualink-installed"


class ToolchainError(UalinkError):
    pass


@dataclass(frozen=True)
class Toolchain:
    verilator: Path
    version: str

    @property
    def prefix(self) -> Path:
        return self.verilator.parent.parent

    @property
    def environment(self) -> dict[str, str]:
        """A conda Verilator names its own compiler, which lies beside it."""
        inherited = {k: v for k, v in os.environ.items() if k not in ("MAKEFLAGS", "MFLAGS")}
        if self.prefix == _own_prefix():
            # It has its own Verilator and its own Python, which these would lead astray.
            for variable in ("VERILATOR_ROOT", "PYTHONPATH", "PYTHONHOME"):
                inherited.pop(variable, None)
        return {
            **inherited,
            "PATH": f"{self.verilator.parent}{os.pathsep}{os.environ.get('PATH', '')}",
        }

    def which(self, program: str) -> str | None:
        return shutil.which(program, path=self.environment["PATH"])


def cache_folder() -> Path:
    return Path(os.environ.get(CACHE_VARIABLE) or platformdirs.user_cache_dir("ualink")).absolute()


def _own_prefix() -> Path:
    return cache_folder() / f"verilator-{PINNED_VERILATOR}"


def download_is_forbidden() -> bool:
    return os.environ.get(NO_DOWNLOAD_VARIABLE, "") not in ("", "0")


def verilator_on_path() -> Toolchain | None:
    """Whatever its version."""
    found = shutil.which("verilator")
    if found is None:
        return None
    banner = subprocess.run(
        [found, "--version"], capture_output=True, text=True, check=False
    ).stdout
    version = re.search(r"Verilator (\d+\.\d+)", banner)
    return Toolchain(Path(found), version[1]) if version else None


def installed_toolchain() -> Toolchain | None:
    theirs = verilator_on_path()
    if theirs and float(theirs.version) >= float(OLDEST_VERILATOR):
        return theirs
    if (_own_prefix() / _COMPLETE).exists():
        return Toolchain(_own_prefix() / "bin" / "verilator", PINNED_VERILATOR)
    return None


def ensure_toolchain(tell: Callable[[str], None]) -> Toolchain:
    if toolchain := installed_toolchain():
        return toolchain
    lack = f"There is no Verilator {OLDEST_VERILATOR} or later on PATH"
    if download_is_forbidden():
        raise ToolchainError(
            f"{lack}, and {NO_DOWNLOAD_VARIABLE} forbids installing one. "
            "Put one on PATH, or unset the variable."
        )
    prefix = _own_prefix()
    tell(f"{lack}. Installing {PINNED_VERILATOR} from conda-forge into {prefix} (1.3 GB, once).")
    prefix.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(f"{prefix}.lock"):
        if not (prefix / _COMPLETE).exists():
            shutil.rmtree(prefix, ignore_errors=True)
            _install(prefix)
            (prefix / _COMPLETE).touch()
    return Toolchain(prefix / "bin" / "verilator", PINNED_VERILATOR)


def _install(prefix: Path) -> None:
    import asyncio

    import rattler

    async def solve_and_install() -> None:
        records = await rattler.solve(
            ["conda-forge"],
            _PACKAGES,
            gateway=rattler.Gateway(cache_dir=prefix.parent / "repodata"),
            virtual_packages=rattler.VirtualPackage.detect(),
        )
        await rattler.install(records, prefix, prefix.parent / "packages", show_progress=False)

    try:
        asyncio.run(solve_and_install())
    except Exception as error:  # rattler's errors share no base class.
        raise ToolchainError(
            f"Could not install Verilator from conda-forge: {error}\n"
            f"Check the network, or put Verilator {OLDEST_VERILATOR} or later on PATH."
        ) from None
