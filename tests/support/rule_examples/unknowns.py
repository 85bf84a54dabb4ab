"""X and Z. Each legal form has one too, in a place where no receiver looks."""

from support.rule_examples.example import Examples
from support.traces import COMPLETER, ORIGINATOR, filled
from ualink.protocol.upli.checks import Place

EXAMPLES = Examples(four_state=True)


def add(at_fault, scenario, legal, broken, **options):
    def with_unknowns(t, masks):
        (scenario(t) or t).unknown(**masks)

    EXAMPLES.add("UPLI.no-unknown-values", at_fault, with_unknowns, legal, broken, **options)


def idle(t):
    return t.drive()


def answered(t):
    return t.read(0, 4).read_response()


def rewritten_in_part(t):
    return t.write(0, 4).write_response().read(0, 8).read_response()


add(ORIGINATOR, idle, {"ReqTag": 1, "ReqParity": 1, "OrigData": filled(0xFF)}, {"ReqVld": 1})
add(ORIGINATOR, idle, {"ReqAddr": 4}, {"OrigDataVldParity": 1})
add(ORIGINATOR, idle, {"ReqCmd": 1}, {"ReqAuthTag": 1})
add(COMPLETER, idle, {"ReqCreditPool": 15, "ReqCreditParity": 1}, {"ReqCreditVld": 1})
add(COMPLETER, idle, {"ReqCreditInitDone": 0b1110}, {"OrigDataCreditVldParity": 1})
add(ORIGINATOR, lambda t: t.read(0, 4), {"OrigDataLast": 1}, {"ReqTag": 0x400})
add(ORIGINATOR, lambda t: t.read(0, 4), {"OrigDataParity": 1}, {"ReqAddrParity": 1})
add(
    ORIGINATOR, lambda t: t.write(0, 4), {"OrigData": 1 << 32, "OrigDataParity": 1}, {"OrigData": 1}
)
add(ORIGINATOR, lambda t: t.write(0, 4), {"OrigData": 1 << 64}, {"OrigDataParity": 0b10})
add(COMPLETER, answered, {"RdRspData": 0xFF}, {"RdRspStatus": 2})
add(COMPLETER, answered, {"RdRspData": 1 << 32}, {"RdRspData": 1}, place=Place.SWITCH)
add(COMPLETER, rewritten_in_part, {"RdRspData": 1 << 32}, {"RdRspData": 1}, memory=True)
add(
    COMPLETER,
    lambda t: t.read(0, 4).credit("Req"),
    {"ReqCreditPort1VC": 3, "ReqCreditParity": 1},
    {"ReqCreditPort0Num": 1},
)
EXAMPLES.add(
    "UPLI.no-unknown-values",
    COMPLETER,
    lambda t, cycle: t.reset(3).unknown(at=cycle, RdRspVld=1).handshake(),
    1,
    2,
    after=None,
)
