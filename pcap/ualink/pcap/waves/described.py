"""Plans the reading of a trace by a design description."""

import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from ualink.binding import Description, DescriptionError, load_description
from ualink.binding.description import InterfaceBinding
from ualink.binding.elaboration import elaborate
from ualink.binding.loading import load_declarations
from ualink.binding.ports import TopModule
from ualink.binding.references import for_station
from ualink.pcap.files.options import ReadOptions
from ualink.pcap.records import CaptureError
from ualink.pcap.waves.binder import Fit, by_hand, tables_of
from ualink.pcap.waves.by_hand import bindings_by_hand
from ualink.pcap.waves.plans import Plan, refusal
from ualink.pcap.waves.searching import Wanted
from ualink.pcap.waves.traces import Trace, listed
from ualink.pcap.waves.views import View, view_of, view_of_all
from ualink.protocol.tl import Device
from ualink.protocol.upli.signals import SIGNALS
from ualink.protocol.upli.spelling import styled


def plan_by_description(trace: Trace, path: Path, options: ReadOptions) -> Plan:
    design = load_declarations(path, options.variant)
    if not (tables := tables_of(design, options.layer)):
        raise CaptureError(f"a design of role {design.role} has no {options.layer} at its ports")
    for table, signal, text in bindings_by_hand(options, tables):
        design = by_hand(design, table, signal, text)
    references = [text for table in tables for text in _references(design, table)]
    views = [*_views(trace, references, options)]
    fits = [Fit(design, view, tables) for view in views]
    best, rtl = max(fits, key=lambda fit: fit.rank), None
    if (not best.is_exact or _counts_bits(best)) and (rtl := _ports_of(path, options)):
        fits = [Fit(design, view.typed_by(rtl), tables) for view in views] + fits
        best = max(fits, key=lambda fit: fit.rank)
    if best.problems:
        raise _misfit(best, path, options, has_rtl=rtl is not None)
    plan = Plan([*best.points()], _choices(design), design.port_counts)
    resets = ["~" * (design.reset_active == "low") + reset for reset in design.reset]
    plan.time_by(trace, best.view, options, design.clock, resets)
    plan.tell(best.view, options)
    for remark in _remarks(best, fits, has_rtl=rtl is not None):
        options.tell(remark)
    return plan


def _references(design: Description, table: str) -> list[str]:
    binding = getattr(design, table)
    if not isinstance(binding, InterfaceBinding):
        texts = [v for k, v in vars(binding).items() if isinstance(v, str) and "order" not in k]
        return [*filter(None, texts)]
    side = next(each.side for each in design.interfaces if each.table == table)
    usual = [
        styled(binding.outputs if driver is side else binding.inputs, signal)
        for signal, driver in SIGNALS.items()
    ]
    return [*usual, *map(str, binding.signals.values()), *binding.packed]


def _views(trace: Trace, references: list[str], options: ReadOptions) -> Iterator[View]:
    numbered = {for_station(text, number) for text in references for number in range(4)}
    wanted, elsewhere = Wanted(numbered), [*options.signals.values()]
    root = trace.root.scope_named(options.scope) if options.scope else trace.root
    for scope in [root] if options.scope else wanted.likeliest(root) or [root]:
        view = view_of(scope, lambda path, _: re.sub(r"\d+", "0", path) in wanted or path in wanted)
        yield view.reaching(text.replace("/", ".") for text in elsewhere)
    if not trace.is_simulated:
        yield view_of_all(root).reaching(text.replace("/", ".") for text in elsewhere)


def _counts_bits(fit: Fit) -> bool:
    """Whether it selects bits of a signal whose declared range the file does not give."""
    signals = fit.view.signals
    return any(
        piece.name not in signals and piece.name.endswith("]") and " in " not in piece.name
        for piece in fit.pieces
        if piece.terminal and piece.terminal.path in signals
        if not signals[piece.terminal.path].declared
    )


def _ports_of(path: Path, options: ReadOptions) -> TopModule | None:
    with suppress(DescriptionError):
        return elaborate(load_description(path, options.variant))
    return None


def _choices(design: Description) -> dict[str, list[object]]:
    return {"auth": [*design.tl.auth], "sender": [*map(Device, design.devices)]}


def _misfit(fit: Fit, path: Path, options: ReadOptions, *, has_rtl: bool) -> CaptureError:
    where = fit.view.scope.title
    heading = f"the signals of {where} do not fit {path.name}:"
    if not options.scope:
        heading = f"no scope fits {path.name}. The nearest is {where}, and there:"
    advice = "Name a signal with --signal, or another scope with --scope."
    if not has_rtl:
        advice += " If the file has a struct or an array as one vector, the RTL sources are needed."
    return refusal(heading, fit.problems, fit.explained, advice)


def _remarks(best: Fit, fits: list[Fit], *, has_rtl: bool) -> Iterator[str]:
    if best.left_out:
        yield f"It has no signal of {listed([f'[{table}]' for table in best.left_out])}."
    if best.unseen:
        yield f"It lacks {listed(best.unseen, 'and')}. Rules that need these are not judged."
    if not has_rtl and _counts_bits(best):
        yield "Without the RTL sources, bits are selected as if each vector ran from [n-1:0]."
    others = {
        fit.view.scope.title: None
        for fit in fits
        if fit.rank == best.rank and not fit.problems and _probes(fit) != _probes(best)
    }
    if others:
        yield f"The description also fits {listed([*others], 'and')}. Choose with --scope."


def _probes(fit: Fit) -> set[int]:
    terminals = {piece.terminal.path for piece in fit.pieces if piece.terminal}
    return {part.probe for path in terminals for part in fit.view.parts[path]}
