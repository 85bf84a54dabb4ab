"""What a transfer does when it has arrived: in one piece, unless part of it may fail."""

from typing import TYPE_CHECKING

from ualink.emulation.fabric import Node
from ualink.emulation.runtime import RUNTIME_ASI, Data
from ualink.emulation.timed.medium import Plan
from ualink.emulation.transfers import (
    BarrierSignal,
    CommandTransfer,
    Put,
    Signal,
    Transfer,
    WriteTransfer,
)
from ualink.protocol.reduction.arrays import reduce_runs
from ualink.protocol.reduction.commands import Kind
from ualink.protocol.upli import Request
from ualink.protocol.upli.encodings import CARRIES_DATA

if TYPE_CHECKING:
    from ualink.emulation.timed.fabric import TimedFabric


def carry_out(transfer: Transfer, plan: Plan, fabric: "TimedFabric") -> None:
    dst, addr = transfer.dst, transfer.addr
    if type(transfer) is Put:
        fabric.mailboxes[dst].buffers[addr] = transfer.data
        return
    if transfer.cmd & CARRIES_DATA:
        fabric.written.append(dst)
    if type(transfer) is Signal:
        counters = fabric.mailboxes[dst].counters
        counters[addr] = counters.get(addr, 0) + 1
    elif type(transfer) is BarrierSignal:
        fabric.mailboxes[dst].counters[addr] = int.from_bytes(transfer.data, "little")
    else:
        _in_memory(transfer, plan, fabric.nodes[dst])


def _in_memory(transfer: Transfer, plan: Plan, node: Node) -> None:
    addr, size, memory = transfer.addr, transfer.size, node.memory
    if addr + size <= node.memory_bytes:
        if type(transfer) is WriteTransfer:
            memory.put(addr, transfer.data)
            return
        if type(transfer) is Transfer and memory.first_poisoned(addr, size) is None:
            transfer.fetched = memory.read(addr, size)
            node.payload_bytes += plan.payload
            return
    for part in transfer.parts():
        transfer.complete(part, node.serve(part.request))


def carry_out_command(transfer: CommandTransfer, onward: Plan, fabric: "TimedFabric") -> None:
    command, addr = transfer.command, transfer.addr
    team = fabric.team_of(command.group)
    if transfer.asi != RUNTIME_ASI:
        _through_the_model(transfer, fabric)
        fabric.written += team
        return
    mailboxes = [fabric.mailboxes[member] for member in team]
    if command.kind is Kind.MULTICAST_STORE:
        for each in mailboxes:
            each.buffers[addr] = transfer.data
    elif command.kind is Kind.MULTICAST_REDUCE:  # A collective only ever counts.
        for each in mailboxes:
            each.counters[addr] = each.count(addr) + 1
        fabric.written += team
    else:
        for member in team:
            fabric.nodes[member].payload_bytes += onward.payload
        first: Data = mailboxes[0].buffers[addr]
        runs = (bytes(each.buffers[addr]) for each in mailboxes)
        how = command.operation, command.element_type
        transfer.fetched = first if type(first) is range else reduce_runs(*how, runs)


def _through_the_model(transfer: CommandTransfer, fabric: "TimedFabric") -> None:
    engine = fabric.engine()
    for part in transfer.parts():
        engine.offer(part.request)
        while isinstance(item := engine.outbox.popleft(), Request):
            engine.receive(item.dst, fabric.nodes[item.dst].serve(item))
        transfer.complete(part, item)
