// Receiving end of a channel: a queue, and one pool credit for each entry.
`timescale 1ns / 1ps

module sp_rx_queue #(
    parameter CTL_W = 1,  // control bits, given parity here
    parameter DAT_W = 1,  // bits that bring their own parity
    parameter AW    = 2   // log2 of the depth
) (
    input  wire             clk_i, rst_i, connected_i,
    input  wire             push_i, pool_i,
    input  wire [1:0]       vc_i,
    input  wire [CTL_W-1:0] ctl_i,
    input  wire [DAT_W-1:0] dat_i,
    input  wire             pop_i,
    output wire             avail_o, room_o, ctl_err_o,
    output wire [1:0]       vc_o,
    output wire [CTL_W-1:0] ctl_o,
    output wire [DAT_W-1:0] dat_o,
    output reg              credit_vld_o, credit_pool_o, init_done_o,
    output reg  [1:0]       credit_vc_o
);
    reg  [CTL_W+DAT_W+3:0] entry [0:(1<<AW)-1];
    reg  [AW:0]            wr_ptr, rd_ptr, granted;
    wire [AW:0]            used = wr_ptr - rd_ptr;
    wire                   parity, pool;

    assign {parity, pool, vc_o, ctl_o, dat_o} = entry[rd_ptr[AW-1:0]];
    assign avail_o   = used != 0;
    assign room_o    = init_done_o && !used[AW];
    assign ctl_err_o = avail_o && ^{parity, pool, vc_o, ctl_o};

    always @(posedge clk_i)
        if (push_i) entry[wr_ptr[AW-1:0]] <= {^{pool_i, vc_i, ctl_i}, pool_i, vc_i, ctl_i, dat_i};

    always @(posedge clk_i)
        if (rst_i) begin
            {wr_ptr, rd_ptr, granted} <= 0;
            {credit_vld_o, credit_pool_o, credit_vc_o, init_done_o} <= 0;
        end else begin
            if (push_i) wr_ptr <= wr_ptr + 1'b1;
            init_done_o <= granted[AW];  // the cycle after the last initial credit
            {credit_vld_o, credit_pool_o, credit_vc_o} <= 0;
            if (connected_i && !granted[AW]) begin
                granted <= granted + 1'b1;
                {credit_vld_o, credit_pool_o} <= 2'b11;
            end else if (pop_i) begin    // play back the beat's Pool and VC (2.6)
                rd_ptr <= rd_ptr + 1'b1;
                {credit_vld_o, credit_pool_o, credit_vc_o} <= {1'b1, pool, vc_o};
            end
        end
endmodule
