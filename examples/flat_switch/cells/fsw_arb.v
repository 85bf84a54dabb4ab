// 4-way round robin. The pick stays put until taken, so a long burst saving up
// credits is not starved by short ones.
module fsw_arb (
  input        clk, rstn,
  input  [3:0] i_req,
  input        i_take,
  output [1:0] o_sel
);
  reg  [1:0] ptr;
  wire [7:0] rot = {i_req, i_req} >> ptr;

  assign o_sel = ptr + (rot[0] ? 0 : rot[1] ? 1 : rot[2] ? 2 : rot[3] ? 3 : 0);

  always @(posedge clk) ptr <= rstn ? o_sel + i_take : 0;
endmodule
