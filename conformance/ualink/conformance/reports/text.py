"""Results for a terminal."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping

from ualink.conformance.results import CaseResult, Results, RuleResult
from ualink.conformance.triage import SHOWN_IN_FULL, Finding, findings
from ualink.protocol.findings import Violation
from ualink.protocol.rules import rule
from ualink.protocol.wording import counted

COLUMNS = ("passed", "failed", "warned", "waived", "not-exercised", "not-applicable", "unchecked")
FAULTS = {
    "design": "the design",
    "binding": "the binding",
    "stimulus": "the stimulus, and not the design",
}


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
    return [
        ("log says", result.outcome.warning),
        ("case", case),
        ("waves", result.waves),
        ("capture", result.capture),
        ("rerun", result.rerun),
    ]


def violation_block(
    result: CaseResult, violation: Violation, finding: Finding | None = None
) -> str:
    broken = rule(violation.rule)
    heading = (
        f"{'FAIL' if violation.fails else 'WARN'} {broken.id}  {broken.text}  ({broken.section})"
    )
    rows: list[tuple[str, object]] = [("at", violation.where), ("expected", violation.expected)]
    rows.append(("actual", violation.actual))
    rows += [("history" * (n == 0), line) for n, line in enumerate(violation.history)]
    rows += finding_rows(finding) if finding else []
    return _block(heading, rows + _trail(result))


def finding_rows(finding: Finding) -> list[tuple[str, object]]:
    rows: list[tuple[str, object]] = [("fault", finding.blame)]
    for n, each in enumerate(map(rule, finding.knock_ons)):
        rows.append(("knock-on" * (n == 0), f"{each.id}  {each.text}"))
    if others := finding.other_cases:
        rows.append(("also in", counted(others, "more case")))
    if shrunk := finding.violation.fails and finding.result.shrunk:
        count = len(shrunk.transactions)
        rows.append(
            ("shrunk", f"from {counted(shrunk.transactions_before, 'transaction')} to {count}")
        )
        rows += [("", line) for line in shrunk.transactions[:8]]
        rows.append(("replay", shrunk.replay))
    return rows


def fault_of_error(result: CaseResult) -> str:
    doubt = result.outcome.binding_doubt
    return FAULTS.get(result.outcome.fault, doubt and f"probably the binding: {doubt}")


def error_block(result: CaseResult) -> str:
    return _block(
        f"ERROR {result.outcome.reason}",
        [("fault", fault_of_error(result)), ("log", result.log), *_trail(result)],
    )


def headline(results: Results) -> str:
    counts = [
        (results.count(status), status) for status in ("passed", "failed", "waived", "skipped")
    ]
    counts.append((results.count("error"), "without a verdict"))
    tally = ", ".join(f"{count} {status}" for count, status in counts if count) or "none ran"
    designs = ", ".join(design.name for design in results.designs)
    cases = counted(len(results.cases), "case")
    return f"{results.verdict.upper()}: {cases} on {designs}: {tally}"


def problems(results: Results) -> Iterator[str]:
    """The first few findings in full, and a line for each of the rest. Then the errors likewise."""
    found = findings(results)
    yield from (
        violation_block(each.result, each.violation, each) for each in found[:SHOWN_IN_FULL]
    )
    if rest := found[SHOWN_IN_FULL:]:
        yield "\n".join(
            f"{'FAIL' if each.violation.fails else 'WARN'} {each.violation.rule}  in "
            f"{each.result.case.name}" + f" and {each.other_cases} more" * bool(each.other_cases)
            for each in rest
        )
    errors: dict[str, list[CaseResult]] = defaultdict(list)
    for result in results.cases:
        if result.outcome.status == "error":
            errors[result.outcome.reason].append(result)
    groups = list(errors.values())
    for first, *others in groups[:SHOWN_IN_FULL]:
        yield error_block(first) + f"\n  {'also in':<9} {len(others)} more" * bool(others)
    if more := groups[SHOWN_IN_FULL:]:
        yield "\n".join(f"ERROR in {r.case.name}: {r.outcome.reason}" for r, *_ in more)
    yield from (f"ERROR {error}" for error in results.errors)


def _skips(results: Results) -> Iterator[str]:
    by_reason: dict[str, dict[str, None]] = defaultdict(dict)
    for result in results.cases:
        if result.outcome.status == "skipped":
            by_reason[result.outcome.reason][result.case.name] = None
    if by_reason:
        yield "\n".join(f"SKIP {', '.join(names)}: {why}" for why, names in by_reason.items())


def _waivers(results: Results) -> Iterator[str]:
    labels = {"used": "WAIVED", "stale": "STALE WAIVER", "untried": "UNTRIED WAIVER"}
    for _, waiver, state, detail, _ in results.waiver_results():
        rows: list[tuple[str, object]] = [("reason", waiver.reason), (state, detail)]
        yield _block(f"{labels[state]} {waiver.rule}  ({waiver.place})", rows)


def _table(rules: Mapping[str, RuleResult]) -> str:
    chapters = by_chapter(rules)
    rows = [
        (f"{number if number <= 10 else '':>2} {title}", counts)
        for (number, title), counts in chapters.items()
    ]
    rows.append(("   All rules", sum(chapters.values(), Counter())))
    lines = ["Rules by chapter".ljust(24) + "".join(f"  {column}" for column in COLUMNS)]
    for label, counts in rows:
        cells = [f"{counts[column] or '.':>{len(column) + 2}}" for column in COLUMNS]
        lines.append(label.ljust(24) + "".join(cells))
    return "\n".join(lines)


def coverage_line(results: Results) -> str:
    assert results.coverage
    times = results.times_exercised().values()
    return f"{sum(map(bool, times))} of {len(times)} rules that apply, {results.coverage.summary()}"


def render(results: Results, *, every_rule: bool) -> str:
    if not results.cases:
        return "\n\n".join([*problems(results), headline(results)])
    # With no verdict on any case, the rules' states would only bury the reason.
    every_rule = every_rule and any(map(results.count, ("passed", "failed", "waived")))
    rules = results.rule_results()
    parts = []
    if every_rule:
        judged = {
            id_: r for id_, r in rules.items() if r.state not in ("unchecked", "not-applicable")
        }
        parts.append("\n".join(f"{shown_state(id_, r):<14}{id_}" for id_, r in judged.items()))
    parts += [*_skips(results), *_waivers(results), *problems(results)]
    if every_rule:
        parts.append(_table(rules))
    closing = [headline(results)]
    closing += [
        f"{d.name} lacks {counted(len(d.wiring.absent), 'signal')}, so some rules do not apply."
        for d in results.designs
        if d.wiring.absent
    ]
    if {rule(v.rule).basis for _, v in results.violations if v.fails} == {"extension"}:
        closing.append("No rule of UALink 1.0 was broken: the failures are of our extension.")
    if results.coverage:
        closing.append(f"Coverage: {coverage_line(results)}")
    if results.is_tour:
        closing.append(
            "This was the tour. Name a design for its full suite: ualink conform completer"
        )
    closing.append(f"Report: {results.folder / 'report.html'} (beside results.json and junit.xml)")
    return "\n\n".join([*parts, "\n".join(closing)])
