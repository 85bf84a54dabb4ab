/// The table of commands: counts each one's pieces down, merges their outcomes and reports the
/// command once. Finished commands wait in the table, so a slow device never holds up Responses.
///
/// The status is the first error to arrive, except that an abandoned piece makes it CMPTO.
module ual_originator_completions #(
  /// A power of two, at least 2.
  parameter  int unsigned NumCommands = 64,
  localparam type         id_t        = logic [$clog2(NumCommands)-1:0]
) (
  input  logic                         clk_i,
  input  logic                         rst_ni,
  /// A new command of 1 to 17 pieces. It can be accepted only if its ID is free.
  input  id_t                          id_i,
  input  logic [4:0]                   pieces_i,
  output logic                         id_free_o,
  input  logic                         accept_i,
  /// Two outcomes a cycle, for the same command or for different ones.
  input  ual_originator_pkg::outcome_t rd_outcome_i,
  input  id_t                          rd_id_i,
  input  ual_originator_pkg::outcome_t wr_outcome_i,
  input  id_t                          wr_id_i,
  /// No command has a piece left, though some may not have been reported yet.
  output logic                         idle_o,
  /// The completion port of `ual_originator`, from registers.
  output logic                         valid_o,
  input  logic                         ready_i,
  output id_t                          id_o,
  output logic [3:0]                   status_o,
  output logic                         poisoned_o
);
  typedef struct packed {
    logic [4:0] pieces;
    logic [3:0] status;
    logic       poisoned;
  } progress_t;

  function automatic progress_t merged(progress_t so_far, ual_originator_pkg::outcome_t news);
    logic failed_before = so_far.status != ual_upli_pkg::StatusOkay;
    logic [3:0] first_error = failed_before ? so_far.status : news.status;
    progress_t result;
    result.pieces   = so_far.pieces - 5'(news.closes);
    result.status   = news.abandoned ? ual_upli_pkg::StatusCmpto : first_error;
    result.poisoned = so_far.poisoned || news.poisoned;
    return news.vld ? result : so_far;
  endfunction

  progress_t progress_q[NumCommands];
  progress_t after_rd, after_wr;
  logic [NumCommands-1:0] running_q, finished_q, unused_next_one_hot;
  logic same_command, rd_finishes, wr_finishes, any_finished, report;
  id_t next;

  assign same_command = rd_id_i == wr_id_i && rd_outcome_i.vld;
  assign after_rd     = merged(progress_q[rd_id_i], rd_outcome_i);
  assign after_wr     = merged(same_command ? after_rd : progress_q[wr_id_i], wr_outcome_i);
  assign rd_finishes  = rd_outcome_i.vld && after_rd.pieces == '0;
  assign wr_finishes  = wr_outcome_i.vld && after_wr.pieces == '0;
  assign report       = any_finished && (!valid_o || ready_i);
  assign id_free_o    = !running_q[id_i] && !finished_q[id_i] && !(valid_o && id_o == id_i);
  assign idle_o       = running_q == '0;

  ual_rr_arbiter #(
    .NumReq(NumCommands)
  ) u_next (
    .clk_i,
    .rst_ni,
    .req_i    (finished_q),
    .advance_i(report),
    .valid_o  (any_finished),
    .grant_o  (unused_next_one_hot),
    .index_o  (next)
  );

  always_ff @(posedge clk_i) begin
    if (accept_i) progress_q[id_i] <= '{pieces: pieces_i, default: '0};
    if (rd_outcome_i.vld) progress_q[rd_id_i] <= after_rd;
    if (wr_outcome_i.vld) progress_q[wr_id_i] <= after_wr;
    if (report) begin
      id_o       <= next;
      status_o   <= progress_q[next].status;
      poisoned_o <= progress_q[next].poisoned;
    end
  end

  always_ff @(posedge clk_i) begin
    if (!rst_ni) begin
      running_q  <= '0;
      finished_q <= '0;
      valid_o    <= 1'b0;
    end else begin
      if (accept_i) running_q[id_i] <= 1'b1;
      if (rd_finishes) begin
        running_q[rd_id_i]  <= 1'b0;
        finished_q[rd_id_i] <= 1'b1;
      end
      if (wr_finishes) begin
        running_q[wr_id_i]  <= 1'b0;
        finished_q[wr_id_i] <= 1'b1;
      end
      if (report) finished_q[next] <= 1'b0;
      valid_o <= report || (valid_o && !ready_i);
    end
  end
endmodule
