"""Plans the reading of a trace by its names alone, with the matching of `ualink init`."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import islice
from typing import get_args

from ualink.binding import Description, Role
from ualink.binding.description import InterfaceBinding
from ualink.binding.flit_drafting import FlitGuesses
from ualink.binding.flit_tables import FlitBinding, TlFacts
from ualink.binding.housekeeping import find_clocks
from ualink.binding.matching import Candidate, Match, Matcher
from ualink.binding.names import meanings, read_name, read_names, words_of
from ualink.binding.ports import Slice
from ualink.pcap.files.options import ReadOptions
from ualink.pcap.records import CaptureError, Layer
from ualink.pcap.waves.binder import Fit, by_hand, nearest_names, tables_of
from ualink.pcap.waves.by_hand import bindings_by_hand
from ualink.pcap.waves.plans import Plan, refusal
from ualink.pcap.waves.searching import Wanted, scopes_around
from ualink.pcap.waves.traces import Scope, Signal, Trace, listed
from ualink.pcap.waves.views import View, view_of, view_of_all, with_direction
from ualink.protocol.dl.flits import ByteOrder, CrcOrder
from ualink.protocol.tl import Device
from ualink.protocol.upli import Side
from ualink.protocol.upli.absence import dispensable_signals
from ualink.protocol.upli.encodings import BIFURCATION_BY_PORTS
from ualink.protocol.upli.signals import SIGNALS

_BLANK = Description(1, Role.COMPLETER, "", (), ())
_OPTIONAL = dispensable_signals(ports=1)
_LEAST_SIGNALS = 12
"""With fewer of UPLI's, a request's valid is of some other bus."""
_MOST_SCOPES = 24
_MOST_INTERFACES = 64
_MARKS = {"i": True, "in": True, "o": False, "out": False}
_FLIT_MARKS = {"rx": True, "receive": True, "tx": False, "transmit": False}
_ABOUT_FLITS = frozenset(("flit", "link", "dl", "tl", *_FLIT_MARKS))
_INSTANCE = re.compile(r"(^|\.)(u\d*|gen|genblk\d*|inst)(_|\[|$)[^.]*$", re.IGNORECASE)
_FLIT_TABLES = {"tx": Layer.DL, "rx": Layer.DL}


@dataclass
class _Guess:
    """What one view seems to have."""

    view: View
    fits: list[Fit] = field(default_factory=list)
    matches: dict[str, Match] = field(default_factory=dict)
    """By the name of an interface."""

    unclear: list[Fit] = field(default_factory=list)
    """Those that are left out, beside an interface that is whole."""

    @property
    def depth(self) -> int:
        return self.view.scope.path.count(".")

    @property
    def size(self) -> int:
        return sum(len(fit.pieces) for fit in self.fits)


def plan_by_names(trace: Trace, options: ReadOptions) -> Plan:
    if options.layer is Layer.PHY:
        raise CaptureError("the physical layer is not read from signals")
    guesses = [guess for view in _views(trace, options) if (guess := _guess(view, options)).fits]
    if not guesses:
        raise CaptureError(
            f"no signals {f'in {options.scope} ' * bool(options.scope)}are named like UPLI's, or "
            "like the data and valid of flits. Give a design description with --design, or name "
            "them with --signal"
        )
    whole = [guess for guess in guesses if not any(fit.problems for fit in guess.fits)]
    best = max(guesses, key=lambda guess: guess.size)
    # What is whole and outermost is better than something larger, but not than anything.
    if near_enough := [guess for guess in whole if 3 * guess.size > best.size]:
        best = max(near_enough, key=lambda g: (-g.depth * trace.is_simulated, g.size))
    _check_keys(best, options)
    for fit in best.fits:
        if fit.problems:
            raise _misfit(best, fit)
    points = []
    for number, fit in enumerate(best.fits):
        for point in fit.points():
            point.station += number * _MOST_INTERFACES
            points.append(point)
    plan = Plan(points, _choices({point.layer for point in points}), (1, 2, 4))
    plan.time_by(trace, best.view, options)
    plan.tell(best.view, options)
    for remark in _remarks(best, whole):
        options.tell(remark)
    return plan


def _choices(layers: set[Layer]) -> dict[str, Sequence[object]]:
    choices: dict[str, Sequence[object]] = {}
    if Layer.DL in layers:
        choices |= {"crc_order": get_args(CrcOrder), "header_order": get_args(ByteOrder)}
    choices["auth"] = False, True
    return choices | {"sender": [*Device] if layers - {Layer.UPLI} else [Device.ACCELERATOR]}


def _is_a_bundle(path: str, scope: Scope) -> bool:
    """A struct has no clock. An interface may have one, and is then known by its name."""
    name = read_name(path)
    own = View(scope, {n: s for n, s in scope.items.items() if isinstance(s, Signal)})
    if _INSTANCE.search(path) or any(each.is_input is not None for each in own.signals.values()):
        return False
    return bool(name.words and not name.others) or not find_clocks([*own.slices.values()])


def _views(trace: Trace, options: ReadOptions) -> Iterator[View]:
    root = trace.root.scope_named(options.scope) if options.scope else trace.root
    given = [text.replace("/", ".") for text in options.signals.values()]
    if options.scope:
        views = [view_of(root, _is_a_bundle)]
    else:
        # With no clocks to go by, every module of a logic analyser would pass for a struct.
        enters = _is_a_bundle if trace.is_simulated else lambda path, scope: False
        named = [*Wanted(given).likeliest(root), root] if given else []
        views = [view_of(scope, enters) for scope in named]
        for is_likely, scopes in (
            (_has_upli, scopes_around(root, _is_about_requests, lambda signal: signal.bits == 1)),
            (
                _has_flits,
                scopes_around(root, _is_about_flits, lambda signal: _is_wide(signal.bits)),
            ),
        ):
            every = (view_of(scope, enters) for scope in islice(scopes, 8 * _MOST_SCOPES))
            views += islice(filter(is_likely, every), _MOST_SCOPES)
    views = [*{view.scope: view for view in views}.values()]
    # A scope with no signals of its own only seems to have those of a module within it.
    views.sort(key=lambda view: all(isinstance(each, Scope) for each in view.scope.items.values()))
    for view in views if trace.is_simulated else [*views, view_of_all(root)]:
        if any(signal.is_input is not None for signal in view.signals.values()):
            yield view.only(lambda path, view=view: _is_a_port(view, path)).reaching(given)  # type: ignore[misc]
        else:
            yield view.reaching(given)


def _is_a_port(view: View, path: str) -> bool:
    """An interface's members have no direction, so they all count."""
    items = view.scope.items
    owner = items.get(path.partition(".")[0]) or items.get(re.split(r"[.\[]", path)[0])
    while isinstance(owner, Scope) and owner.kind == "array":
        owner = next(iter(owner.items.values()), None)
    is_a_bus = isinstance(owner, Scope) and owner.kind in ("interface", "module")
    return view.signals[path].is_input is not None or is_a_bus


def _requests(view: View) -> list[Slice]:
    """The valid of each channel of Requests."""
    named = {p: piece for p, piece in view.slices.items() if piece.bits == 1 and "r" in p.lower()}
    names = read_names(named)
    spare = {path: meanings(names[path].words).get("ReqVld") for path in named}
    return [named[path] for path, count in spare.items() if count is not None and count <= 1]


def _has_upli(view: View) -> bool:
    return len(view.slices) > _LEAST_SIGNALS and bool(_requests(view))


def _has_flits(view: View) -> bool:
    return any(_is_wide(piece.bits) and _is_about_flits(p) for p, piece in view.slices.items())


def _is_about_requests(name: str) -> bool:
    return "req" in read_name(name).words


def _is_about_flits(name: str) -> bool:
    return not _ABOUT_FLITS.isdisjoint(words_of(name))


def _is_wide(bits: int) -> bool:
    return bits % 32 == 0


def _guess(view: View, options: ReadOptions) -> _Guess:
    guess = _Guess(view)
    interfaces = [*_interfaces(view, options)]
    taken = {each.piece for _, _, match in interfaces for each in match.settled.values()}
    for name, side, match in interfaces if options.layer in (None, Layer.UPLI) else ():
        name = "upli" if len(interfaces) == 1 else name
        signals = {signal: each.text for signal, each in match.settled.items()}
        absent = [s for s in _OPTIONAL if s not in signals and not _fitting(match, s)]
        role = Role.COMPLETER if side is Side.COMPLETER else Role.ORIGINATOR
        binding = InterfaceBinding("?", "?", {**signals}, absent=tuple(absent))
        design = replace(_BLANK, role=role, top=name, upli=binding)
        for _, signal, text in bindings_by_hand(_keys_for(name, options), {name: Layer.UPLI}):
            design = by_hand(design, "upli", signal, text)
        guess.fits.append(Fit(design, view, {"upli": Layer.UPLI}, is_guessed=True))
        guess.matches[name] = match
    free = [_as_a_flit_port(piece) for piece in view.slices.values() if piece not in taken]
    if options.layer is not Layer.UPLI and (fit := _flits(view, free, options)):
        guess.fits.append(fit)
    if not options.signals and any(f.design.top and not f.problems for f in guess.fits):
        guess.unclear = [fit for fit in guess.fits if fit.problems]
        guess.fits = [fit for fit in guess.fits if not fit.problems]
    return guess


def _keys_for(table: str, options: ReadOptions) -> ReadOptions:
    starts = {table, ""} if table == "upli" else {table}
    own = {key: text for key, text in options.signals.items() if key.rpartition(".")[0] in starts}
    return replace(options, signals=own)


def _check_keys(guess: _Guess, options: ReadOptions) -> None:
    tables = dict.fromkeys(guess.matches, Layer.UPLI) | _FLIT_TABLES
    for _ in bindings_by_hand(options, tables):
        pass


def _fitting(match: Match, signal: str) -> list[Candidate]:
    return [each for each in match.doubtful.get(signal, ()) if not each.misfit]


def _labels(path: str) -> set[str]:
    """Its words, each with the number that follows it, but for marks of direction."""
    return {*re.findall(r"[a-z]+\d*", re.sub(r" (?=\d)", "", " ".join(words_of(path))))} - {*_MARKS}


def _interfaces(view: View, options: ReadOptions) -> Iterator[tuple[str, Side, Match]]:
    """Each with its name: the words that its Requests' valid has and some other's has not."""
    valids = _requests(view)[:_MOST_INTERFACES]
    shared = set.intersection(*[_labels(valid.path) for valid in valids]) if valids else set()
    labels = {path: _labels(path) for path in view.slices}
    seen: set[frozenset[str]] = set()
    count = 0
    for valid in valids:
        own = {word for word in labels[valid.path] - shared if not read_name(word).words}
        side = Side.ORIGINATOR if valid.terminal.is_input is False else Side.COMPLETER
        if (key := frozenset([*own, side.name])) in seen:
            continue
        seen.add(key)
        match = Matcher(view.only(lambda path, own=own: own <= labels[path]).top, False).match(side)  # type: ignore[misc]
        if sum(s in match.settled or bool(_fitting(match, s)) for s in SIGNALS) >= _LEAST_SIGNALS:
            count += 1
            usual = "ingress" if side is Side.COMPLETER else "egress"
            yield "_".join(sorted(own)) or usual, side, match
    if not count and _keys_for("upli", options).signals:
        side = Side.COMPLETER
        yield "upli", side, Matcher(view.top, False).match(side)


def _as_a_flit_port(piece: Slice) -> Slice:
    """Its name must say which way it goes, if the file does not."""
    if piece.terminal.is_input is not None:
        return piece
    words = words_of(piece.path)
    if ways := [_FLIT_MARKS[word] for word in words if word in _FLIT_MARKS]:
        return with_direction(piece, ways[0]) if _is_wide(piece.bits) else piece
    if not (marks := [word for word in words if word in _MARKS]):
        return with_direction(piece, False) if _is_wide(piece.bits) else piece
    # In flit_in_ready it is the flits that come in, and in flit_ready_in it is the signal.
    is_of_the_flits = len(marks[-1]) > 1 and words[-1] != marks[-1]
    goes_against = is_of_the_flits and not {"ready", "rdy", "tready"}.isdisjoint(words)
    return with_direction(piece, _MARKS[marks[-1]] != goes_against)


def _flits(view: View, free: list[Slice], options: ReadOptions) -> Fit | None:
    given = {k: t for k, t in options.signals.items() if k.partition(".")[0] in _FLIT_TABLES}
    by_user = [*bindings_by_hand(replace(options, signals=given), _FLIT_TABLES)]
    for role in Role.TL, Role.DL:
        layer = Layer.TL if role is Role.TL else Layer.DL
        found = FlitGuesses(role, free)
        tables = {table: found.tables[table] for table in _FLIT_TABLES}
        for table, signal, text in by_user:
            tables[table] = tables[table] | {signal: text}
        needs = {"data", "valid"} | (
            {"message"} if role is Role.TL and not options.layer else set()
        )
        tables = {
            table: signals
            for table, signals in tables.items()
            if any(table == each for each, _, _ in by_user)
            or _is_about_flits(signals.get("data", ""))
        }
        if options.layer in (None, layer) and any(
            needs <= signals.keys() or (by_user and role is Role.DL) for signals in tables.values()
        ):
            return _fit_of_flits(view, layer, found, tables, options)
    return None


def _fit_of_flits(
    view: View,
    layer: Layer,
    found: FlitGuesses,
    tables: dict[str, dict[str, str]],
    options: ReadOptions,
) -> Fit:
    orders = {"byte_order": "big"} if options.byte_zero == "first" else {}
    if options.word_order and layer is Layer.TL:
        orders["word_order"] = options.word_order
    if layer is Layer.DL and "tx" in tables:
        tables["tx"] = {"ready": "1"} | tables["tx"]
    bindings = {table: FlitBinding(**orders | signals) for table, signals in tables.items()}  # type: ignore[arg-type]
    ports = found.ports if found.ports in BIFURCATION_BY_PORTS else 4
    if shared := [view.slices.get(binding.port) for binding in bindings.values() if binding.port]:
        ports = 2 if all(piece and piece.bits == 1 for piece in shared) else 4
    role = Role.TL if layer is Layer.TL else Role.SWITCH if found.stations > 1 else Role.STATION
    design = replace(
        _BLANK,
        role=role,
        stations=found.stations if role is Role.SWITCH else 1,
        bifurcations=(BIFURCATION_BY_PORTS[ports],),  # type: ignore[arg-type]
        tl=TlFacts(link_up=found.link_up),
        **bindings,  # type: ignore[arg-type]
    )
    return Fit(
        design,
        view,
        {t: own for t, own in tables_of(design, layer).items() if t in tables},
        is_guessed=True,
    )


def _explained(guess: _Guess, fit: Fit, key: str) -> str:
    """A problem, under the key that --signal takes."""
    table, _, signal = key.partition(" ")
    match, problem = guess.matches.get(fit.design.top), fit.explained(key).removeprefix(key)
    taken = {piece.name for each in guess.fits for piece in each.pieces}
    free = [path for path in guess.view.slices if path not in taken]
    if match is None:
        is_named = getattr(getattr(fit.design, table), signal, "")
        return f"{table}.{signal}" + (
            problem if is_named else f": no name is like it{nearest_names(key, free)}"
        )
    label = f"{fit.design.top}." * (len(guess.matches) > 1) + signal
    if signal in fit.design.upli.signals or signal not in match.doubtful:
        return label + problem
    if fitting := _fitting(match, signal):
        return f"{label}: it could be {listed([each.text for each in fitting])}"
    if misfits := match.doubtful[signal]:
        return f"{label}: {misfits[0].misfit}, which does not fit"
    return f"{label}: no name is like it{nearest_names(signal, free)}"


def _misfit(guess: _Guess, fit: Fit) -> CaptureError:
    what = "UPLI" if fit.design.top else "flits"
    heading = f"{guess.view.scope.title} seems to have {what}, but not every signal is clear:"
    advice = "Name each with --signal NAME=SIGNAL, or give a design description with --design."
    return refusal(heading, fit.problems, partial(_explained, guess, fit), advice)


def _remarks(best: _Guess, whole: Sequence[_Guess]) -> Iterator[str]:
    for fit in best.fits:
        if match := best.matches.get(name := fit.design.top):
            bound = fit.wiring.signals["upli"]
            lacking = [signal for signal in SIGNALS if signal not in bound]
            yield f"{name}: {len(bound)} signals are bound by their names." + (
                f" It lacks {listed(lacking, 'and')}, so rules that need these are not judged."
                * bool(lacking)
            )
            doubts = [
                f"{signal} = {match.settled[signal].text}"
                for signal in match.doubts
                if fit.design.upli.signals.get(signal) == match.settled[signal].text
            ]
            if doubts:
                yield f"{name}: the least sure are {listed(doubts, 'and', most=8)}."
        else:
            for table in fit.tables:
                binding, plain = vars(getattr(fit.design, table)), vars(FlitBinding())
                pairs = [
                    f"{k} = {text}" for k, text in binding.items() if text not in (plain[k], "1")
                ]
                yield f"{table}: {', '.join(pairs)}."
    for fit in best.unclear:
        what = f"The interface {fit.design.top} is" if fit.design.top else "Its flits are"
        key = next(iter(fit.problems))
        yield f"{what} left out, as not every signal is clear. {_explained(best, fit, key)}."
    own = best.view.scope
    others = {
        guess.view.scope.title: None
        for guess in whole
        if guess.view.scope is not own and guess.view.scope.path and own.path
        if guess.size > best.size or not guess.view.scope.path.startswith(f"{own.path}.")
    }
    if others:
        yield f"There are such signals in {listed([*others], 'and')} too. Choose with --scope."
