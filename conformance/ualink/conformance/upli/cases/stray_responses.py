"""Beats that no open Request is owed, for an Originator that claims to ignore them (2.7.5)."""

from collections.abc import Container, Iterable, Iterator
from dataclasses import replace

from ualink.binding.description import Role
from ualink.conformance.case import case
from ualink.conformance.upli.originator_bench import OriginatorBench, command_for
from ualink.protocol.upli import RD_RSP, Command, Message, Request, Status
from ualink.protocol.upli.checks.command_scoreboard import DeviceCommand
from ualink.protocol.upli.checks.responses import proper_channel
from ualink.protocol.upli.encodings import ID_BITS, TAG_BITS, VENDOR_READS, VENDOR_WRITES
from ualink.protocol.upli.failures import error_response
from ualink.protocol.upli.models.completer import response_beats
from ualink.protocol.upli.signals import RdRspBeat, WrRspBeat

_RULE = "UPLI.rsp-any-order-accepted"
_Beat = RdRspBeat | WrRspBeat


def _one_of_each_kind(bench: OriginatorBench) -> list[DeviceCommand]:
    allowed, generator = bench.design.commands, bench.generator(bench.random)
    requests = [Request.message(n) for n in Message if ("key-roll" if n else "nop") in allowed]
    if "atomic" in allowed:
        requests += [
            replace(generator.atomic(0), cmd=cmd) for cmd in (Command.ATOMIC_R, Command.ATOMIC_NR)
        ]
    if "vendor" in allowed:
        requests += [generator.vendor(cmd) for cmd in (*VENDOR_READS, *VENDOR_WRITES)]
    return [
        *[bench.transfer(write=False, size=size) for size in (64, 128, 192)],
        bench.transfer(write=False, size=64, offset=192),
        *[bench.transfer(write=True, size=size) for size in (4, 64)],
        *[replace(command_for(request), dst=dst) for dst, request in enumerate(requests)],
    ]


def _strays(request: Request, ports: int, open_tags: Container[tuple[int, int]]) -> Iterator[_Beat]:
    """Each differs in one thing from a beat that would end this Request with CMPTO."""
    write = WrRspBeat(Status.CMPTO, request.dst, request.src, request.tag, request.vc, request.port)
    read, proper = RdRspBeat(*write), proper_channel(request)
    assert proper
    beat, on_other_channel = (read, write) if proper[0] is RD_RSP else (write, read)
    if not request.is_vendor_defined:
        tags = [request.tag ^ 1 << bit for bit in range(TAG_BITS)]
        yield from [beat._replace(tag=tag) for tag in tags if (beat.port, tag) not in open_tags]
        yield from [beat._replace(dst=beat.dst ^ 1 << bit) for bit in range(ID_BITS)]
        yield from [
            beat._replace(port=port) for port in range(ports) if (port, beat.tag) not in open_tags
        ]
    if request.cmd in (Command.READ, Command.ATOMIC_R):
        beats = request.blocks if request.cmd == Command.READ else 1
        yield from [read._replace(offset=offset) for offset in range(beats, 4)]
    yield on_other_channel


async def _send_strays(bench: OriginatorBench, beats: Iterable[_Beat]) -> None:
    waiting = [*bench.scoreboard.open]
    bench.scoreboard.strays = True
    for beat in beats:
        bench.agent.model.send([beat])
    sunk = await bench.responses_sunk()
    bench.expect(_RULE, sunk, "the credit of each stray beat back", "the Completer still waits")
    await bench.quiet(16)
    bench.scoreboard.strays = False
    over = [command for command in waiting if command.completion]
    bench.expect(_RULE, not over, "no end to a command for stray beats", f"{len(over)} ended", over)


@case(roles=[Role.ORIGINATOR], rules=[_RULE])
async def stray_responses(bench: OriginatorBench) -> None:
    """Beats with the wrong tag, ID, port, channel or offset come ahead of the true Responses."""
    await bench.require(bench.design.ignores_stray_responses, "ignores_stray_responses is not set")
    await bench.reset(ports=bench.most_ports)
    await bench.exercise(6)
    bench.misbehave()
    parked = bench.park_requests()
    await bench.issue(_one_of_each_kind(bench))
    while bench.scoreboard.open:
        await bench.until(lambda: parked or not bench.scoreboard.open)
        await bench.quiet(32)
        requests, tags = parked.copy(), {(request.port, request.tag) for request in parked}
        parked.clear()
        await _send_strays(bench, [b for r in requests for b in _strays(r, bench.most_ports, tags)])
        # Another error than that of the strays, so that the device's status tells them apart.
        for request in requests:
            bench.agent.model.send(response_beats(error_response(request, Status.TARGET_ABORT)))
        await bench.responses_sunk()
        await bench.quiet(32)

    # An offset that has come once is owed no longer.
    await bench.reset()
    parked = bench.park_requests()
    await bench.issue([bench.transfer(write=False, size=256)])
    await bench.until(lambda: parked)
    bench.agent.model.device = bench.device
    response = bench.device(parked[0])
    offsets = bench.random.sample(range(len(response.data)), len(response.data))
    for n, beat in enumerate(response_beats(response, offsets)):
        bench.agent.model.send([beat])
        if n == 0 and len(offsets) > 2:
            await bench.responses_sunk()
            await _send_strays(bench, [beat._replace(status=Status.CMPTO)])
    await bench.respond(map(bench.device, parked[1:]))
