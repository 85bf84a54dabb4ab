"""What a kind of link charges for a transfer, worked out from its flits and its windows."""

from collections import Counter
from dataclasses import dataclass, replace
from math import inf
from typing import NamedTuple

from ualink.emulation.podfile.tables import PodFile
from ualink.emulation.transfers import Transfer
from ualink.protocol.dl.flits import FLIT_BYTES, PAYLOAD_BYTES
from ualink.protocol.phy import LaneMode, lane_mode
from ualink.protocol.phy.modes import RATE_MATCH_PERIOD
from ualink.protocol.reduction.commands import Kind
from ualink.protocol.security import Security
from ualink.protocol.security.block import FREE_TAGS
from ualink.protocol.station.switch import QUEUE_DEPTH
from ualink.protocol.tl.fields import COMPRESSED_COMMANDS
from ualink.protocol.upli.encodings import (
    ATOMIC_NR,
    ATOMIC_R,
    BEAT_BYTES,
    CARRIES_DATA,
    PORTS_BY_BIFURCATION,
    READ,
    REGION_BYTES,
    WRITE,
    WRITE_FULL,
)
from ualink.protocol.upli.lanes import beats_touched

_REQUEST_BYTES, _COMPRESSED_REQUEST_BYTES, _ENABLES_BYTES = 16, 8, 32
_RESPONSE_BYTES, _COMPRESSED_RESPONSE_BYTES = 8, 4
_FLOW_CONTROL_BYTES = 0.4
"""For each field. It makes up the specification's 20 of 21 for WriteFulls that go both ways."""
_RETURNS_DATA = READ, ATOMIC_R, Kind.LOAD_REDUCE
_AT_A_MEMBER: dict[int, int] = {
    Kind.LOAD_REDUCE: READ,
    Kind.MULTICAST_STORE: WRITE,
    Kind.MULTICAST_REDUCE: ATOMIC_NR,
}
_LEAST_CHUNK_REGIONS = 4
"""For each port: the Requests of one Control Half-Flit."""
_LIGHT_SHARE = 0.125
_NO_BYTES = 1e-6
_MOST_PLANS = 4096


@dataclass(frozen=True)
class Medium:
    """By default, a bare rate with no protocol."""

    has_flits: bool = False
    tick: int = 1
    """Things arrive at multiples of this many picoseconds. A sender takes one to start."""
    command_credits: float = inf
    data_credits: float = inf
    tags: float = inf
    quota: float = inf
    is_secured: bool = False
    """If so, nothing is compressed."""
    has_auth_tags: bool = False

    def under(self, security: Security) -> "Medium":
        tags = min(self.tags, FREE_TAGS)
        return replace(self, tags=tags, is_secured=True, has_auth_tags=security.has_auth_tags)


class Load(NamedTuple):
    """One chunk, in one direction."""

    bytes: float
    ports: int
    """How many it uses, or 0 if it is spread over all."""
    is_response: bool
    credit: float
    """The share of a link's credits that it takes."""
    room: float
    """The share of what a Switch holds for its sender."""
    overhang: float
    """The bytes by which the last port to finish outlasts the mean, counted over all ports."""
    items: float
    """Its Requests or Responses."""
    is_of_engine: bool


@dataclass(slots=True)
class Plan:
    chunks: int
    out: Load
    back: Load
    tags: float
    """The share of its sender's tags, or quota, that a chunk takes."""
    returns_data: bool
    requests: tuple[tuple[int, int], ...]
    """How many it has of each ReqCmd."""
    payload: int
    """What ReqLen names, in all."""
    is_light: bool
    """Whether it is one chunk, well within its windows, that brings no data back."""
    span: float
    """The bytes of its Requests, as if every port had as many as the busiest."""


def lane_mode_of(file: PodFile) -> LaneMode:
    lanes = 4 // PORTS_BY_BIFURCATION[file.bifurcation.strip().lower()]
    return lane_mode(f"{lanes * file.link.lane_gbps}G-R{lanes}")


def ps_per_byte(mode: LaneMode) -> float:
    """Of TL flits, after what the DL and the RS take."""
    slots = (RATE_MATCH_PERIOD - 1) / RATE_MATCH_PERIOD
    return 8000 / mode.gbps * FLIT_BYTES / PAYLOAD_BYTES / slots


def _overheads(medium: Medium, cmd: int, is_aligned: bool) -> tuple[float, float]:
    """The bytes of a Request and of its Response, besides their data."""
    enables = _ENABLES_BYTES * (bool(cmd & CARRIES_DATA) and cmd != WRITE_FULL)
    request, response = _REQUEST_BYTES, _RESPONSE_BYTES
    if not medium.is_secured:
        response = _COMPRESSED_RESPONSE_BYTES
        if is_aligned and cmd in COMPRESSED_COMMANDS:
            request = _COMPRESSED_REQUEST_BYTES
    # Each Control Half-Flit is followed by one of AuthTags, however few of them it fills.
    halves = 1 + medium.has_auth_tags
    return (
        halves * (request + _FLOW_CONTROL_BYTES) + enables,
        halves * (response + _FLOW_CONTROL_BYTES),
    )


class Planner:
    """For routes of one medium and so many ports. `grain` is the most chunks of a transfer."""

    def __init__(self, medium: Medium, width: int, grain: int) -> None:
        self.medium, self.width, self._grain = medium, width, grain
        self._plans: dict[tuple[int, int, int, int, bool], Plan] = {}

    def plan(self, transfer: Transfer, *, at_a_member: bool = False) -> Plan:
        key = transfer.cmd, transfer.block, transfer.addr % REGION_BYTES, transfer.size, at_a_member
        if (plan := self._plans.get(key)) is None:
            if len(self._plans) == _MOST_PLANS:
                self._plans.clear()
            plan = self._plans[key] = self._work_out(*key)
        return plan

    def _work_out(self, cmd: int, block: int, addr: int, size: int, at_a_member: bool) -> Plan:
        is_of_engine, cmd = cmd in _AT_A_MEMBER, _AT_A_MEMBER[cmd] if at_a_member else cmd
        head = min(size, block - addr % block)
        whole, tail = divmod(size - head, block)
        pieces = (addr, head, 1), (0, block, whole), (0, tail, int(tail > 0))
        requests: Counter[int] = Counter()
        out = back = 0.0
        beats = payload = 0
        for start, length, count in (each for each in pieces if each[2]):
            is_aligned = not (start | length) % BEAT_BYTES
            own = WRITE_FULL if cmd == WRITE and is_aligned else cmd
            of_request, of_response = _overheads(self.medium, own, is_aligned)
            out, back = out + count * of_request, back + count * of_response
            beats += count * beats_touched(start, length)
            payload += count * (BEAT_BYTES if block < BEAT_BYTES else (start % 4 + length + 3) & ~3)
            requests[own] += count
        data = beats * BEAT_BYTES
        if not self.medium.has_flits:
            out, back, data = _NO_BYTES, _NO_BYTES, size
        sends, returns = bool(cmd & CARRIES_DATA), cmd in _RETURNS_DATA
        regions, count = -(-(addr + size) // REGION_BYTES), requests.total()
        chunks = min(max(regions // (_LEAST_CHUNK_REGIONS * self.width), 1), self._grain)

        def load(wire: float, its_beats: int, *, is_response: bool) -> Load:
            medium, share = self.medium, chunks * self.width
            credit = max(count / medium.command_credits, its_beats / medium.data_credits)
            room = count / QUEUE_DEPTH
            ports = regions if regions < self.width else 0
            overhang = 0 if ports else -regions % self.width * wire / regions
            credit, room, items = credit / share, room / share, count / chunks
            return Load(
                wire / chunks, ports, is_response, credit, room, overhang, items, is_of_engine
            )

        limit = self.medium.quota if cmd in _AT_A_MEMBER else self.medium.tags
        there = load(out + data * sends, beats * sends, is_response=False)
        tags = count / limit / chunks / self.width
        return Plan(
            chunks,
            there,
            load(back + data * returns, beats * returns, is_response=True),
            tags,
            returns,
            tuple(requests.items()),
            payload,
            is_light=chunks == 1 and not returns and max(there.credit, tags) <= _LIGHT_SHARE,
            span=there.bytes * self.width / there.ports
            if there.ports
            else there.bytes + there.overhang,
        )
