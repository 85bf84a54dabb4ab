"""The data that one member sends for an all-reduce, counted in the flits on its link."""

from argparse import ArgumentParser
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from ualink.emulation import Emulation, Links, Pod, Reduction
from ualink.pcap import CaptureWriter, Decoder, TransferSeen, read_capture


def measure(members: int, size: int, algorithm: str) -> tuple[float, float]:
    """Its 64-byte beats of data, signals too, over the array's size; and the time in µs."""
    emulation = Emulation(Pod(members, reduction=Reduction()), Links())
    ones = np.ones(size // 4, np.float32)
    with TemporaryDirectory() as folder:
        with CaptureWriter(path := Path(folder, "link.pcapng")) as capture:
            capture.watch(emulation.link(0), engine_id=emulation.engine_id)
            emulation.run({1: lambda acc: acc.read(1, 0, 4)})  # The links come up.
            start = emulation.time_ps
            sums = emulation.run(lambda acc: acc.all_reduce(ones, algorithm=algorithm))
        assert all((each == members).all() for each in sums.values())
        sent = [each for each in Decoder().decode(read_capture(path)) if each.way == 0]
    beats = sum(len(each.transfer.data) for each in sent if isinstance(each, TransferSeen))
    return 64 * beats / size, (emulation.time_ps - start) / 1e6


if __name__ == "__main__":
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("--members", type=int, default=8)
    parser.add_argument("--kib", type=int, default=64, help="the size S of each member's array")
    members, kib = vars(parser.parse_args()).values()
    theory = {"ring": 2 * (members - 1) / members, "in-switch": 1 + 1 / members}
    for algorithm, expected in theory.items():
        share, microseconds = measure(members, 1024 * kib, algorithm)
        print(f"{algorithm:<10} {share:.4f} S, against {expected:.4f} S, in {microseconds:.2f} µs")
