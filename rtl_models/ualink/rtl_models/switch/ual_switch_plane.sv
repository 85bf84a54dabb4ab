/// The crossbar for one kind of item: a queue at each ingress station, a scheduler at each egress
/// station, and the buffers between them. Planes share nothing, so none can block another (10.4).
/// Beats are opaque here. Arrays are indexed by station.
module ual_switch_plane
  import ual_switch_pkg::*;
#(
  parameter int unsigned Plane           = Requests,
  /// Beats as they are stored. The ports of a channel that the plane lacks are unused.
  parameter type         head_t          = logic,
  parameter type         data_t          = logic,
  /// See `ual_switch_core` for these.
  parameter int unsigned NumStations     = 4,
  parameter int unsigned HeadPoolCredits = 16,
  parameter int unsigned HeadVcCredits   = 4,
  parameter int unsigned DataPoolCredits = 16,
  parameter int unsigned DataVcCredits   = 4,
  parameter int unsigned Latency         = 0,
  parameter int unsigned RefundDelay     = 0,
  parameter bit          Reorder         = 1'b0
) (
  input  logic                        clk_i,
  input  logic                        rst_ni,
  input  logic [NumStations-1:0][1:0] bifurcation_i,
  input  logic [NumStations-1:0][3:0] relaxed_i,

  /// Where items enter; see `ual_switch_queue`.
  input  logic [NumStations-1:0]      may_credit_i,
  output credits_t                    credit_o        [NumStations],
  input  arrival_t                    arrival_i       [NumStations],
  input  head_t                       head_i          [NumStations],
  input  data_t                       data_i          [NumStations],
  input  logic                        permitted_i     [NumStations],
  input  endpoint_t                   egress_i        [NumStations],
  input  logic                        accept_i        [NumStations],
  output logic                        protocol_error_o[NumStations],
  output logic                        denied_o        [NumStations],
  /// An item that the station offers fails its parity check. No scheduler may ever take it.
  output logic                        queue_fault_o   [NumStations],

  /// Where they leave; see `ual_switch_scheduler`.
  input  logic [NumStations-1:0]      connected_i,
  input  logic                        drop_i          [NumStations],
  input  credits_t                    credit_i        [NumStations],
  output logic                        credit_error_o  [NumStations],
  output departure_t                  departure_o     [NumStations],
  output head_t                       head_o          [NumStations],
  output data_t                       data_o          [NumStations]
);
  localparam bit HasHead = Plane != ReadResponses;
  localparam bit HasData = Plane != WriteResponses;
  localparam int unsigned HeadSlots = HasHead ? HeadPoolCredits + 4 * HeadVcCredits : 0;
  localparam int unsigned DataSlots = HasData ? DataPoolCredits + 4 * DataVcCredits : 0;
  localparam int unsigned Slots = HeadSlots > DataSlots ? HeadSlots : DataSlots;
  localparam int unsigned Depth = Slots > 4 ? 1 << $clog2(Slots) : 4;

  if (Depth > 1 << $bits(slot_t)) begin : gen_too_many_credits
    $error("a port can grant at most 64 credits on a channel, pool and VCs together");
  end

  typedef logic [$clog2(4*NumStations)-1:0] port_index_t;
  typedef logic [$clog2(Depth)-1:0] index_t;

  offer_t offer[4*NumStations];
  fetch_t fetch[NumStations];
  logic [Depth-1:0] head_fetched[4*NumStations], data_fetched[4*NumStations];
  logic store_head[NumStations], store_data[NumStations];
  place_t head_in[NumStations], data_in[NumStations];
  place_t head_out[NumStations], data_out[NumStations];

  always_comb begin
    for (int i = 0; i < 4 * NumStations; i++) begin
      head_fetched[i] = '0;
      data_fetched[i] = '0;
    end
    for (int s = 0; s < NumStations; s++) begin
      automatic place_t head = fetch[s].head;
      automatic place_t data = fetch[s].data;
      if (fetch[s].head_vld) head_fetched[port_index_t'(head.ingress)][index_t'(head.slot)] = 1'b1;
      if (fetch[s].data_vld) data_fetched[port_index_t'(data.ingress)][index_t'(data.slot)] = 1'b1;
    end
  end

  for (genvar s = 0; s < NumStations; s++) begin : gen_station
    offer_t [3:0] offers;
    logic [3:0] corrupt;
    logic [3:0][Depth-1:0] heads_fetched, beats_fetched;
    ual_upli_pkg::refund_t head_refund, data_refund;
    ual_upli_pkg::credit_t head_credit, data_credit;
    slot_t head_slot, data_slot;

    for (genvar p = 0; p < 4; p++) begin : gen_port
      assign offer[4*s+p]     = offers[p];
      assign heads_fetched[p] = head_fetched[4*s+p];
      assign beats_fetched[p] = data_fetched[4*s+p];
      assign corrupt[p]       = offers[p].vld && offers[p].parity != ^offers[p].item;
    end

    assign head_in[s]  = {station_t'(s), arrival_i[s].head.port_id, head_slot};
    assign data_in[s]  = {station_t'(s), arrival_i[s].data.port_id, data_slot};
    assign head_out[s] = fetch[s].head;
    assign data_out[s] = fetch[s].data;
    assign credit_o[s] = '{head: head_credit, data: data_credit};

    assign queue_fault_o[s] = corrupt != '0;

    ual_switch_queue #(
      .Plane      (Plane),
      .NumStations(NumStations),
      .Depth      (Depth),
      .Latency    (Latency),
      .Reorder    (Reorder)
    ) u_queue (
      .clk_i,
      .rst_ni,
      .bifurcation_i    (bifurcation_i[s]),
      .ingress_relaxed_i(relaxed_i[s]),
      .egress_relaxed_i (relaxed_i),
      .arrival_i        (arrival_i[s]),
      .permitted_i      (permitted_i[s]),
      .egress_i         (egress_i[s]),
      .accept_i         (accept_i[s]),
      .protocol_error_o (protocol_error_o[s]),
      .denied_o         (denied_o[s]),
      .store_head_o     (store_head[s]),
      .store_data_o     (store_data[s]),
      .head_slot_o      (head_slot),
      .data_slot_o      (data_slot),
      .offer_o          (offers),
      .head_fetched_i   (heads_fetched),
      .data_fetched_i   (beats_fetched),
      .head_refund_o    (head_refund),
      .data_refund_o    (data_refund)
    );

    if (HasHead) begin : gen_head_credit
      ual_upli_credit_returner #(
        .PoolCredits(HeadPoolCredits),
        .VcCredits  (HeadVcCredits),
        .RefundDelay(RefundDelay)
      ) u_credit (
        .clk_i,
        .rst_ni,
        .bifurcation_i(bifurcation_i[s]),
        .may_credit_i (may_credit_i[s]),
        .refund_i     (head_refund),
        .credit_o     (head_credit)
      );
    end else begin : gen_no_head
      logic unused_head;
      assign unused_head = ^{head_refund, store_head[s], head_in[s], head_out[s], head_i[s]};
      assign head_credit = '0;
      assign head_o[s]   = '0;
    end

    if (HasData) begin : gen_data_credit
      ual_upli_credit_returner #(
        .PoolCredits(DataPoolCredits),
        .VcCredits  (DataVcCredits),
        .RefundDelay(RefundDelay)
      ) u_credit (
        .clk_i,
        .rst_ni,
        .bifurcation_i(bifurcation_i[s]),
        .may_credit_i (may_credit_i[s]),
        .refund_i     (data_refund),
        .credit_o     (data_credit)
      );
    end else begin : gen_no_data
      logic unused_data;
      assign unused_data = ^{data_refund, store_data[s], data_in[s], data_out[s], data_i[s]};
      assign data_credit = '0;
      assign data_o[s]   = '0;
    end

    ual_switch_scheduler #(
      .Plane      (Plane),
      .NumStations(NumStations)
    ) u_scheduler (
      .clk_i,
      .rst_ni,
      .station_i     (station_t'(s)),
      .bifurcation_i (bifurcation_i[s]),
      .connected_i   (connected_i[s]),
      .drop_i        (drop_i[s]),
      .credit_i      (credit_i[s]),
      .credit_error_o(credit_error_o[s]),
      .offer_i       (offer),
      .fetch_o       (fetch[s]),
      .departure_o   (departure_o[s])
    );
  end

  if (HasHead) begin : gen_head_buffer
    ual_switch_buffer #(
      .NumStations(NumStations),
      .Depth      (Depth),
      .beat_t     (head_t)
    ) u_buffer (
      .clk_i,
      .write_i      (store_head),
      .write_place_i(head_in),
      .beat_i       (head_i),
      .read_place_i (head_out),
      .beat_o       (head_o)
    );
  end

  if (HasData) begin : gen_data_buffer
    ual_switch_buffer #(
      .NumStations(NumStations),
      .Depth      (Depth),
      .beat_t     (data_t)
    ) u_buffer (
      .clk_i,
      .write_i      (store_data),
      .write_place_i(data_in),
      .beat_i       (data_i),
      .read_place_i (data_out),
      .beat_o       (data_o)
    );
  end
endmodule
