"""Judges a whole Switch by the TL flits on its links."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from ualink.protocol.findings import Ledger
from ualink.protocol.switch.routing import SwitchPort
from ualink.protocol.switch.scoreboard import SwitchScoreboard
from ualink.protocol.tl import Device, Flit, StreamConfig
from ualink.protocol.tl.checks import LinkChecker, Unpacked
from ualink.protocol.tl.checks.link import Debt
from ualink.protocol.tl.checks.upli_view import UpliView
from ualink.protocol.upli.checks.events import Event


class Crossing(NamedTuple):
    found: Unpacked
    requests: list[Event]
    responses: list[Event]


class LinkedSwitchScoreboard(SwitchScoreboard):
    """It has a `LinkChecker` for each link. `sent` is of the streams that the Switch sends.

    `ledger` is the Switch's, and `accelerators` has one for the far end of each link.
    """

    def __init__(
        self,
        ledger: Ledger,
        ports: Sequence[int],
        table_entries: int,
        accelerators: Mapping[SwitchPort, Ledger],
        streams: tuple[StreamConfig, StreamConfig],
    ) -> None:
        super().__init__(ledger, ports, table_entries)
        self.encrypted = streams[0].encrypted
        self.links: dict[SwitchPort, LinkChecker] = {}
        self._ledger, self._accelerators, self._streams = ledger, accelerators, streams
        self._views: dict[SwitchPort, dict[Device, UpliView]] = {}
        for at in accelerators:
            self.restart(at)

    def restart(self, at: SwitchPort) -> None:
        """Its link has come up, and both streams start as from reset."""
        ledgers = {Device.SWITCH: self._ledger, Device.ACCELERATOR: self._accelerators[at]}
        sent, received = self._streams
        self.links[at] = link = LinkChecker(sent, ledgers, reverse=received, name=str(at))
        for stream in link.streams.values():
            stream.port = at.port
        self._views[at] = {requester: UpliView() for requester in Device}
        self._dropping.discard(at)

    def observe(self, at: SwitchPort, sender: Device, flit: Flit) -> Crossing:
        link, views = self.links[at], self._views[at]
        link.streams[sender].cycle = self.cycle
        found = link.observe(sender, flit)
        if link.streams[sender].lost or not (found.carriers or found.payload):
            return Crossing(found, [], [])
        requests = views[sender].requests(found, self.cycle)
        responses = views[sender.peer].responses(found, self.cycle)
        (self.left if sender is Device.SWITCH else self.entered)(at.station, requests, responses)
        return Crossing(found, requests, responses)

    def _debts(self) -> list[tuple[LinkChecker, Debt]]:
        running = [link for at, link in self.links.items() if at not in self._dropping]
        return [(link, debt) for link in running for debt in link.debts()]

    @property
    def is_settled(self) -> bool:
        """Whether nothing is inside, and on each link that runs, every credit is home."""
        return not (self.owed or self._debts())

    def time_is_up(self) -> None:
        """Enter the likeliest first cause of a stall as a violation."""
        debts = self._debts()
        starting = [(link, debt) for link, debt in debts if debt.rule == "TL.init-done-sent"]
        if self.owed and not starting:
            super().time_is_up()
        elif debts:
            link, (debtor, *violation) = (starting or debts)[0]
            link.streams[debtor].cycle = self.cycle
            link.streams[debtor].judge.fail(*violation)
