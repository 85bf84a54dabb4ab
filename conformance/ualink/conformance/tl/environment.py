"""Two UPLI agents and a link partner, around one scoreboard."""

from pyuvm import uvm_component, uvm_env, uvm_scoreboard

from ualink.conformance.tl.partner_agent import FlitEvent, PartnerAgent
from ualink.conformance.upli.agents import CompleterAgent, OriginatorAgent
from ualink.conformance.upli.environments import subscriber
from ualink.protocol.tl.checks import TlScoreboard, Unpacked
from ualink.protocol.upli.checks.events import Event

_LONGEST_RELEASE = 4096
"""In flits."""


class LinkScoreboard(uvm_scoreboard):
    """Gathers one cycle's events from all three agents, so that all enter before any leave."""

    def build_phase(self) -> None:
        self._ingress: list[Event] = []
        self._egress: list[Event] = []
        self._flits: list[FlitEvent] = []
        self.ingress_export = subscriber("ingress", self, self._ingress.extend)
        self.egress_export = subscriber("egress", self, self._egress.extend)
        self.flits_export = subscriber("flits", self, self._flits.append)
        self.last_active = 0
        """The latest cycle with a flit that held more than NOPs."""

    def start(self, judge: TlScoreboard) -> None:
        self.judge = judge
        self.received: list[Unpacked] = []
        self.transmitted: list[Unpacked] = []

    def end_cycle(self, cycle: int, in_reset: bool) -> None:
        judge, ingress, egress = self.judge, self._ingress, self._egress
        if not (ingress or egress or self._flits):
            return
        if not in_reset:
            judge.cycle = cycle
            judge.entered(requests=ingress, responses=egress)
            for port, flit, from_design, corrupt in self._flits:
                if from_design:
                    self.transmitted.append(found := judge.transmitted(port, flit))
                else:
                    self.received.append(found := judge.received(port, flit, corrupt=corrupt))
                # A flit that is repeated for ever would pass for an endless initial release.
                stream = judge.link(port).streams[judge.sender]
                is_endless = stream.releasing and stream.flits > _LONGEST_RELEASE
                if found.carriers or found.payload or (found.credits and not is_endless):
                    self.last_active = cycle
            judge.left(requests=egress, responses=ingress)
        for events in ingress, egress, self._flits:
            events.clear()


class TlEnv(uvm_env):
    """Requests enter from `ingress` and go out over the link, or come in and leave at `egress`."""

    def __init__(self, name: str, parent: uvm_component, link_agent: type[PartnerAgent]) -> None:
        super().__init__(name, parent)
        self._link_agent = link_agent

    def build_phase(self) -> None:
        self.ingress: OriginatorAgent = OriginatorAgent.create("ingress0", self)
        self.egress: CompleterAgent = CompleterAgent.create("egress0", self)
        self.link: PartnerAgent = self._link_agent.create("link", self)
        self.scoreboard = LinkScoreboard("scoreboard", self)

    def connect_phase(self) -> None:
        self.ingress.monitor.events.connect(self.scoreboard.ingress_export)
        self.egress.monitor.events.connect(self.scoreboard.egress_export)
        self.link.flits.connect(self.scoreboard.flits_export)
