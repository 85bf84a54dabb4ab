"""Negotiates channels online and offline (6.4.3)."""

from collections import deque

from ualink.protocol.dl.config import PortConfig
from ualink.protocol.dl.messages import CHANNELS, ONLINE, TL_CHANNEL, Command, Kind, Message
from ualink.protocol.errors import UsageError


def _message(command: Command, target: int) -> Message:
    wanted = 0 if command is Command.PENDING else target
    echo = 0 if command is Command.REQUEST else target
    return Message.of(Kind.CHANNEL, command=command, target_state=wanted, response=echo)


class Channels:
    """The text gives no moment of change. So it sends only while both ends must be online, and
    receives while either may be.
    """

    def __init__(self, config: PortConfig) -> None:
        self._config = config
        self.held: set[int] = set()
        """An online request for one of these gets decision pending."""
        self.redundant_requests = 0
        self.restart()

    def restart(self) -> None:
        self.online: set[int] = set()
        self._wishes: dict[int, int] = {}
        """By channel, as are the rest: a TargetState that it has yet to ask for."""
        self._asked: dict[int, int] = {}
        self._agreed: dict[int, int] = {}
        """It has chosen to Ack, and the confirming Ack has not come."""
        self._confirming: dict[int, int] = {}
        self._put_off: set[int] = set()
        """By the partner, whose turn it is to ask."""
        self._follow_ups: dict[int, int] = {}
        self._lingering: dict[int, int] = {}
        self._replies: deque[tuple[Message, bool]] = deque()

    def ask(self, channel: int, online: bool) -> None:
        if channel not in CHANNELS:
            raise UsageError(f"the channels are 0 and 4, not {channel!r}")
        self._wishes[channel] = channel | ONLINE * online

    def _in_hand(self, channel: int) -> list[int]:
        tables = self._asked, self._agreed, self._confirming
        return [table[channel] for table in tables if channel in table]

    def sends(self, channel: int) -> bool:
        """TL flits stop as soon as offline is wished for, so that the last one can end first."""
        if not (self._wishes or self._asked or self._agreed or self._confirming):
            return channel in self.online
        offline, wish = channel, self._wishes.get(channel) if channel == TL_CHANNEL else None
        return channel in self.online and offline not in (wish, *self._in_hand(channel))

    def receives(self, channel: int) -> bool:
        is_coming = channel in self._agreed or channel in self._confirming
        return channel in self.online or is_coming or channel in self._lingering

    @property
    def is_settled(self) -> bool:
        under_way = self._asked, self._agreed, self._replies, self._follow_ups
        return not any(under_way) and self._next_wish() is None

    def pass_time(self) -> None:
        for channel in self._follow_ups:
            self._follow_ups[channel] -= 1

    def flit_accepted(self) -> None:
        if self._lingering:
            self._lingering = {each: left - 1 for each, left in self._lingering.items() if left}

    def _next_wish(self) -> int | None:
        for channel, left in self._follow_ups.items():
            if left <= 0 or channel not in self.held:
                return channel | ONLINE
        for channel, target in [*self._wishes.items()]:
            if bool(target & ONLINE) == (channel in self.online):
                del self._wishes[channel]
            elif not self._put_off and channel not in self._follow_ups:
                return target
        return None

    def next_message(self, is_between_tl_flits: bool) -> Message | None:
        """One that could take channel 0 offline waits for the end of the open TL flit."""
        if not is_between_tl_flits and not self.sends(TL_CHANNEL):
            return None
        if self._replies:
            reply, confirms = self._replies.popleft()
            if confirms:
                self._change(self._confirming.pop(reply.field("response") & 7))
            return reply
        if self._asked or self._agreed or (target := self._next_wish()) is None:
            return None
        self._asked[target & 7] = target
        self._follow_ups.pop(target & 7, None)
        self._wishes.pop(target & 7, None)
        return _message(Command.REQUEST, target)

    def receive(self, message: Message) -> None:
        command, channel = message.field("command"), message.field("response") & 7
        if command == Command.REQUEST:
            self._answer(message.field("target_state"))
        elif channel in self._asked:
            target = self._asked.pop(channel)
            if command == Command.ACK:
                self._confirming[channel] = target
                self._replies.append((_message(Command.ACK, target), True))
            elif command == Command.PENDING:
                self._put_off.add(channel)
        elif command == Command.ACK and channel in self._agreed:
            self._put_off.discard(channel)
            self._change(self._agreed.pop(channel))

    def _answer(self, target: int) -> None:
        channel, online = target & 7, bool(target & ONLINE)
        if channel not in CHANNELS:
            command = Command.NACK
        elif online == (channel in self.online):
            command = Command.ACK
            self.redundant_requests += 1
        elif (
            online
            and channel in self.held - self._put_off
            and not (self._asked or self._confirming)
        ):
            command = Command.PENDING
            # Half the time allowed, since the request may itself be held up.
            self._follow_ups.setdefault(channel, self._config.pending_follow_up_flits // 2)
        else:
            command = Command.ACK
        if command is Command.ACK:
            self._agreed[channel] = target
        self._replies.append((_message(command, target), False))

    def _change(self, target: int) -> None:
        channel = target & 7
        if target & ONLINE:
            self.online.add(channel)
            self._follow_ups.pop(channel, None)
        elif channel in self.online:
            self.online.remove(channel)
            self._lingering[channel] = self._config.replay_limit
