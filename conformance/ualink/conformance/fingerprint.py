"""Tells whether two machines, or two runs, would judge a design alike."""

import hashlib
from functools import cache
from pathlib import Path

from ualink import binding, conformance, protocol, rtl_models
from ualink.conformance.design import Design


def digest(file: Path) -> str:
    return hashlib.sha256(file.read_bytes()).hexdigest() if file.is_file() else ""


@cache
def _of_the_suite() -> list[str]:
    folders = [Path(each.__path__[0]) for each in (binding, conformance, protocol, rtl_models)]
    files = [f for folder in folders for f in sorted(folder.rglob("*"))]
    return [digest(file) for file in files if file.suffix in (".py", ".tsv", ".cpp", ".h")]


def fingerprint(design: Design) -> str:
    """Of the suite's own code, and of each file that the design's description names."""
    named = design.description
    files = [*named.sources, *design.top.files, *named.cases, *named.waivers]
    files += [*filter(None, [named.hooks, named.bugs, Path(named.security.profile)])]
    files += [design.folder / name for name in named.data_files]
    return hashlib.sha256("".join([*_of_the_suite(), *map(digest, files)]).encode()).hexdigest()
