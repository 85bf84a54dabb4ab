"""What an untrusted fabric might do. With integrity, none of it may yield any plaintext."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple

from ualink.conformance.case import case
from ualink.conformance.security.bench import A, B, SecurityBench
from ualink.conformance.security.cases.traffic import poisoned
from ualink.conformance.security.fabric import Meddler
from ualink.conformance.security.scenes import (
    READS,
    REQUESTS,
    SECURITY,
    WRITES,
    Maker,
    carry,
    control,
    expect_report,
    expect_stop,
    long_write,
    named,
    offer,
    read,
    stock_up,
    stock_up_all,
)
from ualink.protocol.security.terms import Stream
from ualink.protocol.tl.transfers import Transfer
from ualink.protocol.upli import Request
from ualink.protocol.upli.encodings import ADDRESS_BITS, ID_BITS, REGION_BYTES, TAG_BITS

_NO_INTEGRITY = "the design has encryption alone"


class _Attack(NamedTuple):
    what: str
    stream: Stream
    change: Callable[[Any], Transfer]
    make: Maker | None = None
    names_its_source: bool = True
    """With another ID in it, a block may drop it as a stranger's, or blame another peer."""


def _long_read(bench: SecurityBench) -> Request:
    return read(bench, REGION_BYTES)


def _write_full(bench: SecurityBench) -> Request:
    return Request.write_full(bench.region(), bench.random.randbytes(REGION_BYTES))


def _in_place(change: Callable[[Transfer], Transfer]) -> Meddler:
    return lambda sealed: [change(sealed)]


async def _begin(bench: SecurityBench) -> None:
    await bench.require(bench.facts.integrity, _NO_INTEGRITY)
    await control(bench)


async def _expect_refusal(
    bench: SecurityBench,
    rule: str,
    what: str,
    stream: Stream,
    meddler: Meddler,
    *,
    make: Maker | None = None,
    count: int = 1,
    names_its_source: bool = True,
) -> None:
    """Offer so many to a meddler. B must let out nothing of what it is given in their place."""
    path = A, B, stream
    await stock_up(bench, path, count, make)
    bench.disturb()
    bench.fabric.meddlers[path] = meddler
    sent, beats = len(bench.sent[path]), bench.plaintext_beats(B)
    await offer(bench, path, count, make)
    await bench.until(lambda: len(bench.sent[path]) >= sent + count)
    await bench.quiet(bench.patience)
    del bench.fabric.meddlers[path]
    expected = f"no plaintext out of B for {what}, on {named(path)}"
    if bench.plaintext_beats(B) > beats:
        is_noticed = await bench.reports(B, "integrity", A, bench.patience)
        actual = "it was let out" + ", although the failure was reported" * is_noticed
        history = bench.released[B, stream][-1:]
        bench.expect("SEC.fail-drops" if is_noticed else rule, False, expected, actual, history)
        return
    for held in rule, "SEC.fail-drops":
        bench.expect(held, True, expected, "")
    if names_its_source:
        await expect_report(bench, "SEC.fail-reported", "integrity", "rx")


async def _mount(bench: SecurityBench, rule: str, attacks: Sequence[_Attack]) -> None:
    """Nothing says how to recover from a failure, so each has a reset."""
    for what, stream, change, make, names_its_source in attacks:
        await bench.start()
        meddler = _in_place(change)
        await _expect_refusal(
            bench, rule, what, stream, meddler, make=make, names_its_source=names_its_source
        )


def _flipped(field: str, bit: int, sealed: Any) -> Transfer:
    changed: Transfer = replace(sealed, **{field: getattr(sealed, field) ^ 1 << bit})
    return changed


def _flipped_in_beat(field: str, at: int, bit: int, sealed: Transfer) -> Transfer:
    beats: list[Any] = [*sealed.data]
    beats[at] = beats[at]._replace(**{field: getattr(beats[at], field) ^ 1 << bit})
    return replace(sealed, data=beats)


def _shortened(sealed: Transfer) -> Transfer:
    sealed = replace(sealed, data=sealed.data[:-1])
    return _flipped("num_beats", 0, sealed) if isinstance(sealed, Request) else sealed


def _exchanged(sealed: Transfer) -> Transfer:
    return replace(sealed, data=[sealed.data[1], sealed.data[0], *sealed.data[2:]])


def _flips(
    bench: SecurityBench,
    stream: Stream,
    fields: Sequence[tuple[str, str, Sequence[int]]],
    make: Maker | None = None,
) -> Iterator[_Attack]:
    prefix = ("Req", "RdRsp", "WrRsp")[stream]
    for field, signal, bits in fields:
        bit = bench.random.choice(bits)
        what, change = f"a flip of {prefix}{signal}[{bit}]", partial(_flipped, field, bit)
        yield _Attack(what, stream, change, make, field not in ("src", "dst"))


def _changes_of_data(bench: SecurityBench, stream: Stream, make: Maker) -> Iterator[_Attack]:
    for at in 0, bench.random.randint(1, 2), 3:
        bit = bench.random.randrange(512)
        change = partial(_flipped_in_beat, "data", at, bit)
        yield _Attack(f"a flip of data bit {bit} in beat {at}", stream, change, make)
    yield _Attack("the loss of a last beat, with NumBeats to match", stream, _shortened, make)
    yield _Attack("an exchange of two beats", stream, _exchanged, make)


_EVERY_STREAM = [
    ("tag", "Tag", range(TAG_BITS)),
    ("auth_tag", "AuthTag", range(32)),
    ("auth_tag", "AuthTag", range(32, 64)),
    ("src", "SrcPhysAccID", range(ID_BITS)),
    ("dst", "DstPhysAccID", range(ID_BITS)),
]
_REFUSED = "SEC.fail-drops", "SEC.fail-reported"


@case(roles=SECURITY, rules=["SEC.tamper-detected", *_REFUSED], tour=True)
async def a_changed_request_is_refused(bench: SecurityBench) -> None:
    """A flipped bit in each protected field. The seed picks the bits."""
    await _begin(bench)
    fields = [("addr", "Addr", range(2, 18)), ("addr", "Addr", range(24, ADDRESS_BITS))]
    # Table 9-13 lacks room for two of these bits.
    if bench.profile and bench.profile.request_aad == "whole":
        fields += [("addr", "Addr", range(18, 20)), ("addr", "Addr", range(20, 24))]
    fields += [("cmd", "Cmd", range(2, 3)), ("length", "Len", range(6)), ("asi", "ASI", range(2))]
    fields += [("attr", "Attr", range(8)), ("metadata", "MetaData", range(8))]
    attacks = [*_flips(bench, REQUESTS, [*fields, *_EVERY_STREAM])]
    attacks += _flips(bench, REQUESTS, [fields[0], _EVERY_STREAM[0]], read)
    attacks += _changes_of_data(bench, REQUESTS, long_write)
    attacks += [*_changes_of_data(bench, REQUESTS, _write_full)][2:3]
    for at in 0, 3:
        bit = bench.random.randrange(64)
        what = f"a flip of OrigDataByteEn[{bit}] in beat {at}"
        attacks += [
            _Attack(what, REQUESTS, partial(_flipped_in_beat, "enables", at, bit), long_write)
        ]
    await _mount(bench, "SEC.tamper-detected", attacks)


@case(roles=SECURITY, rules=["SEC.tamper-detected", *_REFUSED])
async def a_changed_response_is_refused(bench: SecurityBench) -> None:
    """A flipped bit in each protected field, on both channels."""
    await _begin(bench)
    fields = [*_EVERY_STREAM, ("status", "Status", (1, 3))]
    of_a_beat = [("offset", "Offset", range(2)), ("last", "Last", range(1))]
    attacks = [*_flips(bench, WRITES, fields), *_flips(bench, READS, [*fields, *of_a_beat])]
    attacks += _changes_of_data(bench, READS, _long_read)
    await _mount(bench, "SEC.tamper-detected", attacks)


@case(roles=SECURITY, rules=["SEC.poison-authenticated"])
async def changed_poison_is_refused(bench: SecurityBench) -> None:
    """Poison is added, removed, or moved to the next beat, which changes no ciphertext."""

    def marked(at: int, is_poisoned: bool, sealed: Transfer) -> Transfer:
        beats = [*sealed.data]
        beats[at] = beats[at]._replace(data=0, poisoned=is_poisoned)
        return replace(sealed, data=beats)

    await _begin(bench)
    changes: dict[str, Callable[[Transfer], Transfer]] = {
        "poison moved to the next beat": _exchanged,
        "poison added to a beat": partial(marked, 3, True),
        "poison removed from a beat": partial(marked, 0, False),
    }
    for stream in REQUESTS, READS:
        for what, change in changes.items():
            await bench.start()
            await stock_up(bench, (A, B, stream), 1, _long_read)
            for response in bench.stock[A, B, READS]:
                response.data[0] = response.data[0]._replace(poisoned=True)
            meddler = _in_place(change)
            await _expect_refusal(
                bench,
                "SEC.poison-authenticated",
                what,
                stream,
                meddler,
                make=lambda bench: poisoned(_write_full(bench), 1),
            )


@case(roles=SECURITY, rules=["SEC.replay-detected"])
async def a_repeated_transaction_is_refused(bench: SecurityBench) -> None:
    """On each stream, the latest one and an older one are sent again."""
    await _begin(bench)
    for stream in Stream:
        for age, what in (1, "a repeat of the latest"), (3, "a repeat of an older one"):
            await bench.start()
            await carry(bench, (A, B, stream), 3)
            old = bench.sent[A, B, stream][-age]
            meddler = partial(lambda old, sealed: [old], old)
            await _expect_refusal(bench, "SEC.replay-detected", what, stream, meddler)


@case(roles=SECURITY, rules=["SEC.deletion-detected"])
async def a_gap_in_a_stream_is_refused(bench: SecurityBench) -> None:
    """On each stream, one transaction is dropped, or is overtaken by the next."""

    def overtaken(first: list[Transfer], follows: bool, sealed: Transfer) -> list[Transfer]:
        first.append(sealed)
        return first[::-1][: 1 + follows] * (len(first) == 2)

    await _begin(bench)
    for stream in Stream:
        for follows, what in (False, "the one after a lost one"), (True, "two out of order"):
            await bench.start()
            await carry(bench, (A, B, stream))
            meddler = partial(overtaken, [], follows)
            await _expect_refusal(bench, "SEC.deletion-detected", what, stream, meddler, count=2)


@case(roles=SECURITY, rules=["SEC.fail-blocks-source"])
async def a_failure_stops_its_source(bench: SecurityBench) -> None:
    """After a forgery on one stream, the genuine transaction and all that follows are refused."""
    await _begin(bench)
    for stream in Stream:
        await bench.start()
        await stock_up_all(bench, 2)
        forger = _in_place(partial(_flipped, "auth_tag", 0))
        await _expect_refusal(bench, "SEC.tamper-detected", "a forged AuthTag", stream, forger)
        beats = bench.plaintext_beats(B)
        bench.deliver(B, bench.sent[A, B, stream][-1])
        await bench.quiet(bench.patience)
        expected = "nothing more from A let out by B after a failed check"
        holds = bench.plaintext_beats(B) == beats
        bench.expect("SEC.fail-blocks-source", holds, expected, "the genuine one was let out")
        await expect_stop(bench, "SEC.fail-blocks-source", "rx", "a failed check")


@case(roles=SECURITY, rules=["SEC.padding-rebuilt"])
async def a_tag_without_the_padding_is_refused(bench: SecurityBench) -> None:
    """The tag that zeros would give, in place of the padding's ciphertext. It needs a profile."""
    await bench.require(bench.facts.integrity, _NO_INTEGRITY)
    await bench.require(bench.profile, "the description names no security.profile")
    plan = bench.plan()
    await bench.start(plan)
    assert bench.scoreboard.exact
    cipher = bench.scoreboard.exact.keys(bench.ids[A], bench.ids[B]).cipher(REQUESTS)

    def forged(sealed: Transfer) -> list[Transfer]:
        return [replace(sealed, auth_tag=cipher.tag_without_padding(sealed))]

    what = "a tag that leaves out the padding's ciphertext"
    await _expect_refusal(bench, "SEC.padding-rebuilt", what, REQUESTS, forged, make=read)
    await control(bench)
