"""A pyuvm test of the scratchpad, built from ualink's components. run.py simulates it."""

from typing import Any

import cocotb
import pyuvm
from cocotb.clock import Clock

from ualink.conformance.upli import AgentConfig, Clocking, CompleterEnv, RequestSequence, UpliBus
from ualink.protocol.upli import AddressMap, Request, Side, Window
from ualink.protocol.upli.checks import InterfaceConfig, MemoryScoreboard, Place

BASE = 0x8000_0000


class WriteThenRead(pyuvm.uvm_test):
    def build_phase(self) -> None:
        dut: Any = cocotb.top
        self.clocking = Clocking.from_reset(dut.clk_i, dut.rst_i, active_level=True)
        facts = InterfaceConfig(Place.DESTINATION)
        config = AgentConfig(self.clocking, UpliBus.from_prefix(dut, ""), facts)
        self.ledger = config.ledgers[Side.COMPLETER]
        judge = MemoryScoreboard(self.ledger, AddressMap([Window(BASE, 0x2000)]), None)
        pyuvm.ConfigDB().set(self, "env.agent", "config", config)
        pyuvm.ConfigDB().set(self, "env.scoreboard", "judge", judge)
        self.env = CompleterEnv("env", self)
        self.seen = pyuvm.uvm_tlm_analysis_fifo("seen", self)

    def connect_phase(self) -> None:
        self.env.agent.monitor.transactions.connect(self.seen.analysis_export)

    async def run_phase(self) -> None:
        self.raise_objection()
        dut: Any = cocotb.top
        dut.scan_en_i.value = dut.test_mode_i.value = 0
        dut.rst_i.value = 1
        Clock(dut.clk_i, 10).start(start_high=False)
        cocotb.start_soon(self.clocking.run())
        await self.clocking.cycles(4)
        dut.rst_i.value = 0
        for request in Request.write(BASE + 60, b"across two beats"), Request.read(BASE + 60, 16):
            await RequestSequence([request]).start(self.env.agent.sequencer)
            self.logger.info(await self.seen.get())
        self.drop_objection()

    def check_phase(self) -> None:
        assert "UPLI.read-returns-latest" in self.ledger.exercised
        assert not self.ledger.violations, self.ledger.violations


@cocotb.test(timeout_time=10_000)
async def write_then_read(_: object) -> None:
    await pyuvm.uvm_root().run_test(WriteThenRead)
