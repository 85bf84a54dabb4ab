"""Builds a design's simulator, and keeps it under a hash of all that went in."""

import hashlib
import json
from collections.abc import Callable, Iterable
from dataclasses import replace
from importlib.metadata import version
from pathlib import Path

from filelock import FileLock

from ualink.conformance import bugs
from ualink.conformance.fingerprint import digest
from ualink.conformance.mutation import mutants
from ualink.conformance.simulators import others, verilator
from ualink.conformance.simulators.recipe import Order, Recipe, Simulator
from ualink.conformance.toolchain import Toolchain, cache_folder
from ualink.conformance.weaving import PLUSARG, SELECTOR_PACKAGE
from ualink.conformance.wrapper import wrapper_source

_FURTHER_INPUTS = "inputs.json"
"""What the simulator read beyond the files that the hash covers. Writing it ends a build."""


def build(
    order: Order, toolchain: Toolchain, *, jobs: int, tell: Callable[[str], None]
) -> Simulator:
    design, description, waves = order.design, order.design.description, order.waves
    backend = verilator if description.simulator == "verilator" else others
    wrapper = wrapper_source(description, design.top, design.wiring)
    generated = backend.generated_files(wrapper, taped=order.taped) | {"wrapper.sv": wrapper}
    sources, includes = list(description.sources), list(description.include_dirs)
    woven, plusargs = order.woven, list(description.plusargs)
    if design.bug:
        planted = bugs.load_bugs(description)
        woven = bugs.weave(description, planted)
        plusargs.append(f"+{PLUSARG}={planted.index(design.bug) + 1}")
    elif design.mutant:
        woven = mutants.weave([design.mutant])
        plusargs.append(f"+{PLUSARG}=1")
    for file, text in woven.items():
        index = description.sources.index(file)
        sources[index] = Path(f"{index}_{file.name}")
        generated[str(sources[index])] = text
        includes.append(file.parent)
    if woven:
        generated["bug_pkg.sv"] = SELECTOR_PACKAGE
        sources.insert(0, Path("bug_pkg.sv"))

    folder = cache_folder() / "builds" / _key(order, toolchain, generated)
    files = [folder / source for source in (*sources, Path("wrapper.sv"))]
    recipe = Recipe(order, toolchain, folder, files, includes, jobs)
    folder.mkdir(parents=True, exist_ok=True)
    with FileLock(folder / "lock"):
        if not _is_up_to_date(folder / _FURTHER_INPUTS):
            if not order.lint_only:
                tell(f"Building {design.name}{' for waves' * waves} with {toolchain}")
            for name in (_FURTHER_INPUTS, "build.log"):
                (folder / name).unlink(missing_ok=True)
            for name, text in generated.items():
                (folder / name).write_text(text, "utf-8", "surrogateescape")
            covered = {*description.sources, *design.top.files}
            further = {
                str(file): digest(file)
                for file in (path.resolve() for path in backend.compile_design(recipe))
                if file not in covered and not _is_within(file, [folder, *toolchain.folders])
            }
            (folder / _FURTHER_INPUTS).write_text(json.dumps(further), encoding="utf-8")
    simulator: Simulator = backend.simulator(recipe)
    return replace(simulator, plusargs=tuple(plusargs))


def _key(order: Order, toolchain: Toolchain, generated: dict[str, str]) -> str:
    """Contents count and places do not, unless coverage names them, or raw flags may."""
    design, description = order.design, order.design.description
    kind = order.waves, order.lint_only, order.coverage and design.top.files
    flags = description.flags.get(description.simulator)
    settings = description.defines, description.optimise, kind, flags and (flags, design.folder)
    ordered = [(file.name, digest(file)) for file in description.sources]
    included = sorted((file.name, digest(file)) for file in design.top.files)
    everything = toolchain.identity, version("cocotb"), settings, generated, ordered, included
    return hashlib.sha256(repr(everything).encode()).hexdigest()[:24]


def _is_up_to_date(record: Path) -> bool:
    if not record.exists():
        return False
    further: dict[str, str] = json.loads(record.read_bytes())
    return all(digest(Path(name)) == then for name, then in further.items())


def _is_within(file: Path, folders: Iterable[Path]) -> bool:
    return any(file.is_relative_to(folder.resolve()) for folder in folders)
