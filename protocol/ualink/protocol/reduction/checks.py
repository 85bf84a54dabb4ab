"""The rules that one interface shows of a command and its Response."""

from ualink.protocol.findings import Judge
from ualink.protocol.reduction.commands import (
    Kind,
    command_of,
    conditions,
    conditions_on_enables,
)
from ualink.protocol.reduction.groups import result_beats
from ualink.protocol.reduction.numerics import stray_nan
from ualink.protocol.upli.encodings import BEAT_BYTES, READ, Status, status_name
from ualink.protocol.upli.lanes import ALL_BITS
from ualink.protocol.upli.transactions import Request, Response
from ualink.protocol.wording import counted


def check_command(request: Request, judge: Judge) -> None:
    for rule, holds, expected in conditions(request):
        if fail := judge.check(rule, holds):
            fields = (
                f"ReqCmd {request.cmd:#04x}, ReqAddr {request.addr:#x}, ReqLen {request.length}"
            )
            fail(
                expected, f"{fields}, ReqAttr {request.attr:#04x}, ReqNumBeats {request.num_beats}"
            )


def check_latest_beat(request: Request, judge: Judge) -> None:
    for rule, holds, expected in [*conditions_on_enables(request)][len(request.data) - 1 :]:
        if fail := judge.check(rule, holds):
            fail(f"{expected}, for {command_of(request)}", f"{request.data[-1].enables:#018x}")


def _is_filled(response: Response) -> bool:
    return all(beat.data == ALL_BITS or beat.poisoned for beat in response.data)


def _check_filler(request: Request, response: Response, judge: Judge) -> None:
    """Of a Request that is no command, and that the engine has aborted on RdRsp."""
    beats, due = len(response.data), result_beats(request) if request.cmd == READ else 1
    if fail := judge.check("RED.malformed-aborted", beats == due and _is_filled(response)):
        actual = "other data" if beats == due else counted(beats, "beat")
        fail(f"{counted(due, 'beat')} of ones with the TARGET ABORT for {request}", actual)


def check_answer(request: Request, response: Response, judge: Judge) -> None:
    """An Originator's watchdog may answer for the engine, so CMPTO fits anything."""
    command, status = command_of(request), response.status
    is_aborted = status in (Status.TARGET_ABORT, Status.CMPTO)
    if not command and (fail := judge.check("RED.malformed-aborted", is_aborted)):
        fail(f"TARGET ABORT for {request}", status_name(status))
    if request.cmd != Kind.LOAD_REDUCE:
        if not command and status == Status.TARGET_ABORT and response.data:
            _check_filler(request, response, judge)
        return
    beats, due = response.data, result_beats(request)
    if fail := judge.check("RED.response-beats", len(beats) == due):
        fail(f"{due} of them for {command or request}", f"{len(beats)}")
    elif status:
        if fail := judge.check("RED.response-beats", _is_filled(response)):
            fail(f"beats of ones with {status_name(status)}", "other data")
    elif command and command.element_type.is_float and not response.poisoned:
        run = response.bytes_at(request.addr % BEAT_BYTES, request.size)
        stray = stray_nan(command.element_type, run)
        if fail := judge.check("RED.result-nan-canonical", not stray):
            assert stray
            fail(f"{stray[1]:#x} as the NaN of {command}", f"{stray[0]:#x}")
