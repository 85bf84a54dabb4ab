"""Judges a port's part in taking channels online and offline (6.4.3)."""

from math import inf
from typing import NamedTuple

from ualink.protocol.dl.checks.context import Context, Debt, Start
from ualink.protocol.dl.messages import CHANNELS, ONLINE, Command, Message, state_name

_REPLIES = Command.ACK, Command.NACK, Command.PENDING


class _Owed(NamedTuple):
    target: int
    confirms: bool
    was_online: bool
    debt: Debt


class Negotiation:
    """The text gives no moment of change, so a channel may be used from the port's first Ack."""

    def __init__(self, context: Context, start: Start | None) -> None:
        self._context = context
        self._online = set(start.channels_online if start else ())
        self._usable_until = dict.fromkeys(self._online, inf)
        self._changed_at = dict.fromkeys(CHANNELS, -inf)
        self._owed: list[_Owed] = []
        self._asked: dict[int, int] = {}
        """By channel, as are the rest: the TargetState of its own open request."""
        self._agreed: dict[int, int] = {}
        self._crossed: set[int] = set()
        self._put_off_at: dict[int, int] = {}
        self._follow_ups: dict[int, Debt] = {}

    def may_send(self, channel: int) -> bool:
        return self._context.now <= self._usable_until.get(channel, -1)

    def _is_in_hand(self, channel: int) -> bool:
        is_owed = any(owed.target & 7 == channel for owed in self._owed)
        return is_owed or channel in self._asked or channel in self._agreed

    def is_surely_online(self, channel: int) -> bool:
        tables = self._asked, self._agreed
        targets = [*[owed.target for owed in self._owed], *[t.get(channel) for t in tables]]
        return channel in self._online and channel not in targets

    def is_surely_offline(self, channel: int) -> bool:
        """For what arrives. A port may go on receiving until its partner must have stopped."""
        context = self._context
        has_lapsed = context.now - self._changed_at[channel] > context.allowances.patience
        return has_lapsed and channel not in self._online and not self._is_in_hand(channel)

    def received(self, message: Message) -> None:
        context, command = self._context, message.field("command")
        if command == Command.REQUEST:
            target = message.field("target_state")
            if target & 7 in CHANNELS:
                expected = f"an answer to the request for {state_name(target)}"
                debt = context.owe("DL.chan-response-1us", expected, context.config.flits_in(us=1))
                self._owed.append(_Owed(target, False, target & 7 in self._online, debt))
            return
        echo = message.field("response")
        channel = echo & 7
        confirms = self._agreed.get(channel) == echo != self._asked.get(channel)
        if command in _REPLIES and channel in self._asked and not confirms:
            self._answered(self._asked.pop(channel), command)
        elif command == Command.ACK and channel in self._agreed:
            self._put_off_at.pop(channel, None)
            self._change(self._agreed.pop(channel))

    def _answered(self, target: int, command: int) -> None:
        context, channel = self._context, target & 7
        if command == Command.ACK:
            rule = "DL.ctl-identical-both-ack" if channel in self._crossed else "DL.ctl-confirm-ack"
            expected = f"a confirming Ack for {state_name(target)}"
            debt = context.owe(rule, expected, context.allowances.patience)
            self._owed.append(_Owed(target, True, channel in self._online, debt))
            self._open(target)
        elif command == Command.PENDING:
            self._put_off_at[channel] = context.running
        self._crossed.discard(channel)

    def _open(self, target: int) -> None:
        if target & ONLINE:
            self._usable_until[target & 7] = inf

    def _change(self, target: int) -> None:
        context, channel = self._context, target & 7
        self._changed_at[channel] = context.now
        if target & ONLINE:
            self._online.add(channel)
            context.forgive(self._follow_ups.pop(channel, None))
        else:
            self._online.discard(channel)
            self._usable_until[channel] = context.now + context.latency

    def sent(self, message: Message) -> None:
        command, target = message.field("command"), message.field("target_state")
        if not self._context.two_way:
            self._open(target * (command == Command.ACK))
        elif command == Command.REQUEST and target & 7 in CHANNELS:
            self._request(target, message)
        elif command in _REPLIES:
            self._reply(message)

    def _request(self, target: int, message: Message) -> None:
        context, channel, check = self._context, target & 7, self._context.check
        long_ago = context.running - context.latency
        unanswered = [o.target for o in self._owed if not o.confirms and o.debt.since < long_ago]
        busy = [*self._agreed.values(), *unanswered]
        if fail := check("DL.ctl-no-request-while-busy", not busy):
            fail(f"no request until the partner's for {state_name(busy[0])} ends", f"{message}")
        is_follow_up = channel in self._follow_ups
        waits = [c for c, at in self._put_off_at.items() if c == channel or at < long_ago]
        if waits and not is_follow_up:
            expected = "no request until the partner has made its own, after decision pending"
            context.fail("DL.ctl-wait-after-pending", expected, f"{message}")
        is_steady = context.now - self._changed_at[channel] > context.latency
        is_redundant = is_steady and bool(target & ONLINE) == (channel in self._online)
        if fail := check("DL.chan-no-redundant-request", busy or not is_redundant):
            fail(f"no request for {state_name(target)}, as it is", f"{message}")
        if target & ONLINE:
            context.settle(self._follow_ups.pop(channel, None))
        self._asked[channel] = target

    def _reply(self, message: Message) -> None:
        context, command, echo = self._context, message.field("command"), message.field("response")
        if not self._owed:
            rule = "DL.ctl-confirm-ack" if command == Command.ACK else "DL.chan-response-echo"
            context.fail(rule, "no reply, since none is owed", f"{message}")
            return
        owed = next((each for each in self._owed if each.target == echo), self._owed[0])
        if fail := context.check("DL.chan-response-echo", owed.target == echo):
            fail(f"Response {owed.target}, for {state_name(owed.target)}", f"{message}")
        elif len(self._owed) > 1 and (
            fail := context.check("DL.ctl-response-order", owed is self._owed[0])
        ):
            fail(f"first the reply for {state_name(self._owed[0].target)}", f"{message}")
        self._owed.remove(owed)
        context.settle(owed.debt)
        if command != Command.PENDING:
            # Whoever answers may want another state than it grants, but not another channel,
            # and not if it has asked for that very state itself.
            has_asked = owed.confirms or self._asked.get(owed.target & 7) == owed.target
            bound = 0xF if has_asked else 7
            is_own = not (message.field("target_state") ^ owed.target) & bound
            if fail := context.check("DL.chan-ack-target", is_own):
                fail(f"TargetState {owed.target}", f"{message}")
        if not owed.confirms:
            self._answer(owed, command, message)
        elif fail := context.check("DL.ctl-confirm-ack", command == Command.ACK):
            fail("a confirming Ack", f"{message}")
        else:
            self._change(owed.target)

    def _answer(self, owed: _Owed, command: int, message: Message) -> None:
        context, target, channel = self._context, owed.target, owed.target & 7
        is_crossing = self._asked.get(channel) == target
        if bool(target & ONLINE) == owed.was_online:
            rule, allowed = "DL.chan-redundant-request-acked", [Command.ACK]
        elif target & ONLINE:
            rule, allowed = "DL.chan-online-response", [Command.ACK, Command.PENDING]
        else:
            rule, allowed = "DL.chan-offline-response", [Command.ACK]
        if fail := context.check(rule, command in allowed):
            fail(" or ".join(each.name.title() for each in allowed), f"{message}")
        elif self._asked and (
            fail := context.check("DL.ctl-no-pending-when-crossing", command != Command.PENDING)
        ):
            fail("an Ack, since its own request is open", f"{message}")
        if command == Command.ACK:
            self._agreed[channel] = target
            self._open(target)
            if is_crossing:
                self._crossed.add(channel)
            if channel in self._put_off_at:
                context.held("DL.ctl-wait-after-pending")
        elif command == Command.PENDING and channel not in self._follow_ups:
            self._follow_ups[channel] = context.owe(
                "DL.chan-pending-followup-10ms",
                f"its own request for {state_name(target)}, after decision pending",
                context.config.pending_follow_up_flits + context.latency,
            )
