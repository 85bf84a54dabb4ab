"""Binding by name, on a module with one flat port for each signal."""

import re

import pytest

from ualink.binding import DescriptionError
from ualink.conformance.design import open_design
from ualink.conformance.wrapper import wrapper_source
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
upli = { inputs = "s_", outputs = "s_" }
"""


def design_with(folder, *swaps, description=DESCRIPTION):
    ports = ["input clk", "input rst", "input [2:0] mode", "output busy"]
    for side, direction in ((Side.ORIGINATOR, "input"), (Side.COMPLETER, "output")):
        for name, field in PINS[side].fields.items():
            snake = re.sub(r"(?<=[a-z0-9])(?=[A-Z])", "_", name).lower()
            ports.append(f"{direction} [{field.bits - 1}:0] s_{snake}")
    source = (
        "module mine #(parameter longint Base = 0) (\n" + ",\n".join(ports) + "\n);\nendmodule\n"
    )
    for old, new in swaps:
        assert old in source
        source = source.replace(old, new)
    (folder / "mine.sv").write_text(source)
    (folder / "mine.toml").write_text(description)
    return open_design(str(folder / "mine.toml"))


def test_signal_set_holds_for_the_specifications_names_in_snake_case(tmp_path):
    design = design_with(tmp_path)
    assert design.wiring.signals["upli"]["ReqSrcPhysAccID"].path == "s_req_src_phys_acc_id"
    assert [port.port for port in design.wiring.sideband] == ["mode", "busy"]
    assert "= !UPLIReset_N;" in wrapper_source(design.description, design.top, design.wiring)


def test_signal_set_fires_with_every_mismatch_at_once(tmp_path):
    with pytest.raises(DescriptionError, match=r"UPLI\.signal-set") as refusal:
        design_with(
            tmp_path,
            ("[10:0] s_req_tag", "[9:0] s_req_tag"),
            ("output [0:0] s_wr_rsp_vld,", "input [0:0] s_wr_rsp_vld,"),
            ("s_req_asi", "s_address_space"),
        )
    assert str(refusal.value).splitlines()[1:] == [
        "  upli ReqTag: s_req_tag has 10 bits, not 11",
        "  upli ReqASI: looked for a port or member spelt s_ReqASI, and there is none",
        "  upli WrRspVld: s_wr_rsp_vld should be an output",
    ]


def test_a_signal_can_be_named_outright(tmp_path):
    named = DESCRIPTION.replace('"s_" }', '"s_", signals = { ReqASI = "space" } }')
    design = design_with(tmp_path, ("s_req_asi", "space"), description=named)
    assert design.wiring.signals["upli"]["ReqASI"].port == "space"


def test_a_wide_parameter_keeps_all_its_bits(tmp_path):
    design = design_with(
        tmp_path, description=DESCRIPTION + "parameters = { Base = 0x1_0000_0000_00 }"
    )
    assert design.top.parameters == {"Base": 1 << 40}


@pytest.mark.parametrize(
    ("swap", "old", "new", "message"),
    [
        (("module mine", "module other"), "", "", "the sources have no module mine"),
        (("endmodule", "endmodul"), "", "", r"do not parse:\n.*mine\.sv:\d+"),
        (("input [2:0] mode", "inout [2:0] mode"), "", "", "Port mode is not an input or output"),
        (("input [2:0] mode", "input sreq_vld"), "", "", "it could be sreq_vld or s_req_vld"),
        (("", ""), "format = 1", "format = 1\nparameters = { Size = 1 }", "mine has no Size"),
        (("", ""), '"s_" }', '"s_", signals = { ReqVC = "s_req_asi" } }', "already driven as"),
        (("", ""), '"s_" }', '"s_", signals = { Ready = "mode" } }', "UPLI has no signal Ready"),
    ],
)
def test_other_refusals(tmp_path, swap, old, new, message):
    with pytest.raises(DescriptionError, match=message):
        design_with(tmp_path, swap, description=DESCRIPTION.replace(old, new))
