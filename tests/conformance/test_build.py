import shutil
import uuid

import pytest

from support.examples import scratchpad
from support.runs import conform, summary
from support.unruly import FOLDER, unruly_design
from ualink.conformance.build import build
from ualink.conformance.design import Choices, open_design
from ualink.conformance.reports import text
from ualink.conformance.simulators.recipe import BuildError, Order
from ualink.conformance.toolchain import ToolchainError, ensure_toolchain

pytestmark = pytest.mark.rtl


def built(path, defines=None):
    notes = []
    design = open_design(str(path), Choices(defines=defines or {}))
    return build(
        Order(design),
        ensure_toolchain(print, design.description.simulator),
        jobs=1,
        tell=notes.append,
    ), notes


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


def test_when_nothing_ran_the_error_stands_alone_and_no_rule_has_passed(tmp_path):
    path = scratchpad(tmp_path, rtl=[("    // ---- Status.", "wire lacks_a_semicolon\n//")])
    results = conform(path, tmp_path / "out", pattern="tag_bit")
    (error,) = results.errors
    assert "syntax error" in error
    assert text.render(results, every_rule=True) == f"ERROR {error}\n\n{text.headline(results)}"
    assert "passed" not in {each.state for each in results.rule_results().values()}


def test_an_include_that_only_the_simulator_reads_causes_a_rebuild(tmp_path):
    hidden = "    // ---- Status.", '`ifdef BY_FLAG\n`include "hidden.vh"\n`endif\n//'
    path = scratchpad(
        tmp_path, rtl=[hidden], top='flags = { icarus = ["-DBY_FLAG", "-I", "extra"] }'
    )
    header = path.parent / "extra/hidden.vh"
    header.parent.mkdir()
    header.write_text("// harmless\n")
    assert [len(built(path)[1]) for _ in range(2)] == [1, 0]
    header.write_text("not Verilog;\n")
    with pytest.raises(BuildError, match=r"hidden\.vh"):
        built(path)


def test_data_files_plusargs_and_delays(tmp_path):
    loader = """reg [7:0] key [0:0]; integer given;
        initial begin
            $readmemh("data/key.hex", key);
            if (!$value$plusargs("key=%h", given) || given !== key[0]) $fatal(1, "no key");
        end
    //"""
    swaps = [("    // ---- Status.", loader), ("wr_vld} <= {rd_go", "wr_vld} <= #1 {rd_go")]
    swaps.append(("module scratchpad", "`timescale 1ns/1ns\nmodule scratchpad"))
    path = scratchpad(tmp_path, rtl=swaps, top='data_files = "data/key.hex"\nplusargs = "+key=5a"')
    (path.parent / "data").mkdir()
    (path.parent / "data/key.hex").write_text("5a\n")
    results = conform(path, tmp_path / "out", pattern="tag_bit")
    assert results.verdict == "pass", summary(results)


def test_a_simulator_that_is_not_there(tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", "")
    with pytest.raises(ToolchainError, match="xcelium needs xrun on PATH"):
        conform(scratchpad(tmp_path), tmp_path / "out", simulator="Xcelium")
