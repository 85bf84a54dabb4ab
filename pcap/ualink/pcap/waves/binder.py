"""Binds a description to one view, and makes points of what fits."""

import difflib
from collections.abc import Iterator
from dataclasses import asdict, dataclass, field, replace
from typing import Any

from ualink.binding import Description, Role
from ualink.binding.description import CIPHERTEXT_TABLES, TL_ROLES, Interface, InterfaceBinding
from ualink.binding.flit_wiring import LINK_UP_VECTOR, lane_vector, ready_vector
from ualink.binding.link_wiring import link_layout, link_tables, link_vector
from ualink.binding.packing import part_of, signal_named
from ualink.binding.references import NO_SUCH_NAME, Piece
from ualink.binding.wiring import wire_to_watch
from ualink.pcap.records import Layer
from ualink.pcap.waves.dl import DlPoint
from ualink.pcap.waves.points import Point, Settings
from ualink.pcap.waves.sampling import Gather, gather
from ualink.pcap.waves.tl import EVERY_PORT, Lanes, TlPoint
from ualink.pcap.waves.traces import listed
from ualink.pcap.waves.upli import UpliPoint
from ualink.pcap.waves.views import View
from ualink.protocol.tl import Device
from ualink.protocol.upli import DEFAULT_ATOMICS, PINS, Side
from ualink.protocol.upli.absence import dispensable_signals, inapplicable_rules, missing_pins
from ualink.protocol.upli.signals import SIGNALS

_OPTIONAL = ("first", "last", "error", "group_start", "link_up", "control", "fault")
_TELL_OF_TROUBLE = ("error", "control", "fault")
_PLACES = {Role.COMPLETER: "destination", Role.ORIGINATOR: "source"}
_MOST_COMPARED = 5000


def tables_of(design: Description, layer: Layer | None) -> dict[str, Layer]:
    """With no layer, those of the live suite's capture."""
    role = design.role
    tables = dict.fromkeys([interface.table for interface in design.interfaces], Layer.UPLI)
    if role is Role.TL:
        tables |= {"tx": Layer.TL, "rx": Layer.TL}
    elif role is Role.DL and layer is Layer.TL:
        tables |= {"from_tl": Layer.TL, "to_tl": Layer.TL}
    elif role.has_links:
        tables |= {prefix + way: Layer.DL for prefix in link_tables(design) for way in ("tx", "rx")}
    return {table: own for table, own in tables.items() if layer in (None, own)}


def by_hand(design: Description, table: str, signal: str, text: str) -> Description:
    """The description with one binding replaced. Empty text says that the signal is absent."""
    binding = getattr(design, table)
    if isinstance(binding, InterfaceBinding):
        signals = {k: old for k, old in binding.signals.items() if signal_named(k) != signal}
        packed = {
            bus: tuple(_bits_of(part) if part_of(part) == signal else part for part in parts)
            for bus, parts in binding.packed.items()
        }
        signals |= {signal: text} if text else {}
        absent = binding.absent + (signal,) * (not text)
        binding = replace(binding, signals=signals, packed=packed, absent=absent)
    else:
        binding = replace(binding, **{signal: text})
    return replace(design, **{table: binding})


def _bits_of(part: str | int) -> int:
    signal, width = part_of(part), str(part).partition(":")[2].strip()
    assert signal
    return int(width) if width.isdecimal() else PINS[SIGNALS[signal]].fields[signal].bits


@dataclass
class Fit:
    """How a description fits a view."""

    design: Description
    view: View
    tables: dict[str, Layer]
    is_guessed: bool = False
    """If so, nothing is known of the design but these signals."""
    unseen: list[str] = field(default_factory=list)
    """Optional signals that the description has, and the trace does not."""

    def __post_init__(self) -> None:
        self._wire()
        self.is_exact = not self.problems and not self.left_out
        optional = dispensable_signals(self.design.port_counts[-1]).union(_OPTIONAL)
        for key, problem in self.problems.items():
            table, _, signal = key.partition(" ")
            if NO_SUCH_NAME in problem and signal in optional and "." not in table:
                self.design = by_hand(self.design, table, signal, "")
                self.unseen.append(key)
        if self.unseen:
            self._wire()

    def _wire(self) -> None:
        self.wiring, problems = wire_to_watch(self.design, self.view.top)
        self._vectors = {vector.name: vector for vector in self.wiring.flits.vectors}
        found = {table: [*self._pieces(table)] for table in self.tables}
        self.pieces = [piece for pieces in found.values() for piece in pieces]
        self.left_out = [table for table in self.tables if not found[table]] * bool(self.pieces)
        """The tables of which the trace has nothing."""
        self.problems = {
            key: problem
            for key, problem in problems.items()
            if self._has(key.split()[0].partition(".")[0])
        }
        self._has_link_up = "tl link_up" not in problems and LINK_UP_VECTOR in self._vectors

    def _has(self, table: str) -> bool:
        return table in self.tables and table not in self.left_out

    def _pieces(self, table: str) -> Iterator[Piece]:
        design, bound = self.design, []
        if self.tables[table] is Layer.UPLI:
            bound = [self.wiring.signals[i.name] for i in design.interfaces if i.table == table]
        elif self.tables[table] is Layer.TL:
            bound = [each.bound for name, each in self._vectors.items() if name.startswith(table)]
        else:
            for link, prefix in enumerate(link_tables(design)):
                if table in (f"{prefix}tx", f"{prefix}rx"):
                    signals = self._vectors[link_vector(link, table.endswith("tx"))].bound
                    bound.append(
                        {n: p for n, p in signals.items() if n not in ("ready", *_OPTIONAL)}
                    )
        return (p for signals in bound for pieces in signals.values() for p in pieces if p.terminal)

    @property
    def rank(self) -> int:
        return len(self.pieces) - len(self.problems)

    def explained(self, key: str) -> str:
        """A problem, with the names that are nearest to one that was not found."""
        _, is_unknown, name = self.problems[key].partition(NO_SUCH_NAME)
        if not is_unknown:
            return f"{key}: {self.problems[key]}"
        taken = {piece.name for piece in self.pieces}
        free = [path for path in self.view.slices if path not in taken][:_MOST_COMPARED]
        return f"{key}: there is no {name}{nearest_names(name, free)}"

    def points(self) -> Iterator[Point]:
        design = self.design
        yield from (self._upli(each) for each in design.interfaces if self._has(each.table))
        if tables := [t for t, layer in self.tables.items() if layer is Layer.TL and self._has(t)]:
            yield self._tl(tables)
        for link, prefix in enumerate(link_tables(design) if design.role.has_links else ()):
            if self._has(f"{prefix}tx") or self._has(f"{prefix}rx"):
                yield self._link(link, prefix)

    def _settings(self, judged: str, **own: Any) -> Settings:
        design, facts = self.design, self.design.tl
        if self.is_guessed:
            return {key: own[key] for key in ("name", "port", "marks_groups") if key in own}
        atomics = DEFAULT_ATOMICS if design.role in TL_ROLES else design.atomic_table or {}
        return own | {
            "judged": judged,
            "stall_cycles": design.limits.stall_cycles,
            "caches": bool(facts.cache_ways),
            "message_enables": facts.message_enables,
            "enables_by_address": facts.enables_by_address,
            "atomic_operands": {op_type: each.operands for op_type, each in atomics.items()},
        }

    def _upli(self, interface: Interface) -> UpliPoint:
        design, bound = self.design, self.wiring.signals[interface.name]
        shown = {s: any(piece.terminal for piece in bound.get(s, ())) for s in SIGNALS}
        missing, unshown = self.wiring.missing[interface.name], [s for s in shown if not shown[s]]
        own: Settings = {"name": design.top if self.is_guessed else interface.name}
        if design.role in _PLACES:
            own |= {"place": _PLACES[design.role], "accelerator_id": design.accelerator_id}
        if design.role is Role.SECURITY:
            # No pin shows the mode, so it is taken to be the strongest that the block has.
            is_outer = interface.table in CIPHERTEXT_TABLES
            own |= {"encrypted": is_outer, "auth": is_outer or design.security.integrity}
        is_completer = interface.side is Side.COMPLETER
        return UpliPoint(
            title=f"UPLI at {bound['ReqVld'][0].name}",
            settings=self._settings("b" if is_completer else "a", **own),
            station=interface.station,
            vectors=[gather(self.view, PINS[side], bound) for side in Side],
            excused={*inapplicable_rules({}, shown)},
            side=None if self.is_guessed else interface.side,
            missing=missing,
            hidden={side: missing_pins(side, unshown) & ~missing[side] for side in Side},
            place_in_an_accelerator=("source" if is_completer else "destination")
            * (design.role in TL_ROLES),
        )

    def _gather(self, name: str) -> Gather:
        return gather(self.view, self._vectors[name].layout, self._vectors[name].bound)

    def _tl(self, tables: list[str]) -> TlPoint:
        design, always = self.design, Gather(constant=EVERY_PORT)
        vectors = [self._gather(LINK_UP_VECTOR) if self._has_link_up else always]
        directions: list[Lanes] = []
        names: list[str] = []
        # Within a cycle, what is received comes first.
        for table in reversed(tables):
            form = self.wiring.flits.formats[table]
            lanes = [lane_vector(table, n) for n in range(design.port_counts[-1])]
            lanes = lanes[:1] if form.is_shared else lanes
            words = range(len(vectors), len(vectors) + len(lanes))
            directions.append(Lanes(int(table in ("rx", "to_tl")), form, words, words.stop))
            vectors += map(self._gather, lanes)
            has_ready = ready_vector(table) in self._vectors
            vectors.append(self._gather(ready_vector(table)) if has_ready else always)
            names.insert(0, self._vectors[lanes[0]].bound["data"][0].name)
        return TlPoint(
            title=f"TL flits at {' / '.join(names)}",
            settings=self._settings("both" if design.role is Role.DL else "a"),
            station=0,
            vectors=vectors,
            directions=directions,
        )

    def _link(self, link: int, prefix: str) -> DlPoint:
        design, facts = self.design, self.design.dl
        station, port = divmod(link, design.port_counts[-1])
        has = {way: self._has(prefix + way) for way in ("tx", "rx")}
        tx, rx = (self.wiring.flits.formats[prefix + way] for way in has)
        sent, given = (self._vectors[link_vector(link, way == "tx")] for way in has)
        vectors = [self._gather(sent.name), self._gather(given.name)]
        if not given.bound.get("ready"):
            ready = link_layout(False, 0).mask("ready") * has["tx"]
            vectors[1] = vectors[1]._replace(constant=vectors[1].constant | ready)
            tx = replace(tx, optional=tx.optional - {"ready"})
        is_blind = any(f"{prefix}rx {signal}" in self.unseen for signal in _TELL_OF_TROUBLE)
        others = "device", "gbps", "flit_cycles", "half_rate", "promises"
        own = {k: v for k, v in asdict(facts).items() if k not in others}
        own |= {"sender": Device.ACCELERATOR} if prefix else {}
        marks_groups = bool(given.bound.get("group_start"))
        names = [v.bound["data"][0].name for v in (sent, given) if v.bound.get("data")]
        return DlPoint(
            title=f"DL flits at {' / '.join(names)}",
            settings=self._settings(
                "a" if has["tx"] else "b",
                **own,
                name=self._link_name(station, port, prefix),
                port=port,
                up_to=Layer.DL if design.role is Role.DL else Layer.UPLI,
                at_pins=all(has.values()) and not is_blind,
                marks_groups=marks_groups,
            ),
            station=station,
            vectors=vectors,
            tx=tx,
            rx=rx,
            station_gbps=facts.gbps,
            flit_cycles=facts.flit_cycles if has["tx"] and not self.is_guessed else None,
        )

    def _link_name(self, station: int, port: int, prefix: str) -> str:
        design = self.design
        if prefix:
            return f"accelerator {station - design.stations}"
        if design.role.routes:
            return f"the Switch's station {station} port {port}"
        return f"port {port}" if design.role is Role.STATION else "link"


def nearest_names(name: str, names: list[str]) -> str:
    """The end of a message, or nothing if no name is near."""
    by_key = {_key(each): each for each in names}
    near = [by_key[key] for key in difflib.get_close_matches(_key(name), by_key, n=3)]
    return f"; the nearest {'are' if near[1:] else 'is'} {listed(near, 'and')}" * bool(near)


def _key(name: str) -> str:
    return "".join(filter(str.isalnum, name)).lower()
