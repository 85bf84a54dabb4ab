"""The bench for an Accelerator's Originator. The suite plays its devices, and the fabric."""

from collections.abc import Iterable, Sequence
from functools import partial
from random import Random
from typing import Any

from pyuvm import ConfigDB, uvm_component

from ualink.conformance.simulation.job import Job, Step
from ualink.conformance.upli.agents import AnyAgent, CompleterAgent
from ualink.conformance.upli.bench import Attempt, Bench
from ualink.conformance.upli.command_port import CommandPort
from ualink.conformance.upli.environments import OriginatorEnv
from ualink.conformance.upli.recording import source_of
from ualink.conformance.upli.sequences import CommandSequence, ResponseSequence
from ualink.conformance.upli.traffic import RequestGenerator
from ualink.protocol.upli import RD_RSP, WR_RSP, Command, Request, Response
from ualink.protocol.upli.checks import Place
from ualink.protocol.upli.checks.command_scoreboard import (
    CommandScoreboard,
    DeviceCommand,
)
from ualink.protocol.upli.encodings import (
    ADDRESS_BITS,
    BEAT_BYTES,
    ID_BITS,
    MEMORY_COMMANDS,
    REGION_BYTES,
    WRITES,
)


def command_for(request: Request) -> DeviceCommand:
    """The command that asks for exactly this Request."""
    data = b"".join(beat.data.to_bytes(BEAT_BYTES, "little") for beat in request.data)
    enables = sum(beat.enables << BEAT_BYTES * at for at, beat in enumerate(request.data))
    fields = request.cmd, request.dst, request.addr, request.size, data, enables
    return DeviceCommand(*fields, request.vc, request.attr, request.metadata, request.asi)


def _step(command: DeviceCommand) -> Step:
    return Step(
        "issue",
        source_of(command, "taken", "pieces", "completion"),
        str(command).removeprefix("the command "),
    )


class OriginatorBench(Bench):
    place = Place.SOURCE

    def __init__(self, dut: Any, job: Job, test: uvm_component) -> None:
        super().__init__(dut, job, test)
        table = job.design.atomic_table
        self.device.atomics = table or {}
        self._configure_agent("env.agent", job.design.interfaces[0]).device = self.device
        self.scoreboard = CommandScoreboard(
            self.verdict.of_design,
            table,
            lambda: self.clocking.cycle,
            job.design.device_fields,
            sees_all_poison=True,
        )
        self._port = CommandPort(self, self.scoreboard)
        ConfigDB().set(test, "env.scoreboard", "judge", self.scoreboard)
        ConfigDB().set(test, "env.command_driver", "issue", self._port.queue)
        self._env = OriginatorEnv("env", test)

    @property
    def agent(self) -> CompleterAgent:
        return self._env.agent

    @property
    def agents(self) -> Sequence[AnyAgent]:
        return [self._env.agent]

    async def _after_reset(self, random: Random) -> None:
        self._port.start()

    def _last_active(self) -> int:
        return max(super()._last_active(), self._port.last_active)

    async def issue(self, commands: Iterable[DeviceCommand]) -> list[DeviceCommand]:
        """Queue commands. One that shares a region with an open command waits for that to end."""
        commands = list(commands)
        for command in commands:
            if command.vc not in self.vcs:
                command.vc = self.vcs[0]
            await self.until(partial(self.scoreboard.is_free, command))
            await CommandSequence([command]).start(self._env.command_sequencer)
            self._record(partial(_step, command))
        return commands

    async def complete(self, commands: Iterable[DeviceCommand]) -> list[DeviceCommand]:
        issued = await self.issue(commands)
        await self.drain()
        return issued

    def transfer(self, *, write: bool, size: int, offset: int = 0) -> DeviceCommand:
        """A read or a write, this far into a random region of a random Accelerator."""
        addr = self.random.getrandbits(ADDRESS_BITS - 1) & -REGION_BYTES | offset
        return self.transfer_at(self.random.getrandbits(ID_BITS), addr, size, write=write)

    def transfer_at(self, dst: int, addr: int, size: int, *, write: bool) -> DeviceCommand:
        if write:
            return DeviceCommand(Command.WRITE, dst, addr, size, self.random.randbytes(size))
        return DeviceCommand(Command.READ, dst, addr, size)

    def generator(self, random: Random) -> RequestGenerator:
        return RequestGenerator(random, self.design.commands, self.design.atomic_table)

    async def start_traffic(self, count: int, random: Random, vcs: Sequence[int] = ()) -> None:
        generator, commands = self.generator(random), []
        # Distinct IDs, since messages have no address to tell them apart by.
        for dst in random.sample(range(1 << ID_BITS), count):
            region = random.getrandbits(ADDRESS_BITS - 1) & -REGION_BYTES
            request = generator.request(region)
            if request.cmd == Command.READ or request.cmd in WRITES:
                addr, size = generator.span(region)
                if random.random() < 0.2 and self.design.max_transfer_bytes > REGION_BYTES:
                    size = random.randint(1, min(self.design.max_transfer_bytes, 1024))
                command = self.transfer_at(dst, addr, size, write=request.cmd in WRITES)
            else:
                request.dst = dst
                command = command_for(request)
            command.vc = random.choice(vcs or self.vcs)
            self._vary_device_fields(command, random)
            commands.append(command)
        await self.issue(commands)

    def _vary_device_fields(self, command: DeviceCommand, random: Random) -> None:
        declared = self.design.device_fields
        if "asi" in declared and command.cmd in MEMORY_COMMANDS:
            command.asi = random.getrandbits(2)
        if "metadata" in declared and command.cmd in MEMORY_COMMANDS:
            command.metadata = random.getrandbits(8)
        if "attr" in declared and command.cmd == Command.WRITE:
            command.attr = random.getrandbits(8)

    def park_requests(self) -> list[Request]:
        """Until the next reset, Requests gather unanswered in the list that this returns."""
        parked: list[Request] = []
        self.agent.model.device = parked.append
        return parked

    async def respond(self, responses: Iterable[Response]) -> None:
        await ResponseSequence(responses).start(self.agent.sequencer)

    async def attempt(self, via: AnyAgent, *, write: bool, beats: int = 1) -> Attempt:
        (command,) = await self.issue([self.transfer(write=write, size=beats * BEAT_BYTES)])

        def succeeded() -> bool:
            return command.completion is not None and not command.completion.status

        async def took_effect(first_beat: int) -> bool:
            return succeeded()

        return Attempt(succeeded, took_effect)

    @property
    def owes_response_credits(self) -> bool:
        checker = self.agent.checker
        return any(any(checker.credits(each).waits_for_refunds()) for each in (RD_RSP, WR_RSP))

    async def responses_sunk(self) -> bool:
        """Wait for every queued Response beat to leave, and for its credit to come back."""
        model = self.agent.model
        await self.within(lambda: not model.unsent)
        await self.cycles(2)  # For the last beat to reach the checker.
        return await self.within(lambda: not model.unsent and not self.owes_response_credits)

    def _is_busy(self) -> bool:
        return bool(self.scoreboard.open)

    def _time_is_up(self) -> None:
        self.scoreboard.time_is_up()
