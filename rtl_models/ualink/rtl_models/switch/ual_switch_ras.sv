/// One station's Drop Mode and error flags (3.1.3, 3.1.4). The event inputs count in any cycle in
/// which they are high, and win over `recover_i`.
module ual_switch_ras (
  input  logic clk_i,
  input  logic rst_ni,
  /// Found at the station's two interfaces.
  input  logic beat_error_i,
  input  logic credit_error_i,
  input  logic protocol_error_i,
  input  logic data_error_i,
  input  logic denied_i,
  /// Found in what the core delivers to the station, or in the station's queues.
  input  logic core_control_fault_i,
  input  logic core_data_fault_i,
  /// Clears the flags, and ends Drop Mode unless the station is halted.
  input  logic recover_i,
  /// The beats that arrive in this cycle may be forwarded.
  output logic accept_o,
  output logic drop_mode_o,
  /// The Drop Mode of a core control fault, which only reset ends.
  output logic halted_o,
  /// Sticky flags.
  output logic control_error_o,
  output logic data_error_o,
  output logic denied_o
);
  logic interface_error;
  logic drop_d, drop_q, halted_d, halted_q;
  logic control_error_d, control_error_q, data_error_d, data_error_q, denied_d, denied_q;

  assign interface_error = beat_error_i || credit_error_i || protocol_error_i;

  assign drop_d   = interface_error || (drop_q && !recover_i);
  assign halted_d = core_control_fault_i || halted_q;

  assign control_error_d = interface_error || core_control_fault_i ||
                           (control_error_q && !recover_i);
  assign data_error_d    = data_error_i || core_data_fault_i || (data_error_q && !recover_i);
  assign denied_d        = denied_i || (denied_q && !recover_i);

  assign drop_mode_o     = drop_q || halted_q;
  assign accept_o        = !drop_mode_o && !interface_error;
  assign halted_o        = halted_q;
  assign control_error_o = control_error_q;
  assign data_error_o    = data_error_q;
  assign denied_o        = denied_q;

  always_ff @(posedge clk_i) begin
    if (!rst_ni) begin
      drop_q          <= 1'b0;
      halted_q        <= 1'b0;
      control_error_q <= 1'b0;
      data_error_q    <= 1'b0;
      denied_q        <= 1'b0;
    end else begin
      drop_q          <= drop_d;
      halted_q        <= halted_d;
      control_error_q <= control_error_d;
      data_error_q    <= data_error_d;
      denied_q        <= denied_d;
    end
  end
endmodule
