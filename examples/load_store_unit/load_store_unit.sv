// An accelerator's UPLI Originator for loads and stores, x4 mode, security off.
module load_store_unit import upli_pkg::*, lsu_pkg::*; #(
    parameter int SLOTS           = 4,  // commands outstanding: 2, 4, 8 or 16
    parameter int RSP_CREDITS     = 4,  // pool credits given on each response channel
    parameter int WATCHDOG_CYCLES = 1_000_000
) (
    input  logic            aclk, aresetn,
    upli_conn_if.originator conn,
    upli_chan_if.sender     req,        // beat_t = req_t
    upli_chan_if.sender     orig_data,  // beat_t = orig_data_t
    upli_chan_if.receiver   rd_rsp,     // beat_t = rd_rsp_t
    upli_chan_if.receiver   wr_rsp,     // beat_t = wr_rsp_t

    input  logic            cmd_valid,
    output logic            cmd_ready,
    input  host_cmd_t       cmd,
    output logic            rsp_valid,
    input  logic            rsp_ready,
    output host_rsp_t       rsp,

    input  logic            reg_write,
    input  logic [1:0]      reg_addr,
    input  logic [31:0]     reg_wdata,
    output logic [31:0]     reg_rdata,

    output logic            link_ready, isolation_mode, drop_mode, data_error
);
  localparam int SLOT_W = $clog2(SLOTS);
  if (!(SLOTS inside {2, 4, 8, 16}) || RSP_CREDITS < 1) begin : g_check
    $error("SLOTS must be 2, 4, 8 or 16, and RSP_CREDITS at least 1");
  end

  // The epoch steps at each exit from Isolation Mode, so an abandoned tag is never used again.
  typedef struct packed {
    logic [10-SLOT_W:0] epoch;
    logic [SLOT_W-1:0]  slot;
  } tag_t;

  typedef enum logic [1:0] {FREE, QUEUED, ISSUED, DONE} state_e;
  typedef struct packed {
    state_e      state;
    logic        store, poison;
    logic [3:0]  id, status;
    logic [7:0]  lo, hi;   // first and last byte in the region
    logic [3:0]  missing;  // read beats still to come, by offset
    logic [31:0] age;
  } slot_t;

  slot_t              slots[SLOTS];
  logic [3:0][511:0]  load_data[SLOTS];
  logic [10-SLOT_W:0] epoch;
  logic [9:0]         acc_id;
  logic [31:0]        watchdog_limit;
  logic               acc_id_written, enable;
  logic               control_error, protocol_error, timeout, isolate_rsp;

  function automatic logic [255:0] byte_mask(logic [7:0] lo, logic [7:0] hi);
    return ({256{1'b1}} << lo) & ({256{1'b1}} >> (8'd255 - hi));
  endfunction

  // ---- Connection and credits ----
  logic out_of_reset, req_init_done, data_init_done, req_pool, data_pool;
  logic req_credit_error, data_credit_error, send_req, send_data;
  logic [8:0] req_credits, data_credits;
  host_cmd_t head;  // the one command waiting to go out: requests leave in host order

  always_ff @(posedge aclk) begin
    out_of_reset      <= aresetn;  // ClkReq must trail the end of reset by a cycle
    conn.orig_clk_req <= aresetn && out_of_reset;
    conn.orig_clk_ack <= aresetn && (conn.orig_clk_ack || (out_of_reset && conn.comp_clk_req));
  end

  wire connected = conn.orig_clk_req && conn.comp_clk_ack && conn.comp_clk_req && conn.orig_clk_ack;
  assign link_ready = connected && req_init_done && data_init_done;

  // The errors act in the cycle they are seen, so that no beat slips in or out behind them.
  wire discard = drop_mode || control_error;
  wire stop = discard || protocol_error;

  lsu_credit_bank u_req_credits (
      .aclk, .aresetn, .credit_vld(req.credit_vld), .credit_vld_parity(req.credit_vld_parity),
      .credit(req.credit), .credit_init_done(req.credit_init_done), .vc(head.vc), .take(send_req),
      .available(req_credits), .use_pool(req_pool), .init_done(req_init_done),
      .parity_error(req_credit_error));
  lsu_credit_bank u_data_credits (
      .aclk, .aresetn, .credit_vld(orig_data.credit_vld),
      .credit_vld_parity(orig_data.credit_vld_parity), .credit(orig_data.credit),
      .credit_init_done(orig_data.credit_init_done), .vc(head.vc), .take(send_data),
      .available(data_credits), .use_pool(data_pool), .init_done(data_init_done),
      .parity_error(data_credit_error));

  // Isolation Mode refunds as normal. Drop Mode does not: a bad beat's vc cannot be trusted.
  lsu_credit_return #(.CREDITS(RSP_CREDITS)) u_rd_refunds (
      .aclk, .aresetn, .connected, .refund(rd_rsp.vld && !discard), .pool(rd_rsp.beat.pool),
      .vc(rd_rsp.beat.vc), .credit_vld(rd_rsp.credit_vld), .credit(rd_rsp.credit),
      .credit_vld_parity(rd_rsp.credit_vld_parity), .credit_init_done(rd_rsp.credit_init_done));
  lsu_credit_return #(.CREDITS(RSP_CREDITS)) u_wr_refunds (
      .aclk, .aresetn, .connected, .refund(wr_rsp.vld && !discard), .pool(wr_rsp.beat.pool),
      .vc(wr_rsp.beat.vc), .credit_vld(wr_rsp.credit_vld), .credit(wr_rsp.credit),
      .credit_vld_parity(wr_rsp.credit_vld_parity), .credit_init_done(wr_rsp.credit_init_done));

  // ---- Host commands ----
  logic head_valid, any_free;
  logic [SLOT_W-1:0] head_slot, free_slot;

  always_comb begin
    {any_free, free_slot, timeout} = '0;
    for (int i = SLOTS - 1; i >= 0; i--) begin
      if (slots[i].state == FREE) {any_free, free_slot} = {1'b1, SLOT_W'(i)};
      if (slots[i].state inside {QUEUED, ISSUED})
        timeout |= watchdog_limit != 0 && slots[i].age >= watchdog_limit;
    end
  end

  assign cmd_ready = acc_id_written && enable && any_free && !head_valid;
  wire       accept = cmd_valid && cmd_ready;
  wire [8:0] cmd_hi = 9'(cmd.addr[7:0]) + 9'(cmd.len_m1);  // bit 8: it leaves its region
  wire [1:0] cmd_last_beat = cmd_hi[7:6] - cmd.addr[7:6];

  // ---- Requests and store data ----
  logic [1:0] offset;  // of the next data beat; not zero inside a burst
  req_t       next_req;
  orig_data_t next_data;

  wire [7:0]   lo = head.addr[7:0], hi = lo + head.len_m1;
  wire [255:0] head_mask = byte_mask(lo, hi);
  wire [1:0]   last_beat = hi[7:6] - lo[7:6];
  wire [1:0]   line = lo[7:6] + offset;

  // A burst cannot pause, so it needs the credits for all its beats before it starts.
`ifdef PLANT_BUG
  wire data_ok = link_ready && data_credits != 0;
`else
  wire data_ok = link_ready && data_credits > 9'(last_beat);
`endif
  assign send_req = head_valid && offset == 0 && connected && req_init_done && req_credits != 0 &&
                    (!head.store || data_ok) && !(stop || isolation_mode || isolate_rsp || timeout);
  // Isolation Mode lets a burst finish, which leaves the link fit for recovery. Drop Mode cuts it.
  assign send_data = (send_req && head.store) || (offset != 0 && !stop);

  always_comb begin
    next_req = '{src_phys_acc_id: acc_id, dst_phys_acc_id: head.dst, tag: {epoch, head_slot},
                 addr: {head.addr[56:2], 2'b00}, len: hi[7:2] - lo[7:2], vc: head.vc,
                 pool: req_pool, default: '0};
    if (head.store) begin
      next_req.cmd       = lo[5:0] == 0 && &hi[5:0] ? CMD_WRITE_FULL : CMD_WRITE;
      next_req.num_beats = last_beat;
    end else begin
      next_req.cmd       = CMD_READ;
      next_req.attr[3:0] = head_mask[4*lo[7:2]+:4];
      if (next_req.len != 0) next_req.attr[7:4] = head_mask[4*hi[7:2]+:4];
    end
    next_req.addr_parity = ^next_req.addr;
    next_req.parity      = req_parity(next_req);

    next_data = '{byte_en: head_mask[64*line+:64], offset: offset, last: offset == last_beat,
                  vc: head.vc, pool: data_pool, default: '0};
    for (int i = 0; i < 64; i++)
      if (next_data.byte_en[i]) next_data.data[8*i+:8] = head.data[512*line+8*i+:8];
    next_data.data_parity    = lane_parity(next_data.data);
    next_data.byte_en_parity = ^next_data.byte_en;
    next_data.fields_parity  = orig_data_parity(next_data);
  end

  always_ff @(posedge aclk) begin
    {req.vld, req.vld_parity}             <= {2{aresetn && send_req}};
    {orig_data.vld, orig_data.vld_parity} <= {2{aresetn && send_data}};
    req.beat       <= aresetn && send_req ? next_req : '0;
    orig_data.beat <= aresetn && send_data ? next_data : '0;
    offset         <= aresetn && send_data && !next_data.last ? offset + 1 : 0;

    if (accept) {head, head_slot} <= {cmd, free_slot};
    if (!aresetn) head_valid <= 0;
    else if (accept) head_valid <= !cmd_hi[8];
    else if (send_data) head_valid <= !next_data.last;
    else if (send_req || isolation_mode || offset != 0) head_valid <= 0;
  end

  // ---- Responses ----
  rd_rsp_t rd;
  wr_rsp_t wr;
  tag_t    rd_tag, wr_tag;
  slot_t   rd_slot, wr_slot;
  assign {rd, wr} = {rd_rsp.beat, wr_rsp.beat};
  assign {rd_tag, wr_tag} = {rd.tag, wr.tag};
  assign rd_slot = slots[rd_tag.slot];
  assign wr_slot = slots[wr_tag.slot];

  assign control_error = req_credit_error || data_credit_error ||
      rd_rsp.vld_parity != rd_rsp.vld || (rd_rsp.vld && rd.parity != rd_rsp_parity(rd)) ||
      wr_rsp.vld_parity != wr_rsp.vld || (wr_rsp.vld && wr.parity != wr_rsp_parity(wr));
  assign isolate_rsp = wr_rsp.vld && !discard && wr.status == ST_ISOLATE;  // its tag means nothing

  // A late answer from an earlier epoch is discarded: its command has had a dummy response.
  wire listening = !discard && !isolation_mode && !isolate_rsp;
  wire rd_live = rd_rsp.vld && listening && rd_tag.epoch >= epoch;
  wire wr_live = wr_rsp.vld && listening && wr_tag.epoch >= epoch;

  // Beats are placed by offset alone, which serves single-beat and multi-beat responses alike.
  wire [3:0] rd_missing = rd_slot.missing & ~(4'b1 << rd.offset);
  wire [1:0] rd_line = rd_slot.lo[7:6] + rd.offset;
  wire rd_expected = rd_tag.epoch == epoch && rd_slot.state == ISSUED && !rd_slot.store &&
                     rd_slot.missing[rd.offset] && rd.last == (rd_missing == 0);
  wire wr_expected = wr_tag.epoch == epoch && wr_slot.state == ISSUED && wr_slot.store;
  wire rd_bad_data = rd.data_parity != lane_parity(rd.data);
  assign protocol_error = (rd_live && !rd_expected) || (wr_live && !wr_expected);

  // The pointer circles the slots and rests on a finished one until the host takes it.
  logic [SLOT_W-1:0] out_slot;
  slot_t out;
  assign out = slots[out_slot];
  assign rsp_valid = out.state == DONE;
  wire [255:0]  out_mask = out.store || out.status != ST_OKAY ? '0 : byte_mask(out.lo, out.hi);
  wire [2047:0] out_data = load_data[out_slot];

  always_comb begin
    rsp = '{store: out.store, id: out.id, status: out.status, poison: out.poison, data: '0};
    for (int i = 0; i < 256; i++) if (out_mask[i]) rsp.data[8*i+:8] = out_data[8*i+:8];
  end

  always_ff @(posedge aclk) begin
    // The watchdog also times the wait for credits, and starts again when the request leaves.
    for (int i = 0; i < SLOTS; i++) slots[i].age <= slots[i].age + 1;
    if (accept)
      slots[free_slot] <= '{state: cmd_hi[8] ? DONE : QUEUED, store: cmd.store, id: cmd.id,
                            status: cmd_hi[8] ? ST_DECODE_ERROR : ST_OKAY, lo: cmd.addr[7:0],
                            hi: cmd_hi[7:0], missing: ~(4'b1110 << cmd_last_beat), default: '0};
    if (send_req) begin
      slots[head_slot].state <= ISSUED;
      slots[head_slot].age   <= 0;
    end
    if (rd_live && rd_expected) begin
      load_data[rd_tag.slot][rd_line] <= rd.data;
      slots[rd_tag.slot].missing <= rd_missing;
      if (rd.status != ST_OKAY) slots[rd_tag.slot].status <= rd.status;
      if (rd.data_error || rd_bad_data) slots[rd_tag.slot].poison <= 1;
      if (rd.last) slots[rd_tag.slot].state <= DONE;
    end
    if (wr_live && wr_expected) begin
      slots[wr_tag.slot].status <= wr.status;
      slots[wr_tag.slot].state  <= DONE;
    end
    for (int i = 0; i < SLOTS; i++)
      if (isolation_mode && slots[i].state inside {QUEUED, ISSUED}) begin
        slots[i].state  <= DONE;
        slots[i].status <= ST_CMPTO;
        slots[i].poison <= 0;
      end
    if (rsp_valid && rsp_ready) slots[out_slot].state <= FREE;
    if (!rsp_valid || rsp_ready) out_slot <= out_slot + 1;

    if (!aresetn) begin
      for (int i = 0; i < SLOTS; i++) slots[i] <= '{state: FREE, default: '0};
      out_slot <= 0;
    end
  end

  // ---- Registers and RAS state ----
  logic [3:0] cause;  // sticky: protocol error, control error, ISOLATE response, watchdog
  wire write_status = reg_write && reg_addr == REG_STATUS;

  always_ff @(posedge aclk)
    if (!aresetn) begin
      {acc_id, acc_id_written, enable, epoch, isolation_mode, drop_mode, data_error, cause} <= '0;
      watchdog_limit <= WATCHDOG_CYCLES;
    end else begin
      if (reg_write && reg_addr == REG_ACC_ID) {acc_id_written, acc_id} <= {1'b1, reg_wdata[9:0]};
      if (reg_write && reg_addr == REG_CONTROL) enable <= reg_wdata[0];
      if (reg_write && reg_addr == REG_WATCHDOG) watchdog_limit <= reg_wdata;

      if (timeout || isolate_rsp) isolation_mode <= 1;
      else if (write_status && reg_wdata[1] && isolation_mode && !drop_mode && epoch != '1) begin
        isolation_mode <= 0;
        epoch          <= epoch + 1;
      end
      if (stop) drop_mode <= 1;
      data_error <= (data_error && !(write_status && reg_wdata[3])) ||
                    (rd_rsp.vld && !discard && rd_bad_data);
      cause <= (cause & ~(write_status ? reg_wdata[7:4] : 4'b0)) |
               {protocol_error, control_error, isolate_rsp, timeout};
    end

  always_comb
    unique case (reg_addr)
      REG_ACC_ID:   reg_rdata = 32'(acc_id);
      REG_CONTROL:  reg_rdata = 32'(enable);
      REG_WATCHDOG: reg_rdata = watchdog_limit;
      REG_STATUS:   reg_rdata = 32'({cause, data_error, drop_mode, isolation_mode, link_ready});
    endcase
endmodule
