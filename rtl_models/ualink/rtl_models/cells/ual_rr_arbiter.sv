/// Round-robin arbiter; the grant follows `req_i` in the same cycle. A requester that keeps
/// asking is granted before any other is served twice.
module ual_rr_arbiter #(
  /// Requesters, at least 1.
  parameter  int unsigned NumReq  = 4,
  localparam type         index_t = logic [(NumReq > 1 ? $clog2(NumReq) : 1)-1:0]
) (
  input  logic              clk_i,
  input  logic              rst_ni,
  input  logic [NumReq-1:0] req_i,
  /// The grant is used in this cycle, so its holder goes to the back of the line.
  input  logic              advance_i,
  /// Somebody asks.
  output logic              valid_o,
  /// The winner, one-hot and as a number. Both are 0 if nobody asks.
  output logic [NumReq-1:0] grant_o,
  output index_t            index_o
);
  logic [NumReq-1:0] after_winner_q, ahead, candidates;

  assign ahead      = req_i & after_winner_q;
  assign candidates = ahead != '0 ? ahead : req_i;
  assign grant_o    = candidates & -candidates;
  assign valid_o    = req_i != '0;

  always_comb begin
    index_o = '0;
    for (int i = 0; i < NumReq; i++) index_o |= grant_o[i] ? index_t'(i) : '0;
  end

  always_ff @(posedge clk_i) begin
    if (!rst_ni) after_winner_q <= '0;
    else if (advance_i && valid_o) after_winner_q <= ~(grant_o | (grant_o - 1'b1));
  end
endmodule
