"""What the scratchpad promises beyond UALink."""

from typing import Any

from ualink.conformance.extend import case, check, define_rule
from ualink.protocol.upli import Request, Status, Transaction

POISON_FLAG = define_rule("SP.poison-flagged", "A poisoned beat raises sts_poison_o.")
NO_TIMEOUT = define_rule("SP.never-times-out", "No Response has the status CMPTO.")


@case(roles=["completer"], rules=[POISON_FLAG])
async def poison_raises_the_flag(bench: Any) -> None:
    """Write one poisoned beat."""
    await bench.reset()
    write = Request.write(bench.scratch, bytes(64))
    write.data[0] = write.data[0]._replace(poisoned=True)
    await bench.complete([write])
    bench.expect(POISON_FLAG, bench.pins["sts_poison_o"], "sts_poison_o high", "it is low")


@check(roles=["completer"])
def never_times_out(bench: Any, transaction: Transaction) -> None:
    timed_out = transaction.response and transaction.response.status == Status.CMPTO
    bench.expect(NO_TIMEOUT, not timed_out, "any other status", "CMPTO", [transaction])
