"""Steps that the cases share. Most are about traffic from block A to block B."""

from collections.abc import Callable, Sequence
from itertools import takewhile

from ualink.binding import Role
from ualink.conformance.security.bench import NAMES, A, B, SecurityBench
from ualink.conformance.security.fabric import Path
from ualink.protocol.security.checks.fields import plain_fields
from ualink.protocol.security.terms import Stream, rolled_by
from ualink.protocol.tl.transfers import Transfer
from ualink.protocol.upli import Request
from ualink.protocol.upli.encodings import BEAT_BYTES, REGION_BYTES

SECURITY = [Role.SECURITY]
REQUESTS, READS, WRITES = Stream
PAST_CHANCE = 4
"""Without integrity, a wrong key may get one 11-bit tag right, but not so many in a row."""

Maker = Callable[[SecurityBench], Request]


def write(bench: SecurityBench, size: int = BEAT_BYTES) -> Request:
    return Request.write(bench.region(), bench.random.randbytes(size))


def read(bench: SecurityBench, size: int = BEAT_BYTES) -> Request:
    return Request.read(bench.region(), size)


def long_write(bench: SecurityBench) -> Request:
    return write(bench, REGION_BYTES)


def named(path: Path) -> str:
    return f"the {path[2].label} from {NAMES[path[0]]} to {NAMES[path[1]]}"


async def stock_up(bench: SecurityBench, path: Path, count: int, make: Maker | None = None) -> None:
    """Leave so many Responses ready for this stream, so that it can be worked alone."""
    src, dst, stream = path
    if stream is REQUESTS or (lacking := count - len(bench.stock[path])) <= 0:
        return
    bench.holds_responses.add(src)
    for _ in range(lacking):
        bench.request(dst, src, (make or (read if stream is READS else write))(bench))
    await bench.until(lambda: len(bench.stock[path]) >= count)
    bench.holds_responses.remove(src)


async def stock_up_all(bench: SecurityBench, count: int, src: int = A, dst: int = B) -> None:
    for stream in Stream:
        await stock_up(bench, (src, dst, stream), count)


async def offer(
    bench: SecurityBench, path: Path, count: int, make: Maker | None = None
) -> list[Transfer]:
    """`make` gives each Request, or the Request that each Response answers."""
    await stock_up(bench, path, count, make)
    if path[2] is REQUESTS:
        return [bench.request(*path[:2], (make or write)(bench)) for _ in range(count)]
    return [bench.respond(path) for _ in range(count)]


async def carry(
    bench: SecurityBench, path: Path, count: int = 1, make: Maker | None = None
) -> None:
    """These must all arrive. The scoreboard judges them."""
    await stock_up(bench, path, count, make)
    released = bench.released[path[1:]]
    due = len(released) + count
    await offer(bench, path, count, make)
    await bench.until(lambda: len(released) >= due)


async def carry_each_stream(bench: SecurityBench, count: int, src: int = A, dst: int = B) -> None:
    for stream in Stream:
        await carry(bench, (src, dst, stream), count)


async def intact(bench: SecurityBench, path: Path, count: int, make: Maker | None = None) -> int:
    """Offer so many. Returns how many come out as they went in, before one does not."""
    await stock_up(bench, path, count, make)
    released = bench.released[path[1:]]
    before = len(released)
    offered = await offer(bench, path, count, make)
    await bench.within(lambda: len(released) >= before + count, bench.patience)
    pairs = zip(offered, released[before:], strict=False)
    return len([*takewhile(lambda pair: plain_fields(pair[0]) == plain_fields(pair[1]), pairs)])


def ordinary(transfers: Sequence[Transfer]) -> list[Transfer]:
    return [each for each in transfers if rolled_by(each) is None]


async def leaks(bench: SecurityBench, direction: str) -> list[Path]:
    """The streams on which A still sends to B, or B lets out what A sends. Stock up first."""

    def so_far(path: Path) -> int:
        return len(ordinary(bench.sent[path])) if direction == "tx" else bench.plaintext_beats(B)

    leaking = []
    for path in [(A, B, stream) for stream in Stream]:
        before = so_far(path)
        await offer(bench, path, 1)
        await bench.quiet(bench.patience)
        leaking += [path] * (so_far(path) > before)
    return leaking


async def expect_stop(bench: SecurityBench, rule: str, direction: str, cause: str) -> None:
    leaking = await leaks(bench, direction)
    who = "sent by A" if direction == "tx" else "let out by B"
    actual = f"traffic went on, on {' and '.join(map(named, leaking))}"
    bench.expect(rule, not leaking, f"nothing more from A to B {who} after {cause}", actual)


async def expect_report(
    bench: SecurityBench, rule: str, kind: str, direction: str, cycles: int | None = None
) -> None:
    block, peer = (A, B) if direction == "tx" else (B, A)
    is_reported = await bench.reports(block, kind, peer, cycles)
    others = [f'"{k}" for ID {of}' for at, k, of in sorted(bench.software.events) if at == block]
    expected = f'the event "{kind}" for ID {bench.ids[peer]} from {NAMES[block]}'
    bench.expect(rule, is_reported, expected, ", ".join(others) or "no event")


async def control(bench: SecurityBench) -> None:
    """Show that each stream works undisturbed, and learn how long the design may take.

    That allows for a whole round trip, and for deriving three keys on the way.
    """
    await bench.start(set_up=False)
    software, clocking = bench.software, bench.clocking
    await software.set_mode(bench.mode)
    await software.load_keys()
    began = clocking.cycle
    await software.derive()
    one_derivation = (clocking.cycle - began) // 4
    await software.enable()
    began = clocking.cycle
    bench.request(A, B, long_write(bench))
    await bench.drain()
    bench.patience = max(clocking.cycle - began + one_derivation, bench.facts.latency)
    await carry_each_stream(bench, 2)
