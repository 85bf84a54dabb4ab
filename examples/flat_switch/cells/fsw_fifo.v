// Show-ahead FIFO, D a power of two. No full flag: credits bound the fill.
module fsw_fifo #(parameter W = 8, D = 16) (
  input          clk, rstn,
  input          i_push, i_pop,
  input  [W-1:0] i_d,
  output         o_vld,
  output [W-1:0] o_q
);
  localparam A = $clog2(D);
  reg [W-1:0] mem [0:D-1];
  reg [A:0]   wp, rp;

  assign o_vld = wp != rp;
  assign o_q   = mem[rp[A-1:0]];

  always @(posedge clk) begin
    if (i_push) mem[wp[A-1:0]] <= i_d;
    wp <= rstn ? wp + i_push : 0;
    rp <= rstn ? rp + i_pop  : 0;
  end
endmodule
