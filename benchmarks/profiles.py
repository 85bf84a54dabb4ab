"""Where the time goes, in the soaks, the bit-exact pod and the decoder."""

import argparse
import io
from collections import Counter
from collections.abc import Callable, Mapping
from contextlib import redirect_stdout
from pathlib import Path
from tempfile import TemporaryDirectory

import captures
import pods
import simulated
from sampling import sampled

from ualink.cli.main import main as ualink


def _pod(_: Path) -> Mapping[str, float]:
    with sampled() as samples:
        pods.bit_exact(rounds=16)
    return samples


def _decode(folder: Path) -> Mapping[str, float]:
    captures.write_link(capture := folder / "link.pcapng", captures.DL_FLITS // 2)
    with sampled() as samples, redirect_stdout(io.StringIO()):
        ualink(["decode", str(capture)])
    return samples


_WORK: dict[str, Callable[[Path], Mapping[str, float]]] = {
    "completer": lambda folder: simulated.profile(folder, "completer"),
    "station": lambda folder: simulated.profile(folder, "station"),
    "pod": _pod,
    "decode": _decode,
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("work", choices=_WORK)
    parser.add_argument("--depth", type=int, default=3, help="how much of a dotted name (3)")
    parser.add_argument("--least", type=float, default=2, help="the least share shown, in %% (2)")
    arguments = parser.parse_args()
    with TemporaryDirectory() as folder:
        samples = _WORK[arguments.work](Path(folder))
    shares: Counter[str] = Counter()
    for function, count in samples.items():
        shares[".".join(function.split(".")[: arguments.depth])] += int(count)
    for name, count in shares.most_common():
        if (share := 100 * count / shares.total()) >= arguments.least:
            print(f"{share:4.1f}%  {name}")


if __name__ == "__main__":
    main()
