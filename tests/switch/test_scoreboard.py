"""The Switch's scoreboard allows all that a Switch may do, also in Drop Mode, and no more."""

import pytest

from support.rule_examples.switch import (
    bursts,
    forward,
    requests_in_order,
    write_responses,
)
from support.rule_examples.switch_trace import SwitchTrace
from support.traces import (
    BYSTANDER,
    REQUESTER,
    SWITCH,
    TARGET,
    VENDOR_READ,
    VENDOR_WRITE,
    filled,
)

DATA = filled(0x5A)


def blamed(s):
    return [report.rule for report in s.judge().reports if report.party == SWITCH]


@pytest.mark.parametrize(
    "scenario",
    [
        requests_in_order({"Addr": 0x1FC}, {"Addr": 0x200}),
        requests_in_order({"VC": 0}, {"VC": 1}),
        bursts,
        write_responses,
    ],
    ids=["regions", "VCs", "multi-beat Responses", "Write Responses"],
)
def test_only_strict_mode_forbids_overtaking(scenario):
    relaxed, strict = SwitchTrace(strict=False), SwitchTrace()
    scenario(relaxed, (2, 1))
    scenario(strict, (2, 1))
    assert blamed(relaxed) == []
    assert blamed(strict)


@pytest.mark.parametrize("other", [{"station": 2}, {"port": 1}], ids=["station", "port"])
def test_different_sources_are_unordered_and_may_use_equal_tags(other):
    s = SwitchTrace(2)
    s.source().read()
    s.source(other.get("station", 0)).read(Src=BYSTANDER, PortID=other.get("port", 0))
    s.target().read(Src=BYSTANDER).read()
    assert blamed(s) == []


def test_write_responses_overtake_read_responses_even_in_strict_mode():
    s = SwitchTrace()
    forward(s)
    forward(s, VENDOR_WRITE, Tag=2)
    s.target().read_response().write_response(Tag=2)
    s.source().write_response(Tag=2).read_response()
    assert blamed(s) == []


def test_a_u_turn_with_no_latency():
    s = SwitchTrace()
    at = s.now
    s.source().write(0, 256, Dst=REQUESTER, data=DATA, at=at)
    s.target(0).write(0, 256, Dst=REQUESTER, data=DATA, at=at)
    assert blamed(s) == []


def test_pool_bits_disabled_lanes_and_the_response_source_id_may_change():
    s = SwitchTrace()
    s.target().reset().handshake().credit("Req", pool=0).grant()
    s.source().write(0, 4, data=DATA)
    s.target().write(0, 4, data=DATA & 0xFFFF_FFFF, Pool=0).write_response()
    s.source().write_response(Src=0)
    assert blamed(s) == []


def test_address_bits_1_and_0_need_not_cross():
    s = SwitchTrace()
    s.source().request(VENDOR_READ, Addr=0x107)
    s.target().request(VENDOR_READ, Addr=0x104)
    assert blamed(s) == []


@pytest.mark.parametrize("delivered", [False, True])
@pytest.mark.parametrize(("station", "port"), [(3, 0), (1, 1)])
def test_an_entry_that_names_a_missing_port_denies(station, port, delivered):
    s = SwitchTrace()
    s.route(0, TARGET, station, port)
    s.source().read()
    if delivered:
        s.target().read()
    assert blamed(s) == ["SW.denied-dropped-silently"] * delivered


def test_a_fault_in_the_core_may_poison_data_in_either_direction():
    s = SwitchTrace()
    s.tell(lambda scoreboard: setattr(scoreboard, "fault_in_core", True))
    s.source().atomic(data=1)
    s.target().atomic(data=3, beats={0: {"Error": 1}}).read_response(Data=1)
    s.source().read_response(Data=3, Error=1)
    assert blamed(s) == []


def test_a_fault_in_the_core_does_not_excuse_bad_data_that_leaves_as_good():
    s = SwitchTrace()
    s.tell(lambda scoreboard: setattr(scoreboard, "fault_in_core", True))
    forward(s)
    s.target().read_response(Data=1)
    s.source().read_response(Data=3)
    assert blamed(s) == ["UPLI.rsp-fields-preserved"]


@pytest.mark.parametrize(("dst", "lost"), [(REQUESTER, []), (TARGET, ["SW.lossless"])])
def test_drop_mode_excuses_only_the_traffic_of_its_station(dst, lost):
    s = SwitchTrace()
    s.source().read().flip("ReqTag")
    s.source(2).read(Src=BYSTANDER, Dst=dst)
    assert blamed(s) == lost


def test_a_request_that_was_dropped_is_sent_again_after_drop_mode():
    s = SwitchTrace()
    s.tell(lambda scoreboard: scoreboard.enter_drop_mode(0))
    s.source().read()
    s.tell(lambda scoreboard: scoreboard.leave_drop_mode())
    s.source().read()
    s.target().read()
    assert blamed(s) == []


@pytest.mark.parametrize(
    ("second_beat", "rules"),
    [({"Error": 1}, []), ({"ByteEn": 0}, []), ({}, ["RAS.control-protected"])],
    ids=["poisoned", "empty", "good"],
)
def test_a_data_beat_with_a_control_error_never_leaves_as_good_data(second_beat, rules):
    s = SwitchTrace()
    s.source().write(0, 128, data=DATA).flip("OrigDataError")
    s.target().write(0, 128, data=DATA, beats={1: second_beat})
    assert blamed(s) == rules


def test_drop_mode_excuses_no_wrong_data():
    s = SwitchTrace()
    s.source().write(data=DATA)
    s.tell(lambda scoreboard: scoreboard.enter_drop_mode(0))
    s.target().write(data=DATA ^ 1)
    assert blamed(s) == ["UPLI.data-preserved"]


def test_drop_mode_does_not_let_a_beat_with_bad_parity_leave_as_good_data():
    s = SwitchTrace()
    s.source().write(data=DATA).flip("OrigData")
    s.tell(lambda scoreboard: scoreboard.enter_drop_mode(0))
    s.target().write(data=DATA ^ 1)
    assert blamed(s) == ["RAS.payload-protected"]


def test_a_reset_may_lose_what_was_inside():
    s = SwitchTrace()
    s.source().read()
    s.reset()
    forward(s, Tag=2)
    assert blamed(s) == []


@pytest.mark.parametrize("scenario", [requests_in_order({}, {"VC": 1}), bursts, write_responses])
def test_ciphertext_that_overtakes_breaks_its_stream(scenario):
    kept, swapped = SwitchTrace(encrypted=True), SwitchTrace(encrypted=True)
    scenario(kept, (1, 2))
    scenario(swapped, (2, 1))
    assert blamed(kept) == []
    assert "SEC.stream-order" in kept.judge().ledgers[SWITCH].exercised
    assert blamed(swapped)[0] == "SEC.stream-order"


def test_every_lane_of_ciphertext_must_cross():
    s = SwitchTrace(encrypted=True)
    s.source().write(0, 4, data=DATA)
    s.target().write(0, 4, data=DATA & 0xFFFF_FFFF)
    assert blamed(s) == ["UPLI.data-preserved"]


def test_responses_whose_encrypted_tags_collide_are_told_apart_by_their_source():
    s = SwitchTrace(encrypted=True)
    s.target().write_response(Tag=7)
    s.target(2).write_response(Tag=7, Src=BYSTANDER).write_response(Tag=8, Src=BYSTANDER)
    s.source().write_response(Tag=7, Src=BYSTANDER).write_response(Tag=8, Src=BYSTANDER)
    s.source().write_response(Tag=7)
    assert blamed(s) == []
