"""What both sides of a benchmark of transactions do: write distinct data, read it, and compare."""

import json
import random
import time
from collections.abc import Awaitable, Callable
from pathlib import Path

SIZES = (64, 256)
IN_FLIGHT = 16
TRANSFERS_PER_ROUND = 256
ROUNDS = 8
RATES_FILE = Path("rates.json")

Write = Callable[[int, bytes], Awaitable[object]]
Read = Callable[[int, int], Awaitable[bytes]]


def addresses(size: int, base: int = 0) -> range:
    return range(base, base + size * TRANSFERS_PER_ROUND, size)


class Stopwatch:
    def __init__(self) -> None:
        self._started = time.process_time()

    def rate(self, rounds: int = ROUNDS) -> float:
        """Transactions a CPU-second."""
        return 2 * TRANSFERS_PER_ROUND * rounds / (time.process_time() - self._started)


async def peer_rate(
    write: Write, read: Read, size: int, in_flight: int = IN_FLIGHT, rounds: int = ROUNDS
) -> float:
    """Under cocotb."""
    from cocotb.triggers import gather

    written: dict[int, bytes] = {}

    async def writer(share: range) -> None:
        for address in share:
            written[address] = random.randbytes(size)
            await write(address, written[address])

    async def reader(share: range) -> None:
        for address in share:
            assert await read(address, size) == written[address]

    stopwatch = Stopwatch()
    for worker in (writer, reader) * rounds:
        await gather(*(worker(addresses(size)[first::in_flight]) for first in range(in_flight)))
    return stopwatch.rate(rounds)


def save(rates: dict[str, float]) -> None:
    RATES_FILE.write_text(json.dumps(rates), encoding="utf-8")
