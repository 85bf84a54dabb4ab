/// The receive buffers of one channel, and the credits that stand for them (2.6).
/// Each port has a FIFO; a beat's credit is refunded when the beat is popped.
module ual_completer_queue #(
  parameter int unsigned Width       = 8,
  /// As in `ual_upli_credit_returner`.
  parameter int unsigned PoolCredits = 4,
  parameter int unsigned VcCredits   = 1,
  parameter int unsigned RefundDelay = 0,
  parameter bit          OutOfOrder  = 1'b0
) (
  input  logic                  clk_i,
  input  logic                  rst_ni,
  input  logic [1:0]            bifurcation_i,
  input  logic                  may_credit_i,
  output ual_upli_pkg::credit_t credit_o,

  input  logic                  push_i,
  input  logic [1:0]            push_port_i,
  input  logic [Width-1:0]      data_i,
  /// One bit for each port.
  output logic [3:0]            full_o,
  output logic [3:0]            empty_o,

  /// The oldest beat of `pop_port_i`.
  input  logic [1:0]            pop_port_i,
  output logic [Width-1:0]      data_o,
  /// Remove it, and refund the VC and the Pool bit that it came with.
  input  logic                  pop_i,
  input  logic [1:0]            pop_vc_i,
  input  logic                  pop_pool_i
);
  localparam int unsigned Depth = PoolCredits + 4 * VcCredits;

  ual_upli_pkg::refund_t refund;
  assign refund = '{vld: pop_i, port_id: pop_port_i, vc: pop_vc_i, pool: pop_pool_i};

  ual_fifo_bank #(
    .Width    (Width),
    .NumQueues(4),
    .Depth    (Depth)
  ) u_buffers (
    .clk_i,
    .rst_ni,
    .push_i,
    .push_queue_i(push_port_i),
    .data_i,
    .pop_i,
    .pop_queue_i (pop_port_i),
    .data_o,
    .empty_o,
    .full_o
  );

  ual_upli_credit_returner #(
    .PoolCredits(PoolCredits),
    .VcCredits  (VcCredits),
    .RefundDelay(RefundDelay),
    .OutOfOrder (OutOfOrder)
  ) u_credits (
    .clk_i,
    .rst_ni,
    .bifurcation_i,
    .may_credit_i,
    .refund_i(refund),
    .credit_o
  );
endmodule
