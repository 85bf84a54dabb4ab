"""The bench for a TL on its own, whose flits cross its pins."""

from collections.abc import Sequence
from dataclasses import replace
from random import Random
from typing import Any, Literal, cast

from pyuvm import uvm_component

from ualink.conformance.simulation.job import Job, Outcome
from ualink.conformance.tl.agent import TlAgent, TlAgentConfig
from ualink.conformance.tl.bench import TlBench
from ualink.conformance.tl.bus import wrapper_bus
from ualink.conformance.tl.partner_agent import FlitEvent
from ualink.conformance.upli.agents import AnyAgent
from ualink.conformance.upli.environments import subscriber
from ualink.pcap.records import Flag, Layer, Record, Tap


class LoneTlBench(TlBench):
    link_agent = TlAgent

    def __init__(self, dut: Any, job: Job, test: uvm_component) -> None:
        super().__init__(dut, job, test)
        self._taps: dict[int, Tap] = {}
        self._may_isolate = False
        self._into_capture = subscriber("capture", test, self._capture_flit)

    def _link_config(self, dut: Any, job: Job) -> TlAgentConfig:
        bus = wrapper_bus(dut, job.design, job.word_formats)
        return TlAgentConfig(self.clocking, bus, flit_interval=job.design.tl.flit_interval)

    @property
    def link(self) -> TlAgent:
        assert isinstance(self._env.link, TlAgent)
        return self._env.link

    def connect_phase(self) -> None:
        super().connect_phase()
        self.link.flits.connect(self._into_capture)

    def _begin_tap(self, port: int) -> None:
        if self.capture:
            self.capture.end(self._taps.get(port))
            ports = cast("Literal[1, 2, 4]", self.ports[0])
            self._taps[port] = replace(self.tap(Layer.TL, f"port {port}"), port=port, ports=ports)

    def _capture_flit(self, event: FlitEvent) -> None:
        port, flit, from_design, corrupt = event
        if self.capture and port in self._taps:
            flags = Flag.M0 * flit.m0 | Flag.M1 * flit.m1 | Flag.CORRUPT * corrupt
            way = int(not from_design)
            self.capture.write(Record(self._taps[port], bytes(flit), way, flags, *self.capture.now))

    def _enter_reset(self) -> None:
        super()._enter_reset()
        self._may_isolate = False
        while self.capture and self._taps:
            self.capture.end(self._taps.popitem()[1])

    async def _after_reset(self, random: Random) -> None:
        for port in range(self.ports[0]):
            self._begin_tap(port)
        self.link.driver.starts_at += self.partner.cycle * bool(self.link.driver.starts_at)
        await super()._after_reset(random)

    @property
    def why_links_cannot_fail(self) -> str:
        return "" if self.design.tl.link_up else "the description has no tl.link_up"

    def fail_link(self, port: int) -> None:
        self._may_isolate = True
        self.link.driver.take_down(port)

    def expect_drop_mode(self, agent: AnyAgent | None = None, ports: Sequence[int] = ()) -> None:
        self._may_isolate = True
        super().expect_drop_mode(agent, ports)

    def _end_cycle(self) -> None:
        super()._end_cycle()
        has_cause = self._may_isolate or self.verdict.stimulus_is_faulty
        # No rule forbids it, but an isolated Originator sends nothing, and any case would pass.
        if self.ingress.model.isolated and not (has_cause or self.clocking.in_reset):
            self.verdict.review()
            self.verdict.end("error", "The design sent ISOLATE, though nothing had failed.")

    def sent_on_dead_link(self, port: int) -> int:
        return self.link.monitor.lost[port]

    async def _links_are_down(self, ports: Sequence[int]) -> None:
        await self.cycles(16)

    def bring_up(self, ports: Sequence[int]) -> None:
        """Both ends start their streams afresh, with no step by management."""
        for port in ports:
            self.scoreboard.restart(port)
            self.link.driver.bring_up(port)
            self._begin_tap(port)

    async def _bring_up(self, ports: Sequence[int]) -> None:
        self.bring_up(ports)

    def _add_evidence(self, outcome: Outcome) -> None:
        super()._add_evidence(outcome)
        outcome.binding_doubt = self._doubt_about_flits(outcome) or outcome.binding_doubt

    def _doubt_about_flits(self, outcome: Outcome) -> str:
        rules, sent = {violation.rule for violation in outcome.violations}, self.transmitted
        if "TL.flit-layout" in rules:
            return "check word_order, byte_order and message in [tx] and [rx]"
        if "TL.init-done-sent" in rules and not outcome.binding_doubt:
            if not sent:
                return (
                    "the design never sent a flit. Check valid and ready in [tx], tl.link_up, "
                    "[ties], and whether it needs the hook initialise"
                )
            if any(found.flit.m0 or found.flit.m1 for found in sent):
                return "it marked a half as a message, but not that one. Check message in [tx]"
            return "it never ended its release. Check ready and message in [tx]"
        is_stuck = rules & {"UPLI.stack-tl-packs", "UPLI.stack-tl-unpacks"}
        if is_stuck and not self.arrivals and not any(found.carriers for found in sent):
            return (
                "nothing has crossed either way, as if it could not read our flits. Check "
                "message, word_order and byte_order in [rx], and tl.auth"
            )
        return ""
