/// Checks the beats that leave the buffers for one station and drives them from registers, with
/// their new PortID and Pool bit. Idle channels are all 0.
///
/// A beat whose data has gone bad in the core is poisoned. One whose control fields have is not
/// sent, and neither is anything else in that cycle (3.1.4).
module ual_switch_transmitter
  import ual_switch_pkg::*;
  import ual_upli_pkg::*;
(
  input  logic                       clk_i,
  input  logic                       rst_ni,
  /// There has been a control fault: send nothing, not even the rest of a burst.
  input  logic                       halted_i,
  input  departure_t [NumPlanes-1:0] departure_i,
  input  stored_req_t                req_i,
  input  orig_data_t                 orig_data_i,
  input  stored_rd_rsp_t             rd_rsp_i,
  input  stored_wr_rsp_t             wr_rsp_i,
  output req_t                       req_o,
  output orig_data_t                 orig_data_o,
  output rd_rsp_t                    rd_rsp_o,
  output wr_rsp_t                    wr_rsp_o,
  output logic                       control_fault_o,
  output logic                       data_fault_o
);
  departure_t request, read, write;
  req_t req_q;
  orig_data_t orig_data_q;
  rd_rsp_t rd_rsp_q;
  wr_rsp_t wr_rsp_q;
  logic req_fields_bad, req_addr_bad, req_extra_bad, req_fault;
  logic orig_fields_bad, orig_fault, orig_data_bad, byte_en_bad, orig_data_fault;
  logic rd_fields_bad, rd_extra_bad, rd_fault, rd_data_fault;
  logic wr_fields_bad, wr_extra_bad, wr_fault;
  logic queue_fault, suppress, send_req, send_orig_data, send_rd_rsp, send_wr_rsp;
  logic orig_poison, rd_poison, req_flip, orig_flip, rd_flip, wr_flip;
  logic [7:0] orig_parity, rd_parity;
  logic unused_departure;

  assign request = departure_i[Requests];
  assign read    = departure_i[ReadResponses];
  assign write   = departure_i[WriteResponses];

  assign unused_departure = ^{read.head_vld, read.head_pool, write.data_vld, write.data_pool};

  assign req_fields_bad  = req_i.beat.parity != req_parity(req_i.beat);
  assign req_addr_bad    = req_i.beat.addr_parity != ^req_i.beat.addr;
  assign req_extra_bad   = req_i.extra_parity != ^{req_i.beat.asi, req_i.beat.auth_tag};
  assign orig_fields_bad = orig_data_i.fields_parity != orig_data_fields_parity(orig_data_i);
  assign rd_fields_bad   = rd_rsp_i.beat.parity != rd_rsp_parity(rd_rsp_i.beat);
  assign rd_extra_bad    = rd_rsp_i.extra_parity != ^rd_rsp_i.beat.auth_tag;
  assign wr_fields_bad   = wr_rsp_i.beat.parity != wr_rsp_parity(wr_rsp_i.beat);
  assign wr_extra_bad    = wr_rsp_i.extra_parity != ^wr_rsp_i.beat.auth_tag;

  assign req_fault   = request.head_vld && (req_fields_bad || req_addr_bad || req_extra_bad);
  assign orig_fault  = request.data_vld && orig_fields_bad;
  assign rd_fault    = read.data_vld && (rd_fields_bad || rd_extra_bad);
  assign wr_fault    = write.head_vld && (wr_fields_bad || wr_extra_bad);
  assign queue_fault = request.corrupt || read.corrupt || write.corrupt;

  assign control_fault_o = req_fault || orig_fault || rd_fault || wr_fault || queue_fault;
  assign suppress        = control_fault_o || halted_i;
  assign send_req        = request.head_vld && !suppress;
  assign send_orig_data  = request.data_vld && !suppress;
  assign send_rd_rsp     = read.data_vld && !suppress;
  assign send_wr_rsp     = write.head_vld && !suppress;

  assign orig_parity     = data_parity(orig_data_i.data);
  assign rd_parity       = data_parity(rd_rsp_i.beat.data);
  assign orig_data_bad   = orig_data_i.parity != orig_parity;
  assign byte_en_bad     = orig_data_i.byte_en_parity != ^orig_data_i.byte_en;
  assign orig_data_fault = orig_data_bad || byte_en_bad;
  assign rd_data_fault   = rd_rsp_i.beat.data_parity != rd_parity;
  assign data_fault_o    = (send_orig_data && orig_data_fault) || (send_rd_rsp && rd_data_fault);

  assign orig_poison = orig_data_i.error || orig_data_fault;
  assign rd_poison   = rd_rsp_i.beat.data_error || rd_data_fault;

  // Control parity is adjusted for the fields that change and never made afresh, so that no stage
  // is left without protection (3.1.1).
  assign req_flip  = ^{req_i.beat.port_id, request.port};
  assign orig_flip = ^{orig_data_i.port_id, request.port, orig_data_i.error, orig_poison};
  assign rd_flip   = ^{rd_rsp_i.beat.port_id, read.port, rd_rsp_i.beat.data_error, rd_poison};
  assign wr_flip   = ^{wr_rsp_i.beat.port_id, write.port};

  always_ff @(posedge clk_i) begin
    if (rst_ni && send_req) begin
      req_q            <= req_i.beat;
      req_q.vld        <= 1'b1;
      req_q.vld_parity <= 1'b1;
      req_q.port_id    <= request.port;
      req_q.pool       <= request.head_pool;
      req_q.parity     <= req_i.beat.parity ^ req_flip;
    end else begin
      req_q <= '0;
    end
  end

  always_ff @(posedge clk_i) begin
    if (rst_ni && send_orig_data) begin
      orig_data_q                <= orig_data_i;
      orig_data_q.vld            <= 1'b1;
      orig_data_q.vld_parity     <= 1'b1;
      orig_data_q.port_id        <= request.port;
      orig_data_q.pool           <= request.data_pool;
      orig_data_q.error          <= orig_poison;
      orig_data_q.parity         <= orig_parity;
      orig_data_q.byte_en_parity <= ^orig_data_i.byte_en;
      orig_data_q.fields_parity  <= orig_data_i.fields_parity ^ orig_flip;
    end else begin
      orig_data_q <= '0;
    end
  end

  always_ff @(posedge clk_i) begin
    if (rst_ni && send_rd_rsp) begin
      rd_rsp_q             <= rd_rsp_i.beat;
      rd_rsp_q.vld         <= 1'b1;
      rd_rsp_q.vld_parity  <= 1'b1;
      rd_rsp_q.port_id     <= read.port;
      rd_rsp_q.pool        <= read.data_pool;
      rd_rsp_q.data_error  <= rd_poison;
      rd_rsp_q.data_parity <= rd_parity;
      rd_rsp_q.parity      <= rd_rsp_i.beat.parity ^ rd_flip;
    end else begin
      rd_rsp_q <= '0;
    end
  end

  always_ff @(posedge clk_i) begin
    if (rst_ni && send_wr_rsp) begin
      wr_rsp_q            <= wr_rsp_i.beat;
      wr_rsp_q.vld        <= 1'b1;
      wr_rsp_q.vld_parity <= 1'b1;
      wr_rsp_q.port_id    <= write.port;
      wr_rsp_q.pool       <= write.head_pool;
      wr_rsp_q.parity     <= wr_rsp_i.beat.parity ^ wr_flip;
    end else begin
      wr_rsp_q <= '0;
    end
  end

  assign req_o       = req_q;
  assign orig_data_o = orig_data_q;
  assign rd_rsp_o    = rd_rsp_q;
  assign wr_rsp_o    = wr_rsp_q;
endmodule
