/// Keeps track of the buffer slots of one channel at one ingress station: a ring for each port.
/// Slots are taken in order and freed in any order. They return to the ring in order, and that is
/// when their credits are refunded. The ports take turns at this, as they do at bringing beats.
module ual_switch_ring
  import ual_switch_pkg::*;
  import ual_upli_pkg::refund_t;
#(
  /// Slots of each port: a power of two, 4 to 64.
  parameter int unsigned Depth = 32
) (
  input  logic                  clk_i,
  input  logic                  rst_ni,
  /// The port that may give back a slot in this cycle.
  input  logic [1:0]            turn_i,
  /// A beat that takes a slot, unless `full_o`.
  input  refund_t               beat_i,
  /// Its slot is held until freed. Otherwise the beat is discarded, and only its credit matters.
  input  logic                  hold_i,
  /// For the port of `beat_i`: there is no room; the slot that is next.
  output logic                  full_o,
  output slot_t                 slot_o,
  input  logic [3:0][Depth-1:0] free_i,
  output logic [3:0][Depth-1:0] held_o,
  /// The slot that each port gives back next.
  output slot_t [3:0]           oldest_o,
  /// From a register.
  output refund_t               refund_o
);
  localparam int unsigned IndexBits = $clog2(Depth);
  typedef logic [IndexBits-1:0] index_t;

  logic [2:0] paid_with_q[4*Depth];  // {VC, Pool}
  // The extra top bit tells a full ring from an empty one.
  logic [3:0][IndexBits:0] next_q, oldest_q;
  logic [3:0][Depth-1:0] held_q, still_held;
  refund_t refund_q;
  index_t next, oldest;
  logic [1:0] port;
  logic push, retire;

  assign port       = beat_i.port_id;
  assign next       = index_t'(next_q[port]);
  assign oldest     = index_t'(oldest_q[turn_i]);
  assign still_held = held_q & ~free_i;
  assign full_o     = (next_q[port] ^ oldest_q[port]) == {1'b1, index_t'(0)};
  assign push       = beat_i.vld && !full_o;
  assign retire     = next_q[turn_i] != oldest_q[turn_i] && !still_held[turn_i][oldest];

  always_ff @(posedge clk_i) begin
    if (push) paid_with_q[{port, next}] <= {beat_i.vc, beat_i.pool};
  end

  always_ff @(posedge clk_i) begin
    if (!rst_ni) begin
      next_q   <= '0;
      oldest_q <= '0;
      held_q   <= '0;
      refund_q <= '0;
    end else begin
      held_q <= still_held;
      if (push) begin
        next_q[port]       <= next_q[port] + 1'b1;
        held_q[port][next] <= hold_i;
      end
      if (retire) oldest_q[turn_i] <= oldest_q[turn_i] + 1'b1;
      refund_q <= retire ? {1'b1, turn_i, paid_with_q[{turn_i, oldest}]} : '0;
    end
  end

  for (genvar p = 0; p < 4; p++) begin : gen_oldest
    assign oldest_o[p] = slot_t'(index_t'(oldest_q[p]));
  end

  assign slot_o   = slot_t'(next);
  assign held_o   = held_q;
  assign refund_o = refund_q;
endmodule
