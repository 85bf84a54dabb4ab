"""Reads, writes, statuses and messages at a Completer (2.7.4, 2.7.5, 2.7.10, 2.8)."""

from dataclasses import replace

from ualink.binding.description import Role
from ualink.conformance.case import case
from ualink.conformance.upli.bench import PLAIN
from ualink.conformance.upli.completer_bench import SCRATCH_BYTES, CompleterBench
from ualink.protocol.upli import Command, Message, Request, Status, Transaction
from ualink.protocol.upli.encodings import (
    ADDRESS_BITS,
    BEAT_BYTES,
    ID_BITS,
    REGION_BYTES,
    TAG_BITS,
    VENDOR_COMMANDS,
    status_name,
)

_COMPLETER = [Role.COMPLETER]
_SWEPT_BYTES = 1 << 16


async def prepare(bench: CompleterBench, size: int = 1024, ports: int | None = None) -> list[int]:
    """Reset, and show that whole blocks can be written and read. Returns the regions so filled."""
    await bench.reset(ports=ports)
    await bench.fill(bench.scratch, bench.random.randbytes(size))
    await bench.read_back(bench.scratch, size)
    return list(range(bench.scratch, bench.scratch + size, REGION_BYTES))


def _expect_declared_status(bench: CompleterBench, command: str, done: list[Transaction]) -> None:
    due = bench.design.status_of(command)
    for each in done:
        if due is not None and each.response:
            bench.expect(
                "UPLI.rsp-status-reflects-outcome",
                each.response.status == due,
                f"{status_name(due)} for {each.request}, as in the description's statuses",
                status_name(each.response.status),
                [each],
            )


def _walk(bits: int) -> list[int]:
    ones = (1 << bits) - 1
    return [*[1 << bit for bit in range(bits)], *[ones ^ 1 << bit for bit in range(bits)], ones]


@case(
    roles=_COMPLETER,
    rules=["UPLI.rdrsp-matches-open-request", "UPLI.wrrsp-matches-open-request"],
    tour=True,
)
async def response_echoes_every_tag_bit(bench: CompleterBench) -> None:
    """Walk a one and a zero through the tag."""
    await bench.reset()
    for tag in _walk(TAG_BITS):
        await bench.complete([Request.write(bench.scratch, bench.random.randbytes(64), tag=tag)])
        await bench.complete([Request.read(bench.scratch, 64, tag=tag)])


@case(roles=_COMPLETER, rules=["UPLI.rdrsp-dst-is-requester", "UPLI.wrrsp-dst-is-requester"])
async def response_echoes_every_id_bit(bench: CompleterBench) -> None:
    """Walk through both IDs. Then many sources use one tag at once."""
    await bench.reset()
    ids = _walk(ID_BITS)
    for src, dst in zip(ids, reversed(ids), strict=True):
        for channel, request in (
            ("wrrsp", Request.write(bench.scratch, bytes(4), src=src, dst=dst)),
            ("rdrsp", Request.read(bench.scratch, 4, src=src, dst=dst)),
        ):
            (done,) = await bench.complete([request])
            if bench.design.true_source_id and done.response:
                bench.expect(
                    f"UPLI.{channel}-src-true-or-zero",
                    done.response.src == done.request.dst,
                    f"source ID {done.request.dst}, as true_source_id claims",
                    f"source ID {done.response.src}",
                    [done],
                )
    await bench.complete(Request.read(bench.scratch, 128, src=src, tag=5, port=0) for src in ids)


@case(roles=_COMPLETER, rules=["UPLI.rdrsp-vc-matches-request", "UPLI.wrrsp-vc-matches-request"])
async def response_echoes_every_vc(bench: CompleterBench) -> None:
    """A write and a read on each VC that has credits."""
    await bench.reset()
    for vc in bench.vcs:
        await bench.complete([Request.write(bench.scratch, bench.random.randbytes(64), vc=vc)])
        await bench.complete([Request.read(bench.scratch, 64, vc=vc)])


@case(roles=_COMPLETER, rules=["UPLI.read-returns-latest"], tour=True)
async def every_address_bit(bench: CompleterBench) -> None:
    """Flip each address bit in turn. No two addresses may share their memory, or their status."""
    await bench.reset()
    memory, status_at = bench.memory, bench.design.address_map.status_at
    for base in (memory.base, memory.base + memory.size - 4):
        flipped = [base ^ 1 << bit for bit in range(2, ADDRESS_BITS)]
        addresses = [addr for addr in (base, *flipped) if status_at(addr) is not None]
        for addr in addresses:
            await bench.complete([Request.write(addr, bench.random.randbytes(4))])
        await bench.complete(Request.read(addr, 4) for addr in addresses)
    # What was never written may hold anything, but no block may start out poisoned or in error.
    regions = range(memory.base, memory.base + min(memory.size, _SWEPT_BYTES), REGION_BYTES)
    await bench.complete(Request.read(region, REGION_BYTES) for region in regions)


@case(
    roles=_COMPLETER,
    rules=["UPLI.write-lane-by-address", "UPLI.write-disabled-bytes-kept"],
    tour=True,
)
async def write_lanes_and_enables(bench: CompleterBench) -> None:
    """Write one to four beats from every block, then ranges and patterns of every kind."""
    regions, random = await prepare(bench), bench.random

    async def write_and_read(writes: list[Request]) -> None:
        for start in range(0, len(writes), len(regions)):
            batch = zip(writes[start:], regions, strict=False)
            await bench.complete(
                replace(write, addr=region + write.addr) for write, region in batch
            )
            await bench.read_back(regions[0], REGION_BYTES * len(regions))

    spans = [(64 * first, 64 * beats) for first in range(4) for beats in range(1, 5 - first)]
    spans = [span for span in spans if span[1] <= BEAT_BYTES * bench.max_beats]
    with bench.probing("UPLI.write-lane-by-address", "writes of several beats, from any block"):
        for write in (Request.write, Request.write_full):
            await write_and_read([write(at, random.randbytes(size)) for at, size in spans])
    with bench.probing("UPLI.write-disabled-bytes-kept", "writes that leave some lanes disabled"):
        patterns = [0, *[1 << lane for lane in range(0, 64, 7)], *[~(1 << n) for n in (0, 31, 63)]]
        writes = [Request.write(0, random.randbytes(64), enables) for enables in patterns]
        writes += [
            Request.write(at, random.randbytes(size), random.getrandbits(size))
            for at, size in spans
        ]
        await write_and_read(writes)
    with bench.probing("UPLI.write-lane-by-address", "writes that start and end within a block"):
        generator = bench.generator()
        await write_and_read([generator.write(0) for _ in range(48)])


@case(
    roles=_COMPLETER,
    rules=[
        "UPLI.read-lane-by-address",
        "UPLI.read-byte-selection",
        "UPLI.read-one-dword-high-nibble-ignored",
    ],
    tour=True,
)
async def read_lanes_and_selection(bench: CompleterBench) -> None:
    """Read from every doubleword and with every length, and then with every ReqAttr."""
    region, random = (await prepare(bench, REGION_BYTES))[0], bench.random
    with bench.probing("UPLI.read-lane-by-address", "reads of any start and length"):
        spans = [(at, 4 * random.randint(1, 64 - at // 4)) for at in range(0, 256, 4)]
        spans += [(4 * random.randint(0, 64 - size // 4), size) for size in range(4, 257, 4)]
        await bench.complete(Request.read(region + at, size) for at, size in spans)
    with bench.probing("UPLI.read-byte-selection", "reads that select some bytes of their ends"):
        reads = [
            Request.read(region + 4 * random.randrange(40), random.choice((8, 12, 72)))
            for _ in range(256)
        ]
        await bench.complete(replace(read, attr=attr) for attr, read in enumerate(reads))
        single = Request.read(region + 52, 4)
        await bench.complete(replace(single, attr=nibble * 0x11) for nibble in range(16))
    with bench.probing("UPLI.read-one-dword-high-nibble-ignored", "any ReqAttr[7:4] with ReqLen 0"):
        await bench.complete(replace(single, attr=attr) for attr in range(0, 256, 3))


@case(
    roles=_COMPLETER,
    rules=["UPLI.rdrsp-error-full-length", "UPLI.rdrsp-error-filler-ones"],
    tour=True,
)
async def error_statuses(bench: CompleterBench) -> None:
    """Every command on every VC, at both ends of each window of the address map and outside it."""
    address_map = bench.design.address_map
    edges = {
        edge
        for window in address_map.windows
        for border in (window.base, window.base + window.size)
        for edge in (border - REGION_BYTES, border)
        if 0 <= edge < 1 << ADDRESS_BITS and address_map.status_at(edge) is not None
    }
    fails = any(address_map.status_at(edge) != Status.OKAY for edge in edges)
    await bench.require(fails, "the description names no address that gives an error")
    await prepare(bench, ports=bench.most_ports)
    generator = bench.generator()
    for edge in sorted(edges):
        requests = [Request.read(edge, 256), generator.read(edge), generator.write(edge)]
        requests.append(generator.write_full(edge))
        if "atomic" in bench.design.commands:
            requests += [generator.atomic(edge) for _ in range(3)]
        await bench.complete(replace(each, vc=vc) for vc in bench.vcs for each in requests)
    await bench.read_back(bench.scratch, 1024)


@case(roles=_COMPLETER, rules=["UPLI.msg-response-channel", "UPLI.msg-no-address-errors"])
async def standard_messages(bench: CompleterBench) -> None:
    """Send each standard message that the design takes. None may touch memory."""
    commands = bench.design.commands
    await bench.require({"nop", "key-roll"} & {*commands}, "the description allows no messages")
    if "key-roll" not in commands:
        bench.not_applicable("the description allows no KeyRoll", "UPLI.msg-no-address-errors")
    await prepare(bench, REGION_BYTES)
    for command, types in (("nop", [Message.NOP]), ("key-roll", list(Message)[1:])):
        if command in commands:
            messages = [Request.message(kind, vc=vc) for kind in types for vc in bench.vcs]
            _expect_declared_status(bench, command, await bench.complete(messages))
    await bench.read_back(bench.scratch, REGION_BYTES)


@case(
    roles=_COMPLETER,
    rules=[
        "UPLI.vendor-read-response-channel",
        "UPLI.vendor-write-response-channel",
        "UPLI.vendor-status-not-isolate",
    ],
)
async def vendor_commands(bench: CompleterBench) -> None:
    """Every vendor command and some vendor messages, each of which must get a Response."""
    await bench.require(
        "vendor" in bench.design.commands, "the description allows no vendor commands"
    )
    await prepare(bench, REGION_BYTES)
    generator = bench.generator()
    for cmd in (*sorted(VENDOR_COMMANDS), *[Command.MESSAGE] * 4):
        done = await bench.complete([generator.vendor(cmd), generator.vendor(cmd)])
        _expect_declared_status(bench, "vendor", done)
    await bench.read_back(bench.scratch, REGION_BYTES)


@case(roles=_COMPLETER, rules=["UPLI.same-region-pipelining-accepted"])
async def many_requests_on_one_region(bench: CompleterBench) -> None:
    """Many Requests at once: first each on a region of its own, and then all on one."""
    await bench.reset()
    regions, random = (
        range(bench.scratch, bench.scratch + SCRATCH_BYTES, REGION_BYTES),
        bench.random,
    )
    generator = bench.generator()
    # Not `prepare`, which itself has several Requests open on a region.
    for at in range(0, REGION_BYTES, BEAT_BYTES):
        await bench.complete(
            Request.write_full(region + at, random.randbytes(BEAT_BYTES)) for region in regions
        )
    makers = generator.read, generator.write
    batches = [[random.choice(makers)(0) for _ in regions] for _ in range(4)]
    for batch in batches:
        spread = zip(batch, regions, strict=True)
        await bench.complete(replace(each, addr=region + each.addr) for each, region in spread)
    with bench.probing("UPLI.same-region-pipelining-accepted", "many open Requests on one region"):
        for batch in batches:
            await bench.complete(replace(each, addr=regions[0] + each.addr) for each in batch)
            await bench.read_back(regions[0], REGION_BYTES)


@case(roles=_COMPLETER, rules=["UPLI.split-access-done-before-response"])
async def read_straight_after_write_response(bench: CompleterBench) -> None:
    """The moment that a long write is answered, another source reads each of its blocks."""
    rule, region = "UPLI.split-access-done-before-response", bench.scratch

    async def write_then_read(pause: int) -> None:
        size = bench.max_beats * BEAT_BYTES
        for block in range(region, region + size, BEAT_BYTES):
            data = bench.random.randbytes(size)
            (write,) = await bench.send([Request.write(region, data, src=1, port=0)])
            await bench.until(lambda write=write: write.response)  # type: ignore[misc]
            await bench.cycles(pause)
            await bench.complete(
                Request.read(block, BEAT_BYTES, src=2 + port, port=port)
                for port in range(bench.ports[0])
            )

    for ports in bench.design.port_counts:
        await bench.reset(ports=ports)
        await write_then_read(pause=64)
        with bench.probing(rule, "a read straight after a write's Response"):
            await write_then_read(pause=0)


@case(roles=_COMPLETER, rules=["UPLI.single-copy-not-torn"])
async def reads_race_with_writes(bench: CompleterBench) -> None:
    """Several sources write one location whole while others read it. No read may mix two writes."""
    size = bench.design.single_copy_atomic_bytes
    await bench.require(size > 1, "the description declares no size to be single-copy atomic")
    for ports in bench.design.port_counts:
        # The gaps vary the distance between a write and the read that follows it.
        await bench.reset(replace(PLAIN, idle_chance=0.3), ports=ports)
        await bench.complete([Request.write(bench.scratch, bytes(size))])
        requests = []
        for value in range(1, 60):
            writer, reader = bench.random.randrange(ports), bench.random.randrange(ports)
            requests.append(
                Request.write(bench.scratch, bytes([value]) * size, src=writer, port=writer)
            )
            requests.append(Request.read(bench.scratch, size, src=reader, port=reader))
        for read in await bench.complete(requests):
            if read.request.cmd == Command.READ and read.response:
                values = sorted(set(read.response.bytes_at(bench.scratch, size)))
                expected = f"all {size} bytes from one write"
                actual = f"a mix of the writes that filled them with {values}"
                bench.expect(
                    "UPLI.single-copy-not-torn", len(values) == 1, expected, actual, [read]
                )
