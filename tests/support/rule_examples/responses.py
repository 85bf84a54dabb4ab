"""Responses (2.7.5, 2.7.6, 2.7.8). The Completer is at fault in all of them."""

from support.rule_examples.example import Examples
from support.traces import (
    ATOMIC_NR,
    ATOMIC_R,
    BYSTANDER,
    COMPARE_AND_SWAP,
    COMPLETER,
    OPERANDS,
    READ,
    REQUESTER,
    TARGET,
    VENDOR_READ,
    VENDOR_WRITE,
    WRITE,
    WRITE_FULL,
)
from ualink.protocol.upli.checks import Place

EXAMPLES = Examples()


def add(name, scenario, legal, broken, **options):
    EXAMPLES.add("UPLI." + name, COMPLETER, scenario, legal, broken, **options)


def _on_either_channel(channel, cmd):
    name = channel.lower()

    def answered(field, **request):
        return lambda t, x: t.request(cmd, **request).beat(channel, **request | {field: x})

    def answered_again(t, again):
        t.request(cmd).beat(channel)
        for other in again:
            t.beat(other)

    def answered_early(t, later):
        t.idle(2).request(cmd).beat(channel, t.last + later)

    def unanswered(t, answers):
        t.request(cmd).request(cmd, Tag=2)
        for tag in answers:
            t.beat(channel, Tag=tag)
        t.refund().time_is_up()

    add(f"{name}-matches-open-request", answered("Tag", Tag=0x401), 0x401, 0x001)
    add(f"{name}-matches-open-request", answered_early, 1, 0)
    add(f"{name}-dst-is-requester", answered("Dst"), REQUESTER, TARGET)
    add(f"{name}-src-true-or-zero", answered("Src"), TARGET, BYSTANDER)
    add(f"{name}-src-true-or-zero", answered("Src"), 0, REQUESTER)
    add(f"{name}-vc-matches-request", answered("VC", VC=3), 3, 1)
    for legal, reserved in (0, 1), (2, 4), (3, 5), (6, 7), (8, 9), (8, 14):
        add(f"{name}-status-legal", answered("Status"), legal, reserved)
    add("rsp-same-port-as-request", answered("PortID", PortID=1), 1, 0, ports=2)
    add("rsp-only-once", answered_again, [], ["RdRsp"])
    add("rsp-only-once", answered_again, [], ["WrRsp"])
    add("rsp-for-every-request", unanswered, [2, 1], [2])


_on_either_channel("RdRsp", READ)
_on_either_channel("WrRsp", WRITE)


def _answered_on(cmd, **fields):
    return lambda t, channel: t.request(cmd, Len=15, **fields).beat(channel)


for _cmd in READ, ATOMIC_R:
    add("rsp-read-channel", _answered_on(_cmd), "RdRsp", "WrRsp")
for _cmd in WRITE, WRITE_FULL, ATOMIC_NR:
    add("rsp-write-channel", _answered_on(_cmd), "WrRsp", "RdRsp")
for _cmd in 0x08, 0x0F:
    add("vendor-read-response-channel", _answered_on(_cmd), "RdRsp", "WrRsp")
for _cmd in 0x2C, 0x2F:
    add("vendor-write-response-channel", _answered_on(_cmd), "WrRsp", "RdRsp")
for _kind in 0, 1, 3:
    add("msg-response-channel", _answered_on(0x2A, MetaData=_kind), "WrRsp", "RdRsp")
add("msg-response-channel", _answered_on(0x2A, MetaData=2), "RdRsp", "WrRsp")
for _status in 3, 6:
    add("msg-no-address-errors", lambda t, x: t.message(2).read_response(Status=x), 2, _status)

add("wrrsp-after-all-data", lambda t, x: t.write(0, 192).write_response(at=t.last + x), 1, -1)
add("rdrsp-status-legal", lambda t, x: t.read().read_response(Status=x), 8, 15)
add(
    "vendor-status-not-isolate",
    lambda t, x: t.request(VENDOR_WRITE).write_response(Status=x),
    14,
    15,
)
for _place in Place.SWITCH, Place.DESTINATION:
    add(
        "isolate-only-from-accelerator-tl",
        lambda t, x: t.write().write_response(Status=x),
        8,
        15,
        place=_place,
    )
EXAMPLES.add(
    "RAS.isolate-uses-credit",
    COMPLETER,
    lambda t, x: t.write_response(Status=15, Pool=x),
    1,
    0,
    also=["UPLI.credit-not-exceeded"],
    place=Place.SOURCE,
)


def _multi(number, name):
    """Three beats in multi-beat mode, one of which has its own value of a field."""
    return lambda t, x: t.read(0, 192).read_response(3, beats={number: {name: x}})


def _single(number, name):
    return lambda t, x: t.read(0, 192).single_beats(2, 0, 1, beats={number: {name: x}})


def _interrupted(t, later):
    t.read(0, 128).read(Tag=2).read_response(2, beats={1: {"late": 1 - later}})
    t.read_response(Tag=2, at=t.last + 2 * later - 1)


def _failed_early(t, beats):
    t.read(0, 128).read_response(2, Status=3, beats=beats)


def _vendor_burst(t, num_beats):
    t.request(VENDOR_READ).read_response(3, beats={1: {"NumBeats": num_beats}})


add("rdrsp-status-constant", _multi(2, "Status"), 0, 2)
add("rdrsp-status-constant", _single(1, "Status"), 0, 2)
add("rdrsp-vc-matches-request", _multi(2, "VC"), 0, 1)
add("rdrsp-each-offset-once", _single(1, "Offset"), 0, 2)
add("rdrsp-each-offset-once", _single(0, "Offset"), 2, 3)
add("rdrsp-each-offset-once", lambda t, x: t.read(60, 8).single_beats(*x), (1, 0), (0,))
add("rdrsp-each-offset-once", lambda t, x: t.read(128, 4).single_beats(x), 0, 2)
add("rdrsp-error-full-length", _failed_early, {}, {0: {"Last": 1}, 1: None})
add("rdrsp-error-full-length", lambda t, x: t.read(0, 128).single_beats(*x, Status=2), (0, 1), (0,))
add("rdrsp-last-on-final", _multi(2, "Last"), 1, 0)
add("rdrsp-last-on-final", _multi(1, "Last"), 0, 1)
add("rdrsp-last-on-final", _single(2, "Last"), 1, 0)
add("rdrsp-multi-numbeats", _multi(0, "NumBeats"), 2, 3)
add("rdrsp-multi-numbeats", _multi(1, "NumBeats"), 2, 1)
add("rdrsp-multi-numbeats", _vendor_burst, 2, 3)
add("rdrsp-multi-contiguous", _multi(2, "late"), 0, 1)
add("rdrsp-multi-contiguous", _multi(1, "late"), 0, 2, ports=2)
add("rdrsp-multi-contiguous", _interrupted, 1, 0)
add("rdrsp-multi-offset-ascending", _multi(0, "Offset"), 0, 1)
add("rdrsp-multi-offset-ascending", _multi(1, "Offset"), 1, 2)
add("rdrsp-single-numbeats-zero", _single(1, "NumBeats"), 0, 2)
add("rdrsp-single-numbeats-zero", _multi(2, "NumBeats"), 2, 0)


def _second_element_disabled(t, value):
    t.atomic(0, 8, enables=0x0F).read_response(Data=value << 32 | 0x1234)


def _upper_half_disabled(t, value):
    t.atomic(32, 64, op=COMPARE_AND_SWAP, enables=0).read_response(Data=value << 256)


for _wrong in {"Offset": 1}, {"NumBeats": 1}, {"Last": 0}:
    add("atomic-return-one-beat", lambda t, x: t.atomic(64).read_response(**x), {}, _wrong)
add("atomic-disabled-return-blank", _second_element_disabled, 0, 0x100)
add("atomic-disabled-return-blank", _second_element_disabled, 0xFFFF_FFFF, 0xFFFF)
add("atomic-disabled-return-blank", _upper_half_disabled, 0, 1, atomic_operands=OPERANDS)
