"""Requests with the IDs and addresses that a TL would meet in a pod."""

from collections import OrderedDict
from dataclasses import replace
from random import Random

from ualink.conformance.tl.terms import Direction
from ualink.protocol.tl import Device
from ualink.protocol.tl.config import REGION_LSB
from ualink.protocol.tl.flits import AUTH_TAG_BITS
from ualink.protocol.upli import Request
from ualink.protocol.upli.encodings import ADDRESS_BITS, REGION_BYTES

Flow = tuple[Direction, Request]

_PEERS = 3
_REGIONS = 6
"""More than a row of the cache has ways."""
_REMEMBERED_BLOCKS = 1024
"""A quarter of a region."""


class Pod:
    """Who is at the Accelerator's end of each link, and whom it talks to through the Switch.

    No peer is reached through two ports, so every 256-byte region keeps to one.
    """

    def __init__(
        self, random: Random, device: Device, auth: bool, ports: int, ids: int, own_id: int | None
    ) -> None:
        self._random, self._device, self._auth = random, device, auth
        free = random.sample([each for each in range(ids) if each != own_id], min(ids - 1, 16))
        self.accelerators = [free.pop() for _ in range(ports)]
        if device is Device.ACCELERATOR:
            self.accelerators = [self.accelerators[0] if own_id is None else own_id] * ports
        self.peers = [free[port::ports][:_PEERS] or free[:1] for port in range(ports)]
        self.regions = [self.new_region() for _ in range(_REGIONS)]
        self._blocks: OrderedDict[int, None] = OrderedDict()

    def new_region(self) -> int:
        """The base of the 1 MiB that one cache entry covers."""
        return self._random.getrandbits(ADDRESS_BITS - REGION_LSB) << REGION_LSB

    def block_in(self, region: int) -> int:
        """None of those given lately, so that a case can know a Request by its address."""
        while True:
            block = region + (self._random.getrandbits(REGION_LSB) & -REGION_BYTES)
            if block not in self._blocks:
                self._blocks[block] = None
                if len(self._blocks) > _REMEMBERED_BLOCKS:
                    self._blocks.popitem(last=False)
                return block

    def flow(
        self, direction: Direction, request: Request, port: int = 0, peer: int | None = None
    ) -> Flow:
        """In either direction, it is the peer's ID that picks the cache row."""
        ids = self.accelerators[port], self.peers[port][0] if peer is None else peer
        is_from_accelerator = (direction is Direction.OUTBOUND) == (
            self._device is Device.ACCELERATOR
        )
        src, dst = ids if is_from_accelerator else ids[::-1]
        auth_tag = self._random.getrandbits(AUTH_TAG_BITS) if self._auth else 0
        return direction, replace(request, src=src, dst=dst, port=port, auth_tag=auth_tag)
