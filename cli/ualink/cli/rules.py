"""`ualink rules`"""

import argparse
import re
import textwrap

from ualink.cli import common_options as common
from ualink.cli.printing import print_json
from ualink.cli.usage import explain
from ualink.protocol import UalinkError
from ualink.protocol.errors import nearest
from ualink.protocol.rules import Rule, all_rules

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
        help="a rule to explain; or the start of ids, a section or words, to list those that "
        "have it (default: list all)",
    )
    common.add_json(parser, "the rules")
    explain(
        parser, ["rules UPLI.req-tag-unique", "rules CONN. --json", "rules 2.7.8", "rules credit"]
    )


def _chosen(text: str) -> list[Rule]:
    wanted, rules = text.lower().strip(), all_rules().values()
    if re.fullmatch(r"§? ?\d[\d.]*", wanted):
        found = [r for r in rules if r.cites(wanted)]
    else:
        found = (
            [r for r in rules if r.id.lower() == wanted]
            or [r for r in rules if r.id.lower().startswith(wanted)]
            or [r for r in rules if all(w in f"{r.id} {r.text}".lower() for w in wanted.split())]
        )
    if not found:
        near = nearest(text, all_rules())
        hint = f" Did you mean {near}?" if near else ""
        raise UalinkError(f"No rule has {text!r} as its section, or in its id or its text.{hint}")
    return found


def run(arguments: argparse.Namespace) -> int:
    chosen = _chosen(arguments.id or "")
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
