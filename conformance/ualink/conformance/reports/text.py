"""Results for a terminal."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping

from ualink.conformance.results import CaseResult, Results, RuleResult
from ualink.protocol.findings import Violation
from ualink.protocol.rules import rule

COLUMNS = ("passed", "failed", "warned", "not-exercised", "not-applicable", "unchecked")
_SHOWN_IN_FULL = 3


def shown_state(rule_id: str, result: RuleResult) -> str:
    return (
        "warned" if result.state == "failed" and rule(rule_id).level == "should" else result.state
    )


def by_chapter(rules: Mapping[str, RuleResult]) -> dict[tuple[int, str], Counter[str]]:
    chapters: dict[tuple[int, str], Counter[str]] = defaultdict(Counter)
    for rule_id, result in rules.items():
        chapters[rule(rule_id).chapter][shown_state(rule_id, result)] += 1
    return dict(sorted(chapters.items()))


def _block(heading: str, rows: list[tuple[str, object]]) -> str:
    return "\n".join([heading, *[f"  {label:<9} {text}" for label, text in rows if text]])


def _trail(result: CaseResult) -> list[tuple[str, object]]:
    case = f"{result.case.name} on {result.design.name}"
    return [("case", case), ("waves", result.waves), ("rerun", result.rerun)]


def violation_block(result: CaseResult, violation: Violation) -> str:
    broken = rule(violation.rule)
    heading = (
        f"{'FAIL' if violation.fails else 'WARN'} {broken.id}  {broken.text}  ({broken.section})"
    )
    rows: list[tuple[str, object]] = [("at", violation.where), ("expected", violation.expected)]
    rows.append(("actual", violation.actual))
    rows += [("history" * (n == 0), line) for n, line in enumerate(violation.history)]
    return _block(heading, rows + _trail(result))


def error_block(result: CaseResult) -> str:
    return _block(f"ERROR {result.outcome.reason}", [("log", result.log), *_trail(result)])


def headline(results: Results) -> str:
    counts = [(results.count(status), status) for status in ("passed", "failed", "skipped")]
    counts.append((results.count("error"), "without a verdict"))
    tally = ", ".join(f"{count} {status}" for count, status in counts if count) or "none ran"
    designs = ", ".join(design.name for design in results.designs)
    return f"{results.verdict.upper()}: {len(results.cases)} cases on {designs}: {tally}"


def _findings(results: Results) -> Iterator[str]:
    """The first violation of the first few rules in full, and a line for each other rule."""
    by_rule: dict[str, list[tuple[CaseResult, Violation]]] = defaultdict(list)
    for entry in sorted(results.violations, key=lambda entry: not entry[1].fails):
        by_rule[entry[1].rule].append(entry)
    groups = list(by_rule.values())
    for group in groups[:_SHOWN_IN_FULL]:
        others = f"\n  {'also in':<9} {len(group) - 1} more cases" * (len(group) > 1)
        yield violation_block(*group[0]) + others
    if rest := [group[0] for group in groups[_SHOWN_IN_FULL:]]:
        yield "\n".join(
            f"{'FAIL' if v.fails else 'WARN'} {v.rule}  in {result.case.name}" for result, v in rest
        )
    errors = [result for result in results.cases if result.outcome.status == "error"]
    yield from map(error_block, errors[:_SHOWN_IN_FULL])
    if rest_of_errors := errors[_SHOWN_IN_FULL:]:
        yield "\n".join(f"ERROR in {r.case.name}: {r.outcome.reason}" for r in rest_of_errors)
    yield from (f"ERROR {error}" for error in results.errors)


def _table(rules: Mapping[str, RuleResult]) -> str:
    chapters = by_chapter(rules)
    rows = [(f"{number:>2} {title}", counts) for (number, title), counts in chapters.items()]
    rows.append(("   All rules", sum(chapters.values(), Counter())))
    lines = ["Rules by chapter".ljust(24) + "".join(f"  {column}" for column in COLUMNS)]
    for label, counts in rows:
        cells = [f"{counts[column] or '.':>{len(column) + 2}}" for column in COLUMNS]
        lines.append(label.ljust(24) + "".join(cells))
    return "\n".join(lines)


def render(results: Results, *, every_rule: bool) -> str:
    rules = results.rule_results()
    parts = []
    if every_rule:
        judged = {
            id_: r for id_, r in rules.items() if r.state not in ("unchecked", "not-applicable")
        }
        parts.append("\n".join(f"{shown_state(id_, r):<14}{id_}" for id_, r in judged.items()))
    parts += [*_findings(results), _table(rules)]
    closing = [headline(results)]
    if results.is_tour:
        closing.append(
            "This was the tour. Name a design for its full suite: ualink conform completer"
        )
    closing.append(f"Report: {results.folder / 'report.html'} (beside results.json and junit.xml)")
    return "\n\n".join([*parts, "\n".join(closing)])
