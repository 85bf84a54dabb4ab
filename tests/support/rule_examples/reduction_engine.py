"""What an engine does between its requester and three members. Each step takes a cycle."""

import struct
from dataclasses import replace

from support.rule_examples.example import Examples
from support.traces import SWITCH, Outcome
from ualink.protocol.findings import Ledger
from ualink.protocol.reduction.groups import Group
from ualink.protocol.reduction.numerics import ElementType
from ualink.protocol.reduction.scoreboard import EngineScoreboard
from ualink.protocol.upli import Payload, Request, Response, Status, Transaction

ENGINE, MEMBERS, TIMEOUT, SLACK = 9, (1, 2, 3), 100, 10
LOAD, STORE, INT32_MIN, FP32_ADD = 0x08, 0x2C, 0x01, 0x40
OKAY, ABORT, DECODE, PROTECTION, CMPTO = 0, 2, 3, 6, Status.CMPTO


def base(group, member):
    return (group << 4 | member) << 12


class EngineTrace:
    """Groups 0 and 1 have the same members, and 512 bytes."""

    def __init__(self):
        self._ledger = Ledger()
        self._outcome = Outcome({SWITCH: self._ledger})
        self.scoreboard = EngineScoreboard(self._ledger, TIMEOUT, SLACK, [*ElementType])
        for group in 0, 1:
            self.write_group(group)

    def write_group(self, group):
        self.scoreboard.set_group(group, Group([(m, base(group, m)) for m in MEMBERS], 512))

    def wait(self, cycles=1):
        for _ in range(cycles):
            self.scoreboard.check_timeouts()
            self._outcome.note(self.scoreboard.cycle)
            self.scoreboard.cycle += 1

    def command(self, cmd=LOAD, group=0, offset=0, src=1, **fields):
        data = [Payload(7, 0xF)] * (cmd == STORE)
        request = Request(cmd, group << 48 | offset, src=src, dst=ENGINE, tag=0, data=data)
        self.scoreboard.commanded(command := Transaction(replace(request, **fields)))
        self.wait()
        return command

    def send(self, command, member, **changes):
        given = command.request
        cmd, attr = (0x03, 0xFF) if given.cmd == LOAD else (0x28, 0)
        addr = base(given.addr >> 48, member) + given.addr % 512
        request = replace(given, cmd=cmd, attr=attr, addr=addr, src=ENGINE, dst=member)
        self.scoreboard.request_began(sent := Transaction(replace(request, **changes)))
        self.scoreboard.request_ended(sent)
        self.wait()
        return sent

    def answer(self, transaction, status=OKAY, value=0, poisoned=False):
        request = transaction.request
        beats = [Payload(value, poisoned=poisoned)] * (request.cmd in (0x03, LOAD))
        transaction.response = Response.to(request, status, beats)
        is_command = request.dst == ENGINE
        (self.scoreboard.answered if is_command else self.scoreboard.member_answered)(transaction)
        self.wait()

    def serve(self, command, members=MEMBERS, statuses=(OKAY,) * 3, values=(0,) * 3):
        """The members answer last first."""
        sent = [self.send(command, member) for member in members]
        for entry in reversed([*zip(sent, statuses, values, strict=False)]):
            self.answer(*entry)

    def judge(self):
        self.scoreboard.time_is_up()
        self.wait()
        return self._outcome


EXAMPLES = Examples(EngineTrace)


def example(name, *pairs):
    def add(scenario):
        for legal, broken in pairs:
            EXAMPLES.add(f"RED.{name}", SWITCH, scenario, legal, broken)
        return scenario

    return add


@example(
    "member-request",
    *[({}, {field: 1}) for field in ("vc", "length", "attr", "asi", "metadata", "addr")],
    ({"data": [Payload(7 | 1 << 32, 0xF)]}, {"data": [Payload(6, 0xF)]}),
    ({}, {"data": [Payload(7, 0x7)]}),
    ({}, {"data": [Payload(7, 0xF, poisoned=True)]}),
)
def _altered(t, changes):
    t.serve(command := t.command(STORE), MEMBERS[:2])
    t.answer(t.send(command, 3, **changes))
    t.answer(command)


@example("every-member-once", ((3, 1, 2), (1, 2)), ((1, 2, 3), (1, 2, 2)))
def _reaching(t, members):
    t.serve(command := t.command(), members)
    t.answer(command)


@example("response-after-members", (True, False))
def _early(t, waits):
    t.serve(command := t.command(STORE), MEMBERS[:2])
    last = t.send(command, 3)
    for each in (last, command) if waits else (command, last):
        t.answer(each)


@example("command-answered", (1, 0))
def _unanswered(t, responses):
    t.serve(command := t.command())
    for _ in range(responses):
        t.answer(command)


@example("integer-result", (0xFFFF_FFFF, 1), (0x55_FFFF_FFFF, 0x7FFF_FFFF))
def _least(t, result):
    t.serve(command := t.command(attr=INT32_MIN), values=(1, 0xFFFF_FFFF, 2))
    t.answer(command, value=result)


def _bits(value):
    return int.from_bytes(struct.pack("<f", value), "little")


@example("float-result", (0.0, 1.0), (0.0, -0.0))
def _sum(t, result):
    t.serve(command := t.command(attr=FP32_ADD), values=[*map(_bits, (2**24, 1, -(2**24)))])
    t.answer(command, value=_bits(result))


@example("region-order", ((0, 1), (1, 0)))
def _order(t, order):
    commands = t.command(STORE), t.command(offset=64)
    unordered = [t.command(vc=1), t.command(offset=256), t.command(src=2, offset=128)]
    for command in (*unordered, *[commands[each] for each in order]):
        t.serve(command)
        t.answer(command)


@example(
    "refusal",
    (({"group": 2}, DECODE), ({"group": 2}, OKAY)),
    (({"src": 4, "offset": 512}, PROTECTION), ({"src": 4, "offset": 512}, DECODE)),
    (({"offset": 512}, DECODE), ({"offset": 508}, DECODE)),
    (({"src": 4}, PROTECTION), ({"src": 4}, None)),
    (({"src": 4}, PROTECTION), ({"attr": 0x45}, None)),
)
def _refused(t, case):
    fields, status = case
    command = t.command(**fields)
    if status is None:
        t.send(command, 1)
    t.answer(command, ABORT if status is None else status)


@example("member-status", (DECODE, ABORT), (DECODE, OKAY))
def _status(t, status):
    t.serve(command := t.command(STORE), statuses=(OKAY, DECODE, ABORT))
    t.answer(command, status)


@example("poison", ((True, True), (True, False)), ((True, True), (False, True)))
def _poison(t, poison):
    t.serve(command := t.command(), MEMBERS[:2])
    t.answer(t.send(command, 3), poisoned=poison[0])
    t.answer(command, poisoned=poison[1])


@example(
    "timeout",
    ((TIMEOUT, CMPTO), (TIMEOUT - 8, CMPTO)),
    ((TIMEOUT + SLACK - 1, CMPTO), (TIMEOUT + SLACK + 2, CMPTO)),
    ((TIMEOUT, CMPTO), (TIMEOUT, OKAY)),
)
def _silence(t, outcome):
    t.serve(command := t.command(), MEMBERS[:2])
    t.send(command, 3)
    t.wait(outcome[0])
    t.answer(command, outcome[1])


@example("group-fails-alone", ("refused", "served"), ("refused", "other"), ("refused", "rewritten"))
def _after_a_timeout(t, what):
    _silence(t, (TIMEOUT, CMPTO))
    if what == "rewritten":
        t.write_group(0)
        _silence_in_group_one(t)
    command = t.command(group=int(what == "other"), metadata=1)
    if what == "served":
        t.serve(command)
    t.answer(command, OKAY if what == "served" else CMPTO)


def _silence_in_group_one(t):
    t.send(command := t.command(group=1), 1)
    t.wait(TIMEOUT)
    t.answer(command, CMPTO)


@example(
    "every-member-once",
    (({3}, CMPTO), ({1}, CMPTO)),
    (({3}, CMPTO), ({3}, OKAY)),
)
def _no_tag_left(t, case):
    _reaching(t, MEMBERS)
    t.scoreboard.short_of_tags, status = case
    t.serve(command := t.command(), MEMBERS[:2])
    t.answer(command, status)
