"""A plain cocotb test of the scratchpad, with ualink's Originator. run.py simulates it."""

from typing import Any

import cocotb
from cocotb.clock import Clock
from cocotb.triggers import ClockCycles

from ualink.conformance.upli import OutgoingBeat, UpliBus, UpliOriginator
from ualink.protocol.upli import ORIG_DATA, Request

BASE = 0x8000_0000


async def started(dut: Any) -> UpliOriginator:
    bus = UpliBus.from_prefix(dut, "")  # ReqVld is req_vld_i
    originator = UpliOriginator(bus, dut.clk_i, dut.rst_i, reset_active_level=True)
    dut.scan_en_i.value = dut.test_mode_i.value = 0
    dut.rst_i.value = 1
    Clock(dut.clk_i, 10).start(start_high=False)
    await ClockCycles(dut.clk_i, 4)
    dut.rst_i.value = 0
    return originator


@cocotb.test()
async def write_then_read(dut: Any) -> None:
    originator = await started(dut)
    await originator.write(BASE + 0xF8, b"across two regions")
    assert await originator.read(BASE + 0xF8, 18) == b"across two regions"
    await originator.drain()


@cocotb.test()
async def bad_parity_becomes_poison(dut: Any) -> None:
    def corrupt(beat: OutgoingBeat) -> None:
        if beat.channel is ORIG_DATA:
            beat.flip("OrigData", bit=3)

    originator = await started(dut)
    originator.callbacks.append(corrupt)
    await originator.write(BASE, bytes(64))
    assert (await originator.send(Request.read(BASE, 64))).poisoned
