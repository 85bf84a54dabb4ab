"""What we promise in Python: the packages of docs/python.md, and the names of public_names.txt."""

import ast
import re
from importlib import import_module
from pathlib import Path

from ualink.binding.hook_templates import TEMPLATES
from ualink.conformance import replaying, shrinking
from ualink.protocol.upli import Request

ROOT = Path(__file__).parent.parent
PROMISED = Path(__file__).with_name("public_names.txt").read_text("utf-8").splitlines()
PACKAGES = {name.rpartition(".")[0] for name in PROMISED}


def texts(*patterns):
    return {path: path.read_text("utf-8") for pattern in patterns for path in ROOT.glob(pattern)}


def imported_by(text):
    """Our names in the import statements of a program, or of a page that has some."""
    pattern = r"\bfrom ualink[\w.]* import (?:\([^)]*\)|\*|\w+(?:, \w+)*)|^ *import ualink[\w.]*"
    for statement in re.findall(pattern, text, re.M):
        (node,) = ast.parse(statement.strip()).body
        prefix = f"{node.module}." if isinstance(node, ast.ImportFrom) else ""
        yield from (f"{prefix}{each.name}".removesuffix(".*") for each in node.names)


def test_the_public_names_are_those_that_were_promised():
    """Add a new one to the list. Taking one away breaks someone's program."""
    modules = [import_module(package) for package in PACKAGES]
    assert sorted(f"{m.__name__}.{name}" for m in modules for name in m.__all__) == PROMISED
    assert [name for m in modules for name in m.__all__ if not hasattr(m, name)] == []


def test_the_docs_list_the_public_packages():
    page = (ROOT / "docs/python.md").read_text("utf-8")
    cells = "".join(re.findall(r"^\| (`ualink\..*?) \|", page, re.M))
    assert sorted(re.findall(r"`(.*?)`", cells)) == sorted(PACKAGES)


def test_no_other_module_promises_anything():
    promising = [
        ".".join(path.relative_to(ROOT).with_suffix("").parts[1:]).removesuffix(".__init__")
        for path, text in texts("*/ualink/**/*.py").items()
        if re.search(r"^__all__\b", text, re.M)
    ]
    assert sorted(promising) == sorted(PACKAGES)


def test_what_users_read_and_are_given_imports_only_public_names():
    sources = texts("README.md", "docs/*.md", "examples/**/*.py", "examples/**/*.md")
    sources |= texts("labs/ualink/**/*.md", "labs/ualink/**/starter.txt", "labs/solutions/*.py")
    del sources[ROOT / "labs/solutions/solve.py"]  # A tool, which is not installed.
    sources |= {f"the hooks of a {role}": text for role, text in TEMPLATES.items()}
    sources["a replay"] = replaying.case_source([Request.write(0, b"x")], [""])
    used = {name: where for where, text in sources.items() for name in imported_by(text)}
    for module, names in shrinking._IMPORTS.items():
        used |= {f"{module}.{name}": "a shrunk case" for name in names}
    assert len(used) > 80
    assert {name: used[name] for name in used.keys() - PROMISED - PACKAGES} == {}
