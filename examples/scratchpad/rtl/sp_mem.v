// 128 lines of 64 bytes, with parity and a poison mark on every byte.
// The arrays have no reset. Read results follow one cycle after rd_i.
`timescale 1ns / 1ps

module sp_mem (
    input  wire         clk_i, rst_i, rd_i, wr_i,
    input  wire [6:0]   line_i,
    input  wire [63:0]  lanes_i,    // bytes that the request covers
    input  wire [63:0]  byte_en_i,
    input  wire [511:0] data_i,
    input  wire         poison_i,
    output reg  [511:0] data_o,
    output reg          poison_o, parity_err_o
);
    // A line's marks mean nothing until its first write sets them all up.
    // This keeps power-up contents out of RdRspDataError.
    reg  [127:0] touched;
    wire         fresh = !touched[line_i];
    always @(posedge clk_i)
        if (rst_i)     touched <= 128'd0;
        else if (wr_i) touched[line_i] <= 1'b1;

    reg  [63:0]  lanes_q, check_q;
    wire [511:0] data_q;
    wire [63:0]  parity_q, written_q, poison_q;
    always @(posedge clk_i)
        if (rd_i) {lanes_q, check_q} <= {lanes_i, fresh ? 64'd0 : lanes_i};

    genvar b;
    generate for (b = 0; b < 64; b = b + 1) begin : lane
        reg  [8:0] bytes [0:127];  // {parity, data}
        reg  [1:0] marks [0:127];  // {written, poisoned}
        reg  [10:0] q;
        wire [7:0] d = data_i[8*b +: 8];
        always @(posedge clk_i) begin
            if (wr_i) begin
                // The fault may be in the byte enables, so poison all the request covers.
                if (lanes_i[b] && byte_en_i[b]) bytes[line_i] <= {^d, d};
                if (lanes_i[b] && poison_i)          marks[line_i] <= 2'b01;
                else if (lanes_i[b] && byte_en_i[b]) marks[line_i] <= 2'b10;
                else if (fresh)                      marks[line_i] <= 2'b00;
            end
            if (rd_i) q <= {marks[line_i], bytes[line_i]};
        end
        assign {written_q[b], poison_q[b], parity_q[b], data_q[8*b +: 8]} = q;
    end endgenerate

    // Lanes not asked for read as zero: they share data parity with those that were.
    integer i;
    always @* begin
        {poison_o, parity_err_o} = 2'b00;
        for (i = 0; i < 64; i = i + 1) begin
            data_o[8*i +: 8] = lanes_q[i] ? data_q[8*i +: 8] : 8'h00;
            if (check_q[i] && poison_q[i]) poison_o = 1'b1;
            if (check_q[i] && written_q[i] && ^{parity_q[i], data_q[8*i +: 8]}) parity_err_o = 1'b1;
        end
    end
endmodule
