"""One port's TL: a stream out, a stream in, and the credits between them."""

from collections import Counter, deque
from collections.abc import Iterable
from random import Random

from ualink.protocol.errors import UsageError
from ualink.protocol.tl.checks.unpacker import Unpacked, Unpacker
from ualink.protocol.tl.config import StreamConfig, stream_config
from ualink.protocol.tl.credits import Account, accounts_of, merged
from ualink.protocol.tl.fields import Carrier
from ualink.protocol.tl.flits import SECTORS, SHARED_DATA_FLAG, Flit, Half, MessageType
from ualink.protocol.tl.layouts import CREQ
from ualink.protocol.tl.models.accounts import Returns
from ualink.protocol.tl.models.choices import BackOff, Grant, Packing
from ualink.protocol.tl.models.framer import Framer
from ualink.protocol.tl.models.packer import Packer
from ualink.protocol.tl.models.refusals import refuse_control, refuse_transfer
from ualink.protocol.tl.models.seating import free_sectors
from ualink.protocol.tl.transfers import ResponsePart, Transfer
from ualink.protocol.upli.transactions import Request, Response

_NOP = Flit()


class LinkEnd:
    """From one reset or link-up to the next. It owns no clock.

    `config` is of the stream that it sends. `incoming` is needed only if the other differs in more
    than its sender.
    """

    def __init__(
        self,
        config: StreamConfig | None = None,
        grant: Grant | None = None,
        packing: Packing | None = None,
        back_off: BackOff | None = None,
        *,
        incoming: StreamConfig | None = None,
        port: int = 0,
        seed: int = 0,
    ) -> None:
        self.config = config = stream_config(config or StreamConfig())
        self.error = ""
        """Why it has stopped receiving. No fault in a stream can be recovered from (5.3)."""
        self.forgiving = False
        """If set, it carries on past any fault that leaves the stream readable."""
        self.delays_release = False
        """While set, its initial credits go out, and the message that ends them does not."""
        grant, packing = grant or Grant(), packing or Packing()
        self._back_off = back_off or BackOff()
        self._random = random = Random(seed)
        self._packer = Packer(config, packing, self._back_off, random)
        self._framer = Framer(config, packing, random)
        self._returns = Returns(grant.by_account(), random)
        self._shared_data = grant.shared_data
        self._free_buffers: Counter[Account] = Counter()
        for account, count in grant.by_account().items():
            self._free_buffers[merged(account, grant.shared_data)] += count
        self._unpacker = Unpacker(incoming or config.reverse)
        self._unpacker.port = port
        self._requests: deque[Carrier] = deque()
        self._responses: deque[Carrier] = deque()
        self._releasing = True
        self._flits_sent = self._nops_due = 0

    @property
    def packing(self) -> Packing:
        """It may be changed at any time."""
        return self._packer.packing

    @packing.setter
    def packing(self, packing: Packing) -> None:
        self._packer.packing = self._framer.packing = packing

    @property
    def withholds_credits(self) -> bool:
        """While set, it neither grants nor returns any."""
        return self._returns.withheld

    @withholds_credits.setter
    def withholds_credits(self, withholds: bool) -> None:
        self._returns.withheld = withholds

    @property
    def is_up(self) -> bool:
        """Whether both ends have released their initial credits."""
        return not (self._releasing or self._unpacker.releasing)

    @property
    def unsent(self) -> int:
        """The Requests and Responses that are queued, and one more while any payload is owed."""
        return self._packer.waiting + bool(self._framer.owed)

    @property
    def queued(self) -> list[int]:
        """How many Requests, Read Responses and Write Responses wait to be packed."""
        return self._packer.queued

    def submit(self, transfer: Request | Response) -> None:
        """A Read Response goes in multi-beat mode, unless it is a `ResponsePart` of one beat."""
        self._packer.add(self._checked(transfer))

    def dictate(self, carriers: Iterable[Carrier]) -> None:
        """Queue one Control Half-Flit, with each field in the form and sector given.

        It goes ahead of all that was submitted, as soon as credits and rate limits allow. The
        cache is the caller's to get right.
        """
        carriers = sorted(carriers, key=lambda carrier: carrier.sector)
        for carrier in carriers:
            carrier.transfer = self._checked(carrier.transfer)
        refuse_control(carriers, self.config)
        self._packer.dictated.append(carriers)

    def _checked(self, transfer: Request | Response) -> Transfer:
        if not isinstance(transfer, Transfer):
            if not isinstance(transfer, Response):
                raise UsageError(f"a TL carries a Request or a Response, not {transfer!r}")
            transfer = ResponsePart.whole(transfer)
        refuse_transfer(transfer, self.config)
        return transfer

    def transmit(self) -> Flit | None:
        """The next flit, or None if there is nothing to send."""
        flit, carriers = self._useful_flit()
        if flit is not None:
            self._nops_due = self._packer.packing.trailing_nops
        elif self._nops_due > 0 or (self._packer.dictated and self._packer.is_rate_limited):
            flit, self._nops_due = _NOP, self._nops_due - 1
        else:
            return None
        self._flits_sent += 1
        self._packer.end_flit(carriers)
        return flit

    def _useful_flit(self) -> tuple[Flit | None, list[Carrier]]:
        framer, returns = self._framer, self._returns
        if not framer.has_control_slot:
            return framer.payload_flit(), []
        if self._releasing and not (returns.pending or self.delays_release):
            return self._end_release(), []
        has_credits = returns.pending and not returns.withheld
        if not (has_credits or framer.owed or (self.is_up and self._packer.waiting)):
            return None, []
        if framer.message_chance and self._random.random() < framer.message_chance:
            return framer.message_flit(framer.message(MessageType.NOP)), []
        carriers, credits = self._compose()
        if carriers or credits or framer.owed:
            return framer.control_flit(carriers, credits), carriers
        return None, []

    def _end_release(self) -> Flit:
        self._releasing = False
        message = self._framer.message(MessageType.INITIAL_RELEASE_COMPLETE) & ~SHARED_DATA_FLAG
        message |= SHARED_DATA_FLAG * self._shared_data
        if self.packing.scatter and self._random.getrandbits(1):
            return Flit(0, message, False, True)
        return self._framer.message_flit(message)

    def _compose(self) -> tuple[list[Carrier], dict[int, int]]:
        now, cap, carriers = self._flits_sent, self._back_off.flow_control, []
        if self.is_up and not (self.config.auth and self._framer.owed):
            carriers = self._packer.choose(SECTORS - min(self._returns.fields_due(now), cap))
        if not (self._returns.pending or self.packing.scatter):
            return carriers, {}
        sectors = free_sectors(carriers)
        if self.packing.scatter:
            self._random.shuffle(sectors)
        words = self._returns.take_fields(min(len(sectors), cap), now, self.packing)
        return carriers, dict(zip(sectors, words, strict=False))

    def receive(self, flit: Flit, *, corrupt: bool = False) -> None:
        if corrupt and not self.error:
            self.error = f"flit {self._unpacker.flits} was corrupt"
        if self.error:
            return
        found = self._unpacker.observe(flit)
        fault = self._fault_in(found)
        if fault and (self._unpacker.lost or not self.forgiving):
            self.error = fault
            return
        for account, count in found.credits:
            self._packer.balances.add(account, count)
        if found.ends_release and self._unpacker.shared_data:
            self._packer.balances.share_data()
        for carrier in found.completed:
            is_request = isinstance(carrier.transfer, Request)
            (self._requests if is_request else self._responses).append(carrier)

    def _fault_in(self, found: Unpacked) -> str:
        if violations := self._unpacker.ledger.violations:
            failure = next((each for each in violations if each.fails), None)
            violations.clear()
            if failure:
                return f"{failure.rule} at {failure.where}: {failure.actual}"
        if not (found.carriers or found.payload):
            return ""
        if not self._back_off.rx_cache and any(each.ftype == CREQ for each in found.carriers):
            return f"flit {found.number} has a compressed Request, and the receive cache is off"
        filled = [accounts_of(each.transfer, each.pool)[0] for each in found.carriers]
        filled += [
            accounts_of(half.carrier.transfer, half.carrier.pool)[1]
            for half in found.payload
            if not half.number & 1 and half.kind is not Half.BYTE_ENABLES
        ]
        for account in filled:
            pooled = merged(account, self._shared_data)
            if not self._free_buffers[pooled]:
                return f"flit {found.number} overran the buffers of ({account})"
            self._free_buffers[pooled] -= 1
        return ""

    @property
    def has_arrivals(self) -> bool:
        return bool(self._requests or self._responses)

    def take_request(self) -> Request | None:
        """The oldest that has arrived whole. Taking it frees its buffers."""
        transfer = self._take(self._requests)
        assert not isinstance(transfer, ResponsePart)
        return transfer

    def take_response(self) -> ResponsePart | None:
        transfer = self._take(self._responses)
        assert not isinstance(transfer, Request)
        return transfer

    def _take(self, arrived: deque[Carrier]) -> Transfer | None:
        if not arrived:
            return None
        carrier = arrived.popleft()
        cmd, data = accounts_of(carrier.transfer, carrier.pool)
        self._free_buffers[cmd] += 1
        self._returns.add(cmd, 1, self._flits_sent)
        if beats := len(carrier.transfer.data):
            self._free_buffers[merged(data, self._shared_data)] += beats
            self._returns.add(data, beats, self._flits_sent)
        return carrier.transfer
