// Credit return of one ingress channel. Grants D pool credits. Beats leave out
// of arrival order, several a cycle, so refunds are tallied by VC.
module fsw_in #(parameter D = 16) (
  input              clk, rstn,
  input              i_up,
  input        [4:0] i_free,     // a beat left by egress 0..3, or was dropped (4)
  input        [9:0] i_free_vc,
  output logic       o_crd_vld, o_crd_done,
  output logic [1:0] o_crd_vc, o_crd_num
);
  localparam C = $clog2(D) + 1;
  wire [4*C-1:0] owed;
  wire [3:0]     due;
  wire [1:0]     vc;
  wire           go = i_up && |due;
  wire [C-1:0]   o  = owed[vc*C +: C];
  wire [2:0]     n  = o > 4 ? 4 : o;

  fsw_arb u_arb (.clk, .rstn, .i_req(due), .i_take(go), .o_sel(vc));

  for (genvar v = 0; v < 4; v++) begin : g_vc
    logic [C-1:0] cnt;
    logic [2:0]   add;
    always_comb begin
      add = 0;
      for (int k = 0; k < 5; k++) add += i_free[k] && i_free_vc[k*2 +: 2] == v;
    end
    always_ff @(posedge clk)
      if (!rstn) cnt <= v == 0 ? D : 0;  // the initial grant goes out as a refund
      else       cnt <= cnt + add - (go && vc == v ? n : 0);
    assign owed[v*C +: C] = cnt;
    assign due[v] = cnt != 0;
  end

  always_ff @(posedge clk) begin
    o_crd_vld  <= rstn && go;
    o_crd_done <= rstn && (o_crd_done || due == 0);
    o_crd_vc   <= vc;
    o_crd_num  <= n - 1;
  end
endmodule
