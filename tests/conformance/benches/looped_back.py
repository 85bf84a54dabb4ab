"""cocotb tests of the stand-alone agents, on wires from an Originator to a Completer."""

import cocotb
import pytest
import pyuvm
from cocotb.clock import Clock
from cocotb.handle import Force, Release
from cocotb.triggers import ClockCycles, gather
from cocotb.types import LogicArray

from ualink.conformance.upli import (
    AgentConfig,
    Clocking,
    RuleBrokenError,
    UpliBus,
    UpliChecker,
    UpliCompleter,
    UpliMonitor,
    UpliOriginator,
)
from ualink.protocol import UsageError
from ualink.protocol.upli import ORIG_DATA, REQ, WR_RSP, AddressMap, Request
from ualink.protocol.upli.checks import InterfaceConfig, Place


async def ends(dut, **settings):
    near, far = UpliBus.from_prefix(dut, "near_"), UpliBus.from_prefix(dut, "far_")
    originator = UpliOriginator(near, dut.clk, dut.rst_n, address_map=AddressMap(), **settings)
    completer = UpliCompleter(far, dut.clk, dut.rst_n, **settings)
    passive = UpliChecker(near, dut.clk, dut.rst_n, **settings)
    dut.rst_n.value = 0
    Clock(dut.clk, 10).start(start_high=False)
    await ClockCycles(dut.clk, 3)
    dut.rst_n.value = 1
    return originator, completer, passive


def rules(checker):
    return [violation.rule for violation in checker.violations]


@cocotb.test()
async def traffic_crosses_and_is_seen(dut):
    originator, completer, passive = await ends(dut)
    await originator.write(0xF0, bytes(range(200)))
    assert completer.memory.read(0xF0, 200) == bytes(range(200))
    assert await originator.read(0xF1, 199) == bytes(range(1, 200))
    await originator.drain()
    assert passive.transactions.qsize() == 4


@cocotb.test()
@cocotb.parametrize(ports=[1, 4])
async def a_delay_breaks_no_rule(dut, ports):
    originator, _, passive = await ends(dut, ports=ports)
    writes = [Request.write(256 * n, bytes(256), port=0, tag=n) for n in range(3)]
    originator.callbacks.append(
        lambda b: b.delay(30) if b.channel is REQ and b["ReqTag"] == 1 else None
    )
    await gather(*map(originator.send, writes))
    await originator.drain()
    first, second, third = (passive.transactions.get_nowait().sent_at for _ in writes)
    assert (second - first, third - second) == ({1: 34, 4: 48}[ports], 4 * ports)


@cocotb.test()
async def a_changed_beat_keeps_its_parity_and_a_flipped_one_does_not(dut):
    def change(beat):
        if beat.channel is ORIG_DATA:
            beat["OrigData"] = 0x55

    originator, completer, passive = await ends(dut, raising=False)
    originator.callbacks.append(change)
    await originator.write(0, b"a")
    assert (completer.memory.read(0, 1), rules(completer)) == (b"\x55", [])
    originator.callbacks.append(
        lambda b: b.flip("orig_data", 9) if b.channel is ORIG_DATA else None
    )
    await originator.write(0, b"a")
    assert rules(completer) == rules(passive) == ["UPLI.parity-origdata-data"]
    assert rules(originator) == []


@cocotb.test()
async def a_dropped_response_is_a_stall_that_says_who_owes_what(dut):
    originator, completer, _ = await ends(dut, stall_cycles=50)
    completer.callbacks.append(lambda beat: beat.drop() if beat.channel is WR_RSP else None)
    with pytest.raises(RuleBrokenError, match=r"UPLI\.rsp-for-every-request"):
        await originator.write(0, b"a")


@cocotb.test(expect_error=RuleBrokenError)
async def a_broken_rule_fails_the_test(dut):
    originator, completer, _ = await ends(dut)
    completer.callbacks.append(lambda beat: beat.flip("WrRspTag"))
    await originator.write(0, b"a")


@cocotb.test()
async def a_wrong_prefix_lists_what_is_missing(dut):
    with pytest.raises(UsageError, match="ReqTag: nothing is spelt like s_ReqTag"):
        UpliBus.from_prefix(dut, "s_")
    assert UpliBus.from_prefix(dut, "near_").absent == {"ReqAuthTag", "WrRspParity"}


@cocotb.test()
async def a_read_of_x_raises(dut):
    originator, *_ = await ends(dut)
    assert await originator.read(0, 4) == bytes(4)
    dut.near_rd_rsp_data_o.value = Force(LogicArray("X" * 512))
    with pytest.raises(AssertionError, match="X or Z"):
        await originator.read(0, 4)
    dut.near_rd_rsp_data_o.value = Release()


@cocotb.test(expect_error=UsageError)
async def an_agent_that_missed_the_reset_says_so(dut):
    await ends(dut)
    await ClockCycles(dut.clk, 20)
    await UpliChecker(UpliBus.from_prefix(dut, "near_"), dut.clk, dut.rst_n).drain()


class Passive(pyuvm.uvm_test):
    def build_phase(self):
        dut = cocotb.top
        self.clocking = Clocking.from_reset(dut.clk, dut.rst_n)
        config = AgentConfig(
            self.clocking, UpliBus.from_prefix(dut, "far_"), InterfaceConfig(Place.SOURCE)
        )
        pyuvm.ConfigDB().set(self, "monitor", "config", config)
        self.monitor, self.seen = (
            UpliMonitor("monitor", self),
            pyuvm.uvm_tlm_analysis_fifo("seen", self),
        )

    def connect_phase(self):
        self.monitor.transactions.connect(self.seen.analysis_export)

    async def run_phase(self):
        self.raise_objection()
        cocotb.start_soon(self.clocking.run())
        originator, *_ = await ends(cocotb.top)
        await originator.write(0x40, b"a")
        assert (await self.seen.get()).request.addr == 0x40
        self.drop_objection()


@cocotb.test(timeout_time=10_000)
async def a_pyuvm_monitor_alone(_):
    await pyuvm.uvm_root().run_test(Passive)
