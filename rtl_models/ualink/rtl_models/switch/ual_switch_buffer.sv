/// The beats of one channel, and the crossbar's data path: each station writes to the slots of
/// its own ports, and each can read any slot. Reads are combinational.
module ual_switch_buffer
  import ual_switch_pkg::*;
#(
  parameter int unsigned NumStations = 4,
  /// Slots of each port, a power of two.
  parameter int unsigned Depth       = 32,
  parameter type         beat_t      = logic
) (
  input  logic   clk_i,
  input  logic   write_i      [NumStations],
  input  place_t write_place_i[NumStations],
  input  beat_t  beat_i       [NumStations],
  input  place_t read_place_i [NumStations],
  output beat_t  beat_o       [NumStations]
);
  localparam int unsigned NumSlots = 4 * NumStations * Depth;
  typedef logic [$clog2(NumSlots)-1:0] index_t;

  logic [$bits(beat_t)-1:0] beats_q[NumSlots];

  function automatic index_t index(place_t place);
    return index_t'(32'(place.ingress) * Depth + 32'(place.slot) % Depth);
  endfunction

  always_ff @(posedge clk_i) begin
    for (int s = 0; s < NumStations; s++) begin
      if (write_i[s]) beats_q[index(write_place_i[s])] <= beat_i[s];
    end
  end

  for (genvar s = 0; s < NumStations; s++) begin : gen_read
    assign beat_o[s] = beats_q[index(read_place_i[s])];
  end
endmodule
