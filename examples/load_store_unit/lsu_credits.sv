// The credits held for one outbound channel. Only port 0 exists in x4 mode.
module lsu_credit_bank import upli_pkg::*; (
    input  logic       aclk, aresetn,
    input  logic [3:0] credit_vld, credit_init_done,
    input  logic       credit_vld_parity,
    input  credit_t    credit,
    input  logic [1:0] vc,
    input  logic       take,       // spend one credit on a beat for vc
    output logic [8:0] available,  // beats that vc could send now
    output logic       use_pool, init_done, parity_error
);
  localparam logic [2:0] POOL = 4;
  logic [7:0] count[5];  // VCs 0 to 3, then the pool
  logic [1:0] done_run;

  assign parity_error = credit_vld_parity != ^credit_vld ||
                        (|credit_vld && credit.parity != credit_parity(credit));
  assign use_pool = count[3'(vc)] == 0;  // keep the pool for VCs with nothing of their own
  assign available = 9'(count[3'(vc)]) + 9'(count[POOL]);
  assign init_done = &done_run;  // three cycles in a row, then InitDone is no longer watched

  wire [2:0] give_to = credit.pool[0] ? POOL : 3'(credit.vc[0]);
  wire [2:0] take_from = use_pool ? POOL : 3'(vc);

  always_ff @(posedge aclk) begin
    if (!init_done) done_run <= credit_init_done[0] ? done_run + 1 : 0;
    for (int i = 0; i < 5; i++) begin
      automatic logic [8:0] sum = 9'(count[i]);
      if (credit_vld[0] && !parity_error && give_to == 3'(i)) sum += 9'(credit.num[0]) + 1;
      if (take && take_from == 3'(i)) sum -= 1;
      count[i] <= sum[8] ? '1 : sum[7:0];  // credits beyond 255 just go unused
    end
    if (!aresetn) begin
      done_run <= 0;
      count    <= '{default: 0};
    end
  end
endmodule

// The credits given out for one inbound channel. Every response has its place in a slot before
// it is asked for, so a beat's credit goes back on the next cycle whatever the host is doing.
module lsu_credit_return import upli_pkg::*; #(parameter int CREDITS = 4) (
    input  logic       aclk, aresetn, connected,
    input  logic       refund, pool,
    input  logic [1:0] vc,
    output logic [3:0] credit_vld, credit_init_done,
    output logic       credit_vld_parity,
    output credit_t    credit
);
  logic [$clog2(CREDITS+1)-1:0] left;
  logic vld_q, done_q, pool_q;
  logic [1:0] vc_q;

  always_ff @(posedge aclk)
    if (!aresetn) begin
      left <= $bits(left)'(CREDITS);
      {vld_q, done_q, pool_q, vc_q} <= '0;
    end else if (left == 0) begin
      {vld_q, done_q} <= {refund, 1'b1};
      if (refund) {pool_q, vc_q} <= {pool, vc};
    end else if (connected) begin
      left <= left - 1;
      {vld_q, pool_q} <= '1;
    end

  assign credit_vld = 4'(vld_q);
  assign credit_vld_parity = vld_q;
  assign credit_init_done = 4'(done_q);
  assign credit = '{pool: 4'(pool_q), vc: 8'(vc_q), num: '0, parity: ^{pool_q, vc_q}};
endmodule
