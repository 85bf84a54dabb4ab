/// Turns a Read Response beat into a write to the device's buffer, one cycle later: keeps the
/// lanes that the Request selected (2.8), moves them down to lane 0 and says where they belong.
/// Since each word carries its position, beats need no reordering and never wait.
module ual_originator_read_data #(
  /// Bits of a command ID.
  parameter int unsigned IdBits = 6
) (
  input  logic                      clk_i,
  input  logic                      rst_ni,
  /// A beat, and what is remembered of the Request that it answers.
  input  logic                      valid_i,
  input  logic [1:0]                offset_i,
  input  logic [511:0]              data_i,
  input  logic [IdBits-1:0]         id_i,
  input  ual_originator_pkg::span_t span_i,
  input  logic [63:0]               lanes_i,
  /// The read-data stream of `ual_originator`, from registers.
  output logic                      valid_o,
  output logic [IdBits-1:0]         id_o,
  output logic [11:0]               position_o,
  output logic [5:0]                size_o,
  output logic [511:0]              data_o
);
  logic [1:0] block;
  logic [5:0] low_lane, high_lane;
  logic [63:0] selected;
  logic [11:0] position;

  function automatic logic [511:0] only(logic [63:0] lanes, logic [511:0] data);
    logic [511:0] mask;
    for (int i = 0; i < 64; i++) mask[8*i+:8] = {8{lanes[i]}};
    return data & mask;
  endfunction

  assign block     = span_i.first[7:6] + offset_i;
  assign low_lane  = offset_i == '0 ? span_i.first[5:0] : 6'd0;
  assign high_lane = block == span_i.last[7:6] ? span_i.last[5:0] : 6'd63;
  assign selected  = lanes_i & ual_originator_pkg::lane_range(low_lane, high_lane);
  assign position  = span_i.position + 12'({block, low_lane}) - 12'(span_i.first);

  always_ff @(posedge clk_i) begin
    if (!rst_ni) valid_o <= 1'b0;
    else valid_o <= valid_i;
  end

  always_ff @(posedge clk_i) begin
    if (valid_i) begin
      id_o       <= id_i;
      position_o <= position;
      size_o     <= high_lane - low_lane;
      data_o     <= only(selected, data_i) >> {low_lane, 3'b000};
    end
  end
endmodule
