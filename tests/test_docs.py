"""The examples and links in the docs hold."""

import re
import subprocess
import sys
import tomllib
from dataclasses import fields
from pathlib import Path

import pytest

from ualink.binding.description import Description, Limits
from ualink.binding.loading import validated
from ualink.conformance.toolchain import ensure_toolchain

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *ROOT.glob("docs/*.md")]


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", (ROOT / page).read_text("utf-8"), re.S | re.M)


def test_the_python_page_runs():
    examples = blocks("docs/python.md", "python")
    assert len(examples) == 2
    exec("\n".join(examples), {})


def test_the_least_description_is_valid():
    (example,) = blocks("docs/descriptions.md", "toml")
    assert validated(Description, tomllib.loads(example), ROOT).upli.inputs == "i_"


def test_every_key_of_a_description_is_documented():
    page = (ROOT / "docs/descriptions.md").read_text("utf-8")
    keys = [field.name for table in (Description, Limits) for field in fields(table)]
    assert [key for key in keys if not re.search(rf"[`\[\n]{key}[`\]. ]", page)] == []


def test_links_lead_somewhere():
    links = [(p, to) for p in PAGES for to in re.findall(r"\]\(([^)#]+)", p.read_text("utf-8"))]
    assert len(links) > 10
    assert [to for page, to in links if not (page.parent / to).exists()] == []


@pytest.mark.rtl
def test_the_agents_work_in_a_bench_of_ones_own(tmp_path):
    environment = ensure_toolchain(print).environment
    environment["MAKEFLAGS"] = f"PYTHON3={sys.executable} OPT_GLOBAL=-O0 OPT_FAST=-O0"
    environment.pop("PYTEST_CURRENT_TEST")
    command = [sys.executable, ROOT / "examples/own_bench/bench.py"]
    done = subprocess.run(command, cwd=tmp_path, env=environment, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    assert re.search(r"Read 0x3c, 16 B.* -> OKAY", done.stdout)
