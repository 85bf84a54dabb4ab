"""Sequence items, one for each transaction, and the sequences that send lists of them."""

from collections.abc import Callable, Iterable

from pyuvm import uvm_component, uvm_seq_item_export, uvm_sequence, uvm_sequence_item, uvm_sequencer

from ualink.protocol.upli import Request, Response, Transaction
from ualink.protocol.upli.checks.command_scoreboard import DeviceCommand


class _Export(uvm_seq_item_export):
    async def get_next_item(self) -> uvm_sequence_item:
        item: uvm_sequence_item = await self.req_q.get()
        self.current_item = item
        return item


class Sequencer(uvm_sequencer):
    """First come, first served, in two task switches for a run of items. pyuvm's takes five each.

    Our drivers take an item in no time, so `start_item` has nothing to wait for.
    """

    bypass: Callable[[Request], Transaction] | None = None
    """If set, a `RequestSequence` calls this, and makes no items."""

    def __init__(self, name: str, parent: uvm_component) -> None:
        super().__init__(name, parent)
        self.seq_item_export = _Export("direct_export", self)

    async def start_item(self, item: uvm_sequence_item) -> None:
        pass

    def queue_item(self, item: uvm_sequence_item) -> None:
        """In place of `finish_item`, if a later item is sure to be waited for."""
        self.seq_item_export.req_q.put_nowait(item)

    async def finish_item(self, item: uvm_sequence_item) -> None:
        self.queue_item(item)
        await item.finish_condition.wait()


class RequestItem(uvm_sequence_item):
    def __init__(self, request: Request, name: str = "request") -> None:
        super().__init__(name)
        self.request = request
        self.transaction: Transaction | None = None
        """Set by the driver when it queues the Request, and filled in as things happen."""

    def __str__(self) -> str:
        return str(self.transaction or self.request)


class ResponseItem(uvm_sequence_item):
    def __init__(self, response: Response, name: str = "response") -> None:
        super().__init__(name)
        self.response = response


class CommandItem(uvm_sequence_item):
    def __init__(self, command: DeviceCommand, name: str = "command") -> None:
        super().__init__(name)
        self.command = command


class RequestSequence(uvm_sequence):
    """Ends when the driver has queued every Request, without waiting for Responses."""

    def __init__(self, requests: Iterable[Request], name: str = "requests") -> None:
        super().__init__(name)
        self._requests = requests
        self.transactions: list[Transaction] = []

    async def body(self) -> None:
        ours = self.sequencer if isinstance(self.sequencer, Sequencer) else None
        if ours and ours.bypass:
            self.transactions += map(ours.bypass, self._requests)
            return
        items = [*map(RequestItem, self._requests)]
        for item in items:
            await self.start_item(item)
            if ours and item is not items[-1]:
                ours.queue_item(item)
            else:
                await self.finish_item(item)
        for item in items:
            assert item.transaction
            self.transactions.append(item.transaction)


class ResponseSequence(uvm_sequence):
    def __init__(self, responses: Iterable[Response], name: str = "responses") -> None:
        super().__init__(name)
        self._responses = responses

    async def body(self) -> None:
        for response in self._responses:
            item = ResponseItem(response)
            await self.start_item(item)
            await self.finish_item(item)


class CommandSequence(uvm_sequence):
    def __init__(self, commands: Iterable[DeviceCommand], name: str = "commands") -> None:
        super().__init__(name)
        self._commands = commands

    async def body(self) -> None:
        for command in self._commands:
            item = CommandItem(command)
            await self.start_item(item)
            await self.finish_item(item)
