"""What a TL's scoreboard asks of ciphertext, and what it then lets pass."""

from dataclasses import replace

import pytest

from support.rule_examples.tl_trace import (
    ELSEWHERE,
    IN,
    OUT,
    TL,
    TlTrace,
    answer,
    plainly,
    read,
    write,
)
from ualink.protocol.upli import Payload
from ualink.protocol.upli.lanes import bits_of

BOTH_WAYS = pytest.mark.parametrize("ids", [OUT, IN], ids=["outbound", "inbound"])


def blamed(ids, entering, leaving, **options):
    trace = TlTrace(**options)
    if ids is OUT:
        trace.is_given(*entering).sends(*[half for each in leaving for half in plainly(each)])
    else:
        trace.receives(*[half for each in entering for half in plainly(each)]).delivers(*leaving)
    return [report.rule for report in trace.judge().reports if report.party == TL]


@BOTH_WAYS
def test_equal_tags_and_responses_to_nothing_are_no_fault(ids):
    stray = replace(answer(read(), 1), **ids | {"tag": 9})
    transfers = [read(ids=ids), read(ids=ids), stray, stray]
    assert blamed(ids, transfers, transfers, encrypted=True) == []


@BOTH_WAYS
def test_disabled_lanes_must_cross_only_if_the_enables_are_ciphertext(ids):
    given = write(ids=ids)
    cleared = [Payload(data & bits_of(enables), enables) for data, enables, _ in given.data]
    crossing = ids, [given], [replace(given, data=cleared)]
    assert blamed(*crossing) == []
    assert set(blamed(*crossing, encrypted=True)) == {"TL.data-beat-order"}


@BOTH_WAYS
@pytest.mark.parametrize(
    ("change", "rules"), [({}, ["SEC.stream-order"]), ({"dst": ELSEWHERE}, [])]
)
def test_a_stream_spans_the_vcs_of_one_pair_of_ids(ids, change, rules):
    first, second = read(ids=ids), read(ids=ids | change, vc=1)
    assert blamed(ids, [first, second], [second, first], strict=False) == []
    assert blamed(ids, [first, second], [second, first], strict=False, encrypted=True) == rules
