// UALink switch core: four x4 stations, one port each, strict order.
//
// Port p has bits [p*W +: W] of every bus, W being the width for one port.
// Completer side: i_req, i_od in; o_rd, o_wr out. Originator side: the reverse.
// A channel's credits run against it: o_req_crd_* pays for i_req, and so on.
// *_crd_num is credits - 1; *_crd_done is CreditInitDone.
//
// Beats (nb = NumBeats, src/dst = Src/DstPhysAccID, sts = Status, err = poison):
//   req  Request, 123 bits
//        addr[122:66] meta[65:58] attr[57:50] len[49:44] asi[43:42] cmd[41:36]
//        tag[35:25] src[24:15] nb[14:13] dst[12:3] vc[2:1] pool[0]
//   od   Originator Data, 583 bits
//        data[582:71] be[70:7] err[6] last[5] off[4:3] vc[2:1] pool[0]
//   rd   Read Response, 556 bits
//        data[555:44] err[43] last[42] off[41:40] sts[39:36]
//        tag[35:25] src[24:15] nb[14:13] dst[12:3] vc[2:1] pool[0]
//   wr   Write Response, 38 bits
//        sts[37:34] tag[33:23] src[22:13] dst[12:3] vc[2:1] pool[0]
module flat_switch #(
  parameter  IDS = `FSW_IDS,  // route table entries: 16 or 32
  parameter  D   = 16,        // credits per ingress channel: a power of two, 4 or more
  localparam N = 4, QW = 123, OW = 583, RW = 556, WW = 38
) (
  input              clk, rstn,

  // route table write
  input              i_cfg_we,
  input  [1:0]       i_cfg_stn,   // whose table (ingress)
  input  [4:0]       i_cfg_id,
  input              i_cfg_deny,
  input  [1:0]       i_cfg_egr,
  // drop log: a pulse per denied {wr, rd, req} of each ingress, and its dst
  output [N*3-1:0]   o_drop,
  output [N*30-1:0]  o_drop_dst,

  // Completer side: Requests enter, Responses leave
  input  [N-1:0]     i_orig_req, i_orig_ack_n,  // OrigClkReq, ~OrigClkAck
  output [N-1:0]     o_comp_req, o_comp_ack_n,  // CompClkReq, ~CompClkAck
  input  [N-1:0]     i_req_vld,
  input  [N*QW-1:0]  i_req,
  output [N-1:0]     o_req_crd_vld, o_req_crd_pool, o_req_crd_done,
  output [N*2-1:0]   o_req_crd_vc, o_req_crd_num,
  input  [N-1:0]     i_od_vld,
  input  [N*OW-1:0]  i_od,
  output [N-1:0]     o_od_crd_vld, o_od_crd_pool, o_od_crd_done,
  output [N*2-1:0]   o_od_crd_vc, o_od_crd_num,
  output [N-1:0]     o_rd_vld,
  output [N*RW-1:0]  o_rd,
  input  [N-1:0]     i_rd_crd_vld, i_rd_crd_pool, i_rd_crd_done,
  input  [N*2-1:0]   i_rd_crd_vc, i_rd_crd_num,
  output [N-1:0]     o_wr_vld,
  output [N*WW-1:0]  o_wr,
  input  [N-1:0]     i_wr_crd_vld, i_wr_crd_pool, i_wr_crd_done,
  input  [N*2-1:0]   i_wr_crd_vc, i_wr_crd_num,

  // Originator side: Requests leave, Responses enter
  output [N-1:0]     o_orig_req, o_orig_ack_n,  // OrigClkReq, ~OrigClkAck
  input  [N-1:0]     i_comp_req, i_comp_ack_n,  // CompClkReq, ~CompClkAck
  output [N-1:0]     o_req_vld,
  output [N*QW-1:0]  o_req,
  input  [N-1:0]     i_req_crd_vld, i_req_crd_pool, i_req_crd_done,
  input  [N*2-1:0]   i_req_crd_vc, i_req_crd_num,
  output [N-1:0]     o_od_vld,
  output [N*OW-1:0]  o_od,
  input  [N-1:0]     i_od_crd_vld, i_od_crd_pool, i_od_crd_done,
  input  [N*2-1:0]   i_od_crd_vc, i_od_crd_num,
  input  [N-1:0]     i_rd_vld,
  input  [N*RW-1:0]  i_rd,
  output [N-1:0]     o_rd_crd_vld, o_rd_crd_pool, o_rd_crd_done,
  output [N*2-1:0]   o_rd_crd_vc, o_rd_crd_num,
  input  [N-1:0]     i_wr_vld,
  input  [N*WW-1:0]  i_wr,
  output [N-1:0]     o_wr_crd_vld, o_wr_crd_pool, o_wr_crd_done,
  output [N*2-1:0]   o_wr_crd_vc, o_wr_crd_num
);
  // Connection. Both sides ask unprompted once out of reset.
  logic [1:0]   run;
  logic [N-1:0] c_ack, o_ack;
  always_ff @(posedge clk) begin
    run   <= rstn ? {run[0], 1'b1} : 0;
    c_ack <= rstn ? c_ack | i_orig_req : 0;
    o_ack <= rstn ? o_ack | i_comp_req : 0;
  end
  assign o_comp_req = {N{run[1]}}, o_comp_ack_n = ~c_ack;
  assign o_orig_req = {N{run[1]}}, o_orig_ack_n = ~o_ack;
  wire [N-1:0] c_up = o_comp_req & ~i_orig_ack_n & c_ack;
  wire [N-1:0] o_up = o_orig_req & ~i_comp_ack_n & o_ack;

  // A crossbar per channel: Responses share nothing with Requests.
  wire [N*3-1:0]  req_to, od_to, rd_to, wr_to, req_room, od_room, rd_room, wr_room;
  wire [N*4-1:0]  req_has, od_has, rd_has, wr_has;
  wire [N*2-1:0]  req_sel, od_sel, rd_sel, wr_sel;
  wire [N-1:0]    req_go, od_go, rd_go, wr_go;
  wire [N*QW-1:0] req_head;
  wire [N*RW-1:0] rd_head;

  fsw_xbar #(QW, D) u_req (.clk, .rstn, .i_in_up(c_up), .i_out_up(o_up), .i_to(req_to),
    .i_vld(i_req_vld), .i_beat(i_req), .o_vld(o_req_vld), .o_beat(o_req),
    .o_crd_vld(o_req_crd_vld), .o_crd_pool(o_req_crd_pool), .o_crd_done(o_req_crd_done),
    .o_crd_vc(o_req_crd_vc), .o_crd_num(o_req_crd_num),
    .i_crd_vld(i_req_crd_vld), .i_crd_pool(i_req_crd_pool), .i_crd_done(i_req_crd_done),
    .i_crd_vc(i_req_crd_vc), .i_crd_num(i_req_crd_num),
    .o_has(req_has), .i_sel(req_sel), .o_head(req_head), .o_room(req_room), .i_go(req_go));

  fsw_xbar #(OW, D) u_od (.clk, .rstn, .i_in_up(c_up), .i_out_up(o_up), .i_to(od_to),
    .i_vld(i_od_vld), .i_beat(i_od), .o_vld(o_od_vld), .o_beat(o_od),
    .o_crd_vld(o_od_crd_vld), .o_crd_pool(o_od_crd_pool), .o_crd_done(o_od_crd_done),
    .o_crd_vc(o_od_crd_vc), .o_crd_num(o_od_crd_num),
    .i_crd_vld(i_od_crd_vld), .i_crd_pool(i_od_crd_pool), .i_crd_done(i_od_crd_done),
    .i_crd_vc(i_od_crd_vc), .i_crd_num(i_od_crd_num),
    .o_has(od_has), .i_sel(od_sel), .o_head(), .o_room(od_room), .i_go(od_go));

  fsw_xbar #(RW, D) u_rd (.clk, .rstn, .i_in_up(o_up), .i_out_up(c_up), .i_to(rd_to),
    .i_vld(i_rd_vld), .i_beat(i_rd), .o_vld(o_rd_vld), .o_beat(o_rd),
    .o_crd_vld(o_rd_crd_vld), .o_crd_pool(o_rd_crd_pool), .o_crd_done(o_rd_crd_done),
    .o_crd_vc(o_rd_crd_vc), .o_crd_num(o_rd_crd_num),
    .i_crd_vld(i_rd_crd_vld), .i_crd_pool(i_rd_crd_pool), .i_crd_done(i_rd_crd_done),
    .i_crd_vc(i_rd_crd_vc), .i_crd_num(i_rd_crd_num),
    .o_has(rd_has), .i_sel(rd_sel), .o_head(rd_head), .o_room(rd_room), .i_go(rd_go));

  fsw_xbar #(WW, D) u_wr (.clk, .rstn, .i_in_up(o_up), .i_out_up(c_up), .i_to(wr_to),
    .i_vld(i_wr_vld), .i_beat(i_wr), .o_vld(o_wr_vld), .o_beat(o_wr),
    .o_crd_vld(o_wr_crd_vld), .o_crd_pool(o_wr_crd_pool), .o_crd_done(o_wr_crd_done),
    .o_crd_vc(o_wr_crd_vc), .o_crd_num(o_wr_crd_num),
    .i_crd_vld(i_wr_crd_vld), .i_crd_pool(i_wr_crd_pool), .i_crd_done(i_wr_crd_done),
    .i_crd_vc(i_wr_crd_vc), .i_crd_num(i_wr_crd_num),
    .o_has(wr_has), .i_sel(wr_sel), .o_head(), .o_room(wr_room), .i_go(wr_go));

  // Ingress: route. A burst keeps the route of its first beat, even across a table write.
  for (genvar p = 0; p < N; p++) begin : g_in
    logic [IDS-1:0]   deny;
    logic [IDS*2-1:0] egr;
    always_ff @(posedge clk)
      if (!rstn) begin
        deny <= '1;
        egr  <= 0;
      end else if (i_cfg_we && i_cfg_stn == p && i_cfg_id < IDS) begin
        deny[i_cfg_id]       <= i_cfg_deny;
        egr[i_cfg_id*2 +: 2] <= i_cfg_egr;
      end

    wire [29:0] dst = {i_wr[p*WW+3 +: 10], i_rd[p*RW+3 +: 10], i_req[p*QW+3 +: 10]};
    wire [8:0]  to;                // {deny, egress} of {wr, rd, req}
    for (genvar c = 0; c < 3; c++) begin : g_lut
      wire [9:0] id = dst[c*10 +: 10];
      assign to[c*3 +: 3] = id >= IDS ? 3'b100 : {deny[id], egr[id*2 +: 2]};
    end

    logic [2:0]  od_was, rd_was, drop;
    logic [1:0]  rd_left;
    logic [29:0] drop_dst;
`ifdef PLANT_BUG
    wire od_1st = i_req_vld[p];
`else
    wire od_1st = i_req_vld[p] && i_req[p*QW+41];  // a Read may ride on a Write's later beats
`endif
    wire rd_1st = rd_left == 0;
    assign req_to[p*3 +: 3] = to[2:0];
    assign od_to[p*3 +: 3]  = od_1st ? to[2:0] : od_was;
    assign rd_to[p*3 +: 3]  = rd_1st ? to[5:3] : rd_was;
    assign wr_to[p*3 +: 3]  = to[8:6];
    assign o_drop[p*3 +: 3] = drop, o_drop_dst[p*30 +: 30] = drop_dst;

    always_ff @(posedge clk) begin
      od_was   <= od_to[p*3 +: 3];
      rd_was   <= rd_to[p*3 +: 3];
      drop     <= rstn ? {i_wr_vld[p] & to[8], i_rd_vld[p] & rd_1st & to[5], i_req_vld[p] & to[2]} : 0;
      drop_dst <= dst;
      if (!rstn)            rd_left <= 0;
      else if (i_rd_vld[p]) rd_left <= rd_1st ? i_rd[p*RW+13 +: 2] : rd_left - 1;
    end
  end

  // Egress: schedule. A burst starts only with credits for all its beats. It may
  // cut through: it entered without gaps, so its queue cannot run dry.
  for (genvar p = 0; p < N; p++) begin : g_out
    wire  [1:0] q_pick, r_pick;
    logic [1:0] od_left, od_own, rd_left, rd_own;

    // Only a Request with data waits for the data channel; Reads overlap a burst.
    wire       q_dat = req_head[p*QW+41];
    wire [1:0] q_nb  = req_head[p*QW+13 +: 2];
    wire       q_go  = |req_has[p*4 +: 4] && req_room[p*3 +: 3] != 0 &&
                       (!q_dat || od_left == 0 && od_room[p*3 +: 3] > q_nb);
    fsw_arb u_req_arb (.clk, .rstn, .i_req(req_has[p*4 +: 4]), .i_take(q_go), .o_sel(q_pick));
    assign req_sel[p*2 +: 2] = q_pick;
    assign req_go[p]         = q_go;
    assign od_sel[p*2 +: 2]  = od_left ? od_own : q_pick;
    assign od_go[p]          = od_left || q_go && q_dat;

    wire [1:0] r_nb = rd_head[p*RW+13 +: 2];
    wire       r_go = |rd_has[p*4 +: 4] && rd_left == 0 && rd_room[p*3 +: 3] > r_nb;
    fsw_arb u_rd_arb (.clk, .rstn, .i_req(rd_has[p*4 +: 4] & {4{rd_left == 0}}), .i_take(r_go),
                      .o_sel(r_pick));
    assign rd_sel[p*2 +: 2] = rd_left ? rd_own : r_pick;
    assign rd_go[p]         = rd_left || r_go;

    fsw_arb u_wr_arb (.clk, .rstn, .i_req(wr_has[p*4 +: 4]), .i_take(wr_go[p]), .o_sel(wr_sel[p*2 +: 2]));
    assign wr_go[p] = |wr_has[p*4 +: 4] && wr_room[p*3 +: 3] != 0;

    always_ff @(posedge clk) begin
      od_own  <= od_sel[p*2 +: 2];
      rd_own  <= rd_sel[p*2 +: 2];
      od_left <= !rstn ? 0 : od_left ? od_left - 1 : od_go[p] ? q_nb : 0;
      rd_left <= !rstn ? 0 : rd_left ? rd_left - 1 : r_go     ? r_nb : 0;
    end
  end
endmodule
