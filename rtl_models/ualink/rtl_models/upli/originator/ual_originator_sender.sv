/// The outbound path, from commands to the Req and OrigData channels; wiring only.
///
///   intake -> splitter -> a queue of pieces and a queue of beats for each port -> issuer
///
/// `ual_originator_intake` documents the device's side, and `ual_originator_issuer` the rest.
module ual_originator_sender #(
  /// See `ual_originator`.
  parameter  int unsigned NumCommands       = 64,
  parameter  int unsigned QueueDepth        = 4,
  parameter  int unsigned QueueBeats        = 8,
  parameter  int unsigned TdmPhase          = 0,
  parameter  int unsigned IssueGap          = 0,
  parameter  bit          ReadsOvertake     = 1'b0,
  parameter  logic [31:0] TwoOperandOpTypes = '0,
  localparam type         id_t              = logic [$clog2(NumCommands)-1:0]
) (
  input  logic                         clk_i,
  input  logic                         rst_ni,
  input  logic [1:0]                   bifurcation_i,
  input  logic [9:0]                   acc_id_i,
  input  logic                         connected_i,
  input  logic                         hold_i,
  input  logic                         discard_i,
  input  logic                         command_push_i,
  input  id_t                          id_i,
  input  ual_originator_pkg::command_t command_i,
  output logic [4:0]                   pieces_o,
  input  logic                         word_valid_i,
  output logic                         word_ready_o,
  input  ual_originator_pkg::beat_t    word_i,
  input  logic                         tag_valid_i,
  input  logic [10:0]                  tag_i,
  output logic                         send_o,
  output logic                         discarded_o,
  /// The command whose piece is sent or discarded.
  output id_t                          id_o,
  output ual_originator_pkg::request_t request_o,
  input  ual_upli_pkg::credit_t        req_credit_i,
  input  ual_upli_pkg::credit_t        orig_data_credit_i,
  output logic                         control_error_o,
  output ual_upli_pkg::req_t           req_o,
  output ual_upli_pkg::orig_data_t     orig_data_o
);
  ual_originator_pkg::command_t command;
  ual_originator_pkg::piece_t new_piece, piece;
  ual_originator_pkg::beat_t word, new_beat, beat;
  id_t command_id;
  logic command_valid, command_pop, word_valid, word_pop;
  logic piece_push, piece_valid, beat_push, beat_pop;
  logic [1:0] new_port, slot_port;
  logic [3:0] piece_full, beat_full, unused_beat_empty;
  logic [3:0][3:0] burst_affordable;

  ual_originator_intake #(
    .NumCommands(NumCommands)
  ) u_intake (
    .clk_i,
    .rst_ni,
    .command_push_i,
    .id_i,
    .command_i,
    .pieces_o,
    .word_valid_i,
    .word_ready_o,
    .word_i,
    .command_valid_o(command_valid),
    .id_o           (command_id),
    .command_o      (command),
    .command_pop_i  (command_pop),
    .word_valid_o   (word_valid),
    .word_o         (word),
    .word_pop_i     (word_pop)
  );

  ual_originator_splitter u_splitter (
    .clk_i,
    .rst_ni,
    .bifurcation_i,
    .command_valid_i(command_valid),
    .command_i      (command),
    .command_pop_o  (command_pop),
    .word_valid_i   (word_valid),
    .word_i         (word),
    .word_pop_o     (word_pop),
    .port_o         (new_port),
    .piece_full_i   (piece_full),
    .beat_full_i    (beat_full),
    .piece_push_o   (piece_push),
    .piece_o        (new_piece),
    .beat_push_o    (beat_push),
    .beat_o         (new_beat)
  );

  ual_upli_tdm #(
    .Phase(TdmPhase)
  ) u_tdm (
    .clk_i,
    .rst_ni,
    .bifurcation_i,
    .port_o(slot_port)
  );

  ual_originator_queue #(
    .IdBits       ($bits(id_t)),
    .Depth        (QueueDepth),
    .ReadsOvertake(ReadsOvertake)
  ) u_pieces (
    .clk_i,
    .rst_ni,
    .push_i            (piece_push),
    .push_port_i       (new_port),
    .id_i              (command_id),
    .piece_i           (new_piece),
    .full_o            (piece_full),
    .port_i            (slot_port),
    .burst_affordable_i(burst_affordable),
    .valid_o           (piece_valid),
    .id_o,
    .piece_o           (piece),
    .pop_i             (send_o || discarded_o)
  );

  ual_fifo_bank #(
    .Width($bits(beat)),
    .Depth(QueueBeats)
  ) u_beats (
    .clk_i,
    .rst_ni,
    .push_i      (beat_push),
    .push_queue_i(new_port),
    .data_i      (new_beat),
    .pop_i       (beat_pop),
    .pop_queue_i (slot_port),
    .data_o      (beat),
    .empty_o     (unused_beat_empty),
    .full_o      (beat_full)
  );

  ual_originator_issuer #(
    .IssueGap         (IssueGap),
    .TwoOperandOpTypes(TwoOperandOpTypes)
  ) u_issuer (
    .clk_i,
    .rst_ni,
    .connected_i,
    .acc_id_i,
    .hold_i,
    .discard_i,
    .port_i            (slot_port),
    .piece_valid_i     (piece_valid),
    .piece_i           (piece),
    .beat_i            (beat),
    .beat_pop_o        (beat_pop),
    .burst_affordable_o(burst_affordable),
    .tag_valid_i,
    .tag_i,
    .send_o,
    .request_o,
    .discarded_o,
    .req_credit_i,
    .orig_data_credit_i,
    .control_error_o,
    .req_o,
    .orig_data_o
  );
endmodule
