"""Protected traffic as a list that a test can tamper with, and captures of such a list."""

from dataclasses import replace
from functools import cache
from itertools import count, groupby
from typing import NamedTuple

from support.links import any_requests
from ualink.pcap.cycles import UpliCycles
from ualink.pcap.records import Flag, Layer, Record, Tap
from ualink.protocol.security import Security, SecurityBlock, Tenant
from ualink.protocol.security.terms import rolled_by
from ualink.protocol.tl import Device, ResponsePart, StreamConfig
from ualink.protocol.tl.models import LinkEnd, Packing
from ualink.protocol.upli import Request
from ualink.protocol.upli.models import Behaviour, Completer, MemoryDevice, Originator
from ualink.protocol.upli.models.completer import response_beats

IDS = 3, 9
"""The first sends direction a."""
_AT_ONCE, _TAGS = 4, 12


class Conversation(NamedTuple):
    security: Security
    masters: dict
    wire: list
    """Each transfer with its direction."""
    sent: list
    """The plaintext of all but the swaps' own."""


@cache
def conversation(mode="integrity", derived=5, master=7, rounds=8):
    """Two blocks send each other all kinds of Request."""
    kinds = (any_requests(seed, rounds * _AT_ONCE, False) for seed in IDS)
    requests = [[each for each in own if rolled_by(each) is None] for own in kinds]
    return talk(Security(mode, derived_threshold=derived, master_threshold=master), requests)


def talk(security, requests, answer=None, seed=0):
    blocks = [SecurityBlock(id_, security.mode, security.profile) for id_ in IDS]
    tenant, wire, sent = Tenant(blocks, security, seed), [], []
    answer = answer or MemoryDevice()
    for first in range(0, len(requests[0]), _AT_ONCE):
        for way, block in enumerate(blocks):
            for tag, request in enumerate(requests[way][first : first + _AT_ONCE], first % _TAGS):
                header = {"src": block.id, "dst": IDS[1 - way], "tag": tag, "port": 0}
                sent.append(replace(request, **header))
                block.send(sent[-1])
        while any(block.outgoing for block in blocks):
            for way, block in enumerate(blocks):
                while block.outgoing:
                    wire.append((way, block.outgoing.popleft()))
                    if isinstance(plain := blocks[1 - way].receive(wire[-1][1]), Request):
                        sent.append(ResponsePart.whole(answer(plain)))
                        blocks[1 - way].send(sent[-1])
                    tenant.step()
    assert not tenant.alarms
    masters = {pair: tenant.masters[pair] for pair in (IDS, IDS[::-1])}
    return Conversation(security, masters, wire, sent)


def on_a_link(wire, *, auth=True, compress=False, **settings):
    """As TL flits. Each transfer arrives before the next is sent."""
    tap = Tap(Layer.TL, "link", auth=auth, **{"start": "reset", "encrypted": True} | settings)
    packing = Packing(compress_responses=float(compress), compress_with_auth=compress)
    configs = [StreamConfig(device, auth, encrypted=not compress) for device in Device]
    ends, cycles = [LinkEnd(config, packing=packing) for config in configs], count()
    for sender, transfer in wire:
        ends[sender].submit(transfer)
        receiver = ends[1 - sender]
        while not (receiver.take_request() or receiver.take_response()):
            cycle = next(cycles)
            for way, end in enumerate(ends):
                assert not end.error
                if flit := end.transmit():
                    ends[1 - way].receive(flit)
                    flags = Flag.M0 * flit.m0 | Flag.M1 * flit.m1
                    yield Record(tap, bytes(flit), way, flags, None, cycle)


def on_upli(wire, name="upli", *, encrypted=True):
    """The first block's Requests and their Responses. A Read may overtake a Write's data."""
    cycles = UpliCycles(Tap(Layer.UPLI, name, start="reset", auth=True, encrypted=encrypted))
    originator = Originator(behaviour=Behaviour(reads_during_bursts=True))
    originator.follows_tags = False
    completer, numbers = Completer(device=lambda request: None), count(2)
    yield cycles.record(1, None, (0, 0), flags=Flag.IN_RESET)
    orig = comp = 0
    own = [each for way, each in wire if isinstance(each, Request) != bool(way)]
    for _, transfers in groupby(own, lambda each: isinstance(each, Request)):
        for each in transfers:
            if isinstance(each, Request):
                originator.submit(each)
            else:
                completer.send(response_beats(each))
        idle = 0
        while (idle := 0 if originator.unsent or completer.unsent else idle + 1) < 4:
            if record := cycles.record(next(numbers), None, (orig, comp)):
                yield record
            orig, comp = originator.step(comp), completer.step(orig)
