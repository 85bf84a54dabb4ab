"""Makes records of a trace's samples, with new taps after each reset and each gap."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import asdict
from itertools import chain, groupby, islice

from ualink.pcap.files.options import ReadOptions
from ualink.pcap.records import CaptureError, Kind, Layer, Record, Tap
from ualink.pcap.waves.plans import Plan
from ualink.pcap.waves.points import Point, Settings
from ualink.pcap.waves.sampling import Sample
from ualink.pcap.waves.trials import choose, faults_of

LOOKAHEAD_CYCLES = 8192
"""So many of a stretch's first cycles decide the settings that its signals do not show."""
_POWER_UP_CYCLES = 100


class _Counter:
    """Gives each sample the number of its stretch."""

    def __init__(self) -> None:
        self._number, self._was_in_reset = 0, False

    def __call__(self, sample: Sample) -> int:
        self._number += sample.follows_a_gap or (sample.in_reset and not self._was_in_reset)
        self._was_in_reset = sample.in_reset
        return self._number


class Stretches:
    def __init__(self, plan: Plan, options: ReadOptions, *, is_simulated: bool) -> None:
        self._plan, self._is_simulated = plan, is_simulated
        self._given, self._options = dict(options.settings), options
        if "auth" in options.presumed:  # Then the traffic need not decide it.
            self._given.setdefault("auth", options.presumed["auth"])
        self._told: set[str] = set()
        self._taps: dict[Point, Tap] = {}
        self._open: dict[Tap, None] = {}
        self._latest: Sample | None = None
        self._failure: Exception | None = None
        self._chosen = {name: values[0] for name, values in plan.choices.items()}
        self._excused = " ".join(sorted({rule for p in plan.points for rule in p.excused}))
        self._has_run = False

    def _tell(self, text: str) -> None:
        if text not in self._told:
            self._told.add(text)
            self._options.tell(text)

    def records(self, samples: Iterable[Sample]) -> Iterator[Record]:
        """If the samples end in an error, all before it comes first."""
        for _, stretch in groupby(self._after_power_up(self._until_an_error(samples)), _Counter()):
            yield from self._stretch(stretch)
        yield from self._end([*self._open])
        if self._failure:
            raise self._failure
        if self._latest is None:
            clock = self._plan.clock_name
            raise CaptureError(f"it has no {clock}" if clock else "it has no samples")
        if not self._has_run:
            raise CaptureError(
                f"it is in reset throughout, as {' or '.join(self._plan.reset_names)}. If that is "
                "no reset, name another with --reset, with ~ before one that is active low, or none"
            )

    def _until_an_error(self, samples: Iterable[Sample]) -> Iterator[Sample]:
        try:
            yield from samples
        except (CaptureError, EOFError) as error:
            self._failure = error

    def _after_power_up(self, samples: Iterator[Sample]) -> Iterator[Sample]:
        """A testbench may let the clock run for a while before it resets anything."""
        early = [*islice(samples, _POWER_UP_CYCLES * self._is_simulated)]
        if skipped := next((at for at, sample in enumerate(early) if sample.in_reset), 0):
            self._tell(f"The {skipped} cycles before its first reset are left out.")
        return chain(early[skipped:], samples)

    def _stretch(self, samples: Iterator[Sample]) -> Iterator[Record]:
        in_reset: list[Sample] = []
        first = next(samples)
        # Only the ends of a reset matter, and it may be too long to hold.
        while first.in_reset and (following := next(samples, None)):
            in_reset[LOOKAHEAD_CYCLES:] = [first]
            first = following
        held = [*in_reset, first, *islice(samples, LOOKAHEAD_CYCLES)]
        if held[0].follows_a_gap:
            self._tell("It has gaps. What follows each is read as a capture of its own.")
        self._has_run |= not held[-1].in_reset
        taps = self._kept(self._taps_for(held), held[0])
        yield from self._end([tap for tap in self._open if tap not in taps.values()])
        self._taps = taps
        self._given.pop("start", None)
        steps = [point.watcher(tap, held, self._tell).step for point, tap in taps.items()]
        for sample in chain(held, samples):
            self._latest = sample
            for step in steps:
                for record in step(sample):
                    if self._excused:
                        yield self._excuse(record)
                    if record.kind == Kind.END:
                        self._open.pop(record.tap, None)
                    else:
                        self._open[record.tap] = None
                    yield record

    def _excuse(self, beside: Record) -> Record:
        rules, self._excused = self._excused.encode(), ""
        return Record(beside.tap, rules, 0, 0, beside.time_ps, beside.cycle, Kind.EXCUSE)

    def _end(self, taps: Iterable[Tap]) -> Iterator[Record]:
        for tap in taps:
            assert self._latest
            del self._open[tap]
            yield Record(tap, b"", 0, 0, self._latest.time_ps, self._latest.cycle, Kind.END)

    def _kept(self, taps: dict[Point, Tap], first: Sample) -> dict[Point, Tap]:
        """UPLI has rules about what outlives a reset, so there a tap goes on if it can."""
        for point, old in () if first.follows_a_gap else self._taps.items():
            same = {"start": None, "four_state": None}
            if point.layer is Layer.UPLI and asdict(old) | same == asdict(taps[point]) | same:
                taps[point] = old
        return taps

    def _taps_for(self, held: Sequence[Sample]) -> dict[Point, Tap]:
        start = "reset" if held[0].in_reset else self._given.get("start", "unknown")
        ports = self._ports(held, from_reset=start == "reset")
        common = {"start": start, "four_state": any(any(sample.unknown) for sample in held)}
        common = self._options.presumed | common

        def taps_with(chosen: Settings) -> dict[Point, Tap]:
            given = self._given | {"start": start}
            return {
                point: point.tap(common | chosen | {"ports": ports[point.station]}, given)
                for point in self._plan.points
            }

        open_choices = {n: v for n, v in self._plan.choices.items() if n not in self._given}
        if remark := choose(self._chosen, open_choices, lambda c: faults_of(taps_with(c), held)):
            self._tell(remark)
        return taps_with(self._chosen)

    def _ports(self, held: Sequence[Sample], *, from_reset: bool) -> dict[int, int]:
        """By station."""
        counts = self._plan.port_counts
        seen: dict[int, int] = defaultdict(int)
        for point in self._plan.points:
            seen[point.station] |= len(counts) > 1 and point.ports_seen(held, from_reset=from_reset)
        ports = {
            station: next((each for each in counts if not mask >> each), counts[-1])
            for station, mask in seen.items()
        }
        for each in {*ports.values()} - {counts[0]} if "ports" not in self._given else ():
            self._tell(f"Its traffic shows a station with {each} ports. --ports says otherwise.")
        return ports
