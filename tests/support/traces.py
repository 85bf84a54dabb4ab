"""Writes down a UPLI interface cycle by cycle, legal or not, and has the checkers judge it.

Signals go by the specification's names. Parity and lanes are worked out here, the slow way, so a
trace owes nothing to the models and only the places of the pins to `signals.py`.
"""

from collections import defaultdict
from dataclasses import dataclass, field
from typing import NamedTuple

from ualink.protocol.findings import Ledger
from ualink.protocol.upli import DEFAULT_ATOMICS, PINS, AddressMap, Side, Status, Window
from ualink.protocol.upli.checks import InterfaceChecker, InterfaceConfig, MemoryScoreboard, Place
from ualink.protocol.upli.checks.interface import Sample

ORIGINATOR, COMPLETER = Side.ORIGINATOR, Side.COMPLETER
SWITCH, ACCELERATORS = "Switch", "Accelerators"
SENDER = {"Req": ORIGINATOR, "OrigData": ORIGINATOR, "RdRsp": COMPLETER, "WrRsp": COMPLETER}
HANDSHAKE = ("OrigClkReq", "CompClkReq", "OrigClkAck", "CompClkAck")

READ, WRITE, WRITE_FULL, MESSAGE, ATOMIC_R, ATOMIC_NR = 0x03, 0x28, 0x29, 0x2A, 0x30, 0x32
VENDOR_READ, VENDOR_WRITE, VENDOR_ATOMIC = 0x08, 0x2C, 0x3C
ADD, COMPARE_AND_SWAP = 0, 16
OPERANDS = {ADD: 1, COMPARE_AND_SWAP: 2}

IDS = REQUESTER, TARGET, BYSTANDER = 5, 9, 12
PROTECTED, UNMAPPED = 0x1000, 0x2000
ADDRESS_MAP = AddressMap(
    [Window(0, PROTECTED), Window(PROTECTED, 0x1000, Status.PROTECTION_VIOLATION)]
)
EVERY_LANE = 2**64 - 1

_ROUTING = "PortID VC SrcPhysAccID DstPhysAccID Tag"
COVERED_BY = {
    "Req": {"Parity": f"{_ROUTING} Cmd Len NumBeats Attr MetaData", "AddrParity": "Addr"},
    "OrigData": {"FieldsParity": "PortID VC Offset Last Error", "ByteEnParity": "ByteEn"},
    "RdRsp": {"Parity": f"{_ROUTING} Status NumBeats Offset Last DataError"},
    "WrRsp": {"Parity": f"{_ROUTING} Status"},
}
_DATA_PARITY = {"OrigData": "OrigDataParity", "RdRspData": "RdRspDataParity"}
_CREDIT_FIELDS = ["CreditPool", *[f"CreditPort{p}{f}" for p in range(4) for f in ("VC", "Num")]]
_ANSWER = {"Src": TARGET, "Dst": REQUESTER, "Tag": 1}
_DEFAULTS = {
    "Req": {"Src": REQUESTER, "Dst": TARGET, "Tag": 1},
    "OrigData": {"Last": 1},
    "RdRsp": {**_ANSWER, "Last": 1},
    "WrRsp": _ANSWER,
}
_SHORT_NAMES = {"OrigDataData": "OrigData", "RdRspError": "RdRspDataError"} | {
    channel + end: f"{channel}{end}PhysAccID" for channel in SENDER for end in ("Src", "Dst")
}
SIGNALS = {name: (side, pin) for side in Side for name, pin in PINS[side].fields.items()}


def filled(byte):
    """A beat with this in every lane."""
    return int.from_bytes(bytes([byte]) * 64, "little")


def parity(*values):
    return sum(f"{value:b}".count("1") for value in values) % 2


def with_parity(signals):
    """These signals, and the parity of Tables 2-2, 2-8, 2-11 and 2-14 wherever it is checked."""
    wires = defaultdict(int, signals)
    for channel, covered_by in COVERED_BY.items():
        if valid := wires[channel + "CreditVld"]:
            wires[channel + "CreditVldParity"] = parity(valid)
            wires[channel + "CreditParity"] = parity(*[wires[channel + f] for f in _CREDIT_FIELDS])
        if wires[channel + "Vld"]:
            wires[channel + "VldParity"] = 1
            for bit, names in covered_by.items():
                wires[channel + bit] = parity(*[wires[channel + name] for name in names.split()])
    for data, bits in _DATA_PARITY.items():
        if wires[data]:
            wires[bits] = sum(parity(wires[data] >> 64 * i & 2**64 - 1) << i for i in range(8))
    return wires


def pins(signals):
    """What the Originator and the Completer drive."""
    words = dict.fromkeys(Side, 0)
    for name, value in signals.items():
        if value:
            side, pin = SIGNALS[name]
            assert value >> pin.bits == 0, f"{value:#x} does not fit in {name}"
            words[side] |= value << pin.lsb
    return words[ORIGINATOR], words[COMPLETER]


class Report(NamedTuple):
    cycle: int
    party: object
    rule: str


@dataclass
class Outcome:
    ledgers: dict
    reports: list = field(default_factory=list)

    def note(self, cycle):
        for party, ledger in self.ledgers.items():
            noted = sum(report.party == party for report in self.reports)
            self.reports += [Report(cycle, party, v.rule) for v in ledger.violations[noted:]]

    @property
    def rules(self):
        return [report.rule for report in self.reports]


class Trace:
    """Each step takes the next cycle, or the next slot of its port, unless `at` names a cycle.

    `last` is the cycle of the latest step. Port p owns the cycles that are p modulo `ports`. The
    trace starts reset, connected and with pool credits, or stops short of that `after` a step.
    """

    def __init__(self, ports=1, place=Place.DESTINATION, after="grant", memory=False, **config):
        self.config = InterfaceConfig(place, ports, **config)
        self.has_memory = memory
        self.now = self.last = 0
        self.driven = defaultdict(dict)
        self._held = defaultdict(dict)
        self._flips = defaultdict(list)
        self._unknown = defaultdict(dict)
        self._resets = set()
        self._unrefunded = []
        self._time_is_up = False
        steps = [None, "reset", "handshake", "grant"]
        for step in steps[1 : steps.index(after) + 1]:
            getattr(self, step)()

    def _take(self, at):
        self.last = self.now if at is None else at
        self.now = max(self.now, self.last + 1)
        return self.last

    def idle(self, cycles=1):
        self.now += cycles
        return self

    def drive(self, at=None, **signals):
        """For one cycle."""
        self.driven[self._take(at)].update(signals)
        return self

    def hold(self, at=None, **signals):
        """Until a reset, or until they are held otherwise."""
        self._held[self._take(at)].update(signals)
        return self

    def flip(self, signal, mask=1, at=None):
        """Corrupt a signal of the latest step, after its parity was made."""
        self._flips[self.last if at is None else at].append((signal, mask))
        return self

    def unknown(self, at=None, **masks):
        """Make these bits of the latest step X. They read as 0, and its parity stays good."""
        self._unknown[self.last if at is None else at].update(masks)
        return self

    def reset(self, cycles=2):
        self._resets.update(range(self.now, self.now + cycles))
        self.hold(**{name: 0 for held in self._held.values() for name in held})
        self._take(self.last + cycles - 1)
        self._unrefunded.clear()
        return self.idle()

    def handshake(self, without=()):
        for step in HANDSHAKE[:2], HANDSHAKE[2:]:
            self.hold(**{name: 1 for name in step if name not in without})
        return self

    def credit(self, channel, count=1, port=0, pool=1, vc=0, at=None):
        wires = self.driven[self._take(at)]
        for name, bit in (channel + "CreditVld", 1), (channel + "CreditPool", pool):
            wires[name] = wires.get(name, 0) | bit << port
        wires[f"{channel}CreditPort{port}VC"] = vc
        wires[f"{channel}CreditPort{port}Num"] = count - 1
        return self

    def init_done(self, channel, ports=None, at=None):
        mask = 2**self.config.ports - 1 if ports is None else ports
        return self.hold(at, **{channel + "CreditInitDone": mask})

    def grant(self, **counts):
        """16 pool credits for each port and channel. `None` leaves a channel unready."""
        counts = {c: n for c, n in (dict.fromkeys(SENDER, 16) | counts).items() if n is not None}
        start = self.now
        for channel, count in counts.items():
            for port in range(self.config.ports):
                for cycle, left in enumerate(range(count, 0, -4), start):
                    self.credit(channel, min(left, 4), port, at=cycle)
        done = self.now
        for channel in counts:
            self.init_done(channel, at=done)
        return self.idle()

    def refund(self, but=None):
        """Every beat so far, except those of one channel."""
        for channel, port, pool, vc in self._unrefunded:
            if channel != but:
                self.credit(channel, 1, port, pool, vc)
        self._unrefunded.clear()
        return self

    def _slot(self, at, fields):
        ahead = (fields.get("PortID", 0) - self.now) % self.config.ports
        return self.now + ahead if at is None else at

    def beat(self, channel, at=None, **fields):
        fields = {"Vld": 1, "Pool": 1, "PortID": 0, "VC": 0} | _DEFAULTS[channel] | fields
        self._unrefunded.append((channel, fields["PortID"], fields["Pool"], fields["VC"]))
        named = {_SHORT_NAMES.get(channel + name, channel + name): v for name, v in fields.items()}
        return self.drive(self._slot(at, fields), **named)

    def _in_successive_slots(self, channel, at, beats, changes):
        """`changes` alters beats by number: None leaves one out, and `late` adds cycles."""
        for number, fields in enumerate(beats):
            if (change := (changes or {}).get(number, {})) is not None:
                fields = fields | change
                at += fields.pop("late", 0)
                self.beat(channel, at, **fields)
            at += self.config.ports
        return self

    def request(self, cmd, at=None, data=0, enables=None, beats=None, **fields):
        """A Request and its burst. The enables are those of its range, unless they are given."""
        self.beat("Req", at, Cmd=cmd, **fields)
        addr, size = fields.get("Addr", 0), 4 * fields.get("Len", 0) + 4
        count = fields.get("NumBeats", 0) + 1 if cmd & 0x20 else 0
        shared = {name: fields[name] for name in ("PortID", "VC") if name in fields}
        burst = []
        for offset in range(count):
            base = addr - addr % 64 + 64 * offset
            in_range = sum(1 << lane for lane in range(64) if addr <= base + lane < addr + size)
            lanes = in_range if enables is None else enables
            last = offset == count - 1
            burst.append({**shared, "Offset": offset, "Last": last, "Data": data, "ByteEn": lanes})
        return self._in_successive_slots("OrigData", self.last, burst, beats)

    def read(self, addr=0, size=64, **fields):
        return self.request(READ, **{"Addr": addr, "Len": size // 4 - 1, "Attr": 0xFF} | fields)

    def write(self, addr=0, size=64, cmd=WRITE, **fields):
        blocks = len({byte // 64 for byte in range(addr, addr + size)})
        sized = {"Addr": addr, "Len": size // 4 - 1, "NumBeats": blocks - 1}
        return self.request(cmd, **sized | fields)

    def atomic(self, addr=0, size=4, element=4, op=ADD, cmd=ATOMIC_R, **fields):
        attr = op % 16 << 4 | {4: 0, 8: 1, 2: 2, 1: 3}[element] << 2 | op // 16
        return self.request(cmd, **{"Addr": addr, "Len": size // 4 - 1, "Attr": attr} | fields)

    def message(self, kind=0, **fields):
        return self.request(MESSAGE, MetaData=kind, enables=EVERY_LANE, **fields)

    def write_response(self, **fields):
        return self.beat("WrRsp", **fields)

    def read_response(self, count=1, at=None, beats=None, **fields):
        """In multi-beat mode."""
        burst = [
            {"NumBeats": count - 1, "Offset": offset, "Last": offset == count - 1} | fields
            for offset in range(count)
        ]
        return self._in_successive_slots("RdRsp", self._slot(at, fields), burst, beats)

    def single_beats(self, *offsets, at=None, beats=None, **fields):
        burst = [
            {"Offset": offset, "Last": number == len(offsets)} | fields
            for number, offset in enumerate(offsets, 1)
        ]
        return self._in_successive_slots("RdRsp", self._slot(at, fields), burst, beats)

    def time_is_up(self):
        """Whatever is still owed at the end of the trace is a violation."""
        self._time_is_up = True
        return self

    def samples(self, cycles=None):
        held = {}
        for cycle in range(cycles or self.now + 4):
            held |= self._held.get(cycle, {})
            wires = with_parity(held | self.driven.get(cycle, {}))
            for signal, mask in self._flips.get(cycle, ()):
                wires[signal] ^= mask
            yield Sample(cycle in self._resets, *pins(wires), pins(self._unknown.get(cycle, {})))

    def judge(self, atomics=DEFAULT_ATOMICS):
        outcome = Outcome({side: Ledger() for side in Side})
        checker = InterfaceChecker(self.config, outcome.ledgers)
        memory = MemoryScoreboard(outcome.ledgers[COMPLETER], ADDRESS_MAP, atomics)
        for cycle, sample in enumerate(self.samples()):
            events = checker.observe(*sample)
            if self.has_memory:
                memory.feed(events)
            outcome.note(cycle)
        if self._time_is_up:
            checker.time_is_up()
            outcome.note(cycle + 1)
        return outcome
