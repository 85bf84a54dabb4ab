/// Offers a tag that no open Request has (2.7.4.2). Its low bits name a free entry of the
/// tracker's table. Its high bits change from one use of the entry to the next, so that all 11
/// bits are exercised and a Response that outlived its Request is unlikely to match another.
module ual_originator_tag_picker #(
  /// Entries: a power of two, from 2 to 1024.
  parameter int unsigned NumTags  = 32,
  /// Search from a pseudo-random entry instead of going round in order.
  parameter bit          Scramble = 1'b0
) (
  input  logic               clk_i,
  input  logic               rst_ni,
  input  logic [NumTags-1:0] free_i,
  output logic               valid_o,
  output logic [10:0]        tag_o,
  /// The tag is used in this cycle.
  input  logic               take_i
);
  localparam int unsigned EntryBits = $clog2(NumTags);
  localparam logic [10:0] Stride = 11'h2B5;  // Odd, and flips about half of the bits each time.

  typedef logic [EntryBits-1:0] entry_t;
  typedef logic [10-EntryBits:0] salt_t;

  logic [10:0] serial_q;
  logic [14:0] lfsr_q;
  logic [NumTags-1:0] ahead, candidates, winner;
  entry_t start, entry;
  salt_t salt;

  assign start      = Scramble ? lfsr_q[EntryBits-1:0] : serial_q[EntryBits-1:0];
  assign ahead      = free_i & ({NumTags{1'b1}} << start);
  assign candidates = ahead != '0 ? ahead : free_i;
  assign winner     = candidates & -candidates;

  always_comb begin
    entry = '0;
    for (int i = 0; i < NumTags; i++) entry |= winner[i] ? entry_t'(i) : '0;
  end

  // The second term adds one on each lap of the table, which stretches the period to 2048.
  assign salt    = salt_t'(serial_q * Stride) + serial_q[10:EntryBits];
  assign tag_o   = {salt, entry};
  assign valid_o = free_i != '0;

  always_ff @(posedge clk_i) begin
    if (!rst_ni) begin
      serial_q <= '0;
      lfsr_q   <= 15'h2C9D;
    end else if (take_i) begin
      serial_q <= serial_q + 1'b1;
      lfsr_q   <= {lfsr_q[13:0], lfsr_q[14] ^ lfsr_q[13]};
    end
  end
endmodule
