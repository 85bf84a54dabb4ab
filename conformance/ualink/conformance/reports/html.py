"""Results as one page that needs no network."""

from collections import defaultdict
from pathlib import Path

from jinja2 import Environment, StrictUndefined

from ualink.conformance.reports import text
from ualink.conformance.results import Results
from ualink.conformance.triage import findings
from ualink.protocol.rules import rule


def render(results: Results) -> str:
    rules = results.rule_results()
    exercised_by: dict[str, set[str]] = defaultdict(set)
    for result in results.cases:
        for rule_id in result.outcome.exercised:
            if result.design.description.role.is_among(rule(rule_id).roles):
                exercised_by[rule_id].add(result.design.name)
    environment = Environment(autoescape=True, undefined=StrictUndefined, trim_blocks=True)
    template = Path(__file__).with_name("report.html.jinja").read_text(encoding="utf-8")
    return environment.from_string(template).render(
        results=results,
        findings=findings(results),
        text=text,
        headline=text.headline(results),
        columns=text.COLUMNS,
        chapters=text.by_chapter(rules),
        rules=[
            (rule(id_), text.shown_state(id_, each), each.reason) for id_, each in rules.items()
        ],
        exercised_by=exercised_by,
        rule=rule,
        source_lines=lambda file: (
            file.read_text("utf-8", "replace").split("\n") if file.is_file() else []
        ),
        link=lambda path: path.relative_to(results.folder).as_posix(),
    )
