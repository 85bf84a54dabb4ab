/// The credit balances of one channel's sender (2.6): pool and four VCs for each of four ports.
///
/// Look at `can_pay_o` before a burst's first beat, then raise `spend_i` once for each beat.
/// Nothing else can use the port's slots during a burst, so its credits cannot go elsewhere.
/// A return can be spent from the next cycle on, and a beat can be paid for in every cycle.
module ual_upli_credit_sender #(
  /// Bits of a balance, at least 3. Credits beyond the largest value are forgotten.
  parameter int unsigned BalanceBits = 10
) (
  input  logic                  clk_i,
  input  logic                  rst_ni,
  /// From `ual_upli_connect`. Credits are counted before this rises, but cannot be spent.
  input  logic                  connected_i,
  /// Straight from the channel's receiver.
  input  ual_upli_pkg::credit_t credit_i,
  /// `credit_i` has bad parity in this cycle, which is a Control Error, and is discarded.
  output logic                  parity_error_o,
  /// The port that `can_pay_o` and `spend_i` are about: the owner of the TDM slot.
  input  logic [1:0]            port_i,
  /// `[vc][n]`: the port is initialised and can pay for n + 1 beats on that VC.
  output logic [3:0][3:0]       can_pay_o,
  /// Pay for one beat on `spend_vc_i`.
  input  logic                  spend_i,
  input  logic [1:0]            spend_vc_i,
  /// The Pool bit for that beat. Does not depend on `spend_i`.
  output logic                  pool_o
);
  typedef logic [BalanceBits-1:0] balance_t;
  typedef logic [BalanceBits:0] sum_t;

  logic vld_parity_bad, fields_parity_bad;
  logic [3:0] init_seen_q, init_done_d, init_done_q;
  logic port_ready;
  balance_t pool_balance[4];
  balance_t [3:0] vc_balance[4];

  function automatic balance_t saturated(sum_t sum);
    return sum[BalanceBits] ? '1 : sum[BalanceBits-1:0];
  endfunction

  assign vld_parity_bad    = credit_i.vld_parity != ^credit_i.vld;
  assign fields_parity_bad = credit_i.parity != ual_upli_pkg::credit_parity(credit_i);
  assign parity_error_o    = vld_parity_bad || (credit_i.vld != '0 && fields_parity_bad);

  // Two cycles running filter out a glitch; after that the wire no longer matters.
  assign init_done_d = init_done_q | (credit_i.init_done & init_seen_q);
  assign port_ready  = connected_i && init_done_q[port_i];

  always_ff @(posedge clk_i) begin
    if (!rst_ni) begin
      init_seen_q <= '0;
      init_done_q <= '0;
    end else begin
      init_seen_q <= credit_i.init_done;
      init_done_q <= init_done_d;
    end
  end

  for (genvar vc = 0; vc < 4; vc++) begin : gen_can_pay
    sum_t usable;
    assign usable = sum_t'(pool_balance[port_i]) + sum_t'(vc_balance[port_i][vc]);
    assign can_pay_o[vc] = port_ready ? {usable > 3, usable > 2, usable > 1, usable > 0} : '0;
  end

  // A VC's own credits go first, which leaves the pool to the VCs that have none.
  assign pool_o = vc_balance[port_i][spend_vc_i] == '0;

  for (genvar p = 0; p < 4; p++) begin : gen_port
    balance_t pool_q;
    balance_t [3:0] vc_q;
    logic returned, to_pool, spent, pool_spent, vc_spent, same_vc_spent;
    logic [1:0] return_vc;
    sum_t amount;

    assign returned      = credit_i.vld[p] && !parity_error_o;
    assign to_pool       = credit_i.pool[p];
    assign return_vc     = credit_i.port[p].vc;
    assign amount        = sum_t'(credit_i.port[p].num) + sum_t'(1);
    assign spent         = spend_i && port_i == 2'(p);
    assign pool_spent    = spent && pool_o;
    assign vc_spent      = spent && !pool_o;
    assign same_vc_spent = vc_spent && spend_vc_i == return_vc;

    // Where a return and a beat meet in one balance, the later assignment accounts for both.
    always_ff @(posedge clk_i) begin
      if (!rst_ni) begin
        pool_q <= '0;
        vc_q   <= '0;
      end else begin
        if (pool_spent) pool_q <= pool_q - 1'b1;
        if (vc_spent) vc_q[spend_vc_i] <= vc_q[spend_vc_i] - 1'b1;
        if (returned && to_pool) begin
          pool_q <= saturated(sum_t'(pool_q) + amount - sum_t'(pool_spent));
        end else if (returned) begin
          vc_q[return_vc] <= saturated(sum_t'(vc_q[return_vc]) + amount - sum_t'(same_vc_spent));
        end
      end
    end

    assign pool_balance[p] = pool_q;
    assign vc_balance[p]   = vc_q;
  end
endmodule
