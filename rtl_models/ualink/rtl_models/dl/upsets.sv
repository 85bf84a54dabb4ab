/// For simulation only, and no part of the design: the hook `flip_stored_bit`, which inverts a bit
/// that the transmit path of `ual_dl` has stored.
///
/// A bound module has no pins of its own, so the order is a write to an address that the DL
/// ignores. Data 0 to 9 is a word of the newest flit in the replay buffer, and 10 the carry-over.
module ual_dl_upsets (
  input logic       clk_i,
  input logic       rst_ni,
  input logic       upset_i,
  input logic [3:0] place_i
);
  /* verilator tracing_off */
  /* verilator coverage_off */
  /* verilator lint_off MULTIDRIVEN */
  localparam logic [3:0] CarryOver = 4'd10;

  logic awaits_carry_q;

  always @(posedge clk_i) begin
    if (rst_ni && upset_i && place_i < CarryOver) begin
      automatic int at = 10 * int'(u_tx.u_buffer.newest_place) + int'(place_i);
      u_tx.u_buffer.words_q[at] <= u_tx.u_buffer.words_q[at] ^ (512'd1 << 77);
    end
    awaits_carry_q <= rst_ni && (awaits_carry_q ? u_tx.u_packer.carry_q == '0
                                                : upset_i && place_i == CarryOver);
  end

  // Between edges, since the packer may load the register at each one.
  always @(negedge clk_i) begin
    if (awaits_carry_q && u_tx.u_packer.carry_q != '0) begin
      u_tx.u_packer.held_q <= u_tx.u_packer.held_q ^ (512'd1 << 511);
    end
  end
endmodule

bind ual_dl ual_dl_upsets u_upsets (
  .clk_i,
  .rst_ni,
  .upset_i(reg_write_i && reg_addr_i == 5'h1F),
  .place_i(reg_wdata_i[3:0])
);
