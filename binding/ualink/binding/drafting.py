"""Drafts a commented description from a design's own ports."""

import json
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import get_args

from ualink.binding.description import CIPHERTEXT_TABLES, FORMAT, SECURITY_SIDES, Description, Role
from ualink.binding.draft import Draft, Raw, inline
from ualink.binding.flit_drafting import FlitGuesses
from ualink.binding.housekeeping import find_clocks, find_resets, tie_for
from ualink.binding.matching import Candidate, Match, Matcher
from ualink.binding.names import channel_of, is_active_low, read_name, words_of
from ualink.binding.packing import UNSETTLED, may_hold
from ualink.binding.ports import Slice, Terminal, TopModule
from ualink.binding.reduction_table import TypeName
from ualink.binding.references import BadReferenceError, Placement, Resolver
from ualink.protocol.upli import PINS, Side
from ualink.protocol.upli.absence import dispensable_signals
from ualink.protocol.upli.encodings import BIFURCATION_BY_PORTS
from ualink.protocol.upli.signals import SIGNALS
from ualink.protocol.upli.spelling import spelling, styled

_FAMILIES = ("*Parity", "*AuthTag", "*PortID", "*CreditPort[123]*", "*RspSrcPhysAccID", "*Clk*")
_COMMANDS = '# commands = ["atomic", "nop", "key-roll", "vendor"]  # besides reads and writes'
_ATOMICS = '# atomics = { 0 = "add", 8 = "swap" }  # by OpType'
_ORDERING = '# ordering = "non-strict"'
_TABLE_ENTRIES = "table_entries = 1024  # CHECK: the size of each routing table"
_ENGINE_TABLE = [
    "",
    "[reduction]  # our extension, and no part of UALink 1.0",
    "groups = 1  # CHECK: the entries of the group table",
    "members = 2  # CHECK: the most in one group",
    "quota = 1  # CHECK: the open commands that each requester may have",
    "timeout_cycles = 1024  # CHECK: how long a member may be silent",
    "# members_share_stations = true",
    f"# types = {json.dumps(get_args(TypeName))}",
]
_SECURITY_TABLE = [
    "",
    "[security]  # CHECK: [egress] and [ingress] must be the two that carry ciphertext",
    '# profile = "ours"  # or a Python file; then every bit of ciphertext is checked',
    "# integrity = false  # if it has encryption alone",
    "# key_roll_timeout = 3000  # in cycles",
    "# isolates = true  # if it passes nothing until it is set up",
]
_SECURITY_PLACES = {
    "originator": "come from the Accelerator's Originator, in the clear",
    "egress": "leave for the TL, encrypted",
    "ingress": "come from the TL, encrypted",
    "completer": "go to the Accelerator's Completer, in the clear",
}
_CIPHERTEXT_WORDS = re.compile(
    r"cipher|sealed|link|fab|gress|(?<![a-z])(tl|ct)(?![a-z])", re.IGNORECASE
)
_CHOICES_BY_ROLE = {
    Role.COMPLETER: [
        _COMMANDS,
        _ATOMICS,
        '# unmapped = "decode-error"  # the status outside the memory',
    ],
    Role.ORIGINATOR: [
        _COMMANDS,
        "# accelerator_id = 0  # if it is fixed; otherwise the hook configure is given one",
        "# max_transfer_bytes = 256",
    ],
    Role.SWITCH_CORE: [_ORDERING, _TABLE_ENTRIES],
    Role.TL: [_ORDERING],
    Role.DL: [],
    Role.SECURITY: [],
    Role.STATION: [_ORDERING],
    Role.SWITCH: [_ORDERING, _TABLE_ENTRIES],
    Role.POD: [_COMMANDS, _ATOMICS, _TABLE_ENTRIES],
}


def draft_description(
    given: Description, top: TopModule, memory: Sequence[tuple[int, int]]
) -> Draft:
    """`given` has the role, top module and sources, with paths as they are to be written."""
    return _Drafter(given, top, memory).draft


class _Drafter:
    def __init__(
        self, given: Description, top: TopModule, memory: Sequence[tuple[int, int]]
    ) -> None:
        self.draft = draft = Draft()
        self._top, self._resolver = top, Resolver(top)
        is_switch = given.role.base is Role.SWITCH_CORE
        matcher = Matcher(top, is_switch)
        self._stations = matcher.stations
        sides = {"upli": Side.COMPLETER if given.role is Role.COMPLETER else Side.ORIGINATOR}
        if given.role.relays:
            sides = {"ingress": Side.COMPLETER, "egress": Side.ORIGINATOR}
        elif not given.role.has_upli:
            sides = {}
        if given.role is Role.SECURITY:
            sides = SECURITY_SIDES
            matches = {table: _match_security(top, table) for table in sides}
            if not all(match.settled for match in matches.values()):
                sides, matches = {}, {}
        else:
            matches = {table: matcher.match(side) for table, side in sides.items()}
        if "upli" in sides and len(matcher.match(sides["upli"].peer).settled) > 2 * len(
            matches["upli"].settled
        ):
            draft.better_role = Role(sides["upli"].peer.value.lower())
        self._taken: dict[Terminal, int] = defaultdict(int)
        for match in matches.values():
            for candidate in match.settled.values():
                self._take(candidate.text, self._stations)
        draft.comment(
            f"Drafted from the ports of {top.name}. Look at each line marked CHECK or TODO."
        )
        draft.key("format", FORMAT)
        draft.key("role", given.role.value)
        draft.key("top", top.name)
        self._sources(given)
        draft.lines.append("")
        self._clock_and_reset()
        flits = (
            self._guess_flits(given.role) if given.role is Role.TL or given.role.has_links else None
        )
        if flits and given.role.routes:
            self._stations = flits.stations
        self._free_by_direction = {way: self._free(is_input=way) for way in (False, True)}
        self._declarations(given.role, memory, flits.ports if flits else 1)
        self._interface_parameters(given)
        for table, side in sides.items():
            self._interface(table, side, matches[table])
        if flits:
            flits.write(draft)
        if given.role is Role.REDUCTION:
            draft.lines += _ENGINE_TABLE
        if given.role is Role.SECURITY:
            self._security(is_bound=bool(sides))
        if given.role is not Role.SECURITY or sides:
            self._ties()

    def _security(self, *, is_bound: bool) -> None:
        draft = self.draft
        for table, place in () if is_bound else _SECURITY_PLACES.items():
            draft.lines += ["", f"[{table}]  # where Requests {place}"]
            for key in "inputs", "outputs":
                draft.key(key, UNSETTLED, f'TODO: how its {key} are named, as in "a_*" or "a."')
                draft.unsettled.append(f"{table}.{key}")
        draft.lines += _SECURITY_TABLE

    def _guess_flits(self, role: Role) -> FlitGuesses:
        flits = FlitGuesses(role, [*filter(self._is_free, self._top.slices.values())])
        for piece in flits.taken:
            self._taken[piece.terminal] |= (1 << piece.bits) - 1 << piece.lsb
        return flits

    def _is_free(self, piece: Slice) -> bool:
        return not self._taken[piece.terminal] >> piece.lsb & (1 << piece.bits) - 1

    def _take(self, text: str, stations: int = 1) -> None:
        for station in range(stations):
            with suppress(BadReferenceError):  # The run will say so, as it would of any other.
                (piece,) = self._resolver.resolve(text, 1, Placement(station, stations))
                assert piece.terminal
                self._taken[piece.terminal] |= (1 << piece.bits) - 1 << piece.lsb

    def _free(self, *, is_input: bool) -> list[Slice]:
        """The largest ports and members of which no bit is taken."""
        free, covered = [], self._taken.copy()
        for piece in self._top.slices.values():
            mask = (1 << piece.bits) - 1 << piece.lsb
            if piece.terminal.is_input in (is_input, None) and not covered[piece.terminal] & mask:
                free.append(piece)
                covered[piece.terminal] |= mask
        return free

    def _sources(self, given: Description) -> None:
        for key in ("file_lists", "sources", "include_dirs"):
            paths: Iterable[Path] = getattr(given, key)
            if paths:
                self.draft.key(key, [path.as_posix() for path in paths])
        for key in ("defines", "parameters"):
            if values := getattr(given, key):
                self.draft.key(key, inline(values))
        for key, path in ("working_dir", given.working_dir), ("hooks", given.hooks):
            if path:
                self.draft.key(key, path.as_posix())

    def _clock_and_reset(self) -> None:
        draft, inputs = self.draft, self._free(is_input=True)
        clocks, resets = find_clocks(inputs), find_resets(inputs, self._top)
        for piece in (*clocks, *[reset.piece for reset in resets]):
            self._take(piece.path)
        low = bool(resets) and resets[0].active_low
        for key, names in (
            (
                "clock",
                ["~" * (n > 0 and is_active_low(p.path)) + p.path for n, p in enumerate(clocks)],
            ),
            ("reset", ["~" * (reset.active_low != low) + reset.piece.path for reset in resets]),
        ):
            if len(names) > 1:
                draft.key(key, names, "CHECK: these are driven together")
            else:
                draft.key(
                    key, (names or [UNSETTLED])[0], "" if names else "TODO: no name suggests one"
                )
                draft.unsettled += [key] * (not names)
        draft.key("reset_active", "low" if low else "high", resets[0].why if resets else "CHECK")

    def _declarations(self, role: Role, memory: Sequence[tuple[int, int]], ports: int) -> None:
        draft = self.draft
        draft.lines.append("")
        draft.comment(
            "The suite assumes the least. Say what else the design does, and more is checked."
        )
        if role not in (Role.DL, Role.POD, Role.SECURITY):
            draft.key("bifurcations", [BIFURCATION_BY_PORTS[ports]], 'any of "x4", "x2", "x1"')
        draft.lines += _CHOICES_BY_ROLE[role.base]
        if role.routes:
            draft.key("stations", self._stations, "CHECK: a guess" * role.has_links)
        if role in (Role.COMPLETER, Role.POD):
            windows = [
                f"{{ base = {base:#x}, size = {size:#x} }}" for base, size in memory or [(0, 4096)]
            ]
            guess = "" if memory else "CHECK: a guess; say where the design's memory is"
            draft.key("memory", Raw(f"[{', '.join(windows)}]"), guess)

    def _interface_parameters(self, given: Description) -> None:
        if given.interface_parameters:
            self.draft.lines += ["", "[interface_parameters]  # CHECK: types chosen by their names"]
        for port, values in given.interface_parameters.items():
            self.draft.key(port, inline(values))

    def _interface(self, table: str, side: Side, match: Match) -> None:
        draft, exceptions = self.draft, dict(match.settled)
        draft.matched += len(match.settled)
        draft.lines += ["", f"[{table}]"]
        for key, driver in ("inputs", side.peer), ("outputs", side):
            own = {s: each for s, each in match.settled.items() if SIGNALS[s] is driver}
            if (pattern := _common_pattern(own)) is not None:
                draft.key(key, pattern.removesuffix("*"))
                for signal, candidate in own.items():
                    if self._same(styled(pattern, signal), candidate.text):
                        del exceptions[signal]
        optional = dispensable_signals(ports=1)
        absent = [
            signal
            for signal in SIGNALS
            if signal in optional
            and signal in match.doubtful
            and not _of_its_direction(match.doubtful[signal])
            and not (
                signal.endswith("Parity") and self._hosts(signal, SIGNALS[signal] is not side, 1)
            )
        ]
        draft.absent += len(absent)
        if absent:
            draft.comment("CHECK: no port has such a name. Rules that need these will not apply.")
            draft.key("absent", _abbreviated(absent))
        unsettled = [
            signal for signal in SIGNALS if signal in match.doubtful and signal not in absent
        ]
        unsettled = self._packed(table, side, unsettled, absent)
        draft.unsettled += [f"{table} {signal}" for signal in unsettled]
        if exceptions or unsettled:
            draft.lines += ["", f"[{table}.signals]"]
        for signal in SIGNALS:
            if signal in exceptions:
                doubt = match.doubts.get(signal)
                draft.key(signal, exceptions[signal].text, f"CHECK: {doubt}" if doubt else "")
            elif signal in unsettled:
                hint = self._hint(signal, SIGNALS[signal] is not side, match.doubtful[signal])
                draft.key(signal, UNSETTLED, f"TODO: {hint}")

    def _packed(self, table: str, side: Side, unsettled: list[str], absent: list[str]) -> list[str]:
        """Drafts each vector that alone could hold several signals. Returns the other signals."""
        draft, groups, packed = self.draft, defaultdict(list), {}
        for signal in unsettled:
            if not signal.endswith(("Vld", "Parity")):
                groups[channel_of(signal), "Credit" in signal].append(signal)
        for signals in groups.values():
            bits = sum(map(_bits, signals))
            hosts = self._hosts(signals[0], SIGNALS[signals[0]] is not side, bits)
            if len(hosts) == 1 < len(signals):
                packed[hosts[0].path] = signals
        if packed:
            draft.lines += ["", f"[{table}.packed]  # each vector's signals, from the top bit down"]
        for bus, signals in packed.items():
            optional = [signal for signal in absent if may_hold(bus, signal)]
            extras = f"; and add any of {', '.join(optional)}" * bool(optional)
            draft.comment(f"TODO: put in order {', '.join(signals)}{extras}.")
            draft.key(self._of_each_station(bus), [UNSETTLED])
            draft.unsettled.append(f"{table} {bus}")
        return [s for s in unsettled if not any(s in signals for signals in packed.values())]

    def _hosts(self, signal: str, is_input: bool, bits: int) -> list[Slice]:
        """The vectors that could hold it. Where each station has its own, station 0's."""
        hosts = []
        for piece in self._free_by_direction[is_input]:
            if piece.bits >= max(bits, 2) and may_hold(piece.path, signal):
                name = read_name(piece.path)
                is_first = self._stations == 1 or not name.numbers or not int(name.numbers[-1][0])
                if is_first and ("parity" in name.words) == signal.endswith("Parity"):
                    hosts.append(piece)
        return sorted(hosts, key=lambda piece: len(words_of(piece.path)))

    def _of_each_station(self, path: str) -> str:
        return re.sub(r"0(?=\D*$)", "{station}", path) if self._stations > 1 else path

    def _same(self, text: str, other: str) -> bool:
        placement = Placement(0, self._stations)
        try:
            found = [self._resolver.resolve(each, 1, placement) for each in (text, other)]
        except BadReferenceError:
            return False
        return found[0] == found[1] and spelling(text) == spelling(other)

    def _hint(self, signal: str, is_input: bool, candidates: Sequence[Candidate]) -> str:
        wanted = f"an {'input' if is_input else 'output'} of width {_bits(signal)}"
        if fitting := [candidate.text for candidate in candidates if not candidate.misfit]:
            return f"{wanted}; it could be {' or '.join(fitting[:4])}"
        near = _of_its_direction(candidates)
        hosts = [host.path for host in self._hosts(signal, is_input, _bits(signal))]
        if alike := [
            host.path
            for host in self._hosts(signal, is_input, 1)
            if host.bits == _bits(signal) * self._stations
        ]:
            return f"{wanted}; by its width, perhaps {' or '.join(alike[:3])}"
        if hosts and not any(c.piece.bits < _bits(signal) and not c.spare_words for c in near):
            return f"{wanted}; perhaps a slice of {' or '.join(hosts[:3])}"
        return f"{wanted}; {(near or candidates)[0].misfit}" if candidates else wanted

    def _ties(self) -> None:
        inputs = [piece for piece in self._free(is_input=True) if piece.terminal.ours_to_drive]
        if self.draft.unsettled:
            # One of them may yet turn out to be a signal, and they are 0 anyway.
            inputs = [p for p in inputs if not any(may_hold(p.path, signal) for signal in SIGNALS)]
        if inputs:
            self.draft.lines += ["", "[ties]  # the other inputs; hooks may drive them too"]
        for piece in inputs:
            self.draft.key(piece.path, *tie_for(piece))
        for port in self._top.ports:
            if port.unusable:
                self.draft.comment(f"CHECK: {port.name} {port.unusable}, so it is left open.")


def _match_security(top: TopModule, table: str) -> Match:
    """Two interfaces have each direction, so only names can tell which carries ciphertext."""

    def is_on_its_side(path: str) -> bool:
        return bool(_CIPHERTEXT_WORDS.search(path.split(".")[0])) == (table in CIPHERTEXT_TABLES)

    return Matcher(top, False, is_on_its_side).match(SECURITY_SIDES[table])


def _bits(signal: str) -> int:
    return PINS[SIGNALS[signal]].fields[signal].bits


def _of_its_direction(candidates: Sequence[Candidate]) -> list[Candidate]:
    return [candidate for candidate in candidates if not candidate.misfit.endswith("put")]


def _common_pattern(settled: dict[str, Candidate]) -> str | None:
    """What most names have before and after the specification's."""
    patterns: Counter[str] = Counter()
    for signal, candidate in settled.items():
        within = r"[_.\[\]]*".join(signal) + r"\]?"
        if found := re.search(within, candidate.text, re.IGNORECASE):
            patterns[f"{candidate.text[: found.start()]}*{candidate.text[found.end() :]}"] += 1
    return patterns.most_common(1)[0][0] if patterns else None


def _abbreviated(signals: Sequence[str]) -> list[str]:
    patterns, left = [], list(signals)
    for family in _FAMILIES:
        members = [s for s in SIGNALS if re.fullmatch(family.replace("*", ".*"), s)]
        if set(members) <= set(left):
            patterns += [family.replace("[123]", n) for n in "123"] if "[" in family else [family]
            left = [signal for signal in left if signal not in members]
    return [*patterns, *left]
