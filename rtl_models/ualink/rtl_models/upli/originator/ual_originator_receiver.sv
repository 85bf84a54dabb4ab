/// Sinks both Response channels: checks parity (3.1.1), refunds credits and tells which beats
/// count. Nothing is buffered, so every well-formed beat is refunded at once and in any mode,
/// whether or not it answers a Request (2.7.8).
module ual_originator_receiver #(
  /// See `ual_originator`.
  parameter int unsigned RdRspPoolCredits  = 8,
  parameter int unsigned RdRspVcCredits    = 4,
  parameter int unsigned WrRspPoolCredits  = 4,
  parameter int unsigned WrRspVcCredits    = 2,
  parameter int unsigned RefundDelay       = 0,
  parameter bit          RefundsOutOfOrder = 1'b0
) (
  input  logic                       clk_i,
  input  logic                       rst_ni,
  input  logic [1:0]                 bifurcation_i,
  /// From `ual_upli_connect`.
  input  logic                       may_credit_i,
  input  logic                       drop_mode_i,
  input  logic                       isolated_i,
  input  ual_upli_pkg::rd_rsp_t      rd_rsp_i,
  input  ual_upli_pkg::wr_rsp_t      wr_rsp_i,
  output ual_upli_pkg::credit_t      rd_rsp_credit_o,
  output ual_upli_pkg::credit_t      wr_rsp_credit_o,
  /// The outputs below describe the beats of this cycle. First those that may answer a Request.
  output ual_originator_pkg::claim_t rd_claim_o,
  output ual_originator_pkg::claim_t wr_claim_o,
  /// The Read Response beat came poisoned or has bad data parity.
  output logic                       rd_poisoned_o,
  output logic                       isolate_o,
  output logic                       control_error_o,
  output logic                       data_error_o
);
  logic rd_vld_bad, rd_fields_bad, rd_data_bad, rd_well_formed, rd_accepted;
  logic wr_vld_bad, wr_fields_bad, wr_well_formed, wr_accepted, wr_is_isolate;

  assign rd_vld_bad     = rd_rsp_i.vld_parity != rd_rsp_i.vld;
  assign rd_fields_bad  = rd_rsp_i.vld && rd_rsp_i.parity != ual_upli_pkg::rd_rsp_parity(rd_rsp_i);
  assign rd_data_bad    = rd_rsp_i.data_parity != ual_upli_pkg::data_parity(rd_rsp_i.data);
  assign rd_well_formed = rd_rsp_i.vld && !rd_vld_bad && !rd_fields_bad;
  assign rd_accepted    = rd_well_formed && !drop_mode_i;
  assign rd_poisoned_o  = rd_rsp_i.data_error || rd_data_bad;

  assign wr_vld_bad     = wr_rsp_i.vld_parity != wr_rsp_i.vld;
  assign wr_fields_bad  = wr_rsp_i.vld && wr_rsp_i.parity != ual_upli_pkg::wr_rsp_parity(wr_rsp_i);
  assign wr_well_formed = wr_rsp_i.vld && !wr_vld_bad && !wr_fields_bad;
  assign wr_accepted    = wr_well_formed && !drop_mode_i;
  assign wr_is_isolate  = wr_rsp_i.status == ual_upli_pkg::StatusIsolate;

  assign control_error_o = rd_vld_bad || rd_fields_bad || wr_vld_bad || wr_fields_bad;
  assign data_error_o    = rd_accepted && rd_data_bad;
  assign isolate_o       = wr_accepted && wr_is_isolate;

  assign rd_claim_o.vld     = rd_accepted && !isolated_i;
  assign rd_claim_o.port_id = rd_rsp_i.port_id;
  assign rd_claim_o.dst     = rd_rsp_i.dst_phys_acc_id;
  assign rd_claim_o.tag     = rd_rsp_i.tag;

  assign wr_claim_o.vld     = wr_accepted && !isolated_i && !wr_is_isolate;
  assign wr_claim_o.port_id = wr_rsp_i.port_id;
  assign wr_claim_o.dst     = wr_rsp_i.dst_phys_acc_id;
  assign wr_claim_o.tag     = wr_rsp_i.tag;

  // A beat with a Control Error cannot be trusted to name its credit.
  ual_upli_pkg::refund_t rd_refund, wr_refund;

  assign rd_refund = {rd_well_formed, rd_rsp_i.port_id, rd_rsp_i.vc, rd_rsp_i.pool};
  assign wr_refund = {wr_well_formed, wr_rsp_i.port_id, wr_rsp_i.vc, wr_rsp_i.pool};

  ual_upli_credit_returner #(
    .PoolCredits(RdRspPoolCredits),
    .VcCredits  (RdRspVcCredits),
    .RefundDelay(RefundDelay),
    .OutOfOrder (RefundsOutOfOrder)
  ) u_rd_credits (
    .clk_i,
    .rst_ni,
    .bifurcation_i,
    .may_credit_i,
    .refund_i(rd_refund),
    .credit_o(rd_rsp_credit_o)
  );

  ual_upli_credit_returner #(
    .PoolCredits(WrRspPoolCredits),
    .VcCredits  (WrRspVcCredits),
    .RefundDelay(RefundDelay),
    .OutOfOrder (RefundsOutOfOrder)
  ) u_wr_credits (
    .clk_i,
    .rst_ni,
    .bifurcation_i,
    .may_credit_i,
    .refund_i(wr_refund),
    .credit_o(wr_rsp_credit_o)
  );
endmodule
