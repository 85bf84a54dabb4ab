"""The peer: cocotbext-axi's AxiMaster into its AxiRam, over 512-bit wires."""

import json
import logging
import random
import time
from collections.abc import Awaitable, Callable
from pathlib import Path
from typing import Any

import cocotb
from cocotb.clock import Clock
from cocotb.triggers import ClockCycles, gather
from cocotbext.axi.axi_channels import AxiBus
from cocotbext.axi.axi_master import AxiMaster
from cocotbext.axi.axi_ram import AxiRam
from workload import IN_FLIGHT, ROUNDS, SIZES, TRANSACTIONS, TRANSFERS_PER_ROUND


async def _for_each(addresses: range, transfer: Callable[[int], Awaitable[None]]) -> None:
    async def worker(share: range) -> None:
        for address in share:
            await transfer(address)

    await gather(*(worker(addresses[first::IN_FLIGHT]) for first in range(IN_FLIGHT)))


async def _rate(master: Any, size: int) -> float:
    written: dict[int, bytes] = {}

    async def write(address: int) -> None:
        written[address] = random.randbytes(size)
        await master.write(address, written[address])

    async def read(address: int) -> None:
        assert (await master.read(address, size)).data == written[address]

    addresses = range(0, size * TRANSFERS_PER_ROUND, size)
    started = time.process_time()
    for _ in range(ROUNDS):
        await _for_each(addresses, write)
        await _for_each(addresses, read)
    return TRANSACTIONS / (time.process_time() - started)


@cocotb.test()
async def throughput(dut: Any) -> None:
    logging.disable(logging.INFO)
    Clock(dut.clk, 1000, "ps", impl="gpi").start()
    bus = AxiBus.from_prefix(dut, "axi")
    master = AxiMaster(bus, dut.clk, dut.rst)
    AxiRam(bus, dut.clk, dut.rst, size=1 << 16)
    for level in (1, 0):
        dut.rst.value = level
        await ClockCycles(dut.clk, 4)
    rates = {str(size): await _rate(master, size) for size in SIZES}
    Path("rates.json").write_text(json.dumps(rates), encoding="utf-8")
