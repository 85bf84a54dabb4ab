`include "unruly_trigger.svh"

/// The reference completer, which misbehaves as a simulation on meeting one tag.
module unruly_completer import ual_upli_pkg::*; (
  input  logic       clk_i,
  input  logic       rst_ni,
  input  logic [2:0] misdeed_i,
  input  orig_t      orig_i,
  output comp_t      comp_o,
  output int         spins_o
);
  ual_completer u_completer (
    .clk_i, .rst_ni, .orig_i, .comp_o, .bifurcation_i(2'd0), .recover_i(1'b0),
    .control_error_o(), .data_error_o(), .drop_mode_o()
  );

  always @(posedge clk_i) begin
    if (rst_ni && orig_i.req.vld && orig_i.req.tag == `TRIGGER_TAG) begin
      case (misdeed_i)
        3'd1: $finish;
        3'd2: $fatal(1, "the design gives up");
        3'd3: $error("the design <complains> & \x01 carries on");
        3'd4: $c("*reinterpret_cast<volatile int*>(8) = 0;");
        3'd5: while (misdeed_i != 0) spins_o = $c32("std::rand()");
        default: ;
      endcase
    end
  end
endmodule
