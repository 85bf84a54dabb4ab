"""Requests that must reach no member."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import chain

from ualink.binding import Role
from ualink.conformance.case import case
from ualink.conformance.reduction.bench import ENGINE, ReductionBench
from ualink.conformance.switch.routing import Flow
from ualink.protocol.reduction.commands import MAX_GROUPS, OFFSET_BITS, Command, Kind, command_of
from ualink.protocol.reduction.numerics import ElementType
from ualink.protocol.switch.routing import DENY_ALL
from ualink.protocol.upli import Message, Request
from ualink.protocol.upli.encodings import (
    BEAT_BYTES,
    CARRIES_DATA,
    REGION_BYTES,
    VENDOR_COMMANDS,
    VENDOR_MESSAGES,
)

_ENGINE = [Role.REDUCTION]


@case(roles=_ENGINE, rules=["RED.refusal"], tour=True)
async def commands_are_refused(bench: ReductionBench) -> None:
    """Each reason alone and with the others, between commands that succeed."""
    await bench.reset(ports=bench.most_ports, engine=True)
    random, number = bench.random, bench.facts.groups - 1
    others = {number ^ 1 << bit for bit in range(MAX_GROUPS.bit_length() - 1)}
    others |= {*range(number + 1, min(number + 3, MAX_GROUPS))}
    for atomics in (False, True):
        members = bench.choose_members(min(len(bench.switch_ports) - 1, 3))
        await bench.set_group(0, members)  # The group just past the table would wrap onto it.
        size = REGION_BYTES * random.randint(1, 1 << 20)
        await bench.set_group(number, members, size, atomics)
        wrapped = [1 << bit for bit in range(size.bit_length(), OFFSET_BITS)]
        tries = [(at, number, 0) for at in bench.switch_ports[:32]]
        tries += [(members[0], group, 0) for group in others]
        tries += [(members[0], number, offset) for offset in (size - REGION_BYTES, size, *wrapped)]
        for _ in range(30):
            at, offset = random.choice(bench.switch_ports), random.choice((0, size))
            tries.append((at, random.choice((number, number, *sorted(others - {0})[:1])), offset))
        await bench.complete(
            (at, ENGINE, bench.commands.any(group, offset, [kind]))
            for at, group, offset in tries
            for kind in Kind
        )
    # The least and the greatest sizes, and random ones, leave no bit of a size untried.
    for size in (REGION_BYTES, 2 * REGION_BYTES, (1 << OFFSET_BITS) - REGION_BYTES):
        await bench.set_group(number, members, size)
        offsets = size - REGION_BYTES, size
        await bench.complete((members[0], ENGINE, bench.commands.any(number, n)) for n in offsets)
    lacking = [each for each in ElementType if each not in bench.types]
    await bench.complete(
        (members[0], ENGINE, bench.commands.load(number, 0, 8, t)) for t in lacking
    )
    if ElementType.FP64 in lacking:
        add = Command(Kind.MULTICAST_REDUCE, number, 0, 8, ElementType.FP64, data=bytes(8))
        await bench.complete([(members[0], ENGINE, bench.commands.request(add))])
    await bench.set_group(number, [])
    await bench.complete([(members[0], ENGINE, bench.commands.load(number))])


def _foreign(bench: ReductionBench) -> Iterator[Request]:
    """Every other ReqCmd, with the fields of a command, and with the ReqMetaData of a message."""
    generator, data = bench.generator(), bench.random.randbytes(BEAT_BYTES)
    ordinary = [
        replace(Request.read(0, REGION_BYTES), attr=0),
        Request.write(0, data),
        Request.write_full(0, data),
        *[Request.atomic(0, 0, 4, [1], returns=returns) for returns in (False, True)],
    ]
    for metadata in Message:
        yield Request.message(metadata)
        vendors = map(generator.vendor, sorted(VENDOR_COMMANDS - {*Kind}))
        yield from (replace(each, metadata=int(metadata)) for each in (*ordinary, *vendors))
    yield Request.message(bench.random.choice(VENDOR_MESSAGES), data)
    yield from (generator.request(0) for _ in range(20))


def _malformed(bench: ReductionBench) -> Iterator[Request]:
    generator, commands = bench.generator(), bench.commands
    yield from (generator.vendor(int(kind)) for kind in Kind)
    for element_type in [each for each in bench.types if each.size == 8]:
        whole = commands.load(0, 0, 8, element_type)
        yield from (replace(whole, addr=a, length=n) for a, n in ((0, 0), (4, 0), (4, 1)))
    for kind in Kind:
        sound = commands.any(0, 0, [kind])
        yield from (replace(sound, attr=attr) for attr in range(256))
        # Another vendor's command may have fields that would do for one of ours.
        for cmd in sorted(VENDOR_COMMANDS):
            if cmd & CARRIES_DATA == kind & CARRIES_DATA:
                yield replace(commands.any(0, 0, [kind]), cmd=cmd)
        for _ in range(40):
            sound = commands.any(0, 0, [kind])
            yield replace(sound, addr=sound.addr ^ 1 << bench.random.randrange(8))
            yield replace(sound, length=sound.length ^ 1 << bench.random.randrange(6))
            beats = bench.random.randint(1, bench.max_beats)
            yield replace(sound, num_beats=beats - 1, data=(sound.data * beats)[:beats])
            if len(sound.data) > 1:
                yield replace(sound, num_beats=0, data=sound.data[:1])
            elif sound.data and bench.max_beats > 1:
                yield replace(sound, num_beats=1, data=sound.data * 2)


@case(roles=_ENGINE, rules=["RED.malformed-aborted"])
async def malformed_commands_are_aborted(bench: ReductionBench) -> None:
    """Ordinary Requests, other vendor commands, every bad ReqAttr, and ranges that do not fit."""
    members = await bench.start()
    bench.misbehave()
    flows: list[Flow] = []
    for request in chain(_foreign(bench), map(bench.commands.marked, _malformed(bench))):
        if not command_of(request):
            if bench.random.random() < 0.1:  # Being malformed comes before having no group.
                unknown = replace(request, addr=request.addr ^ 1 << OFFSET_BITS)
                flows.append((bench.random.choice(members), ENGINE, unknown))
            flows.append((bench.random.choice(members), ENGINE, request))
            flows += bench.random_commands(bench.random.random() < 0.1)
    await bench.complete(flows)


@case(roles=_ENGINE, rules=["SW.denied-dropped-silently"])
async def the_route_to_the_engine_is_denied(bench: ReductionBench) -> None:
    """Commands from a port of another virtual pod vanish, while the group's own go on."""
    await bench.reset(ports=bench.most_ports, engine=True)
    *members, outsider = bench.choose_members()
    await bench.set_group(0, members)
    await bench.route_to_engine(outsider.station, DENY_ALL & 1 << outsider.port)
    await bench.complete(bench.random_commands(20))
    await bench.send((outsider, ENGINE, bench.commands.any(0, 0, [kind])) for kind in Kind)
    await bench.drain_with_losses()
