/// Blocks of 64 bytes, each with a poison mark. Reset clears the marks and keeps the data.
/// One block is accessed in a cycle: the outputs show it as it is before that cycle's write.
module ual_completer_memory #(
  /// At least 2.
  parameter int unsigned NumBlocks = 1024
) (
  input  logic                         clk_i,
  input  logic                         rst_ni,
  input  logic [$clog2(NumBlocks)-1:0] block_i,
  /// The bytes that `write_i` changes and that `selected_o` shows.
  input  logic [63:0]                  lanes_i,
  input  logic                         write_i,
  input  logic [511:0]                 data_i,
  /// Sets the mark. A write of all 64 bytes clears it.
  input  logic                         mark_i,
  output logic [511:0]                 block_o,
  /// `block_o` with zeros outside `lanes_i`.
  output logic [511:0]                 selected_o,
  output logic                         marked_o
);
  logic [511:0] blocks_q[NumBlocks];
  logic [NumBlocks-1:0] marks_q;
  logic [511:0] bits, merged;
  logic overwritten;

  for (genvar word = 0; word < 16; word++) begin : gen_bits
    logic [3:0] lanes;
    assign lanes = lanes_i[4*word+:4];
    assign bits[32*word+:32] = {{8{lanes[3]}}, {8{lanes[2]}}, {8{lanes[1]}}, {8{lanes[0]}}};
  end

  assign block_o     = blocks_q[block_i];
  assign selected_o  = block_o & bits;
  assign marked_o    = marks_q[block_i];
  assign merged      = (block_o & ~bits) | (data_i & bits);
  assign overwritten = write_i && lanes_i == '1;

  always_ff @(posedge clk_i) begin
    if (write_i) blocks_q[block_i] <= merged;
  end

  always_ff @(posedge clk_i) begin
    if (!rst_ni) marks_q <= NumBlocks'(0);
    else if (mark_i || overwritten) marks_q[block_i] <= mark_i;
  end
endmodule
