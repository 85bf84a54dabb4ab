/// Receives one channel of port 0: a queue of its beats, and the pool credits that stand for it.
module ual_security_buffer #(
  /// The channel's struct.
  parameter type channel_t = ual_upli_pkg::wr_rsp_t
) (
  input  logic                  clk_i,
  input  logic                  rst_ni,
  input  logic                  may_credit_i,
  input  channel_t              beat_i,
  output ual_upli_pkg::credit_t credit_o,
  /// The oldest beat, if there is one.
  output logic                  valid_o,
  output channel_t              beat_o,
  input  logic                  pop_i
);
  localparam int unsigned Depth = 8;

  logic empty, unused_full;
  logic [3:0] unused_count;
  ual_upli_pkg::refund_t refund;

  assign valid_o = !empty;
  assign refund  = '{vld: pop_i, port_id: '0, vc: beat_o.vc, pool: beat_o.pool};

  ual_fifo #(.Width($bits(channel_t)), .Depth(Depth)) u_fifo (
    .clk_i, .rst_ni, .flush_i(1'b0), .push_i(beat_i.vld), .data_i(beat_i), .pop_i,
    .data_o(beat_o), .empty_o(empty), .full_o(unused_full), .count_o(unused_count)
  );

  ual_upli_credit_returner #(.PoolCredits(Depth), .VcCredits(0)) u_returner (
    .clk_i, .rst_ni, .bifurcation_i(ual_upli_pkg::OneX4), .may_credit_i, .refund_i(refund),
    .credit_o
  );
endmodule
