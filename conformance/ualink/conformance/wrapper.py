"""Generates the flat wrapper through which every design meets the suite.

Each side of each interface is one vector, since a VPI call costs about the same at any width.
"""

from collections import defaultdict

from ualink.binding import Description
from ualink.binding.elaboration import Slice, TopModule, literal
from ualink.binding.wiring import Wiring
from ualink.conformance.simulation.ports import CLOCK, RESET, TOP, pins_port, sideband_port
from ualink.protocol.upli import PINS, Side


def sideband_in_order(wiring: Wiring) -> list[Slice]:
    """Inputs first. A sideband port's place in this list gives its name in the wrapper."""
    return sorted(wiring.sideband, key=lambda port: not port.is_input)


def wrapper_source(design: Description, top: TopModule, wiring: Wiring) -> str:
    ports = [f"input logic {CLOCK}", f"input logic {RESET}"]
    nets = {name: f"port_{index}" for index, name in enumerate(top.ports)}
    body = [f"logic [{top.ports[name].bits - 1}:0] {net};" for name, net in nets.items()]
    drivers: dict[str, list[tuple[Slice, str]]] = defaultdict(list)
    drivers[wiring.clock.port].append((wiring.clock, CLOCK))
    drivers[wiring.reset.port].append((wiring.reset, "!" * (design.reset_active == "high") + RESET))

    def read(piece: Slice) -> str:
        return f"{nets[piece.port]}[{piece.lsb} +: {piece.bits}]"

    for interface in design.interfaces:
        bound = wiring.signals[interface.name]
        for side in Side:
            name, fields = pins_port(interface.name, side), PINS[side].fields
            direction = "output" if side is interface.side else "input"
            ports.append(f"{direction} logic [{PINS[side].bits - 1}:0] {name}")
            if side is interface.side:
                parts = [read(bound[signal]) for signal in reversed(fields)]
                body.append(f"assign {name} = {_concatenation(parts)};")
                continue
            for signal, field in fields.items():
                source = f"{name}[{field.lsb} +: {field.bits}]"
                drivers[bound[signal].port].append((bound[signal], source))
    for index, port in enumerate(sideband_in_order(wiring)):
        name = sideband_port(index)
        ports.append(f"{'input' if port.is_input else 'output'} logic [{port.bits - 1}:0] {name}")
        if port.is_input:
            drivers[port.port].append((port, name))
        else:
            body.append(f"assign {name} = {read(port)};")
    for name, pieces in drivers.items():
        body.append(f"assign {nets[name]} = {_driven(top.ports[name].bits, pieces)};")

    parameters = ", ".join(
        f".{name}({literal(value)})" for name, value in design.parameters.items()
    )
    # An escaped identifier names the same port as the plain one, and whatever it holds is a name.
    connections = ",\n    ".join(f".\\{name} ({net})" for name, net in nets.items())
    body.append(f"{design.top} #({parameters}) dut (\n    {connections}\n  );")
    return (
        f"module {TOP} (\n  "
        + ",\n  ".join(ports)
        + "\n);\n  "
        + "\n  ".join(body)
        + "\nendmodule\n"
    )


def control_file() -> str:
    """Only the wrapper's ports are open to VPI, so Verilator is free to optimise the rest."""
    public = ("UPLI*", "*_pins", "sideband_*")
    lines = [f'public_flat_rw -module "{TOP}" -var "{pattern}"' for pattern in public]
    lines += [f'tracing_off -scope "*{TOP}.{name}"' for name in ("port_*", "*_pins", "sideband_*")]
    return "\n".join(["`verilator_config", *lines, ""])


def _driven(bits: int, pieces: list[tuple[Slice, str]]) -> str:
    """A whole input port, with 0 wherever nothing is bound."""
    parts, done = [], 0
    for piece, source in sorted(pieces, key=lambda entry: entry[0].lsb):
        parts += [f"{piece.lsb - done}'d0"] * (piece.lsb > done) + [source]
        done = piece.lsb + piece.bits
    parts += [f"{bits - done}'d0"] * (bits > done)
    return _concatenation(parts[::-1])


def _concatenation(parts: list[str]) -> str:
    return "{\n    " + ",\n    ".join(parts) + "\n  }" if len(parts) > 1 else parts[0]
