"""Judges a DL which promises that it begins nothing of its own accord."""

from collections import Counter
from typing import Any

from ualink.protocol.dl import Command, Kind, Message
from ualink.protocol.dl.checks import PortChecker
from ualink.protocol.dl.messages import CHANNELS, CREDIT_SPACING, ONLINE

REQUEST_RULES = {
    Kind.DEVICE_ID: "DL.devid-own-id",
    Kind.PORT_NUMBER: "DL.portnum-own-number",
    Kind.RATE: "DL.rate-change-via-refclk",
    Kind.CHANNEL: "DL.chan-request-fields",
    Kind.UART_RESET_REQUEST: "DL.uart-reset-40-noops",
}
"""By these a request is judged that management calls for, or does not."""
_PROMISE = 'as dl.promises has "prompted-only"'


class Prompts:
    """An order allows one request, at any later time. Cases see to it that the request comes."""

    def __init__(self, checker: PortChecker) -> None:
        self._checker = checker
        self._allowed: Counter[tuple[Kind, int]] = Counter()
        """By kind, and for a channel by TargetState."""
        self._ever_held: set[int] = set()
        self._resets_uart = False
        self._update: tuple[int, int] | None = None
        """The time and the DataFCSeq of the last credit update."""
        self._stops = 0

    def hook_called(self, name: str, *arguments: Any) -> None:
        """Without the link's number."""
        match name, arguments:
            case "ask_partner", (what,):
                self._allowed[Kind(what), 0] += 1
            case "change_rate", _:
                self._allowed[Kind.RATE, 0] += 2
            case "set_channel", (channel, online):
                self._allowed[Kind.CHANNEL, channel | ONLINE * online] += 1
            case "start_link", _:
                self._allowed.update((Kind.CHANNEL, channel | ONLINE) for channel in CHANNELS)
            case "hold_channel", (channel, held) if held:
                self._ever_held.add(channel)
            case "uart_reset", _:
                self._resets_uart = True

    def sent(self, message: Message, time: int) -> None:
        kind, fields, stops = message.kind, message.fields, self._checker.liveness.stops
        if stops != self._stops:
            self._stops, self._update = stops, None
        if kind in (Kind.CHANNEL, Kind.UART_RESET_REQUEST, Kind.UART_RESET_RESPONSE):
            self._update = None  # The stream may start afresh.
        if kind is Kind.UART_CREDIT:
            self._updated(message, time)
        elif kind is Kind.UART_RESET_REQUEST:
            self._demand(REQUEST_RULES[kind], self._resets_uart, "no reset until told", message)
        elif fields.get("command") == Command.PENDING:
            self._allowed[Kind.CHANNEL, fields["response"]] += 1
            is_held = fields["response"] & 7 in self._ever_held
            self._demand("DL.chan-online-response", is_held, "an Ack, with no hold", message)
        elif kind and (fields.get("ack") == 0 or fields.get("command") == Command.REQUEST):
            key = kind, fields.get("target_state", 0)
            self._demand(REQUEST_RULES[kind], self._allowed[key], "no request until told", message)
            self._allowed[key] = max(self._allowed[key] - 1, 0)

    def _updated(self, update: Message, time: int) -> None:
        rule, limit = "DL.uart-credit-return", update.field("data_fc_seq")
        if self._update:
            then, last = self._update
            self._demand(rule, limit != last, "no credit update until a DWord is read", update)
            expected = f"{CREDIT_SPACING} flits from one credit update to the next"
            self._demand(rule, time - then >= CREDIT_SPACING, expected, f"{time - then}")
        self._update = time, limit

    def _demand(self, rule: str, holds: object, expected: str, actual: object) -> None:
        if not holds:
            self._checker.context.fail(rule, f"{expected}, {_PROMISE}", f"{actual}")
