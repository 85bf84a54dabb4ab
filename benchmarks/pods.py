"""Our side: one accelerator of a Python pod writes to another through the Switch, and reads."""

import random

from workload import Stopwatch, addresses

from ualink.emulation import Accelerator, Emulation, Links, Pod

_SIZE = 64


def timed(rounds: int = 32) -> float:
    return _rate(Emulation("ualink-8"), rounds)


def bit_exact(rounds: int = 4) -> float:
    return _rate(Emulation(Pod(accelerators=2), Links()), rounds)


def _rate(emulation: Emulation, rounds: int) -> float:
    async def program(acc: Accelerator) -> float:
        await acc.read(1, 0, _SIZE)  # The links come up, as the peer enumerates, off the clock.
        stopwatch = Stopwatch()
        for _ in range(rounds):
            written = {address: random.randbytes(_SIZE) for address in addresses(_SIZE)}
            for address, data in written.items():
                acc.write(1, address, data)
            await acc.fence()
            reads = [acc.read(1, address, _SIZE) for address in written]
            assert [await read for read in reads] == [*written.values()]
        return stopwatch.rate(rounds)

    return emulation.run({0: program})[0]
