import asyncio

import pytest
import rattler

from ualink.conformance import toolchain
from ualink.conformance.doctor import examine


@pytest.fixture
def machine(tmp_path, monkeypatch):
    """An empty cache, and a PATH on which a test may put a Verilator of any version."""
    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.setenv("UALINK_CACHE", str(tmp_path / "cache"))
    monkeypatch.delenv("UALINK_NO_DOWNLOAD", raising=False)

    def with_verilator(version):
        (tmp_path / "verilator").write_text(f"#!/bin/sh\necho 'Verilator {version} 2025-01-01'\n")
        (tmp_path / "verilator").chmod(0o755)

    return with_verilator


def test_a_recent_verilator_on_path_is_used(machine, tmp_path):
    machine("5.044")
    assert toolchain.ensure_toolchain(pytest.fail).program == tmp_path / "verilator"


def test_an_old_one_is_passed_over_and_ours_is_installed_once(machine, monkeypatch, tmp_path):
    machine("5.006")
    monkeypatch.setattr(toolchain, "_install", lambda tool: tool.own_prefix.mkdir())
    notes = []
    first, second = (
        toolchain.ensure_toolchain(notes.append),
        toolchain.ensure_toolchain(notes.append),
    )
    assert first == second
    assert first.program.is_relative_to(tmp_path / "cache")
    assert len(notes) == 1
    assert "Installing 5.052 from conda-forge" in notes[0]


def test_an_install_that_was_cut_short_does_not_count(machine, monkeypatch):
    def interrupted(tool):
        (tool.own_prefix / "bin").mkdir(parents=True)
        raise KeyboardInterrupt

    monkeypatch.setattr(toolchain, "_install", interrupted)
    with pytest.raises(KeyboardInterrupt):
        toolchain.ensure_toolchain(print)
    assert toolchain.installed_toolchain() is None


def test_one_variable_forbids_the_download(machine, monkeypatch, tmp_path):
    machine("5.006")
    monkeypatch.setenv("UALINK_NO_DOWNLOAD", "1")
    with pytest.raises(toolchain.ToolchainError, match="UALINK_NO_DOWNLOAD forbids"):
        toolchain.ensure_toolchain(pytest.fail)
    assert not (tmp_path / "cache").exists()
    (problem,) = [finding for finding in examine() if finding.subject == "Verilator"]
    assert not problem.ok
    assert "5.006 on PATH is older than 5.044" in problem.detail


def test_doctor_finds_a_verilator_that_does_not_work(machine):
    machine("5.044")
    (problem,) = [finding for finding in examine() if finding.subject == "Verilator"]
    assert (problem.ok, problem.detail.endswith("does not work")) == (False, True)


def test_one_that_cannot_even_start_is_passed_over(machine, tmp_path):
    machine("5.044")
    (tmp_path / "verilator").write_text("#!/no/such/perl\n")
    assert toolchain.installed_toolchain() is None


def test_it_installs_from_within_an_event_loop_as_in_a_notebook(machine, monkeypatch):
    async def solve(*_, **__):
        return []

    async def install(records, prefix, *_, **__):
        prefix.mkdir()

    async def cell():
        return toolchain.ensure_toolchain(print)

    monkeypatch.setattr(rattler, "solve", solve)
    monkeypatch.setattr(rattler, "install", install)
    assert asyncio.run(cell()).is_ours


@pytest.mark.parametrize("name", ["COVERAGE", "PYGPI_USERS", "COCOTB_TEST_FILTER", "GUI"])
def test_variables_that_cocotb_obeys_do_not_reach_it(name, monkeypatch):
    monkeypatch.setenv(name, "1")
    monkeypatch.setenv("LM_LICENSE_FILE", "kept")
    environment = toolchain.simulator_environment()
    assert (name in environment, environment["LM_LICENSE_FILE"]) == (False, "kept")
