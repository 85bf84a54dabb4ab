"""Our side: pyuvm sequences into the reference completer, with every check on."""

import time
from dataclasses import replace

from workload import IN_FLIGHT, ROUNDS, SIZES, TRANSACTIONS, TRANSFERS_PER_ROUND

from ualink.conformance.upli.bench import PLAIN
from ualink.conformance.upli.completer_bench import CompleterBench
from ualink.protocol.upli import Request


async def throughput(bench: CompleterBench) -> None:
    await bench.reset(replace(PLAIN, max_open=IN_FLIGHT))
    for size in SIZES:
        addresses = range(bench.scratch, bench.scratch + size * TRANSFERS_PER_ROUND, size)
        started = time.process_time()
        for _ in range(ROUNDS):
            await bench.complete(
                Request.write(at, bench.random.randbytes(size)) for at in addresses
            )
            await bench.complete(Request.read(at, size) for at in addresses)
        bench.measure(str(size), TRANSACTIONS / (time.process_time() - started))
