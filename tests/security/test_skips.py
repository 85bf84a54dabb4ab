"""On an encrypted interface the checkers skip what would read ciphertext, and no more."""

from dataclasses import replace

import pytest

from support.traces import EVERY_LANE, MESSAGE, WRITE, WRITE_FULL, Trace
from ualink.protocol.findings import Ledger
from ualink.protocol.tl import Device, ResponsePart, StreamConfig
from ualink.protocol.tl.checks import LinkChecker
from ualink.protocol.tl.fields import why_not_compressible
from ualink.protocol.tl.models import LinkEnd
from ualink.protocol.upli import Request

CIPHERTEXT = {
    "UPLI.req-no-256b-crossing": lambda t: t.read(0xF4, 64),
    "UPLI.req-write-numbeats": lambda t: t.request(WRITE, Addr=0x24, Len=15),
    "UPLI.writefull-aligned": lambda t: t.request(WRITE_FULL, Addr=4, Len=15, enables=EVERY_LANE),
    "UPLI.write-enables-in-range": lambda t: t.write(0, 4, enables=0xF0F0),
    "UPLI.atomic-single-addr-aligned": lambda t: t.atomic(4, 8, element=8, enables=0x5A5A),
    "UPLI.msg-standard-reserved-zero": lambda t: t.message(1, Addr=0x1234, data=99),
    "UPLI.req-tag-unique": lambda t: t.read(Tag=7).read(Tag=7),
    "UPLI.wrrsp-matches-open-request": lambda t: t.write(Tag=7).write_response(Tag=8),
    "UPLI.rdrsp-matches-open-request": lambda t: t.read(0, 128, Tag=7).read_response(2, Tag=8),
}
IN_THE_CLEAR = {
    "UPLI.req-addr-dword-aligned": lambda t: t.read(Addr=1),
    "UPLI.req-read-numbeats-zero": lambda t: t.read(NumBeats=1),
    "UPLI.writefull-length": lambda t: t.request(WRITE_FULL, Len=3, enables=EVERY_LANE),
    "UPLI.writefull-all-enables": lambda t: t.request(WRITE_FULL, Len=15, enables=1),
    "UPLI.msg-type-legal": lambda t: t.request(MESSAGE, MetaData=9),
    "UPLI.rdrsp-multi-offset-ascending": lambda t: t.read_response(3, beats={1: {"Offset": 2}}),
}


def rules_broken(steps, encrypted):
    return steps(Trace(encrypted=encrypted)).judge().rules


@pytest.mark.parametrize("rule_id", CIPHERTEXT)
def test_ciphertext_passes_only_where_it_is_declared(rule_id):
    assert rule_id in rules_broken(CIPHERTEXT[rule_id], encrypted=False)
    assert rules_broken(CIPHERTEXT[rule_id], encrypted=True) == []


@pytest.mark.parametrize("rule_id", IN_THE_CLEAR)
def test_a_fault_in_a_clear_field_is_still_caught(rule_id):
    assert rule_id in rules_broken(IN_THE_CLEAR[rule_id], encrypted=True)


def broken_on_a_link(request, answer=None, *, encrypted):
    """The two ends take all for ciphertext, whatever the checker is told."""
    config, ledger = StreamConfig(encrypted=True), Ledger()
    ends = {each.sender: LinkEnd(each) for each in (config, config.reverse)}
    checker = LinkChecker(replace(config, encrypted=encrypted), dict.fromkeys(Device, ledger))
    ends[Device.ACCELERATOR].submit(request)
    for _ in range(40):
        for sender, end in ends.items():
            if flit := end.transmit():
                checker.observe(sender, flit)
                ends[sender.peer].receive(flit)
        if answer and ends[Device.SWITCH].take_request():
            ends[Device.SWITCH].submit(answer)
    return [each.rule for each in ledger.violations]


A_WRITE = Request.write(0, bytes(64), src=1, dst=2, tag=7)


@pytest.mark.parametrize(
    ("rule_id", "traffic"),
    [
        ("TL.ureq-numbeats", [replace(A_WRITE, addr=0x24)]),
        ("TL.rsp-dst-is-requester", [A_WRITE, ResponsePart(src=2, dst=1, tag=8)]),
    ],
)
def test_ciphertext_passes_on_a_link_only_where_it_is_declared(rule_id, traffic):
    assert broken_on_a_link(*traffic, encrypted=False) == [rule_id]
    assert broken_on_a_link(*traffic, encrypted=True) == []


def test_a_fault_in_a_clear_field_is_still_caught_on_a_link():
    read = replace(Request.read(0, 4, tag=7), num_beats=1)
    assert broken_on_a_link(read, encrypted=True) == ["TL.ureq-numbeats"]


def test_a_write_whose_encrypted_address_only_looks_aligned_cannot_be_compressed():
    assert why_not_compressible(A_WRITE) is None
    sealed = replace(Request.write(0x20, bytes(64)), addr=0x1240)
    assert why_not_compressible(sealed) == ("TL.creq-aligned", "ReqNumBeats 1 for ReqLen 15")
