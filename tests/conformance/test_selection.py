import pytest

from ualink.conformance.design import open_design
from ualink.conformance.selection import Selection
from ualink.protocol import UalinkError


@pytest.fixture(scope="module")
def completer():
    return open_design("completer")


@pytest.mark.parametrize(
    ("selection", "expected"),
    [
        (Selection(["PLAIN_traffic"]), ["plain_traffic"]),
        (Selection(["refunds_in*"]), ["refunds_in_batches", "refunds_in_any_cycle"]),
        (
            Selection(["tag_bit", "every_vc"]),
            [
                "pool_credits_on_every_vc",
                "response_echoes_every_tag_bit",
                "response_echoes_every_vc",
            ],
        ),
        (Selection(rules=["upli.atomic-indivisible"]), ["atomics_compete"]),
        (
            Selection(rules=["UPLI.credit-init-done-[gl]"]),
            ["glitch_on_init_done", "init_done_falls_later"],
        ),
        (
            Selection(rules=["UPLI.parity-valid"]),
            ["plain_traffic", "awkward_traffic", "long_idles_and_slow_refunds"],
        ),
        (
            Selection(["init"], sections=["2"]),
            ["glitch_on_init_done", "init_done_falls_later", "reads_wait_for_init_done"],
        ),
        (Selection(["handshake"], sections=["4.1"]), []),
        (Selection(["handshake"], sections=["4.3."]), ["handshake_in_every_order"]),
    ],
)
def test_cases_chosen(completer, selection, expected):
    assert [case.name for case in selection.cases_for(completer)] == expected


@pytest.mark.parametrize(
    ("selection", "why"),
    [
        (Selection(["watchdog_expires"]), "is for a design of role originator"),
        (Selection(rules=["SW.u-turn"]), "judged on a design of role switch-core"),
        (Selection(sections=["6"]), "judged on a design of role dl or station"),
    ],
)
def test_why_none_is(completer, selection, why):
    assert selection.cases_for(completer) == []
    with pytest.raises(UalinkError, match=why):
        selection.cases_by_design([completer])


@pytest.mark.parametrize(
    ("selection", "why"),
    [
        (Selection(["plain", "batchs"]), "no case matches 'batchs'; did you mean batches"),
        (Selection(["plain", "refunds_in_batchs"]), "did you mean refunds_in_batches"),
        (Selection(["plain", "watchdog_expires"]), "is for a design of role originator"),
        (Selection(rules=["CONN.", "SW.u-turn"]), "--rule SW.u-turn: no case judges"),
        (Selection(rules=["CONN."], sections=["6"]), "--section 6: no case judges"),
        (Selection(["handshake", "tag_bit"], sections=["4.3"]), "-k tag_bit: .* none of its"),
        (Selection(["compete"], ["UPLI.atomic-indivisible", "CONN."]), "--rule CONN.: -k leaves"),
    ],
)
def test_a_selector_that_chooses_nothing_is_refused_beside_one_that_does(completer, selection, why):
    assert selection.cases_for(completer)
    with pytest.raises(UalinkError, match=why):
        selection.cases_by_design([completer])


def test_a_pattern_need_fit_only_one_of_the_designs(completer):
    designs = completer, open_design("originator")
    cases = Selection(["atomics_compete", "watchdog_expires"]).cases_by_design(designs)
    assert [[case.name for case in cases[each]] for each in designs] == [
        ["atomics_compete"],
        ["watchdog_expires"],
    ]


@pytest.mark.parametrize(
    ("selection", "message"),
    [
        (Selection(rules=["SW.uturn"]), "did you mean SW.u-turn"),
        (Selection(sections=["2.77"]), "no rule cites section 2.77; did you mean 2.7.7"),
    ],
)
def test_refusals(completer, selection, message):
    with pytest.raises(UalinkError, match=message):
        selection.cases_for(completer)
