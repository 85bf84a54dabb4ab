"""A user's own cases, checks, rules and hooks."""

import pytest

from support.descriptions import edited
from support.examples import scratchpad
from support.runs import broken, conform
from ualink.binding import DescriptionError
from ualink.conformance.design import Choices, open_design
from ualink.conformance.reports.text import render
from ualink.protocol.rules import all_rules

HEAD = "from ualink.conformance.extend import case, check, define_rule\n"


def cases(folder, text):
    (folder / "mine.py").write_text(HEAD + text)
    return [str(folder / "mine.py")]


@pytest.mark.rtl
def test_own_rules_fire_in_a_case_and_in_a_check(tmp_path):
    unflagged = "if (dat_avail && data_error) ", "if (1'b0) "
    timing_out = "outside ? `SP_STS_DECODE_ERROR", "outside ? 4'd8"
    design = scratchpad(tmp_path, rtl=[unflagged, timing_out], keys=[('"decode-error"', '"cmpto"')])
    results = conform(design, tmp_path / "out", pattern="poison_raises")
    assert (results.verdict, broken(results)) == ("fail", ["SP.poison-flagged"])
    assert "Your rules" in render(results, every_rule=True)
    results = conform(design, tmp_path / "out", pattern="error_statuses")
    assert broken(results) == ["SP.never-times-out"]
    assert "SP.never-times-out" not in all_rules()


@pytest.mark.rtl
@pytest.mark.parametrize(
    ("body", "reason"),
    [
        ("1 / 0", "Your case or check raised ZeroDivisionError at mine.py, line 5"),
        ("bench.drain()", "mine.py, line 5: coroutine 'Bench.drain' was never awaited"),
        ("bench.expect('UPLI.nope', True, '', '')", "There is no rule 'UPLI.nope'"),
        (
            "bench.agents[0].config.callbacks.append(lambda b: b.channel.has_data or b.drop())",
            "stimulus broke UPLI.data-not-orphaned",
        ),
    ],
)
def test_a_faulty_case_is_no_verdict_on_the_design(body, reason, tmp_path):
    lines = "async def mine(bench):", "await bench.reset()", body, "await bench.exercise()"
    text = "@case()\n" + "\n    ".join(lines)
    results = conform(
        scratchpad(tmp_path), tmp_path / "out", pattern="mine.mine", cases=cases(tmp_path, text)
    )
    outcome = results.cases[0].outcome
    assert (outcome.status, outcome.fault, reason in outcome.reason) == (
        "error",
        "stimulus",
        True,
    ), outcome.reason


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "defines no case, check or rule"),
        ("\ndef (", r"mine\.py:3: SyntaxError"),
        ("define_rule('UPLI.mine', 'Text.')", r"mine\.py:2: .*with a prefix other than UPLI"),
        ("define_rule('A.b', 'Text.', level='must')", '"shall" or "should"'),
        ("@case()\ndef mine(bench): ...", "must be an async function"),
        ("@case(rules=['A.undefined'])\nasync def mine(bench): ...", "no rule 'A.undefined'"),
        ("@check()\ndef mine(bench): ...", r"must take \(bench, transaction\)"),
        ("@check()\nasync def mine(bench, transaction): ...", "cannot be async"),
    ],
)
def test_a_faulty_file_is_refused_before_any_build(text, message, tmp_path):
    with pytest.raises(DescriptionError, match=message):
        open_design("completer", Choices(cases=cases(tmp_path, text)))


def with_hooks(folder, text, design):
    (folder / "hooks.py").write_text(text)
    path = edited(folder, ("hooks = ", 'hooks = "hooks.py"\n# '), design=design)
    notices = []
    open_design(str(path), tell=notices.append)
    return notices


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("class Hook: ...", "defines no class Hooks"),
        (
            "class Hooks: ...",
            "(?s)needs the hook issue.*hook completion.*configure must select one",
        ),
        ("class Hooks:\n def status(self): ...", "the hook status must be async"),
        ("import no_such_module", r"hooks\.py:1: ModuleNotFoundError"),
    ],
)
def test_faulty_hooks_are_refused_before_any_build(text, message, tmp_path):
    with pytest.raises(DescriptionError, match=message):
        with_hooks(tmp_path, text, "originator")


def test_a_misspelt_hook_is_pointed_out(tmp_path):
    text = "class Hooks:\n def configure(self): ...\n async def recovery(self): ..."
    (notice,) = with_hooks(tmp_path, text, "completer")
    assert notice.endswith("no hook recovery; did you mean recover?")
