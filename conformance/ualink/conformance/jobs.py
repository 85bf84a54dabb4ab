"""Puts together all that a simulator must know to run one case."""

import hashlib
import shutil
from pathlib import Path

from ualink.conformance.case import Case
from ualink.conformance.design import Design
from ualink.conformance.simulation.job import Job, SidebandBits
from ualink.protocol.upli.signals import SIGNALS


def case_seed(run_seed: int, name: str) -> int:
    return int.from_bytes(hashlib.sha256(f"{run_seed}:{name}".encode()).digest()[:4], "little")


def job_for(design: Design, case: Case, run_seed: int, *, captures: bool = False) -> Job:
    wiring = design.wiring
    vectors = {terminal: index for index, terminal in enumerate(wiring.sideband)}
    sideband = {
        path: SidebandBits(
            vectors[piece.terminal], piece.lsb, piece.bits, piece.terminal in wiring.driven
        )
        for path, piece in design.top.slices.items()
        if piece.terminal in vectors
        and ~wiring.taken[piece.terminal] >> piece.lsb & (1 << piece.bits) - 1
    }
    ties = {index: 0 for terminal, index in vectors.items() if terminal in wiring.driven}
    for piece, value in wiring.ties:
        assert piece.terminal
        ties[vectors[piece.terminal]] |= value << piece.lsb
    return Job(
        case,
        case_seed(run_seed, case.name),
        design.description,
        design.top.parameters,
        sideband,
        ties,
        wiring.missing,
        {name: frozenset(SIGNALS) - set(bound) for name, bound in wiring.signals.items()},
        wiring.flits.formats,
        wiring.inapplicable,
        tuple(waiver for waiver in design.waivers if waiver.applies_in(case.name)),
        captures,
        soaking=design.is_soaked,
    )


def place_data_files(design: Design, folder: Path) -> None:
    """Copies, since a design may write to what it opens."""
    for name in design.description.data_files:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(design.folder / name, folder / name)
