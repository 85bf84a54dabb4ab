"""Traces of all the interfaces of a small Switch, judged together."""

from collections import defaultdict
from dataclasses import replace

from support.traces import ACCELERATORS, COMPLETER, IDS, ORIGINATOR, SWITCH, Outcome, Trace
from ualink.protocol.findings import Ledger
from ualink.protocol.switch import Route, SwitchPort
from ualink.protocol.switch.scoreboard import SwitchScoreboard
from ualink.protocol.upli.checks import InterfaceChecker, Place

TABLE_ENTRIES = 16


class SwitchTrace:
    """Three stations, with the Accelerators of `IDS` on their ports 0. Steps follow in time."""

    def __init__(self, ports=1, strict=True, routed=True, auth=False, encrypted=False):
        self._sources = [Trace(ports, Place.SWITCH) for _ in IDS]
        self._targets = [Trace(ports, Place.SWITCH) for _ in IDS]
        self.traces = self._sources + self._targets
        for trace in self.traces:
            trace.config = replace(trace.config, authenticating=auth, encrypted=encrypted)
        self._ports, self._strict, self._encrypted = ports, strict, encrypted
        self._actions = defaultdict(list)
        for station in range(len(IDS)) if routed else ():
            for egress, dst in enumerate(IDS):
                self.route(station, dst, egress)

    @property
    def now(self):
        return max(trace.now for trace in self.traces)

    def source(self, station=0):
        """The interface where Requests enter and Responses leave."""
        self._sources[station].now = self.now
        return self._sources[station]

    def target(self, station=1):
        """The interface where Requests leave and Responses enter."""
        self._targets[station].now = self.now
        return self._targets[station]

    def tell(self, action):
        """Call `action(scoreboard)` before the next step."""
        self._actions[self.now].append(action)

    def route(self, station, dst, egress, port=0, deny=0):
        route = Route(SwitchPort(egress, port), deny)
        self.tell(lambda scoreboard: scoreboard.tables[station].__setitem__(dst, route))

    def reset(self):
        now = self.now
        for trace in self.traces:
            trace.now = now
            trace.reset().handshake().grant()

    def judge(self):
        switch, others = Ledger(), Ledger()
        outcome = Outcome({SWITCH: switch, ACCELERATORS: others})
        scoreboard = SwitchScoreboard(switch, [self._ports] * len(IDS), TABLE_ENTRIES)
        scoreboard.strict, scoreboard.encrypted = self._strict, self._encrypted
        ledgers = [{ORIGINATOR: others, COMPLETER: switch}] * len(IDS)
        ledgers += [{ORIGINATOR: switch, COMPLETER: others}] * len(IDS)
        checkers = list(map(InterfaceChecker, [trace.config for trace in self.traces], ledgers))
        cycles = zip(*[trace.samples(self.now + 4) for trace in self.traces], strict=True)
        for cycle, samples in enumerate(cycles):
            scoreboard.cycle = cycle
            for action in self._actions[cycle]:
                action(scoreboard)
            events = [c.observe(*sample) for c, sample in zip(checkers, samples, strict=True)]
            stations = list(enumerate(zip(events[: len(IDS)], events[len(IDS) :], strict=True)))
            for station, (source, target) in stations:
                scoreboard.entered(station, source, target)
            for station, (source, target) in stations:
                scoreboard.left(station, target, source)
            outcome.note(cycle)
        scoreboard.time_is_up()
        outcome.note(cycle + 1)
        return outcome
