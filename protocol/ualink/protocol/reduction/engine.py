"""The engine: whole Requests and Responses in and out. The caller owns the wires and the clock."""

from collections import Counter, defaultdict, deque
from collections.abc import Collection
from dataclasses import dataclass, field
from typing import Literal

from ualink.protocol.errors import UsageError
from ualink.protocol.reduction.commands import MAX_GROUPS, OFFSET_BITS, Kind, command_of
from ualink.protocol.reduction.groups import Group, Member, failure, member_request, refusal
from ualink.protocol.reduction.numerics import ElementType, combine
from ualink.protocol.upli.encodings import BEAT_BYTES, ID_BITS, TAGS, Status
from ualink.protocol.upli.transactions import Payload, Request, Response

Order = Literal["group", "arrival"]


@dataclass(eq=False)
class _Open:
    """A command, with the room for its members' Responses."""

    request: Request
    members: tuple[Member, ...]
    statuses: dict[int, int] = field(default_factory=dict)
    """By member, in order of arrival."""
    beats: dict[int, dict[int, Payload]] = field(default_factory=lambda: defaultdict(dict))

    @property
    def group(self) -> int:
        return self.request.addr >> OFFSET_BITS


class _Tags:
    """For one member."""

    def __init__(self) -> None:
        self.in_use: dict[int, _Open | None] = {}
        """None for a Request that has timed out."""
        self._next = 0

    def take(self, command: _Open) -> int:
        while self._next in self.in_use:
            self._next = (self._next + 1) % TAGS
        tag, self._next = self._next, (self._next + 1) % TAGS
        self.in_use[tag] = command
        return tag


class Engine:
    """`timeout` is in the unit of the times that it is given.

    With `order="arrival"` it combines members as they answer, which shows why it should not.
    """

    def __init__(
        self,
        engine_id: int,
        *,
        timeout: int,
        quota: int = 32,
        types: Collection[ElementType] = tuple(ElementType),
        order: Order = "group",
    ) -> None:
        if engine_id >> ID_BITS or quota < 1 or timeout < 1 or order not in ("group", "arrival"):
            raise UsageError(
                f"an engine has an ID of {ID_BITS} bits, a quota and a timeout of at least 1, and "
                'the order "group" or "arrival"'
            )
        self.id, self.timeout, self.quota = engine_id, timeout, quota
        self._types, self._order = types, order
        self._groups: dict[int, Group] = {}
        self.failed: set[int] = set()
        """The groups in which a member has timed out."""
        self.outbox: deque[Request | Response] = deque()
        """For the caller to send, in this order for each destination."""
        self._tags: dict[int, _Tags] = defaultdict(_Tags)
        self._open_by_requester: Counter[int] = Counter()
        self._open_by_group: Counter[int] = Counter()
        self._sent_at: dict[tuple[int, int], int] = {}
        """By member and tag, oldest first."""

    def set_group(self, number: int, group: Group | None) -> None:
        """As management does. It also ends the group's failure."""
        if not 0 <= number < MAX_GROUPS:
            raise UsageError(f"a group's number is below {MAX_GROUPS}, not {number}")
        if group and any(member.id == self.id for member in group.members):
            raise UsageError(f"ID {self.id} is the engine's own, and cannot be a member")
        if self._open_by_group[number]:
            raise UsageError(f"group {number} has open commands, so it cannot be written")
        self.failed.discard(number)
        self._groups.pop(number, None)
        self._groups |= {number: group} if group else {}

    @property
    def is_idle(self) -> bool:
        return not (self.outbox or self._open_by_group.total())

    def offer(self, request: Request) -> bool:
        """False is back-pressure: offer it again, before that requester's later commands."""
        group = self._groups.get(number := request.addr >> OFFSET_BITS)
        status = refusal(request, group, self._types) or Status.CMPTO * (number in self.failed)
        if status or group is None:
            self.outbox.append(failure(request, status))
            return True
        if self._open_by_requester[request.src] >= self.quota:
            return False
        for member in group.members:
            if len(in_use := self._tags[member.id].in_use) == TAGS:
                if any(in_use.values()):
                    return False
                self.outbox.append(failure(request, Status.CMPTO))  # No tag may ever come back.
                return True
        command = _Open(request, group.members)
        self._open_by_requester[request.src] += 1
        self._open_by_group[number] += 1
        for member in group.members:
            self.outbox.append(onward := member_request(request, member))
            onward.tag = self._tags[member.id].take(command)
        return True

    def sent(self, request: Request, now: int) -> None:
        """One from the outbox has left, which starts its timer."""
        self._sent_at[request.dst, request.tag] = now

    def receive(self, member: int, response: Response) -> None:
        """A whole Response, or a part of one. A compressed one does not name its sender."""
        in_use, is_last = self._tags[member].in_use, getattr(response, "last", True)
        if command := in_use.get(response.tag):
            command.beats[member] |= enumerate(response.data, getattr(response, "offset", 0))
        if is_last:
            in_use.pop(response.tag, None)
            self._sent_at.pop((member, response.tag), None)
            if command:
                self._note(command, member, response.status)

    def expire(self, now: int) -> None:
        while self._sent_at:
            (member, tag), sent_at = next(iter(self._sent_at.items()))
            if now - sent_at < self.timeout:
                return
            self._time_out(member, tag)

    def give_up_on(self, member: int) -> None:
        """Its link starts afresh, so it will answer nothing, and all its tags are free."""
        for key in [key for key in self._sent_at if key[0] == member]:
            self._time_out(*key)
        in_use = self._tags[member].in_use
        for tag in [tag for tag, command in in_use.items() if command is None]:
            del in_use[tag]

    def _time_out(self, member: int, tag: int) -> None:
        del self._sent_at[member, tag]
        command, self._tags[member].in_use[tag] = self._tags[member].in_use[tag], None
        assert command
        self.failed.add(command.group)
        self._note(command, member, Status.CMPTO)

    def _note(self, command: _Open, member: int, status: int) -> None:
        is_load = command.request.cmd == Kind.LOAD_REDUCE
        is_short = is_load and not {*range(command.request.blocks)} <= {*command.beats[member]}
        command.statuses[member] = status or Status.TARGET_ABORT * is_short
        if len(command.statuses) == len(command.members):
            self._open_by_requester[command.request.src] -= 1
            self._open_by_group[command.group] -= 1
            self.outbox.append(self._response_to(command))

    def _response_to(self, command: _Open) -> Response:
        request, in_order = command.request, [member.id for member in command.members]
        if status := next(filter(None, map(command.statuses.get, in_order)), 0):
            return failure(request, status)
        if request.cmd != Kind.LOAD_REDUCE:
            return Response.to(request)
        how = command_of(request)
        assert how
        members = in_order if self._order == "group" else command.statuses
        beats = []
        for offset in range(request.blocks):
            theirs = [command.beats[member][offset] for member in members]
            runs = [beat.data.to_bytes(BEAT_BYTES, "little") for beat in theirs]
            data = int.from_bytes(combine(how.operation, how.element_type, runs), "little")
            is_poisoned = any(beat.poisoned for beat in theirs)
            beats.append(Payload(0, poisoned=True) if is_poisoned else Payload(data))
        return Response.to(request, Status.OKAY, beats)
