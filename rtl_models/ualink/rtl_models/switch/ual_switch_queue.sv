/// The items that wait in one plane at one ingress station: a queue for each port.
///
/// Each port offers its oldest item once all of its beats are here, so a burst can leave without
/// a gap however slowly it came. Its data is fetched later and by slot, so the next item can be
/// offered at once: a Read overlaps a burst, and a fast port feeds several slow ones together.
module ual_switch_queue
  import ual_switch_pkg::*;
  import ual_upli_pkg::refund_t;
#(
  parameter int unsigned Plane       = Requests,
  parameter int unsigned NumStations = 4,
  /// Slots of each port.
  parameter int unsigned Depth       = 32,
  /// Extra cycles before a port that had nothing waiting makes an offer.
  parameter int unsigned Latency     = 0,
  /// Between non-strict ports, offer the second item before the first where 2.7.9 allows it.
  parameter bit          Reorder     = 1'b0
) (
  input  logic                     clk_i,
  input  logic                     rst_ni,
  input  logic [1:0]               bifurcation_i,
  /// Non-strict ordering, for this station's ports and for all ports of the Switch.
  input  logic [3:0]               ingress_relaxed_i,
  input  logic [4*NumStations-1:0] egress_relaxed_i,
  input  arrival_t                 arrival_i,
  /// From the route table, for an item that starts now.
  input  logic                     permitted_i,
  input  endpoint_t                egress_i,
  /// See `ual_switch_framer`. A beat for which there is no room is a Protocol Error too.
  input  logic                     accept_i,
  output logic                     protocol_error_o,
  output logic                     denied_o,
  /// Whether and where to store the arriving beats.
  output logic                     store_head_o,
  output logic                     store_data_o,
  output slot_t                    head_slot_o,
  output slot_t                    data_slot_o,
  output offer_t [3:0]             offer_o,
  /// The slots that the schedulers read in this cycle. Reading a head takes the offer.
  input  logic [3:0][Depth-1:0]    head_fetched_i,
  input  logic [3:0][Depth-1:0]    data_fetched_i,
  output refund_t                  head_refund_o,
  output refund_t                  data_refund_o
);
  /// Cycles after which the second item stops trying to go first: it may lack credit that the
  /// first one has.
  localparam int unsigned Patience = 32;

  typedef logic [$clog2(Depth)-1:0] index_t;
  typedef logic [$clog2(4*NumStations)-1:0] port_index_t;
  typedef logic [$clog2(Latency+2)-1:0] latency_t;
  typedef logic [$clog2(Patience+1)-1:0] patience_t;

  refund_t start;
  item_t item;
  logic [$bits(item_t):0] items_q[4*Depth];  // {parity, item}
  logic [3:0][Depth-1:0] open_head, open_data, head_free, data_free, held;
  slot_t [3:0] oldest;
  logic [3:0] cut;
  logic [1:0] turn;
  logic keep_head, keep_data, framing_error, head_full, data_full, overflow;

  ual_upli_tdm u_turn (
    .clk_i,
    .rst_ni,
    .bifurcation_i,
    .port_o(turn)
  );

  ual_switch_framer #(
    .Plane(Plane),
    .Depth(Depth)
  ) u_framer (
    .clk_i,
    .rst_ni,
    .bifurcation_i,
    .head_i          (arrival_i.head),
    .data_i          (arrival_i.data),
    .beats_i         (arrival_i.beats),
    .permitted_i,
    .accept_i,
    .head_slot_i     (head_slot_o),
    .data_slot_i     (data_slot_o),
    .start_o         (start),
    .keep_head_o     (keep_head),
    .keep_data_o     (keep_data),
    .denied_o,
    .protocol_error_o(framing_error),
    .open_head_o     (open_head),
    .open_data_o     (open_data),
    .cut_o           (cut)
  );

  ual_switch_ring #(
    .Depth(Depth)
  ) u_head_ring (
    .clk_i,
    .rst_ni,
    .turn_i  (turn),
    .beat_i  (start),
    .hold_i  (keep_head),
    .full_o  (head_full),
    .slot_o  (head_slot_o),
    .free_i  (head_free),
    .held_o  (held),
    .oldest_o(oldest),
    .refund_o(head_refund_o)
  );

  if (Plane != WriteResponses) begin : gen_data
    logic [3:0][Depth-1:0] unused_held;
    slot_t [3:0] unused_oldest;

    ual_switch_ring #(
      .Depth(Depth)
    ) u_data_ring (
      .clk_i,
      .rst_ni,
      .turn_i  (turn),
      .beat_i  (arrival_i.data),
      .hold_i  (keep_data),
      .full_o  (data_full),
      .slot_o  (data_slot_o),
      .free_i  (data_free),
      .held_o  (unused_held),
      .oldest_o(unused_oldest),
      .refund_o(data_refund_o)
    );
  end else begin : gen_no_data
    logic unused_free;
    assign unused_free   = ^data_free;
    assign data_full     = 1'b0;
    assign data_slot_o   = '0;
    assign data_refund_o = '0;
  end

  assign overflow         = (start.vld && head_full) || (arrival_i.data.vld && data_full);
  assign protocol_error_o = framing_error || overflow;
  assign store_head_o     = start.vld && keep_head;
  assign store_data_o     = keep_data;

  assign item.egress    = egress_i;
  assign item.vc        = start.vc;
  assign item.beats     = arrival_i.beats;
  assign item.head_slot = head_slot_o;
  assign item.data_slot = data_slot_o;

  always_ff @(posedge clk_i) begin
    if (store_head_o) items_q[{start.port_id, index_t'(head_slot_o)}] <= {^item, item};
  end

  for (genvar p = 0; p < 4; p++) begin : gen_port
    logic [Depth-1:0] complete;
    index_t first_index;
    offer_t first, chosen;
    logic waited;

    assign head_free[p] = head_fetched_i[p] | (cut[p] ? open_head[p] : '0);
    assign data_free[p] = data_fetched_i[p] | (cut[p] ? open_data[p] : '0);

    assign complete    = held[p] & ~open_head[p];
    assign first_index = index_t'(oldest[p]);
    assign first       = {complete[first_index], items_q[{2'(p), first_index}]};
    assign offer_o[p]  = {chosen.vld && waited, chosen.parity, chosen.item};

    if (Latency != 0) begin : gen_latency
      latency_t timer_q;
      assign waited = timer_q == latency_t'(Latency);

      always_ff @(posedge clk_i) begin
        if (!rst_ni || held[p] == '0) timer_q <= '0;
        else if (!waited) timer_q <= timer_q + 1'b1;
      end
    end else begin : gen_no_latency
      assign waited = 1'b1;
    end

    if (Reorder) begin : gen_reorder
      order_t orders_q[Depth];
      order_t first_order, second_order;
      index_t second_index;
      offer_t second;
      patience_t timer_q;
      logic relaxed, same_path, must_follow, patient, swap;

      assign second_index = first_index + 1'b1;
      assign second       = {complete[second_index], items_q[{2'(p), second_index}]};
      assign first_order  = orders_q[first_index];
      assign second_order = orders_q[second_index];

      assign relaxed = ingress_relaxed_i[p] && egress_relaxed_i[port_index_t'(first.item.egress)];
      assign same_path   = first.vld && second.vld && first.item.egress == second.item.egress;
      assign must_follow = first_order.ordered && first_order == second_order;
      assign patient     = timer_q != patience_t'(Patience);
      assign swap        = relaxed && same_path && !must_follow && patient;
      assign chosen      = swap ? second : first;

      always_ff @(posedge clk_i) begin
        if (store_head_o && start.port_id == 2'(p)) begin
          orders_q[index_t'(head_slot_o)] <= arrival_i.order;
        end
      end

      always_ff @(posedge clk_i) begin
        if (!rst_ni || head_fetched_i[p] != '0) timer_q <= '0;
        else if (swap && waited) timer_q <= timer_q + 1'b1;
      end
    end else begin : gen_in_order
      logic unused_order;
      assign unused_order = ^{ingress_relaxed_i, egress_relaxed_i, arrival_i.order};
      assign chosen       = first;
    end
  end
endmodule
