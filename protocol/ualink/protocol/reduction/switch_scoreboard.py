"""Judges a Switch that has an engine. Its crossbar is judged as ever, on all other traffic."""

from collections.abc import Iterable, Sequence
from typing import Any

from ualink.protocol.findings import Ledger
from ualink.protocol.reduction.scoreboard import EngineScoreboard
from ualink.protocol.switch.scoreboard import SwitchScoreboard
from ualink.protocol.upli import Request
from ualink.protocol.upli.checks.events import (
    Answered,
    Event,
    RequestBegan,
    RequestEnded,
    ResponseBeat,
)


class ReducingSwitchScoreboard(SwitchScoreboard):
    def __init__(
        self,
        ledger: Ledger,
        ports: Sequence[int],
        table_entries: int,
        engine_id: int,
        engine: EngineScoreboard,
    ) -> None:
        super().__init__(ledger, ports, table_entries)
        self.engine_id, self.engine = engine_id, engine
        self.engine_deny: dict[int, int] = {}
        """For each station whose table routes the engine's ID, that entry's deny bits."""
        self._tags: set[tuple[int, int, int, int]] = set()
        """Station, port, source and tag of each open command, as a Response may name no sender."""

    def entered(self, station: int, requests: Iterable[Event], responses: Iterable[Event]) -> None:
        self.engine.cycle, engine_id = self.cycle, self.engine_id
        unicast: list[Event] = []
        for event in requests:
            if type(event) is RequestBegan or type(event) is RequestEnded:
                request = event.transaction.request
                is_routed = not self.engine_deny.get(station, -1) >> request.port & 1
                if request.dst == engine_id and is_routed:
                    if type(event) is RequestBegan:
                        self._tags.add((station, request.port, request.src, request.tag))
                        self.engine.commanded(event.transaction)
                    continue
            unicast.append(event)
        answers = []
        for event in responses:
            if type(event) is Answered:
                self.engine.member_answered(event.transaction)
            elif type(event) is not ResponseBeat or event.beat.dst != engine_id:
                answers.append(event)
        super().entered(station, unicast, answers)

    def left(self, station: int, requests: Iterable[Event], responses: Iterable[Event]) -> None:
        unicast: list[Event] = []
        for event in requests:
            if type(event) is RequestBegan and event.transaction.request.src == self.engine_id:
                self.engine.request_began(event.transaction)
            elif type(event) is RequestEnded and event.transaction.request.src == self.engine_id:
                self.engine.request_ended(event.transaction)
            else:
                unicast.append(event)
        answers = []
        for event in responses:
            if type(event) is Answered and event.transaction in self.engine.open:
                request = event.transaction.request
                self._tags.discard((station, request.port, request.src, request.tag))
                self.engine.answered(event.transaction)
            elif type(event) is not ResponseBeat or (
                (station, event.beat.port, event.beat.dst, event.beat.tag) not in self._tags
            ):
                answers.append(event)
        super().left(station, unicast, answers)

    def _explain_stranger(
        self, header: Any, identity: tuple[Any, ...], misrouted: list[Any]
    ) -> None:
        if not (
            isinstance(header, Request) and self.engine.has_other_source(header, self.engine_id)
        ):
            super()._explain_stranger(header, identity, misrouted)

    def time_is_up(self) -> None:
        """Commands that are stuck hold up other traffic, so they are the likelier cause."""
        self.engine.cycle = self.cycle
        if self.engine.open:
            self.engine.time_is_up()
        else:
            super().time_is_up()
