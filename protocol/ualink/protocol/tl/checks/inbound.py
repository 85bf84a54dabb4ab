"""Judges what a TL gives to UPLI against the flits that it received (5.3, 5.5, 5.9)."""

from collections.abc import Iterable

from ualink.protocol.findings import Judge
from ualink.protocol.tl.checks.backlog import (
    Backlog,
    Item,
    MisindexedCache,
    differences,
    part_begun_by,
    spelt_out,
)
from ualink.protocol.tl.checks.outbound import LAYOUT_RULES
from ualink.protocol.tl.checks.payloads import bits_that_matter, rules_for
from ualink.protocol.tl.config import REGION_LSB, StreamConfig
from ualink.protocol.tl.fields import Carrier
from ualink.protocol.tl.layouts import CREQ, CRSP_MULTI, UREQ, URSP
from ualink.protocol.upli.encodings import MESSAGE
from ualink.protocol.upli.signals import RdRspBeat, WrRspBeat
from ualink.protocol.upli.transactions import Payload, Request, Transaction

_IMPLIED = {"ReqCmd", "ReqLen", "ReqNumBeats", "ReqAttr", "ReqMetaData"}
_OF_THE_BURST = {"beats", "offset", "Last"}
_WHY_NOT = {
    "TL.rx-error-stops-forwarding": "it came with or after a corrupt flit",
    "RAS.tl-drop-no-upli-out": "the port has entered Drop Mode",
    "RAS.tl-drop-flits-in-discarded": "it came in Drop Mode",
}


def _delivery_rule(carrier: Carrier) -> str:
    """The rule that says how it reaches UPLI."""
    if isinstance(carrier.transfer, Request):
        return "TL.ureq-rx-any-request" if carrier.ftype == UREQ else "TL.creq-rx-address"
    return "TL.ursp-rx-any-response" if carrier.ftype == URSP else "TL.crsp-rx-status-okay"


def _burst_rule(carrier: Carrier) -> str:
    is_multi = len(carrier.transfer.data) > 1 or carrier.ftype == CRSP_MULTI
    return "TL.rx-multi-beat-rebuilt" if is_multi else "TL.rx-single-beat-kept"


class Inbound:
    """Of one port's stream. `outbound` holds what entered from UPLI."""

    def __init__(
        self, config: StreamConfig, backlog: Backlog, outbound: Backlog, judge: Judge
    ) -> None:
        self.responders: dict[tuple[int, int], int] = {}
        """By source ID and tag, the destination of the latest Request that went out."""
        self._config, self._backlog, self._outbound, self._judge = config, backlog, outbound, judge
        self._misindexed = MisindexedCache(config)
        self._by_wrong_row: dict[Carrier, int | None] = {}
        self._writing: dict[Transaction, Item] = {}
        self._reading: tuple[Item, list[RdRspBeat]] | None = None

    def admit(self, item: Item) -> None:
        carrier = item.carrier
        assert carrier
        if isinstance(carrier.transfer, Request):
            region = self._misindexed.region_for(carrier)
            if carrier.ftype == CREQ:
                self._by_wrong_row[carrier] = region
        self._backlog.add(item)

    def request_began(self, transaction: Transaction) -> None:
        request = transaction.request
        if item := self._source_of(Item(request, 0, 0)):
            self._check_tag(item, request.auth_tag)
            self._writing[transaction] = item

    def request_ended(self, transaction: Transaction) -> None:
        if item := self._writing.pop(transaction, None):
            for offset, beat in enumerate(transaction.request.data[: item.beats]):
                self._check_beat(item, offset, beat)

    def response_beat(self, beat: RdRspBeat | WrRspBeat) -> None:
        if isinstance(beat, RdRspBeat) and self._reading:
            item = self._reading[0]
            if not item.may_vanish or (beat.dst, beat.tag) == (
                item.transfer.dst,
                item.transfer.tag,
            ):
                self._read_beat(*self._reading, beat)
                return
            self._reading = None
        if (source := self._source_of(Item(*part_begun_by(beat), 0))) is None:
            return
        sources = {0, source.transfer.src, self.responders.get((beat.dst, beat.tag), 0)}
        if fail := self._judge.check("TL.rsp-src-accurate-or-zero", beat.src in sources):
            fail(f"source ID {' or '.join(map(str, sorted(sources)))}", f"{beat.src}", [source])
        if isinstance(beat, WrRspBeat):
            self._check_tag(source, beat.auth_tag)
        elif source.beats:
            self._read_beat(source, [], beat)

    def _read_beat(self, item: Item, earlier: list[RdRspBeat], beat: RdRspBeat) -> None:
        assert item.carrier
        offset, beats = len(earlier), [*earlier, beat]
        is_final = len(beats) == item.beats
        self._reading = None if is_final else (item, beats)
        if item.beats > 1:
            due, found = (
                (item.beats - 1, offset, is_final),
                (beat.num_beats, beat.offset, beat.last),
            )
            if fail := self._judge.check(
                "TL.rx-multi-beat-rebuilt", due == found or item.may_vanish
            ):
                fail(*["NumBeats {}, Offset {}, Last {:d}".format(*each) for each in (due, found)])
        self._check_beat(item, offset, Payload(beat.data, poisoned=bool(beat.poisoned)))
        # Nothing says which beats of a burst show its one tag.
        if beat.auth_tag or (is_final and not any(each.auth_tag for each in earlier)):
            self._check_tag(item, beat.auth_tag)

    def _source_of(self, seen: Item) -> Item | None:
        backlog, judge = self._backlog, self._judge
        if item := backlog.twin_of(seen):
            self._note_held(item)
        elif self._is_out_of_place(seen):
            return None
        elif item := backlog.nearest_to(seen):
            names = differences(item.header, seen.header)
            expected, actual = (spelt_out(each.header, names) for each in (item, seen))
            judge.fail(self._rule_broken(item, seen, set(names)), expected, actual, [item])
        else:
            is_request = isinstance(seen.transfer, Request)
            rule = "TL.ureq-rx-any-request" if is_request else "TL.ursp-rx-any-response"
            judge.fail(rule, "each field on UPLI once, and nothing else", f"{seen.transfer}")
            return None
        backlog.retire(item)
        assert item.carrier
        self._by_wrong_row.pop(item.carrier, None)
        return item

    def _note_held(self, item: Item) -> None:
        held, carrier = self._judge.held, item.carrier
        assert carrier
        held(_delivery_rule(carrier))
        held("UPLI.stack-tl-unpacks")
        held("UPLI.port-id-regenerated")
        if isinstance(carrier.transfer, Request):
            held("UPLI.stack-no-local-shortcut")
        elif item.beats == 1:
            held(_burst_rule(carrier))
        if carrier.ftype == CREQ:
            held("TL.creq-rx-implied-signals")
            if self._by_wrong_row.get(carrier) != item.header["ReqAddr"] >> REGION_LSB:
                held(self._misindexed.rule)
                self._misindexed.is_ruled_out = True

    def _is_out_of_place(self, seen: Item) -> bool:
        backlog, what = self._backlog, seen.transfer

        def alike(items: Iterable[Item]) -> Item | None:
            return next((each for each in items if each.header == seen.header), None)

        if item := alike(backlog):
            expected = f"PortID {item.transfer.port}, where {item.transfer} came in"
            self._judge.fail("UPLI.port-id-regenerated", expected, f"PortID {what.port}", [item])
            backlog.retire(item, in_order=False)
        elif item := alike([each for each in backlog.gone if each.must_not_leave]):
            expected = f"nothing, since {_WHY_NOT[item.must_not_leave]}"
            self._judge.fail(item.must_not_leave, expected, f"{what} reached UPLI", [item])
        elif isinstance(what, Request) and (item := alike([*self._outbound, *self._outbound.gone])):
            expected = "only Requests that came over the link"
            self._judge.fail("UPLI.stack-no-local-shortcut", expected, f"{what}, its own", [item])
        return item is not None

    def _rule_broken(self, item: Item, seen: Item, names: set[str]) -> str:
        carrier = item.carrier
        assert carrier
        if carrier.ftype == CREQ and names == {"ReqAddr"}:
            region = seen.header["ReqAddr"] >> REGION_LSB
            is_wrong = region != item.header["ReqAddr"] >> REGION_LSB
            if is_wrong and region == self._by_wrong_row.get(carrier):
                return self._misindexed.rule
            return "TL.creq-rx-address"
        if carrier.ftype == CREQ and names <= _IMPLIED:
            return "TL.creq-rx-implied-signals"
        if names <= _OF_THE_BURST and item.beats and seen.beats:
            return _burst_rule(carrier)
        if carrier.ftype in (UREQ, URSP) or names == {"status"}:
            return _delivery_rule(carrier)
        return LAYOUT_RULES[carrier.ftype]

    def _check_tag(self, item: Item, tag: int) -> None:
        due = item.transfer.auth_tag
        if self._config.auth and (fail := self._judge.check("TL.auth-tag-order", tag == due)):
            fail(f"AuthTag {due:#018x}", f"{tag:#018x}", [item])

    def _check_beat(self, item: Item, offset: int, beat: Payload) -> None:
        """Drop Mode may pad a burst with poison, or with beats that write nothing."""
        check, transfer = self._judge.check, item.transfer
        if item.may_vanish and (beat.poisoned or not beat.enables):
            return
        sent, rules, name = transfer.data[offset], rules_for(transfer), f"beat {offset}"
        is_tainted = beat.poisoned or transfer.poisoned
        if is_tainted and (
            fail := check("TL.poison-rx-sets-error", beat.poisoned == sent.poisoned)
        ):
            states = ["poisoned" if each.poisoned else "good data" for each in (sent, beat)]
            fail(f"{name} as {states[0]}", states[1], [item])
        elif sent.poisoned:
            if self._config.auth and (fail := check("TL.poison-rx-zero-data", not beat.data)):
                fail(f"64 bytes of zeros in poisoned {name}", f"{beat.data:#x}", [item])
        else:
            changed = (sent.data ^ beat.data) & bits_that_matter(transfer, sent, self._config)
            if fail := check(rules.data, not changed):
                lane = ((changed & -changed).bit_length() - 1) // 8
                was, now = (each.data >> 8 * lane & 0xFF for each in (sent, beat))
                fail(f"{was:#04x} in lane {lane} of {name}", f"{now:#04x}", [item])
        if not isinstance(transfer, Request):
            return
        is_made_up = transfer.cmd == MESSAGE and not self._config.message_enables
        if not is_made_up and (fail := check(rules.position, beat.enables == sent.enables)):
            fail(f"byte enables {sent.enables:#018x} on {name}", f"{beat.enables:#018x}", [item])
