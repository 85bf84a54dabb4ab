"""The memory scoreboard accepts every order of execution that the specification allows."""

import pytest

from support.traces import ATOMIC_NR, COMPLETER, UNMAPPED, Trace, filled

OLD, NEW, NEWER, STRANGE = (filled(byte) for byte in (0x11, 0x22, 0x33, 0x44))
STALE = ["UPLI.read-returns-latest"]


def holding_old(ports=1):
    return Trace(ports, memory=True).write(0, 256, data=OLD).write_response()


def verdicts(value):
    """A value that nobody wrote is the control: it shows that the read is judged at all."""
    return STALE if value == STRANGE else []


@pytest.mark.parametrize("value", [NEW, NEWER, NEW >> 256 | NEWER >> 256 << 256, OLD])
def test_overlapping_writes_take_effect_in_either_order_and_in_pieces(value):
    t = holding_old().write(data=NEW).write(data=NEWER, Tag=2)
    t.write_response().write_response(Tag=2).read().read_response(Data=value)
    assert t.judge().rules == (STALE if value == OLD else [])


@pytest.mark.parametrize("value", [OLD, NEW, NEWER, STRANGE])
def test_a_slow_read_sees_any_write_that_was_open_with_it(value):
    t = holding_old().read(Tag=2).write(data=NEW).write_response()
    t.write(data=NEWER).write_response().read_response(Tag=2, Data=value)
    assert t.judge().rules == verdicts(value)


@pytest.mark.parametrize("value", [OLD, NEW, STRANGE])
def test_a_read_sees_part_of_a_burst_that_is_still_arriving(value):
    t = holding_old().write(0, 256, data=NEW)
    start = t.last - 3
    t.read(Tag=2, at=start + 1).read_response(Tag=2, Data=value, at=start + 2)
    assert t.judge().rules == verdicts(value)


def test_a_read_cannot_see_a_beat_that_has_yet_to_arrive():
    t = holding_old().write(0, 256, data=NEW)
    start = t.last - 3
    t.read(192, Tag=2, at=start + 1).read_response(Tag=2, Data=NEW, at=start + 2)
    assert t.judge().rules == STALE


def test_a_poisoned_beat_of_a_burst_that_is_still_arriving_is_not_good_data():
    t = holding_old().write(0, 256, data=NEW, beats={0: {"Error": 1}})
    start = t.last - 3
    t.read(Tag=2, at=start + 1).read_response(Tag=2, Data=NEW, at=start + 2)
    assert [report.party for report in t.judge().reports] == [COMPLETER]


def test_lanes_that_a_read_does_not_select_hold_anything():
    t = holding_old().read(4, 8, Attr=0x18)
    assert t.read_response(Data=STRANGE ^ 0x5555 << 56).judge().rules == []


def test_memory_is_unknown_at_first_and_after_a_reset():
    t = Trace(memory=True).read().read_response(Data=STRANGE).write(data=OLD).write_response()
    assert t.reset().handshake().grant().read().read_response(Data=NEW).judge().rules == []


@pytest.mark.parametrize("early", [0, 2])
@pytest.mark.parametrize("value", [OLD, NEW, STRANGE])
def test_a_write_that_failed_may_have_happened_or_not(value, early):
    t = holding_old().write(0, 256, data=NEW, beats={1: {"Error": 1}})
    t.write_response(Status=2, at=t.last - early).read().read_response(Data=value)
    assert t.judge().rules == verdicts(value)


@pytest.mark.parametrize(("addr", "wrong"), [(UNMAPPED, False), (0, True)])
def test_the_status_of_a_write_refused_in_mid_burst_is_judged(addr, wrong):
    t = Trace(memory=True).write(addr, 256)
    t.write_response(Status=3, at=t.last - 2)
    assert t.judge().rules == ["UPLI.rsp-status-reflects-outcome"] * wrong


def test_an_early_acknowledge_is_not_blamed_on_the_read_that_follows():
    t = holding_old().write(0, 256, data=NEW)
    t.write_response(at=t.last - 2).read().read_response(Data=NEW)
    assert t.judge().rules == ["UPLI.wrrsp-after-all-data"]


@pytest.mark.parametrize(("first", "second"), [(0, 1), (2, 0)])
def test_overlapping_atomics_take_effect_in_either_order(first, second):
    old = 0x1111_1111
    t = holding_old().atomic(data=1).atomic(data=2, Tag=2).read_response(Data=old + first)
    t.read_response(Tag=2, Data=old + second).read(0, 4).read_response(Data=old + 3)
    assert t.judge().rules == []


def test_without_a_table_an_atomic_leaves_its_block_unknown():
    t = holding_old().atomic(cmd=ATOMIC_NR, op=31).write_response()
    t.read().read_response(Data=STRANGE).read(64).read_response(Data=STRANGE)
    assert t.judge(atomics=None).rules == STALE


@pytest.mark.parametrize("reaction", [{"Data": OLD}, {"Data": NEW, "Error": 1}, {"Status": 2}])
def test_a_poisoned_write_is_dropped_or_kept_as_poison(reaction):
    t = holding_old().write(data=NEW, beats={0: {"Error": 1}}).write_response()
    assert t.read().read_response(**reaction).judge().rules == []
