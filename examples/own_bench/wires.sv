/// Stands in for a design: each side's pins, laid out as in `PINS`, go straight to the other.
module wires (
  input  logic         clk,
  input  logic         rst_n,
  input  logic [851:0] orig_in,
  output logic [851:0] orig_out,
  input  logic [801:0] comp_in,
  output logic [801:0] comp_out
);
  assign orig_out = orig_in;
  assign comp_out = comp_in;
endmodule
