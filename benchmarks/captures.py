"""Captures to read: a saturated link of ours, and Ethernet frames for the peers."""

import json
import sys
from collections.abc import Iterator
from dataclasses import replace
from functools import cache
from itertools import count, cycle, islice
from pathlib import Path
from random import Random

from processes import UALINK, cost_of
from scapy.layers.inet import IP, UDP
from scapy.layers.l2 import Ether
from scapy.utils import wrpcap

from ualink.pcap import CaptureWriter
from ualink.pcap.records import Layer, Record, Tap
from ualink.protocol.dl import DlFlit, Header, Op, WireOrder
from ualink.protocol.dl.headers import EXPLICIT_PERIOD, LAST_SEQ, after
from ualink.protocol.phy import lane_mode
from ualink.protocol.station import AcceleratorStation, Link, StationConfig, Switch, Timeline
from ualink.protocol.station.port import LinkEvent
from ualink.protocol.switch import Route, SwitchPort
from ualink.protocol.upli import Request

DL_FLITS, PACKETS, SCAPY_PACKETS = 20_000, 100_000, 10_000
FLIT_TIME_PS = 6400
ORDER = WireOrder()

_FIELDS = [
    word for name in ("ip.src", "ip.dst", "udp.srcport", "udp.length") for word in ("-e", name)
]
_SCAPY_READER = """
import sys, time
from scapy.all import PcapReader
started = time.process_time()
count = sum(1 for packet in PcapReader(sys.argv[1]) if packet["UDP"].sport)
print(count / (time.process_time() - started))
"""


@cache
def burst() -> list[tuple[int, DlFlit]]:
    """Both directions of saturating writes and reads, until every tag and credit is back."""
    config = StationConfig(replace(lane_mode("800G-R4"), marker_period=1024))
    stations, switch = [AcceleratorStation(id_, config) for id_ in (0, 1)], Switch([config] * 2)
    links = [Link(stations[n].ports[0], switch.stations[n].ports[0]) for n in (0, 1)]
    for table in switch.crossbar.tables:
        table[0], table[1] = Route(SwitchPort(0)), Route(SwitchPort(1))
    timeline = Timeline(links, [switch.step, *[station.step for station in stations]])
    timeline.run_until(lambda: all(link.is_up for link in links))
    timeline.run_for(1_000_000)
    flits, random = [], Random(1)

    def observe(event: LinkEvent) -> None:
        if isinstance(event.content, bytes):
            flits.append((int(event.kind == "received"), ORDER.decode(event.content)))

    links[0].ports[0].observer = observe
    for addr in range(0, 1000 * 256, 256):
        for station in stations:
            station.issue(Request.write_full(addr, random.randbytes(256), dst=1 - station.id))
            station.issue(Request.read(addr, 256, dst=1 - station.id))
    timeline.run_until(lambda: not any(station.unfinished for station in stations))
    timeline.run_for(100_000)
    return flits


def endless(flits: list[tuple[int, DlFlit]]) -> Iterator[Record]:
    """The same payloads again and again, under fresh headers."""
    tap, seqs, turns = Tap(Layer.DL, "link"), [LAST_SEQ] * 2, (count(), count())
    for way, flit in cycle(flits):
        is_payload, turn = flit.header.payload, next(turns[way])
        seq = seqs[way] = after(seqs[way], is_payload)
        header = Header(Op.ACK, is_payload, seq & 7, seqs[1 - way])
        if not turn % EXPLICIT_PERIOD:
            header = Header(Op.ORIGINAL, is_payload, seq)
        yield Record(tap, ORDER.encode(flit._replace(header=header)), way, 0, turn * FLIT_TIME_PS)


def write_link(path: Path, dl_flits: int) -> None:
    with CaptureWriter(path) as writer:
        writer.write_all(islice(endless(burst()), dl_flits))


def ours(folder: Path) -> dict[str, float]:
    """The whole command, which prints a line for each Request and Response."""
    capture, summary = folder / "link.pcapng", folder / "summary.json"
    if not capture.exists():
        write_link(capture, DL_FLITS)
        cost_of(UALINK, "decode", capture, "--summary", "--json", output=summary)
    health = json.loads(summary.read_bytes())
    if health["first_anomaly"]:
        raise SystemExit(f"The capture is not healthy: {health['first_anomaly']}")
    tl_flits = sum(health["taps"][0][way]["tl_flits"] for way in "ab")
    return {"TL flits": tl_flits / cost_of(UALINK, "decode", capture).seconds}


def peers(folder: Path) -> dict[str, float]:
    """tshark's start counts, as ours does. Scapy's does not, since its capture is shorter."""
    long, short, rate = folder / "long.pcap", folder / "short.pcap", folder / "rate"
    if not long.exists():
        ether = Ether(src="02:00:00:00:00:01", dst="02:00:00:00:00:02")
        head = ether / IP(src="192.0.2.1", dst="192.0.2.2")
        frames = [bytes(head / UDP(sport=40_000 + n, dport=9) / bytes(64)) for n in range(100)]
        for path, packets in (long, PACKETS), (short, SCAPY_PACKETS):
            wrpcap(str(path), frames * (packets // len(frames)), linktype=1)  # type: ignore[arg-type]
    cost_of(sys.executable, "-c", _SCAPY_READER, short, output=rate)
    seconds = cost_of("tshark", "-n", "-r", long, "-T", "fields", *_FIELDS).seconds
    return {"tshark": PACKETS / seconds, "scapy": float(rate.read_bytes())}
