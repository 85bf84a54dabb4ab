"""Judges an engine from outside its Switch: by its commands, and by what its members see."""

from collections import defaultdict, deque
from collections.abc import Collection, Iterator
from dataclasses import dataclass, field
from operator import attrgetter
from typing import NamedTuple

from ualink.protocol.findings import Judge, Ledger
from ualink.protocol.reduction.commands import OFFSET_BITS, Kind, command_of, conditions
from ualink.protocol.reduction.groups import Group, member_request, refusal
from ualink.protocol.reduction.numerics import ElementType
from ualink.protocol.reduction.results import check_result, difference, written_by
from ualink.protocol.upli.encodings import REGION_BYTES, WRITE, WRITE_FULL, Status, status_name
from ualink.protocol.upli.transactions import Request, Transaction

_REMEMBERED = 1024
_MARKS = attrgetter("length", "vc", "asi", "metadata")


class _Header(NamedTuple):
    """What a command fixes of its Request to one member."""

    dst: int
    cmd: int
    addr: int
    length: int
    attr: int
    vc: int
    asi: int
    metadata: int

    @classmethod
    def of(cls, r: Request) -> "_Header":
        cmd = WRITE if r.cmd == WRITE_FULL else r.cmd
        return cls(r.dst, cmd, r.addr, r.length, r.attr, r.vc, r.asi, r.metadata)


@dataclass(eq=False)
class _Command:
    transaction: Transaction
    entered: int
    refused: tuple[str, int] | None
    """The rule that keeps it from every member, and its status."""
    headers: dict[int, _Header] = field(default_factory=dict)
    """By member, in the group's order."""
    reached: dict[int, tuple[Transaction, int]] = field(default_factory=dict)
    """By member, the engine's Request and the cycle in which it left the Switch."""
    heard: dict[int, int] = field(default_factory=dict)
    """By member, the cycle of its answer."""
    twins: list["_Command"] = field(default_factory=list)
    """Unordered commands that call for the same Request, so that nobody can tell whose it is."""

    @property
    def group(self) -> int:
        return self.transaction.request.addr >> OFFSET_BITS

    @property
    def stream(self) -> tuple[int, int, int]:
        """Commands that agree in this are ordered."""
        request = self.transaction.request
        return request.src, request.vc, request.addr // REGION_BYTES

    @property
    def history(self) -> Iterator[object]:
        yield self
        yield from (transaction for transaction, _ in self.reached.values())

    def __str__(self) -> str:
        request = self.transaction.request
        sender = f"from ID {request.src}, tag {request.tag:#05x}"
        wrong = next(
            (f"it needs {need}" for _, holds, need in conditions(request) if not holds), ""
        )
        fields = f"ReqCmd {request.cmd:#04x} with ReqAttr {request.attr:#04x} ({wrong})"
        return f"{command_of(request) or fields}, {sender}, sent at cycle {self.entered}"


class EngineScoreboard:
    """The engine's own timer cannot be seen. It starts between a command's entry into the Switch
    and the Request's exit, and a Response may take `slack` cycles to or from the engine.
    """

    def __init__(
        self, ledger: Ledger, timeout: int, slack: int, types: Collection[ElementType]
    ) -> None:
        self.cycle = 0
        self.short_of_tags: set[int] = set()
        """Members that keep so many Requests unanswered that the engine may have no tag left."""
        self._judge = Judge(ledger, lambda: f"cycle {self.cycle}, reduction engine")
        self._timeout, self._slack, self._types = timeout, slack, types
        self._groups: dict[int, Group | None] = {}
        self._failed: set[int] = set()
        self._may_have_failed: set[int] = set()
        self.open: dict[Transaction, _Command] = {}
        self._closed: deque[_Command] = deque(maxlen=_REMEMBERED)
        self._due: dict[_Header, list[_Command]] = defaultdict(list)
        self._streams: dict[tuple[int, int, int], list[_Command]] = defaultdict(list)
        self._served: dict[Transaction, _Command] = {}

    def set_group(self, number: int, group: Group | None) -> None:
        self._groups[number] = group
        self._failed.discard(number)
        self._may_have_failed.discard(number)

    def commanded(self, transaction: Transaction) -> None:
        """A Request for the engine's ID has begun to enter the Switch."""
        request = transaction.request
        group = self._groups.get(number := request.addr >> OFFSET_BITS)
        refused: tuple[str, int] | None = None
        if status := refusal(request, group, self._types):
            refused = "RED.refusal", status
        elif number in self._failed:
            refused = "RED.group-fails-alone", Status.CMPTO
        command = self.open[transaction] = _Command(transaction, self.cycle, refused)
        for member in group.members if group and command_of(request) else ():
            command.headers[member.id] = _Header.of(member_request(request, member))
        if refused:
            return
        self._streams[command.stream].append(command)
        for header in command.headers.values():
            for other in self._due[header]:
                if other.stream != command.stream or other.twins:
                    other.twins.append(command)
                    command.twins.append(other)
            self._due[header].append(command)

    def request_began(self, transaction: Transaction) -> None:
        """One of the engine's has begun to leave the Switch."""
        header = _Header.of(transaction.request)
        if not (waiting := self._due.get(header)):
            self._explain_stranger(transaction, header)
            return
        command = next((each for each in waiting if each.transaction in self.open), waiting[0])
        self._take_due(command, header)
        command.reached[header.dst] = transaction, self.cycle
        self._served[transaction] = command
        first, *others = self._streams.get(command.stream) or [command]
        if others and not command.twins and command in (first, *others):
            earlier = [first, *others][: [first, *others].index(command)]
            passed = [e for e in earlier if header.dst not in e.reached and not self._is_moot(e)]
            if fail := self._judge.check("RED.region-order", not passed):
                fail(f"at member {header.dst}, first {passed[0]}", f"{command} overtook it")

    def has_other_source(self, request: Request, engine_id: int) -> bool:
        """Whether this is one of the engine's but for its source ID. If so, that is entered."""
        if waiting := self._due.get(_Header.of(request)):
            expected = f"source ID {engine_id}, as given to the hook set_engine_id"
            self._judge.fail("RED.member-request", expected, f"{request}", waiting[:1])
        return bool(waiting)

    def request_ended(self, transaction: Transaction) -> None:
        if (command := self._served.get(transaction)) is None:
            return
        sources = [each.transaction.request for each in (command, *command.twins)]
        is_faithful = written_by(transaction.request) in map(written_by, sources)
        if fail := self._judge.check("RED.member-request", is_faithful):
            fail(*difference(sources[0], transaction.request), [command, transaction])

    def member_answered(self, transaction: Transaction) -> None:
        if command := self._served.pop(transaction, None):
            command.heard[transaction.request.dst] = self.cycle

    def answered(self, transaction: Transaction) -> None:
        """The Response to a command has left the Switch."""
        command, response = self.open[transaction], transaction.response
        assert response
        self._judge.held("RED.command-answered")
        if not command.refused:
            self._check_outcome(command, response.status)
            self._streams[command.stream].remove(command)
            if not self._streams[command.stream]:
                del self._streams[command.stream]
        elif not command_of(transaction.request):
            # A checker judges its status.
            if command.reached and response.status == Status.TARGET_ABORT:
                actual = f"it reached member {min(command.reached)}"
                self._judge.fail(
                    "RED.refusal", f"no Request for {command}", actual, command.history
                )
        else:
            rule, status = command.refused
            if fail := self._judge.check(rule, response.status == status):
                fail(f"{status_name(status)} for {command}", status_name(response.status))
        del self.open[transaction]
        self._closed.append(command)

    def check_timeouts(self) -> None:
        """Call it now and then."""
        deadline = self.cycle - self._timeout - self._slack
        for command in self.open.values():
            if command.entered >= deadline:
                return
            left = [at for _, at in command.reached.values()]
            if len(command.heard) < len(left) == len(command.headers) and not command.twins:
                silent = next(each for each in command.headers if each not in command.heard)
                if max(*left, *command.heard.values(), 0) < deadline:
                    self._judge.fail(
                        "RED.timeout",
                        f"CMPTO, {self._timeout} cycles (reduction.timeout_cycles) after the "
                        f"Request to member {silent}",
                        f"no Response after {self.cycle - command.reached[silent][1]} cycles",
                        command.history,
                    )
                    return

    def time_is_up(self) -> None:
        if command := next(iter(self.open.values()), None):
            unreached = [str(each) for each in command.headers if each not in command.reached]
            where = f"; it has not reached member {', '.join(unreached)}"
            actual = f"none, with {len(self.open)} open in all"
            actual += where * bool(unreached and not command.refused)
            self._judge.fail(
                "RED.command-answered", f"a Response to {command}", actual, command.history
            )

    def _take_due(self, command: _Command, header: _Header) -> None:
        self._due[header].remove(command)
        if not self._due[header]:
            del self._due[header]

    def _may_time_out(self, command: _Command, member: int) -> bool:
        earliest = command.entered + self._timeout
        return earliest <= min(self.cycle, command.heard.get(member, self.cycle) + self._slack)

    def _is_moot(self, command: _Command) -> bool:
        """Whether its group may have failed before the engine took it."""
        if command.reached:
            return False
        return command.group in self._may_have_failed or any(
            self._may_time_out(other, member)
            for other in self.open.values()
            if other.group == command.group and not other.refused
            for member in other.headers
        )

    def _check_outcome(self, command: _Command, status: int) -> None:
        judge, members = self._judge, command.headers
        overdue = [member for member in members if self._may_time_out(command, member)]
        if overdue:
            self._may_have_failed.add(command.group)
        if command.twins:
            return
        if status == Status.CMPTO and self.short_of_tags & members.keys() - command.reached.keys():
            # It may be answered at once, and may or may not fail its group.
            self._may_have_failed.add(command.group)
        elif status == Status.CMPTO and not overdue and self._is_moot(command):
            command.refused = "RED.group-fails-alone", status
            for header in members.values():
                self._take_due(command, header)
        elif early := [each for each in members if each not in (*command.heard, *overdue)]:
            self._report_early(command, early[0], status)
        else:
            judge.held("RED.every-member-once")
            judge.held("RED.response-after-members")
            if len(command.heard) < len(members):
                self._failed.add(command.group)
            self._check_status(command, overdue, status)

    def _report_early(self, command: _Command, member: int, status: int) -> None:
        fail, history = self._judge.fail, command.history
        actual = f"{status_name(status)} after {self.cycle - command.entered} cycles"
        if status == Status.CMPTO and not command.reached and self._may_have_failed:
            expected = f"group {command.group} to go on, since none of its members has timed out"
            fail("RED.group-fails-alone", expected, actual, history)
        elif not command.reached and status:
            expected = "it carried out, by reduction.groups, reduction.types and the hook set_group"
            fail("RED.refusal", expected, actual, history)
        elif member not in command.reached:
            fail("RED.every-member-once", f"a Request to member {member} first", actual, history)
        elif status == Status.CMPTO:
            expected = (
                f"{self._timeout} cycles (reduction.timeout_cycles) for member {member} to answer"
            )
            fail("RED.timeout", expected, actual, history)
        else:
            expected = f"no Response before that of member {member}"
            fail("RED.response-after-members", expected, actual, history)

    def _check_status(self, command: _Command, overdue: list[int], status: int) -> None:
        allowed, answers = set[int](), []
        for member in command.headers:
            allowed |= {Status.CMPTO} if member in overdue else set()
            if member not in command.heard:
                break
            answer = command.reached[member][0].response
            assert answer
            if answer.status:
                allowed.add(answer.status)
                break
            answers.append(answer)
        else:
            allowed.add(Status.OKAY)
        is_silent = len(command.heard) < len(command.headers)
        rule = "RED.timeout" if is_silent and allowed == {Status.CMPTO} else "RED.member-status"
        request, response = command.transaction.request, command.transaction.response
        if fail := self._judge.check(rule, status in allowed):
            expected = " or ".join(map(status_name, sorted(allowed)))
            fail(f"{expected} for {command}", status_name(status), command.history)
        elif request.cmd == Kind.LOAD_REDUCE and not status:
            assert response
            how = command_of(request)
            if how and all(len(each.data) == request.blocks for each in (*answers, response)):
                check_result(self._judge, how, answers, response, command.history)

    def _explain_stranger(self, transaction: Transaction, header: _Header) -> None:
        request = transaction.request
        known = [*reversed(self.open.values()), *reversed(self._closed)]
        fail, member = self._judge.fail, header.dst
        if same := next((each for each in known if each.headers.get(member) == header), None):
            if same.refused:
                rule, status = same.refused
                expected = f"no Request for a command that gets {status_name(status)}"
            else:
                rule, expected = "RED.every-member-once", f"one Request to member {member}"
            fail(rule, expected, f"{request} left", same.history)
            return
        for command in self.open.values():
            given = command.transaction.request
            if not command_of(given) and _MARKS(given) == _MARKS(request):
                command.reached[member] = transaction, self.cycle  # Its Response will tell more.
                return

        def differing(due: _Header) -> list[str]:
            return [name for name in due._fields if getattr(due, name) != getattr(header, name)]

        if nearest := min(self._due, key=lambda due: len(differing(due)), default=None):
            expected, actual = (
                ", ".join(f"{name} {getattr(side, name):#x}" for name in differing(nearest))
                for side in (nearest, header)
            )
            fail("RED.member-request", expected, actual, [self._due[nearest][0], request])
        elif refused := next((each for each in self.open.values() if each.refused), None):
            fail("RED.refusal", f"no Request for {refused}", f"{request} left")
        else:
            fail("RED.member-request", "only Requests that a command calls for", f"{request}")
