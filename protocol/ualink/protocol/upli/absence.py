"""An interface that lacks some signals: what stands in for them, and which rules then lapse."""

from collections.abc import Collection, Mapping

from ualink.protocol.upli.signals import CLK_ACK, CLK_REQ, PARITY_GROUPS, PINS, SIGNALS, Side

HANDSHAKE_SIGNALS = ("OrigClkReq", "OrigClkAck", "CompClkReq", "CompClkAck")
POISON_SIGNALS = ("OrigDataError", "RdRspDataError")
PER_PORT_ENDINGS = ("CreditVld", "CreditInitDone", "CreditPool")
"""Signals with a bit for each of a station's four ports."""


def _ending(ending: str, but: str = "?") -> tuple[str, ...]:
    return tuple(name for name in SIGNALS if name.endswith(ending) and not name.endswith(but))


_JUDGED_ON_OUTPUTS: dict[str, tuple[str, ...]] = {
    "UPLI.port-id-in-range": _ending("PortID"),
    "UPLI.parity-valid": _ending("VldParity", but="CreditVldParity"),
    "UPLI.parity-credit-valid": _ending("CreditVldParity"),
    "UPLI.parity-credit-fields": _ending("CreditParity"),
    "UPLI.parity-req-addr": ("ReqAddrParity",),
    "UPLI.parity-req-fields": ("ReqParity",),
    "UPLI.parity-rdrsp-fields": ("RdRspParity",),
    "UPLI.parity-rdrsp-data": ("RdRspDataParity",),
    "UPLI.parity-wrrsp-fields": ("WrRspParity",),
    "UPLI.parity-origdata-data": ("OrigDataParity",),
    "UPLI.parity-origdata-enables": ("OrigDataByteEnParity",),
    "UPLI.parity-origdata-fields": ("OrigDataFieldsParity",),
    "UPLI.rdrsp-src-true-or-zero": ("RdRspSrcPhysAccID",),
    "UPLI.wrrsp-src-true-or-zero": ("WrRspSrcPhysAccID",),
    "UPLI.rdrsp-poison-only-for-corruption": ("RdRspDataError",),
    "RAS.origdata-parity-poisons": ("OrigDataError",),
    "RAS.byte-enable-parity-poisons": ("OrigDataError",),
    "RAS.rdrsp-parity-poisons": ("RdRspDataError",),
    "RAS.core-data-error-poisons": ("OrigDataError",),
    "RAS.poison-parity-regenerated": ("OrigDataParity", "RdRspDataParity"),
    "SEC.switch-forwards-tags": _ending("AuthTag"),
    **{
        f"UPLI.{channel.lower()}-authtag-zero-{when}": (f"{channel}AuthTag",)
        for channel in ("Req", "RdRsp", "WrRsp")
        for when in ("idle", "off")
    },
}
_DATA_PARITY = ("OrigDataParity", "OrigDataByteEnParity", "RdRspDataParity")
_FIELD_PARITY = ("ReqParity", "OrigDataFieldsParity", "RdRspParity", "WrRspParity")
_STIMULATED_THROUGH_INPUTS: dict[str, tuple[str, ...]] = {
    "UPLI.rsp-src-not-relied-on": ("RdRspSrcPhysAccID", "WrRspSrcPhysAccID"),
    "RAS.poison-reaches-consumer": POISON_SIGNALS,
    "RAS.poison-per-beat": POISON_SIGNALS,
    "RAS.valid-parity-error-detected": _ending("VldParity", but="CreditVldParity"),
    "RAS.addr-parity-error-detected": ("ReqAddrParity",),
    "RAS.credit-valid-parity-error-detected": _ending("CreditVldParity"),
    "RAS.origdata-parity-poisons": ("OrigDataParity",),
    "RAS.byte-enable-parity-poisons": ("OrigDataByteEnParity",),
    "RAS.rdrsp-parity-poisons": ("RdRspDataParity",),
    "RAS.drop-mode-cuts-faulty-burst": ("OrigDataFieldsParity", "RdRspParity"),
    "RAS.drop-and-isolation-independent": ("WrRspVldParity",),
    **dict.fromkeys(("RAS.field-parity-error-detected", "RAS.control-protected"), _FIELD_PARITY),
    **dict.fromkeys(
        ("RAS.payload-protected", "RAS.data-error-no-drop", "RAS.data-error-reported"), _DATA_PARITY
    ),
    **dict.fromkeys(
        (
            "RAS.credit-field-parity-error-detected",
            "RAS.credit-parity-idle-unchecked",
            "RAS.control-error-credit-dropped",
        ),
        _ending("CreditParity"),
    ),
}
_HANDSHAKE_RULES = (
    "CONN.reset-clears-handshake",
    "CONN.req-waits-after-reset",
    "CONN.comp-ack-follows-req",
    "CONN.orig-ack-follows-req",
    "CONN.req-eventually-acked",
    "CONN.comp-eventually-requests",
    "CONN.handshake-sticky",
    "CONN.orig-does-not-wait",
    "CONN.any-order-accepted",
    "CONN.ready-when-acking",
    "CONN.orig-credits-after-ack",
    "CONN.comp-credits-after-ack",
    "CONN.beats-need-all-four",
)


def dispensable_signals(ports: int) -> frozenset[str]:
    """Those without which a station of at most so many ports can still carry traffic."""
    unused_ports = [f"Port{port}{field}" for port in range(ports, 4) for field in ("VC", "Num")]
    endings = ["Parity", "AuthTag", "RspSrcPhysAccID", *unused_ports, *["PortID"] * (ports == 1)]
    optional = [name for name in SIGNALS if name.endswith(tuple(endings))]
    return frozenset([*optional, *HANDSHAKE_SIGNALS, *POISON_SIGNALS])


def inapplicable_rules(inputs: Mapping[str, bool], outputs: Mapping[str, bool]) -> dict[str, str]:
    """The rules that need what is absent, each with its reason.

    The arguments say of each signal that the design should have, whether it does.
    """
    reasons = {}
    for needs, present in (_STIMULATED_THROUGH_INPUTS, inputs), (_JUDGED_ON_OUTPUTS, outputs):
        for rule, signals in needs.items():
            own = [signal for signal in signals if signal in present]
            if own and not any(present[signal] for signal in own):
                reasons[rule] = _lacking(own)
    lacking = [s for s in HANDSHAKE_SIGNALS if not (inputs.get(s, True) and outputs.get(s, True))]
    if lacking:
        reasons |= dict.fromkeys(_HANDSHAKE_RULES, _lacking(lacking))
    return reasons


def _lacking(signals: list[str]) -> str:
    return f"the design lacks {', '.join(signals)}"


class Absence:
    """Makes whole pins of partial ones, so that models and checkers need know of no gap.

    `missing` has a mask of the pins that the design lacks, for each side.
    """

    def __init__(self, missing: Mapping[Side, int]) -> None:
        self._missing = missing
        self._unsent = {side: missing[side] & _ZERO_IF_ABSENT[side] for side in Side}
        self._absent_parity = {
            side: [(group, bit) for group, bit in PARITY_GROUPS[side] if bit & missing[side]]
            for side in Side
        }

    def narrowed(self, side: Side, pins: int) -> int:
        """What is left of these pins when their receiver has no wire for some.

        Parity follows the change, so one that is wrong on purpose stays wrong.
        """
        lost = pins & self._unsent[side]
        for group, bit in PARITY_GROUPS[side] if lost else ():
            if (lost & group).bit_count() & 1:
                pins ^= bit
        return pins ^ lost

    def completed(self, side: Side, pins: int, peer: int, connecting: bool) -> int:
        """The pins with a legal value on each that their driver lacks."""
        for group, bit in self._absent_parity[side]:
            if (pins & group).bit_count() & 1:
                pins ^= bit
        if connecting:
            pins |= self._missing[side] & (CLK_REQ | CLK_ACK * (peer & CLK_REQ))
        return pins


def missing_pins(side: Side, signals: Collection[str]) -> int:
    return PINS[side].mask(*[name for name in signals if name in PINS[side].fields])


_ZERO_IF_ABSENT = {
    side: missing_pins(
        side,
        [
            name
            for name in (*dispensable_signals(ports=1), *_ending("CreditPool"))
            if not name.endswith(("Parity", "ClkReq", "ClkAck"))
        ],
    )
    for side in Side
}
