"""The timed emulator against the bit-exact stations, on the same pods and programs.

It prints the error of each time, and exits with 1 if any is over 5%.
"""

import argparse
import sys
from collections.abc import Awaitable, Callable, Iterator, Mapping
from dataclasses import replace
from random import Random
from statistics import median

import numpy as np

from ualink.emulation import Accelerator, Emulation
from ualink.emulation.podfile.tables import LinkTable, PodFile, SecurityTable, SwitchTable

LIMIT = 0.05
SIZES = 64, 256, 1024, 4096, 16384, 65536, 262144, 1 << 20
_PLAIN = PodFile(1, 4, switch=SwitchTable(reduction=True, quota=32))
PODS = {
    "x4": _PLAIN,
    "x4, 50 ns": replace(_PLAIN, link=LinkTable(latency_ns=50)),
    "x4, 300 ns, short of credit": replace(_PLAIN, link=LinkTable(latency_ns=300)),
    "two x2": replace(_PLAIN, bifurcation="x2", link=LinkTable(latency_ns=10)),
    "four x1": replace(_PLAIN, bifurcation="x1"),
}

Pattern = Callable[[Accelerator, int], Iterator[Awaitable[object]]]


def _write(acc: Accelerator, size: int) -> Iterator[Awaitable[object]]:
    yield from [acc.write(1, 0, bytes(size))] if acc.id == 0 else ()


def _read(acc: Accelerator, size: int) -> Iterator[Awaitable[object]]:
    yield from [acc.read(1, 0, size)] if acc.id == 0 else ()


def _small_writes(acc: Accelerator, size: int) -> Iterator[Awaitable[object]]:
    yield from [acc.write(1, at, bytes(64)) for at in range(0, size * (acc.id == 0), 64)]


def _atomics(acc: Accelerator, size: int) -> Iterator[Awaitable[object]]:
    yield from [acc.fetch_add(1, 0, bytes(size))] if acc.id == 0 else ()


def _permutation(acc: Accelerator, size: int) -> Iterator[Awaitable[object]]:
    yield acc.write(acc.peers[acc.rank - 1], 0, bytes(size))


def _writes_to_one(acc: Accelerator, size: int) -> Iterator[Awaitable[object]]:
    yield from [acc.write(0, acc.id * size, bytes(size))] if acc.id else ()


def _reads_from_one(acc: Accelerator, size: int) -> Iterator[Awaitable[object]]:
    yield from [acc.read(0, acc.id * size, size)] if acc.id else ()


def _writes_and_reads(acc: Accelerator, size: int) -> Iterator[Awaitable[object]]:
    yield acc.write(acc.peers[acc.rank - 1], 0, bytes(size))
    yield acc.read(acc.peers[acc.rank - 2], 0, size)


def _all_in_one_order(acc: Accelerator, size: int) -> Iterator[Awaitable[object]]:
    yield from [acc.write(peer, acc.id * size, bytes(size)) for peer in acc.peers if peer != acc.id]


def _all_reduce(algorithm: str) -> Pattern:
    def pattern(acc: Accelerator, size: int) -> Iterator[Awaitable[object]]:
        yield acc.all_reduce(np.zeros(size // 4, np.int32), algorithm=algorithm)

    return pattern


PATTERNS: Mapping[str, Pattern] = {
    "one write": _write,
    "one read": _read,
    "writes of 64 B": _small_writes,
    "atomics": _atomics,
    "a permutation": _permutation,
    "three write to one": _writes_to_one,
    "three read from one": _reads_from_one,
    "all write and read": _writes_and_reads,
    "all to all, in one order": _all_in_one_order,
    **{f"{name} all-reduce": _all_reduce(name) for name in ("ring", "direct", "in-switch")},
}


def time_of(emulation: Emulation, pattern: Pattern, size: int) -> int:
    """In picoseconds, once the links are up."""

    async def warm_up(acc: Accelerator) -> None:
        for plane in range(4):
            acc.read(acc.id, 256 * plane, 4)

    async def program(acc: Accelerator) -> None:
        for operation in [*pattern(acc, size)]:
            await operation
        ends.append(emulation.time_ps)

    ends: list[int] = []
    emulation.run(warm_up)
    start = emulation.time_ps
    emulation.run(program)
    return max(ends) - start


def error_of(pod: PodFile, pattern: Pattern, size: int) -> float:
    return (
        time_of(Emulation(pod), pattern, size) / time_of(Emulation.bit_exact(pod), pattern, size)
        - 1
    )


def drawn(seed: int) -> tuple[PodFile, Pattern]:
    """A pod, and up to four reads and writes from each accelerator, all at random."""
    random = Random(seed)
    credits = random.choice((32, 128, 256))
    link = LinkTable(
        latency_ns=random.choice((0, 10, 40, 120)),
        command_credits=credits,
        data_credits=4 * credits,
    )
    count, width = random.randint(2, 5), random.choice(("x4", "x4", "x2", "x1"))
    largest = random.uniform(8, 19)

    def pattern(acc: Accelerator, _: int) -> Iterator[Awaitable[object]]:
        own = Random(f"{seed} {acc.id}")
        for _ in range(own.randint(acc.id == 0, 4)):
            peer, addr = own.randrange(count), own.randrange(1 << 19) & own.choice((-1, -256))
            size = int(2 ** own.uniform(max(largest - 4, 6), largest))
            yield (
                acc.write(peer, addr, bytes(size))
                if own.random() < 0.6
                else acc.read(peer, addr, size)
            )

    return PodFile(1, count, bifurcation=width, link=link), pattern


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--largest", type=int, default=SIZES[-1], help="in bytes")
    parser.add_argument(
        "--random", type=int, nargs=2, metavar="SEED", help="from and up to, instead"
    )
    parser.add_argument("--security", choices=("encryption", "integrity"), help="secure the pods")
    given = parser.parse_args()
    security = (SecurityTable(given.security),) if given.security else ()
    patterns = {n: each for n, each in PATTERNS.items() if not (security and "in-switch" in n)}
    sizes, errors = [size for size in SIZES if size <= given.largest], []
    for seed in range(*given.random) if given.random else ():
        pod, pattern = drawn(seed)
        errors.append(error_of(replace(pod, security=security), pattern, 0))
        print(f"seed {seed}: {errors[-1]:+.1%}", flush=True)
    for name, pod in () if given.random else PODS.items():
        print(f"\n{name:<28}", *[f"{size:>8}" for size in sizes])
        for title, pattern in patterns.items():
            row = [error_of(replace(pod, security=security), pattern, size) for size in sizes]
            errors += row
            print(f"{title:<28}", *[f"{error:>+8.1%}" for error in row], flush=True)
    met, worst = sum(abs(error) <= LIMIT for error in errors), max(errors, key=abs)
    middle = median(map(abs, errors))
    print(f"\n{met} of {len(errors)} within 5%; median {middle:.1%}, worst {worst:+.2%}.")
    return met < len(errors)


if __name__ == "__main__":
    sys.exit(main())
