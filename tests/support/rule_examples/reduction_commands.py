"""What one interface shows of the reduction engine's commands. The engine has the target's ID."""

from support.rule_examples.example import Examples
from support.traces import COMPLETER, ORIGINATOR, READ, TARGET, filled

EXAMPLES = Examples(engine_id=TARGET)
LOAD, STORE, REDUCE = 0x08, 0x2C, 0x2D
GROUP = 3 << 48


def add(name, at_fault, scenario, legal, broken):
    EXAMPLES.add("RED." + name, at_fault, scenario, legal, broken)


def _load(t, offset=0, length=15, attr=0):
    return t.request(LOAD, Addr=GROUP + offset, Len=length, Attr=attr)


def _reduce(t, offset=0, length=1, attr=0, enables=0):
    t.request(REDUCE, Addr=GROUP + offset, Len=length, Attr=attr, enables=enables)


def _store(t, attr=0, enables=0, beats=0):
    t.request(STORE, Addr=GROUP + 4, Len=1, Attr=attr, enables=enables, NumBeats=beats)


add("command-known", ORIGINATOR, lambda t, cmd: t.request(cmd), LOAD, READ)
add("command-range", ORIGINATOR, lambda t, offset: _load(t, offset), 0xC0, 0xC4)
add("command-range", ORIGINATOR, lambda t, offset: _load(t, offset), 4, 2)
add("command-range", ORIGINATOR, lambda t, offset: _reduce(t, offset), 56, 60)
add("command-range", ORIGINATOR, lambda t, beats: _store(t, beats=beats), 0, 1)
add("command-operation", ORIGINATOR, lambda t, attr: _load(t, attr=attr), 0x42, 0x43)
add("command-operation", ORIGINATOR, lambda t, attr: _load(t, attr=attr), 0x90, 0xA0)
add("command-operation", ORIGINATOR, lambda t, attr: _reduce(t, attr=attr), 0x50, 0x60)
add("command-operation", ORIGINATOR, lambda t, attr: _store(t, attr), 0, 0x40)
add("command-elements", ORIGINATOR, lambda t, offset: _load(t, offset, 1, 0x20), 8, 4)
add("command-elements", ORIGINATOR, lambda t, length: _load(t, 0, length, 0x70), 1, 2)
add("command-enables", ORIGINATOR, lambda t, lanes: _store(t, enables=lanes), 0x810, 0x1010)
add("command-enables", ORIGINATOR, lambda t, lanes: _reduce(t, enables=lanes), 0xF0, 0x30)
add("response-beats", COMPLETER, lambda t, n: _load(t, 4).read_response(n), 2, 1)
add(
    "response-beats",
    COMPLETER,
    lambda t, byte: _load(t).read_response(Status=3, Data=filled(byte)),
    0xFF,
    0,
)
add(
    "result-nan-canonical",
    COMPLETER,
    lambda t, nan: _load(t, 8, 0, 0x60).read_response(Data=nan << 80 | 0xFFFF),
    0x7FC0,
    0xFFC0,
)
EXAMPLES.add(
    "RED.malformed-aborted",
    COMPLETER,
    lambda t, status: t.request(0x2F).write_response(Status=status),
    2,
    0,
    injected=["RED.command-known"],
)
EXAMPLES.add(
    "RED.malformed-aborted",
    COMPLETER,
    lambda t, beats: t.request(0x09).read_response(beats, Status=2, Data=filled(0xFF)),
    1,
    2,
    injected=["RED.command-known"],
)
EXAMPLES.add(
    "RED.malformed-aborted",
    COMPLETER,
    lambda t, byte: t.request(0x09).read_response(Status=2, Data=filled(byte)),
    0xFF,
    0,
    injected=["RED.command-known"],
)
