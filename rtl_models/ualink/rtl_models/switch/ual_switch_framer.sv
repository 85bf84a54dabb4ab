/// Groups the beats that enter one plane at one station into items, and decides which are kept.
/// That is settled at an item's first beat, so a later change of route cannot split a burst.
///
/// A burst that misses one of its port's slots is cut: what has arrived of it is discarded. That
/// is no error, because a TL in Drop Mode may end a burst early and its other ports must carry
/// on (3.1.3).
module ual_switch_framer
  import ual_switch_pkg::*;
  import ual_upli_pkg::refund_t;
#(
  parameter int unsigned Plane = Requests,
  /// Slots of each port.
  parameter int unsigned Depth = 32
) (
  input  logic                  clk_i,
  input  logic                  rst_ni,
  input  logic [1:0]            bifurcation_i,
  /// As in `arrival_t`.
  input  refund_t               head_i,
  input  refund_t               data_i,
  input  beats_t                beats_i,
  /// The route table lets an item that starts now through.
  input  logic                  permitted_i,
  /// Low in Drop Mode and in the cycle of the error that starts it.
  input  logic                  accept_i,
  /// The slots that the head and the data beat get.
  input  slot_t                 head_slot_i,
  input  slot_t                 data_slot_i,
  /// An item starts. A Read Response has no head on the wires, so its first beat stands in.
  output refund_t               start_o,
  output logic                  keep_head_o,
  output logic                  keep_data_o,
  output logic                  denied_o,
  /// Does not depend on `accept_i`.
  output logic                  protocol_error_o,
  /// By port, the slots of the item whose beats are still arriving.
  output logic [3:0][Depth-1:0] open_head_o,
  output logic [3:0][Depth-1:0] open_data_o,
  /// That item is cut in this cycle.
  output logic [3:0]            cut_o
);
  logic [3:0][1:0] owed_q;  // Beats that each port's open burst still lacks.
  logic [3:0] kept_q;
  logic [3:0][Depth-1:0] open_head_q, open_data_q;
  logic [1:0] slot_q, slot_owner, port;
  logic in_burst, wants_data, first_beat, later_beat, stays_open, closes;
  logic missing_data, orphan_data, overlap;

  assign port     = data_i.port_id;
  assign in_burst = owed_q[port] != '0;

  always_comb begin
    start_o = head_i;
    if (Plane == ReadResponses) begin
      start_o     = data_i;
      start_o.vld = data_i.vld && !in_burst;
    end
  end

  assign wants_data = start_o.vld && beats_i != '0;
  assign first_beat = wants_data && data_i.vld && port == start_o.port_id;
  assign later_beat = data_i.vld && in_burst;

  assign missing_data     = wants_data && !first_beat;
  assign orphan_data      = data_i.vld && !first_beat && !later_beat;
  assign overlap          = first_beat && later_beat;
  assign protocol_error_o = missing_data || orphan_data || overlap;

  assign keep_head_o = accept_i && permitted_i;
  assign keep_data_o = first_beat ? keep_head_o : accept_i && later_beat && kept_q[port];
  assign denied_o    = start_o.vld && accept_i && !permitted_i;

  assign stays_open = accept_i && first_beat && beats_i != 3'd1;
  assign closes     = later_beat && owed_q[port] == 2'd1;
  assign slot_owner = slot_q & ual_upli_pkg::last_port(bifurcation_i);

  for (genvar p = 0; p < 4; p++) begin : gen_cut
    logic slot_missed;
    assign slot_missed = slot_owner == 2'(p) && !(data_i.vld && port == 2'(p));
    assign cut_o[p]    = owed_q[p] != '0 && (slot_missed || !accept_i);
  end

  always_ff @(posedge clk_i) begin
    if (!rst_ni) begin
      slot_q      <= '0;
      owed_q      <= '0;
      kept_q      <= '0;
      open_head_q <= '0;
      open_data_q <= '0;
    end else begin
      slot_q <= (data_i.vld ? port : slot_q) + 2'd1;
      if (stays_open) begin
        owed_q[port]      <= 2'(beats_i - 3'd1);
        kept_q[port]      <= permitted_i;
        open_head_q[port] <= Depth'(1) << head_slot_i;
        open_data_q[port] <= Depth'(1) << data_slot_i;
      end else if (later_beat) begin
        owed_q[port]      <= owed_q[port] - 2'd1;
        open_data_q[port] <= open_data_q[port] | (Depth'(1) << data_slot_i);
        if (closes) open_head_q[port] <= '0;
      end
      for (int p = 0; p < 4; p++) begin
        if (cut_o[p]) begin
          owed_q[p]      <= '0;
          open_head_q[p] <= '0;
        end
      end
    end
  end

  assign open_head_o = open_head_q;
  assign open_data_o = open_data_q;
endmodule
