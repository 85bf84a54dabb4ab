"""Follows every stream that passes one place, through its epochs and master key swaps."""

from dataclasses import replace
from functools import partial

from ualink.protocol.security.following.known_keys import KnownKeys
from ualink.protocol.security.following.openings import Opening, Remark
from ualink.protocol.security.following.streams import NEARBY, Effort, FollowedStream
from ualink.protocol.security.following.vouching import Vouching
from ualink.protocol.security.keys import Position
from ualink.protocol.security.terms import Key, Mode, Stream, answered_on, rolled_by, stream_of
from ualink.protocol.tl.transfers import Transfer
from ualink.protocol.upli.transactions import Request

_Route = tuple[int, int, int, int]
"""Direction, port, source and destination."""


class Follower:
    """It is given each stream's transactions whole and in order. `way` is 0 or 1."""

    def __init__(self, known: KnownKeys, tap: str = "", *, from_start: bool = False) -> None:
        self._known, self._tap, self._from_start = known, tap, from_start
        self._streams: dict[tuple[_Route, Stream], FollowedStream | None] = {}
        self._asked: dict[tuple[_Route, Stream], tuple[int, Stream]] = {}
        """By where its answer will come, each KeyRollMSG's tag and the stream that it moves."""
        self._unread: set[_Route] = set()
        """Where a KeyRollMSG may have passed that could not be read."""
        self._said_keyless: set[_Route] = set()
        self._effort, self._vouching = Effort(), Vouching()
        self.sees_both_ways = True

    def open(self, way: int, sealed: Transfer, *, has_source: bool = True) -> Opening:
        """A compressed Response has no source, so every one that has keys is tried."""
        named = sealed.src
        if not isinstance(sealed, Request):
            if (found := self._with_its_source(way, sealed, has_source)) is None:
                return Opening()
            sealed = found
        route, stream = (way, sealed.port, sealed.src, sealed.dst), stream_of(sealed)
        if not (followed := self._followed(route, stream)):
            return self._keyless(route)
        followed.sees_swaps = stream is Stream.REQUESTS or (
            self._from_start and self.sees_both_ways and _reverse(route) not in self._unread
        )
        if self._known.mode is Mode.INTEGRITY:
            opening = followed.open(sealed)
        else:
            opening = followed.decrypt(sealed)
        if opening.is_in_order:
            self._follow_swaps(route, sealed, opening)
        if opening.plain and self._known.mode is Mode.ENCRYPTION:
            self._vouching.weigh(way, opening, followed.name)
        if has_source and named != sealed.src:
            expected = f"source ID {sealed.src}, under whose key it is authentic"
            actual = f"source ID {named}, by which its receiver will pick the wrong key"
            opening.remark = Remark("source ID", expected, actual)
        return opening

    def skip(self, way: int, sealed: Transfer) -> None:
        """One that the capture has only in part. It has used a count all the same."""
        route = way, sealed.port, sealed.src, sealed.dst
        if followed := self._followed(route, stream_of(sealed)):
            followed.skip()
            self._follow_swaps(route, sealed, Opening())

    def settle(self) -> None:
        """Every opening so far, with no more to go on."""
        self._vouching.settle()
        for followed in filter(None, self._streams.values()):
            followed.settle()

    def lose(self) -> None:
        """Transactions may pass unseen here, or new keys be loaded."""
        self._from_start = self._from_start and not self._streams
        self._asked.clear()
        self._vouching.lose()
        for followed in filter(None, self._streams.values()):
            followed.lose()

    def _followed(self, route: _Route, stream: Stream) -> FollowedStream | None:
        if (route, stream) not in self._streams:
            _, port, src, dst = route
            followed = None
            if keys := self._known.of(src, dst, self._tap, port):
                followed = FollowedStream(
                    self._known, keys, stream, self._effort, from_start=self._from_start
                )
                followed.hint = partial(self._slip_in, keys.masters[0])
            self._streams[route, stream] = followed
        return self._streams[route, stream]

    def _with_its_source(self, way: int, part: Transfer, has_source: bool) -> Transfer | None:
        def followed(src: int) -> FollowedStream | None:
            return self._followed((way, part.port, src, part.dst), stream_of(part))

        # 2.7.5 lets a Response give 0 in place of its source.
        is_checked = self._known.mode is Mode.INTEGRITY
        if has_source and (part.src or not is_checked):
            return part
        if has_source and (named := followed(0)) and named.fits_next(part):
            return part
        sources = [*filter(followed, sorted(self._known.sources_for(part.dst)))]
        if not has_source and len(sources) == 1:
            return replace(part, src=sources[0])
        for src in sources[:NEARBY] if is_checked else ():
            if (stream := followed(src)) and stream.fits_next(tried := replace(part, src=src)):
                return tried
        if has_source:
            return part
        for stream in filter(None, map(followed, sources)):
            stream.lose()
        return None

    def _keyless(self, route: _Route) -> Opening:
        self._unread.add(route)
        if route in self._said_keyless:
            return Opening()
        self._said_keyless.add(route)
        _, port, src, dst = route
        text = f"none is known from ID {src} to {dst} on port {port} here"
        return Opening(remark=Remark("no key", "", text))

    def _follow_swaps(self, route: _Route, sealed: Transfer, opening: Opening) -> None:
        stream, rolled, plain = stream_of(sealed), rolled_by(sealed), opening.plain
        if rolled is not None and plain:
            self._asked[_reverse(route), rolled] = plain.tag, answered_on(rolled)
        elif stream is Stream.REQUESTS and not plain:
            self._unread.add(route)
        for each in Stream:
            if plain and self._asked.get((route, each)) == (plain.tag, stream):
                del self._asked[route, each]
                opening.answers = each
        is_last = rolled is Stream.REQUESTS or opening.answers is stream
        if is_last and (followed := self._streams[route, stream]):
            followed.move()

    def _slip_in(self, first: Key, sealed: Transfer) -> str:
        """Two slips that are easily made in writing keys down."""
        opposite = self._known.of(sealed.dst, sealed.src, self._tap, sealed.port)
        slips = {Key(first[::-1]): "It fits the master key with its bytes in reverse order"}
        if opposite:
            slips[opposite.masters[0]] = "It fits the master key of the opposite direction"
        for master, slip in slips.items():
            cipher = Position(master).cipher(self._known.profile, stream_of(sealed))
            if cipher.open(sealed, Mode.INTEGRITY):
                return slip
        return ""


def _reverse(route: _Route) -> _Route:
    way, port, src, dst = route
    return 1 - way, port, dst, src
