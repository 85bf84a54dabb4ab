/// One side of the connection handshake (4.3). For an Originator, `req_o` is OrigClkReq, `ack_o`
/// OrigClkAck, `peer_req_i` CompClkReq and `peer_ack_i` CompClkAck; a Completer is the mirror.
module ual_upli_connect #(
  /// Extra cycles before the request, and between the peer's request and its acknowledge.
  parameter int unsigned Delay       = 0,
  /// Request only after acknowledging the peer. Legal for a Completer alone.
  parameter bit          WaitForPeer = 1'b0
) (
  input  logic clk_i,
  input  logic rst_ni,
  input  logic peer_req_i,
  input  logic peer_ack_i,
  /// Both come from registers, and fall only in reset.
  output logic req_o,
  output logic ack_o,
  /// This side's request has been acknowledged: it may send credits.
  output logic may_credit_o,
  /// All four signals are high: it may send beats.
  output logic connected_o
);
  typedef logic [$clog2(Delay+2)-1:0] timer_t;

  timer_t req_timer_q, ack_timer_q;
  logic req_d, req_q, ack_d, ack_q, acked_d, acked_q, wants_req, wants_ack;

  assign wants_req = !WaitForPeer || ack_q;
  assign wants_ack = peer_req_i;
  assign req_d     = req_q || (wants_req && req_timer_q == '0);
  assign ack_d     = ack_q || (wants_ack && ack_timer_q == '0);
  assign acked_d   = acked_q || (req_q && peer_ack_i);

  assign req_o        = req_q;
  assign ack_o        = ack_q;
  assign may_credit_o = acked_q;
  assign connected_o  = acked_q && ack_q;

  always_ff @(posedge clk_i) begin
    if (!rst_ni) begin
      req_timer_q <= timer_t'(Delay);
      ack_timer_q <= timer_t'(Delay);
      req_q       <= 1'b0;
      ack_q       <= 1'b0;
      acked_q     <= 1'b0;
    end else begin
      if (wants_req && req_timer_q != '0) req_timer_q <= req_timer_q - 1'b1;
      if (wants_ack && ack_timer_q != '0) ack_timer_q <= ack_timer_q - 1'b1;
      req_q   <= req_d;
      ack_q   <= ack_d;
      acked_q <= acked_d;
    end
  end
endmodule
