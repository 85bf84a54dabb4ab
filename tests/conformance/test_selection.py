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
    assert why in selection.why_nothing([completer])


@pytest.mark.parametrize(
    ("selection", "message"),
    [
        (Selection(rules=["SW.uturn"]), "did you mean SW.u-turn"),
        (Selection(sections=["2.77"]), "no rule cites"),
    ],
)
def test_refusals(completer, selection, message):
    with pytest.raises(UalinkError, match=message):
        selection.cases_for(completer)
