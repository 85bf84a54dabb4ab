/// Checks the Req and OrigData channels for Control, Protocol and Data Errors (3.1.2).
/// Every output is about the beats of this cycle.
module ual_completer_check
  import ual_upli_pkg::*;
(
  input  logic       clk_i,
  input  logic       rst_ni,
  input  logic [1:0] bifurcation_i,
  /// Bursts are forgotten while this is high.
  input  logic       drop_mode_i,
  input  req_t       req_i,
  input  orig_data_t orig_data_i,
  /// Ports that have no room for another beat.
  input  logic [3:0] req_full_i,
  input  logic [3:0] data_full_i,
  /// A beat whose port, VC and Pool bit can be trusted, so that its credit can be refunded.
  output logic       req_sound_o,
  output logic       data_sound_o,
  /// A Control Error or a Protocol Error.
  output logic       control_error_o,
  /// The data or the byte enables of a sound beat have bad parity.
  output logic       data_error_o
);
  logic req_vld_bad, req_fields_bad, req_addr_bad, req_corrupt;
  logic data_vld_bad, data_fields_bad, data_corrupt, payload_bad, byte_en_bad;

  assign req_vld_bad    = req_i.vld_parity != req_i.vld;
  assign req_fields_bad = req_i.parity != req_parity(req_i);
  assign req_addr_bad   = req_i.addr_parity != ^req_i.addr;
  assign req_corrupt    = req_vld_bad || (req_i.vld && (req_fields_bad || req_addr_bad));

  assign data_vld_bad    = orig_data_i.vld_parity != orig_data_i.vld;
  assign data_fields_bad = orig_data_i.fields_parity != orig_data_fields_parity(orig_data_i);
  assign data_corrupt    = data_vld_bad || (orig_data_i.vld && data_fields_bad);
  assign payload_bad     = orig_data_i.parity != data_parity(orig_data_i.data);
  assign byte_en_bad     = orig_data_i.byte_en_parity != ^orig_data_i.byte_en;

  // A beat that no credit can have paid for has no buffer, and is due no refund.
  logic req_unpaid, data_unpaid;
  logic [1:0] data_port;

  assign data_port   = orig_data_i.port_id;
  assign req_unpaid  = req_i.port_id > last_port(bifurcation_i) || req_full_i[req_i.port_id];
  assign data_unpaid = data_port > last_port(bifurcation_i) || data_full_i[data_port];

  logic [3:0][1:0] owed_q;  // Beats that each port's burst has still to bring.
  logic wants_data, continues_burst, starts_burst;
  logic cmd_reserved, range_crosses, data_missing, data_orphaned, bad_request, bad_data;

  assign wants_data      = req_i.vld && req_i.cmd[5];
  assign continues_burst = orig_data_i.vld && owed_q[data_port] != '0;
  assign starts_burst    = orig_data_i.vld && !continues_burst && data_port == req_i.port_id;

  assign cmd_reserved  = is_reserved(req_i.cmd);
  assign range_crosses = is_read_or_write(req_i.cmd) && crosses_region(req_i.addr[7:2], req_i.len);
  assign data_missing  = wants_data && !starts_burst;
  assign data_orphaned = !continues_burst && !(wants_data && starts_burst);
  assign bad_request   = req_i.vld && (cmd_reserved || range_crosses || data_missing || req_unpaid);
  assign bad_data      = orig_data_i.vld && (data_orphaned || data_unpaid);

  always_ff @(posedge clk_i) begin
    if (!rst_ni || drop_mode_i) owed_q <= '0;
    else if (continues_burst) owed_q[data_port] <= owed_q[data_port] - 2'd1;
    else if (wants_data) owed_q[req_i.port_id] <= req_i.num_beats;
  end

  assign req_sound_o     = req_i.vld && !req_corrupt && !req_unpaid;
  assign data_sound_o    = orig_data_i.vld && !data_corrupt && !data_unpaid;
  assign control_error_o = req_corrupt || data_corrupt || bad_request || bad_data;
  assign data_error_o    = data_sound_o && (payload_bad || byte_en_bad);
endmodule
