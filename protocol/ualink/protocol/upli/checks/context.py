"""What the parts of one interface's checker share."""

from collections import deque
from collections.abc import Mapping
from typing import NamedTuple

from ualink.protocol.findings import Judge, Ledger
from ualink.protocol.upli.checks.config import InterfaceConfig
from ualink.protocol.upli.checks.events import Event
from ualink.protocol.upli.signals import AnyChannel, Side
from ualink.protocol.upli.transactions import Transaction

_HISTORY = 6


class Wait(NamedTuple):
    """Something that one side still owes the other. It is a violation only once time is up."""

    debtor: Side
    rule: str
    expected: str
    actual: str


class Context:
    def __init__(self, config: InterfaceConfig, ledgers: Mapping[Side, Ledger]) -> None:
        self.config = config
        self.cycle = 0
        self.port: int | None = None
        """The port that is being judged just now."""
        self.events: list[Event] = []
        self.recent: deque[Transaction] = deque(maxlen=_HISTORY)
        self.lapsed = False
        """Drop Mode or Isolation Mode excuses cut bursts, missing Responses and lost credits."""
        self._ledgers = ledgers

    def judge(self, side: Side, channel: AnyChannel | None = None) -> Judge:
        """The judge of what `side` does on a channel, or on the interface as a whole."""

        def locate() -> str:
            parts = [f"cycle {self.cycle}", self.config.name]
            if channel:
                parts += ["" if self.port is None else f"port {self.port}", channel.title]
            return ", ".join(filter(None, parts))

        return Judge(self._ledgers[side], locate, lambda: self.recent)
