"""A pair of agents for each station of a Switch, around one scoreboard."""

from collections.abc import Sequence

from pyuvm import ConfigDB, uvm_env, uvm_scoreboard

from ualink.conformance.upli.agents import CompleterAgent, OriginatorAgent
from ualink.conformance.upli.environments import subscriber
from ualink.protocol.switch.scoreboard import SwitchScoreboard
from ualink.protocol.upli.checks.events import Event


class CrossbarScoreboard(uvm_scoreboard):
    """Gathers one cycle's events from every interface, so that all enter before any leave."""

    judge: SwitchScoreboard

    def build_phase(self) -> None:
        stations: int = ConfigDB().get(self, "", "stations")
        self._events: list[tuple[list[Event], list[Event]]] = [([], []) for _ in range(stations)]
        self.exports = [
            [subscriber(f"{name}{n}", self, half.extend) for n, half in enumerate(halves)]
            for name, halves in zip(
                ("ingress", "egress"), zip(*self._events, strict=True), strict=True
            )
        ]

    def end_cycle(self, cycle: int) -> None:
        active = [(n, *halves) for n, halves in enumerate(self._events) if any(halves)]
        self.judge.cycle = cycle
        for station, ingress, egress in active:
            self.judge.entered(station, requests=ingress, responses=egress)
        for station, ingress, egress in active:
            self.judge.left(station, requests=egress, responses=ingress)
            ingress.clear()
            egress.clear()


class SwitchEnv(uvm_env):
    """Requests enter from the `ingress` agents, and leave towards the `egress` agents."""

    def build_phase(self) -> None:
        stations = range(ConfigDB().get(self, "", "stations"))
        self.ingress: Sequence[OriginatorAgent] = [
            OriginatorAgent.create(f"ingress{n}", self) for n in stations
        ]
        self.egress: Sequence[CompleterAgent] = [
            CompleterAgent.create(f"egress{n}", self) for n in stations
        ]
        self.scoreboard = CrossbarScoreboard("scoreboard", self)

    def connect_phase(self) -> None:
        into_ingress, into_egress = self.scoreboard.exports
        for station, (ingress, egress) in enumerate(zip(self.ingress, self.egress, strict=True)):
            ingress.monitor.events.connect(into_ingress[station])
            egress.monitor.events.connect(into_egress[station])
