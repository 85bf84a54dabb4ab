"""Two TL agents in a bench of one's own, each of which takes the other for the design."""

import cocotb
import pyuvm
from cocotb.clock import Clock
from cocotb.triggers import ClockCycles

from ualink.conformance.tl import FlitBus, FlitLanes, TlAgent, TlAgentConfig
from ualink.conformance.upli import Clocking, RequestSequence
from ualink.protocol.findings import Ledger
from ualink.protocol.tl import Device, StreamConfig
from ualink.protocol.tl.checks import LinkChecker
from ualink.protocol.upli import Request


def lanes(dut, way, forward, backward):
    names = "data", "message", "valid", "port", "last"
    signals = {name: dut[f"{way}_{name}_{forward}"] for name in names}
    return FlitLanes.from_signals(**signals, ready=dut[f"{way}_ready_{backward}"], big_endian=True)


@pyuvm.test(timeout_time=100_000)
class WritesAreReadBack(pyuvm.uvm_test):
    def build_phase(self):
        dut = cocotb.top
        self.clocking = Clocking.from_reset(dut.clk, dut.rst_n)
        for name, other, design in ("a", "b", Device.SWITCH), ("b", "a", Device.ACCELERATOR):
            bus = FlitBus(lanes(dut, other + name, "o", "i"), lanes(dut, name + other, "i", "o"))
            config = TlAgentConfig(self.clocking, bus, sent=StreamConfig(design), ports=2)
            config.stall_chance = config.gap_chance = 0.3
            pyuvm.ConfigDB().set(self, name, "config", config)
        self.a, self.b = TlAgent("a", self), TlAgent("b", self)
        self.ledger = Ledger()
        self.checker = LinkChecker(StreamConfig(), dict.fromkeys(Device, self.ledger))
        self.export = pyuvm.uvm_subscriber.uvm_AnalysisImp("flits", self, self.check)

    def connect_phase(self):
        self.a.flits.connect(self.export)

    def check(self, event):
        if event.port == 1:
            self.checker.observe(
                Device.SWITCH if event.from_design else Device.ACCELERATOR, event.flit
            )

    async def run_phase(self):
        self.raise_objection()
        dut, text = cocotb.top, bytes(range(130))
        dut.rst_n.value = 0
        Clock(dut.clk, 10).start(start_high=False)
        cocotb.start_soon(self.clocking.run())
        await ClockCycles(dut.clk, 3)
        dut.rst_n.value = 1
        requests = [Request.write(0x1003, text, port=1), Request.read(0x1003, 130, port=1)]
        for agent in self.a, self.b:
            sequence = RequestSequence(requests)
            await sequence.start(agent.sequencer)
            await self.clocking.until(lambda: sequence.transactions[1].response)  # noqa: B023
            assert sequence.transactions[1].response.bytes_at(0x1003, 130) == text
        assert self.ledger.violations == []
        assert "TL.credit-response-data" in self.ledger.exercised
        self.drop_objection()
