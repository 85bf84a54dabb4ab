"""The plug-in, as an installed package gives it to a user's pytest."""

import os
import re
import subprocess
import sys

import pytest

from support.examples import scratchpad


def run_pytest(folder, *words):
    command = [sys.executable, "-m", "pytest", "-q", "-ra", "-p", "no:cacheprovider", *words]
    plain = os.environ | {"PYTEST_ADDOPTS": ""}
    return subprocess.run(
        command, cwd=folder, env=plain, capture_output=True, text=True, check=False
    )


def test_each_case_is_an_item(tmp_path):
    design = scratchpad(tmp_path)
    assert "no tests collected" in run_pytest(tmp_path, "--collect-only").stdout
    named = run_pytest(design.parent, "--collect-only", design.name).stdout
    assert "scratchpad.toml::plain_traffic\n" in named
    assert "scratchpad.toml::scratchpad_cases.poison_raises_the_flag\n" in named
    design.rename(design.with_name("mine.ualink.toml"))
    found = run_pytest(tmp_path, "--collect-only", "-k", "indivisible", "--ualink-seeds=2").stdout
    assert "::atomics_compete[seed1]\n" in found
    assert f"2/{2 * named.count('scratchpad.toml::')} tests collected" in found


def test_a_bad_description_is_a_collection_error(tmp_path):
    done = run_pytest(tmp_path, scratchpad(tmp_path, top="clok = 1"))
    assert (done.returncode, "clok: unknown key; did you mean clock?" in done.stdout) == (2, True)
    assert "Traceback" not in done.stdout


@pytest.mark.rtl
def test_outcomes(tmp_path):
    (tmp_path / "waivers.toml").write_text(
        'format = 1\n[[waiver]]\nrule = "UPLI.credit-not-exceeded"\nreason = "Known."\n'
        'cases = "*any_cycle"'
    )
    design = scratchpad(tmp_path, top='defines = { PLANT_BUG = 1 }\nwaivers = "../waivers.toml"')
    done = run_pytest(design.parent, design.name, "-k", "refunds_in or tag_bit or tdm_phase")
    assert re.search(r"1 failed, 1 passed, 1 skipped, \d+ deselected, 1 xfailed", done.stdout)
    assert "FAIL UPLI.credit-not-exceeded" in done.stdout
    assert "the design has one port to a station" in done.stdout
    (waves,) = design.parent.glob("ualink-results/pytest/*/cases/*/*/waves.fst")
    assert waves.stat().st_size > 1000
