"""Judges one TL: its flits against its UPLI traffic, both ways, whatever its packing."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

from ualink.protocol.findings import Judge, Ledger
from ualink.protocol.tl.checks.backlog import Backlog, Item, part_begun_by
from ualink.protocol.tl.checks.inbound import Inbound
from ualink.protocol.tl.checks.link import LinkChecker
from ualink.protocol.tl.checks.outbound import OutboundFields
from ualink.protocol.tl.checks.payloads import Fault, OutboundPayloads
from ualink.protocol.tl.checks.unpacker import Unpacked
from ualink.protocol.tl.config import StreamConfig
from ualink.protocol.tl.flits import Flit, Half
from ualink.protocol.upli.checks.events import (
    ControlError,
    Damage,
    Event,
    RequestBegan,
    RequestEnded,
    ResponseBeat,
)
from ualink.protocol.upli.encodings import CARRIES_DATA, ISOLATE
from ualink.protocol.upli.lanes import ALL_LANES
from ualink.protocol.upli.signals import (
    ORIG_DATA,
    RD_RSP,
    REQ,
    WR_RSP,
    AnyChannel,
    RdRspBeat,
    Side,
    WrRspBeat,
)
from ualink.protocol.upli.transactions import Payload, Request, Transaction

_CACHE_MISS = "TL.creq-cache-hit"
"""All that the checker can say of a row that went by the wrong ID."""
_MOST_ISOLATES = 32
"""3.1.4.3 asks for one. A TL that repeats it for longer than this has not fallen silent."""


@dataclass
class _Port:
    link: LinkChecker
    fields: OutboundFields
    payloads: OutboundPayloads
    inbound: Inbound
    reading: Item | None = None
    """The multi-beat Response that is entering."""
    may_drop: bool = False
    has_dropped: bool = False
    had_corrupt_flit: bool = False
    isolates: int = 0
    spoilt_channels: set[AnyChannel] = field(default_factory=set)


class TlScoreboard:
    """From one reset to the next. It has a `LinkChecker` for each port.

    In every cycle call `entered` and `received`, and then `transmitted` and `left`. `config` is of
    the streams that the TL sends, and `ledger` is the TL's.
    """

    def __init__(
        self,
        config: StreamConfig,
        ledger: Ledger,
        partner_ledger: Ledger,
        ports: int = 1,
        *,
        incoming: StreamConfig | None = None,
        strict: bool = True,
    ) -> None:
        self.cycle, self.sender = 0, config.sender
        self._config, self._incoming = config, incoming or config.reverse
        self._ledgers = {config.sender: ledger, config.sender.peer: partner_ledger}
        self._place = ""
        self._judge = judge = Judge(ledger, lambda: f"cycle {self.cycle}, {self._place}")
        self._outbound = Backlog(judge, "TL.tx-request-order")
        self._inbound = Backlog(judge, "TL.rx-request-order")
        self._outbound.strict = self._inbound.strict = strict
        self._outbound.encrypted = self._inbound.encrypted = config.encrypted
        self._arriving: dict[Transaction, Item] = {}
        self._ports = [self._new_port(port) for port in range(ports)]

    def _new_port(self, port: int) -> _Port:
        config, judge = self._config, self._judge
        link = LinkChecker(config, self._ledgers, reverse=self._incoming, name=f"port {port}")
        for stream in link.streams.values():
            stream.port = port
        return _Port(
            link,
            OutboundFields(config, self._outbound, judge),
            OutboundPayloads(config, judge),
            Inbound(self._incoming, self._inbound, self._outbound, judge),
        )

    def link(self, port: int) -> LinkChecker:
        return self._ports[port].link

    # From UPLI to the link.

    def entered(self, requests: Iterable[Event], responses: Iterable[Event]) -> None:
        """The events of the interfaces where the TL is the Completer, and the Originator."""
        for event in requests:
            if type(event) is RequestBegan:
                self._arriving[event.transaction] = self._admit_request(event.transaction.request)
            elif type(event) is RequestEnded:
                if item := self._arriving.pop(event.transaction, None):
                    item.damage = event.damage
            elif type(event) is ControlError and event.receiver is Side.COMPLETER:
                self._control_error(event)
        for event in responses:
            if type(event) is ResponseBeat:
                self._admit_beat(event.beat, event.damaged)
            elif type(event) is ControlError and event.receiver is Side.ORIGINATOR:
                self._control_error(event)

    def _admit_request(self, request: Request) -> Item:
        beats = request.num_beats + 1 if request.cmd & CARRIES_DATA else 0
        if not self._config.encrypted:
            self._ports[request.port].inbound.responders[request.src, request.tag] = request.dst
        return self._admit(Item(request, beats, self.cycle), REQ, *[ORIG_DATA] * bool(beats))

    def _admit_beat(self, beat: RdRspBeat | WrRspBeat, damaged: bool) -> None:
        port = self._ports[beat.port]
        if isinstance(beat, WrRspBeat):
            self._admit(Item(*part_begun_by(beat), self.cycle), WR_RSP)
            return
        item = port.reading
        if item is None or (item.transfer.dst, item.transfer.tag) != (beat.dst, beat.tag):
            item = self._admit(Item(*part_begun_by(beat), self.cycle), RD_RSP)
        data = item.transfer.data
        if damaged:
            item.damage[len(data)] = Damage.DATA
        # After a Control Error, the rest of a burst counts for nothing.
        if RD_RSP not in port.spoilt_channels:
            data.append(Payload(beat.data, ALL_LANES, bool(beat.poisoned)))
        port.reading = None if beat.last or not beat.num_beats else item

    def _admit(self, item: Item, *channels: AnyChannel) -> Item:
        port = self._ports[item.transfer.port]
        item.may_vanish = port.may_drop
        if port.has_dropped:
            item.must_not_leave = "RAS.tl-drop-upli-in-discarded"
        elif port.spoilt_channels.intersection(channels):
            item.must_not_leave = "RAS.tl-drop-no-delivery-after-error"
        self._outbound.add(item)
        return item

    def _control_error(self, error: ControlError) -> None:
        self.may_drop(range(len(self._ports)))
        beat = error.beat
        if beat is not None:
            transfer, beats = (beat, 0) if isinstance(beat, Request) else part_begun_by(beat)
            item = Item(transfer, beats, self.cycle, must_not_leave="RAS.control-protected")
            self._outbound.add(item)
        is_credit = error.receiver is error.channel.sender
        if not is_credit and (beat is not None or len(self._ports) == 1):
            port = beat.port % len(self._ports) if beat is not None else 0
            self._ports[port].spoilt_channels.add(error.channel)

    def transmitted(self, port: int, flit: Flit) -> Unpacked:
        """A wrong half upsets the checker too, so what it makes of that flit is left out."""
        at, sender = self._ports[port], self._config.sender
        stream, violations = at.link.streams[sender], self._ledgers[sender].violations
        stream.cycle, before, was_lost = self.cycle, len(violations), stream.lost
        found = at.link.observe(sender, flit)
        self._place = f"{stream.name}, flit {found.number}"
        if at.has_dropped and any(flit):
            self._judge.fail(
                "RAS.tl-drop-no-flits-out", "no flit in Drop Mode", " and ".join(found.halves)
            )
        if was_lost:
            return found
        older = [half for half in found.payload if half.carrier.flit != found.number]
        newer, payloads = found.payload[len(older) :], at.payloads
        faults = [payloads.check_half(half, found) for half in older]
        if found.halves[1] is Half.MANDATORY_NOP and flit.upper:
            faults.append(payloads.check_mandatory_nop(found))
        if not _loses_framing(faults):
            for carrier in found.carriers:
                if item := at.fields.source_of(carrier):
                    payloads.sources[carrier] = item
            if any(each.rule == at.fields.index_rule for each in violations[before:]):
                violations[before:] = [v for v in violations[before:] if v.rule != _CACHE_MISS]
            if sum(bool(carrier.transfer.data) for carrier in found.carriers) > 1:
                self._judge.held("TL.data-field-order")
            if not stream.lost:
                faults += [payloads.check_half(half, found) for half in newer]
                if found.halves[1] is Half.AUTH_TAGS:
                    faults.append(payloads.check_tags(found))
        if misframed := _loses_framing(faults):
            del violations[before:]
            stream.lost, faults = True, [misframed]
        for fault in filter(None, faults):
            self._judge.fail(fault.rule, fault.expected, fault.actual, [fault.item])
        for carrier in () if stream.lost else found.completed:
            payloads.complete(carrier)
        return found

    # From the link to UPLI.

    def received(self, port: int, flit: Flit, *, corrupt: bool = False) -> Unpacked:
        """With `corrupt`, the TL is told that the flit is."""
        at, sender = self._ports[port], self._incoming.sender
        if corrupt:
            at.had_corrupt_flit = True
            self.may_drop(range(len(self._ports)))
        at.link.streams[sender].cycle = self.cycle
        found = at.link.observe(sender, flit)
        for carrier in found.carriers:
            item = Item(carrier.transfer, len(carrier.transfer.data), self.cycle, carrier)
            item.may_vanish = at.may_drop
            if at.had_corrupt_flit:
                item.must_not_leave = "TL.rx-error-stops-forwarding"
            elif at.has_dropped:
                item.must_not_leave = "RAS.tl-drop-flits-in-discarded"
            at.inbound.admit(item)
        return found

    def left(self, requests: Iterable[Event], responses: Iterable[Event]) -> None:
        """The events of the interfaces where the TL is the Originator, and the Completer."""
        for event in requests:
            if type(event) is RequestBegan:
                self._leaving_at(event.transaction.request.port).request_began(event.transaction)
            elif type(event) is RequestEnded:
                self._leaving_at(event.transaction.request.port).request_ended(event.transaction)
        for event in responses:
            if type(event) is ResponseBeat:
                beat = event.beat
                if isinstance(beat, RdRspBeat) or beat.status != ISOLATE:
                    self._leaving_at(beat.port).response_beat(beat)
                else:
                    self._count_isolate(beat.port)

    def _count_isolate(self, port: int) -> None:
        at, self._place = self._ports[port], f"port {port}"
        at.isolates += 1
        if at.isolates == _MOST_ISOLATES:
            expected, actual = "an ISOLATE, and then nothing", f"{at.isolates} of them so far"
            self._judge.fail("RAS.tl-drop-no-upli-out", expected, actual)

    def _leaving_at(self, port: int) -> Inbound:
        self._place = f"port {port}, from the link to UPLI"
        return self._ports[port].inbound

    # Drop Mode.

    def may_drop(self, ports: Iterable[int]) -> None:
        """From now on, whatever these ports hold or are given may be lost."""
        ports = set(ports)
        for port in ports:
            self._ports[port].may_drop = True
        for item in (*self._outbound, *self._inbound, *self._inbound.gone):
            item.may_vanish |= item.transfer.port in ports
        for port in ports:
            for item in self._ports[port].payloads.sources.values():
                item.may_vanish = True

    def has_dropped(self, ports: Sequence[int]) -> None:
        """They have had time to enter Drop Mode, so nothing that comes now may get through."""
        self.may_drop(ports)
        for port in ports:
            self._ports[port].has_dropped = True
            self._judge.held("RAS.tl-drop-no-flits-out")
        for item in [item for item in self._inbound if item.transfer.port in ports]:
            self._inbound.forbid(item, "RAS.tl-drop-no-upli-out")

    def restart(self, port: int) -> None:
        """Its link has come up again, and both streams start as from reset."""
        if self._ports[port].has_dropped:
            for item in [item for item in self._outbound if item.transfer.port == port]:
                self._outbound.forbid(item, "RAS.tl-drop-no-flits-out")
        self._ports[port] = self._new_port(port)

    # Liveness.

    @property
    def owed(self) -> list[Item]:
        """What has entered on either side and must still leave, oldest first."""
        unfinished = [item for at in self._ports for item in at.payloads.sources.values()]
        items = *self._outbound, *self._inbound, *unfinished
        return sorted((item for item in items if not item.may_vanish), key=lambda item: item.cycle)

    @property
    def is_settled(self) -> bool:
        """Whether nothing is owed, and on each link that runs, every credit is home."""
        running = (at.link for at in self._ports if not at.may_drop)
        return not any(next(link.debts(), None) for link in running) and not self.owed

    def time_is_up(self) -> None:
        """Enter the first thing that the TL owes, and could have done, as a violation."""
        sender = self._config.sender
        debts = [
            (at.link, debt)
            for at in self._ports
            for debt in at.link.debts()
            if debt.debtor is sender and not at.may_drop
        ]
        starting = any(debt.rule == "TL.init-done-sent" for _, debt in debts)
        owed = self.owed
        if not starting and (stuck := next(filter(self._could_leave, owed), None)):
            self._report_loss(stuck, owed)
        elif debts and (starting or not any(item.carrier for item in owed)):
            link, debt = min(debts, key=lambda each: each[1].rule != "TL.init-done-sent")
            link.streams[sender].cycle = self.cycle
            link.streams[sender].judge.fail(debt.rule, debt.expected, debt.actual)

    def _could_leave(self, item: Item) -> bool:
        at = self._ports[item.transfer.port]
        if item.carrier:
            return item.carrier.halves_in >= 2 * item.beats
        is_announced = item in at.payloads.sources.values()
        return is_announced or at.link.can_pay(self._config.sender, item.transfer, item.beats)

    def _report_loss(self, item: Item, owed: list[Item]) -> None:
        port, others = item.transfer.port, f", nor have {len(owed) - 1} more" * (len(owed) > 1)
        self._place = f"port {port}"
        if item.carrier:
            rule, expected = "UPLI.stack-tl-unpacks", f"{item.transfer} on UPLI"
        elif item in self._ports[port].payloads.sources.values():
            rule, expected = "TL.data-follows-control", f"the rest of {item.transfer}"
        else:
            rule = "UPLI.stack-tl-packs"
            expected = f"{item.transfer} on the link, since the TL holds the credits"
        actual = f"what entered in cycle {item.cycle} has not left{others}"
        self._judge.fail(rule, expected, actual, owed[:6])


def _loses_framing(faults: Iterable[Fault | None]) -> Fault | None:
    return next((fault for fault in faults if fault and fault.loses_framing), None)
