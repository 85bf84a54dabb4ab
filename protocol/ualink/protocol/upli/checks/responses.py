"""Whether Responses fit their Requests (2.7.5, 2.7.6, 2.7.8)."""

from ualink.protocol.findings import Judge
from ualink.protocol.upli.atomics import element_lanes, enabled_lanes
from ualink.protocol.upli.checks.config import Place
from ualink.protocol.upli.checks.context import Context
from ualink.protocol.upli.checks.events import UnknownData
from ualink.protocol.upli.checks.pairing import OpenRequest, Pairing
from ualink.protocol.upli.checks.requests import operand_count
from ualink.protocol.upli.checks.unknowns import UNKNOWN_RULE
from ualink.protocol.upli.encodings import (
    ATOMIC_NR,
    ATOMIC_R,
    ISOLATE,
    MESSAGE,
    READ,
    RESPONSE_STATUSES,
    STANDARD_MESSAGES,
    VENDOR_READS,
    VENDOR_WRITES,
    WRITES,
    Message,
    Status,
    status_name,
)
from ualink.protocol.upli.lanes import ALL_LANES, lanes_named, zero_lanes
from ualink.protocol.upli.signals import RD_RSP, WR_RSP, AnyChannel, RdRspBeat, Side, WrRspBeat
from ualink.protocol.upli.transactions import Payload, Request, Transaction

_CHANNEL_BY_COMMAND: dict[int, tuple[AnyChannel, str]] = {
    **dict.fromkeys((READ, ATOMIC_R), (RD_RSP, "UPLI.rsp-read-channel")),
    **dict.fromkeys((*WRITES, ATOMIC_NR), (WR_RSP, "UPLI.rsp-write-channel")),
    **dict.fromkeys(VENDOR_READS, (RD_RSP, "UPLI.vendor-read-response-channel")),
    **dict.fromkeys(VENDOR_WRITES, (WR_RSP, "UPLI.vendor-write-response-channel")),
}
_ADDRESS_ERRORS = (Status.DECODE_ERROR, Status.PROTECTION_VIOLATION)


def proper_channel(request: Request) -> tuple[AnyChannel, str] | None:
    """Where the Response belongs, and the rule that says so. None if either channel will do."""
    if request.cmd == MESSAGE and request.metadata in STANDARD_MESSAGES:
        on_rd_rsp = request.metadata == Message.KEY_ROLL_RD_RSP
        return RD_RSP if on_rd_rsp else WR_RSP, "UPLI.msg-response-channel"
    return _CHANNEL_BY_COMMAND.get(request.cmd)


class _Unknown(Request):
    def __str__(self) -> str:
        return f"an encrypted Request from ID {self.src}"


class _ResponseChecker:
    """What the two response channels have in common."""

    def __init__(self, context: Context, pairing: Pairing, channel: AnyChannel) -> None:
        self._context = context
        self._pairing = pairing
        self._channel = channel
        self._name = name = channel.name.lower()
        self._judge: Judge = context.judge(Side.COMPLETER, channel)
        self._auth_rule = f"UPLI.{name}-authtag-zero-off"
        self._src_rule = f"UPLI.{name}-src-true-or-zero"
        self._vc_rule = f"UPLI.{name}-vc-matches-request"
        self._status_rule = f"UPLI.{name}-status-legal"
        self._shown_by_a_match = [
            f"UPLI.{name}-matches-open-request",
            f"UPLI.{name}-dst-is-requester",
            "UPLI.rsp-only-once",
            "UPLI.rsp-for-every-request",
        ]
        if context.config.ports > 1:
            self._shown_by_a_match.append("UPLI.rsp-same-port-as-request")

    def _match(self, beat: RdRspBeat | WrRspBeat) -> OpenRequest | None:
        judge, check, channel = self._judge, self._judge.check, self._channel
        if not self._context.config.authenticating and (
            fail := check(self._auth_rule, not beat.auth_tag)
        ):
            fail(f"{channel.name}AuthTag 0 with authentication off", f"{beat.auth_tag:#x}")
        if self._context.config.encrypted:
            return self._unpaired(beat)
        entry = self._pairing.find(beat, self._name, judge)
        if entry is None:
            return None
        while self._shown_by_a_match:
            judge.held(self._shown_by_a_match.pop())
        request = entry.transaction.request
        proper = proper_channel(request)
        if proper and (fail := check(proper[1], proper[0] is channel)):
            fail(f"{request} answered on {proper[0].name}", f"a beat on {channel.name}")
            self._pairing.close(entry, beat)
            return None
        if fail := check(self._src_rule, beat.src == request.dst or not beat.src):
            fail(f"source ID {request.dst} or 0", f"source ID {beat.src}")
        if fail := check(self._vc_rule, beat.vc == request.vc):
            fail(f"VC {request.vc}, as in {request}", f"VC {beat.vc}")
        if not request.is_vendor_defined and (
            fail := check(self._status_rule, beat.status in RESPONSE_STATUSES)
        ):
            fail(f"status 0, 2, 3, 6 or 8 for {request}", f"status {beat.status}")
        return entry

    def _unpaired(self, beat: RdRspBeat | WrRspBeat) -> OpenRequest | None:
        """An encrypted tag names no Request, so a Response is judged only against itself."""
        return None


class WriteResponseChecker(_ResponseChecker):
    def __init__(self, context: Context, pairing: Pairing) -> None:
        super().__init__(context, pairing, WR_RSP)

    def observe(self, beat: WrRspBeat, paid: bool) -> None:
        judge = self._judge
        self._context.port = beat.port
        if beat.status == ISOLATE:
            self._isolate(beat, paid)
            return
        if self._context.config.place is not Place.SOURCE:
            judge.held("UPLI.isolate-only-from-accelerator-tl")
        entry = self._match(beat)
        if entry is None:
            return
        request = entry.transaction.request
        if request.is_vendor_defined:
            judge.held("UPLI.vendor-status-not-isolate")
        all_in = len(request.data) > request.num_beats
        if not beat.status and (fail := judge.check("UPLI.wrrsp-after-all-data", all_in)):
            expected = f"OKAY only after all {request.num_beats + 1} beats of {request}"
            fail(expected, f"OKAY after {len(request.data)}")
        self._pairing.close(entry, beat)

    def _isolate(self, beat: WrRspBeat, paid: bool) -> None:
        judge, place = self._judge, self._context.config.place
        if fail := judge.check("RAS.isolate-uses-credit", paid):
            fail("an ISOLATE beat that spends a WrRsp credit", "its sender held none")
        if place is Place.SOURCE:
            self._context.lapsed = True
            return
        entry = self._pairing.open.get((beat.port, beat.dst, beat.tag))
        if entry and entry.transaction.request.is_vendor_defined:
            expected = f"a status of 0 to 14 for {entry.transaction.request}"
            judge.fail("UPLI.vendor-status-not-isolate", expected, "status 15")
        else:
            expected = f"no ISOLATE {place.value}"
            judge.fail("UPLI.isolate-only-from-accelerator-tl", expected, "status 15")
        if entry:
            self._pairing.close(entry, beat)


class ReadResponseChecker(_ResponseChecker):
    def __init__(self, context: Context, pairing: Pairing) -> None:
        super().__init__(context, pairing, RD_RSP)
        self.under_way: dict[int, tuple[int, OpenRequest]] = {}
        """By port, the multi-beat Response that owns its slots, and when its next beat is due."""

    def observe(self, beat: RdRspBeat, unknown_data: int) -> None:
        context, judge = self._context, self._judge
        context.port = beat.port
        entry = self._match(beat)
        if entry is None:
            return
        request = entry.transaction.request
        if unknown_data and not (beat.status or beat.poisoned):
            self._note_unknown_data(entry, beat, ALL_LANES ^ zero_lanes(unknown_data))
        if (burst := self.under_way.pop(beat.port, None)) and (
            fail := judge.check("UPLI.rdrsp-multi-contiguous", burst[1] is entry or context.lapsed)
        ):
            fail(f"the next beat for {burst[1].transaction.request}", f"a beat for {request}")
        if request.cmd == ATOMIC_R:
            self._check_atomic(request, beat)
            final = True
        else:
            final = self._check_place_in_response(entry, beat)
        if (
            request.cmd == MESSAGE
            and request.metadata in STANDARD_MESSAGES
            and (
                fail := judge.check(
                    "UPLI.msg-no-address-errors", beat.status not in _ADDRESS_ERRORS
                )
            )
        ):
            fail("no address error for a message without an address", status_name(beat.status))
        entry.beats[beat.offset] = Payload(beat.data, ALL_LANES, bool(beat.poisoned))
        if final:
            self._pairing.close(entry, beat)
        elif beat.num_beats:
            self.under_way[beat.port] = context.cycle + context.config.ports, entry

    def _unpaired(self, beat: RdRspBeat | WrRspBeat) -> OpenRequest:
        """It stands for a vendor Read, whose Response may have any length."""
        burst = self.under_way.get(beat.port)
        first = burst and burst[1].first_beat
        if burst and first and (first.dst, first.tag) == (beat.dst, beat.tag):
            return burst[1]
        header = {"src": beat.dst, "dst": beat.src, "vc": beat.vc, "port": beat.port}
        return OpenRequest(Transaction(_Unknown(VENDOR_READS[0], **header)))  # type: ignore[arg-type]

    def _note_unknown_data(self, entry: OpenRequest, beat: RdRspBeat, lanes: int) -> None:
        """A Switch only passes data on. Elsewhere it takes a scoreboard to say what is known."""
        request = entry.transaction.request
        if self._context.config.place is not Place.SWITCH:
            self._context.events.append(UnknownData(entry.transaction, beat.offset, lanes))
            return
        is_read = request.cmd == READ and beat.offset < request.blocks
        if wrong := lanes & request.lanes_selected()[beat.offset] if is_read else 0:
            expected = f"0 or 1 in the lanes that {request} selects"
            self._judge.fail(UNKNOWN_RULE, expected, f"X or Z on RdRspData ({lanes_named(wrong)})")

    def _check_place_in_response(self, entry: OpenRequest, beat: RdRspBeat) -> bool:
        """Returns whether the Response ends here."""
        check, request, seen = self._judge.check, entry.transaction.request, len(entry.beats)
        first = entry.first_beat = entry.first_beat or beat
        multi = first.num_beats > 0
        # Only a Read's own fields say how long its Response is.
        total = request.blocks if request.cmd == READ else first.num_beats + 1 if multi else None
        if seen:
            if fail := check("UPLI.rdrsp-status-constant", beat.status == first.status):
                fail(f"{status_name(first.status)}, as on the first beat", status_name(beat.status))
            if fail := check("UPLI.rdrsp-single-numbeats-zero", multi == (beat.num_beats > 0)):
                fail(f"RdRspNumBeats {first.num_beats}, as on the first beat", f"{beat.num_beats}")
        if multi:
            assert total
            if beat.num_beats and (
                fail := check("UPLI.rdrsp-multi-numbeats", beat.num_beats == total - 1)
            ):
                fail(f"RdRspNumBeats {total - 1} for {request}", f"{beat.num_beats}")
            if fail := check("UPLI.rdrsp-multi-offset-ascending", beat.offset == seen):
                fail(f"RdRspOffset {seen}", f"{beat.offset}")
        elif total:
            due = [offset for offset in range(total) if offset not in entry.beats]
            if fail := check("UPLI.rdrsp-each-offset-once", beat.offset in due):
                fail(f"an offset among {due} for {request}", f"RdRspOffset {beat.offset}")
        if total is None:
            return bool(beat.last)
        complete = seen + 1 >= total
        if beat.last:
            if beat.status and request.cmd == READ:
                rule = "UPLI.rdrsp-error-full-length"
            else:
                rule = "UPLI.rdrsp-last-on-final" if multi else "UPLI.rdrsp-each-offset-once"
            if fail := check(rule, complete or self._context.lapsed):
                fail(f"{total} beats for {request}", f"RdRspLast after {seen + 1}")
        if complete and (fail := check("UPLI.rdrsp-last-on-final", beat.last)):
            fail(f"RdRspLast on the last of the {total} beats for {request}", "RdRspLast 0")
        return complete or bool(beat.last)

    def _check_atomic(self, request: Request, beat: RdRspBeat) -> None:
        check = self._judge.check
        lone = beat.last and not beat.offset and not beat.num_beats
        if fail := check("UPLI.atomic-return-one-beat", lone):
            actual = f"offset {beat.offset}, NumBeats {beat.num_beats}, Last {beat.last:d}"
            fail(f"one beat with offset 0, NumBeats 0 and Last 1 for {request}", actual)
        if beat.status or beat.poisoned or not request.data or request.data[0].poisoned:
            return
        config, size = self._context.config, request.element_bytes
        operands = operand_count(request, config)
        covered = (
            request.lanes_in_range()[0] if operands == 1 else 0xFFFF_FFFF << (request.addr & 32)
        )
        if request.length == 15 and request.op_type not in config.atomic_operands:
            # It may have two operands, and then the other half of the beat holds no elements.
            covered &= 0xFFFF_FFFF << (request.addr & 32)
        ones = (1 << 8 * size) - 1
        for lane in element_lanes(covered & ~enabled_lanes(request, operands), size):
            value = beat.data >> 8 * lane & ones
            if fail := check("UPLI.atomic-disabled-return-blank", value in (0, ones)):
                fail(
                    f"all zeros or all ones for the disabled element in lane {lane}", f"{value:#x}"
                )
                return

    def check_for_gaps(self) -> None:
        context = self._context
        for port, (due, entry) in list(self.under_way.items()):
            if due <= context.cycle:
                del self.under_way[port]
                context.port = port
                if not context.lapsed:
                    request = entry.transaction.request
                    expected = f"beat {len(entry.beats)} for {request} in this slot"
                    self._judge.fail("UPLI.rdrsp-multi-contiguous", expected, "no beat")
