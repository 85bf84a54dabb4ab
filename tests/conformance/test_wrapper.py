"""The kinds of port that the example designs do not have, from `init` to a pass on Verilator."""

import pytest

from support.examples import EXAMPLES
from support.modules import signals, snake
from support.runs import conform, summary
from ualink.cli.main import main

pytestmark = pytest.mark.rtl


def awkward_top():
    """Nested and arrayed interfaces with no modport, odd ranges, and a struct of mixed members."""
    ports = [
        "req_if bus",
        "data_if lane [1:1]",
        "input reset",
        "inout pad",
        "input has_cargo",
        "input control_t control",
    ]
    members = {"req_if": [], "data_if": []}
    wires = {
        "clk_i": "bus.clk",
        "rst_i": "!reset",
        "scan_en_i": "0",
        "test_mode_i": "!control.enable",
    }
    for name, bits, direction in signals():
        port, outer = f"{snake(name)}_{direction[0]}", snake(name)
        if name == "OrigClkReq":
            wires[port] = "control.orig_clk_req"
        elif name.startswith(("Req", "OrigData")):
            kind, instance = (
                ("req_if", "bus.inner") if name.startswith("Req") else ("data_if", "lane[1]")
            )
            members[kind].append(f"logic [{bits}:1] {outer};")
            wires[port] = f"{instance}.{outer}"
        elif "Credit" in name:
            ports.append(f"{direction} [{bits - 1}:0] {outer} [1]")
            wires[port] = f"{outer}[0]"
        else:
            ports.append(f"{direction} [0:{bits - 1}] {outer}")
            wires[port] = outer
    return f"""
        typedef struct packed {{ logic enable, orig_clk_req; }} control_t;
        interface inner_if; {" ".join(members["req_if"])} endinterface
        interface req_if (input clk); inner_if inner (); endinterface
        interface data_if; {" ".join(members["data_if"])} endinterface
        module mine ({", ".join(ports)});
          logic seen; always @(posedge bus.clk or negedge reset) seen <= reset;
          always @(posedge bus.clk) assert (has_cargo == bus.inner.req_cmd[6]);
          scratchpad inner ({", ".join(f".{port}({net})" for port, net in wires.items())});
        endmodule
    """


def test_awkward_ports(tmp_path):
    (tmp_path / "mine.sv").write_text(awkward_top())
    out, listing = tmp_path / "mine.toml", EXAMPLES / "scratchpad/scratchpad.f"
    words = f"init --role completer --top mine --memory 0x80000000:8K -f {listing} -o {out}"
    assert main([*words.split(), str(tmp_path / "mine.sv")]) == 0
    draft = out.read_text()
    assert '"control.enable" = 1  # CHECK' in draft
    follower = draft.replace("has_cargo = 0", 'has_cargo = "bus.inner.req_cmd[6]"')
    out.write_text(f"optimise = false\n{follower}")
    results = conform(out, tmp_path / "out", pattern="awkward_traffic")
    assert results.verdict == "pass", summary(results)
