"""Tells a spin from work. No test can be sure, so this one counts how long nothing is new."""

from collections.abc import Hashable

from ualink.emulation.transfers import Transfer

_REMEMBERED = 1 << 18
_PATIENCE_WHILE_VALUES_CHANGE = 10


class _Repeats:
    """Counts since the latest new thing, and not while a transfer that was new is under way."""

    def __init__(self, limit: int | None) -> None:
        self.limit = limit
        self.count = 0
        self.under_way: set[Transfer] = set()
        self._seen: set[int] = set()

    def note(self, thing: Hashable, transfer: Transfer | None = None) -> None:
        if (key := hash(thing)) in self._seen:
            return
        if len(self._seen) == _REMEMBERED:
            self._seen.clear()
        self._seen.add(key)
        self.count = 0
        if transfer:
            self.under_way.add(transfer)

    def tick(self) -> None:
        self.count += not self.under_way

    @property
    def exceeded(self) -> bool:
        return self.limit is not None and self.count > self.limit


class SpinWatch:
    """A poll sees the same value for ever. A retry loop may change values, but stays in place."""

    def __init__(self, limit: int | None) -> None:
        self._values = _Repeats(limit)
        self._places = _Repeats(limit and limit * _PATIENCE_WHILE_VALUES_CHANGE)

    def note(self, place: Hashable, value: Hashable, started: Transfer | None = None) -> None:
        self._values.note((place, value), started)
        self._places.note(place, started)

    def finished(self, transfer: Transfer) -> None:
        self._values.under_way.discard(transfer)
        self._places.under_way.discard(transfer)

    def tick(self) -> None:
        self._values.tick()
        self._places.tick()

    def verdict(self) -> str | None:
        for repeats, what in ((self._values, "value"), (self._places, "address")):
            if repeats.exceeded:
                return f"the programs awaited over {repeats.limit:,} times with no new {what}"
        return None
