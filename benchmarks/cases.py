"""Our side within the simulator, with every check on."""

from collections.abc import Awaitable
from dataclasses import replace

from sampling import sampled
from workload import IN_FLIGHT, ROUNDS, SIZES, Stopwatch, addresses

from ualink.conformance.dl.cases.traffic import lossy_link_soak
from ualink.conformance.simulation.testbench import Testbench
from ualink.conformance.station.bench import StationBench
from ualink.conformance.upli.bench import PLAIN
from ualink.conformance.upli.completer_bench import CompleterBench
from ualink.protocol.upli import Request


async def _write_and_read(bench: CompleterBench, size: int, rounds: int) -> None:
    places = addresses(size, bench.scratch)
    for _ in range(rounds):
        await bench.complete(Request.write(at, bench.random.randbytes(size)) for at in places)
        await bench.complete(Request.read(at, size) for at in places)


async def throughput(bench: CompleterBench) -> None:
    await bench.reset(replace(PLAIN, max_open=IN_FLIGHT))
    for size in SIZES:
        stopwatch = Stopwatch()
        await _write_and_read(bench, size, ROUNDS)
        bench.measure(str(size), stopwatch.rate())


async def _profile(bench: Testbench, work: Awaitable[None]) -> None:
    with sampled() as samples:
        await work
    bench.verdict.outcome.measurements = dict(samples)


async def profile_completer(bench: CompleterBench) -> None:
    await bench.reset(replace(PLAIN, max_open=IN_FLIGHT))
    await _profile(bench, _write_and_read(bench, SIZES[0], 8 * ROUNDS))


async def profile_station(bench: StationBench) -> None:
    await _profile(bench, lossy_link_soak(bench))
