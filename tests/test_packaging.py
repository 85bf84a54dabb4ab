import json
import os
import re
import shutil
import subprocess
import sys
import tomllib
import venv
from importlib.metadata import packages_distributions
from pathlib import Path

import pytest
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

ROOT = Path(__file__).parent.parent
PACKAGES = sorted(path.parent.name for path in ROOT.glob("*/ualink/*/__init__.py"))


def test_no_init_at_the_namespace_level():
    """One would hide every other source root."""
    assert len(PACKAGES) == 8
    assert not list(ROOT.glob("*/ualink/__init__.py"))


def test_help_and_rules_import_nothing_heavy():
    program = (
        "import sys; from ualink.cli.main import main; main(['rules', 'CONN.']);"
        "print(sorted({'cocotb', 'pydantic', 'pyslang', 'bitstring', 'rich'} & set(sys.modules)))"
    )
    assert subprocess.check_output([sys.executable, "-c", program], text=True).endswith("[]\n")


def output_of(*command, cwd=ROOT, status=0):
    """With nothing that could lead a Python back to the checkout."""
    environment = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}
    environment.pop("PYTHONDONTWRITEBYTECODE", None)
    done = subprocess.run(command, cwd=cwd, env=environment, capture_output=True, text=True)
    assert done.returncode == status, done.stdout + done.stderr
    return done.stdout


def test_the_wheel_has_the_tracked_files_of_every_source_root():
    from hatchling.builders.wheel import WheelBuilder

    tracked = output_of("git", "ls-files", "--", "*/ualink/*").splitlines()
    found = WheelBuilder(str(ROOT)).recurse_included_files()
    packed = {file.relative_path: file.distribution_path for file in found}
    assert {Path(name).suffix for name in tracked} > {".cpp", ".h", ".jinja", ".sv", ".toml"}
    assert [name for name in tracked if packed.get(name) != name.partition("/")[2]] == []


def test_all_that_is_imported_is_a_dependency_with_a_lower_bound():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["project"]
    wanted = map(Requirement, project["dependencies"] + project["optional-dependencies"]["cluster"])
    bounded = {each.name for each in wanted if ">=" in str(each.specifier)}
    sources = "".join(path.read_text("utf-8") for path in ROOT.glob("*/ualink/**/*.py"))
    imported = {*re.findall(r"(?m)^ *(?:from|import) (\w+)", sources), "pywellen"}
    owners = packages_distributions()
    used = {canonicalize_name(owner) for name in imported for owner in owners.get(name, ())}
    assert used - {"ualink", "pydantic-core"} == bounded  # pydantic pins its core.


def a_wheel(folder):
    output_of(sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", folder)
    return next(folder.glob("*.whl"))


def a_git_url(folder):
    """So it is the latest commit that is tested."""
    return f"git+{ROOT.as_uri()}"


@pytest.mark.campaign
@pytest.mark.rtl
@pytest.mark.parametrize("source", [a_wheel, a_git_url])
def test_an_install_works_away_from_the_checkout(source, tmp_path):
    """This needs a package index."""
    venv.create(tmp_path / "venv", with_pip=True)
    programs = tmp_path / "venv/bin"

    def run(program, *words, status=0):
        return output_of(programs / program, *words, cwd=tmp_path, status=status)

    run("pip", "install", "--quiet", "--no-compile", source(tmp_path))
    roots = run("python", "-c", "import ualink; print(*ualink.__path__, sep='\\n')").splitlines()
    assert {Path(root).is_relative_to(tmp_path) for root in roots} == {True}

    assert "PASS: 1 case" in run("ualink", "conform", "completer", "-k", "every_tag_bit", "-j1")
    shutil.copy(ROOT / "examples/captures/replay.pcapng.gz", tmp_path)
    assert "WriteFull 0x40000100" in run("ualink", "decode", "replay.pcapng.gz")
    run("ualink", "view", "replay.pcapng.gz", "-o", "page.html")
    run("ualink", "wireshark", "-o", "ualink.lua")
    emulated = run("ualink", "emulate", "ualink-8", "--algorithm", "ring", "--size", "4K", "--json")
    assert json.loads(emulated)["correct"] is True

    run("ualink", "lab", "start", "routing", "--student", "ada", "--out", "lab")
    run("ualink", "lab", "check", "lab", status=1)
    (work,) = tmp_path.glob("lab/*.py")
    work.write_text(run("python", ROOT / "labs/solutions/solve.py", "routing", "ada"), "utf-8")
    assert "100" in run("ualink", "lab", "check", "lab")
