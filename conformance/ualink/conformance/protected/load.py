"""Mixed traffic that keeps every path full while the keys roll."""

from collections.abc import Iterator
from dataclasses import replace

from ualink.conformance.protected.ends import Arrival, Path, ProtectedEnds
from ualink.conformance.protected.fabrics import AnyBench, Fabric
from ualink.conformance.upli.traffic import RequestGenerator
from ualink.protocol.security.terms import Stream, stream_of
from ualink.protocol.upli import DEFAULT_ATOMICS, Request
from ualink.protocol.upli.encodings import ADDRESS_BITS, MEMORY_COMMANDS, REGION_BYTES

DERIVED_THRESHOLD, MASTER_THRESHOLD = 4, 5
"""A swap is then due after about twenty transactions."""
_OPEN = 16
"""Requests at once, on each path."""
_LEAST, _MOST = 24, 400
"""Requests in all, on each path."""


async def under_load(fabric: Fabric[AnyBench], ends: ProtectedEnds) -> list[str]:
    """It goes on until it has brought about all that it is for."""
    bench = fabric.bench
    random, limits, device = bench.random, ends.limits, ends.device
    commands = "atomic", "nop", "vendor"
    generator = RequestGenerator(random, commands, DEFAULT_ATOMICS, limits.request_beats)
    regions = [random.getrandbits(ADDRESS_BITS) & -REGION_BYTES for _ in range(3)]
    device.error_chance, device.poison_chance = 0.1, 0.1 * limits.poison
    device.vendor_variety = limits.response_beats == 4
    ends.single_beat_chance, ends.longest_delay = 0.4, 12

    def request() -> Request:
        made = generator.request(random.choice(regions))
        if made.cmd in MEMORY_COMMANDS:
            made.asi, made.metadata = random.getrandbits(2), random.getrandbits(8)
        beats = [b._replace(poisoned=random.random() < device.poison_chance) for b in made.data]
        return replace(made, vc=random.choice(limits.vcs), data=beats)

    def has_room(path: Path) -> bool:
        return len(ends.open[path]) < _OPEN

    def fill() -> None:
        for path in ends.paths:
            while has_room(path):
                ends.issue(path, request())

    fill()
    await _jam_responses(fabric, ends)
    goals, judged = {*_goals(ends)}, 0
    while not ends.has_stopped:
        goals -= {shown for arrival in ends.arrivals[judged:] for shown in _shown_by(arrival)}
        judged = len(ends.arrivals)
        issued = min(ends.completed[path] + len(ends.open[path]) for path in ends.paths)
        if issued >= (_MOST if goals else _LEAST):
            break
        fill()
        await bench.until(lambda: ends.has_stopped or any(map(has_room, ends.paths)))
    return sorted(goals)


async def _jam_responses(fabric: Fabric[AnyBench], ends: ProtectedEnds) -> None:
    """Requests queue in the design by themselves. Their Responses would come too thinly."""
    ends.paused = True
    await fabric.bench.until(lambda: not ends.awaits_requests)
    fabric.withhold_credits(True)
    ends.paused = False
    await fabric.bench.quiet(2 * ends.longest_delay)
    fabric.withhold_credits(False)


def _goals(ends: ProtectedEnds) -> Iterator[str]:
    limits = ends.limits
    for stream in Stream:
        yield f"a {stream.label} in a later epoch"
        yield f"a {stream.label} under a new master key"
        yield from (f"a {stream.label} on VC {vc}" for vc in limits.vcs)
        if limits.poison and stream is not Stream.WRITE_RESPONSES:
            yield f"a {stream.label} with poison"
    yield "a Response in single-beat mode"
    if limits.response_beats > 1:
        yield "a Response in multi-beat mode"
    if any(src.port != dst.port for src, dst in ends.paths):
        yield "a change of PortID"


def _shown_by(arrival: Arrival) -> Iterator[str]:
    sent = arrival.sent
    stream = f"a {stream_of(sent).label}"
    yield f"{stream} on VC {sent.vc}"
    if arrival.epoch:
        yield f"{stream} in a later epoch"
    if arrival.has_new_master:
        yield f"{stream} under a new master key"
    if sent.poisoned:
        yield f"{stream} with poison"
    if arrival.port != sent.port:
        yield "a change of PortID"
    if not isinstance(sent, Request) and (len(sent.data) > 1 or not sent.last):
        yield f"a Response in {'multi' if sent.last else 'single'}-beat mode"
