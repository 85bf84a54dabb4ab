"""The passive checker of one UPLI interface."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple

from ualink.protocol.findings import Ledger
from ualink.protocol.upli.checks.bursts import BurstChecker
from ualink.protocol.upli.checks.channel import ChannelChecker, Rotation
from ualink.protocol.upli.checks.config import InterfaceConfig
from ualink.protocol.upli.checks.connection import HandshakeChecker, check_end_of_reset
from ualink.protocol.upli.checks.context import Context, Wait
from ualink.protocol.upli.checks.credits import CreditChecker
from ualink.protocol.upli.checks.events import (
    Event,
    RequestBegan,
    RequestEnded,
    Reset,
    ResponseBeat,
)
from ualink.protocol.upli.checks.pairing import Key, Pairing
from ualink.protocol.upli.checks.requests import check_header
from ualink.protocol.upli.checks.responses import (
    ReadResponseChecker,
    WriteResponseChecker,
    proper_channel,
)
from ualink.protocol.upli.checks.unknowns import UNKNOWN_RULE, check_unknowns
from ualink.protocol.upli.encodings import CARRIES_DATA, READ
from ualink.protocol.upli.signals import (
    CHANNELS,
    CREDIT_WORD,
    HANDSHAKE,
    ORIG_DATA,
    RD_RSP,
    REQ,
    VALIDS,
    WR_RSP,
    AnyChannel,
    Side,
)
from ualink.protocol.upli.transactions import Request, Transaction

_ORIG_VALIDS, _COMP_VALIDS = (VALIDS[side] for side in Side)
_NONE = (0, 0)
_READ_DATA_LSB = RD_RSP.lsb + RD_RSP.layout.fields["data"].lsb


class Sample(NamedTuple):
    """The interface at one rising clock edge."""

    in_reset: bool
    orig: int
    comp: int
    unknown: tuple[int, int] = (0, 0)
    """Masks of each side's pins that are X or Z."""


class InterfaceChecker:
    """Judges every rule that one interface can show, and reassembles its transactions.

    It sees every cycle, from a reset on. Each finding goes to the ledger of the side at fault.
    """

    def __init__(self, config: InterfaceConfig, ledgers: Mapping[Side, Ledger]) -> None:
        self._context = Context(config, ledgers)
        self._context.cycle = -1
        self._of_requests = self._context.judge(Side.ORIGINATOR, REQ)
        self._reset_cycles = 0
        self._previous = self._unknown = _NONE
        self._idle = False
        self._start_afresh(set(), cut_burst=False)

    def _start_afresh(self, abandoned: set[Key], cut_burst: bool) -> None:
        context = self._context
        context.lapsed = False
        self._handshake = handshake = HandshakeChecker(context)
        shared = Rotation()
        self._req = ChannelChecker(context, REQ, handshake, shared)
        self._orig_data = ChannelChecker(context, ORIG_DATA, handshake, shared)
        self._wr_rsp = ChannelChecker(context, WR_RSP, handshake, Rotation())
        self._rd_rsp = ChannelChecker(context, RD_RSP, handshake, Rotation())
        checkers: list[ChannelChecker[Any]] = [
            self._req,
            self._orig_data,
            self._wr_rsp,
            self._rd_rsp,
        ]
        self._credits = {channel: c.credits for channel, c in zip(CHANNELS, checkers, strict=True)}
        self._pairing = Pairing(context, abandoned)
        self._bursts = BurstChecker(context, cut_burst)
        self._write_responses = WriteResponseChecker(context, self._pairing)
        self._read_responses = ReadResponseChecker(context, self._pairing)

    @property
    def config(self) -> InterfaceConfig:
        return self._context.config

    def reconfigure(self, config: InterfaceConfig) -> None:
        """Change the static facts. Call it during a reset."""
        self._context.config = config

    def skip_to(self, cycle: int) -> None:
        """The next sample is of this cycle. Those that are passed over changed nothing."""
        self._reset_cycles += max(cycle - 1 - self._context.cycle, 0) * bool(self._reset_cycles)
        self._context.cycle = cycle - 1

    def feed(self, samples: Iterable[Sample]) -> list[Event]:
        return [event for sample in samples for event in self.observe(*sample)]

    def observe(
        self, in_reset: bool, orig: int, comp: int, unknown: tuple[int, int] = _NONE
    ) -> Sequence[Event]:
        context = self._context
        context.cycle += 1
        previous, self._previous = self._previous, (orig, comp)
        was_unknown, self._unknown = self._unknown, unknown
        if in_reset:
            self._reset_cycles += 1
            self._idle = False
            return [Reset()] if self._reset_cycles == 1 else ()
        if self._idle and previous == self._previous and unknown == was_unknown:
            return ()
        if self._reset_cycles and was_unknown != _NONE:
            self._check_unknowns(previous, was_unknown, in_reset=True)
        if unknown != _NONE:
            self._check_unknowns((orig, comp), unknown, in_reset=False)
        if self._reset_cycles:
            self._end_reset(previous)
        if not self._handshake.complete or orig & comp & HANDSHAKE != HANDSHAKE:
            self._handshake.observe(orig, comp)
        events = context.events = []
        self._observe_channels(orig, comp)
        self._idle = not (
            orig & _ORIG_VALIDS
            or comp & _COMP_VALIDS
            or self._bursts.under_way
            or self._read_responses.under_way
        )
        return events

    def _check_unknowns(
        self, pins: tuple[int, int], unknown: tuple[int, int], in_reset: bool
    ) -> None:
        for side, values, mask in zip(Side, pins, unknown, strict=True):
            if mask:
                check_unknowns(self._context, side, values, mask, in_reset)

    def _end_reset(self, last_in_reset: tuple[int, int]) -> None:
        context, least = self._context, self._context.config.min_reset_cycles
        # Both sides share the reset. It is entered against the side that starts everything.
        judge = context.judge(Side.ORIGINATOR)
        if least > 1 and (
            fail := judge.check("CONN.reset-long-enough", self._reset_cycles >= least)
        ):
            fail(f"a reset of at least {least} cycles", f"{self._reset_cycles} cycles")
        for side, before, after in zip(Side, last_in_reset, self._previous, strict=True):
            check_end_of_reset(context, side, before, after)
            if context.config.four_state:
                context.judge(side).held(UNKNOWN_RULE)
        self._reset_cycles = 0
        self._start_afresh(set(self._pairing.open), bool(self._bursts.under_way))

    def _observe_channels(self, orig: int, comp: int) -> None:
        # Credits come first and Requests last, so that a credit or a tag that comes back in this
        # cycle may be used in it.
        req, orig_data, wr_rsp, rd_rsp = self._req, self._orig_data, self._wr_rsp, self._rd_rsp
        bursts, events = self._bursts, self._context.events
        req.credits.observe(comp >> REQ.credit_lsb & CREDIT_WORD)
        orig_data.credits.observe(comp >> ORIG_DATA.credit_lsb & CREDIT_WORD)
        wr_rsp.credits.observe(orig >> WR_RSP.credit_lsb & CREDIT_WORD)
        rd_rsp.credits.observe(orig >> RD_RSP.credit_lsb & CREDIT_WORD)

        request = req.observe(orig >> REQ.lsb & REQ.word_mask)
        opens_burst = request is not None and request.cmd & CARRIES_DATA
        if request is not None and opens_burst:
            self._check_data_credits(request)
        data = orig_data.observe(orig >> ORIG_DATA.lsb)
        if data and not (request is not None and opens_burst and request.port == data.port):
            bursts.carry_on(data, orig_data.damage)
            data = None

        if write_response := wr_rsp.observe(comp >> WR_RSP.lsb & WR_RSP.word_mask):
            events.append(ResponseBeat(write_response, False))
            self._write_responses.observe(write_response, wr_rsp.paid)
        if read_response := rd_rsp.observe(comp >> RD_RSP.lsb):
            events.append(ResponseBeat(read_response, bool(rd_rsp.damage)))
            self._read_responses.observe(read_response, self._unknown[1] >> _READ_DATA_LSB)

        if request is not None:
            transaction = self._open(request)
            if opens_burst:
                bursts.begin(transaction, data, orig_data.damage)
            else:
                events.append(RequestEnded(transaction, {}))

        if bursts.under_way:
            bursts.check_for_gaps()
        if self._read_responses.under_way:
            self._read_responses.check_for_gaps()
        for credits in req.credits, orig_data.credits, wr_rsp.credits, rd_rsp.credits:
            if credits.refunds:
                credits.match_refunds()

    def _check_data_credits(self, request: Request) -> None:
        credits, needed = self._orig_data.credits, request.num_beats + 1
        held = credits.held(request.port, request.vc)
        if credits.trusted and (
            fail := self._of_requests.check("UPLI.credit-all-held-before-request", held >= needed)
        ):
            fail(f"{needed} OrigData credits in hand for {request}", f"{held}")

    def _open(self, request: Request) -> Transaction:
        context = self._context
        context.port = request.port
        transaction = Transaction(request, context.cycle)
        context.recent.append(transaction)
        check_header(request, context.config, self._of_requests)
        self._pairing.add(transaction)
        context.events.append(RequestBegan(transaction))
        return transaction

    def credits(self, channel: AnyChannel) -> CreditChecker:
        return self._credits[channel]

    @property
    def open_transactions(self) -> list[Transaction]:
        return [entry.transaction for entry in self._pairing.open.values()]

    @property
    def lapsed(self) -> bool:
        """Whether Drop Mode or Isolation Mode excuses cut bursts and open tags, until reset.

        A Control Error or an ISOLATE beat sets it. A watchdog does not show on the interface, so
        whoever knows of one sets it, and clears it after a recovery.
        """
        return self._context.lapsed

    @lapsed.setter
    def lapsed(self, lapsed: bool) -> None:
        self._context.lapsed = lapsed

    def forget_open_requests(self) -> None:
        """They were dropped for a good reason, such as a denied route."""
        self._pairing.open.clear()

    def waits_to_start(self) -> list[Wait]:
        """What is missing before beats can flow on every channel and port."""
        return list(self._handshake.waits()) or [
            wait for credits in self._credits.values() for wait in credits.waits_to_start()
        ]

    def waits(self) -> list[Wait]:
        """Who still waits for what, without the waits that merely follow from others."""
        if waits := self.waits_to_start():
            return waits
        if self._context.lapsed:
            return []
        refunds = [wait for c in self._credits.values() for wait in c.waits_for_refunds()]
        unanswered = [t for t in self.open_transactions if self._can_be_answered(t.request)]
        if not unanswered:
            return refunds
        oldest, others = unanswered[0], len(unanswered) - 1
        wait = Wait(
            Side.COMPLETER,
            "UPLI.rsp-for-every-request",
            f"a Response to {oldest.request}, sent at cycle {oldest.sent_at}",
            "the Originator still waits for it" + (f" and for {others} more" if others else ""),
        )
        return [wait, *[refund for refund in refunds if refund.debtor is Side.ORIGINATOR]]

    def _can_be_answered(self, request: Request) -> bool:
        """Whether the Completer has the credits, or has all that it will ever get."""
        proper = proper_channel(request)
        for channel in (proper[0],) if proper else (RD_RSP, WR_RSP):
            credits = self._credits[channel]
            waits_for_more = request.cmd == READ and any(credits.waits_for_refunds())
            if credits.held(request.port, request.vc) < (request.blocks if waits_for_more else 1):
                return False
        return True

    def time_is_up(self, waits: Iterable[Wait] | None = None) -> None:
        """Enter these waits, or all, as violations. The specification sets no time limit."""
        for wait in self.waits() if waits is None else waits:
            self._context.judge(wait.debtor).fail(wait.rule, wait.expected, wait.actual)
