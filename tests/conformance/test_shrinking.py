"""The search itself. Real designs are shrunk in test_examples.py and in the walk-through."""

from ualink.conformance.shrinking import MAX_TRIALS, Shrinker, case_source
from ualink.conformance.simulation.job import Step


def script(count, **behaviour):
    return [Step("reset", behaviour=behaviour), *[Step("send", str(n)) for n in range(count)]]


def shrunk(steps, fails):
    def first_failing(scripts):
        for place, each in enumerate(scripts):
            trials.append(each)
            if fails({step.text for step in each}, each[0].behaviour):
                return place
        return None

    trials = []
    return Shrinker(first_failing).shrink(steps), len(trials)


def test_only_what_is_needed_is_left():
    steps = [*script(5), *script(1000, idle_chance=0.5, junk_fields=True)]
    least, trials = shrunk(
        steps, lambda sent, quirks: {"7", "400", "999"} <= sent and "junk_fields" in quirks
    )
    assert least == [
        Step("reset", behaviour={"junk_fields": True}),
        *[Step("send", n) for n in ("7", "400", "999")],
    ]
    assert trials < 80


def test_a_failure_that_the_steps_do_not_repeat_is_left_alone():
    assert shrunk(script(9), lambda *_: False) == (None, 1)


def test_the_search_is_bounded():
    least, trials = shrunk(script(1000), lambda sent, _: len(sent) > 1000)
    assert (len(least), trials) == (1001, MAX_TRIALS)


def test_withheld_credits_come_back_before_any_drain():
    steps = [Step("reset"), Step("withhold", "withhold"), Step("other", "wait")]
    assert case_source(steps, "name", "completer", "rule").splitlines()[-2:] == [
        "    bench.withhold_credits(bench.agents, 0)",
        "    await bench.drain()",
    ]
