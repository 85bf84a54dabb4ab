// 4x4 crossbar for one channel. Each ingress has D slots, and a queue of slot
// numbers per egress, so a beat for a stalled egress never holds up those behind it.
module fsw_xbar #(parameter W = 8, D = 16) (
  input            clk, rstn,
  // ingress
  input  [3:0]     i_in_up, i_vld,
  input  [4*W-1:0] i_beat,
  input  [11:0]    i_to,         // {deny, egress}
  output [3:0]     o_crd_vld, o_crd_pool, o_crd_done,
  output [7:0]     o_crd_vc, o_crd_num,
  // egress
  input  [3:0]     i_out_up,
  output [3:0]     o_vld,
  output [4*W-1:0] o_beat,
  input  [3:0]     i_crd_vld, i_crd_pool, i_crd_done,
  input  [7:0]     i_crd_vc, i_crd_num,
  // scheduler, by egress
  output [15:0]    o_has,        // ingresses with a beat for it
  input  [7:0]     i_sel,
  output [4*W-1:0] o_head,       // oldest beat from ingress i_sel
  output [11:0]    o_room,       // credits usable on its VC, capped at 4
  input  [3:0]     i_go          // send it
);
  localparam A = $clog2(D);
  logic [W-1:0]    mem [4*D];    // [{ingress, slot}]
  wire  [16*A-1:0] first;        // [{egress, ingress}]: slot at the head of each queue
  wire  [7:0]      head_vc;

  assign o_crd_pool = '1;

  for (genvar p = 0; p < 4; p++) begin : g_p
    // ingress p
    logic [D-1:0] used;
    wire  [D-1:0] hot  = ~used & (used + 1'b1);  // lowest free slot; credits ensure one
    wire  [A-1:0] slot = $countones(hot - 1'b1);
    wire          keep = i_vld[p] && !i_to[p*3+2];
    wire  [4:0]   free;
    wire  [9:0]   free_vc = {i_beat[p*W+1 +: 2], head_vc};
    wire  [D-1:0] gone [4];

    for (genvar e = 0; e < 4; e++) begin : g_q
      wire   push    = keep && i_to[p*3 +: 2] == e;
      assign free[e] = i_go[e] && i_sel[e*2 +: 2] == p;
      assign gone[e] = free[e] ? 1 << first[(e*4+p)*A +: A] : 0;
      fsw_fifo #(A, D) u_q (.clk, .rstn, .i_push(push), .i_d(slot),
        .i_pop(free[e]), .o_vld(o_has[e*4+p]), .o_q(first[(e*4+p)*A +: A]));
    end
    assign free[4] = i_vld[p] && !keep;  // a denied beat still earns its refund

    always_ff @(posedge clk) begin
      if (keep) mem[p*D + slot] <= i_beat[p*W +: W];
      used <= !rstn ? 0 : used & ~(gone[0] | gone[1] | gone[2] | gone[3]) | (keep ? hot : 0);
    end

    fsw_in #(D) u_in (.clk, .rstn, .i_up(i_in_up[p]), .i_free(free), .i_free_vc(free_vc),
      .o_crd_vld(o_crd_vld[p]), .o_crd_done(o_crd_done[p]),
      .o_crd_vc(o_crd_vc[p*2 +: 2]), .o_crd_num(o_crd_num[p*2 +: 2]));

    // egress p
    wire [1:0]   sel  = i_sel[p*2 +: 2];
    wire [W-1:0] head = mem[{sel, first[(p*4+sel)*A +: A]}];
    assign o_head[p*W +: W] = head, head_vc[p*2 +: 2] = head[2:1];

    fsw_out #(W) u_out (.clk, .rstn, .i_up(i_out_up[p]), .i_head(head),
      .o_room(o_room[p*3 +: 3]), .i_go(i_go[p]), .o_vld(o_vld[p]), .o_beat(o_beat[p*W +: W]),
      .i_crd_vld(i_crd_vld[p]), .i_crd_pool(i_crd_pool[p]), .i_crd_done(i_crd_done[p]),
      .i_crd_vc(i_crd_vc[p*2 +: 2]), .i_crd_num(i_crd_num[p*2 +: 2]));
  end
endmodule
