import shutil
import uuid

import pytest

from support.unruly import FOLDER, unruly_design
from ualink.conformance.build import build
from ualink.conformance.design import Choices, open_design
from ualink.conformance.simulators.recipe import BuildError
from ualink.conformance.toolchain import ensure_toolchain

pytestmark = pytest.mark.rtl


def built(path, defines=None):
    notes = []
    design = open_design(path, Choices(defines=defines or {}))
    return build(design, ensure_toolchain(print), waves=False, jobs=1, tell=notes.append), notes


def test_builds_are_cached_by_content_wherever_the_files_lie(tmp_path):
    original, _ = built(unruly_design(tmp_path))
    header = shutil.copy(FOLDER / "include/unruly_trigger.svh", tmp_path / "unruly_trigger.svh")
    design = unruly_design(tmp_path, include=tmp_path)
    assert built(design) == (original, [])

    header.write_text(f"{header.read_text()}// {uuid.uuid4()}\n")
    changed, notes = built(design)
    assert changed != original
    assert len(notes) == 1
    shutil.rmtree(changed.folder)


def test_a_design_that_does_not_build_shows_the_error(tmp_path):
    with pytest.raises(BuildError, match=r"%Error.*unruly_completer\.sv.*no_such_signal"):
        built(unruly_design(tmp_path), {"TRIGGER_TAG": "no_such_signal"})
