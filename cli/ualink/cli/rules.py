"""`ualink rules`"""

import argparse
import textwrap

from ualink.cli import common_options as common
from ualink.cli.printing import print_json
from ualink.cli.usage import explain
from ualink.protocol.rules import Rule, all_rules, rule

_JUDGES = {
    "checker": "by a passive checker on one interface",
    "scoreboard": "by a scoreboard",
    "case": "by a directed case",
    "validator": "before the build, against the design's ports",
}
_SOURCES = {
    "spec": " of UALink 200 Rev 1.0",
    "extension": ", in docs/reduction.md. It is no part of UALink 1.0",
}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "id",
        nargs="?",
        metavar="ID",
        help="a rule to explain, or the start of the ids to list (default: list all)",
    )
    common.add_json(parser, "the rules")
    explain(parser, ["rules UPLI.req-tag-unique", "rules CONN. --json"])


def run(arguments: argparse.Namespace) -> int:
    wanted = (arguments.id or "").lower()
    exact = [entry for entry in all_rules().values() if entry.id.lower() == wanted]
    starting = [entry for entry in all_rules().values() if entry.id.lower().startswith(wanted)]
    chosen = exact or starting or [rule(arguments.id)]
    if arguments.json:
        print_json([{**entry._asdict(), "checked": entry.checked} for entry in chosen])
    elif len(chosen) == 1:
        print(_explanation(chosen[0]))
    else:
        width = max(len(entry.id) for entry in chosen)
        for entry in chosen:
            state = "checked" if entry.checked else "unchecked"
            print(f"{entry.id:<{width}}  {entry.level:<6}  {state:<9}  {entry.section}")
        checked = sum(entry.checked for entry in chosen)
        print(f"\n{len(chosen)} rules, {checked} checked. `ualink rules ID` explains one.")
    return 0


def _explanation(entry: Rule) -> str:
    rows = {
        "section": entry.section + _SOURCES.get(entry.basis, ""),
        "level": f"{entry.level}: breaking it {'fails' if entry.level == 'shall' else 'warns'}",
        "basis": entry.basis,
        "seen at": entry.seen_at,
        "checked": _JUDGES.get(entry.judge, "no"),
        "on": ", ".join(entry.roles) or "models and traces, but not live RTL" * entry.checked,
        "alias of": entry.alias_of,
        "note": entry.note,
    }
    lines = [f"  {label:<9} {text}" for label, text in rows.items() if text]
    return "\n".join([entry.id, textwrap.indent(textwrap.fill(entry.text, 96), "  "), "", *lines])
