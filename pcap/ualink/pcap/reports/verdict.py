"""`check`: the rules that a capture broke, those that held, and those that it cannot show."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from typing import Literal

from ualink.pcap.analysis.decoder import NOTHING_READ, Decoder
from ualink.pcap.analysis.findings import SHOWN_BY_KEYS
from ualink.pcap.analysis.items import Broken, DlFlitSeen, Event
from ualink.pcap.records import Flag, Layer, Record, printable
from ualink.pcap.reports.rows import Row, row_of
from ualink.protocol.findings import violation_row
from ualink.protocol.rules import Rule, all_rules, rule
from ualink.protocol.security.following.known_keys import UNIQUE_RULE, KnownKeys

FORMAT = 1
MOST_OF_A_RULE = 10
"""Violations that are kept. The rest are counted."""
_SHOWN_IN_FULL = 3
_LAYERS = {"TL": Layer.TL, "DL": Layer.DL, "PHY": Layer.PHY}
_NEEDS_A_RUN = "It takes a live run, which drives the design or sees both of its sides."
_NEEDS_KEYS = "It is judged on a key file, and --keys gives none."
_EXCUSED = "The case that made the capture broke it on purpose."
_KEYLESS_SHOWN = 4
_MOST_DAMAGED = 0.9
"""The share of DL flits. A link that loses more carries nothing that could be judged."""
_A_GAP_MISLEADS = "Flits that the capture lacks can pass for faults of numbering and of credit."


def error_row(*errors: str) -> Row:
    """Of a check that could not run."""
    empty: Row = {"violations": [], "counts": {}, "events": {}, "rules": {}, "reasons": {}}
    return {"format": FORMAT, "verdict": "error", "errors": list(errors), **empty}


class Verdict:
    def __init__(self, records: Iterable[Record], keys: KnownKeys | None = None) -> None:
        self._decoder, self._has_keys = Decoder(keys), keys is not None
        self._counts: Counter[str] = Counter()
        self._events: Counter[str] = Counter()
        self._first_event: Event | None = None
        self._keyless: list[str] = []
        self.violations: list[Broken] = []
        self._dl_flits = self._bad_crcs = 0
        for item in self._decoder.decode(records):
            if type(item) is DlFlitSeen:
                self._dl_flits += 1
                # At a port's pins, or where the FEC says so, damage is known to be the link's.
                if item.fate == "damaged" and not item.record.tap.at_pins:
                    self._bad_crcs += not item.record.flags & Flag.CORRUPT
            elif type(item) is Broken:
                self._counts[broken := item.violation.rule] += 1
                self.violations += [item] * (self._counts[broken] <= MOST_OF_A_RULE)
            elif type(item) is Event and item.kind == "no key":
                self._events[item.kind] += 1
                self._keyless += [item.text] * (len(self._keyless) < _KEYLESS_SHOWN)
            elif type(item) is Event and item.is_anomaly:
                self._events[item.kind] += 1
                if not self._first_event or item.record.number < self._first_event.record.number:
                    self._first_event = item
        self.violations.sort(key=lambda broken: broken.record.number)
        self.rules = {each.id: self._state_of(each) for each in all_rules().values()}
        """Each with its state, and the reason for that."""

    @property
    def verdict(self) -> Literal["pass", "fail", "error"]:
        if any(each.violation.fails for each in self.violations):
            return "fail"
        return "error" if self._why_unread() else "pass"

    def _why_unread(self) -> str:
        if self._bad_crcs > _MOST_DAMAGED * self._dl_flits:
            return (
                f"too little could be judged, since {self._bad_crcs:,} of its {self._dl_flits:,} "
                "DL flits are damaged. The link was all but dead, or the file is not what it seems"
            )
        if self._decoder.coverage.exercised:
            return ""
        why = NOTHING_READ if Layer.TL in self._decoder.layers else "it holds no traffic to judge"
        return f"nothing could be judged, since {why}"

    def _state_of(self, judged: Rule) -> tuple[str, str]:
        coverage, rule_id = self._decoder.coverage, judged.alias_of or judged.id
        if rule_id in self._counts:
            return "failed", ""
        if not judged.checked:
            return "unchecked", judged.note
        if rule_id in coverage.exercised:
            return "passed", ""
        if rule_id == UNIQUE_RULE:  # A file that breaks it is refused.
            return ("passed", "") if self._has_keys else ("not-applicable", _NEEDS_KEYS)
        layer = _LAYERS.get(rule_id.partition(".")[0], Layer.UPLI)
        if all(each.depth < layer.depth for each in self._decoder.layers):
            return "not-applicable", "Its layer is below the capture's."
        reasons = [limit.why for limit in coverage.limits if rule_id.startswith(limit.rules)]
        # With its keys, a capture shows some of what takes a run without them.
        is_shown = (reasons or self._has_keys) and rule_id.startswith(SHOWN_BY_KEYS)
        if judged.judge != "checker" and not is_shown:
            return "not-applicable", _NEEDS_A_RUN
        reasons += [_EXCUSED] * (rule_id in coverage.excused)
        return ("not-applicable", reasons[0]) if reasons else ("not-exercised", "")

    def row(self) -> Row:
        return error_row(*[self._why_unread()] * (self.verdict == "error")) | {
            "verdict": self.verdict,
            "violations": [
                violation_row(each.violation) | _place_of(each) for each in self.violations
            ],
            "counts": dict(self._counts),
            "events": dict(self._events),
            "rules": {rule_id: state for rule_id, (state, _) in self.rules.items()},
            "reasons": {rule_id: why for rule_id, (_, why) in self.rules.items() if why},
        }

    def text(self, *, every_rule: bool) -> str:
        parts = [*self._each_rule()] if every_rule else []
        return "\n\n".join([*parts, *self._problems(), self._unjudged(), self._headline()])

    def _each_rule(self) -> Iterator[str]:
        states = {id_: each for id_, each in self.rules.items() if each[0] != "unchecked"}
        yield "\n".join(f"{s:<15}{id_}  {why}".rstrip() for id_, (s, why) in states.items())

    @property
    def first_of_each_rule(self) -> dict[str, Broken]:
        firsts: dict[str, Broken] = {}
        for each in self.violations:
            firsts.setdefault(each.violation.rule, each)
        return firsts

    def _problems(self) -> Iterator[str]:
        rest = []
        for place, (rule_id, each) in enumerate(self.first_of_each_rule.items()):
            found, others = each.violation, self._counts[rule_id] - 1
            heading = f"{'FAIL' if found.fails else 'WARN'} {rule_id}"
            if place >= _SHOWN_IN_FULL:
                rest.append(
                    f"{heading}  at {each.record.place}" + f" and {others:,} more" * bool(others)
                )
                continue
            rows = [
                ("at", printable(found.where)),
                ("expected", found.expected),
                ("actual", found.actual),
            ]
            rows += [("history" * (n == 0), line) for n, line in enumerate(found.history)]
            rows += [("also", f"{others:,} more")] * bool(others)
            lines = [f"  {label:<9} {text}" for label, text in rows]
            yield "\n".join([f"{heading}  {rule(rule_id).text}  ({rule(rule_id).section})", *lines])
        yield from ["\n".join(rest)] * bool(rest)
        if first := self._first_event:
            counts = ", ".join(f"{kind} ({count:,})" for kind, count in self._events.items())
            yield (
                f"Events, which break no rule: {counts}\n"
                f"  first     {first.record.place}: {first.kind}: {first.text}"
            )
        if self._keyless:
            yield f"Left as ciphertext, for want of a key: {'; '.join(self._keyless)}"
        yield from [_A_GAP_MISLEADS] * bool(self.violations and self._events["gap"])

    def _unjudged(self) -> str:
        by_reason: dict[str, int] = defaultdict(int)
        for state, why in self.rules.values():
            if state == "not-applicable":
                by_reason[why] += 1
        lines = [f"  {count:>4}  {why}" for why, count in by_reason.items()]
        return "\n".join(["Rules that could not be judged (--every-rule names them):", *lines])

    def _headline(self) -> str:
        states = Counter(state for state, _ in self.rules.values())
        if self.verdict == "error":
            return f"ERROR: {self._why_unread()}."
        tally = [f"{states[each]} {each}" for each in ("passed", "failed", "not-exercised")]
        return f"{self.verdict.upper()}: of the rules that it can show, {', '.join(tally)}"


def _place_of(broken: Broken) -> Row:
    row = row_of(broken)
    return {key: row[key] for key in ("record", "time_ps", "cycle", "tap", "dir")}
