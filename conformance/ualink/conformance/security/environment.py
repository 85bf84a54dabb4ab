"""The four agents around one copy of a security block, and the transfers that they see."""

from collections.abc import Sequence

from pyuvm import uvm_env

from ualink.binding.description import SECURITY_SIDES
from ualink.conformance.upli.agents import AnyAgent, CompleterAgent, OriginatorAgent
from ualink.conformance.upli.environments import subscriber
from ualink.protocol.tl.transfers import ResponsePart, Transfer
from ualink.protocol.upli.checks.events import Event, RequestBegan, RequestEnded, ResponseBeat
from ualink.protocol.upli.signals import RdRspBeat, WrRspBeat
from ualink.protocol.upli.transactions import Payload


class Transfers:
    """Of one interface: each whole Request, Response or single beat, until someone takes it."""

    def __init__(self) -> None:
        self.requests: list[Transfer] = []
        self.responses: list[Transfer] = []
        self.begun_requests = self.response_beats = 0
        self._burst: list[RdRspBeat] = []

    def feed(self, events: Sequence[Event]) -> None:
        for event in events:
            if type(event) is RequestBegan:
                self.begun_requests += 1
            elif type(event) is RequestEnded:
                self.requests.append(event.transaction.request)
            elif type(event) is ResponseBeat:
                self.response_beats += 1
                self._add(event.beat)

    def _add(self, beat: RdRspBeat | WrRspBeat) -> None:
        if isinstance(beat, WrRspBeat):
            self.responses.append(ResponsePart(*beat))
            return
        self._burst.append(beat)
        if len(self._burst) > (first := self._burst[0]).num_beats:
            data = [Payload(each.data, poisoned=bool(each.poisoned)) for each in self._burst]
            self.responses.append(ResponsePart(*first[:7], data, first.offset, bool(beat.last)))
            self._burst.clear()

    def clear(self) -> None:
        for each in self.requests, self.responses, self._burst:
            each.clear()


class BlockEnv(uvm_env):
    """Each agent is named after the table of the interface that it works."""

    def build_phase(self) -> None:
        self.originator: OriginatorAgent = OriginatorAgent.create("originator", self)
        self.egress: CompleterAgent = CompleterAgent.create("egress", self)
        self.ingress: OriginatorAgent = OriginatorAgent.create("ingress", self)
        self.completer: CompleterAgent = CompleterAgent.create("completer", self)
        self.agents: list[AnyAgent] = [getattr(self, table) for table in SECURITY_SIDES]
        self.seen = {table: Transfers() for table in SECURITY_SIDES}
        self._exports = [subscriber(f"of_{t}", self, seen.feed) for t, seen in self.seen.items()]

    def connect_phase(self) -> None:
        for agent, export in zip(self.agents, self._exports, strict=True):
            agent.monitor.events.connect(export)

    def take(self, requests_at: str, responses_at: str) -> list[Transfer]:
        requests, responses = self.seen[requests_at].requests, self.seen[responses_at].responses
        taken = requests + responses
        requests.clear()
        responses.clear()
        return taken

    @property
    def plaintext_beats(self) -> int:
        """That the block has ever let out, whether or not their transfers ended."""
        return self.seen["completer"].begun_requests + self.seen["originator"].response_beats
