"""Writes the cycles of one agent's interface to the case's capture."""

from dataclasses import replace
from typing import Literal, cast

from ualink.conformance.simulation.capture import CaseCapture
from ualink.conformance.upli.agents import AnyAgent
from ualink.pcap.cycles import UpliCycles
from ualink.pcap.records import Flag, Tap
from ualink.pcap.wire import Pins
from ualink.protocol.upli import Side


class UpliCapturer:
    def __init__(self, capture: CaseCapture, agent: AnyAgent, tap: Tap) -> None:
        self._capture, self._agent = capture, agent
        self._tap = replace(tap, judged="b" if agent.side is Side.ORIGINATOR else "a")
        self._cycles, self._facts = UpliCycles(tap), cast("object", None)
        agent.monitor.tap.observer = self._observe

    def _observe(self, in_reset: bool, pins: Pins, unknown: Pins) -> None:
        capture, checker = self._capture, self._agent.checker
        if (facts := checker.config) != self._facts:
            capture.end(self._cycles.tap)
            tap = replace(
                self._tap,
                ports=cast("Literal[1, 2, 4]", facts.ports),
                place=cast("Literal['source', 'switch', 'destination']", facts.place.name.lower()),
                auth=facts.authenticating,
                accelerator_id=facts.accelerator_id,
                atomic_operands=dict(facts.atomic_operands),
                four_state=facts.four_state,
                engine_id=facts.engine_id,
                encrypted=facts.encrypted,
            )
            self._cycles, self._facts = UpliCycles(tap), facts
        flags = Flag.IN_RESET if in_reset else Flag.LAPSED * checker.lapsed
        time_ps, cycle = capture.now
        if record := self._cycles.record(cycle, time_ps, pins, unknown, flags):
            capture.write(record)
