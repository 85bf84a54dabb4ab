/// Drives RdRsp and WrRsp (2.7.5, 2.7.6), which share nothing, not even a TDM phase.
/// Idle cycles are all zeros. The parameters are those of `ual_completer_schedule`.
module ual_completer_respond
  import ual_upli_pkg::*;
  import ual_completer_pkg::*;
#(
  parameter int unsigned Depth      = 4,
  parameter int unsigned Delay      = 0,
  parameter bit          Reorder    = 1'b0,
  parameter bit          SingleBeat = 1'b0
) (
  input  logic         clk_i,
  input  logic         rst_ni,
  input  logic [1:0]   bifurcation_i,
  input  logic         connected_i,
  /// Forget all Responses, but finish the bursts that are under way.
  input  logic         drop_i,
  output logic         bursting_o,

  /// From and to `ual_completer_execute`.
  input  logic [1:0]   port_i,
  input  header_t      header_i,
  output logic         rd_room_o,
  output logic         wr_room_o,
  input  logic         rd_push_i,
  input  logic         wr_push_i,
  input  logic         rd_fill_i,
  input  logic [1:0]   rd_offset_i,
  input  logic         rd_poisoned_i,
  input  logic [511:0] rd_data_i,

  input  credit_t      rd_rsp_credit_i,
  input  credit_t      wr_rsp_credit_i,
  /// Either of them has bad parity in this cycle.
  output logic         credit_error_o,
  /// From registers.
  output rd_rsp_t      rd_rsp_o,
  output wr_rsp_t      wr_rsp_o
);
  typedef logic [$clog2(Depth)-1:0] entry_t;

  logic rd_send, rd_last, rd_pool, rd_credit_error, wr_send, wr_pool, wr_credit_error;
  logic [1:0] rd_port, rd_offset, wr_port;
  entry_t fill_entry, rd_entry;
  header_t rd_header, wr_header;

  ual_completer_schedule #(
    .Depth     (Depth),
    .Delay     (Delay),
    .Reorder   (Reorder),
    .SingleBeat(SingleBeat),
    .Phase     (0)
  ) u_rd_schedule (
    .clk_i,
    .rst_ni,
    .bifurcation_i,
    .connected_i,
    .drop_i,
    .bursting_o,
    .credit_i      (rd_rsp_credit_i),
    .credit_error_o(rd_credit_error),
    .push_port_i   (port_i),
    .push_entry_o  (fill_entry),
    .room_o        (rd_room_o),
    .push_i        (rd_push_i),
    .header_i,
    .send_o        (rd_send),
    .port_o        (rd_port),
    .entry_o       (rd_entry),
    .header_o      (rd_header),
    .offset_o      (rd_offset),
    .last_o        (rd_last),
    .pool_o        (rd_pool)
  );

  // A Write Response is a lone beat without data.
  logic unused_bursting, unused_last;
  logic [1:0] unused_offset, unused_last_offset;
  entry_t unused_push_entry, unused_entry;
  assign unused_last_offset = wr_header.last_offset;

  ual_completer_schedule #(
    .Depth  (Depth),
    .Delay  (Delay),
    .Reorder(Reorder),
    .Phase  (1)
  ) u_wr_schedule (
    .clk_i,
    .rst_ni,
    .bifurcation_i,
    .connected_i,
    .drop_i,
    .bursting_o    (unused_bursting),
    .credit_i      (wr_rsp_credit_i),
    .credit_error_o(wr_credit_error),
    .push_port_i   (port_i),
    .push_entry_o  (unused_push_entry),
    .room_o        (wr_room_o),
    .push_i        (wr_push_i),
    .header_i,
    .send_o        (wr_send),
    .port_o        (wr_port),
    .entry_o       (unused_entry),
    .header_o      (wr_header),
    .offset_o      (unused_offset),
    .last_o        (unused_last),
    .pool_o        (wr_pool)
  );

  assign credit_error_o = rd_credit_error || wr_credit_error;

  // Four beats for each entry of each port.
  logic [511:0] data_q[16*Depth];
  logic poisoned_q[16*Depth];

  always_ff @(posedge clk_i) begin
    if (rd_fill_i) begin
      data_q[{port_i, fill_entry, rd_offset_i}]     <= rd_data_i;
      poisoned_q[{port_i, fill_entry, rd_offset_i}] <= rd_poisoned_i;
    end
  end

  rd_rsp_t rd_rsp_d, rd_rsp_q;
  wr_rsp_t wr_rsp_d, wr_rsp_q;

  always_comb begin
    rd_rsp_d = '0;
    if (rd_send) begin
      rd_rsp_d.vld             = 1'b1;
      rd_rsp_d.port_id         = rd_port;
      rd_rsp_d.vc              = rd_header.vc;
      rd_rsp_d.pool            = rd_pool;
      rd_rsp_d.src_phys_acc_id = rd_header.src_id;
      rd_rsp_d.dst_phys_acc_id = rd_header.dst_id;
      rd_rsp_d.tag             = rd_header.tag;
      rd_rsp_d.num_beats       = SingleBeat ? 2'd0 : rd_header.last_offset;
      rd_rsp_d.status          = rd_header.status;
      rd_rsp_d.offset          = rd_offset;
      rd_rsp_d.last            = rd_last;
      rd_rsp_d.data_error      = poisoned_q[{rd_port, rd_entry, rd_offset}];
      rd_rsp_d.data            = data_q[{rd_port, rd_entry, rd_offset}];
      rd_rsp_d.data_parity     = data_parity(rd_rsp_d.data);
      rd_rsp_d.parity          = rd_rsp_parity(rd_rsp_d);
    end
    rd_rsp_d.auth_tag   = '0;
    rd_rsp_d.vld_parity = rd_rsp_d.vld;
  end

  always_comb begin
    wr_rsp_d = '0;
    if (wr_send) begin
      wr_rsp_d.vld             = 1'b1;
      wr_rsp_d.port_id         = wr_port;
      wr_rsp_d.vc              = wr_header.vc;
      wr_rsp_d.pool            = wr_pool;
      wr_rsp_d.src_phys_acc_id = wr_header.src_id;
      wr_rsp_d.dst_phys_acc_id = wr_header.dst_id;
      wr_rsp_d.tag             = wr_header.tag;
      wr_rsp_d.status          = wr_header.status;
      wr_rsp_d.parity          = wr_rsp_parity(wr_rsp_d);
    end
    wr_rsp_d.auth_tag   = '0;
    wr_rsp_d.vld_parity = wr_rsp_d.vld;
  end

  always_ff @(posedge clk_i) begin
    if (!rst_ni) begin
      rd_rsp_q <= '0;
      wr_rsp_q <= '0;
    end else begin
      rd_rsp_q <= rd_rsp_d;
      wr_rsp_q <= wr_rsp_d;
    end
  end

  assign rd_rsp_o = rd_rsp_q;
  assign wr_rsp_o = wr_rsp_q;
endmodule
