/// Fills the TDM slots of one plane at one egress station, and pays for them.
///
/// Each port has its own state, so a stalled one costs its siblings nothing. On a port, each VC
/// serves the ingress ports round-robin, and waits for the one whose turn it is, so that short
/// items cannot starve long ones. The VCs take turns as well. While the VC whose turn it is cannot
/// go, the others may overtake it, but only until a pool credit is spent: it may be saving up.
module ual_switch_scheduler
  import ual_switch_pkg::*;
#(
  parameter int unsigned Plane       = Requests,
  parameter int unsigned NumStations = 4
) (
  input  logic       clk_i,
  input  logic       rst_ni,
  /// This station's number.
  input  station_t   station_i,
  input  logic [1:0] bifurcation_i,
  input  logic       connected_i,
  /// Drop Mode: new items are fetched without credit and not sent. Bursts under way finish.
  input  logic       drop_i,
  input  credits_t   credit_i,
  /// `credit_i` has bad parity.
  output logic       credit_error_o,
  /// From every ingress port of the Switch.
  input  offer_t     offer_i[4*NumStations],
  output fetch_t     fetch_o,
  output departure_t departure_o
);
  localparam int unsigned NumPorts = 4 * NumStations;
  typedef logic [NumPorts-1:0] sources_t;
  typedef logic [$clog2(NumPorts)-1:0] source_t;

  typedef struct packed {
    logic [1:0] left;  // Beats still to fetch.
    logic       sent;  // Not being discarded.
    logic [1:0] vc;
    place_t     next;
  } burst_t;

  // By egress port.
  burst_t [3:0] burst_q;
  source_t [3:0][3:0] source_turn_q;  // And by VC.
  logic [3:0][1:0] vc_turn_q, overtake_turn_q;
  logic [3:0] pool_spent_q;

  // For the port that owns this slot.
  logic [1:0] port, senior, vc, data_vc;
  sources_t waiting[4];
  source_t source[4];
  logic [3:0][3:0] head_can_pay, data_can_pay;
  logic [3:0] asking, ready;
  burst_t burst;
  offer_t offer;
  logic head_pool, data_pool, head_error, data_error;
  logic busy, overtake, start, start_burst, send, send_data, pool_spent;

  /// The first port that asks, going round from `turn`.
  function automatic source_t first_source(sources_t asks, source_t turn);
    sources_t ahead = asks & ({NumPorts{1'b1}} << turn);
    sources_t candidates = ahead != '0 ? ahead : asks;
    return source_t'($countones(~candidates & (candidates - 1'b1)));
  endfunction

  /// The first VC that asks, going round from `turn`.
  function automatic logic [1:0] first_vc(logic [3:0] asks, logic [1:0] turn);
    logic [2:0] rotated = 3'({asks, asks} >> turn);
    return turn + (rotated[0] ? 2'd0 : rotated[1] ? 2'd1 : rotated[2] ? 2'd2 : 2'd3);
  endfunction

  // The phases differ so that a partner cannot get away with assuming that they are equal.
  ual_upli_tdm #(
    .Phase(Plane)
  ) u_tdm (
    .clk_i,
    .rst_ni,
    .bifurcation_i,
    .port_o(port)
  );

  if (Plane != ReadResponses) begin : gen_head_credit
    ual_upli_credit_sender u_credit (
      .clk_i,
      .rst_ni,
      .connected_i,
      .credit_i      (credit_i.head),
      .parity_error_o(head_error),
      .port_i        (port),
      .can_pay_o     (head_can_pay),
      .spend_i       (send),
      .spend_vc_i    (vc),
      .pool_o        (head_pool)
    );
  end else begin : gen_no_head_credit
    logic unused_credit;
    assign unused_credit = ^credit_i.head;
    assign head_can_pay  = '1;
    assign head_pool     = 1'b0;
    assign head_error    = 1'b0;
  end

  if (Plane != WriteResponses) begin : gen_data_credit
    ual_upli_credit_sender u_credit (
      .clk_i,
      .rst_ni,
      .connected_i,
      .credit_i      (credit_i.data),
      .parity_error_o(data_error),
      .port_i        (port),
      .can_pay_o     (data_can_pay),
      .spend_i       (send_data),
      .spend_vc_i    (data_vc),
      .pool_o        (data_pool)
    );
  end else begin : gen_no_data_credit
    logic unused_credit;
    assign unused_credit = ^credit_i.data;
    assign data_can_pay  = '1;
    assign data_pool     = 1'b0;
    assign data_error    = 1'b0;
  end

  assign credit_error_o = head_error || data_error;

  always_comb begin
    for (int v = 0; v < 4; v++) waiting[v] = '0;
    // Unrolled, this would make the build time grow with the square of the number of stations.
    /* verilator unroll_disable */
    for (int i = 0; i < NumPorts; i++) begin
      automatic logic for_this_port = offer_i[i].item.egress == {station_i, port};
      if (offer_i[i].vld && for_this_port) waiting[offer_i[i].item.vc][i] = 1'b1;
    end
  end

  assign burst = burst_q[port];
  assign busy  = burst.left != '0;

  for (genvar v = 0; v < 4; v++) begin : gen_vc
    beats_t beats;
    logic head_paid, data_paid, data_channel_free;

    assign source[v]         = first_source(waiting[v], source_turn_q[port][v]);
    assign beats             = offer_i[source[v]].item.beats;
    assign head_paid         = head_can_pay[v][0];
    assign data_paid         = beats == '0 || data_can_pay[v][2'(beats-3'd1)];
    assign data_channel_free = beats == '0 || !busy;
    assign asking[v]         = waiting[v] != '0;
    assign ready[v] = asking[v] && data_channel_free && (drop_i || (head_paid && data_paid));
  end

  assign senior   = first_vc(asking, vc_turn_q[port]);
  assign overtake = !ready[senior] && ready != '0 && !pool_spent_q[port];
  assign vc       = overtake ? first_vc(ready, overtake_turn_q[port]) : senior;
  assign offer    = offer_i[source[vc]];

  assign start       = ready[senior] || overtake;
  assign start_burst = start && offer.item.beats != '0;
  assign send        = start && !drop_i;
  assign send_data   = busy ? burst.sent : start_burst && send;
  assign data_vc     = busy ? burst.vc : vc;
  assign pool_spent  = (send && head_pool) || (send_data && data_pool);

  assign fetch_o.head_vld = start;
  assign fetch_o.data_vld = busy || start_burst;
  assign fetch_o.head     = {endpoint_t'(source[vc]), offer.item.head_slot};
  assign fetch_o.data     = busy ? burst.next : {endpoint_t'(source[vc]), offer.item.data_slot};

  assign departure_o.head_vld  = send;
  assign departure_o.data_vld  = send_data;
  assign departure_o.head_pool = head_pool;
  assign departure_o.data_pool = data_pool;
  assign departure_o.port      = port;
  assign departure_o.corrupt   = start && offer.vld && offer.parity != ^offer.item;

  always_ff @(posedge clk_i) begin
    if (!rst_ni) begin
      burst_q         <= '0;
      source_turn_q   <= '0;
      vc_turn_q       <= '0;
      overtake_turn_q <= '0;
      pool_spent_q    <= '0;
    end else begin
      if (fetch_o.data_vld) begin
        burst_q[port] <= '{
            left: busy ? burst.left - 2'd1 : 2'(offer.item.beats - 3'd1),
            sent: send_data,
            vc: data_vc,
            next: {fetch_o.data.ingress, fetch_o.data.slot + 1'b1}
        };
      end
      if (start) source_turn_q[port][vc] <= source[vc] + 1'b1;
      if (ready[senior]) vc_turn_q[port] <= senior + 2'd1;
      // Only Reads can go during a burst. If they moved this turn, a writing VC could miss it.
      if (overtake && !busy) overtake_turn_q[port] <= vc + 2'd1;
      pool_spent_q[port] <= asking != '0 && !ready[senior] && (pool_spent_q[port] || pool_spent);
    end
  end
endmodule
