"""Builds a design's simulator, and keeps it under a hash of all that went in."""

import hashlib
import json
from collections.abc import Callable, Iterable
from dataclasses import replace
from importlib.metadata import version
from pathlib import Path

from filelock import FileLock

from ualink.conformance import bugs
from ualink.conformance.design import Design
from ualink.conformance.simulators import others, verilator
from ualink.conformance.simulators.recipe import Recipe, Simulator
from ualink.conformance.toolchain import Toolchain, cache_folder
from ualink.conformance.wrapper import wrapper_source

_FURTHER_INPUTS = "inputs.json"
"""What the simulator read beyond the files that the hash covers. Writing it ends a build."""


def build(
    design: Design, toolchain: Toolchain, *, waves: bool, jobs: int, tell: Callable[[str], None]
) -> Simulator:
    description = design.description
    backend = verilator if description.simulator == "verilator" else others
    generated = backend.generated_files()
    generated["wrapper.sv"] = wrapper_source(description, design.top, design.wiring)
    sources, includes = list(description.sources), list(description.include_dirs)
    plusargs = list(description.plusargs)
    if design.bug:
        planted = bugs.load_bugs(description)
        for file, text in bugs.weave(description, planted).items():
            index = description.sources.index(file)
            sources[index] = Path(f"{index}_{file.name}")
            generated[str(sources[index])] = text
            includes.append(file.parent)
        generated["bug_pkg.sv"] = bugs.SELECTOR_PACKAGE
        sources.insert(0, Path("bug_pkg.sv"))
        plusargs.append(f"+{bugs.PLUSARG}={planted.index(design.bug) + 1}")

    folder = cache_folder() / "builds" / _key(design, toolchain, waves, generated)
    files = [folder / source for source in (*sources, Path("wrapper.sv"))]
    recipe = Recipe(design, toolchain, folder, files, includes, waves, jobs)
    folder.mkdir(parents=True, exist_ok=True)
    with FileLock(folder / "lock"):
        if not _is_up_to_date(folder / _FURTHER_INPUTS):
            tell(f"Building {design.name}{' for waves' * waves} with {toolchain}")
            for name in (_FURTHER_INPUTS, "build.log"):
                (folder / name).unlink(missing_ok=True)
            for name, text in generated.items():
                (folder / name).write_text(text, encoding="utf-8")
            covered = {*description.sources, *design.top.files}
            further = {
                str(file): _digest(file)
                for file in (path.resolve() for path in backend.compile_design(recipe))
                if file not in covered and not _is_within(file, [folder, *toolchain.folders])
            }
            (folder / _FURTHER_INPUTS).write_text(json.dumps(further), encoding="utf-8")
    simulator: Simulator = backend.simulator(recipe)
    return replace(simulator, plusargs=tuple(plusargs))


def _key(design: Design, toolchain: Toolchain, waves: bool, generated: dict[str, str]) -> str:
    """Contents count and places do not, unless raw flags may name files by relative paths."""
    description = design.description
    flags = description.flags.get(description.simulator)
    settings = description.defines, description.optimise, waves, flags and (flags, design.folder)
    ordered = [(file.name, _digest(file)) for file in description.sources]
    included = sorted((file.name, _digest(file)) for file in design.top.files)
    everything = toolchain.identity, version("cocotb"), settings, generated, ordered, included
    return hashlib.sha256(repr(everything).encode()).hexdigest()[:24]


def _digest(file: Path) -> str:
    return hashlib.sha256(file.read_bytes()).hexdigest() if file.is_file() else ""


def _is_up_to_date(record: Path) -> bool:
    if not record.exists():
        return False
    further: dict[str, str] = json.loads(record.read_bytes())
    return all(_digest(Path(name)) == digest for name, digest in further.items())


def _is_within(file: Path, folders: Iterable[Path]) -> bool:
    return any(file.is_relative_to(folder.resolve()) for folder in folders)
