/// One port's way from UPLI to flits (Figure 5-2).
///
///   backlogs -> credits -> compressor -> packer -> sequencer
module ual_tl_transmitter
  import ual_tl_pkg::*;
  import ual_upli_pkg::refund_t;
#(
  parameter int unsigned CacheRows = 1024,
  parameter int unsigned CacheWays = 4,
  /// All the UPLI credits of Req or WrRsp, and of OrigData or RdRsp.
  parameter int unsigned NumHeads  = 4,
  parameter int unsigned NumBeats  = 4,
  parameter bit          Quirky    = 1'b0
) (
  input  logic          clk_i,
  input  logic          rst_ni,
  input  straps_t       straps_i,
  input  logic [1:0]    port_i,
  /// The partner's credits are counted while the port is live, and flits are sent while it is open.
  /// What comes from UPLI waits for that, unless the port is in Drop Mode.
  input  logic          live_i,
  input  logic          open_i,
  input  logic          drop_i,
  /// From `ual_tl_upli_receiver`. Arrivals are indexed as the refunds are.
  input  refund_t [3:0] arrival_i,
  input  request_t      request_i,
  input  write_beat_t   write_beat_i,
  input  response_t     read_i,
  input  beat_t         read_beat_i,
  input  response_t     write_i,
  /// By UPLI channel. A rejected beat is a Protocol Error, and is not refunded here.
  output refund_t [3:0] refund_o,
  output logic [3:0]    rejected_o,
  /// From `ual_tl_receiver`.
  input  credits_t      credits_i,
  input  logic          released_i,
  input  logic          shared_i,
  /// To and from `ual_tl_rx_credits`.
  input  logic          credits_due_i,
  input  logic [2:0]    reserve_i,
  output logic          control_sent_o,
  output sectors_t      vacant_o,
  output logic [1:0]    junk_o,
  input  control_t      flow_control_i,
  output flit_t         flit_o,
  input  logic          ready_i
);
  request_t request_head;
  response_t read_head, write_head;
  write_beat_t write_beat;
  beat_t read_beat;
  payload_t arriving[2], oldest[2];
  offer_t request_offer, read_offer, write_offer;
  layout_t layout;
  control_t control;
  logic [7:0][63:0] auth_tags;
  logic [2:0] waiting, affordable, by_pool, take;
  logic [3:0] request_allowance, response_allowance;
  logic released, fields_sent, pop_write_beat, pop_read_beat;
  logic [31:0] dice;  // Picks among legal forms. 0 gives the plain ones.
  logic unused_payloads, unused_read_rejected, unused_data_rejected, unused_data;
  refund_t unused_read_refund, unused_data_refund;

  if (Quirky) begin : gen_dice
    always_ff @(posedge clk_i) begin
      automatic logic [31:0] mixed = dice ^ (dice << 13);
      mixed ^= mixed >> 17;
      dice <= rst_ni ? mixed ^ (mixed << 5) : {30'h2545_F491, port_i};
    end
  end else begin : gen_no_dice
    assign dice = '0;
  end

  assign junk_o           = dice[19:18];
  assign arriving[ReqCmd] = request_payload(request_i.field);
  assign arriving[RspCmd] = response_payload(1'b1, read_i.field.len);
  assign oldest[ReqCmd]   = request_payload(request_head.field);
  assign oldest[RspCmd]   = response_payload(1'b1, read_head.field.len);
  assign unused_payloads  = ^{arriving[0], arriving[1], oldest[0], oldest[1]};

  ual_tl_backlog #(
    .Stream  (Requests),
    .head_t  (request_t),
    .data_t  (write_beat_t),
    .NumHeads(NumHeads),
    .NumBeats(NumBeats)
  ) u_requests (
    .clk_i,
    .rst_ni,
    .bifurcation_i  (straps_i.bifurcation),
    .port_i,
    .drop_i,
    .head_arrival_i (arrival_i[ChannelReq]),
    .head_i         (request_i),
    .beats_i        (arriving[ReqCmd].beats),
    .data_arrival_i (arrival_i[ChannelOrigData]),
    .data_i         (write_beat_i),
    .head_rejected_o(rejected_o[ChannelReq]),
    .data_rejected_o(rejected_o[ChannelOrigData]),
    .offer_o        (waiting[Requests]),
    .head_o         (request_head),
    .take_i         (take[Requests]),
    .data_o         (write_beat),
    .pop_i          (pop_write_beat),
    .head_refund_o  (refund_o[ChannelReq]),
    .data_refund_o  (refund_o[ChannelOrigData])
  );

  ual_tl_backlog #(
    .Stream  (Reads),
    .head_t  (response_t),
    .data_t  (beat_t),
    .NumHeads(NumBeats),
    .NumBeats(NumBeats)
  ) u_reads (
    .clk_i,
    .rst_ni,
    .bifurcation_i  (straps_i.bifurcation),
    .port_i,
    .drop_i,
    .head_arrival_i (arrival_i[ChannelRdRsp]),
    .head_i         (read_i),
    .beats_i        (arriving[RspCmd].beats),
    .data_arrival_i (arrival_i[ChannelRdRsp]),
    .data_i         (read_beat_i),
    .head_rejected_o(unused_read_rejected),
    .data_rejected_o(rejected_o[ChannelRdRsp]),
    .offer_o        (waiting[Reads]),
    .head_o         (read_head),
    .take_i         (take[Reads]),
    .data_o         (read_beat),
    .pop_i          (pop_read_beat),
    .head_refund_o  (unused_read_refund),
    .data_refund_o  (refund_o[ChannelRdRsp])
  );

  ual_tl_backlog #(
    .Stream  (Writes),
    .head_t  (response_t),
    .data_t  (logic),
    .NumHeads(NumHeads)
  ) u_writes (
    .clk_i,
    .rst_ni,
    .bifurcation_i  (straps_i.bifurcation),
    .port_i,
    .drop_i,
    .head_arrival_i (arrival_i[ChannelWrRsp]),
    .head_i         (write_i),
    .beats_i        ('0),
    .data_arrival_i ('0),
    .data_i         (1'b0),
    .head_rejected_o(rejected_o[ChannelWrRsp]),
    .data_rejected_o(unused_data_rejected),
    .offer_o        (waiting[Writes]),
    .head_o         (write_head),
    .take_i         (take[Writes]),
    .data_o         (unused_data),
    .pop_i          (1'b0),
    .head_refund_o  (refund_o[ChannelWrRsp]),
    .data_refund_o  (unused_data_refund)
  );

  ual_tl_tx_credits #(
    .VcFirst(Quirky)
  ) u_credits (
    .clk_i,
    .clear_i     (!rst_ni || !live_i),
    .received_i  (credits_i),
    .released_i,
    .shared_i,
    .waiting_i   (waiting[Reads:Requests]),
    .vc_i        ({write_head.field.vchan, read_head.field.vchan, request_head.field.vchan}),
    .beats_i     ({beats_t'(0), oldest[RspCmd].beats, oldest[ReqCmd].beats}),
    .affordable_o(affordable),
    .pool_o      (by_pool),
    .spend_i     (take)
  );

  ual_tl_compressor #(
    .CacheRows(CacheRows),
    .CacheWays(CacheWays)
  ) u_compressor (
    .clk_i,
    .clear_i             (!open_i),
    .in_switch_i         (straps_i.in_switch),
    .cache_off_i         (straps_i.tx_cache_off),
    .compress_responses_i(!straps_i.auth || straps_i.compress_with_auth),
    .quirks_i            ({dice[20], &dice[17:16], dice[15:0]}),
    .valid_i             (released ? waiting & affordable : '0),
    .pool_i              (by_pool),
    .request_i           (request_head),
    .read_i              (read_head),
    .write_i             (write_head),
    .request_o           (request_offer),
    .read_o              (read_offer),
    .write_o             (write_offer),
    .request_taken_i     (take[Requests])
  );

  ual_tl_packer u_packer (
    .clk_i,
    .clear_i             (!open_i),
    .straps_i,
    .request_allowance_i (request_allowance),
    .response_allowance_i(response_allowance),
    .reserve_i,
    .skip_i              (dice[21] ? 4'hF : dice[25:22]),
    .request_i           (request_offer),
    .read_i              (read_offer),
    .write_i             (write_offer),
    .take_o              (take),
    .layout_o            (layout),
    .control_o           (control),
    .auth_tags_o         (auth_tags),
    .sent_i              (fields_sent)
  );

  ual_tl_sequencer #(
    .NeverIdle(Quirky)
  ) u_sequencer (
    .clk_i,
    .clear_i             (!open_i),
    .auth_i              (straps_i.auth),
    .shared_data_i       (straps_i.shared_data),
    .nop_i               ({&dice[31:29], &dice[28:26]}),
    .junk_i              (dice[30:0]),
    .layout_i            (layout),
    .control_i           (control),
    .auth_tags_i         (auth_tags),
    .fields_sent_o       (fields_sent),
    .request_allowance_o (request_allowance),
    .response_allowance_o(response_allowance),
    .credits_due_i,
    .vacant_o,
    .control_sent_o,
    .flow_control_i,
    .released_o          (released),
    .write_beat_i        (write_beat),
    .read_beat_i         (read_beat),
    .pop_write_beat_o    (pop_write_beat),
    .pop_read_beat_o     (pop_read_beat),
    .flit_o,
    .ready_i
  );
endmodule
