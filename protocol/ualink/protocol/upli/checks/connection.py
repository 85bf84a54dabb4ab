"""Reset and the connection handshake (chapter 4)."""

from collections.abc import Iterator

from ualink.protocol.upli.checks.context import Context, Wait
from ualink.protocol.upli.signals import CLK_ACK, CLK_REQ, HANDSHAKE, PINS, Side

_REQ = {Side.ORIGINATOR: "OrigClkReq", Side.COMPLETER: "CompClkReq"}
_ACK = {Side.ORIGINATOR: "OrigClkAck", Side.COMPLETER: "CompClkAck"}
_ACK_RULE = {
    Side.ORIGINATOR: "CONN.orig-ack-follows-req",
    Side.COMPLETER: "CONN.comp-ack-follows-req",
}


def _high(side: Side, pins: int, *endings: str, but: str = "?") -> str:
    """Names the signals with one of these endings that are not 0."""
    return ", ".join(
        f"{name} = {field.of(pins):#x}"
        for name, field in PINS[side].fields.items()
        if name.endswith(endings) and not name.endswith(but) and field.of(pins)
    )


def check_end_of_reset(context: Context, side: Side, last_in_reset: int, first_after: int) -> None:
    check = context.judge(side).check
    for rule, high in (
        ("CONN.reset-clears-valids", _high(side, last_in_reset, "Vld", but="CreditVld")),
        ("CONN.reset-clears-credit-valids", _high(side, last_in_reset, "CreditVld")),
        ("CONN.reset-clears-handshake", _high(side, last_in_reset, "ClkReq", "ClkAck")),
    ):
        if fail := check(rule, not high):
            fail("0 in the last cycle of reset", high)
    # 4.1 sets no deadline within the reset for CreditInitDone, so it is judged a cycle later.
    high = _high(side, first_after, "CreditInitDone")
    if fail := check("CONN.reset-clears-init-done", not high):
        fail("0 when reset ends", high)
    if fail := check("CONN.req-waits-after-reset", not first_after & CLK_REQ):
        fail(f"{_REQ[side]} low in the first cycle after reset", f"{_REQ[side]} high")


class HandshakeChecker:
    """Follows the four handshake wires from one reset to the next."""

    def __init__(self, context: Context) -> None:
        self._judges = {side: context.judge(side) for side in Side}
        self._wires = dict.fromkeys(Side, 0)
        self.complete = False

    def connected(self, side: Side) -> bool:
        """Whether this side's request is acknowledged, so that it may send credits."""
        return bool(self._wires[side] & CLK_REQ and self._wires[side.peer] & CLK_ACK)

    def observe(self, orig: int, comp: int) -> None:
        before = self._wires
        self._wires = {Side.ORIGINATOR: orig & HANDSHAKE, Side.COMPLETER: comp & HANDSHAKE}
        self.complete = orig & comp & HANDSHAKE == HANDSHAKE
        for side, wires in self._wires.items():
            judge = self._judges[side]
            fallen = before[side] & ~wires
            if before[side] | wires and (fail := judge.check("CONN.handshake-sticky", not fallen)):
                name = _REQ[side] if fallen & CLK_REQ else _ACK[side]
                fail(f"{name} high until reset", f"{name} fell")
            if wires & ~before[side] & CLK_ACK:
                judge.held("CONN.req-eventually-acked")
                if fail := judge.check(_ACK_RULE[side], self._wires[side.peer] & CLK_REQ):
                    fail(f"{_ACK[side]} low until {_REQ[side.peer]} rises", f"{_ACK[side]} high")
        if comp & CLK_REQ:
            self._judges[Side.COMPLETER].held("CONN.comp-eventually-requests")

    def waits(self) -> Iterator[Wait]:
        for side in Side:
            if self._wires[side.peer] & CLK_REQ and not self._wires[side] & CLK_ACK:
                expected = f"{_ACK[side]}, in answer to {_REQ[side.peer]}"
                actual = f"the {side.peer.value} still waits for it"
                yield Wait(side, "CONN.req-eventually-acked", expected, actual)
        if not self._wires[Side.ORIGINATOR] & CLK_REQ:
            expected = "OrigClkReq, whatever the Completer does"
            actual = "the Completer still waits for it"
            yield Wait(Side.ORIGINATOR, "CONN.orig-does-not-wait", expected, actual)
        elif self.connected(Side.ORIGINATOR) and not self._wires[Side.COMPLETER] & CLK_REQ:
            expected = "CompClkReq, now that the Originator is connected"
            actual = "the Originator still waits for it"
            yield Wait(Side.COMPLETER, "CONN.comp-eventually-requests", expected, actual)
