// UPLI Completer (x4, security off) in front of an 8 KiB scratchpad.
// Requests run in arrival order, a beat a cycle. Section numbers are UALink 200 Rev 1.0's.
`timescale 1ns / 1ps
`include "sp_defs.vh"

module scratchpad #(
    parameter [56:0] BASE_ADDR = 57'h8000_0000  // a multiple of 256
) (
    input  wire         clk_i,
    input  wire         rst_i,  // synchronous, active high
    input  wire         scan_en_i, test_mode_i,  // 0 in normal operation

    // Connection handshake
    input  wire         orig_clk_req_i, orig_clk_ack_i,
    output wire         comp_clk_req_o, comp_clk_ack_o,

    // Request channel
    input  wire         req_vld_i, req_pool_i,
    input  wire [1:0]   req_port_id_i, req_asi_i, req_num_beats_i, req_vc_i,
    input  wire [63:0]  req_auth_tag_i,
    input  wire [9:0]   req_src_phys_acc_id_i, req_dst_phys_acc_id_i,
    input  wire [10:0]  req_tag_i,
    input  wire [56:0]  req_addr_i,
    input  wire [5:0]   req_cmd_i, req_len_i,
    input  wire [7:0]   req_attr_i, req_meta_data_i,
    input  wire         req_vld_parity_i, req_addr_parity_i, req_parity_i,
    output wire [3:0]   req_credit_init_done_o, req_credit_vld_o, req_credit_pool_o,
    output wire [1:0]   req_credit_port0_vc_o, req_credit_port1_vc_o,
    output wire [1:0]   req_credit_port2_vc_o, req_credit_port3_vc_o,
    output wire [1:0]   req_credit_port0_num_o, req_credit_port1_num_o,
    output wire [1:0]   req_credit_port2_num_o, req_credit_port3_num_o,
    output wire         req_credit_vld_parity_o, req_credit_parity_o,

    // Originator Data channel
    input  wire         orig_data_vld_i, orig_data_last_i, orig_data_error_i, orig_data_pool_i,
    input  wire [1:0]   orig_data_port_id_i, orig_data_offset_i, orig_data_vc_i,
    input  wire [511:0] orig_data_i,
    input  wire [63:0]  orig_data_byte_en_i,
    input  wire [7:0]   orig_data_parity_i,
    input  wire         orig_data_vld_parity_i, orig_data_byte_en_parity_i, orig_data_fields_parity_i,
    output wire [3:0]   orig_data_credit_init_done_o, orig_data_credit_vld_o, orig_data_credit_pool_o,
    output wire [1:0]   orig_data_credit_port0_vc_o, orig_data_credit_port1_vc_o,
    output wire [1:0]   orig_data_credit_port2_vc_o, orig_data_credit_port3_vc_o,
    output wire [1:0]   orig_data_credit_port0_num_o, orig_data_credit_port1_num_o,
    output wire [1:0]   orig_data_credit_port2_num_o, orig_data_credit_port3_num_o,
    output wire         orig_data_credit_vld_parity_o, orig_data_credit_parity_o,

    // Read Response/Data channel
    output wire         rd_rsp_vld_o, rd_rsp_last_o, rd_rsp_data_error_o, rd_rsp_pool_o,
    output wire [1:0]   rd_rsp_port_id_o, rd_rsp_num_beats_o, rd_rsp_offset_o, rd_rsp_vc_o,
    output wire [63:0]  rd_rsp_auth_tag_o,
    output wire [9:0]   rd_rsp_src_phys_acc_id_o, rd_rsp_dst_phys_acc_id_o,
    output wire [10:0]  rd_rsp_tag_o,
    output wire [511:0] rd_rsp_data_o,
    output wire [3:0]   rd_rsp_status_o,
    output wire [7:0]   rd_rsp_data_parity_o,
    output wire         rd_rsp_vld_parity_o, rd_rsp_parity_o,
    input  wire [3:0]   rd_rsp_credit_init_done_i, rd_rsp_credit_vld_i, rd_rsp_credit_pool_i,
    input  wire [1:0]   rd_rsp_credit_port0_vc_i, rd_rsp_credit_port1_vc_i,
    input  wire [1:0]   rd_rsp_credit_port2_vc_i, rd_rsp_credit_port3_vc_i,
    input  wire [1:0]   rd_rsp_credit_port0_num_i, rd_rsp_credit_port1_num_i,
    input  wire [1:0]   rd_rsp_credit_port2_num_i, rd_rsp_credit_port3_num_i,
    input  wire         rd_rsp_credit_vld_parity_i, rd_rsp_credit_parity_i,

    // Write Response channel
    output wire         wr_rsp_vld_o, wr_rsp_pool_o,
    output wire [1:0]   wr_rsp_port_id_o, wr_rsp_vc_o,
    output wire [63:0]  wr_rsp_auth_tag_o,
    output wire [9:0]   wr_rsp_src_phys_acc_id_o, wr_rsp_dst_phys_acc_id_o,
    output wire [10:0]  wr_rsp_tag_o,
    output wire [3:0]   wr_rsp_status_o,
    output wire         wr_rsp_vld_parity_o, wr_rsp_parity_o,
    input  wire [3:0]   wr_rsp_credit_init_done_i, wr_rsp_credit_vld_i, wr_rsp_credit_pool_i,
    input  wire [1:0]   wr_rsp_credit_port0_vc_i, wr_rsp_credit_port1_vc_i,
    input  wire [1:0]   wr_rsp_credit_port2_vc_i, wr_rsp_credit_port3_vc_i,
    input  wire [1:0]   wr_rsp_credit_port0_num_i, wr_rsp_credit_port1_num_i,
    input  wire [1:0]   wr_rsp_credit_port2_num_i, wr_rsp_credit_port3_num_i,
    input  wire         wr_rsp_credit_vld_parity_i, wr_rsp_credit_parity_i,

    // Management status, sticky until reset
    output wire         sts_drop_mode_o, sts_ctrl_err_o, sts_proto_err_o,
    output wire         sts_data_err_o, sts_poison_o, sts_mem_err_o
);
    // An aligned base puts every request wholly inside or wholly outside.
    generate if (BASE_ADDR[7:0] != 8'd0) begin : bad_parameter
        BASE_ADDR_must_be_a_multiple_of_256 stop ();
    end endgenerate

    wire rst = rst_i || test_mode_i;  // the interface stays quiet under test
    wire unused = &{1'b0, req_asi_i, req_auth_tag_i,
                    rd_rsp_credit_init_done_i[3:1], wr_rsp_credit_init_done_i[3:1]};

    // ---- Connection (4.3). `awake` keeps ClkReq clear of the end of reset.
    reg awake, clk_req, clk_ack, connected;
    always @(posedge clk_i)
        if (rst) {awake, clk_req, clk_ack, connected} <= 4'd0;
        else begin
            {awake, clk_req} <= {1'b1, awake};
            if (orig_clk_req_i) clk_ack <= 1'b1;
            if (clk_req && orig_clk_ack_i && clk_ack) connected <= 1'b1;
        end
    assign {comp_clk_req_o, comp_clk_ack_o} = {clk_req, clk_ack};

    // ---- Control errors (3.1.1): valids every cycle, the rest only under a valid.
    wire req_q_err, dat_q_err, addr_q_err;
    wire ctrl_err =
        ^{req_vld_i, req_vld_parity_i} || ^{orig_data_vld_i, orig_data_vld_parity_i} ||
        ^{rd_rsp_credit_vld_i, rd_rsp_credit_vld_parity_i} ||
        ^{wr_rsp_credit_vld_i, wr_rsp_credit_vld_parity_i} ||
        (req_vld_i && ^{req_addr_parity_i, req_addr_i}) ||
        (req_vld_i && ^{req_parity_i, req_tag_i, req_len_i, req_attr_i, req_cmd_i, req_meta_data_i, req_vc_i,
            req_src_phys_acc_id_i, req_dst_phys_acc_id_i, req_port_id_i, req_num_beats_i}) ||
        (orig_data_vld_i && ^{orig_data_fields_parity_i, orig_data_last_i, orig_data_error_i,
            orig_data_offset_i, orig_data_port_id_i, orig_data_vc_i}) ||
        (|rd_rsp_credit_vld_i && ^{rd_rsp_credit_parity_i, rd_rsp_credit_pool_i,
            rd_rsp_credit_port0_vc_i, rd_rsp_credit_port0_num_i, rd_rsp_credit_port1_vc_i, rd_rsp_credit_port1_num_i,
            rd_rsp_credit_port2_vc_i, rd_rsp_credit_port2_num_i, rd_rsp_credit_port3_vc_i, rd_rsp_credit_port3_num_i}) ||
        (|wr_rsp_credit_vld_i && ^{wr_rsp_credit_parity_i, wr_rsp_credit_pool_i,
            wr_rsp_credit_port0_vc_i, wr_rsp_credit_port0_num_i, wr_rsp_credit_port1_vc_i, wr_rsp_credit_port1_num_i,
            wr_rsp_credit_port2_vc_i, wr_rsp_credit_port2_num_i, wr_rsp_credit_port3_vc_i, wr_rsp_credit_port3_num_i}) ||
        req_q_err || dat_q_err || addr_q_err;

    // ---- Protocol errors: those that would put the queues out of step or touch the wrong bytes.
    wire       req_room, dat_room;
    reg        in_burst;
    reg  [1:0] burst_next, burst_end;
    wire       in_start  = req_vld_i && req_cmd_i[5];
    wire [1:0] in_offset = in_burst ? burst_next : 2'd0;
    wire [1:0] in_end    = in_burst ? burst_end : req_num_beats_i;
    wire       in_write  = req_cmd_i == `SP_CMD_WRITE || req_cmd_i == `SP_CMD_WRITE_FULL;
    wire [6:0] in_last_dw = {1'b0, req_addr_i[7:2]} + {1'b0, req_len_i};
    wire proto_err =
        (req_vld_i && (!req_room || req_port_id_i != 2'd0)) ||
        (req_vld_i && (in_write || req_cmd_i == `SP_CMD_READ) && in_last_dw >= 7'd64) ||
        (req_vld_i && in_write && req_num_beats_i != in_last_dw[5:4] - req_addr_i[7:6]) ||
        (in_start && in_burst) || orig_data_vld_i != (in_start || in_burst) ||
        (orig_data_vld_i && (!dat_room || orig_data_port_id_i != 2'd0 || orig_data_offset_i != in_offset ||
                             orig_data_last_i != (in_offset == in_end)));
    always @(posedge clk_i) begin
        if (orig_data_vld_i) {burst_next, burst_end} <= {in_offset + 2'd1, in_end};
        in_burst <= !rst && orig_data_vld_i && !orig_data_last_i;
    end

    // Drop Mode (3.1.3) takes hold in the cycle of the error, so the bad beat goes nowhere.
    reg  ctrl_seen, proto_seen;
    wire live = !rst && !sts_drop_mode_o && !ctrl_err && !proto_err;

    // ---- Queues. Address and data keep their UPLI parity until they are used.
    wire         req_avail, dat_avail, step, last, has_data;
    wire [1:0]   vc, num_beats, unused_vc;
    wire [5:0]   cmd, len;
    wire [7:0]   attr, meta, data_parity;
    wire [9:0]   src, dst;
    wire [10:0]  tag;
    wire [56:0]  addr;
    wire [63:0]  byte_en;
    wire [511:0] data;
    wire         addr_parity, byte_en_parity, data_error;

    sp_rx_queue #(.CTL_W(61), .DAT_W(58), .AW(2)) u_req (
        .clk_i(clk_i), .rst_i(rst), .connected_i(connected),
        .push_i(live && req_vld_i), .pool_i(req_pool_i), .vc_i(req_vc_i),
        .ctl_i({req_cmd_i, req_len_i, req_attr_i, req_meta_data_i, req_num_beats_i, req_tag_i,
                req_src_phys_acc_id_i, req_dst_phys_acc_id_i}),
        .dat_i({req_addr_parity_i, req_addr_i}),
        .pop_i(step && last), .avail_o(req_avail), .room_o(req_room), .ctl_err_o(req_q_err), .vc_o(vc),
        .ctl_o({cmd, len, attr, meta, num_beats, tag, src, dst}), .dat_o({addr_parity, addr}),
        .credit_vld_o(req_credit_vld_o[0]), .credit_pool_o(req_credit_pool_o[0]),
        .credit_vc_o(req_credit_port0_vc_o), .init_done_o(req_credit_init_done_o[0]));
    assign addr_q_err = req_avail && ^{addr_parity, addr};

    sp_rx_queue #(.CTL_W(1), .DAT_W(585), .AW(3)) u_dat (
        .clk_i(clk_i), .rst_i(rst), .connected_i(connected),
        .push_i(live && orig_data_vld_i), .pool_i(orig_data_pool_i), .vc_i(orig_data_vc_i),
        .ctl_i(orig_data_error_i),
        .dat_i({orig_data_byte_en_parity_i, orig_data_byte_en_i, orig_data_parity_i, orig_data_i}),
        .pop_i(step && has_data), .avail_o(dat_avail), .room_o(dat_room), .ctl_err_o(dat_q_err), .vc_o(unused_vc),
        .ctl_o(data_error), .dat_o({byte_en_parity, byte_en, data_parity, data}),
        .credit_vld_o(orig_data_credit_vld_o[0]), .credit_pool_o(orig_data_credit_pool_o[0]),
        .credit_vc_o(orig_data_credit_port0_vc_o), .init_done_o(orig_data_credit_init_done_o[0]));

    // Credits go back one at a time, and ports 1 to 3 do not exist.
    assign {req_credit_init_done_o[3:1], req_credit_vld_o[3:1], req_credit_pool_o[3:1],
            req_credit_port1_vc_o, req_credit_port2_vc_o, req_credit_port3_vc_o, req_credit_port0_num_o,
            req_credit_port1_num_o, req_credit_port2_num_o, req_credit_port3_num_o} = 23'd0;
    assign {orig_data_credit_init_done_o[3:1], orig_data_credit_vld_o[3:1], orig_data_credit_pool_o[3:1],
            orig_data_credit_port1_vc_o, orig_data_credit_port2_vc_o, orig_data_credit_port3_vc_o,
            orig_data_credit_port0_num_o, orig_data_credit_port1_num_o, orig_data_credit_port2_num_o,
            orig_data_credit_port3_num_o} = 23'd0;
    assign req_credit_vld_parity_o       = ^req_credit_vld_o;
    assign req_credit_parity_o           = ^{req_credit_pool_o, req_credit_port0_vc_o};
    assign orig_data_credit_vld_parity_o = ^orig_data_credit_vld_o;
    assign orig_data_credit_parity_o     = ^{orig_data_credit_pool_o, orig_data_credit_port0_vc_o};

    // ---- Decode the oldest request.
    wire is_read   = cmd == `SP_CMD_READ;
    wire is_write  = cmd == `SP_CMD_WRITE || cmd == `SP_CMD_WRITE_FULL;
    wire is_atomic = cmd == `SP_CMD_ATOMIC_R || cmd == `SP_CMD_ATOMIC_NR;
    assign has_data = cmd[5];
    wire on_rd = !has_data || cmd == `SP_CMD_ATOMIC_R || (cmd == `SP_CMD_MESSAGE && meta == `SP_MSG_KEYROLL_RD);

    // ReqAddr is not an address in other commands, so they never get Decode Error (2.7.5.1).
    wire [57:0] rel     = {1'b0, addr} - {1'b0, BASE_ADDR};
    wire        outside = (is_read || is_write || is_atomic) && rel >= 58'd8192;
    wire [3:0]  status  = outside ? `SP_STS_DECODE_ERROR : is_read || is_write ? `SP_STS_OKAY : `SP_STS_TARGET_ABORT;
    wire        okay    = status == `SP_STS_OKAY;

    // A failed Read still sends every beat, and a failed write still drains its data.
    reg  [1:0] beat;
    wire [5:0] first_dw = addr[7:2];
    wire [5:0] last_dw  = first_dw + len;
    wire [1:0] sector   = addr[7:6] + beat;
    assign last = has_data ? beat == num_beats : !is_read || sector == last_dw[5:4];

    wire rd_have, rd_pool, wr_have, wr_pool;
    wire respond = !has_data || last;
    assign step = live && req_avail && (!has_data || dat_avail) && (!respond || (on_rd ? rd_have : wr_have));
    wire rd_go = step && respond && on_rd;
    wire wr_go = step && respond && !on_rd;
    always @(posedge clk_i)
        if (rst)       beat <= 2'd0;
        else if (step) beat <= last ? 2'd0 : beat + 2'd1;

    sp_tx_credits u_rd_credits (
        .clk_i(clk_i), .rst_i(rst), .init_done_i(rd_rsp_credit_init_done_i[0]),
        .credit_vld_i(live && rd_rsp_credit_vld_i[0]), .credit_pool_i(rd_rsp_credit_pool_i[0]),
        .credit_vc_i(rd_rsp_credit_port0_vc_i), .credit_num_i(rd_rsp_credit_port0_num_i),
        .vc_i(vc), .spend_i(rd_go), .have_o(rd_have), .pool_o(rd_pool));
    sp_tx_credits u_wr_credits (
        .clk_i(clk_i), .rst_i(rst), .init_done_i(wr_rsp_credit_init_done_i[0]),
        .credit_vld_i(live && wr_rsp_credit_vld_i[0]), .credit_pool_i(wr_rsp_credit_pool_i[0]),
        .credit_vc_i(wr_rsp_credit_port0_vc_i), .credit_num_i(wr_rsp_credit_port0_num_i),
        .vc_i(vc), .spend_i(wr_go), .have_o(wr_have), .pool_o(wr_pool));

    // ---- Memory access. `lanes` are the bytes of this beat that the request covers (2.8).
    reg [63:0] lanes;
    reg [5:0]  dw;
    integer    i;
    always @*
        for (i = 0; i < 16; i = i + 1) begin
            dw = {sector, i[3:0]};
            lanes[4*i +: 4] = dw < first_dw || dw > last_dw ? 4'h0 :
                              is_read && dw == first_dw     ? attr[3:0] :
                              is_read && dw == last_dw      ? attr[7:4] : 4'hF;
        end

    function [7:0] parity_of(input [511:0] d);
        integer w;
        for (w = 0; w < 8; w = w + 1) parity_of[w] = ^d[64*w +: 64];
    endfunction

    // A data error is no reason to drop: the beat goes on, poisoned (3.1.4.1).
    wire         data_err = parity_of(data) != data_parity || ^{byte_en_parity, byte_en};
    wire [511:0] mem_data;
    wire         mem_poison, mem_err;
    sp_mem u_mem (
        .clk_i(clk_i), .rst_i(rst), .rd_i(step && okay && is_read),
        .wr_i(step && okay && is_write && !scan_en_i),  // shifting must not disturb the array
        .line_i({rel[12:8], sector}), .lanes_i(lanes), .byte_en_i(byte_en), .data_i(data),
        .poison_i(data_error || data_err), .data_o(mem_data), .poison_o(mem_poison), .parity_err_o(mem_err));

    // ---- Responses. Reads use single-beat mode, which needs only one credit at a time.
    reg         rd1_vld, rd1_okay, rd_vld, rd_poison, wr_vld;
    reg [40:0]  rd1_ctl, rd_ctl;
    reg [37:0]  wr_ctl;
    reg [511:0] rd_data;
    reg [7:0]   rd_data_parity;
    wire [511:0] rd1_data = rd1_okay ? mem_data : {512{1'b1}};
    always @(posedge clk_i) begin
        {rd1_vld, rd_vld, wr_vld} <= {rd_go, live && rd1_vld, wr_go};
        if (rd_go) {rd1_okay, rd1_ctl} <= {okay, rd_pool, dst, src, tag, vc, status, is_read ? beat : 2'd0, last};
        if (wr_go) wr_ctl <= {wr_pool, dst, src, tag, vc, status};
        if (rd1_vld) begin
            {rd_ctl, rd_data, rd_data_parity} <= {rd1_ctl, rd1_data, parity_of(rd1_data)};
            rd_poison <= rd1_okay && (mem_poison || mem_err);
        end
    end

    assign {rd_rsp_pool_o, rd_rsp_src_phys_acc_id_o, rd_rsp_dst_phys_acc_id_o, rd_rsp_tag_o, rd_rsp_vc_o,
            rd_rsp_status_o, rd_rsp_offset_o, rd_rsp_last_o} = rd_ctl;
    assign {rd_rsp_data_o, rd_rsp_data_parity_o, rd_rsp_data_error_o} = {rd_data, rd_data_parity, rd_poison};
    assign {wr_rsp_pool_o, wr_rsp_src_phys_acc_id_o, wr_rsp_dst_phys_acc_id_o, wr_rsp_tag_o, wr_rsp_vc_o,
            wr_rsp_status_o} = wr_ctl;
    assign {rd_rsp_vld_o, rd_rsp_vld_parity_o, wr_rsp_vld_o, wr_rsp_vld_parity_o} = {rd_vld, rd_vld, wr_vld, wr_vld};
    assign rd_rsp_parity_o = ^{rd_ctl[39:0], rd_poison};  // the tables leave Pool out
    assign wr_rsp_parity_o = ^wr_ctl[36:0];
    assign {rd_rsp_port_id_o, rd_rsp_num_beats_o, wr_rsp_port_id_o} = 6'd0;
    assign {rd_rsp_auth_tag_o, wr_rsp_auth_tag_o} = 128'd0;  // zero when idle, too

    // ---- Status. Of the two causes of Drop Mode, only the first to happen is kept.
    reg data_seen, poison_seen, mem_seen;
    always @(posedge clk_i)
        if (rst) {ctrl_seen, proto_seen, data_seen, poison_seen, mem_seen} <= 5'd0;
        else begin
            if (!sts_drop_mode_o && ctrl_err)               ctrl_seen   <= 1'b1;
            if (!sts_drop_mode_o && !ctrl_err && proto_err) proto_seen  <= 1'b1;
            if (dat_avail && data_err)                      data_seen   <= 1'b1;
            if (dat_avail && data_error)                    poison_seen <= 1'b1;
            if (rd1_vld && rd1_okay && mem_err)             mem_seen    <= 1'b1;
        end
    assign {sts_drop_mode_o, sts_ctrl_err_o, sts_proto_err_o} = {ctrl_seen || proto_seen, ctrl_seen, proto_seen};
    assign {sts_data_err_o, sts_poison_o, sts_mem_err_o}      = {data_seen, poison_seen, mem_seen};
endmodule
