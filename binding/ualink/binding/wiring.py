"""Finds each of the specification's signals among the top module's ports."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from fnmatch import fnmatchcase

from ualink.binding.description import SECURITY_SIDES, Description, Interface, Role
from ualink.binding.errors import DescriptionError, suggestion
from ualink.binding.flit_wiring import FlitWiring, wire_flits
from ualink.binding.link_wiring import wire_links
from ualink.binding.packing import UNSETTLED, signal_named, signals_meant_for, unpack
from ualink.binding.ports import Terminal, TopModule
from ualink.binding.references import BadReferenceError, Piece, Placement, Resolver
from ualink.protocol.upli import PINS, Side
from ualink.protocol.upli.absence import PER_PORT_ENDINGS, dispensable_signals, inapplicable_rules
from ualink.protocol.upli.signals import SIGNALS
from ualink.protocol.upli.spelling import spelling, styled

SIGNAL_SET_RULE = "UPLI.signal-set"


@dataclass
class Wiring:
    clocks: list[Piece] = field(default_factory=list)
    resets: list[Piece] = field(default_factory=list)
    signals: dict[str, dict[str, list[Piece]]] = field(default_factory=dict)
    """By the interface's name and then the specification's. An absent signal has no entry."""
    missing: dict[str, dict[Side, int]] = field(default_factory=dict)
    """By interface, masks of the pins that the design has no wire for."""
    flits: FlitWiring = field(default_factory=FlitWiring)
    ties: list[tuple[Piece, int]] = field(default_factory=list)
    copies: list[tuple[Piece, list[Piece]]] = field(default_factory=list)
    """Inputs that follow other ports of the design."""
    sideband: list[Terminal] = field(default_factory=list)
    """The terminals with bits that have no part in UPLI, flits, clock or reset."""
    taken: dict[Terminal, int] = field(default_factory=lambda: defaultdict(int))
    """Masks of the bits that have such a part."""
    driven: set[Terminal] = field(default_factory=set)
    absent: list[str] = field(default_factory=list)
    """The signals for which the suite or a constant stands in."""
    inapplicable: dict[str, str] = field(default_factory=dict)
    """The rules that need an absent signal, each with the reason."""


def wire(design: Description, top: TopModule) -> Wiring:
    binder = _Binder(design, top)
    if binder.problems:
        exchanged = replace(design, ingress=design.egress, egress=design.ingress)
        if exchanged != design and not _Binder(exchanged, top, suggests=False).problems:
            raise DescriptionError(
                f"[ingress] and [egress] are the wrong way round. Requests enter {design.top} at "
                "[ingress], and leave at [egress]."
            )
        of_upli = any(key.startswith(("upli", *SECURITY_SIDES)) for key in binder.problems)
        rule = f" ({SIGNAL_SET_RULE})" * of_upli
        heading = f"The ports of {design.top} do not fit the description{rule}:"
        lines = [f"{key}: {problem}" for key, problem in binder.problems.items()]
        raise DescriptionError(
            "\n".join([("\n  ".join([heading, *lines])), top.syntax_errors]).strip()
        )
    return binder.wiring


def wire_to_watch(design: Description, top: TopModule) -> tuple[Wiring, dict[str, str]]:
    """For one who drives nothing. It gives what fits, and by key what is wrong with the rest."""
    binder = _Binder(replace(design, ties={}), top, only_watches=True)
    return binder.wiring, binder.problems


class _Binder:
    def __init__(
        self,
        design: Description,
        top: TopModule,
        *,
        only_watches: bool = False,
        suggests: bool = True,
    ) -> None:
        self.wiring = wiring = Wiring()
        self.problems: dict[str, str] = {}
        """By key, so that a mistake is told once and not for each station."""
        self._design, self._only_watches = design, only_watches
        self._resolver = Resolver(top, suggests=suggests and not only_watches)
        self._dispensable = dispensable_signals(design.port_counts[-1])
        self._drivers: dict[Terminal, list[tuple[int, str]]] = defaultdict(list)
        for key, pieces in ("clock", wiring.clocks), ("reset", wiring.resets):
            for text in getattr(design, key):
                pieces += self._bind(key, text, range(1, 2), True, Placement())
        for interface in design.interfaces:
            self._bind_interface(interface)
        if design.role in (Role.TL, Role.DL):
            wiring.flits = wire_flits(design, self._bind, self.problems)
        if design.role.has_links:
            links = wire_links(design, self._bind, self.problems)
            wiring.flits.vectors += links.vectors
            wiring.flits.formats |= links.formats
        for text, value in design.ties.items():
            self._tie(text, value)
        terminals = dict.fromkeys(piece.terminal for piece in top.slices.values())
        wiring.driven |= {t for t in terminals if t.is_input and t.ours_to_drive}
        wiring.sideband = [t for t in terminals if wiring.taken[t] != (1 << t.bits) - 1]
        if design.role.has_upli:
            self._note_absences()

    def _bind(
        self,
        key: str,
        text: str | Piece,
        widths: Sequence[int],
        is_input: bool,
        placement: Placement,
    ) -> list[Piece]:
        """Of a range of widths, a message names only the widest, which is the standard's."""
        width = widths[-1] if isinstance(widths, range) else " or ".join(map(str, widths))
        try:
            if text == UNSETTLED:
                wanted = f"{'input' if is_input else 'output'} of width {width}"
                raise BadReferenceError(f'still "{UNSETTLED}"; it needs an {wanted}')
            pieces = (
                [text]
                if isinstance(text, Piece)
                else self._resolver.resolve(text, widths[-1], placement)
            )
            if (bits := sum(piece.bits for piece in pieces)) not in widths:
                each = f" for each {placement.unit}" * (placement.stations > 1)
                name = pieces[0].name if len(pieces) == 1 and pieces[0].name else text
                raise BadReferenceError(f"{name} has {bits} bits{each}, not {width}")
            if self._only_watches:
                return pieces
            if is_input and _is_constant(pieces):
                raise BadReferenceError(
                    "an input cannot be a constant; if the design has none, list it under absent"
                )
            for piece in pieces:
                if piece.terminal:
                    self.wiring.taken[piece.terminal] |= self._claim(key, piece, is_input)
        except BadReferenceError as error:
            self.problems.setdefault(key, str(error))
            return []
        return pieces

    def _claim(self, key: str, piece: Piece, is_input: bool) -> int:
        terminal, mask = piece.terminal, (1 << piece.bits) - 1 << piece.lsb
        assert terminal
        if terminal.is_input not in (None, is_input):
            raise BadReferenceError(f"{piece.name} should be an {'in' if is_input else 'out'}put")
        if is_input:
            for other, user in self._drivers[terminal]:
                if other & mask:
                    raise BadReferenceError(f"those bits of {terminal.path} are driven as {user}")
            self._drivers[terminal].append((mask, key))
            self.wiring.driven.add(terminal)
        return mask

    def _bind_interface(self, interface: Interface) -> None:
        binding = interface.binding
        placement = Placement(interface.station, self._design.stations, binding.strides)
        named = self._named(interface, placement)
        absent = self._declared_absent(interface) - set(named)
        bound = self.wiring.signals[interface.name] = {}
        missing = self.wiring.missing[interface.name] = dict.fromkeys(Side, 0)
        for signal, side in SIGNALS.items():
            key, pins = f"{interface.table} {signal}", PINS[side].fields[signal]
            is_input = side is not interface.side
            pattern = binding.inputs if is_input else binding.outputs
            if signal in absent:
                self._check_absence(key, signal, is_input)
            elif (text := named.get(signal, styled(pattern, signal))) is not None:
                least = (
                    self._design.port_counts[-1] if signal.endswith(PER_PORT_ENDINGS) else pins.bits
                )
                bound[signal] = self._bind(
                    key, text, range(least, pins.bits + 1), is_input, placement
                )
                if signal in self._dispensable and bound[signal] and _is_constant(bound[signal]):
                    self.problems[key] = "list it under absent, and the suite will stand in for it"
            # Any other absent input is just ignored by the design, with whatever follows from that.
            if signal in bound or signal in self._dispensable:
                end = pins.lsb + sum(piece.bits for piece in bound.get(signal, ()))
                missing[side] |= pins.mask >> end << end
        for bus in binding.strides:
            if not self._resolver.is_a_name(bus):
                self.problems[f"{interface.table}.strides"] = f"there is no bus {bus}"

    def _named(self, interface: Interface, placement: Placement) -> dict[str, str | Piece | None]:
        """None for a signal in a packed vector that has a problem of its own."""
        table, binding = interface.table, interface.binding
        entries: list[tuple[str, str, str | Piece | None]]
        entries = [(f"{table}.signals", name, str(text)) for name, text in binding.signals.items()]
        for bus, parts in binding.packed.items():
            key = f"{table}.packed.{bus}"
            try:
                entries += [(key, *part) for part in unpack(bus, parts, self._resolver, placement)]
            except BadReferenceError as error:
                self.problems.setdefault(key, str(error))
                entries += [(key, signal, None) for signal in signals_meant_for(bus, parts)]
        named: dict[str, str | Piece | None] = {}
        for key, name, source in entries:
            if (signal := signal_named(name)) is None:
                self.problems[f"{key} {name}"] = (
                    f"UPLI has no such signal{suggestion(name, SIGNALS)}"
                )
            elif source is not None and named.get(signal) is not None:
                self.problems[f"{key} {name}"] = f"{signal} is named twice"
            else:
                named[signal] = named.get(signal) or source
        return named

    def _declared_absent(self, interface: Interface) -> set[str]:
        absent = set()
        for pattern in interface.binding.absent:
            parts = "*".join(map(spelling, pattern.split("*")))
            found = {signal for signal in SIGNALS if fnmatchcase(spelling(signal), parts)}
            if not found:
                hint = suggestion(pattern, SIGNALS)
                self.problems[f"{interface.table}.absent {pattern}"] = (
                    f"UPLI has no such signal{hint}"
                )
            absent |= found
        return absent

    def _check_absence(self, key: str, signal: str, is_input: bool) -> None:
        if signal in self._dispensable:
            return
        if signal.endswith("Vld"):
            self.problems[key] = "it cannot be absent"
        elif not is_input:
            self.problems[key] = "it cannot be absent; if it never changes, bind it to a constant"

    def _tie(self, text: str, value: int | str) -> None:
        key = f"ties {text}"
        try:
            piece, *others = self._resolver.resolve(text, 1, Placement())
            if others or piece.inverted or not piece.terminal:
                raise BadReferenceError("name one input, or a slice of one")
            source = self._resolver.resolve(
                f"{value:#x}" if isinstance(value, int) else value, piece.bits, Placement()
            )
            if (bits := sum(part.bits for part in source)) != piece.bits:
                raise BadReferenceError(f"it has {piece.bits} bits, and {value} has {bits}")
            mask = self._claim(f"the tie {text}", piece, is_input=True)
            if len(source) == 1 and _is_constant(source):
                self.wiring.ties.append((piece, source[0].value))
            else:
                self.wiring.copies.append((piece, source))
                self.wiring.taken[piece.terminal] |= mask
        except BadReferenceError as error:
            self.problems[key] = str(error)

    def _note_absences(self) -> None:
        wiring = self.wiring
        inputs: dict[str, bool] = {}
        outputs: dict[str, bool] = {}
        for interface in self._design.interfaces:
            for signal, side in SIGNALS.items():
                present = not _is_constant(wiring.signals[interface.name].get(signal, []))
                (outputs if side is interface.side else inputs)[signal] = present
        wiring.absent = [s for s in SIGNALS if not (inputs.get(s, True) and outputs.get(s, True))]
        wiring.inapplicable = inapplicable_rules(inputs, outputs)
        if wiring.absent:
            wiring.inapplicable[SIGNAL_SET_RULE] = f"the design lacks {', '.join(wiring.absent)}"
        elif any(any(masks.values()) for masks in wiring.missing.values()):
            wiring.inapplicable[SIGNAL_SET_RULE] = (
                "the credit signals are for fewer than four ports"
            )


def _is_constant(pieces: list[Piece]) -> bool:
    return not any(piece.terminal for piece in pieces)
