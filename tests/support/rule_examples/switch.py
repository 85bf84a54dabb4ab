"""What crosses a Switch (2.7.9, 3.1.4, chapter 10). The Switch is at fault in all of them."""

from support.rule_examples.example import Examples
from support.rule_examples.switch_trace import TABLE_ENTRIES, SwitchTrace
from support.traces import (
    BYSTANDER,
    READ,
    REQUESTER,
    SWITCH,
    TARGET,
    VENDOR_READ,
    VENDOR_WRITE,
    filled,
)

EXAMPLES = Examples(SwitchTrace)
DATA = filled(0x5A)
_AUTH_TAG = 0x0123_4567_89AB_CDEF


def add(rule, scenario, legal, broken, **options):
    EXAMPLES.add(rule, SWITCH, scenario, legal, broken, **options)


def forward(s, cmd=READ, **fields):
    """A Request crosses unchanged."""
    s.source().request(cmd, **fields)
    s.target().request(cmd, **fields)


def _request_changed(s, change):
    s.source().request(VENDOR_READ)
    s.target().request(**{"cmd": VENDOR_READ} | change)


def _data_changed(s, change):
    s.source().write(0, 128, data=DATA)
    s.target().write(0, 128, data=DATA, beats={1: change})


def _response_changed(cmd, channel):
    def scenario(s, change):
        forward(s, cmd)
        s.target().beat(channel)
        s.source().beat(channel, **change)

    return scenario


def _tagged(cmd, channel):
    def scenario(s, leaves_with):
        if channel == "Req":
            s.source().request(cmd, AuthTag=_AUTH_TAG)
            s.target().request(cmd, AuthTag=leaves_with)
        else:
            forward(s, cmd)
            s.target().beat(channel, AuthTag=_AUTH_TAG)
            s.source().beat(channel, AuthTag=leaves_with)

    return scenario


def _split(s, sizes):
    s.source().write(0, 128)
    for tag, size in enumerate(sizes):
        s.target().write(tag * size, size, Tag=1 + tag)


def _acknowledged(s, early):
    forward(s, VENDOR_WRITE)
    for interface in (s.source, s.target) if early else (s.target, s.source):
        interface().write_response()


_read_changed = _response_changed(VENDOR_READ, "RdRsp")
_write_changed = _response_changed(VENDOR_WRITE, "WrRsp")

add("UPLI.req-ids-preserved", _request_changed, {}, {"Src": BYSTANDER})
add("UPLI.req-ids-preserved", _request_changed, {}, {"Dst": BYSTANDER})
for _field in "Len", "NumBeats", "Attr", "MetaData", "ASI":
    add("UPLI.req-fields-preserved", _request_changed, {}, {_field: 1})
for _change in {"cmd": 9}, {"Addr": 4}, {"Addr": 1 << 56}, {"Tag": 0x401}:
    add("UPLI.req-fields-preserved", _request_changed, {}, _change)
for _cmd, _channel in (VENDOR_READ, "Req"), (VENDOR_READ, "RdRsp"), (VENDOR_WRITE, "WrRsp"):
    for _tag in 0, _AUTH_TAG ^ 1 << 63:
        add("SEC.switch-forwards-tags", _tagged(_cmd, _channel), _AUTH_TAG, _tag, auth=True)
add("UPLI.req-not-split", _split, [128], [64, 64])
add("UPLI.vc-preserved", _request_changed, {}, {"VC": 1})
add("UPLI.vc-preserved", _read_changed, {}, {"VC": 1}, also=["UPLI.rdrsp-vc-matches-request"])
add("UPLI.vc-preserved", _write_changed, {}, {"VC": 1}, also=["UPLI.wrrsp-vc-matches-request"])
for _change in {"Data": DATA ^ 1 << 511}, {"ByteEn": 1}, {"Error": 1}:
    add("UPLI.data-preserved", _data_changed, {}, _change)
add("UPLI.rsp-from-final-completer", _acknowledged, False, True)
for _change in {"Status": 2}, {"Offset": 1}, {"Data": 1}, {"Error": 1}:
    add("UPLI.rsp-fields-preserved", _read_changed, {}, _change)
add("UPLI.rsp-fields-preserved", _write_changed, {}, {"Status": 2})
add(
    "UPLI.rsp-fields-preserved",
    _write_changed,
    {},
    {"Tag": 2},
    also=["UPLI.wrrsp-matches-open-request"],
)
add("UPLI.rdrsp-last-preserved", _read_changed, {}, {"Last": 0})


def requests_in_order(first, second, cmd=READ):
    def scenario(s, order):
        requests = {1: first, 2: second}
        for interface, tags in (s.source, (1, 2)), (s.target, order):
            for tag in tags:
                interface().request(cmd, Tag=tag, **requests[tag])

    return scenario


def responses_in_order(cmd, respond):
    def scenario(s, order):
        forward(s, cmd, Tag=1)
        forward(s, cmd, Tag=2, VC=1)
        for interface, tags in (s.target, (1, 2)), (s.source, order):
            for tag in tags:
                respond(interface(), Tag=tag, VC=tag - 1)

    return scenario


bursts = responses_in_order(VENDOR_READ, lambda t, **fields: t.read_response(2, **fields))
single_beats = responses_in_order(VENDOR_READ, lambda t, **fields: t.single_beats(1, 0, **fields))
write_responses = responses_in_order(VENDOR_WRITE, lambda t, **fields: t.write_response(**fields))
_KEPT, _SWAPPED = (1, 2), (2, 1)
_one_region = {"Addr": 0x100}, {"Addr": 0x1FC}

add("UPLI.order-region-kept", requests_in_order(*_one_region), _KEPT, _SWAPPED, strict=False)
add(
    "UPLI.order-addressless-by-reqaddr",
    requests_in_order(*_one_region, VENDOR_WRITE),
    _KEPT,
    _SWAPPED,
    strict=False,
)
add("UPLI.order-strict-requests", requests_in_order({}, {"Addr": 0x100, "VC": 1}), _KEPT, _SWAPPED)
add("UPLI.order-strict-read-responses", bursts, _KEPT, _SWAPPED)
add("UPLI.order-strict-read-responses", single_beats, _KEPT, _SWAPPED)
add("UPLI.order-strict-write-responses", write_responses, _KEPT, _SWAPPED)
add("UPLI.rdrsp-single-order-kept", single_beats, _KEPT, _SWAPPED, strict=False)


def _damaged_write(signal, still_damaged=False):
    """The second of two beats enters with bad parity."""

    def scenario(s, beats):
        s.source().write(0, 128, data=DATA).flip(signal)
        s.target().write(0, 128, data=DATA, beats=beats)
        if still_damaged and not beats:
            s.target().flip(signal)

    return scenario


def _damaged_read(s, leaves):
    marked, mask = leaves
    forward(s)
    s.target().read_response(Data=DATA).flip("RdRspData")
    s.source().read_response(Data=DATA ^ 1, Error=marked).flip("RdRspDataParity", mask)


def _poisoned_write(s, beats):
    s.source().write(0, 128, beats=_POISONED)
    s.target().write(0, 128, beats=beats)


def _poisoned_read(s, marked):
    forward(s)
    s.target().read_response(Error=1)
    s.source().read_response(Error=marked)


def _corrupt_request(s, delivered):
    s.source().read(0x100).flip("ReqAddr", 0x100)
    if delivered:
        s.target().read(0)


def _corrupt_response(s, delivered):
    forward(s, VENDOR_WRITE)
    s.target().write_response(Status=2).flip("WrRspStatus", 2)
    if delivered:
        s.source().write_response(Status=0)


_POISONED = {1: {"Error": 1}}
_ALL_POISONED = {0: {"Error": 1}, **_POISONED}
_DATA, _ENABLES, _READ_DATA = (
    [f"UPLI.parity-{name}"] for name in ("origdata-data", "origdata-enables", "rdrsp-data")
)
_AS_GOOD = ["RAS.payload-protected"]

add(
    "RAS.payload-protected",
    _damaged_write("OrigData"),
    _POISONED,
    {},
    injected=_DATA,
    also=["RAS.origdata-parity-poisons"],
)
add(
    "RAS.origdata-parity-poisons",
    _damaged_write("OrigData"),
    _POISONED,
    {},
    injected=_DATA,
    also=_AS_GOOD,
)
add(
    "RAS.origdata-parity-poisons",
    _damaged_write("OrigData", still_damaged=True),
    _POISONED,
    {},
    injected=_DATA,
    also=_DATA,
)
add(
    "RAS.byte-enable-parity-poisons",
    _damaged_write("OrigDataByteEn"),
    _POISONED,
    {},
    injected=_ENABLES,
    also=_AS_GOOD,
)
add("RAS.rdrsp-parity-poisons", _damaged_read, (1, 0), (0, 0), injected=_READ_DATA, also=_AS_GOOD)
add(
    "RAS.poison-parity-regenerated",
    _damaged_read,
    (1, 0),
    (1, 1),
    injected=_READ_DATA,
    also=_READ_DATA,
)
add("RAS.poison-per-beat", _damaged_write("OrigData"), _POISONED, _ALL_POISONED, injected=_DATA)
add("RAS.poison-per-beat", _poisoned_write, _POISONED, {0: {"Data": 1}, **_POISONED})
add("RAS.poison-reaches-consumer", _poisoned_write, _POISONED, {})
add("RAS.poison-reaches-consumer", _poisoned_read, 1, 0)
add("RAS.control-protected", _corrupt_request, False, True, injected=["UPLI.parity-req-addr"])
add("RAS.control-protected", _corrupt_response, False, True, injected=["UPLI.parity-wrrsp-fields"])


def _request_leaves_at(s, stations):
    s.source().write()
    for station in stations:
        s.target(station).write()


def _request_leaves_on(s, port):
    s.route(0, TARGET, 1, port=1)
    s.source().read()
    s.target().read(PortID=port)


def _response_leaves_at(s, stations):
    forward(s)
    s.target().read_response()
    for station in stations:
        s.source(station).read_response()


def _response_rerouted(s, station):
    """The requester is cabled to two stations, and the table names the second."""
    s.route(1, REQUESTER, 2)
    forward(s)
    s.source(2).read(Dst=0)
    s.target().read_response(Src=0)
    s.source(station).read_response(Src=0)


def _denied(dst=TARGET, port=0, deny=None):
    def scenario(s, delivered):
        if deny is not None:
            s.route(0, dst, 1, deny=deny)
        s.source().write(Dst=dst, PortID=port)
        if delivered:
            s.target().write(Dst=dst)

    return scenario


def _denied_response(s, delivered):
    s.route(1, REQUESTER, 0, deny=0b1111)
    _response_leaves_at(s, [0] * delivered)


add("SW.unicast", _request_leaves_at, [1], [1, 2])
add("SW.unicast", _response_leaves_at, [0], [0, 0], also=["UPLI.rsp-only-once"])
add("SW.route-request-by-dst", _request_leaves_at, [1], [2])
add("SW.route-request-by-dst", _request_leaves_on, 1, 0, ports=2)
add("SW.route-response-by-dst", _response_rerouted, 2, 0)
add("SW.lossless", _request_leaves_at, [1], [])
add("SW.lossless", _response_leaves_at, [0], [])
add("SW.table-deny-per-ingress-port", _denied(port=1, deny=0b10), False, True, ports=2)
add("SW.table-denies-after-reset", _denied(), False, True, routed=False)
add("SW.dst-beyond-table-denied", _denied(TABLE_ENTRIES + TARGET), False, True)
add("SW.denied-dropped-silently", _denied(deny=0b1111), False, True)
add("SW.denied-dropped-silently", _denied_response, False, True)
