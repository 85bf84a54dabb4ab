"""Chooses what goes in each Control Half-Flit (5.4, 5.7, 5.10)."""

from collections import deque
from collections.abc import Sequence
from operator import attrgetter
from random import Random

from ualink.protocol.tl.config import StreamConfig
from ualink.protocol.tl.fields import Carrier, response_forms
from ualink.protocol.tl.flits import (
    AUTH_TAG_SLOTS,
    REQUEST_ALLOWANCE,
    RESPONSE_ALLOWANCE,
    SECTORS,
)
from ualink.protocol.tl.layouts import CREQ, FIELD_SECTORS, UREQ, URSP
from ualink.protocol.tl.models.accounts import Balances
from ualink.protocol.tl.models.cache import TransmitCache
from ualink.protocol.tl.models.choices import BackOff, Packing
from ualink.protocol.tl.models.seating import scatter, seat
from ualink.protocol.tl.transfers import Transfer
from ualink.protocol.upli.transactions import Request

_REQUESTS, _READS, _WRITES = _QUEUES = range(3)
_FULL_ALLOWANCES = REQUEST_ALLOWANCE, RESPONSE_ALLOWANCE
_SECTOR = attrgetter("sector")
_TURNS = [[(first + turn) % len(_QUEUES) for turn in _QUEUES] for first in _QUEUES]

KIND_OF_FIELD = (
    "flow_control",
    "uncompressed_requests",
    "uncompressed_responses",
    "compressed_requests",
    "compressed_responses",
    "compressed_responses",
)
"""By FTYPE, the cap of 5.10 that counts it."""


class Packer:
    """Requests, Read Responses and Write Responses each keep their order, and take turns."""

    def __init__(
        self, config: StreamConfig, packing: Packing, back_off: BackOff, random: Random
    ) -> None:
        self.packing = packing
        self.balances = Balances()
        self.dictated: deque[Sequence[Carrier]] = deque()
        self._config, self._back_off, self._random = config, back_off, random
        self._cache = TransmitCache(config, back_off.tx_cache, random)
        self._queues: list[deque[Transfer]] = [deque() for _ in _QUEUES]
        self._chosen: list[list[Carrier]] = []
        self._first_turn = self._sectors_used = 0
        self._allowances = _FULL_ALLOWANCES

    @property
    def waiting(self) -> int:
        requests, reads, writes = self._queues
        waiting = len(requests) + len(reads) + len(writes)
        return waiting + sum(map(len, self.dictated)) if self.dictated else waiting

    @property
    def queued(self) -> list[int]:
        return [*map(len, self._queues)]

    @property
    def is_rate_limited(self) -> bool:
        return self._allowances != _FULL_ALLOWANCES

    def add(self, transfer: Transfer) -> None:
        is_request = isinstance(transfer, Request)
        queue = _REQUESTS if is_request else _READS if transfer.data else _WRITES
        self._queues[queue].append(transfer)

    def end_flit(self, sent: Sequence[Carrier]) -> None:
        """Every flit restores one of each allowance, whatever it holds."""
        of_requests, of_responses = self._allowances
        for carrier in sent:
            is_request = isinstance(carrier.transfer, Request)
            of_requests, of_responses = of_requests - is_request, of_responses - (not is_request)
        self._allowances = (
            of_requests + (of_requests < REQUEST_ALLOWANCE),
            of_responses + (of_responses < RESPONSE_ALLOWANCE),
        )

    def choose(self, room: int) -> list[Carrier]:
        """Paid for and seated in at most so many sectors, in rising order."""
        if self.dictated:
            return self._take_dictated()
        turns = _TURNS[self._first_turn]
        self._first_turn = turns[1]
        if not any(self._queues) and not self.packing.scatter:
            return []
        self._chosen, self._sectors_used = [[], [], []], 0
        queues = self._queues
        while turns := [queue for queue in turns if queues[queue] and self._take(queue, room)]:
            pass
        if room - self._sectors_used == 1:
            self._fill_last_sector(room)
        if self.packing.scatter:
            scatter(self._chosen, self._random)
        else:
            seat(self._chosen)
        requests, reads, writes = self._chosen
        return sorted(requests + reads + writes, key=_SECTOR)

    def _fill_last_sector(self, room: int) -> None:
        """A one-sector Response can wait for company, if a Request then fills the half."""
        for queue in _WRITES, _READS:
            chosen = self._chosen[queue]
            if len(chosen) > (queue == _READS) and FIELD_SECTORS[chosen[-1].ftype] == 1:
                deferred = chosen.pop()
                self._sectors_used -= 1
                if self._take(_REQUESTS, room):
                    self.balances.take_back(deferred)
                    self._queues[queue].appendleft(deferred.transfer)
                else:
                    chosen.append(deferred)
                    self._sectors_used += 1
                return

    def _take(self, queue: int, room: int) -> bool:
        if not self._queues[queue] or self._sectors_used >= room:
            return False
        carrier = self._form_for(self._queues[queue][0])
        self._chosen[queue].append(carrier)
        if self._may_send(carrier, room) and self._pay(carrier):
            self._queues[queue].popleft()
            self._sectors_used += FIELD_SECTORS[carrier.ftype]
            self._cache.issue(carrier)
            return True
        self._chosen[queue].pop()
        return False

    def _may_send(self, latest: Carrier, room: int) -> bool:
        requests, reads, writes = self._chosen
        everything, kind = requests + reads + writes, KIND_OF_FIELD[latest.ftype]
        cap = getattr(self._back_off, kind)
        return (
            self._sectors_used + FIELD_SECTORS[latest.ftype] <= min(room, SECTORS)
            and self._within_allowances(len(requests), len(reads) + len(writes))
            and not (self._config.auth and len(everything) > AUTH_TAG_SLOTS)
            and (
                len(everything) <= cap
                or sum(KIND_OF_FIELD[each.ftype] == kind for each in everything) <= cap
            )
            and seat(self._chosen)
        )

    def _within_allowances(self, requests: int, responses: int) -> bool:
        return requests <= self._allowances[0] and responses <= self._allowances[1]

    def _pay(self, carrier: Carrier) -> bool:
        return self.balances.pay(carrier, self._random.random() < self.packing.pool_chance)

    def _form_for(self, transfer: Transfer) -> Carrier:
        packing, random = self.packing, self._random
        if isinstance(transfer, Request):
            return self._cache.form_for(transfer, packing)
        compressed = response_forms(transfer)[:-1]
        allowed = packing.compress_with_auth or not self._config.auth
        if compressed and allowed and random.random() < packing.compress_responses:
            return Carrier(
                random.choice(compressed) if packing.scatter else compressed[0], transfer
            )
        return Carrier(URSP, transfer)

    def _take_dictated(self) -> list[Carrier]:
        carriers, paid = self.dictated[0], list[Carrier]()
        requests = sum(each.ftype in (UREQ, CREQ) for each in carriers)
        if self._within_allowances(requests, len(carriers) - requests):
            paid = [carrier for carrier in carriers if self._pay(carrier)]
        if len(paid) < len(carriers):
            for carrier in paid:
                self.balances.take_back(carrier)
            return []
        for carrier in self.dictated.popleft():
            self._cache.issue(carrier)
        return paid
