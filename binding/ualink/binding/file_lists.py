"""Reads `.f` file lists, as simulators do."""

import glob
import os
import re
from collections import deque
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from pathlib import Path

from ualink.binding.errors import DescriptionError
from ualink.binding.literals import IDENTIFIER, Value, parameter_value

LIST_SUFFIXES = (".f", ".vc", ".lst", ".list", ".flist")
MAX_LIST_BYTES = 8 << 20
MAX_NESTING = 32

_WORD_OR_COMMENT = re.compile(
    r"""/\*.*?(?:\*/|\Z) | (?://|\#)[^\n]* | \\(?=\n)
    | (?P<word> (?: '"[^\n]*?"' | \\["\ ] | "(?:\\"|[^"\n])*" | (?!\\\n)\S )+ )""",
    re.VERBOSE | re.DOTALL,
)
_QUOTING = re.compile(r"""'("[^\n]*?")'|\\([" ])|\"""")
_VARIABLE = re.compile(r"\$(?:\{(\w+)\}|\((\w+)\)|([A-Za-z_]\w*))")
_HDL_SUFFIXES = (".v", ".sv", ".vh", ".svh", ".vlt", ".c", ".cc", ".cpp", ".vhd", ".vhdl")

_WITHOUT_EFFECT = re.compile(
    r"-(sv|sverilog|sv20\d\d|g20\d\d|full64|64bit|64|nologo|quiet|mfcu|W.*|timescale=.*)"
    r"|\+(v2k|sv|systemverilog.*|1800.*|lint=.*|warn=.*|librescan)"
)
_WITHOUT_EFFECT_BUT_A_VALUE = ("-timescale", "-top", "-top-module", "-work", "-l", "-o", "-s")
_GLUED = re.compile(r"(-[IDG]|-y(?=[./]))(.+)|(\+incdir\+|\+define\+|\+libext\+)(.*)", re.DOTALL)
_SYNONYMS = {
    "-file": "-f",
    "-c": "-f",
    "-incdir": "-I",
    "+incdir+": "-I",
    "-define": "-D",
    "+define+": "-D",
    "+libext+": "-libext",
}


@dataclass
class Sources:
    files: list[Path] = field(default_factory=list)
    include_dirs: list[Path] = field(default_factory=list)
    library_dirs: list[Path] = field(default_factory=list)
    library_files: list[Path] = field(default_factory=list)
    library_extensions: list[str] = field(default_factory=list)
    defines: dict[str, str] = field(default_factory=dict)
    parameters: dict[str, Value] = field(default_factory=dict)


def expand_variables(text: str, place: str) -> str:
    def value(variable: re.Match[str]) -> str:
        name = variable[variable.lastindex or 0]
        if name not in os.environ:
            raise DescriptionError(f"{place}: the environment variable {name} is not set")
        return os.environ[name]

    return _VARIABLE.sub(value, text)


def located(name: str, folder: Path) -> Path:
    return Path(os.path.realpath(folder / os.path.expanduser(name.replace("\\", "/"))))  # noqa: PTH111


def existing_files(name: str, folder: Path, place: str) -> list[Path]:
    path = located(name, folder)
    if os.path.isfile(path):  # noqa: PTH113  Unlike Path.is_file, it takes a name of any length.
        return [path]
    if "*" in name and (found := glob.glob(name.replace("\\", "/"), root_dir=folder)):  # noqa: PTH207
        return [located(each, folder) for each in sorted(found)]
    raise DescriptionError(f"{place}: there is no file {path}")


def _listed_files(name: str, base: Path, place: str) -> list[Path]:
    try:
        return existing_files(name, base, place)
    except DescriptionError as error:
        roots = [root for root in base.parents if os.path.isfile(located(name, root))]  # noqa: PTH113
        if not roots:
            raise
        hint = f"The list seems to be relative to {roots[0]}; name that as working_dir"
        raise DescriptionError(f"{error}. {hint} (for init, --working-dir).") from None


class FileListReader:
    """Adds what lists name to one `Sources`.

    Paths in a list read by `-F` are relative to that list. Those in one read by `-f` are relative
    to where a simulator would run, which unless it is given is the folder of the outermost list.
    """

    def __init__(self, sources: Sources, tell: Callable[[str], None]) -> None:
        self._sources = sources
        self._tell = tell
        self._done: set[tuple[Path, Path]] = set()
        self._open: list[Path] = []
        self._bytes_left = MAX_LIST_BYTES

    def read(self, path: Path, working_dir: Path | None = None) -> None:
        base = working_dir or path.parent
        self._read(path, base, base, str(path))
        self._sources.include_dirs.append(base)

    def _read(self, path: Path, base: Path, outermost: Path, named_at: str) -> None:
        if path in self._open:
            raise DescriptionError(f"{named_at}: {path.name} includes itself")
        if len(self._open) == MAX_NESTING:
            raise DescriptionError(f"{named_at}: lists are nested more than {MAX_NESTING} deep")
        if (path, base) in self._done:
            return
        self._done.add((path, base))
        self._open.append(path)
        words = deque(self._words(path))
        while words:
            place, word = words.popleft()
            for option, value in self._meanings(place, word, words):
                if option in ("-f", "-F"):
                    for nested in _listed_files(value, base, place):
                        nested_base = nested.parent if option == "-F" else outermost
                        self._read(nested, nested_base, outermost, place)
                else:
                    self._add(option, value, base, place)
        self._open.pop()

    def _words(self, path: Path) -> Iterator[tuple[str, str]]:
        self._bytes_left -= path.stat().st_size
        if self._bytes_left < 0:
            raise DescriptionError(f"{path}: the file lists exceed the limit of 8 MiB in all")
        text = path.read_text(encoding="utf-8-sig", errors="surrogateescape")
        if "\0" in text:
            raise DescriptionError(f"{path}: not a text file in UTF-8; save it so")
        line, counted = 1, 0
        for match in _WORD_OR_COMMENT.finditer(text):
            line, counted = line + text.count("\n", counted, match.start()), match.start()
            place = f"{path}:{line}"
            if match["word"]:
                word = _QUOTING.sub(lambda quoted: quoted[1] or quoted[2] or "", match["word"])
                yield place, expand_variables(word, place)
            elif match[0].startswith("/*") and not match[0].endswith("*/"):
                raise DescriptionError(f"{place}: this /* comment never ends")

    def _meanings(
        self, place: str, word: str, rest: deque[tuple[str, str]]
    ) -> list[tuple[str, str]]:
        """The options that a word stands for, each with its value. A file has the option ""."""
        if not word.startswith(("-", "+")):
            return [("-F" if word.lower().endswith(LIST_SUFFIXES) else "", word)]
        word = word[word.startswith("--") :]
        option = _SYNONYMS.get(word, word) if word.startswith("-") else ""
        takes_value = ("-f", "-F", "-y", "-v", "-I", "-D", "-libext", *_WITHOUT_EFFECT_BUT_A_VALUE)
        if option in takes_value:
            if not rest:
                raise DescriptionError(f"{place}: {word} needs a value")
            value = rest.popleft()[1]
            return [] if option in _WITHOUT_EFFECT_BUT_A_VALUE else [(option, value)]
        if glued := _GLUED.fullmatch(re.sub(r"^\+\w+\+", lambda plus: plus[0].lower(), word)):
            if glued[1]:
                return [(glued[1], glued[2])]
            return [(_SYNONYMS[glued[3]], value) for value in glued[4].split("+") if value]
        if not _WITHOUT_EFFECT.fullmatch(word):
            if rest and rest[0][0] == place and _is_an_argument(rest[0][1]):
                word += f" {rest.popleft()[1]}"
            self._tell(f"{place}: ignoring {word}. A simulator's own options go under [flags].")
        return []

    def _add(self, option: str, value: str, base: Path, place: str) -> None:
        sources = self._sources
        if option in ("", "-v"):
            files = sources.library_files if option else sources.files
            files += _listed_files(value, base, place)
        elif option in ("-I", "-y"):
            folder = located(value, base)
            if os.path.isdir(folder):  # noqa: PTH112
                (sources.include_dirs if option == "-I" else sources.library_dirs).append(folder)
            else:  # Simulators pass over it, so lists that work have such lines.
                self._tell(f"{place}: there is no folder {folder}")
        elif option == "-libext":
            sources.library_extensions += filter(None, value.split("+"))
        else:
            name, has_value, text = value.partition("=")
            if not IDENTIFIER.fullmatch(name) or (option == "-G" and not text):
                raise DescriptionError(f"{place}: {value!r} is not NAME=VALUE")
            if option == "-G":
                sources.parameters[name] = parameter_value(text)
            else:
                sources.defines[name] = text if has_value else "1"


def _is_an_argument(word: str) -> bool:
    """Of an option that we do not know, rather than another option or a source."""
    return not word.startswith(("-", "+")) and not word.lower().endswith(_HDL_SUFFIXES)
