"""Traffic that is unusual but legal, or legal on one fair reading, raises no alarm."""

from itertools import permutations

import pytest

from support.traces import (
    ATOMIC_NR,
    BYSTANDER,
    COMPARE_AND_SWAP,
    EVERY_LANE,
    HANDSHAKE,
    OPERANDS,
    SENDER,
    SIGNALS,
    VENDOR_ATOMIC,
    VENDOR_READ,
    VENDOR_WRITE,
    Trace,
    filled,
)
from ualink.protocol.upli.checks import Place


def assert_silent(trace):
    """Not even a warning, and nothing left open once the credits are back."""
    assert trace.refund().time_is_up().judge().reports == []


def test_all_four_handshake_signals_and_the_first_credit_come_in_one_cycle():
    t = Trace(after="reset").hold(**dict.fromkeys(HANDSHAKE, 1))
    t.now = t.last
    assert_silent(t.grant().read().read_response())


@pytest.mark.parametrize(
    ("first", "second", "early_credits"), [("Orig", "Comp", "RdRsp"), ("Comp", "Orig", "Req")]
)
def test_one_direction_connects_and_grants_before_the_other(first, second, early_credits):
    t = Trace(after="reset").hold(**{first + "ClkReq": 1}).hold(**{second + "ClkAck": 1})
    t.credit(early_credits).init_done(early_credits).idle(9)
    t.hold(**{second + "ClkReq": 1}).hold(**{first + "ClkAck": 1})
    assert_silent(t.grant(**{early_credits: None}).read().read_response())


def test_last_grant_comes_with_init_done_and_a_beat_in_its_second_cycle():
    t = Trace(after="handshake").grant(Req=None).credit("Req", vc=3)
    assert_silent(t.init_done("Req", at=t.last).read(at=t.last + 1).read_response())


def test_a_port_starts_before_the_others_are_ready():
    t = Trace(4, after="handshake").grant(Req=None).credit("Req", port=2).init_done("Req", 0b0100)
    t.read(PortID=2).read_response(PortID=2)
    for port in 0, 1, 3:
        t.credit("Req", port=port)
    assert_silent(t.init_done("Req"))


def test_a_credit_is_spent_in_the_cycle_that_returns_it():
    t = Trace(after="handshake").grant(Req=1, OrigData=1).write().write(Tag=2)
    t.credit("Req", at=t.last).credit("OrigData", at=t.last)
    assert t.write_response().write_response(Tag=2).judge().reports == []


def test_a_beat_is_refunded_in_its_own_cycle():
    t = Trace().read()
    assert t.credit("Req", at=t.last).judge().reports == []


def test_refunds_come_in_any_order_and_ignore_tdm():
    t = Trace(2).read(VC=1).read(Tag=2, VC=2).read(Tag=3, VC=1).read(PortID=1, VC=3)
    t.credit("Req", vc=2).credit("Req", port=1, vc=3, at=t.last).credit("Req", 2, vc=1)
    assert t.judge().reports == []


def test_one_burst_mixes_pool_and_vc_credits():
    t = Trace(after="handshake").credit("OrigData", 2, pool=0, vc=1).grant(OrigData=2)
    t.write(0, 256, VC=1, beats={0: {"Pool": 0}, 2: {"Pool": 0}})
    assert_silent(t.write_response(VC=1))


@pytest.mark.parametrize("channel", ["RdRsp", "WrRsp"])
def test_a_tag_is_reused_in_the_cycle_that_frees_it(channel):
    t = Trace().request(VENDOR_ATOMIC).beat(channel)
    assert_silent(t.read(at=t.last).read_response())


def test_equal_tags_from_different_sources_and_on_different_ports():
    t = Trace(2).read().write(Src=BYSTANDER).read(0, 128, PortID=1)
    assert_silent(t.write_response(Dst=BYSTANDER).read_response(2, PortID=1).read_response())


def test_equal_addresses_at_different_destinations_take_different_ports():
    t = Trace(2, Place.SOURCE).read().read(Dst=BYSTANDER, PortID=1).message(Tag=2, PortID=1)
    t.read_response().read_response(PortID=1, Src=BYSTANDER)
    assert_silent(t.write_response(Tag=2, PortID=1))


def test_bursts_of_different_ports_interleave():
    t = Trace(4)
    for step in (
        lambda **fields: t.write(0, 256, **fields),
        lambda **fields: t.read(0, 256, Tag=2, **fields),
        lambda **fields: t.read_response(4, Tag=2, **fields),
        t.write_response,
    ):
        start = t.now - t.now % 4 + 4
        for port in range(4):
            step(PortID=port, at=start + port)
    assert_silent(t)


@pytest.mark.parametrize("phases", [(1, 0, 0), (3, 2, 1), (0, 3, 3)])
def test_the_three_rotations_are_independent(phases):
    t = Trace(4)
    request, read, write = (40 + phase for phase in phases)
    t.read(PortID=2, at=request).write(PortID=0, at=request + 2).write(PortID=1, at=request + 103)
    t.read_response(PortID=2, at=read + 200).write_response(at=write + 200)
    assert_silent(t.write_response(PortID=1, at=write + 201))


def test_reads_are_issued_during_a_burst():
    t = Trace().write(0, 256)
    start = t.last - 3
    t.read(Tag=2, VC=1, at=start + 1).request(VENDOR_READ, Tag=3, at=start + 3)
    assert_silent(t.read_response(Tag=3).write_response().read_response(Tag=2, VC=1))


def test_a_write_is_acknowledged_with_its_last_beat_or_refused_before_it():
    t = Trace().write(0, 256)
    t.write_response(at=t.last).write(0, 256)
    assert_silent(t.write_response(Status=3, at=t.last - 2))


@pytest.mark.parametrize("offsets", list(permutations(range(3))))
def test_single_beats_are_shuffled_with_gaps_and_other_responses_between(offsets):
    t = Trace().read(32, 128).read(0, 128, Tag=2)
    t.single_beats(*offsets, beats={1: {"late": 3}, 2: {"late": 1}})
    assert_silent(t.read_response(2, Tag=2, at=t.last - 5))


@pytest.mark.parametrize("attr", [0x00, 0x05, 0xA0, 0x18])
def test_read_enables_never_change_the_beat_count(attr):
    assert_silent(Trace().read(60, 8, Attr=attr).read_response(2))


def test_a_write_with_no_enables_and_junk_in_every_lane():
    assert_silent(Trace().write(4, 252, data=filled(0xA5), enables=0, Attr=0xFF).write_response())


@pytest.mark.parametrize("table", [OPERANDS, {}], ids=["table", "no table"])
@pytest.mark.parametrize("addr", [0, 32, 192, 224])
def test_two_operand_atomics_at_any_multiple_of_32(addr, table):
    t = Trace(atomic_operands=table)
    t.atomic(addr, 64, 8, COMPARE_AND_SWAP, enables=0xFF00_0000_FF00)
    other_half = filled(0x5A) >> 256 << 256 - 8 * (addr & 32)
    assert_silent(t.read_response(Data=other_half | 0x1234 << 64 + 8 * (addr & 32)))


@pytest.mark.parametrize(("element", "enables"), [(1, 0b1010), (2, 0b1100), (4, 0)])
def test_enables_pick_the_elements_of_a_doubleword(element, enables):
    assert_silent(Trace().atomic(0, 4, element, cmd=ATOMIC_NR, enables=enables).write_response())


def test_vendor_commands_are_opaque():
    junk = {"Addr": 0xFF, "Len": 63, "Attr": 0xFF, "MetaData": 0x77, "ASI": 3, "NumBeats": 2}
    t = Trace().request(VENDOR_READ, **junk).read_response(4, Status=15)
    t.request(VENDOR_READ, **junk).single_beats(3, 1, Status=7)
    t.request(VENDOR_WRITE, enables=EVERY_LANE, **junk).write_response(Status=14)
    t.request(VENDOR_ATOMIC, enables=5, **junk).write_response()
    assert_silent(t.request(VENDOR_ATOMIC, **junk).read_response(2))


def test_messages_are_held_only_to_what_the_table_gives():
    t = Trace().message(0xF0, NumBeats=3, data=1, Addr=0xFF).read_response(3, Status=9)
    t.message(0xFF).write_response(Status=1)
    t.message(2, Len=63, beats={0: {"ByteEn": 0}}).read_response(2, Data=1)
    assert_silent(t.message(0).write_response(Status=3))


def test_idle_fields_hold_anything():
    exact = ("Vld", "VldParity", "AuthTag", "InitDone", "ClkReq", "ClkAck")
    junk = {name: 2**pin.bits - 1 for name, (_, pin) in SIGNALS.items() if not name.endswith(exact)}
    assert_silent(Trace().drive(**junk).read().drive(**junk).read_response())


def test_authentication_tags_are_free_when_authenticating():
    t = Trace(authenticating=True).read(AuthTag=1).read_response(AuthTag=2)
    assert_silent(t.write(AuthTag=3).write_response(AuthTag=4))


def test_isolate_has_any_fields_may_repeat_and_excuses_a_cut_burst():
    t = Trace(2, Place.SOURCE).read(0x100, Tag=2).write(0, 256, beats={2: None, 3: None})
    t.write_response(Status=15, PortID=1, Tag=0x7FF, Src=1, Dst=2, VC=3, AuthTag=9, at=t.last - 1)
    assert_silent(t.write_response(Status=15))


def test_reset_comes_in_mid_burst_and_everything_starts_afresh():
    t = Trace(2, Place.SOURCE).read(0, 128).read_response(2, beats={1: None})
    t.write(0, 128, Tag=2, beats={1: None}, at=t.last).reset(3)
    t.drive(t.last - 2, **{channel + "Vld": 1 for channel in SENDER}).handshake().grant()
    even = t.now + t.now % 2
    assert_silent(t.read(PortID=1, at=even).read_response(PortID=1, at=even + 2))
