"""Empty modules with UPLI ports in any style, and descriptions of them."""

import re

from ualink.conformance.design import open_design
from ualink.protocol.upli import PINS, Side

DESCRIPTION = """
format = 1
role = "completer"
top = "mine"
sources = ["mine.sv"]
clock = "clk"
reset = "rst"
reset_active = "high"
memory = [{ base = 0, size = 4096 }]
[upli]
inputs = "s_"
outputs = "s_"
"""


def snake(name):
    return re.sub(r"(?<=[a-z0-9])(?=[A-Z])", "_", name).lower()


def signals(side=Side.COMPLETER):
    """(name, bits, direction) for a design that plays this side."""
    return [
        (name, field.bits, "output" if driver is side else "input")
        for driver in Side
        for name, field in PINS[driver].fields.items()
    ]


def module(ports, body=""):
    return (
        "module mine #(parameter longint Base = 0) (\n"
        + ",\n".join(ports)
        + f"\n);\n{body}endmodule\n"
    )


def design_with(folder, *swaps, top="", more="", without="?"):
    """`top` and `more` go around the description. `without` matches ports to leave out."""
    ports = ["input clk", "input rst", "input [2:0] mode", "output busy"]
    ports += [
        f"{direction} [{bits - 1}:0] s_{snake(name)}"
        for name, bits, direction in signals()
        if without == "?" or not re.search(without, name)
    ]
    source = module(ports)
    for old, new in swaps:
        assert old in source
        source = source.replace(old, new)
    (folder / "mine.sv").write_text(source)
    (folder / "mine.toml").write_text(top + DESCRIPTION + more)
    return open_design(str(folder / "mine.toml"))
