"""Our side: writes and reads into the reference completer, with every check on."""

from dataclasses import replace

from workload import IN_FLIGHT, ROUNDS, SIZES, Stopwatch, addresses

from ualink.conformance.upli.bench import PLAIN
from ualink.conformance.upli.completer_bench import CompleterBench
from ualink.protocol.upli import Request


async def throughput(bench: CompleterBench) -> None:
    await bench.reset(replace(PLAIN, max_open=IN_FLIGHT))
    for size in SIZES:
        places, stopwatch = addresses(size, bench.scratch), Stopwatch()
        for _ in range(ROUNDS):
            await bench.complete(Request.write(at, bench.random.randbytes(size)) for at in places)
            await bench.complete(Request.read(at, size) for at in places)
        bench.measure(str(size), stopwatch.rate())
