/// The settings of the whole port, and who may write what (9.5.7, 9.5.10, 9.5.12).
module ual_security_registers
  import ual_security_pkg::*;
(
  input  logic       clk_i,
  input  logic       rst_ni,
  input  logic       lacks_integrity_i,
  input  logic [3:0] op_i,
  input  logic [1:0] privilege_i,
  input  logic       rx_i,
  input  logic [1:0] data_i,
  /// The access, if it is permitted and is for `ual_security_keys`. Any other ends at once.
  output op_e        keys_op_o,
  output mode_e      mode_o,
  output logic [1:0] enabled_o,
  output logic       locked_o
);
  logic trusted, mode_exists;

  assign trusted     = privilege_i inside {Trusted, Dsm};
  assign mode_exists = data_i inside {Off, Encryption} || (data_i == Integrity && !lacks_integrity_i);
  assign keys_op_o   = op_i >= OpLoadKey && (trusted || op_i == OpKeyState) ? op_e'(op_i) : OpNone;

  always_ff @(posedge clk_i) begin
    if (!rst_ni) begin
      mode_o    <= Off;
      enabled_o <= '0;
      locked_o  <= 1'b0;
    end else begin
      if (op_i == OpMode && mode_exists && (trusted || !locked_o)) mode_o <= mode_e'(data_i);
      if (op_i == OpEnable && trusted) enabled_o[rx_i] <= 1'b1;
      if (op_i == OpLock && privilege_i == Dsm) locked_o <= 1'b1;
    end
  end
endmodule
