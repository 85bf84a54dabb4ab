"""Which rules a capture broke, which it exercised, and which it cannot show."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from ualink.pcap.analysis.items import Broken
from ualink.pcap.records import WAYS, Record, Tap
from ualink.protocol.findings import Ledger
from ualink.protocol.security.checks.plaintext import CIPHERTEXT_RULES


class Limit(NamedTuple):
    why: str
    rules: tuple[str, ...]
    """The starts of their ids."""


NO_RESET = Limit(
    "The capture does not begin at a reset.",
    (
        *("CONN.", "UPLI.credit-", "RAS.isolate-uses-credit", "UPLI.rsp-for-every-request"),
        *("TL.init-", "TL.credit-", "TL.flit-layout", "TL.rsp-dst-is-requester"),
        *("TL.atomicr-response", "TL.atomicnr-response"),
        *(
            "DL.state-",
            "DL.seq-starts-at-one",
            "DL.chan0-offline-no-tl",
            "DL.chan4-offline-no-uart",
        ),
    ),
)
NO_CACHES = Limit("The capture began with its address caches in use.", ("TL.creq-cache-hit",))
ONE_WAY = Limit(
    "The capture has one direction only.",
    (
        *("TL.init-before-traffic", "TL.credit-", "TL.rsp-dst-is-requester"),
        *("TL.atomicr-response", "TL.atomicnr-response"),
        *("UPLI.rsp-", "UPLI.rdrsp-", "UPLI.wrrsp-", "UPLI.req-tag-unique"),
        *("RED.response-", "RED.malformed-", "RED.result-"),
    ),
)
SHOWN_BY_KEYS = (
    *("SEC.stream-order", "SEC.auth-tag-value", "SEC.rekey-tx", "SEC.swap-request-"),
    *("SEC.swap-read-stream", "SEC.swap-write-stream", "SEC.swap-followups", "SEC.swap-one-at-"),
)
ENCRYPTED = Limit(
    "They read a TL field that is ciphertext.",
    (
        *("TL.rsp-dst-is-requester", "TL.atomicr-response", "TL.atomicnr-response"),
        *("TL.creq-no-256-crossing", "RED."),
    ),
)
CIPHERTEXT = Limit(
    "They read what is ciphertext here, and --keys gives no key for it.",
    (*CIPHERTEXT_RULES, *SHOWN_BY_KEYS),
)
UNAUTHENTICATED = Limit(
    "They read what is encrypted, and no AuthTag proves that it was decrypted rightly.",
    CIPHERTEXT.rules,
)
NO_ENGINE = Limit("They are of our reduction extension, and --engine names no ID.", ("RED.",))
NOT_AT_PINS = Limit(
    "It takes a capture from reset, at the pins of the port: one with just what that received.",
    (
        "DL.ack-not-ahead", "DL.ack-current", "DL.ack-timeout", "DL.tx-", "DL.replay-on-request",
        "DL.replay-only-on-request", "DL.replay-req-on-gap", "DL.replay-req-only-on-gap",
        "DL.replay-req-retry", "DL.replay-req-value", "DL.state-two-", "DL.state-fault-",
        "DL.state-four-", "DL.contain-", "DL.ctl-", "DL.pace-", "DL.basic-", "DL.rate-ack-1us",
        "DL.devid-ack-", "DL.portnum-ack-", "DL.uart-credit-", "DL.uart-first-credit-",
        "DL.chan-response-", "DL.chan-no-", "DL.chan-redundant-", "DL.chan-online-",
        "DL.chan-offline-", "DL.chan-pending-followup-", "DL.chan-ack-",
    ),
)  # fmt: skip
NO_GROUPS = Limit(
    "The capture does not mark FEC interleave groups.",
    ("DL.replay-req-one-per-group", "DL.replay-req-prompt"),
)
NO_IDLES = Limit(
    "The capture leaves idle flits out.",
    (
        *("TL.request-rate-limit", "TL.response-rate-limit", "DL.explicit-", "DL.replay-req-"),
        "DL.state-ten-nops",
    ),
)


@dataclass
class Coverage:
    """Of a whole capture."""

    exercised: set[str] = field(default_factory=set)
    excused: set[str] = field(default_factory=set)
    limits: dict[Limit, None] = field(default_factory=dict)
    has_read_a_tl_flit: bool = False


class Findings:
    """Of one tap. Checkers write to `ledgers`, one for each direction."""

    def __init__(self, tap: Tap, coverage: Coverage) -> None:
        self.ledgers = Ledger(), Ledger()
        self._tap, self._coverage = tap, coverage
        self._limits: dict[Limit, None] = {}
        self._barred: tuple[str, ...] = ()

    def limit(self, limit: Limit, holds: object = True) -> None:
        """From here on, its rules are not judged; or they are again."""
        if bool(holds) != (limit in self._limits):
            self.note_exercised()
            if holds:
                self._limits[limit] = self._coverage.limits[limit] = None
            else:
                del self._limits[limit]
            self._barred = tuple(rule for each in self._limits for rule in each.rules)

    def _counts(self, rule: str, way: int) -> bool:
        is_barred = rule.startswith(self._barred) or rule in self._coverage.excused
        return self._tap.judges(way) and not is_barred

    def note_exercised(self) -> None:
        for way, ledger in enumerate(self.ledgers):
            self._coverage.exercised |= {r for r in ledger.exercised if self._counts(r, way)}
            ledger.exercised.clear()

    @property
    def has_any(self) -> bool:
        return bool(self.ledgers[0].violations or self.ledgers[1].violations)

    def take(self, record: Record) -> Iterator[Broken]:
        for way, ledger in enumerate(self.ledgers):
            for violation in ledger.violations:
                if self._counts(violation.rule, way):
                    parts = record.place, self._tap.name, f"direction {WAYS[way]}", violation.where
                    where = ", ".join(filter(None, parts))
                    yield Broken(record, way, replace(violation, where=where))
            ledger.violations.clear()
