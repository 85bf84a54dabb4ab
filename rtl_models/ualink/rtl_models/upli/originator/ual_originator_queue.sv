/// The pieces that wait for a TDM slot, in one queue for each port.
///
/// With `ReadsOvertake`, a Write that lacks OrigData credit steps aside, and the Reads behind it
/// go first until one of them is for the Write's own region (2.7.9).
module ual_originator_queue #(
  /// Bits of a command ID.
  parameter int unsigned IdBits        = 6,
  /// Pieces in each port's queue.
  parameter int unsigned Depth         = 4,
  parameter bit          ReadsOvertake = 1'b0
) (
  input  logic                       clk_i,
  input  logic                       rst_ni,
  input  logic                       push_i,
  input  logic [1:0]                 push_port_i,
  input  logic [IdBits-1:0]          id_i,
  input  ual_originator_pkg::piece_t piece_i,
  output logic [3:0]                 full_o,
  /// The owner of the TDM slot. Everything below is about this port.
  input  logic [1:0]                 port_i,
  /// `[vc][n]`: a burst of n + 1 beats on that VC would not have to wait for credit.
  input  logic [3:0][3:0]            burst_affordable_i,
  /// The piece that is next in line; `pop_i` takes it.
  output logic                       valid_o,
  output logic [IdBits-1:0]          id_o,
  output ual_originator_pkg::piece_t piece_o,
  input  logic                       pop_i
);
  typedef struct packed {
    logic [IdBits-1:0]          id;
    ual_originator_pkg::piece_t piece;
  } entry_t;

  entry_t head, aside, aside_q[4];
  logic [3:0] empty, aside_valid_q;
  logic head_valid, head_writes, head_starved, steps_aside;
  logic aside_valid, aside_resumes, same_region, may_overtake;

  ual_fifo_bank #(
    .Width($bits(entry_t)),
    .Depth(Depth)
  ) u_bank (
    .clk_i,
    .rst_ni,
    .push_i,
    .push_queue_i(push_port_i),
    .data_i      ({id_i, piece_i}),
    .pop_i       (steps_aside || (pop_i && !aside_resumes)),
    .pop_queue_i (port_i),
    .data_o      (head),
    .empty_o     (empty),
    .full_o
  );

  assign head_valid   = !empty[port_i];
  assign head_writes  = head.piece.cmd inside {ual_upli_pkg::CmdWrite, ual_upli_pkg::CmdWriteFull};
  assign head_starved = head_writes && !burst_affordable_i[head.piece.vc][head.piece.num_beats];
  assign steps_aside  = ReadsOvertake && head_valid && head_starved && !aside_valid;

  assign aside         = aside_q[port_i];
  assign aside_valid   = ReadsOvertake && aside_valid_q[port_i];
  assign aside_resumes = aside_valid && burst_affordable_i[aside.piece.vc][aside.piece.num_beats];
  assign same_region   = head.piece.addr[56:8] == aside.piece.addr[56:8];
  assign may_overtake  = head.piece.cmd == ual_upli_pkg::CmdRead && !same_region;

  assign valid_o         = aside_resumes || (head_valid && (!aside_valid || may_overtake));
  assign {id_o, piece_o} = aside_resumes ? aside : head;

  always_ff @(posedge clk_i) begin
    if (steps_aside) aside_q[port_i] <= head;
  end

  always_ff @(posedge clk_i) begin
    if (!rst_ni) aside_valid_q <= '0;
    else if (steps_aside) aside_valid_q[port_i] <= 1'b1;
    else if (aside_resumes && pop_i) aside_valid_q[port_i] <= 1'b0;
  end
endmodule
