"""What a Completer's memory returns (2.7.5.1, 2.7.10, 2.8, 3.1.4.1)."""

from support.rule_examples.example import Examples
from support.traces import (
    ATOMIC_NR,
    ATOMIC_R,
    COMPARE_AND_SWAP,
    COMPLETER,
    PROTECTED,
    UNMAPPED,
    filled,
)

EXAMPLES = Examples(memory=True)
OLD, NEW = filled(0x11), filled(0x22)
NO_SUCH_OP = 31


def add(rule, scenario, legal, broken, **options):
    EXAMPLES.add(rule, COMPLETER, scenario, legal, broken, **options)


def stored(t, data=OLD, size=64):
    return t.write(0, size, data=data).write_response()


def _overwritten(t, data):
    stored(stored(t), NEW).read().read_response(Data=data)


def _partly_overwritten(t, data):
    stored(t).write(0, 4, data=NEW, enables=0b0101).write_response()
    t.read(0, 4).read_response(Data=data)


def _second_beat(t, offsets):
    t.write(0, 128, data=OLD, beats={1: {"Data": NEW}}).write_response()
    t.read(0, 128).single_beats(*offsets, Data=NEW, beats={1: {"Data": OLD}})


def _added_to(t, data):
    stored(t).atomic(cmd=ATOMIC_NR, data=1).write_response().read(0, 4).read_response(Data=data)


def _swapped(t, data):
    operands = 0x77 << 256 | 0x1111_1111
    stored(t).atomic(32, 64, op=COMPARE_AND_SWAP, data=operands, enables=0xF_0000_000F)
    t.read_response(Data=0x1111_1111 << 256).read(32, 4).read_response(Data=data << 256)


def _write_never_sent(t, data):
    stored(t).read().read_response(Data=data).write(data=NEW).write_response()


add("UPLI.read-returns-latest", _overwritten, NEW, OLD)
add("UPLI.read-returns-latest", _overwritten, NEW, NEW ^ 1 << 511)
add("UPLI.read-returns-latest", _partly_overwritten, 0x1122_1122, 0x2222_2222)
add("UPLI.read-returns-latest", _second_beat, (1, 0), (0, 1))
add("UPLI.read-returns-latest", _added_to, 0x1111_1112, 0x1111_1111)
add("UPLI.read-returns-latest", _swapped, 0x77, 0x1111_1111)
add("UPLI.read-returns-latest", _write_never_sent, OLD, NEW)


def _fetch_and_add(t, data):
    stored(t).atomic(data=1).read_response(Data=data)


def _twice(t, data):
    stored(t).atomic(data=1).read_response(Data=0x1111_1111).atomic().read_response(Data=data)


def _unsupported(cmd, channel, **fields):
    return lambda t, status: t.atomic(cmd=cmd, **fields).beat(channel, Status=status)


add("UPLI.atomic-returns-old-value", _fetch_and_add, 0x1111_1111, 0x1111_1112)
add("UPLI.atomic-returns-old-value", _twice, 0x1111_1112, 0x1111_1111)
add("UPLI.atomic-unsupported-error", _unsupported(ATOMIC_R, "RdRsp", op=NO_SUCH_OP), 2, 0)
add("UPLI.atomic-unsupported-error", _unsupported(ATOMIC_NR, "WrRsp", op=NO_SUCH_OP), 3, 0)
add("UPLI.atomic-unsupported-error", _unsupported(ATOMIC_R, "RdRsp", op=17, element=1), 2, 0)


def _statuses(addr, right, wrong):
    def read(t, status):
        t.read(addr).read_response(Status=status, Data=filled(0xFF))

    def write(t, status):
        t.write(addr).write_response(Status=status)

    for scenario in read, write:
        add("UPLI.rsp-status-reflects-outcome", scenario, right, wrong)


def _failed_read(name):
    return lambda t, x: t.read(UNMAPPED).read_response(
        **{"Status": 3, "Data": filled(0xFF), name: x}
    )


_statuses(0, 0, 2)
_statuses(PROTECTED, 6, 3)
_statuses(UNMAPPED, 3, 0)
add("UPLI.rdrsp-error-filler-ones", _failed_read("Data"), filled(0xFF), 0)
add("UPLI.rdrsp-poison-only-for-corruption", _failed_read("Error"), 0, 1)
add("UPLI.rdrsp-poison-only-for-corruption", lambda t, x: t.read().read_response(Error=x), 0, 1)


def _poisoned_write(t, marked):
    stored(t).write(data=NEW, beats={0: {"Error": 1}}).write_response()
    t.read().read_response(Data=NEW, Error=marked)


def _damaged_write(t, marked):
    stored(t).write(data=NEW).flip("OrigData").write_response()
    t.read().read_response(Data=NEW ^ 1, Error=marked)


add("RAS.poison-reaches-consumer", _poisoned_write, 1, 0)
add("RAS.payload-protected", _damaged_write, 1, 0, injected=["UPLI.parity-origdata-data"])
