"""Reset and the connection handshake (chapter 4)."""

from support.rule_examples.example import Examples
from support.traces import COMPLETER, HANDSHAKE, ORIGINATOR, READ, SENDER, WRITE

EXAMPLES = Examples()
add = EXAMPLES.add


def _high_in_reset(signal):
    return lambda t, early: t.reset(3).drive(t.last - early, **{signal: 1})


def _connecting(t, without):
    t.handshake(without).time_is_up()
    if not without:
        t.grant()


def _reconnected(t):
    return t.reset().handshake().grant()


add(
    "CONN.reset-long-enough",
    ORIGINATOR,
    lambda t, x: t.reset(x),
    4,
    3,
    after=None,
    min_reset_cycles=4,
)


def _on_channel(channel, sender):
    receiver = sender.peer
    own, other = ("Orig", "Comp") if receiver is ORIGINATOR else ("Comp", "Orig")
    after_ack = f"CONN.{own.lower()}-credits-after-ack"

    def init_done_falls(t, late):
        t.reset(3).init_done(channel, at=t.last - 2).init_done(channel, 0, at=t.last + 2 + late)

    def first_credit(t, late):
        t.hold(**{own + "ClkReq": 1}).idle().hold(**{other + "ClkAck": 1})
        t.credit(channel, at=t.last + late)

    add("CONN.reset-clears-valids", sender, _high_in_reset(channel + "Vld"), 1, 0)
    add("CONN.reset-clears-credit-valids", receiver, _high_in_reset(channel + "CreditVld"), 1, 0)
    ungranted = [after_ack, "UPLI.credit-initial-release"]
    add("CONN.reset-clears-init-done", receiver, init_done_falls, 0, 2, also=ungranted)
    add(after_ack, receiver, first_credit, 1, -1, after="reset")


def _on_wire(wire):
    side = ORIGINATOR if wire.startswith("Orig") else COMPLETER
    other = "Comp" if side is ORIGINATOR else "Orig"
    add("CONN.reset-clears-handshake", side, _high_in_reset(wire), 1, 0)
    add("CONN.handshake-sticky", side, lambda t, x: t.drive(**{wire: x}), 1, 0)

    def rises(t, late):
        t.reset().hold(t.last + late, **{wire: 1})

    def acknowledges(t, late):
        t.idle().hold(**{other + "ClkReq": 1}).hold(t.last + late, **{wire: 1})

    if wire.endswith("Req"):
        add("CONN.req-waits-after-reset", side, rises, 2, 1)
    else:
        add(f"CONN.{wire[:4].lower()}-ack-follows-req", side, acknowledges, 1, -1, after="reset")
        add("CONN.req-eventually-acked", side, _connecting, [], [wire], after="reset")


for _channel, _sender in SENDER.items():
    _on_channel(_channel, _sender)
for _wire in HANDSHAKE:
    _on_wire(_wire)


def _read_answered_after_reset(t, tag):
    _reconnected(t.read(Tag=1)).read(Tag=2).read_response(Tag=tag)


def _write_answered_after_reset(t, tag):
    _reconnected(t.write(Tag=1)).write(Tag=2).write_response(Tag=tag)


def _data_after_reset(t, cmd):
    _reconnected(t.write(0, 128, beats={1: None})).beat("Req", Cmd=cmd).beat("OrigData", t.last)


def _request_on_half_a_connection(t, without):
    t.handshake(without).grant(RdRsp=None, WrRsp=None).write()


add("CONN.reset-abandons-transactions", COMPLETER, _read_answered_after_reset, 2, 1)
add("CONN.reset-abandons-transactions", COMPLETER, _write_answered_after_reset, 2, 1)
add("CONN.reset-abandons-transactions", ORIGINATOR, _data_after_reset, WRITE, READ)
add(
    "CONN.comp-eventually-requests",
    COMPLETER,
    _connecting,
    [],
    ["CompClkReq", "OrigClkAck"],
    after="reset",
)
add(
    "CONN.beats-need-all-four",
    ORIGINATOR,
    _request_on_half_a_connection,
    [],
    ["CompClkAck"],
    after="reset",
)
