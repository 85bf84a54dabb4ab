/// Carries out Requests on the memory, in arrival order on each port, one 64-byte block a cycle.
///
/// The ports take turns, so one that cannot go on holds up no other. An Atomic keeps the turn
/// until all of its elements are computed and then stores them at once, so that nothing can see
/// it half done, not even after a reset.
module ual_completer_execute
  import ual_upli_pkg::*;
  import ual_completer_pkg::*;
#(
  parameter int unsigned MemBytes = 65536
) (
  input  logic         clk_i,
  input  logic         rst_ni,
  input  logic [1:0]   bifurcation_i,
  /// Take Requests and data from their queues without acting on them.
  input  logic         discard_i,
  /// The port whose turn it is. Everything below is about this port.
  output logic [1:0]   port_o,
  /// Its oldest Request and its oldest data beat.
  input  logic         job_valid_i,
  input  job_t         job_i,
  output logic         job_pop_o,
  input  logic         beat_valid_i,
  input  beat_t        beat_i,
  output logic         beat_pop_o,
  /// Each channel has room for a Response, and is given the Response of `job_i`.
  input  logic         rd_room_i,
  input  logic         wr_room_i,
  output logic         rd_push_o,
  output logic         wr_push_o,
  /// A beat of the Read Response that is pushed now or is the next to be.
  output logic         rd_fill_o,
  output logic [1:0]   rd_offset_o,
  output logic         rd_poisoned_o,
  output logic [511:0] rd_data_o
);
  localparam int unsigned NumBlocks = MemBytes / 64;
  typedef logic [$clog2(NumBlocks)-1:0] block_t;

  logic [1:0] turn_q, step;
  logic [3:0][1:0] step_q;
  logic first_step, last_step, has_room, has_operands, ready, computing, stepping, finishing;
  logic okay, reads, writes, updates, marked, corrupt, store, mark, atomic_run, atomic_done;
  logic [63:0] lanes, read_lanes, atomic_lanes;
  logic [511:0] old_block, selected, atomic_data, store_data;
  block_t block;

  assign port_o     = turn_q & last_port(bifurcation_i);
  assign step       = step_q[port_o];
  assign first_step = step == 2'd0;
  assign last_step  = step == job_i.last_step;

  assign has_room     = job_i.on_rd_rsp ? rd_room_i : wr_room_i;
  assign has_operands = !job_i.has_data || beat_valid_i;
  assign ready        = job_valid_i && has_operands && has_room && !discard_i;
  assign computing    = atomic_run && !atomic_done;
  assign stepping     = ready && !computing;
  assign finishing    = stepping && last_step;

  always_ff @(posedge clk_i) begin
    if (!rst_ni) turn_q <= '0;
    else if (!computing) turn_q <= turn_q + 2'd1;

    if (!rst_ni || discard_i) step_q <= '0;
    else if (stepping) step_q[port_o] <= last_step ? 2'd0 : step + 2'd1;
  end

  assign job_pop_o  = discard_i ? job_valid_i : finishing;
  assign beat_pop_o = discard_i ? beat_valid_i : stepping && job_i.has_data;
  assign rd_push_o  = finishing && job_i.on_rd_rsp;
  assign wr_push_o  = finishing && !job_i.on_rd_rsp;

  // The bytes that a Read selects (2.8): whole doublewords, but for the first and the last.
  logic [3:0] low_dword, high_dword, low_enables, high_enables;
  logic [63:0] in_range, low_disabled, high_disabled;

  assign low_dword     = first_step ? job_i.dword : 4'd0;
  assign high_dword    = last_step ? job_i.dword + job_i.len[3:0] : 4'd15;
  assign low_enables   = first_step ? job_i.attr[3:0] : 4'hF;
  assign high_enables  = last_step && job_i.len != '0 ? job_i.attr[7:4] : 4'hF;
  assign in_range      = ({64{1'b1}} << {low_dword, 2'b00}) & ({64{1'b1}} >> {~high_dword, 2'b00});
  assign low_disabled  = {60'b0, ~low_enables} << {low_dword, 2'b00};
  assign high_disabled = {60'b0, ~high_enables} << {high_dword, 2'b00};
  assign read_lanes    = in_range & ~low_disabled & ~high_disabled;

  assign okay    = job_i.response.status == StatusOkay;
  assign reads   = okay && job_i.access == AccessRead;
  assign writes  = okay && job_i.access == AccessWrite;
  assign updates = okay && job_i.access == AccessAtomic;

  // Counting within the 256-byte region keeps a wrong ReqNumBeats from reaching outside it.
  assign block      = block_t'({job_i.block[25:2], job_i.block[1:0] + step});
  assign lanes      = reads ? read_lanes : updates ? atomic_lanes : writes ? beat_i.byte_en : '0;
  assign corrupt    = beat_i.poisoned || (updates && marked);
  assign atomic_run = ready && updates && !corrupt;
  assign store      = stepping && (writes || updates) && !corrupt;
  assign mark       = stepping && (writes || updates) && corrupt;
  assign store_data = updates ? atomic_data : beat_i.data;

  assign rd_fill_o     = stepping && job_i.on_rd_rsp;
  assign rd_offset_o   = job_i.has_data ? 2'd0 : step;
  assign rd_poisoned_o = (reads && marked) || (updates && corrupt);
  assign rd_data_o     = okay ? selected : '1;

  ual_completer_memory #(
    .NumBlocks(NumBlocks)
  ) u_memory (
    .clk_i,
    .rst_ni,
    .block_i   (block),
    .lanes_i   (lanes),
    .write_i   (store),
    .data_i    (store_data),
    .mark_i    (mark),
    .block_o   (old_block),
    .selected_o(selected),
    .marked_o  (marked)
  );

  ual_completer_atomic u_atomic (
    .clk_i,
    .rst_ni,
    .run_i       (atomic_run),
    .op_type_i   (job_i.op_type),
    .op_size_i   (job_i.op_size),
    .upper_half_i(job_i.dword[3]),
    .byte_en_i   (beat_i.byte_en),
    .operands_i  (beat_i.data),
    .old_i       (old_block),
    .lanes_o     (atomic_lanes),
    .done_o      (atomic_done),
    .new_o       (atomic_data)
  );

  logic unused_fields;
  assign unused_fields = ^{job_i, beat_i.vc, beat_i.pool};
endmodule
