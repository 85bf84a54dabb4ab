// Sending end of a channel: counts port 0's credits, four VCs and the pool.
`timescale 1ns / 1ps

module sp_tx_credits (
    input  wire       clk_i, rst_i,
    input  wire       init_done_i, credit_vld_i, credit_pool_i,
    input  wire [1:0] credit_vc_i, credit_num_i,
    input  wire [1:0] vc_i,     // VC of the beat that wants to go
    input  wire       spend_i,
    output wire       have_o, pool_o
);
    localparam W = 12;
    localparam [2:0] POOL = 3'd4;

    // InitDone counts after two cycles in a row, and is then ignored (2.6).
    reg done_q, started;
    always @(posedge clk_i)
        if (rst_i) {done_q, started} <= 2'b00;
        else       {done_q, started} <= {init_done_i, started || (done_q && init_done_i)};

    wire [4:0] nonzero;
    wire [2:0] refund_to  = credit_pool_i ? POOL : {1'b0, credit_vc_i};
    wire [2:0] spend_from = pool_o ? POOL : {1'b0, vc_i};
    assign pool_o = !nonzero[{1'b0, vc_i}];  // a VC's own credits go first
    assign have_o = started && nonzero[spend_from];

    genvar k;
    generate for (k = 0; k < 5; k = k + 1) begin : account
        reg  [W-1:0] count;
        wire         refund = credit_vld_i && refund_to == k;
`ifdef PLANT_BUG
        wire         spend  = spend_i && spend_from == k && !refund;
`else
        wire         spend  = spend_i && spend_from == k;
`endif
        wire [2:0]   gain   = refund ? {1'b0, credit_num_i} + 3'd1 : 3'd0;
        wire [W:0]   sum    = {1'b0, count} + {{W-2{1'b0}}, gain} - {{W{1'b0}}, spend};
        // Saturate: a very generous partner must not wrap the count to zero.
        always @(posedge clk_i)
            if (rst_i) count <= 0;
            else       count <= sum[W] ? {W{1'b1}} : sum[W-1:0];
        assign nonzero[k] = count != 0;
    end endgenerate
endmodule
