"""What ten times as much costs, in CPU time and in peak memory."""

import sys
from collections.abc import Callable
from pathlib import Path
from tempfile import TemporaryDirectory

import captures
from processes import UALINK, Cost, cost_of

_POD = """
import random
from ualink.emulation import Emulation, Links, Pod

async def program(acc):
    data = random.randbytes({size})
    await acc.write(neighbour := acc.peers[acc.rank - 1], 0, data)
    assert await acc.read(neighbour, 0, len(data)) == data

Emulation({pod}).run(program)
"""


def _transactions(count: int, folder: Path) -> Cost:
    options = "--transactions", str(count), "-j", "1", "--out", folder / "out"
    return cost_of(UALINK, "soak", "completer", *options)


def _ports(count: int, _: Path) -> Cost:
    """Half are on each of two accelerators, and each carries 256 KiB each way."""
    pod = f"Pod(accelerators=2, stations={count // 2}), Links()"
    return cost_of(sys.executable, "-c", _POD.format(pod=pod, size=count // 2 << 18))


def _accelerators(count: int, folder: Path) -> Cost:
    """Each writes 1 MiB to its neighbour, and reads it back."""
    (file := folder / "pod.toml").write_text(
        f"format = 1\naccelerators = {count}\nbifurcation = 'x1'\n", "utf-8"
    )
    return cost_of(sys.executable, "-c", _POD.format(pod=repr(str(file)), size=1 << 20))


def _capture(flits: int, folder: Path) -> Cost:
    captures.write_link(path := folder / "link.pcapng", flits)
    return cost_of(UALINK, "decode", path)


_GROWING: dict[str, tuple[int, Callable[[int, Path], Cost]]] = {
    "transactions in a soak of completer": (10_000, _transactions),
    "ports in a bit-exact pod": (2, _ports),
    "accelerators in a timed pod": (100, _accelerators),
    "DL flits to decode": (5000, _capture),
}


def main() -> None:
    with TemporaryDirectory() as folder:
        _transactions(1, Path(folder))  # So that the build is not counted.
    print(f"{'':<46} {'CPU-seconds':>15} {'MB':>13}")
    for name, (size, measure) in _GROWING.items():
        with TemporaryDirectory() as folder:
            small, large = (measure(each, Path(folder)) for each in (size, 10 * size))
        seconds = f"{small.seconds:.1f} to {large.seconds:.1f}"
        megabytes = f"{small.megabytes:.0f} to {large.megabytes:.0f}"
        print(f"{f'{size:,} {name}':<46} {seconds:>15} {megabytes:>13}", flush=True)


if __name__ == "__main__":
    main()
