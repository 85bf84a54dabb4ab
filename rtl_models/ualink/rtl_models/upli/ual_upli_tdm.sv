/// A sender's TDM rotation (2.5): the owner of the slot moves on by one port on every clock.
/// A receiver needs none, since each beat names its port.
module ual_upli_tdm #(
  /// Owner of the first cycle after reset, modulo the number of ports.
  parameter int unsigned Phase = 0
) (
  input  logic       clk_i,
  input  logic       rst_ni,
  input  logic [1:0] bifurcation_i,
  /// The port whose beat may be chosen in this cycle.
  output logic [1:0] port_o
);
  logic [1:0] slot_d, slot_q;

  assign slot_d = slot_q + 2'd1;
  assign port_o = slot_q & ual_upli_pkg::last_port(bifurcation_i);

  always_ff @(posedge clk_i) begin
    if (!rst_ni) slot_q <= 2'(Phase);
    else slot_q <= slot_d;
  end
endmodule
