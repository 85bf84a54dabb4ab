"""The functional coverage of one port's replay, as the port itself meets it."""

from ualink.protocol.bins import Cross, Hits
from ualink.protocol.dl.checks.numbering import Origin
from ualink.protocol.dl.headers import Header, Op
from ualink.protocol.dl.sequencing import Fate, Sequencer

_HEADERS = {Op.ACK.value: "Ack", Op.REPLAY_REQUEST.value: "Replay Request"}
_KINDS = "explicit", *_HEADERS.values()
_IN_STEP, _AMBIGUOUS, _WAITING = _STATES = "in step", "ambiguous", "awaits a replay"
_FATES = {
    None: "damaged",
    Fate.ACCEPTED: "accepted",
    Fate.GAP: "a gap",
    Fate.UNEXPECTED: "unexpected",
    Fate.UNTRUSTED: "untrusted",
    Fate.OVERDUE: "overdue",
}
_IMPOSSIBLE = {
    _IN_STEP: ("unexpected", "untrusted", "overdue"),
    _AMBIGUOUS: ("unexpected", "overdue"),
    _WAITING: ("a gap",),
}
_REPLAYING = "not replaying", "replaying"

_SENT = Cross(
    "DL flits sent",
    {"flit": [each.value for each in Origin], "header": _KINDS, "receiver": _STATES},
)
_RECEIVED = Cross(
    "DL flits received",
    {"receiver": _STATES, "flit": _FATES.values(), "transmitter": _REPLAYING},
    lambda state, fate, _: fate not in _IMPOSSIBLE[state],
)
CROSSES = [_SENT, _RECEIVED]


def state_of(rx: Sequencer) -> str:
    return _WAITING if rx.replay else _AMBIGUOUS if rx.ambiguous else _IN_STEP


def count_sent(hits: Hits, origin: Origin, header: Header, rx: Sequencer) -> None:
    _SENT.hit(hits, origin.value, _HEADERS.get(header.op, _KINDS[0]), state_of(rx))


def count_received(hits: Hits, state: str, fate: Fate | None, is_replaying: bool) -> None:
    """`state` is the receiver's before this flit."""
    _RECEIVED.hit(hits, state, _FATES[fate], _REPLAYING[is_replaying])
