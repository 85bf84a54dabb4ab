"""What the parts of a port's checker share: its settings, its clocks, and what it is owed."""

from collections import deque
from collections.abc import Callable, Collection, Iterable
from dataclasses import dataclass
from enum import Enum

from ualink.protocol.dl.config import PortConfig
from ualink.protocol.dl.headers import EXPLICIT_PERIOD, LAST_SEQ
from ualink.protocol.findings import Judge, Ledger, Violation
from ualink.protocol.wording import counted

_HISTORY = 8


class Topic(Enum):
    """A finding's history has only what bears on its rule. The values are how rule ids begin."""

    PACKING = "DL.pack-", "DL.sh-", "DL.flit-byte-map"
    UNPACKING = "DL.unpack", "DL.msg-stays-in-dl"
    REPLAY = (
        *("DL.replay-", "DL.seq-", "DL.ack-", "DL.ackreq-nonzero", "DL.explicit-"),
        *("DL.tx-max-unacked", "DL.exactly-once-delivery"),
    )
    OTHER = ("",)


class _History:
    def __init__(self) -> None:
        self.by_topic: dict[Topic, deque[tuple[int, str, object]]] = {
            topic: deque(maxlen=_HISTORY) for topic in Topic
        }

    def of(self, rule: str) -> tuple[str, ...]:
        topic = next(topic for topic in Topic if rule.startswith(topic.value))
        return tuple(f"flit time {at}: {verb} {what}" for at, verb, what in self.by_topic[topic])


class _Judge(Judge):
    def __init__(self, ledger: Ledger, locate: Callable[[], str], history: _History) -> None:
        super().__init__(ledger, locate)
        self._history = history

    def fail(
        self, rule_id: str, expected: str, actual: str, history: Iterable[object] = ()
    ) -> None:
        super().fail(rule_id, expected, actual, tuple(history) or self._history.of(rule_id))


@dataclass(frozen=True)
class Allowances:
    """Where the specification sets no bound, the port's owner does."""

    latency: int = 32
    """The most flit times from a cause at its pins to the effect there."""
    patience: int = 512
    """The same, for an answer that firmware may give."""
    pacing_burst: int = 16
    """By how many TL flits it may run ahead of a notified rate."""


@dataclass(frozen=True)
class Start:
    """Of a stream that begins in DL Up, with nothing owed or unacknowledged."""

    last_seq: int = LAST_SEQ
    partner_last_seq: int = LAST_SEQ
    explicit_count: int = EXPLICIT_PERIOD
    channels_online: Collection[int] = (0, 4)
    uart_credits: int = 0


@dataclass(eq=False)
class Debt:
    rule: str
    expected: str
    since: int
    flits: int
    needs_payload: bool
    """Whether its clock stops while the port cannot send a new payload flit."""


class Context:
    def __init__(
        self,
        config: PortConfig,
        allowances: Allowances,
        ledger: Ledger,
        locate: Callable[[], str],
        *,
        two_way: bool,
    ) -> None:
        self.config, self.allowances, self.two_way = config, allowances, two_way
        self.latency = allowances.latency
        self.now = 0
        self.running = 0
        """The flit times in which the port could have sent a new payload flit."""
        self._history = _History()
        self.debts: list[Debt] = []
        self.locate, self._ledger = locate, ledger
        judge = _Judge(ledger, locate, self._history)
        self.check, self.held, self.fail = judge.check, judge.held, judge.fail
        self.once = judge.once

    def note(self, verb: str, what: object, topics: Iterable[Topic] = Topic) -> None:
        for topic in topics:
            self._history.by_topic[topic].append((self.now, verb, what))

    def violation(self, rule: str, expected: str, actual: str) -> Violation:
        """For `enter`, once what follows has shown which rule it was."""
        return Violation(rule, self.locate(), expected, actual, self._history.of(rule))

    def enter(self, violation: Violation) -> None:
        self.held(violation.rule)
        self._ledger.violations.append(violation)

    def owe(self, rule: str, expected: str, flits: int, *, needs_payload: bool = True) -> Debt:
        debt = Debt(
            rule, expected, self.running if needs_payload else self.now, flits, needs_payload
        )
        self.debts.append(debt)
        return debt

    def settle(self, debt: Debt | None) -> None:
        if debt in self.debts:
            self.held(debt.rule)
            self.debts.remove(debt)

    def forgive(self, debt: Debt | None) -> None:
        if debt in self.debts:
            self.debts.remove(debt)

    def collect(self) -> None:
        for debt in [*self.debts]:
            if (self.running if debt.needs_payload else self.now) - debt.since > debt.flits:
                self.debts.remove(debt)
                self.fail(
                    debt.rule, debt.expected, f"nothing in {counted(debt.flits, 'flit time')}"
                )
