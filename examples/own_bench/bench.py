"""A pyuvm test of your own, built from ualink's components. Run this file to simulate it."""

import os
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import cocotb
import pyuvm
from cocotb.clock import Clock
from cocotb_tools.check_results import get_results
from cocotb_tools.runner import get_runner

from ualink.conformance.upli import (
    AgentConfig,
    Clocking,
    CompleterAgent,
    CompleterEnv,
    RequestSequence,
    UpliBus,
)
from ualink.protocol.upli import DEFAULT_ATOMICS, AddressMap, Request, Side
from ualink.protocol.upli.checks import InterfaceConfig, MemoryScoreboard, Place


class WriteThenRead(pyuvm.uvm_test):
    def build_phase(self) -> None:
        dut: Any = cocotb.top
        self.clocking = Clocking(dut.clk, in_reset=lambda: not dut.rst_n.value)
        facts = InterfaceConfig(Place.DESTINATION)
        self.config = AgentConfig(
            self.clocking, UpliBus.from_vectors(dut.orig_in, dut.comp_out), facts
        )
        self.ledger = self.config.ledgers[Side.COMPLETER]
        judge = MemoryScoreboard(self.ledger, AddressMap(), DEFAULT_ATOMICS)
        pyuvm.ConfigDB().set(self, "env.agent", "config", self.config)
        pyuvm.ConfigDB().set(self, "env.scoreboard", "judge", judge)
        self.env = CompleterEnv("env", self)
        self.seen = pyuvm.uvm_tlm_analysis_fifo("seen", self)

        # A second agent stands in for your Completer, at the far end of the wires.
        far_end = AgentConfig(self.clocking, UpliBus.from_vectors(dut.orig_out, dut.comp_in), facts)
        pyuvm.ConfigDB().set(self, "memory", "config", far_end)
        self.memory = CompleterAgent("memory", self)

    def connect_phase(self) -> None:
        self.env.agent.monitor.transactions.connect(self.seen.analysis_export)

    async def run_phase(self) -> None:
        self.raise_objection()
        dut: Any = cocotb.top
        dut.rst_n.value = 0
        Clock(dut.clk, 2).start(start_high=False)
        cocotb.start_soon(self.clocking.run())
        await self.clocking.cycles(4)
        dut.rst_n.value = 1
        for request in Request.write(0x3C, b"across two beats"), Request.read(0x3C, 16):
            await RequestSequence([request]).start(self.env.agent.sequencer)
            self.logger.info(await self.seen.get())
        self.drop_objection()

    def check_phase(self) -> None:
        assert "UPLI.read-returns-latest" in self.ledger.exercised
        assert not self.ledger.violations, self.ledger.violations


@cocotb.test(timeout_time=1000)
async def write_then_read(_: object) -> None:
    await pyuvm.uvm_root().run_test(WriteThenRead)


if __name__ == "__main__":
    runner = get_runner(os.environ.get("SIM", "verilator"))
    with TemporaryDirectory() as folder:
        runner.build(
            sources=[Path(__file__).with_name("wires.sv")], hdl_toplevel="wires", build_dir=folder
        )
        raise SystemExit(get_results(runner.test("bench", "wires"))[1])
