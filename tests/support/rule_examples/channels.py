"""What every channel has: ports and TDM (2.5), credits (2.6), AuthTag and parity (3.1.1)."""

from support.rule_examples.example import Examples
from support.traces import COMPLETER, COVERED_BY, ORIGINATOR, SENDER

EXAMPLES = Examples()
add = EXAMPLES.add

_ENDING_ON = {
    "Req": lambda t, fields: t.read(**fields),
    "OrigData": lambda t, fields: t.write(VC=fields.get("VC", 0), beats={0: fields}),
    "RdRsp": lambda t, fields: t.read(VC=fields.get("VC", 0)).read_response(**fields),
    "WrRsp": lambda t, fields: t.write(VC=fields.get("VC", 0)).write_response(**fields),
}


def _beats_and_parity(channel, sender):
    name = channel.lower()

    def beat(t, **fields):
        return _ENDING_ON[channel](t, fields)

    def flipped(signal):
        return lambda t, mask: beat(t).flip(signal, mask)

    def flipped_credit(suffix):
        return lambda t, mask: beat(t).credit(channel).flip(channel + suffix, mask)

    def flipped_when_idle(suffix):
        return lambda t, mask: beat(t).credit(channel).drive().flip(channel + suffix, mask)

    lost = ["UPLI.data-with-request"] if channel == "OrigData" else []
    add("UPLI.port-id-in-range", sender, lambda t, x: beat(t, PortID=x), 0, 1, also=lost)
    add("UPLI.port-id-in-range", sender, lambda t, x: beat(t, PortID=x), 0, 2, also=lost, ports=2)

    add("UPLI.parity-valid", sender, flipped(channel + "VldParity"), 0, 1)
    add("UPLI.parity-valid", sender, flipped_when_idle("VldParity"), 0, 1)
    add("UPLI.parity-credit-valid", sender.peer, flipped_credit("CreditVld"), 0, 0b1000)
    add("UPLI.parity-credit-valid", sender.peer, flipped_when_idle("CreditVldParity"), 0, 1)
    for suffix in "CreditParity", "CreditPool", "CreditPort0Num", "CreditPort3VC":
        add("UPLI.parity-credit-fields", sender.peer, flipped_credit(suffix), 0, 1)
    for bit, covered in COVERED_BY[channel].items():
        what = {"AddrParity": "addr", "ByteEnParity": "enables"}.get(bit, "fields")
        for suffix in bit, *covered.split():
            add(f"UPLI.parity-{name}-{what}", sender, flipped(channel + suffix), 0, 1)
    if data := {"OrigData": "OrigData", "RdRsp": "RdRspData"}.get(channel):
        add(f"UPLI.parity-{name}-data", sender, flipped(data), 0, 1 << 511)
        add(f"UPLI.parity-{name}-data", sender, flipped(data + "Parity"), 0, 0b11)

    if channel != "OrigData":
        idle = flipped_when_idle("AuthTag")
        add(f"UPLI.{name}-authtag-zero-idle", sender, idle, 0, 1 << 63, authenticating=True)
        add(f"UPLI.{name}-authtag-zero-off", sender, lambda t, x: beat(t, AuthTag=x), 0, 1 << 63)


def _credits(channel, sender):
    receiver, unready = sender.peer, {"after": "handshake"}

    def beat(t, **fields):
        return _ENDING_ON[channel](t, fields)

    def granted(t, count):
        t.grant(**{channel: count})

    def ports_done(t, ports):
        t.grant().init_done(channel, ports, at=t.last).time_is_up()

    def last_grant(t, late):
        t.credit(channel).idle().init_done(channel).credit(channel, at=t.last + late)

    def first_beat(t, cycles_ready):
        beat(t.grant().init_done(channel, 0, at=t.last).idle(2))
        t.init_done(channel, at=t.last - cycles_ready)

    def two_beats(t, count):
        beat(
            t.grant(**{channel: count})
            .write(Tag=2)
            .write_response(Tag=2)
            .read(Tag=2)
            .read_response(Tag=2)
        )

    def refund(t, fields):
        beat(t, VC=2).credit(channel, **{"vc": 2} | fields)

    def drained(t, but):
        t.write().write_response().read().read_response().refund(but).time_is_up()

    add("UPLI.credit-initial-release", receiver, granted, 4, 0, **unready)
    add("UPLI.credit-init-done-raised", receiver, ports_done, 0b11, 0b01, ports=2, **unready)
    add("UPLI.credit-init-done-after-release", receiver, last_grant, -1, 1, **unready)
    add("UPLI.credit-init-done-sticky", receiver, lambda t, x: t.init_done(channel, x), 1, 0)
    add("UPLI.credit-no-beat-before-init-done", sender, first_beat, 2, 0, **unready)
    add("UPLI.credit-not-exceeded", sender, lambda t, x: beat(t, Pool=x), 1, 0)
    needed = 3 if channel == "Req" else 2
    also = ["UPLI.credit-all-held-before-request"] if channel == "OrigData" else []
    add("UPLI.credit-not-exceeded", sender, two_beats, needed, needed - 1, also=also, **unready)
    for wrong in {"vc": 3}, {"pool": 0}, {"count": 2}:
        add("UPLI.credit-return-echoes-beat", receiver, refund, {}, wrong)
    add("UPLI.credit-eventually-returned", receiver, drained, None, channel)


for _channel, _sender in SENDER.items():
    _beats_and_parity(_channel, _sender)
    _credits(_channel, _sender)


def _second_request(t, later):
    t.read(PortID=2).read(PortID=3, at=t.last + later)


def _second_data_beat(t, late):
    t.write(0, 128, beats={1: {"late": late}})


def _second_read_response(t, later):
    t.read().read(PortID=1).read_response(PortID=1).read_response(at=t.last + later)


def _second_write_response(t, later):
    t.write().write(PortID=1).write_response(PortID=1).write_response(at=t.last + later)


def _four_beats(t, credits):
    t.grant(OrigData=credits).write(0, 256)


add("UPLI.tdm-req-phase", ORIGINATOR, _second_request, 5, 4, ports=4)
add("UPLI.tdm-req-phase", ORIGINATOR, _second_request, 1, 3, ports=4)
add("UPLI.tdm-origdata-phase", ORIGINATOR, _second_data_beat, 0, -1, ports=2)
add("UPLI.tdm-rdrsp-phase", COMPLETER, _second_read_response, 3, 1, ports=4)
add("UPLI.tdm-wrrsp-phase", COMPLETER, _second_write_response, 3, 2, ports=2)
add("UPLI.credit-all-held-before-request", ORIGINATOR, _four_beats, 4, 3, after="handshake")
