/// A Switch core (chapter 10): a non-blocking, input-buffered crossbar with two UPLI interfaces
/// for each station. It keeps no transaction state and changes only PortID and Pool.
///
///   receiver -> route table -> plane (queue, buffer, scheduler) -> transmitter
///
/// Requests, Read Responses and Write Responses each have a plane. On an idle core, an item's
/// first beat leaves two cycles after its last beat came, or in its egress port's next slot.
/// Drop Mode takes both interfaces of a station: what arrives there or is routed there is
/// discarded and refunded, while items that the station took in earlier are still delivered.
module ual_switch_core
  import ual_switch_pkg::*;
  import ual_upli_pkg::*;
#(
  /// 2 to 256.
  parameter int unsigned NumStations     = 4,
  /// Entries in each station's route table, up to 1024. 10.7 asks for 4 * NumStations or more.
  parameter int unsigned NumRoutes       = 1024,
  /// Initial grant of each port on Req and WrRsp: pool credits, and credits for each VC.
  parameter int unsigned HeadPoolCredits = 16,
  parameter int unsigned HeadVcCredits   = 4,
  /// The same on OrigData and RdRsp. Each VC must be able to get 4.
  parameter int unsigned DataPoolCredits = 16,
  parameter int unsigned DataVcCredits   = 4,
  /// Extra cycles: through an idle core, before a credit return, and in each handshake step.
  parameter int unsigned Latency         = 0,
  parameter int unsigned RefundDelay     = 0,
  parameter int unsigned ConnectDelay    = 0,
  /// Swap neighbours between non-strict ports where that is legal. Some `Latency` helps them meet.
  parameter bit          Reorder         = 1'b0
) (
  input  logic                        clk_i,
  input  logic                        rst_ni,
  /// Strap: 0 = one x4 port, 1 = two x2, 2 = four x1.
  input  logic [NumStations-1:0][1:0] bifurcation_i,

  /// The core is the Completer: Requests enter and Responses leave.
  input  orig_t [NumStations-1:0]     ingress_i,
  output comp_t [NumStations-1:0]     ingress_o,
  /// The core is the Originator: Requests leave and Responses enter.
  output orig_t [NumStations-1:0]     egress_o,
  input  comp_t [NumStations-1:0]     egress_i,

  /// Writes entry `route_dst_i` of the chosen stations' tables.
  input  logic [NumStations-1:0]      route_write_i,
  input  logic [9:0]                  route_dst_i,
  input  logic [7:0]                  route_station_i,
  input  logic [1:0]                  route_port_i,
  /// Bit p denies ingress port p.
  input  logic [3:0]                  route_deny_i,
  /// Non-strict ordering, by station and port (10.6). A path needs it at both ends.
  input  logic [NumStations-1:0][3:0] relaxed_i,
  /// Debug (10.9.1): a pulse arms a flip of one stored bit of the next Request with data that
  /// enters at the station. Tie to 0, or drive from a control that only firmware can reach.
  input  logic [NumStations-1:0]      inject_data_i,
  input  logic [NumStations-1:0]      inject_control_i,
  /// See `ual_switch_ras`. A core fault is reported at its egress station. One in a queue entry,
  /// which may have lost its egress, is reported at the ingress station and at any that takes it.
  input  logic [NumStations-1:0]      recover_i,
  output logic [NumStations-1:0]      drop_mode_o,
  output logic [NumStations-1:0]      control_error_o,
  output logic [NumStations-1:0]      data_error_o,
  output logic [NumStations-1:0]      denied_o
);
  // Define this for smaller waves and a quicker build.
`ifdef UAL_TRACE_PORTS_ONLY
  /* verilator tracing_off */
`endif
  localparam int unsigned N = NumStations;

  logic [N-1:0] ingress_may_credit, ingress_connected, egress_may_credit, egress_connected;
  logic accept[N], drop[N], nothing[N], unused_head[N], unused_data[N];
  stored_req_t req_in[N], req_out[N];
  orig_data_t orig_data_in[N], orig_data_out[N];
  stored_rd_rsp_t rd_rsp_in[N], rd_rsp_out[N];
  stored_wr_rsp_t wr_rsp_in[N], wr_rsp_out[N];

  arrival_t arrival[NumPlanes][N];
  endpoint_t route[NumPlanes][N];
  departure_t departure[NumPlanes][N];
  credits_t credit_in[NumPlanes][N], credit_out[NumPlanes][N];
  logic permitted[NumPlanes][N], denied[NumPlanes][N];
  logic protocol_error[NumPlanes][N], credit_error[NumPlanes][N], queue_fault[NumPlanes][N];

  // Settings fan out to nearly everything. Taken straight from the pins, they would make a
  // simulator evaluate the whole core again whenever any input changes.
  logic [N-1:0][1:0] bifurcation_q;
  logic [N-1:0][3:0] relaxed_q;

  always_ff @(posedge clk_i) begin
    bifurcation_q <= bifurcation_i;
    relaxed_q     <= relaxed_i;
  end

  for (genvar s = 0; s < N; s++) begin : gen_station
    arrival_t [NumPlanes-1:0] arrivals;
    endpoint_t [NumPlanes-1:0] routes;
    departure_t [NumPlanes-1:0] departures;
    logic [NumPlanes-1:0][9:0] dst;
    logic [NumPlanes-1:0][1:0] port;
    logic [NumPlanes-1:0] permits, denials, protocol_errors, credit_errors, queue_faults;
    logic beat_error, data_error, control_fault, data_fault, halted;

    for (genvar k = 0; k < NumPlanes; k++) begin : gen_plane
      assign arrival[k][s]      = arrivals[k];
      assign route[k][s]        = routes[k];
      assign permitted[k][s]    = permits[k];
      assign departures[k]      = departure[k][s];
      assign denials[k]         = denied[k][s];
      assign protocol_errors[k] = protocol_error[k][s];
      assign credit_errors[k]   = credit_error[k][s];
      assign queue_faults[k]    = queue_fault[k][s];
    end

    assign nothing[s]     = 1'b0;
    assign drop_mode_o[s] = drop[s];

    assign dst[Requests]        = ingress_i[s].req.dst_phys_acc_id;
    assign dst[ReadResponses]   = egress_i[s].rd_rsp.dst_phys_acc_id;
    assign dst[WriteResponses]  = egress_i[s].wr_rsp.dst_phys_acc_id;
    assign port[Requests]       = ingress_i[s].req.port_id;
    assign port[ReadResponses]  = egress_i[s].rd_rsp.port_id;
    assign port[WriteResponses] = egress_i[s].wr_rsp.port_id;

    assign credit_in[Requests][s]        = {egress_i[s].req_credit, egress_i[s].orig_data_credit};
    assign credit_in[ReadResponses][s]   = '{head: '0, data: ingress_i[s].rd_rsp_credit};
    assign credit_in[WriteResponses][s]  = '{head: ingress_i[s].wr_rsp_credit, data: '0};
    assign ingress_o[s].req_credit       = credit_out[Requests][s].head;
    assign ingress_o[s].orig_data_credit = credit_out[Requests][s].data;
    assign egress_o[s].rd_rsp_credit     = credit_out[ReadResponses][s].data;
    assign egress_o[s].wr_rsp_credit     = credit_out[WriteResponses][s].head;

    ual_upli_connect #(
      .Delay(ConnectDelay)
    ) u_ingress_connect (
      .clk_i,
      .rst_ni,
      .peer_req_i  (ingress_i[s].orig_clk_req),
      .peer_ack_i  (ingress_i[s].orig_clk_ack),
      .req_o       (ingress_o[s].comp_clk_req),
      .ack_o       (ingress_o[s].comp_clk_ack),
      .may_credit_o(ingress_may_credit[s]),
      .connected_o (ingress_connected[s])
    );

    ual_upli_connect #(
      .Delay(ConnectDelay)
    ) u_egress_connect (
      .clk_i,
      .rst_ni,
      .peer_req_i  (egress_i[s].comp_clk_req),
      .peer_ack_i  (egress_i[s].comp_clk_ack),
      .req_o       (egress_o[s].orig_clk_req),
      .ack_o       (egress_o[s].orig_clk_ack),
      .may_credit_o(egress_may_credit[s]),
      .connected_o (egress_connected[s])
    );

    ual_switch_receiver u_receiver (
      .clk_i,
      .rst_ni,
      .bifurcation_i   (bifurcation_q[s]),
      .req_i           (ingress_i[s].req),
      .orig_data_i     (ingress_i[s].orig_data),
      .rd_rsp_i        (egress_i[s].rd_rsp),
      .wr_rsp_i        (egress_i[s].wr_rsp),
      .accept_i        (accept[s]),
      .inject_data_i   (inject_data_i[s]),
      .inject_control_i(inject_control_i[s]),
      .arrival_o       (arrivals),
      .req_o           (req_in[s]),
      .orig_data_o     (orig_data_in[s]),
      .rd_rsp_o        (rd_rsp_in[s]),
      .wr_rsp_o        (wr_rsp_in[s]),
      .control_error_o (beat_error),
      .data_error_o    (data_error)
    );

    ual_switch_route_table #(
      .NumStations(NumStations),
      .NumRoutes  (NumRoutes)
    ) u_route_table (
      .clk_i,
      .rst_ni,
      .bifurcation_i(bifurcation_q),
      .write_i      (route_write_i[s]),
      .write_dst_i  (route_dst_i),
      .write_route_i({route_station_i, route_port_i, route_deny_i}),
      .dst_i        (dst),
      .port_i       (port),
      .permitted_o  (permits),
      .egress_o     (routes)
    );

    ual_switch_transmitter u_transmitter (
      .clk_i,
      .rst_ni,
      .halted_i       (halted),
      .departure_i    (departures),
      .req_i          (req_out[s]),
      .orig_data_i    (orig_data_out[s]),
      .rd_rsp_i       (rd_rsp_out[s]),
      .wr_rsp_i       (wr_rsp_out[s]),
      .req_o          (egress_o[s].req),
      .orig_data_o    (egress_o[s].orig_data),
      .rd_rsp_o       (ingress_o[s].rd_rsp),
      .wr_rsp_o       (ingress_o[s].wr_rsp),
      .control_fault_o(control_fault),
      .data_fault_o   (data_fault)
    );

    ual_switch_ras u_ras (
      .clk_i,
      .rst_ni,
      .beat_error_i        (beat_error),
      .credit_error_i      (credit_errors != '0),
      .protocol_error_i    (protocol_errors != '0),
      .data_error_i        (data_error),
      .denied_i            (denials != '0),
      .core_control_fault_i(control_fault || queue_faults != '0),
      .core_data_fault_i   (data_fault),
      .recover_i           (recover_i[s]),
      .accept_o            (accept[s]),
      .drop_mode_o         (drop[s]),
      .halted_o            (halted),
      .control_error_o     (control_error_o[s]),
      .data_error_o        (data_error_o[s]),
      .denied_o            (denied_o[s])
    );
  end

  ual_switch_plane #(
    .Plane          (Requests),
    .head_t         (stored_req_t),
    .data_t         (orig_data_t),
    .NumStations    (NumStations),
    .HeadPoolCredits(HeadPoolCredits),
    .HeadVcCredits  (HeadVcCredits),
    .DataPoolCredits(DataPoolCredits),
    .DataVcCredits  (DataVcCredits),
    .Latency        (Latency),
    .RefundDelay    (RefundDelay),
    .Reorder        (Reorder)
  ) u_requests (
    .clk_i,
    .rst_ni,
    .bifurcation_i   (bifurcation_q),
    .relaxed_i       (relaxed_q),
    .may_credit_i    (ingress_may_credit),
    .credit_o        (credit_out[Requests]),
    .arrival_i       (arrival[Requests]),
    .head_i          (req_in),
    .data_i          (orig_data_in),
    .permitted_i     (permitted[Requests]),
    .egress_i        (route[Requests]),
    .accept_i        (accept),
    .protocol_error_o(protocol_error[Requests]),
    .denied_o        (denied[Requests]),
    .queue_fault_o   (queue_fault[Requests]),
    .connected_i     (egress_connected),
    .drop_i          (drop),
    .credit_i        (credit_in[Requests]),
    .credit_error_o  (credit_error[Requests]),
    .departure_o     (departure[Requests]),
    .head_o          (req_out),
    .data_o          (orig_data_out)
  );

  ual_switch_plane #(
    .Plane          (ReadResponses),
    .data_t         (stored_rd_rsp_t),
    .NumStations    (NumStations),
    .HeadPoolCredits(HeadPoolCredits),
    .HeadVcCredits  (HeadVcCredits),
    .DataPoolCredits(DataPoolCredits),
    .DataVcCredits  (DataVcCredits),
    .Latency        (Latency),
    .RefundDelay    (RefundDelay),
    .Reorder        (Reorder)
  ) u_read_responses (
    .clk_i,
    .rst_ni,
    .bifurcation_i   (bifurcation_q),
    .relaxed_i       (relaxed_q),
    .may_credit_i    (egress_may_credit),
    .credit_o        (credit_out[ReadResponses]),
    .arrival_i       (arrival[ReadResponses]),
    .head_i          (nothing),
    .data_i          (rd_rsp_in),
    .permitted_i     (permitted[ReadResponses]),
    .egress_i        (route[ReadResponses]),
    .accept_i        (accept),
    .protocol_error_o(protocol_error[ReadResponses]),
    .denied_o        (denied[ReadResponses]),
    .queue_fault_o   (queue_fault[ReadResponses]),
    .connected_i     (ingress_connected),
    .drop_i          (drop),
    .credit_i        (credit_in[ReadResponses]),
    .credit_error_o  (credit_error[ReadResponses]),
    .departure_o     (departure[ReadResponses]),
    .head_o          (unused_head),
    .data_o          (rd_rsp_out)
  );

  ual_switch_plane #(
    .Plane          (WriteResponses),
    .head_t         (stored_wr_rsp_t),
    .NumStations    (NumStations),
    .HeadPoolCredits(HeadPoolCredits),
    .HeadVcCredits  (HeadVcCredits),
    .DataPoolCredits(DataPoolCredits),
    .DataVcCredits  (DataVcCredits),
    .Latency        (Latency),
    .RefundDelay    (RefundDelay),
    .Reorder        (Reorder)
  ) u_write_responses (
    .clk_i,
    .rst_ni,
    .bifurcation_i   (bifurcation_q),
    .relaxed_i       (relaxed_q),
    .may_credit_i    (egress_may_credit),
    .credit_o        (credit_out[WriteResponses]),
    .arrival_i       (arrival[WriteResponses]),
    .head_i          (wr_rsp_in),
    .data_i          (nothing),
    .permitted_i     (permitted[WriteResponses]),
    .egress_i        (route[WriteResponses]),
    .accept_i        (accept),
    .protocol_error_o(protocol_error[WriteResponses]),
    .denied_o        (denied[WriteResponses]),
    .queue_fault_o   (queue_fault[WriteResponses]),
    .connected_i     (ingress_connected),
    .drop_i          (drop),
    .credit_i        (credit_in[WriteResponses]),
    .credit_error_o  (credit_error[WriteResponses]),
    .departure_o     (departure[WriteResponses]),
    .head_o          (wr_rsp_out),
    .data_o          (unused_data)
  );
  /* verilator tracing_on */
endmodule
