"""Judges the UPLI rules that a link's flits can show."""

from collections.abc import Mapping

from ualink.protocol.findings import Judge, Ledger
from ualink.protocol.tl.checks.unpacker import Unpacked
from ualink.protocol.tl.checks.upli_view import response_beats
from ualink.protocol.upli.checks.config import InterfaceConfig
from ualink.protocol.upli.checks.context import Context
from ualink.protocol.upli.checks.pairing import Pairing
from ualink.protocol.upli.checks.requests import check_data_beat, check_header
from ualink.protocol.upli.checks.responses import ReadResponseChecker, WriteResponseChecker
from ualink.protocol.upli.signals import RdRspBeat, Side
from ualink.protocol.upli.transactions import Request, Transaction


class TransactionChecker:
    """Of the Requests that go one way, and with `is_paired`, of the Responses that come back.

    A Response to no open Request is left to the `LinkChecker`.
    """

    def __init__(self, config: InterfaceConfig, ledgers: Mapping[Side, Ledger]) -> None:
        self._context = Context(config, ledgers)
        self._judge = Judge(ledgers[Side.ORIGINATOR], lambda: "", lambda: self._context.recent)
        self.is_paired = False
        self.forget()

    def forget(self) -> None:
        """Flits are missing, which may have answered anything."""
        self._pairing = pairing = Pairing(self._context, set())
        self._reads = ReadResponseChecker(self._context, pairing)
        self._writes = WriteResponseChecker(self._context, pairing)

    def requests(self, found: Unpacked, cycle: int) -> None:
        context = self._context
        context.cycle = cycle
        for carrier in found.carriers:
            if isinstance(request := carrier.transfer, Request):
                check_header(request, context.config, self._judge)
                if self.is_paired:
                    context.recent.append(transaction := Transaction(request, cycle))
                    self._pairing.add(transaction)
        for carrier in found.completed:
            if isinstance(request := carrier.transfer, Request) and request.data:
                self._check_data(request)

    def _check_data(self, request: Request) -> None:
        so_far = request.copy()
        so_far.data = []
        for beat in request.data:
            so_far.data.append(beat)
            if not beat.poisoned:
                check_data_beat(so_far, self._context.config, self._judge)

    def responses(self, found: Unpacked, cycle: int) -> None:
        """`found` is of the other direction."""
        self._context.cycle, self._context.events = cycle, []
        for beat in response_beats(found) if self._pairing.open else ():
            if (beat.port, beat.dst, beat.tag) not in self._pairing.open:
                continue
            if isinstance(beat, RdRspBeat):
                self._reads.observe(beat, 0)
            else:
                self._writes.observe(beat, paid=True)
