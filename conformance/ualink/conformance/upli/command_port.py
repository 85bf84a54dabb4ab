"""Plays the device behind an Originator, through the hooks `issue` and `completion`."""

from cocotb.queue import Queue

from ualink.conformance.simulation.hooks import HookError
from ualink.conformance.simulation.testbench import Testbench
from ualink.protocol.upli.checks.command_scoreboard import (
    CommandScoreboard,
    Completion,
    DeviceCommand,
)

_FIELDS = "cmd", "dst", "addr", "size", "data", "enables", "vc", "attr", "metadata"


class CommandPort:
    """`which` goes in front of each hook's arguments, for a design with several Originators."""

    def __init__(self, bench: Testbench, scoreboard: CommandScoreboard, *which: int) -> None:
        self._bench, self._scoreboard, self._which = bench, scoreboard, which
        self._commands: list[DeviceCommand] = []
        self._to_issue: Queue[int] = Queue()
        self._fields = _FIELDS + ("asi",) * ("asi" in bench.design.device_fields)
        self.last_active = 0

    def start(self) -> None:
        """After each reset."""
        self._to_issue = Queue()
        self._bench.spawn(self._issue_commands())
        self._bench.spawn(self._collect_completions())

    def queue(self, command: DeviceCommand) -> None:
        self._scoreboard.issued(command)
        self._to_issue.put_nowait(len(self._commands))
        self._commands.append(command)

    async def _issue_commands(self) -> None:
        while True:
            command = self._commands[number := await self._to_issue.get()]
            fields = {name: getattr(command, name) for name in self._fields}
            await self._bench.hooks.issue(*self._which, number, **fields)
            command.taken = True

    async def _collect_completions(self) -> None:
        while True:
            number, status, data, poisoned = await self._bench.hooks.completion(*self._which)
            if number is None:
                self._scoreboard.completed_nothing(status)
                await self._bench.cycles(1)
                continue
            if number not in range(len(self._commands)):
                raise HookError(f"completion returned {number!r}, which issue was never given")
            self.last_active = self._bench.clocking.cycle
            self._scoreboard.completed(self._commands[number], Completion(status, data, poisoned))
