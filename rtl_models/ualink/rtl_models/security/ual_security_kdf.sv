/// Derives a stream key (9.5.9.4, 9.5.15): the one-step KDF of SP 800-56C with KMAC256, the
/// default salt of 132 zero bytes, and a context of nine bytes. Takes nine cycles.
module ual_security_kdf
  import ual_security_pkg::*;
(
  input  logic        clk_i,
  input  logic        rst_ni,
  input  logic        own_choices_i,
  /// Held, with the three inputs below, until `done_o`.
  input  logic        run_i,
  input  key_t        master_i,
  input  logic [31:0] epoch_i,
  input  stream_t     stream_i,
  output logic        done_o,
  output key_t        key_o
);
  /// The Keccak state (FIPS 202). Lane (x, y) is at x + 5y.
  typedef logic [24:0][63:0] state_t;
  /// What the sponge absorbs at a time, with its first byte on the left.
  typedef logic [8*136-1:0] block_t;

  state_t state_q;
  logic [7:0] lfsr_q;  // Makes the round constants.
  logic [3:0] step_q;  // Two for each of four blocks.

  function automatic logic [63:0] rotated(logic [63:0] lane, logic [5:0] by);
    return (lane << by) | (lane >> 6'(-by));
  endfunction

  function automatic void keccak_round(inout state_t a, inout logic [7:0] lfsr);
    /* verilator no_inline_task */
    logic [4:0][63:0] parity;
    state_t b;
    int from = 1, to;
    for (int x = 0; x < 5; x++) parity[x] = a[x] ^ a[x+5] ^ a[x+10] ^ a[x+15] ^ a[x+20];
    for (int i = 0; i < 25; i++) a[i] ^= parity[(i+4)%5] ^ rotated(parity[(i+1)%5], 6'd1);
    b = a;
    /* verilator unroll_disable */
    for (int t = 0; t < 24; t++) begin  // Rho and pi: (x, y) goes to (y, 2x + 3y).
      to    = from / 5 + 5 * ((2 * from + 3 * (from / 5)) % 5);
      b[to] = rotated(a[from], 6'((t + 1) * (t + 2) / 2));
      from  = to;
    end
    for (int i = 0; i < 25; i++) a[i] = b[i] ^ (~b[i-i%5+(i+1)%5] & b[i-i%5+(i+2)%5]);
    for (int j = 0; j < 7; j++) begin
      a[0][2**j-1] ^= lfsr[0];
      lfsr = (lfsr << 1) ^ (lfsr[7] ? 8'h71 : 8'h00);
    end
  endfunction

  /// KMAC's input (SP 800-185): its names, two blocks of salt, then the padded message.
  function automatic block_t block(logic [1:0] number);
    key_t secret = {<<8{master_i}};
    logic [71:0] info = own_choices_i ? {6'd0, stream_i, 32'd0, epoch_i} : 72'({epoch_i, stream_i});
    unique case (number)
      2'd0: return {32'h0188_0120, "KMAC", 16'h0118, "KDF", 984'd0};
      2'd1: return {40'h0188_020420, 1048'd0};
      2'd2: return '0;
      2'd3: return {32'd1, secret, info, 24'h010002, 8'h04, 688'd0, 8'h80};
    endcase
  endfunction

  assign done_o = step_q[3];
  assign key_o  = state_q[3:0];

  always_ff @(posedge clk_i) begin
    step_q <= rst_ni && run_i && !done_o ? step_q + 4'd1 : '0;
    if (run_i && !done_o) begin : permute
      automatic state_t state = step_q == '0 ? '0 : state_q;
      automatic logic [7:0] lfsr = lfsr_q;
      automatic block_t bytes = block(step_q[2:1]);
      if (!step_q[0]) begin
        bytes = {<<8{bytes}};
        state ^= 1600'(bytes);
        lfsr = 8'd1;
      end
      /* verilator unroll_disable */
      for (int round = 0; round < 12; round++) keccak_round(state, lfsr);
      state_q <= state;
      lfsr_q  <= lfsr;
    end
  end
endmodule
