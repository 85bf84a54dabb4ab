// One egress channel: the credits held, and the output flops.
module fsw_out #(parameter W = 8) (
  input                clk, rstn,
  input                i_up,
  input        [W-1:0] i_head,   // next beat
  output       [2:0]   o_room,   // credits usable on its VC, capped at 4
  input                i_go,     // send it
  output logic         o_vld,
  output logic [W-1:0] o_beat,
  input                i_crd_vld, i_crd_pool, i_crd_done,
  input        [1:0]   i_crd_vc, i_crd_num
);
  wire  [9:0]  crd [5];          // VC 0..3, pool
  logic        seen, live;
  wire  [2:0]  vc   = i_head[2:1];
  wire         pool = crd[vc] == 0;  // VC credits first: the pool serves everyone
  wire  [10:0] sum  = crd[vc] + crd[4];
  assign o_room = !live ? 0 : sum > 4 ? 4 : sum;

  for (genvar k = 0; k < 5; k++) begin : g_crd
    logic [9:0] cnt;
    wire        inc = i_crd_vld && (i_crd_pool ? 4 : i_crd_vc) == k;
    wire        dec = i_go && (pool ? 4 : vc) == k;
    wire [10:0] nxt = cnt + (inc ? i_crd_num + 1 : 0) - dec;
    always_ff @(posedge clk) cnt <= !rstn ? 0 : nxt[10] ? 1023 : nxt;  // surplus goes unused
    assign crd[k] = cnt;
  end

  always_ff @(posedge clk) begin
    seen  <= rstn && i_up && i_crd_done;
    live  <= rstn && (live || seen && i_crd_done);  // InitDone twice running, then ignored
    o_vld <= rstn && i_go;
    if (i_go) o_beat <= {i_head[W-1:1], pool};
  end
endmodule
