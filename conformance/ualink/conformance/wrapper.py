"""Generates the flat wrapper through which every design meets the suite.

Each side of each interface is one vector, since a VPI call costs about the same at any width.
Names from the design are written as escaped identifiers, so whatever they hold is a name.
"""

from collections import defaultdict
from collections.abc import Iterator

from ualink.binding import Description
from ualink.binding.elaboration import overrides
from ualink.binding.flit_wiring import Vector
from ualink.binding.ports import Port, Terminal, TopModule
from ualink.binding.references import Piece
from ualink.binding.wiring import Wiring
from ualink.conformance.simulation.ports import CLOCK, RESET, TOP, of_copy, pins_port, sideband_port
from ualink.protocol.upli import PINS, Side

_COPY = "ualink_copy"
_Drivers = dict[Terminal, list[tuple[Piece, str]]]


def wrapper_source(design: Description, top: TopModule, wiring: Wiring) -> str:
    ports = [f"input wire {CLOCK}", f"input wire {RESET}"]
    body = [line for port in top.ports for line in _declarations(design, port)]
    drivers: _Drivers = defaultdict(list)
    for piece in wiring.clocks:
        _drive(drivers, piece, CLOCK)
    for piece in wiring.resets:
        _drive(drivers, piece, f"(~{RESET})" if design.reset_active == "high" else RESET)
    for piece, source in wiring.copies:
        _drive(drivers, piece, _concatenation([_read(part) for part in source]))
    for name, is_output, layout, bound in (*_upli_vectors(design, wiring), *wiring.flits.vectors):
        ports.append(f"{'output' if is_output else 'input'} wire [{layout.bits - 1}:0] {name}")
        parts = []
        for signal, field in layout.fields.items():
            at = field.lsb
            for piece in bound.get(signal, ()):
                if is_output:
                    parts.append(_read(piece))
                else:
                    _drive(drivers, piece, f"{name}[{at} +: {piece.bits}]")
                at += piece.bits
            if lacking := field.lsb + field.bits - at:
                parts.append(f"{lacking}'d0")
        if is_output:
            body.append(f"assign {name} = {_concatenation(parts)};")
    spare = {terminal: sideband_port(index) for index, terminal in enumerate(wiring.sideband)}
    for terminal, name in spare.items():
        if terminal in wiring.driven:
            ports.append(f"input wire [{terminal.bits - 1}:0] {name}")
            drivers.setdefault(terminal, [])
        else:
            ports.append(f"output wire [{terminal.bits - 1}:0] {name}")
            body.append(f"assign {name} = {terminal.net};")
    for terminal, pieces in drivers.items():
        body.append(f"assign {terminal.net} = {_driven(terminal, pieces, spare.get(terminal))};")
    connections = [f".\\{port.name} ({'' if port.unusable else port.net})" for port in top.ports]
    instance = ",\n    ".join(connections)
    body.append(f"{design.top}{overrides(design.parameters)} dut (\n    {instance}\n  );")
    return "`timescale 1ps/1ps\n" + _with_copies(ports, body, design.role.copies)


def _with_copies(ports: list[str], body: list[str], copies: int) -> str:
    """The first copy stays `dut` of the top module. The others have ports with a prefix."""
    if copies == 1:
        return _module(TOP, ports, body)
    own = [port.rpartition(" ")[::2] for port in ports if not port.endswith((CLOCK, RESET))]
    more_ports, instances = [], []
    for copy in range(1, copies):
        more_ports += [f"{kind} {of_copy(name, copy)}" for kind, name in own]
        wires = [f".{CLOCK}", f".{RESET}", *[f".{n}({of_copy(n, copy)})" for _, n in own]]
        instances.append(f"{_COPY} copy{copy} ({', '.join(wires)});")
    return _module(_COPY, ports, body) + _module(TOP, ports + more_ports, body + instances)


def _module(name: str, ports: list[str], body: list[str]) -> str:
    header, items = ",\n  ".join(ports), "\n  ".join(body)
    return f"module {name} (\n  {header}\n);\n  {items}\nendmodule\n"


def ports_of(wrapper: str) -> list[tuple[str, str]]:
    """The direction and name of each port of its top module."""
    header = wrapper.rpartition(f"module {TOP} (")[2].partition(");")[0]
    return [(words[0], words[-1]) for words in map(str.split, header.split(","))]


def _upli_vectors(design: Description, wiring: Wiring) -> Iterator[Vector]:
    for interface in design.interfaces:
        for side in Side:
            name, bound = pins_port(interface.name, side), wiring.signals[interface.name]
            yield Vector(name, side is interface.side, PINS[side], bound)


def control_file() -> str:
    """Only the wrapper's ports are open to VPI, so Verilator is free to optimise the rest."""
    public = ("UPLI*", "*_pins", "*sideband_*")
    lines = [f'public_flat_rw -module "{TOP}" -var "{pattern}"' for pattern in public]
    lines += [f'tracing_off -scope "*{TOP}.{name}"' for name in ("port_*", *public[1:])]
    lines.append('coverage_off -file "*/wrapper.sv"')
    return "\n".join(["`verilator_config", *lines, ""])


def _declarations(design: Description, port: Port) -> Iterator[str]:
    if port.interface:
        yield from (f"wire [{pin.bits - 1}:0] {pin.net};" for pin in port.pins.values())
        settings = overrides(design.interface_parameters.get(port.name, {}))
        pins = ", ".join(f".\\{name} ({pin.net})" for name, pin in port.pins.items())
        yield f"\\{port.interface} {settings} {port.net} {port.dimensions} ({pins});"
    elif not port.unusable:
        yield f"wire [{port.bits - 1}:0] {port.net} {port.dimensions};"


def _drive(drivers: _Drivers, piece: Piece, source: str) -> None:
    if piece.terminal:
        drivers[piece.terminal].append((piece, "~" * piece.inverted + source))


def _read(piece: Piece) -> str:
    terminal = piece.terminal
    if terminal is None:
        return f"{piece.bits}'h{piece.value:x}"
    if piece.bits == terminal.bits:
        return "~" * piece.inverted + terminal.net
    if terminal.net.isidentifier():
        return f"{'~' * piece.inverted}{terminal.net}[{piece.lsb} +: {piece.bits}]"
    # An interface's member has its owner's type, in which an index need not count bits from 0.
    return f"{'~' * piece.inverted}{piece.bits}'({{{terminal.net}}} >> {piece.lsb})"


def _driven(terminal: Terminal, pieces: list[tuple[Piece, str]], sideband: str | None) -> str:
    """A whole input, whose unbound bits are the sideband's."""
    parts, done = [], 0
    end = Piece(terminal, terminal.bits, 0), ""
    for piece, source in [*sorted(pieces, key=lambda entry: entry[0].lsb), end]:
        parts += [f"{sideband}[{done} +: {piece.lsb - done}]"] * (piece.lsb > done) + [source]
        done = piece.lsb + piece.bits
    return _concatenation(parts[:-1])


def _concatenation(lowest_first: list[str]) -> str:
    parts = lowest_first[::-1]
    return "{\n    " + ",\n    ".join(parts) + "\n  }" if len(parts) > 1 else parts[0]
