"""Signal names, widths, codecs and parity."""

from random import Random

import pytest

from support.traces import COVERED_BY, pins, with_parity
from ualink.protocol.errors import UsageError
from ualink.protocol.upli import ORIG_DATA, PINS, RD_RSP, REQ, WR_RSP, Request, Side, WrRspBeat
from ualink.protocol.upli.lanes import bits_of, data_parity, lanes_named, zero_lanes
from ualink.protocol.upli.signals import (
    CREDIT_WORD,
    credit_return,
    returned_credits,
    with_credit_parity,
)

CHANNELS = [REQ, ORIG_DATA, RD_RSP, WR_RSP]

# Typed from Tables 2-2, 2-8, 2-11 and 2-14, and from 4.3.
ORIGINATOR_DRIVES = """
    OrigClkReq 1  OrigClkAck 1
    ReqVld 1  ReqPortID 2  ReqASI 2  ReqAuthTag 64  ReqSrcPhysAccID 10  ReqDstPhysAccID 10
    ReqTag 11  ReqNumBeats 2  ReqAddr 57  ReqCmd 6  ReqLen 6  ReqAttr 8  ReqMetaData 8  ReqVC 2
    ReqPool 1  ReqVldParity 1  ReqAddrParity 1  ReqParity 1
    OrigDataVld 1  OrigDataPortID 2  OrigData 512  OrigDataByteEn 64  OrigDataOffset 2
    OrigDataLast 1  OrigDataError 1  OrigDataVC 2  OrigDataPool 1  OrigDataVldParity 1
    OrigDataParity 8  OrigDataByteEnParity 1  OrigDataFieldsParity 1
"""
COMPLETER_DRIVES = """
    CompClkReq 1  CompClkAck 1
    RdRspVld 1  RdRspPortID 2  RdRspAuthTag 64  RdRspSrcPhysAccID 10  RdRspDstPhysAccID 10
    RdRspTag 11  RdRspNumBeats 2  RdRspData 512  RdRspStatus 4  RdRspOffset 2  RdRspLast 1
    RdRspDataError 1  RdRspVC 2  RdRspPool 1  RdRspVldParity 1  RdRspDataParity 8  RdRspParity 1
    WrRspVld 1  WrRspPortID 2  WrRspAuthTag 64  WrRspSrcPhysAccID 10  WrRspDstPhysAccID 10
    WrRspTag 11  WrRspStatus 4  WrRspVC 2  WrRspPool 1  WrRspVldParity 1  WrRspParity 1
"""
RECEIVER_DRIVES = """
    *CreditInitDone 4  *CreditVld 4  *CreditPool 4  *CreditVldParity 1  *CreditParity 1
    *CreditPort0VC 2  *CreditPort1VC 2  *CreditPort2VC 2  *CreditPort3VC 2
    *CreditPort0Num 2  *CreditPort1Num 2  *CreditPort2Num 2  *CreditPort3Num 2
"""


@pytest.mark.parametrize(
    ("side", "table", "receives"),
    [
        (Side.ORIGINATOR, ORIGINATOR_DRIVES, ["RdRsp", "WrRsp"]),
        (Side.COMPLETER, COMPLETER_DRIVES, ["Req", "OrigData"]),
    ],
    ids=["Originator", "Completer"],
)
def test_names_and_widths_are_those_of_the_tables(side, table, receives):
    words = (table + "".join(RECEIVER_DRIVES.replace("*", name) for name in receives)).split()
    widths = dict(zip(words[::2], map(int, words[1::2]), strict=True))
    assert {name: pin.bits for name, pin in PINS[side].fields.items()} == widths
    assert PINS[side].bits == sum(widths.values())


@pytest.mark.parametrize("channel", CHANNELS, ids=str)
def test_fast_codecs_agree_with_the_readable_one_and_with_a_bit_count(channel):
    random, layout = Random(1), channel.layout
    for _ in range(30):
        word = random.getrandbits(layout.bits)
        values, beat = layout.unpack(word), channel.decode(word)
        assert layout.pack(**values) == word
        carried = {name: value for name, value in values.items() if hasattr(beat, name)}
        assert carried == {name: getattr(beat, name) for name in carried}
        wires = {layout.fields[name].spec_name: value for name, value in carried.items()}
        assert sum(pins(with_parity(wires | {channel.name + "Vld": 1}))) == (
            channel.encode(beat) << channel.lsb
        )


@pytest.mark.parametrize("channel", CHANNELS, ids=str)
def test_each_flipped_bit_is_a_control_error_a_data_error_or_uncovered(channel):
    good = channel.encode(channel.decode(Random(2).getrandbits(channel.layout.bits)))
    covered = " ".join(f"{bit} {names}" for bit, names in COVERED_BY[channel.name].items()).split()
    data = {"OrigData", "OrigDataParity", "RdRspData", "RdRspDataParity"}
    data |= {"OrigDataByteEn", "OrigDataByteEnParity"}
    control = {channel.name + name for name in [*covered, "VldParity"]} - data
    assert channel.parity_errors(good) == (False, False)
    for field in channel.layout.fields.values():
        for bit in range(field.lsb, field.lsb + field.bits):
            expected = field.spec_name in control, field.spec_name in data
            assert channel.parity_errors(good ^ 1 << bit) == expected, field.spec_name


@pytest.mark.parametrize("channel", CHANNELS, ids=str)
def test_credit_words_lie_on_their_named_pins(channel):
    word = credit_return(1, 1, 2, 4) | credit_return(3, 0, 1, 1) | credit_return(0, 0, 0, 2)
    wires = {"Vld": 0b1011, "Pool": 0b10, "Port1VC": 2, "Port1Num": 3, "Port3VC": 1, "Port0Num": 1}
    named = with_parity({f"{channel.name}Credit{name}": value for name, value in wires.items()})
    assert sum(pins(named)) == with_credit_parity(word) << channel.credit_lsb
    word = sum(pins(named)) >> channel.credit_lsb & CREDIT_WORD
    assert [returned_credits(word, port) for port in (1, 3)] == [(1, 2, 4), (0, 1, 1)]


def test_lane_helpers():
    assert [data_parity(1 << bit) for bit in range(512)] == [1 << bit // 64 for bit in range(512)]
    assert bits_of(1 << 63 | 0b101) == 0xFF << 504 | 0xFF00FF
    assert zero_lanes(1 << 511 | 0x100) == 2**63 - 1 - 0b10


@pytest.mark.parametrize(
    ("encode", "message"),
    [
        (lambda: REQ.encode(Request(3, tag=0x800, port=0)), "ReqTag has 11 bits"),
        (lambda: WR_RSP.encode(WrRspBeat(0, 0, -1, 0, 0, 0)), "WrRspDstPhysAccID has 10 bits"),
        (lambda: REQ.layout.pack(addr=1 << 57), "ReqAddr has 57 bits"),
        (lambda: REQ.layout.pack(status=0), "no field 'status'"),
    ],
)
def test_a_value_that_does_not_fit_is_refused(encode, message):
    with pytest.raises(UsageError, match=message):
        encode()


@pytest.mark.parametrize(
    ("lanes", "text"),
    [(1 << 56, "lane 56"), (0xF | 1 << 63, "lanes 0-3, 63"), ((1 << 64) - 1, "lanes 0-63")],
)
def test_lanes_are_named_by_number(lanes, text):
    assert lanes_named(lanes) == text
