"""The rules that read ciphertext, judged on whole transactions once they are decrypted."""

from collections.abc import Mapping
from dataclasses import replace

from ualink.protocol.findings import Judge, Ledger
from ualink.protocol.tl.transfers import ResponsePart
from ualink.protocol.upli.checks.config import InterfaceConfig
from ualink.protocol.upli.checks.context import Context
from ualink.protocol.upli.checks.pairing import Pairing
from ualink.protocol.upli.checks.requests import check_data_beat, check_header
from ualink.protocol.upli.checks.responses import ReadResponseChecker, WriteResponseChecker
from ualink.protocol.upli.signals import RdRspBeat, Side, WrRspBeat
from ualink.protocol.upli.transactions import Request, Transaction

CIPHERTEXT_RULES = (
    *("UPLI.req-no-256b-crossing", "UPLI.req-write-numbeats", "UPLI.writefull-aligned"),
    *("UPLI.write-enables-in-range", "UPLI.atomic-single-", "UPLI.atomic-double-"),
    *("UPLI.atomic-enables-whole-element", "UPLI.msg-standard-reserved-zero"),
    *("UPLI.msg-standard-zero-payload", "UPLI.order-region-one-port", "UPLI.req-tag-unique"),
    *("UPLI.rsp-only-once", "UPLI.rsp-for-every-request", "UPLI.rsp-same-port-as-request"),
    *("UPLI.rsp-read-channel", "UPLI.rsp-write-channel", "UPLI.msg-response-channel"),
    *("UPLI.vendor-read-response-channel", "UPLI.vendor-write-response-channel"),
    *("UPLI.msg-no-address-errors", "UPLI.rdrsp-each-offset-once", "UPLI.rdrsp-error-full-length"),
    *("UPLI.atomic-return-one-beat", "UPLI.atomic-disabled-return-blank"),
    *[
        f"UPLI.{channel}-{name}"
        for channel in ("rdrsp", "wrrsp")
        for name in (
            *("matches-open-request", "dst-is-requester", "src-true-or-zero"),
            *("vc-matches-request", "status-legal"),
        )
    ],
)
"""The starts of their ids. Each reads an encrypted field, or pairs by the encrypted tag."""
_OF_A_READS_LENGTH = "UPLI.rdrsp-multi-numbeats", "UPLI.rdrsp-last-on-final"
"""Ciphertext shows whether a burst fits itself, and only plaintext whether it fits its Read."""


def reads_ciphertext(rule: str) -> bool:
    return rule.startswith(CIPHERTEXT_RULES + _OF_A_READS_LENGTH)


def check_request(request: Request, config: InterfaceConfig, judge: Judge) -> None:
    check_header(request, config, judge)
    for count, beat in enumerate(request.data, 1):
        if not beat.poisoned:
            check_data_beat(replace(request, data=request.data[:count]), config, judge)


class PlaintextChecker:
    """Of the Requests that go one way, and the Responses that come back."""

    def __init__(self, config: InterfaceConfig, ledgers: Mapping[Side, Ledger]) -> None:
        self._context = Context(config, ledgers)
        self._judge = Judge(ledgers[Side.ORIGINATOR], str, lambda: self._context.recent)
        self._pairing = pairing = Pairing(self._context, set())
        self._reads = ReadResponseChecker(self._context, pairing)
        self._writes = WriteResponseChecker(self._context, pairing)

    def forget(self) -> None:
        """Something could not be read, and may have answered anything."""
        self._pairing.open.clear()
        self._reads.under_way.clear()

    def request(self, request: Request, cycle: int, *, is_paired: bool) -> None:
        context = self._context
        context.cycle, context.port = cycle, request.port
        context.recent.append(transaction := Transaction(request, cycle))
        check_request(request, context.config, self._judge)
        if is_paired:
            self._pairing.add(transaction)

    def response(self, part: ResponsePart, cycle: int, *, has_every_request: bool) -> None:
        self._context.cycle, self._context.events = cycle, []
        header = WrRspBeat(
            part.status, part.src, part.dst, part.tag, part.vc, part.port, part.auth_tag
        )
        more, is_open = len(part.data) - 1, (part.port, part.dst, part.tag) in self._pairing.open
        if not part.data and (is_open or has_every_request):
            self._writes.observe(header, paid=True)
        for at, (data, _, poisoned) in enumerate(part.data):
            # A Response to no Request is one mistake, however many beats it has.
            if is_open or (has_every_request and not at):
                last = part.last and at == more
                self._reads.observe(
                    RdRspBeat(*header, more, part.offset + at, last, poisoned, data), 0
                )
            is_open = (part.port, part.dst, part.tag) in self._pairing.open
