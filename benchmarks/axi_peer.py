"""A peer: cocotbext-axi's AxiMaster into its AxiRam, over 512-bit wires."""

import logging
from typing import Any

import cocotb
from cocotb.clock import Clock
from cocotb.triggers import ClockCycles
from cocotbext.axi.axi_channels import AxiBus
from cocotbext.axi.axi_master import AxiMaster
from cocotbext.axi.axi_ram import AxiRam
from workload import SIZES, peer_rate, save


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

    async def read(address: int, size: int) -> bytes:
        return bytes((await master.read(address, size)).data)

    save({str(size): await peer_rate(master.write, read, size) for size in SIZES})
