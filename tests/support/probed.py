"""The reference completer inside a few lines whose mutants have known fates."""

from support.descriptions import edited
from ualink.binding import load_description
from ualink.conformance.mutation.mutants import Population

CASES = "-k", "response_echoes_every_*_bit"
_RTL = """module probed import ual_upli_pkg::*; (
  input logic clk_i, rst_ni, input orig_t orig_i, output comp_t comp_o, output logic busy_o
);
  comp_t inner;
  logic sound, calm;
  int spins;
  ual_completer u (.clk_i, .rst_ni, .orig_i, .comp_o(inner), .bifurcation_i(2'd0),
    .recover_i(1'b0), .control_error_o(), .data_error_o(), .drop_mode_o());
  always_comb begin
    comp_o = inner;
    if (inner.rd_rsp.tag == 11'h400) comp_o.rd_rsp.tag = inner.rd_rsp.tag;
    if (!inner.wr_rsp.vld) comp_o.wr_rsp.tag = 11'h0;
  end
  assign busy_o = inner.rd_rsp.vld;
  assign sound = rst_ni;
  assign calm = rst_ni || busy_o;
  always @(posedge clk_i) if (rst_ni) begin
    if (!sound) $fatal(1, "its own assertion");
    while (!calm) spins = $c32("std::rand()");
  end
  string title;
  assign title = rst_ni ? "up" : "down";
endmodule
"""
_NAMED = {
    "breaks a rule": ("inner.rd_rsp.tag", "stuck-bit", 20),
    "stalls": ("comp_o = inner;", "dropped", 0),
    "is legal": ("11'h0", "constant", 0),
    "is unread": ("inner.rd_rsp.vld", "dropped", 0),
    "is fatal": ("rst_ni", "dropped", 0),
    "spins": ("rst_ni || busy_o", "dropped", 0),
}


def probed_design(folder, hang_seconds=30):
    """Returns its description, and the ids of its mutants by what they do."""
    (folder / "probed.sv").write_text(_RTL)
    path = edited(
        folder,
        ('"ual_completer"', '"probed"'),
        ('",\n]\nhooks = ', '",\n"probed.sv"]\n# '),
        ('bifurcations = ["x4", "x2", "x1"]', "optimise = false"),
        ("[upli]", f"[limits]\nhang_seconds = {hang_seconds}\n[upli]"),
    )
    mutants = Population(load_description(path)).draw(1000, 1, ["probed.sv"])
    places = {(each.original, each.kind): each.id.partition("-")[0] for each in mutants}
    return str(path), {name: f"{places[key[:2]]}-{key[2]}" for name, key in _NAMED.items()}


def chosen(ids, *names):
    return [word for name in names for word in ("--mutant", ids[name])]
