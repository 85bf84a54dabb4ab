"""Judges what leaves a Switch against what entered it (2.7.9, 3.1.4, chapter 10)."""

from collections import defaultdict, deque
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from itertools import chain
from operator import attrgetter
from typing import Any

from ualink.protocol.findings import Judge, Ledger
from ualink.protocol.switch.payloads import check_dropped_data, check_read_data, check_request_data
from ualink.protocol.switch.routing import DENY_ALL, RouteTable, SwitchPort
from ualink.protocol.upli.checks.events import (
    ControlError,
    Damage,
    Event,
    RequestBegan,
    RequestEnded,
    Reset,
    ResponseBeat,
)
from ualink.protocol.upli.encodings import MEMORY_COMMANDS, REGION_BYTES, status_name
from ualink.protocol.upli.signals import RdRspBeat, WrRspBeat
from ualink.protocol.upli.transactions import Request, Transaction

_Header = Request | RdRspBeat | WrRspBeat

# What must cross unchanged, and the rule that says so. A Response's source ID need not.
_AUTH_TAG = {"auth_tag": "SEC.switch-forwards-tags"}
_RESPONSE_FIELDS = dict.fromkeys(("dst", "tag", "status"), "UPLI.rsp-fields-preserved") | _AUTH_TAG
_PRESERVED: dict[type, dict[str, str]] = {
    Request: {
        **dict.fromkeys(("src", "dst"), "UPLI.req-ids-preserved"),
        **dict.fromkeys(
            ("tag", "cmd", "addr", "length", "num_beats", "attr", "metadata", "asi"),
            "UPLI.req-fields-preserved",
        ),
        **_AUTH_TAG,
        "vc": "UPLI.vc-preserved",
    },
    RdRspBeat: {
        **_RESPONSE_FIELDS,
        "offset": "UPLI.rsp-fields-preserved",
        "last": "UPLI.rdrsp-last-preserved",
        "vc": "UPLI.vc-preserved",
    },
    WrRspBeat: {**_RESPONSE_FIELDS, "vc": "UPLI.vc-preserved"},
}
_IDENTITY = {kind: attrgetter(*fields) for kind, fields in _PRESERVED.items()}
_SHOWN_BY_A_DELIVERY = {
    Request: {"UPLI.req-not-split", "SW.route-request-by-dst"},
    RdRspBeat: {"UPLI.rsp-from-final-completer", "SW.route-response-by-dst"},
    WrRspBeat: {"UPLI.rsp-from-final-completer", "SW.route-response-by-dst"},
}
_STRICT_RULE = {
    Request: "UPLI.order-strict-requests",
    RdRspBeat: "UPLI.order-strict-read-responses",
    WrRspBeat: "UPLI.order-strict-write-responses",
}
_MOST_FIELDS_ALTERED = 2
"""With more, what left is taken for something new, and not for an altered copy."""
_REMEMBERED = 4096


@dataclass(slots=True, eq=False)
class _Item:
    """A Request, or one beat of a Response, that entered the Switch."""

    header: _Header
    ingress: SwitchPort
    cycle: int
    egress: SwitchPort | None = None
    must_not_leave: str = ""
    """The rule that forbids it, if one does."""
    may_vanish: bool = False
    damage: dict[int, Damage] = field(default_factory=dict)

    def passes(self, ports: set[SwitchPort]) -> bool:
        return self.ingress in ports or self.egress in ports

    def __str__(self) -> str:
        return f"cycle {self.cycle}: {_describe(self.header)} entered at {self.ingress}"


def _describe(header: _Header) -> str:
    if isinstance(header, Request):
        return str(header)
    kind = (
        f"Read Response beat {header.offset}" if isinstance(header, RdRspBeat) else "Write Response"
    )
    status = status_name(header.status)
    return f"{kind}, tag {header.tag:#05x}, VC {header.vc}, to ID {header.dst}, {status}"


def _identity(header: _Header) -> tuple[Any, ...]:
    if isinstance(header, Request) and header.addr & 3:
        header = replace(header, addr=header.addr & ~3)  # A link carries only ReqAddr[56:2].
    return type(header), *_IDENTITY[type(header)](header)


class SwitchScoreboard:
    """Give it, in every cycle, first all that entered and then all that left.

    A route is looked up on entry, so change a table only while its entry carries no traffic.
    """

    def __init__(self, ledger: Ledger, ports: Sequence[int], table_entries: int) -> None:
        self.tables = [RouteTable(table_entries) for _ in ports]
        self.strict = True
        self.encrypted = False
        """Whether UALinkSec protects the traffic. Then each path is a stream."""
        self.cycle = 0
        self._ports = ports
        self._at: SwitchPort | None = None
        self._judge = Judge(ledger, self._locate)
        self._inside: dict[tuple[Any, ...], list[_Item]] = {}
        self._paths: dict[tuple[type, SwitchPort, SwitchPort], deque[_Item]] = defaultdict(deque)
        self._gone: deque[_Item] = deque(maxlen=_REMEMBERED)
        """Delivered, denied or corrupt: none of these may leave from now on."""
        self._arriving: dict[Transaction, _Item] = {}
        self._leaving: dict[Transaction, _Item] = {}
        self._dropping: set[SwitchPort] = set()
        self._shown: set[type] = set()
        self.fault_in_core = False
        """While set, a beat may leave poisoned although it entered intact."""

    def _locate(self) -> str:
        return f"cycle {self.cycle}" + (f", leaving at {self._at}" if self._at else "")

    @property
    def owed(self) -> list[_Item]:
        """What has entered and must still leave, oldest first."""
        items = chain.from_iterable(self._inside.values())
        return sorted((item for item in items if not item.may_vanish), key=attrgetter("cycle"))

    def enter_drop_mode(self, station: int) -> None:
        """From now on, traffic that enters or leaves at this station may be lost."""
        self._drop(self._ports_of(station))

    def link_fails(self, at: SwitchPort) -> None:
        """Until the link is back, traffic that enters or leaves there may be lost."""
        self._drop({at})

    def is_dropping(self, at: SwitchPort) -> bool:
        return at in self._dropping

    def _ports_of(self, station: int) -> set[SwitchPort]:
        return {SwitchPort(station, port) for port in range(DENY_ALL.bit_length())}

    def _drop(self, ports: set[SwitchPort]) -> None:
        self._dropping |= ports
        self._excuse(ports)

    def _excuse(self, ports: set[SwitchPort]) -> None:
        for item in chain.from_iterable(self._inside.values()):
            item.may_vanish |= item.passes(ports)

    def leave_drop_mode(self) -> None:
        self._dropping.clear()

    def entered(self, station: int, requests: Iterable[Event], responses: Iterable[Event]) -> None:
        """Take the events of the station's interfaces where Requests and Responses enter."""
        for event in requests:
            if type(event) is RequestBegan:
                item = self._admit(station, event.transaction.request)
                self._arriving[event.transaction] = item
            elif type(event) is RequestEnded:
                self._arriving.pop(event.transaction).damage = event.damage
            elif type(event) is ControlError:
                self._control_error(station, event)
            elif type(event) is Reset:
                self._excuse(self._ports_of(station))
        for event in responses:
            if type(event) is ResponseBeat:
                self._admit(station, event.beat).damage = {0: Damage.DATA} if event.damaged else {}
            elif type(event) is ControlError:
                self._control_error(station, event)

    def left(self, station: int, requests: Iterable[Event], responses: Iterable[Event]) -> None:
        """Take the events of the station's interfaces where Requests and Responses leave."""
        for event in requests:
            if type(event) is RequestBegan:
                if item := self._release(station, event.transaction.request):
                    self._leaving[event.transaction] = item
            elif type(event) is RequestEnded and (
                item := self._leaving.pop(event.transaction, None)
            ):
                assert isinstance(item.header, Request)
                self._at = item.egress
                sent = item.header, item.damage
                delivered = event.transaction.request, event.damage
                if item.may_vanish:
                    check_dropped_data(self._judge, item, sent, delivered)
                else:
                    facts = self.fault_in_core, self.encrypted
                    check_request_data(self._judge, item, sent, delivered, *facts)
        for event in responses:
            if type(event) is ResponseBeat:
                item = self._release(station, event.beat)
                if item and isinstance(item.header, RdRspBeat):
                    assert isinstance(event.beat, RdRspBeat)
                    entered, left = (item.header, bool(item.damage)), (event.beat, event.damaged)
                    check_read_data(self._judge, item, entered, left, self.fault_in_core)

    def _control_error(self, station: int, error: ControlError) -> None:
        self.enter_drop_mode(station)
        if error.beat is not None:
            item = _Item(error.beat, SwitchPort(station, error.beat.port), self.cycle)
            item.must_not_leave = "RAS.control-protected"
            self._judge.held(item.must_not_leave)
            self._gone.append(item)

    def _admit(self, station: int, header: _Header) -> _Item:
        item = _Item(header, SwitchPort(station, header.port), self.cycle)
        item.egress, item.must_not_leave = self._route(station, header)
        if item.egress is None:
            self._judge.held(item.must_not_leave)
            self._judge.held("SW.denied-dropped-silently")
            self._gone.append(item)
        else:
            item.may_vanish = item.passes(self._dropping)
            self._inside.setdefault(_identity(header), []).append(item)
            self._paths[type(header), item.ingress, item.egress].append(item)
        return item

    def _route(self, station: int, header: _Header) -> tuple[SwitchPort | None, str]:
        table = self.tables[station]
        route = table.entry(header.dst)
        if route is None:
            beyond = header.dst >= table.entries
            return None, "SW.dst-beyond-table-denied" if beyond else "SW.table-denies-after-reset"
        if route.deny >> header.port & 1:
            in_use = (1 << self._ports[station]) - 1
            for_all = route.deny & in_use == DENY_ALL & in_use
            return (
                None,
                "SW.denied-dropped-silently" if for_all else "SW.table-deny-per-ingress-port",
            )
        station, port = route.egress
        if station >= len(self._ports) or port >= self._ports[station]:
            return None, "SW.denied-dropped-silently"
        return route.egress, ""

    def _release(self, station: int, header: _Header) -> _Item | None:
        self._at = here = SwitchPort(station, header.port)
        identity = _identity(header)
        twins = self._inside.get(identity, [])
        routed_here = [item for item in twins if item.egress == here]
        if not routed_here:
            self._explain_stranger(header, identity, twins)
            return None
        item = routed_here[0] if len(routed_here) == 1 else self._likeliest(routed_here, header)
        self._check_order(item)
        self._retire(item)
        if type(header) not in self._shown:
            self._shown.add(type(header))
            shown = {*_PRESERVED[type(header)].values(), *_SHOWN_BY_A_DELIVERY[type(header)]}
            for rule in {"SW.unicast", "SW.lossless", *shown} - {*_AUTH_TAG.values()}:
                self._judge.held(rule)
        if header.auth_tag:
            self._judge.held(_AUTH_TAG["auth_tag"])
        return item

    def _likeliest(self, twins: list[_Item], header: _Header) -> _Item:
        """Among items that look the same, prefer one that is owed and overtakes nothing."""

        def misfit(item: _Item) -> tuple[bool, ...]:
            assert item.egress
            other_data = isinstance(header, RdRspBeat) and header.data != item.header.data  # type: ignore[union-attr]
            first = self._paths[type(header), item.ingress, item.egress][0]
            # Encrypted tags collide, so only the source ID may tell two Responses apart.
            return other_data, item.may_vanish, header.src != item.header.src, first is not item

        return min(twins, key=misfit)

    def _retire(self, item: _Item) -> None:
        assert item.egress
        identity = _identity(item.header)
        self._inside[identity].remove(item)
        if not self._inside[identity]:
            del self._inside[identity]
        self._paths[type(item.header), item.ingress, item.egress].remove(item)
        item.must_not_leave = "SW.unicast"
        self._gone.append(item)

    def _check_order(self, item: _Item) -> None:
        assert item.egress
        ahead = True
        for other in self._paths[type(item.header), item.ingress, item.egress]:
            if other is item:
                ahead = False
            elif not other.may_vanish and (rule := self._rule_ordering(other.header, item.header)):
                for each in ("SEC.stream-order", rule) if self.encrypted else (rule,):
                    if fail := self._judge.check(each, not ahead):
                        actual = f"{_describe(item.header)} overtook it"
                        fail(f"first {_describe(other.header)}", actual, [other, item])
                return

    def _rule_ordering(self, one: _Header, other: _Header) -> str | None:
        """The rule, if any, that keeps two items of one kind and one path in order."""
        if isinstance(one, RdRspBeat) and isinstance(other, RdRspBeat):
            if not one.num_beats and not other.num_beats and not self.strict:
                return "UPLI.rdrsp-single-order-kept"
        elif isinstance(one, Request) and isinstance(other, Request) and not self.strict:
            if (one.vc, one.addr // REGION_BYTES) != (other.vc, other.addr // REGION_BYTES):
                return None
            addressed = one.cmd in MEMORY_COMMANDS and other.cmd in MEMORY_COMMANDS
            return "UPLI.order-region-kept" if addressed else "UPLI.order-addressless-by-reqaddr"
        return _STRICT_RULE[type(one)] if self.strict else None

    def _explain_stranger(
        self, header: _Header, identity: tuple[Any, ...], misrouted: list[_Item]
    ) -> None:
        judge, what, is_request = self._judge, _describe(header), isinstance(header, Request)
        if misrouted:
            item = misrouted[0]
            rule = "SW.route-request-by-dst" if is_request else "SW.route-response-by-dst"
            actual = f"ID {header.dst} was routed to {self._at}"
            judge.fail(rule, f"{what} at {item.egress}, by the table", actual, [item])
            self._retire(item)
        elif gone := next(
            (i for i in reversed(self._gone) if _identity(i.header) == identity), None
        ):
            why = {"SW.unicast": "it has left already", "RAS.control-protected": "it was corrupt"}
            reason = why.get(gone.must_not_leave, "its route is denied")
            judge.fail(gone.must_not_leave, f"nothing, since {reason}", f"{what} left", [gone])
        elif altered := self._nearest(header):
            self._report_alteration(altered, header)
            self._retire(altered)
        elif is_request:
            judge.fail("UPLI.req-not-split", "only Requests that entered", what)
        else:
            judge.fail("UPLI.rsp-from-final-completer", "only Responses that entered", what)

    def _nearest(self, header: _Header) -> _Item | None:
        inside = chain.from_iterable(self._inside.values())
        alike = [item for item in inside if type(item.header) is type(header)]

        def distance(item: _Item) -> int:
            return len(_differences(item.header, header)) + (item.egress != self._at)

        nearest = min(alike, key=lambda item: (distance(item), item.cycle), default=None)
        return nearest if nearest and distance(nearest) <= _MOST_FIELDS_ALTERED else None

    def _report_alteration(self, item: _Item, header: _Header) -> None:
        entered, changed = item.header, _differences(item.header, header)
        rule = _PRESERVED[type(header)][changed[0]]
        if (
            isinstance(header, Request)
            and isinstance(entered, Request)
            and header.num_beats < entered.num_beats
            and header.length < entered.length
        ):
            rule = "UPLI.req-not-split"
        expected, actual = (
            ", ".join(f"{name} {getattr(side, name):#x}" for name in changed)
            for side in (entered, header)
        )
        self._judge.fail(rule, expected, actual, [item])

    def time_is_up(self) -> None:
        """Enter whatever is still inside as lost. The specification sets no time limit."""
        self._at = None
        if owed := self.owed:
            oldest, others = owed[0], len(owed) - 1
            self._judge.fail(
                "SW.lossless",
                f"{_describe(oldest.header)} at {oldest.egress}",
                f"what entered in cycle {oldest.cycle} has not left"
                + (f", nor have {others} more" if others else ""),
                owed[:6],
            )


def _differences(one: _Header, other: _Header) -> list[str]:
    fields = zip(_PRESERVED[type(one)], _identity(one)[1:], _identity(other)[1:], strict=True)
    return [name for name, before, after in fields if before != after]
