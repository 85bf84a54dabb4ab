/// Drives the Req and OrigData channels (2.7.8). In each port's slot it sends that port's next
/// piece if tag and credits allow, and the next beat of its burst. A Read can share a slot with
/// a later beat of a burst. A burst that has begun always finishes.
module ual_originator_issuer #(
  /// Slots that a port leaves unused after each Request.
  parameter int unsigned IssueGap          = 0,
  /// See `ual_originator`.
  parameter logic [31:0] TwoOperandOpTypes = '0
) (
  input  logic                         clk_i,
  input  logic                         rst_ni,
  input  logic                         connected_i,
  input  logic [9:0]                   acc_id_i,
  /// Start nothing, and keep what waits.
  input  logic                         hold_i,
  /// Start nothing, and throw away what waits. Wins over `hold_i`.
  input  logic                         discard_i,
  /// The owner of the TDM slot, and the next piece and the next beat that wait for it.
  input  logic [1:0]                   port_i,
  input  logic                         piece_valid_i,
  input  ual_originator_pkg::piece_t   piece_i,
  input  ual_originator_pkg::beat_t    beat_i,
  output logic                         beat_pop_o,
  /// For `ual_originator_queue`.
  output logic [3:0][3:0]              burst_affordable_o,
  /// A tag that is free.
  input  logic                         tag_valid_i,
  input  logic [10:0]                  tag_i,
  /// The piece is on the wires in the next cycle; `request_o` is what to remember of it.
  output logic                         send_o,
  output ual_originator_pkg::request_t request_o,
  /// The piece is thrown away.
  output logic                         discarded_o,
  input  ual_upli_pkg::credit_t        req_credit_i,
  input  ual_upli_pkg::credit_t        orig_data_credit_i,
  /// A credit return has bad parity in this cycle.
  output logic                         control_error_o,
  /// Both come from registers, and are all zeros when idle.
  output ual_upli_pkg::req_t           req_o,
  output ual_upli_pkg::orig_data_t     orig_data_o
);
  typedef logic [$clog2(IssueGap+2)-1:0] gap_t;

  typedef struct packed {
    logic       active;
    logic       silent;     // Its piece was discarded: the beats leave the queue for nowhere.
    logic [1:0] vc;
    logic [1:0] offset;
    logic [1:0] num_beats;
  } burst_t;

  burst_t [3:0] bursts_q;
  gap_t [3:0] gaps_q;
  burst_t burst, new_burst, next_burst;
  logic [3:0][3:0] req_can_pay, data_can_pay;
  logic req_pool, data_pool, req_credit_error, data_credit_error;
  logic has_data, in_burst, rested, has_req_credit, has_data_credit, ready, allowed;
  logic starts_burst, send_beat, last_beat;

  ual_upli_credit_sender u_req_credits (
    .clk_i,
    .rst_ni,
    .connected_i,
    .credit_i      (req_credit_i),
    .parity_error_o(req_credit_error),
    .port_i,
    .can_pay_o     (req_can_pay),
    .spend_i       (send_o),
    .spend_vc_i    (piece_i.vc),
    .pool_o        (req_pool)
  );

  ual_upli_credit_sender u_data_credits (
    .clk_i,
    .rst_ni,
    .connected_i,
    .credit_i      (orig_data_credit_i),
    .parity_error_o(data_credit_error),
    .port_i,
    .can_pay_o     (data_can_pay),
    .spend_i       (send_beat),
    .spend_vc_i    (burst.vc),
    .pool_o        (data_pool)
  );

  assign control_error_o    = req_credit_error || data_credit_error;
  assign burst_affordable_o = discard_i ? '1 : data_can_pay;

  assign has_data        = piece_i.cmd[5];
  assign in_burst        = bursts_q[port_i].active;
  assign rested          = gaps_q[port_i] == '0;
  assign has_req_credit  = req_can_pay[piece_i.vc][0];
  assign has_data_credit = !has_data || data_can_pay[piece_i.vc][piece_i.num_beats];
  assign ready           = piece_valid_i && !(has_data && in_burst);
  assign allowed         = !hold_i && !discard_i && rested;
  assign send_o          = ready && allowed && tag_valid_i && has_req_credit && has_data_credit;
  assign discarded_o     = ready && discard_i;

  assign starts_burst = has_data && (send_o || discarded_o);
  assign new_burst    = {starts_burst, discarded_o, piece_i.vc, 2'd0, piece_i.num_beats};
  assign burst        = in_burst ? bursts_q[port_i] : new_burst;
  assign last_beat    = burst.offset == burst.num_beats;
  assign next_burst   = {!last_beat, burst.silent, burst.vc, burst.offset + 2'd1, burst.num_beats};
  assign send_beat    = burst.active && !burst.silent;
  assign beat_pop_o   = burst.active;

  always_ff @(posedge clk_i) begin
    if (!rst_ni) begin
      bursts_q <= '0;
      gaps_q   <= '0;
    end else begin
      if (burst.active) bursts_q[port_i] <= next_burst;
      if (send_o) gaps_q[port_i] <= gap_t'(IssueGap);
      else if (!rested) gaps_q[port_i] <= gaps_q[port_i] - 1'b1;
    end
  end

  // What the Response will look like (Tables 2-6 and 2-7; 2.8).
  logic atomic_r, message, vendor_atomic, vendor_decides, returns_data, two_operands;
  logic [63:0] addressed_half, element_lanes;

  assign atomic_r       = piece_i.cmd == ual_upli_pkg::CmdAtomicR;
  assign message        = piece_i.cmd == ual_upli_pkg::CmdMessage;
  assign vendor_atomic  = ual_upli_pkg::is_vendor_atomic(piece_i.cmd);
  assign vendor_decides = vendor_atomic || (message && piece_i.meta_data >= 8'hF0);
  assign returns_data   = message ? piece_i.meta_data == ual_upli_pkg::MsgKeyRollRdRsp : atomic_r;
  assign two_operands   = TwoOperandOpTypes[{piece_i.attr[0], piece_i.attr[7:4]}];
  assign addressed_half = {{32{piece_i.addr[5]}}, {32{!piece_i.addr[5]}}};
  assign element_lanes  = two_operands ? beat_i.byte_en & addressed_half : beat_i.byte_en;

  assign request_o.port_id   = port_i;
  assign request_o.on_rd_rsp = vendor_decides || !has_data || returns_data;
  assign request_o.on_wr_rsp = vendor_decides || (has_data && !returns_data);
  assign request_o.sized     = atomic_r || piece_i.cmd == ual_upli_pkg::CmdRead;
  assign request_o.span      = piece_i.span;
  assign request_o.lanes     = atomic_r ? element_lanes : '1;

  ual_upli_pkg::req_t req_d, req_q;
  ual_upli_pkg::orig_data_t orig_data_d, orig_data_q;

  always_comb begin
    req_d = '0;
    if (send_o) begin
      req_d.vld             = 1'b1;
      req_d.port_id         = port_i;
      req_d.vc              = piece_i.vc;
      req_d.pool            = req_pool;
      req_d.src_phys_acc_id = acc_id_i;
      req_d.dst_phys_acc_id = piece_i.dst;
      req_d.tag             = tag_i;
      req_d.num_beats       = piece_i.num_beats;
      req_d.addr            = piece_i.addr;
      req_d.cmd             = piece_i.cmd;
      req_d.len             = piece_i.len;
      req_d.attr            = piece_i.attr;
      req_d.meta_data       = piece_i.meta_data;
      req_d.asi             = piece_i.asi;
      req_d.addr_parity     = ^req_d.addr;
      req_d.parity          = ual_upli_pkg::req_parity(req_d);
    end
    req_d.auth_tag   = 64'd0;
    req_d.vld_parity = req_d.vld;
  end

  always_comb begin
    orig_data_d = '0;
    if (send_beat) begin
      orig_data_d.vld            = 1'b1;
      orig_data_d.port_id        = port_i;
      orig_data_d.vc             = burst.vc;
      orig_data_d.pool           = data_pool;
      orig_data_d.offset         = burst.offset;
      orig_data_d.last           = last_beat;
      orig_data_d.error          = 1'b0;
      orig_data_d.data           = beat_i.data;
      orig_data_d.byte_en        = beat_i.byte_en;
      orig_data_d.parity         = ual_upli_pkg::data_parity(orig_data_d.data);
      orig_data_d.byte_en_parity = ^orig_data_d.byte_en;
      orig_data_d.fields_parity  = ual_upli_pkg::orig_data_fields_parity(orig_data_d);
    end
    orig_data_d.vld_parity = orig_data_d.vld;
  end

  always_ff @(posedge clk_i) begin
    if (!rst_ni) begin
      req_q       <= '0;
      orig_data_q <= '0;
    end else begin
      req_q       <= req_d;
      orig_data_q <= orig_data_d;
    end
  end

  assign req_o       = req_q;
  assign orig_data_o = orig_data_q;
endmodule
