/// Holds the finished Responses of one channel and picks the beat for each TDM slot (2.5, 2.6,
/// 2.7.8). A Response can leave in the cycle after its push.
///
/// Each port fills a ring of entries. An entry that still waits stops the ring from going round,
/// which bounds how often a Response can be overtaken.
module ual_completer_schedule
  import ual_upli_pkg::*;
  import ual_completer_pkg::*;
#(
  /// Responses that each port can hold: a power of two, at least 2.
  parameter  int unsigned Depth      = 4,
  /// Cycles for which a port holds back before each Response.
  parameter  int unsigned Delay      = 0,
  /// Pause at random, and choose at random between the oldest Response and the newest.
  parameter  bit          Reorder    = 1'b0,
  /// Send each beat on its own, with random pauses and the offsets in random order.
  parameter  bit          SingleBeat = 1'b0,
  /// TDM phase; also seeds the random choices.
  parameter  int unsigned Phase      = 0,
  localparam type         entry_t    = logic [$clog2(Depth)-1:0]
) (
  input  logic       clk_i,
  input  logic       rst_ni,
  input  logic [1:0] bifurcation_i,
  input  logic       connected_i,
  /// Forget all Responses, but finish the bursts that are under way.
  input  logic       drop_i,
  output logic       bursting_o,
  input  credit_t    credit_i,
  output logic       credit_error_o,

  input  logic [1:0] push_port_i,
  /// The entry that this port's next Response goes to, and whether it is free.
  output entry_t     push_entry_o,
  output logic       room_o,
  input  logic       push_i,
  input  header_t    header_i,

  /// A beat to put on the channel in the next cycle, already paid for.
  output logic       send_o,
  output logic [1:0] port_o,
  output entry_t     entry_o,
  output header_t    header_o,
  output logic [1:0] offset_o,
  output logic       last_o,
  output logic       pool_o
);
  typedef logic [$clog2(Delay+2)-1:0] timer_t;

  header_t headers_q[4*Depth];
  logic [3:0] unsent_q[4*Depth];  // One bit for each offset.
  logic [3:0][Depth-1:0] waiting_q;
  entry_t [3:0] tail_q, burst_entry_q;
  timer_t [3:0] timer_q;
  logic [3:0] bursting_q;
  logic [15:0] random_q;

  logic [3:0][3:0] can_pay;
  logic [3:0] unsent, unsent_after;
  logic [1:0] first_offset, credits_needed;
  entry_t chosen;
  logic newest_first, pausing, in_burst, has_work, affordable, starting;

  assign push_entry_o = tail_q[push_port_i];
  assign room_o       = !waiting_q[push_port_i][push_entry_o];
  assign bursting_o   = bursting_q != '0;

  assign newest_first = Reorder && random_q[0];
  assign pausing      = timer_q[port_o] != '0 || ((Reorder || SingleBeat) && random_q[5]);
  assign first_offset = SingleBeat ? {random_q[9], random_q[14]} : 2'd0;

  // Going on from the tail, the entries run from oldest to newest. The last match wins.
  always_comb begin
    chosen = '0;
    for (int i = 0; i < Depth; i++) begin
      automatic entry_t entry = tail_q[port_o] + (newest_first ? entry_t'(i) : ~entry_t'(i));
      if (waiting_q[port_o][entry]) chosen = entry;
    end
  end

  always_comb begin
    offset_o = '0;
    for (int i = 3; i >= 0; i--) begin
      if (unsent[first_offset+2'(i)]) offset_o = first_offset + 2'(i);
    end
  end

  assign in_burst     = bursting_q[port_o];
  assign entry_o      = in_burst ? burst_entry_q[port_o] : chosen;
  assign header_o     = headers_q[{port_o, entry_o}];
  assign unsent       = unsent_q[{port_o, entry_o}];
  assign unsent_after = unsent & ~(4'b0001 << offset_o);
  assign last_o       = unsent_after == '0;

  assign has_work       = waiting_q[port_o] != '0;
  assign credits_needed = SingleBeat ? 2'd0 : header_o.last_offset;
  assign affordable     = can_pay[header_o.vc][credits_needed];
  assign starting       = has_work && affordable && !pausing && !drop_i;
  assign send_o         = in_burst || starting;

  always_ff @(posedge clk_i) begin
    if (send_o) begin
      unsent_q[{port_o, entry_o}] <= unsent_after;
      burst_entry_q[port_o]       <= entry_o;
    end
    if (push_i) begin
      headers_q[{push_port_i, push_entry_o}] <= header_i;
      unsent_q[{push_port_i, push_entry_o}]  <= ~(4'b1110 << header_i.last_offset);
    end
  end

  always_ff @(posedge clk_i) begin
    if (!rst_ni) begin
      waiting_q  <= '0;
      tail_q     <= '0;
      bursting_q <= '0;
      timer_q    <= {4{timer_t'(Delay)}};
      random_q   <= 16'hACE1 ^ 16'(Phase);
    end else begin
      random_q <= {random_q[14:0], ^(random_q & 16'hB400)};
      for (int p = 0; p < 4; p++) begin
        if (Delay != 0 && waiting_q[p] != '0 && timer_q[p] != '0) timer_q[p] <= timer_q[p] - 1'b1;
      end
      if (send_o) bursting_q[port_o] <= !SingleBeat && !last_o;
      if (send_o && last_o) begin
        waiting_q[port_o][entry_o] <= 1'b0;
        timer_q[port_o]            <= timer_t'(Delay);
      end
      if (push_i) begin
        waiting_q[push_port_i][push_entry_o] <= 1'b1;
        tail_q[push_port_i]                  <= push_entry_o + 1'b1;
      end
      if (drop_i) waiting_q <= '0;
    end
  end

  ual_upli_tdm #(
    .Phase(Phase)
  ) u_tdm (
    .clk_i,
    .rst_ni,
    .bifurcation_i,
    .port_o
  );

  ual_upli_credit_sender u_credits (
    .clk_i,
    .rst_ni,
    .connected_i,
    .credit_i,
    .parity_error_o(credit_error_o),
    .port_i        (port_o),
    .can_pay_o     (can_pay),
    .spend_i       (send_o),
    .spend_vc_i    (header_o.vc),
    .pool_o
  );
endmodule
