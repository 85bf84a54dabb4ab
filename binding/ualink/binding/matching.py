"""Guesses which port is which signal, from names, widths and directions."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

from ualink.binding.literals import Value
from ualink.binding.names import Name, meanings, read_name, read_names
from ualink.binding.ports import Slice, TopModule
from ualink.protocol.upli import PINS, Side
from ualink.protocol.upli.absence import PER_PORT_ENDINGS
from ualink.protocol.upli.signals import SIGNALS

_NAMES_IN_A_STYLE = 4
_CREDIT_PORT = re.compile(r"CreditPort(\d)")


@dataclass(frozen=True)
class Candidate:
    piece: Slice
    name: Name
    text: str
    """What the description would say."""
    spare_words: int
    misfit: str = ""
    """Why its width or direction rules it out."""


@dataclass
class Match:
    """Of one table of a description."""

    settled: dict[str, Candidate] = field(default_factory=dict)
    doubts: dict[str, str] = field(default_factory=dict)
    """Why some of those need a look."""
    doubtful: dict[str, list[Candidate]] = field(default_factory=dict)
    """For each other signal, the ports that its name fits: none, ill-fitting ones, or several."""


class Matcher:
    def __init__(
        self, top: TopModule, is_switch: bool, among: Callable[[str], bool] = bool
    ) -> None:
        """`among` chooses the ports and members to look at, by their paths."""
        self._is_switch = is_switch
        self._named: dict[str, list[tuple[Slice, Name, int]]] = defaultdict(list)
        for path, name in read_names(top.slices).items():
            piece = top.slices[path]
            for signal, spare_words in meanings(name.words).items() if among(path) else ():
                self._named[signal].append((piece, name, spare_words))
        self._first_station, self.stations = self._count_stations() if is_switch else (0, 1)

    def _count_stations(self) -> tuple[int, int]:
        """From the ReqVld inputs: numbered ones, or the width of a single one."""
        valids = [entry for entry in self._named["ReqVld"] if entry[0].terminal.is_input]
        numbers = {int(name.numbers[-1][0]) for _, name, _ in valids if name.numbers}
        if len(numbers) > 1:
            return min(numbers), len(numbers)
        return 0, max([2, *[piece.bits for piece, _, _ in valids]])

    def match(self, side: Side) -> Match:
        """`side` is the one that the design plays."""
        match, fitting = Match(), {}
        for signal, driver in SIGNALS.items():
            found = [self._candidate(signal, driver is not side, *e) for e in self._named[signal]]
            candidates = [candidate for candidate in found if candidate]
            fitting[signal] = [candidate for candidate in candidates if not candidate.misfit]
            match.doubtful[signal] = fitting[signal] or candidates
        # What names have besides the signal's own words tells one interface from its neighbours.
        style = Counter(
            word for one in fitting.values() if len(one) == 1 for word in one[0].name.others
        )
        total = sum(len(one) == 1 for one in fitting.values())
        taken: set[str] = set()
        for signal, candidates in sorted(fitting.items(), key=lambda entry: len(entry[1])):
            best = _best([each for each in candidates if each.text not in taken], style, total)
            if best:
                match.settled[signal] = best
                taken.add(best.text)
                del match.doubtful[signal]
        style = Counter(word for each in match.settled.values() for word in each.name.others)
        for signal, best in match.settled.items():
            rivals = [each.text for each in fitting[signal] if each.text not in taken]
            strays = [word for word in best.name.others if style[word] < _NAMES_IN_A_STYLE]
            if best.name.is_literal:
                continue
            if rivals:
                match.doubts[signal] = f"or {' or '.join(rivals[:3])}"
            elif strays or best.spare_words or best.name.active_low:
                match.doubts[signal] = "a guess from its name"
        return match

    def _candidate(
        self, signal: str, is_input: bool, piece: Slice, name: Name, spare_words: int
    ) -> Candidate | None:
        bits, numbers, text = (
            PINS[SIGNALS[signal]].fields[signal].bits,
            list(name.numbers),
            piece.path,
        )
        credit_port = _CREDIT_PORT.search(signal)
        own_number = None
        if credit_port:
            own_number = name.credit_port
            if own_number is None and len(numbers) > self._is_switch:
                own_number = name.last_in_credit
            if own_number and int(own_number[0]) != int(credit_port[1]):
                return None
            numbers = [number for number in numbers if number is not own_number]
        width, spread = piece.bits, self._is_switch and not numbers
        if self._is_switch and numbers:
            station = numbers[-1]
            if int(station[0]) != self._first_station:
                return None
            mark = f"{{station+{self._first_station}}}" if self._first_station else "{station}"
            text = text[: station.start()] + mark + text[station.end() :]
        elif spread:
            width = 0 if width % self.stations else width // self.stations
        if credit_port and not own_number:
            port = int(credit_port[1])
            if width == 4 * bits and (piece.left, piece.right) == (piece.bits - 1, 0):
                text, width = f"{text}[{bits * port + bits - 1}:{bits * port}]", bits
            elif port:
                return None
        misfit = ""
        if piece.terminal.is_input not in (None, is_input):
            misfit = f"{piece.path} is not an {'in' if is_input else 'out'}put"
        elif width != bits and not (width == 1 and signal.endswith(PER_PORT_ENDINGS)):
            misfit = (
                f"{piece.path} has {piece.bits} bits" + f" for {self.stations} stations" * spread
            )
        return Candidate(piece, name, "~" * name.active_low + text, spare_words, misfit)


def _best(candidates: Sequence[Candidate], style: Counter[str], total: int) -> Candidate | None:
    """The one that says most of the signal, and least else. None on a tie."""

    def rank(candidate: Candidate) -> tuple[int, ...]:
        name, spare = candidate.name, candidate.spare_words
        likeness = sum(4 * style[word] - total for word in name.others)
        # Numbers come last: a packed array and its own first element may both fit.
        strays = spare, len(name.others), -likeness, len(name.numbers)
        return not name.is_literal, spare - len(name.words), *strays

    ranked = sorted(candidates, key=rank)
    if len(ranked) > 1 and rank(ranked[0]) == rank(ranked[1]):
        return None
    return ranked[0] if ranked else None


def guess_interface_types(top: TopModule) -> dict[str, dict[str, Value]]:
    """For an interface with one type parameter, the one type in a package named like its port."""
    guesses: dict[str, dict[str, Value]] = {}
    for port in top.ports:
        words = read_name(port.name).words
        alike = [
            name for name in top.package_types if read_name(name.partition("::")[2]).words == words
        ]
        if words and len(port.type_parameters) == len(alike) == 1:
            guesses[port.name] = {port.type_parameters[0]: alike[0]}
    return guesses
