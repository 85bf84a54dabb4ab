/// Drives the credit signals of one channel's receiver (2.6): the initial grant on each port in
/// use, then CreditInitDone, then refunds. A port needs PoolCredits + 4 * VcCredits buffers.
///
/// Credits that are due wait in one counter for each port, Pool bit and VC, so none is lost
/// however they bunch up. A lone refund is on `credit_o` in the next cycle, unless delayed.
module ual_upli_credit_returner #(
  /// Initial grant of each port: pool credits, and credits for each of the four VCs.
  parameter int unsigned PoolCredits = 4,
  parameter int unsigned VcCredits   = 1,
  /// Refunds that can be reported in one cycle.
  parameter int unsigned NumRefunds  = 1,
  /// Cycles for which a port holds back before each return; refunds are batched meanwhile.
  parameter int unsigned RefundDelay = 0,
  /// Poll the eight counters one a cycle, so that later refunds overtake earlier ones.
  parameter bit          OutOfOrder  = 1'b0
) (
  input  logic                                   clk_i,
  input  logic                                   rst_ni,
  input  logic [1:0]                             bifurcation_i,
  /// From `ual_upli_connect`.
  input  logic                                   may_credit_i,
  /// Beats whose buffers are free again, with the port, VC and Pool bit that they came with.
  input  ual_upli_pkg::refund_t [NumRefunds-1:0] refund_i,
  /// From a register.
  output ual_upli_pkg::credit_t                  credit_o
);
  typedef logic [$clog2(PoolCredits+VcCredits+5)-1:0] count_t;
  typedef logic [$clog2(RefundDelay+2)-1:0] timer_t;
  typedef logic [2:0] kind_t;  // {Pool, VC}

  localparam count_t [7:0] Grant = {
    {3{count_t'(0)}}, count_t'(PoolCredits), {4{count_t'(VcCredits)}}
  };

  ual_upli_pkg::credit_t credit_d, credit_q;
  ual_upli_pkg::credit_port_t [3:0] port_d;
  logic [3:0] vld_d, pool_d, init_done_d;

  /// The first kind that is due, going round from `turn`.
  function automatic kind_t first_due(logic [7:0] due, kind_t turn);
    logic [7:0] rotated = 8'({due, due} >> turn);
    logic [7:0] first = rotated & -rotated;
    return turn + {|(first & 8'hF0), |(first & 8'hCC), |(first & 8'hAA)};
  endfunction

  for (genvar p = 0; p < 4; p++) begin : gen_port
    count_t [7:0] owed, owed_q;
    logic [7:0] due, due_q;  // Which counters are not zero.
    kind_t kind, turn_q;
    timer_t timer_q;
    count_t amount;
    logic active, granting, polling, waited;

    always_comb begin
      owed = owed_q;
      due  = due_q;
      for (int r = 0; r < NumRefunds; r++) begin
        automatic kind_t refunded = {refund_i[r].pool, refund_i[r].vc};
        if (refund_i[r].vld && refund_i[r].port_id == 2'(p)) begin
          owed[refunded] = owed[refunded] + 1'b1;
          due[refunded]  = 1'b1;
        end
      end
    end

    assign active   = may_credit_i && 3'(p) < 3'(ual_upli_pkg::last_port(bifurcation_i)) + 3'd1;
    assign granting = !credit_q.init_done[p];
    assign polling  = OutOfOrder && !granting;
    assign waited   = granting || timer_q == timer_t'(RefundDelay);
    assign kind     = polling ? turn_q : first_due(due, turn_q);
    assign amount   = owed[kind] > count_t'(4) ? count_t'(4) : owed[kind];

    assign vld_d[p]       = active && waited && due[kind];
    assign pool_d[p]      = vld_d[p] && kind[2];
    assign port_d[p].vc   = vld_d[p] ? kind[1:0] : '0;
    assign port_d[p].num  = vld_d[p] ? 2'(amount - 1'b1) : '0;
    assign init_done_d[p] = !granting || (active && due_q == '0);

    always_ff @(posedge clk_i) begin
      if (!rst_ni) begin
        owed_q  <= Grant;
        due_q   <= {3'b000, PoolCredits != 0, {4{VcCredits != 0}}};
        turn_q  <= '0;
        timer_q <= '0;
      end else if (due != '0) begin
        owed_q <= owed;
        due_q  <= due;
        if (!waited) timer_q <= timer_q + 1'b1;
        else turn_q <= polling ? kind - 1'b1 : kind + 1'b1;
        if (vld_d[p]) begin
          owed_q[kind] <= owed[kind] - amount;
          due_q[kind]  <= owed[kind] != amount;
          timer_q      <= '0;
        end
      end
    end
  end

  always_comb begin
    credit_d            = '0;
    credit_d.vld        = vld_d;
    credit_d.pool       = pool_d;
    credit_d.port       = port_d;
    credit_d.init_done  = init_done_d;
    credit_d.vld_parity = ^vld_d;
    credit_d.parity     = ual_upli_pkg::credit_parity(credit_d);
  end

  always_ff @(posedge clk_i) begin
    if (!rst_ni) credit_q <= '0;
    else credit_q <= credit_d;
  end

  assign credit_o = credit_q;
endmodule
