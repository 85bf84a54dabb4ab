"""Whether data crossed a Switch intact, or else marked as poisoned (2.8, 3.1.4.1)."""

from collections.abc import Mapping

from ualink.protocol.findings import Judge
from ualink.protocol.upli.checks.events import Damage
from ualink.protocol.upli.lanes import ALL_BITS, bits_of
from ualink.protocol.upli.signals import RdRspBeat
from ualink.protocol.upli.transactions import Payload, Request

_Burst = tuple[Request, Mapping[int, Damage]]


def check_request_data(
    judge: Judge,
    origin: object,
    entered: _Burst,
    left: _Burst,
    fault_in_core: bool,
    encrypted: bool,
) -> None:
    (sent, damage_in), (delivered, damage_out) = entered, left
    if not sent.data:
        return
    if fail := judge.check("UPLI.data-preserved", len(sent.data) == len(delivered.data)):
        fail(f"{len(sent.data)} data beats", f"{len(delivered.data)}", [origin])
        return
    tainted = bool(damage_in) or sent.poisoned
    for offset, (before, after) in enumerate(zip(sent.data, delivered.data, strict=True)):
        if damage := damage_in.get(offset):
            rule = (
                "RAS.origdata-parity-poisons"
                if damage & Damage.DATA
                else "RAS.byte-enable-parity-poisons"
            )
            _check_poisoning(judge, origin, rule, offset, after, offset in damage_out)
        elif before.poisoned:
            _check_still_poisoned(judge, origin, offset, after)
        elif not (fault_in_core and after.poisoned):
            rule = "RAS.poison-per-beat" if tainted else "UPLI.data-preserved"
            _check_intact(judge, origin, rule, offset, before, after, encrypted)


def check_dropped_data(judge: Judge, origin: object, entered: _Burst, left: _Burst) -> None:
    """Drop Mode may cut a burst, or pad it with beats that write nothing. It may not alter it."""
    (sent, damage_in), (delivered, damage_out) = entered, left
    for offset, after in enumerate(delivered.data):
        if after.poisoned or not after.enables or offset in damage_out:
            continue
        if offset >= len(sent.data) or offset in damage_in:
            rule = "RAS.payload-protected" if offset in damage_in else "RAS.control-protected"
            expected = f"no good data as beat {offset}, which never entered intact"
            judge.fail(rule, expected, "it left as good data", [origin])
        elif sent.data[offset].poisoned:
            _check_still_poisoned(judge, origin, offset, after)
        else:
            _check_intact(judge, origin, "UPLI.data-preserved", offset, sent.data[offset], after)


def check_read_data(
    judge: Judge,
    origin: object,
    entered: tuple[RdRspBeat, bool],
    left: tuple[RdRspBeat, bool],
    fault_in_core: bool,
) -> None:
    (sent, damaged_in), (delivered, damaged_out) = entered, left
    before, after = (Payload(beat.data, poisoned=beat.poisoned) for beat in (sent, delivered))
    if damaged_in:
        _check_poisoning(judge, origin, "RAS.rdrsp-parity-poisons", sent.offset, after, damaged_out)
    elif sent.poisoned:
        _check_still_poisoned(judge, origin, sent.offset, after)
    elif not (fault_in_core and after.poisoned):
        _check_intact(judge, origin, "UPLI.rsp-fields-preserved", sent.offset, before, after)


def _check_poisoning(
    judge: Judge, origin: object, rule: str, offset: int, after: Payload, still_damaged: bool
) -> None:
    if fail := judge.check(rule, after.poisoned):
        fail(f"beat {offset} poisoned, since it entered with bad parity", "it is not", [origin])
    elif fail := judge.check("RAS.poison-parity-regenerated", not still_damaged):
        fail(f"good parity on poisoned beat {offset}", "bad parity", [origin])
    # A beat that keeps its bad parity will be caught by the next hop, so it is not yet good data.
    if fail := judge.check("RAS.payload-protected", after.poisoned or still_damaged):
        fail(
            f"beat {offset}, which entered with bad parity, marked",
            "it left as good data",
            [origin],
        )


def _check_still_poisoned(judge: Judge, origin: object, offset: int, after: Payload) -> None:
    if fail := judge.check("RAS.poison-reaches-consumer", after.poisoned):
        fail(f"beat {offset} still poisoned", "it left as good data", [origin])


def _check_intact(
    judge: Judge,
    origin: object,
    rule: str,
    offset: int,
    before: Payload,
    after: Payload,
    encrypted: bool = False,
) -> None:
    """Encrypted enables do not say which lanes matter."""
    changed = (before.data ^ after.data) & (ALL_BITS if encrypted else bits_of(before.enables))
    if fail := judge.check(
        rule, not (changed or after.poisoned or before.enables != after.enables)
    ):
        if after.poisoned:
            actual = "it is poisoned"
        elif before.enables != after.enables:
            actual = f"byte enables {after.enables:#018x} for {before.enables:#018x}"
        else:
            lane = ((changed & -changed).bit_length() - 1) // 8
            was, now = (beat.data >> 8 * lane & 0xFF for beat in (before, after))
            actual = f"lane {lane} is {now:#04x} for {was:#04x}"
        fail(f"beat {offset} as it entered", actual, [origin])
