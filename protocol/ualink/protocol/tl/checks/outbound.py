"""Judges the control fields that a TL sends against what UPLI gave it (5.6, 5.9)."""

from dataclasses import replace

from ualink.protocol.findings import Judge
from ualink.protocol.tl.checks.backlog import (
    Backlog,
    Item,
    MisindexedCache,
    differences,
    spelt_out,
)
from ualink.protocol.tl.config import REGION_LSB, StreamConfig
from ualink.protocol.tl.fields import Carrier, why_not_compressible
from ualink.protocol.tl.layouts import CREQ, CRSP_MULTI, CRSP_SINGLE, UREQ, URSP
from ualink.protocol.tl.transfers import ResponsePart
from ualink.protocol.upli.encodings import READ, status_name
from ualink.protocol.upli.transactions import Request

LAYOUT_RULES = {
    UREQ: "TL.ureq-layout",
    URSP: "TL.ursp-layout",
    CREQ: "TL.creq-layout",
    CRSP_SINGLE: "TL.crsp-single-layout",
    CRSP_MULTI: "TL.crsp-multi-layout",
}
_OKAY_RULES = {CRSP_SINGLE: "TL.crsp-single-okay-only", CRSP_MULTI: "TL.crsp-multi-okay-only"}
_SHOWN_BY_COMPRESSION = (
    "TL.cache-lockstep",
    "TL.creq-only-read-write",
    "TL.creq-length",
    "TL.creq-aligned",
    "TL.creq-metadata-fits",
)
_WHY_NOT = {
    "RAS.control-protected": "it entered with a Control Error",
    "RAS.tl-drop-no-delivery-after-error": "it followed a Control Error on its channel",
    "RAS.tl-drop-upli-in-discarded": "it entered in Drop Mode",
    "RAS.tl-drop-no-flits-out": "it was waiting when the port entered Drop Mode",
}


class OutboundFields:
    """Of one port's stream."""

    def __init__(self, config: StreamConfig, backlog: Backlog, judge: Judge) -> None:
        self._backlog, self._judge = backlog, judge
        self._misindexed = MisindexedCache(config)
        self.index_rule = self._misindexed.rule

    def source_of(self, carrier: Carrier) -> Item | None:
        """The Request or Response that this field carries, rightly or not."""
        backlog, judge, transfer = self._backlog, self._judge, carrier.transfer
        seen = Item(transfer, len(transfer.data), 0)
        is_request = isinstance(transfer, Request)
        by_wrong_row = self._misindexed.region_for(carrier) if is_request else None
        if item := backlog.twin_of(seen):
            self._note_held(carrier, by_wrong_row)
        elif self._is_out_of_place(seen):
            return None
        elif item := self._gathered(carrier, seen):
            return item
        elif item := backlog.nearest_to(seen):
            rule, expected, actual = self._mistake(carrier, item, seen, by_wrong_row)
            judge.fail(rule, expected, actual, [item, carrier])
        else:
            actual = f"sector {carrier.sector} reads as {transfer}, which UPLI never gave"
            judge.fail("TL.unused-sector-nop", "only NOPs besides real traffic and credits", actual)
            return None
        backlog.retire(item)
        if carrier.ftype == URSP and (
            fail := judge.check("TL.ursp-layout", transfer.src in (0, item.transfer.src))
        ):
            fail(f"SRCACCID {item.transfer.src} or 0", f"SRCACCID {transfer.src}", [item, carrier])
        return item

    def _note_held(self, carrier: Carrier, by_wrong_row: int | None) -> None:
        held, transfer = self._judge.held, carrier.transfer
        held(LAYOUT_RULES[carrier.ftype])
        held("TL.unused-sector-nop")
        held("UPLI.stack-tl-packs")
        held("UPLI.port-id-selects-link")
        if carrier.ftype in _OKAY_RULES:
            held(_OKAY_RULES[carrier.ftype])
        elif isinstance(transfer, ResponsePart):
            if transfer.offset or not transfer.last:
                held("TL.ursp-single-beat-len-zero")
        elif carrier.ftype == CREQ:
            for rule in _SHOWN_BY_COMPRESSION:
                held(rule)
            held("TL.creq-read-attr" if transfer.cmd == READ else "TL.creq-write-attr")
            if by_wrong_row != transfer.addr >> REGION_LSB:
                held(self._misindexed.rule)
                self._misindexed.is_ruled_out = True

    def _is_out_of_place(self, seen: Item) -> bool:
        """Whether it is intact, but belongs to another port, or should not be sent at all."""
        backlog, what = self._backlog, seen.transfer
        if item := next((each for each in backlog if each.header == seen.header), None):
            expected = f"{item.transfer} on the link of port {item.transfer.port}"
            self._judge.fail("UPLI.port-id-selects-link", expected, f"port {what.port}", [item])
            backlog.retire(item, in_order=False)
            return True
        item = next((each for each in reversed(backlog.gone) if each.header == seen.header), None)
        if item and item.must_not_leave:
            expected = f"nothing, since {_WHY_NOT[item.must_not_leave]}"
            self._judge.fail(item.must_not_leave, expected, f"{what} was sent", [item])
        elif item and isinstance(what, Request):
            expected = "a NOP, since the Request has been sent"
            self._judge.fail("TL.unused-sector-nop", expected, f"{what} again", [item])
        else:
            return False
        return True

    def _gathered(self, carrier: Carrier, seen: Item) -> Item | None:
        """One field for all the beats of a read in single-beat mode loses nothing, but warns."""
        if carrier.ftype != URSP or seen.beats < 2:
            return None
        singles = {
            item.header["offset"]: item
            for item in self._backlog
            if item.queue == seen.queue
            and set(differences(item.header, seen.header)) <= {"beats", "offset", "Last"}
            and item.beats == 1
        }
        if sorted(singles) != [*range(seen.beats)]:
            return None
        expected, actual = "a field with LEN 0 for each single beat", f"LEN {seen.beats - 1}"
        self._judge.fail("TL.ursp-single-beat-len-zero", expected, actual, singles.values())
        first = singles[0]
        whole = Item(replace(first.transfer, data=[]), seen.beats, first.cycle)
        for offset, item in sorted(singles.items()):
            self._backlog.retire(item, in_order=False)
            whole.transfer.data += item.transfer.data
            if item.damage:
                whole.damage[offset] = item.damage[0]
        return whole

    def _mistake(
        self, carrier: Carrier, item: Item, seen: Item, by_wrong_row: int | None
    ) -> tuple[str, str, str]:
        given, names = item.transfer, differences(item.header, seen.header)
        if isinstance(given, ResponsePart):
            if given.status and carrier.ftype in _OKAY_RULES:
                expected = f"FTYPE 2 for the status {status_name(given.status)}"
                return _OKAY_RULES[carrier.ftype], expected, f"FTYPE {carrier.ftype}"
        elif carrier.ftype == CREQ:
            if unfit := why_not_compressible(given):
                return unfit[0], f"FTYPE 1 for a Request with {unfit[1]}", "FTYPE 3"
            region, found = given.addr >> REGION_LSB, seen.header["ReqAddr"] >> REGION_LSB
            if names == ["ReqAddr"] and region == by_wrong_row != found:
                return self._misindexed.rule, self._misindexed.expected, "that of the other ID"
            if names == ["ReqAddr"] and region != found:
                expected = f"a way that the receiver has loaded with ReqAddr[56:20] = {region:#x}"
                return "TL.cache-lockstep", expected, f"way {carrier.way}, which holds {found:#x}"
        actual = f"{spelt_out(seen.header, names)} in the field {carrier.word:#x}"
        return LAYOUT_RULES[carrier.ftype], spelt_out(item.header, names), actual
