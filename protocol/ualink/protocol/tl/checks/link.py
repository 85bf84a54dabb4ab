"""Judges both directions of a link together: start-up, credits, and who answers what (5.8)."""

from collections import Counter
from collections.abc import Iterator, Mapping
from typing import NamedTuple

from ualink.protocol.errors import UsageError
from ualink.protocol.findings import Ledger
from ualink.protocol.tl.checks.bins import count_credit
from ualink.protocol.tl.checks.unpacker import Unpacked, Unpacker
from ualink.protocol.tl.config import Device, StreamConfig
from ualink.protocol.tl.credits import (
    RESPONSE_POOL,
    SHARED_POOL,
    Account,
    CreditClass,
    accounts_of,
    merged,
)
from ualink.protocol.tl.fields import Carrier
from ualink.protocol.tl.flits import Flit, Half
from ualink.protocol.tl.transfers import ResponsePart, Transfer
from ualink.protocol.upli.encodings import ATOMIC_NR, ATOMIC_R
from ualink.protocol.upli.transactions import Request

_RULES = {each: f"TL.credit-{each.replace('_', '-')}" for each in CreditClass}
_BYTE_ENABLES = Half.BYTE_ENABLES


class Debt(NamedTuple):
    """Something that one end still owes. It is a violation only once time is up."""

    debtor: Device
    rule: str
    expected: str
    actual: str


class _End:
    """One end, as the sender of its stream."""

    def __init__(self, stream: Unpacker) -> None:
        self.stream = stream
        self.held: Counter[Account] = Counter()
        self.spent: Counter[Account] = Counter()
        """And not yet repaid."""
        self.open: dict[tuple[int, int], Request] = {}
        """Its Requests, by source ID and tag."""


class LinkChecker:
    """Give it the flits of both ends in order of time. A finding goes to its sender's ledger.

    `reverse` is needed only if the two directions differ in more than their sender. Credits and
    Responses can be judged only `from_reset`.
    """

    def __init__(
        self,
        config: StreamConfig,
        ledgers: Mapping[Device, Ledger],
        *,
        reverse: StreamConfig | None = None,
        from_reset: bool = True,
        name: str = "",
    ) -> None:
        if not isinstance(ledgers, Mapping):
            raise UsageError("ledgers has one for each end, as in dict.fromkeys(Device, Ledger())")
        if reverse and reverse.sender is config.sender:
            raise UsageError("a link has an Accelerator at one end and a Switch at the other")
        self.is_whole = from_reset
        """Whether it has seen every flit of both ends. Whoever knows better clears it."""
        self.streams = {
            each.sender: Unpacker(
                each,
                ledgers[each.sender],
                from_reset=from_reset,
                name=f"{name}{', ' * bool(name)}from the {each.sender.title()}",
            )
            for each in (config, reverse or config.reverse)
        }
        self._ends = ends = {sender: _End(stream) for sender, stream in self.streams.items()}
        self._with_peer = {sender: (end, ends[sender.peer]) for sender, end in ends.items()}

    def observe(self, sender: Device, flit: Flit) -> Unpacked:
        end, peer = self._with_peer[sender]
        was_releasing = end.stream.releasing
        found = end.stream.observe(flit)
        if not self.is_whole or end.stream.lost or peer.stream.lost:
            return found
        for account, count in found.credits:
            self._credit(end, peer, account, count, is_initial=was_releasing)
        if found.ends_release and end.stream.shared_data:
            for counts in peer.held, peer.spent:
                counts[SHARED_POOL] += counts.pop(RESPONSE_POOL, 0)
        for carrier in found.carriers:
            self._check_start(end, peer, carrier)
            self._charge(end, peer, carrier, is_data=False)
            if not end.stream.config.encrypted:
                self._pair(end, peer, carrier.transfer)
        # A beat is charged at its first half, which suits a sender that pays early or late.
        for half in found.payload:
            if not half.number & 1 and half.kind is not _BYTE_ENABLES:
                self._charge(end, peer, half.carrier, is_data=True)
        return found

    def _credit(
        self, end: _End, peer: _End, account: Account, count: int, is_initial: bool
    ) -> None:
        pooled = merged(account, end.stream.shared_data and not is_initial)
        peer.held[pooled] += count
        if is_initial:
            return
        judge, spent = end.stream.judge, peer.spent[pooled]
        if fail := judge.check("TL.credit-return-matches", count <= spent):
            fail(f"at most the {spent} spent of ({account})", f"{count} returned")
        peer.spent[pooled] = max(spent - count, 0)
        if not peer.spent.total():
            judge.held("TL.credit-return-complete")

    def _check_start(self, end: _End, peer: _End, carrier: Carrier) -> None:
        if fail := end.stream.judge.check("TL.init-before-traffic", not peer.stream.releasing):
            fail("no traffic until the partner has ended its initial release", f"{carrier}")

    def _charge(self, end: _End, peer: _End, carrier: Carrier, is_data: bool) -> None:
        account = accounts_of(carrier.transfer, carrier.pool)[is_data]
        pooled = merged(account, peer.stream.shared_data)
        if fail := end.stream.judge.check(_RULES[account.credit_class], end.held[pooled] > 0):
            fail(f"a credit of ({account}) for {carrier.transfer}", "its sender held none")
        end.held[pooled] -= 1
        if (hits := end.stream.judge.bins) is not None:
            count_credit(hits, account, end.held[pooled])
        end.spent[pooled] += 1

    def _pair(self, end: _End, peer: _End, transfer: Transfer) -> None:
        if isinstance(transfer, Request):
            end.open[transfer.src, transfer.tag] = transfer
            return
        judge, key = end.stream.judge, (transfer.dst, transfer.tag)
        request = peer.open.pop(key, None) if transfer.last else peer.open.get(key)
        if fail := judge.check("TL.rsp-dst-is-requester", request):
            sources = [str(src) for src, tag in peer.open if tag == transfer.tag]
            expected = f"DSTACCID {' or '.join(sources[:4])}, the source of an open Request"
            fail(expected if sources else "the ID and tag of an open Request", f"{transfer}")
        elif request and request.cmd in (ATOMIC_R, ATOMIC_NR):
            self._check_answer_to_atomic(end, request, transfer)

    def _check_answer_to_atomic(self, end: _End, request: Request, part: ResponsePart) -> None:
        returns = request.cmd == ATOMIC_R
        rule = "TL.atomicr-response" if returns else "TL.atomicnr-response"
        if fail := end.stream.judge.check(rule, len(part.data) == returns and part.last):
            kind = "a Read Response of one beat" if returns else "a Write Response"
            fail(f"{kind} for {request}", f"{part}")

    def held(self, sender: Device, account: Account) -> int:
        """That end's balance, which is negative once it has spent too much."""
        return self._ends[sender].held[merged(account, self.streams[sender.peer].shared_data)]

    def can_pay(self, sender: Device, transfer: Transfer, beats: int) -> bool:
        """Whether that end holds the credits for a transfer, of either kind."""
        held, partner = self._ends[sender].held, self.streams[sender.peer]
        return not partner.releasing and any(
            held[cmd] > 0 and held[merged(data, partner.shared_data)] >= beats
            for cmd, data in (accounts_of(transfer, pool) for pool in (True, False))
        )

    def debts(self) -> Iterator[Debt]:
        """The specification sets no time limit on any of them."""
        for sender, end in self._ends.items() if self.is_whole else ():
            spent = self._with_peer[sender][1].spent
            if end.stream.releasing:
                expected = "initial credits, and then an Initial Credit Release Complete message"
                actual = f"{end.stream.granted.total()} credits and no such message"
                yield Debt(sender, "TL.init-done-sent", expected, actual)
            elif any(spent.values()):
                kept = ", ".join(f"{count} of ({account})" for account, count in (+spent).items())
                expected = "every credit back, now that all has been delivered"
                yield Debt(sender, "TL.credit-return-complete", expected, f"still out: {kept}")

    def time_is_up(self) -> None:
        """Enter every debt as a violation."""
        for debtor, *violation in self.debts():
            self.streams[debtor].judge.fail(*violation)
