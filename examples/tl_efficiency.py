"""Two TL models pack saturated 256-byte traffic at each other. How much of the link is data?

An argument gives the cycles to run. With the default, the window's ends blur the last digit.
"""

import argparse
from collections import deque
from itertools import count, cycle

from ualink.protocol.findings import Ledger
from ualink.protocol.tl import Device, Flit, Half, StreamConfig
from ualink.protocol.tl.checks import LinkChecker
from ualink.protocol.tl.models import LinkEnd, Packing
from ualink.protocol.upli import Payload, Request, Response

OPEN_AT_ONCE, LATENCY, WARM_UP = 48, 6, 400
PATTERNS = {"WriteFulls": "w", "Reads": "r", "half and half": "wr", "three to two": "wrwwr"}


def data_share(pattern: str, auth: bool, packing: Packing, cycles: int = 2000) -> float:
    """In the slower direction, from one flit with nothing owed to another. Idle cycles count."""
    ends = {device: LinkEnd(StreamConfig(device, auth), packing=packing) for device in Device}
    checker = LinkChecker(StreamConfig(auth=auth), dict.fromkeys(Device, ledger := Ledger()))
    wires = {device: deque[Flit | None]([None] * LATENCY) for device in Device}
    work = {device: zip(count(), cycle(pattern)) for device in Device}
    data = dict.fromkeys(Device, 0)
    marks: dict[Device, list[tuple[int, int]]] = {device: [] for device in Device}

    def issue(device: Device) -> None:
        number, kind = next(work[device])
        tag = number % 2048
        read = Request.read(256 * tag, 256, tag=tag)
        write = Request.write_full(256 * tag, bytes(256), tag=tag)
        ends[device].submit(read if kind == "r" else write)

    for device in [*Device] * OPEN_AT_ONCE:
        issue(device)
    for now in range(cycles):
        for device, end in ends.items():
            wires[device].append(flit := end.transmit())
            if flit:
                found = checker.observe(device, flit)
                marks[device] += [(now, data[device])] * (now > WARM_UP and not found.owed_before)
                data[device] += found.halves.count(Half.DATA)
            if arriving := wires[device.peer].popleft():
                end.receive(arriving)
            while request := end.take_request():
                end.submit(Response.to(request, data=[] if request.data else [Payload(0)] * 4))
            while end.take_response():
                issue(device)
    assert not ledger.violations
    return min((m[-1][1] - m[0][1]) / (2 * (m[-1][0] - m[0][0])) for m in marks.values())


if __name__ == "__main__":
    modes = {
        "uncompressed": (False, Packing(compress_requests=0, compress_responses=0)),
        "compressed": (False, Packing()),
        "with tags": (True, Packing()),
        "both": (True, Packing(compress_with_auth=True)),
    }
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cycles", type=int, nargs="?", default=2000)
    if (cycles := parser.parse_args().cycles) < 2 * WARM_UP:
        parser.error(f"it needs at least {2 * WARM_UP} cycles")
    print(" " * 14, *[f"{mode:>13}" for mode in modes])
    for name, pattern in PATTERNS.items():
        shares = [data_share(pattern, *mode, cycles) for mode in modes.values()]
        print(f"{name:14}", *[f"{share:13.2%}" for share in shares])
