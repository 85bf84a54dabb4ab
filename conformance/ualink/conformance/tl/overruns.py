"""A partner that spends one TL credit more than it was given (5.8)."""

from ualink.conformance.tl.bench import INBOUND, OUTBOUND, TlBench
from ualink.protocol.tl import Flit, ResponsePart
from ualink.protocol.tl.credits import (
    REQUEST_CMD,
    REQUEST_DATA,
    RESPONSE_CMD,
    RESPONSE_DATA,
    Account,
    CreditClass,
    flow_control_word,
)
from ualink.protocol.tl.models import Packing
from ualink.protocol.upli.encodings import TAG_BITS

OVERRUNS = {f"TL.credit-{each.replace('_', '-')}": each for each in CreditClass}

_COMMAND_OF = {REQUEST_DATA: REQUEST_CMD, RESPONSE_DATA: RESPONSE_CMD}
_MOST_ROUNDS = 24
_LARGEST_ACCOUNT = 600


def _held(bench: TlBench, account: Account) -> int:
    return bench.scoreboard.link(0).held(bench.scoreboard.sender.peer, account)


def _spend(bench: TlBench, account: Account, beats: int) -> None:
    """A TL keeps no record of Requests (3.1), so a Response needs none."""
    vc = bench.vcs[0] if account.vc is None else account.vc
    request = bench.write(beats, vc, full=True) if beats else bench.read(vc=vc)
    if account.credit_class in (REQUEST_CMD, REQUEST_DATA):
        bench.partner.submit(bench.pod.flow(INBOUND, request)[1])
    else:
        _, asked = bench.pod.flow(OUTBOUND, request)
        tag = bench.random.getrandbits(TAG_BITS)
        bench.partner.ends[0].submit(
            ResponsePart(0, asked.dst, asked.src, tag, vc, 0, data=request.data)
        )


async def _empty(bench: TlBench, account: Account, patience: int) -> bool:
    """Until no more comes back, so that the design cannot have a credit on its way."""
    is_data = account.credit_class in _COMMAND_OF
    command = Account(_COMMAND_OF.get(account.credit_class, account.credit_class), account.vc)
    for _ in range(_MOST_ROUNDS):
        left = _held(bench, account)
        fields = _held(bench, command)
        if not 0 < left <= _LARGEST_ACCOUNT or not fields:
            break
        for _ in range(fields):
            beats = min(left, bench.max_beats) * is_data
            _spend(bench, account, beats)
            if not (left := left - max(beats, 1)):
                break
        await bench.within(lambda: not bench.partner.ends[0].unsent)
        await bench.quiet(patience)
    return not _held(bench, account)


async def overrun(bench: TlBench, account: Account, patience: int) -> bool:
    """On port 0, whose UPLI side is stalled. False if the account could not be overdrawn."""
    end, stream = bench.partner.ends[0], bench.stream()
    is_data = account.credit_class in _COMMAND_OF
    if not _held(bench, account):
        return False
    end.packing = Packing(pool_chance=account.vc is None)
    if account == Account(REQUEST_DATA) and stream.shared_data:
        # Requests alone would run out of command credits first.
        await _empty(bench, Account(RESPONSE_DATA), patience)
    if not await _empty(bench, account, patience):
        return False
    bench.expect_drop_mode()
    end.receive(Flit(flow_control_word([(account, 1)])))
    _spend(bench, account, int(is_data))
    return await bench.within(lambda: _held(bench, account) < 0, patience)
