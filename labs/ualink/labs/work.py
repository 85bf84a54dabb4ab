"""A student's file: whose it is, and running it."""

import ast
import re
import sys
import unicodedata
from contextlib import suppress
from importlib.util import decode_source
from os import PathLike
from pathlib import Path
from types import ModuleType
from typing import NamedTuple

from ualink.labs.catalogue import Entry, find_entry
from ualink.protocol import UalinkError, UsageError

FORMAT = 1
"""Of the file, and of the figures that an id gives."""
MAX_BYTES = 1 << 20
MAX_ID_LENGTH = 100


class Work(NamedTuple):
    path: Path
    entry: Entry
    student: str


def student_id(typed: str) -> str:
    """Letter case and spaces around it do not count."""
    student = unicodedata.normalize("NFC", typed.strip().casefold())
    if not 0 < len(student) <= MAX_ID_LENGTH or not student.isprintable():
        raise UsageError(f"a student id is 1 to {MAX_ID_LENGTH} printable characters")
    return student


def header(entry: Entry, student: str) -> str:
    return f"LAB = {entry.name!r}\nSTUDENT = {student!r}\nFORMAT = {FORMAT}\n"


def read_work(path: Path) -> Work:
    """It runs nothing, and reads line by line, so a syntax error does not hide whose it is."""
    if path.suffix.lower() != ".py":
        raise UalinkError(f"{path}: a lab's work is its .py file, such as lab1_capture.py")
    if path.exists() and not path.is_file():
        raise UalinkError(f"{path}: it is not a plain file")
    if path.stat().st_size > MAX_BYTES:
        raise UalinkError(f"{path}: it is larger than the limit of {MAX_BYTES >> 20} MiB")
    try:
        text = decode_source(path.read_bytes())
    except (SyntaxError, UnicodeError):
        raise UalinkError(f"{path}: it is not UTF-8 text. Save it as that") from None
    found: dict[str, str] = {}
    for name, value in re.findall(r"^(LAB|STUDENT|FORMAT) *=(.*)", text, re.MULTILINE):
        with suppress(SyntaxError, ValueError, TypeError, MemoryError, RecursionError):
            found.setdefault(name, str(ast.literal_eval(value.strip())))
    if lacking := [name for name in ("LAB", "STUDENT") if name not in found]:
        raise UalinkError(f'{path}: it lacks the line {lacking[0]} = "..." that a starter has')
    if found.get("FORMAT", str(FORMAT)) != str(FORMAT):
        raise UalinkError(f"{path}: its FORMAT is not {FORMAT}. It needs a later ualink")
    try:
        return Work(path, find_entry(found["LAB"]), student_id(found["STUDENT"]))
    except UsageError as error:
        raise UalinkError(f"{path}: {error}") from None


def _started_here(entry: Entry) -> Path:
    for place in Path(entry.stem), Path(f"{entry.stem}.py"):
        if place.exists():
            return place
    raise UalinkError(
        f"there is no {entry.stem} in {Path.cwd()}. Go to the folder that has it, "
        f"or begin with: ualink lab start {entry.number} --student YOUR_ID"
    )


def find_work(place: Path) -> Work:
    """A file, the one lab file in a folder, or a lab that was started here, by number or name."""
    if not place.exists() and place.stem == str(place):
        place = _started_here(find_entry(place.stem))
    if not place.is_dir():
        return read_work(place)
    found, faults = [], []
    for path in sorted(place.glob("*.py")):
        try:
            found.append(read_work(path))
        except UalinkError as error:
            faults += [str(error)] * path.name.startswith("lab")
    if len(found) > 1:
        raise UalinkError(f"name one of these: {', '.join(str(work.path) for work in found)}")
    if not found:
        nothing = f"there is no lab file in {place.resolve()}. Go to the folder that has it"
        raise UalinkError(next(iter(faults), nothing))
    return found[0]


def load(path: str | PathLike[str]) -> ModuleType:
    """Run a file afresh, and give it as a module. `import` would keep what it was at first."""
    module = sys.modules["your_work"] = ModuleType("your_work")
    module.__file__ = str(path)
    exec(compile(Path(path).read_bytes(), path, "exec"), vars(module))
    return module
