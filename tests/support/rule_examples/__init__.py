"""For each rule that a checker or a scoreboard judges, traces that keep it and that break it."""

from support.rule_examples import (
    channels,
    connection,
    dl_messages,
    dl_packing,
    dl_replay,
    memory,
    phy_pcs,
    phy_rs,
    reduction_commands,
    reduction_engine,
    requests,
    responses,
    security,
    switch,
    tl_flits,
    tl_inbound,
    tl_outbound,
    unknowns,
)
from support.rule_examples.example import Example

EXAMPLES: dict[str, list[Example]] = {}
_OF_DL = dl_packing, dl_replay, dl_messages
_OTHERS = phy_rs, phy_pcs, reduction_engine, security
_OF_UPLI = connection, channels, requests, responses, memory, switch, unknowns, reduction_commands
for _topic in *_OF_UPLI, *_OF_DL, tl_flits, tl_outbound, tl_inbound, *_OTHERS:
    for _example in _topic.EXAMPLES:
        EXAMPLES.setdefault(_example.rule, []).append(_example)

__all__ = ["EXAMPLES", "Example"]
