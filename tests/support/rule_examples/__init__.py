"""For each rule that a checker or a scoreboard judges, traces that keep it and that break it."""

from support.rule_examples import (
    channels,
    connection,
    memory,
    requests,
    responses,
    switch,
    unknowns,
)
from support.rule_examples.example import Example

EXAMPLES: dict[str, list[Example]] = {}
for _topic in connection, channels, requests, responses, memory, switch, unknowns:
    for _example in _topic.EXAMPLES:
        EXAMPLES.setdefault(_example.rule, []).append(_example)

__all__ = ["EXAMPLES", "Example"]
