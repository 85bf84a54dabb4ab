"""Steps that the cases of an Originator's Isolation Mode share (3.1.3)."""

from collections.abc import Sequence

from ualink.conformance.upli.bench import PLAIN
from ualink.conformance.upli.originator_bench import OriginatorBench
from ualink.protocol.upli import Request, Status, WrRspBeat
from ualink.protocol.upli.checks.command_scoreboard import DeviceCommand
from ualink.protocol.upli.encodings import status_name
from ualink.protocol.upli.models import Behaviour


def ended(commands: Sequence[DeviceCommand]) -> bool:
    return all(command.completion for command in commands)


def timed_out(command: DeviceCommand) -> bool:
    return command.completion is not None and command.completion.status == Status.CMPTO


def outcome(command: DeviceCommand) -> str:
    done = command.completion
    return f"{command} " + (f"ended with {status_name(done.status)}" if done else "is still open")


async def expect_cmpto(
    bench: OriginatorBench, rule: str, commands: Sequence[DeviceCommand], when: str
) -> None:
    await bench.within(lambda: ended(commands))
    wrong = [command for command in commands if not timed_out(command)]
    bench.expect(rule, not wrong, f"CMPTO to the device {when}", outcome((wrong or commands)[0]))


async def open_requests(
    bench: OriginatorBench,
    behaviour: Behaviour = PLAIN,
    *,
    writes: Sequence[bool],
    size: int = 64,
    ports: int | None = None,
) -> tuple[list[DeviceCommand], list[Request]]:
    """Start afresh, and leave commands unanswered, with no Req credit returned."""
    await bench.reset(behaviour, ports=ports)
    await bench.exercise(6)
    bench.scoreboard.may_time_out = True
    bench.withhold_credits([bench.agent])
    parked = bench.park_requests()
    commands = await bench.issue(bench.transfer(write=write, size=size) for write in writes)
    await bench.until(lambda: parked or not writes)
    await bench.quiet()
    return commands, parked


async def isolate(bench: OriginatorBench, like: Request | None = None) -> int:
    """Send ISOLATE, with the tag and IDs of a Request's Response or of none. Returns its port."""
    port = bench.random.randrange(bench.ports[0])
    beat = WrRspBeat(Status.ISOLATE, 0x2AA, 0x155, 0x5A5, bench.vcs[0], port, auth_tag=0xBAD)
    if like:
        beat = beat._replace(src=like.dst, dst=like.src, tag=like.tag, port=like.port)
    bench.agent.model.send([beat])
    await bench.until(lambda: bench.agent.checker.lapsed)
    return beat.port


async def expect_credits_back(bench: OriginatorBench) -> None:
    returned = await bench.responses_sunk()
    expected = "the credit of ISOLATE, and of every beat after it, back"
    bench.expect("RAS.isolation-returns-credits", returned, expected, "the Completer still waits")
