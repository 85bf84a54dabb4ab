"""Whether one Request is well formed, whatever came before it (2.7.4, 2.8)."""

from collections.abc import Iterator

from ualink.protocol.findings import Judge
from ualink.protocol.reduction.checks import check_command, check_latest_beat
from ualink.protocol.upli.atomics import element_lanes
from ualink.protocol.upli.checks.config import InterfaceConfig, Place
from ualink.protocol.upli.encodings import (
    ATOMICS,
    BEAT_BYTES,
    LEGAL_COMMANDS,
    MEMORY_COMMANDS,
    MESSAGE,
    READ,
    REGION_BYTES,
    STANDARD_MESSAGES,
    VENDOR_MESSAGES,
    WRITE,
    WRITE_FULL,
)
from ualink.protocol.upli.lanes import ALL_LANES
from ualink.protocol.upli.transactions import Request

_Condition = tuple[str, bool, str, str]
"""Rule, whether it holds, expected and actual."""


def check_header(request: Request, config: InterfaceConfig, judge: Judge) -> None:
    check, cmd = judge.check, request.cmd
    if fail := check("UPLI.req-cmd-legal", cmd in LEGAL_COMMANDS):
        fail("a command of Table 2-6", f"ReqCmd {cmd:#04x}, which is reserved")
    if not config.authenticating and (
        fail := check("UPLI.req-authtag-zero-off", not request.auth_tag)
    ):
        fail("ReqAuthTag 0 with authentication off", f"{request.auth_tag:#x}")
    if config.accelerator_id is not None:
        _check_own_id(request, config, judge)
    if request.dst == config.engine_id and not config.encrypted:
        check_command(request, judge)
    if cmd in MEMORY_COMMANDS:
        if fail := check("UPLI.req-addr-dword-aligned", request.addr % 4 == 0):
            fail("ReqAddr[1:0] = 0", f"ReqAddr {request.addr:#x}")
        if cmd in ATOMICS:
            if fail := check("UPLI.atomic-one-operand-beat", request.num_beats == 0):
                fail("ReqNumBeats 0", f"ReqNumBeats {request.num_beats}")
            if fail := check("UPLI.atomic-attr-reserved-zero", not request.attr & 2):
                fail("ReqAttr[1] = 0", f"ReqAttr {request.attr:#04x}")
        else:
            _check_length(request, judge)
            if not config.encrypted:
                _check_range(request, judge)
    elif cmd == MESSAGE:
        _check_message(request, config, judge)


def _check_own_id(request: Request, config: InterfaceConfig, judge: Judge) -> None:
    own = config.accelerator_id
    if config.place is Place.SOURCE:
        if fail := judge.check("UPLI.req-src-is-own-id", request.src == own):
            fail(f"ReqSrcPhysAccID {own}", f"{request.src}")
    elif config.place is Place.DESTINATION and (
        fail := judge.check("UPLI.req-dst-is-target-id", request.dst == own)
    ):
        fail(f"ReqDstPhysAccID {own}", f"{request.dst}")


def _check_length(request: Request, judge: Judge) -> None:
    check, cmd, num_beats = judge.check, request.cmd, request.num_beats
    if cmd == READ and (fail := check("UPLI.req-read-numbeats-zero", num_beats == 0)):
        fail("ReqNumBeats 0 on a Read", f"ReqNumBeats {num_beats}")
    is_whole = request.size % BEAT_BYTES == 0
    if cmd == WRITE_FULL and (fail := check("UPLI.writefull-length", is_whole)):
        fail("ReqLen 15, 31, 47 or 63", f"ReqLen {request.length}")


def _check_range(request: Request, judge: Judge) -> None:
    check, addr, size, num_beats = judge.check, request.addr, request.size, request.num_beats
    if fail := check("UPLI.req-no-256b-crossing", addr % REGION_BYTES + size <= REGION_BYTES):
        fail("a range within one 256-byte region", f"{size} bytes at {addr:#x}")
    if request.cmd == READ:
        return
    if fail := check("UPLI.req-write-numbeats", num_beats == request.blocks - 1):
        fail(f"ReqNumBeats {request.blocks - 1} for {size} bytes at {addr:#x}", f"{num_beats}")
    is_aligned = addr % BEAT_BYTES == 0
    if request.cmd == WRITE_FULL and (fail := check("UPLI.writefull-aligned", is_aligned)):
        fail("an address that is a multiple of 64", f"ReqAddr {addr:#x}")


def _check_message(request: Request, config: InterfaceConfig, judge: Judge) -> None:
    kind = request.metadata
    standard = kind in STANDARD_MESSAGES
    if fail := judge.check("UPLI.msg-type-legal", standard or kind in VENDOR_MESSAGES):
        fail("a message type of 0x00-0x03 or 0xf0-0xff", f"ReqMetaData {kind:#04x}")
    if standard:
        if fail := judge.check("UPLI.msg-standard-one-beat", request.num_beats == 0):
            fail("ReqNumBeats 0", f"ReqNumBeats {request.num_beats}")
        reserved = request.addr | request.asi | request.attr
        if not config.encrypted and (
            fail := judge.check("UPLI.msg-standard-reserved-zero", not reserved)
        ):
            actual = f"ReqAddr {request.addr:#x}, ReqASI {request.asi}, ReqAttr {request.attr:#x}"
            fail("0 in ReqAddr, ReqASI and ReqAttr", actual)


def check_data_beat(request: Request, config: InterfaceConfig, judge: Judge) -> None:
    """Judge the latest of the Request's beats. A poisoned or damaged beat is not to be judged."""
    cmd, offset, (data, enables, _) = request.cmd, len(request.data) - 1, request.data[-1]
    if config.encrypted and cmd != WRITE_FULL:
        return
    if request.dst == config.engine_id and not config.encrypted:
        check_latest_beat(request, judge)
    if cmd == WRITE_FULL:
        if fail := judge.check("UPLI.writefull-all-enables", enables == ALL_LANES):
            fail("all 64 byte enables", f"OrigDataByteEn {enables:#018x} on beat {offset}")
    elif cmd == WRITE:
        in_range = (1 << request.size) - 1 << request.addr % BEAT_BYTES >> BEAT_BYTES * offset
        if fail := judge.check("UPLI.write-enables-in-range", not enables & ~in_range):
            fail(
                f"enables within {in_range & ALL_LANES:#018x} on beat {offset}",
                f"OrigDataByteEn {enables:#018x}",
            )
    elif cmd in ATOMICS:
        _check_atomic(request, config, judge)
    elif (
        cmd == MESSAGE
        and request.metadata in STANDARD_MESSAGES
        and (fail := judge.check("UPLI.msg-standard-zero-payload", data == 0))
    ):
        fail("64 zero bytes", f"OrigData {data:#x}")


def operand_count(request: Request, config: InterfaceConfig) -> int:
    """The wires do not show it. With no table, it is 2 only if nothing else is legal or likely."""
    if known := config.atomic_operands.get(request.op_type):
        return known
    if all(holds for _, holds, _, _ in _one_operand_form(request)):
        return 1
    return 2 if request.length == 15 and request.addr % 32 == 0 else 1


def _check_atomic(request: Request, config: InterfaceConfig, judge: Judge) -> None:
    form = _two_operand_form if operand_count(request, config) == 2 else _one_operand_form
    for rule, holds, expected, actual in form(request):
        if fail := judge.check(rule, holds):
            fail(expected, actual)
    size, enables = request.element_bytes, request.data[0].enables
    whole = sum((1 << size) - 1 << lane for lane in element_lanes(enables, size))
    if fail := judge.check("UPLI.atomic-enables-whole-element", enables == whole):
        fail(f"all or none of each {size}-byte element", f"OrigDataByteEn {enables:#018x}")


def _one_operand_form(request: Request) -> Iterator[_Condition]:
    addr, size, element = request.addr, request.size, request.element_bytes
    actual = f"{size} bytes at {addr:#x}"
    aligned, whole = addr % element == 0, size % element == 0
    yield "UPLI.atomic-single-addr-aligned", aligned, f"a multiple of {element}", actual
    yield "UPLI.atomic-single-whole-elements", whole, f"whole {element}-byte elements", actual
    inside = addr % BEAT_BYTES + size <= BEAT_BYTES
    yield "UPLI.atomic-single-no-64b-crossing", inside, "a range within 64 aligned bytes", actual


def _two_operand_form(request: Request) -> Iterator[_Condition]:
    length, addr, enables = request.length, request.addr, request.data[0].enables
    yield "UPLI.atomic-double-len-15", length == 15, "ReqLen 15", f"ReqLen {length}"
    aligned = addr % 32 == 0
    yield "UPLI.atomic-double-addr-aligned", aligned, "a multiple of 32", f"ReqAddr {addr:#x}"
    yield (
        "UPLI.atomic-double-enables-mirrored",
        enables >> 32 == enables & 0xFFFF_FFFF,
        "equal enables for Op1 and Op2",
        f"OrigDataByteEn {enables:#018x}",
    )
