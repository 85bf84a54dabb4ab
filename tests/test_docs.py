"""The examples and links in the docs hold."""

import json
import os
import re
import shlex
import shutil
import subprocess
import sys
import tomllib
from dataclasses import fields, is_dataclass
from pathlib import Path

import pytest
from jsonschema import Draft202012Validator

from support.processes import UALINK
from ualink import rtl_models
from ualink.binding.description import Description, InterfaceBinding, Limits
from ualink.binding.flit_tables import DlFacts, FlitBinding, TlFacts
from ualink.binding.reduction_table import ReductionFacts
from ualink.binding.security_table import SecurityFacts
from ualink.binding.toml_files import validated
from ualink.cli.main import main
from ualink.emulation import Emulation, PodError
from ualink.emulation.podfile import tables as pod_tables
from ualink.protocol.rules import all_rules
from ualink.protocol.security import Profile

ROOT = Path(__file__).parent.parent
FACTS = TlFacts, DlFacts, ReductionFacts, SecurityFacts
TABLES = Description, Limits, InterfaceBinding, FlitBinding, *FACTS
PAGES = [ROOT / "README.md", *ROOT.glob("docs/*.md")]


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", (ROOT / page).read_text("utf-8"), re.S | re.M)


def assert_shows(shown, output):
    """Three dots stand for any part of a line, or alone for any lines. All else is as printed."""
    pattern = "".join(
        r"(?:.*\n)*" if line == "..." else ".*".join(map(re.escape, line.split("..."))) + r"\n"
        for line in shown
    )
    assert re.fullmatch(pattern, output), "\n".join([*shown, "", output])


def test_the_python_page_runs(monkeypatch):
    monkeypatch.chdir(ROOT)
    examples = blocks("docs/python.md", "python")
    assert len(examples) == 3
    exec("\n".join(examples), {})


def test_the_tl_page_runs():
    examples = blocks("docs/tl.md", "python")
    assert len(examples) == 2
    exec("\n".join(examples), {})
    (tables,) = blocks("docs/tl.md", "toml")
    least = tomllib.loads(blocks("docs/descriptions.md", "toml")[0])
    assert validated(Description, least | tomllib.loads(tables), ROOT).rx.error


@pytest.mark.parametrize("page", ["dl", "stations", "collectives", "timing", "security"])
def test_the_pages_on_links_and_pods_run(page):
    examples = blocks(f"docs/{page}.md", "python")
    assert len(examples) == 2
    exec("\n".join(examples), {})


@pytest.mark.parametrize(("page", "count"), [("dissectors", 2), ("captures", 1), ("labs", 1)])
def test_the_pages_on_captures_and_labs_in_python_run(page, count, tmp_path, monkeypatch):
    shutil.copytree(ROOT / "examples/captures", tmp_path / "examples/captures")
    monkeypatch.chdir(tmp_path)
    examples = blocks(f"docs/{page}.md", "python")
    assert len(examples) == count
    exec("\n".join(examples), {})


@pytest.mark.parametrize("page", ["README.md", "docs/captures.md", "docs/fabrics.md"])
def test_what_is_shown_is_printed(page, capsys, monkeypatch):
    monkeypatch.chdir(ROOT)
    steps = "".join(blocks(page, "console")).split("$ ./run ualink ")[1:]
    assert steps
    for step in steps:
        command, *shown = step.splitlines()
        assert main(shlex.split(command)) == 0
        assert_shows(shown, capsys.readouterr().out)


def test_the_links_page_has_valid_tables():
    least = tomllib.loads(blocks("docs/descriptions.md", "toml")[0])
    (tables,) = blocks("docs/links.md", "toml")
    assert validated(Description, least | tomllib.loads(tables), ROOT).rx.fault


@pytest.mark.rtl
def test_the_case_on_the_links_page_runs(tmp_path, capsys):
    (tmp_path / "mine.py").write_text(*blocks("docs/links.md", "python"))
    options = "--cases", str(tmp_path / "mine.py"), "--out", str(tmp_path / "out"), "-j", "1"
    assert main(["conform", "dl", "-k", "every_tenth", "--json", *options]) == 0
    assert json.loads(capsys.readouterr().out)["rules"]["DL.replay-on-request"] == "passed"


def test_the_least_description_is_valid():
    (example,) = blocks("docs/descriptions.md", "toml")
    assert validated(Description, tomllib.loads(example), ROOT).upli.inputs == "i_"


def test_every_key_of_a_description_is_documented():
    page = "".join(
        (ROOT / f"docs/{name}.md").read_text("utf-8")
        for name in ("descriptions", "tl", "links", "reduction", "security")
    )
    keys = [field.name for table in TABLES for field in fields(table)]
    assert [key for key in keys if not re.search(rf"[`\[\n.]{key}[`\]. ]", page)] == []


def test_every_choice_of_the_profile_is_documented():
    page = (ROOT / "docs/security.md").read_text("utf-8")
    assert [each.name for each in fields(Profile) if f"| `{each.name}` |" not in page] == []


def test_the_page_on_pod_files_has_every_key_and_a_valid_pod():
    tables = [kind for kind in vars(pod_tables).values() if is_dataclass(kind)]
    page = (ROOT / "docs/pod-files.md").read_text("utf-8")
    keys = [field.name for table in tables for field in fields(table)]
    assert [key for key in keys if not re.search(rf"[`\[]{key}[`\].]", page)] == []
    sound, faulty = map(tomllib.loads, blocks("docs/pod-files.md", "toml"))
    assert Emulation(validated(pod_tables.PodFile, sound, ROOT)).controller.warnings == []
    with pytest.raises(PodError, match="accelerator 7 is x1"):
        Emulation(validated(pod_tables.PodFile, sound | faulty, ROOT))


def test_the_list_of_unchecked_rules_is_current():
    page = (ROOT / "docs/trust.md").read_text("utf-8").partition("## Unchecked rules")[2]
    rows = [line.strip("| ").split(" | ") for line in page.splitlines() if line.startswith("| `")]
    listed = {name: why for names, why in rows for name in re.findall(r"`(.*?)`", names)}
    assert listed == {each.id: each.note for each in all_rules().values() if not each.checked}


def test_links_lead_somewhere():
    links = [(p, to) for p in PAGES for to in re.findall(r"\]\(([^)#]+)", p.read_text("utf-8"))]
    assert len(links) > 10
    assert [to for page, to in links if not (page.parent / to).exists()] == []
    for page in PAGES:
        for to, anchor in re.findall(r"\]\(([^)#]*)#([^)]+)\)", page.read_text("utf-8")):
            text = (page.parent / to if to else page).read_text("utf-8").lower()
            titles = re.findall(r"^#+ (.*)", text, re.M)
            assert anchor in [re.sub(r"[^\w -]", "", t).replace(" ", "-") for t in titles], page


@pytest.mark.parametrize("kind", ["description", "waivers", "pod", "equivalents"])
def test_the_published_schemas_are_current(kind, capsys):
    main(["schema", kind])
    assert capsys.readouterr().out == (ROOT / f"docs/schemas/{kind}.schema.json").read_text("utf-8")


def test_the_schemas_take_the_examples_and_refuse_a_typo():
    def errors(kind, text):
        schema = json.loads((ROOT / f"docs/schemas/{kind}.schema.json").read_bytes())
        return [e.message for e in Draft202012Validator(schema).iter_errors(tomllib.loads(text))]

    descriptions = [*rtl_models.DESCRIPTIONS.values(), *ROOT.glob("examples/*/*.toml")]
    descriptions.remove(ROOT / "examples/captures/protected.keys.toml")
    assert len(descriptions) == 13
    for path in descriptions:
        assert errors("description", path.read_text("utf-8")) == []
    assert "'clok' was unexpected" in errors("description", "clok = 1")[0]
    assert errors("equivalents", *blocks("docs/mutation.md", "toml")) == []
    assert errors("waivers", blocks("docs/own-rtl.md", "toml")[0]) == []


@pytest.mark.rtl
def test_the_walk_through(tmp_path):
    shutil.copytree(ROOT / "examples/scratchpad", tmp_path, dirs_exist_ok=True)
    (tmp_path / "waivers.toml").write_text(*blocks("docs/own-rtl.md", "toml"))
    steps = "".join(blocks("docs/own-rtl.md", "console")).split("$ ")[1:]
    assert len(steps) == 7
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    for step in steps:
        command, *shown = step.splitlines()
        done = subprocess.run(
            command,
            shell=True,
            cwd=tmp_path,
            env=os.environ | {"PATH": path},
            capture_output=True,
            text=True,
        )
        assert_shows(shown, done.stdout)
        assert done.returncode == any(line.startswith("FAIL:") for line in shown), done.stderr


def test_the_pod_in_the_readme_runs():
    (example,) = blocks("README.md", "python")
    assert "assert " in example
    exec(example, {})


READERS_OWN = re.compile(r"mine\.|my_|long\.|waves\.|ila\.|sim\.|submissions| ID |your personal")
QUICK_PAGES = "labs", "viewer", "dissectors"


def commands_on(page):
    """Those that need no file of the reader's, and change none."""
    lines = [line.removeprefix("./run ") for line in "".join(blocks(page, "sh")).splitlines()]
    chosen = [line for line in lines if re.match("ualink |cd ", line)]
    return [shlex.split(line, comments=True) for line in chosen if not READERS_OWN.search(line)]


@pytest.mark.parametrize(
    "page",
    [
        pytest.param(
            page,
            id=page.stem,
            marks=[pytest.mark.rtl, pytest.mark.campaign] * (page.stem not in QUICK_PAGES),
        )
        for page in sorted(PAGES)
        if commands_on(page)
    ],
)
def test_the_commands_run_in_turn(page, tmp_path):
    shutil.copytree(ROOT / "examples/captures", tmp_path / "examples/captures")
    folder = tmp_path
    for program, *words in commands_on(page):
        if program == "cd":
            folder /= words[0]
            continue
        done = subprocess.run([*UALINK, *words], cwd=folder, capture_output=True, text=True)
        is_of_a_starter = words[:2] == ["lab", "check"]
        assert done.returncode == is_of_a_starter, (words, done.stdout, done.stderr)
