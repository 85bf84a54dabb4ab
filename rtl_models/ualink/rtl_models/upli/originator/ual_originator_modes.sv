/// Drop Mode, Isolation Mode and the way out of them (3.1.3). The two modes are independent.
///
/// Recovery first lets the clean-up finish. Isolation Mode lasts until every command has been
/// timed out. Drop Mode lasts until the open Requests, whose Responses it may have dropped,
/// have been timed out too; pieces that were never sent are kept and go out afterwards.
module ual_originator_modes (
  input  logic clk_i,
  input  logic rst_ni,
  /// Events of this cycle.
  input  logic control_error_i,
  input  logic data_error_i,
  input  logic isolate_i,
  input  logic expired_i,
  input  logic recover_i,
  /// Some Request is open; no command has a piece left.
  input  logic any_open_i,
  input  logic idle_i,
  /// From registers.
  output logic drop_mode_o,
  output logic isolated_o,
  output logic data_error_o,
  output logic recovering_o,
  /// Start no Request. Rises in the very cycle of the event, ahead of the modes.
  output logic hold_o,
  /// Close the open Requests with CMPTO.
  output logic abandon_o
);
  logic drop_mode_d, drop_mode_q, isolated_d, isolated_q;
  logic data_error_d, data_error_q, recovering_d, recovering_q;
  logic enters_isolation, cleaned_up, recovered;

  assign enters_isolation = isolate_i || expired_i;
  assign cleaned_up       = !(drop_mode_q && any_open_i) && !(isolated_q && !idle_i);
  assign recovered        = recovering_q && cleaned_up;

  // An event in the cycle of recovery is a new one, and wins.
  assign drop_mode_d  = control_error_i || (drop_mode_q && !recovered);
  assign isolated_d   = enters_isolation || (isolated_q && !recovered);
  assign data_error_d = data_error_i || (data_error_q && !recovered);
  assign recovering_d = recover_i || (recovering_q && !recovered);

  assign hold_o    = drop_mode_q || control_error_i || enters_isolation;
  assign abandon_o = isolated_q || (drop_mode_q && recovering_q);

  assign drop_mode_o  = drop_mode_q;
  assign isolated_o   = isolated_q;
  assign data_error_o = data_error_q;
  assign recovering_o = recovering_q;

  always_ff @(posedge clk_i) begin
    if (!rst_ni) begin
      drop_mode_q  <= 1'b0;
      isolated_q   <= 1'b0;
      data_error_q <= 1'b0;
      recovering_q <= 1'b0;
    end else begin
      drop_mode_q  <= drop_mode_d;
      isolated_q   <= isolated_d;
      data_error_q <= data_error_d;
      recovering_q <= recovering_d;
    end
  end
endmodule
