"""Gradescope's autograder: a zip with this very ualink, and two scripts."""

import sys
from importlib.metadata import distribution
from pathlib import Path
from zipfile import ZIP_DEFLATED, ZipFile, ZipInfo

import tomlkit

from ualink.labs.catalogue import Entry
from ualink.protocol import UalinkError

_PRELUDE = """\
#!/usr/bin/env bash
set -euo pipefail
cd "${AUTOGRADER:-/autograder}"
export XDG_CACHE_HOME=$PWD/cache
"""
# Gradescope's default image has a Python that is too old, and uv fetches one.
_SETUP = """\
python3 -m venv tools ||
  { apt-get update && apt-get install -y python3-venv && python3 -m venv --clear tools; }
tools/bin/pip install --quiet uv
tools/bin/uv venv --python '>=3.11' venv
tools/bin/uv pip install --python venv ./source/package
venv/bin/ualink lab start LAB --student nobody --out trial
# This builds whatever the lab needs. A starter fails, with status 1.
venv/bin/ualink lab check trial || [ $? = 1 ]
"""
_RUN = """\
rm -f results/results.json results/grades.csv
venv/bin/ualink lab grade submission --lab LAB --single --out results
"""


def write_bundle(entry: Entry, out: Path) -> None:
    if out.exists():
        raise UalinkError(f"{out} exists. Name another file, or remove it")
    if out.suffix.lower() != ".zip":
        raise UalinkError(f"{out} cannot be written: its name must end in .zip")
    with ZipFile(out, "x", ZIP_DEFLATED) as bundle:
        for name, script in ("setup.sh", _SETUP), ("run_autograder", _RUN):
            info = ZipInfo(name)
            info.create_system, info.external_attr = 3, 0o100755 << 16
            bundle.writestr(info, _PRELUDE + script.replace("LAB", entry.name))
        bundle.writestr("package/pyproject.toml", _project())
        for name in "LICENSE", "NOTICE":
            bundle.writestr(name, distribution("ualink").read_text(f"licenses/{name}") or "")
        for root in map(Path, dict.fromkeys(sys.modules["ualink"].__path__)):
            for path in sorted(root.rglob("*")):
                if path.is_file() and "__pycache__" not in path.parts:
                    bundle.writestr(
                        f"package/{path.relative_to(root.parent).as_posix()}", path.read_bytes()
                    )


def _project() -> str:
    installed = distribution("ualink")
    project = {
        "name": "ualink",
        "version": installed.version,
        "license": installed.metadata["License-Expression"],
        "dependencies": [each for each in installed.requires or () if "extra ==" not in each],
        "scripts": {"ualink": "ualink.cli.main:main"},
    }
    return tomlkit.dumps(
        {
            "build-system": {"requires": ["hatchling>=1.27"], "build-backend": "hatchling.build"},
            "project": project,
            "tool": {"hatch": {"build": {"only-include": ["ualink"]}}},
        }
    )
