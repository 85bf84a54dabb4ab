/// Keeps track of the buffer slots of one channel at one ingress station: a ring for each port.
/// Slots are taken in order and freed in any order. They return to the ring in order, one a
/// cycle on each port, and that is when their credits are refunded.
module ual_switch_ring
  import ual_switch_pkg::*;
  import ual_upli_pkg::refund_t;
#(
  /// Slots of each port: a power of two, 4 to 64.
  parameter int unsigned Depth = 32
) (
  input  logic                  clk_i,
  input  logic                  rst_ni,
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
  /// By port, from registers.
  output refund_t [3:0]         refund_o
);
  localparam int unsigned IndexBits = $clog2(Depth);
  typedef logic [IndexBits-1:0] index_t;

  logic [2:0] paid_with_q[4*Depth];  // {VC, Pool}
  // The extra top bit tells a full ring from an empty one.
  logic [IndexBits:0] next[4], oldest[4];
  index_t index;
  logic push;

  assign index  = index_t'(next[beat_i.port_id]);
  assign full_o = (next[beat_i.port_id] ^ oldest[beat_i.port_id]) == {1'b1, index_t'(0)};
  assign slot_o = slot_t'(index);
  assign push   = beat_i.vld && !full_o;

  always_ff @(posedge clk_i) begin
    if (push) paid_with_q[{beat_i.port_id, index}] <= {beat_i.vc, beat_i.pool};
  end

  for (genvar p = 0; p < 4; p++) begin : gen_port
    logic [IndexBits:0] next_q, oldest_q;
    logic [Depth-1:0] held_q, still_held;
    logic [2:0] refund_q;
    logic pushed, retire, retired_q;

    assign pushed     = push && beat_i.port_id == 2'(p);
    assign still_held = held_q & ~free_i[p];
    assign retire     = next_q != oldest_q && !still_held[index_t'(oldest_q)];

    always_ff @(posedge clk_i) begin
      if (retire) refund_q <= paid_with_q[{2'(p), index_t'(oldest_q)}];
    end

    always_ff @(posedge clk_i) begin
      if (!rst_ni) begin
        next_q    <= '0;
        oldest_q  <= '0;
        held_q    <= '0;
        retired_q <= 1'b0;
      end else begin
        if (pushed) next_q <= next_q + 1'b1;
        if (retire) oldest_q <= oldest_q + 1'b1;
        held_q    <= still_held | (Depth'(pushed && hold_i) << index);
        retired_q <= retire;
      end
    end

    assign next[p]     = next_q;
    assign oldest[p]   = oldest_q;
    assign held_o[p]   = held_q;
    assign oldest_o[p] = slot_t'(index_t'(oldest_q));
    assign refund_o[p] = {retired_q, 2'(p), refund_q};
  end
endmodule
