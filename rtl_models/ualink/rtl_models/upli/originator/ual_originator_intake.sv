/// Buffers the device's commands and write data ahead of the splitter.
module ual_originator_intake #(
  /// A power of two, at least 2. There is room for them all, so the command queue never fills.
  parameter  int unsigned NumCommands = 64,
  localparam type         id_t        = logic [$clog2(NumCommands)-1:0]
) (
  input  logic                         clk_i,
  input  logic                         rst_ni,
  /// A command from the device, and the number of pieces that it will make.
  input  logic                         command_push_i,
  input  id_t                          id_i,
  input  ual_originator_pkg::command_t command_i,
  output logic [4:0]                   pieces_o,
  /// The write-data stream of `ual_originator`.
  input  logic                         word_valid_i,
  output logic                         word_ready_o,
  input  ual_originator_pkg::beat_t    word_i,
  /// The oldest command and the oldest word.
  output logic                         command_valid_o,
  output id_t                          id_o,
  output ual_originator_pkg::command_t command_o,
  input  logic                         command_pop_i,
  output logic                         word_valid_o,
  output ual_originator_pkg::beat_t    word_o,
  input  logic                         word_pop_i
);
  logic no_command, no_word, words_full, unused_commands_full;
  logic [$clog2(NumCommands+1)-1:0] unused_command_count;
  logic [1:0] unused_word_count;
  logic [4:0] boundaries;

  assign boundaries = 5'((13'(command_i.addr[7:0]) + 13'(command_i.size)) >> 8);
  assign pieces_o   = ual_originator_pkg::is_transfer(command_i.cmd) ? boundaries + 5'd1 : 5'd1;

  assign word_ready_o    = rst_ni && !words_full;
  assign command_valid_o = !no_command;
  assign word_valid_o    = !no_word;

  ual_fifo #(
    .Width($bits(id_t) + $bits(command_i)),
    .Depth(NumCommands)
  ) u_commands (
    .clk_i,
    .rst_ni,
    .flush_i(1'b0),
    .push_i (command_push_i),
    .data_i ({id_i, command_i}),
    .pop_i  (command_pop_i),
    .data_o ({id_o, command_o}),
    .empty_o(no_command),
    .full_o (unused_commands_full),
    .count_o(unused_command_count)
  );

  ual_fifo #(
    .Width($bits(word_i)),
    .Depth(2)
  ) u_words (
    .clk_i,
    .rst_ni,
    .flush_i(1'b0),
    .push_i (word_valid_i && word_ready_o),
    .data_i (word_i),
    .pop_i  (word_pop_i),
    .data_o (word_o),
    .empty_o(no_word),
    .full_o (words_full),
    .count_o(unused_word_count)
  );
endmodule
