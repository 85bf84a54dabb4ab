"""The Requests that an Originator makes, and what it makes of Responses (2.7.8, 2.7.9, 2.8)."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import cycle, product

from ualink.binding.description import Role
from ualink.conformance.case import case
from ualink.conformance.upli.bench import LEAST_CREDIT, PLAIN
from ualink.conformance.upli.originator_bench import OriginatorBench, command_for
from ualink.protocol.upli import Command, Message, Payload, Request, Response, Status
from ualink.protocol.upli.encodings import (
    ADDRESS_BITS,
    BEAT_BYTES,
    ID_BITS,
    REGION_BYTES,
    TAG_BITS,
    VENDOR_ATOMICS,
    VENDOR_COMMANDS,
    VENDOR_MESSAGES,
)

_ORIGINATOR = [Role.ORIGINATOR]
_ATOMIC_RULES = [
    f"UPLI.atomic-{name}"
    for name in (
        *("one-operand-beat", "attr-reserved-zero", "enables-whole-element"),
        *("single-addr-aligned", "single-whole-elements", "single-no-64b-crossing"),
        *("double-len-15", "double-addr-aligned", "double-enables-mirrored"),
    )
]
_MESSAGE_RULES = [
    f"UPLI.msg-{name}"
    for name in (
        "type-legal",
        "standard-one-beat",
        "standard-zero-payload",
        "standard-reserved-zero",
    )
]


@case(
    roles=_ORIGINATOR, rules=["UPLI.read-lane-by-address", "UPLI.write-lane-by-address"], tour=True
)
async def every_size_and_alignment(bench: OriginatorBench) -> None:
    """Transfers that start and end on each side of a doubleword, a block and a region."""
    await bench.reset()
    most = bench.design.max_transfer_bytes
    starts = (0, 1, 3, 4, 63, 64, 128, 192, 252, 255)
    spans = [(start, size) for start in starts for size in (1, 2, 5, 64, 65, 128, 192, 256)]
    if most == REGION_BYTES:
        spans = [(start, size) for start, size in spans if start + size <= REGION_BYTES]
    else:
        spans += [(0, most), (255, most)]
    for write in (False, True):
        await bench.complete(
            bench.transfer(write=write, size=size, offset=at) for at, size in spans
        )


@case(roles=_ORIGINATOR, rules=["UPLI.req-src-is-own-id"])
async def every_id_and_address_bit(bench: OriginatorBench) -> None:
    """Walk a one through the destination ID and the address, under several IDs of its own."""
    for write in (False, True, False, True):
        await bench.reset()
        places = [(1 << bit % ID_BITS, 1 << bit) for bit in range(6, ADDRESS_BITS)]
        places.append(((1 << ID_BITS) - 1, (1 << ADDRESS_BITS) - 8))
        await bench.complete(bench.transfer_at(*place, 8, write=write) for place in places)


@case(roles=_ORIGINATOR, rules=["UPLI.order-region-one-port"])
async def one_region_keeps_to_one_port(bench: OriginatorBench) -> None:
    """Come back to the same few regions with every command, block and VC."""
    await bench.require(bench.most_ports > 1, "the design has one port to a station")
    random, generator = bench.random, bench.generator(bench.random)
    for ports in [count for count in bench.design.port_counts if count > 1]:
        await bench.reset(ports=ports)
        regions = [bench.transfer(write=False, size=4) for _ in range(4)]
        spans = [(random.randrange(252), 4) for _ in range(4)] + [(0, REGION_BYTES)]
        if bench.design.max_transfer_bytes > REGION_BYTES:
            spans.append((-4, 8))  # It begins in the region before.
        commands = [
            bench.transfer_at(region.dst, region.addr + at, size, write=write)
            for at, size in spans
            for write in (False, True)
            for region in regions
        ]
        if "atomic" in bench.design.commands:
            commands += [
                replace(command_for(generator.atomic(region.addr)), dst=region.dst)
                for region in regions * 2
            ]
        await bench.complete(replace(command, vc=random.choice(bench.vcs)) for command in commands)


@case(roles=_ORIGINATOR, rules=["UPLI.req-tag-unique"])
async def tags_wrap_round_an_open_one(bench: OriginatorBench) -> None:
    """Leave one Request open while more pass than there are tags."""
    await bench.reset()
    parked = bench.park_requests()
    await bench.issue([bench.transfer(write=False, size=4)])
    await bench.until(lambda: parked)
    bench.agent.model.device = bench.device
    await bench.issue(bench.transfer(write=False, size=4) for _ in range((1 << TAG_BITS) + 8))
    # The design may also stop, and wait for the open Request.
    await bench.quiet()
    await bench.respond(map(bench.device, parked))
    await bench.drain()


def _atomics_on_every_lane(bench: OriginatorBench) -> Iterator[Request]:
    """AtomicRs with one operand and with two, which between them enable and disable each lane."""
    by_operands = {
        each.operands: (n, each) for n, each in (bench.design.atomic_table or {}).items()
    }
    for operands, (op_type, operation) in by_operands.items():
        size, block = min(operation.sizes), BEAT_BYTES // operands
        values = [bench.random.getrandbits(8 * size) for _ in range(block // size)]
        for addr, odd in product(range(0, BEAT_BYTES, block), (0, 1)):
            firsts = [value if n % 2 == odd else None for n, value in enumerate(values)]
            seconds = values if operands == 2 else None
            yield Request.atomic(op_type, addr, size, firsts, seconds, dst=2 * addr + odd)


@case(roles=_ORIGINATOR, rules=[*_ATOMIC_RULES, "UPLI.atomic-disabled-return-ignored"])
async def atomic_commands(bench: OriginatorBench) -> None:
    """Atomics of each form, whose disabled elements come back as zeros and then as ones."""
    if not bench.design.commands:
        reason = "the description allows only reads and writes"
        bench.not_applicable(reason, "UPLI.req-fields-preserved")
    await bench.require("atomic" in bench.design.commands, "the description allows no Atomics")
    await bench.reset()
    generator, table = bench.generator(bench.random), bench.design.atomic_table

    async def atomics() -> None:
        op_types = [*(table or range(8))] * 4
        regions = range(0, REGION_BYTES * len(op_types), REGION_BYTES)
        await bench.complete(map(command_for, map(generator.atomic, regions, op_types)))
        await bench.complete(map(command_for, _atomics_on_every_lane(bench)))

    await atomics()
    if not table:
        reason = "the description has no atomic table"
        bench.not_applicable(reason, "UPLI.atomic-disabled-return-ignored")
        return
    with bench.probing("UPLI.atomic-disabled-return-ignored", "ones in the disabled elements"):
        bench.device.ones_in_disabled_elements = True
        await atomics()


@case(roles=_ORIGINATOR, rules=_MESSAGE_RULES)
async def message_commands(bench: OriginatorBench) -> None:
    """Each standard message that the design can send."""
    commands = bench.design.commands
    await bench.require({"nop", "key-roll"} & {*commands}, "the description allows no messages")
    await bench.reset()
    types = [kind for kind in Message if ("key-roll" if kind else "nop") in commands]
    await bench.complete(command_for(Request.message(kind, dst=kind)) for kind in types)


@case(roles=_ORIGINATOR)
async def vendor_commands_and_answers(bench: OriginatorBench) -> None:
    """Every vendor command, answered with any status, channel and length that it may have."""
    await bench.require(
        "vendor" in bench.design.commands, "the description allows no vendor commands"
    )
    await bench.reset()
    bench.device.vendor_variety = True
    generator, cmds = bench.generator(bench.random), [*sorted(VENDOR_COMMANDS), Command.MESSAGE] * 3
    await bench.complete(command_for(generator.vendor(cmd)) for cmd in cmds)
    # Where the vendor picks the channel, each command and type of message meets both.
    bench.device.vendor_variety = False
    either = [generator.vendor(cmd) for cmd in VENDOR_ATOMICS]
    either += [replace(generator.vendor(Command.MESSAGE), metadata=n) for n in VENDOR_MESSAGES]
    await bench.complete(map(command_for, either))
    lengths = cycle((4, 1, 2, 3))

    def on_rd_rsp(request: Request) -> Response:
        beats = [Payload(bench.random.getrandbits(512)) for _ in range(next(lengths))]
        return Response.to(request, Status.OKAY, beats)

    bench.agent.model.device = on_rd_rsp
    await bench.complete(map(command_for, either))


@case(roles=_ORIGINATOR, rules=["UPLI.rdrsp-both-modes-accepted"], tour=True)
async def both_read_response_modes(bench: OriginatorBench) -> None:
    """Single beats, shuffled and spaced out, among multi-beat Responses and other tags."""
    spread = replace(PLAIN, response_delay=(0, 30))
    await bench.withstands(
        "UPLI.rdrsp-both-modes-accepted",
        "Read Responses in single-beat mode",
        replace(PLAIN, single_beat_chance=1),
        replace(spread, single_beat_chance=0.5),
        control=spread,
        count=60,
    )


@case(roles=_ORIGINATOR, rules=["UPLI.rsp-any-order-accepted"], tour=True)
async def responses_in_any_order(bench: OriginatorBench) -> None:
    """Responses overtake each other, within and between the two channels."""
    await bench.withstands(
        "UPLI.rsp-any-order-accepted",
        "Responses out of order",
        replace(PLAIN, response_delay=(0, 120)),
        count=80,
    )


@case(roles=_ORIGINATOR, rules=["UPLI.read-unselected-lanes-ignored"])
async def junk_in_unselected_lanes(bench: OriginatorBench) -> None:
    """The lanes that a Read did not select hold zeros, and then junk."""
    await bench.reset()
    spans = [(bench.random.randrange(192), bench.random.randint(1, 64)) for _ in range(40)]
    await bench.complete(bench.transfer(write=False, size=size, offset=at) for at, size in spans)
    with bench.probing("UPLI.read-unselected-lanes-ignored", "junk in unselected lanes"):
        bench.device.junk_in_unselected_lanes = True
        await bench.complete(
            bench.transfer(write=False, size=size, offset=at) for at, size in spans
        )


@case(roles=_ORIGINATOR, rules=["RAS.poison-reaches-consumer"])
async def errors_and_poison_reach_the_device(bench: OriginatorBench) -> None:
    """Responses bring every error status, and poison on any beat."""
    await bench.reset(replace(PLAIN, response_delay=(0, 10), single_beat_chance=0.3))
    bench.device.error_chance = bench.device.poison_chance = 0.2
    await bench.exercise(120)
    if (most := bench.design.max_transfer_bytes) > REGION_BYTES:
        # One Request of many fails, or brings poison, and the good ones must not hide it.
        bench.device.error_chance = bench.device.poison_chance = 0.1
        size = min(most, 4 * REGION_BYTES)
        await bench.complete(bench.transfer(write=n % 3 == 0, size=size) for n in range(12))


@case(roles=_ORIGINATOR, rules=["UPLI.rsp-sunk-unconditionally"])
async def oldest_request_stays_unanswered(bench: OriginatorBench) -> None:
    """Answer all but the first Request. Their credits must come back meanwhile."""
    for write in (False, True):
        await bench.reset()
        parked = bench.park_requests()
        await bench.issue(bench.transfer(write=write, size=256) for _ in range(24))
        await bench.until(lambda parked=parked: parked)  # type: ignore[misc]
        await bench.quiet()
        first, *others = parked
        parked.clear()
        if not others:
            reason = "the design opens one Request at a time"
            bench.not_applicable(reason, "UPLI.rsp-sunk-unconditionally")
        await bench.respond(map(bench.device, others))
        await _expect_responses_sunk(
            bench, others, "UPLI.rsp-sunk-unconditionally", f"{first} is open"
        )
        bench.agent.model.device = bench.device
        await bench.respond(map(bench.device, [first, *parked]))
        await bench.drain()


@case(roles=_ORIGINATOR, rules=["UPLI.rsp-never-blocked"])
async def responses_while_requests_are_starved(bench: OriginatorBench) -> None:
    """Withhold Req and OrigData credits with work queued, and answer what is open."""
    await bench.reset(replace(LEAST_CREDIT, pool_credits=8))
    await bench.cycles(16)
    bench.withhold_credits([bench.agent])
    parked = bench.park_requests()
    await bench.issue(bench.transfer(write=n % 4 == 1, size=256) for n in range(24))
    await bench.until(lambda: parked)
    await bench.quiet()
    bench.agent.model.device = bench.device
    await bench.respond(map(bench.device, parked))
    await _expect_responses_sunk(bench, parked, "UPLI.rsp-never-blocked", "Req has no credit")
    bench.withhold_credits([bench.agent], 0)
    await bench.drain()


async def _expect_responses_sunk(
    bench: OriginatorBench, answered: list[Request], rule: str, circumstance: str
) -> None:
    if answered:
        model, sunk = bench.agent.model, await bench.responses_sunk()
        bench.expect(
            rule,
            sunk,
            f"{len(answered)} Responses taken and their credits returned, while {circumstance}",
            "the Completer still waits for credits"
            + (f", with {model.unsent} beats unsent" if model.unsent else ""),
        )
