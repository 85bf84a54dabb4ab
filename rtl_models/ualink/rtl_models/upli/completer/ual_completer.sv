/// An Accelerator's UPLI Completer in front of a memory: check, decode, queue, execute, respond.
///
/// It serves Reads, Writes, the Atomics of `ual_atomic_pkg` and the standard messages, and answers
/// anything else that is legal with TARGET ABORT. It has no ID: Responses swap the Request's IDs.
/// Requests take effect in arrival order on each port, indivisibly within each 64-byte block.
/// By default it moves one beat a cycle, and a one-beat Response follows its Request by 3 cycles.
/// Unless SingleBeat is set, a Read waits until there are RdRsp credits for all of its beats.
///
/// Poisoned or corrupt data is never stored: its block reads as poisoned until all 64 bytes are
/// written at once. A Control Error or a Protocol Error starts Drop Mode (3.1.3), which discards
/// all queued and arriving work and refunds every beat whose control parity was good.
module ual_completer
  import ual_upli_pkg::*;
  import ual_completer_pkg::*;
#(
  /// The memory; both are multiples of 256. Reset does not clear it.
  parameter logic [56:0] MemBase         = 57'h0,
  parameter int unsigned MemBytes        = 65536,
  /// Aligned windows of 4 KiB that answer PROTECTION VIOLATION, TARGET ABORT and CMPTO.
  /// All other addresses outside the memory answer DECODE ERROR.
  parameter logic [56:0] ProtectedBase   = 57'h100_0000_0000_0000,
  parameter logic [56:0] AbortBase       = 57'h0AA_AAAA_AAAA_A000,
  parameter logic [56:0] TimeoutBase     = 57'h155_5555_5555_5000,
  /// Each port's initial grant on Req and on OrigData: for the pool, and for each VC.
  parameter int unsigned ReqPoolCredits  = 8,
  parameter int unsigned ReqVcCredits    = 2,
  parameter int unsigned DataPoolCredits = 16,
  parameter int unsigned DataVcCredits   = 4,
  /// Finished Responses that each port can hold on each channel: a power of two, at least 2.
  parameter int unsigned RspDepth        = 4,
  /// Extra cycles before each Response of a port, each refund and each step of the handshake.
  parameter int unsigned RspDelay        = 0,
  parameter int unsigned RefundDelay     = 0,
  parameter int unsigned ConnectDelay    = 0,
  /// Raise CompClkReq only after CompClkAck.
  parameter bit          ConnectSecond   = 1'b0,
  /// Responses overtake each other, and so do refunds.
  parameter bit          Reorder         = 1'b0,
  /// Answer Reads in single-beat mode (2.7.8), with gaps and shuffled offsets.
  parameter bit          SingleBeat      = 1'b0
) (
  input  logic       clk_i,
  /// UPLIReset_N; synchronous.
  input  logic       rst_ni,
  /// A `bifurcation_e`, stable from reset on.
  input  logic [1:0] bifurcation_i,
  input  orig_t      orig_i,
  output comp_t      comp_o,

  /// Clears the three flags below. Hold it until `drop_mode_o` is low.
  input  logic       recover_i,
  /// A Control Error or a Protocol Error was found.
  output logic       control_error_o,
  /// Bad parity was found on data or byte enables. Poison from upstream does not count.
  output logic       data_error_o,
  output logic       drop_mode_o
);
  logic comp_clk_req, comp_clk_ack, may_credit, connected;
  credit_t req_credit, orig_data_credit;
  rd_rsp_t rd_rsp;
  wr_rsp_t wr_rsp;

  assign comp_o = '{
    comp_clk_req: comp_clk_req,
    comp_clk_ack: comp_clk_ack,
    req_credit: req_credit,
    orig_data_credit: orig_data_credit,
    wr_rsp: wr_rsp,
    rd_rsp: rd_rsp
  };

  ual_upli_connect #(
    .Delay      (ConnectDelay),
    .WaitForPeer(ConnectSecond)
  ) u_connect (
    .clk_i,
    .rst_ni,
    .peer_req_i  (orig_i.orig_clk_req),
    .peer_ack_i  (orig_i.orig_clk_ack),
    .req_o       (comp_clk_req),
    .ack_o       (comp_clk_ack),
    .may_credit_o(may_credit),
    .connected_o (connected)
  );

  // Errors and Drop Mode.
  logic beat_error, credit_error, control_error, data_error, bursting, drained, recovering;
  logic drop_mode_d, drop_mode_q, control_error_d, control_error_q, data_error_d, data_error_q;
  logic [3:0] jobs_full, jobs_empty, beats_full, beats_empty;

  assign control_error   = beat_error || credit_error;
  assign drained         = jobs_empty == '1 && beats_empty == '1 && !bursting;
  assign recovering      = recover_i && drained;
  assign drop_mode_d     = control_error || (drop_mode_q && !recovering);
  assign control_error_d = control_error || (control_error_q && !recover_i);
  assign data_error_d    = (data_error && !drop_mode_d) || (data_error_q && !recover_i);

  always_ff @(posedge clk_i) begin
    if (!rst_ni) begin
      drop_mode_q     <= 1'b0;
      control_error_q <= 1'b0;
      data_error_q    <= 1'b0;
    end else begin
      drop_mode_q     <= drop_mode_d;
      control_error_q <= control_error_d;
      data_error_q    <= data_error_d;
    end
  end

  assign drop_mode_o     = drop_mode_q;
  assign control_error_o = control_error_q;
  assign data_error_o    = data_error_q;

  // Reception. Sound beats are queued in Drop Mode too, so that all refunds take one path.
  logic req_sound, data_sound, job_pop, beat_pop;
  logic [1:0] port;
  job_t new_job, job;
  beat_t new_beat, beat;

  ual_completer_check u_check (
    .clk_i,
    .rst_ni,
    .bifurcation_i,
    .drop_mode_i    (drop_mode_q),
    .req_i          (orig_i.req),
    .orig_data_i    (orig_i.orig_data),
    .req_full_i     (jobs_full),
    .data_full_i    (beats_full),
    .req_sound_o    (req_sound),
    .data_sound_o   (data_sound),
    .control_error_o(beat_error),
    .data_error_o   (data_error)
  );

  ual_completer_decode #(
    .MemBase      (MemBase),
    .MemBytes     (MemBytes),
    .ProtectedBase(ProtectedBase),
    .AbortBase    (AbortBase),
    .TimeoutBase  (TimeoutBase)
  ) u_decode (
    .req_i(orig_i.req),
    .job_o(new_job)
  );

  assign new_beat = '{
    vc: orig_i.orig_data.vc,
    pool: orig_i.orig_data.pool,
    poisoned: orig_i.orig_data.error || data_error,
    byte_en: orig_i.orig_data.byte_en,
    data: orig_i.orig_data.data
  };

  ual_completer_queue #(
    .Width      ($bits(job_t)),
    .PoolCredits(ReqPoolCredits),
    .VcCredits  (ReqVcCredits),
    .RefundDelay(RefundDelay),
    .OutOfOrder (Reorder)
  ) u_jobs (
    .clk_i,
    .rst_ni,
    .bifurcation_i,
    .may_credit_i(may_credit),
    .credit_o    (req_credit),
    .push_i      (req_sound),
    .push_port_i (orig_i.req.port_id),
    .data_i      (new_job),
    .full_o      (jobs_full),
    .empty_o     (jobs_empty),
    .pop_port_i  (port),
    .data_o      (job),
    .pop_i       (job_pop),
    .pop_vc_i    (job.vc),
    .pop_pool_i  (job.pool)
  );

  ual_completer_queue #(
    .Width      ($bits(beat_t)),
    .PoolCredits(DataPoolCredits),
    .VcCredits  (DataVcCredits),
    .RefundDelay(RefundDelay),
    .OutOfOrder (Reorder)
  ) u_beats (
    .clk_i,
    .rst_ni,
    .bifurcation_i,
    .may_credit_i(may_credit),
    .credit_o    (orig_data_credit),
    .push_i      (data_sound),
    .push_port_i (orig_i.orig_data.port_id),
    .data_i      (new_beat),
    .full_o      (beats_full),
    .empty_o     (beats_empty),
    .pop_port_i  (port),
    .data_o      (beat),
    .pop_i       (beat_pop),
    .pop_vc_i    (beat.vc),
    .pop_pool_i  (beat.pool)
  );

  // Execution and Responses.
  logic rd_room, wr_room, rd_push, wr_push, rd_fill, rd_poisoned;
  logic [1:0] rd_offset;
  logic [511:0] rd_data;

  ual_completer_execute #(
    .MemBytes(MemBytes)
  ) u_execute (
    .clk_i,
    .rst_ni,
    .bifurcation_i,
    .discard_i    (drop_mode_q),
    .port_o       (port),
    .job_valid_i  (!jobs_empty[port]),
    .job_i        (job),
    .job_pop_o    (job_pop),
    .beat_valid_i (!beats_empty[port]),
    .beat_i       (beat),
    .beat_pop_o   (beat_pop),
    .rd_room_i    (rd_room),
    .wr_room_i    (wr_room),
    .rd_push_o    (rd_push),
    .wr_push_o    (wr_push),
    .rd_fill_o    (rd_fill),
    .rd_offset_o  (rd_offset),
    .rd_poisoned_o(rd_poisoned),
    .rd_data_o    (rd_data)
  );

  ual_completer_respond #(
    .Depth     (RspDepth),
    .Delay     (RspDelay),
    .Reorder   (Reorder),
    .SingleBeat(SingleBeat)
  ) u_respond (
    .clk_i,
    .rst_ni,
    .bifurcation_i,
    .connected_i    (connected),
    .drop_i         (drop_mode_d),
    .bursting_o     (bursting),
    .port_i         (port),
    .header_i       (job.response),
    .rd_room_o      (rd_room),
    .wr_room_o      (wr_room),
    .rd_push_i      (rd_push),
    .wr_push_i      (wr_push),
    .rd_fill_i      (rd_fill),
    .rd_offset_i    (rd_offset),
    .rd_poisoned_i  (rd_poisoned),
    .rd_data_i      (rd_data),
    .rd_rsp_credit_i(orig_i.rd_rsp_credit),
    .wr_rsp_credit_i(orig_i.wr_rsp_credit),
    .credit_error_o (credit_error),
    .rd_rsp_o       (rd_rsp),
    .wr_rsp_o       (wr_rsp)
  );
endmodule
