"""Address caches and compressed Requests (5.5, 5.6, 5.9.3)."""

from collections.abc import Iterable
from dataclasses import replace
from itertools import cycle, product
from typing import Literal

from ualink.binding.description import TL_ROLES
from ualink.conformance.case import case
from ualink.conformance.tl.bench import INBOUND, OUTBOUND, TlBench
from ualink.conformance.tl.scenes import (
    UNCOMPRESSED,
    both_ways,
    credits_for,
    dictate,
    outbound,
    release_a_backlog,
    request_field,
    require_caches,
    reset_for_backlogs,
)
from ualink.conformance.tl.terms import Direction, Terms
from ualink.protocol.tl.config import REGION_LSB
from ualink.protocol.tl.credits import CreditClass
from ualink.protocol.upli import Request
from ualink.protocol.upli.encodings import (
    ADDRESS_BITS,
    BEAT_BYTES,
    ID_BITS,
    VENDOR_COMMANDS,
    VENDOR_READS,
)

Entries = dict[tuple[int | None, int], int]
"""The region in each row and way. With no row, it is the usual peer's."""


def _ways(bench: TlBench) -> range:
    return range(bench.design.tl.cache_ways)


def _load(bench: TlBench, places: Iterable[tuple[int | None, int]]) -> Entries:
    entries = {place: bench.pod.new_region() for place in places}
    for (row, way), region in entries.items():
        dictate(bench, request_field(bench, bench.read(region=region), row=row, way=way, load=True))
    return entries


async def _use(bench: TlBench, entries: Entries) -> None:
    """Once the loads have long been done."""
    await bench.drain()
    for (row, way), region in entries.items():
        dictate(bench, request_field(bench, bench.read(region=region), row=row, way=way, hit=True))
    await bench.drain()


async def _reset_with_one_hit(bench: TlBench, terms: Terms | None = None) -> None:
    await require_caches(bench)
    await bench.reset(terms=replace(terms or Terms(), packing=UNCOMPRESSED))
    await _use(bench, _load(bench, [(None, 0)]))


@case(roles=TL_ROLES, rules=["TL.cache-load"], tour=True)
async def every_way_loaded_and_replaced(bench: TlBench) -> None:
    """Load each way, and then load another region over it, by Reads and by other commands."""
    await require_caches(bench)
    await bench.reset(terms=Terms(packing=UNCOMPRESSED))
    await bench.exercise(8)
    with bench.probing("TL.cache-load", "loads into each way, and loads over those"):
        for way in [*_ways(bench)] * 2:
            await _use(bench, _load(bench, [(None, way)]))
        for way in _ways(bench):
            addr = bench.pod.block_in(region := bench.pod.new_region())
            loader = Request.write(addr + 5, b"odd") if way % 2 else Request.atomic(0, addr, 8, [1])
            dictate(bench, request_field(bench, loader, way=way, load=True))
            await _use(bench, {(None, way): region})


@case(roles=TL_ROLES, rules=["TL.cache-no-load"])
async def way_named_without_a_load(bench: TlBench) -> None:
    """Uncompressed Requests with CLOAD 0 name each loaded way, from other regions and its own."""
    await _reset_with_one_hit(bench)
    await _use(bench, entries := _load(bench, product([None], _ways(bench))))
    with bench.probing("TL.cache-no-load", "Requests with CLOAD 0 and any CWAY"):
        for way, region in product(range(4), (entries[None, 0], bench.pod.new_region())):
            dictate(bench, request_field(bench, bench.read(region=region), way=way))
        await _use(bench, entries)


@case(roles=TL_ROLES, rules=["TL.cache-load-visible-at-once"])
async def load_and_hit_in_one_half(bench: TlBench) -> None:
    """Hit an entry just above its load, just below it, and in the very next flit."""
    await _reset_with_one_hit(bench)
    at_once = credits_for(bench, CreditClass.REQUEST_CMD)
    await bench.require(at_once >= 3, "the design grants fewer than three Request credits")
    await _use(bench, entries := _load(bench, product([None], _ways(bench))))
    with bench.probing("TL.cache-load-visible-at-once", "hits right beside a load"):
        for way in _ways(bench):
            regions = entries[None, way], bench.pod.new_region(), bench.pod.new_region()
            for half in (
                [(0, 1, True), (4, 1, False), (6, 1, False)],
                [(0, 1, False), (2, 1, False), (4, 2, True)],
                [(0, 2, False)],
            ):
                fields = [
                    request_field(bench, read, sector=sector, way=way, load=load, hit=not load)
                    for sector, region, load in half
                    for read in [bench.read(region=regions[region])]
                ]
                dictate(bench, *fields)
            await bench.drain()


@case(roles=TL_ROLES, rules=["TL.cache-rx-entry-persists"])
async def entries_outlive_idles_and_traffic(bench: TlBench) -> None:
    """Use the entries again after a long silence, and after much uncompressed traffic."""
    await _reset_with_one_hit(bench)
    await _use(bench, entries := _load(bench, product([None], _ways(bench))))
    with bench.probing("TL.cache-rx-entry-persists", "a long wait between a load and its use"):
        await bench.cycles(1100)
        await _use(bench, entries)
        await bench.exercise(80)
        await _use(bench, entries)


def _rows(bench: TlBench) -> list[int]:
    return [row for row in range(bench.design.tl.accelerators) if row != bench.pod.accelerators[0]]


@case(roles=TL_ROLES, rules=["TL.cache-entries-independent"])
async def entries_do_not_disturb_each_other(bench: TlBench) -> None:
    """Fill every way of neighbouring rows, and then use them all."""
    await _reset_with_one_hit(bench)
    with bench.probing("TL.cache-entries-independent", "many entries in use at once"):
        await _use(bench, _load(bench, product(_rows(bench)[:9], _ways(bench))))


async def _every_row(bench: TlBench, device: Literal["accelerator", "switch"]) -> None:
    is_there = device in bench.design.tl.device
    await bench.require(
        is_there, f"the design is only for the {bench.design.tl.device[0].title()}'s end"
    )
    await _reset_with_one_hit(bench, Terms(device))
    await _use(bench, _load(bench, product(_rows(bench)[:4], [0])))
    with bench.probing(f"TL.cache-size-{device}", "an entry for each Accelerator of the pod"):
        way = bench.random.choice(_ways(bench))
        await _use(bench, _load(bench, product(_rows(bench), [way])))


@case(roles=TL_ROLES, rules=["TL.cache-size-accelerator"])
async def row_for_every_source(bench: TlBench) -> None:
    """In an Accelerator, load a row for each ID in the pod, and then use them all."""
    await _every_row(bench, "accelerator")


@case(roles=TL_ROLES, rules=["TL.cache-size-switch"])
async def row_for_every_destination(bench: TlBench) -> None:
    """In a Switch, load a row for each ID in the pod, and then use them all."""
    await _every_row(bench, "switch")


@case(
    roles=TL_ROLES,
    rules=["TL.cache-lockstep", "TL.cache-index-to-switch", "TL.cache-index-to-accelerator"],
)
async def more_regions_than_ways(bench: TlBench) -> None:
    """One peer and then several cycle through more regions than a row holds, with queues full."""
    await require_caches(bench)
    for device in bench.design.tl.device:
        await reset_for_backlogs(bench, Terms(device))
        pod, random, flows = bench.pod, bench.random, []
        for turn in range(100):
            direction = random.choice((OUTBOUND, OUTBOUND, INBOUND))
            # With one peer, a wrong replacement cannot pass for a wrong row.
            region = random.choice(pod.regions)
            peer = random.choice(pod.peers[0][: 1 if turn < 40 else None])
            for _ in range(random.randint(1, 3)):
                read = bench.read(vc=random.randrange(4), region=region)
                flows.append(pod.flow(direction, read, peer=peer))
        await release_a_backlog(bench, flows)


@case(roles=TL_ROLES, rules=["TL.cache-lockstep", "TL.creq-rx-address"])
async def regions_one_bit_apart(bench: TlBench) -> None:
    """After a hit comes a Request that differs in one bit of ReqAddr[56:20], or of its row.

    First come the regions that an empty entry may look like: all zeros and all ones.
    """
    await require_caches(bench)
    await bench.reset()
    pod, rows = bench.pod, _rows(bench)
    for region, peer in zip((0, (1 << ADDRESS_BITS) - (1 << REGION_LSB)), cycle(pod.peers[0])):
        reads = [bench.read(region=region) for _ in range(2)]
        await bench.complete(pod.flow(way, r, peer=peer) for way in Direction for r in reads)
    home, bits = bench.pod.regions[0], range(REGION_LSB, ADDRESS_BITS)
    regions = [region for bit in bits for region in (home, home, *[home ^ 1 << bit] * 2)]
    await bench.complete(both_ways(bench, [bench.read(region=region) for region in regions]))
    usual = pod.peers[0][0]
    peers = [peer for bit in range(ID_BITS) for peer in (usual, usual ^ 1 << bit) if peer in rows]
    await bench.complete(pod.flow(OUTBOUND, bench.read(), peer=peer) for peer in peers)


@case(
    roles=TL_ROLES,
    rules=[
        "TL.creq-only-read-write",
        "TL.creq-read-attr",
        "TL.creq-write-attr",
        "TL.creq-length",
        "TL.creq-aligned",
        "TL.creq-metadata-fits",
    ],
)
async def almost_compressible_requests(bench: TlBench) -> None:
    """Each hits in the cache, and misses one other condition for compression."""
    await require_caches(bench)
    await bench.reset()
    read, write, random = bench.read, bench.write, bench.random
    requests = [read(), read(), write(), write(full=True)]
    for bit in range(8):
        requests += [replace(read(), attr=0xFF ^ 1 << bit), replace(write(), attr=1 << bit)]
        requests += [replace(each, metadata=1 << bit) for each in (read(), write(full=True))]
    for beats in range(1, 5):  # With the ReqAttr that the other command implies.
        requests += [replace(read(beats), attr=0), replace(write(beats), attr=0xFF)]
        requests.append(replace(write(beats, full=True), attr=0xFF))
    spans = [(size, 0) for size in (*range(4, BEAT_BYTES, 4), 68, 96, 252)]
    spans += [(BEAT_BYTES, offset) for offset in range(4, BEAT_BYTES, 4)]
    for size, offset in (*spans, (60, 4), (4, 60)):
        requests.append(Request.read(read().addr + offset, size))
        requests += [Request.write(read().addr + offset, random.randbytes(size))] * (
            offset + size <= bench.max_beats * BEAT_BYTES
        )
    for returns in (True, False):
        atomic = Request.atomic(0, read().addr, 4, [1] * 16, returns=returns)
        requests += [atomic, read()]
    for cmd, attr in product(sorted(VENDOR_COMMANDS), (0, 0xFF)):
        data = random.randbytes(BEAT_BYTES * (cmd not in VENDOR_READS))
        requests += [Request.vendor(cmd, data, addr=read().addr, length=15, attr=attr)]
    await bench.complete(outbound(bench, requests))
