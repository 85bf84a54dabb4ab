"""Which Request a Response answers. A tag is unique for one requester on one port (2.7.4.2)."""

from collections import deque
from collections.abc import Set
from dataclasses import dataclass, field

from ualink.protocol.findings import Judge
from ualink.protocol.reduction.checks import check_answer
from ualink.protocol.upli.checks.config import Place
from ualink.protocol.upli.checks.context import Context
from ualink.protocol.upli.checks.events import Answered
from ualink.protocol.upli.encodings import MEMORY_COMMANDS, REGION_BYTES
from ualink.protocol.upli.signals import RD_RSP, REQ, WR_RSP, RdRspBeat, Side, WrRspBeat, assemble
from ualink.protocol.upli.transactions import Payload, Transaction

Key = tuple[int, int, int]
"""Port, requester's ID and tag."""

_CLOSED_REMEMBERED = 256
_REGIONS_REMEMBERED = 1 << 16


@dataclass(slots=True)
class OpenRequest:
    transaction: Transaction
    first_beat: RdRspBeat | None = None
    beats: dict[int, Payload] = field(default_factory=dict)
    """The read data so far, by offset."""


class Pairing:
    def __init__(self, context: Context, abandoned: Set[Key]) -> None:
        self._context = context
        self._of_requests = context.judge(Side.ORIGINATOR, REQ)
        self._abandoned = abandoned
        self._closed: deque[tuple[Key, Transaction]] = deque(maxlen=_CLOSED_REMEMBERED)
        self._region_ports: dict[tuple[int, int], int] = {}
        self._follows_regions = context.config.place is Place.SOURCE and context.config.ports > 1
        self.open: dict[Key, OpenRequest] = {}

    def add(self, transaction: Transaction) -> None:
        if self._context.config.encrypted:
            return
        request, judge = transaction.request, self._of_requests
        key = request.port, request.src, request.tag
        earlier = self.open.get(key)
        if fail := judge.check("UPLI.req-tag-unique", earlier is None or self._context.lapsed):
            assert earlier
            fail("a tag that is not in use", f"tag {request.tag:#05x} of {_named(earlier)}")
        self.open[key] = OpenRequest(transaction)
        if self._abandoned:
            judge.held("CONN.reset-abandons-transactions")
        if self._follows_regions and request.cmd in MEMORY_COMMANDS:
            self._check_region(transaction)

    def _check_region(self, transaction: Transaction) -> None:
        request = transaction.request
        region = request.dst, request.addr // REGION_BYTES
        port = self._region_ports.get(region)
        if port is None:
            if len(self._region_ports) == _REGIONS_REMEMBERED:
                self._region_ports.clear()
            self._region_ports[region] = request.port
        elif fail := self._of_requests.check("UPLI.order-region-one-port", port == request.port):
            fail(f"port {port}, as before for this 256-byte region", f"{request}")

    def find(self, beat: RdRspBeat | WrRspBeat, channel: str, judge: Judge) -> OpenRequest | None:
        """The Request that this beat answers. If there is none, names the likeliest mistake."""
        found = self.open.get((beat.port, beat.dst, beat.tag))
        if found is None:
            judge.fail(*self._diagnose(beat, channel))
        elif self._abandoned:
            judge.held("CONN.reset-abandons-transactions")
        return found

    def _diagnose(self, beat: RdRspBeat | WrRspBeat, channel: str) -> tuple[str, str, str]:
        key = port, dst, tag = beat.port, beat.dst, beat.tag
        actual = f"tag {tag:#05x}"
        answered = next((old for closed, old in reversed(self._closed) if closed == key), None)
        if key in self._abandoned and answered is None:
            expected = "no Response to a Request from before the reset"
            return "CONN.reset-abandons-transactions", expected, f"a Response with {actual}"
        candidates = [entry for at, entry in self.open.items() if at[:2] == (port, dst)]
        if answered and not candidates:
            expected = f"no more for {answered.request}, answered at cycle {answered.answered_at}"
            return "UPLI.rsp-only-once", expected, f"another Response with {actual}"
        for (open_port, src, open_tag), entry in self.open.items() if not candidates else ():
            if (open_port, open_tag) == (port, tag):
                expected = f"destination ID {src}, the source of {_named(entry)}"
                return f"UPLI.{channel}-dst-is-requester", expected, f"destination ID {dst}"
            if (src, open_tag) == (dst, tag):
                expected = f"port {open_port}, that of {_named(entry)}"
                return "UPLI.rsp-same-port-as-request", expected, f"port {port}"
        if len(candidates) == 1:
            only = candidates[0]
            expected = f"tag {only.transaction.request.tag:#05x}, the only open one: {_named(only)}"
        elif candidates:
            tags = ", ".join(f"{entry.transaction.request.tag:#05x}" for entry in candidates[:8])
            expected = f"one of the {len(candidates)} tags that ID {dst} has open here, as {tags}"
        else:
            expected = f"no Response, since ID {dst} has no Request open on this port"
        if answered:
            actual += f", already answered at cycle {answered.answered_at}"
        return f"UPLI.{channel}-matches-open-request", expected, actual

    def close(self, entry: OpenRequest, beat: RdRspBeat | WrRspBeat) -> None:
        context, transaction = self._context, entry.transaction
        if context.config.encrypted:
            return
        key = beat.port, beat.dst, beat.tag
        del self.open[key]
        transaction.response = assemble(beat, entry.beats)
        transaction.answered_at = context.cycle
        if transaction.request.dst == context.config.engine_id and not context.lapsed:
            judge = context.judge(Side.COMPLETER, RD_RSP if entry.beats else WR_RSP)
            check_answer(transaction.request, transaction.response, judge)
        self._closed.append((key, transaction))
        context.events.append(Answered(transaction))


def _named(entry: OpenRequest) -> str:
    return f"{entry.transaction.request} (sent at cycle {entry.transaction.sent_at})"
