/// An Accelerator's UPLI Originator with a DMA-like command port.
///
/// A Read (0x03) or Write (0x28) command covers 1 to 4096 bytes at any address and is split into
/// Requests. Any other command leaves unchanged as one Request, and the device answers for its
/// legality. Commands complete once each, in any order. Requests to one region leave in order.
/// In Isolation Mode every unfinished or new command completes with CMPTO (3.1.3).
module ual_originator #(
  /// Requests that can be open at once: a power of two, from 2 to 1024.
  parameter  int unsigned NumTags           = 32,
  /// Commands that can be unfinished at once: a power of two, at least 2.
  parameter  int unsigned NumCommands       = 64,
  /// Requests, and data beats, that can wait for each port. Full rate needs 8 beats; least is 4.
  parameter  int unsigned QueueDepth        = 4,
  parameter  int unsigned QueueBeats        = 8,
  /// Each port's initial grant: pool credits, and credits for each VC.
  parameter  int unsigned RdRspPoolCredits  = 8,
  parameter  int unsigned RdRspVcCredits    = 4,
  parameter  int unsigned WrRspPoolCredits  = 4,
  parameter  int unsigned WrRspVcCredits    = 2,
  /// The port that owns the first cycle after reset.
  parameter  int unsigned TdmPhase          = 0,
  /// Slowness: cycles before each step of the handshake and before each refund, and slots that
  /// a port leaves unused after each Request.
  parameter  int unsigned ConnectDelay      = 0,
  parameter  int unsigned RefundDelay       = 0,
  parameter  int unsigned IssueGap          = 0,
  /// Scramble tags and refunds, and let Reads pass a Write that waits for OrigData credit.
  parameter  bit          Reorder           = 1'b0,
  /// Bit n: OpType n takes two operands. Such an AtomicR enables both halves of the beat but
  /// returns only one (2.8); the other half is zeroed if the OpType is listed here.
  parameter  logic [31:0] TwoOperandOpTypes = '0,
  localparam type         id_t              = logic [$clog2(NumCommands)-1:0]
) (
  input  logic                clk_i,
  input  logic                rst_ni,
  input  ual_upli_pkg::comp_t comp_i,
  output ual_upli_pkg::orig_t orig_o,
  /// Straps, stable from reset on.
  input  logic [1:0]          bifurcation_i,
  input  logic [9:0]          acc_id_i,
  /// A command, taken when valid and ready. One whose ID is still in use has to wait.
  input  logic                cmd_valid_i,
  output logic                cmd_ready_o,
  input  id_t                 cmd_id_i,
  input  logic [5:0]          cmd_code_i,
  input  logic [9:0]          cmd_dst_i,
  input  logic [56:0]         cmd_addr_i,
  /// Bytes - 1. Bits 7:2 are the ReqLen of a command that passes through.
  input  logic [11:0]         cmd_size_i,
  /// ReqNumBeats of a command that passes through.
  input  logic [1:0]          cmd_num_beats_i,
  input  logic [1:0]          cmd_vc_i,
  input  logic [1:0]          cmd_asi_i,
  /// ReqAttr of all but a Read.
  input  logic [7:0]          cmd_attr_i,
  input  logic [7:0]          cmd_meta_data_i,
  /// Write data, in the order of the commands. A Write's bytes are packed from lane 0 of its first
  /// word on. Other commands give whole beats, and only they use the byte enables.
  input  logic                wdata_valid_i,
  output logic                wdata_ready_o,
  input  logic [511:0]        wdata_i,
  input  logic [63:0]         wdata_byte_en_i,
  /// Read data, in any order but ahead of its completion; it cannot be stalled. The lowest
  /// `rdata_size_o` + 1 bytes belong at `rdata_position_o` of the command's result. Commands that
  /// pass through get whole beats, in which an AtomicR's disabled lanes are zero.
  output logic                rdata_valid_o,
  output id_t                 rdata_id_o,
  output logic [11:0]         rdata_position_o,
  output logic [5:0]          rdata_size_o,
  output logic [511:0]        rdata_o,
  /// A finished command, held until ready: its first error status, and whether any beat was bad.
  output logic                cpl_valid_o,
  input  logic                cpl_ready_i,
  output id_t                 cpl_id_o,
  output logic [3:0]          cpl_status_o,
  output logic                cpl_poisoned_o,
  /// Cycles that a Request may stay open, or 0 for ever.
  input  logic [31:0]         watchdog_limit_i,
  /// Sticky. Every Control Error, and nothing else, leads to Drop Mode.
  output logic                drop_mode_o,
  output logic                isolated_o,
  output logic                data_error_o,
  /// A pulse clears the three above when `recovering_o` falls; no command is taken meanwhile.
  input  logic                recover_i,
  output logic                recovering_o
);
  ual_originator_pkg::command_t command;
  ual_originator_pkg::request_t request;
  ual_originator_pkg::claim_t rd_claim, wr_claim;
  ual_originator_pkg::outcome_t rd_outcome, wr_outcome;
  ual_originator_pkg::span_t rd_span;
  id_t piece_id, rd_id, wr_id, abandoned_id;
  logic may_credit, connected, id_free, accept, tag_valid, send, discarded;
  logic rd_match, rd_closes, rd_poisoned, wr_match, abandon, abandoned, any_open, idle;
  logic credit_error, response_error, data_error, isolate, expired, hold;
  logic [4:0] pieces;
  logic [10:0] tag;
  logic [63:0] rd_lanes;

  assign command = '{
    cmd: cmd_code_i, dst: cmd_dst_i, addr: cmd_addr_i, size: cmd_size_i, vc: cmd_vc_i,
    num_beats: cmd_num_beats_i, asi: cmd_asi_i, attr: cmd_attr_i, meta_data: cmd_meta_data_i
  };
  assign cmd_ready_o = rst_ni && id_free && !recovering_o;
  assign accept      = cmd_valid_i && cmd_ready_o;

  // No Response counts while pieces are given up, so those can borrow the Responses' two paths.
  always_comb begin
    rd_outcome = {rd_match, rd_closes, 1'b0, comp_i.rd_rsp.status, rd_poisoned};
    wr_outcome = {wr_match, 1'b1, 1'b0, comp_i.wr_rsp.status, 1'b0};
    if (discarded) rd_outcome = ual_originator_pkg::Abandoned;
    if (abandoned) wr_outcome = ual_originator_pkg::Abandoned;
  end

  ual_upli_connect #(
    .Delay(ConnectDelay)
  ) u_connect (
    .clk_i,
    .rst_ni,
    .peer_req_i  (comp_i.comp_clk_req),
    .peer_ack_i  (comp_i.comp_clk_ack),
    .req_o       (orig_o.orig_clk_req),
    .ack_o       (orig_o.orig_clk_ack),
    .may_credit_o(may_credit),
    .connected_o (connected)
  );

  ual_originator_sender #(
    .NumCommands      (NumCommands),
    .QueueDepth       (QueueDepth),
    .QueueBeats       (QueueBeats),
    .TdmPhase         (TdmPhase),
    .IssueGap         (IssueGap),
    .ReadsOvertake    (Reorder),
    .TwoOperandOpTypes(TwoOperandOpTypes)
  ) u_sender (
    .clk_i,
    .rst_ni,
    .bifurcation_i,
    .acc_id_i,
    .connected_i       (connected),
    .hold_i            (hold),
    .discard_i         (isolated_o),
    .command_push_i    (accept),
    .id_i              (cmd_id_i),
    .command_i         (command),
    .pieces_o          (pieces),
    .word_valid_i      (wdata_valid_i),
    .word_ready_o      (wdata_ready_o),
    .word_i            ({wdata_byte_en_i, wdata_i}),
    .tag_valid_i       (tag_valid),
    .tag_i             (tag),
    .send_o            (send),
    .discarded_o       (discarded),
    .id_o              (piece_id),
    .request_o         (request),
    .req_credit_i      (comp_i.req_credit),
    .orig_data_credit_i(comp_i.orig_data_credit),
    .control_error_o   (credit_error),
    .req_o             (orig_o.req),
    .orig_data_o       (orig_o.orig_data)
  );

  ual_originator_receiver #(
    .RdRspPoolCredits (RdRspPoolCredits),
    .RdRspVcCredits   (RdRspVcCredits),
    .WrRspPoolCredits (WrRspPoolCredits),
    .WrRspVcCredits   (WrRspVcCredits),
    .RefundDelay      (RefundDelay),
    .RefundsOutOfOrder(Reorder)
  ) u_receiver (
    .clk_i,
    .rst_ni,
    .bifurcation_i,
    .may_credit_i   (may_credit),
    .drop_mode_i    (drop_mode_o),
    .isolated_i     (isolated_o),
    .rd_rsp_i       (comp_i.rd_rsp),
    .wr_rsp_i       (comp_i.wr_rsp),
    .rd_rsp_credit_o(orig_o.rd_rsp_credit),
    .wr_rsp_credit_o(orig_o.wr_rsp_credit),
    .rd_claim_o     (rd_claim),
    .wr_claim_o     (wr_claim),
    .rd_poisoned_o  (rd_poisoned),
    .isolate_o      (isolate),
    .control_error_o(response_error),
    .data_error_o   (data_error)
  );

  ual_originator_tracker #(
    .NumTags     (NumTags),
    .IdBits      ($bits(id_t)),
    .ScrambleTags(Reorder)
  ) u_tracker (
    .clk_i,
    .rst_ni,
    .acc_id_i,
    .tag_valid_o   (tag_valid),
    .tag_o         (tag),
    .open_i        (send),
    .id_i          (piece_id),
    .request_i     (request),
    .rd_claim_i    (rd_claim),
    .rd_offset_i   (comp_i.rd_rsp.offset),
    .rd_last_i     (comp_i.rd_rsp.last),
    .rd_match_o    (rd_match),
    .rd_closes_o   (rd_closes),
    .rd_id_o       (rd_id),
    .rd_span_o     (rd_span),
    .rd_lanes_o    (rd_lanes),
    .wr_claim_i    (wr_claim),
    .wr_match_o    (wr_match),
    .wr_id_o       (wr_id),
    .abandon_i     (abandon),
    .abandoned_o   (abandoned),
    .abandoned_id_o(abandoned_id),
    .any_open_o    (any_open),
    .watchdog_limit_i,
    .expired_o     (expired)
  );

  ual_originator_read_data #(
    .IdBits($bits(id_t))
  ) u_read_data (
    .clk_i,
    .rst_ni,
    .valid_i   (rd_match),
    .offset_i  (comp_i.rd_rsp.offset),
    .data_i    (comp_i.rd_rsp.data),
    .id_i      (rd_id),
    .span_i    (rd_span),
    .lanes_i   (rd_lanes),
    .valid_o   (rdata_valid_o),
    .id_o      (rdata_id_o),
    .position_o(rdata_position_o),
    .size_o    (rdata_size_o),
    .data_o    (rdata_o)
  );

  ual_originator_completions #(
    .NumCommands(NumCommands)
  ) u_completions (
    .clk_i,
    .rst_ni,
    .id_i        (cmd_id_i),
    .pieces_i    (pieces),
    .id_free_o   (id_free),
    .accept_i    (accept),
    .rd_outcome_i(rd_outcome),
    .rd_id_i     (discarded ? piece_id : rd_id),
    .wr_outcome_i(wr_outcome),
    .wr_id_i     (abandoned ? abandoned_id : wr_id),
    .idle_o      (idle),
    .valid_o     (cpl_valid_o),
    .ready_i     (cpl_ready_i),
    .id_o        (cpl_id_o),
    .status_o    (cpl_status_o),
    .poisoned_o  (cpl_poisoned_o)
  );

  ual_originator_modes u_modes (
    .clk_i,
    .rst_ni,
    .control_error_i(credit_error || response_error),
    .data_error_i   (data_error),
    .isolate_i      (isolate),
    .expired_i      (expired),
    .recover_i,
    .any_open_i     (any_open),
    .idle_i         (idle),
    .drop_mode_o,
    .isolated_o,
    .data_error_o,
    .recovering_o,
    .hold_o         (hold),
    .abandon_o      (abandon)
  );
endmodule
