"""The length of the run of No-Ops in a UART stream reset (6.4.2.5)."""

from ualink.binding import Role
from ualink.conformance.case import case
from ualink.conformance.dl.bench import DlBench
from ualink.conformance.dl.scenes import reset_bare
from ualink.protocol.dl import Kind
from ualink.protocol.dl.messages import RESET_NO_OPS


@case(roles=[Role.DL], rules=["DL.uart-reset-40-noops"])
async def no_ops_are_counted(bench: DlBench) -> None:
    """With one order and an idle stream, nothing restarts the run or hides a part of it."""
    await bench.require_hooks("uart_reset")
    dl = await reset_bare(bench)
    await dl.settle()
    since = len(dl.messages)
    await dl.hook("uart_reset")
    request = await dl.obeys(Kind.UART_RESET_REQUEST, since)
    run = dl.messages[since : dl.messages.index(request, since)]
    count = sum(message.kind is Kind.NO_OP for message in run)
    expected = f"{RESET_NO_OPS} No-Ops before the Reset Request"
    bench.expect("DL.uart-reset-40-noops", count == RESET_NO_OPS, expected, f"{count}")
