"""Each kind of work beside its peer, in the same run. Rates are for each CPU-second."""

import argparse
import json
import sys
from collections.abc import Callable
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory
from typing import NamedTuple

import captures
import pods
import simulated
from processes import UALINK, cost_of
from simulated import Rates, tell

REPEATS = 5


class Row(NamedTuple):
    name: str
    ours: tuple[str, str]
    """A side, and one of its rates."""
    peer: tuple[str, str]
    target: float


def _starts(*command: str) -> float:
    return 1 / cost_of(*command).seconds


_SIDES: dict[str, Callable[[Path], Rates]] = {
    "pyuvm": lambda folder: simulated.completer(folder, soaking=False),
    "soak": lambda folder: simulated.completer(folder, soaking=True),
    "axi": lambda folder: simulated.peer(folder, "axi_peer"),
    "station": simulated.station,
    "pods": lambda _: {"timed": pods.timed(), "bit-exact": pods.bit_exact()},
    "pcie": lambda folder: simulated.peer(folder, "pcie_peer"),
    "decode": captures.ours,
    "readers": captures.peers,
    "starts": lambda _: {
        "help": _starts(UALINK, "--help"),
        "rules": _starts(UALINK, "rules"),
        "scapy": _starts(sys.executable, "-c", "import scapy.all"),
    },
}
_AXI, _PCIE, _IMPORT = "cocotbext-axi", "cocotbext-pcie", "import scapy.all"
_DECODED = "decode", "TL flits"
_ROWS = (
    Row(f"pyuvm on completer, 64 B: {_AXI}", ("pyuvm", "64"), ("axi", "64"), 2),
    Row(f"pyuvm on completer, 256 B: {_AXI}", ("pyuvm", "256"), ("axi", "256"), 2),
    Row(f"soak on completer, 64 B: {_AXI}", ("soak", "64"), ("axi", "64"), 10),
    Row(f"soak on completer, 256 B: {_AXI}", ("soak", "256"), ("axi", "256"), 10),
    Row("soak on station, cycles: a C++ loop", ("station", "soak"), ("station", "bare"), 0.2),
    Row(f"timed pod, 64 B: {_PCIE}", ("pods", "timed"), ("pcie", "64"), 30),
    Row(f"bit-exact pod, 64 B: {_PCIE}", ("pods", "bit-exact"), ("pcie", "64"), 3),
    Row("decode, TL flits: packets of tshark", _DECODED, ("readers", "tshark"), 5),
    Row("decode, TL flits: packets of Scapy", _DECODED, ("readers", "scapy"), 20),
    Row(f"ualink --help, starts: {_IMPORT}", ("starts", "help"), ("starts", "scapy"), 3),
    Row(f"ualink rules, starts: {_IMPORT}", ("starts", "rules"), ("starts", "scapy"), 3),
)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--json", action="store_true", help="print a JSON list")
    parser.add_argument("-k", default="", metavar="TEXT", help="only rows with this in the name")
    parser.add_argument("--repeats", type=int, default=REPEATS, help=f"for the median ({REPEATS})")
    arguments = parser.parse_args()
    if not (rows := [row for row in _ROWS if arguments.k in row.name]) or arguments.repeats < 1:
        parser.error("there is nothing to measure")
    runs: dict[str, list[Rates]] = {side: [] for row in rows for side, _ in (row.ours, row.peer)}
    with TemporaryDirectory() as scratch:
        for turn in range(arguments.repeats):
            tell(f"Round {turn + 1} of {arguments.repeats}")
            for side, results in runs.items():
                (folder := Path(scratch, side)).mkdir(exist_ok=True)
                results.append(_SIDES[side](folder))
    records = []
    for row in rows:
        ours, peer = (median(r[rate] for r in runs[side]) for side, rate in (row.ours, row.peer))
        rates = {"ours": round(ours, 1), "peer": round(peer, 1), "ratio": round(ours / peer, 3)}
        records.append({"name": row.name, **rates, "target": row.target})
    line = "{name:<45} {ours:>10,.1f} {peer:>10,.1f} {ratio:>7.2f} {target:>7}"
    heading = f"{'work: peer':<45} {'ours':>10} {'peer':>10} {'ratio':>7} {'target':>7}"
    table = "\n".join([heading, *[line.format(**record) for record in records]])
    print(json.dumps(records, indent=1) if arguments.json else table)


if __name__ == "__main__":
    main()
