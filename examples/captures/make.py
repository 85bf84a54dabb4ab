"""Makes the sample captures: `python make.py [FOLDER]`.

Each is the link between accelerator 0 and a Switch, while 0 writes to accelerator 1 and reads back.
The protected one has a key file beside it.
"""

import sys
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

from ualink.pcap import CaptureWriter, write_keys
from ualink.protocol.phy import Indication, lane_mode
from ualink.protocol.security import Security, Tenant
from ualink.protocol.station import AcceleratorStation, Link, StationConfig, Switch, Timeline
from ualink.protocol.switch import Route, SwitchPort
from ualink.protocol.tl.models import Grant
from ualink.protocol.upli import Payload, Request

BASE = 0x4000_0000


def damage_once(text: bytes) -> Callable[[bytes | Indication], bytes | Indication]:
    """Flips one bit of the first flit that holds this text."""
    is_done = False

    def tamper(flit: bytes | Indication) -> bytes | Indication:
        nonlocal is_done
        if is_done or not isinstance(flit, bytes) or text not in flit:
            return flit
        is_done = True
        return bytes([flit[0] ^ 1]) + flit[1:]

    return tamper


def record(story: str, path: Path) -> None:
    quick_to_lock = replace(lane_mode("800G-R4"), marker_period=64)
    # The thresholds are tiny, so that a stream key expires and a master key is swapped.
    security = Security(derived_threshold=8, master_threshold=2) if story == "protected" else None
    config = StationConfig(quick_to_lock, grant=Grant.alike(16, 32), security=security)
    stations, switch = [AcceleratorStation(id_, config) for id_ in (0, 1)], Switch([config] * 2)
    links = [Link(stations[n].ports[0], switch.stations[n].ports[0], seed=n) for n in (0, 1)]
    for table in switch.crossbar.tables:
        table[0], table[1] = Route(SwitchPort(0)), Route(SwitchPort(1))
    steps: list[Callable[[int], None]] = [switch.step, *[station.step for station in stations]]
    if security:
        tenant = Tenant([station.security_blocks[0] for station in stations], security)
        steps.append(lambda now: tenant.step())
    timeline = Timeline(links, steps)

    with CaptureWriter(path) as capture:
        capture.watch(links[0], "link0")
        timeline.run_until(lambda: all(link.is_up for link in links))
        for block in range(12):
            write = Request.write_full(BASE + 256 * block, b"block %2d" % block * 32, dst=1)
            if story == "poison" and block == 5:
                write.data[2] = Payload(0, poisoned=True)
            stations[0].issue(write)
        if story == "credit-stall":
            # The Switch's crossbar hangs, so its TL keeps the buffers that it has filled.
            Timeline(links, [station.step for station in stations]).run_for(1_200_000)
            return
        timeline.run_until(lambda: not stations[0].unfinished)
        if story == "replay":
            links[0].ports[0].tamper = damage_once(b"block  3")
        for block in range(12):
            stations[0].issue(Request.read(BASE + 256 * block, 256, dst=1))
        timeline.run_until(lambda: not stations[0].unfinished)
        timeline.run_for(500_000 if security else 100_000)
    if security:
        masters = {pair: tenant.masters[pair] for pair in ((0, 1), (1, 0))}
        write_keys(path.with_name("protected.keys.toml"), masters, security)


if __name__ == "__main__":
    folder = Path(sys.argv[1]) if sys.argv[1:] else Path(__file__).parent
    for story in "healthy", "replay", "credit-stall", "poison", "protected":
        record(story, folder / f"{story}.pcapng.gz")
