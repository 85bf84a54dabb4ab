"""What our own RTL promises beyond the suite's cases."""

from pathlib import Path

import pytest

from support.descriptions import edited
from support.runs import broken, conform, summary
from ualink import rtl_models

pytestmark = pytest.mark.rtl

BENCHES = Path(__file__).with_name("benches")


def assert_passes(design, case, out):
    results = conform(design, out, pattern=f"corners.{case}", cases=[f"{BENCHES}/corners.py"])
    assert (results.count("passed"), broken(results)) == (1, []), summary(results)


def test_the_core_reports_an_item_that_is_upset_towards_an_absent_port(tmp_path):
    assert_passes("switch-core", "egress_flips_to_an_absent_port", tmp_path)


def test_neither_class_starves_the_other_of_a_small_shared_pool(tmp_path):
    assert_passes("tl", "a_burst_amid_single_beats", tmp_path)


def test_a_write_that_saves_up_in_vain_does_not_block_responses(tmp_path):
    assert_passes("tl", "responses_pass_a_write_that_waits_for_good", tmp_path)


def test_the_engine_poisons_the_beats_that_a_command_lacks(tmp_path):
    """The smallest engine builds soonest. The latency keeps a burst in the core to be upset."""
    upsets = rtl_models.DESCRIPTIONS["switch-core"].with_name("upsets.sv")
    hooks = rtl_models.DESCRIPTIONS["reduction"].with_name("hooks.py")
    parameters = "parameters = { NumStations = 2, Quota = 1, Latency = 8 }"
    design = edited(
        tmp_path,
        (str(hooks), str(BENCHES / "upset_reduction_hooks.py")),
        (
            "stations = 4",
            f'stations = 2\noptimise = false\nlibrary_files = ["{upsets}"]\n{parameters}',
        ),
        ("members = 4\nquota = 16", "members = 2\nquota = 1"),
        design="reduction",
    )
    assert_passes(design, "a_core_fault_cuts_a_command", tmp_path / "out")
