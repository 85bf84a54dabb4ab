"""Legal plaintext, chosen with the keystream in hand so that its ciphertext misleads."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from itertools import product

from ualink.conformance.protected.ends import Path, ProtectedEnds
from ualink.conformance.protected.fabrics import AnyBench, Fabric
from ualink.protocol.security.terms import Stream, stream_of
from ualink.protocol.tl.config import REGION_LSB
from ualink.protocol.tl.models.cache import is_compressible
from ualink.protocol.upli import Request
from ualink.protocol.upli.encodings import ADDRESS_BITS, BEAT_BYTES, REGION_BYTES, TAG_BITS, WRITE

_FITS = "ciphertext that may be compressed"
_MORE_BEATS = "an aligned Write with more beats than ReqLen names"
_CROSSES = "an aligned Request that seems to cross 256 bytes"
_WRAPS = "a Write whose enables wrap around the 256-byte block"
_STRAY_ENABLES = "enables outside the range of ReqAddr and ReqLen"
_ALIKE = 4
"""Transactions in a row with one encrypted tag."""
_ATTEMPTS = 64


async def in_disguise(fabric: Fabric[AnyBench], ends: ProtectedEnds) -> list[str]:
    """The master key must not expire meanwhile."""
    bench = fabric.bench
    region = bench.random.getrandbits(ADDRESS_BITS - REGION_LSB) << REGION_LSB
    # An unaligned Write of whole beats' length takes two beats at least.
    looks = [_FITS, _CROSSES, *[_MORE_BEATS, _WRAPS] * (ends.limits.request_beats > 1)]
    paths = [ends.paths[0], Path(*ends.paths[0][::-1])]
    for path in paths:
        for stream in Stream:
            _collide_tags(bench, ends, path, stream, region)
        # The first of these leaves the region in every cache on the way.
        for look in looks * 4:
            _disguise_address(bench, ends, path, look, region)
    await bench.until(lambda: not ends.is_busy)
    goals = *looks, _STRAY_ENABLES, *map(_collision, Stream)
    shown = [{*_shown_from(path.src.id, ends)} for path in paths]
    return [goal for goal in goals if not all(goal in each for each in shown)]


def _collide_tags(
    bench: AnyBench, ends: ProtectedEnds, path: Path, stream: Stream, region: int
) -> None:
    """Call it for each stream in turn, on a path that has carried nothing else."""
    random, limits = bench.random, ends.limits
    keyed = path if stream is Stream.REQUESTS else Path(path.dst, path.src)
    # The Requests that collide are Writes, whose Responses come first on their stream.
    first = _ALIKE * (stream is Stream.WRITE_RESPONSES)
    masks = [ends.keystream(keyed, stream, first + n).tag for n in range(_ALIKE)]
    tags = random.sample(range(1 << TAG_BITS), 1 << TAG_BITS)
    tag = next(tag for tag in tags if all(ends.is_free(path, tag ^ mask) for mask in masks))
    for mask in masks:
        if stream is Stream.READ_RESPONSES:
            request = Request.read(region, min(2, limits.response_beats) * BEAT_BYTES)
        else:
            request = Request.write(region, random.randbytes(8))
        ends.issue(path, replace(request, tag=tag ^ mask, vc=limits.vcs[0]))


def _disguise_address(
    bench: AnyBench, ends: ProtectedEnds, path: Path, look: str, region: int
) -> None:
    """Where the keystream allows no such look, another Request uses that keystream up."""
    random, limits = bench.random, ends.limits
    for _ in range(_ATTEMPTS):
        mask, candidates = ends.keystream(path, Stream.REQUESTS).addr % REGION_BYTES, []
        for seen_at, beats in product(range(0, REGION_BYTES, BEAT_BYTES), range(1, 5)):
            start, size = seen_at ^ mask, beats * BEAT_BYTES
            if start + size <= REGION_BYTES:
                write = Request.write(region + start, random.randbytes(size))
                candidates += [Request.read(region + start, size), write]
        fitting = [
            each
            for each in candidates
            if len(each.data) <= limits.request_beats
            and look in _looks_of(replace(each, addr=each.addr ^ mask))
        ]
        request = random.choice(fitting or [Request.read(region, 4)])
        ends.issue(path, replace(request, vc=random.choice(limits.vcs)))
        if fitting:
            return


def _looks_of(sealed: Request) -> Iterator[str]:
    start = sealed.addr % REGION_BYTES
    if is_compressible(sealed):
        yield _FITS
    elif not start % BEAT_BYTES and not sealed.size % BEAT_BYTES:
        if start + sealed.size <= REGION_BYTES:
            yield from [_MORE_BEATS] * (len(sealed.data) > sealed.blocks)
        elif len(sealed.data) in (0, sealed.blocks):
            yield _CROSSES
    if start // BEAT_BYTES + len(sealed.data) > REGION_BYTES // BEAT_BYTES:
        yield _WRAPS
    lanes = zip(sealed.data, sealed.lanes_in_range(), strict=False)
    if sealed.cmd == WRITE and any(beat.enables & ~in_range for beat, in_range in lanes):
        yield _STRAY_ENABLES


def _collision(stream: Stream) -> str:
    return f"a {stream.label} with {_ALIKE} equal tags"


def _shown_from(src: int, ends: ProtectedEnds) -> Iterator[str]:
    sent = [arrival.sent for arrival in ends.arrivals if arrival.sent.src == src]
    for request in (each for each in sent if isinstance(each, Request)):
        yield from _looks_of(request)
    tags = Counter((stream_of(each), each.tag) for each in sent)
    yield from (_collision(stream) for (stream, _), times in tags.items() if times >= _ALIKE)
